//! What best play is after, as the rewards of a [`Game`].

use bevy_ecs::resource::Resource;

use super::game::{Bounds, Game, HOPELESS, is_hopeless};
use crate::base::{DoubleDouble, Error, did_you_mean};
use crate::engine::{Aim, Simulation, WINNER, flatten, numeric};

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Winner,
    Field,
    Rounds,
    Tally { place: usize, first_label: usize },
}

pub(super) struct Objective {
    source: Source,
    /// `None` for the chance of winning.
    pub aim: Option<Aim>,
    seats: Option<usize>,
}

pub(super) fn refuse_seats(seats: usize) -> Error {
    Error::run(format!("best play is for one seat or two, and this game has {seats}")).about("policy").help(
        "with more, what is best depends on who sides with whom; compare named policies instead",
    )
}

impl Objective {
    pub fn of(simulation: &Simulation) -> Result<Self, Error> {
        let (aim, seats) = (simulation.game().aim.clone(), simulation.game().seats);
        if let Some(seats @ 3..) = seats {
            return Err(refuse_seats(seats));
        }
        let source = match &aim {
            None if seats.is_none() => {
                return Err(Error::run("best play has nothing to play for in this model")
                    .about("policy")
                    .help(
                        "a model says what with `plan.winner`, `plan.maximise` or `plan.minimise`",
                    ));
            }
            None => Source::Winner,
            Some(Aim { name, .. }) => {
                let tally =
                    simulation.tally_shapes().enumerate().find(|(_, own)| own.name == *name);
                match tally {
                    Some((place, shape)) => Source::Tally { place, first_label: shape.first_label },
                    None if name == "rounds" => Source::Rounds,
                    None => Source::Field,
                }
            }
        };
        if !simulation.has_finishing_condition() {
            return Err(Error::run("best play needs a game that finishes")
                .about("policy")
                .help("it does not see `rounds`; end the game with `plan.finish_when`"));
        }
        Ok(Self { source, aim, seats })
    }

    fn field(&self) -> &str {
        self.aim.as_ref().map_or(WINNER, |aim| &aim.name)
    }

    fn sign(&self) -> f64 {
        if self.aim.as_ref().is_none_or(|aim| aim.is_most) { 1.0 } else { -1.0 }
    }

    /// Whether its result field is worked out from the resource `R`.
    pub fn reads<R: Resource>(&self, simulation: &Simulation) -> bool {
        matches!(self.source, Source::Winner | Source::Field)
            && simulation.field_reads::<R>(self.field())
    }

    /// What these counts in each bin of each tally are worth.
    pub fn worth_of(&self, tallies: &[Vec<DoubleDouble>]) -> f64 {
        let Source::Tally { place, first_label } = self.source else { return 0.0 };
        let bins = (first_label..).zip(&tallies[place]);
        let sum: DoubleDouble = bins.map(|(label, &count)| count * (label as f64).into()).sum();
        self.sign() * sum.get()
    }

    /// What the counts in the tallies are worth, which are set to zero.
    #[inline]
    fn take_counts(&self, simulation: &mut Simulation) -> f64 {
        let mut sum = 0.0;
        simulation.drain_tallies(|tally, bin, count| match self.source {
            Source::Tally { place, first_label } if place == tally => {
                sum += (first_label + bin) as f64 * count as f64;
            }
            _ => {}
        });
        self.sign() * sum
    }

    /// The reward of the round that has just been run.
    #[inline]
    pub fn take_reward(&self, simulation: &mut Simulation) -> f64 {
        self.take_counts(simulation) + if self.source == Source::Rounds { self.sign() } else { 0.0 }
    }

    /// The last reward of a game that has finished.
    pub fn payoff(&self, simulation: &mut Simulation) -> Result<f64, Error> {
        if !matches!(self.source, Source::Winner | Source::Field) {
            return Ok(0.0);
        }
        let (result, field, mut value) = (simulation.result()?, self.field(), None);
        flatten(&result, &mut |name, own| value = value.or((name == field).then_some(own)));
        let Some(value) = value else {
            return Err(Error::run(format!(
                "best play is to go by `{field}`, which is no result or tally"
            ))
            .help(did_you_mean(field, result.keys().map(String::as_str))));
        };
        let payoff = match (self.source, value.as_u64()) {
            (Source::Field, _) => numeric(value).map(|number| self.sign() * number),
            _ if value.is_null() => Some(self.draw()),
            (_, Some(1)) => Some(1.0),
            (_, Some(2)) if self.seats == Some(2) => Some(0.0),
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

    pub fn is_for_two(&self, game: &Game) -> bool {
        self.seats == Some(2) || game.seats.contains(&2)
    }

    /// A lone player gains nothing by never finishing.
    pub fn endless_payoff(&self, game: &Game) -> f64 {
        match self.source {
            Source::Winner => self.draw(),
            _ if self.is_for_two(game) => 0.0,
            Source::Field => game.rewards.iter().copied().fold(0.0, f64::min),
            _ if self.sign() < 0.0 => HOPELESS,
            _ => 0.0,
        }
    }

    /// A value of the game as a seat's chance of winning, or as the mean that the model names.
    pub fn shown(&self, value: Bounds, seat: usize) -> Bounds {
        let Bounds { low, high } = value;
        match (self.source, seat) {
            (Source::Winner, 2) => Bounds { low: 1.0 - high, high: 1.0 - low },
            _ if is_hopeless(high) => Bounds::at(f64::INFINITY),
            _ if self.sign() < 0.0 => Bounds { low: -high, high: -low },
            _ => value,
        }
    }
}
