//! What a rule for one agent may not do is refused, with the remedy.

use spinney::ParameterList;
use spinney::prelude::bevy_ecs::entity_disabling::Disabled;
use spinney::prelude::*;

use super::{Coins, Diary, Red, Tall, room};
use crate::support::{assert_fails, sketch};

/// Four agents fill a board, and the last has no coins.
#[track_caller]
fn refused<M: ParameterList>(
    stage: Stage,
    rule: impl IntoSystem<(), (), M> + Copy + Send + Sync + 'static,
    phrases: &[&str],
) {
    let build = move |plan: &mut Plan| {
        room(plan, 2, Clash::Withdraw)
            .spawn(3, |_| (Coins(0), Diary::default()))
            .spawn(1, |_| Tall);
        plan.add(stage, rule);
    };
    assert_fails(&sketch(build, &[]), phrases);
}

#[test]
fn impossible_moves_and_births() {
    let stage = Stage::Move;
    refused(stage, |mut all: Each| all.by_id(|me, ()| me.move_to(IVec2::ZERO)), &["two agents"]);
    refused(stage, |mut all: Each| all.by_id(|me, ()| me.move_to(ivec2(5, 0))), &["past a wall"]);
    refused(stage, |mut all: Each| all.at_once(|me, ()| me.spawn_child(())), &["two agents"]);
    refused(stage, |mut all: Each| all.by_id(|me, ()| me.spawn_child(())), &["two agents"]);
    let rise = |mut all: Each| {
        all.by_id(|me, ()| {
            me.die();
            me.move_to(me.cell());
        });
    };
    refused(stage, rise, &["after its death"]);
}

#[test]
fn a_proposal_that_nothing_would_carry_out() {
    let phrases = &["nobody moves after it", "`Stage::Propose`"];
    let propose = |mut all: Each| all.at_once(|me, ()| me.propose(IVec2::ZERO));
    refused(Stage::Move, propose, phrases);
    refused(Stage::Rotate, |_: Query<&mut Proposal>| (), phrases);
    let in_set_up =
        move |plan: &mut Plan| _ = room(plan, 2, Clash::Share).spawn(1, |_| ()).setup(propose);
    assert_fails(&sketch(in_set_up, &[]), phrases);
}

#[test]
fn a_system_that_may_or_may_not_be_the_mover() {
    let phrases = &["not clear who carries them out", ".add(Stage::Move, move_agents)"];

    let watch = |plan: &mut Plan| {
        room(plan, 2, Clash::Share).add(Stage::Propose, |_: Each| ());
        plan.add(Stage::Observe, |_: Grid, _: Query<&Proposal>| ());
    };
    assert_fails(&sketch(watch, &[]), phrases);
}

#[test]
fn a_resource_or_a_disabled_agent() {
    state! { #[resource] struct Weather(u8); }
    refused(Stage::Move, |_: Each<&Weather>| (), &["is a resource", "`Res<Weather>`"]);
    assert_fails(&sketch(|plan| _ = plan.spawn(2, |_| Weather(0)), &[]), &["`plan.insert`"]);
    let disable = |all: Query<Entity, With<AgentId>>, mut commands: Commands| {
        all.iter().for_each(|agent| _ = commands.entity(agent).insert(Disabled));
    };
    let build = move |plan: &mut Plan| {
        plan.spawn(2, |_| ()).add(Stage::Move, disable);
        plan.add(Stage::Move, |mut all: Each| all.by_id(|_, ()| ()));
    };
    assert_fails(&sketch(build, &[]), &["`Disabled`", "`Without`"]);
}

#[test]
fn the_words_of_another_space() {
    let stage = Stage::Move;
    refused(
        stage,
        |mut all: Each| all.by_id(|me, ()| _ = me.near(1.5).count()),
        &["in continuous space", "`Moore`"],
    );
    refused(
        stage,
        |mut all: Each| all.by_id(|me, ()| _ = me.near(Linked).pick()),
        &["on a network"],
    );
    refused(
        stage,
        |mut all: Each| all.by_id(|me, ()| me.move_to(DVec2::ZERO)),
        &["in continuous space"],
    );
    let nowhere = |plan: &mut Plan| {
        _ = plan.spawn(1, |_| ()).setup(|mut all: Each| all.by_id(|me, ()| _ = me.cell()))
    };
    assert_fails(&sketch(nowhere, &[]), &["on a grid"]);
    let too_soon = |plan: &mut Plan| _ = room(plan.spawn(1, |_| ()), 2, Clash::Share);
    assert_fails(&sketch(too_soon, &[]), &["`plan.grid`", "first"]);
}

#[test]
fn partners_that_cannot_be_read() {
    let stage = Stage::Move;
    let of_the_tall = |mut all: Each<&Coins>| {
        all.by_id(|me, _| {
            me.near(Anywhere).of::<Tall>().into_iter().for_each(|other| _ = me.get(other))
        });
    };
    refused(stage, of_the_tall, &["`&Coins` of agent 3"]);
    let of_diaries = |mut all: Each<&mut Diary>| {
        all.at_once(|me, _| _ = me.near(Anywhere).sum(|diary| diary.0.len()))
    };
    refused(stage, of_diaries, &["`Diary`", "take turns"]);
    refused(
        stage,
        |mut all: Each| all.by_id(|me, ()| _ = me.near(Here).alike().count()),
        &["`#[kind]`"],
    );
}

#[test]
fn parameters_that_cannot_go_together() {
    let (stage, phrases) = (Stage::Move, &["keep one `Each`"]);
    refused(stage, |_: Each, _: Grid| (), phrases);
    refused(stage, |_: Res<Board>, _: Each| (), phrases);
    refused(stage, |_: Each<&mut Coins>, _: Query<&Coins>| (), phrases);
    refused(stage, |_: ParamSet<(Each<&Red>, Each<&Tall>)>| (), phrases);
    refused(stage, |_: ParamSet<(Each, Grid)>| (), phrases);
    refused(stage, |_: Each<&Position>| (), &["`Position`", "`me.cell()`"]);
    let report = |plan: &mut Plan| _ = plan.result("none", |_: Each| 0);
    assert_fails(&sketch(report, &[]), &["can change it", "`EachView`"]);
}
