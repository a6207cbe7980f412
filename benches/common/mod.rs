//! What the benchmarks share. Each prints a table of the best and median of several runs.

#![allow(dead_code, reason = "each benchmark uses a part of this")]

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use serde_json::Value;

/// Runs the release binary, and returns the JSON that it prints.
pub fn spinney(arguments: &[&str]) -> Value {
    let output =
        Command::new(env!("CARGO_BIN_EXE_spinney")).args(arguments).arg("--json").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Builds an example, and returns its binary.
pub fn example(name: &str) -> PathBuf {
    let built =
        Command::new(env!("CARGO")).args(["build", "-q", "--release", "--example", name]).status();
    assert!(built.unwrap().success());
    Path::new(env!("CARGO_BIN_EXE_spinney")).with_file_name("examples").join(name)
}

/// The JSON that a program prints. Its arguments are split at spaces.
pub fn json_from(program: &Path, arguments: &str) -> Value {
    timed(program, arguments).0
}

/// The same, with the seconds and the peak bytes of its whole process. It needs GNU `time`.
pub fn timed(program: &Path, arguments: &str) -> (Value, f64, f64) {
    let mut command = Command::new("time");
    command.args(["-f", "%e %M"]).arg(program).args(arguments.split_whitespace()).arg("--json");
    let output = command.output().expect("GNU time is installed");
    let notes = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{notes}");
    let last = |place| notes.split_whitespace().nth_back(place).unwrap().parse::<f64>().unwrap();
    (serde_json::from_slice(&output.stdout).unwrap(), last(1), 1024.0 * last(0))
}

/// The profile of a scenario with overrides, in a process of its own.
pub fn profile(scenario: &str, overrides: &[&str], flags: &str) -> Value {
    let overrides = overrides.iter().flat_map(|&change| ["--set", change]);
    let arguments =
        ["profile", scenario].into_iter().chain(overrides).chain(flags.split_whitespace());
    spinney(&arguments.collect::<Vec<_>>())
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

/// A profile's `plain_seconds` in milliseconds, as two columns.
pub fn best_and_median(profile: &Value) -> String {
    let [best, median] =
        ["min", "median"].map(|name| number(&profile["plain_seconds"][name]) * 1e3);
    format!("{best:>10.3} {median:>10.3}")
}

/// The benchmark's arguments: `cargo bench --bench NAME -- ARGUMENTS`.
pub fn arguments() -> impl Iterator<Item = String> {
    std::env::args().skip(1).filter(|argument| !argument.starts_with("--"))
}

/// How much faster two threads get through a loop that shares nothing than one does.
pub fn control_speed_up() -> f64 {
    let spin = || (0..40_000_000u64).fold(0, |sum, step| black_box(sum ^ step).rotate_left(5));
    let best = |work: &dyn Fn()| (0..7).map(|_| seconds(work)).fold(f64::INFINITY, f64::min);
    let on_two = || std::thread::scope(|scope| _ = black_box((scope.spawn(spin), spin())));
    best(&|| _ = black_box((spin(), spin()))) / best(&on_two)
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}
