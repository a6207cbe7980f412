//! The odds of a race from whole numbers, where every turn splits a universe into as many.
//!
//! For one player, count the universes that win on each of their turns, and those still short of
//! the target. Player 2 of 3 then wins on their fifth turn in
//!
//! ```text
//! short₁(5) × wins₂(5) × short₃(4)
//! ```
//!
//! universes, each of which has probability 1 / (splits ^ turns so far).

use dashu_int::UBig;

use super::Chain;
use crate::base::{DoubleDouble, Error};
use crate::engine::{Limits, Odds};

impl Chain {
    /// The odds and the universes of a race with no extra turns, in which each turn goes in the same number
    /// of equally likely ways.
    pub fn odds_and_universes(&self, limits: Limits) -> Result<Odds, Error> {
        let seats = self.starts.len();
        let splits: u64 = self.moves[0].iter().map(|turn| turn.likelihood.ways).sum();
        let mut players = Vec::from_iter(self.starts.iter().map(|&start| Universes::on(start)));
        let mut spare = Universes::on(0);
        let mut places = vec![None; self.moves.len()];
        let mut odds = Odds::default();
        let mut all = UBig::ONE;
        let mut running = UBig::ONE;
        let mut universes = vec![UBig::ZERO; seats];
        let mut wins = vec![DoubleDouble::ZERO; seats];
        for seat in (0..seats).cycle() {
            if running == UBig::ZERO
                || odds.by_round.len() as u64 == limits.rounds
                || limits.is_interrupted()
            {
                break;
            }
            let others = (0..seats).filter(|&other| other != seat);
            let others: UBig = others.map(|other| &players[other].short).product();
            limits.admit(0, (size_of_val(&players[seat].words[..]) * (seats + 1)) as u64)?;
            let won = players[seat].take_turn(self, splits, &mut spare, &mut places) * &others;
            running = others * &players[seat].short;
            all *= splits;
            let chance = DoubleDouble::ratio(&won, &all);
            odds.by_round.push(chance);
            wins[seat] += chance;
            universes[seat] += won;
        }
        odds.running = DoubleDouble::ratio(&running, &all);
        odds.universes = (running == UBig::ZERO).then_some(universes);
        odds.set_wins(wins);
        Ok(odds)
    }
}

/// One player alone: how many universes have them on each spot.
struct Universes {
    /// The universes in which they have not yet won.
    short: UBig,
    spots: Vec<u32>,
    /// For each of those, `width` words of its count, the lowest first.
    words: Vec<u64>,
    width: usize,
}

impl Universes {
    fn on(start: u32) -> Self {
        Self { short: UBig::ONE, spots: vec![start], words: vec![1], width: 1 }
    }

    /// Plays a turn in every universe, and returns how many of them it wins. `next` is room to work in,
    /// as is `places`, which has a `None` for each spot.
    fn take_turn(
        &mut self,
        chain: &Chain,
        splits: u64,
        next: &mut Self,
        places: &mut [Option<u32>],
    ) -> UBig {
        // No count can pass the total.
        let total = &self.short * splits;
        let width = size_of_val(total.as_words()).div_ceil(size_of::<u64>());
        let mut won = vec![0; width];
        next.spots.clear();
        next.words.clear();
        for (&spot, count) in self.spots.iter().zip(self.words.chunks(self.width)) {
            let count =
                &count[..count.iter().rposition(|&word| word != 0).map_or(0, |top| top + 1)];
            for turn in &chain.moves[spot as usize] {
                let Some(to) = turn.to else {
                    add_multiple(&mut won, count, turn.likelihood.ways);
                    continue;
                };
                let place = *places[to as usize].get_or_insert_with(|| {
                    next.spots.push(to);
                    next.words.resize(next.spots.len() * width, 0);
                    next.spots.len() as u32 - 1
                });
                let sum = &mut next.words[place as usize * width..][..width];
                add_multiple(sum, count, turn.likelihood.ways);
            }
        }
        next.spots.iter().for_each(|&spot| places[spot as usize] = None);
        let won = UBig::from_le_bytes(bytemuck::cast_slice(&won));
        next.short = total - &won;
        next.width = width;
        std::mem::swap(self, next);
        won
    }
}

/// Adds `factor` times `term` to `sum`, which has room for the answer.
#[inline]
fn add_multiple(sum: &mut [u64], term: &[u64], factor: u64) {
    let (low, high) = sum.split_at_mut(term.len());
    let mut carry = 0;
    for (sum, &word) in low.iter_mut().zip(term) {
        (*sum, carry) = word.carrying_mul_add(factor, *sum, carry);
    }
    for sum in high {
        let has_overflowed;
        (*sum, has_overflowed) = sum.overflowing_add(carry);
        if !has_overflowed {
            break;
        }
        carry = 1;
    }
}
