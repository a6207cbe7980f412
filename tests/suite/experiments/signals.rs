//! Signals that save a run, and those that end work which is slow to stop.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::support::{Folder, Ran, send_signal};

const ENDLESS: &str =
    "run elves --set order=['north','east','south','west'] --set rounds=999999999";

fn wait_until(child: &mut Child, is_ready: impl Fn() -> bool) {
    while !is_ready() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn end(child: Child, signal: &str) -> Ran {
    send_signal(&child, signal);
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_hang_up_saves_and_stops_unless_it_is_ignored() {
    let (folder, run) = (Folder::new(), format!("{ENDLESS} --metrics m.csv --checkpoint c"));
    // The tests may be under `nohup` themselves.
    if !Command::new("sh").args(["-c", "kill -HUP $$"]).status().unwrap().success() {
        end(folder.start_until(&run, || folder.size("m.csv") > 0), "HUP").fails(130, &["resume c"]);
        assert!(folder.has("c"));
    }

    let (folder, mut nohup) = (Folder::new(), Command::new("nohup"));
    nohup.arg(env!("CARGO_BIN_EXE_spinney")).args(run.split(' ')).current_dir(folder.path());
    let mut child = nohup.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(&mut child, || folder.size("m.csv") > 0);
    send_signal(&child, "HUP");
    let size = folder.size("m.csv");
    wait_until(&mut child, || folder.size("m.csv") > size + 150_000);
    assert!(!folder.has("c"));
    end(child, "TERM").fails(130, &["resume c"]);
}

#[test]
fn a_user_signal_saves_and_goes_on() {
    let (folder, run) = (Folder::new(), format!("{ENDLESS} --metrics m.csv --checkpoint c"));
    let mut child = folder.start_until(&run, || folder.size("m.csv") > 0);
    send_signal(&child, "USR1");
    wait_until(&mut child, || folder.has("c"));
    let size = folder.size("m.csv");
    wait_until(&mut child, || folder.size("m.csv") > size);
    assert_eq!(end(child, "KILL").code, None);
    folder.run("resume c --set rounds=1").fails(2, &["already"]);
}

#[test]
fn a_strategy_that_is_still_preparing_is_not_waited_for() {
    let words = include_str!("../../../src/models/hangman/english.txt");
    let slow =
        "hangman --set dictionary=w --set strategy=optimal --set budget=1000000000 --threads 1";
    for command in ["run", "run --checkpoint c", "run --set samples=2", "sweep --out d"] {
        let folder = Folder::new();
        folder.write("w", format!("A list of words\n{words}")).write("c", "earlier");
        let mut child = folder.command(&format!("{command} {slow}")).spawn().unwrap();
        // The note about the title shows that loading has begun.
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        end(child, "TERM").fails(130, &["could not stop in time"]);
        assert_eq!(folder.read("c"), "earlier");
    }
}

#[test]
fn a_long_first_round_still_leaves_a_checkpoint() {
    let folder = Folder::new();
    let run = "run hangman --set strategy=ngram --threads 1 --metrics m.csv --checkpoint c";
    assert_eq!(end(folder.start_until(run, || folder.has("m.csv")), "TERM").code, Some(130));
    // Only a sound checkpoint is read far enough for the override to be refused.
    folder.run("resume c --set seed=1").fails(2, &["`seed` cannot change"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_during_the_search_for_best_play_exits_with_130() {
    let folder = Folder::example("best_pig");
    let child = folder.start_until("run best_pig --set target=150 --choices c.csv", || true);
    // By the time that it catches SIGTERM, it is ready for SIGINT, and the search is all that is left to stop.
    let status = format!("/proc/{}/status", child.id());
    let catches = |status: String| {
        let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap().trim();
        u64::from_str_radix(mask, 16).unwrap() & 1 << 14 != 0
    };
    while std::fs::read_to_string(&status).is_ok_and(|status| !catches(status)) {
        std::thread::yield_now();
    }
    send_signal(&child, "INT");
    crate::support::Ran::from(child.wait_with_output().unwrap())
        .fails(130, &["search for best play"]);
}
