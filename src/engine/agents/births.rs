//! Spawns that wait for the end of a system, and then get their ids.

use std::any::Any;
use std::mem;

use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::prelude::*;
use bevy_ecs::system::{SystemBuffer, SystemMeta, SystemParam};
use bevy_ecs::world::DeferredWorld;

use super::by_id::sort_by_id;
use super::ids::take_ids;
use crate::engine::{AgentId, Later};

/// What is done for newborns once they are entities.
pub(crate) type AfterSpawn = fn(&mut World, &[Entity]);

/// The waiting bundles of one type, which are spawned in one batch.
struct Batch<B> {
    /// Each with the number of the call that asked for it.
    bundles: Vec<(usize, B)>,
    after_spawn: AfterSpawn,
}

trait AnyBatch: Any + Send + Sync {
    fn spawn(&mut self, world: &mut World, id_by_call: &[AgentId]);
}

impl<B: Bundle<Effect: NoBundleEffect>> AnyBatch for Batch<B> {
    fn spawn(&mut self, world: &mut World, id_by_call: &[AgentId]) {
        if !self.bundles.is_empty() {
            let bundles = self.bundles.drain(..).map(|(call, bundle)| (id_by_call[call], bundle));
            let born: Vec<Entity> = world.spawn_batch(bundles).collect();
            (self.after_spawn)(world, &born);
        }
    }
}

#[derive(Default)]
pub struct Births {
    /// For each call, one more than its parent's id or else 0, and in the low half its number.
    calls: Vec<u64>,
    batches: Vec<Box<dyn AnyBatch>>,
}

impl Births {
    fn deliver(&mut self, world: &mut World) {
        if self.calls.is_empty() {
            return;
        }
        let mut id_by_call = vec![AgentId(0); self.calls.len()];
        sort_by_id(&mut self.calls);
        for (id, call) in take_ids(world, self.calls.len()).zip(self.calls.drain(..)) {
            id_by_call[call as u32 as usize] = id;
        }
        self.batches.iter_mut().for_each(|batch| batch.spawn(world, &id_by_call));
    }
}

impl SystemBuffer for Births {
    fn apply(&mut self, _: &SystemMeta, world: &mut World) {
        self.deliver(world);
    }

    fn queue(&mut self, _: &SystemMeta, mut world: DeferredWorld) {
        let mut births = mem::take(self);
        world.commands().queue(move |world: &mut World| births.deliver(world));
    }
}

/// A system parameter that spawns agents and gives them ids. They appear when the system ends.
///
/// Agents on a board come from [`Grid`](crate::grid::Grid) instead. Remove an agent with
/// `Commands`.
///
/// ```
/// use spinney::prelude::*;
///
/// #[derive(Component)]
/// struct Referee;
///
/// fn call_the_referee(mut agents: Agents) {
///     agents.spawn(Referee);
/// }
/// # let registry = models::builtin().extend("dice", |plan| _ = plan.setup(call_the_referee));
/// # spinney::run(&Scenario::open(&registry, "dice", &["rounds=2"])?)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(SystemParam)]
pub struct Agents<'s> {
    births: Later<'s, Births>,
}

impl Agents<'_> {
    /// Spawns an agent. Ids follow the order of the calls.
    pub fn spawn(&mut self, bundle: impl Bundle<Effect: NoBundleEffect>) {
        self.defer(None, bundle, |_, _| ());
    }

    /// Spawns a newborn. Newborns get ids in their parents' order, whatever the order of the calls.
    pub fn spawn_child(&mut self, parent: AgentId, bundle: impl Bundle<Effect: NoBundleEffect>) {
        self.defer(Some(parent), bundle, |_, _| ());
    }

    /// Bundles of one type must all have the same `after_spawn`.
    #[inline]
    pub(crate) fn defer<B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        parent: Option<AgentId>,
        bundle: B,
        after_spawn: AfterSpawn,
    ) {
        let Births { calls, batches } = &mut *self.births;
        let birth = (calls.len(), bundle);
        calls.push(parent.map_or(0, |parent| parent.get() + 1) << 32 | birth.0 as u64);
        let mut known = batches.iter_mut().map(|batch| &mut **batch as &mut dyn Any);
        match known.find_map(|batch| batch.downcast_mut::<Batch<B>>()) {
            Some(batch) => batch.bundles.push(birth),
            None => batches.push(Box::new(Batch { bundles: vec![birth], after_spawn })),
        }
    }
}
