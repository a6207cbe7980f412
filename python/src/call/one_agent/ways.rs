//! Where an agent could go, and how it goes there.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use spinney::prelude::*;

use super::attributes::{Agent, Target};
use super::searches::Within;
use super::turns::Turn;
use crate::call::Context;
use crate::call::draws::agent_id;
use crate::errors::mistake;
use crate::layout::Home;

/// Somewhere to go.
#[derive(Clone, Copy)]
pub enum Destination {
    Cell(IVec2),
    Point(DVec2),
    Node(AgentId),
}

impl Destination {
    pub fn of(place: &Bound<PyAny>, home: Home) -> PyResult<Self> {
        let refuse =
            |wanted| PyTypeError::new_err(format!("`{place}` is no place here\ngive {wanted}"));
        match home {
            Home::Grid(..) | Home::Unknown => {
                let cell = place
                    .extract::<(i32, i32)>()
                    .or_else(|_| place.extract::<[i32; 2]>().map(Into::into));
                cell.map(|cell| Self::Cell(cell.into()))
                    .map_err(|_| refuse("`(x, y)`, in whole numbers"))
            }
            Home::Space(_) => place
                .extract::<[f64; 2]>()
                .map(|own| Self::Point(own.into()))
                .map_err(|_| refuse("`(x, y)`")),
            Home::Elsewhere => match place.cast::<Agent>() {
                Ok(node) => Ok(Self::Node(node.get().agent_id())),
                Err(_) => agent_id(place.extract().map_err(|_| refuse("a node or its id"))?)
                    .map(Self::Node),
            },
        }
    }
}

/// Evaluates `$body` with `$place` as whichever type a destination has.
macro_rules! at {
    ($destination:expr, $place:ident => $body:expr) => {
        match $destination {
            $crate::call::one_agent::ways::Destination::Cell($place) => $body,
            $crate::call::one_agent::ways::Destination::Point($place) => $body,
            $crate::call::one_agent::ways::Destination::Node($place) => $body,
        }
    };
}
pub(super) use at;

impl Turn<'_, '_> {
    /// One of the cells within reach that are free, or else that are no walls.
    #[inline(always)]
    pub(super) fn draw_cell(
        &mut self,
        within: Within,
        must_be_free: bool,
    ) -> PyResult<Option<IVec2>> {
        Ok(either!(&mut self.actor, me => match (within, must_be_free) {
            (Within::Anywhere, true) => me.free_cell(Anywhere),
            (Within::Anywhere, false) => me.random_cell(Anywhere),
            // The commonest step is compiled for its radius.
            (Within::Cells(Moore(1)), false) => me.random_cell(Moore(1)),
            (within, true) => me.free_cell(within.cells()?),
            (within, false) => me.random_cell(within.cells()?),
        }))
    }
}

impl Context<'_> {
    pub(super) fn home(&self) -> Home {
        self.system.shared.layout.home
    }

    /// The array of the state that has this name and lies under the agents.
    pub(super) fn field_named(&self, name: &str) -> PyResult<&Layer<f64>> {
        match self.target(name)? {
            (Target::Field(slot), _) => self.field_layer(slot),
            _ => Err(mistake(format!("`{name}` is a column, and not a field"))),
        }
    }

    /// As [`Layer::slope`]. The state's arrays are kept with walls, whatever the region has.
    pub(super) fn slope(&self, name: &str, place: DVec2) -> PyResult<DVec2> {
        let (field, cell) = (self.field_named(name)?, self.cell_under(place));
        let edges = self.home().edges().unwrap_or(field.edges());
        let along = |step: IVec2| {
            let sides = [cell - step, cell + step].map(|side| edges.locate(side));
            let [before, after] = sides.map(|side| field[side.unwrap_or(cell)]);
            (after - before) / sides.iter().flatten().count().max(1) as f64
        };
        Ok(dvec2(along(IVec2::X), along(IVec2::Y)))
    }

    pub(super) fn step_towards(
        &self,
        turn: &mut Turn,
        goal: &Bound<PyAny>,
        reach: &Bound<PyAny>,
    ) -> PyResult<Py<PyAny>> {
        let (py, serial) = (goal.py(), turn.serial);
        either!(&mut turn.actor, me => match Destination::of(goal, self.home())? {
            Destination::Cell(cell) => {
                let near = Within::of(reach, self.home())?.cells()?;
                me.step_towards((cell, near)).map(<(i32, i32)>::from).into_py_any(py)
            }
            Destination::Node(node) => {
                me.step_towards(node).map(|link| Agent::found(link, link.agent, serial)).into_py_any(py)
            }
            Destination::Point(_) => Err(mistake("paths are on a grid or a network")),
        })
    }
}
