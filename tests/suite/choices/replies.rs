//! The best reply to fixed policies, and rewards.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use spinney::Outcome;
use spinney::prelude::*;

use crate::extending::{Blank, from_nothing};
use crate::support::{Folder, assert_mentions, close};

/// Each of three seats in turn names a face, and the first to name that of the die wins.
fn guessing(policy: &str) -> Result<Outcome, Error> {
    #[derive(Resource, Serialize, Deserialize)]
    struct Winner(Option<usize>);

    fn play(mut winner: ResMut<Winner>, chance: Res<Chance>) {
        let (mut draws, mut named) = (chance.shared("turn"), Vec::<usize>::new());
        for seat in 1..=3 {
            named.extend(draws.choose(seat, &named, &[0, 1, 2, 3]));
        }
        let face = draws.weighted(&[4.0, 3.0, 2.0, 1.0]);
        winner.0 = named.iter().position(|&own| own == face).map(|place| place + 1);
    }

    spinney::run(&from_nothing(&["mode=exact", &format!("policy={policy}")], |plan| {
        plan.insert(Winner(None)).state::<Winner>().add(Stage::Move, play).finish_when(|| true);
        plan.winner(3, |winner: Res<Winner>| winner.0);
        plan.policy("next", |named: &Vec<usize>, _: &[usize]| named.len());
    }))
}

#[test]
fn any_of_three_seats_can_reply() {
    // After two guesses at random, the best free face is 0 in 9 cases of 16, 1 in 5, and 2 in 2.
    let against_chance = (9.0 * 0.4 + 5.0 * 0.3 + 2.0 * 0.2) / 16.0;
    for (policy, seat, known) in [
        ("['best_reply', 'next', 'random']", 1, 0.4),
        ("['next', 'best_reply', 'next']", 2, 0.3),
        ("['next', 'next', 'best_reply']", 3, 0.2),
        ("['random', 'random', 'best_reply']", 3, against_chance),
    ] {
        let outcome = guessing(policy).unwrap();
        assert!(close(&outcome.result["win_probability"][seat - 1], known, 1e-15), "{policy}");
        assert!((outcome.best_play.unwrap().value - known).abs() < 1e-14, "{policy}");
    }
}

#[test]
fn only_one_seat_replies() {
    for policy in
        ["best_reply", "['best_reply', 'best_reply', 'next']", "['best_reply', 'best', 'next']"]
    {
        assert_mentions(&guessing(policy).unwrap_err().to_string(), &["for one seat"]);
    }
    let best = guessing("['best', 'next', 'next']").unwrap_err().to_string();
    assert_mentions(&best, &["one seat or two"]);
}

/// The chance of the first player in Pig against one who holds at 20, by plain value iteration.
fn reply_by_hand(target: usize) -> f64 {
    // By the seat with the die, each seat's score, and the turn's total.
    let mut wins = vec![vec![vec![vec![0.5; target]; target]; target]; 2];
    for _ in 0..300 {
        for (seat, one, two) in (0..2 * target * target)
            .map(|place| (place % 2, place / 2 % target, place / 2 / target))
        {
            let own = [one, two][seat];
            for total in (0..target - own).rev() {
                let after = |face: usize| match own + total + face >= target {
                    true => (1 - seat) as f64,
                    false => wins[seat][one][two][total + face],
                };
                let roll = (wins[1 - seat][one][two][0] + (2..=6).map(after).sum::<f64>()) / 6.0;
                wins[seat][one][two][total] = match (seat, total) {
                    (0, 1..) => roll.max(wins[1][one + total][two][0]),
                    (1, 20..) => wins[0][one][two + total][0],
                    _ => roll,
                };
            }
        }
    }
    wins[0][0][0][0]
}

#[test]
fn each_opponent_of_a_sweep_gets_its_own_reply() {
    let folder = Folder::example("best_pig");
    let policies = r#"[["best_reply","random"],["best_reply","hold_20"],["best","hold_20"]]"#;
    let flags = "--set target=25 --set mode=exact";
    folder.run(&format!("sweep best_pig {flags} --set sweep.policy={policies} --out s")).ok();
    let rows = folder.table("s/results.csv");
    let wins = |row: usize| rows[row]["win_probability.1"].parse::<f64>().unwrap();
    assert!((wins(1) - reply_by_hand(25)).abs() < 1e-11);
    assert!(wins(1) > wins(2) + 1e-4);
    let alone = format!(r#"run best_pig {flags} --set policy=["best_reply","random"] --json"#);
    assert!(close(&folder.run(&alone).json()["result"]["win_probability"][0], wins(0), 1e-15));
}

/// In each of two rounds, takes 1 for sure, or a toss for 5 or a loss of 1.
fn earning(overrides: &[&str], is_most: bool) -> Value {
    #[derive(Resource, Serialize, Deserialize)]
    struct Left(u32);

    fn play(mut left: ResMut<Left>, mut reward: ResMut<Reward>, chance: Res<Chance>) {
        let mut draws = chance.shared("turn");
        match draws.choose(1, &left.0, &["sure", "toss"]) {
            Some(&"sure") => reward.add(1),
            _ => reward.add(if draws.flip(0.5) { 5 } else { -1 }),
        }
        left.0 -= 1;
    }

    let scenario = from_nothing(overrides, move |plan| {
        plan.insert(Left(2)).state::<Left>().add(Stage::Move, play);
        plan.finish_when(|left: Res<Left>| left.0 == 0);
        if is_most {
            plan.maximise("pay")
        } else {
            plan.minimise("pay")
        };
    });
    serde_json::json!(spinney::run(&scenario).unwrap())
}

/// A game in which the player may wait for ever, or quit and get `AMOUNT`.
fn quitting<const AMOUNT: i32>(overrides: &[&str], aim: fn(&mut Plan) -> &mut Plan) -> Scenario {
    #[derive(Resource, Serialize, Deserialize)]
    struct HasQuit(bool);

    let play = |mut has_quit: ResMut<HasQuit>, mut reward: ResMut<Reward>, chance: Res<Chance>| {
        has_quit.0 = chance.shared("turn").choose(1, &(), &[false, true]) == Some(&true);
        reward.add(if has_quit.0 { AMOUNT } else { 0 });
    };
    from_nothing(overrides, move |plan| {
        plan.insert(HasQuit(false)).state::<HasQuit>().add(Stage::Move, play);
        aim(plan.finish_when(|has_quit: Res<HasQuit>| has_quit.0));
    })
}

#[test]
fn a_lone_player_does_not_stall_to_avoid_a_cost() {
    for policy in ["policy=best", "policy=['best_reply']"] {
        let pay = |scenario| spinney::run(&scenario).unwrap().result["pay"].clone();
        assert_eq!(pay(quitting::<5>(&[policy, "rounds=9"], |plan| plan.minimise("pay"))), 5);
        assert_eq!(pay(quitting::<-5>(&[policy, "rounds=9"], |plan| plan.maximise("pay"))), -5);
    }
}

#[test]
fn a_reward_needs_a_name_of_its_own() {
    for mode in ["mode=run", "samples=3", "mode=exact"] {
        let refusal = |aim| spinney::run(&quitting::<5>(&[mode], aim)).unwrap_err().to_string();
        assert_mentions(&refusal(|plan| plan), &["`Reward`", "no name"]);
        for message in [
            refusal(|plan| plan.minimise("rounds")),
            refusal(|plan| plan.minimise("pay").result("pay", || 1)),
            refusal(|plan| plan.minimise("pay").tally::<u8>("pay", 2)),
        ] {
            assert_mentions(&message, &["`Reward`", "is taken"]);
        }
    }
}

fn trade(mut reward: ResMut<Reward>, chance: Res<Chance>) {
    reward.add(-1_000_000_000);
    reward.add(1_000_000_000 + i32::from(chance.shared("luck").below(3) == 0));
}

#[test]
fn a_sweep_has_one_column_for_a_reward() {
    let registry = Registry::default().with::<Blank>().extend("blank", |plan| {
        plan.add(Stage::Move, trade).finish_when(|| true).maximise("pay");
    });
    let folder = Folder::new();
    let mut request = spinney::job::Sweep { out: folder.path().to_owned(), ..Default::default() };
    request.selection.scenario = "blank".to_owned();
    request.selection.set = ["sweep.seed=[1]", "samples=600"].map(String::from).into();
    spinney::job::Job::default().sweep(&registry, &request).unwrap();
    let rows = folder.table("results.csv");
    let sum: f64 = rows.iter().map(|row| row["pay"].parse::<f64>().unwrap()).sum();
    let sample = Scenario::open(&registry, "blank", &["seed=1", "samples=600"]).unwrap();
    assert_eq!(spinney::run(&sample).unwrap().result["pay"], sum / 600.0);
}

#[test]
fn gains_and_losses_that_nearly_cancel_keep_their_digits() {
    let scenario = from_nothing(&["mode=exact"], |plan| {
        plan.add(Stage::Move, trade).finish_when(|| true).maximise("pay");
    });
    assert!(close(&spinney::run(&scenario).unwrap().result["pay"], 1.0 / 3.0, 1e-16));
}

#[test]
fn a_reward_is_sought_and_reported_in_every_mode() {
    for (is_most, known) in [(true, 4.0), (false, 2.0)] {
        let exact = earning(&["policy=best", "mode=exact"], is_most);
        assert!(close(&exact["best_play"]["value"], known, 1e-14));
        assert_eq!(exact["result"]["pay"], known);
    }
    assert_eq!(earning(&["policy=best"], false)["result"]["pay"], 2);
    assert_eq!(earning(&["policy=random", "mode=exact"], true)["result"]["pay"], 3.0);
    assert!(close(&earning(&["policy=best", "samples=4000"], true)["result"]["pay"], 4.0, 0.3));
}
