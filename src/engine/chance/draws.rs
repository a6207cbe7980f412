//! Randomness that depends only on who asks and when.
//!
//! A draw is a hash of the seed, the replicate, the round, a stream name, the agent and the
//! draw's index within those. Nothing is carried from one draw to the next, so neither query order
//! nor threads nor another system's draws can change it. The hash is SplitMix64's, and is part of
//! the promise that a seed gives the same bytes in every release.

use std::sync::{Arc, Mutex, PoisonError};

use bevy_ecs::prelude::*;

use super::enumerator::{Enumerator, Question};
use super::repeats::RecentStarts;
use crate::base::Error;
use crate::engine::AgentId;
use crate::engine::run::failure::fail;

const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

#[inline]
fn scramble(word: u64) -> u64 {
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

#[inline]
fn absorb(key: u64, word: u64) -> u64 {
    scramble(key.wrapping_add(word.wrapping_add(1).wrapping_mul(GOLDEN_GAMMA)))
}

/// The source of all randomness. Take it as `Res<Chance>`.
///
/// ```
/// use spinney::prelude::*;
///
/// fn stumble(mut elves: Query<(&AgentId, &mut Proposal)>, chance: Res<Chance>) {
///     for (&id, mut proposal) in &mut elves {
///         if chance.of(id, "stumble").flip(0.1) {
///             proposal.withdraw();
///         }
///     }
/// }
/// # let registry = models::builtin().extend("elves", |plan| _ = plan.add(Stage::Propose, stumble));
/// # spinney::run(&Scenario::open(&registry, "elves", &["rounds=2"])?)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Resource)]
pub struct Chance {
    run: u64,
    /// What the seed, the replicate and the round come to.
    round_key: u64,
    /// In exact mode, what answers in place of the hash.
    pub(crate) enumerator: Option<Mutex<Enumerator>>,
    /// Where streams are noted as they start, while repeats are being looked for.
    pub(crate) starts: Option<Arc<RecentStarts>>,
}

impl Chance {
    pub(crate) fn new(seed: u64, replicate: u64) -> Self {
        let run = absorb(absorb(0, seed), replicate);
        Self { run, round_key: absorb(run, 0), enumerator: None, starts: None }
    }

    #[inline]
    pub(crate) fn set_round(&mut self, round: u64) {
        self.round_key = absorb(self.run, round);
    }

    /// This round's draws for one agent from the stream `name`.
    ///
    /// Asking again in the same round starts the same draws again, so give each use its own name.
    /// A run warns of that, unless [`Plan::repeats`](crate::Plan::repeats) names the stream.
    #[inline(always)]
    pub fn of(&self, agent: AgentId, name: &str) -> Draws<'_> {
        self.draws(name, agent.get())
    }

    /// This round's draws from the stream `name`, for a choice that belongs to no agent.
    #[inline]
    pub fn shared(&self, name: &str) -> Draws<'_> {
        self.draws(name, 1 << 32)
    }

    /// Inlined, it hashes a literal name when the rule is compiled.
    #[inline(always)]
    fn key(&self, name: &str, owner: u64, is_noted: bool) -> u64 {
        let stream = xxhash_rust::xxh3::xxh3_64(name.as_bytes());
        let key = absorb(absorb(self.round_key, stream), owner);
        if let Some(starts) = self.starts.as_ref().filter(|_| is_noted) {
            starts.note(key, name);
        }
        key
    }

    #[inline(always)]
    fn draws(&self, name: &str, owner: u64) -> Draws<'_> {
        Draws { key: self.key(name, owner, true), index: 0, enumerator: self.enumerator.as_ref() }
    }

    /// The key of a stream that has draws for each place. A start that is not the first in its round
    /// is meant to repeat it.
    pub(crate) fn placed_key(&self, name: &str, is_first: bool) -> u64 {
        self.key(name, 2 << 32, is_first)
    }

    #[inline]
    pub(crate) fn placed(&self, key: u64) -> PlacedDraws<'_> {
        PlacedDraws { key, enumerator: self.enumerator.as_ref() }
    }

    /// Whether exact mode is trying every outcome.
    #[inline]
    pub(crate) fn is_enumerated(&self) -> bool {
        self.enumerator.is_some()
    }
}

/// One round's draws of a stream, for each place that has a number.
#[derive(Clone, Copy)]
pub(crate) struct PlacedDraws<'a> {
    key: u64,
    enumerator: Option<&'a Mutex<Enumerator>>,
}

impl<'a> PlacedDraws<'a> {
    /// Exact mode cannot follow these.
    #[inline]
    pub fn bits(self, place: u64) -> u64 {
        absorb(self.key, place)
    }

    /// Draws that are independent of those bits.
    #[inline]
    pub fn at(self, place: u64) -> Draws<'a> {
        Draws { key: absorb(!self.key, place), index: 0, enumerator: self.enumerator }
    }

    #[inline]
    pub fn is_enumerated(self) -> bool {
        self.enumerator.is_some()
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
fn refuse_weights(weights: &[f64]) -> ! {
    let error = Error::run(format!("it drew with the weights {weights:?}"));
    fail(error.help("weights must be finite, none negative and not all zero"))
}

/// A sequence of independent draws.
///
/// An impossible request, such as a pick from nothing, fails the run with the system's name.
pub struct Draws<'a> {
    key: u64,
    index: u64,
    enumerator: Option<&'a Mutex<Enumerator>>,
}

impl Draws<'_> {
    #[inline]
    fn bits(&mut self) -> u64 {
        self.index += 1;
        absorb(self.key, self.index)
    }

    /// Whether exact mode is trying every outcome, so that a draw which is retried costs dearly.
    #[inline]
    pub(crate) fn is_enumerated(&self) -> bool {
        self.enumerator.is_some()
    }

    #[inline(always)]
    fn enumerated(&mut self, question: Question) -> Option<u64> {
        #[cold]
        fn ask(enumerator: &Mutex<Enumerator>, key: u64, question: Question) -> u64 {
            enumerator.lock().unwrap_or_else(PoisonError::into_inner).answer(key, question)
        }
        Some(ask(self.enumerator?, self.bits(), question))
    }

    #[inline]
    pub(super) fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// One of `0..count`, each as likely.
    #[inline(always)]
    pub fn below(&mut self, count: usize) -> usize {
        let count = count as u64;
        if count == 0 {
            refuse_no_choices();
        }
        if let Some(answer) = self.enumerated(Question::Below(count)) {
            return answer as usize;
        }
        // Lemire's method: redraw the few products that would favour some results.
        loop {
            let product = u128::from(self.bits()) * u128::from(count);
            if product as u64 >= count || product as u64 >= count.wrapping_neg() % count {
                return (product >> 64) as usize;
            }
        }
    }

    /// Two independent draws like [`below`](Self::below) from one hash. Exact mode cannot follow it.
    #[inline]
    pub(crate) fn two_below(&mut self, one: u32, other: u32) -> (u32, u32) {
        let count = u64::from(one) * u64::from(other);
        loop {
            let first = u128::from(self.bits()) * u128::from(one);
            let second = u128::from(first as u64) * u128::from(other);
            if second as u64 >= count || second as u64 >= count.wrapping_neg() % count {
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
        self.enumerated(Question::Flip(probability))
            .map_or_else(|| self.fraction() < probability, |side| side == 1)
    }

    /// The sum of `count` dice, each with faces from 1 to `sides`.
    #[inline]
    pub fn dice(&mut self, count: u32, sides: u32) -> u64 {
        let enumerated =
            (sides > 0).then(|| self.enumerated(Question::Dice { count, sides })).flatten();
        enumerated
            .unwrap_or_else(|| (0..count).map(|_| self.below(sides as usize) as u64 + 1).sum())
    }

    /// One of `items`, each as likely, or `None` if there are none.
    #[inline]
    pub fn pick<'i, T>(&mut self, items: &'i [T]) -> Option<&'i T> {
        (!items.is_empty()).then(|| &items[self.below(items.len())])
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
        if let Some(answer) = self.enumerated(Question::Weighted(weights)) {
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

    /// Puts `items` in a random order. Sort them by id first if they came from a query.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        let mut left = items.len();
        while left > 1 {
            if self.is_enumerated() || left > u32::MAX as usize {
                items.swap(left - 1, self.below(left));
                left -= 1;
            } else {
                let (one, other) = self.two_below(left as u32, left as u32 - 1);
                items.swap(left - 1, one as usize);
                items.swap(left - 2, other as usize);
                left -= 2;
            }
        }
    }

    /// A number in `[0, 1)`. Exact mode refuses it.
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        if self.is_enumerated() {
            fail(
                Error::run("it made a continuous draw, which exact mode cannot follow")
                    .help("draw with `flip`, `below` or `weighted`, or use `mode = \"sample\"`"),
            );
        }
        self.fraction()
    }
}
