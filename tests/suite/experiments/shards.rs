//! However a sweep is split, killed or doubled, its tables are those of one unbroken process.

use std::sync::LazyLock;

use proptest::prelude::*;

use super::sweeps::DICE;
use crate::support::{Folder, Ran, assert_mentions, seeded};

const SWEEP: &str = "sweep s.toml --out d";

fn new_folder() -> Folder {
    let folder = Folder::new();
    folder.write("s.toml", DICE);
    folder
}

fn products(folder: &Folder) -> [String; 4] {
    ["results.csv", "summary.csv", "report.html", "sweep.json"]
        .map(|name| folder.read(&format!("d/{name}")))
}

#[track_caller]
fn assert_as_unbroken(folder: &Folder) {
    static UNBROKEN: LazyLock<[String; 4]> = LazyLock::new(|| {
        let folder = new_folder();
        folder.run(&format!("{SWEEP} --threads 1")).ok();
        products(&folder)
    });
    assert!(products(folder) == *UNBROKEN);
}

fn journal_bytes(folder: &Folder) -> u64 {
    let journals = folder.path().join("d/runs").read_dir().into_iter().flatten().flatten();
    journals.filter_map(|entry| Some(entry.metadata().ok()?.len())).sum()
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn a_sweep_that_is_killed_does_only_what_is_left(moments in prop::collection::vec((0..100_000u64, 1..8u8), 6)) {
        let folder = new_folder();
        for (more, threads) in moments {
            let size = journal_bytes(&folder) + more;
            let mut child = folder.start_until(&format!("{SWEEP} --threads {threads}"), || journal_bytes(&folder) >= size);
            child.kill().unwrap();
            child.wait().unwrap();
        }
        folder.run(SWEEP).ok();
        assert_as_unbroken(&folder);
        let journals = folder.path().join("d/runs").read_dir().unwrap().map(|entry| std::fs::read(entry.unwrap().path()).unwrap());
        let runs = journals.map(|bytes| bytes.windows(2).filter(|pair| pair == b"]\n").count());
        prop_assert_eq!(runs.sum::<usize>(), 12 * 600);
    }
}

#[test]
fn damage_to_a_journal_costs_only_those_runs() {
    let folder = new_folder();
    folder.run(SWEEP).ok();
    let mut journal = folder.bytes("d/runs/1-of-1.1.log");
    let middle = journal.len() / 2;
    journal[middle..middle + 300].fill(0);
    journal[1000] ^= 1;
    folder.write("d/runs/1-of-1.1.log", &journal[..journal.len() - 10]);
    folder.run("collect d").fails(1, &["of its 7200 runs", "again"]);
    folder.run(SWEEP).ok();
    assert_as_unbroken(&folder);
    assert!(folder.read("d/runs/1-of-1.2.log").lines().count() < 20);
}

#[test]
fn processes_on_the_same_work_do_not_corrupt_it() {
    let folder = new_folder();
    let children = ["", "", "--shard 1/2", "--shard 1/2", "--shard 2/3"]
        .map(|flags| folder.command(&format!("{SWEEP} {flags}")).spawn().unwrap());
    for child in children {
        Ran::from(child.wait_with_output().unwrap()).ok();
    }
    assert_as_unbroken(&folder);
}

#[test]
fn collect_names_the_missing_shards_or_writes_the_same_bytes() {
    let folder = new_folder();
    let run = |shards: &[u8]| {
        shards.iter().for_each(|shard| _ = folder.run(&format!("{SWEEP} --shard {shard}/7")).ok())
    };
    run(&[7, 1, 3, 4, 6]);
    folder.run("collect d").fails(1, &["missing or unfinished: 2/7, 5/7\n"]);
    assert!(!folder.has("d/results.csv"));
    run(&[2, 5]);
    folder.run("collect d").ok();
    assert_as_unbroken(&folder);
    for typed in ["0/7", "8/7", "7", "a/b"] {
        folder.run(&format!("{SWEEP} --shard {typed}")).fails(2, &["K/N"]);
    }
}

#[test]
fn auto_takes_its_share_from_the_scheduler() {
    const ARRAY: &str = "SLURM_ARRAY_TASK_ID=7 SLURM_ARRAY_TASK_MIN=3 SLURM_ARRAY_TASK_MAX=9";
    let auto =
        |variables: &str| run_under(&Folder::new(), variables, "sweep dice --out d --shard auto");
    for (variables, said) in [
        (
            "OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=3 SLURM_PROCID=0 SLURM_NTASKS=9",
            "shard 2/3",
        ),
        ("PMI_RANK=0 PMI_SIZE=2", "shard 1/2"),
        ("SLURM_PROCID=3 SLURM_STEP_NUM_TASKS=4 SLURM_NTASKS=8 ENVIRONMENT=BATCH", "shard 4/4"),
        ("SLURM_PROCID=0 SLURM_NTASKS=8 ENVIRONMENT=BATCH", "results.csv"),
        (&format!("{ARRAY} SLURM_ARRAY_TASK_COUNT=7"), "shard 5/7"),
        (&format!("{ARRAY} SLURM_ARRAY_TASK_STEP=2 SLURM_PROCID=1 SLURM_NTASKS=2"), "shard 6/8"),
    ] {
        assert_mentions(&auto(variables).ok(), &[said]);
    }
    auto(&format!("{ARRAY} SLURM_ARRAY_TASK_COUNT=3")).fails(2, &["evenly spaced"]);
    auto("").fails(2, &["finds no Slurm job array"]);
}

/// Runs a command with these variables and no others.
fn run_under(folder: &Folder, variables: &str, command: &str) -> Ran {
    let pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
    folder.command(command).env_clear().envs(pairs).output().unwrap().into()
}

fn array(id: u8, [min, max, step, count]: [u8; 4]) -> String {
    let values = [("ID", id), ("MIN", min), ("MAX", max), ("STEP", step), ("COUNT", count)];
    let own = values.map(|(name, value)| format!("SLURM_ARRAY_TASK_{name}={value}"));
    format!("ENVIRONMENT=BATCH SLURM_PROCID=0 {}", own.join(" "))
}

#[test]
fn an_array_passes_over_the_step_that_submitted_it() {
    for (step, said) in [
        ("SLURM_NTASKS=1", "shard 2/2"),
        ("SLURM_NTASKS=4 SLURM_GTIDS=0 SLURM_STEP_TASKS_PER_NODE=2(x2)", "shard 2/2"),
        ("SLURM_NTASKS=4 SLURM_GTIDS=0,1 SLURM_STEP_TASKS_PER_NODE=2(x2)", "shard 5/8"),
    ] {
        let variables = format!("{} SLURM_STEP_NUM_TASKS=4 {step}", array(2, [1, 2, 1, 2]));
        let ran = run_under(&Folder::new(), &variables, "sweep dice --out d --shard auto");
        assert_mentions(&ran.ok(), &[said]);
    }
}

#[test]
fn missing_shards_are_submitted_by_their_numbers() {
    let folder = Folder::new();
    folder.run("sweep dice --out d --shard 1/8").ok();
    for (variables, said) in [
        (array(7, [7, 7, 1, 1]), "shard 7/8"),
        (array(3, [3, 7, 1, 2]), "shard 3/8"),
        (array(7, [3, 7, 4, 2]), "shard 7/8"),
        (array(1, [1, 8, 1, 3]), "shard 1/8"),
        (array(2, [1, 3, 1, 3]), "shard 2/3"),
        (array(3, [2, 4, 1, 3]), "shard 2/3"),
    ] {
        let ran = run_under(&folder, &variables, "sweep dice --out d --shard auto");
        assert_mentions(&ran.ok(), &[said]);
    }
}

#[test]
fn a_failed_run_fails_only_a_shard_that_has_no_peers() {
    let sweep = "sweep ladders --set squares=50 --out d --shard auto";
    for (variables, code) in
        [("SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2", 0), (&array(1, [1, 2, 1, 2]), 1)]
    {
        let ran = run_under(&Folder::new(), variables, sweep);
        assert_mentions(&ran.stdout, &["1 failed"]);
        assert_eq!(ran.code, Some(code));
    }
}
