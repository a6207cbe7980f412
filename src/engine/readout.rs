//! Systems and functions that read the world for an output.

use bevy_ecs::prelude::*;
use serde::Serialize;
use serde_json::Value;

use super::Fields;
use super::rule::{Rule, blame};
use crate::input::Error;

/// A system whose output becomes one named field, or a field for each of its own.
pub(super) struct Readout {
    pub field: Option<String>,
    pub rule: Rule<Json>,
}

/// A system's output as JSON. The wrapper keeps Bevy from reading the `Result` as its own.
pub(super) struct Json(serde_json::Result<Value>);

impl Readout {
    pub fn new<T: Serialize + 'static, M>(
        field: Option<&str>,
        system: impl IntoSystem<(), T, M>,
        added: bool,
    ) -> Self {
        let system = system.map(|output| Json(serde_json::to_value(output)));
        Self { field: field.map(str::to_owned), rule: Rule::new(system, added) }
    }
}

/// Runs readouts in order. A later field replaces an earlier one of the same name.
pub(super) fn read_fields(
    readouts: &mut [Readout],
    world: &mut World,
    round: u64,
) -> Result<Fields, Error> {
    let mut fields = Fields::new();
    for Readout { field, rule } in readouts {
        let value = rule.run_guarded(world, round)?.map_or(Ok(Value::Null), |json| json.0);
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
        return Err(blame(Error::run(problem), &rule.name, round));
    }
    Ok(fields)
}

type ReadCell = dyn Fn(&World, Entity) -> Value + Send + Sync;

/// One column of the table of agents.
pub(super) struct Column {
    pub name: String,
    pub read: Box<ReadCell>,
}
