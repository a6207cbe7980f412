//! What a picture of a grid model shows.

use std::ops::RangeInclusive;

use bevy_ecs::prelude::*;
use glam::IVec2;

use super::{Area, Bitboard, Board, Edges, Layer, Position};
use crate::base::Error;
use crate::engine::{Plan, short_name};
use crate::scene::{CellSet, Marks, Painters, Picked, Role, SceneLayer, level};

impl CellSet for Bitboard {
    /// The whole of a bounded board, or the box around all that is on a growing one.
    fn extent(&self) -> [IVec2; 2] {
        let Area { min, size } = self.edges().area().unwrap_or_else(|| self.bounds());
        [min, size]
    }

    fn level(&self, cell: IVec2) -> Option<u8> {
        self.contains(cell).then_some(0)
    }

    fn each(&self, visit: &mut dyn FnMut(IVec2, u8)) {
        self.cells().for_each(|cell| visit(cell, 0));
    }
}

/// The levels of the cells of an area.
struct Levels(Area, Vec<Option<u8>>);

impl CellSet for Levels {
    fn extent(&self) -> [IVec2; 2] {
        [self.0.min, self.0.size]
    }

    fn level(&self, cell: IVec2) -> Option<u8> {
        self.1[self.0.index_of(cell)?]
    }

    fn each(&self, visit: &mut dyn FnMut(IVec2, u8)) {
        let cells = self.0.cells().zip(&self.1);
        cells.for_each(|(cell, level)| level.iter().for_each(|&level| visit(cell, level)));
    }
}

/// # Pictures of the ground
impl Plan {
    /// Draws the cells that `read` finds in the resource `R`, under the agents.
    pub fn paint<R: Resource>(
        &mut self,
        name: &str,
        symbol: char,
        read: impl Fn(&R) -> Bitboard + Send + Sync + 'static,
    ) -> &mut Self {
        self.paint_ground((name, symbol, None), read)
    }

    /// Draws a layer of the resource `R` on a ramp of colours, by where each value lies in `range`.
    /// It replaces any earlier shading of the ground.
    pub fn shade<R: Resource, T: Copy + PartialEq + Into<f64> + 'static>(
        &mut self,
        name: &str,
        range: RangeInclusive<f64>,
        read: impl Fn(&R) -> &Layer<T> + Send + Sync + 'static,
    ) -> &mut Self {
        self.paint_ground((name, '.', Some(range.clone())), move |resource| {
            let layer = read(resource);
            let area = layer.edges().area().unwrap_or_else(|| layer.filled_area());
            Levels(
                area,
                area.cells().map(|cell| level((*layer.get(cell)).into(), &range)).collect(),
            )
        })
    }
}

/// Where several agents share a cell, it has the highest of their levels.
fn mark(world: &World, picked: Picked) -> Result<Marks, Error> {
    let mut cells = Bitboard::new(world.get_resource().map_or(Edges::GROW, Board::edges));
    let placed = picked
        .iter()
        .filter_map(|&(agent, level)| Some((world.get::<Position>(agent)?.cell(), level)));
    placed.clone().try_for_each(|(cell, _)| cells.insert(cell).map(drop))?;
    if picked.iter().all(|&(_, level)| level == 0) {
        return Ok(Marks::Cells(Box::new(cells)));
    }
    let [min, size] = cells.extent();
    let area = Area { min, size };
    let mut levels = vec![None; area.count() as usize];
    for (place, level) in placed.filter_map(|(cell, level)| Some((area.index_of(cell)?, level))) {
        levels[place] = levels[place].max(Some(level));
    }
    Ok(Marks::Cells(Box::new(Levels(area, levels))))
}

/// The layers of a world that has a board, or nothing but cells to draw.
pub(crate) fn layers_of_cells(world: &World) -> Result<Vec<SceneLayer>, Error> {
    let mut layers = Painters::layers(world, &|picked| mark(world, picked))?;
    let Some(board) = world.get_resource::<Board>() else {
        // With no agents to stand out against them, the layers take the strong colours.
        layers.iter_mut().for_each(|layer| layer.role = Role::Agents);
        return Ok(layers);
    };
    let layer = |role, name: &str, symbol, cells: &Bitboard| {
        SceneLayer::new(role, name, symbol, Marks::Cells(Box::new(cells.clone())))
    };
    if !Painters::pick_agents_in(world) {
        let symbol = if board.obstacles().is_some() { 'o' } else { '#' };
        let kinds = board.kinds.iter().filter_map(|kind| Some((kind, kind.cells.as_ref()?)));
        if kinds.clone().map(|(kind, _)| kind.count).sum::<usize>() != board.agents().count()
            || kinds.clone().count() == 0
        {
            layers.push(layer(Role::Agents, "agents", symbol, board.agents()));
        }
        for ((kind, cells), symbol) in kinds.zip("x+*%@".chars().cycle()) {
            layers.push(layer(Role::Agents, &short_name(kind.name), symbol, cells));
        }
    }
    layers.extend(board.obstacles().map(|cells| layer(Role::Obstacles, "walls", '#', cells)));
    Ok(layers)
}
