//! The examples' known values, and what the command line makes of them.

use serde_json::{Value, json};

use crate::support::{Folder, assert_mentions, close};

fn json_of(example: &str, flags: &str) -> Value {
    Folder::example(example).run(&format!("run {example} --json {flags}")).json()
}

/// Checks a value to within the bound that it comes with, and the last digit that is known.
#[track_caller]
fn assert_value(outcome: &Value, known: f64, within: f64) {
    let (best, bound) =
        (&outcome["best_play"], outcome["best_play"]["error_bound"].as_f64().unwrap());
    assert!(bound < 1e-10 && close(&best["value"], known, bound + within), "{best}");
}

#[test]
fn shut_the_box_has_its_known_odds() {
    for (one_die_at, known) in [(0, 466473281.0 / 6530347008.0), (6, 956177159.0 / 9795520512.0)] {
        let outcome =
            json_of("shut_the_box", &format!("--set mode=exact --set one_die_at={one_die_at}"));
        assert_value(&outcome, known, 0.0);
        assert!(close(&outcome["result"]["mean"]["shut"], known, 1e-16));
    }
}

#[test]
fn ur_has_its_known_odds() {
    let outcome = json_of("ur", "--set mode=exact");
    assert_value(&outcome, 0.5185729075, 5e-11);
    assert!(close(&outcome["result"]["win_probability"][0], 0.5185729075, 1e-10));
}

#[test]
fn yahtzee_s_last_turn_has_its_known_means() {
    assert_value(&json_of("yahtzee", r#"--set open=["Chance"]"#), 70.0 / 3.0, 1e-14);
    assert_value(
        &json_of("yahtzee", r#"--set open=["FiveAlike"]"#),
        50.0 * 347897.0 / 7558272.0,
        1e-14,
    );
}

#[test]
fn the_smallest_board_of_tiles_has_its_known_odds() {
    let outcome = json_of("tiles", "--set side=2 --set goal=16 --set mode=exact");
    assert_value(&outcome, 0.96251125375, 5e-12);
    assert!(close(&outcome["result"]["mean"]["won"], 0.96251125375, 5e-12));
}

#[test]
fn a_profile_shows_each_search() {
    let (folder, flags) = (Folder::example("best_pig"), "--set target=12 --set mode=exact");
    let profile = folder.run(&format!("profile best_pig {flags} --json")).json();
    let (best, odds) = (&profile["searches"][0], &profile["searches"][1]);
    assert_eq!((&best["name"], &odds["name"]), (&json!("best play"), &json!("exact odds")));
    assert_eq!(best["states"], json_of("best_pig", flags)["best_play"]["states"]);
    assert_eq!(odds["states"], profile["states"]);
    assert!(best["exploring_seconds"].as_f64() > Some(0.0));
    let text = folder.run("profile best_pig --set target=12").ok();
    assert_mentions(&text, &["best play", "exploring", "solving", &best["states"].to_string()]);
}

/// The first player's chance in Pig, by plain value iteration.
fn pig_by_hand(target: usize) -> f64 {
    let mut wins = vec![vec![vec![0.5; target]; target]; target];
    for _ in 0..300 {
        for (own, other) in (0..target).flat_map(|own| (0..target).map(move |other| (own, other))) {
            for total in (0..target - own).rev() {
                let after = |face| {
                    if own + total + face >= target { 1.0 } else { wins[own][other][total + face] }
                };
                let roll = (1.0 - wins[other][own][0] + (2..=6).map(after).sum::<f64>()) / 6.0;
                let hold = if total > 0 { 1.0 - wins[other][own + total][0] } else { 0.0 };
                wins[own][other][total] = roll.max(hold);
            }
        }
    }
    wins[0][0][0]
}

#[test]
fn pig_equals_a_plain_solver_and_its_samples_agree_with_exact_odds() {
    assert_value(&json_of("best_pig", "--set target=25"), pig_by_hand(25), 1e-14);
    for policy in ["best", r#"["best","hold_20"]"#, r#"["random","best"]"#] {
        let result = |flags| {
            json_of("best_pig", &format!("--set target=25 --set policy={policy} {flags}"))["result"]
                .clone()
        };
        let (exact, sampled) = (result("--set mode=exact"), result("--set samples=20000"));
        assert!(close(
            &sampled["win_probability"][0],
            exact["win_probability"][0].as_f64().unwrap(),
            0.012
        ));
        assert_eq!(result("--set samples=1000"), result("--set samples=1000 --no-shortcuts"));
    }
}

#[test]
fn a_position_gets_advice() {
    let folder = Folder::example("best_pig");
    let flags = "run best_pig --set target=30 --set scores=[0,29] --set total=21";
    let advice = &folder.run(&format!("{flags} --json")).json()["best_play"]["advice"];
    assert_eq!(advice[0]["position"], json!({ "own": 0, "other": 29, "total": 21 }));
    assert_eq!((&advice[0]["best"], advice.as_array().unwrap().len()), (&json!("Roll"), 1));
    assert_mentions(&folder.run(flags).ok(), &["Advice for seat 1: own 0, other 29, total 21"]);

    let advice = &json_of("shut_the_box", "--set open=[1,2,3,7]")["best_play"]["advice"];
    let rolls =
        Vec::from_iter(advice.as_array().unwrap().iter().map(|own| &own["position"]["roll"]));
    assert_eq!(json!(rolls), json!([3, 10]));
}

#[test]
fn the_text_and_the_report_say_how_much_skill_matters() {
    let folder = Folder::example("best_pig");
    let chance = |policy: &str| {
        let odds =
            json_of("best_pig", &format!("--set target=12 --set mode=exact --set policy={policy}"));
        format!(
            "{:.5}",
            (odds["result"]["win_probability"][0].as_f64().unwrap() * 1e5).floor() / 1e5
        )
    };
    let text = folder.run("run best_pig --set target=12 --report r.html").ok();
    for shown in [text, folder.read("r.html")] {
        assert_mentions(
            &shown,
            &[&chance(r#"["best","random"]"#), &chance(r#"["random","best"]"#)],
        );
        assert_mentions(
            &shown,
            &[
                "takes the other seat to play best",
                "edge over seat 2",
                "Never right where the choice matters: Hold.",
            ],
        );
    }
}

#[test]
fn the_table_of_choices_has_each_option() {
    let folder = Folder::example("shut_the_box");
    folder
        .run("run shut_the_box --set tiles=3 --set sides=3 --set policy=random --choices c.csv")
        .ok();
    let rows = folder.table("c.csv");
    let own =
        rows.iter().filter(|row| row["position.open"] == "[1,2,3]" && row["position.roll"] == "3");
    let options = Vec::from_iter(
        own.map(|row| (&*row["option"], row["value"].parse::<f64>().unwrap(), &*row["best"])),
    );
    // Either leaves 3 to be rolled, but 1 and 2 cannot be shut one at a time with two dice.
    assert_eq!(
        Vec::from_iter(options.iter().map(|own| (own.0, own.2))),
        [("[3]", "true"), ("[1,2]", "false")]
    );
    assert!(rows.iter().any(|row| row["best"] == "false" && row["as_good"] == "true"));
    assert!(options.iter().all(|own| (own.1 - 2.0 / 9.0).abs() < 1e-14));
    folder.run("run shut_the_box --choices c.png").fails(2, &["csv"]);
}

#[test]
fn best_play_is_swept_resumed_and_conforms() {
    let folder = Folder::example("best_pig");
    let small = "best_pig --set target=12";
    let policies = r#"--set sweep.policy=["best",["best","random"]]"#;
    folder
        .run(&format!(
            "sweep best_pig --set sweep.target=[8,12] {policies} --set mode=exact --out s"
        ))
        .ok();
    let wins: f64 = folder.table("s/results.csv")[2]["win_probability.1"].parse().unwrap();
    assert!((wins - pig_by_hand(12)).abs() < 1e-11);
    folder.run(&format!("sweep {small} {policies} --set samples=5 --out t")).ok();
    let fourth = folder.run(&format!("run {small} --set replicate=3 --json")).json();
    assert_eq!(folder.table("t/results.csv")[3]["rounds"], fourth["rounds"].to_string());

    folder.run(&format!("run {small} --set rounds=2 --checkpoint c")).ok();
    let resumed = folder.run("resume c --set rounds=1000 --json").json();
    assert_eq!(resumed, folder.run(&format!("run {small} --json")).json());
    folder.run(&format!("conform {small}")).ok();
    Folder::example("shut_the_box").run("conform shut_the_box --set tiles=6").ok();
    Folder::example("ur").run("conform ur --set pieces=1 --set samples=500").ok();
}
