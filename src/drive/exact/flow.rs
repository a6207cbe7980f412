//! Pushes probability through the graph of states, one round at a time.

use rayon::prelude::*;

use super::expand::{Expander, Keying};
use super::graph::{Graph, Kind};
use super::results::Results;
use crate::drive::Control;
use crate::drive::worlds::Worlds;
use crate::engine::{Limits, Odds, Recipe, Simulation, Weight};
use crate::input::Error;

/// States to a thread's share of an expansion, and shares that are held before they are merged.
const SHARE: usize = 64;
const WAVE: usize = 32;

/// The first round after which the graph is searched for endless states. The gaps then double.
const FIRST_SEARCH: u64 = 128;

/// The odds, and how many states were found.
pub(super) fn explore(
    recipe: &Recipe,
    mut first: Simulation,
    limits: Limits,
    control: &Control,
) -> Result<(Odds, u64), Error> {
    first.check_registered()?;
    let (keying, mut graph, mut key) =
        (Keying { by_round: first.rules_read_the_round() }, Graph::default(), Vec::new());
    keying.write(&mut first, &mut key)?;
    graph.intern(&key, Graph::hash(&key));
    let mut tallies: Vec<Vec<Weight>> = first.blank_tallies();
    first.drain_tallies(|tally, bin, count| tallies[tally][bin] = (count as f64).into());
    let (seats, longest_game, results_by_round) =
        (first.contest().seats, first.contest().longest_game, first.results_read_the_round());
    let expander = Expander { recipe, worlds: Worlds::default(), keying, limits };
    expander.worlds.give_back(first);

    // Probability leaves the flow on entering an endless state, so finding one means starting over.
    let mut flow = loop {
        let mut flow = Flow::new(&graph, results_by_round);
        if flow.run(&mut graph, &expander, longest_game.unwrap_or(0), control)? {
            break flow;
        }
    };
    let round = flow.odds.by_round.len() as u64;
    flow.results.settle(&graph, &expander, round)?;
    flow.visits.resize(graph.len(), Weight::ZERO);
    for (state, reward) in &graph.rewards {
        tallies[reward.tally as usize][reward.bin as usize] +=
            flow.visits[*state as usize] * reward.amount;
    }
    let is_finite = flow.frontier.is_empty() && !graph.kinds.contains(&Kind::Endless);
    let counts = (is_finite && longest_game.is_some()).then(|| graph.universes()).flatten();
    let universes = counts.map(|counts| flow.results.by_seat(counts, seats.unwrap_or(0)));
    Ok((
        Odds { by_field: flow.results.by_field(), universes, tallies, ..flow.odds },
        graph.len() as u64,
    ))
}

struct Flow {
    odds: Odds,
    /// The states in which a game may still be running, with their probabilities.
    frontier: Vec<(u32, Weight)>,
    /// For each state, one more than its place among the states reached in this round, or 0.
    places: Vec<u32>,
    /// For each state, how many rounds are expected to start from it. Kept only for tallies.
    visits: Vec<Weight>,
    results: Results,
}

impl Flow {
    fn new(graph: &Graph, results_by_round: bool) -> Self {
        let mut flow = Self {
            odds: Odds::default(),
            frontier: Vec::new(),
            places: Vec::new(),
            visits: Vec::new(),
            results: Results::new(results_by_round),
        };
        flow.sort_out(vec![(0, Weight::ONE)], graph);
        flow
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
            std::mem::replace(&mut searched, size) != size && graph.mark_endless()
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
        Ok(self.frontier.is_empty() || !finds_endless(graph))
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

    /// Where the frontier's probability is after one more round.
    fn push(&mut self, graph: &Graph) -> Vec<(u32, Weight)> {
        self.places.resize(graph.len(), 0);
        if !graph.rewards.is_empty() {
            self.visits.resize(graph.len(), Weight::ZERO);
            self.frontier.iter().for_each(|&(state, weight)| self.visits[state as usize] += weight);
        }
        let mut reached: Vec<(u32, Weight)> = Vec::with_capacity(self.frontier.len());
        for &(state, weight) in &self.frontier {
            for edge in graph.edges(state) {
                let share = weight * graph.likelihoods[edge.likelihood as usize].probability;
                match &mut self.places[edge.to as usize] {
                    place @ 0 => {
                        reached.push((edge.to, share));
                        *place = reached.len() as u32;
                    }
                    place => reached[*place as usize - 1].1 += share,
                }
            }
        }
        reached.iter().for_each(|&(state, _)| self.places[state as usize] = 0);
        reached
    }

    /// Keeps the running games as the frontier, and returns the probability of the finished ones.
    fn sort_out(&mut self, mut reached: Vec<(u32, Weight)>, graph: &Graph) -> Weight {
        let (mut finished, mut running) = (Weight::ZERO, Weight::ZERO);
        reached.retain(|&(state, weight)| {
            match graph.kinds[state as usize] {
                Kind::Finished => {
                    finished += weight;
                    self.results.reach(state, weight);
                }
                Kind::Endless => self.odds.endless += weight,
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
