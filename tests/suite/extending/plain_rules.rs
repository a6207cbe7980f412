//! What rules over entities are written with.

use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;
use spinney::conformance;
use spinney::prelude::*;

use super::hidden::result;
use super::{extended, from_nothing};
use crate::support::{Folder, assert_mentions, on_threads, open_in, seeded};

#[derive(Component, Default, Serialize, Deserialize)]
struct Red;

#[derive(Component, Default, Serialize, Deserialize)]
struct Wealth(u64);

/// Moves, spawns and despawns at random, and after each step holds the board against a list.
fn churn(
    all: InTurn<(Entity, &AgentId, &Position, Has<Red>)>,
    mut grid: Grid,
    clash: Res<Clash>,
    chance: Res<Chance>,
) -> Result {
    let mut draws = chance.shared("churn");
    let mut list: Vec<_> = all
        .shuffled(&mut draws)
        .map(|(agent, &id, at, is_red)| (agent, id, Some(at.cell()), is_red))
        .collect();
    for turn in 0..list.len() {
        let ((agent, id, ..), cell) = (list[turn], ivec2(draws.range(0..5), draws.range(0..3)));
        match draws.below(6) {
            0 => (list[turn].2, ()) = (None, grid.despawn(agent)),
            _ if *clash != Clash::Share && !grid.is_free(cell) => {}
            1 => grid.spawn_child(id, cell, ())?,
            2 => grid.spawn_child(id, cell, Red)?,
            _ => (list[turn].2, ()) = (Some(cell), grid.relocate(agent, cell)?),
        }
        let (reds, mut expected) =
            (list.iter().filter(|own| own.3).filter_map(|own| own.2), Bitboard::new(grid.edges()));
        reds.clone().try_for_each(|cell| expected.insert(cell).map(drop))?;
        assert_eq!((grid.kind::<Red>(), grid.count::<Red>()), (&expected, reds.count()));
        let mut here: Vec<_> = list.iter().filter(|own| own.2 == Some(cell)).collect();
        here.sort_by_key(|own| own.1);
        assert!(grid.agents_on(cell).eq(here.iter().map(|own| own.0)));
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn kinds_and_the_index_follow_each_step(seed in 0..999, may_share: bool, reds in 0..9usize, others in 0..7usize) {
        let scenario = from_nothing(&[&format!("seed={seed}"), "rounds=5"], move |plan| {
            let (clash, crowding) = if may_share { (Clash::Share, 12) } else { (Clash::Withdraw, 1) };
            plan.grid(Board::new(Edges::walls(5, 3).unwrap()), clash).state::<Red>().kind::<Red>();
            plan.setup(move |mut grid: Grid, chance: Res<Chance>| -> Result {
                let draws = &mut chance.shared("start");
                grid.scatter(reds * crowding, draws, |_| Red)?;
                Ok(grid.scatter(others, draws, |_| ())?)
            });
            plan.add(Stage::Move, churn).stateless();
        });
        conformance::check(&scenario)?;
    }
}

#[test]
fn scattering_fills_a_board_and_no_more() {
    let scattered = |count| {
        spinney::run(&from_nothing(&["rounds=0"], move |plan| {
            plan.grid(Board::new(Edges::walls(9, 4).unwrap()), Clash::Withdraw);
            plan.setup(move |mut grid: Grid, chance: Res<Chance>| -> Result {
                Ok(grid.scatter(count, &mut chance.shared("start"), |_| ())?)
            });
            plan.result("taken", |board: Res<Board>| board.agents().count());
        }))
    };
    assert_eq!(scattered(36).unwrap().result["taken"], 36);
    assert_mentions(scattered(37).unwrap_err().message(), &["37 agents do not fit"]);
}

#[test]
fn a_parallel_loop_visits_each_agent_once() {
    fn earn(mut all: InParallel<(&AgentId, &mut Wealth)>, chance: Res<Chance>) {
        all.for_each(|(&id, mut wealth)| wealth.0 += 1000 + chance.of(id, "pay").poisson(3.0));
    }
    let scenario = from_nothing(&["rounds=2"], |plan| {
        plan.setup(|mut agents: Agents| {
            (0..20_480).for_each(|_| agents.spawn(Wealth(0)));
            (0..999).for_each(|_| agents.spawn((Wealth(0), Red)));
        });
        plan.add(Stage::Move, earn)
            .result("total", |all: Query<&Wealth>| all.iter().map(|own| own.0).sum::<u64>());
        plan.result("paid_twice", |all: Query<&Wealth>| {
            all.iter().filter(|own| own.0 / 1000 == 2).count()
        });
    });
    let [one, three] = [1, 3].map(|threads| on_threads(threads, || result(&scenario)));
    assert_eq!((&one["paid_twice"], &one), (&json!(21_479), &three));
}

#[test]
fn the_roster_follows_births_and_deaths() {
    fn succeed(mut roster: Roster, round: Res<Round>, mut agents: Agents, mut commands: Commands) {
        let found = [-1, 0, 1].map(|step| roster.find((round.get() - 1).wrapping_add_signed(step)));
        let [None, Some(heir), None] = found else { panic!("{found:?}") };
        commands.entity(heir).despawn();
        agents.spawn(());
    }
    let scenario = from_nothing(&["rounds=6"], |plan| {
        plan.setup(|mut agents: Agents| agents.spawn(())).add(Stage::Move, succeed);
    });
    conformance::check(&scenario).unwrap();
}

parameters! {
    /// Counts up.
    struct Counter {
        /// By how much.
        step: u64 = 2,
    }
}

impl Model for Counter {
    const NAME: &'static str = "counter";
    const ROUNDS: u64 = 7;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.measure("count", |counter: Parameters<Self>, round: Res<Round>| {
            counter.step * round.get()
        });
        Ok(())
    }
}

#[test]
fn parameters_and_rounds_have_defaults() {
    let (registry, folder) = (Registry::default().with::<Counter>(), Folder::new());
    let file = folder.write("s.toml", "model = 'counter'").path().join("s.toml");
    assert_eq!(result(&open_in(&registry, file.to_str().unwrap(), &[]))["count"], 14);
    assert_eq!(result(&open_in(&registry, "counter", &["step=5", "rounds=3"]))["count"], 15);
    let stranger =
        extended("dice", &[], |plan| _ = plan.add(Stage::Move, |_: Parameters<Counter>| ()));
    assert_mentions(spinney::run(&stranger).unwrap_err().message(), &["`Counter` is neither"]);
}

#[test]
fn taking_the_board_twice_says_what_to_do() {
    let ways: [fn(&mut Plan); 3] = [
        |plan| _ = plan.add(Stage::Move, |_: Grid, _: Res<Board>| ()),
        |plan| _ = plan.add(Stage::Move, |_: Res<Board>, _: Masks| ()),
        |plan| _ = plan.result("near", |_: Grid| 0),
    ];
    for way in ways {
        assert_mentions(
            &spinney::run(&extended("elves", &[], way)).unwrap_err().to_string(),
            &["`GridView`"],
        );
    }
}

#[test]
fn a_closure_can_be_named() {
    let scenario = extended("dice", &[], |plan| {
        plan.add(Stage::Move, || ()).named("idle");
        plan.add_after("idle", || -> Result { Err("no".into()) }).named("refuse");
    });
    assert_mentions(spinney::run(&scenario).unwrap_err().message(), &["system `refuse` failed"]);
}

#[test]
fn a_profile_is_held_against_an_earlier_one() {
    let folder = Folder::example("fenced_elves");
    let mut earlier = Folder::new().run("profile elves --set rounds=9 --json").json();
    earlier["stages"][0]["systems"][0]["seconds_by_run"] = json!([99, 99, 99, 99, 99]);
    earlier["stages"][1]["systems"][0].as_object_mut().unwrap().remove("seconds_by_run");
    let command = "profile elves --set rounds=9 --baseline b.json";
    let changes =
        folder.write("b.json", earlier.to_string()).run(&format!("{command} --json")).json();
    let verdicts = [0, 1, 2, 6].map(|place| changes["baseline"][place]["verdict"].clone());
    assert_eq!(verdicts, ["faster", "new", "too few runs", "gone"]);
    assert_mentions(&folder.run(command).ok(), &["propose: keep_off_posts", "99 s"]);
    folder.write("b.json", "{}").run(command).fails(2, &["is not a profile"]);
}

#[test]
fn the_built_in_rules_need_only_the_public_api() {
    for model in ["elves", "dice", "evacuation"] {
        let command = format!("run {model} --json");
        assert_eq!(
            Folder::example("outside_rules").run(&command).ok(),
            Folder::new().run(&command).ok()
        );
    }
    let race = "--set jumps=[[4,40]] --set again_on=[6] --set samples=500 --json";
    assert_eq!(
        Folder::example("outside_rules").run(&format!("run race {race}")).json()["result"],
        Folder::new().run(&format!("run ladders {race}")).json()["result"]
    );
}

#[test]
fn set_up_finds_agents_in_every_replicate_though_the_rounds_keep_no_index() {
    fn drift(mut all: Query<(&AgentId, &Position, &mut Proposal)>, chance: Res<Chance>) {
        for (&id, position, mut proposal) in &mut all {
            *proposal = Proposal::to(
                position.cell() + Direction::ALL[chance.of(id, "way").below(4)].step(),
            );
        }
    }
    let scenario = from_nothing(&["mode=sample", "samples=40", "rounds=3"], |plan| {
        plan.grid(Board::new(Edges::wrap(4, 4).unwrap()), Clash::Random);
        plan.setup(|mut grid: Grid| (0..4).for_each(|x| grid.spawn(ivec2(x, 0), ()).unwrap()));
        plan.setup(|mut grid: Grid| {
            let first = grid.agents_on(IVec2::ZERO).next().unwrap();
            grid.despawn(first);
        });
        plan.add(Stage::Propose, drift)
            .add(Stage::Resolve, resolve_clashes)
            .add(Stage::Move, move_agents);
        plan.result("taken", |board: Res<Board>| board.agents().count())
            .finish_when(|round: Res<Round>| round.get() == 3);
    });
    assert_eq!(result(&scenario)["stats"]["taken"]["mean"], 3.0);
    conformance::check(&scenario).unwrap();
}
