//! The built-in models.

pub mod elves;

use crate::engine::Registry;

/// A registry of the built-in models, ready to extend.
pub fn builtin() -> Registry {
    Registry::default().with::<elves::Elves>()
}
