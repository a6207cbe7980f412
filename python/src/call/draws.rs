//! Chance, a column at a time. The draws are those that Rust gets from the same streams.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::prelude::*;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::{Error as NoId, SeqDeserializer};
use spinney::prelude::*;

use crate::errors::mistake;
use crate::numbers::Kind;

/// The number of a call, and the first and the end of some of its streams.
pub type Handle = (u64, usize, usize);

pub struct Streams<'a> {
    chance: Option<&'a Chance>,
    call: u64,
    all: Vec<Draws<'a>>,
}

impl<'a> Streams<'a> {
    pub fn new(chance: Option<&'a Chance>) -> Self {
        static CALLS: AtomicU64 = AtomicU64::new(1);
        Self { chance, call: chance.map_or(0, |_| CALLS.fetch_add(1, Relaxed)), all: Vec::new() }
    }

    /// Starts a stream for each id, or with none the shared one.
    pub fn start(&mut self, name: &str, ids: Option<&[i64]>) -> PyResult<Handle> {
        let (chance, first) = (
            self.chance.ok_or_else(|| mistake("it draws, and has no parameter `chance`"))?,
            self.all.len(),
        );
        self.all.reserve(ids.map_or(1, <[i64]>::len));
        let ids = ids.map(|ids| ids.iter().map(|&id| agent_id(id)).collect::<PyResult<Vec<_>>>());
        let ids = ids.transpose()?;
        let start_each = || self.all.extend(ids.iter().flatten().map(|&id| chance.of(id, name)));
        if let Err(failure) = catch_unwind(AssertUnwindSafe(start_each)) {
            let (earlier, later) =
                ids.as_deref().unwrap_or_default().split_at(self.all.len() - first);
            return match later.first().filter(|id| earlier.contains(id)) {
                Some(id) => Err(mistake(format!(
                    "`chance.of` was given the id {id} more than once, and each would get the same draws\n\
                     for one draw for each pair or event, use `chance.shared({name:?}).many(count)`"
                ))),
                None => resume_unwind(failure),
            };
        }
        self.all.extend(ids.is_none().then(|| chance.shared(name)));
        Ok((self.call, first, self.all.len()))
    }

    pub fn some(&mut self, (call, first, end): Handle) -> PyResult<&mut [Draws<'a>]> {
        let found = self.all.get_mut(Range { start: first, end }).filter(|_| call == self.call);
        found.ok_or_else(|| {
            mistake("it uses draws of an earlier call; ask `chance` for them in each")
        })
    }

    pub fn one(&mut self, handle: Handle) -> PyResult<&mut Draws<'a>> {
        self.some(handle)?.first_mut().ok_or_else(|| mistake("it drew from no stream at all"))
    }
}

pub fn agent_id(id: i64) -> PyResult<AgentId> {
    let found: Result<_, NoId> = u32::deserialize(id.into_deserializer())
        .and_then(|id| AgentId::deserialize(SeqDeserializer::new([id].into_iter())));
    found.map_err(|_| mistake(format!("no agent has the id {id}")))
}

#[inline]
fn whole<T: TryFrom<i64>>(number: f64) -> PyResult<T> {
    let exact =
        Some(number as i64).filter(|&whole| whole as f64 == number && whole.abs() < 1 << 53);
    exact
        .and_then(|whole| whole.try_into().ok())
        .ok_or_else(|| mistake(format!("a draw cannot take {number} there")))
}

type Draw = fn(&mut Draws, f64, f64) -> PyResult<u64>;

/// The method of [`Draws`] with this name, as a function of two numbers.
pub fn method(name: &str) -> (Kind, Draw) {
    match name {
        "below" => (Kind::Whole, |draws, count, _| Ok(draws.below(whole(count)?) as u64)),
        "range" => {
            (Kind::Whole, |draws, low, end| Ok(draws.range(whole::<i64>(low)?..whole(end)?) as u64))
        }
        "dice" => (Kind::Whole, |draws, count, sides| Ok(draws.dice(whole(count)?, whole(sides)?))),
        "poisson" => (Kind::Whole, |draws, mean, _| Ok(draws.poisson(mean))),
        "binomial" => {
            (Kind::Whole, |draws, trials, odds| Ok(draws.binomial(whole(trials)?, odds).into()))
        }
        "flip" => (Kind::Flag, |draws, odds, _| Ok(draws.flip(odds).into())),
        "between" => (Kind::Decimal, |draws, low, high| Ok(draws.between(low, high).to_bits())),
        "normal" => {
            (Kind::Decimal, |draws, mean, deviation| Ok(draws.normal(mean, deviation).to_bits()))
        }
        "lognormal" => {
            (Kind::Decimal, |draws, mean, deviation| Ok(draws.lognormal(mean, deviation).to_bits()))
        }
        "gamma" => (Kind::Decimal, |draws, shape, scale| Ok(draws.gamma(shape, scale).to_bits())),
        "beta" => (Kind::Decimal, |draws, alpha, beta| Ok(draws.beta(alpha, beta).to_bits())),
        "exponential" => (Kind::Decimal, |draws, mean, _| Ok(draws.exponential(mean).to_bits())),
        _ => (Kind::Decimal, |draws, _, _| Ok(draws.uniform().to_bits())),
    }
}

/// Makes `count` draws: one from each stream, or all from the only one.
#[inline]
pub fn each(
    streams: &mut [Draws],
    count: usize,
    mut draw: impl FnMut(&mut Draws, usize) -> PyResult<u64>,
) -> PyResult<Vec<u64>> {
    let (mut all, last) = (Vec::with_capacity(count), streams.len().saturating_sub(1));
    for place in 0..count {
        all.push(draw(&mut streams[place.min(last)], place)?);
    }
    Ok(all)
}
