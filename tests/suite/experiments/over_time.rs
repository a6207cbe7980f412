//! Metrics by round over many runs, long tables, and `warm_up`.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use spinney::prelude::*;

use crate::support::{Folder, close, files_in, open, sketch};

const GAME: &str = "dice --set die=fair --set sides=6 --set target=30";

type Row = BTreeMap<String, String>;

fn number(row: &Row, name: &str) -> f64 {
    row[name].parse().unwrap()
}

/// Holds bands against every round of every run, from a long table of one point.
#[track_caller]
fn assert_bands(bands: &[Row], long: &[Row], rounds: &[f64], limit: f64) {
    assert_eq!(Vec::from_iter(bands.iter().map(|row| number(row, "round"))), rounds);
    let runs = || long.chunk_by(|one, other| one["replicate"] == other["replicate"]);
    for row in bands {
        let round = number(row, "round");
        let latest =
            || runs().map(|run| run.iter().rfind(|own| number(own, "round") <= round).unwrap());
        let has_won = |own: &&Row| number(own, "scores.1").max(number(own, "scores.2")) >= limit;
        assert_eq!(
            number(row, "running"),
            (runs().count() - latest().filter(has_won).count()) as f64
        );
        for name in ["roll", "scores.2"] {
            let mut values: Vec<f64> = latest().map(|own| number(own, name)).collect();
            values.sort_by(f64::total_cmp);
            let (count, mean) =
                (values.len() as f64, values.iter().sum::<f64>() / values.len() as f64);
            let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
            let [p05, p50, p95] = [0.05, 0.5, 0.95].map(|share| {
                let rank = share * (count - 1.0);
                let [low, high] = [rank.floor(), rank.ceil()].map(|rank| values[rank as usize]);
                low + (high - low) * rank.fract()
            });
            let sd = (squares / (count - 1.0)).sqrt();
            for (own, expected) in
                [("mean", mean), ("sd", sd), ("p05", p05), ("p50", p50), ("p95", p95)]
            {
                let found = number(row, &format!("{name}.{own}"));
                assert!(
                    (found - expected).abs() < 1e-9,
                    "{name}.{own} in round {round}: {found}, not {expected}"
                );
            }
        }
    }
}

#[test]
fn a_finished_run_keeps_its_last_value_in_samples_and_sweeps() {
    for limit in [9, 1000] {
        let (folder, game) =
            (Folder::new(), format!("{GAME} --set samples=60 --set rounds={limit}"));
        folder.run(&format!("sweep {game} --out all --metrics --metrics-ends")).ok();
        let long = folder.table("all/metrics_long.csv");
        let last = long.iter().map(|row| number(row, "round") as u32).max().unwrap();
        let plain = folder.run(&format!("run {game} --json")).ok();
        for (flags, every, has_ends) in [
            ("", 1, false),
            ("--metrics-every 4", 4, false),
            ("--metrics-every 4 --metrics-ends", 4, true),
        ] {
            let is_kept = |&round: &u32| {
                if round == 0 || (round == last && has_ends) {
                    has_ends
                } else {
                    round % every == 0
                }
            };
            let rounds: Vec<f64> = (0..=last).filter(is_kept).map(f64::from).collect();
            let sample = format!("run {game} --json --metrics m.csv {flags} --threads {every}");
            assert_eq!(folder.run(&sample).ok(), plain);
            assert_bands(&folder.table("m.csv"), &long, &rounds, 30.0);
            folder.run(&format!("sweep {game} --out d{every}{has_ends} --metrics {flags}")).ok();
            assert_bands(
                &folder.table(&format!("d{every}{has_ends}/metrics_bands.csv")),
                &long,
                &rounds,
                30.0,
            );
            assert!(!folder.read(&format!("d{every}{has_ends}/results.csv")).contains("metrics"));
        }
        assert!(
            folder
                .read("m.csv")
                .starts_with("round,roll.mean,roll.sd,roll.p05,roll.p50,roll.p95,scores.1.mean,")
        );
    }
}

#[test]
fn quantiles_of_many_distinct_values_stay_close() {
    let folder = Folder::example("ishigami");
    folder.run("run ishigami --set noise=1 --set samples=20000 --metrics m.csv").ok();
    let row = &folder.table("m.csv")[0];
    for (name, expected) in [("y.p05", -0.9), ("y.p50", 0.0), ("y.p95", 0.9)] {
        assert!((number(row, name) - expected).abs() < 0.02, "{row:?}");
    }
}

#[test]
fn a_report_of_a_sample_has_bands_however_long_its_runs() {
    let folder = Folder::new();
    folder.run(&format!("run {GAME} --set target=5000 --set samples=5 --report r.html")).ok();
    let page = folder.read("r.html");
    // Three bands, on two scales.
    assert_eq!(page.matches("<polygon").count(), 6);
    assert!(page.len() < 300_000);
    folder.run("run dirac --metrics m.csv").fails(2, &["--metrics needs"]);
}

#[test]
fn the_ends_of_one_run_survive_a_checkpoint() {
    let (folder, flags) =
        (Folder::new(), "--metrics-every 7 --metrics-ends --set warm_up=3 --json");
    let whole = folder.run(&format!("run elves --metrics whole.csv {flags}")).ok();
    let rounds = Vec::from_iter(folder.table("whole.csv").iter().map(|row| number(row, "round")));
    assert_eq!((rounds[0], rounds[1]), (0.0, 7.0));
    assert_eq!(
        rounds.last().copied(),
        serde_json::from_str::<Value>(&whole).unwrap()["rounds"].as_f64()
    );
    folder.run(&format!("run elves --set rounds=9 --metrics m.csv --checkpoint c {flags}")).ok();
    let part = folder.read("m.csv");
    folder.run("resume c").ok();
    assert_eq!(folder.read("m.csv"), part);
    for _ in 0..2 {
        assert_eq!(folder.run("resume c --set rounds=1000000 --json").ok(), whole);
        assert_eq!(folder.read("m.csv"), folder.read("whole.csv"));
    }
}

#[test]
fn a_warm_up_is_left_out_of_the_means() {
    let build = |plan: &mut Plan| {
        plan.metric("round", |round: Res<Round>| round.get());
        plan.metric("is_even", |round: Res<Round>| [round.get().is_multiple_of(2)]);
    };
    let result = |more| {
        json!(spinney::run(&sketch(build, &["rounds=9", "warm_up=4", more])).unwrap().result)
    };
    assert_eq!(result("seed=1")["after_warm_up"], json!({"round": 7.0, "is_even.1": 0.4}));
    assert!(close(&result("samples=500")["stats"]["after_warm_up.round"]["mean"], 7.0, 0.0));
    spinney::conformance::check(&open("elves", &["warm_up=3"])).unwrap();
    let folder = Folder::new();
    folder.run("run dirac --set warm_up=2").fails(2, &["exact mode", "warm_up"]);
    folder.run("run elves --set warm_up=500").fails(0, &["finished within its `warm_up`"]);
    folder.run("run elves --set warm_up=5 --set rounds=5").fails(0, &["leaves none"]);
}

#[test]
fn long_tables_are_the_same_after_kills_and_shards() {
    let folder = Folder::new();
    let sweep = format!(
        "sweep {GAME} --set samples=40 --set design=p.csv --set warm_up=1 --metrics --metrics-every 3 --agents --agents-every 5"
    );
    folder.write("p.csv", "starts,track\n\"[1, 2]\",10\n\"[1, 2, 3]\",7\n\"[4, 2]\",5\n");
    folder.run(&format!("{sweep} --out whole")).ok();
    for count in [5, 30, 50] {
        let has_more = || files_in(&folder.path().join("d/agents")).len() > count;
        let mut child = folder.start_until(&format!("{sweep} --out d --shard 2/2"), has_more);
        child.kill().unwrap();
        child.wait().unwrap();
    }
    (1..=3).for_each(|shard| _ = folder.run(&format!("{sweep} --out d --shard {shard}/3")).ok());
    folder.run("collect d").ok();
    for name in
        ["results.csv", "metrics_long.csv", "metrics_bands.csv", "agents_long.csv", "report.html"]
    {
        assert!(
            folder.bytes(&format!("d/{name}")) == folder.bytes(&format!("whole/{name}")),
            "{name}"
        );
    }
    let one =
        "--set starts=[1,2,3] --set track=7 --set replicate=17 --agents a.csv --agents-every 5";
    folder.run(&format!("run {GAME} {one}")).ok();
    let mut agents = folder.table("d/agents_long.csv");
    agents
        .retain(|row| row["point"] == "1" && row["replicate"] == "17" && row["param.track"] == "7");
    agents.iter_mut().for_each(|row| {
        row.retain(|name, _| !name.starts_with("param") && name != "point" && name != "replicate")
    });
    assert!(!agents.is_empty());
    assert_eq!(agents, folder.table("a.csv"));
    let long = folder.table("d/metrics_long.csv");
    assert!(long.iter().all(|row| row["scores.3"].is_empty() == (row["point"] != "1")));

    folder
        .run(&format!("{sweep} --out d --metrics-ends"))
        .fails(2, &["`--metrics-ends` is not as it was"]);
    std::fs::remove_file(folder.path().join("d/agents/0/3.csv")).unwrap();
    folder.run("collect d").fails(1, &["3.csv` is gone", "`spinney sweep`"]);
}
