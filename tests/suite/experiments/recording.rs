//! `--metrics` and `--agents`.

use serde_json::{Value, json};

use crate::elves::EXAMPLE;
use crate::elves::plain::Grove;
use crate::support::Folder;

#[test]
fn recording_never_changes_a_result() {
    for model in spinney::models::builtin().names() {
        let folder = Folder::new();
        let outcome = |flags: &str| folder.run_case(model, &format!("--json {flags}")).json();
        let plain = outcome("");
        let flags =
            "--metrics m.csv --agents a.jsonl --agents-every 2 --report r.html --checkpoint c";
        assert_eq!(outcome(flags), plain, "{model}");
        assert_eq!(plain["rounds"], folder.table("m.csv").len(), "{model}");
    }
}

#[test]
fn rows_equal_a_plain_version_on_every_tier() {
    let (mut grove, mut agents, mut moved) =
        (Grove::new(EXAMPLE, [0, 1, 2, 3]), String::new(), Vec::new());
    for round in 0..=20 {
        if round % 7 == 0 || round == 20 {
            let rows = grove.elves.iter().enumerate();
            agents.extend(rows.map(|(id, (x, y))| format!("{round},{id},{x},{y}\n")));
        }
        let before = grove.elves.clone();
        grove.step(|_, _| false);
        moved.push(
            before.iter().zip(&grove.elves).filter(|(from, to)| from != to).count().to_string(),
        );
    }
    let folder = Folder::new();
    folder.write("map", EXAMPLE);
    for flags in
        ["", "--agents a.csv --agents-every 7", "--no-shortcuts --agents a.csv --agents-every 7"]
    {
        folder.run(&format!("run elves --set map=map --metrics m.csv {flags}")).ok();
        let rows = folder.table("m.csv");
        assert!(rows.iter().map(|row| &row["moved"]).eq(&moved[..20]), "{flags}");
        assert_eq!((&*rows[9]["round"], &*rows[9]["empty_ground"]), ("10", "110"));
        assert!(flags.is_empty() || folder.read("a.csv") == format!("round,id,x,y\n{agents}"));
    }
}

#[test]
fn a_list_is_columns_in_csv_and_a_list_in_json_lines() {
    let folder = Folder::new();
    folder.run("run dice --set rounds=5 --metrics m.csv --metrics-every 2").ok();
    assert_eq!(folder.read("m.csv"), "round,roll,scores.1,scores.2\n2,15,10,3\n4,33,14,9\n");
    folder.run("run dice --set rounds=1 --metrics m.jsonl").ok();
    let row: Value = serde_json::from_str(&folder.read("m.jsonl")).unwrap();
    assert_eq!(row, json!({ "round": 1, "roll": 6, "scores": [10, 0] }));
    folder.run("run dice --set rounds=0 --metrics m.csv").ok();
    assert_eq!(folder.read("m.csv"), "round,roll,scores.1,scores.2\n");
}

#[test]
fn a_bad_output_is_refused_before_anything_is_written() {
    let folder = Folder::new();
    folder.write("map.csv", "##").write("old.csv", "kept");
    for (flags, phrase) in [
        ("--metrics map.csv", "is an input of this run"),
        ("--checkpoint ./map.csv", "is an input of this run"),
        ("--metrics old.csv --agents old.csv", "named for two outputs"),
        ("--metrics old.csv --agents nowhere/a.csv", "cannot write `nowhere/a.csv`"),
        ("--metrics old.csv --checkpoint nowhere/c", "cannot write `nowhere/c`"),
        ("--metrics m.xlsx", "`.csv`, `.jsonl`"),
        ("--image a.gif", "`.png`"),
        ("--checkpoint-every 5", "add `--checkpoint FILE`"),
        ("--metrics m.csv --metrics-every 0", "zero"),
        ("--agents old.csv --set samples=2", "needs a single run"),
    ] {
        folder.run(&format!("run elves --set map=map.csv {flags}")).fails(2, &[phrase]);
    }
    assert_eq!((folder.read("map.csv"), folder.read("old.csv")), ("##".into(), "kept".into()));
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}

#[test]
#[cfg(unix)]
fn a_full_disk_is_an_error_that_leaves_earlier_files_whole() {
    let (folder, run) = (Folder::new(), "run dice --set target=100000 --json");
    folder.write("old.csv", "kept");
    folder
        .run_limited("-f 200", &format!("{run} --metrics old.csv"))
        .fails(1, &["cannot write `old.csv`"]);
    assert_eq!(folder.read("old.csv"), "kept");

    let flags = "--metrics m.csv --checkpoint c --checkpoint-every 1000";
    folder.run_limited("-f 200", &format!("{run} {flags}")).fails(1, &["cannot write `m.csv`"]);
    let (so_far, whole) =
        (folder.read("m.csv"), folder.run(&format!("{run} --metrics whole.csv")).ok());
    assert!(so_far.ends_with('\n') && folder.read("whole.csv").starts_with(&so_far));
    assert_eq!(folder.run("resume c --json").ok(), whole);
    assert_eq!(folder.read("m.csv"), folder.read("whole.csv"));
}
