//! Pushes probability through the graph of states, one round at a time.

use super::dense::DenseFlow;
use super::endless::{self, Verdict};
use super::expand::Expander;
use super::graph::{Graph, Kind};
use super::results::Results;
use super::world::{KeyedWorld, Keys};
use crate::base::{DoubleDouble, Error};
use crate::drive::Control;
use crate::engine::{Distribution, Limits, Odds, RunSpec, Stepper, Visits, expected_visits};

/// The first round after which the graph is searched for endless states. The gaps then double.
const FIRST_SEARCH: u64 = 128;

/// The odds, and how many states were found.
pub(super) fn explore(
    spec: &RunSpec,
    (mut world, keys): (KeyedWorld, Keys),
    limits: Limits,
    control: &Control,
) -> Result<(Odds, u64), Error> {
    let first = &mut world.simulation;
    let blank: Vec<Vec<DoubleDouble>> = first.blank_tallies();
    let (seats, longest_game, results_by_round) =
        (first.game().seats, first.game().longest_game, first.results_read_the_round());
    let has_end = first.has_finishing_condition();
    let (mut expander, mut graph) = Expander::new(spec, (world, keys), limits, None)?;

    // Probability leaves the frontier on entering an endless state, so finding one means starting over.
    let follow = |graph: &mut Graph, expander: &Expander| loop {
        let mut flow = Flow::new(graph, results_by_round);
        if flow.run(graph, expander, longest_game.unwrap_or(0), control)? {
            return Ok::<_, Error>(flow);
        }
    };
    let mut flow = follow(&mut graph, &expander)?;
    let states = graph.len() as u64;
    if !flow.frontier.is_empty() && !limits.is_interrupted() {
        let verdict = match has_end {
            true => endless::look_ahead(&mut graph, &mut expander, flow.round()),
            false => Verdict { has_marked: endless::mark(&mut graph), is_complete: true },
        };
        if verdict.has_marked && !limits.is_interrupted() {
            flow = follow(&mut graph, &expander)?;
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
    flow.results.settle(&graph, &expander, round)?;
    flow.visits.resize(graph.len(), DoubleDouble::ZERO);
    let count = |mut tallies: Vec<Vec<DoubleDouble>>, visits: &[DoubleDouble]| {
        for (state, reward) in &graph.rewards {
            tallies[reward.tally as usize][reward.bin as usize] +=
                visits[*state as usize] * reward.amount;
        }
        tallies
    };
    if !flow.stuck.is_empty() {
        let chain = (graph.len(), |state| graph.successors(state));
        let Visits { in_all, in_cycle } =
            expected_visits(flow.stuck, chain, limits.rounds - round, limits);
        flow.visits.iter_mut().zip(in_all).for_each(|(visits, later)| *visits += later);
        flow.odds.tallies_in_cycle = in_cycle
            .filter(|_| !has_end && flow.frontier.is_empty())
            .map(|visits| count(blank, &visits));
    }
    let tallies = count(graph.set_up_tallies.clone(), &flow.visits);
    let is_finite = flow.frontier.is_empty() && !graph.kinds.contains(&Kind::Endless);
    let counts = (is_finite && longest_game.is_some()).then(|| graph.universes()).flatten();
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
    fn new(graph: &Graph, results_by_round: bool) -> Self {
        let mut flow = Self {
            odds: Odds::default(),
            frontier: Vec::new(),
            stuck: Vec::new(),
            stepper: Stepper::default(),
            visits: Vec::new(),
            results: Results::new(results_by_round),
        };
        (flow.frontier, _) = flow.sort_out(graph.first_distribution(), graph);
        flow
    }

    fn round(&self) -> u64 {
        self.odds.by_round.len() as u64
    }

    /// Runs to the end and returns true, or returns false on finding new endless states.
    fn run(
        &mut self,
        graph: &mut Graph,
        expander: &Expander,
        longest_game: u64,
        control: &Control,
    ) -> Result<bool, Error> {
        let (limits, mut searched) = (expander.limits, None);
        let mut finds_endless = |graph: &mut Graph| {
            let size = Some((graph.len(), graph.bytes()));
            std::mem::replace(&mut searched, size) != size && endless::mark(graph)
        };
        let (mut dense, mut next_try) = (None::<DenseFlow>, longest_game);
        for round in 0..limits.rounds {
            if self.frontier.is_empty()
                || (self.odds.running.get() <= limits.tolerance && round >= longest_game)
            {
                break;
            }
            if round >= FIRST_SEARCH && round.is_power_of_two() && finds_endless(graph) {
                return Ok(false);
            }
            if dense.is_none()
                && !expander.expand_all(graph, &self.frontier, round, control)?
                && round >= next_try
            {
                dense = DenseFlow::new(graph, &self.frontier, expander.spec.backend);
                next_try = round + round / 4;
            }
            if limits.is_interrupted() {
                break;
            }
            self.push_stuck(graph);
            let finished = match &mut dense {
                Some(dense) => {
                    // The frontier stays as it was until the end, and only stands for the games in it.
                    let (running, left) = dense.step();
                    let (_, finished) = self.sort_out(left, graph);
                    self.odds.running = running;
                    finished
                }
                None => self.push_frontier(graph),
            };
            self.odds.by_round.push(finished);
            self.results.end_round(graph, expander, round + 1)?;
        }
        if let Some(dense) = dense {
            self.frontier = dense.finish(&mut self.visits);
        }
        Ok(true)
    }

    /// Moves the stuck games on by a round.
    fn push_stuck(&mut self, graph: &Graph) {
        if !graph.rewards.is_empty() {
            self.visits.resize(graph.len(), DoubleDouble::ZERO);
            self.stuck.iter().for_each(|&(state, weight)| self.visits[state as usize] += weight);
            self.stuck =
                self.stepper.step(&self.stuck, graph.len(), |state| graph.successors(state));
        }
    }

    /// Moves the frontier on by a round, and returns the probability of the games that finish.
    fn push_frontier(&mut self, graph: &Graph) -> DoubleDouble {
        if !graph.rewards.is_empty() {
            self.frontier.iter().for_each(|&(state, weight)| self.visits[state as usize] += weight);
        }
        let reached =
            self.stepper.step(&self.frontier, graph.len(), |state| graph.successors(state));
        let finished;
        (self.frontier, finished) = self.sort_out(reached, graph);
        finished
    }

    /// Returns the games that are still running, and the probability of the finished ones.
    fn sort_out(
        &mut self,
        mut reached: Distribution,
        graph: &Graph,
    ) -> (Distribution, DoubleDouble) {
        let (mut finished, mut running) = (DoubleDouble::ZERO, DoubleDouble::ZERO);
        reached.retain(|&(state, weight)| {
            match graph.kinds[state as usize] {
                Kind::Finished => {
                    finished += weight;
                    self.results.reach(state, weight);
                }
                Kind::Endless => {
                    self.odds.endless += weight;
                    self.stuck.extend((!graph.rewards.is_empty()).then_some((state, weight)));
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
