//! What theory says of generated graphs and of epidemics on them.

use serde_json::Value;
use spinney::prelude::*;

use crate::support::{Folder, assert_mentions, close, sketch};

/// Each node's neighbours, by their ids.
fn generated(graph: Graph) -> Vec<Vec<usize>> {
    let build = move |plan: &mut Plan| {
        plan.network(graph.clone()).result("lists", |network: NetworkView| {
            let ids = |agent| Vec::from_iter(network.neighbours(agent).map(|link| link.id.get()));
            Vec::from_iter(network.agents().map(ids))
        });
    };
    let lists: Vec<Vec<usize>> =
        serde_json::from_value(spinney::run(&sketch(build, &[])).unwrap().result["lists"].take())
            .unwrap();
    assert!(lists.iter().enumerate().all(|(node, others)| !others.contains(&node)));
    lists
}

fn share(lists: &[Vec<usize>], test: impl Fn(usize) -> bool) -> Value {
    (lists.iter().filter(|others| test(others.len())).count() as f64 / lists.len() as f64).into()
}

fn ends(lists: &[Vec<usize>]) -> usize {
    lists.iter().map(Vec::len).sum()
}

#[test]
fn a_random_graph_has_poisson_degrees() {
    for graph in
        [Graph::random(20_000, 2.0).unwrap(), Graph::random(20_000, 2.0).unwrap().directed()]
    {
        let lists = generated(graph);
        assert!(close(&share(&lists, |degree| degree == 0), (-2f64).exp(), 0.01));
        assert!(close(&share(&lists, |degree| degree == 2), 2.0 * (-2f64).exp(), 0.012));
    }
    assert_eq!(
        [(5, 4.0), (5, 0.0), (1, 0.0), (0, 0.0)]
            .map(|(nodes, degree)| ends(&generated(Graph::random(nodes, degree).unwrap()))),
        [20, 0, 0, 0]
    );
}

#[test]
fn a_small_world_keeps_its_links_and_moves_its_share() {
    let lists = generated(Graph::small_world(5000, 6, 0.2).unwrap());
    let far = lists.iter().enumerate().flat_map(|(node, others)| {
        others.iter().filter(move |&&other| (4..4997).contains(&node.abs_diff(other)))
    });
    assert_eq!(ends(&lists), 30_000);
    assert!(close(&(far.count() as f64 / 30_000.0).into(), 0.2, 0.012));
    assert_eq!(ends(&generated(Graph::small_world(5, 4, 1.0).unwrap())), 20);
}

#[test]
fn preferential_attachment_has_its_power_law() {
    let lists = generated(Graph::preferential(20_000, 3).unwrap());
    assert_eq!(ends(&lists), 2 * 3 * (20_000 - 3));
    for least in [4, 10, 20] {
        assert!(close(
            &share(&lists, |degree| degree >= least),
            12.0 / (least * (least + 1)) as f64,
            0.01
        ));
    }
}

#[test]
fn impossible_graphs_are_refused() {
    for (graph, reason) in [
        (Graph::random(3, 2.5), "cannot have 2.5 neighbours"),
        (Graph::random(3, f64::NAN), "cannot have NaN neighbours"),
        (Graph::random(usize::MAX, 1.0), "too large"),
        (Graph::small_world(9, 3, 0.1), "no small world"),
        (Graph::small_world(4, 4, 0.1), "no small world"),
        (Graph::preferential(3, 3), "cannot link to 3"),
        (Graph::preferential(3, 0), "cannot link to 0"),
        (Graph::listed(2, [(0, 2, 1.0)]), "cannot have the link (0, 2"),
    ] {
        assert_mentions(graph.err().unwrap().message(), &[reason]);
    }
}

#[test]
fn an_epidemic_on_a_triangle_has_its_mean_size() {
    let folder = Folder::example("epidemic");
    folder.write("e", "a b\nb c\nc a\n");
    let run = |flags| {
        folder.run(&format!("run epidemic --set edges=e --set transmission=0.5 --json {flags}"))
    };
    assert_eq!(run("--set mode=exact --set first=b").json()["result"]["mean"]["infected"], 2.25);
    let sampled = run("--set samples=20000").json();
    assert!(close(&sampled["result"]["stats"]["infected"]["mean"], 2.25, 0.02));
    assert_eq!(sampled, run("--set samples=20000 --no-shortcuts").json());
    run("--set first=d").fails(2, &["`first`"]);
}

#[test]
fn a_large_outbreak_reaches_its_share_of_a_random_graph() {
    let (lists, folder) =
        (generated(Graph::random(30_000, 8.0).unwrap()), Folder::example("epidemic"));
    let lines = lists
        .iter()
        .enumerate()
        .flat_map(|(node, others)| others.iter().map(move |other| format!("{node}\t{other}\n")));
    let sampled = folder
        .write("e", String::from_iter(lines))
        .run("run epidemic --set edges=e --set transmission=0.25 --set samples=5 --json")
        .json();
    assert!(close(&sampled["result"]["stats"]["infected"]["max"], 0.7968 * 30_000.0, 400.0));
}

#[test]
fn an_epidemic_resumes_with_the_same_picture_and_conforms() {
    let folder = Folder::example("epidemic");
    let run = "run epidemic --set transmission=0.6 --json";
    folder.run(&format!("{run} --set rounds=3 --checkpoint c --animation a.gif")).ok();
    let resumed = folder.run("resume c --set rounds=99 --json --agents a.csv").json();
    assert_eq!(
        resumed,
        folder.run(&format!("{run} --set rounds=99 --animation b.gif --agents b.csv")).json()
    );
    assert!(
        folder.bytes("a.gif") == folder.bytes("b.gif")
            && folder.read("a.csv") == folder.read("b.csv")
    );
    folder.run("conform epidemic --set transmission=0.4 --set rounds=6").ok();
}
