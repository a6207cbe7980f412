//! The Rust models that Python can run.

use bevy_ecs::component::Mutable;
use pyo3::prelude::*;
use spinney::prelude::*;

use crate::drive::Engine;
use crate::fields::Field;
use crate::numbers::Number;

/// What a native module offers. Python passes the module in `models=[...]`.
#[derive(Clone)]
pub struct Exports {
    registry: Registry,
    fields: Vec<Field>,
}

impl Exports {
    /// Offers every model of a registry.
    pub fn new(registry: Registry) -> Self {
        Self { registry, fields: Vec::new() }
    }

    /// Lets Python systems that extend `model` have a number of the component `C` as `agents.NAME`.
    #[must_use]
    pub fn column<C: Component<Mutability = Mutable>, T: Number>(
        mut self,
        model: &'static str,
        name: &'static str,
        get: fn(&C) -> T,
        set: fn(&mut C, T),
    ) -> Self {
        self.fields.push(Field::new((model, name, false), get, set));
        self
    }

    /// The same for a number of the resource `R`, as `state.NAME`.
    #[must_use]
    pub fn state<R: Resource<Mutability = Mutable>, T: Number>(
        mut self,
        model: &'static str,
        name: &'static str,
        get: fn(&R) -> T,
        set: fn(&mut R, T),
    ) -> Self {
        self.fields.push(Field::new((model, name, true), get, set));
        self
    }

    /// Call it from a `#[pymodule]` function.
    pub fn add_to(self, module: &Bound<PyModule>) -> PyResult<()> {
        module.add("engine", Engine { registry: self.registry, fields: self.fields })
    }
}
