//! Agents' columns, out to Python and back.

use pyo3::exceptions::PyAttributeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use spinney::prelude::*;

use super::{Context, undeclared};
use crate::errors::mistake;
use crate::fields::Field;
use crate::numbers::Kind;
use crate::store::{Column, PythonColumns};

pub(super) fn make_read_only(array: &Bound<PyAny>) -> PyResult<()> {
    array.call_method1(intern!(array.py(), "setflags"), (false,)).map(drop)
}

/// An array as a system gets it. `is_column` says that it has a value for each agent.
pub(super) fn guarded<'py>(
    array: &Bound<'py, PyAny>,
    is_column: bool,
) -> PyResult<Bound<'py, PyAny>> {
    static GUARDED: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    GUARDED.import(array.py(), "spinney._columns", "guarded")?.call1((array, is_column))
}

/// `values` as a new array like `old`, which a rule may still be holding.
pub(super) fn fitted(py: Python, old: Py<PyAny>, values: Py<PyAny>) -> PyResult<Py<PyAny>> {
    if old.is(&values) {
        return Ok(old);
    }
    let arrays = py.import(intern!(py, "spinney._arrays"))?;
    Ok(arrays.call_method1(intern!(py, "fitted"), (old, values))?.unbind())
}

/// A column that Python has been given.
pub(super) struct Lent {
    name: String,
    array: Py<PyAny>,
    /// Its values, if they must stay so. `numpy.add.at` and the like write to read-only arrays too.
    fixed: Option<(Kind, Vec<u64>)>,
}

impl<'a> Context<'a> {
    pub(super) fn own_column(&self, name: &str) -> Option<&'a Column> {
        self.system.shared.layout.columns.iter().find(|column| column.name == name)
    }

    fn field(&self, name: &str) -> Option<&'a Field> {
        self.system.shared.fields.iter().find(|field| field.name == name && !field.is_shared)
    }

    pub(super) fn row_of(&self, agent: Entity) -> PythonColumns {
        self.data.columns_of(agent).cloned().unwrap_or_default()
    }

    pub(super) fn count(&self) -> PyResult<usize> {
        let no_agents = || mistake("it uses the agents, and has no parameter `agents`");
        self.data.ids.first().map(|_| self.order.agents.len()).ok_or_else(no_agents)
    }

    fn gather(&mut self, name: &str) -> PyResult<(Kind, Option<Vec<u64>>)> {
        let (order, axis) = (self.order, usize::from(name.ends_with('y')));
        if let Some(column) = self.own_column(name) {
            let layout = &self.system.shared.layout;
            let read = |(agent, row)| Some((agent, layout.value(column.place, row)?));
            let values = match (self.data.rows.first(), self.data.rows_mut.first()) {
                (Some(rows), _) => order.gather(rows.iter().filter_map(read)),
                (_, rows) => rows.and_then(|rows| order.gather(rows.iter().filter_map(read))),
            };
            return Ok((column.kind, values));
        } else if let Some((field, query)) = self.field(name).zip(self.data.fields.first_mut()) {
            let values =
                order.agents.iter().map(|&(_, agent)| (field.get)(&query.get_mut(agent).ok()?)?);
            return Ok((field.kind, values.collect()));
        }
        let (cells, points) = (&self.data.cells[0], &self.data.points[0]);
        let of_points = |read: fn(&Point) -> DVec2| {
            (
                Kind::Decimal,
                order.gather(
                    points.iter().map(|(agent, point)| (agent, read(point)[axis].to_bits())),
                ),
            )
        };
        Ok(match name {
            "id" => (Kind::Whole, Some(order.agents.iter().map(|(id, _)| id.get()).collect())),
            "x" | "y" if points.is_empty() => (
                Kind::Whole,
                order.gather(cells.iter().map(|(agent, own)| (agent, own.cell()[axis] as u64))),
            ),
            "x" | "y" => of_points(Point::place),
            "heading_x" | "heading_y" => of_points(Point::heading),
            "node" if !self.data.travellers[0].is_empty() => {
                let node = |&(id, agent): &(AgentId, Entity)| {
                    self.data.travellers[0].get(agent).map_or(id, |(_, own)| own.node()).get()
                };
                (Kind::Whole, Some(order.agents.iter().map(node).collect()))
            }
            _ => {
                let shared = &self.system.shared;
                let fields =
                    shared.fields.iter().filter(|field| !field.is_shared).map(|field| field.name);
                let own = shared.layout.columns.iter().map(|column| column.name.as_str());
                let known =
                    Vec::from_iter(["id"].into_iter().chain(own).chain(fields)).join("`, `");
                return Err(PyAttributeError::new_err(format!(
                    "agents have no column `{name}`; they have `{known}`, and any of `x`, `y`, \
                     `heading_x`, `heading_y` and `node` that their space gives them"
                )));
            }
        })
    }

    pub(super) fn column(&mut self, py: Python, name: &str) -> PyResult<Py<PyAny>> {
        self.count()?;
        if self.system.declared.is_setup && self.order.agents.is_empty() && !self.births.is_empty()
        {
            return Err(mistake(format!(
                "it uses `{name}` before its agents are born, which is when it ends\n\
                 give their columns to `spawn`, or set them in a second `plan.setup`"
            )));
        } else if let Some(lent) = self.columns.iter().find(|lent| lent.name == name) {
            return Ok(lent.array.clone_ref(py));
        }
        let (kind, values) = self.gather(name)?;
        let values = values.ok_or_else(|| {
            let kinds = self.own_column(name).and_then(|column| column.kinds);
            let kind =
                kinds.and_then(|all| self.system.shared.layout.kind_name(all.ilog2().into()));
            let help =
                kind.map(|kind| format!("\nname the parameter `{kind}` in place of `agents`"));
            mistake(format!("not every agent has `{name}`{}", help.unwrap_or_default()))
        })?;
        let is_written = self.system.declared.writes(name);
        let is_models = self.own_column(name).is_some() || self.field(name).is_some();
        let fixed = (is_models && !is_written).then(|| (kind, values.clone()));
        let array = guarded(&kind.array(py, values), true)?;
        if !is_written {
            make_read_only(&array)?;
        }
        self.columns.push(Lent { name: name.to_owned(), array: array.clone().unbind(), fixed });
        Ok(array.unbind())
    }

    pub(super) fn set_column(&mut self, py: Python, name: &str, values: Py<PyAny>) -> PyResult<()> {
        let old = self.column(py, name)?;
        if self.own_column(name).is_none() && self.field(name).is_none() {
            return Err(mistake(format!("`{name}` is read-only\nagents move by `agents.propose`")));
        } else if !self.system.declared.writes(name) {
            return Err(undeclared(name));
        }
        let new = fitted(py, old, values)?;
        let lent = self.columns.iter_mut().find(|lent| lent.name == name);
        lent.into_iter().for_each(|lent| lent.array = new.clone_ref(py));
        Ok(())
    }

    pub(super) fn write_columns(&mut self, py: Python) -> PyResult<()> {
        let order = self.order;
        for Lent { name, array, fixed } in std::mem::take(&mut self.columns) {
            if fixed.is_some_and(|(kind, before)| kind.bits(array.bind(py)).ok() != Some(before)) {
                return Err(undeclared(&name));
            } else if !self.system.declared.writes(&name) {
                continue;
            }
            let values = |kind: Kind| {
                let values = kind
                    .bits(array.bind(py))
                    .ok()
                    .filter(|values| values.len() == order.agents.len());
                values
                    .ok_or_else(|| mistake(format!("it changed the shape or the type of `{name}`")))
            };
            if let Some((column, rows)) = self.own_column(&name).zip(self.data.rows_mut.first_mut())
            {
                let values = values(column.kind)?;
                rows.iter_mut()
                    .filter(|&(agent, _)| order.has(agent))
                    .for_each(|(agent, mut row)| column.set(&mut row, values[order.row(agent)]));
            } else if let Some((field, query)) = self.field(&name).zip(self.data.fields.first_mut())
            {
                for (&(id, agent), bits) in order.agents.iter().zip(values(field.kind)?) {
                    let written = query
                        .get_mut(agent)
                        .ok()
                        .and_then(|mut agent| (field.set)(&mut agent, bits));
                    written.ok_or_else(|| {
                        mistake(format!("`{name}` of agent {id} cannot be {}", bits as i64))
                    })?;
                }
            }
        }
        Ok(())
    }
}
