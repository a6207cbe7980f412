//! Race games: reference values, a plain version, and the shortcut against the general explorer.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::odds::with_and_without_shortcuts;
use crate::support::{Folder, assert_mentions, close, open, result_of, seeded};

#[test]
fn the_classic_board() {
    let solo = result_of("ladders", &["mode=exact", "players=1"]);
    assert!(close(&solo["mean_rounds"], 39.225122308, 1e-8));
    let lengths: Vec<(u64, f64)> =
        serde_json::from_value(solo["distribution"]["rounds"].clone()).unwrap();
    let median = lengths.iter().find(|&&(length, _)| {
        lengths.iter().filter(|other| other.0 <= length).map(|other| other.1).sum::<f64>() >= 0.5
    });
    assert_eq!(median.unwrap().0, 32);
    assert_eq!(lengths.iter().max_by(|one, other| one.1.total_cmp(&other.1)).unwrap().0, 22);
    assert!(close(
        &result_of("ladders", &["mode=exact", "players=1", "overshoot=win"])["mean_rounds"],
        35.834938,
        1e-6
    ));
    for (players, first) in
        [("players=2", 0.507912), ("players=3", 0.342989), ("players=4", 0.260079)]
    {
        assert!(close(
            &result_of("ladders", &["mode=exact", players])["win_probability"][0],
            first,
            1e-6
        ));
    }
}

#[derive(Clone, Debug)]
struct Race {
    squares: u32,
    sides: u32,
    rolls: u32,
    starts: Vec<u32>,
    jumps: BTreeMap<u32, u32>,
    overshoot: &'static str,
    bump: bool,
    skip: Vec<u32>,
    again: Vec<u32>,
}

impl Race {
    fn any() -> impl Strategy<Value = Self> {
        (6..11u32, 1..4u32, 1..3u32).prop_flat_map(|(squares, sides, rolls)| {
            let marked = || prop::collection::vec(1..=squares, 0..3);
            let board =
                (prop::collection::btree_map(1..squares, 1..=squares, 0..4), marked(), marked());
            let rules =
                (prop::sample::select(vec!["stay", "bounce", "win"]), prop::bool::weighted(0.3));
            (prop::collection::vec(0..squares, 1..4), board, rules).prop_map(
                move |(starts, (jumps, skip, again), (overshoot, bump))| Self {
                    squares,
                    sides,
                    rolls,
                    starts,
                    jumps,
                    overshoot,
                    bump,
                    skip,
                    again,
                },
            )
        })
    }

    /// Boards with a row of chutes that no roll may pass, and many extra turns.
    fn often_stuck() -> impl Strategy<Value = Self> {
        let again = prop::collection::vec(1..=6u32, 0..5);
        (Self::any(), 1..6u32, 1..6u32, again).prop_map(|(mut race, first, to, again)| {
            let row = (first..first + race.sides * race.rolls).filter(|&from| from < race.squares);
            race.jumps.extend(row.map(|from| (from, to)));
            Self { again, ..race }
        })
    }

    /// The same game at the far end of the largest board.
    fn at_the_end_of_a_huge_board(self) -> Self {
        let shift = |square: &u32| square + 100_000 - self.squares;
        let all = |squares: &[u32]| squares.iter().map(shift).collect();
        Self {
            squares: 100_000,
            starts: all(&self.starts),
            jumps: self.jumps.iter().map(|(from, to)| (shift(from), shift(to))).collect(),
            skip: all(&self.skip),
            again: all(&self.again),
            ..self
        }
    }

    fn scenario(&self, rounds: u64) -> spinney::Scenario {
        let Self { squares, sides, rolls, starts, overshoot, bump, skip, again, .. } = self;
        let jumps = json!(self.jumps.iter().collect::<Vec<_>>());
        let overrides = format!(
            "mode=exact;rounds={rounds};squares={squares};sides={sides};rolls_per_turn={rolls};starts={starts:?};\
             jumps={jumps};overshoot={overshoot};bump={bump};skip={skip:?};again={again:?}"
        );
        open("ladders", &overrides.split(';').collect::<Vec<_>>())
    }

    /// Each seat's chance of having won within so many rounds.
    fn wins_within(&self, rounds: u64) -> Vec<f64> {
        let seats = self.starts.len();
        let mut wins = vec![0.0; seats];
        let mut running = BTreeMap::from([((self.starts.clone(), vec![false; seats], 0), 1.0)]);
        let throws = self.sides.pow(self.rolls);
        for _ in 0..rounds {
            for (((mut squares, mut waiting, seat), chance), throw) in std::mem::take(&mut running)
                .into_iter()
                .flat_map(|state| (0..throws).map(move |throw| (state.clone(), throw)))
            {
                let (chance, mut next) = (chance / f64::from(throws), (seat + 1) % seats);
                let reach = squares[seat]
                    + (0..self.rolls)
                        .map(|die| throw / self.sides.pow(die) % self.sides + 1)
                        .sum::<u32>();
                if !std::mem::take(&mut waiting[seat])
                    && (reach <= self.squares || self.overshoot != "stay")
                {
                    let landing = if reach > self.squares && self.overshoot == "bounce" {
                        2 * self.squares - reach
                    } else {
                        reach.min(self.squares)
                    };
                    let end = *self.jumps.get(&landing).unwrap_or(&landing);
                    squares
                        .iter_mut()
                        .filter(|square| self.bump && **square == end)
                        .for_each(|square| *square = 0);
                    (squares[seat], waiting[seat]) = (end, self.skip.contains(&end));
                    next = if self.again.contains(&end) { seat } else { next };
                }
                *if squares[seat] == self.squares {
                    &mut wins[seat]
                } else {
                    running.entry((squares, waiting, next)).or_default()
                } += chance;
            }
        }
        wins
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn exact_odds_equal_a_plain_version(race in Race::any()) {
        let result: Value = spinney::run(&race.scenario(20)).unwrap().result.into();
        for (seat, chance) in race.wins_within(20).into_iter().enumerate() {
            prop_assert!(close(&result["win_probability"][seat], chance, 1e-11));
        }
    }
}

#[test]
fn following_players_alone_gives_the_explorer_s_bytes() {
    let races = prop_oneof![Race::any(), Race::often_stuck()];
    let rounds = prop_oneof![0..12u64, 12..400u64, Just(1_000_000)];
    let followed_alone = std::cell::Cell::new(0);
    proptest!(seeded(150), |(race in races, rounds in rounds)| {
        let scenario = Race { bump: false, ..race }.scenario(rounds);
        let together = scenario.clone().with_fastest_tier(spinney::Tier::Entities);
        let [apart, together] = [scenario, together].map(|own| spinney::run(&own).unwrap());
        followed_alone.update(|count| count + u32::from(apart.states.is_none()));
        prop_assert!(together.states.is_some());
        prop_assert_eq!(json!(apart), json!(together));
    });
    assert!(followed_alone.get() > 50, "{followed_alone:?}");
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn a_huge_board_gives_the_explorer_s_bytes(race in Race::often_stuck(), sides in prop_oneof![Just(2), Just(1000)], rounds in 0..9u64) {
        let race = Race { bump: false, sides, rolls: 1, starts: vec![race.starts[0]; 2], ..race };
        with_and_without_shortcuts(race.at_the_end_of_a_huge_board().scenario(rounds));
    }
}

fn exact(overrides: &[&str]) -> Value {
    with_and_without_shortcuts(open("ladders", &[&["mode=exact"], overrides].concat()))["result"]
        .take()
}

#[test]
fn a_game_that_is_stuck_when_cut_short_never_finishes() {
    // From square 1, two coins reach 3, 4 or 5. No throw is small enough to leave 4.
    let board = ["jumps=[]", "squares=5", "sides=2", "rolls_per_turn=2", "starts=[1]", "rounds=1"];
    let result = exact(&board);
    assert_eq!(json!([result["never_finishes"], result["unresolved"]]), json!([0.5, 0.75]));
    assert!(exact(&["rolls_per_turn=2", "rounds=10"])["never_finishes"].as_f64().unwrap() > 0.0);
}

#[test]
fn a_short_game_on_a_huge_board_is_not_refused() {
    let result = exact(&["squares=100000", "sides=1000", "starts=[99990]", "overshoot=win"]);
    assert_eq!(result["distribution"]["rounds"][0], json!([1, 0.991]));
}

#[test]
fn the_least_likely_chains_of_extra_turns_count() {
    let again = format!("again={:?}", Vec::from_iter((1..100).map(|step| 6 * step)));
    let result = exact(&["jumps=[]", "squares=600", "starts=[0,599]", "rounds=80", &again]);
    assert!(close(&result["landings"][479], 6f64.powi(-80), 1e-75));
}

#[test]
fn a_long_game_of_many_extra_turns_goes_to_the_explorer() {
    let board = ["squares=12", "sides=2", "starts=[5,0,2]", "skip=[1]", "again=[3]"];
    let board = [&board[..], &["mode=exact", "jumps=[[2,8],[4,4],[5,2],[8,3]]"]].concat();
    assert!(spinney::run(&open("ladders", &board)).unwrap().states.is_some());
}

#[test]
fn stuck_players_go_on_landing() {
    let board = ["squares=30", "jumps=[[21,5],[22,5],[23,5],[24,5],[25,5],[26,5]]"];
    let landings = |result: &Value| -> Vec<f64> {
        serde_json::from_value(result["landings"].clone()).unwrap()
    };
    for (players, rounds) in [(1, 100), (2, 1_000_001), (2, 1u64 << 52)] {
        let (players, limit) = (format!("players={players}"), format!("rounds={rounds}"));
        let result = exact(&[&board[..], &[&players, &limit]].concat());
        assert!((landings(&result).iter().sum::<f64>() / rounds as f64 - 1.0).abs() < 1e-12);
    }
    // Here only some games get stuck, after a ladder has let others past the chutes.
    let board = ["squares=12", "sides=2", "jumps=[[1,9],[6,3],[7,2]]", "skip=[4]", "rounds=60"];
    for more in ["players=3", "again=[5]", "again=[10]", "bump=true"] {
        let board = [&board[..], &[more]].concat();
        let sampled = landings(&result_of("ladders", &[&board[..], &["samples=4000"]].concat()));
        for (exact, sampled) in landings(&exact(&board)).into_iter().zip(sampled) {
            assert!((exact - sampled).abs() < 0.05 + 0.1 * exact, "{more}: {exact} {sampled}");
        }
    }
}

#[test]
fn many_players_who_may_get_stuck_are_still_followed_alone() {
    let scenario = open("ladders", &["mode=exact", "players=8", "rolls_per_turn=2"]);
    let outcome = spinney::run(&scenario).unwrap();
    assert!(outcome.states.is_none() && outcome.result["never_finishes"].as_f64().unwrap() > 0.0);
}

#[test]
fn the_text_numbers_landings_by_square_and_promises_no_end() {
    let text =
        Folder::new().run("run ladders --set jumps=[[8,7]] --set sides=1 --set rounds=50").ok();
    let fullest = text.lines().skip_while(|line| *line != "Most landings").nth(2).unwrap();
    assert_eq!(fullest.split_whitespace().collect::<Vec<_>>(), ["8", "36"]);
    assert!(text.contains("did not finish") && !text.contains("raise"));
}

#[test]
fn landings_count_the_square_before_the_jump() {
    let course = ["players=1", "squares=5", "sides=1", "jumps=[[2,4]]"];
    assert_eq!(result_of("ladders", &course)["landings"], json!([1, 1, 0, 0, 1]));
    for mode in ["mode=exact", "samples=3"] {
        assert_eq!(
            result_of("ladders", &[&course[..], &[mode]].concat())["landings"],
            json!([1.0, 1.0, 0.0, 0.0, 1.0])
        );
    }
}

#[test]
fn a_bad_board_is_refused_by_name() {
    let run = |flags: &str| Folder::new().run(&format!("run ladders --set {flags}"));
    run("jumps=[[5,101]]").fails(2, &["[5, 101] leaves the board"]);
    run("skip=[5000000000]").fails(2, &["expected a whole number from 0 to 4294967295"]);
    run("jumps=[[0,9]]").fails(2, &["[0, 9] starts from 0"]);
    run("jumps=[[100,9]]").fails(2, &["[100, 9] starts from the last square"]);
    run("jumps=[[5,9],[5,7]]").fails(2, &["[5, 7] is the second"]);
    run("jumps=[] --set squares=5 --set overshoot=bounce").fails(2, &["bounce off the board"]);
    run("skip=[0]").fails(2, &["square 0 in `skip`"]);
    run("starts=[0,100]").fails(2, &["square 100"]);
    run("starts=[0,1] --set players=3").fails(2, &["3 players, but 2 starts"]);
    assert_mentions(
        &run("mode=exact").ok(),
        &["52.154 in all, or 26.077 a player", "Most landings"],
    );
}
