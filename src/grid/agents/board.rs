//! The board that a grid model's agents stand on.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use bevy_ecs::prelude::*;
use glam::IVec2;

use super::cell_index::{keep_index_for, rebuild_board};
use super::clash::Vacated;
use super::kinds::{Kind, KindTypes, may_change_kinds, refresh_kinds};
use crate::base::Error;
use crate::engine::{Draws, Plan, UnspawnedAgents, Upkeep, warn_of_no_mover};
use crate::grid::masks::offer_tiers;
use crate::grid::{
    Area, Bitboard, CellIndex, Clash, Direction, Edges, Moved, Placed, Position, Priority,
    Proposal, REACH, check_agents,
};

/// How many cells [`Board::random_free_cell`] tries blindly before it counts the free ones.
const BLIND_TRIES: usize = 64;

/// The empty rings of cells that a growing board keeps: room for a step, and for a look from there.
pub(crate) const MARGIN: u32 = REACH as u32 + 1;

/// Which cells hold agents and which are obstacles. Take it as `Res<Board>`.
#[derive(Resource)]
pub struct Board {
    pub(crate) agents: Bitboard,
    obstacles: Option<Bitboard>,
    pub(crate) kinds: Vec<Kind>,
    room: OnceLock<Option<Bitboard>>,
    /// Tells it from a board that a system has put in its place.
    serial: u64,
}

impl Board {
    /// An empty board.
    pub fn new(edges: Edges) -> Self {
        static SERIALS: AtomicU64 = AtomicU64::new(1);
        let (agents, serial) = (Bitboard::new(edges), SERIALS.fetch_add(1, Ordering::Relaxed));
        Self { agents, obstacles: None, kinds: Vec::new(), room: OnceLock::new(), serial }
    }

    /// An empty board with the edges of `obstacles`, whose cells no agent can enter.
    pub fn with_obstacles(obstacles: Bitboard) -> Self {
        let open = Self::new(obstacles.edges());
        Self { obstacles: Some(obstacles), ..open }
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
        let cell = self.edges().locate(cell)?;
        match &self.obstacles {
            Some(obstacles) if obstacles.plane.has(cell) => None,
            _ => Some(cell),
        }
    }

    /// Whether `cell` is ground with no agent on it.
    #[inline(always)]
    pub fn is_free(&self, cell: IVec2) -> bool {
        self.ground(cell).is_some_and(|cell| !self.agents.plane.has(cell))
    }

    /// Whether each of the cells north, south, west and east of `cell` is free.
    #[inline(always)]
    pub fn free_beside(&self, cell: IVec2) -> [bool; 4] {
        let (edges, corners) =
            (self.edges(), [-1, 1].map(|way| cell.wrapping_add(IVec2::splat(way))));
        let taken = || {
            (edges.hold(corners[0]) && edges.hold(corners[1])).then_some(())?;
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

    /// One of the free cells, each as likely. `None` if the board is full, or has no edge.
    #[inline]
    pub fn random_free_cell(&self, draws: &mut Draws) -> Option<IVec2> {
        let area = self.edges().area()?;
        for _ in 0..if draws.is_enumerated() { 0 } else { BLIND_TRIES } {
            let (x, y) = draws.two_below(area.size.x as u32, area.size.y as u32);
            let cell = IVec2::new(x as i32, y as i32);
            if self.is_free(cell) {
                return Some(cell);
            }
        }
        let free: Vec<IVec2> = area.cells().filter(|&cell| self.is_free(cell)).collect();
        draws.pick(&free).copied()
    }

    /// So many random cells: each another free one, or if they may be shared, any ground.
    pub(super) fn random_cells(
        &self,
        count: usize,
        may_share: bool,
        draws: &mut Draws,
    ) -> Result<Vec<IVec2>, Error> {
        let endless = || Error::run("agents cannot be scattered over a board with no edge");
        let area = self.edges().area().ok_or_else(endless)?;
        check_agents(count as u64)?;
        let mut barred = self.obstacles.clone().unwrap_or_else(|| Bitboard::new(self.edges()));
        if !may_share {
            barred = barred.union(&self.agents)?;
        }
        let (room, mut cells) = (area.count() as usize - barred.count(), Vec::with_capacity(count));
        if room < if may_share { count.min(1) } else { count } {
            return Err(Error::run(format!("{count} agents do not fit on the {room} free cells")));
        }
        let left = if may_share { room } else { room - count };
        if 16 * left as u64 > area.count() && !draws.is_enumerated() {
            while cells.len() < count {
                let (x, y) = draws.two_below(area.size.x as u32, area.size.y as u32);
                let cell = IVec2::new(x as i32, y as i32);
                if if may_share { !barred.contains(cell) } else { barred.insert(cell)? } {
                    cells.push(cell);
                }
            }
            return Ok(cells);
        }
        // Too few blind tries would hit.
        let mut free: Vec<IVec2> = barred.complement()?.cells().collect();
        for _ in 0..count {
            let chosen = draws.below(free.len());
            cells.push(if may_share { free[chosen] } else { free.swap_remove(chosen) });
        }
        Ok(cells)
    }
}

/// # Grid models
impl Plan {
    /// Puts the model on a board, and gives the table of agents its `x` and `y`.
    ///
    /// An extension changes the policy or the board by [`insert`](Self::insert)ing another.
    pub fn grid(&mut self, board: Board, clash: Clash) -> &mut Self {
        self.insert(board).insert(clash).insert(CellIndex::default());
        self.state::<Position>().state::<Priority>();
        self.bookkeeping(|plan| {
            plan.scratch::<Proposal>().scratch::<Moved>().scratch::<Vacated>();
            plan.derived::<Board, _>(rebuild_board).unsaved::<CellIndex>();
            plan.unsaved::<KindTypes>().unsaved::<Placed>().unsaved::<UnspawnedAgents>()
        });
        self.world_mut().init_resource::<KindTypes>();
        self.world_mut().init_resource::<Placed>();
        self.world_mut().init_resource::<UnspawnedAgents>();
        let fixtures =
            |world: &World| world.get_resource::<Board>().map_or(0, |board| board.serial);
        self.systems.upkeep = Some(Upkeep {
            is_needed_after: may_change_kinds,
            run: refresh_kinds,
            fixtures,
            hash_of_fixtures: |world| {
                let ground =
                    world.get_resource::<Board>().map(|board| (board.edges(), board.obstacles()));
                xxhash_rust::xxh3::xxh3_64(&postcard::to_stdvec(&ground).unwrap_or_default())
            },
            make_ready_for: keep_index_for,
        });
        self.reviews.push(|world, systems| {
            warn_of_no_mover::<Proposal, Position>(world, systems, "move_agents");
            Ok(())
        });
        offer_tiers(self);
        self.column("x", |position: &Position| position.0.x);
        self.column("y", |position: &Position| position.0.y)
    }
}
