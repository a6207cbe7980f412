//! Agents do all that they can at random, beside a plain list that says what each must find.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use spinney::each::{Acting, AtOnce, OneByOne};
use spinney::prelude::*;

use super::{Blue, Coins, Diary, Red, Tall};
use crate::support::{on_threads, sketch};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Row {
    cell: IVec2,
    coins: i64,
    is_red: bool,
}

state! {
    #[resource]
    #[derive(Clone, Default)]
    struct Plain {
        rows: BTreeMap<u64, Row>,
        /// Each with its parent.
        newborns: Vec<(u64, Row)>,
        next_id: u64,
    }
}

#[derive(Resource, Clone)]
struct Setting {
    edges: Edges,
    obstacles: Bitboard,
    shares: bool,
    /// Whether rules ask which cells are taken.
    looks: bool,
}

type Own = (&'static mut Coins, &'static mut Diary);
type Agent<'a, 'b, M> = Me<'a, &'b mut Coins, M>;

impl Plain {
    fn is_free(&self, setting: &Setting, cell: IVec2) -> bool {
        let newborns = self.newborns.iter().map(|(_, row)| row).filter(|_| !setting.shares);
        setting.edges.locate(cell).is_some_and(|cell| {
            !setting.obstacles.contains(cell)
                && self.rows.values().chain(newborns).all(|row| row.cell != cell)
        })
    }

    fn on(&self, cell: IVec2, but: u64) -> impl Iterator<Item = u64> {
        self.rows.iter().filter(move |&(&id, row)| row.cell == cell && id != but).map(|(&id, _)| id)
    }

    fn deliver(&mut self) {
        self.newborns.sort_by_key(|&(parent, _)| parent);
        for (_, row) in std::mem::take(&mut self.newborns) {
            self.rows.insert(self.next_id, row);
            self.next_id += 1;
        }
    }
}

macro_rules! check_reach {
    ($me:ident, $plain:ident, $reach:expr, $expected:expr) => {{
        let (all, own): (Vec<u64>, _) = ($expected, $plain.rows[&$me.id().get()]);
        let those = |test: &dyn Fn(Row) -> bool| {
            Vec::from_iter(all.iter().copied().filter(|id| test($plain.rows[id])))
        };
        let (red, rich) = (those(&|row| row.is_red), those(&|row| !row.is_red && row.coins > 2));
        assert_eq!(Vec::from_iter($me.near($reach).into_iter().map(|other| other.id.get())), all);
        assert_eq!($me.near($reach).count(), all.len());
        assert_eq!($me.near($reach).of::<Red>().count(), red.len());
        assert_eq!($me.near($reach).of::<Tall>().count(), all.len() - red.len());
        assert_eq!($me.near($reach).alike().count(), those(&|row| row.is_red == own.is_red).len());
        assert_eq!($me.near($reach).of::<Blue>().filter(|coins| coins.0 > 2).count(), rich.len());
        assert_eq!(
            $me.near($reach).sum(|coins| coins.0),
            all.iter().map(|id| $plain.rows[id].coins).sum::<i64>()
        );
        let picks = [
            ($me.near($reach).pick(), &all),
            ($me.near($reach).of::<Red>().pick(), &red),
            ($me.near($reach).of::<Blue>().filter(|coins| coins.0 > 2).pick(), &rich),
        ];
        for (picked, among) in picks {
            assert!(picked.map_or(among.is_empty(), |other| among.contains(&other.id.get())));
        }
    }};
}

fn look_around<M: Acting>(me: &mut Agent<M>, plain: &Plain, setting: &Setting) {
    let (id, cell) = (me.id().get(), me.cell());
    assert_eq!(cell, plain.rows[&id].cell);
    assert_eq!(me.is::<Red>(), plain.rows[&id].is_red);
    if me.flip(0.5) {
        assert_eq!(
            me.near(Here).of::<Red>().count(),
            plain.on(cell, id).filter(|id| plain.rows[id].is_red).count()
        );
    }
    check_reach!(me, plain, Here, plain.on(cell, id).collect());
    check_reach!(
        me,
        plain,
        Anywhere,
        plain.rows.keys().copied().filter(|&other| other != id).collect()
    );
    let radius = [1, 1, 2, 3, 5, 70][me.below(6)];
    let near = if me.flip(0.5) { Moore(radius) } else { VonNeumann(radius.min(9)) };
    let around = || near.around(cell, setting.edges);
    let ground: Vec<IVec2> = around().filter(|&cell| !setting.obstacles.contains(cell)).collect();
    assert_eq!(Vec::from_iter(me.cells(near)), ground);
    assert!(me.random_cell(near).map_or(ground.is_empty(), |cell| ground.contains(&cell)));
    if !setting.looks || !me.flip(0.3) {
        return;
    }
    check_reach!(me, plain, near, around().flat_map(|cell| plain.on(cell, id)).collect());
    let free: Vec<IVec2> = around().filter(|&cell| plain.is_free(setting, cell)).collect();
    assert!(me.free_cell(near).map_or(free.is_empty(), |cell| free.contains(&cell)));
    let most = me.range(0..70);
    for way in Direction::ALL {
        let gap =
            (1..=most).take_while(|&far| plain.is_free(setting, cell + far * way.step())).count();
        assert_eq!(me.gap(way, most), gap as i32, "{way:?} from {cell}");
    }
    let red: BTreeSet<_> =
        plain.rows.values().filter(|row| row.is_red).map(|row| row.cell.to_array()).collect();
    assert_eq!(BTreeSet::from_iter(me.board().kind::<Red>().cells().map(<[i32; 2]>::from)), red);
}

fn give_birth<M: Acting>(me: &mut Agent<M>, row: Row) {
    let parts = (Coins(row.coins), Diary(vec![row.coins as u64]));
    match row.is_red {
        true => me.spawn_child_at(row.cell, (parts, Red)),
        false => me.spawn_child_at(row.cell, (parts, Blue, Tall)),
    }
}

fn act(me: &mut Agent<OneByOne>, coins: &mut Coins, plain: &mut Plain, setting: &Setting) {
    let (id, own) = (me.id().get(), plain.rows[&me.id().get()]);
    let may_enter = |cell: &IVec2| setting.shares || plain.is_free(setting, *cell);
    let room = me.random_cell(Moore(2)).filter(may_enter);
    let partner =
        if me.flip(0.5) { me.near(Here).of::<Red>().pick() } else { me.near(Anywhere).pick() };
    match (me.below(10), room, partner) {
        (0..=3, Some(cell), _) => {
            me.move_to(cell);
            plain.rows.insert(id, Row { cell, ..own });
        }
        (4 | 5, Some(cell), _) if plain.rows.len() < 90 => {
            let row = Row { cell, coins: me.range(0..6), is_red: me.flip(0.5) };
            give_birth(me, row);
            plain.newborns.push((id, row));
        }
        (6 | 7, _, Some(other)) => {
            coins.0 -= 1;
            me.get_mut(other).0 += 1;
            plain.rows.entry(id).and_modify(|row| row.coins -= 1);
            plain.rows.entry(other.id.get()).and_modify(|row| row.coins += 1);
            assert_eq!(me.find(other.id), Some(other));
        }
        (8, _, Some(other)) if me.flip(0.5) => {
            me.remove(other);
            me.remove(other);
            plain.rows.remove(&other.id.get());
            assert_eq!(me.find(other.id), None);
        }
        (9, ..) if me.flip(0.3) => {
            me.die();
            plain.rows.remove(&id);
        }
        _ => {}
    }
}

/// Three loops, so that each must see what the last has left.
fn live(
    mut all: Each<Own, (), &mut Coins>,
    mut plain: ResMut<Plain>,
    setting: Res<Setting>,
    round: Res<Round>,
) {
    let take_turn =
        |me: &mut Agent<OneByOne>, (coins, _): (&mut Coins, &mut Diary), plain: &mut Plain| {
            look_around(me, plain, &setting);
            act(me, coins, plain, &setting);
        };
    all.in_turn(|me, own| take_turn(me, own, &mut plain));
    let dies = |id: u64| (id + round.get()).is_multiple_of([3, 50][round.get() as usize % 2]);
    all.at_once(|me: &mut Agent<AtOnce>, (coins, diary)| {
        coins.0 += 1;
        diary.0.push(me.id().get());
        look_around(me, &plain, &setting);
        if dies(me.id().get()) {
            me.die();
        }
    });
    plain.rows.retain(|&id, _| !dies(id));
    plain.rows.values_mut().for_each(|row| row.coins += 1);
    if !round.get().is_multiple_of(3) {
        all.by_id(|me, own| take_turn(me, own, &mut plain));
    }
    plain.deliver();
}

fn stray(mut all: Each) {
    all.at_once(|me, ()| {
        let step = ivec2(me.range(-1..=1), me.range(-1..=1));
        me.propose(me.cell() + step);
    });
}

type Stored<'a> = (&'a AgentId, &'a Position, &'a Coins, Option<&'a Tall>, &'a Diary);

fn rows(all: &Query<Stored>) -> BTreeMap<u64, Row> {
    let row = |(id, position, coins, tall, diary): Stored| {
        assert!(diary.0[1..].iter().all(|&own| own == id.get()), "agent {id} has another's diary");
        (id.get(), Row { cell: position.cell(), coins: coins.0, is_red: tall.is_none() })
    };
    all.iter().map(row).collect()
}

fn copy(all: Query<Stored>, mut plain: ResMut<Plain>) {
    plain.rows = rows(&all);
    plain.next_id = plain.next_id.max(all.count() as u64);
}

fn compare(all: Query<Stored>, plain: Res<Plain>) {
    assert_eq!(rows(&all), plain.rows);
}

fn compare_the_board(grid: GridView, ids: Query<&AgentId>, plain: Res<Plain>) {
    let cells: BTreeSet<_> = plain.rows.values().map(|row| row.cell.to_array()).collect();
    assert_eq!(BTreeSet::from_iter(grid.agents().cells().map(<[i32; 2]>::from)), cells);
    assert_eq!(grid.count::<Red>(), plain.rows.values().filter(|row| row.is_red).count());
    for cell in cells.into_iter().map(IVec2::from) {
        let found = grid.agents_on(cell).map(|agent| ids.get(agent).unwrap().get());
        assert!(found.eq(plain.on(cell, u64::MAX)));
    }
}

fn scenario(case: u64) -> Scenario {
    let (width, height) = [(11, 7), (2, 1), (70, 2), (1, 30), (4, 3)][case as usize % 5];
    let edges = [Edges::walls, Edges::wrap][case as usize / 5 % 2](width, height).unwrap();
    let mut obstacles = Bitboard::new(edges);
    let cells = edges.area().unwrap().cells().skip(2).step_by(7);
    cells.take_while(|_| case % 3 == 1).for_each(|cell| _ = obstacles.insert(cell));
    let (shares, looks) = [(false, true), (true, true), (true, false)][case as usize / 10 % 3];
    let setting = Setting { edges, obstacles, shares, looks };
    let build = move |plan: &mut Plan| {
        let board = match setting.obstacles.is_empty() {
            true => Board::new(edges),
            false => Board::with_obstacles(setting.obstacles.clone()),
        };
        let count = if setting.shares { 40 } else { (width * height / 3).max(1) as usize };
        plan.grid(board, if setting.shares { Clash::Share } else { Clash::Random });
        plan.spawn(count, |_| (Red, Coins(3), Diary(vec![0])));
        plan.spawn(count, |_| (Blue, Tall, Coins(3), Diary(vec![0])));
        plan.insert(setting.clone()).insert(Plain::default()).setup(copy);
        plan.add(Stage::Propose, stray)
            .add(Stage::Move, copy)
            .add(Stage::Move, live)
            .add(Stage::Rotate, compare);
        if case % 4 == 3 {
            plan.add(Stage::Observe, compare_the_board);
        }
    };
    sketch(build, &[&format!("seed={case}"), "rounds=7"])
}

#[test]
fn every_answer_and_change_is_that_of_a_plain_list() {
    for case in 0..60 {
        let mut simulation = scenario(case).simulation().unwrap();
        (0..7)
            .for_each(|_| simulation.step().unwrap_or_else(|error| panic!("case {case}: {error}")));
        let world = simulation.world();
        let cells: BTreeSet<_> =
            world.resource::<Plain>().rows.values().map(|row| row.cell.to_array()).collect();
        let board = world.resource::<Board>().agents().cells().map(<[i32; 2]>::from);
        assert_eq!(BTreeSet::from_iter(board), cells, "case {case}");
    }
}

#[test]
fn restores_threads_and_shortcuts_do_not_show() {
    for case in [0, 9, 14, 21, 24] {
        spinney::conformance::check(&scenario(case))
            .unwrap_or_else(|error| panic!("case {case}: {error}"));
    }
}

#[test]
fn a_crowd_that_acts_at_once_gives_the_same_bytes_on_any_threads() {
    fn breed(mut all: Each<&mut Coins>) {
        all.at_once(|me, coins| {
            coins.0 = me.near(Here).sum(|coins| coins.0) % 7 + me.range(0..3);
            match me.below(5) {
                0 => me.die(),
                1 => me.spawn_child((*coins, Red)),
                2 => me.spawn_child(*coins),
                _ => me.propose(me.cell() + IVec2::X),
            }
        });
    }
    let build = |plan: &mut Plan| {
        super::room(plan, 150, Clash::Share).spawn(40_000, |_| Coins(1));
        plan.add(Stage::Propose, breed).count::<Red>("red");
    };
    let digest = || {
        let mut simulation = sketch(build, &[]).simulation().unwrap();
        (0..3).for_each(|_| simulation.step().unwrap());
        simulation.digest().unwrap()
    };
    assert_eq!(on_threads(1, digest), on_threads(3, digest));
}

#[test]
fn a_road_too_long_for_16_bits_moves_as_a_plain_one() {
    fn drive(mut cars: Each) {
        cars.at_once(|me, ()| me.propose(me.cell() + ivec2(me.id().get() as i32 % 4, 0)));
    }
    let build = |plan: &mut Plan| {
        plan.grid(Board::new(Edges::wrap(40_000, 1).unwrap()), Clash::Withdraw);
        plan.spawn(9000, |_| ()).add(Stage::Propose, drive);
    };
    let mut simulation = sketch(build, &[]).simulation().unwrap();
    let places = |simulation: &mut spinney::Simulation| {
        Vec::from_iter(simulation.query::<&Position>().iter().map(|own| own.cell().x as usize))
    };
    for _ in 0..3 {
        let before = places(&mut simulation);
        let wanted = |id: usize| (before[id] + id % 4) % 40_000;
        let mut claims = vec![0; 40_000];
        (0..9000).flat_map(|id| [before[id], wanted(id)]).for_each(|cell| claims[cell] += 1);
        let after =
            (0..9000).map(|id| if claims[wanted(id)] == 1 { wanted(id) } else { before[id] });
        simulation.step().unwrap();
        assert_eq!(places(&mut simulation), Vec::from_iter(after));
    }
}
