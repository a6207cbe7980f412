//! Systems and functions that read the world for an output.

use bevy_ecs::prelude::*;
use serde::Serialize;
use serde_json::Value;

use crate::base::{Error, Notes};
use crate::engine::Fields;
use crate::engine::run::failure::name_the_system;
use crate::engine::run::rule::{Origin, Rule};

/// A system whose output becomes one named field, or a field for each of its own.
pub(crate) struct Readout {
    pub field: Option<String>,
    pub rule: Rule<Json>,
}

/// A system's output as JSON. The wrapper keeps Bevy from reading the `Result` as its own.
pub(crate) struct Json {
    value: serde_json::Result<Value>,
    /// A number that JSON cannot hold, with the dotted path to it.
    lost: Option<(String, f64)>,
}

impl Json {
    fn of(output: impl Serialize) -> Self {
        let value = serde_json::to_value(&output);
        let plain = value.as_ref().is_ok_and(has_null).then(|| serde_value::to_value(&output));
        Self { value, lost: plain.and_then(|plain| first_not_finite(&plain.ok()?)) }
    }
}

fn has_null(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_null),
        Value::Object(table) => table.values().any(has_null),
        plain => plain.is_null(),
    }
}

fn first_not_finite(value: &serde_value::Value) -> Option<(String, f64)> {
    use serde_value::Value::{F32, F64, Map, Newtype, Option as Maybe, Seq, String as Text};
    let lost = |number: f64| (!number.is_finite()).then(|| (String::new(), number));
    match value {
        F32(number) => lost((*number).into()),
        F64(number) => lost(*number),
        Maybe(Some(inner)) | Newtype(inner) => first_not_finite(inner),
        Seq(items) => items.iter().find_map(first_not_finite),
        Map(table) => table.iter().find_map(|(key, item)| {
            let (path, number) = first_not_finite(item)?;
            Some((if let Text(key) = key { format!(".{key}{path}") } else { path }, number))
        }),
        _ => None,
    }
}

impl Readout {
    #[track_caller]
    pub fn new<T: Serialize + 'static, M>(
        field: Option<&str>,
        system: impl IntoSystem<(), T, M>,
        added: bool,
    ) -> Self {
        let origin = Origin::of::<_, M>(&system, added);
        let system = Box::new(IntoSystem::into_system(system.map(Json::of)));
        Self { field: field.map(str::to_owned), rule: Rule::with_origin(system, origin) }
    }
}

/// Runs readouts in order. A later field replaces an earlier one of the same name.
pub(crate) fn read_fields(
    readouts: &mut [Readout],
    world: &mut World,
    round: u64,
) -> Result<Fields, Error> {
    let mut fields = Fields::new();
    for Readout { field, rule } in readouts {
        let Json { value, lost } = rule.run_alone(world, round)?.unwrap_or_else(|| Json::of(()));
        if let Some((path, number)) = lost {
            let path = format!("{}{path}", field.as_deref().unwrap_or_default());
            world.resource::<Notes>().add(format!(
                "warning: {} gave {number} for `{}`, which is written as null and left out of \
                 statistics; return `None` where it has no value",
                rule.title(),
                path.trim_start_matches('.'),
            ));
        }
        let problem = match (field, value) {
            (Some(field), Ok(value)) => {
                fields.insert(field.clone(), value);
                continue;
            }
            (None, Ok(Value::Object(own))) if fields.is_empty() => {
                fields = own;
                continue;
            }
            (None, Ok(Value::Object(own))) => {
                fields.extend(own);
                continue;
            }
            (None, Ok(other)) => format!("it returned {other}, not a struct with named fields"),
            (_, Err(error)) => format!("its output cannot be written as JSON: {error}"),
        };
        return Err(name_the_system(Error::run(problem), &rule.title(), round));
    }
    Ok(fields)
}

type ReadCell = dyn Fn(&World, Entity) -> Value + Send + Sync;

/// One column of the table of agents.
pub(crate) struct Column {
    pub name: String,
    pub read: Box<ReadCell>,
}
