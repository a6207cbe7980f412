//! The key `change`, and the overrides that change a run under way.

use serde_json::{Value, json};

use super::keys::{AFTER, join, unknown_key};
use super::overrides::Override;
use super::schema::{Schemas, property, property_names, takes_a_path_anywhere};
use super::validate::validate;
use super::{Setting, Settings};
use crate::base::{Error, listed};
use crate::engine::{Change, Changes, Fields, Mode, RunSpec, Simulation};

/// Whether the parameter with this schema may change during a run. A path may not, since the run has
/// already read its files.
pub(crate) fn is_changeable(schema: &Value) -> bool {
    schema["changeable"] == true && !takes_a_path_anywhere(schema)
}

/// Checks a new value of a parameter, which `key` has given.
fn check(name: &str, value: &Value, params: &Value, key: &str) -> Result<(), Error> {
    let unknown = || unknown_key(name, property_names(params)).about(key);
    let schema = property(params, name).ok_or_else(unknown)?;
    refuse_unchangeable(name, params).map_err(|error| error.about(key))?;
    validate(value, schema, name).map_err(|error| error.about(key))
}

fn refuse_unchangeable(name: &str, params: &Value) -> Result<(), Error> {
    let may_change = |name: &&str| property(params, name).is_some_and(is_changeable);
    if name == AFTER {
        return Err(Error::input("a parameter named `after` cannot change during a run")
            .help("give it another name, since a change has its round under that one"));
    } else if may_change(&name) {
        return Ok(());
    }
    let help = match Vec::from_iter(property_names(params).filter(may_change)) {
        all if all.is_empty() => {
            "the model marks none of its parameters as `changeable`".to_owned()
        }
        all => format!("only {} can", listed(all, "and")),
    };
    Err(Error::input(format!("`{name}` cannot change during a run")).help(help))
}

/// The changes of a document whose top level is valid.
pub(super) fn read(
    document: &Fields,
    settings: &Settings,
    spec: &RunSpec,
) -> Result<Changes, Error> {
    let entries = document.get("change").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    if entries.is_empty() {
        return Ok(Changes::default());
    } else if settings.mode == Mode::Exact {
        return Err(Error::input("exact mode cannot follow a change of parameters")
            .about("change")
            .help("set `samples`, or have a rule read the round"));
    }
    let params = spec.model.schema();
    let mut list = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let mut values = entry.as_object().cloned().unwrap_or_default();
        let after = values.shift_remove(AFTER).and_then(|after| after.as_u64()).unwrap_or(0);
        let key = join("change", index);
        for (name, value) in &values {
            check(name, value, &params, &join(&key, name))?;
        }
        let count =
            |group: &[&str]| group.iter().filter(|&&name| values.contains_key(name)).count();
        if let Some(&group) = spec.model.alternatives.iter().find(|group| count(group) > 1) {
            let names = listed(group.iter().copied(), "and");
            return Err(Error::input(format!("only one of {names} can be set")).about(key));
        } else if values.is_empty() {
            return Err(Error::input("this change sets no parameter").about(key));
        }
        list.push(Change { after, values });
    }
    Ok(Changes::new(list))
}

/// Changes as the key `change` has them.
pub(crate) fn as_written(changes: &[Change]) -> Value {
    let entry = |Change { after, values }: &Change| {
        let mut entry = Fields::from_iter([(AFTER.to_owned(), json!(after))]);
        entry.extend(values.clone());
        Value::from(entry)
    };
    changes.iter().map(entry).collect()
}

/// The whole value of each parameter that overrides change, where the run has `params`.
pub(crate) fn values_of(
    overrides: &[Setting],
    spec: &RunSpec,
    params: Fields,
) -> Result<Fields, Error> {
    let schemas = Schemas::of(&spec.model);
    let mut document = Fields::from_iter([("params".into(), params.into())]);
    let mut names = vec![];
    for setting in overrides {
        let change = Override::parse(setting, &schemas, &spec.inputs)?;
        let key = change.key.strip_prefix("params.");
        let name = key.and_then(|key| key.split('.').next()).unwrap_or(&setting.name).to_owned();
        refuse_unchangeable(&name, &schemas.params)
            .and_then(|()| change.apply(&mut document, &schemas, spec.model.alternatives))
            .map_err(|error| setting.blame(error))?;
        names.push((name, setting));
    }
    let mut values = Fields::new();
    for (name, setting) in &names {
        let groups = spec.model.alternatives.iter().filter(|group| group.contains(&name.as_str()));
        for &rival in groups.flat_map(|group| *group) {
            values.shift_remove(rival);
        }
        // An override that gives the default clears its key.
        let default = &spec.model.schema_of_parameter(name)["default"];
        let value = document["params"].get(name).unwrap_or(default);
        check(name, value, &schemas.params, name).map_err(|error| setting.blame(error))?;
        values.insert(name.clone(), value.clone());
    }
    Ok(values)
}

impl Simulation {
    /// Gives parameters new values from the next round on, with overrides like `"friction=0.5"`. It is
    /// what `change` does in a scenario, and takes only the parameters that the model marks as changeable.
    /// After an error the run is as it was.
    ///
    /// ```
    /// use spinney::prelude::*;
    ///
    /// let mut smooth = Scenario::open(&models::builtin(), "evacuation", &[])?.simulation()?;
    /// smooth.step()?;
    /// let mut jammed = smooth.fork()?;
    /// jammed.set(&["friction=0.9"])?;
    /// assert!(jammed.set(&["crowd=5"]).is_err());
    /// # Ok::<(), Error>(())
    /// ```
    pub fn set(&mut self, overrides: &[&str]) -> Result<(), Error> {
        self.set_all(&Setting::all_typed(overrides)?)
    }

    /// Does what [`set`](Self::set) does, with values in place of texts, as Python has them.
    #[doc(hidden)]
    pub fn set_values(&mut self, values: &Fields) -> Result<(), Error> {
        self.set_all(&Setting::all_given(values))
    }

    fn set_all(&mut self, overrides: &[Setting]) -> Result<(), Error> {
        match values_of(overrides, &self.recipe.spec, self.coming_params())? {
            values if values.is_empty() => Ok(()),
            values => self.add_change(values),
        }
    }
}
