//! Travellers against a plain map of who is where, and routes against Floyd and Warshall's distances.

use std::collections::BTreeMap;

use proptest::prelude::*;
use spinney::network::Node;
use spinney::network::Traveller;
use spinney::prelude::*;

use crate::support::{Folder, assert_fails, close, on_threads, seeded, sketch};

state! {
    struct Person(u32);
}

fn ids(all: impl IntoIterator<Item = AgentId>) -> Vec<AgentId> {
    all.into_iter().collect()
}

/// Each checks whom it finds, and may then travel, breed, die or remove another.
fn mingle(mut all: Each<Option<&Person>>) {
    let mut plain = BTreeMap::new();
    all.by_id(|me, person| plain.extend(person.map(|_| (me.id(), me.node()))));
    all.in_turn(|me, person| {
        let (id, node) = (me.id(), me.node());
        let here =
            ids(plain.iter().filter(|&(&other, &at)| at == node && other != id).map(|own| *own.0));
        assert_eq!(ids(me.near(Here).into_iter().map(|other| other.id)), here);
        assert_eq!([me.near(Here).count(), me.near(Here).of::<Person>().count()], [here.len(); 2]);
        let partner = me.near(Here).pick();
        assert!(partner.map_or(here.is_empty(), |other| here.contains(&other.id)));
        let links = me
            .network()
            .node(node)
            .map(|node| ids(me.network().neighbours(node).map(|link| link.id)));
        let links = ids(links.into_iter().flatten().filter(|&other| other != id));
        assert_eq!(me.near(Linked).count(), links.len());
        assert_eq!(ids(me.near(Linked).into_iter().map(|link| link.id)), links);
        match (me.below(12), person, partner) {
            (0, ..) if me.flip(0.3) => {
                plain.remove(&id);
                me.die();
            }
            (1, _, Some(other)) => {
                plain.remove(&other.id);
                me.remove(other);
            }
            (2 | 3, Some(_), _) => me.spawn_child(Person(1)),
            (2, None, _) => me.spawn_child_at(node, Person(2)),
            (4.., Some(_), _) => {
                if let Some(link) = me.near(Linked).pick() {
                    plain.insert(id, link.id);
                    me.move_to(link);
                }
            }
            _ => {}
        }
    });
}

fn wander(mut people: Each<(), With<Traveller>>) {
    people.at_once(|me, ()| {
        if let Some(link) = me.near(Linked).pick() {
            me.propose(link);
        }
        if me.near(Here).count() % 2 == 1 {
            me.withdraw();
        }
    });
}

#[test]
fn travellers_find_those_on_their_node_as_all_come_go_and_die() {
    let build = |plan: &mut Plan| {
        let ring = (0..6).flat_map(|node| [(node, (node + 1) % 6, 1.0), (node, node * 2 % 6, 1.0)]);
        plan.places(Graph::listed(7, ring).unwrap()).spawn(150, |_| Person(0));
        plan.add(Stage::Propose, wander).add(Stage::Move, mingle).count::<Person>("people");
    };
    for seed in 0..4 {
        spinney::conformance::check(&sketch(build, &["rounds=10", &format!("seed={seed}")]))
            .unwrap();
    }
}

#[test]
fn a_large_crowd_travels_alike_on_any_count_of_threads() {
    let build = |plan: &mut Plan| {
        plan.places(Graph::small_world(9, 2, 0.2).unwrap()).spawn(40_000, |_| Person(0));
        plan.add(Stage::Propose, wander);
    };
    let digest = || {
        let mut simulation = sketch(build, &["rounds=3"]).simulation().unwrap();
        (0..3).for_each(|_| simulation.step().unwrap());
        simulation.digest().unwrap()
    };
    assert_eq!(on_threads(1, digest), on_threads(3, digest));
}

#[test]
fn exact_mode_gives_the_odds_that_two_meet() {
    let build = |plan: &mut Plan| {
        plan.places(Graph::listed(3, [(0, 1, 1.0), (1, 2, 1.0)]).unwrap()).spawn(2, |_| Person(0));
        plan.add(Stage::Propose, wander).finish_when(|| true);
        plan.result("met", |mut all: EachView<&Person>| {
            all.count(|me, _| me.near(Here).count() > 0)
        });
    };
    // Those who start together stay, and those who start at the two ends meet in the middle.
    let outcome = spinney::run(&sketch(build, &["mode=exact"])).unwrap();
    assert!(close(&outcome.result["distribution"]["met"][1][1], 5.0 / 9.0, 1e-15));
}

#[test]
fn mistakes_with_places_are_refused() {
    type Case = (fn(&mut Me), &'static str);
    let cases: [Case; 4] = [
        (|me| me.move_to(me.node()), "With<Traveller>"),
        (|me| me.propose(me.node()), "only travellers move"),
        (|me| _ = me.is::<Traveller>().then(|| me.move_to(me.id())), "agent 2 for a node"),
        (|me| _ = me.near(Linked).pick().map(|link| me.unlink(link)), "only nodes have links"),
    ];
    let pair = || Graph::listed(2, [(0, 1, 1.0), (0, 0, 1.0), (1, 1, 1.0)]).unwrap();
    for (rule, problem) in cases {
        let build = move |plan: &mut Plan| {
            plan.places(pair()).spawn(1, |_| ());
            plan.add(Stage::Propose, move |mut all: Each| all.by_id(|me, ()| rule(me)));
        };
        assert_fails(&sketch(build, &[]), &[problem]);
    }
    let settle = |mut nodes: Each| nodes.by_id(|me, ()| me.spawn_child_at(me.node(), ()));
    assert_fails(
        &sketch(move |plan| _ = plan.network(pair()).setup(settle), &[]),
        &["plan.places"],
    );
    let late =
        move |plan: &mut Plan| _ = plan.places(pair()).spawn(1, |_| ()).add(Stage::Observe, wander);
    assert_fails(&sketch(late, &[]), &["nobody moves after it"]);
}

/// Walks from each node to each, and then changes the network.
fn check_routes(mut nodes: Each<(), With<Node>>) {
    nodes.by_id(|me, ()| {
        let all = Vec::from_iter(me.network().agents());
        let direct = |from, to| {
            if from == to { 0.0 } else { me.network().weight(from, to).unwrap_or(f64::INFINITY) }
        };
        let mut plain = Vec::from_iter(
            all.iter().map(|&from| Vec::from_iter(all.iter().map(|&to| direct(from, to)))),
        );
        for via in 0..all.len() {
            for (from, to) in (0..all.len().pow(2)).map(|pair| (pair / all.len(), pair % all.len()))
            {
                plain[from][to] = plain[from][to].min(plain[from][via] + plain[via][to]);
            }
        }
        let all = ids(all.iter().map(|&node| me.network().id(node)));
        let place = |id| all.binary_search(&id).unwrap();
        let from = place(me.id());
        for (to, &goal) in all.iter().enumerate() {
            match me.step_towards(goal) {
                Some(link) => assert_eq!(link.weight + plain[place(link.id)][to], plain[from][to]),
                None => assert!(from == to || plain[from][to].is_infinite()),
            }
            let routes = me.network().routes_to([goal, all[0]]).unwrap();
            let nearer = plain[from][to].min(plain[from][0]);
            assert_eq!(routes.distance(me.id()), nearer.is_finite().then_some(nearer));
            let way = std::iter::successors(Some(me.id()), |&node| routes.next(node));
            assert!(way.take(all.len() + 1).count() <= all.len(), "it goes in a circle");
        }
        match (me.below(4), me.near(Anywhere).pick()) {
            (0, Some(other)) => _ = me.link(other, 1.0),
            (1, Some(other)) => _ = me.unlink(other),
            (2, _) if me.flip(0.3) => me.die(),
            _ => {}
        }
    });
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn routes_are_shortest_as_links_change(links in prop::collection::btree_map((0..8usize, 0..8usize), 0..5u8, 0..20), is_directed: bool) {
        let links = links.into_iter().filter(|((from, to), _)| is_directed || from < to);
        let graph = Graph::listed(8, links.map(|((from, to), weight)| (from, to, weight.into()))).unwrap();
        let graph = if is_directed { graph.directed() } else { graph };
        spinney::run(&sketch(move |plan| _ = plan.network(graph.clone()).add(Stage::Move, check_routes), &["rounds=2"])).unwrap();
    }
}

#[test]
fn a_negative_length_and_a_route_whose_link_has_gone_are_refused() {
    let follow = |weight: f64| {
        let system = |mut nodes: Each| {
            nodes.by_id(|me, ()| {
                let Some(link) = me.near(Linked).pick() else { return };
                let routes =
                    me.network().routes_to([link.id]).unwrap_or_else(|error| panic!("{error}"));
                me.unlink(link);
                me.step_towards(&routes);
            });
        };
        let graph = Graph::listed(2, [(0, 1, weight)]).unwrap();
        sketch(move |plan| _ = plan.network(graph.clone()).add(Stage::Move, system), &[])
    };
    assert_fails(&follow(-1.0), &["the length -1"]);
    assert_fails(&follow(1.0), &["from node 0 to node 1", "routes_to"]);
}

#[test]
fn an_infection_reaches_only_the_cities_that_people_do() {
    let folder = Folder::example("cities");
    folder.write("roads.csv", "from,to\nAyr,Bath\nCork,Derry\n");
    let infected_nodes = |travel: f64| {
        let settings = format!(
            "--set edges=roads.csv --set travel={travel} --set transmission=1 --set people=80"
        );
        let outcome = folder.run(&format!("run cities {settings} --agents a.csv --json")).json();
        let rows = folder.table("a.csv");
        // The first person, who comes after the four cities, is the first case.
        let first = rows[4]["node_name"].clone();
        let part = |name: &str| {
            if travel == 0.0 { name == first } else { (name < "C") == (*first < *"C") }
        };
        let people = rows[4..].iter().filter(|row| part(&row["node_name"])).count();
        assert_eq!(outcome["result"]["infected"], people);
    };
    [0.0, 0.3].into_iter().for_each(infected_nodes);
}

#[test]
fn only_nodes_get_what_is_attached_to_them_and_a_network_despawns_travellers() {
    #[derive(Component, Default)]
    struct Town;

    let remove_some = |mut network: Network, people: Query<Entity, With<Person>>| {
        for person in people.iter().take(3) {
            network.despawn(person);
            network.despawn(person);
        }
    };
    let build = move |plan: &mut Plan| {
        plan.places(Graph::small_world(6, 2, 0.0).unwrap()).attach_to_nodes::<Town>();
        plan.spawn(5, |_| Person(0)).add(Stage::Move, remove_some);
        plan.count::<Town>("towns").count::<Person>("people");
    };
    let result = spinney::run(&sketch(build, &["rounds=1"])).unwrap().result;
    assert_eq!([&result["towns"], &result["people"]], [6, 2]);
}
