//! Small random games with loops and draws, against a solver that tries every pair of strategies.

use proptest::collection::vec;
use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;
use spinney::Outcome;
use spinney::prelude::*;

use crate::support::{on_threads, seeded};

/// The places from this one on are ends: seat 1 wins, seat 2 wins, and a draw.
const ENDS: usize = 5;
const PLACES: usize = ENDS + 3;
const PRIZES: [f64; 3] = [7.0, -2.0, 3.0];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Aim {
    Win,
    MostPrize,
    LeastPrize,
    MostPoints,
    LeastPoints,
    FewestRounds,
}

/// Its points, and the places that it leads to, each as likely.
type Move = (usize, Vec<usize>);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct Maze {
    seats: usize,
    aim: Aim,
    moves_in_a_round: usize,
    /// Who moves at each place, and how.
    places: Vec<(usize, Vec<Move>)>,
}

#[derive(Resource, Serialize, Deserialize)]
struct Place(usize);

fn walk(
    mut place: ResMut<Place>,
    maze: Parameters<Maze>,
    chance: Res<Chance>,
    mut points: ResMut<Tally<Place>>,
) {
    let mut draws = chance.shared("walk");
    for _ in 0..maze.moves_in_a_round {
        let Some((seat, moves)) = maze.places.get(place.0) else { return };
        let (earned, targets) = draws.choose(*seat, &place.0, moves).unwrap();
        points.add(*earned);
        place.0 = *draws.pick(targets).unwrap();
    }
}

impl Model for Maze {
    const NAME: &'static str = "maze";

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.insert(Place(0)).state::<Place>().tally::<Place>("points", 3).add(Stage::Move, walk);
        plan.finish_when(|place: Res<Place>| place.0 >= ENDS);
        plan.result("prize", |place: Res<Place>| PRIZES[place.0.saturating_sub(ENDS)]);
        plan.winner(self.seats, |place: Res<Place>, maze: Parameters<Maze>| {
            (1..=maze.seats).find(|seat| place.0 == ENDS + seat - 1)
        });
        match self.aim {
            Aim::Win => plan,
            Aim::MostPrize => plan.maximise("prize"),
            Aim::LeastPrize => plan.minimise("prize"),
            Aim::MostPoints => plan.maximise("points"),
            Aim::LeastPoints => plan.minimise("points"),
            Aim::FewestRounds => plan.minimise("rounds"),
        };
        Ok(())
    }
}

/// The probability of each end, and the mean reward.
type Ending = ([f64; 3], f64);

impl Maze {
    fn run(&self, settings: &str) -> Result<Outcome, Error> {
        let params = toml::to_string(self).unwrap();
        let scenario = format!("model = 'maze'\nrounds = 5000\n{settings}\n[params]\n{params}");
        spinney::run(&Scenario::from_toml(&Registry::default().with::<Self>(), &scenario)?)
    }

    fn sign(&self) -> f64 {
        if [Aim::Win, Aim::MostPrize, Aim::MostPoints].contains(&self.aim) { 1.0 } else { -1.0 }
    }

    /// Follows one move for each place over 2³⁰ steps, by squaring.
    fn follow(&self, picks: &[usize]) -> Ending {
        let (mut odds, mut rewards) = ([[0.0; PLACES]; PLACES], [0.0; PLACES]);
        (ENDS..PLACES).for_each(|end| odds[end][end] = 1.0);
        for (place, ((_, moves), &pick)) in self.places.iter().zip(picks).enumerate() {
            let (points, targets) = &moves[pick];
            rewards[place] = if self.aim == Aim::FewestRounds { 1.0 } else { *points as f64 };
            targets.iter().for_each(|&to| odds[place][to] += 1.0 / targets.len() as f64);
        }
        for _ in 0..30 {
            let mean = |row: &[f64; PLACES], of: &dyn Fn(usize) -> f64| {
                (0..PLACES).map(|via| row[via] * of(via)).sum::<f64>() / row.iter().sum::<f64>()
            };
            rewards =
                std::array::from_fn(|from| rewards[from] + mean(&odds[from], &|via| rewards[via]));
            odds = odds.map(|row| std::array::from_fn(|to| mean(&row, &|via| odds[via][to])));
        }
        ([0, 1, 2].map(|end| odds[0][ENDS + end]), rewards[0])
    }

    /// What seat 1 seeks the most of.
    fn payoff(&self, (ends, reward): Ending, worst_prize: f64) -> f64 {
        let (endless, is_alone) = (1.0 - ends.iter().sum::<f64>(), self.seats == 1);
        let prize: f64 = ends.iter().zip(PRIZES).map(|(odds, prize)| odds * prize).sum();
        match self.aim {
            Aim::Win if is_alone => ends[0],
            Aim::Win => ends[0] + (ends[2] + endless) / 2.0,
            Aim::MostPrize | Aim::LeastPrize => {
                self.sign() * prize + if is_alone { endless * worst_prize } else { 0.0 }
            }
            _ if is_alone && self.sign() < 0.0 && endless > 1e-9 => f64::NEG_INFINITY,
            _ => self.sign() * reward,
        }
    }

    /// Each strategy of a seat, with 0 at the other's places.
    fn strategies(&self, seat: usize) -> Vec<Vec<usize>> {
        self.places.iter().fold(vec![vec![]], |all, (own, moves)| {
            let picks = 0..if *own == seat { moves.len() } else { 1 };
            picks
                .flat_map(|pick| all.iter().map(move |start| [&start[..], &[pick]].concat()))
                .collect()
        })
    }

    /// By seat 1's strategy, and then by seat 2's.
    fn endings(&self) -> Vec<Vec<Ending>> {
        let follow = |one: &[usize], other: &[usize]| {
            self.follow(&Vec::from_iter(one.iter().zip(other).map(|(one, other)| one + other)))
        };
        let replies =
            |one: &Vec<usize>| self.strategies(2).iter().map(|other| follow(one, other)).collect();
        self.strategies(1).iter().map(replies).collect()
    }

    /// Whether some play from the start gets to where it can go on for ever.
    fn can_be_endless(&self) -> bool {
        self.endings().iter().flatten().any(|(ends, _)| ends.iter().sum::<f64>() < 1.0 - 1e-9)
    }

    fn ending_of(&self, outcome: &Outcome) -> Ending {
        let (result, number) =
            (json!(outcome.result), |value: &serde_json::Value| value.as_f64().unwrap_or(0.0));
        let prizes = result["distribution"]["prize"].as_array().cloned().unwrap_or_default();
        let ends = PRIZES.map(|prize| {
            prizes.iter().find(|own| own[0] == prize).map_or(0.0, |own| number(&own[1]))
        });
        let points = number(&result["points"][1]) + 2.0 * number(&result["points"][2]);
        (ends, if self.aim == Aim::FewestRounds { number(&result["mean_rounds"]) } else { points })
    }
}

fn mazes() -> impl Strategy<Value = Maze> {
    let target = prop_oneof![3 => 0..ENDS, 2 => ENDS..PLACES];
    let step = (prop_oneof![2 => Just(0), 1 => 1..3usize], vec(target, 1..4));
    let aims = [
        Aim::Win,
        Aim::Win,
        Aim::MostPrize,
        Aim::LeastPrize,
        Aim::MostPoints,
        Aim::LeastPoints,
        Aim::FewestRounds,
    ];
    (1..3usize, proptest::sample::select(aims.to_vec()), 1..3usize).prop_flat_map(
        move |(seats, aim, moves)| {
            let moves_in_a_round = if aim == Aim::FewestRounds { 1 } else { moves };
            vec((1..=seats, vec(step.clone(), 1..4)), ENDS).prop_map(move |places| Maze {
                seats,
                aim,
                moves_in_a_round,
                places,
            })
        },
    )
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn best_play_has_the_value_that_trying_every_strategy_gives(maze in mazes()) {
        let best = match maze.run("mode = 'exact'\npolicy = 'best'") {
            Ok(outcome) => outcome,
            Err(error) => {
                prop_assert!(error.message().contains("for ever") && maze.can_be_endless(), "{error}");
                prop_assert!([Aim::MostPoints, Aim::LeastPoints, Aim::FewestRounds].contains(&maze.aim));
                return Ok(());
            }
        };
        let endings = maze.endings();
        let is_reached = |&end: &usize| endings.iter().flatten().any(|(ends, _)| ends[end] > 0.0);
        let worst = (0..3).filter(is_reached).map(|end| maze.sign() * PRIZES[end]).fold(0.0, f64::min);
        let least = |replies: &Vec<Ending>| replies.iter().map(|&own| maze.payoff(own, worst)).fold(f64::INFINITY, f64::min);
        let value = endings.iter().map(least).fold(f64::NEG_INFINITY, f64::max);

        let claim = best.best_play.as_ref().unwrap();
        prop_assert!(claim.error_bound < 1e-9);
        prop_assert!((maze.sign() * claim.value - value).abs() <= claim.error_bound + 1e-13 * (1.0 + value.abs()), "{claim:?}, not {value}");
        // The choices earn that value, and no less against a worse player.
        let earned = |outcome: &Outcome| maze.payoff(maze.ending_of(outcome), worst);
        prop_assert!((earned(&best) - value).abs() < 1e-6, "it earns {}, not {value}", earned(&best));
        if maze.seats == 2 && maze.aim == Aim::Win {
            prop_assert!(earned(&maze.run("mode = 'exact'\npolicy = ['best', 'random']")?) > value - 1e-6);
            prop_assert!(earned(&maze.run("mode = 'exact'\npolicy = ['random', 'best']")?) < value + 1e-6);
        }
    }
}

fn alone(aim: Aim, places: Vec<Vec<Move>>) -> Maze {
    let places = places.into_iter().map(|moves| (1, moves)).collect();
    Maze { seats: 1, aim, moves_in_a_round: 1, places }
}

#[test]
fn a_player_who_could_wait_for_ever_goes_on_and_wins() {
    let [wait, on, win] = [0, 1, ENDS].map(|to| (0, vec![to]));
    let maze = alone(Aim::Win, vec![vec![wait.clone(), on.clone()], vec![on, wait, win]]);
    let outcome = maze.run("policy = 'best'").unwrap();
    assert_eq!((outcome.rounds, &outcome.result["winner"]), (2, &json!(1)));
}

#[test]
fn a_tie_goes_to_the_first_option_on_any_number_of_threads() {
    let (win, lose) = (ENDS, ENDS + 2);
    let thirds = [vec![lose], vec![win, lose, lose], vec![1, lose, 1], vec![lose, lose, win]];
    let maze = alone(Aim::Win, vec![thirds.map(|to| (0, to)).to_vec(), vec![(0, vec![win, lose])]]);
    for threads in [1, 3] {
        let outcome = on_threads(threads, || maze.run("policy = 'best'").unwrap());
        assert_eq!(outcome.best_play.unwrap().advice[0].best, json!([0, [win, lose, lose]]));
    }
}

#[test]
fn a_loop_whose_only_way_out_risks_a_dead_end_is_left_alone() {
    let to = |targets: &[usize]| (1, targets.to_vec());
    let places = vec![
        vec![to(&[1]), to(&[0, ENDS])],
        vec![to(&[2])],
        vec![to(&[1]), to(&[3, ENDS])],
        vec![to(&[3])],
    ];
    let outcome = alone(Aim::FewestRounds, places).run("policy = 'best'").unwrap();
    assert!((outcome.best_play.unwrap().value - 2.0).abs() < 1e-9);
}
