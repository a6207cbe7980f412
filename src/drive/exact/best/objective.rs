//! What best play is after, as the rewards of a [`Game`].

use std::ops::Range;

use bevy_ecs::resource::Resource;

use super::game::{Bounds, Game, HOPELESS, is_hopeless};
use crate::base::{DoubleDouble, Error, did_you_mean};
use crate::engine::{Aim, Simulation, TallyShape, WINNER, flatten, numeric};

#[derive(Clone, Copy, PartialEq)]
enum Measure {
    Winner,
    Field,
    Rounds,
    Tally(usize),
}

#[derive(Clone)]
pub(super) struct Objective {
    measure: Measure,
    tallies: Vec<TallyShape>,
    /// `None` for the chance of winning.
    pub aim: Option<Aim>,
    seats: Option<usize>,
    /// The only seat that plays best, if the others keep to their policies. It is seat 1 of the [`Game`].
    pub replier: Option<usize>,
    /// This field and the next three describe the nodes that have been surveyed so far.
    least_reward: f64,
    least_size: f64,
    has_a_second_seat: bool,
    pub has_draws: bool,
}

fn refuse_seats(seats: usize) -> Error {
    Error::run(format!("best play is for one seat or two, and this game has {seats}")).about("policy").help(
        "with more, what is best depends on who sides with whom; give one seat `best_reply`, and the \
         others named policies",
    )
}

impl Objective {
    pub fn of(simulation: &Simulation, replier: Option<usize>) -> Result<Self, Error> {
        let aim = simulation.game().aim.clone();
        let seats = simulation.game().seats;
        if let (Some(seats @ 3..), None) = (seats, replier) {
            return Err(refuse_seats(seats));
        }
        let tallies = Vec::from_iter(simulation.tally_shapes().cloned());
        let measure = match &aim {
            None if seats.is_none() => {
                return Err(Error::run("best play has nothing to play for in this model")
                    .about("policy")
                    .help(
                        "a model says what with `plan.winner`, `plan.maximise` or `plan.minimise`",
                    ));
            }
            None => Measure::Winner,
            Some(Aim { name, .. }) => match tallies.iter().position(|tally| tally.name == *name) {
                Some(place) => Measure::Tally(place),
                None if name == "rounds" => Measure::Rounds,
                None => Measure::Field,
            },
        };
        if !simulation.has_finishing_condition() {
            return Err(Error::run("best play needs a game that finishes")
                .about("policy")
                .help("it does not see `rounds`; end the game with `plan.finish_when`"));
        }
        Ok(Self {
            measure,
            tallies,
            aim,
            seats,
            replier,
            least_reward: 0.0,
            least_size: f64::INFINITY,
            has_a_second_seat: false,
            has_draws: false,
        })
    }

    /// Which seat of the [`Game`] one of the model's is.
    #[inline]
    pub fn side_of(&self, seat: usize) -> Result<u8, Error> {
        match seat {
            _ if self.replier.is_some() => Ok(1),
            1 | 2 => Ok(seat as u8),
            _ => Err(refuse_seats(seat)),
        }
    }

    /// Takes note of new nodes.
    #[inline]
    pub fn survey(&mut self, game: &Game, nodes: Range<u32>) {
        self.has_a_second_seat |= game.graph.seats[nodes.start as usize..].contains(&2);
        for &reward in
            game.rewards[game.graph.moves_of(nodes)].iter().filter(|&&reward| reward != 0.0)
        {
            self.least_reward = self.least_reward.min(reward);
            self.least_size = self.least_size.min(reward.abs());
            self.has_draws |= reward == 0.5;
        }
    }

    /// See [`Game::unit`].
    #[inline]
    pub fn unit(&self) -> f64 {
        if self.least_size.is_finite() { self.least_size } else { 1.0 }
    }

    fn field(&self) -> &str {
        self.aim.as_ref().map_or(WINNER, |aim| &aim.name)
    }

    fn sign(&self) -> f64 {
        let is_of_seat_1 = self.replier.is_none_or(|seat| seat == 1);
        if self.aim.as_ref().is_none_or(|aim| aim.is_most == is_of_seat_1) { 1.0 } else { -1.0 }
    }

    /// Whether its result field is worked out from the resource `R`.
    pub fn reads<R: Resource>(&self, simulation: &Simulation) -> bool {
        matches!(self.measure, Measure::Winner | Measure::Field)
            && simulation.field_reads::<R>(self.field())
    }

    /// What these counts in each bin of each tally are worth.
    pub fn worth_of(&self, tallies: &[Vec<DoubleDouble>]) -> f64 {
        let Measure::Tally(place) = self.measure else { return 0.0 };
        let bins = tallies[place].iter().enumerate();
        let sum: DoubleDouble =
            bins.map(|(bin, &count)| count * self.tallies[place].worth(bin).into()).sum();
        self.sign() * sum.get()
    }

    /// Empties the tallies, and returns what their counts were worth.
    #[inline]
    fn take_counts(&self, simulation: &mut Simulation) -> f64 {
        let mut sum = 0.0;
        simulation.drain_tallies(|tally, bin, count| {
            if self.measure == Measure::Tally(tally) {
                sum += self.tallies[tally].worth(bin) * count as f64;
            }
        });
        self.sign() * sum
    }

    /// The reward of the round that has just been run.
    #[inline]
    pub fn take_reward(&self, simulation: &mut Simulation) -> f64 {
        self.take_counts(simulation)
            + if self.measure == Measure::Rounds { self.sign() } else { 0.0 }
    }

    /// The last reward of a game that has finished.
    pub fn payoff(&self, simulation: &mut Simulation) -> Result<f64, Error> {
        if !matches!(self.measure, Measure::Winner | Measure::Field) {
            return Ok(0.0);
        }
        let result = simulation.result()?;
        let field = self.field();
        let mut value = None;
        flatten(&result, &mut |name, found| value = value.or((name == field).then_some(found)));
        let Some(value) = value else {
            return Err(Error::run(format!(
                "best play is to go by `{field}`, which is no result or tally"
            ))
            .help(did_you_mean(field, result.keys().map(String::as_str))));
        };
        let payoff = match (self.measure, value.as_u64()) {
            (Measure::Field, _) => numeric(value).map(|number| self.sign() * number),
            _ if value.is_null() => Some(self.draw()),
            (_, Some(seat)) => Some(f64::from(seat == self.replier.unwrap_or(1) as u64)),
            _ => None,
        };
        payoff.ok_or_else(|| {
            Error::run(format!(
                "best play cannot go by `{field}`, which is {value} as some games finish"
            ))
            .help("give it a number in every finished game, and a winner one of the seats")
        })
    }

    fn draw(&self) -> f64 {
        if self.seats == Some(2) { 0.5 } else { 0.0 }
    }

    /// How many seats play best.
    pub fn choosers(&self) -> usize {
        1 + usize::from(self.replier.is_none() && (self.seats == Some(2) || self.has_a_second_seat))
    }

    /// What a play that never ends is worth. A lone player gains nothing by never finishing.
    #[inline]
    pub fn endless_payoff(&self) -> f64 {
        match self.measure {
            Measure::Winner => self.draw(),
            _ if self.replier.is_some() || self.choosers() == 2 => 0.0,
            Measure::Field => self.least_reward,
            _ if self.sign() < 0.0 || self.least_reward < 0.0 => HOPELESS,
            _ => 0.0,
        }
    }

    /// A value of the game as a seat's chance of winning, or as the mean that the model names.
    pub fn shown(&self, value: Bounds, seat: usize) -> Bounds {
        let Bounds { low, high } = value;
        match (self.measure, seat) {
            (Measure::Winner, 2) if self.replier.is_none() => {
                Bounds { low: 1.0 - high, high: 1.0 - low }
            }
            _ if is_hopeless(high) => Bounds::at(-self.sign() * f64::INFINITY),
            _ if self.sign() < 0.0 => Bounds { low: -high, high: -low },
            _ => value,
        }
    }
}
