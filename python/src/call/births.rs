//! Births and deaths, which wait for the end of the call so that its columns keep their length.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use spinney::prelude::*;

use super::draws::{Handle, agent_id};
use super::{Context, undeclared};
use crate::errors::{mistake, raise};
use crate::store::Column;

/// The newborns of one call of `spawn`. Each list has a value for all of them.
pub struct Births {
    count: usize,
    parents: Option<Vec<(AgentId, Entity)>>,
    /// The draws that place them.
    at_random: Option<Handle>,
    kind: Option<u64>,
    /// The ids of the nodes that they stand on.
    nodes: Option<Vec<i64>>,
    columns: Vec<(Column, Vec<u64>)>,
    /// `x`, `y`, `heading_x` and `heading_y`.
    place: [Option<Vec<f64>>; 4],
}

const PLACE: [&str; 4] = ["x", "y", "heading_x", "heading_y"];

impl Births {
    /// A place and a heading. What was not given is as `usual` has it.
    fn place(&self, number: usize, usual: [Option<f64>; 4]) -> PyResult<[DVec2; 2]> {
        let value = |part: usize| self.place[part].as_ref().map(|all| all[number]).or(usual[part]);
        let nowhere = || mistake("newborns need `x` and `y`, or `parents`, or `at_random`");
        let heading = dvec2(value(2).unwrap_or(0.0), value(3).unwrap_or(0.0));
        Ok([dvec2(value(0).ok_or_else(nowhere)?, value(1).ok_or_else(nowhere)?), heading])
    }
}

impl Context<'_> {
    pub(super) fn spawn(
        &mut self,
        count: usize,
        parents: Option<&[i64]>,
        at_random: Option<Handle>,
        values: Vec<(String, Bound<PyAny>)>,
    ) -> PyResult<()> {
        let homes = &self.homes;
        let parts = 2 * homes.grid.len() + 4 * homes.space.len();
        if !self.system.declared.writes("agents") {
            return Err(undeclared("agents"));
        } else if !homes.commands.is_empty() && homes.nowhere.is_empty() {
            return Err(mistake("Python cannot spawn the agents of a Rust model"));
        } else if at_random.is_some()
            && (parts == 0 && !self.system.shared.layout.has_places
                || parents.is_some()
                || values.iter().any(|(name, _)| PLACE[..2].contains(&&**name)))
        {
            return Err(mistake(
                "`at_random` needs a grid, a space or places, and goes with no `parents`, `x` or `y`",
            ));
        }
        let parents =
            parents.map(|rows| rows.iter().map(|&row| self.order.at(row)).collect()).transpose()?;
        let (layout, kind) = (&self.system.shared.layout, self.system.declared.kind);
        let mut births = Births {
            count,
            parents,
            at_random,
            kind,
            nodes: None,
            columns: Vec::new(),
            place: Default::default(),
        };
        for (name, array) in values {
            if let Some(place) = layout.kind_place.filter(|_| name == "kind") {
                births.kind = Some(layout.columns[place].fit(&array)?);
            } else if name == "node" && layout.has_places {
                births.nodes = Some(array.extract::<PyReadonlyArray1<i64>>()?.as_slice()?.to_vec());
            } else if let Some(column) = self.own_column(&name) {
                births.columns.push((column.clone(), column.kind.bits(&array)?));
            } else if let Some(part) = PLACE[..parts].iter().position(|&own| own == name) {
                births.place[part] =
                    Some(array.extract::<PyReadonlyArray1<f64>>()?.as_slice()?.to_vec());
            } else {
                return Err(mistake(format!("newborns have no column `{name}`")));
            }
        }
        self.births.push(births);
        Ok(())
    }

    /// Deaths come first, so that newborns can take the cells that they free.
    pub(super) fn carry_out_births_and_deaths(&mut self) -> PyResult<()> {
        for agent in std::mem::take(&mut self.deaths) {
            self.homes.grid.iter_mut().for_each(|grid| grid.despawn(agent));
            self.homes.space.iter_mut().for_each(|space| space.despawn(agent));
            self.homes.network.iter_mut().for_each(|network| network.despawn(agent));
            self.homes
                .commands
                .iter_mut()
                .for_each(|commands| commands.entity(agent).try_despawn());
        }
        std::mem::take(&mut self.births).iter().try_for_each(|births| self.deliver(births))
    }

    fn deliver(&mut self, births: &Births) -> PyResult<()> {
        let parent = |number: usize| births.parents.as_ref().map(|all| all[number]);
        let rows = (0..births.count).map(|number| {
            let mut row = parent(number).map(|(_, agent)| self.row_of(agent)).unwrap_or_default();
            let layout = &self.system.shared.layout;
            births.kind.into_iter().for_each(|kind| layout.give_kind(&mut row, kind));
            for (column, values) in &births.columns {
                let lacking = || mistake(format!("newborns have no column `{}`", column.name));
                layout.value(column.place, &row).ok_or_else(lacking)?;
                column.set(&mut row, values[number]);
            }
            Ok(row)
        });
        let mut rows = rows.collect::<PyResult<Vec<_>>>()?.into_iter().enumerate();
        let (homes, data) = (&mut self.homes, &self.data);
        let draws = births.at_random.map(|handle| self.streams.one(handle)).transpose()?;
        match (homes.grid.first_mut(), homes.space.first_mut(), draws) {
            (Some(grid), _, Some(draws)) => grid
                .scatter(births.count, draws, |_| rows.next().unwrap_or_default().1)
                .map_err(raise),
            (Some(grid), ..) => rows.try_for_each(|(number, row)| {
                let home = parent(number).and_then(|(_, agent)| {
                    Some(data.cells[0].get(agent).ok()?.1.cell().as_dvec2())
                });
                let [place, _] = births
                    .place(number, [home.map(|own| own.x), home.map(|own| own.y), None, None])?;
                if place.round() != place {
                    return Err(mistake(format!("{place} is no cell, which takes whole numbers")));
                }
                match parent(number) {
                    Some((id, _)) => grid.spawn_child(id, place.as_ivec2(), row),
                    None => grid.spawn(place.as_ivec2(), row),
                }
                .map_err(raise)
            }),
            (_, Some(space), mut draws) => rows.try_for_each(|(number, row)| {
                let home = parent(number).and_then(|(_, agent)| data.points[0].get(agent).ok());
                let home = home.map(|(_, point)| [point.place(), point.heading()]);
                let drawn =
                    draws.as_mut().map(|draws| [space.region().random_place(draws), DVec2::ZERO]);
                let usual =
                    home.or(drawn).map_or([None; 4], |[at, to]| [at.x, at.y, to.x, to.y].map(Some));
                let [place, heading] = births.place(number, usual)?;
                match parent(number) {
                    Some((id, _)) => space.spawn_child(id, place, heading, row),
                    None => space.spawn(place, heading, row),
                }
                .map_err(raise)
            }),
            (.., mut draws) => {
                let towns = homes.network.iter().filter(|_| draws.is_some());
                let towns = Vec::from_iter(towns.flat_map(|network| network.agents()));
                for (number, row) in rows {
                    let at_home = || Some(data.travellers[0].get(parent(number)?.1).ok()?.1.node());
                    let given =
                        births.nodes.as_ref().map(|all| agent_id(all[number])).transpose()?;
                    if let Some(network) = homes.network.first_mut() {
                        let no_node = |id| mistake(format!("no node has the id {id}"));
                        let node = given
                            .or_else(at_home)
                            .map(|id| network.node(id).ok_or_else(|| no_node(id)));
                        let drawn = || draws.as_mut().map(|draws| towns[draws.below(towns.len())]);
                        if let Some(node) = node.transpose()?.or_else(drawn) {
                            network.spawn_on(node, row);
                            continue;
                        }
                    }
                    match (homes.network.first_mut(), parent(number)) {
                        (Some(network), Some((id, agent))) => network.spawn_child(id, [agent], row),
                        (Some(network), None) => network.spawn([], row),
                        (None, Some((id, _))) => homes.nowhere[0].spawn_child(id, row),
                        (None, None) => homes.nowhere[0].spawn(row),
                    }
                }
                Ok(())
            }
        }
    }
}
