//! The shortcut for exact mode: players never affect each other, so each is counted alone.
//!
//! For one player, count the universes that win on each of their turns, and those still short of
//! the target. Player 2 of 3 then wins on their fifth turn in
//!
//! ```text
//! short₁(5) × wins₂(5) × short₃(4)
//! ```
//!
//! universes, each of which has probability 1 / (faces ^ rolls so far).

use dashu_int::UBig;

use super::Settings;
use crate::base::{DoubleDouble, Error};
use crate::engine::{Limits, Odds, dice_odds};

pub(super) fn solve(settings: Settings, starts: &[u32], limits: Limits) -> Result<Odds, Error> {
    let admit_words = |words: usize| limits.admit(0, words as u64 * 8 * (starts.len() as u64 + 1));
    limits.admit(u64::from(settings.track) * u64::from(settings.target), 0)?;
    admit_words(settings.track as usize)?;
    let mut moves = vec![0; settings.track as usize];
    for (sum, likelihood) in dice_odds(settings.rolls_per_turn, settings.sides)? {
        moves[(sum % u64::from(settings.track)) as usize] += likelihood.ways;
    }
    let splits: u64 = moves.iter().sum();
    let moves: Vec<(usize, u64)> =
        moves.into_iter().enumerate().filter(|&(_, ways)| ways > 0).collect();
    let mut players: Vec<Solo> = starts.iter().map(|&start| Solo::new(settings, start)).collect();

    let (mut odds, mut all) = (Odds { running: DoubleDouble::ONE, ..Odds::default() }, UBig::ONE);
    let (mut universes, mut wins) =
        (vec![UBig::ZERO; starts.len()], vec![DoubleDouble::ZERO; starts.len()]);
    let mut running = UBig::ONE;
    for seat in (0..starts.len()).cycle() {
        if running == UBig::ZERO
            || odds.by_round.len() as u64 == limits.rounds
            || limits.is_interrupted()
        {
            break;
        }
        let others: UBig = (0..starts.len())
            .filter(|&other| other != seat)
            .map(|other| &players[other].short)
            .product();
        admit_words(players[seat].words_needed(splits))?;
        let won = players[seat].take_turn(&moves, splits) * &others;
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

/// One player alone: how many universes have them on each square with each score.
struct Solo {
    track: usize,
    target: usize,
    /// The universes in which they have not yet won.
    short: UBig,
    /// By square, then score from `lowest` on, then `width` words of the count, the lowest first.
    counts: Vec<u64>,
    lowest: usize,
    scores: usize,
    width: usize,
}

impl Solo {
    fn new(settings: Settings, start: u32) -> Self {
        let (track, target) = (settings.track as usize, settings.target as usize);
        let counts = (1..=track).map(|square| u64::from(square == start as usize)).collect();
        Self { track, target, short: UBig::ONE, counts, lowest: 0, scores: 1, width: 1 }
    }

    /// Words to a count after the next turn. No count can pass the total.
    fn next_width(&self, splits: u64) -> usize {
        (&self.short * splits)
            .as_words()
            .len()
            .div_ceil(size_of::<u64>() / size_of::<dashu_int::Word>())
            .max(self.width)
    }

    fn next_scores(&self) -> usize {
        (self.scores + self.track - 1).min(self.target - self.lowest - 1)
    }

    fn words_needed(&self, splits: u64) -> usize {
        self.track * self.next_scores() * self.next_width(splits)
    }

    /// Plays a turn in every universe, and returns how many of them it wins.
    fn take_turn(&mut self, moves: &[(usize, u64)], splits: u64) -> UBig {
        let (width, scores) = (self.next_width(splits), self.next_scores());
        if width > self.width {
            let padding = std::iter::repeat_n(0, width - self.width);
            self.counts = self
                .counts
                .chunks(self.width)
                .flat_map(|count| count.iter().copied().chain(padding.clone()))
                .collect();
        }
        // No count overflows its words, so a whole row of scores is added as one long number.
        let (mut counts, mut won) = (vec![0; self.track * scores * width], vec![0; width]);
        for (from, row) in self
            .counts
            .chunks(self.scores * width)
            .enumerate()
            .filter(|(_, row)| row.iter().any(|&word| word != 0))
        {
            for &(step, ways) in moves {
                let to = (from + step) % self.track;
                let (short, winning) =
                    row.split_at(scores.saturating_sub(to).min(self.scores) * width);
                if !short.is_empty() {
                    add_multiple(&mut counts[(to * scores + to) * width..], short, ways);
                }
                winning.chunks(width).for_each(|count| add_multiple(&mut won, count, ways));
            }
        }
        let won = UBig::from_le_bytes(bytemuck::cast_slice(&won));
        self.short = &self.short * splits - &won;
        (self.counts, self.scores, self.width) = (counts, scores, width);
        self.lowest += 1;
        won
    }
}

/// Adds `factor` times `term` to the start of `sum`, which has room for the answer.
fn add_multiple(sum: &mut [u64], term: &[u64], factor: u64) {
    let mut carry = 0;
    for (sum, &word) in sum.iter_mut().zip(term) {
        (*sum, carry) = word.carrying_mul_add(factor, *sum, carry);
    }
}
