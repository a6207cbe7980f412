//! Random rules give the same run on every tier, back end and count of threads as a cell at a time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use spinney::grid::{Area, Around, Cells, Moved, Near};
use spinney::prelude::*;
use spinney::{Backend, Tier};

use super::{Blue, Red, bitboard, noise};
use crate::extending::from_nothing;
use crate::support::{on_threads, seeded};

/// A formula over up to six sets of cells.
#[derive(Clone, Debug)]
struct Logic {
    /// Each with its set, its offset, whether it is negated, and how it joins those before it.
    reads: Vec<(usize, (i32, i32), bool, u8)>,
    count: Option<(usize, Neighbourhood, u64)>,
    /// A set, what blocks the view of it, and a step.
    sight: Option<(usize, usize, (i32, i32))>,
    stripes: Option<((i32, i32), u32)>,
    keep: Option<f64>,
}

#[derive(Clone, Debug)]
struct Act {
    action: u8,
    is_for_red: bool,
    reads_proposals: Option<Direction>,
    logic: [Logic; 4],
    order: Vec<Direction>,
}

#[derive(Clone, Debug)]
struct Case {
    edges: Edges,
    /// The patches that hold agents.
    patches: Vec<Area>,
    seed: u64,
    has_obstacles: bool,
    has_blue: bool,
    clash: Clash,
    /// The rules before each move.
    moves: Vec<Vec<Act>>,
    marking: Logic,
    rounds: u32,
    /// How often the systems with the rules of `moves` have run.
    calls: Arc<AtomicU64>,
}

#[derive(Resource, Serialize, Deserialize)]
struct Marks(Bitboard);

/// A hash of the cells after each round.
#[derive(Resource, Default, Serialize, Deserialize)]
struct Trail(Vec<[u64; 4]>);

impl Logic {
    fn cells<C: Cells>(&self, near: Near<C>, sets: &[Around<C>], stream: &str) -> C {
        let mut cells = near.all();
        for &(set, (right, down), is_negated, join) in &self.reads {
            let read = sets[set % sets.len()].at(right, down);
            let read = if is_negated { !read } else { read };
            cells = [cells & read, cells | read, cells ^ read][usize::from(join)];
        }
        if let Some((set, neighbours, numbers)) = self.count {
            cells ^= sets[set % sets.len()].count(neighbours).among(numbers);
        }
        if let Some((set, blockers, step)) = self.sight {
            cells ^= sets[set % sets.len()].sees(step.into(), sets[blockers % sets.len()]);
        }
        if let Some((normal, period)) = self.stripes {
            cells &= !near.stripes(normal.into(), period, period / 2);
        }
        self.keep.map_or(cells, |probability| near.keep(cells, stream, probability))
    }
}

impl Act {
    fn sets<'r, 'a, C: Cells>(
        &self,
        near: Near<'r, 'a, C>,
        marks: &'a Bitboard,
    ) -> [Around<'r, 'a, C>; 6] {
        // Only a rule that borrows nothing is kept from round to round.
        let borrowed = if self.logic[1].reads.len() == 1 { near.of(marks) } else { near.own() };
        let last = self.reads_proposals.map_or_else(|| near.agents(), |way| near.proposing(way));
        [near.own(), near.agents(), near.kind::<Red>(), near.obstacles(), borrowed, last]
    }

    fn steps<'a, C: Cells>(&self, near: Near<'_, 'a, C>, marks: &'a Bitboard) -> Steps<C> {
        let sets = self.sets(near, marks);
        let cells = |way: usize| self.logic[way].cells(near, &sets, ["n", "s", "w", "e"][way]);
        // Some directions have no steps, which the engine makes use of.
        let [north, south, west, east] =
            [0, 1, 2, 3].map(|way| cells(way).when(self.logic[way].reads.len() > 1));
        Steps::new(north, south, west, east).in_order(self.order[..].try_into().unwrap())
    }

    fn apply<K: Component>(&self, mut masks: Masks<K>, marks: &Bitboard) -> Result {
        let steps = rule!(|near| self.steps(near, marks));
        let cells = rule!(|near| self.logic[0].cells(near, &self.sets(near, marks), "w"));
        match self.action {
            0 => masks.propose(steps),
            1 => masks.redirect(steps),
            2 => masks.withdraw(cells),
            _ => masks.withdraw_onto(cells),
        }
    }
}

fn mark(logic: &Logic, marks: &mut Bitboard, agents: &Bitboard, mut layers: Layers) -> Result {
    layers.rewrite(
        marks,
        rule!(|near| {
            let sets = [near.own(), near.of(agents)];
            let is_near = sets[0].any(Neighbourhood::Moore(1)) | sets[1].here();
            logic.cells(near, &sets, "marks") & is_near
        }),
    )
}

fn follow(board: Res<Board>, marks: Res<Marks>, moved: Res<Moved>, mut trail: ResMut<Trail>) {
    let hash = |cells: &Bitboard| cells.cells().fold(0, |sum, cell| sum ^ noise(cell, 0));
    trail.0.push([hash(board.agents()), hash(board.kind::<Red>()), hash(&marks.0), moved.count()]);
}

impl Case {
    fn build(&self, plan: &mut Plan) {
        let share = |shares: &[u64]| {
            let cells = self.patches.iter().flat_map(|patch| patch.cells());
            bitboard(
                self.edges,
                cells.filter(|&cell| shares.contains(&(noise(cell, self.seed) % 10))),
            )
        };
        ["n", "s", "w", "e"].into_iter().for_each(|name| _ = plan.repeats(name));
        let obstacles = self.has_obstacles.then(|| Board::with_obstacles(share(&[0])));
        plan.grid(obstacles.unwrap_or(Board::new(self.edges)), self.clash)
            .place::<Red>(share(&[1, 2, 3]));
        if self.has_blue {
            plan.place::<Blue>(share(&[4, 5]));
        }
        plan.insert(Marks(share(&[1, 4, 6])))
            .state::<Marks>()
            .insert(Trail::default())
            .state::<Trail>();
        for acts in &self.moves {
            for act in acts.iter().cloned() {
                let calls = self.calls.clone();
                // Without the vouch, a large board would not go through in bands.
                match act.is_for_red {
                    true => plan.add(Stage::Move, move |masks: Masks<Red>, marks: Res<Marks>| {
                        calls.fetch_add(1, Relaxed);
                        act.apply(masks, &marks.0)
                    }),
                    false => plan.add(Stage::Move, move |masks: Masks, marks: Res<Marks>| {
                        calls.fetch_add(1, Relaxed);
                        act.apply(masks, &marks.0)
                    }),
                }
                .stateless();
            }
            plan.add(Stage::Move, resolve_clashes).add(Stage::Move, move_agents);
        }
        let marking = self.marking.clone();
        plan.add(
            Stage::Rotate,
            move |mut marks: ResMut<Marks>, board: Res<Board>, layers: Layers| {
                mark(&marking, &mut marks.0, board.agents(), layers)
            },
        );
        plan.add(Stage::Observe, follow)
            .result("trail", |trail: Res<Trail>| trail.0.clone())
            .stateless();
    }

    fn scenario(&self) -> Scenario {
        let case = self.clone();
        from_nothing(&[&format!("rounds={}", self.rounds)], move |plan| case.build(plan))
    }

    /// Holds the faster ways against `plain`.
    fn check(&self, plain: Backend) {
        let trail = |scenario: Scenario| spinney::run(&scenario).unwrap().result;
        // A simulation that is stepped has entities, so this holds each agent to its own cell.
        let agents = |scenario: Scenario, tier| {
            let mut simulation = scenario.with_fastest_tier(tier).simulation().unwrap();
            assert!(simulation.tier() == tier || self.clash != Clash::Withdraw);
            (0..self.rounds).for_each(|_| simulation.step().unwrap());
            simulation.digest().unwrap()
        };
        let plain = self.scenario().with_backend(plain).with_fastest_tier(Tier::Entities);
        let expected = trail(plain.clone());
        for (backend, threads) in Backend::available().zip([1, 2, 3]) {
            let scenario = self.scenario().with_backend(backend);
            assert_eq!(on_threads(threads, || trail(scenario)), expected, "{}", backend.name());
        }
        let expected = agents(plain, Tier::Entities);
        for tier in [Tier::Tracked, Tier::Entities] {
            assert_eq!(agents(self.scenario(), tier), expected, "{tier:?}");
        }
    }
}

fn logic() -> impl Strategy<Value = Logic> {
    let offset = || prop_oneof![(-1..=1, -1..=1), (-3..=3, -3..=3)];
    let neighbours = (1..=3u16, any::<bool>()).prop_map(|(radius, is_square)| {
        if is_square { Neighbourhood::Moore(radius) } else { Neighbourhood::VonNeumann(radius) }
    });
    (
        prop::collection::vec((0..6usize, offset(), any::<bool>(), 0..3u8), 1..4),
        prop::option::weighted(0.15, (0..6usize, neighbours, any::<u64>())),
        prop::option::weighted(
            0.04,
            (0..6usize, 0..6usize, offset().prop_filter("it is a step", |&step| step != (0, 0))),
        ),
        prop::option::weighted(0.2, (offset(), 1..70u32)),
        prop::option::weighted(0.2, prop_oneof![0.0..1.0, Just(0.5), Just(1.0)]),
    )
        .prop_map(|(reads, count, sight, stripes, keep)| Logic {
            reads,
            count,
            sight,
            stripes,
            keep,
        })
}

fn moves() -> impl Strategy<Value = Vec<Vec<Act>>> {
    let (way, order) = (
        prop::sample::select(Direction::ALL.to_vec()),
        Just(Direction::ALL.to_vec()).prop_shuffle(),
    );
    let act = (
        0..4u8,
        any::<bool>(),
        prop::option::weighted(0.2, way),
        [logic(), logic(), logic(), logic()],
        order,
    )
        .prop_map(|(action, is_for_red, reads_proposals, logic, order)| Act {
            action,
            is_for_red,
            reads_proposals,
            logic,
            order,
        });
    let acts = prop::collection::vec(act, 1..4).prop_map(|mut acts| {
        acts[0].action %= 2;
        acts
    });
    prop::collection::vec(acts, 1..3)
}

/// Cases on a board of one of these sizes, on which `patches` says where the agents start.
fn cases(
    size: impl Strategy<Value = (i32, i32)>,
    patches: fn(IVec2) -> Vec<Area>,
    rounds: u32,
) -> impl Strategy<Value = Case> {
    let others = prop::sample::select(vec![
        Clash::Random,
        Clash::Priority,
        Clash::Friction(0.3),
        Clash::Share,
    ]);
    let clash = prop_oneof![3 => Just(Clash::Withdraw), 1 => others];
    (size, 0..3u8, any::<(u64, bool, bool)>(), clash, moves(), logic()).prop_map(
        move |(size, kind, (seed, has_obstacles, has_blue), clash, moves, marking)| {
            let (width, height) = (size.0 as u32, size.1 as u32);
            let edges = [Ok(Edges::GROW), Edges::walls(width, height), Edges::wrap(width, height)];
            let (edges, patches) =
                (edges[usize::from(kind)].clone().unwrap(), patches(size.into()));
            let calls = Arc::default();
            Case {
                edges,
                patches,
                seed,
                has_obstacles,
                has_blue,
                clash,
                moves,
                marking,
                rounds,
                calls,
            }
        },
    )
}

/// Leaves each move one rule, whose steps all go one way. Such moves have kernels of their own.
fn going_one_way(mut case: Case, first_way: usize) -> Case {
    for (acts, way) in case.moves.iter_mut().zip(first_way..) {
        acts.truncate(1);
        for (place, logic) in acts[0].logic.iter_mut().enumerate() {
            let reads = if place == way % 4 { logic.reads.len().max(2) } else { 1 };
            logic.reads.resize(reads, (0, (0, 0), false, 1));
        }
    }
    Case { clash: Clash::Withdraw, ..case }
}

fn whole(size: IVec2) -> Vec<Area> {
    vec![Area { min: IVec2::ZERO, size }]
}

fn corners(size: IVec2) -> Vec<Area> {
    let (patch, far) = (ivec2(14, 9), size - ivec2(14, 9));
    [IVec2::ZERO, far.with_x(0), far.with_y(0), far, far / 2]
        .map(|min| Area { min, size: patch })
        .into()
}

fn widths() -> impl Strategy<Value = i32> {
    prop_oneof![1..20, 50..70, 118..132, 250..259, 504..514]
}

proptest! {
    #![proptest_config(seeded(150))]

    /// These run long enough for passes to be kept and run again.
    #[test]
    fn on_boards_that_wrap_within_reach(case in cases((1..9, 1..9), whole, 9)) {
        case.check(Backend::one_cell());
    }

    #[test]
    fn that_step_one_way(case in cases((widths(), 1..6), whole, 4), way in 0..4usize) {
        going_one_way(case, way).check(Backend::one_cell());
    }

    #[test]
    fn on_small_boards(case in cases((widths(), 1..12), whole, 4)) {
        case.check(Backend::one_cell());
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn that_step_one_way_on_large_boards(
        case in cases((widths().prop_map(|width| width + 256), 220..240), corners, 3),
        way in 0..4usize,
    ) {
        going_one_way(case, way).check(Backend::one_cell());
    }

    #[test]
    fn where_most_of_the_board_is_empty(case in cases((widths().prop_map(|width| width + 256), 220..240), corners, 6)) {
        case.check(Backend::one_cell());
    }
}

/// Large enough for bands and for several threads. A cell at a time would take too long here.
#[test]
fn in_bands() {
    let mut runner = proptest::test_runner::TestRunner::new(seeded(3));
    let has_banded = std::cell::Cell::new(false);
    let outcome = runner.run(&cases(Just((1500, 2700)), whole, 2), |case| {
        let edges = if case.edges == Edges::GROW { Edges::GROW } else { Edges::walls(1500, 2700)? };
        let patches = (0..4)
            .map(|strip| Area { min: ivec2(490 * strip, 0), size: ivec2(30, 2700) })
            .collect();
        let (clash, has_blue, calls) = (Clash::Withdraw, false, case.calls.clone());
        let scenario = Case { edges, patches, clash, has_blue, ..case }.scenario();
        let expected = spinney::run(&scenario.clone().with_fastest_tier(Tier::Entities))?.result;
        let plain_calls = calls.swap(0, Relaxed);
        for threads in [1, 2] {
            prop_assert_eq!(&on_threads(threads, || spinney::run(&scenario))?.result, &expected);
            // A rule runs once for each band.
            has_banded.update(|has| has | (calls.swap(0, Relaxed) > plain_calls));
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(has_banded.get());
}
