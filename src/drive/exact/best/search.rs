//! Finds every state that any play can lead to, by running each round with every option and draw.

use std::ops::Range;

use rayon::prelude::*;
use serde_json::Value;

use super::interrupted;
use super::objective::Objective;
use super::round_tree::{NODE, Nodes, RoundTree};
use crate::base::{Error, Fingerprint, KeyTable};
use crate::drive::Control;
use crate::drive::exact::expand::{Expander, SHARE, WAVE};
use crate::drive::exact::world::{KeyedWorld, Keys};
use crate::drive::keying::Keying;
use crate::engine::{Kept, Limits, RunSpec};

/// Outcomes of one state between looks at the limits.
const CHECK_EVERY: usize = 1 << 14;

/// Where some states lead. Its nodes and its successors are each numbered from 0.
struct Share {
    nodes: Nodes,
    /// The node of each state.
    roots: Vec<u32>,
    keys: Vec<u8>,
    successors: Vec<Successor>,
}

struct Successor {
    key: Range<usize>,
    hash: Fingerprint,
    round: u32,
    /// If it was known when the share began.
    state: Option<u32>,
}

pub(super) struct Search<'a> {
    expander: Expander<'a>,
    pub objective: Objective,
    pub by_round: bool,
    states: KeyTable,
    /// By state: the earliest round that ends in it, and its node.
    rounds: Vec<u32>,
    roots: Vec<u32>,
    pub nodes: Nodes,
    /// What set-up has earned.
    pub first_reward: f64,
}

impl<'a> Search<'a> {
    pub fn run(
        spec: &'a RunSpec,
        (world, keys): (KeyedWorld, Keys),
        limits: Limits<'a>,
        control: &Control,
    ) -> Result<Self, Error> {
        let objective = Objective::of(&world.simulation)?;
        let (expander, graph) = Expander::new(spec, (world, keys), limits, Some(Kept::Hashes))?;
        let first_reward = objective.worth_of(&graph.set_up_tallies);
        let starts = graph.first_distribution();
        let (states, by_round) = (graph.states, keys.keying.by_round);
        let (rounds, roots, nodes) = (vec![0; starts.len()], Vec::new(), Nodes::new());
        let mut all =
            Self { expander, objective, by_round, states, rounds, roots, nodes, first_reward };
        while all.roots.len() < all.states() {
            let wave = all.roots.len()..all.states().min(all.roots.len() + SHARE * WAVE);
            for share in all.expand_wave(wave, Kept::Hashes) {
                all.absorb(share?);
            }
            all.admit()?;
            control.set_done(all.states() as u64);
        }
        let game = &mut all.nodes.game;
        for target in &mut game.targets {
            *target =
                if *target & NODE == 0 { all.roots[*target as usize] } else { *target ^ NODE };
        }
        game.endless_payoff = all.objective.endless_payoff(game);
        if starts.len() > 1 {
            game.start = game.len() as u32;
            for (state, odds) in starts {
                game.add_edge(all.roots[state as usize], odds.get());
            }
            all.nodes.end_plain_node(0.0);
        }
        Ok(all)
    }

    pub fn states(&self) -> usize {
        self.rounds.len()
    }

    /// The bytes count what solving will add.
    fn admit(&self) -> Result<(), Error> {
        let game = &self.nodes.game;
        if game.targets.len() >= NODE as usize {
            return Err(Error::run("the game's rounds have more than two billion outcomes in all"));
        }
        let graph = 72 * game.len() + 16 * game.rewards.len() + 12 * game.targets.len();
        let bytes = self.states.key_bytes() + 48 * self.states() + graph;
        self.expander.limits.admit(self.states() as u64, bytes as u64).map_err(|error| {
            let error = error.within("the search for best play".to_owned());
            error.help("make the game smaller, or raise `max_states` if there is memory to spare")
        })
    }

    fn expand_wave(&self, states: Range<usize>, kept: Kept) -> Vec<Result<Share, Error>> {
        let firsts: Vec<usize> = states.clone().step_by(SHARE).collect();
        let share = |first: usize| self.expand(first..states.end.min(first + SHARE), kept);
        firsts.into_par_iter().map(share).collect()
    }

    fn expand(&self, states: Range<usize>, kept: Kept) -> Result<Share, Error> {
        self.expander.with_world(|world| {
            let (roots, keys, successors) = Default::default();
            let mut share = Share { nodes: Nodes::new(), roots, keys, successors };
            let (mut tree, mut buffer) = (RoundTree::default(), Vec::new());
            world.simulation.drain_tallies(|_, _, _| ());
            // A result that best play does not go by may draw, from the seed.
            world.simulation.enumerate_chance(None);
            let mut payoffs = Vec::new();
            for state in states.clone().filter(|&state| self.is_finished(state)) {
                self.load(world, state)?;
                payoffs.push(self.objective.payoff(&mut world.simulation)?);
            }
            let mut payoffs = payoffs.into_iter();
            world.simulation.enumerate_chance(Some(self.expander.limits.max_states));
            world.simulation.enumerator()?.tries_options = Some(kept);
            for state in states {
                share.roots.push(share.nodes.game.len() as u32);
                match self.is_finished(state).then(|| payoffs.next()).flatten() {
                    Some(payoff) => share.nodes.end_plain_node(payoff),
                    None => self.expand_one(world, state, (&mut tree, &mut buffer), &mut share)?,
                }
            }
            // In a loop of their own, the look-ups wait for memory together.
            for Successor { key, hash, state, .. } in &mut share.successors {
                *state = self.states.find(&share.keys[key.clone()], *hash);
            }
            Ok(share)
        })
    }

    fn is_finished(&self, state: usize) -> bool {
        Keying::is_finished(self.states.key(state as u32))
    }

    #[inline]
    fn load(&self, world: &mut KeyedWorld, state: usize) -> Result<(), Error> {
        world.load(self.states.key(state as u32), self.rounds[state].into())
    }

    fn expand_one(
        &self,
        world: &mut KeyedWorld,
        state: usize,
        (tree, buffer): (&mut RoundTree, &mut Vec<u8>),
        share: &mut Share,
    ) -> Result<(), Error> {
        let (limits, round) = (self.expander.limits, self.rounds[state] + 1);
        self.load(world, state)?;
        let situation = world.simulation.situation(self.by_round, buffer)?;
        loop {
            if limits.is_interrupted() {
                return Err(interrupted());
            }
            world.simulation.step()?;
            let (start, target) = (share.keys.len(), share.successors.len() as u32);
            world.write_key(&mut share.keys)?;
            let (key, hash) = (start..share.keys.len(), Fingerprint::of(&share.keys[start..]));
            share.successors.push(Successor { key, hash, round, state: None });
            let reward = self.objective.take_reward(&mut world.simulation);
            let enumerator = world.simulation.enumerator()?;
            tree.add((situation, enumerator.events()), (target, reward), &mut share.nodes)?;
            if (target as usize + 1).is_multiple_of(CHECK_EVERY) {
                let bytes = share.keys.len() + 64 * share.successors.len();
                limits.admit(tree.outcomes() as u64, (bytes * WAVE) as u64)?;
            }
            if !enumerator.advance() {
                tree.finish(&mut share.nodes);
                return Ok(());
            }
            self.load(world, state)?;
        }
    }

    fn absorb(&mut self, Share { nodes, roots, keys, successors }: Share) {
        let (game, own) = (&mut self.nodes.game, nodes.game);
        let [first_node, first_move, first_edge] =
            [game.len(), game.rewards.len(), game.targets.len()].map(|count| count as u32);
        game.targets.extend(own.targets.into_iter().map(|target| {
            let Some(Successor { key, hash, round, state }) = successors.get(target as usize)
            else {
                return target + first_node;
            };
            state.or_else(|| self.states.find(&keys[key.clone()], *hash)).unwrap_or_else(|| {
                self.rounds.push(*round);
                self.states.add(&keys[key.clone()], *hash)
            })
        }));
        game.first_moves.extend(own.first_moves[1..].iter().map(|first| first + first_move));
        game.first_edges.extend(own.first_edges[1..].iter().map(|first| first + first_edge));
        game.seats.extend(own.seats);
        game.rewards.extend(own.rewards);
        game.odds.extend(own.odds);
        self.nodes.situations.extend(nodes.situations);
        self.nodes.positions.extend(nodes.positions);
        self.nodes.options.extend(nodes.options);
        self.roots.extend(roots.into_iter().map(|root| root + first_node));
    }

    /// The state whose round has a node.
    pub fn state_of(&self, node: u32) -> usize {
        self.roots.partition_point(|&root| root <= node) - 1
    }

    /// Runs the rounds of some states again, and hands `visit` the node, the position and the options
    /// of each choice.
    pub fn put_in_words(
        &self,
        states: Range<usize>,
        mut visit: impl FnMut(u32, Value, Vec<Value>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        for first in states.clone().step_by(SHARE * WAVE) {
            let shares = self.expand_wave(first..states.end.min(first + SHARE * WAVE), Kept::Words);
            for (first, share) in (first..).step_by(SHARE).zip(shares) {
                let (nodes, first_node) = (share?.nodes, self.roots[first]);
                if !self.nodes.situations[first_node as usize..].starts_with(&nodes.situations) {
                    return Err(Error::run("a round asks for other choices when it is run again")
                        .help("use a `BTreeMap` in place of a `HashMap`; `spinney conform` finds what else varies"));
                }
                for (node, words) in nodes.words {
                    visit(first_node + node, words.0, words.1)?;
                }
            }
        }
        Ok(())
    }
}
