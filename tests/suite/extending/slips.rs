//! A slip that leaves the results as they are gets a warning, with the system and the fix.

use serde::Serialize;
use spinney::prelude::*;

use super::from_nothing;
use crate::support::{Folder, assert_mentions};

fn notes(mode: &str, build: fn(&mut Plan)) -> String {
    let scenario = from_nothing(&[mode, "rounds=5"], build);
    spinney::run(&scenario).unwrap();
    scenario.notes().join("\n")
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
        let in_a_loop = notes(mode, |plan| _ = plan.setup(crowd).add(Stage::Move, infect));
        assert_mentions(&in_a_loop, &["`infect`", "plan.repeats(\"infection\")"]);
        let apart =
            notes(mode, |plan| _ = plan.add(Stage::Move, first_die).add(Stage::Move, second_die));
        assert_mentions(&apart, &["`second_die`", "\"die\" again"]);
        assert_eq!(notes(mode, |plan| _ = plan.add(Stage::Move, first_die)), "");
        assert_eq!(
            notes(mode, |plan| _ = plan.setup(crowd).add(Stage::Move, infect).repeats("infection")),
            ""
        );
    }
}

#[test]
fn exact_odds_of_one_deal() {
    assert_mentions(
        &notes("mode=exact", |plan| _ = plan.setup(first_die)),
        &["`first_die` draws during set-up"],
    );
    assert_eq!(notes("samples=9", |plan| _ = plan.setup(first_die)), "");
    Folder::new()
        .run("run elves --set mode=exact --set random={width=3,height=3,density=0.5}")
        .fails(0, &["during set-up"]);
}

#[test]
fn a_result_that_is_not_a_finite_number() {
    #[derive(Serialize)]
    struct Shares {
        none: Option<f64>,
        all: [f32; 2],
    }
    fn ratio() -> f64 {
        f64::NAN
    }
    assert_mentions(
        &notes("samples=9", |plan| _ = plan.result("ratio", ratio)),
        &["`ratio` gave NaN"],
    );
    let nested = notes("mode=run", |plan| {
        _ = plan.results(|| Shares { none: None, all: [1.0, f32::INFINITY] })
    });
    assert_mentions(&nested, &["slips.rs:", "inf for `all`"]);
    assert_eq!(notes("mode=run", |plan| _ = plan.result("none", || None::<f64>)), "");
}

fn nudge(mut all: Query<&mut Proposal>) {
    all.iter_mut().for_each(|mut proposal| *proposal = Proposal::to(IVec2::ONE));
}

fn on_a_board(plan: &mut Plan) -> &mut Plan {
    plan.grid(Board::new(Edges::GROW), Clash::Withdraw).add(Stage::Propose, nudge)
}

#[test]
fn proposals_that_nothing_carries_out() {
    assert_mentions(&notes("seed=1", |plan| _ = on_a_board(plan)), &["`nudge`", "`move_agents`"]);
    assert_eq!(
        notes("seed=1", |plan| _ = on_a_board(plan).add(Stage::Move, move_agents).named("go")),
        ""
    );
}

#[test]
fn a_result_of_what_lasts_for_a_round() {
    fn steps(moved: Res<spinney::grid::Moved>) -> u64 {
        moved.count()
    }
    let measured = notes("seed=1", |plan| {
        _ = on_a_board(plan).add(Stage::Move, move_agents).measure("n", steps)
    });
    assert_mentions(&measured, &["`steps` reads `Moved` for a result", "only a metric"]);
    assert_eq!(
        notes("seed=1", |plan| _ =
            on_a_board(plan).add(Stage::Move, move_agents).metric("n", steps)),
        ""
    );
}
