//! An agent's columns and the fields under it, as attributes.
//!
//! Each name is a descriptor on the class, which Python finds faster than it could call `__getattr__`. The
//! class serves every model, so a descriptor looks its name up in the model that is running.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyAttributeError, PyIndexError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use spinney::prelude::*;

use super::me::PythonMe;
use super::turns::{Actor, LOOP, Turn, with_turn};
use crate::call::draws::agent_id;
use crate::call::{Context, with_running};
use crate::errors::mistake;
use crate::layout::Home;
use crate::numbers::Kind;
use crate::store::{Column, Slot};

/// An agent, for as long as one call of a rule.
#[pyclass(frozen, subclass, module = "spinney")]
pub struct Agent {
    /// The serial of its turn, its entity and its id. A `me` that nobody has kept is given the next ones.
    identity: [AtomicU64; 3],
    /// The short way to it, if it was found in continuous space.
    pub offset: Option<DVec2>,
    /// That of the link to it, if it was found along one.
    pub weight: Option<f64>,
}

/// Where the value of an attribute is kept.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// The place of one of Python's columns.
    Column(usize),
    /// The place of a number of a Rust model.
    Exported(usize),
    /// The place among the state's names of an array that lies under the agents.
    Field(usize),
}

impl Agent {
    #[inline]
    pub fn new(serial: u64, entity: Entity, id: AgentId) -> Self {
        let identity = [serial, entity.to_bits(), id.get()].map(AtomicU64::new);
        Self { identity, offset: None, weight: None }
    }

    /// Makes this the handle of another agent. Python must have no reference to it.
    #[inline]
    pub fn take_over(&self, other: Self) {
        for (own, new) in self.identity.iter().zip(other.identity) {
            own.store(new.into_inner(), Relaxed);
        }
    }

    #[inline]
    pub fn serial(&self) -> u64 {
        self.identity[0].load(Relaxed)
    }

    #[inline]
    pub fn entity(&self) -> Entity {
        Entity::from_bits(self.identity[1].load(Relaxed))
    }

    #[inline]
    pub fn agent_id(&self) -> AgentId {
        agent_id(self.identity[2].load(Relaxed) as i64).expect("it was an id")
    }

    /// Its cell, or its place in continuous space.
    fn whereabouts(&self, context: &Context, turn: &Turn) -> PyResult<DVec2> {
        let is_in_space = matches!(context.system.shared.layout.home, Home::Space(_));
        either!(&turn.actor, me => match (self.entity() == turn.entity, is_in_space) {
            (true, true) => Ok(me.place()),
            (true, false) => Ok(me.cell().as_dvec2()),
            (false, true) => Ok(me.place_of(me.find(self.agent_id()).ok_or_else(|| self.gone())?)),
            (false, false) => Ok(me.cell_of(me.find(self.agent_id()).ok_or_else(|| self.gone())?).as_dvec2()),
        })
    }

    pub fn gone(&self) -> PyErr {
        mistake(format!(
            "it used agent {}, which has died or is the one that acts",
            self.agent_id()
        ))
    }

    fn coordinates<T>(&self, give: impl FnOnce(Kind, [u64; 2]) -> PyResult<T>) -> PyResult<T> {
        with_turn(self.serial(), |context, turn| {
            let place = self.whereabouts(context, turn)?.to_array();
            match context.system.shared.layout.home {
                Home::Space(_) => give(Kind::Decimal, place.map(f64::to_bits)),
                _ => give(Kind::Whole, place.map(|own| own as i64 as u64)),
            }
        })
    }
}

#[pymethods]
impl Agent {
    #[getter]
    fn id(&self) -> PyResult<u64> {
        with_turn(self.serial(), |_, _| Ok(self.agent_id().get()))
    }

    #[getter]
    fn x(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.coordinates(|kind, [x, _]| kind.scalar(py, x))
    }

    #[getter]
    fn y(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.coordinates(|kind, [_, y]| kind.scalar(py, y))
    }

    #[getter]
    fn place(&self, py: Python) -> PyResult<(Py<PyAny>, Py<PyAny>)> {
        self.coordinates(|kind, [x, y]| Ok((kind.scalar(py, x)?, kind.scalar(py, y)?)))
    }

    #[getter]
    fn heading(&self) -> PyResult<(f64, f64)> {
        with_turn(self.serial(), |_, turn| {
            either!(&turn.actor, me => match self.entity() == turn.entity {
                true => Ok(me.heading().into()),
                false => Ok(me.heading_of(me.find(self.agent_id()).ok_or_else(|| self.gone())?).into()),
            })
        })
    }

    #[getter]
    fn offset(&self) -> PyResult<(f64, f64)> {
        let lacking =
            || PyAttributeError::new_err("only one that is found by a radius has `offset`");
        with_turn(self.serial(), |_, _| self.offset.map(Into::into).ok_or_else(lacking))
    }

    #[getter]
    fn link_weight(&self) -> PyResult<f64> {
        let lacking = || PyAttributeError::new_err("only a linked node has `link_weight`");
        with_turn(self.serial(), |_, _| self.weight.ok_or_else(lacking))
    }

    fn __eq__(&self, other: &Bound<PyAny>) -> bool {
        other.cast::<Self>().is_ok_and(|other| other.get().agent_id() == self.agent_id())
    }

    fn __hash__(&self) -> u64 {
        self.agent_id().get()
    }

    fn __repr__(&self) -> String {
        format!("<agent {}>", self.agent_id())
    }
}

#[pyclass(frozen)]
struct Attribute {
    name: String,
    /// The last loop that looked for a column of this name, as in its serials, and the place that it found.
    found: AtomicU64,
}

impl Attribute {
    /// Its column, if the sheet has all that there is to know of it. Anything else, and any mistake, is
    /// left to [`Agent::attribute`] and [`Agent::set_attribute`].
    #[inline(always)]
    fn plain_column<'a>(
        &self,
        agent: &Agent,
        context: &Context<'a>,
        turn: &Turn,
    ) -> Option<&'a Column> {
        if turn.serial != agent.serial() || matches!(turn.actor, Actor::AtOnce(_)) {
            return None;
        }
        let mut found = self.found.load(Relaxed);
        if found & LOOP != turn.serial & LOOP {
            found = turn.serial & LOOP | self.look_up(context);
            self.found.store(found, Relaxed);
        }
        context.system.shared.layout.columns.get((found & !LOOP) as usize)
    }

    #[cold]
    fn look_up(&self, context: &Context) -> u64 {
        let place = context.own_column(&self.name).map(|column| column.place);
        let place = place.filter(|&place| Some(place) != context.system.shared.layout.kind_place);
        place.map_or(!LOOP, |place| place as u64)
    }
}

#[pymethods]
impl Attribute {
    fn __get__(
        this: &Bound<Self>,
        agent: &Bound<PyAny>,
        _class: &Bound<PyAny>,
    ) -> PyResult<Py<PyAny>> {
        let (py, Ok(agent)) = (this.py(), agent.cast::<Agent>()) else {
            return this.into_py_any(this.py());
        };
        let (this, agent) = (this.get(), agent.get());
        let value = with_running(|context, turn| {
            let column = this.plain_column(agent, context, turn?)?;
            column.to_python(py, context.sheet.value(agent.entity(), column)?).ok()
        });
        value.flatten().map_or_else(|| agent.attribute(py, &this.name), Ok)
    }

    fn __set__(&self, agent: &Bound<Agent>, value: &Bound<PyAny>) -> PyResult<()> {
        let agent = agent.get();
        let written = with_running(|context, turn| {
            let column = self.plain_column(agent, context, turn?)?;
            context.sheet.put_plainly(agent.entity(), column, column.fit(value).ok()?)
        });
        written.flatten().map_or_else(|| agent.set_attribute(&self.name, value), Ok)
    }
}

impl Agent {
    #[inline(never)]
    fn attribute(&self, py: Python, name: &str) -> PyResult<Py<PyAny>> {
        with_turn(self.serial(), |context, turn| match context.system.shared.layout.vector(name) {
            None => self.read(py, (context.target(name)?, name), context, turn),
            Some(parts) => {
                let items = parts.iter().map(|part| {
                    self.read(py, ((Target::Column(part.place), part.kind), name), context, turn)
                });
                PyTuple::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_py_any(py)
            }
        })
    }

    #[inline(never)]
    fn set_attribute(&self, name: &str, value: &Bound<PyAny>) -> PyResult<()> {
        with_turn(self.serial(), |context, turn| {
            let layout = &context.system.shared.layout;
            if context.own_column(name).is_none() && layout.vector(name).is_none() {
                let (target, kind) = context.target(name)?;
                return self.write(context, turn, (name, target), kind.fit(name, value)?);
            }
            layout.spread((name, value), |place, bits| {
                self.write(context, turn, (name, Target::Column(place)), bits)
            })
        })
    }

    #[inline(always)]
    fn read(
        &self,
        py: Python,
        ((target, kind), name): ((Target, Kind), &str),
        context: &mut Context,
        turn: &Turn,
    ) -> PyResult<Py<PyAny>> {
        let is_this = |&&(own, written, _): &&_| (own, written) == (self.entity(), target);
        let bits = match (target, turn.waiting.iter().rfind(is_this)) {
            (_, Some(&(.., bits))) => bits,
            (Target::Field(slot), _) => {
                let cell = context.cell_under(self.whereabouts(context, turn)?);
                kind.of_decimal(context.field_layer(slot)?[cell])
            }
            _ => context.take(self.entity(), target)?.ok_or_else(|| context.lacks(self, name))?,
        };
        match target {
            Target::Column(place) => {
                context.system.shared.layout.columns[place].to_python(py, bits)
            }
            _ => kind.scalar(py, bits),
        }
    }

    #[inline(always)]
    fn write(
        &self,
        context: &mut Context,
        turn: &mut Turn,
        (name, target): (&str, Target),
        bits: u64,
    ) -> PyResult<()> {
        if let Target::Field(slot) = target {
            turn.in_turn("changes a field")?;
            let cell = context.cell_under(self.whereabouts(context, turn)?);
            return context.set_field(slot, cell, context.target(name)?.1.decimal(bits));
        } else if Some(target) == context.system.shared.layout.kind_place.map(Target::Column) {
            turn.in_turn("changes its kind")?;
        }
        context.take(self.entity(), target)?.ok_or_else(|| context.lacks(self, name))?;
        if self.entity() == turn.entity && matches!(turn.actor, Actor::AtOnce(_)) {
            turn.waiting.push((self.entity(), target, bits));
            return Ok(());
        }
        let may_be_dead = context.sheet.has_removals && self.entity() != turn.entity;
        let me = turn.in_turn("changes another agent")?;
        if may_be_dead && me.find(self.agent_id()).is_none() {
            return Err(self.gone());
        }
        context.put(self.entity(), target, bits)
    }
}

/// Lets agents have an attribute, and says whether they could: its name must not be one of their own.
pub fn add_attribute(py: Python, name: &str) -> PyResult<bool> {
    match py.get_type::<PythonMe>().getattr_opt(name)? {
        Some(known) => Ok(known.is_instance_of::<Attribute>()),
        None => {
            let attribute = Attribute { name: name.to_owned(), found: LOOP.into() };
            py.get_type::<Agent>().setattr(name, attribute).map(|()| true)
        }
    }
}

/// What a rule for one agent gets for an array of the state that lies under the agents. It reads and
/// writes the cells themselves, so that it agrees with the agents' attributes.
#[pyclass(frozen, name = "Field", module = "spinney", mapping)]
pub struct FieldView(pub usize, pub Kind);

impl FieldView {
    fn at<T>(
        &self,
        index: &Bound<PyAny>,
        work: impl FnOnce(&mut Context, &mut Turn, IVec2) -> PyResult<T>,
    ) -> PyResult<T> {
        let (y, x): (i32, i32) = index.extract().map_err(|_| whole_field())?;
        let serial = with_running(|_, turn| Some(turn?.serial)).flatten();
        with_turn(serial.unwrap_or(u64::MAX), |context, turn| {
            let cell = context
                .system
                .shared
                .layout
                .home
                .edges()
                .and_then(|edges| edges.locate(ivec2(x, y)));
            let past = || PyIndexError::new_err(format!("the cell [{y}, {x}] is past a wall"));
            work(context, turn, cell.ok_or_else(past)?)
        })
    }
}

fn whole_field() -> PyErr {
    PyTypeError::new_err(
        "in a rule for one agent, a field has one cell at a time, by `[y, x]`\n\
         for all of it, use a system that does not take `me`",
    )
}

#[pymethods]
impl FieldView {
    // Python and NumPy would otherwise take it for one object, which is true and equals nothing.
    #[pyo3(signature = (*_arguments, **_options))]
    fn __array__(
        &self,
        _arguments: &Bound<PyAny>,
        _options: Option<&Bound<PyAny>>,
    ) -> PyResult<()> {
        Err(whole_field())
    }

    fn __bool__(&self) -> PyResult<bool> {
        Err(whole_field())
    }

    fn __eq__(&self, _other: &Bound<PyAny>) -> PyResult<bool> {
        Err(whole_field())
    }

    fn __getitem__(&self, index: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        self.at(index, |context, _, cell| {
            self.1.scalar(index.py(), self.1.of_decimal(context.field_layer(self.0)?[cell]))
        })
    }

    fn __setitem__(&self, index: &Bound<PyAny>, value: &Bound<PyAny>) -> PyResult<()> {
        self.at(index, |context, turn, cell| {
            turn.in_turn("changes a field")?;
            let name = &context.system.shared.layout.slots[self.0].0;
            context.set_field(self.0, cell, self.1.decimal(self.1.fit(name, value)?))
        })
    }
}

impl Context<'_> {
    #[inline(always)]
    pub(super) fn target(&self, name: &str) -> PyResult<(Target, Kind)> {
        let shared = &self.system.shared;
        if let Some(column) = self.own_column(name) {
            return Ok((Target::Column(column.place), column.kind));
        }
        let exported = shared.fields.iter().position(|own| own.name == name && !own.is_shared);
        if let Some(place) = exported {
            return Ok((Target::Exported(place), shared.fields[place].kind));
        }
        let (slot, shape) = shared.layout.field(name).ok_or_else(|| {
            PyAttributeError::new_err(format!(
                "agents have no column `{name}`, and no array of that name has the shape of the board, \
                 which is `(height, width)`"
            ))
        })?;
        Ok((Target::Field(slot), shape.kind()))
    }

    /// An agent's value, unless it has none.
    #[inline(always)]
    pub(super) fn take(&mut self, agent: Entity, target: Target) -> PyResult<Option<u64>> {
        let shared = &self.system.shared;
        Ok(match target {
            Target::Column(place) => self.sheet.value(agent, &shared.layout.columns[place]),
            Target::Exported(place) => {
                let holder = self.data.fields.first_mut().and_then(|all| all.get_mut(agent).ok());
                holder.and_then(|holder| (shared.fields[place].get)(&holder)).flatten()
            }
            Target::Field(slot) => {
                let name = &shared.layout.slots[slot].0;
                return Err(mistake(format!("`{name}` is a field, and only columns serve there")));
            }
        })
    }

    #[inline(always)]
    pub(super) fn put(&mut self, agent: Entity, target: Target, bits: u64) -> PyResult<()> {
        let shared = &self.system.shared;
        let written = match target {
            Target::Column(place) => {
                self.sheet.put(&shared.layout, agent, place, bits);
                Some(())
            }
            Target::Exported(place) => {
                let holder = self.data.fields.first_mut().and_then(|all| all.get_mut(agent).ok());
                holder.and_then(|mut holder| (shared.fields[place].set)(&mut holder, bits))
            }
            Target::Field(_) => None,
        };
        written.ok_or_else(|| mistake(format!("{} does not fit in that column", bits as i64)))
    }

    #[cold]
    fn lacks(&self, agent: &Agent, name: &str) -> PyErr {
        let kind = self.system.shared.layout.kind_name(self.sheet.kind(agent.entity()));
        let among = kind.map_or(String::new(), |kind| format!(", one of the {kind},"));
        PyAttributeError::new_err(format!("agent {}{among} has no `{name}`", agent.agent_id()))
    }

    pub(super) fn cell_under(&self, place: DVec2) -> IVec2 {
        match self.system.shared.layout.home {
            Home::Space(region) => region.cell(place),
            _ => place.as_ivec2(),
        }
    }

    pub(super) fn field_layer(&self, slot: usize) -> PyResult<&Layer<f64>> {
        match self.system.shared.layout.slots[slot].1 {
            Slot::Array(place, _) => Ok(&self.state()?.arrays[place]),
            Slot::Value(_) => Err(mistake("it took a value of the state for a field")),
        }
    }

    fn set_field(&mut self, slot: usize, cell: IVec2, value: f64) -> PyResult<()> {
        let (name, slot) = &self.system.shared.layout.slots[slot];
        let (Slot::Array(place, shape), Some(state)) = (slot, self.data.state_mut.first_mut())
        else {
            return Err(crate::call::undeclared(name));
        };
        state.arrays[*place][cell] = shape.stored(name, value)?;
        Ok(())
    }
}
