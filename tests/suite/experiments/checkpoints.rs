//! A run that is stopped and resumed gives the bytes of one that never stopped.

use std::fs;

use proptest::prelude::*;

use crate::support::{Folder, Ran, assert_mentions, seeded};

/// It takes some hundreds of rounds to settle.
const GROVE: &str =
    "run elves --json --set random={width=40,height=40,density=0.7} --set report_at=[10,200,5000]";
const TABLES: &str = "--metrics m.csv --agents a.jsonl --agents-every 50";

#[track_caller]
fn assert_same_files(one: &Folder, other: &Folder, names: &[&str]) {
    for name in names {
        assert!(one.bytes(name) == other.bytes(name), "{name} differs");
    }
}

#[test]
fn every_model_resumes_to_the_same_bytes_from_any_round() {
    let flags =
        "--json --metrics m.jsonl --agents a.csv --agents-every 3 --report r.html --checkpoint c";
    for model in spinney::models::builtin().names() {
        let whole = Folder::new();
        let outcome = whole.run_case(model, &format!("{flags} --set rounds=999")).ok();
        let folder = Folder::new();
        folder.run_case(model, &format!("{flags} --set rounds=0")).ok();
        for round in 1..7 {
            folder.run(&format!("resume c --set rounds={round} --threads {}", round % 3 + 1)).ok();
        }
        assert_eq!(
            folder.run("resume c --set rounds=999 --json --no-shortcuts").ok(),
            outcome,
            "{model}"
        );
        assert_eq!(folder.run("resume c --json").ok(), outcome, "{model}");
        assert_same_files(&folder, &whole, &["m.jsonl", "a.csv", "r.html", "c"]);
    }
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn a_run_that_is_killed_loses_no_row_and_doubles_none(moments in prop::collection::vec((0.0..1.0, 0..3000u64), 5)) {
        let (whole, folder) = (Folder::new(), Folder::new());
        let run = format!("{GROVE} {TABLES} --animation a.gif --checkpoint c --checkpoint-every 7");
        let (outcome, mut shares) = (whole.run(&run).ok(), moments);
        shares.sort_by(|one, other| f64::total_cmp(&one.0, &other.0));
        let next = || if folder.has("c") { "resume c --json" } else { &run };
        for (share, microseconds) in shares {
            let size = (share * whole.size("m.csv") as f64) as u64;
            let mut child = folder.start_until(next(), || folder.size("m.csv") >= size);
            std::thread::sleep(std::time::Duration::from_micros(microseconds));
            child.kill().unwrap();
            child.wait().unwrap();
        }
        prop_assert_eq!(folder.run(next()).ok(), outcome);
        assert_same_files(&folder, &whole, &["m.csv", "a.jsonl", "a.gif", "c"]);
    }
}

#[test]
#[cfg(unix)]
fn a_signal_saves_the_run() {
    let run = "run elves --json --set order=['north','east','south','west'] --metrics m.csv";
    for signal in ["INT", "TERM"] {
        let (whole, folder) = (Folder::new(), Folder::new());
        let endless = format!("{run} --checkpoint c --set rounds=999999999");
        let child = folder.start_until(&endless, || folder.size("m.csv") > 0);
        crate::support::send_signal(&child, signal);
        let stopped = Ran::from(child.wait_with_output().unwrap());
        let round = serde_json::from_str::<serde_json::Value>(&stopped.stdout).unwrap()["rounds"]
            .as_u64()
            .unwrap();
        stopped.fails(130, &["resume c"]);
        let stop = format!("--set rounds={}", round + 9);
        assert_eq!(
            folder.run(&format!("resume c --json {stop}")).ok(),
            whole.run(&format!("{run} {stop}")).ok()
        );
        assert_same_files(&folder, &whole, &["m.csv"]);
    }
}

#[test]
fn it_resumes_after_the_inputs_and_the_folder_have_moved() {
    let folder = Folder::new();
    folder
        .write("in/s.toml", "model = 'hangman'\n[params]\ndictionary = 'w'")
        .write("in/w", "cat\ncot\ndog");
    let outcome =
        folder.write("old/.keep", "").run("run in/s.toml --json --metrics whole.csv").ok();
    folder.run("run in/s.toml --set rounds=2 --checkpoint old/c --metrics old/m.csv").ok();
    fs::remove_dir_all(folder.path().join("in")).unwrap();
    fs::rename(folder.path().join("old"), folder.path().join("new")).unwrap();
    assert_eq!(folder.run("resume new/c --set rounds=99 --json").ok(), outcome);
    assert_eq!(folder.read("new/m.csv"), folder.read("whole.csv"));
}

#[test]
fn a_table_that_is_renamed_or_gone_still_comes_out_whole() {
    let (whole, folder) = (Folder::new(), Folder::new());
    whole.run(&format!("{GROVE} {TABLES}")).ok();
    folder.run(&format!("{GROVE} {TABLES} --checkpoint c --set rounds=120")).ok();
    let resume =
        |flags: &str| folder.run(&format!("resume c --set rounds=9999 --checkpoint later {flags}"));
    let first_part = folder.read("m.csv");

    fs::remove_file(folder.path().join("a.jsonl")).unwrap();
    assert_mentions(&resume("--metrics other.csv").stderr, &["120 rounds are run again"]);
    assert_eq!(
        (folder.read("other.csv"), &folder.read("m.csv")),
        (whole.read("m.csv"), &first_part)
    );
    assert_same_files(&folder, &whole, &["a.jsonl"]);

    let edited = first_part.replace("moved", "Moved");
    folder.write("m.csv", &edited);
    resume("").fails(2, &["m.csv` has changed since the checkpoint"]);
    assert_eq!(folder.read("m.csv"), edited);
}

#[test]
fn a_file_that_cannot_be_trusted_is_refused_with_the_reason() {
    let folder = Folder::new();
    folder.run("run dice --set rounds=9 --checkpoint c").ok();
    let sound = folder.bytes("c");
    let changed = |place: usize| {
        let mut bytes = sound.clone();
        bytes[place] ^= 1;
        bytes
    };
    let cuts = [0, 5, 25, sound.len() / 2, sound.len() - 1]
        .map(|length| (sound[..length].to_vec(), "cut short"));
    for (bytes, reason) in cuts.into_iter().chain([
        (changed(0), "not a checkpoint"),
        (changed(19), "format version 3, newer"),
        (changed(sound.len() / 2), "checksum"),
    ]) {
        folder.write("bad", bytes).run("resume bad").fails(2, &[reason]);
    }
    folder.run("resume nothing").fails(2, &["there is no file"]);
    folder.run("resume c --set seed=1").fails(2, &["`seed` cannot change"]);
    folder.run("resume c --set rounds=8").fails(2, &["at round 9 already"]);
    folder.run("run c").fails(2, &["is a checkpoint", "resume c"]);
}

#[test]
fn a_user_s_model_resumes_in_its_own_program_only() {
    for (example, model, reason) in [
        ("tired_elves", "elves", "the system `rest` in propose"),
        ("rumour", "rumour", "there is no model `rumour`"),
    ] {
        let (folder, plain) = (Folder::example(example), Folder::new());
        folder.run(&format!("run {model} --set rounds=4 --checkpoint c")).ok();
        plain
            .write("c", folder.bytes("c"))
            .run("resume c")
            .fails(2, &["different set of rules", reason]);
        assert_eq!(
            folder.run("resume c --set rounds=30 --agents a.csv").ok() + &folder.read("a.csv"),
            folder.run(&format!("run {model} --set rounds=30 --agents b.csv")).ok()
                + &folder.read("b.csv")
        );
    }
}

#[test]
fn a_moved_project_writes_into_itself_and_says_what_it_drops() {
    let folder = Folder::new();
    folder.write("old/saves/.keep", "").write("old/out/.keep", "");
    folder.run("run dice --set rounds=5 --checkpoint old/saves/c --metrics old/out/m.csv").ok();
    fs::rename(folder.path().join("old"), folder.path().join("new")).unwrap();
    folder.run("resume new/saves/c --set rounds=9 --checkpoint later").ok();
    assert_eq!(folder.table("new/out/m.csv").len(), 9);
    assert_mentions(
        &folder.run("resume new/saves/c --set rounds=6").stderr,
        &["dropping the 4 lines"],
    );

    fs::remove_dir_all(folder.path().join("new/out")).unwrap();
    folder.run("resume new/saves/c --set rounds=7").fails(0, &["its folder is gone"]);
}

#[test]
fn a_checkpoint_never_replaces_a_scenario() {
    let folder = Folder::new();
    folder
        .write("mine.toml", "model = 'dice'")
        .run("run dice --checkpoint mine.toml")
        .fails(2, &["is not a checkpoint"]);
    assert_eq!(folder.read("mine.toml"), "model = 'dice'");
}
