//! An agent's draws, which have no name.

use spinney::each::OneByOne;
use spinney::prelude::*;

use super::{Coins, Red, coins, result, room};
use crate::support::{close, sketch};

fn roll(mut all: Each<&mut Coins>) {
    all.at_once(|me, coins| coins.0 = coins.0 * 1000 + me.range(0..1000));
}

#[test]
fn they_are_the_same_in_every_release() {
    let build = |plan: &mut Plan| {
        _ = plan.spawn(3, |_| Coins(0)).add(Stage::Move, roll).result("coins", coins)
    };
    assert_eq!(
        result(build, &["seed=1", "rounds=2"])["coins"],
        serde_json::json!([670_097, 753_034, 639_166])
    );
}

#[test]
fn no_two_loops_get_the_same_and_another_system_does_not_shift_them() {
    fn twice(mut all: Each<&mut Coins>) {
        all.by_id(|me, coins| coins.0 = me.range(0..1000));
        all.at_once(|me, coins| coins.0 = coins.0 * 1000 + me.range(0..1000));
    }
    fn fidget(mut all: Each) {
        all.in_turn(|me, ()| _ = me.flip(0.5));
    }
    let rolled = |add: fn(&mut Plan) -> &mut Plan| -> Vec<i64> {
        let build =
            move |plan: &mut Plan| _ = add(plan.spawn(500, |_| Coins(0))).result("coins", coins);
        serde_json::from_value(result(build, &[])["coins"].clone()).unwrap()
    };
    let repeats = |all: Vec<i64>| all.iter().filter(|&&own| own / 1000 == own % 1000).count();
    assert!(repeats(rolled(|plan| plan.add(Stage::Move, twice))) < 5);
    assert!(repeats(rolled(|plan| plan.add(Stage::Move, roll).add(Stage::Move, roll))) < 5);
    assert_eq!(
        rolled(|plan| plan.add(Stage::Move, roll)),
        rolled(|plan| plan.add(Stage::Move, fidget).add(Stage::Move, roll))
    );
}

#[test]
fn those_of_a_report_follow_from_no_other_closures() {
    let reports = |has_a_rule: bool| {
        let build = move |plan: &mut Plan| {
            let draw = |mut all: EachView| all.map(|me, ()| me.range(0..1_000_000));
            plan.spawn(3, |_| ()).result("one", draw).result("other", draw);
            if has_a_rule {
                plan.add(Stage::Move, |mut all: Each| all.by_id(|me, ()| _ = me.flip(0.5)));
            }
        };
        result(build, &[])
    };
    assert_ne!(reports(false)["one"], reports(false)["other"]);
    assert_eq!(reports(false), reports(true));
}

#[test]
fn those_of_neighbouring_ids_and_draws_are_independent() {
    fn toss(mut all: Each<&mut Coins>) {
        all.at_once(|me, coins| coins.0 = 4 * me.range(0..4) + me.range(0..4));
    }
    let build = |plan: &mut Plan| {
        _ = plan.spawn(51_200, |_| Coins(0)).add(Stage::Move, toss).result("coins", coins)
    };
    let all: Vec<usize> = serde_json::from_value(result(build, &[])["coins"].clone()).unwrap();
    let mut counts = [0.0; 256];
    all.chunks(2).for_each(|pair| counts[16 * pair[0] + pair[1]] += 1.0);
    let chi_squared: f64 = counts.iter().map(|count| (count - 100.0f64).powi(2) / 100.0).sum();
    assert!((180.0..340.0).contains(&chi_squared), "{chi_squared}");
}

/// Agent 0 gives a coin to the one that `pick` finds, in each round.
fn gifts(agents: usize, pick: fn(&mut Me<&mut Coins, OneByOne>)) -> Vec<i64> {
    let give = move |mut all: Each<&mut Coins>| {
        all.by_id(|me, _| {
            (0..6000).for_each(|_| {
                if me.id().get() == 0 {
                    pick(me)
                }
            })
        });
    };
    let build = move |plan: &mut Plan| {
        room(plan, 1, Clash::Share).spawn(agents - 3, |_| Coins(0)).spawn(3, |_| (Coins(0), Red));
        plan.add(Stage::Move, give).result("coins", coins);
    };
    serde_json::from_value(result(build, &[])["coins"].clone()).unwrap()
}

#[test]
fn each_is_picked_as_often_in_a_small_group_and_in_a_crowd() {
    macro_rules! give {
        ($me:ident, $near:expr) => {
            |$me| {
                let other = $near.pick().unwrap();
                $me.get_mut(other).0 += 1;
            }
        };
    }
    for agents in [5, 61] {
        let cases = [
            (gifts(agents, give!(me, me.near(Here))), agents - 1),
            (gifts(agents, give!(me, me.near(Anywhere))), agents - 1),
            (gifts(agents, give!(me, me.near(Here).of::<Red>())), 3),
            (gifts(agents, give!(me, me.near(Anywhere).of::<Red>())), 3),
        ];
        for (coins, among) in cases {
            let (others, picked, mean) =
                (&coins[..agents - among], &coins[agents - among..], 6000.0 / among as f64);
            assert!(others.iter().all(|&coins| coins == 0));
            assert!(
                picked.iter().all(|&coins| (coins as f64 - mean).abs() < 4.5 * mean.sqrt()),
                "{coins:?}"
            );
        }
    }
}

#[test]
fn exact_mode_follows_orders_picks_and_cells() {
    // Of three agents in a random order, each robs another of all that it has.
    fn rob(mut all: Each<&mut Coins>) {
        all.in_turn(|me, coins| {
            let other = me.near(Anywhere).pick().unwrap();
            coins.0 += std::mem::take(&mut me.get_mut(other).0);
        });
    }
    let build = |plan: &mut Plan| {
        plan.spawn(3, |_| Coins(1)).add(Stage::Move, rob).finish_when(|| true);
        plan.result("one_has_all", |all: Query<&Coins>| all.iter().any(|coins| coins.0 == 3));
    };
    let mut count = 0;
    for picks in 0..8 {
        let mut coins = [1; 3];
        (0..3).for_each(|own| {
            coins[own] += std::mem::take(&mut coins[(own + 1 + (picks >> own) % 2) % 3])
        });
        count += u32::from(coins.contains(&3));
    }
    let odds = result(build, &["mode=exact"]);
    assert!(close(&odds["mean"]["one_has_all"], f64::from(count) / 8.0, 1e-12), "{odds}");

    // Two agents anywhere on 2×2 step along a side, and meet if they were two steps apart or none.
    fn step(mut all: Each) {
        all.at_once(|me, ()| {
            me.random_cell(VonNeumann(1)).into_iter().for_each(|cell| me.propose(cell))
        });
    }
    let build = |plan: &mut Plan| {
        room(plan, 2, Clash::Share).spawn(2, |_| ()).add(Stage::Propose, step).finish_when(|| true);
        plan.result("met", |mut all: EachView| all.count(|me, ()| me.near(Here).count() > 0) > 0);
    };
    assert!(close(&result(build, &["mode=exact"])["mean"]["met"], 0.25, 1e-12));
}

#[test]
fn best_play_answers_an_agents_choice() {
    fn gamble(mut all: Each<&mut Coins>) {
        all.at_once(|me, coins| {
            if me.choose(1, &coins.0, &["keep", "roll"]) == Some(&"roll") {
                coins.0 = me.range(1..=6);
            }
        });
    }
    let build = |plan: &mut Plan| {
        plan.spawn(1, |draws| Coins(draws.range(1..=6)))
            .add(Stage::Move, gamble)
            .finish_when(|| true);
        plan.result("coins", |all: Query<&Coins>| all.iter().map(|coins| coins.0).sum::<i64>())
            .maximise("coins");
    };
    let odds = spinney::run(&sketch(build, &["mode=exact", "policy=best"])).unwrap();
    assert!(close(&odds.result["mean"]["coins"], 4.25, 1e-12));
}
