//! `models` and `new`: what the registry holds.

use crate::base::{Error, listed};
use crate::engine::{ModelEntry, Needs, Registry};
use crate::output::table;
use crate::scenario::{Scenario, parameter_help, template};

fn about(model: &ModelEntry) -> String {
    model.schema()["description"].as_str().unwrap_or_default().to_owned()
}

pub(super) fn list(registry: &Registry) -> Result<String, Error> {
    let rows = registry.entries()?.iter().map(|model| {
        let summary = about(model).split("\n\n").next().unwrap_or_default().replace('\n', " ");
        vec![model.name.to_owned(), model.scenario_names().collect::<Vec<_>>().join(", "), summary]
    });
    Ok(table(&["model", "scenarios", "about"], &rows.collect::<Vec<_>>()))
}

pub(super) fn describe(registry: &Registry, name: &str) -> Result<String, Error> {
    let model = registry.entry(name)?;
    let mut text = format!("{name}: {}\n\nParameters", about(model));
    for (name, schema) in model.schema()["properties"].as_object().into_iter().flatten() {
        let default = schema.get("default").filter(|default| !default.is_null());
        let default = default.map_or(String::new(), |default| format!(" = {default}"));
        text += &format!("\n  {name}{default}\n      {}", parameter_help(schema));
    }
    for group in model.alternatives {
        text += &format!("\n  Set only one of {}.", listed(group.iter().copied(), "and"));
    }
    // A model with required parameters has no scenario to look into.
    if let Ok(mut simulation) = Scenario::open(registry, name, &[])
        .and_then(|scenario| scenario.spec.build(Needs::default()))
    {
        let systems: Vec<_> = simulation
            .schedule()
            .map(|(stage, name)| vec![stage.name().to_owned(), name.to_owned()])
            .collect();
        text += &format!("\n\nSystems\n{}", table(&[""; 2], &systems));
        if let Ok(result) = simulation.result() {
            text += &format!(
                "\n\nResult fields\n  {}",
                result.keys().cloned().collect::<Vec<_>>().join(", ")
            );
        }
        text += &format!("\n\nAgent columns\n  {}", simulation.column_names().join(", "));
    }
    Ok(text)
}

/// A template from the built-in scenario `name`, which every model's name is.
pub(super) fn new_scenario(registry: &Registry, name: &str) -> Result<String, Error> {
    let owner = registry.entries()?.iter().find(|model| model.scenario(name).is_some());
    Ok(template(owner.map_or_else(|| registry.entry(name), Ok)?, name))
}
