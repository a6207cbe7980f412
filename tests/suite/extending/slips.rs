//! A slip that would give a wrong result is refused, with the system and the fix.

use serde::Serialize;
use spinney::prelude::*;

use super::from_nothing;
use crate::support::{assert_fails, assert_mentions, on_threads};

fn notes(mode: &str, build: fn(&mut Plan)) -> String {
    let scenario = from_nothing(&[mode, "rounds=5"], build);
    spinney::run(&scenario).unwrap();
    scenario.notes().join("\n")
}

fn refusal(mode: &str, build: fn(&mut Plan)) -> String {
    spinney::run(&from_nothing(&[mode, "rounds=5"], build)).unwrap_err().to_string()
}

fn crowd(mut agents: Agents) {
    (0..3).for_each(|_| agents.spawn(()));
}

fn infect(people: Query<&AgentId>, chance: Res<Chance>) {
    for &id in people.iter().flat_map(|id| [id; 2]) {
        chance.of(id, "infection").flip(0.1);
    }
}

fn first_die(chance: Res<Chance>) {
    chance.shared("die").dice(1, 6);
}

fn second_die(chance: Res<Chance>) {
    chance.shared("die").dice(1, 6);
}

#[test]
fn a_stream_that_is_started_twice() {
    for mode in ["mode=run", "samples=100", "mode=exact"] {
        let in_a_loop = refusal(mode, |plan| _ = plan.setup(crowd).add(Stage::Move, infect));
        assert_mentions(&in_a_loop, &["`infect`", "plan.repeats(\"infection\")"]);
        let apart =
            refusal(mode, |plan| _ = plan.add(Stage::Move, first_die).add(Stage::Move, second_die));
        assert_mentions(&apart, &["`second_die`", "\"die\" again"]);
        assert_eq!(notes(mode, |plan| _ = plan.setup(first_die).add(Stage::Move, first_die)), "");
        assert_eq!(
            notes(mode, |plan| _ = plan.setup(crowd).add(Stage::Move, infect).repeats("infection")),
            ""
        );
    }
}

#[test]
fn one_repeat_is_found_late_in_a_large_run_on_any_threads() {
    fn stroll(mut all: InParallel<&AgentId>, chance: Res<Chance>, round: Res<Round>) {
        all.for_each(|&id| {
            let times = 1 + usize::from(id.get() == 9_000 && round.get() == 300);
            (0..times).for_each(|_| _ = chance.of(id, "step").flip(0.5));
        });
    }
    let scenario = from_nothing(&["rounds=301"], |plan| {
        plan.setup(|mut agents: Agents| (0..10_000).for_each(|_| agents.spawn(())));
        plan.add(Stage::Move, stroll);
    });
    for threads in [1, 3] {
        on_threads(threads, || assert_fails(&scenario, &["round 300", "for agent 9000"]));
    }
}

#[test]
fn reports_may_share_draws_with_each_other_but_not_with_the_round() {
    fn prize(chance: Res<Chance>) -> u64 {
        chance.shared("die").dice(1, 6)
    }
    assert_eq!(notes("warm_up=1", |plan| _ = plan.measure("prize", prize)), "");
    let shared =
        refusal("seed=1", |plan| _ = plan.add(Stage::Move, first_die).result("prize", prize));
    assert_mentions(&shared, &["`prize`", "\"die\" again"]);
    let exact = refusal("mode=exact", |plan| _ = plan.finish_when(|| true).result("prize", prize));
    assert_mentions(&exact, &["`prize`", "drew for a result", "draw in a round"]);
}

#[test]
fn a_derived_type_that_draws() {
    let error = refusal("seed=1", |plan| _ = plan.derived::<Priority, _>(first_die));
    assert_mentions(&error, &["`first_die`", "must follow from the state"]);
}

#[test]
fn a_winner_who_has_no_seat() {
    for mode in ["mode=run", "samples=9", "mode=exact"] {
        let zero = refusal(mode, |plan| _ = plan.finish_when(|| true).winner(2, || Some(0)));
        assert_mentions(&zero, &["the winner is 0", "from 1 to 2"]);
        let third = refusal(mode, |plan| _ = plan.finish_when(|| true).winner(2, || Some(3)));
        assert_mentions(&third, &["the winner is 3"]);
    }
}

#[test]
fn a_result_that_is_not_a_finite_number() {
    #[derive(Serialize)]
    struct Shares {
        none: Option<f64>,
        all: [f32; 2],
    }
    let undefined = refusal("samples=9", |plan| _ = plan.result("ratio", || f64::NAN));
    assert_mentions(&undefined, &["`ratio` is NaN", "`None`"]);
    let nested = refusal("mode=run", |plan| {
        _ = plan.results(|| Shares { none: Some(f64::NAN), all: [1.0, f32::INFINITY] })
    });
    assert_mentions(&nested, &["slips.rs:", "`all` is inf"]);
    let metric = refusal("warm_up=1", |plan| _ = plan.metric("low", || f64::NEG_INFINITY));
    assert_mentions(&metric, &["`low` is -inf"]);
    let metric = refusal("warm_up=1", |plan| _ = plan.metric("share", || f64::NAN));
    assert_mentions(&metric, &["`share` is NaN"]);
    assert_eq!(notes("mode=run", |plan| _ = plan.result("none", || None::<f64>)), "");
}

fn nudge(mut all: Query<&mut Proposal>) {
    all.iter_mut().for_each(|mut proposal| *proposal = Proposal::to(IVec2::ONE));
}

fn on_a_board(plan: &mut Plan) -> &mut Plan {
    plan.grid(Board::new(Edges::GROW), Clash::Withdraw).add(Stage::Propose, nudge)
}

#[test]
fn a_result_of_what_lasts_for_a_round() {
    fn steps(moved: Res<spinney::grid::Moved>) -> u64 {
        moved.count()
    }
    let measured = refusal("seed=1", |plan| {
        _ = on_a_board(plan).add(Stage::Move, move_agents).measure("n", steps)
    });
    assert_mentions(&measured, &["`steps` reads `Moved` after the round", "only in a metric"]);
    let column = refusal("seed=1", |plan| {
        _ = on_a_board(plan).column("goes", |proposal: &Proposal| proposal.target().is_some())
    });
    assert_mentions(&column, &["the column `goes` reads `Proposal`"]);
    assert_eq!(
        notes("seed=1", |plan| _ =
            on_a_board(plan).add(Stage::Move, move_agents).metric("n", steps)),
        ""
    );
}

#[test]
fn a_parameter_with_the_name_of_a_key() {
    parameters! {
        struct Tolerant {
            tolerance: f64 = 0.3,
            seed: u32 = 5,
            samples: u32 = 1,
        }
    }
    let registry = models::builtin().extend_with("dice", |given: &Tolerant, plan| {
        let used = (given.tolerance, given.seed, given.samples);
        plan.result("used", move || used);
        Ok(())
    });
    let overrides = ["tolerance=0.6", "seed=7", "samples=4", "scenario.seed=9"];
    let outcome = spinney::run(&Scenario::open(&registry, "dice", &overrides).unwrap()).unwrap();
    assert_eq!((&outcome.result["used"], outcome.seed), (&serde_json::json!([0.6, 7, 4]), 9));

    let folder = crate::support::Folder::new();
    let mut request = spinney::job::Sweep { out: folder.path().to_owned(), ..Default::default() };
    request.selection.scenario = "dice".to_owned();
    request.selection.set =
        ["sweep.seed=[1,2]", "sweep.scenario.seed=[3]"].map(String::from).into();
    spinney::job::Job::default().sweep(&registry, &request).unwrap();
    let row = &folder.table("results.csv")[1];
    assert_eq!(
        ["param.seed", "used.2", "param.scenario.seed"].map(|name| &row[name]),
        ["2", "2", "3"]
    );
}
