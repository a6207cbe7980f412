//! Scenario files, overrides and expectations.

use serde_json::json;

use crate::elves::EXAMPLE;
use crate::support::{Folder, Ran, assert_mentions, saved_forms};

const GROVE: &str = "model = 'elves'\n[params]\nmap = 'grove.txt'\n";

fn run(scenario: impl AsRef<[u8]>, flags: &str) -> Ran {
    let folder = Folder::new();
    folder.write("in/s.toml", scenario).write("in/grove.txt", EXAMPLE).write("pair.txt", "##");
    folder.run(&format!("run in/s.toml {flags}"))
}

#[test]
fn the_shipped_scenarios_meet_their_expectations() {
    let entries = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios")).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.is_file());
    let folder = Folder::new();
    let report = Ran::from(folder.command("check").args(&paths).output().unwrap()).ok();
    let is_sweep =
        |path: &&std::path::PathBuf| std::fs::read_to_string(path).unwrap().contains("[sweep]");
    let sweeps: Vec<_> = paths.iter().filter(is_sweep).collect();
    assert_eq!(report.matches("expectations met").count(), paths.len() - sweeps.len(), "{report}");
    for path in sweeps {
        let folder = Folder::new();
        Ran::from(folder.command("sweep --set samples=2 --out d").arg(path).output().unwrap()).ok();
    }
}

#[test]
fn the_json_has_the_promised_shape() {
    let result = |width, height, settled: Option<u64>| json!({ "elves": 22, "width": width, "height": height, "empty_ground": width * height - 22, "settled_round": settled });
    let expected = json!({
        "model": "elves", "mode": "run", "seed": 0, "rounds": 20, "finished": true,
        "result": result(14, 12, Some(20)),
        "reports": [{ "round": 10, "result": result(12, 11, None) }, { "round": 99, "result": result(14, 12, Some(20)) }],
    });
    assert_eq!(run(format!("report_at = [99, 10]\n{GROVE}"), "--json").json(), expected);
}

#[test]
fn a_scenario_may_be_saved_in_any_encoding() {
    for (form, bytes) in saved_forms(GROVE).into_iter().filter(|(form, _)| *form != "fence") {
        assert_eq!(run(bytes, "--json").json()["rounds"], 20, "{form}");
    }
}

#[test]
fn a_path_in_an_override_starts_from_the_working_folder() {
    assert_eq!(run(GROVE, "--json --set map=pair.txt").json()["result"]["elves"], 2);
}

#[test]
fn an_override_replaces_its_alternatives() {
    assert_eq!(run(GROVE, "--json --set grid=###").json()["result"]["elves"], 3);
    let random = "--json --set random.width=2 --set random.height=2 --set random.density=1";
    assert_eq!(run(GROVE, random).json()["result"]["elves"], 4);
    run(format!("{GROVE}grid = '#'"), "").fails(2, &["s.toml:4", "cannot both be set"]);
}

#[test]
fn expectations_decide_the_exit_code() {
    let expect = |lines: &str, flags| run(format!("{GROVE}[expect]\n{lines}"), flags);
    expect("settled_round = 20\nat.10.empty_ground = 110\nfinished = true", "").ok();
    expect("settled_round = 21", "").fails(1, &["s.toml:5", "to be 21, but it is 20"]);
    expect("settled_round = 21", "--set report_at=[3]").fails(1, &["to be 21"]);
    expect("settled_round = 21", "--set seed=0 --set mode=run").fails(1, &["to be 21"]);
    expect("settled_round = 21", "--set rounds=5").ok();
    expect("at.10.settled_round = 'null'\nelves = { value = 20, within = 2 }", "").ok();
    expect("elves = { value = 20, witin = 2 }", "").fails(2, &["`within`"]);
    expect("setled_round = 20", "").fails(2, &["s.toml:5", "did you mean `settled_round`?"]);
    expect("at.ten.elves = 22", "").fails(2, &["at.10.FIELD"]);
}

#[test]
fn a_mistake_shows_its_line_and_its_fix() {
    run("model = 'elfs'", "").fails(2, &["s.toml:1:1", "did you mean `elves`?"]);
    run("modle = 'elves'", "").fails(2, &["s.toml:1:1", "did you mean `model`?"]);
    run("seed = 1", "").fails(2, &["does not name its model"]);
    run("model = elves", "").fails(2, &["s.toml:1:9", "not valid TOML"]);
    run("", "").fails(2, &["empty"]);
    run(format!("round = 5\n{GROVE}"), "").fails(2, &["s.toml:1:1", "did you mean `rounds`?"]);
    run(format!("rounds = -5\n{GROVE}"), "")
        .fails(2, &["s.toml:1:1", "cannot be -5", "whole number"]);
    run(format!("seed = 9007199254740992\n{GROVE}"), "").fails(2, &["9007199254740991"]);
    run(format!("{GROVE}rounds = 5"), "").fails(2, &["s.toml:4:1", "above `[params]`"]);
    run("model = 'elves'\nmap = 'grove.txt'", "").fails(2, &["s.toml:2:1", "below `[params]`"]);
    run("model = 'elves'", "").fails(2, &["no map"]);
    run(format!("{GROVE}order = ['north', 'sout', 'west', 'east']"), "")
        .fails(2, &["s.toml:4:19", "did you mean `south`?"]);
    run(format!("{GROVE}order = ['north', 'north', 'west', 'east']"), "")
        .fails(2, &["s.toml:4:1", "twice"]);
    run(GROVE.replace("grove", "gone"), "").fails(2, &["s.toml:3:1", "no file"]);
}

#[test]
fn a_mistake_in_an_override_shows_the_override() {
    run(GROVE, "--set mapp=x").fails(2, &["mapp=x", "did you mean `map`?"]);
    run(GROVE, "--set rounds=many").fails(2, &["rounds=many", "whole number"]);
    run(GROVE, "--set rounds").fails(2, &["KEY=VALUE"]);
    run(GROVE, "--set order=[north]").fails(2, &["quotes"]);
    Folder::new().run("run elvs").fails(2, &["did you mean `elves`?"]);
}

#[test]
fn a_run_that_reaches_its_limit_says_so() {
    assert_mentions(&run(GROVE, "--set rounds=3").ok(), &["did not finish"]);
    let outcome = run(GROVE, "--set rounds=3 --json").json();
    assert_eq!(
        (&outcome["finished"], &outcome["result"]["settled_round"]),
        (&json!(false), &json!(null))
    );
}

#[test]
fn what_pasting_does_to_a_scenario_is_named() {
    run("```toml\nmodel = 'dice'\n```", "").fails(2, &["Markdown fences"]);
    run("model =\u{a0}'dice'", "").fails(2, &["no-break"]);
    run("model = “dice”", "").fails(2, &["curly quotes"]);
}

#[test]
fn settings_that_would_mislead_are_pointed_out() {
    let cases = "model = 'dice'\n[[case]]\nname = 'short'\ntarget = 9\n[params]\nstarts = [1, 2]";
    run(cases, "--set target=50").fails(0, &["holds for every case"]);
    run("model = 'evacuation'\nsweep.friction = {from = 0, to = 0.5}", "")
        .fails(2, &["needs a `step`"]);
    run("model = 'ladders'\n[params]\njumps = [[4, 9]]\nskip = [4]", "")
        .fails(0, &["nothing on square 4"]);
}
