//! Sampling and exact mode, against each other and against reference values.

mod answers;
mod games;
mod house_rules;
mod races;
mod remembered;

use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use spinney::prelude::*;
use spinney::{Tier, conformance};

use crate::dice::Race;
use crate::extending::{extended, from_nothing};
use crate::support::{Folder, assert_mentions, close, open, result_of, seeded};

/// The JSON of a scenario, which must be the same by the plain rules.
#[track_caller]
pub fn with_and_without_shortcuts(scenario: Scenario) -> Value {
    let json = |scenario| json!(spinney::run(scenario).unwrap());
    let fast = json(&scenario);
    assert_eq!(fast, json(&scenario.clone().with_fastest_tier(Tier::Entities)));
    fast
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_explorer_gives_the_dice_shortcut_s_bytes(race in Race::any(3, 6, 9, 4, 2), rounds in prop_oneof![0..9u64, Just(999)]) {
        let overrides = [race.overrides(), vec![format!("rounds={rounds}")]].concat();
        let scenario = open("dirac", &overrides.iter().map(String::as_str).collect::<Vec<_>>());
        let (fast, general) = (spinney::run(&scenario).unwrap(), spinney::run(&scenario.with_fastest_tier(Tier::Entities)).unwrap());
        prop_assert_eq!(json!(fast), json!(general));
        prop_assert!(fast.states.is_none() && general.states.is_some());
    }
}

#[test]
fn the_explorer_solves_dirac_dice() {
    let (folder, plain) = (Folder::new(), "run dirac --json");
    let general = folder.run(&format!("{plain} --no-shortcuts"));
    assert_mentions(&general.stderr, &["explored", "states"]);
    assert_eq!(general.ok(), folder.run(plain).ok());
}

/// Two walkers in a corner of a small room, whose clashes chance decides.
fn room(mode: &str, clash: Clash) -> Scenario {
    from_nothing(&[mode], move |plan| {
        let wander = |mut walkers: Query<(&AgentId, &Position, &mut Proposal)>,
                      chance: Res<Chance>| {
            for (&id, position, mut proposal) in &mut walkers {
                let way = Direction::ALL[chance.of(id, "way").weighted(&[1.0, 2.0, 0.5, 3.0])];
                *proposal = Proposal::to(position.cell() + way.step());
            }
        };
        let winner = |walkers: Query<(&AgentId, &Position)>| {
            walkers
                .iter()
                .find(|(_, at)| at.cell() == ivec2(2, 1))
                .map(|(id, _)| id.get() as usize + 1)
        };
        plan.grid(Board::new(Edges::walls(3, 2).unwrap()), clash).winner(2, winner);
        plan.setup(|mut grid: Grid| {
            [ivec2(1, 0), ivec2(0, 1)].into_iter().for_each(|cell| grid.spawn(cell, ()).unwrap())
        });
        plan.add(Stage::Propose, wander)
            .add(Stage::Resolve, resolve_clashes)
            .add(Stage::Move, move_agents);
        plan.finish_when(move |walkers: Query<(&AgentId, &Position)>| winner(walkers).is_some());
    })
}

/// Checks the mean length and each seat's wins to within four standard errors.
#[track_caller]
pub fn assert_sampling_agrees(scenario: impl Fn(&str) -> Scenario) {
    let [exact, sampled]: [Value; 2] = ["mode=exact", "samples=20000"]
        .map(|mode| spinney::run(&scenario(mode)).unwrap().result.into());
    let error = sampled["stats"]["rounds"]["sd"].as_f64().unwrap() / 20_000f64.sqrt();
    assert!(
        close(&sampled["mean_rounds"], exact["mean_rounds"].as_f64().unwrap(), 4.0 * error),
        "{exact}\n{sampled}"
    );
    for (seat, chance) in exact["win_probability"].as_array().into_iter().flatten().enumerate() {
        assert!(close(
            &sampled["win_probability"][seat],
            chance.as_f64().unwrap(),
            4.0 * (0.25f64 / 20_000.0).sqrt()
        ));
    }
}

#[test]
fn sampling_agrees_with_exact() {
    assert_sampling_agrees(|mode| open("dirac", &[mode]));
    assert_sampling_agrees(|mode| open("ladders", &[mode]));
    assert_sampling_agrees(|mode| {
        open(
            "ladders",
            &[mode, "squares=20", "jumps=[[3,11],[17,4]]", "bump=true", "skip=[5]", "again=[8]"],
        )
    });
    assert_sampling_agrees(|mode| room(mode, Clash::Random));
    assert_sampling_agrees(|mode| room(mode, Clash::Friction(0.5)));
}

#[test]
fn both_modes_conform() {
    for scenario in [
        room("mode=exact", Clash::Random),
        room("samples=3000", Clash::Random),
        open("ladders", &["samples=3000", "report_at=[9]"]),
    ] {
        conformance::check(&scenario).unwrap();
    }
}

#[test]
fn a_replicate_replays_alone() {
    let sampled = result_of("dirac", &["samples=5", "seed=9"]);
    let rolls: Vec<f64> = (0..5)
        .map(|replicate| {
            result_of("dirac", &[&format!("replicate={replicate}"), "seed=9"])["rolls"]
                .as_f64()
                .unwrap()
        })
        .collect();
    assert_eq!(sampled["stats"]["rolls"]["mean"], rolls.iter().sum::<f64>() / 5.0);
    assert_eq!(sampled["stats"]["rolls"]["max"], rolls.iter().copied().fold(0.0, f64::max));
    assert_eq!(sampled["stats"]["scores.2"]["n"], 5);
}

#[test]
fn unfinished_runs_are_counted_and_win_nothing() {
    let outcome = spinney::run(&open("ladders", &["samples=1000", "rounds=40"])).unwrap();
    let result = Value::from(outcome.result);
    let won: f64 = result["win_probability"]
        .as_array()
        .unwrap()
        .iter()
        .map(|share| share.as_f64().unwrap())
        .sum();
    assert!(!outcome.finished && close(&result["unfinished"], 1000.0 * (1.0 - won), 1e-9));
    assert!(result["mean_rounds"].as_f64().unwrap() < 40.0);
}

#[derive(Resource, Serialize, Deserialize)]
struct Purse(u64);

/// The gambler's ruin, in which a broke gambler sits at the table for ever.
fn gamble(mut purse: ResMut<Purse>, chance: Res<Chance>) {
    if purse.0 > 0 {
        purse.0 = if chance.shared("coin").flip(0.5) { purse.0 + 1 } else { purse.0 - 1 };
    }
}

fn gambler(overrides: &[&str], edit: fn(&mut Plan)) -> Result<spinney::Outcome, Error> {
    spinney::run(&from_nothing(&[&["mode=exact"], overrides].concat(), move |plan| {
        plan.insert(Purse(4))
            .add(Stage::Move, gamble)
            .finish_when(|purse: Res<Purse>| purse.0 == 5);
        edit(plan);
    }))
}

#[test]
fn a_game_that_may_never_end_stops_and_says_how_likely_that_is() {
    let outcome = gambler(&[], |plan| _ = plan.state::<Purse>()).unwrap();
    assert!(!outcome.finished && outcome.rounds < 200 && outcome.states == Some(6));
    assert!(
        close(&outcome.result["never_finishes"], 0.2, 1e-11)
            && close(&outcome.result["unresolved"], 0.2, 1e-11)
    );
    assert!(close(&outcome.result["mean_rounds"], 3.0, 1e-9));
}

#[test]
fn a_look_past_the_last_round_tells_which_games_are_stuck() {
    let stuck = |rounds, edit| gambler(&[rounds], edit).unwrap().result["never_finishes"].clone();
    assert_eq!(stuck("rounds=4", |plan| _ = plan.state::<Purse>()), 0.0625);
    assert_eq!(
        stuck("rounds=0", |plan| _ =
            plan.state::<Purse>().finish_when(|| false).replace("gamble", || ())),
        1.0
    );
    let fails_later = |plan: &mut Plan| {
        plan.state::<Purse>().add(Stage::Observe, |purse: Res<Purse>| -> Result {
            if purse.0 < 3 { Err("too poor".into()) } else { Ok(()) }
        });
    };
    assert_eq!(stuck("rounds=1", fails_later), 0.0);
}

struct Purses;

#[test]
fn tallies_go_on_counting_in_a_game_that_cannot_finish() {
    let count = |plan: &mut Plan| {
        let count =
            |purse: Res<Purse>, mut purses: ResMut<Tally<Purses>>| purses.add(purse.0 as usize);
        plan.state::<Purse>().tally::<Purses>("purses", 6).add(Stage::Observe, count);
    };
    assert_eq!(gambler(&["rounds=5"], count).unwrap().result["purses"][0], 0.125);
    // A fifth of the gamblers go broke, after a mean of 8 rounds.
    let broke = &gambler(&["tolerance=1e-20"], count).unwrap().result["purses"][0];
    assert!(close(broke, 0.2 * (1e6 - 7.0), 1e-6), "{broke}");
}

#[test]
fn a_model_with_no_end_never_finishes_and_its_tallies_follow_its_cycle() {
    let clock = |hours: u64| {
        from_nothing(&["mode=exact", "rounds=1000"], move |plan| {
            let tick = move |mut hour: ResMut<Purse>, mut seen: ResMut<Tally<Purses>>| {
                seen.add(hour.0 as usize % 7);
                hour.0 = (hour.0 + 1) % hours;
            };
            plan.insert(Purse(0))
                .state::<Purse>()
                .tally::<Purses>("hours", 7)
                .add(Stage::Move, tick)
                .stateless();
        })
    };
    for hours in [7, u64::MAX] {
        let result = spinney::run(&clock(hours)).unwrap().result;
        assert_eq!(result["hours"], json!([143.0, 143.0, 143.0, 143.0, 143.0, 143.0, 142.0]));
        assert_eq!(result["never_finishes"], 1.0);
    }
}

#[test]
fn a_state_is_run_again_only_if_a_system_reads_the_round() {
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
    static RUNS: AtomicU64 = AtomicU64::new(0);
    gambler(&[], |plan| {
        _ = plan.state::<Purse>().add(Stage::Observe, || _ = RUNS.fetch_add(1, Relaxed))
    })
    .unwrap();
    // The audit runs as many rounds whatever the tolerance, and a looser one follows fewer.
    let runs = RUNS.swap(0, Relaxed);
    gambler(&["tolerance=1e-3"], |plan| {
        _ = plan.state::<Purse>().add(Stage::Observe, || _ = RUNS.fetch_add(1, Relaxed))
    })
    .unwrap();
    assert_ne!(runs, 0);
    assert_eq!(RUNS.load(Relaxed), runs);

    let closing_time = |plan: &mut Plan| {
        _ = plan
            .state::<Purse>()
            .finish_when(|round: Res<Round>| round.get() == 2)
            .result("purse", |purse: Res<Purse>| purse.0)
    };
    assert_eq!(
        gambler(&[], closing_time).unwrap().result["distribution"]["purse"],
        json!([[2, 0.25], [4, 0.5], [6, 0.25]])
    );
    let timed = gambler(&["rounds=3"], |plan| {
        _ = plan.state::<Purse>().result("when", |round: Res<Round>| round.get())
    })
    .unwrap();
    assert_eq!(timed.result["distribution"]["when"], json!([[1, 0.5], [3, 0.125]]));
}

#[test]
fn what_exact_mode_cannot_do_is_an_error_that_says_so() {
    fn drift(chance: Res<Chance>) {
        chance.shared("drift").uniform();
    }
    let message = |overrides, edit| gambler(overrides, edit).unwrap_err().to_string();
    assert_mentions(&message(&[], |_| ()), &["`gamble` writes `Purse`", "not registered"]);
    assert_mentions(
        &message(&[], |plan| _ = plan.state::<Purse>().add(Stage::Move, drift)),
        &["`drift`", "continuous"],
    );
    assert_mentions(
        &message(&["max_states=50"], |plan| _ = plan.state::<Purse>().finish_when(|| false)),
        &["more than 50 states", "sample"],
    );
    Folder::new().run("run ladders --set mode=exact --agents a.csv").fails(2, &["--agents", "run"]);
}

#[test]
fn the_dice_shortcut_gives_way_to_an_added_system() {
    assert!(
        spinney::run(&extended(
            "dice",
            &["mode=exact", "die=fair", "sides=2", "target=5"],
            |plan| _ = plan.add(Stage::Move, || ())
        ))
        .unwrap()
        .states
        .is_some()
    );
    let folder = Folder::example("bumping_dice");
    let [exact, sampled] = ["", "--set samples=20000"]
        .map(|flags| folder.run(&format!("run dirac --set target=12 --json {flags}")).json());
    assert_eq!((&exact["result"]["universes"], &exact["finished"]), (&json!(null), &json!(true)));
    assert!(close(
        &sampled["result"]["win_probability"][0],
        exact["result"]["win_probability"][0].as_f64().unwrap(),
        0.014
    ));
    assert!(!close(
        &result_of("dirac", &["target=12"])["win_probability"][0],
        exact["result"]["win_probability"][0].as_f64().unwrap(),
        1e-3
    ));
}

#[test]
fn one_turn_of_pig_has_neller_s_odds() {
    let outcome = Folder::example("pig")
        .run("run pig --set holds=[20] --set one_turn=true --set mode=exact --json")
        .json();
    let scores: Vec<(f64, f64)> =
        serde_json::from_value(outcome["result"]["distribution"]["best_score"].clone()).unwrap();
    let published = [0.624541, 0.099713, 0.094991, 0.074189, 0.054196, 0.035198, 0.017173];
    assert_eq!(
        scores.iter().map(|score| score.0).collect::<Vec<_>>(),
        [0.0, 20.0, 21.0, 22.0, 23.0, 24.0, 25.0]
    );
    assert!(scores.iter().zip(published).all(|(score, chance)| (score.1 - chance).abs() < 1e-6));
    assert!(
        (scores.iter().map(|(score, chance)| score * chance).sum::<f64>()
            - 492_303_203.0 / 60_466_176.0)
            .abs()
            < 1e-12
    );
}

#[test]
fn a_profile_works_in_every_mode() {
    for flags in ["--set samples=50", "--set mode=exact --no-shortcuts --set players=1"] {
        assert!(
            Folder::new().run(&format!("profile ladders {flags} --json")).json()["rounds"]
                .as_u64()
                .unwrap()
                > 400
        );
    }
}
