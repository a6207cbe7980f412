//! Sweeps of tiny runs, beside sampling of the same: `cargo bench --bench sweeps`.
//!
//! Times are of the whole process, and peak memory needs Linux.

mod common;

use std::process::{Command, Stdio};
use std::time::Duration;

use common::{control_speed_up, seconds};

const GAME: &str = "dice --set die=fair --set sides=6 --set target=30";

/// Scores that spread over more values than quantiles are exact for.
const CURVES: &str = "run dice --set die=fair --set sides=1000 --set track=1000 --set target=1000000 \
    --set rounds=100 --metrics m.csv";

/// Runs the binary in an empty folder, and returns its time and its peak memory in MiB.
fn measure(arguments: &str) -> (f64, f64) {
    let (folder, mut peak) = (tempfile::tempdir().unwrap(), f64::NAN);
    let mut command = Command::new(env!("CARGO_BIN_EXE_spinney"));
    command.args(arguments.split(' ')).current_dir(&folder).stdout(Stdio::null());
    let time = seconds(|| {
        let mut child = command.spawn().unwrap();
        while child.try_wait().unwrap().inspect(|status| assert!(status.success())).is_none() {
            let status =
                std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
            let kibibytes = status.lines().find_map(|line| {
                line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok()
            });
            peak = kibibytes.map_or(peak, |kibibytes: f64| kibibytes / 1024.0);
            std::thread::sleep(Duration::from_millis(5));
        }
    });
    (time, peak)
}

fn main() {
    println!("job                                one thread  two threads  speed-up  peak MiB");
    for (name, arguments) in [
        ("sample 1,000,000", format!("run {GAME} --set samples=1000000")),
        (
            "sweep 10 points × 10,000",
            format!("sweep {GAME} --out d --set sweep.seed={{from=1,to=10}} --set samples=10000"),
        ),
        (
            "sweep 10 points × 100,000",
            format!("sweep {GAME} --out d --set sweep.seed={{from=1,to=10}} --set samples=100000"),
        ),
        ("curves over 1,000 samples", format!("{CURVES} --set samples=1000")),
        ("curves over 100,000 samples", format!("{CURVES} --set samples=100000")),
    ] {
        let mut best = [(f64::INFINITY, 0.0); 2];
        for threads in [1, 2].repeat(3) {
            let (time, peak) = measure(&format!("{arguments} --threads {threads}"));
            best[threads - 1] = (time.min(best[threads - 1].0), peak);
        }
        let [(one, _), (two, peak)] = best;
        println!("{name:34} {one:8.2} s {two:10.2} s {:9.2} {peak:9.1}", one / two);
    }
    println!("The control's speed-up is {:.2}.", control_speed_up());
}
