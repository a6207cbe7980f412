//! Edge lists in the forms that people save them in.

use serde_json::{Value, json};
use spinney::prelude::*;

use crate::support::{Folder, assert_mentions, saved_forms};

parameters! {
    struct Listing {
        edges: Option<InputPath> = None,
        directed: bool = false,
    }
}

impl Model for Listing {
    const NAME: &'static str = "listing";
    const ROUNDS: u64 = 0;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let graph = plan.read_graph("edges", self.edges.as_ref().unwrap())?;
        plan.network(if self.directed { graph.directed() } else { graph });
        plan.result("links", |all: Query<(Entity, &AgentId)>, network: NetworkView| {
            let links = all
                .iter()
                .flat_map(|(agent, &id)| network.neighbours(agent).map(move |link| (id, link)));
            let once = links.filter(|(id, link)| network.is_directed() || *id <= link.id);
            Vec::from_iter(
                once.map(|(id, link)| {
                    json!([network.name(id), network.name(link.id), link.weight])
                }),
            )
        });
        Ok(())
    }
}

/// The links, and the notes.
fn read(file: impl AsRef<[u8]>, is_directed: bool) -> Result<(Value, String), Error> {
    let folder = Folder::new();
    let edges = format!("edges={}", folder.write("e", file).path().join("e").display());
    let scenario = Scenario::open(
        &Registry::default().with::<Listing>(),
        "listing",
        &[&edges, &format!("directed={is_directed}")],
    )?;
    Ok((spinney::run(&scenario)?.result["links"].take(), scenario.notes().concat()))
}

#[test]
fn every_usual_form_gives_the_same_links() {
    let plain = [
        "# Undirected graph: a.txt\n# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n7\t8\n8\t7\n8\t9\n",
        "7 8 {}\n8 9 {}\n",
        "7 8 {'kind': 'a, b'}\n8   9 {}\n",
        "% sym unweighted\n7 8 \n# a remark\n\n8 9 # another\n",
        "7,8\n8,9",
        "7, 8,\n8, 9,\n,,\n",
        "Source,Target\n7,8\n8,9\n",
        ",source,target\n0,7,8\n1,8,9\n",
        "\"\",\"from\",\"to\"\n\"1\",7,8\n\"2\",8,9\n",
        "Target;Source\n8;7\n9;8\n",
        "node_1|node_2\n7|8\n8|9\n",
        "from to\n7 8\n8 9\n",
        "\"V1\" \"V2\"\n\"1\" 7 8\n\"2\" 8 9\n",
        "\"7\" \"8\"\n\"8\" \"9\"\n",
        "sep=;\n7;8\n8;9\n",
    ];
    let weighted = [
        "7 8 {'weight': 0.5}\n8 9 {'colour': 'red', 'weight': np.int64(2)}\n",
        "7 8 0.5\n8 9 2\n",
        "7;8;0,5\n8;9;2\n",
        "7 8 0,5\n8 9 2\n",
        "7 8\t0.5\n8 9\t2\n",
        "Source,Target,Type,Id,Label,timeset,Weight\n7,8,Undirected,0,\"a, \"\"b\"\"\",,0.5\n8,9,Undirected,1,,,2.0\n",
    ];
    for (files, [first, second]) in [(&plain[..], [1.0, 1.0]), (&weighted, [0.5, 2.0])] {
        for file in files {
            assert_eq!(
                read(file, false).unwrap(),
                (json!([["7", "8", first], ["8", "9", second]]), String::new()),
                "{file}"
            );
        }
    }
    for file in ["Source,Target\n7,8\n8,9\n", "7 8\n8 9\n", "7\t8\n8\t9\n"] {
        for (form, bytes) in saved_forms(file).into_iter().filter(|(form, _)| *form != "fence") {
            assert_eq!(
                read(bytes, false).expect(form).0,
                json!([["7", "8", 1.0], ["8", "9", 1.0]]),
                "{form}"
            );
        }
    }
}

#[test]
fn names_are_kept_as_they_are() {
    let links = |file| read(file, true).unwrap().0;
    assert_eq!(
        links("\"Smith, J\",José Ruiz\n007,7\n7,x\n"),
        json!([["Smith, J", "José Ruiz", 1.0], ["007", "7", 1.0], ["7", "x", 1.0]])
    );
    assert_eq!(links("Source,Target\n#a,#b\n"), json!([["#a", "#b", 1.0]]));
    assert_eq!(
        links("Source,Target,Type\na,b,Undirected\nb,c,Directed\n"),
        json!([["a", "b", 1.0], ["b", "a", 1.0], ["b", "c", 1.0]])
    );
}

#[test]
fn what_may_be_misread_gets_a_note() {
    let (links, notes) = read("a b 1\nb a 3\n#x y\n", false).unwrap();
    assert_eq!(links, json!([["a", "b", 3.0]]));
    assert_mentions(&notes, &["another weight, 1 in all", "taken for comments"]);
    assert_mentions(&read("#x y\na b\n", false).unwrap().1, &["taken for comments"]);
    assert_mentions(&read("1 2 5 1300000000\n", false).unwrap().1, &["third column"]);
}

#[test]
fn a_bad_line_is_pointed_at() {
    for (file, phrases) in [
        ("1 2\n3\n", ["two nodes", "e:2"]),
        ("1,2\n2,3\n3 4\n", ["two nodes", "e:3"]),
        ("1 2\r\n2 3 heavy\r\n", ["`heavy` is not a weight", "e:2"]),
        ("1 2 nan\n", ["not a weight", "e:1"]),
        ("1 2 3\n2 3 4 5\n", ["4 cells", "e:2"]),
        ("Source,Target\na,b\nSmith, J,c\n", ["3 cells", "e:3"]),
        ("a,b\nc,\"d\ne,f\n", ["never closed", "e:2"]),
        ("user,friend\n1,2\n2,3\n", ["looks like a header", "e:1"]),
        ("Source,Target,Weight\na,b,\"1,234\"\n", ["not a weight", "e:2"]),
        ("from to kind weight\na b 5\n", ["3 cells", "e:2"]),
        ("0,1\na,b\nb,c\n", ["looks like a header", "e:1"]),
        ("My,friends\nSource,Target\na,b\n", ["must come first", "e:2"]),
        ("Target,Weight\na,1\n", ["name both nodes", "e:1"]),
        ("1 -> 2\n", ["`->` does not look", "e:1"]),
        ("a,b # old friends\n", ["does not look", "e:1"]),
        ("1,2.0\n2,3.0\n", ["both `2` and `2.0`", "one way"]),
        ("% bip unweighted\n1 1\n", ["two sides", "not an edge list"]),
        ("%%MatrixMarket matrix\n3 3 1\n1 2\n", ["Matrix Market", "not an edge list"]),
        ("# nothing\nSource,Target\n", ["no links", "a link a line"]),
    ] {
        assert_mentions(&read(file, false).unwrap_err().to_string(), &phrases);
    }
}
