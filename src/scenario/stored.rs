//! A scenario as checkpoints and sweep folders keep it, and the scenario of each point of a sweep.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::document::{get, set};
use super::keys::schema_at;
use super::schema::{Schemas, each_path};
use super::source::ScenarioSource;
use super::{Design, Scenario, Setting, Settings, changes, open};
use crate::base::Error;
use crate::engine::{Fields, Registry, RunSpec};
use crate::input::Inputs;

/// A sweep as its folder records it, in terms that hold from any working folder.
pub(crate) struct Described {
    pub document: Fields,
    /// Each case has a value for every key that any case sets.
    pub design: Design,
    /// What the scenario leaves to its defaults, and no point sets.
    pub defaults: Fields,
    /// A digest of each input.
    pub inputs: BTreeMap<String, String>,
}

/// A document with the defaults that [`Described`] has for it.
pub(crate) fn with_defaults(mut document: Fields, defaults: &Fields) -> Fields {
    for (key, default) in defaults {
        match (document.get_mut(key), default) {
            (Some(Value::Object(given)), Value::Object(rest)) => given.extend(rest.clone()),
            _ => _ = document.insert(key.clone(), default.clone()),
        }
    }
    document
}

impl Scenario {
    /// Opens the `document` of an earlier scenario, which no longer has any text behind it.
    pub(crate) fn reopen(
        registry: &Registry,
        document: Fields,
        overrides: &[Setting],
        inputs: Inputs,
    ) -> Result<Self, Error> {
        open::settle(registry, ScenarioSource::none(), document, Path::new(""), overrides, inputs)
    }

    /// The document, with the seed, the rounds and each parameter that it leaves to its default.
    pub(crate) fn spelt_out(&self) -> Fields {
        with_defaults((*self.document).clone(), &self.defaults_beside(&self.document))
    }

    /// The defaults that hold in a document of this model.
    fn defaults_beside(&self, document: &Fields) -> Fields {
        let model = &self.spec.model;
        let schema = self.spec.model.schema();
        let is_given =
            |name: &str| document.get("params").is_some_and(|all| all.get(name).is_some());
        let is_displaced = |name: &str| {
            let mut groups = model.alternatives.iter().filter(|group| group.contains(&name));
            groups.any(|group| group.iter().any(|rival| is_given(rival)))
        };
        let mut params = Fields::new();
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let mut default = property["default"].clone();
            if let Some(table) = default.as_object_mut() {
                table.retain(|_, item| !item.is_null());
            }
            if !default.is_null() && !is_given(name) && !is_displaced(name) {
                params.insert(name.clone(), default);
            }
        }
        let top = [("seed", 0), ("rounds", model.rounds)].into_iter();
        let top = top.filter(|(key, _)| !document.contains_key(*key));
        let top = top.map(|(key, value)| (key.to_owned(), value.into()));
        top.chain([("params".to_owned(), params.into())]).collect()
    }

    /// Every file that the scenario has read, or that it or any point of its sweep names.
    pub(crate) fn input_paths(&self) -> Vec<PathBuf> {
        let mut paths = self.spec.inputs.paths();
        let mut add = |path: &mut String| paths.push(path.as_str().into());
        for (name, value) in &self.spec.params {
            each_path(&mut value.clone(), self.spec.model.schema_of_parameter(name), &mut add);
        }
        if !self.design.is_empty() {
            (*self.design).clone().each_path(&Schemas::of(&self.spec.model), &mut add);
        }
        paths
    }

    /// The scenario of one point of the sweep, with no expectations.
    pub(crate) fn at_point(&self, point: u64) -> Result<Self, Error> {
        let mut document = (*self.document).clone();
        for (key, value) in self.design.at(point).1 {
            set(&mut document, key, value, self.spec.model.alternatives)?;
        }
        let settings = Settings::read(&document, &self.spec.model)?;
        let params = document.get("params").and_then(Value::as_object).cloned().unwrap_or_default();
        let spec = RunSpec {
            params,
            changes: changes::read(&document, &settings, &self.spec)?,
            seed: settings.seed,
            policy: settings.policy.clone(),
            warm_up: settings.warm_up,
            ..self.spec.clone()
        };
        Ok(Self {
            spec,
            settings,
            expectations: Default::default(),
            source: self.source.clone(),
            document: document.into(),
            design: self.design.clone(),
            folder: self.folder.clone(),
        })
    }

    /// Refuses an override that each point would undo, by setting all of its list or an alternative.
    fn refuse_idle_overrides(&self) -> Result<(), Error> {
        let name = |key: &'_ str| key.strip_prefix("params.").map(str::to_owned);
        let are_rivals = |one: &str, other: &str| {
            let is_in =
                |group: &[&str], key| name(key).is_some_and(|name| group.contains(&name.as_str()));
            let mut groups = self.spec.model.alternatives.iter();
            one != other && groups.any(|group| is_in(group, one) && is_in(group, other))
        };
        for (key, _) in &self.source.overrides {
            let undoes = |varied: &&String| {
                key.starts_with(&format!("{varied}.")) || are_rivals(key, varied)
            };
            if let Some(varied) = self.design.crossed_keys().find(undoes) {
                let varied = varied.trim_start_matches("params.");
                let error =
                    Error::input(format!("the sweep varies `{varied}`, which would undo this"));
                return Err(
                    self.locate(error.about(key).help(format!("set `{varied}` as a whole")))
                );
            }
        }
        Ok(())
    }

    /// Reads every input of the sweep, and describes it.
    pub(crate) fn describe_sweep(&self) -> Result<Described, Error> {
        self.refuse_idle_overrides()?;
        let schemas = Schemas::of(&self.spec.model);
        let mut paths = BTreeMap::new();
        let mut relabel = |path: &mut String| {
            let label = Path::new(path).strip_prefix(&self.folder).unwrap_or(Path::new(path));
            let label = label.to_string_lossy().into_owned();
            paths.insert(label.clone(), std::mem::replace(path, label));
        };
        let mut document = (*self.document).clone();
        let mut design = (*self.design).clone();
        document.retain(|key, _| !["expect", "samples", "mode"].contains(&key.as_str()));
        for key in design.crossed_keys() {
            // An item of a list that only the cases have is not there to be cleared.
            _ = set(&mut document, key, Value::Null, self.spec.model.alternatives);
        }
        each_path(document.entry("params").or_insert(Value::Null), &schemas.params, &mut relabel);
        design.each_path(&schemas, &mut relabel);

        let whole = Value::from(document.clone());
        let mut seen = BTreeSet::new();
        let keys = design.cases.iter().flat_map(|case| case.values.keys());
        for key in Vec::from_iter(keys.filter(|&key| seen.insert(key)).cloned()) {
            let given = get(&whole, &key);
            let usual = if given.is_null() { &schema_at(&key, &schemas)["default"] } else { given };
            for case in &mut design.cases {
                case.values.entry(&key).or_insert_with(|| usual.clone());
            }
        }
        for (label, path) in paths.clone() {
            let affixes = self.spec.inputs.affixes_of(&path)?;
            paths.extend(affixes.map(|(path, _)| (format!("the .aff of {label}"), path)));
        }
        let inputs = paths.into_iter().map(|(label, path)| {
            let digest = xxhash_rust::xxh3::xxh3_128(&self.spec.inputs.bytes(&path)?);
            Ok((label, format!("xxh3-128:{digest:032x}")))
        });
        let mut varied = document.clone();
        for key in self.design.keys() {
            let whole =
                Vec::from_iter(key.split('.').take(1 + usize::from(key.starts_with("params."))));
            set(&mut varied, &whole.join("."), true.into(), &[])?;
        }
        let defaults = self.defaults_beside(&varied);
        Ok(Described { document, design, defaults, inputs: inputs.collect::<Result<_, Error>>()? })
    }
}
