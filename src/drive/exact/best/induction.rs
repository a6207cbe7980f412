//! Backward induction: solves each component of states as soon as all that it leads to is solved.
//!
//! The search goes depth first, and has nodes and edges only for the states whose components are still
//! open. Of any other it keeps the key and the values. In a game with no loop, that leaves one path.

use std::ops::Range;

use super::decisions::Decisions;
use super::game::{Bounds, Game};
use super::round_tree::NODE;
use super::search::Search;
use super::values::Values;
use crate::base::{Error, ask_for_huge_pages, prefetch};
use crate::drive::Control;
use crate::drive::exact::components::{Components, Walk};
use crate::engine::Kept;

/// How many states are entered between checks of the limits.
const CHECK_EVERY: usize = 1 << 11;

/// A solved state has one of these in place of its node: best play makes progress from it, or goes
/// round for ever.
const PROGRESSES: u32 = u32::MAX;
const LOOPS: u32 = u32::MAX - 1;

/// For each of two seats, whether it plays at random, and not best.
pub(super) type Pairing = [bool; 2];

/// What is kept of each state, together, so that it is one fetch from memory.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct StateRecord {
    /// Its node while it is open.
    node: u32,
    value: Bounds,
}

/// A state whose component is open.
struct Open {
    state: u32,
    node: u32,
    first_successor: u32,
}

pub(super) struct Induction<'s, 'a> {
    search: &'s mut Search<'a>,
    decisions: &'s mut Decisions,
    control: &'s Control,
    pairings: &'s [Pairing],
    records: Vec<StateRecord>,
    /// For each state, its value under each pairing.
    paired: Vec<Bounds>,
    open: Vec<Open>,
    /// The component in hand. Its edges lead to its own nodes, and past those to `exits`.
    component: Game,
    exits: Vec<u32>,
    played: Game,
    /// The component's values under best play, and then under each pairing.
    values: Vec<Values>,
    /// What an endless play was taken to be worth in the first loop.
    first_endless_payoff: Option<f64>,
    entered: usize,
}

pub(super) fn too_large(error: Error) -> Error {
    let error = error.within("the search for best play");
    error.help("make the game smaller, or raise `max_states` if there is memory to spare")
}

impl<'s, 'a> Induction<'s, 'a> {
    /// Returns the game's value under best play, and then under each pairing. Each choice goes into
    /// `decisions`.
    pub fn run(
        search: &'s mut Search<'a>,
        decisions: &'s mut Decisions,
        pairings: &'s [Pairing],
        control: &'s Control,
    ) -> Result<Vec<Bounds>, Error> {
        search.nodes.clear();
        let mut all = Self {
            search,
            decisions,
            control,
            pairings,
            records: Vec::new(),
            paired: Vec::new(),
            open: Vec::new(),
            component: Game::default(),
            exits: Vec::new(),
            played: Game::default(),
            values: (0..=pairings.len()).map(|place| Values::new(place == 0)).collect(),
            first_endless_payoff: None,
            entered: 0,
        };
        let (mut components, starts) = (Components::default(), all.search.starts.clone());
        starts.iter().try_for_each(|&(state, _)| components.search(state, &mut all))?;
        all.search.check()?;
        all.admit()?;
        if all
            .first_endless_payoff
            .is_some_and(|first| first != all.search.objective.endless_payoff())
        {
            // The worth of an endless play depends on the whole game, which is known only now.
            let Self { search, decisions, .. } = all;
            decisions.start_again();
            return Self::run(search, decisions, pairings, control);
        }
        if let [(only, _)] = starts[..] {
            let paired = &all.paired[only as usize * pairings.len()..][..pairings.len()];
            return Ok([&[all.records[only as usize].value], paired].concat());
        }
        starts.iter().for_each(|&(state, odds)| all.search.nodes.game.add_edge(state, odds));
        all.search.nodes.end_plain_node(0.0);
        all.solve_from(0)?;
        Ok(all.values.iter().map(|values| values.bounds[0]).collect())
    }

    /// Refuses a search that is over the limits, counting the memory that solving the open states
    /// will take.
    fn admit(&self) -> Result<(), Error> {
        let (Search { states, nodes, limits, .. }, graph) =
            (&*self.search, &self.search.nodes.game.graph);
        if graph.edges.len() >= NODE as usize / 2 {
            return Err(Error::run("the game's open loops have over a billion outcomes in all"));
        }
        let open = 72 * graph.seats.len() + 32 * nodes.game.rewards.len() + 24 * graph.edges.len();
        let kept = states.key_bytes() + 56 * states.len() + self.decisions.bytes();
        self.control.set_done(states.len() as u64);
        limits.admit(states.len() as u64, (open + kept) as u64).map_err(too_large)
    }

    /// Solves the nodes from `first` on.
    fn solve_from(&mut self, first: u32) -> Result<(), Error> {
        let Self { search, component, exits, records, paired, values, .. } = self;
        let count = search.nodes.game.graph.len() - first;
        let mut has_a_loop = false;
        exits.clear();
        component.copy_from(&search.nodes.game, first, |target| {
            if target & NODE != 0 {
                return (target ^ NODE) - first;
            } else if records[target as usize].node < LOOPS {
                has_a_loop = true;
                return records[target as usize].node - first;
            }
            exits.push(target);
            count + exits.len() as u32 - 1
        });
        (component.unit, component.endless_payoff) =
            (search.objective.unit(), search.objective.endless_payoff());
        if has_a_loop {
            self.first_endless_payoff.get_or_insert(component.endless_payoff);
        }
        let outside = exits.iter().map(|&state| records[state as usize]);
        let outside = outside.map(|exit| (exit.value, exit.node == PROGRESSES));
        let [best, others @ ..] = &mut values[..] else { return Ok(()) };
        best.solve((component, has_a_loop), outside, search.limits)?;
        self.decisions.add(component, best, &search.nodes, first);
        for (place, (values, pairing)) in others.iter_mut().zip(self.pairings).enumerate() {
            self.played.play(component, |node| {
                let (all, seat) =
                    (component.graph.moves(node), component.graph.seats[node as usize]);
                let step = all.start + best.best[node as usize] as usize;
                if seat > 0 && pairing[usize::from(seat) - 1] { all } else { step..step + 1 }
            });
            let value_of = |&state: &u32| paired[state as usize * self.pairings.len() + place];
            let outside = exits.iter().map(|state| (value_of(state), false));
            values.solve((&self.played, has_a_loop), outside, search.limits)?;
        }
        Ok(())
    }
}

impl Walk for Induction<'_, '_> {
    type Stop = Error;

    fn enter(&mut self, state: u32, depth: usize) -> Result<Range<u32>, Error> {
        let first_successor = self.search.nodes.successors.len() as u32;
        let nodes = self.search.expand((state, depth as u64), Kept::Hashes)?;
        self.search.nodes.as_shown[nodes.start as usize..]
            .iter()
            .for_each(|&hash| self.decisions.best.prefetch(hash));
        let states = self.search.states.len();
        self.records.resize(states, StateRecord { node: 0, value: Bounds::ANY });
        self.paired.resize(states * self.pairings.len(), Bounds::ANY);
        self.records[state as usize].node = nodes.start;
        self.open.push(Open { state, node: nodes.start, first_successor });
        for &successor in &self.search.nodes.successors[first_successor as usize..] {
            if let Some(paired) = self.paired.get(successor as usize * self.pairings.len()) {
                prefetch(paired);
            }
            prefetch(&raw const self.records[successor as usize]);
        }
        let edges = first_successor..self.search.nodes.successors.len() as u32;
        self.entered += 1 + edges.len() / 64;
        if self.entered >= CHECK_EVERY || states as u64 > self.search.limits.max_states {
            self.entered = 0;
            self.admit()?;
            ask_for_huge_pages(&mut self.records);
            ask_for_huge_pages(&mut self.paired);
        }
        Ok(edges)
    }

    #[inline]
    fn follow(&mut self, edges: &mut Range<u32>) -> Result<Option<u32>, Error> {
        let mut targets = edges.map(|edge| self.search.nodes.successors[edge as usize]);
        Ok(targets.find(|&state| self.records[state as usize].node < LOOPS))
    }

    fn leave(&mut self, members: &[u32]) -> Result<(), Error> {
        let first_open = self.open.len() - members.len();
        let Open { node: first, first_successor, .. } = self.open[first_open];
        self.solve_from(first)?;
        let (values, mut end) = (&self.values, self.component.graph.len());
        for Open { state, node, .. } in self.open.drain(first_open..).rev() {
            let place = (node - first) as usize;
            self.records[state as usize] = StateRecord {
                node: if values[0].progresses[place] { PROGRESSES } else { LOOPS },
                value: values[0].bounds[place],
            };
            let slots = self.paired[state as usize * self.pairings.len()..].iter_mut();
            slots.zip(&values[1..]).for_each(|(slot, values)| *slot = values.bounds[place]);
            self.decisions.add_state(state, &self.component, &values[0], node - first..end);
            end = node - first;
        }
        self.search.nodes.truncate(first, first_successor);
        Ok(())
    }
}
