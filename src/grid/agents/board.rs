//! The board that a grid model's agents stand on.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use bevy_ecs::prelude::*;
use glam::{IVec2, UVec2};

use super::free_cells::Ground;
use super::kinds::{Kind, Stale};
use crate::base::{Cache, Error};
use crate::grid::{Area, Bitboard, Direction, Distances, Edges, Neighbourhood, REACH};

/// The empty rings of cells that a growing board keeps: room for a step, and for a look from there.
pub(crate) const MARGIN: u32 = REACH as u32 + 1;

/// Which cells hold agents and which are obstacles. Take it as `Res<Board>`.
#[derive(Resource)]
pub struct Board {
    pub(crate) agents: Bitboard,
    obstacles: Option<Bitboard>,
    /// The size of a bounded board with no obstacles, and otherwise 0.
    open: UVec2,
    /// The size of `open` without its outermost cells.
    open_inside: UVec2,
    pub(crate) kinds: Vec<Kind>,
    pub(crate) stale: Stale,
    /// Whether the board may stay stale between systems, since none has asked which cells are taken.
    pub(crate) may_rest: bool,
    room: OnceLock<Option<Bitboard>>,
    pub(super) all_ground: OnceLock<Option<Ground>>,
    /// The distances to single cells that agents have walked towards.
    pub(super) known_distances: Cache<(IVec2, Neighbourhood), Distances>,
    /// A number that tells this board from one that a system has put in its place.
    pub(in crate::grid) serial: u64,
}

impl Board {
    /// An empty board.
    pub fn new(edges: Edges) -> Self {
        static SERIALS: AtomicU64 = AtomicU64::new(1);
        let agents = Bitboard::new(edges);
        let serial = SERIALS.fetch_add(1, Ordering::Relaxed);
        let open = edges.area().unwrap_or_default().size.as_uvec2();
        let open_inside = open.saturating_sub(UVec2::splat(2));
        Self {
            agents,
            obstacles: None,
            open,
            open_inside,
            kinds: Vec::new(),
            stale: Stale::Nothing,
            may_rest: false,
            room: OnceLock::new(),
            all_ground: OnceLock::new(),
            known_distances: Cache::default(),
            serial,
        }
    }

    /// An empty board with the edges of `obstacles`, whose cells no agent can enter.
    pub fn with_obstacles(obstacles: Bitboard) -> Self {
        let open = Self::new(obstacles.edges());
        Self { obstacles: Some(obstacles), open: UVec2::ZERO, open_inside: UVec2::ZERO, ..open }
    }

    /// A board with the same ground and kinds, and nobody on it.
    pub(crate) fn emptied(&self) -> Self {
        let emptied =
            |kind: &Kind| Kind { cells: kind.cells.as_ref().map(Bitboard::blank), ..*kind };
        let obstacles = self.obstacles.clone();
        let kinds = self.kinds.iter().map(emptied).collect();
        Self { agents: self.agents.blank(), obstacles, kinds, ..Self::new(Edges::GROW) }
    }

    /// Its edges.
    #[inline]
    pub fn edges(&self) -> Edges {
        self.agents.edges()
    }

    /// The cells that hold agents, for neighbour queries.
    #[inline]
    pub fn agents(&self) -> &Bitboard {
        &self.agents
    }

    /// The cells that are obstacles, if the board has any.
    #[inline]
    pub fn obstacles(&self) -> Option<&Bitboard> {
        self.obstacles.as_ref()
    }

    /// Every cell, if the board has walls.
    pub(crate) fn room(&self) -> Option<&Bitboard> {
        let all = || Bitboard::new(self.edges()).complement().ok();
        self.room.get_or_init(|| all().filter(|_| self.edges().period().is_none())).as_ref()
    }

    /// The cell that these coordinates mean once wrapped, unless it is past a wall or an obstacle.
    #[inline(always)]
    pub fn ground(&self, cell: IVec2) -> Option<IVec2> {
        if (cell.x as u32) < self.open.x && (cell.y as u32) < self.open.y {
            return Some(cell);
        }
        std::hint::cold_path();
        let cell = self.edges().locate(cell)?;
        match &self.obstacles {
            Some(obstacles) if obstacles.plane.has(cell) => None,
            _ => Some(cell),
        }
    }

    /// Whether the eight cells around one are ground with no wrapping. It may say no when they are.
    #[inline(always)]
    pub(super) fn is_open_around(&self, cell: IVec2) -> bool {
        let cell = cell.wrapping_sub(IVec2::ONE).as_uvec2();
        cell.x < self.open_inside.x && cell.y < self.open_inside.y
    }

    /// Whether `cell` is ground with no agent on it.
    #[inline(always)]
    pub fn is_free(&self, cell: IVec2) -> bool {
        self.ground(cell).is_some_and(|cell| !self.agents.plane.has(cell))
    }

    /// Whether each of the cells north, south, west and east of `cell` is free.
    #[inline(always)]
    pub fn free_beside(&self, cell: IVec2) -> [bool; 4] {
        let edges = self.edges();
        let corners = [-1, 1].map(|way| cell.wrapping_add(IVec2::splat(way)));
        let taken = || {
            if !(edges.hold(corners[0]) && edges.hold(corners[1])) {
                return None;
            }
            let obstacles = self.obstacles().map_or(Some(0), |cells| cells.square::<3>(cell))?;
            Some(self.agents.square::<3>(cell)? | obstacles)
        };
        match taken() {
            Some(taken) => [1, 33, 16, 18].map(|place| taken >> place & 1 == 0),
            None => self.free_beside_at_the_edge(cell),
        }
    }

    #[cold]
    fn free_beside_at_the_edge(&self, cell: IVec2) -> [bool; 4] {
        Direction::ALL.map(|way| self.is_free(cell.saturating_add(way.step())))
    }

    /// Gives a growing board's agents and kinds one frame, with its [`MARGIN`].
    #[inline(always)]
    pub(crate) fn make_room(&mut self) -> Result<(), Error> {
        self.agents.make_room(Area::default(), MARGIN, false)?;
        let frame = self.agents.plane.frame();
        for cells in self.kinds.iter_mut().filter_map(|kind| kind.cells.as_mut()) {
            if cells.plane.frame() != frame {
                cells.plane = cells.plane.reframed(frame);
            }
        }
        Ok(())
    }
}
