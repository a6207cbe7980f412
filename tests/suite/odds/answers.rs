//! Means, reports by round, long-run shares, and the draws that games need.

use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use spinney::prelude::*;

use super::with_and_without_shortcuts;
use crate::extending::{Edit, from_nothing};
use crate::support::{Folder, assert_mentions, close, open};

#[derive(Resource, Default, Serialize, Deserialize)]
struct Held(Vec<i64>);

/// The exact result of one round, which holds what `draw` gives.
fn one_draw(draw: fn(&mut Draws) -> Vec<i64>) -> Result<spinney::Outcome, Error> {
    spinney::run(&from_nothing(&["mode=exact"], move |plan| {
        plan.insert(Held::default()).state::<Held>().finish_when(|| true);
        plan.add(Stage::Move, move |mut held: ResMut<Held>, chance: Res<Chance>| {
            held.0 = draw(&mut chance.shared("draw"));
        })
        .stateless();
        plan.result("held", |held: Res<Held>| held.0.clone());
    }))
}

#[test]
fn pools_faces_and_decks_have_their_odds() {
    let pool = one_draw(|draws| draws.pool(3, 6).into_iter().map(i64::from).collect()).unwrap();
    assert_eq!(pool.states, Some(1 + 56));
    let means = json!({ "held.1": 119.0 / 24.0, "held.2": 3.5, "held.3": 49.0 / 24.0 });
    assert_eq!(pool.result["mean"], means);

    let fudge = one_draw(|draws| vec![draws.dice_with(4, &[-1, 0, 1])]).unwrap().result;
    assert_eq!(fudge["distribution"]["held.1"][4], json!([0, 19.0 / 81.0]));
    assert_eq!(fudge["mean"]["held.1"], 0.0);

    let bag = one_draw(|draws| {
        let mut bag = vec![1, 5, 1, 1];
        Vec::from_iter(std::iter::from_fn(|| draws.deal(&mut bag)))
    });
    assert_eq!(bag.as_ref().unwrap().states, Some(1 + 4));
    assert_eq!(bag.unwrap().result["distribution"]["held.4"], json!([[1, 0.75], [5, 0.25]]));
}

#[test]
fn a_large_shuffle_is_refused_at_once() {
    let error = one_draw(|draws| {
        let mut deck = Vec::from_iter(0..52);
        draws.shuffle(&mut deck);
        deck
    });
    assert_mentions(&format!("{:?}", error.unwrap_err()), &["shuffled 52 items", "`deal`"]);
}

#[derive(Resource, Serialize, Deserialize)]
struct Token(u64);

fn coin_race(plan: &mut Plan) {
    plan.insert(Token(0)).state::<Token>().finish_when(|token: Res<Token>| token.0 == 2);
    plan.add(Stage::Move, |mut token: ResMut<Token>, chance: Res<Chance>| {
        token.0 += chance.shared("coin").below(2) as u64;
    });
    plan.result("at", |token: Res<Token>| token.0).result("when", |round: Res<Round>| round.get());
}

#[test]
fn a_report_covers_running_and_finished_games() {
    let run = |more| spinney::run(&from_nothing(&["mode=exact", more], coin_race)).unwrap();
    let outcome = run("report_at=[0, 3, 1000000000]");
    assert_eq!(outcome.result, run("report_at=[]").result);
    let [start, third, last] = [0, 1, 2].map(|place| &outcome.reports[place].result);
    assert_eq!(start["distribution"]["at"], json!([[0, 1.0]]));
    assert_eq!(third["distribution"]["at"], json!([[0, 0.125], [1, 0.375], [2, 0.5]]));
    assert_eq!(
        (&third["mean"], &third["unresolved"]),
        (&json!({ "at": 1.375, "when": 2.75 }), &json!(0.5))
    );
    assert!(close(&last["mean"]["when"], 4.0, 1e-9));
    with_and_without_shortcuts(open("ladders", &["mode=exact", "players=1", "report_at=[9]"]));
}

#[test]
fn a_report_that_is_too_large_costs_only_itself() {
    let flags = "--set mode=exact --set players=4 --set report_at=[1,30] --set max_states=1000";
    let ran = Folder::new().run(&format!("run ladders {flags} --json"));
    assert_mentions(&ran.stderr, &["no report from round 30 on", "1000 states"]);
    assert_eq!(ran.json()["reports"].as_array().unwrap().len(), 1);
}

/// A token goes on round four squares by one or two, and from the last to the second.
fn tour(plan: &mut Plan) {
    plan.insert(Token(4)).state::<Token>().tally::<Token>("squares", 5);
    plan.add(
        Stage::Move,
        |mut token: ResMut<Token>, chance: Res<Chance>, mut seen: ResMut<Tally<Token>>| {
            seen.add(token.0 as usize);
            token.0 = [0, 1, 2, 1][(token.0 + chance.shared("die").dice(1, 2)) as usize % 4];
        },
    );
}

#[test]
fn a_game_with_no_end_has_long_run_shares() {
    let result = spinney::run(&from_nothing(&["mode=exact"], tour)).unwrap().result;
    assert_eq!(result["long_run"]["squares"], json!([1.0 / 6.0, 0.5, 1.0 / 3.0, 0.0, 0.0]));
    let short = from_nothing(&["mode=exact", "rounds=5"], tour);
    assert!(spinney::run(&short).unwrap().result.get("long_run").is_none());
    assert_mentions(&short.notes().concat(), &["no `long_run` shares", "raise `rounds`"]);
}

#[test]
fn state_that_changes_behind_a_lock_is_still_followed() {
    #[derive(Resource, Default, Serialize, Deserialize)]
    struct Heads(Mutex<u64>);
    let locked: Edit = |plan| {
        plan.insert(Heads::default()).state::<Heads>();
        plan.add(Stage::Move, |heads: Res<Heads>, chance: Res<Chance>| {
            *heads.0.lock().unwrap() += chance.shared("coin").below(2) as u64;
        });
        plan.finish_when(|heads: Res<Heads>| *heads.0.lock().unwrap() >= 3);
    };
    let result = spinney::run(&from_nothing(&["mode=exact"], locked)).unwrap().result;
    assert!(close(&result["mean_rounds"], 6.0, 1e-9));
}

const ONE_TURN: &str =
    "model = 'pig'\nmode = 'exact'\nreport_at = [1]\n[params]\nholds = [20]\none_turn = true\n";

#[test]
fn expectations_take_means_and_fractions() {
    let run = |expected: &str| {
        let text =
            format!("{ONE_TURN}[expect]\nat.1.unresolved = '5/6'\nmean.best_score = {expected}");
        Folder::example("pig").write("s.toml", text).run("run s.toml")
    };
    assert_mentions(&run("'492303203/60466176'").ok(), &["best_score", "8.14179489373"]);
    run("{ value = '57/7', within = 0.01 }").ok();
    run("'-492303203/60466176'").fails(1, &["expected `mean.best_score`"]);
    run("'1/0'").fails(1, &["expected `mean.best_score`"]);
}

#[test]
fn an_exact_sweep_has_the_means_of_a_model_s_fields() {
    let folder = Folder::example("pig");
    folder
        .write("s.toml", format!("{ONE_TURN}[sweep]\nholds.1 = [1, 20]"))
        .run("sweep s.toml --out out")
        .ok();
    let rows = folder.table("out/results.csv");
    let cell = |row: usize, name: &str| Value::from(rows[row][name].parse::<f64>().unwrap());
    assert!(close(&cell(0, "at.1.mean.best_score"), 10.0 / 3.0, 1e-12));
    assert!(close(&cell(1, "mean.best_score"), 492_303_203.0 / 60_466_176.0, 1e-12));
}

#[test]
fn sampling_says_whether_unfinished_games_are_stuck() {
    let notes =
        |more: &str| Folder::new().run(&format!("run ladders --set samples=500 {more}")).stderr;
    assert_mentions(
        &notes("--set rolls_per_turn=2 --set players=1 --set rounds=20000"),
        &["look stuck", "`rounds = 1000`"],
    );
    assert_mentions(&notes("--set rounds=40"), &["may need more", "`rounds = 1000`"]);
    assert_eq!(notes(""), "");
}
