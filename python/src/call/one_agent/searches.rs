//! Finds the agents near one, with no loop in Python.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use spinney::each::{Found, Other, Reach};
use spinney::network::Link;
use spinney::prelude::*;
use spinney::space::Neighbour;

use super::attributes::Agent;
use super::planes::Tests;
use super::turns::{Actor, Turn};
use crate::call::Context;
use crate::layout::Home;

/// Who or which cells count as near.
#[derive(Clone, Copy)]
pub enum Within {
    Cells(Neighbourhood),
    /// With the most steps of a line.
    Lines(Neighbourhood, u32),
    Radius(f64),
    Here,
    Linked,
    Anywhere,
}

impl Within {
    #[inline(always)]
    pub fn of(reach: &Bound<PyAny>, home: Home) -> PyResult<Self> {
        let unknown = || {
            PyTypeError::new_err(format!(
                "`{reach}` does not say who is near here\n\
                 give a number of steps or a list of offsets on a grid, a radius in continuous space, \
                 or one of 'here', 'linked' and 'anywhere'"
            ))
        };
        if let Ok(word) = reach.cast::<PyString>() {
            return match word.to_str()? {
                "here" => Ok(Self::Here),
                "linked" => Ok(Self::Linked),
                "anywhere" => Ok(Self::Anywhere),
                _ => Err(unknown()),
            };
        }
        let around = match home {
            Home::Space(_) => return reach.extract().map(Self::Radius).map_err(|_| unknown()),
            Home::Grid(_, around) => around,
            Home::Unknown => Moore,
            Home::Elsewhere => return Err(unknown()),
        };
        if let Ok(radius) = reach.extract() {
            return Ok(Self::Cells(around(radius)));
        }
        let offsets: Vec<[i32; 2]> = reach.extract().map_err(|_| unknown())?;
        Ok(Self::Cells(Neighbourhood::of(offsets.into_iter().map(IVec2::from))))
    }

    /// The lines of sight that are so many steps long, or that have a list of offsets as their steps.
    fn lines(reach: &Bound<PyAny>, home: Home) -> PyResult<Self> {
        let beside = Self::of(&1u8.into_pyobject(reach.py())?.into_any(), home)?.cells()?;
        Ok(match (reach.extract(), Self::of(reach, home)?) {
            (Ok(steps), _) => Self::Lines(beside, steps),
            (_, Self::Anywhere) => Self::Lines(beside, u32::MAX),
            (_, within) => Self::Lines(within.cells()?, u32::MAX),
        })
    }

    pub fn cells(self) -> PyResult<Neighbourhood> {
        match self {
            Self::Cells(near) => Ok(near),
            _ => Err(PyTypeError::new_err(
                "that takes a number of steps or a list of offsets, on a grid\n\
                 elsewhere, give `me.move_to` a point or a node",
            )),
        }
    }
}

/// What is wanted of those that a search finds.
#[derive(Clone, Copy)]
pub enum Wanted {
    Count,
    One,
    All,
}

#[derive(IntoPyObject)]
pub enum Findings {
    Count(usize),
    One(Option<Agent>),
    All(Vec<Agent>),
}

impl Findings {
    pub fn into_agent(self) -> Option<Agent> {
        if let Self::One(agent) = self { agent } else { None }
    }

    pub fn into_agents(self) -> Vec<Agent> {
        match self {
            Self::Count(_) => Vec::new(),
            Self::One(agent) => Vec::from_iter(agent),
            Self::All(all) => all,
        }
    }
}

/// What Python is told of one that has been found, beside its entity.
pub trait Described: Found {
    fn describe(self) -> (AgentId, Option<DVec2>, Option<f64>);
}

impl Described for Other<'_> {
    fn describe(self) -> (AgentId, Option<DVec2>, Option<f64>) {
        (self.id, None, None)
    }
}

impl Described for Neighbour {
    fn describe(self) -> (AgentId, Option<DVec2>, Option<f64>) {
        (self.id, Some(self.offset), None)
    }
}

impl Described for Link {
    fn describe(self) -> (AgentId, Option<DVec2>, Option<f64>) {
        (self.id, None, Some(self.weight))
    }
}

impl Agent {
    /// The handle of one that has been found in the turn with this serial.
    #[inline]
    pub fn found(found: impl Described, entity: Entity, serial: u64) -> Self {
        let (id, offset, weight) = found.describe();
        let mut agent = Self::new(serial, entity, id);
        (agent.offset, agent.weight) = (offset, weight);
        agent
    }
}

/// A search with no test draws as Rust's does with no `filter`.
fn search<'a, M, R: Reach<Found<'a>: Described>>(
    me: &mut Me<'a, Entity, M>,
    (reach, test): (R, Option<impl Fn(Entity) -> bool>),
    (wanted, serial): (Wanted, u64),
) -> Findings {
    let agent = |me: &Me<'a, Entity, M>, found| Agent::found(found, me.get(found), serial);
    let near = me.near(reach);
    match wanted {
        Wanted::Count => Findings::Count(match test {
            None => near.count(),
            Some(test) => near.filter(test).count(),
        }),
        Wanted::One => {
            let found = match test {
                None => near.pick(),
                Some(test) => near.filter(test).pick(),
            };
            Findings::One(found.map(|found| agent(me, found)))
        }
        Wanted::All => {
            let all = match test {
                None => near.into_iter(),
                Some(test) => near.filter(test).into_iter(),
            };
            Findings::All(all.map(|found| agent(me, found)).collect())
        }
    }
}

impl Context<'_> {
    /// How many pass the tests on some cells, if there is a plane that knows or room for one.
    fn count_on_a_plane(
        &mut self,
        turn: &mut Turn,
        near: Neighbourhood,
        tests: &Tests,
    ) -> Option<usize> {
        let layout = &self.system.shared.layout;
        let edges = layout.home.edges().filter(|edges| edges.area().is_some());
        let edges =
            edges.filter(|_| !(layout.shares_cells || tests.is_empty() || turn.has_died))?;
        let (sheet, cell) = (&mut self.sheet, either!(&turn.actor, me => me.cell()));
        if sheet.planes.get(tests).is_none() && sheet.planes.has_room() {
            let mut all = vec![(turn.entity, cell)];
            either!(&mut turn.actor, me => {
                let others = me.near(Anywhere).into_iter();
                all.extend(others.map(|other| (me.get(other), me.cell_of(other))));
            });
            let tested = |(agent, cell)| (agent, cell, sheet.passes(layout, agent, tests));
            let all = all.into_iter().map(tested).collect();
            sheet.planes.add(tests.clone(), edges, all);
        }
        Some(sheet.planes.get(tests)?.count_near(cell, near) as usize)
    }

    /// Picks one with no test.
    #[inline(always)]
    pub(super) fn pick_near(
        &mut self,
        turn: &mut Turn,
        reach: &Bound<PyAny>,
    ) -> PyResult<Option<Agent>> {
        let (Within::Here, Actor::InTurn(me)) = (Within::of(reach, self.home())?, &mut turn.actor)
        else {
            return Ok(self.search(turn, (reach, None), Wanted::One)?.into_agent());
        };
        Ok(me.near(Here).pick().map(|found| Agent::found(found, me.get(found), turn.serial)))
    }

    /// `options` may have `kind`, `sight`, and the value of any column.
    pub(super) fn search(
        &mut self,
        turn: &mut Turn,
        (reach, options): (&Bound<PyAny>, Option<&Bound<PyDict>>),
        wanted: Wanted,
    ) -> PyResult<Findings> {
        let layout = &self.system.shared.layout;
        let (mut within, mut tests) = (Within::of(reach, layout.home)?, Tests::new());
        for (name, value) in options.into_iter().flatten() {
            match name.cast::<PyString>()?.to_str()? {
                "sight" if value.is_truthy()? => within = Within::lines(reach, layout.home)?,
                "sight" => {}
                name if value.is_callable() => {
                    return Err(PyTypeError::new_err(format!(
                        "a search can only test that `{name}` equals a value\nfor any other test, loop over `me.near`"
                    )));
                }
                name => layout.spread((name, &value), |place, bits| {
                    tests.push((place, bits));
                    Ok(())
                })?,
            }
        }
        if let (Within::Cells(near), Wanted::Count | Wanted::One) = (within, wanted) {
            match (self.count_on_a_plane(turn, near, &tests), wanted) {
                (Some(count), Wanted::Count) => return Ok(Findings::Count(count)),
                (Some(0), _) => return Ok(Findings::One(None)),
                _ => {}
            }
        }
        let test = (!tests.is_empty()).then_some(|agent| self.sheet.passes(layout, agent, &tests));
        let wanted = (wanted, turn.serial);
        Ok(either!(&mut turn.actor, me => match within {
            Within::Cells(near) => search(me, (near, test), wanted),
            Within::Lines(near, steps) => search(me, (Sight(near).within(steps), test), wanted),
            Within::Radius(radius) => search(me, (radius, test), wanted),
            Within::Here => search(me, (Here, test), wanted),
            Within::Linked => search(me, (Linked, test), wanted),
            Within::Anywhere => search(me, (Anywhere, test), wanted),
        }))
    }
}
