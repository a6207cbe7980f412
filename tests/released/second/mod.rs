//! Examples of the release a638314. The checkpoints in `tests/stored/v1/examples` are theirs.

pub mod epidemic;
pub mod flocking;
pub mod sugarscape;
pub mod wolf_sheep;
