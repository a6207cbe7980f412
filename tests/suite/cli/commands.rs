//! Each command's own output, and how the binary ends.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::elves::EXAMPLE;
use crate::support::{Folder, Ran, assert_mentions};

#[test]
fn the_text_output_is_readable() {
    let text = Folder::new().write("m.txt", EXAMPLE).run("run elves --set map=m.txt").ok();
    insta::assert_snapshot!(text);
}

#[test]
fn agents_are_listed_by_id_on_every_tier() {
    let folder = Folder::new();
    folder.write("m.txt", ".....\n..##.\n..#..\n.....\n..##.\n.....");
    for flags in ["", "--no-shortcuts"] {
        folder.run(&format!("run elves --set map=m.txt --agents a.csv {flags}")).ok();
        assert_eq!(folder.read("a.csv"), "id,x,y\n0,2,0\n1,4,1\n2,0,2\n3,2,5\n4,4,3\n");
    }
    folder.run("run elves --set map=m.txt --agents a.jsonl").ok();
    assert!(folder.read("a.jsonl").starts_with("{\"id\":0,\"x\":2,\"y\":0}\n"));
}

#[test]
fn a_map_can_come_from_standard_input() {
    let folder = Folder::new();
    let mut child =
        folder.command("run elves --set map=- --json").stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(EXAMPLE.as_bytes()).unwrap();
    assert_eq!(Ran::from(child.wait_with_output().unwrap()).json()["rounds"], 20);
}

#[test]
fn a_new_scenario_runs_like_the_built_in_one() {
    let folder = Folder::new();
    for model in spinney::models::builtin().names() {
        folder.write("s.toml", folder.run(&format!("new {model}")).ok());
        assert_eq!(
            folder.run("run s.toml --json").json(),
            folder.run(&format!("run {model} --json")).json()
        );
    }
}

#[test]
fn the_catalogue_describes_the_models() {
    let folder = Folder::new();
    assert_mentions(&folder.run("models").ok(), &["elves"]);
    assert_mentions(
        &folder.run("models elves").ok(),
        &["order = [", "resolve_clashes", "settled_round"],
    );
    assert_mentions(&folder.run("completions bash").ok(), &["--no-shortcuts"]);
    let schema = folder.run("schema").json();
    assert_eq!(
        schema["allOf"][0]["then"]["properties"]["params"]["properties"]["map"]["format"],
        "path"
    );
}

#[test]
fn check_goes_on_after_a_failure_and_exits_with_the_worst() {
    let folder = Folder::new();
    folder.write("wrong.toml", "model = 'elves'\nparams.grid = '#'\nexpect.elves = 2");
    let ran = folder.run("check wrong.toml elves");
    assert_mentions(&ran.stdout, &["FAILED  wrong.toml", "ok      elves"]);
    ran.fails(1, &["to be 2"]);
    folder.run("check gone.toml wrong.toml").fails(2, &["gone.toml", "to be 2"]);
}

#[test]
fn a_profile_names_its_tier_and_leaves_the_result_alone() {
    let folder = Folder::new();
    for (flags, tier) in
        [("", "planes"), ("--tier tracked", "tracked"), ("--no-shortcuts", "entities")]
    {
        let profile = folder.run(&format!("profile elves --repeat 3 --json {flags}")).json();
        assert_eq!(profile["tier"], tier);
        assert_eq!(profile["result"], folder.run("run elves --json").json()["result"]);
        assert_eq!(profile["stages"][1]["name"], "resolve");
        assert_eq!(profile["stages"][1]["systems"][0]["name"], "resolve_clashes");
        let [min, median] =
            ["min", "median"].map(|name| profile["plain_seconds"][name].as_f64().unwrap());
        assert!(min <= median);
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    for arguments in ["run elves", "schema", "completions zsh", "run elves --set rounds=x"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let folder = Folder::new();
        let status =
            folder.command(arguments).stdout(writer.try_clone().unwrap()).stderr(writer).status();
        assert_eq!(status.unwrap().code(), Some(if arguments.contains('=') { 2 } else { 0 }));
    }
}

#[cfg(unix)]
#[test]
fn an_interrupt_prints_the_result_so_far() {
    let folder = Folder::new();
    folder.write("m.txt", format!("A title\n{}", format!("{}\n", "#".repeat(600)).repeat(600)));
    let mut child =
        folder.command("run elves --set map=m.txt --json --no-shortcuts").spawn().unwrap();
    // The note about the title shows that the run has begun.
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    crate::support::send_signal(&child, "INT");
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert_eq!(ran.code, Some(130));
    assert_mentions(&ran.stdout, &[r#""finished":false,"interrupted":true"#, r#""elves":360000"#]);
}

#[test]
fn nothing_that_is_printed_can_act_on_a_terminal() {
    let (folder, nasty) = (Folder::new(), "a\u{1b}[2J\u{9b}\u{202e}b");
    folder.write(&format!("{nasty}.toml"), "model = 'dice'\nsead = 1");
    for command in [
        format!("run {nasty}.toml"),
        format!("check {nasty}.toml"),
        format!("run dice --{nasty}"),
        format!("run dice --metrics {nasty}/m.csv"),
        format!("sweep dice --out {nasty}"),
        format!("run elves --set map={nasty}"),
    ] {
        let ran = folder.run(&command);
        let printed = ran.stdout + &ran.stderr;
        assert!(!printed.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{printed:?}");
        assert!(printed.contains("\\u{202e}b"), "{printed:?}");
    }
}

#[test]
fn a_report_has_the_seed_and_the_defaults() {
    let folder = Folder::new();
    folder.run("run ladders --set faces=[1,2] --report r.html").ok();
    folder.run("sweep ladders --set faces=[1,2] --set sweep.bump=[true] --out d").ok();
    for page in [folder.read("r.html"), folder.read("d/report.html")] {
        crate::support::assert_mentions(&page, &["seed = 0", "rolls_per_turn = 1"]);
        assert!(!page.contains("sides = 6"));
    }
    assert!(!folder.read("d/report.html").contains("bump = false"));
}

#[test]
fn a_model_with_no_finishing_condition_is_not_told_that_it_did_not_finish() {
    let text = Folder::example("schelling")
        .run("run schelling --set side=9 --set agents=20 --set samples=3")
        .ok();
    assert!(!text.contains("finish"), "{text}");
}
