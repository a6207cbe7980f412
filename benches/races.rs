//! Races the examples against other programs, on one thread and in turn:
//! `cargo bench --bench races -- 'EXAMPLE ARGUMENTS vs COMMAND' …`.
//!
//! `EXAMPLE ARGUMENTS` is what follows `profile`, with the example's name (or `spinney`) first.
//! `COMMAND` goes to the shell. If it prints `min=SECONDS`, that is its time. Otherwise both are
//! timed as whole processes, on all threads.

mod common;

use std::path::Path;
use std::process::Command;

use common::{arguments, example, number, seconds};
use serde_json::Value;

const TURNS: usize = 9;

fn shell(command: &str) -> (String, f64) {
    let mut output = Vec::new();
    let taken = seconds(|| {
        let ended = Command::new("sh").args(["-c", command]).output().unwrap();
        assert!(ended.status.success(), "{command}: {}", String::from_utf8_lossy(&ended.stderr));
        output = ended.stdout;
    });
    (String::from_utf8_lossy(&output).into_owned(), taken)
}

/// Our seconds and the peer's.
fn take_turns(program: &Path, arguments: &str, peer: &str) -> [f64; 2] {
    let ((printed, whole), program) = (shell(peer), program.display());
    let Some((_, rest)) = printed.split_once("min=") else {
        return [shell(&format!("{program} run {arguments}")).1, whole];
    };
    let theirs: f64 = rest.split_whitespace().next().unwrap().parse().unwrap();
    let repeat = (0.2 / theirs).clamp(2.0, 200.0) as u32;
    let profile =
        shell(&format!("{program} profile {arguments} --threads 1 --repeat {repeat} --json"));
    let profile: Value = serde_json::from_str(&profile.0).unwrap();
    [number(&profile["plain_seconds"]["min"]), theirs]
}

fn main() {
    let binary = Path::new(env!("CARGO_BIN_EXE_spinney"));
    println!("   best ms    peer ms  ratio of bests  of medians");
    for race in arguments() {
        let (ours, peer) = race.split_once(" vs ").expect("a race has ` vs ` in it");
        let (name, arguments) = ours.split_once(' ').expect("a race names a scenario");
        let program = if name == "spinney" { binary.to_owned() } else { example(name) };
        let turns: Vec<[f64; 2]> =
            (0..TURNS).map(|_| take_turns(&program, arguments, peer)).collect();
        let [own, other] = [0, 1].map(|side| {
            let mut times: Vec<f64> = turns.iter().map(|turn| turn[side] * 1e3).collect();
            times.sort_by(f64::total_cmp);
            (times[0], times[TURNS / 2])
        });
        println!(
            "{:10.3} {:10.3} {:15.2} {:11.2}  {ours}",
            own.0,
            other.0,
            own.0 / other.0,
            own.1 / other.1
        );
    }
}
