//! Holds best play to what each seat is shown.
//!
//! The solver picks a move for each node, as if the seat saw the whole state. Nodes at which a seat
//! is shown the same position and options are one *information set*, and a player can take only one
//! option in it. Where some option is best at every node of each set, hiding the rest costs nothing.
//! Otherwise the game needs bluffs or guesses, which this solver does not find.

use super::game::Game;
use super::induction::{Induction, Pairing};
use super::solution::Solution;
use super::values::Values;
use crate::base::Error;
use crate::drive::Control;

/// An information set whose nodes have other best options.
#[derive(Default)]
pub(super) struct Dispute {
    /// For each option, whether some node has a better one.
    is_ruled_out: Vec<bool>,
    /// How far the node that is nearest to an end is from that, and its best option.
    nearest: Option<((bool, u64), u32)>,
}

impl Dispute {
    pub fn hear(&mut self, game: &Game, values: &Values, node: u32) {
        let (moves, best) = (game.graph.moves(node), values.best[node as usize]);
        self.is_ruled_out.resize(moves.len(), false);
        for (place, is_ruled_out) in (0..).zip(&mut self.is_ruled_out) {
            *is_ruled_out |= !values.may_be_best(game, node, place);
        }
        // The option of the node that is nearest to an end gets on with the play from all of them.
        // A move with a reward may only seem to, since the reward may be from earlier in the round.
        let distance =
            (game.rewards[moves.start + best as usize] != 0.0, values.ranks[node as usize]);
        self.nearest = self.nearest.into_iter().chain([(distance, best)]).min();
    }

    fn common_option(&self) -> Option<u32> {
        let mut places =
            self.nearest.map(|(_, best)| best).into_iter().chain(0..self.is_ruled_out.len() as u32);
        places.find(|&place| !self.is_ruled_out[place as usize])
    }
}

impl Solution<'_> {
    /// Has best play take one option throughout each information set, or refuses the game.
    pub fn play_by_position_alone(&mut self, control: &Control) -> Result<(), Error> {
        let Self { search, ledger, pairings, values } = self;
        let Some(&first) = ledger.disputes.keys().min() else { return Ok(()) };
        // Each dispute has heard only the nodes that came after it began.
        ledger.disputes.values_mut().for_each(|dispute| *dispute = Dispute::default());
        Induction::run(search, ledger, &[], control)?;
        let common = ledger.disputes.iter().map(|(&as_shown, own)| (as_shown, own.common_option()));
        let common = Vec::from_iter(common);
        if let Some(&(as_shown, _)) = common.iter().filter(|(_, place)| place.is_none()).min() {
            return Err(self.refusal(as_shown)?);
        }
        for (as_shown, place) in common {
            *ledger.best.entry(as_shown, 0) = place.unwrap_or(0);
        }
        ledger.is_settled = true;
        // Options that are each as good may together go round for ever.
        let with_best: Vec<Pairing> = pairings.iter().copied().chain([[false; 2]]).collect();
        let again = Induction::run(search, ledger, &with_best, control)?;
        let (solved, reached) = (values[0], again[with_best.len()]);
        values[1..].copy_from_slice(&again[1..with_best.len()]);
        let allowance = solved.width() + 1e-9 * solved.size().max(search.objective.unit());
        match (reached.middle() - solved.middle()).abs() <= allowance {
            true => Ok(()),
            false => Err(self.refusal(first)?),
        }
    }

    fn refusal(&mut self, as_shown: u64) -> Result<Error, Error> {
        let mut problem = String::new();
        self.search.breadth_first(|_, nodes| {
            let found = nodes.asked.iter().find(|own| nodes.as_shown[own.node as usize] == as_shown);
            if let Some(asked) = found {
                problem = format!(
                    "seat {} is shown the position {} in several states, and no option is best in all of them",
                    asked.seat, asked.words.0
                );
            }
            Ok(found.is_none())
        })?;
        Ok(Error::run(problem).about("policy").help(
            "put all that the player can see in the position. Best play cannot solve a game with \
             hidden cards or simultaneous moves: draw a card only when it is shown, or compare \
             named policies",
        ))
    }
}
