//! The system parameter that spawns, finds, moves and despawns agents one at a time.

use std::ops::Deref;

use bevy_ecs::archetype::Archetype;
use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::system::{SystemBuffer, SystemMeta, SystemParam};
use bevy_ecs::world::DeferredWorld;
use glam::IVec2;

use super::cell_index::keep_cell_index;
use super::clash::Vacated;
use super::kinds::{Kind, refresh_kinds};
use crate::base::Error;
use crate::engine::{AgentId, Agents, Draws, Later, Query, fail, spawn_agents};
use crate::grid::{
    Bitboard, Board, CellIndex, Clash, Neighbourhood, Position, Proposal, check_agents,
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

/// Agents that have moved, with where to, and those that have gone, since the system began.
#[derive(Default)]
struct Changes {
    moves: Vec<(Entity, IVec2)>,
    gone: Vec<Entity>,
}

type Places = QueryState<(&'static mut Position, &'static mut Proposal)>;

pub struct Touched(Changes, Places);

impl FromWorld for Touched {
    fn from_world(world: &mut World) -> Self {
        keep_cell_index(world).unwrap_or_else(|error| fail(error));
        Self(Changes::default(), world.query())
    }
}

impl Changes {
    fn carry_out(&mut self, world: &mut World, positions: &mut Places) {
        if !self.moves.is_empty() {
            let mut positions = positions.query_mut(&mut *world);
            for (agent, cell) in self.moves.drain(..) {
                let Ok((mut position, mut proposal)) = positions.get_mut(agent) else { continue };
                // A proposal that has been carried out must not bring the agent back in a later move.
                if proposal.target() == Some(std::mem::replace(&mut position.0, cell)) {
                    proposal.withdraw();
                }
            }
        }
        if !self.gone.is_empty() {
            self.gone.drain(..).for_each(|agent| _ = world.try_despawn(agent));
            refresh_kinds(world);
        }
    }
}

impl SystemBuffer for Touched {
    fn apply(&mut self, _: &SystemMeta, world: &mut World) {
        self.0.carry_out(world, &mut self.1);
    }

    fn queue(&mut self, _: &SystemMeta, mut world: DeferredWorld) {
        let mut changes = std::mem::take(&mut self.0);
        world.commands().queue(move |world: &mut World| {
            let positions = &mut world.query();
            changes.carry_out(world, positions);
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
        self.index.find(agent).map(|(_, cell)| cell)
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
        self.agents.defer(parent, (Position(cell), bundle), |world, born| {
            index_newborns(world, born).unwrap_or_else(|error| fail(error));
            refresh_kinds(world);
        });
        Ok(())
    }

    /// Moves an agent now, with no proposal. Fails if it cannot stand on `cell`.
    #[inline]
    pub fn relocate(&mut self, agent: Entity, cell: IVec2) -> Result<(), Error> {
        let Some((id, from)) = self.index.find(agent) else {
            return Err(Error::run("it moved an entity that is not on the board"));
        };
        if self.edges().locate(cell) == Some(from) {
            return Ok(());
        }
        let cell = enter(&mut self.board, *self.clash, cell)?;
        self.lift(agent, Some(cell))?;
        self.touched.0.moves.push((agent, cell));
        self.index.insert(agent, id, cell)
    }

    /// Despawns an agent, unless it has gone already.
    pub fn despawn(&mut self, agent: Entity) {
        if self.index.find(agent).is_some() {
            _ = self.lift(agent, None);
            self.touched.0.gone.push(agent);
        }
    }

    /// Takes an agent off its cell, and moves it in the bitboards of its kinds.
    #[inline]
    fn lift(&mut self, agent: Entity, to: Option<IVec2>) -> Result<(), Error> {
        let Some((_, cell)) = self.index.remove(agent) else { return Ok(()) };
        let (board, index, types) = (&mut *self.board, &*self.index, &self.types);
        if index.is_empty(cell) {
            board.agents.remove(cell);
            self.vacated.0.push(cell);
        }
        for Kind { component, count, cells, .. } in &mut board.kinds {
            let is_of_it = |agent| types.get(agent).is_ok_and(|own| own.contains(*component));
            if !is_of_it(agent) {
                continue;
            }
            *count -= usize::from(to.is_none());
            if let Some(cells) = cells {
                if !index.any_on(cell, is_of_it) {
                    cells.remove(cell);
                }
                to.map(|to| cells.insert(to)).transpose()?;
            }
        }
        Ok(())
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

#[cold]
pub(crate) fn cannot_stand(IVec2 { x, y }: IVec2, is_ground: bool) -> Error {
    if is_ground {
        Error::run(format!("two agents would stand on the cell ({x}, {y})")).help(
            "check `is_free` first, propose before `resolve_clashes` runs, or use `Clash::Share`",
        )
    } else {
        Error::run(format!(
            "an agent would stand on ({x}, {y}), which is an obstacle or past a wall"
        ))
    }
}

/// Marks a cell as taken, and returns it wrapped.
#[inline(always)]
pub(crate) fn enter(board: &mut Board, clash: Clash, cell: IVec2) -> Result<IVec2, Error> {
    let cell = board.ground(cell).ok_or_else(|| cannot_stand(cell, false))?;
    if board.agents.insert_located(cell)? || clash == Clash::Share {
        Ok(cell)
    } else {
        Err(cannot_stand(cell, true))
    }
}

/// Indexes agents on cells that [`enter`] has allowed.
fn index_newborns(world: &mut World, born: &[Entity]) -> Result<(), Error> {
    let places: Vec<(Entity, AgentId, IVec2)> = if born.len() < 64 {
        let place = |&agent| Some((agent, *world.get(agent)?, world.get::<Position>(agent)?.0));
        born.iter().filter_map(place).collect()
    } else {
        // A query costs more to make, and less for each agent.
        let mut query = world.query::<(Entity, &AgentId, &Position)>();
        let found = query.iter_many(world, born).flatten();
        found.map(|(agent, &id, position)| (agent, id, position.0)).collect()
    };
    let mut board = world.resource_mut::<Board>();
    // The last agent to share a cell may have left it since.
    places.iter().try_for_each(|&(.., cell)| board.agents.insert(cell).map(drop))?;
    let mut index = world.resource_mut::<CellIndex>();
    places.into_iter().try_for_each(|(agent, id, cell)| index.insert(agent, id, cell))
}

/// Spawns an agent on each of `cells`, with ids in reading order. Call it from a set-up system that
/// takes `&mut World`. Where the bundle is one kind, [`Plan::place`](crate::Plan::place) is quicker.
pub fn populate(
    world: &mut World,
    cells: &Bitboard,
    bundle: impl Bundle<Effect: NoBundleEffect> + Clone,
) -> Result<(), Error> {
    let count = cells.count();
    check_agents(count as u64)?;
    let no_board = || Error::run("there is no board to populate").help("call `plan.grid` first");
    let clash = *world.get_resource::<Clash>().ok_or_else(no_board)?;
    let mut board = world.get_resource_mut::<Board>().ok_or_else(no_board)?;
    let edges = board.edges();
    if edges == cells.edges() && board.obstacles().is_none() && board.agents.is_empty() {
        board.agents = cells.clone();
    } else {
        cells.cells().try_for_each(|cell| enter(&mut board, clash, cell).map(drop))?;
    }
    let mut cells = cells.cells().filter_map(|cell| edges.locate(cell));
    let mut position = || Position(cells.next().unwrap_or_default());
    spawn_agents(world, (0..count).map(|_| (position(), bundle.clone())));
    if clash == Clash::Share || world.resource::<CellIndex>().is_kept() {
        keep_cell_index(world)
    } else {
        Ok(())
    }
}
