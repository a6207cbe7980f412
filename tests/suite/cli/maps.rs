//! Maps as people save them, and maps that are wrong.

use crate::elves::EXAMPLE;
use crate::support::{Folder, Ran, assert_mentions, gzip, saved_forms};

fn run_map(content: impl AsRef<[u8]>) -> Ran {
    Folder::new().write("map.txt", content).run("run elves --set map=map.txt --json")
}

#[test]
fn every_saved_form_gives_the_same_result() {
    let expected = run_map(EXAMPLE).json();
    assert_eq!(expected["result"]["settled_round"], 20);
    for (form, bytes) in saved_forms(EXAMPLE) {
        assert_eq!(run_map(bytes).json(), expected, "{form}");
    }
}

#[test]
fn a_title_is_skipped_with_a_note() {
    for title in [
        "== Initial State ==",
        "# Day 23",
        "### Map",
        "Initial",
        "Map:",
        "Карта эльфов",
        "Elves...\n\n```",
    ] {
        let ran = run_map(format!("{title}\n{EXAMPLE}"));
        assert_mentions(&ran.stderr, &["map.txt:1: skipped the title"]);
        assert_eq!(ran.json()["result"]["settled_round"], 20, "{title}");
    }
}

#[test]
fn a_first_row_with_a_typo_is_not_a_title() {
    for row in [
        "..x.#..",
        "O...#..",
        "..x.#.",
        "....#.. x",
        "# . # .",
        "OOOOOOO",
        "xxxx#xx",
        ",,,,#,,",
        "……#",
        "……",
        "Here is my puzzle input: ....#..",
        "....#..   <- this is the top row of the map",
    ] {
        run_map(format!("{row}\n{EXAMPLE}")).fails(2, &["map.txt:1:", "not a cell", "`#` and `.`"]);
    }
}

#[test]
fn a_wrong_map_shows_the_file_the_line_and_the_fix() {
    run_map("###\n#.\n###\n")
        .fails(2, &["map.txt:2:1", "2 cells, but others have 3", "same length"]);
    run_map("##\n###\n###\n").fails(2, &["map.txt:1:1", "2 cells, but others have 3"]);
    run_map("###\n#é#\n").fails(2, &["map.txt:2:2", "`é` is not a cell", "#é#"]);
    run_map("###\n\n###\n").fails(2, &["map.txt:3:1", "gap"]);
    run_map("##\n##\n ##\n").fails(2, &["map.txt:3:2", "indented"]);
    run_map(format!("{0}\n{0}x{0}", ".".repeat(5000))).fails(2, &["map.txt:2:5001"]);
    run_map(" \n").fails(2, &["`map.txt` is empty"]);
    run_map([0, 159, 146, 150, 0, 0, 0, 1]).fails(2, &["map.txt", "not text"]);
    run_map(&gzip(EXAMPLE.as_bytes())[..20]).fails(2, &["map.txt", "gzip"]);
    Folder::new().run("run elves --set map=gone.txt").fails(2, &["no file `gone.txt`"]);
    Folder::new().run("run elves --set map=.").fails(2, &["`.` is a folder"]);
}

#[test]
fn an_error_in_an_inline_grid_points_into_the_scenario() {
    let scenario = "model = 'elves'\n[params]\ngrid = '''\n  ##.\n  #x.\n'''\n";
    Folder::new().write("s.toml", scenario).run("run s.toml").fails(2, &["s.toml:5:4", "`x`"]);
}

#[test]
fn sizes_past_the_limits_are_refused() {
    let random = |table: &str| Folder::new().run(&format!("run elves --set random={table}"));
    random("{width=100000,height=100000,density=0.0}").fails(2, &["100000×100000", "limits"]);
    random("{width=9000000000000000000,height=9000000000000000000,density=0.5}")
        .fails(2, &["limits"]);
    random("{width=16384,height=16384,density=0.5}").fails(2, &["134217728 agents", "limit"]);
    random("{width=5,height=5,density=1.5}").fails(2, &["density", "0 to 1"]);
    random("{width=5,height=5}").fails(2, &["density", "missing"]);
    run_map(".".repeat((1 << 20) + 1)).fails(2, &["map.txt:1", "limits"]);
}

#[test]
fn a_map_in_place_of_a_scenario_gets_a_hint() {
    for map in [EXAMPLE, "#..\n##.\n", "== Initial State ==\n.#\n##\n"] {
        Folder::new().write("m.txt", map).run("run m.txt").fails(2, &["--set map=m.txt"]);
    }
}
