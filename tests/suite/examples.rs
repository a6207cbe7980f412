//! Every example conforms, and the checkpoints that some have stored go on.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::{Folder, Ran, copy_of, seeded};

/// Each example, and a small scenario of it. Its files are in `tests/stored/v1/examples`. A value may
/// have alternatives after bars, and the first is that of any stored checkpoint.
const CASES: [(&str, &str); 26] = [
    ("best_pig", "best_pig --set target=30|12|5 --set policy=best|random|hold_20 --set seed=3|4|5"),
    ("boltzmann", "boltzmann --set side=6|1|2|70 --set agents=70|1|300"),
    ("bumping_dice", "dice --set die=fair --set target=40|7"),
    ("cities", "cities --set people=60|1|400 --set travel=0.2|0|1"),
    ("cucumbers", "cucumbers --set map=herds.txt"),
    ("epidemic", "epidemic --set transmission=0.4|0|1"),
    ("fenced_elves", "elves"),
    ("fire", "fire --set side=70|1|65 --set density=0.6|0.3|1"),
    ("flocking", "flocking --set birds=30|1|90 --set side=40|9|500"),
    ("heatbugs", "heatbugs --set side=12|5|66 --set bugs=20|1|25"),
    ("life", "life"),
    ("pig", "pig --set target=20|1|50"),
    ("rumour", "rumour --set people=40|1|200"),
    ("schelling", "schelling --set side=12|11|65 --set agents=100|1|120 --set radius=2|1|7"),
    ("seating", "seating --set map=seats.txt --set sight=true|false"),
    ("shut_the_box", "shut_the_box --set tiles=6|1|4"),
    ("snowflake", "snowflake"),
    ("sugarscape", "sugarscape --set map=sugar.txt --set ants=12|1|30 --set warm_up=1"),
    ("tiles", "tiles --set side=2 --set goal=16|8|32"),
    ("tired_elves", "elves"),
    ("traffic", "traffic --set cells=200|50|700 --set cars=50|1|40"),
    ("ur", "ur --set pieces=1"),
    ("vowels_first", "hangman --set strategy=vowels --set games=5|1|20"),
    ("walked", "elves"),
    ("wolf_sheep", "wolf_sheep --set side=12|2|65 --set animals=[40,10]|[0,9]|[200,0]"),
    ("yahtzee", "yahtzee --set open=[\"Sixes\",\"Chance\"]"),
];

fn folder_for(example: &str) -> Folder {
    copy_of("stored/v1/examples").for_example(example)
}

/// A scenario with one of the alternatives of each value. `pick` is given how many there are.
fn settle(scenario: &str, mut pick: impl FnMut(usize) -> usize) -> String {
    let words = scenario.split(' ').map(|word| match word.split_once('=') {
        Some((key, values)) => {
            let values = Vec::from_iter(values.split('|'));
            format!("{key}={}", values[pick(values.len())])
        }
        None => word.to_owned(),
    });
    Vec::from_iter(words).join(" ")
}

#[test]
fn every_example_conforms() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    assert_eq!(sources.read_dir().unwrap().count(), CASES.len(), "each example needs a case");
    for (example, scenario) in CASES {
        let scenario = settle(scenario, |_| 0);
        folder_for(example).run(&format!("conform {scenario} --set rounds=8")).ok();
    }
}

/// For a longer search, set `FUZZ_CASES`.
#[test]
fn every_example_resumes_alike_with_any_parameters_threads_and_back_end() {
    let cases = std::env::var("FUZZ_CASES").map_or(2, |cases| cases.parse().unwrap());
    for (example, scenario) in CASES {
        proptest!(seeded(cases), |(picks: [Index; 12], seed in 0..1000, stop in 0..12)| {
            let mut picks = picks.iter();
            let mut pick = |count| picks.next().unwrap().index(count);
            let (model, values) = scenario.split_once(' ').unwrap_or((scenario, ""));
            let scenario = format!("{model} --set seed={seed} {}", settle(values, &mut pick));
            let folder = folder_for(example);
            let mut run = |arguments: String| {
                let mut command = folder.command(&format!("{arguments} --threads {}", 1 + pick(3)));
                match ["avx2", "portable"].get(pick(3)) {
                    Some(backend) => command.env("SPINNEY_BACKEND", backend),
                    None => command.env_remove("SPINNEY_BACKEND"),
                };
                Ran::from(command.output().unwrap()).ok()
            };
            let whole = run(format!("run {scenario} --set rounds=12 --json --agents whole.csv"));
            run(format!("run {scenario} --set rounds={stop} --checkpoint c"));
            let resumed = run("resume c --set rounds=12 --json --agents resumed.csv".to_owned());
            prop_assert_eq!(resumed, whole, "{}", scenario);
            prop_assert_eq!(folder.read("resumed.csv"), folder.read("whole.csv"), "{}", scenario);
        });
    }
}

/// They hold kinds, layers of bits and of numbers, points, links, births, a warm-up and a policy.
#[test]
fn stored_checkpoints_go_on_like_fresh_runs() {
    let stored = [
        "best_pig",
        "cucumbers",
        "epidemic",
        "fire",
        "flocking",
        "life",
        "sugarscape",
        "wolf_sheep",
    ];
    for (example, scenario) in CASES.into_iter().filter(|(name, _)| stored.contains(name)) {
        let folder = folder_for(example).for_example_as_released(example);
        let scenario = settle(scenario, |_| 0);
        let flags = "--set rounds=12 --json";
        let resumed = folder.run(&format!("resume {example}.checkpoint {flags}"));
        assert!(!resumed.stderr.contains("may lack"), "{example}: {}", resumed.stderr);
        assert_eq!(resumed.ok(), folder.run(&format!("run {scenario} {flags}")).ok());
    }
}
