//! Scenario files: the format, overrides, expectations and the designs of sweeps.
//!
//! Start at `open.rs`, which reads a file, applies `overrides.rs` and has `validate.rs` hold it against
//! `schema.rs`. The top-level keys are in `settings.rs`. `keys.rs` finds the schema of a dotted key,
//! `document.rs` gets and sets its value, and `source.rs` knows the line that set it.

mod changes;
mod design;
mod design_table;
mod document;
mod expect;
mod keys;
#[cfg(feature = "watch")]
mod one_run;
mod open;
mod overrides;
mod schema;
mod settings;
mod source;
mod stored;
mod template;
mod toml_values;
mod validate;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use changes::{as_written, is_changeable, values_of};
pub(crate) use design::Design;
pub(crate) use overrides::Setting;
pub(crate) use schema::{forms, scenario_schema, takes_a_path_anywhere};
pub(crate) use settings::Settings;
pub(crate) use stored::with_defaults;
pub(crate) use template::{parameter_help, template};

use self::expect::Expectations;
use self::source::ScenarioSource;
use crate::base::Error;
use crate::engine::{Backend, Fields, Outcome, RunSpec, Tier};

/// A model with its parameters, and how to drive it.
///
/// ```
/// use spinney::{Scenario, models};
///
/// let scenario = Scenario::open(&models::builtin(), "elves", &["grid=##", "rounds=50"])?;
/// assert_eq!(spinney::run(&scenario)?.result["elves"], 2);
/// # Ok::<(), spinney::Error>(())
/// ```
#[derive(Clone)]
pub struct Scenario {
    pub(crate) spec: RunSpec,
    pub(crate) settings: Settings,
    pub(crate) expectations: Expectations,
    source: ScenarioSource,
    /// The scenario's keys once overrides and paths are settled, without `[sweep]` and `[[case]]`.
    pub(crate) document: Arc<Fields>,
    pub(crate) design: Arc<Design>,
    /// What the paths in its file were relative to.
    folder: PathBuf,
}

impl Scenario {
    /// Allows no tier faster than this. [`Tier::Entities`] also switches off exact shortcuts.
    #[must_use]
    #[doc(hidden)]
    pub fn with_fastest_tier(mut self, tier: Tier) -> Self {
        self.spec.fastest_tier = tier;
        self
    }

    /// Runs kernels on this back end rather than on the best one.
    #[must_use]
    #[doc(hidden)]
    pub fn with_backend(mut self, backend: Backend) -> Self {
        self.spec.backend = backend;
        self
    }

    /// Remarks about the input so far, such as a title line that was skipped.
    pub fn notes(&self) -> Vec<String> {
        self.spec.inputs.notes.to_vec()
    }

    /// Holds an outcome against `[expect]`, and returns an error for each line that it fails.
    pub(crate) fn unmet_expectations(&self, outcome: &Outcome) -> Vec<Error> {
        self.expectations.unmet(outcome).map(|error| self.locate(error)).collect()
    }

    /// Points an error about a key at the line or the override that set it.
    pub(crate) fn locate(&self, error: Error) -> Error {
        self.source.locate(error)
    }
}

impl fmt::Debug for Scenario {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Scenario").field(&self.document).finish()
    }
}
