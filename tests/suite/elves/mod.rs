//! Every tier, back end and thread count of the elves, against a plain version.

pub mod plain;

use proptest::prelude::*;
use serde_json::{Value, json};
use spinney::grid::{Board, Position};
use spinney::{Backend, Scenario, Tier};

use self::plain::{Cell, Grove};
use crate::support::{Folder, on_threads, open, result_of, seeded};

const TIERS: [Tier; 3] = [Tier::Entities, Tier::Tracked, Tier::Planes];
const NAMES: [&str; 4] = ["north", "south", "west", "east"];
pub const EXAMPLE: &str = "....#..\n..###.#\n#...#.#\n.#...##\n#.###..\n##.#.##\n.#..#..\n";

fn scenario(grid: &str, order: [usize; 4], rounds: u64) -> Scenario {
    let order = format!("order={}", json!(order.map(|direction| NAMES[direction])));
    let report_at = format!("report_at={:?}", (0..=rounds).collect::<Vec<_>>());
    open("elves", &[&format!("grid={grid}"), &order, &format!("rounds={rounds}"), &report_at])
}

pub fn cells(simulation: &mut spinney::Simulation) -> Vec<Cell> {
    simulation.query::<&Position>().iter().map(|position| position.cell().into()).collect()
}

/// The plain version's elves and result after each round, from round 0 until it settles.
fn history(grid: &str, order: [usize; 4], rounds: u64) -> Vec<(Vec<Cell>, Value)> {
    let mut grove = Grove::new(grid, order);
    let mut history = vec![(grove.elves.clone(), grove.result())];
    while grove.round < rounds && grove.settled.is_none() {
        grove.step(|_, _| false);
        history.push((grove.elves.clone(), grove.result()));
    }
    history
}

fn assert_all_tiers_match(grid: &str, order: [usize; 4], rounds: u64, thread_counts: &[usize]) {
    let (history, scenario) = (history(grid, order, rounds), scenario(grid, order, rounds));
    let check = |tier, backend| {
        let scenario = scenario.clone().with_fastest_tier(tier).with_backend(backend);
        for report in spinney::run(&scenario).unwrap().reports {
            let (_, result) = &history[(report.round as usize).min(history.len() - 1)];
            assert_eq!(&Value::from(report.result), result, "{tier:?}, round {}", report.round);
        }
        // A caller who holds the simulation gets the tracked tier, whose kernels are the planes'.
        let mut simulation = scenario.simulation().unwrap();
        assert_eq!(simulation.tier(), tier.min(Tier::Tracked));
        for (round, (elves, _)) in history.iter().enumerate() {
            assert_eq!(&cells(&mut simulation), elves, "{tier:?}, round {round}");
            let board = simulation.world().resource::<Board>().agents();
            assert_eq!(board.count(), elves.len());
            assert!(elves.iter().all(|&cell| board.contains(cell.into())));
            simulation.step().unwrap();
        }
    };
    for &threads in thread_counts {
        for backend in Backend::available() {
            on_threads(threads, || TIERS.into_iter().for_each(|tier| check(tier, backend)));
        }
    }
}

pub fn grids(
    widths: impl Strategy<Value = usize>,
    most_rows: usize,
) -> impl Strategy<Value = String> {
    (widths, 1..=most_rows, 0.05..0.95).prop_flat_map(|(width, height, density)| {
        let cell = prop::bool::weighted(density).prop_map(|is_elf| if is_elf { '#' } else { '.' });
        let row = prop::collection::vec(cell, width).prop_map(String::from_iter);
        prop::collection::vec(row, height).prop_map(|rows| rows.join("\n"))
    })
}

fn every_order() -> Vec<[usize; 4]> {
    let digits = (0..256).map(|code| [code & 3, code >> 2 & 3, code >> 4 & 3, code >> 6]);
    digits.filter(|order| (0..4).all(|direction| order.contains(&direction))).collect()
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn widths_around_word_boundaries(
        grid in grids(prop_oneof![1..10usize, 55..67usize, 120..130usize, 250..258usize], 7),
        order in prop::sample::select(every_order()),
    ) {
        assert_all_tiers_match(&grid, order, 25, &[1]);
    }
}

#[test]
fn every_order_grows_on_all_four_sides() {
    let block = vec!["#".repeat(14); 14].join("\n");
    assert_eq!(every_order().len(), 24);
    for order in every_order() {
        assert_all_tiers_match(&block, order, 60, &[1]);
    }
    let (elves, _) = history(&block, [0, 1, 2, 3], 60).pop().unwrap();
    let beyond = [|(x, _)| x < -2, |(x, _)| x > 15, |(_, y)| y < -2, |(_, y): Cell| y > 15];
    assert!(beyond.iter().all(|is_beyond| elves.iter().any(|&elf| is_beyond(elf))));
}

#[test]
fn a_board_large_enough_for_threads() {
    // Crowded columns cross every boundary between the bands that threads take.
    let cell = |x: u64, y: u64| {
        if x % 530 < 24 && (x * 7919 + y * y * 31 + x * y) % 5 < 2 { '#' } else { '.' }
    };
    let rows: Vec<String> = (0..1100).map(|y| (0..1084).map(|x| cell(x, y)).collect()).collect();
    assert_all_tiers_match(&rows.join("\n"), [0, 1, 2, 3], 6, &[1, 2, 7]);
}

#[test]
fn a_board_large_enough_for_a_window() {
    // Crowds on both sides lie across each place where the window stops.
    let crowd = |x: u64, y: u64| (x * 7919 + y * y * 31 + x * y) % 5 < 2;
    let cell = |x, y| if !(6..2994).contains(&x) && crowd(x, y) { '#' } else { '.' };
    let rows: Vec<String> = (0..1200).map(|y| (0..3000).map(|x| cell(x, y)).collect()).collect();
    let grid = rows.join("\n");
    assert_all_tiers_match(&grid, [0, 1, 2, 3], 9, &[1, 2]);

    let folder = Folder::new();
    let moved = |flags| {
        folder
            .write("map", &grid)
            .run(&format!("run elves --set map=map --set rounds=9 --metrics m.csv {flags}"))
            .ok();
        folder.read("m.csv")
    };
    assert_eq!(moved("--threads 1"), moved("--no-shortcuts"));
}

#[test]
fn the_published_examples() {
    for (grid, empty_ground, settled_round) in
        [(EXAMPLE, 110, 20), (".....\n..##.\n..#..\n.....\n..##.\n.....", 25, 4)]
    {
        let outcome = spinney::run(&open("elves", &[&format!("grid={grid}")])).unwrap();
        assert_eq!(outcome.reports[0].result["empty_ground"], empty_ground);
        assert_eq!(outcome.result["settled_round"], settled_round);
        assert!(outcome.finished);
    }
}

#[test]
fn a_map_with_no_elves_gives_zeros() {
    let zeros =
        json!({ "elves": 0, "width": 0, "height": 0, "empty_ground": 0, "settled_round": 1 });
    assert_eq!(result_of("elves", &["grid=...\n..."]), zeros);
    assert_all_tiers_match("...", [0, 1, 2, 3], 3, &[1]);
}

#[test]
fn a_random_map_follows_its_seed_and_density() {
    let elves = |seed| {
        result_of("elves", &["random={width=200,height=100,density=0.3}", seed, "rounds=0"])["elves"].as_u64().unwrap()
    };
    assert!(elves("seed=1").abs_diff(6000) < 300);
    assert_eq!(elves("seed=1"), elves("seed=1"));
    assert_ne!(elves("seed=1"), elves("seed=2"));
}

#[test]
fn the_digest_is_the_same_on_each_tier() {
    let digests = [Tier::Entities, Tier::Tracked].map(|tier| {
        let mut simulation = open("elves", &[]).with_fastest_tier(tier).simulation().unwrap();
        assert_eq!(simulation.tier(), tier);
        [(); 5].map(|()| simulation.step().and_then(|()| simulation.digest()).unwrap())
    });
    assert_eq!(digests[0], digests[1]);
    assert_ne!(digests[0][0], digests[0][1]);
}
