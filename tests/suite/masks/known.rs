//! Rules whose answers are known, and mistakes in rules.

use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use spinney::conformance;
use spinney::grid::Moved;
use spinney::prelude::*;

use super::{Red, bitboard};
use crate::elves::grids;
use crate::elves::plain::Grove;
use crate::extending::{extended, from_nothing};
use crate::support::{Folder, assert_mentions, close, seeded};

/// The round in which no cucumber moves, if it comes within `rounds`.
fn plain_cucumbers(mut floor: Vec<Vec<u8>>, rounds: u64) -> Option<u64> {
    let (width, height) = (floor[0].len(), floor.len());
    (1..=rounds).find(|_| {
        let start = floor.clone();
        for (herd, right, down) in [(b'>', 1, 0), (b'v', 0, 1)] {
            let before = floor.clone();
            for (x, y) in (0..width * height).map(|cell| (cell % width, cell / width)) {
                let (to_x, to_y) = ((x + right) % width, (y + down) % height);
                if before[y][x] == herd && before[to_y][to_x] == b'.' {
                    (floor[y][x], floor[to_y][to_x]) = (b'.', herd);
                }
            }
        }
        floor == start
    })
}

fn floors() -> impl Strategy<Value = Vec<Vec<u8>>> {
    (prop_oneof![1..12usize, 60..70usize], 1..14usize).prop_flat_map(|(width, height)| {
        let row = prop::collection::vec(prop::sample::select(&b">v."[..]), width);
        prop::collection::vec(row, height)
    })
}

proptest! {
    #![proptest_config(seeded(25))]

    #[test]
    fn cucumbers_equal_a_plain_version(floor in floors()) {
        let folder = Folder::example("cucumbers");
        let outcome = folder.write("m", floor.join(&b'\n')).run("run cucumbers --set map=m --set rounds=300 --json");
        prop_assert_eq!(outcome.json()["result"]["settled_round"].as_u64(), plain_cucumbers(floor, 300));
    }

    #[test]
    fn fenced_elves_equal_a_plain_version(grid in grids(prop_oneof![1..12usize, 60..70usize], 12), rounds in 1..60u64) {
        let mut grove = Grove::new(&grid, [0, 1, 2, 3]);
        (0..rounds).for_each(|_| grove.step_keeping_off(|(x, y)| x % 8 == 0 && y % 8 == 0));
        let rows = grove.elves.iter().enumerate().map(|(id, (x, y))| format!("{id},{x},{y}\n"));

        let folder = Folder::example("fenced_elves");
        folder.write("m", grid).run(&format!("run elves --set map=m --set rounds={rounds} --agents a.csv")).ok();
        prop_assert_eq!(folder.read("a.csv"), format!("id,x,y\n{}", rows.collect::<String>()));
    }
}

#[test]
fn the_examples_run_on_planes() {
    let (herds, map) =
        (Folder::example("cucumbers"), include_str!("../../../scenarios/inputs/herds.txt"));
    let herds = herds.write("m", map).run("profile cucumbers --set map=m --json").json();
    assert_eq!((&herds["tier"], &herds["result"]["settled_round"]), (&"planes".into(), &58.into()));
    let fenced = Folder::example("fenced_elves").run("profile elves --set rounds=30 --json").json();
    assert_eq!((&fenced["tier"], &fenced["rounds"]), (&"planes".into(), &30.into()));
}

#[test]
fn fire_crosses_half_the_forests_at_the_percolation_threshold() {
    let folder = Folder::example("fire");
    folder.run("sweep fire --out f --set side=64 --set samples=200 --set sweep.density=[0.53,0.5927,0.66]").ok();
    let runs = folder.table("f/results.csv");
    let crossed =
        runs.chunks(200).map(|runs| runs.iter().filter(|run| run["crossed"] == "true").count());
    assert!(matches!(crossed.collect::<Vec<_>>()[..], [0..10, 75..125, 190..=200]));
}

#[derive(Resource, Default, Serialize, Deserialize)]
struct Hops(u64);

/// Particles on every other cell of some rings, each of which hops east with probability ¾ if it can.
fn tasep(overrides: &[&str], (length, rings): (i32, i32), first_counted: u64) -> Scenario {
    fn hop(mut particles: Masks) -> Result {
        particles.propose(rule!(|near| {
            Steps::towards(Direction::East, near.keep(!near.agents().at(1, 0), "hop", 0.75))
        }))
    }
    from_nothing(overrides, move |plan| {
        let edges = Edges::wrap(length as u32, rings as u32).unwrap();
        let cells = edges.area().unwrap().cells().filter(|cell| cell.x % 2 == 0);
        plan.grid(Board::new(edges), Clash::Withdraw).place::<Red>(bitboard(edges, cells));
        plan.add(Stage::Propose, hop)
            .add(Stage::Resolve, resolve_clashes)
            .add(Stage::Move, move_agents);
        plan.insert(Hops(0)).state::<Hops>().result("hops", |hops: Res<Hops>| hops.0);
        plan.add(
            Stage::Observe,
            move |moved: Res<Moved>, round: Res<Round>, mut hops: ResMut<Hops>| {
                hops.0 += moved.count() * u64::from(round.get() >= first_counted);
            },
        )
        .stateless();
        plan.finish_when(move |round: Res<Round>| round.get() == 2 * first_counted - 1).stateless();
    })
}

#[test]
fn tasep_has_the_flow_that_theory_gives() {
    // With all hopping at once, the flow is (1 − √(1 − 4pρ(1 − ρ))) / 2.
    let result = spinney::run(&tasep(&[], (1000, 16), 2000)).unwrap().result;
    assert!(
        close(&result["hops"], 0.25 * 16_000.0 * 2000.0, 0.002 * 16_000.0 * 2000.0),
        "{result:?}"
    );
    conformance::check(&tasep(&[], (70, 8), 5)).unwrap();
}

#[test]
fn exact_mode_branches_only_on_the_cells_that_have_agents() {
    let outcome = spinney::run(&tasep(&["mode=exact"], (12, 1), 1)).unwrap();
    let all_hop = &outcome.result["distribution"]["hops"][6];
    assert!(all_hop[0] == 6 && close(&all_hop[1], 0.75f64.powi(6), 1e-15), "{outcome:?}");
}

#[test]
fn cells_past_a_wall_are_not_free() {
    fn slide(mut grains: Masks) -> Result {
        grains.propose(rule!(|near| {
            let free = near.free();
            Steps::new(near.none(), free.at(0, 1), free.at(-1, 0), free.at(1, 0))
        }))
    }
    for (edges, end) in [(Edges::walls(9, 9), 1), (Edges::wrap(9, 9), 8), (Ok(Edges::GROW), -1)] {
        let edges = edges.unwrap();
        let scenario = from_nothing(&["rounds=1"], move |plan| {
            plan.grid(Board::with_obstacles(bitboard(edges, [ivec2(0, 1)])), Clash::Withdraw);
            plan.place::<Red>(bitboard(edges, [IVec2::ZERO])).add(Stage::Propose, slide);
            plan.add(Stage::Resolve, resolve_clashes).add(Stage::Move, move_agents);
            plan.result("x", |board: Res<Board>| board.agents().bounds().min.x);
        });
        assert_eq!(spinney::run(&scenario).unwrap().result["x"], end);
        conformance::check(&scenario).unwrap();
    }
}

#[derive(Resource, Serialize, Deserialize)]
struct Moss(Bitboard);

#[test]
fn a_still_region_wakes_when_something_else_changes_it() {
    fn spread(mut moss: ResMut<Moss>, round: Res<Round>, mut layers: Layers) -> Result {
        if round.get() == 4 {
            moss.0.insert(ivec2(500, 400))?;
        }
        let has_woken = round.get() > 6;
        layers.rewrite(
            &mut moss.0,
            rule!(|near| {
                let moss = near.own();
                moss.here() | moss.at(-1, 0) & moss.at(-2, 0) | moss.at(0, -1).when(has_woken)
            }),
        )
    }
    let scenario = from_nothing(&["rounds=9"], |plan| {
        let first = bitboard(Edges::walls(600, 500).unwrap(), [ivec2(9, 9), ivec2(499, 400)]);
        plan.insert(Moss(first)).state::<Moss>().add(Stage::Move, spread);
        plan.result("moss", |moss: Res<Moss>| moss.0.count());
    });
    // A column of 4, and a row that has grown to 8, with 3 shorter ones under it.
    assert_eq!(spinney::run(&scenario).unwrap().result["moss"], 4 + 8 + 7 + 6 + 5);
    conformance::check(&scenario).unwrap();
}

#[test]
fn a_mistake_in_a_rule_is_an_error_that_names_it() {
    fn wrong(mut elves: Masks, mut layers: Layers, case: Res<Hops>) -> Result {
        let (case, walled) = (case.0, &Bitboard::new(Edges::walls(9, 9)?));
        match case {
            ..5 => elves.withdraw(rule!(|near| match case {
                0 => near.agents().at(4, 0),
                1 => near.columns(8, 8),
                2 => near.of(walled).here(),
                3 => near.kind::<Red>().here(),
                _ => near.keep(near.all(), "coin", 1.5),
            })),
            _ => layers.rewrite(
                &mut Bitboard::default(),
                rule!(|near| match case {
                    5 => !near.own().here(),
                    _ => near.agents().here(),
                }),
            ),
        }
    }
    let problems = [
        "4 cells away",
        "leaves 8",
        "other edges",
        "plan.kind::<Red>",
        "1.5",
        "no edge",
        "Res<Board>",
    ];
    for (case, problem) in (0..).zip(problems) {
        let scenario = extended("elves", &[], move |plan| {
            _ = plan.insert(Hops(case)).add(Stage::Propose, wrong)
        });
        assert_mentions(&spinney::run(&scenario).unwrap_err().to_string(), &["`wrong`", problem]);
    }
}
