//! Holds best play to what each seat is shown.
//!
//! The solver picks a move for each node, as if the seat saw the whole state. Nodes at which a seat
//! is shown the same position and options are one *information set*, and a player can take only one
//! option in it. Where some option is best at every node of each set, hiding the rest costs nothing.
//! Otherwise the game needs bluffs or guesses, which this solver does not find.

use super::solution::Solution;
use super::values::Values;
use crate::base::Error;
use crate::engine::Limits;

impl Solution<'_> {
    /// Has best play take one option throughout each information set, or refuses the game.
    pub fn play_by_position_alone(&mut self, limits: Limits) -> Result<(), Error> {
        let (game, positions) = (&self.search.nodes.game, &self.search.nodes.positions);
        let mut choices =
            Vec::from_iter(self.choices().map(|node| (positions[node as usize], node)));
        choices.sort_unstable();
        let mut first_changed = None;
        for set in choices.chunk_by(|one, other| one.0 == other.0) {
            let (first, mut nodes) = (set[0].1, set.iter().map(|&(_, node)| node));
            let best = &self.values.best;
            if nodes.clone().all(|node| best[node as usize] == best[first as usize]) {
                continue;
            }
            // The option of the node that is nearest to an end gets on with the play from all of them.
            // A move with a reward may only seem to, since the reward may be from earlier in the round.
            let distance = |&node: &u32| {
                let step = game.moves(node).start + best[node as usize] as usize;
                (game.rewards[step] != 0.0, self.values.ranks[node as usize])
            };
            let nearest = nodes.clone().min_by_key(distance);
            let places = nearest.map(|node| best[node as usize]).into_iter();
            let common = places.chain(0..game.moves(first).len() as u32).find(|&place| {
                nodes.clone().all(|node| self.values.may_be_best(game, node, place))
            });
            let Some(common) = common else { return Err(self.refusal(first)?) };
            nodes.by_ref().for_each(|node| self.values.best[node as usize] = common);
            first_changed.get_or_insert(first);
        }
        let Some(node) = first_changed else { return Ok(()) };
        // Options that are each as good may together go round for ever.
        let played = game.played(|node| {
            let step = game.moves(node).start + self.values.best[node as usize] as usize;
            step..step + 1
        });
        let (solved, reached) = (self.values.at_start(game), Values::of(&played, limits)?);
        let shortfall = (reached.at_start(game).middle() - solved.middle()).abs();
        match shortfall <= solved.width() + 1e-9 * solved.size().max(game.unit()) {
            true => Ok(()),
            false => Err(self.refusal(node)?),
        }
    }

    fn refusal(&self, node: u32) -> Result<Error, Error> {
        let advice = self.advice_at(node)?;
        let problem = format!(
            "seat {} is shown the position {} in several states, and no option is best in all of them",
            advice.seat, advice.position
        );
        Ok(Error::run(problem).about("policy").help(
            "put all that the player can see in the position. Best play cannot solve a game with \
             hidden cards or simultaneous moves: draw a card only when it is shown, or compare \
             named policies",
        ))
    }
}
