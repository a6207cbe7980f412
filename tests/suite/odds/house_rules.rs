//! The house rules of `ladders`, and setting one item of a list.

use proptest::prelude::*;
use serde_json::{Value, json};
use spinney::Backend;

use super::with_and_without_shortcuts;
use crate::support::{Folder, assert_mentions, close, open, result_of, seeded};

fn exact(overrides: &str) -> Value {
    result_of(
        "ladders",
        &["mode=exact"].into_iter().chain(overrides.split(' ')).collect::<Vec<_>>(),
    )
}

#[test]
fn the_classic_board_with_house_rules() {
    assert!(close(&exact("players=1 start_on=[6]")["mean_rounds"], 45.087287, 1e-6));
    assert!(close(&exact("players=1 again_on=[6]")["turns"][0], 32.799362, 1e-6));
    let all = exact("start_on=[6] again_on=[6] streak=3");
    assert!(close(&all["win_probability"][0], 0.507742010332, 1e-11));
}

#[test]
fn a_streak_sends_the_player_home_and_passes_the_die() {
    let rules = ["jumps=[]", "faces=[2]", "again_on=[2]", "streak=3", "rounds=5"];
    let mut simulation = open("ladders", &rules).simulation().unwrap();
    (0..5).for_each(|_| simulation.step().unwrap());
    let squares = simulation.metrics().unwrap().into_iter().skip(1).map(|(_, seat)| seat);
    let expected = [[2, 4, 0, 0, 0], [0, 0, 0, 2, 4]];
    assert_eq!(Vec::from_iter(squares), expected.map(|seat| spinney::Values::Whole(seat.into())));
    assert_eq!(simulation.result().unwrap()["turns"], json!([1, 1]));
    assert!(result_of("ladders", &[]).get("turns").is_none());
}

#[test]
fn chains_are_followed_only_on_request() {
    let run = |flags: &str| {
        let board = "--set players=1 --set squares=9 --set sides=1 --set rounds=20";
        Folder::new().run(&format!("run ladders {board} --json --set {flags}"))
    };
    let plain = run("jumps=[[1,3],[5,8],[3,5]]");
    assert_mentions(&plain.stderr, &["[1, 3] ends on another", "chain"]);
    assert_eq!(plain.json()["rounds"], 4);
    assert_eq!(run("jumps=[[1,3],[5,8],[3,5]] --set chain=true").json()["rounds"], 2);
    assert_eq!(run("jumps=[[2,0]]").json()["result"]["landings"][1], 10);
    run("jumps=[[1,3],[3,5],[5,3]] --set chain=true").fails(2, &["[1, 3]", "circle"]);
    run("jumps=[] --set streak=3").fails(2, &["`again_on`"]);
    run("jumps=[] --set faces=[-1]").fails(2, &["0 to 1000"]);
    assert_mentions(
        &run("jumps=[] --set start_on=[6]").stderr,
        &["`start_on` has 6, which no roll comes to"],
    );
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn house_rules_give_the_same_bytes_by_every_method(
        faces in prop::collection::vec(0..4u32, 1..4),
        jumps in prop::collection::btree_map(1..12u32, 0..=12u32, 0..4),
        start_on in prop::collection::vec(0..5u32, 0..3),
        more in prop::sample::select(vec!["players=3", "bump=true", "again_on=[2]", "rolls_per_turn=2", "skip=[4]"]),
        rounds in prop_oneof![0..40u64, Just(3000)],
    ) {
        let jumps = json!(Vec::from_iter(jumps));
        let board = format!("squares=12;faces={faces:?};jumps={jumps};start_on={start_on:?};{more};rounds={rounds}");
        let open = |mode: &str| open("ladders", &board.split(';').chain([mode]).collect::<Vec<_>>());
        let odds = with_and_without_shortcuts(open("mode=exact"));
        for backend in Backend::available().chain([Backend::one_cell()]) {
            let general = open("mode=exact").with_fastest_tier(spinney::Tier::Entities);
            prop_assert_eq!(&json!(spinney::run(&general.with_backend(backend)).unwrap()), &odds);
        }
    }
}

#[test]
fn one_item_of_a_list_can_be_set_or_swept() {
    let board = ["players=1", "squares=9", "sides=1", "jumps=[[7,8],[1,2]]"];
    let rounds =
        |more| spinney::run(&open("ladders", &[&board[..], &[more]].concat())).unwrap().rounds;
    assert_eq!(["jumps.2.2=6", "jumps.2=[2, 9]"].map(rounds), [3, 2]);

    let folder = Folder::new();
    let text = "model = 'ladders'\nmode = 'exact'\n[params]\n".to_owned() + &board.join("\n");
    folder.write("s.toml", text + "\n[sweep]\njumps.2.2 = [6, 8]");
    folder.run("sweep s.toml --out out").ok();
    let cells = |row: &std::collections::BTreeMap<String, String>| {
        [row["param.jumps.2.2"].clone(), row["mean_rounds"].clone()]
    };
    assert_eq!(
        Vec::from_iter(folder.table("out/results.csv").iter().map(cells)),
        [["6", "3.0"], ["8", "2.0"]]
    );

    folder.run("run ladders --set jumps.20.1=5").fails(2, &["item 20 of a list that has 19"]);
    folder.run("run ladders --set jumps.0.1=5").fails(2, &["counted from 1"]);
    folder.run("run ladders --set starts.1=5").fails(2, &["item 1 of a list that has 0"]);
    let pig = |flag: &str| Folder::example("pig").run(&format!("run pig --json --set {flag}")).ok();
    assert_eq!(pig("holds.2=5"), pig("holds=[20,5]"));
}
