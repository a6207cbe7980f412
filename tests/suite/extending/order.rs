//! A loop over a plain `Query` goes by id, whatever the world has been through.

use serde::{Deserialize, Serialize};
use spinney::conformance;
use spinney::prelude::*;

use super::from_nothing;
use super::hidden::result;
use crate::support::{Folder, assert_mentions, close};

#[derive(Component, Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Coins(i64);

#[derive(Component, Serialize, Deserialize)]
struct Jailed;

#[derive(Component, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct Famous;

/// Removes, marks and adds agents, with one stream that all share.
fn churn(
    all: Query<Entity, With<Coins>>,
    chance: Res<Chance>,
    mut commands: Commands,
    mut agents: Agents,
) {
    let mut draws = chance.shared("churn");
    for agent in &all {
        let mut agent = commands.entity(agent);
        match draws.below(12) {
            0 => agent.despawn(),
            1 => _ = agent.insert(Jailed),
            2 => _ = agent.insert(Famous),
            3 | 4 => _ = agent.remove::<(Jailed, Famous)>(),
            5 => agents.spawn(Coins(draws.range(0..=3))),
            _ => {}
        }
    }
}

fn check_loops(mut all: Query<(&AgentId, &mut Coins)>, free: Query<&AgentId, Without<Famous>>) {
    let ids: Vec<AgentId> = all.iter().map(|(&id, _)| id).collect();
    assert!(ids.is_sorted_by(|one, other| one < other) && ids.len() == all.count());
    assert!(free.iter().is_sorted() && free.iter().len() == free.count());
    assert!(all.as_readonly().into_iter().map(|(id, _)| id).eq(&ids));
    assert!(all.reborrow().into_iter().map(|(id, _)| id).eq(&ids));
    let mut visited = Vec::new();
    for (&id, _) in &mut all {
        visited.push(id);
    }
    assert_eq!(visited, ids);
    let mut rest = all.iter_mut();
    let first = rest.next().map(|(&id, _)| id);
    let ranked = Vec::from_iter(rest.sort::<&Coins>().map(|(&id, coins)| (coins.0, id)));
    assert!(ranked.is_sorted() && ranked.iter().all(|&(_, id)| Some(id) != first));
    assert_eq!(ranked.len(), ids.len().saturating_sub(1));
}

#[test]
fn loops_go_by_id_through_deaths_births_marks_and_restores() {
    for count in [5, 400] {
        let scenario = from_nothing(&["rounds=25", "samples=3"], move |plan| {
            plan.state::<Coins>().state::<Jailed>().state::<Famous>();
            plan.setup(move |mut agents: Agents| (0..count).for_each(|_| agents.spawn(Coins(1))));
            plan.add(Stage::Move, churn).add(Stage::Observe, check_loops);
            plan.result("left", |all: Query<&Coins>| all.count());
        });
        conformance::check(&scenario).unwrap();
    }
}

/// One of four leaves and one is jailed. The first of the rest wins.
fn first_come(plan: &mut Plan) {
    fn thin(all: Query<Entity, With<Coins>>, chance: Res<Chance>, mut commands: Commands) {
        let (all, mut draws) = (Vec::from_iter(&all), chance.shared("thin"));
        commands.entity(all[draws.below(4)]).insert(Jailed);
        commands.entity(all[draws.below(4)]).despawn();
    }
    plan.state::<Coins>().state::<Jailed>().add(Stage::Move, thin).finish_when(|| true);
    plan.setup(|mut agents: Agents| (0..4).for_each(|_| agents.spawn(Coins(0))));
    plan.winner(4, |all: Query<&AgentId>| all.iter().next().map(|id| id.get() as usize + 1));
}

#[test]
fn exact_and_sampled_odds_agree_where_the_order_decides() {
    let exact = result(&from_nothing(&["mode=exact"], first_come));
    let sampled = result(&from_nothing(&["samples=2000"], first_come));
    for (seat, odds) in [0.75, 0.25, 0.0, 0.0].into_iter().enumerate() {
        assert!(close(&exact["win_probability"][seat], odds, 1e-12));
        assert!(close(&sampled["win_probability"][seat], odds, 0.04));
    }
}

#[test]
fn resume_never_shows_a_system_an_order_that_the_checkpoint_lost() {
    let folder = Folder::example("hoarders");
    folder.run("run hoard --set place=order --set rounds=4 --checkpoint early").ok();
    folder.run("resume early --set rounds=9").fails(1, &["`pair_up_late`", "does not keep"]);
    folder.run("run hoard --set place=order --set rounds=8 --checkpoint late").ok();
    assert_mentions(&folder.run("resume late --set rounds=9").stderr, &["rounds are run again"]);
}

#[test]
fn exact_mode_refuses_pairs_in_an_order_that_no_state_holds() {
    let scenario = from_nothing(&["mode=exact"], |plan| {
        first_come(plan);
        let pair = |all: Query<&AgentId>| _ = all.iter_combinations::<2>().next();
        plan.add(Stage::Observe, pair).named("pair");
    });
    assert_mentions(&spinney::run(&scenario).unwrap_err().to_string(), &["`pair`", "nested loops"]);
}
