//! The keys at the top of a scenario.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::Error;
use crate::engine::{DEFAULT_ROUNDS, Fields, Mode, ModelEntry, Policy};
use crate::input::InputPath;

/// The largest integer that every JSON reader keeps exact.
pub(super) const LARGEST: u64 = (1 << 53) - 1;

/// A Spinney scenario.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Settings {
    /// The model to run.
    pub model: String,
    /// Where all chance comes from.
    #[serde(default)]
    #[schemars(range(max = LARGEST))]
    pub seed: u64,
    /// How to drive the model.
    #[serde(default)]
    pub mode: Mode,
    /// Stop after this round if the model has not finished.
    #[serde(default = "default_rounds")]
    #[schemars(range(max = LARGEST))]
    pub rounds: u64,
    /// Also report the result after each of these rounds.
    #[serde(default)]
    #[schemars(inner(range(max = LARGEST)))]
    pub report_at: Vec<u64>,
    /// Add each metric's mean over the rounds after this one to the result.
    #[schemars(range(max = LARGEST))]
    pub warm_up: Option<u64>,
    /// How many replicates to run. It implies sample mode, where the default is 1000.
    #[schemars(range(min = 1, max = 1_000_000_000_000u64))]
    pub samples: Option<u64>,
    /// Which replicate of a sample to run alone, counted from 0.
    #[serde(default)]
    #[schemars(range(max = LARGEST))]
    pub replicate: u64,
    /// Who makes a game's choices: `random`, `best` or one of the model's policies, for all seats or by seat.
    pub policy: Option<Policy>,
    /// A table with a heading for each key that a sweep varies, and a row for each point.
    pub design: Option<InputPath>,
    /// Exact mode follows a game that can loop until the probability left is below this.
    #[serde(default = "default_tolerance")]
    #[schemars(range(min = 1e-30, max = 1))]
    pub tolerance: f64,
    /// Exact mode and the search for best play stop with an error past this many states.
    #[serde(default = "default_max_states")]
    #[schemars(range(min = 1, max = 1_000_000_000))]
    pub max_states: u64,
}

fn default_rounds() -> u64 {
    DEFAULT_ROUNDS
}

fn default_tolerance() -> f64 {
    1e-12
}

fn default_max_states() -> u64 {
    5_000_000
}

impl Settings {
    pub fn read(document: &Fields, model: &ModelEntry) -> Result<Self, Error> {
        let settings =
            Self::deserialize(document).map_err(|error| Error::input(error.to_string()))?;
        let rounds = if document.contains_key("rounds") { settings.rounds } else { model.rounds };
        Ok(Self { rounds, ..settings })
    }

    pub fn sample_count(&self) -> u64 {
        self.samples.unwrap_or(if self.mode == Mode::Sample { 1000 } else { 1 })
    }

    /// Keys that leave the result as it is, so that overriding them keeps `[expect]`.
    pub const NEUTRAL: &[&str] = &["report_at", "max_states"];
}

/// The top-level keys that may differ from point to point.
const VARIABLE_SETTINGS: [&str; 7] =
    ["seed", "rounds", "change", "policy", "warm_up", "tolerance", "max_states"];

/// Refuses a full dotted key that must be the same at every point.
pub(super) fn check_variable(key: &str) -> Result<(), Error> {
    let first = key.split('.').next().unwrap_or_default();
    if first == "params" || VARIABLE_SETTINGS.contains(&first) {
        return Ok(());
    }
    Err(Error::input(format!("`{key}` cannot differ between points"))
        .help("set it at the top of the scenario"))
}
