//! What a run comes to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::engine::View;

/// Named values, in the order in which the model gave them.
pub type Fields = serde_json::Map<String, serde_json::Value>;

/// How a scenario is driven.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Mode {
    /// One run.
    #[default]
    Run,
    /// Many replicates, summed up.
    Sample,
    /// The exact odds of every outcome.
    Exact,
}

/// The answer to a scenario. It serializes as the object that `--json` prints.
///
#[doc = include_str!("../games.md")]
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The model's name.
    pub model: String,
    /// How it was driven.
    pub mode: Mode,
    /// The seed of its chance.
    pub seed: u64,
    /// How many rounds were run.
    pub rounds: u64,
    /// Whether the model's own finishing condition held.
    pub finished: bool,
    /// Whether it was stopped from outside. The JSON has this field only if it was.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub interrupted: bool,
    /// The result after the last round.
    pub result: Fields,
    /// The result after each round in `report_at`.
    pub reports: Vec<Report>,
    /// What best play comes to, if `policy` names it. The JSON has this field only then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best_play: Option<BestPlay>,
    /// How many states exact mode found, unless a shortcut did the work. It is not in the JSON.
    #[serde(skip)]
    pub states: Option<u64>,
    /// Whether the model has no finishing condition.
    #[serde(skip)]
    pub(crate) is_open_ended: bool,
    /// What the model has to show a reader, if that was asked for.
    #[serde(skip)]
    pub(crate) views: Vec<View>,
    /// The views that go above the result.
    #[serde(skip)]
    pub(crate) first_views: Vec<View>,
    /// The final grid as text, if views were asked for and it is small.
    #[serde(skip)]
    pub(crate) drawing: Option<String>,
}

/// The result as it stood after one round.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The round that was asked for. If the model finished earlier, the result is its final one.
    pub round: u64,
    /// The result.
    pub result: Fields,
}

/// What a game is worth if every seat plays best.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BestPlay {
    /// Seat 1's chance of winning, with a draw as half a win, or the mean that the model names.
    pub value: f64,
    /// The true value is no farther than this from `value`.
    pub error_bound: f64,
    /// How many states any play can lead to.
    pub states: u64,
    /// The next choice, after each of the first 100 outcomes of the draws before it.
    pub advice: Vec<Advice>,
}

/// What each option of a choice is worth.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Advice {
    /// Who chooses, counted from 1.
    pub seat: usize,
    /// What they see.
    pub position: Value,
    /// Each option, with that seat's chance of winning after it or the mean that the model names.
    pub options: Vec<(Value, f64)>,
    /// The option that best play takes.
    pub best: Value,
}
