//! What each node of a game is worth, and the move that best play takes there.

use super::components::each_component;
use super::game::{Bounds, Game};
use super::part::{OUTSIDE, Part};
use crate::base::Error;
use crate::engine::Limits;

const UNDECIDED: u32 = u32::MAX;

/// By node. Only those that node 0 leads to are filled in.
pub(super) struct Values {
    pub bounds: Vec<Bounds>,
    /// The place of the best move among the node's.
    pub best: Vec<u32>,
}

impl Values {
    pub fn of(game: &Game, limits: Limits) -> Result<Self, Error> {
        let nodes = game.len();
        let mut all = Self { bounds: vec![Bounds::ANY; nodes], best: vec![UNDECIDED; nodes] };
        let (mut part, mut places) = (Part::default(), vec![OUTSIDE; nodes]);
        each_component(
            (nodes, [0]),
            |node| game.successors(node),
            |members| {
                if let &[node] = members
                    && !game.successors(node).contains(&node)
                {
                    let pick = if game.seats[node as usize] == 2 { f64::min } else { f64::max };
                    let better = |one: Bounds, other: Bounds| Bounds {
                        low: pick(one.low, other.low),
                        high: pick(one.high, other.high),
                    };
                    let best =
                        game.moves(node).map(|step| game.worth(step, &all.bounds)).reduce(better);
                    all.bounds[node as usize] = best.unwrap_or_default();
                    all.take_first_right(game, node);
                    return Ok(());
                }
                (0..).zip(members).for_each(|(place, &node)| places[node as usize] = place);
                part.load(game, (members, &places), &all.bounds)?;
                part.solve(game.endless_payoff, limits)?;
                for (&node, &value) in members.iter().zip(&part.values) {
                    (places[node as usize], all.bounds[node as usize]) = (OUTSIDE, value);
                }
                all.decide(game, members);
                Ok(())
            },
        )?;
        Ok(all)
    }

    /// The places among a node's moves of those that no other is known to beat.
    #[inline]
    pub fn right_moves(&self, game: &Game, node: u32) -> impl Iterator<Item = u32> {
        let (own, seat) = (self.bounds[node as usize], game.seats[node as usize]);
        let is_right = move |step| match seat {
            0 => true,
            1 => game.worth(step, &self.bounds).high >= own.low,
            _ => game.worth(step, &self.bounds).low <= own.high,
        };
        (0..).zip(game.moves(node)).filter(move |&(_, step)| is_right(step)).map(|(place, _)| place)
    }

    fn take_first_right(&mut self, game: &Game, node: u32) {
        let first = self.right_moves(game, node).next();
        self.best[node as usize] = first.unwrap_or(0);
    }

    /// Whether a move may lead where the play is known not to go round for ever, or change its worth.
    fn gets_on(&self, game: &Game, node: u32, place: u32) -> bool {
        let (step, own) = (game.moves(node).start + place as usize, self.bounds[node as usize]);
        let is_further = |(to, _): (u32, f64)| {
            self.best[to as usize] != UNDECIDED || !own.overlaps(self.bounds[to as usize])
        };
        game.rewards[step] != 0.0 || game.edges(step).any(is_further)
    }

    /// A right move with which the play gets on, from among the first so many.
    fn way_on(&self, game: &Game, node: u32, most: usize) -> Option<u32> {
        let own = self.bounds[node as usize];
        let would_stall = match game.seats[node as usize] {
            1 => own.high < game.endless_payoff,
            2 => own.low > game.endless_payoff,
            _ => false,
        };
        let gets_on = |place: u32| self.gets_on(game, node, place);
        if would_stall && !self.right_moves(game, node).all(gets_on) {
            return None;
        }
        self.right_moves(game, node).take(most).find(|&place| gets_on(place))
    }

    /// Takes the first right move at each node of a component, unless the play would then go round
    /// for ever where its player can do as well or better by ending it.
    fn decide(&mut self, game: &Game, members: &[u32]) {
        let mut open = members.to_vec();
        while !open.is_empty() {
            let before = open.len();
            open.retain(|&node| {
                self.best[node as usize] = self.way_on(game, node, 1).unwrap_or(UNDECIDED);
                self.best[node as usize] == UNDECIDED
            });
            if open.len() < before {
                continue;
            }
            let later = |&node: &u32| Some((node, self.way_on(game, node, usize::MAX)?));
            let ways: Vec<(u32, u32)> = open.iter().filter_map(later).collect();
            if ways.is_empty() {
                return open.into_iter().for_each(|node| self.take_first_right(game, node));
            }
            ways.into_iter().for_each(|(node, place)| self.best[node as usize] = place);
            open.retain(|&node| self.best[node as usize] == UNDECIDED);
        }
    }
}
