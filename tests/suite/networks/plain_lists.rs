//! Links that change at random, against a plain map of them.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use spinney::conformance;
use spinney::network::Link;
use spinney::prelude::*;

use crate::support::{assert_fails, seeded, sketch};

/// Each link's weight, and both ways if the network is undirected.
#[derive(Resource, Default, Serialize, Deserialize)]
struct Plain(BTreeMap<(AgentId, AgentId), f64>);

/// Whom a newborn was to be linked to.
#[derive(Component, Serialize, Deserialize)]
struct Wanted(Vec<AgentId>);

fn ways(network: &spinney::network::Links, from: AgentId, to: AgentId) -> Vec<(AgentId, AgentId)> {
    if network.is_directed() { vec![(from, to)] } else { vec![(from, to), (to, from)] }
}

fn churn(
    all: InTurn<(Entity, &AgentId)>,
    mut network: Network,
    mut plain: ResMut<Plain>,
    mut commands: Commands,
    chance: Res<Chance>,
) -> Result {
    let draws = &mut chance.shared("churn");
    let (all, deaths): (Vec<_>, _) = (all.shuffled(draws).collect(), draws.range(0..8));
    for _ in 0..3 * all.len() {
        let [&(from, &one), &(to, &other)] = [(); 2].map(|()| draws.pick(&all).unwrap());
        if !(network.contains(from) && network.contains(to)) {
            continue;
        }
        let (was_there, weight) =
            (plain.0.contains_key(&(one, other)), f64::from(draws.range(0..3)));
        assert_eq!(network.weight(from, to), plain.0.get(&(one, other)).copied());
        match draws.below(20) {
            roll if roll < deaths => network.despawn(from),
            8 => commands.entity(from).try_despawn(),
            9 => network.spawn_child(one, [from, to], Wanted(vec![one, other])),
            10 => network.spawn_child(one, [], ()),
            11..14 => {
                assert_eq!(network.unlink(from, to), was_there);
                ways(&network, one, other).iter().for_each(|way| _ = plain.0.remove(way));
            }
            _ => {
                assert_eq!(network.link(from, to, weight)?, !was_there);
                plain.0.extend(ways(&network, one, other).into_iter().map(|way| (way, weight)));
            }
        }
    }
    Ok(())
}

fn compare(
    mut all: Query<(Entity, &AgentId, Option<&mut Wanted>)>,
    network: NetworkView,
    mut plain: ResMut<Plain>,
) {
    for (_, &id, wanted) in &mut all {
        let others = wanted.into_iter().flat_map(|mut wanted| std::mem::take(&mut wanted.0));
        plain.0.extend(others.flat_map(|other| ways(&network, id, other)).map(|way| (way, 1.0)));
    }
    let entities: BTreeMap<AgentId, Entity> =
        all.iter().map(|(agent, &id, _)| (id, agent)).collect();
    plain.0.retain(|(from, to), _| entities.contains_key(from) && entities.contains_key(to));
    assert!(network.agents().eq(entities.values().copied()) && network.count() == entities.len());
    assert_eq!(
        network.link_count(),
        plain.0.keys().filter(|(from, to)| network.is_directed() || from <= to).count()
    );
    for (&id, &agent) in &entities {
        let plainly = |Link { agent, id, weight, .. }| (agent, id, weight);
        let outgoing = plain
            .0
            .iter()
            .filter(|((from, _), _)| *from == id)
            .map(|((_, to), &weight)| (entities[to], *to, weight));
        let incoming = plain
            .0
            .iter()
            .filter(|((_, to), _)| *to == id)
            .map(|((from, _), &weight)| (entities[from], *from, weight));
        assert!(network.neighbours(agent).map(plainly).eq(outgoing));
        assert!(network.incoming(agent).map(plainly).eq(incoming));
    }
}

fn churning(nodes: usize, is_directed: bool, overrides: &[&str]) -> Scenario {
    let build = move |plan: &mut Plan| {
        let graph = Graph::listed(nodes, []).unwrap();
        plan.network(if is_directed { graph.directed() } else { graph });
        plan.insert(Plain::default()).state::<Plain>().state::<Wanted>();
        plan.add(Stage::Move, churn).add(Stage::Observe, compare);
        plan.result("links", |network: NetworkView| network.link_count());
    };
    sketch(build, overrides)
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn links_equal_a_plain_map(nodes in 0..70usize, is_directed: bool, seed in 0..1000) {
        spinney::run(&churning(nodes, is_directed, &["rounds=6", &format!("seed={seed}")]))?;
    }
}

#[test]
fn changing_links_and_nodes_conform() {
    for is_directed in [false, true] {
        conformance::check(&churning(40, is_directed, &["rounds=6", "samples=3"])).unwrap();
    }
}

#[test]
fn a_node_that_has_gone_and_a_bad_weight_name_their_system() {
    fn mourn(mut network: Network) {
        let first = network.agents().next().unwrap();
        network.despawn(first);
        assert_eq!(network.neighbours(first).len(), 0);
    }
    fn weigh(mut network: Network) -> Result {
        let first = network.agents().next().unwrap();
        Ok(network.link(first, first, f64::NAN).map(drop)?)
    }
    let graph = || Graph::listed(2, [(0, 1, 1.0)]).unwrap();
    assert_fails(
        &sketch(move |plan| _ = plan.network(graph()).add(Stage::Move, mourn), &[]),
        &["`mourn`", "not a node"],
    );
    assert_fails(
        &sketch(move |plan| _ = plan.network(graph()).add(Stage::Move, weigh), &[]),
        &["`weigh`", "NaN"],
    );
}

#[test]
fn a_link_that_a_program_lists_with_two_weights_is_refused() {
    let listed = |weight: f64| {
        let build = move |plan: &mut Plan| {
            plan.network(Graph::listed(2, [(0, 1, 5.0), (1, 0, weight)]).unwrap());
            plan.result("links", |network: NetworkView| network.link_count());
        };
        sketch(build, &[])
    };
    assert_fails(&listed(2.0), &["(1, 0)", "another weight", "list each link once"]);
    assert_eq!(spinney::run(&listed(5.0)).unwrap().result["links"], 1);
}
