//! `sweep.json`, which says what scenario, design and rules a folder's runs come from.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Run;
use crate::base::Error;
use crate::drive::same_rules;
use crate::engine::{Fields, Mode, Needs};
use crate::scenario::{Design, Scenario};
use crate::upgrade::{self, SWEEP_FORMAT as FORMAT};

/// The folders that hold a file for each run.
pub(super) const METRICS: &str = "metrics";
pub(super) const AGENTS: &str = "agents";

const MOST_RUNS: u64 = 1_000_000_000_000;

/// What is kept of each run besides its result.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Kept {
    pub metrics_every: Option<NonZeroU64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub metrics_ends: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub agents: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agents_every: Option<NonZeroU64>,
}

impl Kept {
    /// The folders in which each run has a file.
    pub(super) fn kinds(self) -> impl Iterator<Item = &'static str> {
        self.metrics_every.map(|_| METRICS).into_iter().chain(self.agents.then_some(AGENTS))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    format: u64,
    /// The release that began the sweep.
    pub spinney: String,
    /// The edition of the converter for its inputs, if they need one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edition: Option<u32>,
    pub scenario: Fields,
    /// What the scenario leaves to its defaults, for the report.
    pub defaults: Fields,
    pub design: Design,
    pub exact: bool,
    /// Whether exact rows go without means, long-run shares and reports by round.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_odds: bool,
    /// Runs at each point.
    pub samples: u64,
    #[serde(flatten)]
    pub kept: Kept,
    inputs: BTreeMap<String, String>,
    /// The description of the rules, or `None` if the first point cannot be built.
    rules: Option<Vec<String>>,
}

impl Manifest {
    pub fn of(scenario: &Scenario, kept: Kept) -> Result<Self, Error> {
        let exact = scenario.spec.mode == Mode::Exact;
        if exact && (kept.metrics_every.is_some() || kept.agents) {
            let flag = if kept.agents { "--agents" } else { "--metrics" };
            return Err(Error::input(format!("exact mode has no rounds to keep `{flag}` of"))
                .help("drop the flag, or set `samples`"));
        }
        if scenario.settings.replicate > 0 {
            let error = Error::input("`replicate` picks one run, but a sweep runs them all");
            return Err(
                scenario.locate(error.about("replicate").help("delete it, and set `samples`"))
            );
        }
        let described = scenario.describe_sweep()?;
        let first = scenario.at_point(0)?;
        let built = first.spec.build(Needs::default());
        let manifest = Self {
            format: FORMAT,
            spinney: env!("CARGO_PKG_VERSION").to_owned(),
            edition: scenario.spec.inputs.converter().map(|converter| converter.edition()),
            only_odds: false,
            scenario: described.document,
            defaults: described.defaults,
            design: described.design,
            exact,
            samples: if exact { 1 } else { scenario.settings.sample_count() },
            kept,
            inputs: described.inputs,
            rules: built.ok().map(|simulation| simulation.describe_rules()),
        };
        manifest.check_size().map(|()| manifest)
    }

    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        let damaged = |reason: &dyn std::fmt::Display| {
            Error::input(format!("`{name}` is damaged: {reason}"))
                .help("put it back as it was, or sweep into another folder")
        };
        let mut value: Value = serde_json::from_slice(bytes).map_err(|error| damaged(&error))?;
        if let Some(format) = value["format"].as_u64().filter(|&format| format > FORMAT) {
            return Err(Error::input(format!(
                "`{name}` has format version {format}, newer than the {FORMAT} that this Spinney reads"
            ))
            .help("use a newer Spinney"));
        }
        upgrade::sweep(&mut value);
        let manifest = Self::deserialize(value).map_err(|error| damaged(&error))?;
        manifest.check_size().map_err(|error| damaged(&error.message()))?;
        Ok(manifest)
    }

    fn check_size(&self) -> Result<(), Error> {
        self.design.check_size()?;
        match (1..=MOST_RUNS).contains(&self.runs()) {
            true => Ok(()),
            false => {
                Err(Error::input("a sweep must have from one to 10¹² runs").help("lower `samples`"))
            }
        }
    }

    pub fn runs(&self) -> u64 {
        self.design.points().saturating_mul(self.samples)
    }

    pub fn has(&self, run: Run) -> bool {
        run.point < self.design.points() && run.replicate < self.samples
    }

    /// Refuses to go on as `wanted`, unless that is the same sweep with at least as many samples.
    pub fn check_continues_as(&self, wanted: &Self, folder: &str) -> Result<(), Error> {
        let refuse = |change: String| {
            Err(Error::input(format!("`{folder}` holds another sweep: {change}"))
                .help("only `samples` may change, upwards; choose another folder with `--out`"))
        };
        let facts = |manifest: &Self| {
            let Self { scenario, design, exact, kept, .. } = manifest;
            let mut facts = scenario.clone();
            facts.insert("mode".into(), json!(if *exact { Mode::Exact } else { Mode::Sample }));
            facts.insert("sweep".into(), json!(design.axes));
            facts.insert("case".into(), json!(design.cases));
            facts.insert("design".into(), json!(design.table));
            facts.insert("--metrics".into(), json!(kept.metrics_every));
            facts.insert("--metrics-ends".into(), json!(kept.metrics_ends));
            facts.insert("--agents".into(), json!(kept.agents));
            facts.insert("--agents-every".into(), json!(kept.agents_every));
            Value::from(facts)
        };
        if let Some(key) = first_difference(&facts(self), &facts(wanted)) {
            let refusal = refuse(format!("`{key}` is not as it was"));
            return refusal.map_err(|error| match key.starts_with("--") {
                true => error
                    .help("give the flags that it was begun with, or another folder with `--out`"),
                false => error,
            });
        }
        if let Some(path) = first_difference(&json!(self.inputs), &json!(wanted.inputs)) {
            return refuse(format!("the input `{path}` has changed"));
        }
        if wanted.samples < self.samples {
            return refuse(format!("it has {} `samples` already", self.samples));
        }
        let both = self.rules.as_ref().zip(wanted.rules.as_ref());
        both.map_or(Ok(()), |(theirs, ours)| {
            same_rules::compare(&format!("`{folder}`"), theirs, ours)
        })
    }
}

/// The first dotted key at which two tables differ.
fn first_difference(one: &Value, other: &Value) -> Option<String> {
    let mut keys = one.as_object()?.keys().chain(other.as_object()?.keys());
    let key = keys.find(|&key| one[key] != other[key])?;
    Some(
        first_difference(&one[key], &other[key])
            .map_or(key.clone(), |inner| format!("{key}.{inner}")),
    )
}
