//! Recorded data, checkpoints and sweeps.

mod checkpoints;
mod designs;
mod edited_rules;
mod files;
mod fingerprints;
mod over_time;
mod recording;
mod shards;
#[cfg(unix)]
mod signals;
mod stored;
mod sweeps;
