//! Exact mode follows the draws of set-up, and counts its tallies once.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use spinney::prelude::*;

use super::from_nothing;
use crate::support::{assert_fails, close, on_threads, result_of};

#[derive(Resource, Default, Serialize, Deserialize)]
struct Game {
    turn: usize,
    winner: Option<usize>,
}

/// The first to roll a six wins.
fn race(plan: &mut Plan) -> &mut Plan {
    fn roll(mut game: ResMut<Game>, chance: Res<Chance>) {
        match chance.shared("die").dice(1, 6) {
            6 => game.winner = Some(game.turn + 1),
            _ => game.turn = 1 - game.turn,
        }
    }
    plan.insert(Game::default()).state::<Game>().add(Stage::Move, roll);
    plan.finish_when(|game: Res<Game>| game.winner.is_some());
    plan.winner(2, |game: Res<Game>| game.winner)
}

fn exact(build: fn(&mut Plan)) -> Scenario {
    from_nothing(&["mode=exact", "report_at=[0]"], build)
}

#[test]
fn a_toss_for_the_first_turn_makes_a_race_fair() {
    let scenario = exact(|plan| {
        race(plan).tally::<Game>("first", 2).result("turn", |game: Res<Game>| game.turn);
        plan.setup(
            |mut game: ResMut<Game>, mut first: ResMut<Tally<Game>>, chance: Res<Chance>| {
                game.turn = chance.shared("toss").below(2);
                first.add(game.turn);
            },
        );
    });
    let outcome = spinney::run(&scenario).unwrap();
    assert!((0..2).all(|seat| close(&outcome.result["win_probability"][seat], 0.5, 1e-11)));
    assert_eq!(outcome.result["first"], json!([0.5, 0.5]));
    assert_eq!(outcome.reports[0].result["mean"]["turn"], 0.5);
    assert_eq!(scenario.notes(), [""; 0]);
}

#[test]
fn set_up_may_draw_how_many_agents_there_are() {
    let scenario = exact(|plan| {
        plan.setup(|mut agents: Agents, chance: Res<Chance>| {
            (0..chance.shared("guests").dice(2, 2)).for_each(|_| agents.spawn(()));
        });
        plan.finish_when(|| true).result("guests", |all: Query<&AgentId>| all.count());
    });
    let result = spinney::run(&scenario).unwrap().result;
    assert_eq!(result["distribution"]["guests"], json!([[2, 0.25], [3, 0.5], [4, 0.25]]));
}

#[test]
fn a_crowd_that_is_placed_at_random_has_the_mean_of_its_places() {
    let rounds = |more: [&str; 2]| {
        let result =
            result_of("evacuation", &[&["mode=exact", "sensitivity=2"], &more[..]].concat());
        result["mean_rounds"].as_f64().unwrap()
    };
    let each = ["grid=P..E", "grid=.P.E", "grid=..PE"].map(|grid| rounds([grid, "crowd=0"]));
    assert!((rounds(["grid=...E", "crowd=1"]) - each.iter().sum::<f64>() / 3.0).abs() < 1e-9);
}

#[test]
fn draws_that_a_state_cannot_hold_are_refused() {
    #[derive(Resource)]
    struct Luck(bool);

    let unregistered = exact(|plan| {
        race(plan).insert(Luck(false)).setup(|mut luck: ResMut<Luck>, chance: Res<Chance>| {
            luck.0 = chance.shared("luck").flip(0.5);
        });
    });
    assert_fails(&unregistered, &["draws of set-up", "`Luck`", "plan.state"]);
    let until_lucky = exact(|plan| {
        race(plan).setup(|chance: Res<Chance>| {
            let mut draws = chance.shared("toss");
            while draws.below(6) == draws.below(6) {}
        });
    });
    assert_fails(&until_lucky, &["during set-up", "draws until it is lucky"]);
    let elves = ["mode=exact", "random={width=30,height=30,density=0.5}"];
    assert_fails(&crate::support::open("elves", &elves), &["draws of set-up", "sample"]);
}

#[test]
fn a_tally_of_set_up_counts_once_on_any_threads() {
    let turns = |threads| -> Value {
        let overrides = ["mode=exact", "again_on=[6]", "players=1", "report_at=[1]"];
        on_threads(threads, || result_of("ladders", &overrides))["turns"][0].clone()
    };
    assert!(close(&turns(1), 32.799362, 1e-6));
    assert_eq!(turns(1), turns(4));
}
