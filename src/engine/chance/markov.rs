//! Probability moving through a Markov chain whose states are numbered from 0.

use crate::base::DoubleDouble;
use crate::engine::Limits;

/// Some states, each with a probability.
pub(crate) type Distribution = Vec<(u32, DoubleDouble)>;

/// A distribution has repeated once it is back to within this fraction of itself. That is far below
/// the last digit of an `f64`, and well above the rounding errors of a [`DoubleDouble`].
const REPEAT_WITHIN: f64 = 1e-26;

/// Moves distributions on by a round.
#[derive(Default)]
pub(crate) struct Stepper {
    /// For each state, one more than its place among the states reached in this round, or 0.
    places: Vec<u32>,
}

impl Stepper {
    /// Where `from` is a round later, in a chain of so many `states`. `edges` gives the states
    /// that one leads to, with their probabilities.
    #[inline]
    pub fn step<Edges: Iterator<Item = (u32, DoubleDouble)>>(
        &mut self,
        from: &[(u32, DoubleDouble)],
        states: usize,
        edges: impl Fn(u32) -> Edges,
    ) -> Distribution {
        self.places.resize(states, 0);
        let mut reached = Distribution::with_capacity(from.len());
        for &(state, weight) in from {
            edges(state).for_each(|(to, probability)| match &mut self.places[to as usize] {
                place @ 0 => {
                    reached.push((to, weight * probability));
                    *place = reached.len() as u32;
                }
                place => reached[*place as usize - 1].1 += weight * probability,
            });
        }
        reached.iter().for_each(|&(state, _)| self.places[state as usize] = 0);
        reached
    }
}

/// For each state, how many rounds are expected to start from it.
pub(crate) struct Visits {
    pub in_all: Vec<DoubleDouble>,
    /// In one pass round the cycle that the chain settles into, if it was seen to.
    pub in_cycle: Option<Vec<DoubleDouble>>,
}

/// The visits in the next `rounds`, unless an interrupt cuts them short.
///
/// A finite chain settles into a cycle of distributions, often of length one. Once one repeats
/// (Brent, 1980), a single pass round the cycle stands for all the rounds that are left.
pub(crate) fn expected_visits<Edges: Iterator<Item = (u32, DoubleDouble)>>(
    mut now: Distribution,
    (states, edges): (usize, impl Fn(u32) -> Edges),
    rounds: u64,
    limits: Limits,
) -> Visits {
    let mut visits = vec![DoubleDouble::ZERO; states];
    let mut stepper = Stepper::default();
    let mut play = |now: &mut Distribution, visits: &mut [DoubleDouble], times: u64| {
        let times = DoubleDouble::from(times as f64);
        now.iter().for_each(|&(state, weight)| visits[state as usize] += weight * times);
        *now = stepper.step(now, states, &edges);
        now.retain(|(_, weight)| weight.get() >= DoubleDouble::NEGLIGIBLE);
    };
    let mut saved = vec![DoubleDouble::ZERO; states];
    let mut saved_states = Vec::new();
    let mut saved_in = 0;
    for round in (0..rounds).take_while(|_| !limits.is_interrupted()) {
        play(&mut now, &mut visits, 1);
        let period = round - saved_in;
        let left = rounds - round - 1;
        // A state that the chain is leaving never repeats, but ceases to matter beside its visits.
        let has_repeated = |&(state, weight): &(u32, DoubleDouble)| {
            let scale = weight.get() + visits[state as usize].get() / rounds as f64;
            (weight - saved[state as usize]).get().abs() <= REPEAT_WITHIN * scale
        };
        if period > 0 && now.iter().all(has_repeated) {
            let mut in_cycle = vec![DoubleDouble::ZERO; states];
            for phase in 0..period {
                now.iter().for_each(|&(state, weight)| in_cycle[state as usize] += weight);
                play(&mut now, &mut visits, left.saturating_sub(phase).div_ceil(period));
            }
            return Visits { in_all: visits, in_cycle: Some(in_cycle) };
        }
        if period >= round / 8 {
            saved_states.drain(..).for_each(|state: usize| saved[state] = DoubleDouble::ZERO);
            saved_states.extend(now.iter().map(|&(state, _)| state as usize));
            now.iter().for_each(|&(state, weight)| saved[state as usize] = weight);
            saved_in = round;
        }
    }
    Visits { in_all: visits, in_cycle: None }
}
