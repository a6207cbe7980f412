//! Scenes as pixels. Start at `world.rs`, which finds a world's scene, and then at `raster.rs`.
//! `still.rs` makes an image of one, and `frames.rs` keeps those of a run for an animation.

pub(super) mod caption;
mod dots;
mod font;
pub(super) mod frames;
mod hexagons;
mod network;
pub(super) mod palette;
pub(super) mod places;
pub(super) mod raster;
mod shapes;
pub(super) mod still;
pub(super) mod world;
