//! The Markov chain of one player, found by trying each outcome of their turn.

use serde::Serialize;

use super::TurnEnd;
use crate::base::{Error, Fingerprint, KeyTable};
use crate::engine::chance::choices::Players;
use crate::engine::chance::watcher::Watcher;
use crate::engine::{Draws, Enumerator, Kept, Likelihood, Limits, catch_failure};

/// Outcomes between looks at the limits.
const CHECK_EVERY: u64 = 1 << 12;

/// One way for a turn to go.
pub(super) struct Move {
    pub likelihood: Likelihood,
    /// The bin of the game's one tally that it adds to.
    pub bin: Option<u32>,
    /// The next spot, or `None` for a win.
    pub to: Option<u32>,
    pub again: bool,
}

/// A spot is all that there is to know of one player.
pub(crate) struct Chain {
    /// Each seat's first spot.
    pub(super) starts: Vec<u32>,
    /// The moves from each spot. The two lists below are by spot too.
    pub(super) moves: Vec<Vec<Move>>,
    pub(super) is_live: Vec<bool>,
    pub(super) leads_to_again: Vec<bool>,
}

/// The spots so far, numbered as they are found.
struct Spots<S> {
    all: Vec<S>,
    numbers: KeyTable,
    key: Vec<u8>,
}

impl<S: Serialize> Spots<S> {
    #[inline]
    fn number(&mut self, spot: S) -> Result<u32, Error> {
        self.key.clear();
        postcard::to_io(&spot, &mut self.key).map_err(|error| Error::run(error.to_string()))?;
        let number = self.numbers.number(&self.key, Fingerprint::of(&self.key));
        if number as usize == self.all.len() {
            self.all.push(spot);
        }
        Ok(number)
    }
}

impl Chain {
    /// Finds the chain of `turn`, which also gives the bin that it adds to. Returns `None` if it asks for a
    /// choice, or if a player could keep the turn for ever, which would hold up the others.
    pub fn of<S: Clone + Serialize>(
        starts: &[S],
        turn: impl Fn(&mut S, &mut Draws) -> (TurnEnd, Option<u32>),
        limits: Limits,
    ) -> Result<Option<Self>, Error> {
        let mut spots = Spots { all: Vec::new(), numbers: KeyTable::default(), key: Vec::new() };
        let starts: Vec<u32> =
            starts.iter().map(|start| spots.number(start.clone())).collect::<Result<_, _>>()?;
        let mut enumerator = Enumerator::default();
        enumerator.most_outcomes = limits.max_states;
        enumerator.tries_options = Some(Kept::Hashes);
        let mut watcher = Watcher::Enumerator(enumerator);
        let players = Players::default();
        let mut moves = Vec::new();
        let mut of_spot = Vec::new();
        let mut outcomes = 0u64;
        let mut kept = 0;
        while let Some(spot) = spots.all.get(moves.len()) {
            let mut spot = spot.clone();
            let mut draws = Draws::unnamed(0, Some(&watcher), &players);
            let (end, bin) = catch_failure(|| Ok(turn(&mut spot, &mut draws)))?;
            let Watcher::Enumerator(enumerator) = &mut watcher else { return Ok(None) };
            if enumerator.has_choices() {
                return Ok(None);
            }
            let to = (end != TurnEnd::Wins).then(|| spots.number(spot)).transpose()?;
            // A lone player has every turn anyway.
            let again = end == TurnEnd::GoesAgain && starts.len() > 1;
            of_spot.push(Move { likelihood: enumerator.likelihood(), bin, to, again });
            if !enumerator.advance() {
                moves.push(merged(&mut of_spot));
                kept += moves.last().map_or(0, Vec::len);
            }
            outcomes += 1;
            if outcomes.is_multiple_of(CHECK_EVERY) || spots.all.len() as u64 > limits.max_states {
                let of_spots = spots.numbers.key_bytes() + spots.all.len() * (64 + size_of::<S>());
                let bytes = of_spots + (kept + of_spot.len()) * size_of::<Move>();
                limits.admit(spots.all.len() as u64, bytes as u64)?;
                if limits.is_interrupted() {
                    return Ok(None);
                }
            }
        }
        let ends_go = leads_to(&moves, |turn| !turn.again);
        Ok(ends_go.iter().all(|&ends| ends).then(|| Self {
            starts,
            is_live: leads_to(&moves, |turn| turn.to.is_none()),
            leads_to_again: leads_to(&moves, |turn| turn.again),
            moves,
        }))
    }
}

/// Takes some moves, and makes one of those that come to the same.
fn merged(moves: &mut Vec<Move>) -> Vec<Move> {
    let effect = |turn: &Move| (turn.to, turn.again, turn.bin);
    moves.sort_by_key(effect);
    moves.dedup_by(|later, first| {
        let is_same = effect(later) == effect(first);
        if is_same {
            first.likelihood = first.likelihood.or(later.likelihood);
        }
        is_same
    });
    Vec::from_iter(moves.drain(..))
}

/// For each spot, whether some series of moves from it includes one that is `wanted`.
fn leads_to(moves: &[Vec<Move>], wanted: impl Fn(&Move) -> bool) -> Vec<bool> {
    let mut leads: Vec<bool> = moves.iter().map(|moves| moves.iter().any(&wanted)).collect();
    if leads.iter().all(|&lead| lead == leads[0]) {
        return leads;
    }
    let mut sources = vec![Vec::new(); moves.len()];
    for (spot, moves) in moves.iter().enumerate() {
        moves.iter().filter_map(|turn| turn.to).for_each(|to| sources[to as usize].push(spot));
    }
    let mut pending: Vec<usize> = (0..moves.len()).filter(|&spot| leads[spot]).collect();
    while let Some(spot) = pending.pop() {
        pending.extend(
            sources[spot].iter().filter(|&&source| !std::mem::replace(&mut leads[source], true)),
        );
    }
    leads
}
