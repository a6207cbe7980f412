//! A sample gives the same bytes whether or not it remembers its rounds.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::{Deserialize, Serialize};
use spinney::prelude::*;
use spinney::{Tier, job};

use super::with_and_without_shortcuts;
use crate::extending::{Edit, from_nothing};
use crate::support::{Folder, assert_mentions, on_threads, open_in};

#[derive(Resource, Default, Serialize, Deserialize)]
struct Heads(u64);

/// What a rule may keep where no snapshot looks.
#[derive(Resource, Default)]
struct Aside(u64);

#[derive(Resource, Default)]
struct Locked(Mutex<u64>);

fn toss(mut heads: ResMut<Heads>, chance: Res<Chance>) {
    if chance.shared("coin").flip(0.5) {
        heads.0 += 1;
    }
}

fn tosses(edit: Edit) -> Scenario {
    from_nothing(&["samples=3000", "rounds=500"], move |plan| {
        plan.insert(Heads(0)).state::<Heads>().add(Stage::Move, toss);
        plan.finish_when(|heads: Res<Heads>| heads.0 >= 6)
            .result("heads", |heads: Res<Heads>| heads.0);
        edit(plan);
    })
}

#[test]
fn systems_run_only_for_rounds_that_are_new() {
    static RUNS: AtomicU64 = AtomicU64::new(0);
    let runs = |tier| {
        let scenario =
            tosses(|plan| _ = plan.add(Stage::Observe, || _ = RUNS.fetch_add(1, Relaxed)));
        on_threads(1, || spinney::run(&scenario.with_fastest_tier(tier)).unwrap());
        RUNS.swap(0, Relaxed)
    };
    assert!(runs(Tier::Planes) < 4000 && runs(Tier::Entities) > 30_000);
}

#[test]
fn remembering_gives_way_to_whatever_it_would_miss() {
    let edits: [Edit; 9] = [
        |plan| {
            plan.add(Stage::Observe, |mut calls: Local<u64>, mut heads: ResMut<Heads>| {
                *calls += 1;
                heads.0 += u64::from(*calls == 20);
            });
        },
        |plan| {
            let mut calls = 0;
            plan.add(Stage::Observe, move |mut heads: ResMut<Heads>| {
                calls += 1;
                heads.0 += u64::from(calls == 20);
            });
        },
        // This matters only in a state that few runs meet.
        |plan| {
            plan.add(Stage::Propose, |mut heads: ResMut<Heads>, round: Res<Round>| {
                if heads.0 == 0 && round.get() == 8 && !heads.is_changed() {
                    heads.0 = 5;
                }
            });
        },
        |plan| {
            plan.insert(Aside(0))
                .unsaved::<Aside>()
                .setup(|mut aside: ResMut<Aside>| aside.0 = 0)
                .stateless();
            plan.add(Stage::Observe, |mut aside: ResMut<Aside>, mut heads: ResMut<Heads>| {
                aside.0 += 1;
                heads.0 += u64::from(aside.0 == 20);
            });
        },
        |plan| {
            plan.insert(Locked::default())
                .setup(|locked: Res<Locked>| *locked.0.lock().unwrap() = 0);
            plan.add(Stage::Observe, |locked: Res<Locked>| *locked.0.lock().unwrap() += 1);
            plan.result("calls", |locked: Res<Locked>| *locked.0.lock().unwrap());
        },
        |plan| _ = plan.setup(toss),
        |plan| _ = plan.result("luck", |chance: Res<Chance>| chance.shared("luck").below(9)),
        |plan| {
            plan.add(
                Stage::Observe,
                |mut heads: ResMut<Heads>, chance: Res<Chance>, round: Res<Round>| {
                    if round.get() == 25 {
                        heads.0 += chance.shared("bonus").between(0.0, 3.0) as u64;
                    }
                },
            );
        },
        |plan| {
            plan.add(Stage::Observe, |mut heads: ResMut<Heads>, chance: Res<Chance>| {
                heads.0 +=
                    u64::from(heads.0 == 5 && chance.shared("bonus").below(1 << 40) < 1 << 39);
            });
        },
    ];
    for edit in edits {
        on_threads(2, || with_and_without_shortcuts(tosses(edit)));
    }
}

#[test]
fn a_failure_names_the_same_replicate_and_round() {
    let scenario = tosses(|plan| {
        plan.add(Stage::Observe, |heads: Res<Heads>, round: Res<Round>| -> Result {
            if heads.0 == 0 && round.get() == 8 { Err("no luck".into()) } else { Ok(()) }
        });
    });
    let error = |tier| {
        on_threads(1, || spinney::run(&scenario.clone().with_fastest_tier(tier)).unwrap_err())
    };
    assert_mentions(error(Tier::Planes).message(), &["replicate", "round 8", "no luck"]);
    assert_eq!(error(Tier::Planes).message(), error(Tier::Entities).message());
}

/// The built-in models, of which one counts the rounds that its systems run.
macro_rules! counting {
    ($model:expr, $runs:ident) => {
        models::builtin()
            .extend($model, |plan| _ = plan.add(Stage::Observe, || _ = $runs.fetch_add(1, Relaxed)))
    };
}

#[test]
fn the_built_in_games_are_remembered_faithfully() {
    static RUNS: AtomicU64 = AtomicU64::new(0);
    let race =
        ["samples=6000", "squares=15", "jumps=[[3,9],[13,2]]", "report_at=[0,7]", "rounds=30"];
    let rules = [&race[..], &["again_on=[6]", "streak=2", "bump=true", "skip=[5]"]].concat();
    for scenario in [
        open_in(&counting!("ladders", RUNS), "ladders", &race),
        open_in(&counting!("ladders", RUNS), "ladders", &rules),
        open_in(&counting!("dice", RUNS), "dirac", &["samples=6000", "target=8"]),
    ] {
        let [(fast, few), (plain, all)] = [Tier::Planes, Tier::Entities].map(|tier| {
            let scenario = scenario.clone().with_fastest_tier(tier);
            (on_threads(1, || spinney::run(&scenario).unwrap()), RUNS.swap(0, Relaxed))
        });
        assert_eq!(serde_json::json!(fast), serde_json::json!(plain));
        assert!(2 * few < all, "{few} of {all} rounds were run");
    }
}

#[test]
fn a_sweep_remembers_too() {
    static RUNS: AtomicU64 = AtomicU64::new(0);
    let [(fast, few), (plain, all)] = [false, true].map(|no_shortcuts| {
        let folder = Folder::new();
        let mut request = job::Sweep { out: folder.path().to_owned(), ..Default::default() };
        request.selection.scenario = "ladders".to_owned();
        request.selection.set = ["jumps=[]", "again_on=[6]", "sweep.squares=[6,9]", "samples=1500"]
            .map(String::from)
            .into();
        request.execution.no_shortcuts = no_shortcuts;
        on_threads(1, || {
            _ = job::Job::default().sweep(&counting!("ladders", RUNS), &request).unwrap()
        });
        (folder.read("results.csv"), RUNS.swap(0, Relaxed))
    });
    assert!(fast == plain);
    assert!(2 * few < all, "{few} of {all} rounds were run");
}

#[test]
fn a_profile_says_why_a_sample_runs_every_round() {
    let scenario = tosses(|plan| _ = plan.add(Stage::Observe, |_: Local<u8>| ()).named("idle"));
    on_threads(2, || spinney::profile(&scenario, 1).unwrap());
    assert_mentions(&scenario.notes().concat(), &["runs every round", "`idle` takes a `Local`"]);
}
