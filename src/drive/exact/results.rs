//! The distribution of each result field over the finished states.

use std::collections::BTreeMap;

use dashu_int::UBig;
use foldhash::HashMap;
use rayon::prelude::*;
use serde_json::Value;

use super::chain::Chain;
use super::expand::Expander;
use crate::base::{DoubleDouble, Error};
use crate::engine::{ByField, WINNER, flatten};

/// A thread reads `SHARE` results at a time, and `WAVE` such shares are held before they are
/// merged.
const SHARE: usize = 256;
const WAVE: usize = 64;

#[derive(Clone)]
pub(super) struct Results {
    /// Whether a result reads the round, so that one state can have a different one in each.
    by_round: bool,
    /// Finished states whose results have not been read, with their probabilities.
    unread: HashMap<u32, DoubleDouble>,
    fields: BTreeMap<String, HashMap<Value, DoubleDouble>>,
    winners: Vec<(u32, usize)>,
}

fn refuse_draw() -> Error {
    Error::run("it drew for a result, where exact mode follows no draws")
        .help("draw in a round, and keep what was drawn in the state; or use `mode = \"sample\"`")
}

impl Results {
    pub fn new(by_round: bool) -> Self {
        Self { by_round, unread: HashMap::default(), fields: BTreeMap::new(), winners: Vec::new() }
    }

    #[inline]
    pub fn reach(&mut self, state: u32, weight: DoubleDouble) {
        *self.unread.entry(state).or_default() += weight;
    }

    pub fn end_round(
        &mut self,
        chain: &Chain,
        expander: &Expander,
        round: u64,
    ) -> Result<(), Error> {
        if self.by_round { self.settle(chain, expander, round) } else { Ok(()) }
    }

    /// Reads the result of each state that has been reached since the last call.
    pub fn settle(&mut self, chain: &Chain, expander: &Expander, round: u64) -> Result<(), Error> {
        let mut unread: Vec<(u32, DoubleDouble)> = self.unread.drain().collect();
        unread.sort_unstable_by_key(|&(state, _)| state);
        let read = |states: &[(u32, DoubleDouble)]| {
            expander.with_world(|world| {
                let mut share = Self::new(false);
                world.simulation.ban_draws(refuse_draw);
                for &(state, weight) in states {
                    world.load(chain.states.key(state), round)?;
                    let result = world.simulation.result()?;
                    if let Some(seat) = result.get(WINNER).and_then(Value::as_u64) {
                        share.winners.push((state, seat as usize));
                    }
                    flatten(&result, &mut |name, value| share.add(name, value.clone(), weight));
                }
                Ok(share)
            })
        };
        for wave in unread.chunks(SHARE * WAVE) {
            for share in wave.par_chunks(SHARE).map(read).collect::<Vec<_>>() {
                let share = share?;
                self.winners.extend(share.winners);
                for (name, values) in share.fields {
                    values.into_iter().for_each(|(value, weight)| self.add(&name, value, weight));
                }
            }
            expander
                .limits
                .admit(self.fields.values().map(|values| values.len() as u64).sum(), 0)?;
        }
        self.winners.sort_unstable();
        self.winners.dedup_by_key(|&mut (state, _)| state);
        Ok(())
    }

    fn add(&mut self, name: &str, value: Value, weight: DoubleDouble) {
        match self.fields.get_mut(name) {
            Some(values) => *values.entry(value).or_default() += weight,
            None => {
                _ = self.fields.insert(name.to_owned(), [(value, weight)].into_iter().collect())
            }
        }
    }

    /// Sums a count for each state by the seat that wins there.
    pub fn by_seat(&self, counts: Vec<UBig>, seats: usize) -> Vec<UBig> {
        let won_by = |seat| {
            self.winners
                .iter()
                .filter(|winner| winner.1 == seat)
                .map(|&(state, _)| &counts[state as usize])
                .sum()
        };
        (1..=seats).map(won_by).collect()
    }

    pub fn by_field(self) -> ByField {
        self.fields.into_iter().map(|(name, values)| (name, values.into_iter().collect())).collect()
    }
}
