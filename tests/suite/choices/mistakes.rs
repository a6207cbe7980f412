//! What a first draft of a game with choices can get wrong, and what it is told.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use spinney::Outcome;
use spinney::prelude::*;

use crate::support::assert_mentions;

/// An empty game of one round, for extensions to fill.
#[derive(Deserialize, JsonSchema)]
struct Bet {}

#[derive(Resource, Serialize, Deserialize)]
struct Gain(i32);

impl Model for Bet {
    const NAME: &'static str = "bet";

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.insert(Gain(0)).state::<Gain>().finish_when(|| true);
        plan.result("gain", |gain: Res<Gain>| gain.0);
        Ok(())
    }
}

fn open(edit: impl Fn(&mut Plan) + Send + Sync + 'static, overrides: &[&str]) -> Scenario {
    Scenario::open(&Registry::default().with::<Bet>().extend("bet", edit), "bet", overrides)
        .unwrap()
}

fn best(edit: impl Fn(&mut Plan) + Send + Sync + 'static) -> Result<Outcome, Error> {
    spinney::run(&open(edit, &["policy=best", "mode=exact", "max_states=1000"]))
}

#[track_caller]
fn refuses(outcome: Result<Outcome, Error>, phrases: &[&str]) {
    assert_mentions(&outcome.unwrap_err().to_string(), phrases);
}

/// Calls a coin, either before or after it is tossed.
fn call<const IS_TOSSED: bool, const IS_SHOWN: bool>(chance: Res<Chance>, mut gain: ResMut<Gain>) {
    let toss = || chance.shared("coin").flip(0.25);
    let early = IS_TOSSED.then(toss);
    let called = chance.shared("call").choose(1, &early.filter(|_| IS_SHOWN), &[true, false]);
    gain.0 = (called == Some(&early.unwrap_or_else(toss))).into();
}

#[test]
fn a_choice_sees_the_draws_before_it_and_none_after() {
    let gain = |outcome: Result<Outcome, Error>| outcome.unwrap().result["mean"]["gain"].clone();
    assert_eq!(
        gain(best(|plan| _ = plan.add(Stage::Move, call::<false, false>).maximise("gain"))),
        0.75
    );
    assert_eq!(
        gain(best(|plan| _ = plan.add(Stage::Move, call::<false, false>).minimise("gain"))),
        0.25
    );
    assert_eq!(
        gain(best(|plan| _ = plan.add(Stage::Move, call::<true, true>).maximise("gain"))),
        1.0
    );
    let hidden = best(|plan| _ = plan.add(Stage::Move, call::<true, false>).maximise("gain"));
    refuses(hidden, &["no option is best in all of them"]);
}

#[test]
fn a_second_choice_in_a_round_sees_the_first_only_if_it_is_shown() {
    fn play<const IS_SHOWN: bool>(chance: Res<Chance>, mut gain: ResMut<Gain>) {
        let mut draws = chance.shared("hands");
        let one = *draws.choose(1, &(), &[1, 2, 3]).unwrap();
        let other = *draws.choose(2, &IS_SHOWN.then_some(one), &[1, 2, 3]).unwrap();
        gain.0 = if one == other { one } else { 10 };
    }
    let at_once = best(|plan| _ = plan.add(Stage::Move, play::<false>).maximise("gain"));
    refuses(at_once, &["seat 2", "simultaneous moves"]);
    let play = play::<true>;
    let edit = move |plan: &mut Plan| _ = plan.add(Stage::Move, play).maximise("gain");
    assert_eq!(best(edit).unwrap().result["mean"]["gain"], 3.0);
    let mut simulation = open(edit, &["policy=best"]).simulation().unwrap();
    simulation.step().unwrap();
    assert_eq!(simulation.result().unwrap()["gain"], 3);
}

#[test]
fn an_aim_that_reads_the_round_is_followed_round_by_round() {
    let edit = |plan: &mut Plan| {
        let step = |chance: Res<Chance>, mut gain: ResMut<Gain>| {
            gain.0 += chance.shared("step").choose(1, &(), &[2, 1]).unwrap();
        };
        plan.add(Stage::Move, step).finish_when(|gain: Res<Gain>| gain.0 >= 4);
        plan.result("length", |round: Res<Round>| round.get()).maximise("length");
    };
    assert_eq!(best(edit).unwrap().result["mean"]["length"], 4.0);
}

#[test]
fn a_game_finishes_when_a_run_would_whatever_its_condition_reads() {
    #[derive(Resource, Default)]
    struct HasQuit(bool);

    fn add(chance: Res<Chance>, mut gain: ResMut<Gain>, mut quit: ResMut<HasQuit>) {
        let step = *chance.shared("add").choose(1, &gain.0, &[1, 2]).unwrap();
        gain.0 += step;
        quit.0 = gain.0 >= 3;
    }
    let most = |finish: fn(&mut Plan) -> &mut Plan| {
        let edit = move |plan: &mut Plan| {
            _ = finish(plan.scratch::<HasQuit>().add(Stage::Move, add).maximise("gain"));
        };
        best(edit).unwrap().best_play.unwrap().value
    };
    assert_eq!(most(|plan| plan.finish_when(|gain: Res<Gain>| gain.0 >= 3)), 4.0);
    assert_eq!(most(|plan| plan.finish_when(|quit: Res<HasQuit>| quit.0)), 4.0);
    assert_eq!(most(|plan| plan.finish_when(|round: Res<Round>| round.get() == 3)), 6.0);
    // This holds at the start, where it is not asked.
    assert_eq!(most(|plan| plan.finish_when(|gain: Res<Gain>| gain.0 % 3 == 0 || gain.0 > 5)), 7.0);
}

#[test]
fn a_finish_or_a_result_that_a_restore_loses_is_refused() {
    /// The field that it skips lies where padding would.
    #[derive(Resource, Default, Serialize, Deserialize)]
    struct Hand {
        total: u32,
        is_over: bool,
        #[serde(skip)]
        is_bust: bool,
    }

    fn with_a_hand(plan: &mut Plan) -> &mut Plan {
        plan.insert(Hand::default()).state::<Hand>().maximise("gain");
        plan.add(Stage::Move, |mut hand: ResMut<Hand>| hand.is_bust = true)
    }
    let finish = best(|plan| _ = with_a_hand(plan).finish_when(|hand: Res<Hand>| hand.is_bust));
    refuses(finish, &["saved and restored", "the finishing condition"]);
    let result = best(|plan| _ = with_a_hand(plan).result("bust", |hand: Res<Hand>| hand.is_bust));
    refuses(result, &["saved and restored", "`bust`"]);
}

#[test]
fn games_that_best_play_cannot_solve_are_refused() {
    let with = |edit: fn(&mut Plan) -> &mut Plan| {
        best(move |plan| _ = edit(plan.add(Stage::Move, call::<false, false>)))
    };
    refuses(with(|plan| plan), &["nothing to play for"]);
    refuses(with(|plan| plan.maximise("gian")), &["`gian`", "no result or tally"]);
    refuses(with(|plan| plan.result("word", || "high").maximise("word")), &["cannot go by `word`"]);
    refuses(with(|plan| plan.winner(3, || Some(1))), &["one seat or two", "has 3"]);
    refuses(with(|plan| plan.winner(2, || Some(0))), &["the winner is 0, which is no seat"]);
    refuses(with(|plan| plan.finish_when(|| false).maximise("rounds")), &["for ever"]);
    fn ask<const SEAT: usize>(chance: Res<Chance>) {
        chance.shared("more").choose(SEAT, &(), &[1, 2]);
    }
    refuses(with(|plan| plan.add(Stage::Move, ask::<3>).maximise("gain")), &["one seat or two"]);
    refuses(with(|plan| plan.add(Stage::Move, ask::<0>).maximise("gain")), &["seat 0"]);
    refuses(with(|plan| plan.setup(ask::<1>).maximise("gain")), &["set-up"]);
    fn climb(mut gain: ResMut<Gain>) {
        gain.0 += 1;
    }
    let endless =
        best(|plan| _ = plan.add(Stage::Move, climb).finish_when(|| false).maximise("gain"));
    refuses(endless, &["best play", "more than 1000 states"]);
}

#[test]
fn policies_are_checked() {
    let edit = |plan: &mut Plan| {
        plan.add(Stage::Move, call::<true, true>).winner(1, || None);
        plan.policy("echo", |coin: &Option<bool>, _: &[bool]| coin.unwrap());
        plan.policy("other_game", |_: &u8, _: &[bool]| true);
    };
    let run =
        |policy: &str| spinney::run(&open(edit, &[&format!("policy={policy}"), "mode=exact"]));
    assert_eq!(run("echo").unwrap().result["mean"]["gain"], 1.0);
    assert_eq!(run("random").unwrap().result["mean"]["gain"], 0.5);
    refuses(run("ecko"), &["no policy `ecko`"]);
    refuses(run("other_game"), &["`other_game` has no answer", "call"]);
    refuses(run("['echo', 'echo']"), &["lists 2", "seats are 1"]);
    let unset = open(edit, &[]);
    spinney::run(&unset).unwrap();
    assert_mentions(&unset.notes().concat(), &["`policy` is not set"]);

    let cheat = |plan: &mut Plan| {
        plan.add(Stage::Move, |chance: Res<Chance>| {
            _ = chance.shared("pick").choose(1, &(), &[1, 2])
        });
        plan.policy("cheat", |(): &(), _: &[i32]| 3);
    };
    refuses(spinney::run(&open(cheat, &["policy=cheat"])), &["not among the options"]);
}

#[test]
fn every_policy_gets_the_same_dice() {
    let edit = |plan: &mut Plan| {
        plan.add(Stage::Move, |chance: Res<Chance>, mut gain: ResMut<Gain>| {
            let mut draws = chance.shared("turn");
            draws.choose(1, &(), &[1, 2]);
            gain.0 = draws.range(0..1000);
        });
        plan.policy("one", |(): &(), _: &[i32]| 1).maximise("gain");
    };
    let [best, random, one] = ["policy=best", "policy=random", "policy=one"]
        .map(|own| spinney::run(&open(edit, &[own])).unwrap().result);
    assert!(best == random && best == one);
}

#[test]
fn a_model_s_own_parameter_named_policy_keeps_its_meaning() {
    #[derive(Deserialize, JsonSchema)]
    struct Own {
        policy: Option<u32>,
    }
    let registry = Registry::default().with::<Bet>().extend_with("bet", |own: &Own, plan| {
        plan.insert(Gain(own.policy.unwrap_or(0) as i32));
        Ok(())
    });
    let scenario = Scenario::open(&registry, "bet", &["policy=4"]).unwrap();
    assert_eq!(spinney::run(&scenario).unwrap().result["gain"], 4);
}

/// Ends with probability `leak` in each round, and then pays as the option that was last chosen.
fn leaking(leak: f64, pays: [i32; 3]) -> Value {
    let edit = move |plan: &mut Plan| {
        let play = move |chance: Res<Chance>, mut gain: ResMut<Gain>| {
            let mut draws = chance.shared("turn");
            let pay = *draws.choose(1, &(), &pays).unwrap();
            gain.0 = if draws.flip(leak) { pay } else { 0 };
        };
        plan.add(Stage::Move, play)
            .stateless()
            .finish_when(|gain: Res<Gain>| gain.0 != 0)
            .maximise("gain");
    };
    json!(spinney::run(&open(edit, &["policy=best", "rounds=1"])).unwrap().best_play)
}

#[test]
fn a_small_gain_is_found_in_a_long_loop_and_beside_a_huge_loss() {
    assert_eq!(leaking(1e-5, [1_000_000, 1_000_001, 1])["advice"][0]["best"], 1_000_001);
    let beside = leaking(0.01, [1, 2, i32::MIN]);
    assert!(beside["value"] == 2.0 && beside["error_bound"].as_f64().unwrap() < 1e-12, "{beside}");
}

#[test]
fn a_dead_end_is_avoided() {
    fn with(plan: &mut Plan) -> &mut Plan {
        let play = |chance: Res<Chance>, mut gain: ResMut<Gain>| {
            gain.0 = if gain.0 == 0 {
                *chance.shared("way").choose(1, &(), &[-1, 10]).unwrap()
            } else {
                gain.0
            };
        };
        plan.add(Stage::Move, play).finish_when(|gain: Res<Gain>| gain.0 > 0)
    }
    for aim in ["gain", "rounds"] {
        assert_eq!(
            best(move |plan| _ = with(plan).minimise(aim)).unwrap().result["mean"]["gain"],
            10.0
        );
    }
}

/// The cards of Kuhn's poker, which set-up deals.
#[derive(Resource, Default, Serialize, Deserialize)]
struct Cards([u8; 2]);

fn deal(mut cards: ResMut<Cards>, chance: Res<Chance>) {
    let (mut deck, mut draws) = (vec![0, 1, 2], chance.shared("deal"));
    cards.0 = [(); 2].map(|()| draws.deal(&mut deck).unwrap());
}

fn kuhn<const IS_OPEN: bool>(cards: Res<Cards>, chance: Res<Chance>, mut gain: ResMut<Gain>) {
    let mut draws = chance.shared("bets");
    let mut bets = |seat: usize, step: &'static str| {
        let seen = (step, cards.0[seat - 1], IS_OPEN.then_some(cards.0));
        draws.choose(seat, &seen, &[false, true]) == Some(&true)
    };
    let showdown = if cards.0[0] > cards.0[1] { 1 } else { -1 };
    gain.0 = match bets(1, "open") {
        true if bets(2, "call") => 2 * showdown,
        true => 1,
        false if !bets(2, "raise") => showdown,
        false if bets(1, "call") => 2 * showdown,
        false => -1,
    };
}

#[test]
fn poker_is_solved_with_open_cards_and_refused_with_hidden_ones() {
    fn dealt(plan: &mut Plan) -> &mut Plan {
        plan.insert(Cards::default()).state::<Cards>().setup(deal).maximise("gain")
    }
    let open = best(|plan| _ = dealt(plan).add(Stage::Move, kuhn::<true>)).unwrap();
    assert_eq!(open.result["distribution"]["gain"], json!([[-1, 0.5], [1, 0.5]]));
    let best_play = open.best_play.unwrap();
    assert_eq!((best_play.value, best_play.advice.len()), (0.0, 6));
    refuses(best(|plan| _ = dealt(plan).add(Stage::Move, kuhn::<false>)), &["hidden cards"]);
}

#[test]
fn what_is_hidden_does_not_break_a_tie() {
    // Either of the first two options is as good as the last, but only for one side of the coin.
    let play = |chance: Res<Chance>, mut gain: ResMut<Gain>| {
        let mut draws = chance.shared("turn");
        let coin = draws.below(2) as i32;
        gain.0 = *draws.choose(1, &(), &[0, 1, 2]).filter(|&&own| own != coin).unwrap_or(&-1);
    };
    let edit = move |plan: &mut Plan| {
        plan.add(Stage::Move, play).result("safe", |gain: Res<Gain>| gain.0 >= 0).maximise("safe");
    };
    assert_eq!(best(edit).unwrap().result["distribution"]["gain"], json!([[2, 1.0]]));
}

#[test]
fn one_seat_s_policy_is_set_by_its_place() {
    let edit = |plan: &mut Plan| _ = plan.add(Stage::Move, call::<true, true>).maximise("gain");
    let scenario = open(edit, &["policy=['random']", "policy.1=best", "mode=exact"]);
    assert_eq!(spinney::run(&scenario).unwrap().result["mean"]["gain"], 1.0);
}
