//! The built-in models.

// A folder for each model. Start at its `rules.rs`; its `mod.rs` has the parameters and the plan.
pub mod dice;
pub mod elves;
pub mod evacuation;
pub mod hangman;
pub mod ladders;
pub mod turns;

use crate::engine::Registry;

/// A registry of the built-in models, ready to extend.
pub fn builtin() -> Registry {
    Registry::default()
        .with::<elves::Elves>()
        .with::<dice::Dice>()
        .with::<hangman::Hangman>()
        .with::<ladders::Ladders>()
        .with::<evacuation::Evacuation>()
        .built_in()
}
