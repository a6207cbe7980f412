//! Recorded data, checkpoints and sweeps.

mod checkpoints;
mod edited_rules;
mod files;
mod recording;
mod shards;
#[cfg(unix)]
mod signals;
mod stored;
mod sweeps;
