//! What a release has stored opens in every later one. Never rewrite the files in `tests/stored`:
//! add a folder for each new format version.

use std::collections::BTreeMap;

use crate::support::{Folder, assert_mentions, copy_of};

fn stored(version: &str) -> Folder {
    copy_of(&format!("stored/{version}"))
}

#[test]
fn version_1_checkpoints_go_on_like_fresh_runs() {
    for model in ["elves", "dice", "hangman", "ladders", "evacuation"] {
        let (old, new) = (stored("v1"), Folder::new());
        let flags = "--set rounds=999 --json --agents agents.csv";
        let resumed = old.run(&format!("resume {model}.checkpoint {flags}"));
        assert!(!resumed.stderr.contains("run again"), "{}", resumed.stderr);
        let outputs = format!("--metrics {model}.csv --report {model}.html");
        assert_eq!(resumed.ok(), new.run_case(model, &format!("{flags} {outputs}")).ok());
        for file in ["agents.csv", &format!("{model}.csv"), &format!("{model}.html")] {
            assert!(old.read(file) == new.read(file), "{file} differs");
        }
    }
}

#[test]
fn a_version_1_sweep_goes_on_from_its_first_shard() {
    let folder = stored("v1");
    assert_mentions(
        &folder.run("sweep sweep.toml --out sweep").stderr,
        &["12 of 24 runs were done already"],
    );
    folder.run("sweep sweep.toml --out fresh").ok();
    for table in ["results.csv", "summary.csv"] {
        assert_eq!(folder.read(&format!("sweep/{table}")), folder.read(&format!("fresh/{table}")));
    }
}

/// Goes on with a stored exact sweep, and returns its rows and those of a fresh one.
fn exact_sweep_of(version: &str) -> [Vec<BTreeMap<String, String>>; 2] {
    let folder = stored(version);
    assert_mentions(&folder.run("sweep exact.toml --out exact").stderr, &["2 of 4 runs were done"]);
    folder.run("sweep exact.toml --out fresh").ok();
    ["exact", "fresh"].map(|name| folder.table(&format!("{name}/results.csv")))
}

#[test]
fn a_version_1_exact_sweep_keeps_its_columns() {
    let [old, mut fresh] = exact_sweep_of("v1");
    assert!(fresh[0].contains_key("mean.winner") && fresh[0].contains_key("at.4.unresolved"));
    let is_new = |name: &str| name.starts_with("mean.") || name.starts_with("at.");
    fresh.iter_mut().for_each(|row| row.retain(|name, _| !is_new(name)));
    assert_eq!(old, fresh);
}

#[test]
fn a_version_2_exact_sweep_goes_on() {
    let [old, fresh] = exact_sweep_of("v2");
    assert_eq!(old, fresh);
}

#[test]
fn a_version_2_sweep_of_a_design_goes_on_with_its_curves_and_agents() {
    let (folder, sweep) =
        (stored("v2"), "sweep design.toml --metrics --metrics-ends --agents --out");
    assert_mentions(&folder.run(&format!("{sweep} design")).stderr, &["of 6 runs were done"]);
    folder.run(&format!("{sweep} fresh")).ok();
    for table in ["results", "summary", "metrics_long", "metrics_bands", "agents_long"] {
        let [old, fresh] =
            ["design", "fresh"].map(|name| folder.read(&format!("{name}/{table}.csv")));
        assert_eq!(old, fresh, "{table}");
    }
}

#[test]
fn the_first_release_s_work_goes_on_with_its_words_as_they_were_misread() {
    let folder = stored("v1/misread");
    for rounds in [3, 99] {
        folder.run(&format!("resume hints.checkpoint --set rounds={rounds} --agents a.csv")).ok();
    }
    assert_eq!(folder.read("a.csv"), folder.read("hints.expected.csv"));
    assert_mentions(
        &folder.run("sweep polish.toml --out polish").stderr,
        &["1 of 2 runs were done"],
    );
    folder.run("sweep polish.toml --out fresh").ok();
    let words = |name| Vec::from_iter(folder.table(name).iter().map(|row| row["words"].clone()));
    assert_eq!([words("polish/results.csv"), words("fresh/results.csv")], [["2", "2"], ["5", "5"]]);
}

/// Each is resumed twice, so that the checkpoint of today's format that it leaves is read too.
#[test]
fn the_second_release_s_work_goes_on_with_its_inputs_as_they_were_read() {
    let networks = [
        "konect-asym",
        "matrix-market",
        "time-first",
        "two-spellings",
        "unknown-header",
        "named-from-0",
        "blank-weights",
    ];
    for (example, names) in [
        (None, &["latin1", "glosses", "zero-affix", "margin", "thin-wall", "spaced"][..]),
        (Some("sugarscape"), &["row-names", "no-data", "titles"]),
        (Some("epidemic"), &networks),
    ] {
        let folder =
            example.into_iter().fold(stored("v2/misread"), Folder::for_example_as_released);
        for name in names {
            folder.run(&format!("resume {name}.checkpoint --set rounds=3")).ok();
            folder
                .run(&format!("resume {name}.checkpoint --set rounds=9 --agents {name}.now.csv"))
                .ok();
            let [now, then] =
                ["now.csv", "expected.csv"].map(|end| folder.read(&format!("{name}.{end}")));
            assert_eq!(now, then, "{name}");
        }
    }
    let folder = stored("v2/misread");
    folder.run("sweep latin1.toml --out latin1").ok();
    assert_eq!(folder.read("latin1/results.csv"), folder.read("latin1.results.csv"));
    folder.run("sweep latin1.toml --out latin1 --set samples=2").ok();
    assert_mentions(&folder.read("latin1/sweep.json"), &["\"format\": 3"]);
    folder.run("sweep latin1.toml --out latin1 --set samples=3").ok();
    folder.run("sweep latin1.toml --out fresh").fails(1, &["is not UTF-8"]);
}

#[test]
fn version_3_work_goes_on_with_the_keys_of_its_paths() {
    let folder = stored("v3");
    let resumed = folder.run("resume keys.checkpoint --set rounds=99 --json").json();
    assert!(
        resumed["result"]["words"] == 3 && resumed == folder.run("run keys.toml --json").json()
    );
    assert_mentions(&folder.run("sweep keys.toml --out sweep").stderr, &["1 of 2 runs were done"]);
    folder.run("sweep keys.toml --out fresh").ok();
    assert_eq!(folder.read("sweep/results.csv"), folder.read("fresh/results.csv"));
}

#[test]
fn a_sweep_of_a_change_goes_on() {
    let folder = stored("v3");
    let sweep = "sweep changes.toml --out";
    assert_mentions(&folder.run(&format!("{sweep} changes")).stderr, &["2 of 4 runs were done"]);
    folder.run(&format!("{sweep} fresh")).ok();
    assert_eq!(folder.read("changes/results.csv"), folder.read("fresh/results.csv"));
}

/// They hold fields, hexagons, travellers, kinds that are born and die, changes and a best reply.
#[test]
fn checkpoints_with_each_newer_kind_of_state_go_on() {
    for (name, size) in [
        ("heatbugs", "side=8 --set bugs=9"),
        ("snowflake", "seed=0"),
        ("cities", "people=30"),
        ("wolf_sheep", "side=6 --set animals=[12,4]"),
        ("hive", "side=6 --set change=[{after=2,breeding=0.6},{after=8,breeding=0}]"),
        ("best_pig", r#"target=30 --set policy=["best_reply","hold_20"]"#),
    ] {
        let folder = stored("v3").for_example(name);
        let resumed = folder.run(&format!("resume {name}.checkpoint --set rounds=12 --json"));
        let fresh = folder.run(&format!("run {name} --set {size} --set rounds=12 --json"));
        assert_eq!(resumed.json(), fresh.json());
    }
}

#[test]
fn new_work_holds_the_affixes() {
    let folder = stored("v1/misread");
    let whole = folder.run("run polish.toml --json").json();
    folder.run("run polish.toml --set rounds=1 --checkpoint c").ok();
    folder.run("sweep polish.toml --out fresh").ok();
    folder.write("polish.aff", "SET KOI8-R");
    assert_eq!(folder.run("resume c --set rounds=99 --json").json(), whole);
    folder.run("sweep polish.toml --out fresh").fails(2, &[".aff", "has changed"]);
}
