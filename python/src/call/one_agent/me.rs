//! What a rule for one agent is handed. `spinney.Me` describes each method.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::exceptions::{PyIndexError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};
use spinney::prelude::*;

use super::attributes::{Agent, Target};
use super::searches::{Findings, Wanted, Within};
use super::turns::{Actor, with_turn};
use super::ways::{Destination, at};
use crate::call::draws::agent_id;
use crate::errors::mistake;
use crate::numbers::Kind;
use crate::plain::Plain;

type Cell = (i32, i32);

/// It has the serial of its turn.
#[pyclass(frozen, extends = Agent, name = "Me", module = "spinney")]
pub struct PythonMe(pub AtomicU64);

impl PythonMe {
    #[inline]
    fn serial(&self) -> u64 {
        self.0.load(Relaxed)
    }

    fn draw<T>(&self, draw: impl FnOnce(&mut Draws) -> T) -> PyResult<T> {
        with_turn(self.serial(), |_, turn| Ok(either!(&mut turn.actor, me => draw(me))))
    }

    fn search(
        &self,
        reach: &Bound<PyAny>,
        options: Option<&Bound<PyDict>>,
        wanted: Wanted,
    ) -> PyResult<Findings> {
        with_turn(self.serial(), |context, turn| context.search(turn, (reach, options), wanted))
    }

    fn draw_cell(&self, reach: &Bound<PyAny>, must_be_free: bool) -> PyResult<Option<Cell>> {
        with_turn(self.serial(), |context, turn| {
            let within = Within::of(reach, context.home())?;
            Ok(turn.draw_cell(within, must_be_free)?.map(Cell::from))
        })
    }

    #[inline(always)]
    fn move_to_a_drawn_cell(&self, reach: &Bound<PyAny>, must_be_free: bool) -> PyResult<bool> {
        with_turn(self.serial(), |context, turn| {
            let within = Within::of(reach, context.home())?;
            if !must_be_free && matches!(within, Within::Linked) {
                let me = turn.in_turn("moves at once")?;
                return Ok(me.near(Linked).pick().map(|link| me.move_to(link)).is_some());
            }
            let cell = turn.draw_cell(within, must_be_free)?;
            let me = turn.in_turn("moves at once")?;
            let Some(cell) = cell else { return Ok(false) };
            me.move_to(cell);
            context.sheet.planes.shift(turn.entity, Some(cell));
            Ok(true)
        })
    }

    /// Does `change` to another agent that is alive.
    fn to_another<T>(
        &self,
        (other, what): (&Agent, &str),
        change: impl FnOnce(&mut Me<Entity>, spinney::each::Other) -> T,
    ) -> PyResult<T> {
        with_turn(other.serial(), |_, _| Ok(()))?;
        with_turn(self.serial(), |_, turn| {
            let me = turn.in_turn(what)?;
            let found = me.find(other.agent_id()).ok_or_else(|| other.gone())?;
            Ok(change(me, found))
        })
    }
}

#[pymethods]
impl PythonMe {
    fn below(&self, count: usize) -> PyResult<usize> {
        self.draw(|draws| draws.below(count))
    }

    fn range(&self, start: i64, stop: i64) -> PyResult<i64> {
        self.draw(|draws| draws.range(start..stop))
    }

    fn dice(&self, count: u32, sides: u32) -> PyResult<u64> {
        self.draw(|draws| draws.dice(count, sides))
    }

    fn flip(&self, probability: f64) -> PyResult<bool> {
        self.draw(|draws| draws.flip(probability))
    }

    fn binomial(&self, trials: u32, probability: f64) -> PyResult<u32> {
        self.draw(|draws| draws.binomial(trials, probability))
    }

    fn multinomial(&self, trials: u32, weights: Vec<f64>) -> PyResult<Vec<u32>> {
        self.draw(|draws| draws.multinomial(trials, &weights))
    }

    fn weighted(&self, weights: Vec<f64>) -> PyResult<usize> {
        self.draw(|draws| draws.weighted(&weights))
    }

    fn uniform(&self) -> PyResult<f64> {
        self.draw(|draws| draws.uniform())
    }

    fn between(&self, low: f64, high: f64) -> PyResult<f64> {
        self.draw(|draws| draws.between(low, high))
    }

    fn normal(&self, mean: f64, deviation: f64) -> PyResult<f64> {
        self.draw(|draws| draws.normal(mean, deviation))
    }

    fn lognormal(&self, mean: f64, deviation: f64) -> PyResult<f64> {
        self.draw(|draws| draws.lognormal(mean, deviation))
    }

    fn exponential(&self, mean: f64) -> PyResult<f64> {
        self.draw(|draws| draws.exponential(mean))
    }

    fn gamma(&self, shape: f64, scale: f64) -> PyResult<f64> {
        self.draw(|draws| draws.gamma(shape, scale))
    }

    fn beta(&self, alpha: f64, beta: f64) -> PyResult<f64> {
        self.draw(|draws| draws.beta(alpha, beta))
    }

    fn poisson(&self, mean: f64) -> PyResult<u64> {
        self.draw(|draws| draws.poisson(mean))
    }

    fn pick<'py>(&self, items: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let items = items.cast::<pyo3::types::PySequence>().cloned().or_else(|_| {
            // A set has no order that another run would share.
            items.call_method0("tolist")?.cast_into().map_err(PyErr::from)
        });
        let items =
            items.map_err(|_| PyTypeError::new_err("`pick` takes a list, a tuple or an array"))?;
        match items.len()? {
            0 => Ok(None),
            count => items.get_item(self.below(count)?).map(Some),
        }
    }

    fn shuffle(&self, items: &Bound<PyList>) -> PyResult<()> {
        let mut all = Vec::from_iter(items);
        self.draw(|draws| draws.shuffle(&mut all))?;
        all.into_iter().enumerate().try_for_each(|(place, item)| items.set_item(place, item))
    }

    fn choose<'py>(
        &self,
        seat: usize,
        position: &Bound<PyAny>,
        options: Vec<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (position, plain) = (Plain::of(position)?, options.iter().map(Plain::of));
        let plain = plain.collect::<PyResult<Vec<_>>>()?;
        let chosen = self.draw(|draws| draws.choose(seat, &position, &plain))?;
        let place = plain.iter().position(|own| Some(own) == chosen);
        let none = || PyIndexError::new_err("there are no options to choose from");
        Ok(options[place.ok_or_else(none)?].clone())
    }

    #[pyo3(signature = (reach, /, **options))]
    fn near(&self, reach: &Bound<PyAny>, options: Option<&Bound<PyDict>>) -> PyResult<Findings> {
        self.search(reach, options, Wanted::All)
    }

    #[pyo3(signature = (reach, /, **options))]
    fn count_near(
        &self,
        reach: &Bound<PyAny>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Findings> {
        self.search(reach, options, Wanted::Count)
    }

    #[pyo3(signature = (reach, /, **options))]
    fn pick_near(
        &self,
        reach: &Bound<PyAny>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Option<Agent>> {
        with_turn(self.serial(), |context, turn| match options {
            None => context.pick_near(turn, reach),
            _ => Ok(context.search(turn, (reach, options), Wanted::One)?.into_agent()),
        })
    }

    #[pyo3(signature = (radius, /, **options))]
    fn nearest(
        &self,
        radius: &Bound<PyAny>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Option<Agent>> {
        let all = self.near(radius, options)?.into_agents();
        if all.iter().any(|other| other.offset.is_none()) {
            return Err(PyTypeError::new_err("`nearest` takes a radius in continuous space"));
        }
        let far = |other: &Agent| other.offset.unwrap_or_default().length_squared();
        Ok(all.into_iter().min_by(|one, other| far(one).total_cmp(&far(other))))
    }

    #[pyo3(signature = (column, reach, /, **options))]
    fn sum_near(
        &self,
        column: &str,
        reach: &Bound<PyAny>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Py<PyAny>> {
        with_turn(self.serial(), |context, turn| {
            if context.system.shared.layout.vector(column).is_some() {
                let problem = format!("`{column}` is a vector\nsum one part, as in '{column}.1'");
                return Err(PyTypeError::new_err(problem));
            }
            let (target, kind) = context.target(column)?;
            if context.own_column(column).is_some_and(|own| !own.categories.is_empty()) {
                return Err(PyTypeError::new_err(format!(
                    "`{column}` has categories, which have no sum"
                )));
            }
            let (mut whole, mut decimal) = (0i128, 0.0);
            for other in context.search(turn, (reach, options), Wanted::All)?.into_agents() {
                let bits = context.take(other.entity(), target)?.unwrap_or(0);
                whole += i128::from(bits as i64);
                decimal += kind.decimal(bits);
            }
            match kind {
                Kind::Decimal => Kind::Decimal.scalar(reach.py(), decimal.to_bits()),
                _ => Ok(whole.into_pyobject(reach.py())?.into_any().unbind()),
            }
        })
    }

    fn find(&self, id: &Bound<PyAny>) -> PyResult<Option<Agent>> {
        with_turn(self.serial(), |_, turn| {
            let id = match id.cast::<PyString>() {
                Ok(name) => {
                    let links = either!(&turn.actor, me => me.network());
                    links.find(name.to_str()?).map(|node| links.id(node))
                }
                Err(_) => agent_id(id.extract()?).ok(),
            };
            let Some(id) = id else { return Ok(None) };
            Ok(
                either!(&turn.actor, me => me.find(id).map(|found| Agent::found(found, me.get(found), self.serial()))),
            )
        })
    }

    #[getter]
    fn node(&self) -> PyResult<u64> {
        with_turn(self.serial(), |_, turn| Ok(either!(&turn.actor, me => me.node().get())))
    }

    #[getter]
    fn node_name(&self) -> PyResult<Option<String>> {
        with_turn(self.serial(), |_, turn| {
            Ok(either!(&turn.actor, me => me.network().name(me.node()).map(str::to_owned)))
        })
    }

    fn cells(&self, reach: &Bound<PyAny>) -> PyResult<Vec<Cell>> {
        with_turn(self.serial(), |context, turn| {
            let near = Within::of(reach, context.home())?.cells()?;
            Ok(either!(&turn.actor, me => me.cells(near).map(Cell::from).collect()))
        })
    }

    fn is_free(&self, cell: [i32; 2]) -> PyResult<bool> {
        with_turn(self.serial(), |_, turn| {
            Ok(either!(&turn.actor, me => me.board().is_free(cell.into())))
        })
    }

    fn free_cell(&self, reach: &Bound<PyAny>) -> PyResult<Option<Cell>> {
        self.draw_cell(reach, true)
    }

    fn random_cell(&self, reach: &Bound<PyAny>) -> PyResult<Option<Cell>> {
        self.draw_cell(reach, false)
    }

    fn best_cell(&self, reach: &Bound<PyAny>, score: &Bound<PyAny>) -> PyResult<Cell> {
        let near =
            with_turn(self.serial(), |context, _| Within::of(reach, context.home())?.cells())?;
        if let Ok(name) = score.cast::<PyString>() {
            return with_turn(self.serial(), |context, turn| {
                let field = context.field_named(name.to_str()?)?;
                Ok(either!(&mut turn.actor, me => me.best_cell(near, |cell| field[cell])).into())
            });
        }
        // The function may use `me`, so it is called while nothing of the turn is held.
        let asked = std::cell::RefCell::new(Vec::new());
        let note = |cell| asked.borrow_mut().push(Cell::from(cell));
        with_turn(self.serial(), |_, turn| {
            Ok(either!(&mut turn.actor, me => me.best_cell(near, note)))
        })?;
        let scores = asked.into_inner().into_iter().map(|cell| score.call1((cell,))?.extract());
        let scores = std::cell::RefCell::new(scores.collect::<PyResult<Vec<f64>>>()?.into_iter());
        let next = |_| scores.borrow_mut().next().unwrap_or(f64::NAN);
        with_turn(self.serial(), |_, turn| {
            Ok(either!(&mut turn.actor, me => me.best_cell(near, next)).into())
        })
    }

    fn slope(&self, field: &str) -> PyResult<(f64, f64)> {
        with_turn(self.serial(), |context, turn| {
            Ok(context.slope(field, either!(&turn.actor, me => me.place()))?.into())
        })
    }

    #[pyo3(signature = (goal, reach = None))]
    fn step_towards(
        &self,
        goal: &Bound<PyAny>,
        reach: Option<&Bound<PyAny>>,
    ) -> PyResult<Py<PyAny>> {
        let one = 1u8.into_pyobject(goal.py())?.into_any();
        with_turn(self.serial(), |context, turn| {
            context.step_towards(turn, goal, reach.unwrap_or(&one))
        })
    }

    fn move_to(&self, place: &Bound<PyAny>) -> PyResult<()> {
        with_turn(self.serial(), |context, turn| {
            let me = turn.in_turn("moves at once")?;
            let place = Destination::of(place, context.home())?;
            at!(place, place => me.move_to(place));
            if let Destination::Cell(_) = place {
                let cell = me.cell();
                context.sheet.planes.shift(turn.entity, Some(cell));
            }
            Ok(())
        })
    }

    fn move_to_free(&self, reach: &Bound<PyAny>) -> PyResult<bool> {
        self.move_to_a_drawn_cell(reach, true)
    }

    fn move_at_random(&self, reach: &Bound<PyAny>) -> PyResult<bool> {
        self.move_to_a_drawn_cell(reach, false)
    }

    fn turn(&self, heading: [f64; 2]) -> PyResult<()> {
        with_turn(self.serial(), |_, turn| {
            turn.in_turn("turns at once").map(|me| me.turn(heading.into()))
        })
    }

    #[pyo3(signature = (place, heading = None))]
    fn propose(&self, place: &Bound<PyAny>, heading: Option<[f64; 2]>) -> PyResult<()> {
        with_turn(self.serial(), |context, turn| {
            either!(&mut turn.actor, me => {
                at!(Destination::of(place, context.home())?, place => me.propose(place));
                heading.into_iter().for_each(|heading| me.propose_heading(heading.into()));
            });
            Ok(())
        })
    }

    fn withdraw(&self) -> PyResult<()> {
        with_turn(self.serial(), |_, turn| {
            either!(&mut turn.actor, me => me.withdraw());
            Ok(())
        })
    }

    #[pyo3(signature = (other, weight = 1.0))]
    fn link(&self, other: &Agent, weight: f64) -> PyResult<bool> {
        self.to_another((other, "changes a link"), |me, other| me.link(other, weight))
    }

    fn unlink(&self, other: &Agent) -> PyResult<bool> {
        self.to_another((other, "changes a link"), |me, other| me.unlink(other))
    }

    fn remove(&self, other: &Agent) -> PyResult<()> {
        self.to_another((other, "removes another agent"), |me, other| me.remove(other))?;
        with_turn(self.serial(), |context, _| {
            context.sheet.has_removals = true;
            context.sheet.planes.shift(other.entity(), None);
            Ok(())
        })
    }

    fn die(&self) -> PyResult<()> {
        with_turn(self.serial(), |context, turn| {
            either!(&mut turn.actor, me => me.die());
            turn.has_died = true;
            if let Actor::InTurn(_) = turn.actor {
                context.sheet.planes.shift(turn.entity, None);
            }
            Ok(())
        })
    }

    #[pyo3(signature = (place = None, /, **columns))]
    fn spawn_child(
        &self,
        place: Option<&Bound<PyAny>>,
        columns: Option<&Bound<PyDict>>,
    ) -> PyResult<()> {
        with_turn(self.serial(), |context, turn| {
            let layout = &context.system.shared.layout;
            if context.system.declared.home.is_none() {
                return Err(mistake("Python cannot spawn the agents of a Rust model"));
            }
            let mut row = context.sheet.row(layout, turn.entity);
            for &(_, target, bits) in turn.waiting.iter() {
                if let Target::Column(place) = target {
                    layout.columns[place].set(&mut row, bits);
                }
            }
            let row = layout.newborn(row, columns)?;
            match place.map(|place| Destination::of(place, layout.home)).transpose()? {
                Some(place) => {
                    either!(&mut turn.actor, me => at!(place, place => me.spawn_child_at(place, row)))
                }
                None => either!(&mut turn.actor, me => me.spawn_child(row)),
            }
            Ok(())
        })
    }
}
