//! Images and animations. Start at `raster.rs`, which draws one scene. `frames.rs` keeps a run's.

pub(super) mod frames;
pub(super) mod raster;
