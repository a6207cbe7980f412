//! Users' systems and models, on the public API alone.

mod clashes;
mod draws;
mod edits;
mod examples;
mod hidden;
mod messages;
mod mistakes;
mod order;
mod outside;
mod plain_rules;
mod set_up;
mod slips;

use spinney::prelude::*;

use crate::support::open_in;

pub type Edit = fn(&mut Plan);

/// A built-in scenario whose model has been edited.
pub fn extended(
    model: &str,
    overrides: &[&str],
    edit: impl Fn(&mut Plan) + Send + Sync + 'static,
) -> Scenario {
    open_in(&models::builtin().extend(model, edit), model, overrides)
}

/// A model with no rules, for a test to give some.
#[derive(serde::Deserialize, JsonSchema)]
pub struct Blank {}

impl Model for Blank {
    const NAME: &'static str = "blank";

    fn build(&self, _: &mut Plan) -> Result<(), Error> {
        Ok(())
    }
}

pub fn from_nothing(
    overrides: &[&str],
    build: impl Fn(&mut Plan) + Send + Sync + 'static,
) -> Scenario {
    open_in(&Registry::default().with::<Blank>().extend("blank", build), "blank", overrides)
}
