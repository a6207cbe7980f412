//! Fields: rules that give every cell of a [`Layer`](super::Layer) a new value at once.
//!
//! Start at `stencil.rs`, which is what a rule reads. `rewrite.rs` takes a rule over a layer, and
//! `diffusion.rs` is one such rule. `places.rs` reads a layer from continuous space.

mod diffusion;
mod places;
mod rewrite;
mod stencil;

pub use self::diffusion::Amount;
pub use self::stencil::Stencil;
