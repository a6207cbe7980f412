//! Folds the outcomes of one round from a state into the nodes of a [`Game`].
//!
//! The state is a node, and so is each choice that the round comes to. A choice that comes before
//! any draw is the state's own node.

use std::ops::Range;

use super::game::Game;
use super::objective::Objective;
use crate::base::Error;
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
    /// By node, a hash of all that its seat is shown.
    pub as_shown: Vec<u64>,
    /// By move, a hash of its option.
    pub options: Vec<u32>,
    /// The states that their outcomes end in, in the order of a walk down each round's tree.
    pub successors: Vec<u32>,
    /// If words were asked for.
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
    /// Counted from the state's first move.
    moves: Range<usize>,
}

#[derive(Default)]
pub(super) struct RoundTree {
    nodes: Vec<Node>,
    rewards: Vec<f64>,
    /// Each with its move, its target and its probability.
    edges: Vec<(usize, u32, f64)>,
    /// The nodes of the choices in the last outcome.
    path: Vec<usize>,
}

impl RoundTree {
    #[inline]
    fn add_node(&mut self, (seat, as_shown): (u8, u64), options: &[u32], all: &mut Nodes) {
        let moves = self.rewards.len()..self.rewards.len() + options.len();
        self.rewards.resize(moves.end, 0.0);
        self.nodes.push(Node { seat, moves });
        all.as_shown.push(as_shown);
        all.options.extend(options.iter().copied());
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
        let mut events = events.peekable();
        if self.nodes.is_empty() && !matches!(events.peek(), Some(Event::Choice { .. })) {
            self.add_node((0, 0), &[0], all);
        }
        let (mut step, mut odds, mut depth) = (0, 1.0, 0);
        for event in events {
            match event {
                Event::Draw(probability) => odds *= probability,
                Event::Choice { choice, option, is_new } => {
                    if is_new {
                        let (place, seat) = (self.nodes.len(), choice.seat);
                        let node = all.game.graph.len() + place as u32;
                        self.edges.extend((place > 0).then_some((step, NODE | node, odds)));
                        let side = objective.side_of(seat)?;
                        self.add_node((side, choice.as_shown), &choice.option_hashes, all);
                        all.asked.extend(choice.words.take().map(|words| Asked {
                            node,
                            seat,
                            words,
                        }));
                        self.path.truncate(depth);
                        self.path.push(place);
                    }
                    let first_move = self.nodes[self.path[depth]].moves.start;
                    (step, odds, depth) = (first_move + option, 1.0, depth + 1);
                }
            }
        }
        self.edges.push((step, target, odds));
        self.rewards[step] += odds * reward;
        Ok(())
    }

    /// Moves the nodes to `all`, among whose successors those of this round start at `first`.
    #[inline]
    pub fn finish(&mut self, all: &mut Nodes, first: usize) {
        if self.nodes.len() > 1 {
            self.edges.sort_by_key(|&(step, ..)| step);
        }
        let mut edges = self.edges.drain(..).peekable();
        for Node { seat, moves } in self.nodes.drain(..) {
            for step in moves {
                while let Some((_, target, odds)) = edges.next_if(|edge| edge.0 == step) {
                    let is_a_state = target & NODE == 0;
                    let to =
                        if is_a_state { all.successors[first + target as usize] } else { target };
                    all.game.add_edge(to, odds);
                }
                all.game.end_move(self.rewards[step]);
            }
            all.game.graph.end_node(seat);
        }
        self.rewards.clear();
    }
}
