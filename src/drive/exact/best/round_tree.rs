//! Folds the outcomes of one round from a state into the nodes of a [`Game`].
//!
//! The state is a node, and so is each choice that the round comes to. A choice that comes before
//! any draw is the state's own node.

use std::ops::Range;

use super::game::Game;
use super::objective::Objective;
use crate::base::Error;
use crate::drive::exact::graph::Edge;
use crate::engine::{Event, Words};

/// In an edge's target, marks the number of a node. Any other is that of a state.
pub(super) const NODE: u32 = 1 << 31;

/// A choice in words.
pub(super) struct Asked {
    pub node: u32,
    pub seat: usize,
    pub words: Box<Words>,
}

/// Nodes of a game, with what is known of their choices.
#[derive(Default)]
pub(super) struct Nodes {
    pub game: Game,
    /// For each node, a hash of all that its seat is shown.
    pub as_shown: Vec<u64>,
    /// For each move, a hash of its option.
    pub options: Vec<u32>,
    /// The states that their outcomes end in, in the order of a walk down each round's tree.
    pub successors: Vec<u32>,
    /// The choices in words, if the search was asked to keep those.
    pub asked: Vec<Asked>,
}

impl Nodes {
    /// Ends a node with no choice, whose one move has the edges since the last.
    pub fn end_plain_node(&mut self, reward: f64) {
        self.as_shown.push(0);
        self.options.push(0);
        self.game.end_move(reward);
        self.game.graph.end_node(0);
    }

    pub fn clear(&mut self) {
        self.truncate(0, 0);
    }

    /// Keeps only the first so many nodes and successors, and no words.
    #[inline]
    pub fn truncate(&mut self, nodes: u32, successors: u32) {
        self.successors.truncate(successors as usize);
        self.game.truncate(nodes);
        self.as_shown.truncate(nodes as usize);
        self.options.truncate(self.game.rewards.len());
        self.asked.clear();
    }
}

struct Node {
    seat: u8,
    /// Its moves, counted from the state's first move.
    moves: Range<usize>,
}

#[derive(Clone, Copy, Default)]
struct Move {
    reward: f64,
    /// How many edges it has. Once it is in the graph, where its next edge goes.
    edges: u32,
}

#[derive(Default)]
pub(super) struct RoundTree {
    nodes: Vec<Node>,
    moves: Vec<Move>,
    /// The move, the target and the probability of each edge.
    edges: Vec<(usize, u32, f64)>,
    /// The nodes of the choices in the last outcome.
    path: Vec<usize>,
}

impl RoundTree {
    #[inline]
    fn add_node(&mut self, (seat, as_shown): (u8, u64), options: &[u32], all: &mut Nodes) {
        let moves = self.moves.len()..self.moves.len() + options.len();
        for &option in options {
            self.moves.push(Move::default());
            all.options.push(option);
        }
        self.nodes.push(Node { seat, moves });
        all.as_shown.push(as_shown);
    }

    #[inline]
    fn add_edge(&mut self, step: usize, target: u32, odds: f64) {
        self.edges.push((step, target, odds));
        self.moves[step].edges += 1;
    }

    /// Adds an outcome that went through `events`, and earned `reward` on its way to a successor.
    #[inline]
    pub fn add<'a>(
        &mut self,
        events: impl Iterator<Item = Event<'a>>,
        (target, reward): (u32, f64),
        all: &mut Nodes,
        objective: &Objective,
    ) -> Result<(), Error> {
        let (mut step, mut odds, mut depth) = (0, 1.0, 0);
        for event in events {
            if self.nodes.is_empty() && matches!(event, Event::Draw(_)) {
                self.add_node((0, 0), &[0], all);
            }
            match event {
                Event::Draw(probability) => odds *= probability,
                Event::Choice { choice, option, is_new } => {
                    if is_new {
                        let (place, seat) = (self.nodes.len(), choice.seat);
                        let node = all.game.graph.len() + place as u32;
                        if place > 0 {
                            self.add_edge(step, NODE | node, odds);
                        }
                        let side = objective.side_of(seat)?;
                        self.add_node((side, choice.as_shown), &choice.option_hashes, all);
                        if let Some(words) = choice.words.take() {
                            all.asked.push(Asked { node, seat, words });
                        }
                        self.path.truncate(depth);
                        self.path.push(place);
                    }
                    let first_move = self.nodes[self.path[depth]].moves.start;
                    (step, odds, depth) = (first_move + option, 1.0, depth + 1);
                }
            }
        }
        if self.nodes.is_empty() {
            self.add_node((0, 0), &[0], all);
        }
        self.add_edge(step, target, odds);
        self.moves[step].reward += odds * reward;
        Ok(())
    }

    /// Moves the nodes to `all`, with the edges of each move together. `state_of` numbers the state
    /// that an outcome ends in.
    #[inline]
    pub fn finish(&mut self, all: &mut Nodes, mut state_of: impl FnMut(usize) -> u32) {
        let Game { graph, rewards, .. } = &mut all.game;
        let mut end = graph.edges.len() as u32;
        for Node { seat, moves } in self.nodes.drain(..) {
            for step in &mut self.moves[moves] {
                end += std::mem::replace(&mut step.edges, end);
                graph.end_move_at(end);
                rewards.push(step.reward);
            }
            graph.end_node(seat);
        }
        graph.edges.resize(end as usize, Edge { to: 0, odds: 0.0 });
        for (step, mut to, odds) in self.edges.drain(..) {
            if to & NODE == 0 {
                to = state_of(to as usize);
                all.successors.push(to);
            }
            let next = &mut self.moves[step].edges;
            graph.edges[*next as usize] = Edge { to, odds };
            *next += 1;
        }
        self.moves.clear();
    }
}
