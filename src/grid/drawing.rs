//! What a picture of a grid model shows.

use std::ops::RangeInclusive;
use std::rc::Rc;

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use glam::IVec2;

use super::{Area, Bitboard, Board, Edges, Layer, Position};
use crate::base::Error;
use crate::engine::{Plan, short_name};
use crate::scene::{CellSet, Marks, OTHERS, Painters, Picked, Role, SceneLayer, level};

impl CellSet for Bitboard {
    /// The whole of a bounded board, or the box around all that is on a growing one.
    fn extent(&self) -> [IVec2; 2] {
        let Area { min, size } = self.edges().area().unwrap_or_else(|| self.bounds());
        [min, size]
    }

    fn are_hexagons(&self) -> bool {
        self.edges().are_hexagonal()
    }

    fn level(&self, cell: IVec2) -> Option<u8> {
        self.contains(cell).then_some(0)
    }

    fn each(&self, visit: &mut dyn FnMut(IVec2, u8)) {
        self.cells().for_each(|cell| visit(cell, 0));
    }
}

/// The levels of the cells of an area.
struct Levels {
    area: Area,
    levels: Vec<Option<u8>>,
    are_hexagons: bool,
}

impl CellSet for Levels {
    fn extent(&self) -> [IVec2; 2] {
        [self.area.min, self.area.size]
    }

    fn are_hexagons(&self) -> bool {
        self.are_hexagons
    }

    fn level(&self, cell: IVec2) -> Option<u8> {
        self.levels[self.area.index_of(cell)?]
    }

    fn each(&self, visit: &mut dyn FnMut(IVec2, u8)) {
        for (cell, level) in self.area.cells().zip(&self.levels) {
            if let Some(level) = *level {
                visit(cell, level);
            }
        }
    }
}

/// Cells that may lie far apart, with their levels.
struct Scattered {
    cells: Bitboard,
    levels: HashMap<IVec2, u8>,
}

impl CellSet for Scattered {
    fn extent(&self) -> [IVec2; 2] {
        self.cells.extent()
    }

    fn are_hexagons(&self) -> bool {
        self.cells.are_hexagons()
    }

    fn level(&self, cell: IVec2) -> Option<u8> {
        self.levels.get(&cell).copied()
    }

    fn each(&self, visit: &mut dyn FnMut(IVec2, u8)) {
        self.cells.cells().for_each(|cell| visit(cell, self.levels[&cell]));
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
    /// Where several are shaded, a cell shows the one that is highest in its range.
    pub fn shade<R: Resource, T: Copy + PartialEq + Into<f64> + 'static>(
        &mut self,
        name: &str,
        range: RangeInclusive<f64>,
        read: impl Fn(&R) -> &Layer<T> + Send + Sync + 'static,
    ) -> &mut Self {
        self.shade_by(name, range, read, T::into)
    }

    /// Draws a layer as [`shade`](Self::shade) does, by a number that is worked out from each value.
    /// A cell with NaN is not drawn.
    pub fn shade_by<R: Resource, T: Copy + PartialEq + 'static>(
        &mut self,
        name: &str,
        range: RangeInclusive<f64>,
        read: impl Fn(&R) -> &Layer<T> + Send + Sync + 'static,
        number: impl Fn(T) -> f64 + Send + Sync + 'static,
    ) -> &mut Self {
        self.paint_ground((name, '.', Some(range.clone())), move |resource| {
            let layer = read(resource);
            let area = layer.edges().area().unwrap_or_else(|| layer.filled_area());
            let levels = area.cells().map(|cell| level(number(layer[cell]), &range)).collect();
            Levels { area, levels, are_hexagons: layer.edges().are_hexagonal() }
        })
    }
}

/// Marks the cells of the picked agents. A cell that several share has the highest of their levels.
fn mark(world: &World, picked: Picked) -> Result<Marks, Error> {
    let mut cells = Bitboard::new(world.get_resource().map_or(Edges::GROW, Board::edges));
    let placed = picked
        .iter()
        .filter_map(|&(agent, level)| Some((world.get::<Position>(agent)?.cell(), level)));
    placed.clone().try_for_each(|(cell, _)| cells.insert(cell).map(drop))?;
    if picked.iter().all(|&(_, level)| level == 0) {
        return Ok(Marks::Cells(Rc::new(cells)));
    }
    let mut levels = HashMap::default();
    for (cell, level) in placed {
        let highest = levels.entry(cell).or_insert(level);
        *highest = level.max(*highest);
    }
    Ok(Marks::Cells(Rc::new(Scattered { cells, levels })))
}

/// The layers of a world that has a board, or nothing but cells to draw.
pub(crate) fn layers_of_cells(world: &World) -> Result<Vec<SceneLayer>, Error> {
    let mut layers = Painters::layers(world, &|picked| mark(world, picked), &|_| false)?;
    let Some(board) = world.get_resource::<Board>() else {
        // With no agents to stand out against them, the layers take the strong colours.
        layers.iter_mut().for_each(|layer| layer.role = Role::Agents);
        return Ok(layers);
    };
    let has_other_cells = |layer: &&SceneLayer| {
        let are_hexagons = layer.cells().map(CellSet::are_hexagons);
        layer.role == Role::Ground && are_hexagons == Some(!board.edges().are_hexagonal())
    };
    if let Some(SceneLayer { name, .. }) = layers.iter().find(has_other_cells) {
        return Err(Error::run(format!(
            "the cells of `{name}` have another shape than the board's"
        ))
        .help("give every layer the edges of the board"));
    }
    let layer = |role, name: &str, symbol, cells: &Bitboard| {
        SceneLayer::new(role, name, symbol, Marks::Cells(Rc::new(cells.clone())))
    };
    if !Painters::pick_agents_in(world) {
        // Each kind keeps its place, and so its colour, whoever else comes or goes.
        let mut others = board.agents().clone();
        let plain = if board.obstacles().is_some() { 'o' } else { '#' };
        for (kind, symbol) in board.kinds.iter().zip("x+*%@".chars().cycle()) {
            let (name, symbol) = match (&kind.cells, board.kinds.len()) {
                (None, 1) => ("agents".to_owned(), plain),
                _ => (short_name(kind.name), symbol),
            };
            let cells = kind.cells.as_ref().unwrap_or(board.agents());
            others = others.difference(cells)?;
            layers.push(layer(Role::Agents, &name, symbol, cells));
        }
        if board.kinds.is_empty() || !others.is_empty() {
            layers.push(layer(
                Role::Agents,
                if board.kinds.is_empty() { "agents" } else { OTHERS },
                plain,
                &others,
            ));
        }
    }
    layers.extend(board.obstacles().map(|cells| layer(Role::Obstacles, "walls", '#', cells)));
    Ok(layers)
}
