//! What a run comes to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    /// How many states exact mode found, unless a shortcut did the work. It is not in the JSON.
    #[serde(skip)]
    pub states: Option<u64>,
    /// Whether this is one run of a model that has no finishing condition.
    #[serde(skip)]
    pub(crate) is_open_ended: bool,
    /// What the model has to show a reader, if that was asked for.
    #[serde(skip)]
    pub(crate) views: Vec<View>,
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
