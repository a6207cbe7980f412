//! Pushes probability through the chain of states, one round at a time.

use super::chain::{Chain, Kind};
use super::dense::DenseFlow;
use super::endless::{self, Verdict};
use super::expand::Expander;
use super::results::Results;
use crate::base::{DoubleDouble, Error};
use crate::drive::Control;
use crate::engine::{Distribution, Odds, Stepper, Visits, expected_visits};

/// The first round after which the chain is searched for endless states. The gaps then double.
const FIRST_SEARCH: u64 = 128;

/// The odds, and how many states were found.
pub(super) fn odds(
    chain: &mut Chain,
    expander: &mut Expander,
    control: &Control,
) -> Result<(Odds, u64), Error> {
    let spec = expander.spec;
    let limits = expander.limits;
    let blank = Vec::from_iter(
        chain.set_up_tallies.iter().map(|bins| vec![DoubleDouble::ZERO; bins.len()]),
    );
    let (seats, longest_game, results_by_round, has_end) = expander.with_world(|world| {
        let simulation = &world.simulation;
        let game = world.simulation.game();
        Ok((
            game.seats,
            game.longest_game,
            simulation.results_read_the_round(),
            simulation.has_finishing_condition(),
        ))
    })?;

    // Probability leaves the frontier on entering an endless state, so finding one means starting over.
    let follow = |chain: &mut Chain, expander: &Expander| loop {
        let mut flow = Flow::new(chain, results_by_round);
        if flow.run(chain, expander, longest_game.unwrap_or(0), control)? {
            return Ok::<_, Error>(flow);
        }
    };
    let mut flow = follow(chain, expander)?;
    let states = chain.len() as u64;
    if !flow.frontier.is_empty() && !limits.is_interrupted() {
        let verdict = match has_end {
            true => endless::look_ahead(chain, expander, flow.round()),
            false => Verdict { has_marked: endless::mark(chain), is_complete: true },
        };
        if verdict.has_marked && !limits.is_interrupted() {
            flow = follow(chain, expander)?;
        }
        if !verdict.is_complete && flow.odds.running.get() > limits.tolerance {
            spec.inputs.notes.add(
                "the game could not be searched to its end, so `never_finishes` counts only what is known to be stuck",
            );
        }
    }
    if !has_end {
        flow.odds.endless += std::mem::take(&mut flow.odds.running);
    }
    let round = flow.round();
    flow.results.settle(chain, expander, round)?;
    flow.visits.resize(chain.len(), DoubleDouble::ZERO);
    let count = |mut tallies: Vec<Vec<DoubleDouble>>, visits: &[DoubleDouble]| {
        for (state, reward) in &chain.rewards {
            tallies[reward.tally as usize][reward.bin as usize] +=
                visits[*state as usize] * reward.amount;
        }
        tallies
    };
    if !flow.stuck.is_empty() {
        let chain = (chain.len(), |state| chain.successors(state));
        let Visits { in_all, in_cycle } =
            expected_visits(flow.stuck, chain, limits.rounds - round, limits);
        flow.visits.iter_mut().zip(in_all).for_each(|(visits, later)| *visits += later);
        flow.odds.tallies_in_cycle = in_cycle
            .filter(|_| !has_end && flow.frontier.is_empty())
            .map(|visits| count(blank, &visits));
    }
    let tallies = count(chain.set_up_tallies.clone(), &flow.visits);
    let is_finite = flow.frontier.is_empty() && !chain.kinds.contains(&Kind::Endless);
    let counts = (is_finite && longest_game.is_some()).then(|| chain.universes()).flatten();
    let universes = counts.map(|counts| flow.results.by_seat(counts, seats.unwrap_or(0)));
    Ok((Odds { by_field: flow.results.by_field(), universes, tallies, ..flow.odds }, states))
}

struct Flow {
    odds: Odds,
    /// The states in which a game may still finish.
    frontier: Distribution,
    /// The endless states that games are in. Kept only for tallies, which go on counting there.
    stuck: Distribution,
    stepper: Stepper,
    /// For each state, how many rounds are expected to start from it. Kept only for tallies.
    visits: Vec<DoubleDouble>,
    results: Results,
}

impl Flow {
    fn new(chain: &Chain, results_by_round: bool) -> Self {
        let mut flow = Self {
            odds: Odds::default(),
            frontier: Vec::new(),
            stuck: Vec::new(),
            stepper: Stepper::default(),
            visits: Vec::new(),
            results: Results::new(results_by_round),
        };
        (flow.frontier, _) = flow.sort_out(chain.first_distribution(), chain);
        flow
    }

    fn round(&self) -> u64 {
        self.odds.by_round.len() as u64
    }

    /// Runs to the end and returns true, or returns false on finding new endless states.
    fn run(
        &mut self,
        chain: &mut Chain,
        expander: &Expander,
        longest_game: u64,
        control: &Control,
    ) -> Result<bool, Error> {
        let limits = expander.limits;
        let mut searched = None;
        let mut finds_endless = |chain: &mut Chain| {
            let size = Some((chain.len(), chain.bytes()));
            std::mem::replace(&mut searched, size) != size && endless::mark(chain)
        };
        let mut dense: Option<DenseFlow> = None;
        let mut next_try = longest_game;
        for round in 0..limits.rounds {
            if self.frontier.is_empty()
                || (self.odds.running.get() <= limits.tolerance && round >= longest_game)
            {
                break;
            }
            if round >= FIRST_SEARCH && round.is_power_of_two() && finds_endless(chain) {
                return Ok(false);
            }
            if dense.is_none()
                && !expander.expand_all(chain, &self.frontier, round, control)?
                && round >= next_try
            {
                dense = DenseFlow::new(chain, &self.frontier, expander.spec.backend);
                next_try = round + round / 4;
            }
            if limits.is_interrupted() {
                break;
            }
            self.push_stuck(chain);
            let finished = match &mut dense {
                Some(dense) => {
                    // The frontier stays as it was until the end, and only stands for the games in it.
                    let (running, left) = dense.step();
                    let (_, finished) = self.sort_out(left, chain);
                    self.odds.running = running;
                    finished
                }
                None => self.push_frontier(chain),
            };
            self.odds.by_round.push(finished);
            self.results.end_round(chain, expander, round + 1)?;
        }
        if let Some(dense) = dense {
            self.frontier = dense.finish(&mut self.visits);
        }
        Ok(true)
    }

    /// Moves the stuck games on by a round.
    fn push_stuck(&mut self, chain: &Chain) {
        if !chain.rewards.is_empty() {
            self.visits.resize(chain.len(), DoubleDouble::ZERO);
            self.stuck.iter().for_each(|&(state, weight)| self.visits[state as usize] += weight);
            self.stuck =
                self.stepper.step(&self.stuck, chain.len(), |state| chain.successors(state));
        }
    }

    /// Moves the frontier on by a round, and returns the probability of the games that finish.
    fn push_frontier(&mut self, chain: &Chain) -> DoubleDouble {
        if !chain.rewards.is_empty() {
            self.frontier.iter().for_each(|&(state, weight)| self.visits[state as usize] += weight);
        }
        let reached =
            self.stepper.step(&self.frontier, chain.len(), |state| chain.successors(state));
        let finished;
        (self.frontier, finished) = self.sort_out(reached, chain);
        finished
    }

    /// Returns the games that are still running, and the probability of the finished ones.
    fn sort_out(
        &mut self,
        mut reached: Distribution,
        chain: &Chain,
    ) -> (Distribution, DoubleDouble) {
        let mut finished = DoubleDouble::ZERO;
        let mut running = DoubleDouble::ZERO;
        reached.retain(|&(state, weight)| {
            match chain.kinds[state as usize] {
                Kind::Finished => {
                    finished += weight;
                    self.results.reach(state, weight);
                }
                Kind::Endless => {
                    self.odds.endless += weight;
                    if !chain.rewards.is_empty() {
                        self.stuck.push((state, weight));
                    }
                }
                Kind::Unexpanded | Kind::Expanded => {
                    running += weight;
                    return true;
                }
            }
            false
        });
        self.odds.running = running;
        (reached, finished)
    }
}
