//! Edits to the built-in models, and the tier that each leads to.

use serde::{Deserialize, Serialize};
use spinney::models::dice::Throw;
use spinney::models::elves::{Elf, Order};
use spinney::models::hangman::{Dictionary, Game, Guess};
use spinney::prelude::*;
use spinney::{Tier, conformance};

use super::extended;
use crate::elves::cells;

#[derive(Resource, Default, Serialize, Deserialize)]
struct Log(Vec<String>);

fn tier(model: &str, edit: impl Fn(&mut Plan) + Send + Sync + 'static) -> Tier {
    extended(model, &[], edit).simulation().unwrap().tier()
}

#[test]
fn the_tier_follows_from_what_a_system_touches() {
    macro_rules! tier_with {
        ($model:literal, $($parameter:ty),*) => {
            tier($model, |plan| _ = plan.insert(Log::default()).add(Stage::Observe, |$(_: $parameter),*| ()))
        };
    }
    assert_eq!(
        tier_with!("elves", Query<&Position, With<Elf>>, Res<Board>, ResMut<Log>),
        Tier::Tracked
    );
    assert_eq!(tier_with!("elves", Query<&Proposal>), Tier::Entities);
    assert_eq!(tier_with!("elves", Query<(), Changed<Proposal>>), Tier::Entities);
    assert_eq!(tier_with!("elves", Query<EntityRef>), Tier::Entities);
    assert_eq!(tier_with!("elves", ResMut<Order>), Tier::Tracked);
    assert_eq!(tier_with!("elves", Commands), Tier::Entities);
    assert_eq!(tier_with!("elves", Grid), Tier::Entities);
    assert_eq!(tier_with!("elves", &World), Tier::Entities);
    assert_eq!(tier_with!("elves", &mut World), Tier::Entities);
    assert_eq!(tier("elves", |plan| _ = plan.insert(Clash::Random)), Tier::Entities);
    assert_eq!(tier("elves", |plan| _ = plan.remove("rotate")), Tier::Tracked);
    assert_eq!(tier_with!("hangman", Query<(&Game, &Guess)>), Tier::Shared);
    assert_eq!(tier_with!("hangman", Query<&mut Guess>), Tier::Entities);
}

#[test]
fn systems_run_where_they_were_put() {
    fn first(mut log: ResMut<Log>) {
        log.0.push("first".into());
    }
    fn note(name: &'static str) -> impl Fn(ResMut<Log>) {
        move |mut log| log.0.push(name.into())
    }
    let scenario = extended("dice", &["rounds=1"], |plan| {
        plan.insert(Log::default()).add(Stage::Observe, note("last")).add(Stage::Propose, first);
        plan.add_after("advance", note("after"))
            .add_before("advance", note("before"))
            .add_after("first", note("second"));
        plan.replace("next_player", note("instead")).result("log", |log: Res<Log>| log.0.join(" "));
    });
    assert_eq!(
        spinney::run(&scenario).unwrap().result["log"],
        "first second before after instead last"
    );
}

#[test]
fn change_detection_is_the_same_on_the_tracked_tier() {
    let changes = |tier| {
        let scenario = extended("elves", &["rounds=30"], |plan| {
            let note = |moved: Query<&AgentId, Changed<Position>>, mut log: ResMut<Log>| {
                log.0.push(format!("{:?}", Vec::from_iter(&moved)))
            };
            plan.insert(Log::default())
                .add(Stage::Observe, note)
                .result("log", |log: Res<Log>| log.0.clone());
        });
        let scenario = scenario.with_fastest_tier(tier);
        assert_eq!(scenario.simulation().unwrap().tier(), tier);
        spinney::run(&scenario).unwrap()
    };
    assert_eq!(changes(Tier::Tracked), changes(Tier::Entities));
    assert_ne!(changes(Tier::Tracked).result["log"][1], changes(Tier::Tracked).result["log"][2]);
}

#[test]
fn a_system_sees_true_proposals() {
    let scenario = extended("elves", &["grid=#\n#", "rounds=1"], |plan| {
        let note = |elves: Query<&Proposal>, mut log: ResMut<Log>| {
            log.0.extend(elves.iter().map(|proposal| proposal.target().unwrap().to_string()))
        };
        plan.insert(Log::default())
            .add(Stage::Propose, note)
            .result("log", |log: Res<Log>| log.0.join(" "));
    });
    assert_eq!(spinney::run(&scenario).unwrap().result["log"], "[0, -1] [0, 2]");
}

fn live_and_die(
    elves: Query<(Entity, &AgentId, &Position)>,
    mut grid: Grid,
    mut commands: Commands,
    chance: Res<Chance>,
) -> Result {
    for (elf, &id, position) in elves.iter().sort::<&AgentId>() {
        let beside = position.cell() + ivec2(3, 0);
        match chance.of(id, "fate").below(30) {
            0 => grid.despawn(elf),
            1 => commands.entity(elf).despawn(),
            2..6 if grid.is_free(beside) => grid.spawn_child(id, beside, Elf)?,
            6 if grid.is_free(beside) => grid.relocate(elf, beside)?,
            _ => {}
        }
    }
    Ok(())
}

fn check_index(elves: Query<(Entity, &Position)>, grid: Grid) {
    assert!(elves.iter().all(|(elf, position)| grid.agents_on(position.cell()).eq([elf])));
}

#[test]
fn births_and_deaths_keep_the_board_true() {
    let scenario = extended("elves", &["rounds=25"], |plan| {
        _ = plan.add_before("propose", live_and_die).add(Stage::Observe, check_index)
    });
    let culled = extended("elves", &["rounds=25"], |plan| {
        let cull = |elves: Query<(Entity, &AgentId)>, round: Res<Round>, mut commands: Commands| {
            elves
                .iter()
                .filter(|(_, id)| id.get() % 40 == round.get())
                .for_each(|(elf, _)| commands.entity(elf).despawn());
        };
        plan.add(Stage::Resolve, cull);
    });
    for scenario in [scenario, culled] {
        let mut simulation = scenario.simulation().unwrap();
        let first_count = cells(&mut simulation).len();
        for _ in 0..25 {
            simulation.step().unwrap();
            let mut elves = cells(&mut simulation);
            elves.sort_by_key(|&(x, y)| (y, x));
            assert!(
                simulation
                    .world()
                    .resource::<Board>()
                    .agents()
                    .cells()
                    .map(Into::<(i32, i32)>::into)
                    .eq(elves)
            );
        }
        assert_ne!(cells(&mut simulation).len(), first_count);
        conformance::check(&scenario).unwrap();
    }
}

#[test]
fn elves_can_be_put_on_a_torus() {
    let scenario = extended("elves", &["grid=#\n#", "rounds=1"], |plan| {
        _ = plan.insert(Board::new(Edges::wrap(5, 6).unwrap()))
    });
    let mut simulation = scenario.simulation().unwrap();
    simulation.step().unwrap();
    assert_eq!(cells(&mut simulation), [(0, 5), (0, 2)]);
}

#[test]
fn dice_and_hangman_take_edits_too() {
    let loaded = extended("dice", &["target=10"], |plan| {
        _ = plan.add_after("roll", |mut throw: ResMut<Throw>| throw.sum = 1)
    });
    assert_eq!(spinney::run(&loaded).unwrap().result["scores"], serde_json::json!([11, 9]));

    let opening = extended("hangman", &["secrets=['jazz']"], |plan| {
        let open_with_z = |mut games: Query<(&Game, &mut Guess)>, dictionary: Res<Dictionary>| {
            games
                .iter_mut()
                .filter(|(game, _)| game.guessed().is_empty())
                .for_each(|(_, mut guess)| guess.letter = dictionary.letter('z'));
        };
        plan.add_before("check_guess", open_with_z);
    });
    let guessed = crate::hangman::games(&opening).remove(0).1.guessed;
    assert!(guessed.starts_with('z') && guessed.len() < 7, "{guessed}");
    conformance::check(&opening).unwrap();
}
