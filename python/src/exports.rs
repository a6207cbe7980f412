//! The Rust models that Python can run, and the parts of them that its systems can touch.

use std::sync::Arc;

use bevy_ecs::component::Mutable;
use bevy_ecs::query::QueryBuilder;
use bevy_ecs::world::FilteredEntityMut;
use pyo3::prelude::*;
use spinney::prelude::*;

use crate::drive::Engine;
use crate::numbers::{Kind, Number};

pub type Parts = FilteredEntityMut<'static, 'static>;
type Get = dyn Fn(&FilteredEntityMut) -> Option<Option<u64>> + Send + Sync;
type Set = dyn Fn(&mut FilteredEntityMut, u64) -> Option<()> + Send + Sync;

/// A number in a component or a resource of a Rust model.
#[derive(Clone)]
pub struct Field {
    pub model: &'static str,
    pub name: &'static str,
    pub is_shared: bool,
    pub kind: Kind,
    /// Asks for its type, to write or only to read.
    pub declare: fn(&mut QueryBuilder, bool),
    /// The outer `None` is for an entity without the type, and the inner for a number too large.
    pub get: Arc<Get>,
    pub set: Arc<Set>,
}

impl Field {
    pub fn new<C: Component<Mutability = Mutable>, T: Number>(
        (model, name, is_shared): (&'static str, &'static str, bool),
        get: fn(&C) -> T,
        set: fn(&mut C, T),
    ) -> Self {
        Self {
            model,
            name,
            is_shared,
            kind: T::KIND,
            declare: |query, writes| {
                _ = if writes { query.data::<&mut C>() } else { query.data::<&C>() }
            },
            get: Arc::new(move |entity| Some(get(entity.get()?).into_bits())),
            set: Arc::new(move |entity, bits| {
                set(&mut *entity.get_mut::<C>()?, T::of_bits(bits)?);
                Some(())
            }),
        }
    }
}

/// What a native module offers. Python passes the module in `models=[...]`.
#[derive(Clone)]
pub struct Exports {
    pub(crate) registry: Registry,
    pub(crate) fields: Vec<Field>,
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
        module.add("engine", Engine(self))
    }
}
