//! Randomness that depends only on who asks and when.
//!
//! A draw is a hash of the seed, the replicate, the round, a stream name, the agent and the
//! draw's index within those. Nothing is carried from one draw to the next, so neither query order
//! nor threads nor another system's draws can change it.

use std::sync::Mutex;

use bevy_ecs::prelude::*;

use super::choices::{Choice, Players};
use super::enumerator::Enumerator;
use super::hash::{RunKey, Stream, absorb};
use super::question::Question;
use super::recording::Recording;
use super::starts::Starts;
use crate::base::{Error, lock};
use crate::engine::AgentId;
use crate::engine::run::failure::fail;

/// Who is told of each draw.
pub(super) enum Watcher {
    /// Exact mode, which answers in place of the hash.
    Enumerator(Mutex<Enumerator>),
    /// A sample that remembers its rounds.
    Recording(Mutex<Recording>),
    /// Nobody may draw, and this is the error for one who does.
    Ban(fn() -> Error),
}

impl Watcher {
    /// The answer, unless the hash is to give it.
    #[cold]
    fn ask(&self, stream: Stream, key: u64, index: u64, question: Question<&[f64]>) -> Option<u64> {
        match self {
            Self::Enumerator(all) => Some(lock(all).answer(absorb(key, index + 1), question)),
            Self::Recording(recording) => {
                lock(recording).note(stream, index, question);
                None
            }
            Self::Ban(error) => fail(error()),
        }
    }

    /// Hears of a draw that is no [`Question`].
    #[cold]
    fn note_gap(&self) {
        match self {
            Self::Enumerator(_) => {}
            Self::Recording(recording) => lock(recording).has_gap = true,
            Self::Ban(error) => fail(error()),
        }
    }
}

#[inline]
fn is_enumerator(watcher: Option<&Watcher>) -> bool {
    matches!(watcher, Some(Watcher::Enumerator(_)))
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
    run: RunKey,
    /// What the seed, the replicate and the round come to.
    round_key: u64,
    pub(super) watcher: Option<Watcher>,
    pub(crate) starts: Starts,
    /// The streams that may be started again within a round.
    pub(crate) repeatable: Vec<String>,
    pub(crate) players: Players,
}

impl Chance {
    pub(crate) fn new(seed: u64, replicate: u64) -> Self {
        let run = RunKey::new(seed, replicate);
        Self {
            run,
            round_key: run.of_round(0),
            watcher: None,
            starts: Starts::new(),
            repeatable: Vec::new(),
            players: Players::default(),
        }
    }

    pub(super) fn reseed(&mut self, run: RunKey) {
        (self.run, self.round_key) = (run, run.of_round(0));
    }

    #[inline]
    pub(crate) fn set_round(&mut self, round: u64) {
        self.round_key = self.run.of_round(round);
    }

    /// Sets the round, in which no stream has been started yet.
    #[inline]
    pub(crate) fn begin_round(&mut self, round: u64) {
        self.set_round(round);
        self.starts.begin_round(round);
    }

    /// This round's draws for one agent from the stream `name`.
    ///
    /// Asking again in the same round would give the same draws again, so give each use its own
    /// name. A second start fails the run, unless [`Plan::repeats`](crate::Plan::repeats) names the
    /// stream.
    #[inline(always)]
    pub fn of(&self, agent: AgentId, name: &str) -> Draws<'_> {
        self.draws(self.start(name, agent.get()))
    }

    /// This round's draws from the stream `name`, for a choice that belongs to no agent.
    #[inline(always)]
    pub fn shared(&self, name: &str) -> Draws<'_> {
        self.draws(self.start(name, Stream::SHARED))
    }

    /// Draws like those of [`of`](Self::of), which are new ones each time that they are asked for.
    #[inline]
    pub(crate) fn afresh(&self, agent: AgentId, name: &str) -> Draws<'_> {
        let mut stream = Stream::new(name, agent.get());
        while !self.starts.note(stream) {
            stream.owner += Stream::AFRESH;
        }
        self.draws(stream)
    }

    #[inline(always)]
    fn start(&self, name: &str, owner: u64) -> Stream {
        let stream = Stream::new(name, owner);
        if !self.starts.note(stream) {
            self.refuse_unless_repeatable(name, owner);
        }
        stream
    }

    #[cold]
    fn refuse_unless_repeatable(&self, name: &str, owner: u64) {
        if self.repeatable.iter().any(|known| known == name) {
            return;
        }
        let whose = u32::try_from(owner).map_or(String::new(), |id| format!(" for agent {id}"));
        let problem = format!(
            "it started the stream \"{name}\" again{whose} within a round, which gives the same \
             draws again"
        );
        fail(Error::run(problem).help(format!(
            "start the stream once and keep drawing from it, or give each use its own name; if the \
             same draws are meant, say `plan.repeats(\"{name}\")`"
        )))
    }

    #[inline(always)]
    fn draws(&self, stream: Stream) -> Draws<'_> {
        Draws {
            key: stream.key(self.round_key),
            index: 0,
            stream,
            watcher: self.watcher.as_ref(),
            players: Some(&self.players),
        }
    }

    /// The key of a stream that has draws for each place. A start that is not the first in its round
    /// is meant to repeat it.
    pub(crate) fn placed_key(&self, name: &str, is_first: bool) -> u64 {
        let stream = match is_first {
            true => self.start(name, Stream::PLACED),
            false => Stream::new(name, Stream::PLACED),
        };
        stream.key(self.round_key)
    }

    #[inline]
    pub(crate) fn placed(&self, key: u64) -> PlacedDraws<'_> {
        self.watcher.iter().for_each(Watcher::note_gap);
        PlacedDraws { key, watcher: self.watcher.as_ref() }
    }

    /// Whether exact mode is trying every outcome.
    #[inline]
    pub(crate) fn is_enumerated(&self) -> bool {
        is_enumerator(self.watcher.as_ref())
    }

    /// Whether the order in which draws or choices are made is being noted.
    #[inline]
    pub(crate) fn is_watched(&self) -> bool {
        self.watcher.is_some() || self.players.best.is_some()
    }
}

/// One round's draws of a stream, for each place that has a number.
#[derive(Clone, Copy)]
pub(crate) struct PlacedDraws<'a> {
    key: u64,
    watcher: Option<&'a Watcher>,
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
    stream: Stream,
    watcher: Option<&'a Watcher>,
    /// Only the engine's own draws have none.
    pub(super) players: Option<&'a Players>,
}

impl Draws<'_> {
    /// The draws of a key after so many hashes, which nobody is told of.
    #[inline(always)]
    pub(super) fn resumed(key: u64, index: u64) -> Self {
        Self { key, index, stream: Stream::default(), watcher: None, players: None }
    }

    #[inline(always)]
    pub(super) fn index(&self) -> u64 {
        self.index
    }

    #[inline]
    fn bits(&mut self) -> u64 {
        self.index += 1;
        absorb(self.key, self.index)
    }

    /// Whether exact mode is trying every outcome, so that a draw which is retried costs dearly.
    #[inline]
    pub(crate) fn is_enumerated(&self) -> bool {
        is_enumerator(self.watcher)
    }

    /// In exact mode, the most outcomes that a round may have.
    pub(super) fn most_outcomes(&self) -> Option<u64> {
        let Watcher::Enumerator(enumerator) = self.watcher? else { return None };
        Some(lock(enumerator).most_outcomes)
    }

    /// Passes over one draw, and returns the draws that start with it.
    pub(super) fn split_off_one(&mut self) -> Self {
        self.index += 1;
        Self { index: self.index - 1, ..*self }
    }

    /// In a search for best play, the option whose turn it is to be tried.
    pub(super) fn try_option(&self, count: usize, ask: &dyn Fn(bool) -> Choice) -> Option<usize> {
        let Watcher::Enumerator(enumerator) = self.watcher? else { return None };
        lock(enumerator).try_option(count, ask)
    }

    /// Tells any watcher of a question, and returns exact mode's answer.
    #[inline(always)]
    fn ask(&mut self, question: Question<&[f64]>) -> Option<u64> {
        let answer = self.watcher?.ask(self.stream, self.key, self.index, question)?;
        self.index += 1;
        Some(answer)
    }

    #[inline]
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
        self.ask(Question::Below(count)).unwrap_or_else(|| self.hash_below(count)) as usize
    }

    /// Lemire's method: redraw the few products that would favour some results.
    #[inline(always)]
    fn hash_below(&mut self, count: u64) -> u64 {
        loop {
            let product = u128::from(self.bits()) * u128::from(count);
            if product as u64 >= count || product as u64 >= count.wrapping_neg() % count {
                return (product >> 64) as u64;
            }
        }
    }

    /// Two independent draws like [`below`](Self::below) from one hash.
    #[inline]
    pub(crate) fn two_below(&mut self, one: u32, other: u32) -> (u32, u32) {
        if let Some(both) = self.ask(Question::TwoBelow(one, other)) {
            return ((both / u64::from(other)) as u32, (both % u64::from(other)) as u32);
        }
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
        self.ask(Question::Flip(probability))
            .map_or_else(|| self.fraction() < probability, |side| side == 1)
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
    #[inline]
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
