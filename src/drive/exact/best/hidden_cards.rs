//! Holds best play to what each seat is shown.
//!
//! The solver picks a move for each node, as if the seat saw the whole state. Nodes at which a seat
//! is shown the same position and options are one *information set*, and a player can take only one
//! option in it. Where some option is best at every node of each set, hiding the rest costs nothing.
//! Otherwise the game needs bluffs or guesses, which this solver does not find.

use super::conflict::Conflict;
use super::induction::{Induction, Pairing};
use super::solution::Solution;
use crate::base::Error;
use crate::drive::Control;

impl Solution<'_> {
    /// Has best play take one option throughout each information set, or refuses the game.
    pub fn play_by_position_alone(&mut self, control: &Control) -> Result<(), Error> {
        let Self { search, decisions, pairings, values } = self;
        let Some(&first) = decisions.conflicts.keys().min() else { return Ok(()) };
        // A conflict has seen only the nodes that came after it was found, so the game is solved
        // again.
        decisions.conflicts.values_mut().for_each(|conflict| *conflict = Conflict::default());
        Induction::run(search, decisions, &[], control)?;
        let common = decisions
            .conflicts
            .iter()
            .map(|(&as_shown, conflict)| (as_shown, conflict.common_option()));
        let common = Vec::from_iter(common);
        if let Some(&(as_shown, _)) = common.iter().filter(|(_, place)| place.is_none()).min() {
            return Err(self.refusal(as_shown)?);
        }
        for (as_shown, place) in common {
            *decisions.best.entry(as_shown, 0) = place.unwrap_or(0);
        }
        decisions.is_settled = true;
        // Options that are each as good may together go round for ever.
        let with_best: Vec<Pairing> = pairings.iter().copied().chain([[false; 2]]).collect();
        let again = Induction::run(search, decisions, &with_best, control)?;
        let solved = values[0];
        let reached = again[with_best.len()];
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
            let found = nodes.asked.iter().find(|choice| nodes.as_shown[choice.node as usize] == as_shown);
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
