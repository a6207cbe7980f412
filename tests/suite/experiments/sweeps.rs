//! What a sweep writes, and what it refuses.

use serde_json::json;

use crate::support::{Folder, assert_mentions, close, result_of};

pub const DICE: &str = "model = 'dice'
samples = 600
[params]
die = 'fair'
starts = [4, 8]
[sweep]
sides = [2, 3, 6]
target = { from = 10, to = 25, step = 10 }
[[case]]
name = 'two'
[[case]]
name = '=three, \"of us\"'
starts = [1, 2, 3]
track = 7
";

#[test]
fn each_row_is_the_run_that_it_names() {
    let folder = Folder::new();
    folder.write("s.toml", DICE).run("sweep s.toml --out d --set samples=3").ok();
    assert_eq!(
        folder.read("d/results.csv").lines().next().unwrap(),
        "point,case,param.starts.1,param.starts.2,param.starts.3,param.track,param.sides,param.target,replicate,\
         rounds,finished,winner,scores.1,scores.2,scores.3,rolls,losing_score_times_rolls,wins.1,wins.2,wins.3,error"
    );
    let rows = folder.table("d/results.csv");
    assert_eq!((rows.len(), folder.table("d/timings.csv").len()), (36, 36));
    assert_eq!(rows[35]["case"], "'=three, \"of us\"");
    for row in rows {
        let starts = format!(
            "starts=[{}]",
            ["1", "2", "3"].map(|seat| &*row[&format!("param.starts.{seat}")]).join(",")
        );
        let [sides, target, track] = ["sides", "target", "track"]
            .map(|key| format!("{key}={}", row[&format!("param.{key}")]));
        let replicate = format!("replicate={}", row["replicate"]);
        let result = result_of("dice", &["die=fair", &starts, &sides, &target, &track, &replicate]);
        let own =
            [&result["winner"], &result["scores"][1], &result["rolls"]].map(ToString::to_string);
        assert_eq!([&row["winner"], &row["scores.2"], &row["rolls"]], own.each_ref());
    }
}

#[test]
fn the_summary_equals_a_plain_version() {
    let folder = Folder::new();
    folder.write("s.toml", DICE).run("sweep s.toml --out d").ok();
    let rolls: Vec<f64> =
        folder.table("d/results.csv").iter().map(|row| row["rolls"].parse().unwrap()).collect();
    let mean_and_half_width = |values: &[f64]| {
        let mean = values.iter().sum::<f64>() / 600.0;
        let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 599.0;
        (mean, 1.963_932 * (variance / 600.0).sqrt())
    };
    let summary = folder.table("d/summary.csv");
    assert_eq!(summary.len(), 12);
    for (row, own) in summary.iter().zip(rolls.chunks(600)) {
        let differences: Vec<f64> =
            own.iter().zip(&rolls).map(|(own, first)| own - first).collect();
        let ((mean, half), (diff, diff_half)) =
            (mean_and_half_width(own), mean_and_half_width(&differences));
        for (name, expected) in [
            ("mean", mean),
            ("ci95_high", mean + half),
            ("diff", diff),
            ("diff_ci95_low", diff - diff_half),
        ] {
            let cell: f64 = row[&format!("rolls.{name}")].parse().unwrap();
            assert!(close(&json!(cell), expected, 1e-6), "{name}: {cell} is not {expected}");
        }
    }
}

#[test]
fn exact_mode_solves_each_point() {
    let folder = Folder::new();
    folder.run("sweep dirac --set sweep.target=[21,50] --out d").ok();
    let chances = folder
        .table("d/summary.csv")
        .into_iter()
        .map(|row| row["win_probability.1.mean"][..13].to_owned());
    assert!(chances.eq(["0.77604391367", "0.69042165405"]));
    assert_eq!(folder.table("d/results.csv")[0]["universes.1"], "444356092776315");
}

#[test]
fn decimal_steps_land_on_round_numbers_and_metrics_are_kept() {
    let folder = Folder::new();
    let toml = "model = 'elves'\nsamples = 2\nreport_at = [1]\n[params]\nrandom = { width = 6, height = 6 }\n\
                [sweep]\nrandom.density = { from = 0.3, to = 0, step = -0.1 }";
    folder.write("s.toml", toml).run("sweep s.toml --out d --metrics").ok();
    let densities =
        folder.table("d/summary.csv").into_iter().map(|row| row["param.random.density"].clone());
    assert!(densities.eq(["0.3", "0.2", "0.1", "0.0"]));
    folder.run("run s.toml --set replicate=1 --set random.density=0.2 --metrics m.csv").ok();
    assert_eq!(folder.read("d/metrics/1/1.csv"), folder.read("m.csv"));
    assert_eq!(folder.table("d/results.csv")[3]["at.1.width"], folder.table("m.csv")[0]["width"]);
}

#[test]
fn more_samples_add_replicates_and_any_other_change_is_refused() {
    let folder = Folder::new();
    let toml = "model = 'elves'\n[params]\nmap = 'map'\n[sweep]\nrounds = [1, 9]";
    folder
        .write("in/s.toml", toml)
        .write("in/map", "###")
        .run("sweep in/s.toml --out d --set samples=2")
        .ok();
    let timings = folder.read("d/timings.csv");
    let mut from_inside = folder.command("sweep s.toml --out ../d --set samples=5");
    let again = crate::support::Ran::from(
        from_inside.current_dir(folder.path().join("in")).output().unwrap(),
    );
    assert_mentions(&again.stderr, &["4 of 10 runs were done already"]);
    assert!(timings.lines().all(|line| folder.read("d/timings.csv").contains(line)));
    folder.run("sweep in/s.toml --out fresh --set samples=5").ok();
    for name in ["results.csv", "summary.csv", "report.html", "sweep.json"] {
        assert_eq!(folder.read(&format!("d/{name}")), folder.read(&format!("fresh/{name}")));
    }

    let refused = |flags: &str, reason| {
        folder
            .run(&format!("sweep in/s.toml --out d --set samples=5 {flags}"))
            .fails(2, &["another sweep", reason]);
    };
    refused("--set samples=4", "5 `samples` already");
    refused("--set seed=1", "`seed`");
    refused("--set order=['south','north','west','east']", "`params.order`");
    refused("--set sweep.rounds=[1,9,10]", "`sweep`");
    refused("--metrics", "`--metrics`");
    folder.write("in/map", "####");
    refused("", "the input `map` has changed");
    folder
        .write("mine/results.csv", "kept")
        .run("sweep in/s.toml --out mine")
        .fails(2, &["mine/results.csv"]);
    folder.run("collect mine").fails(2, &["holds no sweep"]);
    assert_eq!(folder.read("mine/results.csv"), "kept");
}

#[test]
fn a_failed_run_is_recorded_and_the_rest_go_on() {
    let folder = Folder::new();
    for _ in 0..2 {
        let ran = folder.run("sweep ladders --set sweep.squares=[50,100] --set samples=3 --out d");
        ran.fails(1, &["3 of the runs failed, first at point 0, replicate 0"]);
    }
    let rows = folder.table("d/results.csv");
    assert!(rows[..3].iter().all(|row| row["error"].contains("jump") && row["winner"].is_empty()));
    assert!(rows[3..].iter().all(|row| row["error"].is_empty() && row["finished"] == "true"));
    assert!(folder.table("d/summary.csv").iter().map(|row| &row["failed"]).eq(["3", "0"]));
}

#[test]
fn a_mistake_in_a_design_shows_its_line() {
    for (lines, phrase) in [
        ("[sweep]\nsids = [2]", "did you mean `sides`?"),
        ("[sweep]\nsides = 6", "not a list of values"),
        ("[sweep]\nsides = []", "not a list of values"),
        ("[sweep]\nsides = [2, 0]", "cannot be 0"),
        ("[sweep]\nsides = { from = 2, to = 3, step = 0.5 }", "cannot be 2.5"),
        ("[sweep]\nsides = { from = 6, to = 2 }", "does not lead"),
        ("[sweep]\nsides = { from = 2, to = 6, by = 2 }", "a key other than"),
        ("[sweep]\nseed = { from = 0, to = 1e15 }", "more than ten million"),
        ("[sweep]\nsamples = [2]", "cannot differ between points"),
        ("[[case]]\ntrack = 'long'", "cannot be \"long\""),
        ("case = [{ sides = 2 }]\nsweep.sides = [3]", "sets this key too"),
        ("case = [{ name = 'a' },\n{ name = 'a' }]", "two cases are named"),
    ] {
        let folder = Folder::new();
        folder.write("s.toml", format!("model = 'dice'\n{lines}"));
        for command in ["sweep s.toml --out d", "check s.toml"] {
            folder.run(command).fails(2, &["s.toml:3", phrase]);
        }
        assert!(!folder.has("d"));
    }
}

#[test]
fn wins_and_true_or_false_results_get_wilson_s_interval() {
    let folder = Folder::new();
    folder.run("sweep dice --set samples=3 --set sweep.target=[10,1000] --out d").ok();
    // The practice die always gives the same winner, so the rates are 3 of 3 and 0 of 3.
    let row = &folder.table("d/summary.csv")[0];
    let end = |name: &str| json!(row[name].parse::<f64>().unwrap());
    for (name, low, high) in
        [("wins.1", 0.438_503, 1.0), ("finished", 0.438_503, 1.0), ("wins.2", 0.0, 0.561_497)]
    {
        assert!(close(&end(&format!("{name}.ci95_low")), low, 1e-6), "{name}");
        assert!(close(&end(&format!("{name}.ci95_high")), high, 1e-6), "{name}");
    }
    assert_eq!((end("winner.ci95_low"), end("winner.ci95_high")), (json!(1.0), json!(1.0)));
    let table = folder.run("sweep dice --set samples=3 --out one").ok();
    assert_mentions(&table, &["1 (0.439 to 1)"]);
    assert_mentions(&folder.read("one/report.html"), &["1 (0.439 to 1)"]);

    let sampled = result_of("hangman", &["samples=3", "length=2", "strategy=optimal"]);
    assert!(close(&sampled["stats"]["proved"]["ci95"][0], 0.438_503, 1e-6), "{sampled}");
}

#[test]
fn a_sweep_may_have_a_hundred_thousand_columns() {
    let folder = Folder::new();
    folder.run("sweep ladders --set sweep.squares=[100,100000] --set rounds=5 --out d").ok();
    let results = folder.read("d/results.csv");
    let landings = results
        .lines()
        .next()
        .unwrap()
        .split(',')
        .filter_map(|name| name.strip_prefix("landings."));
    assert!(landings.map(|square| square.parse::<u32>().unwrap()).eq(1..=100_000));
}

#[test]
fn too_many_reports_are_refused() {
    let folder = Folder::new();
    let with = |count: u32| {
        let rounds: Vec<u32> = (0..count).collect();
        folder
            .write("s.toml", format!("model = 'ladders'\nreport_at = {rounds:?}"))
            .run("check s.toml")
    };
    with(10_000).ok();
    with(10_001).fails(2, &["s.toml:2", "past the limit of 10000"]);
}
