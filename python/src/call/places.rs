//! Neighbours, free cells and proposals, in whichever space the model has.

use pyo3::prelude::*;
use spinney::network::Links;
use spinney::prelude::*;
use spinney::space::Points;

use super::{Context, declared};
use crate::errors::mistake;

/// Each agent's row beside that of a neighbour, and up to two numbers that go with them.
#[derive(Default)]
pub struct Pairs {
    pub rows: [Vec<i64>; 2],
    pub numbers: [Vec<f64>; 2],
}

impl Pairs {
    #[inline]
    fn push(&mut self, row: i64, other: usize, numbers: &[f64]) {
        self.rows[0].push(row);
        self.rows[1].push(other as i64);
        self.numbers.iter_mut().zip(numbers).for_each(|(all, &number)| all.push(number));
    }
}

fn untaken(name: &str) -> PyErr {
    mistake(format!("it uses the {name}, and has no parameter `{name}`"))
}

/// A cell far past the limit of any board stays so.
pub fn cell(x: i64, y: i64) -> IVec2 {
    IVec2::from([x, y].map(|own| own.clamp(-2_000_000_000, 2_000_000_000) as i32))
}

impl Context<'_> {
    pub(super) fn board(&self) -> PyResult<&Board> {
        let board = self.homes.grid_view.first().map(|own| &**own).or(self
            .homes
            .grid
            .first()
            .map(|own| &**own));
        board.ok_or_else(|| untaken("grid"))
    }

    pub(super) fn points(&self) -> PyResult<&Points> {
        let points = self.homes.space_view.first().map(|own| &**own).or(self
            .homes
            .space
            .first()
            .map(|own| &**own));
        points.ok_or_else(|| untaken("space"))
    }

    pub(super) fn links(&self) -> PyResult<&Links> {
        let links = self.homes.network_view.first().map(|own| &**own).or(self
            .homes
            .network
            .first()
            .map(|own| &**own));
        links.ok_or_else(|| untaken("network"))
    }

    fn pairs(&self, rows: &[i64], mut add: impl FnMut(&mut Pairs, i64, Entity)) -> PyResult<Pairs> {
        let mut pairs = Pairs::default();
        for &row in rows {
            add(&mut pairs, row, self.order.at(row)?.1);
        }
        Ok(pairs)
    }

    /// Those on an agent's own cell come first.
    pub(super) fn pairs_on_grid(&self, rows: &[i64], near: Neighbourhood) -> PyResult<Pairs> {
        let (edges, homes) = (self.board()?.edges(), &self.homes);
        self.pairs(rows, |pairs, row, agent| {
            let Ok((_, position)) = self.data.cells[0].get(agent) else { return };
            for cell in [position.cell()].into_iter().chain(near.around(position.cell(), edges)) {
                let seen = homes.grid_view.iter().flat_map(|grid| grid.agents_on(cell));
                let others = seen.chain(homes.grid.iter().flat_map(|grid| grid.agents_on(cell)));
                others
                    .filter(|&other| other != agent)
                    .for_each(|other| pairs.push(row, self.order.row(other), &[]));
            }
        })
    }

    pub(super) fn pairs_in_space(&self, rows: &[i64], radius: f64) -> PyResult<Pairs> {
        let points = self.points()?;
        self.pairs(rows, |pairs, row, agent| {
            for other in points.agents_near(agent, radius) {
                pairs.push(row, self.order.row(other.agent), &other.offset.to_array());
            }
        })
    }

    pub(super) fn pairs_in_network(&self, rows: &[i64]) -> PyResult<Pairs> {
        let links = self.links()?;
        self.pairs(rows, |pairs, row, agent| {
            // A traveller has no links.
            let all = links.contains(agent).then(|| links.neighbours(agent));
            all.into_iter()
                .flatten()
                .for_each(|link| pairs.push(row, self.order.row(link.agent), &[link.weight]));
        })
    }

    /// Gives each of some agents a proposal, which `make` knows by its place among them.
    pub(super) fn propose(
        &mut self,
        rows: &[i64],
        make: impl Fn(usize) -> Proposal,
    ) -> PyResult<()> {
        let proposals = declared(&mut self.data.proposals, "proposal")?;
        for (place, &row) in rows.iter().enumerate() {
            let found = proposals.get_mut(self.order.at(row)?.1);
            *found.map_err(|_| mistake(format!("the agent in row {row} is not on a grid")))?.1 =
                make(place);
        }
        Ok(())
    }

    pub(super) fn steer(&mut self, rows: &[i64], make: impl Fn(usize) -> Course) -> PyResult<()> {
        let courses = declared(&mut self.data.courses, "course")?;
        for (place, &row) in rows.iter().enumerate() {
            let found = courses.get_mut(self.order.at(row)?.1);
            *found.map_err(|_| mistake(format!("the agent in row {row} is not in a space")))?.1 =
                make(place);
        }
        Ok(())
    }
}
