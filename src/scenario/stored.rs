//! A scenario as checkpoints and sweep folders keep it, and the scenario of each point of a sweep.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::overrides::{find_key, get, set};
use super::schema::{Schemas, each_path};
use super::source::Source;
use super::{Design, Scenario, Settings, open};
use crate::base::Error;
use crate::engine::{Fields, Registry, RunSpec};
use crate::input::Inputs;

/// A sweep as its folder records it, in terms that hold from any working folder.
pub(crate) struct Described {
    pub document: Fields,
    /// Each case has a value for every key that any case sets.
    pub design: Design,
    /// A digest of each input.
    pub inputs: BTreeMap<String, String>,
}

impl Scenario {
    /// Opens the `document` of an earlier scenario, which no longer has any text behind it.
    pub(crate) fn reopen(
        registry: &Registry,
        document: Fields,
        overrides: &[&str],
        inputs: Inputs,
    ) -> Result<Self, Error> {
        open::settle(registry, (Source::none(), document), Path::new(""), overrides, inputs)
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
            seed: settings.seed,
            policy: settings.policy.clone(),
            warm_up: settings.warm_up,
            ..self.spec.clone()
        };
        let (document, expectations) = (document.into(), Default::default());
        let (source, design, folder) =
            (self.source.clone(), self.design.clone(), self.folder.clone());
        Ok(Self { spec, settings, expectations, source, document, design, folder })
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
            let undoes =
                |own: &&String| key.starts_with(&format!("{own}.")) || are_rivals(key, own);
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
        let (schemas, mut paths) = (Schemas::of(&self.spec.model), BTreeMap::new());
        let mut relabel = |path: &mut String| {
            let label = Path::new(path).strip_prefix(&self.folder).unwrap_or(Path::new(path));
            let label = label.to_string_lossy().into_owned();
            paths.insert(label.clone(), std::mem::replace(path, label));
        };
        let (mut document, mut design) = ((*self.document).clone(), (*self.design).clone());
        document.retain(|key, _| !["expect", "samples", "mode"].contains(&key.as_str()));
        for key in design.crossed_keys() {
            // An item of a list that only the cases have is not there to be cleared.
            _ = set(&mut document, key, Value::Null, self.spec.model.alternatives);
        }
        each_path(document.entry("params").or_insert(Value::Null), &schemas.params, &mut relabel);
        design.each_path(&schemas, &mut relabel);

        let whole = Value::from(document.clone());
        let keys: Vec<String> =
            design.cases.iter().flat_map(|case| case.values.keys()).cloned().collect();
        for key in keys {
            let given = get(&whole, &key);
            let usual =
                if given.is_null() { &find_key(&key, &schemas)?.1["default"] } else { given };
            for case in &mut design.cases {
                case.values.entry(&key).or_insert_with(|| usual.clone());
            }
        }
        for (label, path) in paths.clone() {
            let affixes = self.spec.inputs.affixes_of(&path)?;
            paths.extend(affixes.map(|path| (format!("the .aff of {label}"), path)));
        }
        let inputs = paths.into_iter().map(|(label, path)| {
            let digest = xxhash_rust::xxh3::xxh3_128(&self.spec.inputs.bytes(&path)?);
            Ok((label, format!("xxh3-128:{digest:032x}")))
        });
        Ok(Described { document, design, inputs: inputs.collect::<Result<_, Error>>()? })
    }
}
