//! What the package's `Agents`, `Chance`, `Grid`, `Space` and `Network` call.
//!
//! Those have made each argument a flat array of the right type and length.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use spinney::prelude::*;

use super::draws::{self, Handle};
use super::places::{Pairs, cell};
use super::{declared, undeclared, with};
use crate::errors::{mistake, raise};
use crate::layout::Home;
use crate::numbers::Kind;
use crate::plain::Plain;

type Wholes<'py> = PyReadonlyArray1<'py, i64>;
type Decimals<'py> = PyReadonlyArray1<'py, f64>;
type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// Where each of some cells is once wrapped, and a fact about it.
type Cells<'py> = (Array<'py, i64>, Array<'py, i64>, Array<'py, bool>);

fn cells(py: Python, all: impl Iterator<Item = (IVec2, bool)>) -> Cells {
    let (x, y, facts): (Vec<_>, Vec<_>, Vec<_>) =
        all.map(|(at, fact)| (i64::from(at.x), i64::from(at.y), fact)).collect();
    (x.into_pyarray(py), y.into_pyarray(py), facts.into_pyarray(py))
}

fn arrays(py: Python, Pairs { rows, numbers }: Pairs) -> Vec<Bound<PyAny>> {
    let rows = rows.map(|own| own.into_pyarray(py).into_any());
    rows.into_iter().chain(numbers.map(|own| own.into_pyarray(py).into_any())).collect()
}

fn plain_each(items: &[Bound<PyAny>]) -> PyResult<Vec<Plain>> {
    items.iter().map(Plain::of).collect()
}

#[pyclass(frozen)]
pub struct Call;

#[pymethods]
impl Call {
    fn count(&self) -> PyResult<usize> {
        with(|context| context.count())
    }

    fn column(&self, py: Python, name: &str) -> PyResult<Py<PyAny>> {
        with(|context| context.column(py, name))
    }

    fn set_column(&self, py: Python, name: &str, values: Py<PyAny>) -> PyResult<()> {
        with(|context| context.set_column(py, name, values))
    }

    fn spawn(
        &self,
        count: usize,
        parents: Option<Wholes>,
        at_random: Option<Handle>,
        values: Vec<(String, Bound<PyAny>)>,
    ) -> PyResult<()> {
        let parents = parents.as_ref().map(|rows| rows.as_slice()).transpose()?;
        with(|context| context.spawn(count, parents, at_random, values))
    }

    fn despawn(&self, rows: Wholes) -> PyResult<()> {
        with(|context| {
            context
                .system
                .declared
                .writes("agents")
                .then_some(())
                .ok_or_else(|| undeclared("agents"))?;
            rows.as_slice()?.iter().try_for_each(|&row| {
                context.order.at(row).map(|(_, agent)| context.deaths.push(agent))
            })
        })
    }

    fn is_in_space(&self) -> PyResult<bool> {
        with(|context| Ok(!context.data.courses.is_empty()))
    }

    fn propose(&self, rows: Wholes, x: Wholes, y: Wholes) -> PyResult<()> {
        let (x, y) = (x.as_slice()?, y.as_slice()?);
        with(|context| {
            context.propose(rows.as_slice()?, |place| Proposal::to(cell(x[place], y[place])))
        })
    }

    fn steer(&self, rows: Wholes, parts: Vec<Decimals>) -> PyResult<()> {
        let parts: Vec<&[f64]> =
            parts.iter().map(|own| own.as_slice()).collect::<Result<_, _>>()?;
        let course = |place: usize| {
            let course = Course::to(dvec2(parts[0][place], parts[1][place]));
            if parts.len() > 2 {
                course.facing(dvec2(parts[2][place], parts[3][place]))
            } else {
                course
            }
        };
        with(|context| context.steer(rows.as_slice()?, course))
    }

    fn withdraw(&self, rows: Wholes) -> PyResult<()> {
        with(|context| match context.data.courses.is_empty() {
            true => context.propose(rows.as_slice()?, |_| Proposal::NONE),
            false => context.steer(rows.as_slice()?, |_| Course::NONE),
        })
    }

    fn proposals<'py>(&self, py: Python<'py>) -> PyResult<Cells<'py>> {
        with(|context| {
            context.count()?;
            let lacking = || mistake("`proposals` needs a grid, and 'proposal' in `writes`");
            let (proposals, positions) =
                (context.data.proposals.first().ok_or_else(lacking)?, &context.data.cells[0]);
            let each = context.order.agents.iter().map(|&(_, agent)| {
                let target = proposals.get(agent).ok().and_then(|(_, proposal)| proposal.target());
                let here = || positions.get(agent).map_or(IVec2::ZERO, |(_, own)| own.cell());
                (target.unwrap_or_else(here), target.is_some())
            });
            Ok(cells(py, each))
        })
    }

    fn streams(&self, name: &str, ids: Option<Wholes>) -> PyResult<Handle> {
        let ids = ids.as_ref().map(|ids| ids.as_slice()).transpose()?;
        with(|context| context.streams.start(name, ids))
    }

    fn draw_one(
        &self,
        py: Python,
        handle: Handle,
        method: &str,
        one: f64,
        other: f64,
    ) -> PyResult<Py<PyAny>> {
        let (kind, draw) = draws::method(method);
        kind.scalar(py, with(|context| draw(context.streams.one(handle)?, one, other))?)
    }

    /// `one` and `other` have a number for each draw, or one for all.
    fn draw_many<'py>(
        &self,
        handle: Handle,
        method: &str,
        count: usize,
        one: Decimals<'py>,
        other: Decimals,
    ) -> PyResult<Bound<'py, PyAny>> {
        let ((kind, draw), both) = (draws::method(method), [one.as_slice()?, other.as_slice()?]);
        let at = |draws: &mut Draws, place: usize| {
            let [one, other] = both.map(|all| all[place.min(all.len() - 1)]);
            draw(draws, one, other)
        };
        Ok(kind.array(
            one.py(),
            with(|context| draws::each(context.streams.some(handle)?, count, at))?,
        ))
    }

    /// `weights` has a row of this width for each draw, or one for all.
    fn weighted<'py>(
        &self,
        handle: Handle,
        count: usize,
        weights: Decimals<'py>,
        width: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        let all = weights.as_slice()?;
        let at = |draws: &mut Draws, place: usize| {
            Ok(draws.weighted(&all[(place * width).min(all.len() - width)..][..width]) as u64)
        };
        Ok(Kind::Whole.array(
            weights.py(),
            with(|context| draws::each(context.streams.some(handle)?, count, at))?,
        ))
    }

    fn order<'py>(&self, py: Python<'py>, handle: Handle, count: i64) -> PyResult<Array<'py, i64>> {
        let mut order = Vec::from_iter(0..count);
        with(|context| context.streams.one(handle).map(|draws| draws.shuffle(&mut order)))?;
        Ok(order.into_pyarray(py))
    }

    fn pool(&self, handle: Handle, count: u32, sides: u32) -> PyResult<Vec<u32>> {
        with(|context| Ok(context.streams.one(handle)?.pool(count, sides)))
    }

    fn tally(&self, number: usize, bins: Vec<usize>) -> PyResult<()> {
        with(|context| {
            let add = |bin| super::tallies::add(&mut context.data.tallies, number, bin);
            let lacking = || mistake("it added to a tally that is not among its parameters");
            bins.into_iter().try_for_each(add).ok_or_else(lacking)
        })
    }

    fn multinomial(&self, handle: Handle, trials: u32, weights: Vec<f64>) -> PyResult<Vec<u32>> {
        with(|context| Ok(context.streams.one(handle)?.multinomial(trials, &weights)))
    }

    /// The place of the card that is dealt.
    fn deal(&self, handle: Handle, deck: Vec<Bound<PyAny>>) -> PyResult<Option<usize>> {
        let deck = plain_each(&deck)?;
        let card =
            with(|context| Ok(context.streams.one(handle)?.deal(&mut deck.iter().collect())))?;
        Ok(deck.iter().position(|own| Some(own) == card))
    }

    /// The place of the option that is chosen.
    fn choose(
        &self,
        handle: Handle,
        seat: usize,
        position: &Bound<PyAny>,
        options: Vec<Bound<PyAny>>,
    ) -> PyResult<Option<usize>> {
        let (position, options) = (Plain::of(position)?, plain_each(&options)?);
        let chosen =
            with(|context| Ok(context.streams.one(handle)?.choose(seat, &position, &options)))?;
        Ok(options.iter().position(|own| Some(own) == chosen))
    }

    /// Whether each cell is free, or else whether it is ground.
    fn cells<'py>(&self, x: Wholes<'py>, y: Wholes, must_be_free: bool) -> PyResult<Cells<'py>> {
        with(|context| {
            let (board, all) = (context.board()?, x.as_slice()?.iter().zip(y.as_slice()?));
            let look = |(&x, &y)| {
                let ground = board.ground(cell(x, y));
                let fact = ground.is_some_and(|own| !must_be_free || board.is_free(own));
                (board.edges().locate(cell(x, y)).unwrap_or(cell(x, y)), fact)
            };
            Ok(cells(x.py(), all.map(look)))
        })
    }

    fn pairs_on_grid<'py>(
        &self,
        rows: Wholes<'py>,
        radius: u16,
        has_diagonals: Option<bool>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        with(|context| {
            let around = match (has_diagonals, context.system.shared.layout.home) {
                (None, Home::Grid(_, around)) => around,
                (Some(false), _) => VonNeumann,
                _ => Moore,
            };
            Ok(arrays(rows.py(), context.pairs_on_grid(rows.as_slice()?, around(radius))?))
        })
    }

    fn pairs_in_space<'py>(
        &self,
        rows: Wholes<'py>,
        radius: f64,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        with(|context| Ok(arrays(rows.py(), context.pairs_in_space(rows.as_slice()?, radius)?)))
    }

    fn pairs_in_network<'py>(&self, rows: Wholes<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        with(|context| Ok(arrays(rows.py(), context.pairs_in_network(rows.as_slice()?)?)))
    }

    fn find(&self, name: &str) -> PyResult<Option<usize>> {
        with(|context| Ok(context.links()?.find(name).map(|agent| context.order.row(agent))))
    }

    /// With no weights it takes the links away.
    fn link(&self, from: Wholes, to: Wholes, weights: Option<Decimals>) -> PyResult<()> {
        let weights = weights.as_ref().map(|own| own.as_slice()).transpose()?;
        with(|context| {
            context
                .system
                .declared
                .writes("links")
                .then_some(())
                .ok_or_else(|| undeclared("links"))?;
            let network = declared(&mut context.homes.network, "links")?;
            for (place, (&from, &to)) in from.as_slice()?.iter().zip(to.as_slice()?).enumerate() {
                let (from, to) = (context.order.at(from)?.1, context.order.at(to)?.1);
                match weights {
                    Some(weights) => network.link(from, to, weights[place]).map_err(raise)?,
                    None => network.unlink(from, to),
                };
            }
            Ok(())
        })
    }
}
