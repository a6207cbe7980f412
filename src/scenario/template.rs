//! The commented scenario that `spinney new` prints.

use serde_json::Value;

use super::is_changeable;
use super::schema::{describe_type, forms, top_level_schema};
use crate::engine::ModelEntry;

/// A key's description on one line, followed by what it takes.
pub(crate) fn parameter_help(schema: &Value) -> String {
    let description = schema["description"].as_str().unwrap_or_default().replace('\n', " ");
    let remark = if is_changeable(schema) { " It may change during a run." } else { "" };
    format!("{description} Takes {}.{remark}", describe_type(schema)).trim_start().to_owned()
}

/// A value of the right type: the default if there is one.
fn example(schema: &Value) -> Option<toml::Value> {
    if let Ok(default) = toml::Value::try_from(&schema["default"]) {
        return Some(default);
    }
    let form = *forms(schema).first()?;
    Some(match form.kind? {
        "string" if form.is_path() => "input.txt".into(),
        "string" => form.words().next().unwrap_or_default().into(),
        "integer" => form.schema["minimum"].as_i64().unwrap_or(0).into(),
        "number" => form.schema["minimum"].as_f64().unwrap_or(0.0).into(),
        "boolean" => false.into(),
        "array" => toml::Value::Array(Vec::new()),
        _ => {
            let properties = form.schema["properties"].as_object()?.iter();
            toml::Value::Table(
                properties
                    .filter_map(|(name, property)| Some((name.clone(), example(property)?)))
                    .collect(),
            )
        }
    })
}

/// Each key with its help: set as in `given`, or commented out.
fn keys(schema: &Value, given: &toml::Table, skip: impl Fn(&Value) -> bool) -> String {
    let properties = schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, property)| !skip(property));
    let paragraphs = properties.map(|(name, property)| {
        let is_required = schema["required"]
            .as_array()
            .is_some_and(|required| required.iter().any(|other| other == name));
        let line = match (given.get(name), example(property)) {
            (Some(value), _) => format!("{name} = {value}"),
            (None, Some(value)) if is_required => format!("{name} = {value}"),
            (None, Some(value)) => format!("# {name} = {value}"),
            (None, None) => format!("# {name} ="),
        };
        format!("\n# {}\n{line}\n", parameter_help(property))
    });
    paragraphs.collect()
}

/// The built-in scenario `name` of a model, with every other key commented out.
pub(crate) fn template(model: &ModelEntry, name: &str) -> String {
    let given: toml::Table =
        model.scenario(name).and_then(|text| text.parse().ok()).unwrap_or_default();
    let params = given.get("params").and_then(toml::Value::as_table).cloned().unwrap_or_default();
    let schema = model.schema();
    let about = schema["description"].as_str().unwrap_or_default().replace('\n', "\n# ");
    let is_table =
        |property: &Value| property["type"] == "object" || property["items"]["type"] == "object";
    format!(
        "# {about}\n{}\n[params]\n{}\n# Result fields that `run` and `check` hold the run to.\n# [expect]\n# finished = true\n\n\
         # Values for `spinney sweep` to cross, as lists or ranges.\n# [sweep]\n# seed = {{ from = 0, to = 9 }}\n",
        keys(top_level_schema(), &given, is_table),
        keys(&schema, &params, |_| false),
    )
}
