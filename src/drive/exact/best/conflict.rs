//! Looks for one option that is best at every node of an information set, which is a set of nodes
//! that look the same to the seat that chooses there.

use super::game::Game;
use super::values::Values;

/// An information set whose nodes do not all have the same best option.
#[derive(Default)]
pub(super) struct Conflict {
    /// For each option, whether some node has a better one.
    is_ruled_out: Vec<bool>,
    nearest: Option<Candidate>,
}

/// A node's best option. Candidates sort so that the node nearest to the game's end comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// A reward may be from earlier in the round, so a move with one may only seem to make progress.
    has_reward: bool,
    rank: u64,
    option: u32,
}

impl Conflict {
    pub fn add_node(&mut self, game: &Game, values: &Values, node: u32) {
        let moves = game.graph.moves(node);
        let best = values.best[node as usize];
        self.is_ruled_out.resize(moves.len(), false);
        for (place, is_ruled_out) in (0..).zip(&mut self.is_ruled_out) {
            *is_ruled_out |= !values.may_be_best(game, node, place);
        }
        // The option of the node that is nearest to an end makes progress from all of them.
        let candidate = Candidate {
            has_reward: game.rewards[moves.start + best as usize] != 0.0,
            rank: values.ranks[node as usize],
            option: best,
        };
        self.nearest = self.nearest.into_iter().chain([candidate]).min();
    }

    pub fn common_option(&self) -> Option<u32> {
        let mut places = self
            .nearest
            .map(|nearest| nearest.option)
            .into_iter()
            .chain(0..self.is_ruled_out.len() as u32);
        places.find(|&place| !self.is_ruled_out[place as usize])
    }
}
