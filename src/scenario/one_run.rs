//! A scenario as one run that is being steered, and the file that replays that run.

use std::path::Path;

use serde_json::Value;

use super::document::set;
use super::schema::each_path;
use super::{Scenario, Setting, as_written};
use crate::base::Error;
use crate::engine::{Changes, Registry};
use crate::input::Inputs;

impl Scenario {
    /// The value of a key such as `params.friction` or `scenario.seed`, or null if it has none.
    pub(crate) fn given(&self, key: &str) -> &Value {
        let value = match key.split_once('.') {
            Some(("params", name)) => self.spec.params.get(name),
            other => other.and_then(|(_, name)| self.document.get(name)),
        };
        value.unwrap_or(&Value::Null)
    }

    /// The keys of the parameters that cannot be set beside that of `key`.
    pub(crate) fn rivals_of(&self, key: &str) -> Vec<String> {
        let groups = self.spec.model.alternatives.iter();
        let keys =
            groups.map(|group| Vec::from_iter(group.iter().map(|name| format!("params.{name}"))));
        let groups = keys.filter(|group| group.iter().any(|member| member == key));
        groups.flatten().filter(|rival| rival != key).collect()
    }

    /// Reopens the scenario in the mode `run` with `overrides`, and without its expectations or the
    /// `cleared` keys.
    pub(crate) fn as_one_run(
        &self,
        registry: &Registry,
        cleared: &[&str],
        overrides: &[Setting],
    ) -> Result<Self, Error> {
        let mut document = (*self.document).clone();
        document.retain(|key, _| !["expect", "samples", "mode"].contains(&key.as_str()));
        for key in cleared {
            set(&mut document, key.trim_start_matches("scenario."), Value::Null, &[])?;
        }
        document.retain(|_, value| !value.is_null());
        let mut run = Self::reopen(registry, document, overrides, Inputs::default())?;
        run.spec.inputs = self.spec.inputs.clone();
        Ok(run.with_backend(self.spec.backend).with_fastest_tier(self.spec.fastest_tier))
    }

    /// The scenario's TOML with these changes and this last round. Its paths hold from any folder.
    pub(crate) fn written_with(&self, changes: &Changes, rounds: u64) -> Result<String, Error> {
        let mut document = (*self.document).clone();
        document.insert("seed".to_owned(), self.spec.seed.into());
        document.insert("rounds".to_owned(), rounds.into());
        if !changes.list().is_empty() {
            document.insert("change".to_owned(), as_written(changes.list()));
        }
        let mut lacking = None;
        let now = Inputs::default();
        let is_as_it_was = |path: &str| {
            Path::new(path).is_file() && now.bytes(path).ok() == self.spec.inputs.bytes(path).ok()
        };
        let mut settle = |path: &mut String| match std::path::absolute(&path) {
            Ok(whole) if is_as_it_was(path) => *path = whole.to_string_lossy().into_owned(),
            _ => lacking = Some(path.clone()),
        };
        if let Some(params) = document.get_mut("params") {
            each_path(params, &self.spec.model.schema(), &mut settle);
        }
        if let Some(path) = lacking {
            return Err(Error::input(format!("no file `{path}` has what this run has read"))
                .help("save that input as a file, and watch the model with its path"));
        }
        toml::to_string(&document)
            .map_err(|error| Error::run(format!("cannot write the scenario: {error}")))
    }
}
