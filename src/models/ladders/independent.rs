//! The shortcut for exact mode: without `bump`, each player is followed alone.
//!
//! When a player takes a turn, those before them have had one more go than those after. The round
//! is the number of goes so far plus everyone's extra turns, so the chance of anything happening in
//! a round is that of it happening to the player, times that of nobody else having won, summed over
//! the ways to share out the extra turns.
//!
//! Which round is the last is known only at the end. So one pass finds it, and a second adds up the
//! wins and landings that come no later.

use super::Course;
use super::solo::{Chain, Go, Solo, Split, Turns};
use crate::engine::{Limits, Odds, Weight};
use crate::input::Error;

pub(super) fn solve(course: &Course, limits: Limits) -> Result<Option<Odds>, Error> {
    let Some(chain) = Chain::new(course, limits)? else { return Ok(None) };
    let is_hopeless = course.starts.iter().all(|&start| !chain.is_live[2 * start as usize]);
    let mut odds = Odds { endless: Weight::from(f64::from(is_hopeless)), ..Odds::default() };

    // For each round from 0: the chance that it is played, is won, and leaves all stuck.
    let mut rounds: Vec<[Weight; 3]> = Vec::new();
    let mut table = Table::new(course, &chain);
    let last = loop {
        let first = table.goes;
        table.lap(&chain, |_, round, turns, others| {
            rounds.resize(rounds.len().max(round + others.len() + 1), Default::default());
            for ([played, won, stuck], &others) in rounds[round..].iter_mut().zip(others) {
                *played += (turns.taken * others).live;
                *won += turns.wins * others.total();
                *stuck += turns.gets_stuck * others.stuck;
            }
        });
        limits.admit(0, (rounds.len() * size_of::<[Weight; 3]>()) as u64)?;
        let is_last = |&round: &usize| {
            rounds[round][0].get() <= limits.tolerance
                || round as u64 == limits.rounds
                || limits.is_interrupted()
        };
        if let Some(last) = (first..table.goes).find(is_last) {
            break last;
        }
    };
    odds.running = rounds[last][0];
    odds.by_round = rounds[..last].iter().map(|&[_, won, _]| won).collect();
    odds.endless += rounds[..last].iter().map(|&[.., stuck]| stuck).sum();

    let (mut wins, mut visits) =
        (vec![Weight::ZERO; course.starts.len()], vec![Weight::ZERO; chain.moves.len()]);
    let mut table = Table::new(course, &chain);
    while table.goes < last {
        table.lap(&chain, |seat, round, turns, others| {
            let mut in_time = Split::default();
            others.iter().take(last.saturating_sub(round)).for_each(|&others| in_time += others);
            wins[seat] += turns.wins * in_time.total();
            let factors = [in_time.live, in_time.total()];
            for ((visits, &weight), &is_live) in visits
                .iter_mut()
                .zip(&turns.from)
                .zip(&chain.is_live)
                .filter(|((_, weight), _)| !weight.is_zero())
            {
                *visits += weight * factors[usize::from(is_live)];
            }
        });
    }
    let mut landings = vec![Weight::ZERO; course.last_square() as usize];
    for (moves, &visits) in chain.moves.iter().zip(&visits) {
        moves.iter().for_each(|turn| {
            _ = turn
                .landing
                .map(|square| landings[square as usize - 1] += visits * turn.probability)
        });
    }
    odds.tallies = vec![landings];
    odds.set_wins(wins);
    Ok(Some(odds))
}

/// All the players. Those with the same start share one [`Solo`].
struct Table {
    solos: Vec<Solo>,
    /// For each seat, its solo, and its chance of not having won by its extra turns so far.
    seats: Vec<(usize, Vec<Split>)>,
    goes: usize,
}

impl Table {
    fn new(course: &Course, chain: &Chain) -> Self {
        let mut starts = course.starts.clone();
        starts.sort_unstable();
        starts.dedup();
        let solos: Vec<Solo> = starts.iter().map(|&start| Solo::new(chain, start)).collect();
        let seats = course.starts.iter().map(|start| starts.partition_point(|other| other < start));
        Self {
            seats: seats.map(|solo| (solo, solos[solo].standing(chain))).collect(),
            solos,
            goes: 0,
        }
    }

    /// Gives each seat a go. `visit` gets the seat, the earliest round of some of its turns, those
    /// turns, and the chance that nobody else has won by how many rounds later than that they are.
    fn lap(&mut self, chain: &Chain, mut visit: impl FnMut(usize, usize, &Turns, &[Split])) {
        let goes: Vec<Go> = self.solos.iter_mut().map(|solo| solo.go(chain)).collect();
        for seat in 0..self.seats.len() {
            let nobody = vec![Split { live: Weight::ZERO, stuck: Weight::ONE }];
            let others = self.seats.iter().enumerate().filter(|&(other, _)| other != seat);
            let others = others.fold(nobody, |all, (_, (_, standing))| convolve(&all, standing));
            let Go { turns, after } = &goes[self.seats[seat].0];
            turns
                .iter()
                .enumerate()
                .for_each(|(extra, turns)| visit(seat, self.goes + extra, turns, &others));
            self.seats[seat].1.clone_from(after);
            self.goes += 1;
        }
    }
}

/// The standing of two sets of players together, by their extra turns in all.
fn convolve(one: &[Split], other: &[Split]) -> Vec<Split> {
    let mut both = vec![Split::default(); one.len() + other.len() - 1];
    for (extra, &one) in one.iter().enumerate() {
        both[extra..].iter_mut().zip(other).for_each(|(sum, &other)| *sum += one * other);
    }
    both
}
