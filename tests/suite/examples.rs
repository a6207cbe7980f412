//! Every example conforms, and the checkpoints that some have stored go on.

use std::path::Path;

use crate::support::{Folder, copy_of};

/// Each example, and a small scenario of it. Its files are in `tests/stored/v1/examples`.
const CASES: [(&str, &str); 26] = [
    ("best_pig", "best_pig --set target=30 --set policy=best --set seed=3"),
    ("boltzmann", "boltzmann --set side=6 --set agents=70"),
    ("bumping_dice", "dice --set die=fair --set target=40"),
    ("cities", "cities --set people=60 --set travel=0.2"),
    ("cucumbers", "cucumbers --set map=herds.txt"),
    ("epidemic", "epidemic --set transmission=0.4"),
    ("fenced_elves", "elves"),
    ("fire", "fire --set side=70"),
    ("flocking", "flocking --set birds=30 --set side=40"),
    ("heatbugs", "heatbugs --set side=12 --set bugs=20"),
    ("life", "life"),
    ("pig", "pig --set target=20"),
    ("rumour", "rumour --set people=40"),
    ("schelling", "schelling --set side=12 --set agents=100"),
    ("seating", "seating --set map=seats.txt --set sight=true"),
    ("shut_the_box", "shut_the_box --set tiles=6"),
    ("snowflake", "snowflake"),
    ("sugarscape", "sugarscape --set map=sugar.txt --set ants=12 --set warm_up=1"),
    ("tiles", "tiles --set side=2 --set goal=16"),
    ("tired_elves", "elves"),
    ("traffic", "traffic --set cells=200 --set cars=50"),
    ("ur", "ur --set pieces=1"),
    ("vowels_first", "hangman --set strategy=vowels --set games=5"),
    ("walked", "elves"),
    ("wolf_sheep", "wolf_sheep --set side=12 --set animals=[40,10]"),
    ("yahtzee", "yahtzee --set open=[\"Sixes\",\"Chance\"]"),
];

fn folder_for(example: &str) -> Folder {
    copy_of("stored/v1/examples").for_example(example)
}

#[test]
fn every_example_conforms() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    assert_eq!(sources.read_dir().unwrap().count(), CASES.len(), "each example needs a case");
    for (example, scenario) in CASES {
        folder_for(example).run(&format!("conform {scenario} --set rounds=8")).ok();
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
        let flags = "--set rounds=12 --json";
        let resumed = folder.run(&format!("resume {example}.checkpoint {flags}"));
        assert!(!resumed.stderr.contains("may lack"), "{example}: {}", resumed.stderr);
        assert_eq!(resumed.ok(), folder.run(&format!("run {scenario} {flags}")).ok());
    }
}
