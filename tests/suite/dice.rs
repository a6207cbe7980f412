//! The dice race against its reference values and a plain version.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::odds::with_and_without_shortcuts;
use crate::support::{Folder, assert_mentions, open, result_of, saved_forms, seeded};

#[derive(Clone, Debug)]
pub struct Race {
    starts: Vec<u64>,
    track: u64,
    target: u64,
    sides: u64,
    rolls: u32,
}

impl Race {
    pub fn any(
        players: usize,
        track: u64,
        target: u64,
        sides: u64,
        rolls: u32,
    ) -> impl Strategy<Value = Self> {
        (
            prop::collection::vec(0..1000u64, 2..=players),
            1..=track,
            1..=target,
            1..=sides,
            1..=rolls,
        )
            .prop_map(|(starts, track, target, sides, rolls)| Self {
                starts: starts.iter().map(|start| start % track + 1).collect(),
                track,
                target,
                sides,
                rolls,
            })
    }

    pub fn overrides(&self) -> Vec<String> {
        let Self { starts, track, target, sides, rolls } = self;
        format!(
            "starts={starts:?};track={track};target={target};sides={sides};rolls_per_turn={rolls}"
        )
        .split(';')
        .map(String::from)
        .collect()
    }

    fn result(&self, scenario: &str) -> Value {
        result_of(scenario, &self.overrides().iter().map(String::as_str).collect::<Vec<_>>())
    }

    fn play_with_the_counting_die(&self) -> Value {
        let (mut squares, mut scores, mut rolls) =
            (self.starts.clone(), vec![0; self.starts.len()], 0);
        for seat in (0..squares.len()).cycle() {
            for _ in 0..self.rolls {
                squares[seat] = (squares[seat] + rolls % self.sides) % self.track + 1;
                rolls += 1;
            }
            scores[seat] += squares[seat];
            if scores[seat] >= self.target {
                let product = scores.iter().min().unwrap() * rolls;
                return json!({ "winner": seat + 1, "scores": scores, "rolls": rolls, "losing_score_times_rolls": product });
            }
        }
        unreachable!()
    }

    /// Each seat's universes and probability, by splitting the joint state at every single roll.
    fn split_universes(&self) -> (Vec<u128>, Vec<f64>) {
        let seats = self.starts.len();
        let mut running = BTreeMap::from([((self.starts.clone(), vec![0; seats]), 1u128)]);
        let (mut universes, mut chances, mut each) = (vec![0; seats], vec![0.0; seats], 1.0);
        for seat in (0..seats).cycle() {
            for roll in 1..=self.rolls {
                each /= self.sides as f64;
                for (((mut squares, mut scores), count), face) in std::mem::take(&mut running)
                    .into_iter()
                    .flat_map(|state| (1..=self.sides).map(move |face| (state.clone(), face)))
                {
                    squares[seat] = (squares[seat] + face - 1) % self.track + 1;
                    scores[seat] += if roll == self.rolls { squares[seat] } else { 0 };
                    if scores[seat] >= self.target {
                        universes[seat] += count;
                        chances[seat] += count as f64 * each;
                    } else {
                        *running.entry((squares, scores)).or_default() += count;
                    }
                }
            }
            if running.is_empty() {
                break;
            }
        }
        (universes, chances)
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn the_counting_die_equals_a_plain_game(race in Race::any(8, 30, 400, 120, 5)) {
        prop_assert_eq!(race.result("dice"), race.play_with_the_counting_die());
    }

    #[test]
    fn counting_players_alone_equals_splitting_every_roll(race in Race::any(4, 5, 7, 4, 2)) {
        let (result, (universes, chances)) = (race.result("dirac"), race.split_universes());
        prop_assert_eq!(&result["universes"], &json!(universes.iter().map(u128::to_string).collect::<Vec<_>>()));
        for (seat, chance) in chances.into_iter().enumerate() {
            prop_assert!((result["win_probability"][seat].as_f64().unwrap() - chance).abs() < 1e-12);
        }
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn a_huge_track_gives_the_explorer_s_bytes(race in Race::any(3, 1_000_000, 40, 3, 2), rounds in prop_oneof![0..6u64, Just(999)]) {
        let overrides = [race.overrides(), vec![format!("rounds={rounds}")]].concat();
        with_and_without_shortcuts(open("dirac", &overrides.iter().map(String::as_str).collect::<Vec<_>>()));
    }
}

#[test]
fn what_the_plain_rules_can_solve_is_not_refused() {
    for overrides in [
        &["track=1000000"][..],
        &["track=1000000", "target=1000000", "rounds=2"],
        &["sides=1000", "rolls_per_turn=1000", "rounds=0"],
        &["track=1000", "max_states=1000"],
    ] {
        with_and_without_shortcuts(open("dirac", overrides));
    }
    assert_eq!(spinney::run(&open("dirac", &["track=1000000"])).unwrap().states, Some(694));
}

#[test]
fn the_published_answers() {
    for (starts, practice, most) in [
        ("starts=[4,8]", 739_785, "444356092776315"),
        ("starts=[10,4]", 908_091, "190897246590017"),
        ("starts=[9,10]", 707_784, "157595953724471"),
    ] {
        assert_eq!(result_of("dice", &[starts])["losing_score_times_rolls"], practice);
        assert_eq!(result_of("dirac", &[starts])["most_universes"], most);
    }
    assert_eq!(result_of("dirac", &[])["universes"][1], "341960390180808");
}

#[test]
fn probabilities_and_counts_of_any_size() {
    for (target, chance) in [
        ("target=21", 0.776043913674),
        ("target=50", 0.690421654057),
        ("target=100", 0.640308801144),
    ] {
        assert!(
            (result_of("dirac", &[target])["win_probability"][0].as_f64().unwrap() - chance).abs()
                < 1e-12
        );
    }
    let universes = "55038535590428753856514661082323914715870927758485665656548544838675";
    assert_eq!(result_of("dirac", &["target=100"])["universes"][0], universes);
}

#[test]
fn the_text_tells_probability_from_universes() {
    assert_mentions(
        &Folder::new().run("run dirac").ok(),
        &["0.776043913674", "444356092776315", "is not a probability"],
    );
    Folder::new().run("run dice --set mode=exact").fails(2, &["dirac"]);
}

#[test]
fn starts_are_read_in_every_saved_form() {
    let run = |content: &[u8]| {
        Folder::new().write("in.txt", content).run("run dice --json --set input=in.txt")
    };
    let starts = "Player 1 starting position: 10\nPlayer 2 starting position: 4\n";
    let titled = ("title", format!("== Day 21 ==\n{starts}").into_bytes());
    for (form, bytes) in saved_forms(starts).into_iter().chain([titled]) {
        assert_eq!(run(&bytes).json()["result"]["losing_score_times_rolls"], 908_091, "{form}");
    }
    run(starts.replace("10", "11").as_bytes()).fails(2, &["in.txt:1:29", "no square 11"]);
    run(starts.replace("r 2", "r 1").as_bytes()).fails(2, &["in.txt:2:8", "twice"]);
    run(starts.replace("r 2", "r 3").as_bytes()).fails(2, &["no line for player 2"]);
    run(starts.replace("r 2", "r 9").as_bytes()).fails(2, &["at most 8"]);
    run(starts.replacen("Player", "Playr", 1).as_bytes())
        .fails(2, &["in.txt:1:1", "Player 1 starting position: 4"]);
    run(b"").fails(2, &["no line for player 1"]);
    Folder::new().run("run dice --set starts=[4,11]").fails(2, &["no square 11"]);
    Folder::new().run("run dice --set starts=[4]").fails(2, &["2 to 8"]);
}
