//! Pushes probability through the graph of states, one round at a time.

use rayon::prelude::*;

use super::endless::{self, Verdict};
use super::expand::Expander;
use super::expansion::Keying;
use super::graph::{Graph, Kind};
use super::results::Results;
use crate::base::{DoubleDouble, Error};
use crate::drive::Control;
use crate::drive::worlds::Worlds;
use crate::engine::{Distribution, Limits, Odds, RunSpec, Simulation, Stepper, expected_visits};

/// States to a thread's share of an expansion, and shares that are held before they are merged.
const SHARE: usize = 64;
const WAVE: usize = 32;

/// The first round after which the graph is searched for endless states. The gaps then double.
const FIRST_SEARCH: u64 = 128;

/// The odds, and how many states were found.
pub(super) fn explore(
    spec: &RunSpec,
    (mut first, by_round): (Simulation, bool),
    limits: Limits,
    control: &Control,
) -> Result<(Odds, u64), Error> {
    first.check_registered()?;
    let (keying, mut graph, mut key) = (Keying { by_round }, Graph::default(), Vec::new());
    keying.write(&mut first, &mut key)?;
    graph.intern(&key, Graph::hash(&key));
    let mut tallies: Vec<Vec<DoubleDouble>> = first.blank_tallies();
    first.drain_tallies(|tally, bin, count| tallies[tally][bin] = (count as f64).into());
    let (seats, longest_game, results_by_round) =
        (first.game().seats, first.game().longest_game, first.results_read_the_round());
    let has_end = first.has_finishing_condition();
    let mut expander = Expander { spec, worlds: Worlds::default(), keying, limits };
    expander.worlds.give_back(first);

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
    if !flow.stuck.is_empty() {
        let chain = (graph.len(), |state| graph.successors(state));
        let later = expected_visits(flow.stuck, chain, limits.rounds - round, limits);
        flow.visits.iter_mut().zip(later).for_each(|(visits, later)| *visits += later);
    }
    for (state, reward) in &graph.rewards {
        tallies[reward.tally as usize][reward.bin as usize] +=
            flow.visits[*state as usize] * reward.amount;
    }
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
        flow.sort_out(vec![(0, DoubleDouble::ONE)], graph);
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
        for round in 0..limits.rounds {
            if self.frontier.is_empty() {
                return Ok(true);
            }
            if self.odds.running.get() <= limits.tolerance && round >= longest_game {
                break;
            }
            if round >= FIRST_SEARCH && round.is_power_of_two() && finds_endless(graph) {
                return Ok(false);
            }
            self.expand_frontier(graph, expander, round, control)?;
            if limits.is_interrupted() {
                return Ok(true);
            }
            let reached = self.push(graph);
            let finished = self.sort_out(reached, graph);
            self.odds.by_round.push(finished);
            self.results.end_round(graph, expander, round + 1)?;
        }
        Ok(true)
    }

    fn expand_frontier(
        &self,
        graph: &mut Graph,
        expander: &Expander,
        round: u64,
        control: &Control,
    ) -> Result<(), Error> {
        let states = self.frontier.iter().map(|&(state, _)| state);
        let fresh: Vec<u32> =
            states.filter(|&state| graph.kinds[state as usize] == Kind::Unexpanded).collect();
        for wave in fresh.chunks(SHARE * WAVE).take_while(|_| !expander.limits.is_interrupted()) {
            let shares = wave.len().div_ceil(SHARE) as u64;
            let found: Vec<_> = wave
                .par_chunks(SHARE)
                .map(|states| expander.expand(graph, states, round, shares))
                .collect();
            for (states, found) in wave.chunks(SHARE).zip(found) {
                graph.absorb(states, &found?);
            }
            expander.limits.admit(graph.len() as u64, graph.bytes())?;
            control.set_done(graph.len() as u64);
        }
        Ok(())
    }

    /// Moves the stuck games on by a round, and returns where the frontier's probability is then.
    fn push(&mut self, graph: &Graph) -> Distribution {
        let edges = |state| graph.successors(state);
        if !graph.rewards.is_empty() {
            self.visits.resize(graph.len(), DoubleDouble::ZERO);
            for &(state, weight) in self.frontier.iter().chain(&self.stuck) {
                self.visits[state as usize] += weight;
            }
            self.stuck = self.stepper.step(&self.stuck, graph.len(), edges);
        }
        self.stepper.step(&self.frontier, graph.len(), edges)
    }

    /// Keeps the running games as the frontier, and returns the probability of the finished ones.
    fn sort_out(&mut self, mut reached: Distribution, graph: &Graph) -> DoubleDouble {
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
        (self.frontier, self.odds.running) = (reached, running);
        finished
    }
}
