//! Work that other code stored counts only once it has been reproduced, and damaged work is redone.

use serde::{Deserialize, Serialize};
use spinney::job::{self, Job};
use spinney::prelude::*;

use crate::support::{Folder, assert_mentions, built_folder, files_in};

#[derive(Resource, Default, Serialize, Deserialize)]
struct Sum(u64);

/// What has been done to the rules since they were first run.
#[derive(Clone, Copy, PartialEq)]
enum Edit {
    Nothing,
    Comment,
    AddedMetric,
    Metric,
    LateRule,
    RareRule,
    RunsOutOfMemory,
}

fn registry(edit: Edit) -> Registry {
    let add = move |mut sum: ResMut<Sum>, round: Res<Round>, chance: Res<Chance>| -> Result {
        let roll = chance.shared("roll").dice(1, 300);
        if edit == Edit::RunsOutOfMemory && roll == 1 {
            return Err(Error::run("it does not fit in the memory at hand").into());
        }
        sum.0 += roll + u64::from(edit == Edit::LateRule && round.get() > 300);
        sum.0 += u64::from(edit == Edit::RareRule && roll == 1);
        Ok(())
    };
    let registry = models::builtin().extend("dice", move |plan| {
        plan.insert(Sum(0)).state::<Sum>().add(Stage::Observe, add).stateless().named("add");
        plan.result("sum", |sum: Res<Sum>| sum.0).finish_when(|| false);
        plan.metric("twice", move |sum: Res<Sum>| 2 * sum.0 + u64::from(edit == Edit::Metric))
            .stateless();
        if edit == Edit::AddedMetric {
            plan.metric("one", || 1);
        }
    });
    registry.fingerprinted(move || if edit == Edit::RunsOutOfMemory { 0 } else { edit as u64 })
}

#[derive(clap::Parser)]
#[command(no_binary_name = true)]
enum Command {
    Run(job::Run),
    Resume(job::Resume),
    Sweep(job::Sweep),
    Collect { folder: std::path::PathBuf },
}

/// Gives a command, in which `@` stands for the folder. Returns its notes or its error.
fn give(folder: &Folder, edit: Edit, command: &str) -> Result<String, String> {
    let job = Job::default();
    let path = format!("{}/", folder.path().display());
    let words = command.split_whitespace().map(|word| word.replace('@', &path));
    let answer = match clap::Parser::parse_from(words) {
        Command::Run(request) => job.run(&registry(edit), &request),
        Command::Resume(request) => job.resume(&registry(edit), &request),
        Command::Sweep(request) => job.sweep(&registry(edit), &request),
        Command::Collect { folder } => job.collect(&folder),
    };
    answer.map_err(|error| error.to_string())?;
    Ok(job.notes().concat())
}

fn contents(folder: &Folder) -> Vec<Vec<u8>> {
    let mut files = files_in(folder.path());
    files.retain(|path| path.extension().is_none_or(|ending| ending != "lock"));
    files.sort();
    files.iter().map(|path| std::fs::read(path).unwrap()).collect()
}

#[test]
fn a_checkpoint_goes_on_only_under_code_that_gives_all_its_rounds() {
    let folder = Folder::new();
    let run = "run dice --set rounds=400 --metrics @m.csv --checkpoint @c";
    give(&folder, Edit::Nothing, run).unwrap();
    let before = contents(&folder);
    for (edit, reason) in [(Edit::Metric, "table of metrics"), (Edit::LateRule, "at round 400")] {
        let error = give(&folder, edit, "resume @c --set rounds=500").unwrap_err();
        assert_mentions(&error, &["different set of rules", reason, "--trust"]);
        assert!(contents(&folder) == before);
    }
    let is_run_again =
        |edit, command| give(&folder, edit, command).unwrap().contains("run again and");
    assert!(!is_run_again(Edit::Nothing, "resume @c --set rounds=410"));
    assert!(is_run_again(Edit::Comment, "resume @c --set rounds=420"));
    assert!(!is_run_again(Edit::Comment, "resume @c --set rounds=430"));
    assert!(!is_run_again(Edit::LateRule, "resume @c --set rounds=440 --trust"));
    assert_eq!(folder.table("m.csv").len(), 440);
}

const SWEEP: &str = "sweep dice --set rounds=2 --metrics --agents --out @d --set samples=";

#[test]
fn a_sweep_goes_on_only_under_code_that_gives_all_its_runs() {
    let folder = Folder::new();
    let sweep = |edit, rest: &str| give(&folder, edit, &format!("{SWEEP}{rest}"));
    sweep(Edit::Nothing, "400").unwrap();
    let before = contents(&folder);
    for (edit, reason) in [(Edit::Metric, "`twice`"), (Edit::RareRule, "`sum`")] {
        assert_mentions(&sweep(edit, "401").unwrap_err(), &["different set of rules", reason]);
        assert!(contents(&folder) == before);
    }
    assert_mentions(&sweep(Edit::AddedMetric, "400 --shard 2/2").unwrap(), &["400 of the runs"]);
    assert_eq!(sweep(Edit::AddedMetric, "401").unwrap(), "");
    let long = folder.table("d/metrics_long.csv");
    assert!(!long.is_empty() && long.iter().all(|row| row["one"] == "1"));
    let results = folder.read("d/results.csv");
    assert_eq!(sweep(Edit::RareRule, "401 --trust").unwrap(), "");
    assert_eq!(folder.read("d/results.csv"), results);
}

#[test]
fn shards_that_two_programs_did_side_by_side_are_not_collected() {
    let [folder, other] = [Folder::new(), Folder::new()];
    give(&folder, Edit::Nothing, &format!("{SWEEP}2 --shard 1/2")).unwrap();
    give(&other, Edit::Comment, &format!("{SWEEP}2 --shard 2/2")).unwrap();
    for name in ["d/runs/2-of-2.1.log", "d/metrics/0/1.csv", "d/agents/0/1.csv"] {
        folder.write(name, other.bytes(name));
    }
    folder.run("collect d").fails(1, &["different programs", "no `--shard`"]);
    give(&folder, Edit::Comment, &format!("{SWEEP}2")).unwrap();
    folder.run("collect d").ok();
}

#[test]
fn a_run_that_lacked_memory_is_tried_again() {
    let (folder, sweep) = (Folder::new(), "sweep dice --set rounds=99 --set samples=20 --out @d");
    let failures = || folder.table("d/summary.csv")[0]["failed"].clone();
    give(&folder, Edit::RunsOutOfMemory, sweep).unwrap();
    assert_ne!(failures(), "0");
    give(&folder, Edit::Nothing, sweep).unwrap();
    assert_eq!(failures(), "0");
}

#[test]
fn a_damaged_table_of_one_run_is_written_again() {
    let folder = Folder::new();
    let sweep = "sweep evacuation --set rounds=4 --set samples=3 --metrics --agents --out d";
    let tables = || {
        ["metrics_long", "metrics_bands", "agents_long"]
            .map(|name| folder.read(&format!("d/{name}.csv")))
    };
    folder.run(sweep).ok();
    let whole = tables();
    for name in ["d/metrics/0/1.csv", "d/agents/0/2.csv"] {
        let two_lines: String = folder.read(name).split_inclusive('\n').take(2).collect();
        for damaged in ["", &two_lines, &two_lines[..two_lines.len() - 2]] {
            folder
                .write(name, damaged)
                .run("collect d")
                .fails(1, &[name, "not as its run wrote it"]);
            folder.run(sweep).fails(0, &["2 of 3 runs were done already"]);
            assert_eq!(tables(), whole);
        }
    }
}

#[cfg(unix)]
#[test]
fn the_fingerprint_of_a_binary_is_of_its_bytes() {
    let folder = Folder::example("tired_elves");
    folder.run("run elves --set grid=## --set rounds=3 --checkpoint c").ok();
    let same = folder.run("resume c");
    assert!(same.code == Some(0) && !same.stderr.contains("not known"), "{same:?}");
    let script = "cp \"$0\" other && echo >> other && ./other resume c";
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script]).arg(built_folder().join("examples/tired_elves"));
    let ran: crate::support::Ran = shell.current_dir(folder.path()).output().unwrap().into();
    ran.fails(0, &["not known to be the code"]);
}
