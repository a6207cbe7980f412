//! No output costs a file that it was not meant to replace.

#[cfg(unix)]
use std::fs;

use crate::support::Folder;

#[test]
fn a_second_process_does_not_write_the_same_table() {
    let (folder, endless) =
        (Folder::new(), "run elves --set order=['north','east','south','west']");
    folder.run(&format!("{endless} --set rounds=3 --metrics e.csv --checkpoint e")).ok();
    let mut first =
        folder.start_until("resume e --set rounds=999999999", || folder.size("e.csv") > 9999);
    let second = folder.run("resume e --set rounds=9");
    first.kill().unwrap();
    first.wait().unwrap();
    second.fails(2, &["another process is writing"]);
    folder.run("resume e --set rounds=9").ok();
    assert_eq!(folder.table("e.csv").len(), 9);
}

#[test]
#[cfg(unix)]
fn a_file_that_the_shell_has_opened_is_added_to() {
    let (folder, run) = (Folder::new(), "run dice --set rounds=2 --json");
    let result = folder.run(&format!("{run} --metrics m.csv")).ok();
    let rows = folder.read("m.csv");
    for (flags, expected) in [
        ("--metrics /dev/stdout >> log", format!("earlier\n{rows}{result}")),
        ("--metrics /dev/stdout > log", format!("{rows}{result}")),
        ("--metrics log --checkpoint c >> log", format!("earlier\n{rows}{result}")),
        ("--metrics /dev/fd/3 3>> log", format!("earlier\n{rows}")),
    ] {
        folder.write("log", "earlier\n").run_limited("-c 0", &format!("{run} {flags}")).ok();
        assert_eq!(folder.read("log"), expected, "{flags}");
    }
}

#[test]
#[cfg(unix)]
fn a_link_is_followed_and_a_file_keeps_its_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    let at = |name: &str| folder.path().join(name);
    let mode = |name: &str| at(name).metadata().unwrap().permissions().mode() & 0o777;
    for (link, target) in
        [("m.csv", "real.csv"), ("loop.csv", "loop.csv"), ("lost.csv", "no/m.csv")]
    {
        symlink(target, at(link)).unwrap();
    }
    folder.run("run dice --metrics m.csv --agents plain.csv").ok();
    assert!(at("m.csv").is_symlink());
    assert_eq!(mode("real.csv"), mode("plain.csv"));
    fs::set_permissions(at("real.csv"), fs::Permissions::from_mode(0o600)).unwrap();
    folder.run("run dice --metrics m.csv").ok();
    assert_eq!(mode("real.csv"), 0o600);
    folder.run("run dice --metrics loop.csv").fails(2, &["cannot write `loop.csv`"]);
    folder.run("run dice --metrics lost.csv").fails(2, &["cannot write `lost.csv`"]);
}

#[test]
#[cfg(unix)]
fn a_checkpoint_that_cannot_be_saved_costs_no_earlier_file() {
    let (folder, flags) = (Folder::new(), "--metrics m.csv --checkpoint c");
    folder.run(&format!("run dice --set rounds=5 {flags}")).ok();
    let earlier = (folder.bytes("m.csv"), folder.bytes("c"));
    let large = "run elves --set random.width=200 --set random.height=200 --set random.density=0.5 --set rounds=2";
    for every in ["", "--checkpoint-every 1"] {
        folder
            .run_limited("-f 8", &format!("{large} {flags} {every}"))
            .fails(1, &["cannot write `c`"]);
        assert!((folder.bytes("m.csv"), folder.bytes("c")) == earlier);
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }
}

#[test]
fn a_checkpoint_that_is_copied_alone_replaces_no_other_file() {
    let (home, away) = (Folder::new(), Folder::new());
    let flags = "--agents a.csv --image i.png --animation a.gif --report r.html";
    let names = ["a.csv", "i.png", "a.gif", "r.html"];
    home.run(&format!("run elves --set rounds=0 --checkpoint c --metrics m.csv {flags}")).ok();
    names.iter().for_each(|name| _ = away.write(name, "mine"));
    away.write("c", home.bytes("c")).write("m.csv", "mine");
    away.run("resume c --set rounds=5").fails(2, &["m.csv` has changed"]);
    away.run("resume c --set rounds=5 --metrics new.csv --image i.png")
        .fails(0, &["r.html` any more: it is not the file that the run left there"]);
    assert_eq!(["m.csv", "a.csv", "a.gif", "r.html"].map(|name| away.read(name)), ["mine"; 4]);

    let before = names.map(|name| home.bytes(name));
    home.run("resume c --set rounds=5").ok();
    assert!(names.iter().zip(before).all(|(name, before)| home.bytes(name) != before));
    assert!(home.bytes("i.png") == away.bytes("i.png"));
}

#[test]
fn what_a_kill_leaves_is_removed_by_the_next_run() {
    let folder = Folder::new();
    let stem = format!(".spinney-{:016x}-", xxhash_rust::xxh3::xxh3_64(b"c"));
    let [left, in_use, foreign] = [&format!("{stem}1"), &format!("{stem}2"), ".c.backup"];
    [left, in_use, foreign].iter().for_each(|name| _ = folder.write(name, "half"));
    let writer = std::fs::File::open(folder.path().join(in_use)).unwrap();
    writer.lock().unwrap();
    folder.run("run dice --checkpoint c").ok();
    assert_eq!([left, in_use, foreign].map(|name| folder.has(name)), [false, true, true]);
}

#[cfg(unix)]
#[test]
fn no_output_takes_the_place_of_an_input_or_of_the_checkpoint() {
    let folder = Folder::new();
    let scenario = "model = 'elves'\nparams.map = 'a.csv'\nsweep.map = ['a.csv', 'b.csv']";
    folder.write("a.csv", "##\n").write("b.csv", "###\n").write("s.toml", scenario);
    folder.run("run dice --set rounds=3 --checkpoint c").ok();
    folder.run("sweep s.toml --out d").ok();
    std::fs::remove_file(folder.path().join("d/results.csv")).unwrap();
    std::os::unix::fs::symlink("../b.csv", folder.path().join("d/results.csv")).unwrap();
    std::os::unix::fs::symlink("c", folder.path().join("link.csv")).unwrap();
    let kept = || ["a.csv", "b.csv", "s.toml", "c"].map(|name| folder.bytes(name));
    let before = kept();
    for (command, reason) in [
        ("resume c --set rounds=9 >> c", "is the checkpoint, and standard output"),
        ("run dice --checkpoint c >> c", "is the checkpoint, and standard output"),
        ("resume c --checkpoint other --metrics link.csv", "is an input"),
        ("run elves --set map=- --agents a.csv < a.csv", "is standard input"),
        ("run s.toml --metrics b.csv", "is an input"),
        ("run s.toml >> a.csv", "and standard output"),
        ("sweep s.toml --out d", "is an input"),
    ] {
        folder.run_limited("-c 0", command).fails(2, &[reason]);
        assert!(kept() == before, "{command}");
    }
}
