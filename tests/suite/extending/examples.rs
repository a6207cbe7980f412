//! Each example, run as its doc comment says.

use proptest::prelude::*;

use crate::elves::plain::Grove;
use crate::elves::{EXAMPLE, grids};
use crate::support::{Folder, assert_mentions, seeded};

proptest! {
    #![proptest_config(seeded(25))]

    #[test]
    fn tired_elves_equal_a_plain_version(grid in grids(prop_oneof![1..12usize, 60..70usize], 12), rounds in 1..60u64) {
        let mut grove = Grove::new(&grid, [0, 1, 2, 3]);
        (0..rounds).for_each(|_| grove.step(|id, round| (id + round).is_multiple_of(5)));
        let rows = grove.elves.iter().enumerate().map(|(id, (x, y))| format!("{id},{x},{y}\n"));

        let folder = Folder::example("tired_elves");
        let outcome = folder.write("m", grid).run(&format!("run elves --set map=m --set rounds={rounds} --agents a.csv --json")).json();
        prop_assert_eq!(&outcome["rounds"], rounds);
        prop_assert_eq!(folder.read("a.csv"), format!("id,x,y\n{}", rows.collect::<String>()));
    }
}

#[test]
fn walked_counts_every_step_on_the_tracked_tier() {
    let (mut grove, mut steps) = (Grove::new(EXAMPLE, [0, 1, 2, 3]), 0);
    while grove.settled.is_none() {
        let before = grove.elves.clone();
        grove.step(|_, _| false);
        steps += before.iter().zip(&grove.elves).filter(|(before, after)| before != after).count();
    }
    let profile = Folder::example("walked")
        .write("m", EXAMPLE)
        .run("profile elves --set map=m --json")
        .json();
    assert_eq!(profile["result"]["total_steps"], steps);
    assert_eq!(
        (&profile["tier"], &profile["tier_reason"]),
        (&"tracked".into(), &"`measure` may look at entities".into())
    );
    assert_eq!(profile["stages"][4]["systems"][0]["name"], "measure");
}

#[test]
fn vowels_come_first() {
    let folder = Folder::example("vowels_first");
    folder.write("words", "tsk\ntsp\ntea");
    folder.run("run hangman --set dictionary=words --set strategy=vowels --agents a.csv").ok();
    assert_eq!(
        folder.read("a.csv"),
        "id,secret,guessed,misses,won\n0,tsk,etspk,2,true\n1,tsp,etsp,1,true\n2,tea,eat,0,true\n"
    );
    assert_eq!(
        folder.run("profile hangman --set strategy=vowels --set games=9 --json").json()["tier"],
        "shared"
    );
}

#[test]
fn a_rumour_reaches_everyone() {
    let outcome = Folder::example("rumour").run("run rumour --set people=1000 --json").json();
    assert_eq!(outcome["result"]["heard"], 1000);
    // Those who know can at most double in a round.
    assert!((10..40).contains(&outcome["rounds"].as_u64().unwrap()));
}

#[test]
fn a_profile_compares_threads_and_writes_a_trace() {
    let folder = Folder::example("tired_elves");
    let text = folder.run("profile elves --set rounds=7 --threads 1,2 --trace t.json").ok();
    assert_mentions(
        &text,
        &[
            "  rest",
            "p99",
            "tracked, because `rest` may look at entities",
            "speed-up",
            "2 threads",
            "peak memory",
        ],
    );
    let trace: serde_json::Value = serde_json::from_str(&folder.read("t.json")).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    assert_eq!(
        events.iter().filter(|event| event["name"] == "rest" && event["ph"] == "X").count(),
        2 * 7
    );
}
