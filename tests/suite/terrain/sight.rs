//! What cells and agents see is what a walk along each line finds.

use proptest::prelude::*;
use spinney::prelude::*;

use super::{Terrain, Walker, distinct, on_every_backend, set_of};
use crate::support::{Folder, assert_fails, seeded, sketch};

/// The first cell along a line that is in the set, unless it is blocked before.
fn walk(
    terrain: &Terrain,
    [from, step]: [IVec2; 2],
    set: &Bitboard,
    blockers: &Bitboard,
) -> Option<IVec2> {
    let most = terrain.edges.area().map_or(40, |area| area.count() as i32);
    let line =
        (1..=most).map_while(|far| terrain.locate(from + far * step).filter(|&cell| cell != from));
    line.into_iter()
        .find(|&cell| set.contains(cell) || blockers.contains(cell))
        .filter(|&cell| set.contains(cell))
}

fn directions(terrain: &Terrain) -> Neighbourhood {
    let are_beside = terrain.offsets.iter().all(|step| step.abs().max_element() == 1);
    if are_beside { terrain.near } else { Neighbourhood::of(terrain.offsets.clone()) }
}

fn check_a_layer(terrain: &Terrain, density: u64, layers: &mut Layers) -> Result {
    let (set, blockers) = (terrain.cells(0..density), terrain.cells(density / 2..2 * density));
    let (lookers, directions) = (terrain.cells(0..80), directions(terrain));
    let mut odd = set.clone();
    let rule = rule!(|near| {
        let count = near.own().count_seen(directions, near.of(&blockers));
        count.among(0xaaaa_aaaa) & near.of(&lookers).at(1, 0)
    });
    let has_changed = layers.update(&mut odd, rule)?;
    assert_eq!(has_changed, odd != set);
    for cell in terrain.surroundings(3).cells() {
        let seen =
            terrain.offsets.iter().filter_map(|&step| walk(terrain, [cell, step], &set, &blockers));
        assert_eq!(
            odd.contains(cell),
            seen.count() % 2 == 1 && lookers.contains(cell + IVec2::X),
            "{cell}"
        );
    }
    let (copy, was_empty) = (odd.clone(), odd.is_empty());
    assert!(!layers.update(&mut odd, rule!(|near| near.of(&copy).here()))?);
    assert_eq!(layers.update(&mut odd, rule!(|near| near.none()))?, !was_empty);
    Ok(())
}

fn check_agents(terrain: &Terrain, mut all: Each) {
    all.in_turn(|me, ()| {
        let (agents, walls) =
            (me.board().agents().clone(), me.board().obstacles().unwrap().clone());
        let from = me.cell();
        let seen = distinct(
            terrain.offsets.iter().filter_map(|&step| walk(terrain, [from, step], &agents, &walls)),
        );
        let found = me.near(Sight(directions(terrain))).into_iter().map(|other| me.cell_of(other));
        assert_eq!(Vec::from_iter(found), seen);
        for &step in &terrain.offsets {
            assert_eq!(
                agents.first_along(from, step),
                walk(terrain, [from, step], &agents, &agents)
            );
        }
        if let Some(cell) = me.free_cell(terrain.near) {
            me.move_to(cell);
        }
    });
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn for_a_whole_layer(terrain in prop_oneof![Terrain::any((9, 9), 2), Terrain::any((135, 7), 2)], density in 1..30u64) {
        on_every_backend(move |plan| {
            let terrain = terrain.clone();
            plan.add(Stage::Move, move |mut layers: Layers| check_a_layer(&terrain, density, &mut layers));
        }, &[]);
    }

    #[test]
    fn for_an_agent(terrain in Terrain::any((14, 12), 2)) {
        let scenario = sketch(move |plan| {
            let terrain = terrain.clone();
            plan.grid(Board::with_obstacles(terrain.cells(0..8)), Clash::Withdraw).place::<Walker>(terrain.cells(8..20));
            plan.add(Stage::Move, move |all: Each| check_agents(&terrain, all));
        }, &[]);
        spinney::run(&scenario).unwrap();
    }
}

#[test]
fn a_line_needs_a_direction_and_an_end() {
    let look = |edges: Edges, step: IVec2| {
        let system = move |mut layers: Layers| {
            layers
                .rewrite(&mut Bitboard::new(edges), rule!(|near| near.own().sees(step, near.own())))
        };
        sketch(move |plan| _ = plan.add(Stage::Move, system), &[])
    };
    let room = Edges::walls(9, 9).unwrap();
    assert_fails(&look(room, IVec2::ZERO), &["no direction"]);
    assert_fails(&look(room, ivec2(4, 0)), &["4 cells away"]);
    assert_fails(&look(Edges::GROW, IVec2::X), &["fills a board with no edge"]);
}

#[test]
fn a_line_has_a_range_and_passes_the_unborn() {
    let look = |edges: Edges, clash: Clash, radius: u16| {
        let rule = move |mut all: Each| {
            all.by_id(|me, ()| {
                me.spawn_child_at(me.cell() + IVec2::X, Walker);
                let sight = Sight(Moore(radius));
                let seen = [4, 5].map(|steps| me.near(sight.within(steps)).count());
                assert_eq!((seen, me.near(sight).count()), ([0, 1], 1));
            });
        };
        let build = move |plan: &mut Plan| {
            let cells = set_of(edges, [ivec2(0, 0), ivec2(5, 0)]);
            plan.grid(Board::new(edges), clash).place::<Walker>(cells).add(Stage::Move, rule);
        };
        sketch(build, &["rounds=1"])
    };
    for edges in [Edges::walls(9, 1).unwrap(), Edges::GROW] {
        for clash in [Clash::Random, Clash::Share] {
            spinney::run(&look(edges, clash, 1)).unwrap();
        }
    }
    assert_fails(&look(Edges::GROW, Clash::Share, 5), &["radius 5", "within"]);
}

/// The puzzle's own example, and its two answers.
#[test]
fn the_waiting_room_settles() {
    let rows = [
        "L.LL.LL.LL",
        "LLLLLLL.LL",
        "L.L.L..L..",
        "LLLL.LL.LL",
        "L.LL.LL.LL",
        "L.LLLLL.LL",
        "..L.L.....",
        "LLLLLLLLLL",
        "L.LLLLLL.L",
        "L.LLLLL.LL",
    ];
    let folder = Folder::example("seating");
    folder.write("seats.txt", rows.join("\n"));
    for (sight, occupied) in [(false, 37), (true, 26)] {
        let outcome = folder
            .run(&format!("run seating --set map=seats.txt --set sight={sight} --json"))
            .json();
        assert_eq!(outcome["result"]["occupied"], occupied);
    }
}
