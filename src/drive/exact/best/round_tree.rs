//! Folds the outcomes of one round from a state into the nodes of a [`Game`].
//!
//! The state is a node, and so is each choice that the round comes to. A choice that comes before
//! any draw is the state's own node.

use std::ops::Range;

use super::game::Game;
use super::objective::refuse_seats;
use crate::base::Error;
use crate::engine::{Event, Situation, Words};

/// In an edge's target, marks the number of a node. Any other is that of a state.
pub(super) const NODE: u32 = 1 << 31;

/// Nodes of a game, with what is known of their choices.
pub(super) struct Nodes {
    pub game: Game,
    /// By node.
    pub situations: Vec<Situation>,
    /// By node, a hash of all that its seat is shown.
    pub positions: Vec<u64>,
    /// By move, a hash of its option.
    pub options: Vec<u32>,
    /// Nodes with their positions and options, if those were asked for.
    pub words: Vec<(u32, Box<Words>)>,
}

impl Nodes {
    pub fn new() -> Self {
        Self {
            game: Game::new(),
            situations: Vec::new(),
            positions: Vec::new(),
            options: Vec::new(),
            words: Vec::new(),
        }
    }

    /// Ends a node with no choice, whose one move has the edges since the last.
    pub fn end_plain_node(&mut self, reward: f64) {
        self.positions.push(0);
        self.game.end_move(reward);
        self.game.end_node(0);
        self.situations.push(Situation::default());
        self.options.push(0);
    }
}

struct Node {
    seat: u8,
    situation: Situation,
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
    pub fn outcomes(&self) -> usize {
        self.edges.len()
    }

    fn add_node(&mut self, (seat, situation): (u8, Situation), options: &[u32], all: &mut Nodes) {
        let moves = self.rewards.len()..self.rewards.len() + options.len();
        self.rewards.resize(moves.end, 0.0);
        self.nodes.push(Node { seat, situation, moves });
        all.options.extend_from_slice(options);
    }

    /// Adds an outcome that went through `events` from `situation`, and earned `reward` on its way
    /// to the state `target`.
    #[inline]
    pub fn add<'a>(
        &mut self,
        (mut situation, events): (Situation, impl Iterator<Item = Event<'a>>),
        (target, reward): (u32, f64),
        all: &mut Nodes,
    ) -> Result<(), Error> {
        let mut events = events.peekable();
        if self.nodes.is_empty() && !matches!(events.peek(), Some(Event::Choice { .. })) {
            self.add_node((0, situation), &[0], all);
            all.positions.push(0);
        }
        let (mut step, mut odds, mut depth) = (0, 1.0, 0);
        for event in events {
            match event {
                Event::Draw(probability) => odds *= probability,
                Event::Choice { choice, option, is_new } => {
                    if is_new {
                        let (place, seat) = (self.nodes.len(), choice.seat);
                        let number = (all.game.len() + place) as u32;
                        if seat > 2 {
                            return Err(refuse_seats(seat));
                        }
                        self.edges.extend((place > 0).then_some((step, NODE | number, odds)));
                        self.add_node(
                            (seat as u8, situation.facing(choice)),
                            &choice.option_hashes,
                            all,
                        );
                        all.positions.push(choice.as_shown);
                        all.words.extend(choice.words.take().map(|words| (number, words)));
                        self.path.truncate(depth);
                        self.path.push(place);
                    }
                    let node = &self.nodes[self.path[depth]];
                    situation = node.situation.after(option);
                    (step, odds, depth) = (node.moves.start + option, 1.0, depth + 1);
                }
            }
        }
        self.edges.push((step, target, odds));
        self.rewards[step] += odds * reward;
        Ok(())
    }

    /// Moves the nodes to `all`.
    #[inline]
    pub fn finish(&mut self, all: &mut Nodes) {
        if self.nodes.len() > 1 {
            self.edges.sort_by_key(|&(step, ..)| step);
        }
        let mut edges = self.edges.drain(..).peekable();
        for Node { seat, situation, moves } in self.nodes.drain(..) {
            for step in moves {
                while let Some((_, target, odds)) = edges.next_if(|edge| edge.0 == step) {
                    all.game.add_edge(target, odds);
                }
                all.game.end_move(self.rewards[step]);
            }
            all.game.end_node(seat);
            all.situations.push(situation);
        }
        self.rewards.clear();
    }
}
