//! Edge lists in the forms that people save them in.

use serde_json::{Value, json};
use spinney::prelude::*;

use crate::support::{Folder, assert_mentions, case, saved_forms};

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
        plan.result("nodes", |network: NetworkView| network.count());
        plan.result("is_directed", |network: NetworkView| network.is_directed());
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
    let (result, notes) = read_with(file, &format!("directed={is_directed}"))?;
    Ok((result["links"].clone(), notes))
}

/// The result and the notes, with overrides that are parted by spaces.
fn read_with(file: impl AsRef<[u8]>, overrides: &str) -> Result<(Value, String), Error> {
    let folder = Folder::new();
    let edges = format!("edges={}", folder.write("e", file).path().join("e").display());
    let overrides = Vec::from_iter([&*edges].into_iter().chain(overrides.split_whitespace()));
    let scenario = Scenario::open(&Registry::default().with::<Listing>(), "listing", &overrides)?;
    Ok((spinney::run(&scenario)?.result.into(), scenario.notes().concat()))
}

/// The count of nodes, and the links as in `a-b:2`, with `>` if they are directed.
#[track_caller]
fn in_brief(file: impl AsRef<[u8]>, overrides: &str) -> String {
    let (result, notes) = read_with(file, overrides).unwrap();
    assert!(!notes.contains("warning"), "{notes}");
    let joint = if result["is_directed"] == true { ">" } else { "-" };
    let links = result["links"].as_array().unwrap().iter().map(|link| {
        let [from, to] = [0, 1].map(|end| link[end].as_str().unwrap());
        let weight = link[2].as_f64().filter(|&weight| weight != 1.0);
        format!(" {from}{joint}{to}{}", weight.map_or(String::new(), |own| format!(":{own}")))
    });
    format!("{}{}", result["nodes"], links.collect::<String>())
}

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, overrides: &str, phrases: &[&str]) {
    assert_mentions(&read_with(file, overrides).unwrap_err().to_string(), phrases);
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
        for (form, bytes) in saved_forms(file) {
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
fn a_list_with_one_reading_is_read() {
    for (file, links) in [
        (case("net-konect-asym.txt"), "3 1>2 3>2"),
        (case("net-matrix-market.mtx"), "5 1-2 2-3"),
        (case("net-two-spellings.csv"), "3 José-ash José-elm"),
        (case("net-commented-header.txt"), "3 1-2:3 2-3"),
        ("# target source\n1 2\n".into(), "2 2-1"),
        ("% sym positive\n% 2 4 4\n1 2 3 1300000000\n2 3 1 1300000060\n".into(), "4 1-2:3 2-3"),
        ("% bip unweighted\n1 1\n2 1\n".into(), "3 left.1-right.1 right.1-left.2"),
        (
            "%%MatrixMarket matrix coordinate real general\n% c\n3 3 2\n3 1 .5\n1 2 2\n".into(),
            "3 1>2:2 3>1:0.5",
        ),
        (
            "%%MatrixMarket matrix coordinate integer skew-symmetric\n2 2 1\n2 1 4\n".into(),
            "2 1>2:-4 2>1:4",
        ),
        ("%%MatrixMarket matrix array real symmetric\n2 2\n0\n7\n3\n".into(), "2 1-2:7 2-2:3"),
        ("%%MatrixMarket matrix array real general\n2 2\n0\n7\n0\n0\n".into(), "2 2>1:7"),
        (
            "%%MatrixMarket matrix coordinate pattern general\n1 2 1\n1 2\n".into(),
            "3 row.1-column.2",
        ),
        ("Friends\nSource,Target,Kind\na,b,old\n".into(), "2 a-b"),
        ("| from | to |\n|---|---|\n| a | b |\n".into(), "2 a-b"),
        ("1 2\n#1 3\n2 3\n".into(), "3 1-2 2-3"),
        ("a b 1\nb a 1\n".into(), "2 a-b"),
        ("a b 0,5\nb c 1,5\n".into(), "3 a-b:0.5 b-c:1.5"),
        ("1\t2\n2 3\n3\t4\n".into(), "4 1-2 2-3 3-4"),
        ("source,target\nsource,a\na,target\n".into(), "3 source-a a-target"),
    ] {
        assert_eq!(in_brief(&file, ""), links, "{}", String::from_utf8_lossy(&file));
    }
    assert_eq!(in_brief("% sym unweighted\n1 2\n", "directed=true"), "2 1>2 2>1");
    assert_eq!(in_brief(case("net-konect-asym.txt"), "edges.directed=false"), "3 1-2 2-3");
    assert_eq!(in_brief("a b 1\nb a 3\n", "directed=true"), "2 a>b b>a:3");
}

/// Each refusal shows keys, and those give these links.
#[test]
fn a_list_with_two_readings_is_refused_with_the_keys_that_settle_it() {
    for (file, keys, links) in [
        (case("net-time-first.dat"), "from = 2, to = 3, weight = false", "4 1-2 1-4 2-3 3-4"),
        (case("net-size-line.txt"), "header = true", "4 2-1 2-3 1-3 1-4 3-4"),
        (case("net-weight-heading.csv"), "weight = \"Freq\"", "3 ash-elm:7 elm-oak:2"),
        (case("net-weight-heading.csv"), "weight = false", "3 ash-elm elm-oak"),
        (case("net-unknown-header.csv"), "header = true", "3 ash-elm elm-oak"),
        (case("net-unknown-header.csv"), "header = false", "5 Name1-Name2 ash-elm elm-oak"),
        (
            case("net-unknown-header-3.csv"),
            "header = true, from = \"Name1\", to = \"Name2\", weight = false",
            "3 ash-elm elm-oak",
        ),
        (case("net-blank-weight.csv"), "missing = 1", "3 ash-elm:0.02 elm-oak"),
        (case("net-two-weights.csv"), "repeats = \"sum\"", "3 ash-elm:7 elm-oak"),
        (case("net-two-weights.csv"), "repeats = \"last\"", "3 ash-elm:2 elm-oak"),
        (case("net-two-weights.csv"), "directed = true", "3 ash>elm:5 elm>ash:2 elm>oak"),
        (case("net-hash-names.txt"), "comments = false", "5 #ash-#elm #ash-oak oak-#yew oak-fir"),
        (case("net-hash-names.txt"), "comments = true", "3 oak-#ash oak-fir"),
        ("1 2 5 1300000000\n".into(), "from = 1, to = 2, weight = 3", "2 1-2:5"),
        ("v1 v2\nv2 v3\n".into(), "header = false", "3 v1-v2 v2-v3"),
        (
            "0,5,6\n1,7,8\n2,9,5\n3,6,7\n".into(),
            "from = 2, to = 3, weight = false",
            "5 5-6 5-9 6-7 7-8",
        ),
        ("1: 2\n2: 3\n".into(), "separator = \":\"", "3 1-2 2-3"),
        ("1 2 1300000000\n".into(), "weight = false", "2 1-2"),
        ("1 2 {'Freq': 4}\n".into(), "weight = \"Freq\"", "2 1-2:4"),
        ("from,to,weight\na,b,\"1,234\"\n".into(), "decimal = \".\"", "2 a-b:1234"),
        ("from to\nx a b\ny b c\n".into(), "row_names = true", "3 a-b b-c"),
    ] {
        assert_refused(&file, "", &[&format!("{keys} }}"), "edges = { path = "]);
        let overrides = format!("edges.{}", keys.replace(" = ", "=").replace(", ", " edges."));
        assert_eq!(in_brief(&file, &overrides), links, "{keys}");
    }
    assert_refused(case("net-two-weights.csv"), "", &["e:3", "line 2"]);
    assert_refused(case("net-blank-weight.csv"), "", &["e:3"]);
    assert_refused(case("net-adjacency-matrix.txt"), "", &["adjacency matrix"]);
    assert_refused(",a,b\na,0,1\nb,1,0\n", "", &["adjacency matrix"]);
    assert_refused("from,to\n1,2\nfrom,to\n2,3\n", "", &["stands again"]);
    assert_refused("1 2 {'length': 4}\n", "edges.weight=lenght", &["no link here has"]);
    assert_eq!(in_brief("1,2,\n", "edges.weight=false edges.missing=3"), "2 1-2");
    assert_refused(case("net-creator-line.gml"), "", &["is GML"]);
}

#[test]
fn a_key_that_cannot_hold_is_refused() {
    for (overrides, phrase) in [
        ("edges.from=1", "go together"),
        ("edges.from=0 edges.to=1", "cannot be 0"),
        ("edges.from=1 edges.to=1", "different columns"),
        ("edges.from=1 edges.to=4", "no such `to`"),
        ("edges.weight=Frequency", "`Freq`"),
        ("edges.column=1", "has no `column`"),
        ("edges.wieght=1", "did you mean `weight`"),
        ("edges.separator=::", "one ASCII character"),
    ] {
        assert_refused(case("net-weight-heading.csv"), overrides, &[phrase]);
    }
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
        ("user,friend\n1,2\n2,3\n", ["may be a header", "e:1"]),
        ("from to kind weight\na b 5\n", ["3 cells", "e:2"]),
        ("0,1\na,b\nb,c\n", ["may be a header", "e:1"]),
        ("My,friends\nSource,Target\na,b\n", ["must come first", "e:2"]),
        ("Target,Weight\na,1\n", ["name both nodes", "e:1"]),
        ("1 -> 2\n", ["`->` does not look", "e:1"]),
        ("a,b # old friends\n", ["does not look", "e:1"]),
        ("1,2.0\n2,3.0\n", ["both `2` and `2.0`", "one way"]),
        ("% sym unweighted\n% 3 3 3\n1 2\n", ["3 links, but 1", "e:2"]),
        ("% asym dynamic\n1 2 -1\n", ["over time", "e:1"]),
        ("%%MatrixMarket matrix\n3 3 1\n1 2\n", ["Matrix Market", "e:1"]),
        ("%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n", ["2 entries", "has 1"]),
        ("%%MatrixMarket matrix coordinate pattern general\n3 3 1\n1 4\n", ["no entry", "e:3"]),
        ("# nothing\nSource,Target\n", ["no links", "a link a line"]),
    ] {
        assert_mentions(&read(file, false).unwrap_err().to_string(), &phrases);
    }
}
