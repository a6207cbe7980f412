//! Rules for one agent.

mod around;
mod costs;
mod declared;
mod draws;
mod mistakes;
mod on_a_grid;
mod other_spaces;
mod plans;

use serde_json::Value;
use spinney::prelude::*;

use crate::support::sketch;

state! {
    #[derive(Clone, Copy, Default, Debug, PartialEq)]
    struct Coins(i64);

    /// It has memory of its own, so it must be dropped exactly once.
    #[derive(Clone, Default, Debug, PartialEq)]
    struct Diary(Vec<u64>);

    #[kind]
    struct Red;

    #[kind]
    struct Blue;

    /// A component that is no kind.
    struct Tall;
}

fn room(plan: &mut Plan, side: u32, clash: Clash) -> &mut Plan {
    plan.grid(Board::new(Edges::walls(side, side).unwrap()), clash)
}

fn coins(all: Query<&Coins>) -> Vec<i64> {
    all.iter().map(|coins| coins.0).collect()
}

fn result(build: impl Fn(&mut Plan) + Send + Sync + 'static, overrides: &[&str]) -> Value {
    spinney::run(&sketch(build, overrides)).unwrap().result.into()
}
