//! The system parameter that spawns, finds, moves and despawns agents one at a time.

use std::ops::Deref;

use bevy_ecs::archetype::Archetype;
use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::system::{SystemBuffer, SystemMeta, SystemParam};
use bevy_ecs::world::DeferredWorld;
use glam::IVec2;
use smallvec::SmallVec;

use super::cell_index::keep_cell_index;
use super::clash::Vacated;
use crate::base::Error;
use crate::engine::{AgentId, Agents, Draws, Later, Query};
use crate::grid::{
    Board, CellIndex, Clash, Neighbourhood, Occupancy, Occupant, Position, Proposal, enter,
    welcome_newborns,
};

/// Spawns, finds, moves and despawns agents. It derefs to the [`Board`].
///
/// The board and its kinds change at once, so each call sees the ones before it. Entities and
/// their `Position` catch up when the system ends, which lets the same system query them.
///
/// ```
/// use spinney::prelude::*;
///
/// fn fence_off_the_west(elves: Query<(Entity, &Position)>, mut grid: Grid) {
///     for (elf, _) in elves.iter().filter(|(_, position)| position.cell().x < 0) {
///         grid.despawn(elf);
///     }
/// }
/// # let registry = models::builtin().extend("elves", |plan| _ = plan.add(Stage::Rotate, fence_off_the_west));
/// # spinney::run(&Scenario::open(&registry, "elves", &["rounds=2"])?)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(SystemParam)]
pub struct Grid<'w, 's> {
    board: ResMut<'w, Board>,
    index: ResMut<'w, CellIndex>,
    vacated: ResMut<'w, Vacated>,
    clash: Res<'w, Clash>,
    /// A query, since `&Archetypes` would keep a `Grid` from being shared between threads.
    types: Query<'w, 's, &'static Archetype, Allow<Disabled>>,
    touched: Later<'s, Touched>,
    agents: Agents<'s>,
}

type PositionQuery = QueryState<(&'static mut Position, &'static mut Proposal)>;

/// The moves that are written to `Position` when the system ends.
pub struct Touched {
    /// Each agent that has moved since the system began, and its new cell.
    moves: Vec<(Entity, IVec2)>,
    positions: PositionQuery,
}

impl FromWorld for Touched {
    fn from_world(world: &mut World) -> Self {
        keep_cell_index(world);
        Self { moves: Vec::new(), positions: world.query() }
    }
}

fn carry_out(moves: &mut Vec<(Entity, IVec2)>, world: &mut World, positions: &mut PositionQuery) {
    if !moves.is_empty() {
        let mut positions = positions.query_mut(world);
        for (agent, cell) in moves.drain(..) {
            let Ok((mut position, mut proposal)) = positions.get_mut(agent) else { continue };
            // A proposal that has been carried out must not bring the agent back in a later move.
            if proposal.target() == Some(std::mem::replace(&mut position.0, cell)) {
                proposal.withdraw();
            }
        }
    }
}

impl SystemBuffer for Touched {
    fn apply(&mut self, _: &SystemMeta, world: &mut World) {
        carry_out(&mut self.moves, world, &mut self.positions);
    }

    fn queue(&mut self, _: &SystemMeta, mut world: DeferredWorld) {
        let mut moves = std::mem::take(&mut self.moves);
        world.commands().queue(move |world: &mut World| {
            let positions = &mut world.query();
            carry_out(&mut moves, world, positions);
        });
    }
}

impl Deref for Grid<'_, '_> {
    type Target = Board;

    fn deref(&self) -> &Board {
        &self.board
    }
}

impl Grid<'_, '_> {
    /// The agents on a cell, in id order. Those spawned by this system are not yet among them.
    #[inline]
    pub fn agents_on(&self, cell: IVec2) -> impl Iterator<Item = Entity> {
        self.index.agents_on(cell)
    }

    /// The agents near `centre`, cell by cell in reading order.
    pub fn agents_near(&self, centre: IVec2, near: Neighbourhood) -> impl Iterator<Item = Entity> {
        near.around(centre, self.edges()).flat_map(|cell| self.agents_on(cell))
    }

    /// Where an agent is now, or `None` if it has been despawned.
    pub fn cell_of(&self, agent: Entity) -> Option<IVec2> {
        self.index.find(agent).map(|occupant| occupant.cell)
    }

    /// Spawns an agent, as [`Agents::spawn`] does. Fails if it cannot stand on `cell`.
    pub fn spawn(
        &mut self,
        cell: IVec2,
        bundle: impl Bundle<Effect: NoBundleEffect>,
    ) -> Result<(), Error> {
        self.give_birth(None, cell, bundle)
    }

    /// Spawns a newborn, as [`Agents::spawn_child`] does. Fails if it cannot stand on `cell`.
    pub fn spawn_child(
        &mut self,
        parent: AgentId,
        cell: IVec2,
        bundle: impl Bundle<Effect: NoBundleEffect>,
    ) -> Result<(), Error> {
        self.give_birth(Some(parent), cell, bundle)
    }

    fn give_birth(
        &mut self,
        parent: Option<AgentId>,
        cell: IVec2,
        bundle: impl Bundle<Effect: NoBundleEffect>,
    ) -> Result<(), Error> {
        self.board.give_kinds_their_own_cells();
        let cell = enter(&mut self.board, *self.clash, cell)?;
        self.agents.turnover().give_birth(parent, (Position(cell), bundle), welcome_newborns);
        Ok(())
    }

    /// Moves an agent now, with no proposal. Fails if it cannot stand on `cell`.
    #[inline]
    pub fn relocate(&mut self, agent: Entity, cell: IVec2) -> Result<(), Error> {
        let Some(occupant) = self.index.find(agent) else {
            return Err(Error::run("it moved an entity that is not on the board"));
        };
        if self.edges().locate(cell) != Some(occupant.cell) {
            let cell = enter(&mut self.board, *self.clash, cell)?;
            self.shift(occupant, Some(cell))?;
            self.touched.moves.push((agent, cell));
        }
        Ok(())
    }

    /// Despawns an agent, unless it has gone already.
    pub fn despawn(&mut self, agent: Entity) {
        if let Some(occupant) = self.index.find(agent) {
            _ = self.shift(occupant, None);
            self.agents.turnover().bury(agent);
        }
    }

    #[inline]
    fn shift(&mut self, occupant: Occupant, to: Option<IVec2>) -> Result<(), Error> {
        let Self { board, index, vacated, clash, types, .. } = self;
        let has = |agent, kind| types.get(agent).is_ok_and(|archetype| archetype.contains(kind));
        let kinds = (0..board.kinds.len())
            .filter(|&place| has(occupant.agent, board.kinds[place].component));
        let kinds: SmallVec<[usize; 4]> = kinds.collect();
        let occupancy = Occupancy { board, index, vacated, clash: **clash };
        occupancy.shift((occupant, 0), to, kinds.into_iter(), |lists, listed, kind| {
            lists.occupant(listed.index).is_some_and(|other| has(other.agent, kind))
        })
    }

    /// Spawns `count` agents on random free cells, or under [`Clash::Share`] on any ground, each
    /// with the bundle that `make` returns. Fails if they do not fit, or the board has no edge.
    pub fn scatter<B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        count: usize,
        draws: &mut Draws,
        mut make: impl FnMut(&mut Draws) -> B,
    ) -> Result<(), Error> {
        let cells = self.board.random_cells(count, *self.clash == Clash::Share, draws)?;
        cells.into_iter().try_for_each(|cell| self.spawn(cell, make(draws)))
    }
}
