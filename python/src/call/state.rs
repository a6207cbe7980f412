//! The shared state, as the attributes of one object.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;

use super::columns::{fitted, guarded, make_read_only};
use super::one_agent::FieldView;
use super::{Context, undeclared, with};
use crate::errors::mistake;
use crate::numbers::Kind;
use crate::plain::Plain;
use crate::store::{PythonState, Slot};

/// The place of a name among Python's own, or among a Rust model's.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Slot(usize),
    Field(usize),
}

#[pyclass(frozen)]
pub struct State;

#[pymethods]
impl State {
    // `__getattr__` would wait for the usual look-up to raise, which takes longer than all the rest.
    fn __getattribute__(&self, py: Python, name: &str) -> PyResult<Py<PyAny>> {
        if name.starts_with("__") {
            return Err(PyAttributeError::new_err(name.to_owned()));
        }
        with(|context| match context.field_of_one_agent(name) {
            Some(field) => field.into_py_any(py),
            None => context.value(py, context.place_of(name)?),
        })
    }

    fn __setattr__(&self, py: Python, name: &str, value: Py<PyAny>) -> PyResult<()> {
        with(|context| {
            let place = context.place_of(name)?;
            if !context.system.declared.writes(name) {
                return Err(undeclared(name));
            } else if context.field_of_one_agent(name).is_some() {
                return Err(mistake(format!(
                    "it replaces the whole field `{name}` in one agent's turn\nset `me.{name}`, or one cell"
                )));
            }
            let slots = &context.system.shared.layout.slots;
            let value = match place {
                Place::Slot(own) if matches!(slots[own].1, Slot::Array(..)) => {
                    fitted(py, context.value(py, place)?, value)?
                }
                _ => value,
            };
            context.values.retain(|&(own, _)| own != place);
            context.values.push((place, value));
            Ok(())
        })
    }
}

impl Context<'_> {
    /// What stands for a name of the state, if it is a field and this is a rule for one agent.
    fn field_of_one_agent(&self, name: &str) -> Option<FieldView> {
        self.system.declared.schedule()?;
        self.system.shared.layout.field(name).map(|(slot, shape)| FieldView(slot, shape.kind()))
    }

    fn place_of(&self, name: &str) -> PyResult<Place> {
        let (slots, fields) = (&self.system.shared.layout.slots, &self.system.shared.fields);
        let field = || {
            fields.iter().position(|field| field.is_shared && field.name == name).map(Place::Field)
        };
        slots.iter().position(|(own, _)| own == name).map(Place::Slot).or_else(field).ok_or_else(
            || {
                let fields = fields.iter().filter(|field| field.is_shared).map(|field| field.name);
                let known = Vec::from_iter(slots.iter().map(|(own, _)| own.as_str()).chain(fields))
                    .join("`, `");
                PyAttributeError::new_err(format!(
                    "the state has no `{name}`, which `plan.state` would declare; it has `{known}`"
                ))
            },
        )
    }

    pub(super) fn state(&self) -> PyResult<&PythonState> {
        let state = self.data.state.first().map(|own| &**own).or(self
            .data
            .state_mut
            .first()
            .map(|own| &**own));
        state.ok_or_else(|| mistake("it uses the state, and has no parameter `state`"))
    }

    fn value(&mut self, py: Python, place: Place) -> PyResult<Py<PyAny>> {
        if let Some((_, value)) = self.values.iter().find(|&&(own, _)| own == place) {
            return Ok(value.clone_ref(py));
        }
        match place {
            Place::Field(place) => {
                let field = &self.system.shared.fields[place];
                let bits = self
                    .data
                    .fields
                    .iter_mut()
                    .flatten()
                    .find_map(|holder| (field.get)(&holder))
                    .flatten();
                field.kind.scalar(
                    py,
                    bits.ok_or_else(|| mistake(format!("`{}` cannot be read", field.name)))?,
                )
            }
            Place::Slot(number) => {
                let ((name, slot), state) =
                    (&self.system.shared.layout.slots[number], self.state()?);
                let mut value = slot.read(py, state)?;
                if let Slot::Array(..) = slot {
                    value = guarded(value.bind(py), false)?.unbind();
                }
                match slot {
                    Slot::Array(..) if !self.system.declared.writes(name) => {
                        make_read_only(value.bind(py))?
                    }
                    Slot::Value(own)
                        if !matches!(
                            state.values[*own],
                            Plain::List(_) | Plain::Tuple(_) | Plain::Table(_)
                        ) =>
                    {
                        return Ok(value);
                    }
                    _ => {}
                }
                self.values.push((place, value.clone_ref(py)));
                Ok(value)
            }
        }
    }

    pub(super) fn write_state(&mut self, py: Python) -> PyResult<()> {
        let (shared, declared) = (&self.system.shared, &self.system.declared);
        for (place, value) in std::mem::take(&mut self.values) {
            let value = value.bind(py);
            let (name, slot) = match place {
                Place::Slot(place) => &shared.layout.slots[place],
                Place::Field(place) => {
                    let field = &shared.fields[place];
                    let bits = match (field.kind, Kind::of(value)?) {
                        (Kind::Decimal, (kind, bits)) => Some(kind.decimal(bits).to_bits()),
                        (wanted, (kind, bits)) => (kind == wanted).then_some(bits),
                    };
                    let mut holders = self.data.fields.iter_mut().flatten();
                    let written = holders.find_map(|mut holder| (field.set)(&mut holder, bits?));
                    written
                        .ok_or_else(|| mistake(format!("`{}` cannot be {value}", field.name)))?;
                    continue;
                }
            };
            match (slot, self.data.state_mut.first_mut().filter(|_| declared.writes(name))) {
                (Slot::Value(place), Some(state)) => state.values[*place] = Plain::to_keep(value)?,
                (Slot::Array(place, shape), Some(state)) => {
                    state.arrays[*place] = shape.layer(value)?
                }
                (Slot::Value(place), None) => {
                    let is_same = Plain::to_keep(value)? == self.state()?.values[*place];
                    is_same.then_some(()).ok_or_else(|| undeclared(name))?;
                }
                (Slot::Array(place, shape), None) => {
                    let (now, before) = (shape.layer(value)?, &self.state()?.arrays[*place]);
                    let mut both = now.values().iter().zip(before.values());
                    let is_same = both.all(|(now, before)| now.to_bits() == before.to_bits());
                    is_same.then_some(()).ok_or_else(|| undeclared(name))?;
                }
            }
        }
        Ok(())
    }
}
