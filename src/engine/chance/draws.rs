//! The draws that a stream gives: flips, dice, picks and shuffles.

use super::choices::{Choice, Players};
use super::hash::{Stream, absorb};
use super::question::Question;
use super::watcher::{Watcher, is_enumerator};
use crate::base::Error;
use crate::engine::{AgentId, fail};

/// One round's draws of a stream, for each place that has a number.
#[derive(Clone, Copy)]
pub(crate) struct PlacedDraws<'a> {
    key: u64,
    watcher: Option<&'a Watcher>,
}

impl<'a> PlacedDraws<'a> {
    #[inline]
    pub(super) fn new(key: u64, watcher: Option<&'a Watcher>) -> Self {
        Self { key, watcher }
    }

    /// Random bits for a place. Exact mode cannot follow them.
    #[inline]
    pub fn bits(self, place: u64) -> u64 {
        absorb(self.key, place)
    }

    /// A place's draws, which are independent of its [`bits`](Self::bits).
    #[inline]
    pub fn at(self, place: u64) -> Draws<'a> {
        Draws { watcher: self.watcher, ..Draws::resumed(absorb(!self.key, place), 0) }
    }

    #[inline]
    pub fn is_enumerated(self) -> bool {
        is_enumerator(self.watcher)
    }
}

#[cold]
fn refuse_no_choices() -> ! {
    fail(Error::run("it drew from no choices at all"))
}

#[cold]
fn refuse_to_flip(probability: f64) -> ! {
    fail(Error::run(format!("it flipped with probability {probability}")))
}

#[cold]
pub(super) fn refuse_weights(weights: &[f64]) -> ! {
    let error = Error::run(format!("it drew with the weights {weights:?}"));
    fail(error.help("weights must be finite, none negative and not all zero"))
}

/// Lemire's method: whether a hash times `count`, with this low half, favours no result.
#[inline(always)]
fn is_fair(low: u64, count: u64) -> bool {
    if low >= count {
        return true;
    }
    std::hint::cold_path();
    low >= count.wrapping_neg() % count
}

/// The number below `count` that a hash gives, unless it would favour some and must be drawn again.
#[inline(always)]
pub(super) fn fairly_below(hash: u64, count: u64) -> Option<u64> {
    let product = u128::from(hash) * u128::from(count);
    is_fair(product as u64, count).then_some((product >> 64) as u64)
}

/// A sequence of independent draws.
///
/// An impossible request, such as a pick from nothing, fails the run with the system's name.
pub struct Draws<'a> {
    key: u64,
    index: u64,
    stream: Stream,
    watcher: Option<&'a Watcher>,
    /// Who answers choices. Only the engine's own draws have nobody.
    pub(super) players: Option<&'a Players>,
}

impl<'a> Draws<'a> {
    #[inline(always)]
    pub(super) fn new(
        stream: Stream,
        round_key: u64,
        watcher: Option<&'a Watcher>,
        players: &'a Players,
    ) -> Self {
        Self { key: stream.key(round_key), index: 0, stream, watcher, players: Some(players) }
    }

    #[inline(always)]
    pub(super) fn unnamed(key: u64, watcher: Option<&'a Watcher>, players: &'a Players) -> Self {
        Self { watcher, players: Some(players), ..Self::resumed(key, 0) }
    }
}

impl Draws<'_> {
    /// The draws of a key after so many hashes, which nobody is told of.
    #[inline(always)]
    pub(super) fn resumed(key: u64, index: u64) -> Self {
        Self { key, index, stream: Stream::default(), watcher: None, players: None }
    }

    /// How many draws have been made.
    #[inline(always)]
    pub(crate) fn index(&self) -> u64 {
        self.index
    }

    #[inline(always)]
    fn bits(&mut self) -> u64 {
        self.index += 1;
        absorb(self.key, self.index)
    }

    /// One draw that gives each agent a ticket. The lowest of any set is each one's as often, whatever
    /// order they come in. Exact mode cannot follow it.
    #[inline(always)]
    pub(crate) fn lottery(&mut self) -> impl Fn(AgentId) -> u64 + use<> {
        self.watcher.into_iter().for_each(Watcher::note_gap);
        let key = self.bits();
        move |agent| absorb(key, agent.get())
    }

    /// Whether exact mode is trying every outcome, so that a draw which is retried costs dearly.
    #[inline(always)]
    pub(crate) fn is_enumerated(&self) -> bool {
        is_enumerator(self.watcher)
    }

    /// In exact mode, the most outcomes that a round may have.
    pub(super) fn most_outcomes(&self) -> Option<u64> {
        let Watcher::Enumerator(enumerator) = self.watcher? else { return None };
        Some(enumerator.most_outcomes)
    }

    /// Passes over one draw, and returns the draws that start with it.
    pub(super) fn split_off_one(&mut self) -> Self {
        self.index += 1;
        Self { index: self.index - 1, ..*self }
    }

    /// In a search for best play, the option whose turn it is to be tried.
    #[inline]
    pub(super) fn try_option(&self, seat: usize, ask: impl Fn(bool) -> Choice) -> Option<usize> {
        let Watcher::Enumerator(enumerator) = self.watcher? else { return None };
        enumerator.try_option(seat, ask)
    }

    /// Tells any watcher of a question, and returns exact mode's answer.
    #[inline(always)]
    fn ask(&mut self, question: Question<&[f64]>) -> Option<u64> {
        let answer = self.watcher?.ask(self.stream, self.key, self.index, question)?;
        self.index += 1;
        Some(answer)
    }

    #[inline(always)]
    pub(super) fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// One of `0..count`, each as likely.
    #[inline(always)]
    pub fn below(&mut self, count: usize) -> usize {
        if count == 0 {
            refuse_no_choices();
        }
        let count = count as u64;
        match self.ask(Question::Below(count)) {
            Some(answer) => answer as usize,
            None => self.hash_below(count) as usize,
        }
    }

    #[inline(always)]
    fn hash_below(&mut self, count: u64) -> u64 {
        loop {
            if let Some(answer) = fairly_below(self.bits(), count) {
                return answer;
            }
        }
    }

    /// Two independent draws like [`below`](Self::below) from one hash.
    #[inline(always)]
    pub(crate) fn two_below(&mut self, one: u32, other: u32) -> (u32, u32) {
        if let Some(both) = self.ask(Question::TwoBelow(one, other)) {
            return ((both / u64::from(other)) as u32, (both % u64::from(other)) as u32);
        }
        let count = u64::from(one) * u64::from(other);
        loop {
            let first = u128::from(self.bits()) * u128::from(one);
            let second = u128::from(first as u64) * u128::from(other);
            if is_fair(second as u64, count) {
                return ((first >> 64) as u32, (second >> 64) as u32);
            }
        }
    }

    /// True with this probability.
    #[inline(always)]
    pub fn flip(&mut self, probability: f64) -> bool {
        if !(0.0..=1.0).contains(&probability) {
            refuse_to_flip(probability);
        }
        match self.ask(Question::Flip(probability)) {
            Some(side) => side == 1,
            // It is `fraction() < probability`, but a branch on it is settled sooner.
            None => ((self.bits() >> 11) as f64) < probability * (1u64 << 53) as f64,
        }
    }

    /// Puts the agents of a loop in a random order. It is quicker than [`shuffle`](Self::shuffle), whose
    /// draws are promised, since one hash serves several.
    pub(crate) fn shuffle_turns<T>(mut self, turns: &mut [T]) {
        if self.is_enumerated() {
            return self.shuffle(turns);
        }
        self.watcher.into_iter().for_each(Watcher::note_gap);
        let left = self.place_last::<T, 2>(turns, 1 << 18);
        let left = self.place_last::<T, 3>(left, 1 << 14);
        let left = self.place_last::<T, 4>(left, 3);
        self.place_last::<T, 1>(left, 1);
    }

    /// Draws which items come last, so many from each hash, and returns the rest once they are `few`.
    #[inline(always)]
    fn place_last<'t, T, const AT_ONCE: usize>(
        &mut self,
        mut items: &'t mut [T],
        few: usize,
    ) -> &'t mut [T] {
        while let left = items.len()
            && left > few
        {
            let (mut places, mut rest, mut orders) = ([0; AT_ONCE], self.bits(), 1);
            for (nth, place) in places.iter_mut().enumerate() {
                let product = u128::from(rest) * (left - nth) as u128;
                (*place, rest) = ((product >> 64) as usize, product as u64);
                orders *= (left - nth) as u64;
            }
            if is_fair(rest, orders) {
                (0..AT_ONCE).for_each(|nth| items.swap(left - 1 - nth, places[nth]));
                items = &mut items[..left - AT_ONCE];
            }
        }
        items
    }

    /// The sum of `count` dice, each with faces from 1 to `sides`.
    #[inline]
    pub fn dice(&mut self, count: u32, sides: u32) -> u64 {
        match (count, sides) {
            (0, 0) => return 0,
            (_, 0) => refuse_no_choices(),
            _ => {}
        }
        self.ask(Question::Dice { count, sides })
            .unwrap_or_else(|| (0..count).map(|_| self.hash_below(sides.into()) + 1).sum())
    }

    /// How many of so many dice show their highest face. Only exact mode is asked this.
    #[inline]
    pub(super) fn highest_faces(&mut self, count: u32, sides: u32) -> usize {
        self.ask(Question::Highest { count, sides }).unwrap_or(0) as usize
    }

    /// One of `items`, each as likely, or `None` if there are none.
    #[inline(always)]
    pub fn pick<'i, T>(&mut self, items: &'i [T]) -> Option<&'i T> {
        if items.is_empty() { None } else { Some(&items[self.below(items.len())]) }
    }

    /// An index into `weights`, in proportion to its weight.
    #[inline(always)]
    pub fn weighted(&mut self, weights: &[f64]) -> usize {
        let total: f64 = weights.iter().sum();
        // As bits, the positive finite numbers are one range.
        if !(1..f64::INFINITY.to_bits()).contains(&total.to_bits())
            || weights.iter().any(|&weight| weight < 0.0)
        {
            refuse_weights(weights);
        }
        if let Some(answer) = self.ask(Question::Weighted(weights)) {
            return answer as usize;
        }
        let mut rest = self.fraction() * total;
        // Where it stops is as good as random, so it goes through them all with no branch.
        let mut passed = 0;
        for weight in weights {
            rest -= weight;
            passed += usize::from(rest >= 0.0);
        }
        if passed < weights.len() {
            return passed;
        }
        // Rounding has left something over.
        std::hint::cold_path();
        weights.iter().rposition(|&weight| weight > 0.0).unwrap_or(0)
    }

    /// A number in `[0, 1)`. Exact mode refuses it.
    #[inline(always)]
    pub fn uniform(&mut self) -> f64 {
        if self.is_enumerated() {
            fail(
                Error::run("it made a continuous draw, which exact mode cannot follow")
                    .help("draw with `flip`, `below` or `weighted`, or use `mode = \"sample\"`"),
            );
        }
        self.watcher.into_iter().for_each(Watcher::note_gap);
        self.fraction()
    }
}
