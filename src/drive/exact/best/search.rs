//! Finds where a state leads, by running its round with every option and draw.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::interrupted;
use super::objective::Objective;
use super::round_tree::{NODE, Nodes, RoundTree};
use crate::base::{Error, KeyTable};
use crate::drive::exact::starts;
use crate::drive::exact::successors::Successors;
use crate::drive::exact::world::{KeyedWorld, Keys};
use crate::drive::keying::Keying;
use crate::engine::{Kept, Limits, RunSpec, Simulation};

/// How many states are expanded between checks for state that the keys would miss.
const CHECK_EVERY: u64 = 1 << 8;

pub(super) struct Search<'a> {
    world: KeyedWorld,
    pub limits: Limits<'a>,
    pub objective: Objective,
    pub states: KeyTable,
    /// The states that set-up leads to, with their probabilities, and what it has earned.
    pub starts: Vec<(u32, f64)>,
    pub first_reward: f64,
    /// The rounds of the states in hand.
    pub nodes: Nodes,
    tree: RoundTree,
    successors: Successors,
    /// Whether the finishing condition is asked once of each state, and not after each outcome. No key
    /// then says that its game has finished.
    judges_states: bool,
    expansions: u64,
    /// The time that the expansions have taken, if it is wanted.
    pub exploring: Option<Duration>,
}

impl<'a> Search<'a> {
    pub fn new(
        spec: &RunSpec,
        (mut world, keys): (KeyedWorld, Keys),
        replier: Option<usize>,
        limits: Limits<'a>,
    ) -> Result<Self, Error> {
        let objective = Objective::of(&world.simulation, replier)?;
        let chain = starts::of(spec, &mut world, keys, limits, |enumerator| {
            (enumerator.tries_options, enumerator.replier) = (Some(Kept::Hashes), replier);
        })?;
        let starts = chain.first_distribution();
        // Set-up never finishes a game, though a round that came to the same state would.
        let judges_states = world.simulation.finishes_by_state_alone()
            && starts.iter().all(|&(state, _)| {
                let loaded = world.load(chain.states.key(state), 0);
                loaded.and_then(|()| world.simulation.judge()).is_ok_and(|is_over| !is_over)
            });
        if judges_states {
            world.simulation.finish_only_when_judged();
        }
        world.simulation.drain_tallies(|_, _, _| ());
        world.simulation.enumerate_chance(Some(limits.max_states));
        world.simulation.enumerator()?.replier = replier;
        Ok(Self {
            world,
            limits,
            first_reward: objective.worth_of(&chain.set_up_tallies),
            objective,
            starts: starts.into_iter().map(|(state, odds)| (state, odds.get())).collect(),
            states: chain.states,
            nodes: Nodes::default(),
            tree: RoundTree::default(),
            successors: Successors::default(),
            judges_states,
            expansions: 0,
            exploring: None,
        })
    }

    /// Refuses rules that have been seen to keep more than the keys hold.
    pub fn check(&self) -> Result<(), Error> {
        self.world.check_keys()?;
        self.world.simulation.refuse_hidden_state()
    }

    /// Adds the nodes of a state that is reached after `round`, and returns them. The first is its own.
    pub fn expand(&mut self, (state, round): (u32, u64), kept: Kept) -> Result<Range<u32>, Error> {
        let (first, started) =
            (self.nodes.game.graph.len(), self.exploring.map(|_| Instant::now()));
        let expanded =
            self.has_finished(state, round).and_then(|has_finished| match has_finished {
                true => self.add_payoff(),
                false => self.add_round((state, round), kept),
            });
        self.expansions += 1;
        if expanded.is_err() {
            self.world.check_keys()?;
        } else if self.expansions.is_multiple_of(CHECK_EVERY) {
            self.check()?;
        }
        expanded?;
        let nodes = first..self.nodes.game.graph.len();
        self.objective.survey(&self.nodes.game, nodes.clone());
        if let Some((total, started)) = self.exploring.as_mut().zip(started) {
            *total += started.elapsed();
        }
        Ok(nodes)
    }

    /// Whether the game has finished in a state. If it has, the world is left in that state.
    fn has_finished(&mut self, state: u32, round: u64) -> Result<bool, Error> {
        let key = self.states.key(state);
        if !self.judges_states && !Keying::is_finished(key) {
            return Ok(false);
        }
        self.world.load(key, round)?;
        Ok(!self.judges_states || self.world.simulation.judge()?)
    }

    fn add_payoff(&mut self) -> Result<(), Error> {
        // A result that best play does not go by may draw.
        let payoff =
            self.world.simulation.with_the_seed(|simulation| self.objective.payoff(simulation))?;
        self.nodes.end_plain_node(payoff);
        Ok(())
    }

    fn add_round(&mut self, (state, round): (u32, u64), kept: Kept) -> Result<(), Error> {
        let Self { world, limits, objective, states, nodes, tree, successors, .. } = self;
        world.simulation.enumerator()?.tries_options = Some(kept);
        let mut outcomes = 0;
        let follow = |simulation: &mut Simulation| {
            let outcome = (outcomes, objective.take_reward(simulation));
            let enumerator = simulation.enumerator()?;
            tree.add(enumerator.events(), outcome, nodes, objective)?;
            outcomes += 1;
            Ok((enumerator.advance(), 0))
        };
        successors.clear();
        if !successors.of_a_round(world, (states, state, round), (*limits, 2), follow)? {
            return Err(interrupted());
        }
        tree.finish(nodes, |outcome| successors.number(outcome, states));
        Ok(())
    }

    /// Hands `visit` the nodes of each state, with their words, for as long as it returns true. States that
    /// are reached in fewer rounds come first.
    pub fn breadth_first(
        &mut self,
        mut visit: impl FnMut(u32, &mut Nodes) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let mut level = Vec::from_iter(self.starts.iter().map(|&(state, _)| state));
        let mut is_seen = vec![false; self.states.len()];
        level.iter().for_each(|&state| is_seen[state as usize] = true);
        for round in 0.. {
            for state in std::mem::take(&mut level) {
                self.nodes.clear();
                self.expand((state, round), Kept::Words)?;
                let edges = self.nodes.game.graph.edges.iter();
                for target in edges.map(|edge| edge.to).filter(|target| target & NODE == 0) {
                    let is_seen = is_seen.get_mut(target as usize).ok_or_else(unrepeatable)?;
                    if !*is_seen {
                        *is_seen = true;
                        level.push(target);
                    }
                }
                if !visit(state, &mut self.nodes)? {
                    return Ok(());
                }
            }
            if level.is_empty() {
                break;
            }
        }
        Ok(())
    }
}

pub(super) fn unrepeatable() -> Error {
    Error::run("a round asks for other choices when it is run again")
        .help("use a `BTreeMap` in place of a `HashMap`; `spinney conform` finds what else varies")
}
