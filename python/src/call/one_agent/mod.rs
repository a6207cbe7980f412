//! A Python function as a rule for one agent. Rust's own loop calls it, so it has Rust's semantics and draws.
//!
//! Start at `turns.rs`. `me.rs` is what the function is handed, `attributes.rs` the values that it reads
//! and writes, `searches.rs` how it finds other agents, and `ways.rs` how it finds cells and goes to them.
//! `sheet.rs` and `planes.rs` hold what one loop keeps to make those quick.

/// Evaluates `$body` with `$me` as the agent of either kind of loop.
macro_rules! either {
    ($actor:expr, $me:ident => $body:expr) => {
        match $actor {
            $crate::call::one_agent::turns::Actor::InTurn($me) => $body,
            $crate::call::one_agent::turns::Actor::AtOnce($me) => $body,
        }
    };
}

mod attributes;
mod me;
mod planes;
mod searches;
mod sheet;
pub(super) mod turns;
mod ways;

pub(super) use self::attributes::FieldView;
pub use self::attributes::add_attribute;
pub(super) use self::sheet::Sheet;
