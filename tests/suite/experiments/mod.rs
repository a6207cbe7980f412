//! Recorded data, checkpoints and sweeps.

mod checkpoints;
mod recording;
mod shards;
mod stored;
mod sweeps;
