//! The systems that read the world for a result or a metric.

use bevy_ecs::prelude::*;
use serde::Serialize;
use serde_json::Value;

use super::errors::name_the_system;
use super::rule::Rule;
use crate::base::Error;
use crate::engine::footprints::system::{Author, Origin};
use crate::engine::report::json::Json;
use crate::engine::{Fields, ParameterList};

/// A system whose output becomes one named field, or a field for each of its own.
pub(crate) struct Readout {
    pub field: Option<String>,
    pub rule: Rule<Json>,
}

impl Readout {
    #[track_caller]
    pub fn new<T: Serialize + 'static, M: ParameterList>(
        field: Option<&str>,
        system: impl IntoSystem<(), T, M>,
        author: Author,
    ) -> Self {
        let origin = Origin::of(&system, author);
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
        let output = rule.run_as_report(world, round)?.unwrap_or_else(|| Json::of(()));
        let blame = |error| name_the_system(error, &rule.title(), round);
        let name = field.as_deref().unwrap_or_default();
        match (&*field, output.into_field(name).map_err(blame)?) {
            (Some(field), value) => _ = fields.insert(field.clone(), value),
            (None, Value::Object(table)) if fields.is_empty() => fields = table,
            (None, Value::Object(table)) => fields.extend(table),
            (None, other) => {
                let problem = format!("it returned {other}, not a struct with named fields");
                return Err(blame(Error::run(problem)));
            }
        }
    }
    Ok(fields)
}
