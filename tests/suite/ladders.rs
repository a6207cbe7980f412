//! Race games: reference values, a plain version, and the shortcut against the general explorer.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::{Value, json};
use spinney::Tier;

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

    #[test]
    fn following_players_alone_gives_the_explorer_s_bytes(race in Race::any()) {
        let scenario = Race { bump: false, ..race }.scenario(400);
        let json = |scenario| json!(spinney::run(scenario).unwrap());
        prop_assert_eq!(json(&scenario), json(&scenario.clone().with_fastest_tier(Tier::Entities)));
    }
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
    run("jumps=[[5,0]]").fails(2, &["[5, 0] leaves the board"]);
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
