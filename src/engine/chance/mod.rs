//! Randomness and choices, made once or enumerated.
//!
//! Start at `streams.rs`, which hands out the draws of `draws.rs`. In exact mode `enumerator.rs`
//! answers in place of the hash, and while a sample learns a round `recording.rs` listens.
//! `odds.rs` and `markov.rs` are what the explorer and the solver of `race/` share. A choice is
//! asked for like a draw, in `choices.rs`.

pub(super) mod best_options;
pub(super) mod choices;
mod distributions;
pub(super) mod draws;
pub(super) mod enumerator;
mod games;
pub(super) mod hash;
pub(super) mod loops;
pub(super) mod markov;
pub(super) mod odds;
pub(super) mod outcomes;
pub(super) mod policies;
mod question;
pub(super) mod race;
pub(super) mod recording;
mod starts;
pub(super) mod streams;
pub(super) mod watcher;
