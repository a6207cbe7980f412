//! The examples of lattice models.

use crate::support::{Folder, close};

fn life(pattern: impl AsRef<[u8]>, rounds: u32) -> crate::support::Ran {
    Folder::example("life")
        .write("p", pattern)
        .run(&format!("run life --set pattern=p --set rounds={rounds} --json"))
}

#[test]
fn life_gives_the_known_populations() {
    let population =
        |pattern: &str, rounds| life(pattern, rounds).json()["result"]["population"].clone();
    assert_eq!(Folder::example("life").run("run life --json").json()["result"]["population"], 116);
    assert_eq!(
        population("#N Acorn\nx = 7, y = 3, rule = B3/S23\nbo5b$3bo3b$\n2o2b3o!", 5206),
        633
    );
    assert_eq!(life("x=8,y=3,rule=23/3\n6bob$2o6b$bo3b3o!", 999).json()["rounds"], 130);
    // The replicator doubles each of the eight copies of a cell.
    assert_eq!(population("x = 1, y = 1, rule = b1357s1357\no!", 9), 64);
}

#[test]
fn a_pattern_is_read_as_people_save_it_or_refused() {
    for (form, bytes) in
        crate::support::saved_forms("#C A glider\nx = 3, y = 3, rule = B3/S23\nbo$2bo$\n3o!\n")
    {
        assert_eq!(life(bytes, 8).json()["result"]["population"], 5, "{form}");
    }
    life("x = 1, y = 1, rule = B3/S23:T9,9\no!", 1).fails(2, &["p:1", "no edge"]);
    for glider in [
        "!Name: Glider\r\n.O\r\n..O\r\nOOO\r\n",
        ".*.\n..*\n***",
        "x = 3, y = 3\nbo$2bo$3o\n",
        "bo$2bo$3o",
    ] {
        assert_eq!(life(glider, 8).json()["result"]["population"], 5, "{glider}");
    }
    assert_eq!(life("!Two rows apart\nOOO\n\n\n\nOOO", 9).json()["result"]["population"], 6);
    life("!Name: Glider\n.O.\n..X", 1).fails(2, &["p:3:1", "plaintext"]);
    life("x = 2, y = 1 rule = B2/S\n2o!", 1).fails(2, &["lacks a comma"]);
    for header in ["X = 2, Y = 1, Rule = B2/S", "x = 2, y = 1, B2/S"] {
        assert_eq!(life(format!("{header}\n2o!"), 3).json()["result"]["population"], 8);
    }
    life("x = 3, y = 3\nbo$2bo", 1).fails(2, &["cut short"]);
    life("bo$2bo$3", 1).fails(2, &["cut short"]);
    life("bo$\n2bq!", 1).fails(2, &["p:2:3", "not RLE"]);
    life("99999999999999999999o!", 1).fails(2, &["32,768"]);
}

#[test]
fn schelling_s_town_settles() {
    let outcome = Folder::example("schelling")
        .run("run schelling --set samples=4 --set report_at=[0] --json")
        .json();
    let (first, last) = (&outcome["reports"][0]["result"]["stats"], &outcome["result"]["stats"]);
    // Away from the walls an agent has Binomial(24, 0.4) of its own, and 81% have eight or more.
    assert!(close(&first["content"]["mean"], 6130.0, 120.0), "{first}");
    assert!(close(&last["content"]["mean"], 7996.0, 8.0), "{last}");
}

/// How many are content after each round, when everyone in turn counts their neighbours.
fn plain_schelling(seed: u64, (side, agents): (i32, usize), rounds: usize) -> Vec<f64> {
    let mut draws =
        (0u64..).map(|draw| xxhash_rust::xxh3::xxh3_64_with_seed(&draw.to_le_bytes(), seed));
    let mut cells: Vec<(i32, i32)> =
        (0..side * side).map(|cell| (cell % side, cell / side)).collect();
    cells.sort_by_cached_key(|_| draws.next());
    let is_content = |cells: &[(i32, i32)], agent: usize| {
        let is_near = |&other: &usize| {
            cells[agent].0.abs_diff(cells[other].0).max(cells[agent].1.abs_diff(cells[other].1))
                <= 2
        };
        (agent % 2..agents).step_by(2).filter(is_near).count() > 8
    };
    let round = |_| {
        let mut turns: Vec<usize> = (0..agents).collect();
        turns.sort_by_cached_key(|_| draws.next());
        for agent in turns {
            if !is_content(&cells, agent) {
                let empty = agents + draws.next().unwrap() as usize % (cells.len() - agents);
                cells.swap(agent, empty);
            }
        }
        (0..agents).filter(|&agent| is_content(&cells, agent)).count() as f64
    };
    (0..rounds).map(round).collect()
}

#[test]
fn schelling_behaves_like_a_plain_version() {
    let plain: Vec<_> = (0..400).map(|seed| plain_schelling(seed, (16, 200), 4)).collect();
    let flags =
        "--set side=16 --set agents=200 --set samples=400 --set rounds=4 --set report_at=[1,2,3,4]";
    let outcome = Folder::example("schelling").run(&format!("run schelling --json {flags}")).json();
    for round in 0..4 {
        let own = &outcome["reports"][round]["result"]["stats"]["content"];
        let mean = plain.iter().map(|counts| counts[round]).sum::<f64>() / 400.0;
        let error = own["sd"].as_f64().unwrap() * f64::sqrt(2.0 / 400.0);
        assert!(close(&own["mean"], mean, 3.5 * error), "{mean} against {own}");
    }
}

/// The figures are means and standard deviations over 40 seeds of the comparison's Mesa model.
#[test]
fn wolves_and_sheep_follow_mesa_s_curves() {
    let folder = Folder::example("wolf_sheep");
    let outcome = folder
        .run("run wolf_sheep --set samples=10 --set rounds=50 --set report_at=[5,10,20,50] --json")
        .json();
    let mesa = [
        [(3027.2, 70.2), (909.7, 34.0), (4863.6, 68.1)],
        [(4054.1, 134.2), (1167.1, 64.7), (2973.0, 101.5)],
        [(2798.8, 101.4), (1921.4, 91.7), (4229.9, 108.8)],
        [(2368.1, 158.8), (2263.6, 157.8), (4744.5, 169.4)],
    ];
    assert_eq!(outcome["reports"].as_array().unwrap().len(), mesa.len());
    for (report, mesa) in outcome["reports"].as_array().unwrap().iter().zip(mesa) {
        for (name, (mean, sd)) in ["sheep", "wolves", "grass"].into_iter().zip(mesa) {
            let own = &report["result"]["stats"][name]["mean"];
            assert!(
                close(own, mean, 3.5 * sd * f64::sqrt(1.0 / 10.0 + 1.0 / 40.0)),
                "{name} {own} in {report}"
            );
        }
    }
}

#[test]
fn the_examples_resume_to_the_same_bytes() {
    for model in ["life", "schelling", "wolf_sheep"] {
        let folder = Folder::example(model);
        let whole = folder
            .run(&format!("run {model} --set rounds=9 --json --agents a.csv --image a.png"))
            .ok();
        folder.run(&format!("run {model} --set rounds=5 --checkpoint c")).ok();
        assert_eq!(
            folder.run("resume c --set rounds=9 --json --agents b.csv --image b.png").ok(),
            whole
        );
        assert!(
            folder.read("a.csv") == folder.read("b.csv")
                && folder.bytes("a.png") == folder.bytes("b.png")
        );
    }
}
