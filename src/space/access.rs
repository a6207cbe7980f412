//! How systems spawn, find, move and despawn agents in continuous space.

use std::ops::Deref;

use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::Allow;
use bevy_ecs::system::{SystemBuffer, SystemMeta, SystemParam};
use bevy_ecs::world::DeferredWorld;
use glam::DVec2;

use super::bins::Entry;
use super::components::finite;
use super::points::{PointIndex, rebuild_points};
use super::{Course, Point, Points, Region};
use crate::base::Error;
use crate::engine::{
    AgentId, Agents, Backend, Draws, Footprint, Later, Plan, Query, Turnover, check_room_for_agents,
};

/// # Models in continuous space
impl Plan {
    /// Puts the model in a region, and gives the table of agents its `x`, `y`, `heading_x` and
    /// `heading_y`. If a rule proposes and no system moves, [`move_points`] is added, first in its
    /// stage. An extension changes the region by calling it again.
    pub fn space(&mut self, region: Region) -> &mut Self {
        let backend = *self.world.resource::<Backend>();
        let is_first = Points::of(&self.world).is_none();
        self.insert(PointIndex(Points::new(region, backend, 0)));
        if is_first {
            self.reviews.push(review);
            self.moves_with::<Course, Point, PointIndex, _>(move_points);
            self.indexes.push(self.world.register_component::<PointIndex>());
            self.state::<Point>().bookkeeping(|plan| {
                plan.scratch::<Course>().derived::<PointIndex, _>(rebuild_points)
            });
            self.column("x", |point: &Point| point.place.x)
                .column("y", |point: &Point| point.place.y);
            self.column("heading_x", |point: &Point| point.heading.x);
            self.column("heading_y", |point: &Point| point.heading.y);
        }
        self
    }
}

/// Refuses a rule that could swap points behind the index's back.
fn review(world: &World, systems: &[Footprint]) -> Result<(), Error> {
    let point = world.component_id::<Point>();
    let swaps = |system: &&Footprint| {
        !system.origin.is(move_points)
            && !system.writes_anything()
            && system.loops().next().is_none()
            && point.is_some_and(|id| system.writes(id))
    };
    if let Some(system) = systems.iter().find(swaps) {
        return Err(Error::run(format!("{} takes `&mut Point`", system.title()))
            .help("take `&Point`, and move with a `Course` or with `Space`"));
    }
    Ok(())
}

/// Finds agents by where they are, for results, metrics and any system that moves nobody. It derefs
/// to the [`Points`].
#[derive(SystemParam)]
pub struct SpaceView<'w> {
    index: Res<'w, PointIndex>,
}

impl Deref for SpaceView<'_> {
    type Target = Points;

    #[inline]
    fn deref(&self) -> &Points {
        &self.index.0
    }
}

/// Spawns, finds, moves and despawns agents one at a time. It derefs to the [`Points`].
///
/// Those change at once, so each call sees the moves and deaths before it. Entities and their
/// [`Point`] catch up when the system ends, and only then are newborns found. A place or a heading
/// that is not finite fails the system.
#[derive(SystemParam)]
pub struct Space<'w, 's> {
    index: ResMut<'w, PointIndex>,
    touched: Later<'s, Touched>,
    agents: Agents<'s>,
}

impl Deref for Space<'_, '_> {
    type Target = Points;

    #[inline]
    fn deref(&self) -> &Points {
        &self.index.0
    }
}

/// The agents that have moved or turned since the system began.
#[derive(Default)]
struct Changes {
    moved: Vec<(Entity, Point)>,
}

type AllPoints = QueryState<&'static mut Point, Allow<Disabled>>;

pub struct Touched(Changes, AllPoints);

impl FromWorld for Touched {
    fn from_world(world: &mut World) -> Self {
        Self(Changes::default(), world.query_filtered())
    }
}

impl Changes {
    #[inline]
    fn note(&mut self, agent: Entity, point: Point) {
        self.moved.pop_if(|(last, _)| *last == agent);
        self.moved.push((agent, point));
    }

    fn carry_out(&mut self, world: &mut World, points: &mut AllPoints) {
        let mut points = points.query_mut(&mut *world);
        for (agent, point) in self.moved.drain(..) {
            if let Ok(mut stored) = points.get_mut(agent) {
                *stored = point;
            }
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
            let points = &mut world.query_filtered();
            changes.carry_out(world, points);
        });
    }
}

fn index_newborns(world: &mut World, born: &[Entity]) {
    let entry = |&agent| {
        let &id = world.get(agent)?;
        let &Point { place, heading } = world.get(agent)?;
        Some(Entry { place, heading, agent, id })
    };
    let entries = born.iter().filter_map(entry).collect();
    world.resource_mut::<PointIndex>().0.add(entries);
}

impl Region {
    /// Has an agent spawned when the system ends. Fails if `asked` is past a wall.
    pub(crate) fn give_birth(
        self,
        turnover: &mut Turnover,
        parent: Option<AgentId>,
        asked: DVec2,
        heading: DVec2,
        bundle: impl Bundle<Effect: NoBundleEffect>,
    ) -> Result<(), Error> {
        let place = self.locate(finite(asked, "place"));
        let heading = finite(heading, "heading");
        if place != asked && !self.wraps() {
            return Err(Error::run(format!(
                "an agent would start at ({}, {}), past a wall",
                asked.x, asked.y
            ))
            .help("`region().locate` gives the nearest place inside"));
        }
        turnover.give_birth(parent, (Point { place, heading }, bundle), index_newborns);
        Ok(())
    }
}

impl Space<'_, '_> {
    /// Spawns an agent, as [`Agents::spawn`] does. Fails if `place` is past a wall.
    pub fn spawn(
        &mut self,
        place: DVec2,
        heading: DVec2,
        bundle: impl Bundle<Effect: NoBundleEffect>,
    ) -> Result<(), Error> {
        self.region.give_birth(self.agents.turnover(), None, place, heading, bundle)
    }

    /// Spawns a newborn, as [`Agents::spawn_child`] does. Fails if `place` is past a wall.
    pub fn spawn_child(
        &mut self,
        parent: AgentId,
        place: DVec2,
        heading: DVec2,
        bundle: impl Bundle<Effect: NoBundleEffect>,
    ) -> Result<(), Error> {
        self.region.give_birth(self.agents.turnover(), Some(parent), place, heading, bundle)
    }

    /// Spawns `count` agents at random places, each with the heading and the bundle that `make` returns.
    pub fn scatter<B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        count: usize,
        draws: &mut Draws,
        mut make: impl FnMut(&mut Draws) -> (DVec2, B),
    ) -> Result<(), Error> {
        check_room_for_agents(count, 2 * size_of::<(Entry, Point, Course, B)>())?;
        (0..count).try_for_each(|_| {
            let (place, (heading, bundle)) = (self.region.random_place(draws), make(draws));
            self.spawn(place, heading, bundle)
        })
    }

    /// Moves an agent now, with no course. Fails if it has been despawned.
    #[inline]
    pub fn relocate(&mut self, agent: Entity, place: DVec2) -> Result<(), Error> {
        let point = self.index.0.change(agent, Some(finite(place, "place")), None)?;
        self.touched.0.note(agent, point);
        Ok(())
    }

    /// Gives an agent a heading now. Fails if it has been despawned.
    #[inline]
    pub fn turn(&mut self, agent: Entity, heading: DVec2) -> Result<(), Error> {
        let point = self.index.0.change(agent, None, Some(finite(heading, "heading")))?;
        self.touched.0.note(agent, point);
        Ok(())
    }

    /// Despawns an agent, unless it has gone already.
    pub fn despawn(&mut self, agent: Entity) {
        if self.index.0.remove(agent) {
            self.agents.turnover().bury(agent);
        }
    }
}

/// The index, for the engine's own systems.
#[derive(SystemParam)]
pub struct Index<'w>(ResMut<'w, PointIndex>);

/// The system for `Stage::Move`: moves and turns each agent as its [`Course`] says, and clears that.
/// Points take no room, so none clash. Add it to a plan, and do not call it.
pub fn move_points(
    mut agents: Query<(Entity, &mut Point, &mut Course)>,
    mut index: Index,
) -> Result {
    let points = &mut index.0.0;
    for (agent, mut point, mut course) in agents.in_any_order_mut() {
        if *course != Course::NONE {
            let Course { place, heading } = std::mem::take(&mut *course);
            *point = points.change(agent, place, heading)?;
        }
    }
    Ok(())
}
