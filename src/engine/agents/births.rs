//! Births and deaths that wait for the end of a system, where newborns get their ids.

use std::any::TypeId;
use std::mem;

use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::prelude::*;
use bevy_ecs::system::{SystemBuffer, SystemMeta, SystemParam};
use bevy_ecs::world::DeferredWorld;

use super::ids::take_ids;
use super::recycling::{SpareRows, Toll};
use super::sort::sort_by_id;
use crate::engine::{AgentId, Later};

/// What is done for newborns once they are entities.
pub(crate) type AfterSpawn = fn(&mut World, &[Entity]);

/// A newborn that waits to be spawned.
pub(super) struct Birth<B> {
    /// One more than its parent's id, or else 0.
    parent: u32,
    /// It has the number of the call that asked for it, until it gets its id.
    pub bundle: (AgentId, B),
}

/// The waiting bundles of one type, which are spawned in one batch.
struct Batch<B> {
    bundles: Vec<Birth<B>>,
    born: Vec<Entity>,
    after_spawn: AfterSpawn,
}

trait AnyBatch: Send + Sync {
    /// Gives `count` ids from `first` on, if it has so many bundles and they are in order. Says whether it has.
    fn give_ids_in_order(&mut self, first: AgentId, count: usize) -> bool;

    /// Sets `calls[n]`, for the bundle of call `n`, to its parent in the high half and `n` in the low half.
    fn list_calls(&self, calls: &mut [u64]);

    fn give_ids(&mut self, id_by_call: &[AgentId]);

    fn fill(&mut self, world: &mut World, spare: &mut SpareRows);

    fn spawn(&mut self, world: &mut World);

    fn finish(&mut self, world: &mut World);

    /// Hands its bundles to `births`, which has had so many calls before theirs.
    fn hand_to(&mut self, births: &mut Turnover, earlier_calls: u32);
}

impl<B: Bundle<Effect: NoBundleEffect>> AnyBatch for Batch<B> {
    fn give_ids_in_order(&mut self, first: AgentId, count: usize) -> bool {
        let can =
            self.bundles.len() == count && self.bundles.is_sorted_by_key(|birth| birth.parent);
        if can {
            self.bundles
                .iter_mut()
                .zip(first.0..)
                .for_each(|(birth, id)| birth.bundle.0 = AgentId(id));
        }
        can
    }

    fn list_calls(&self, calls: &mut [u64]) {
        for &Birth { parent, bundle: (call, _) } in &self.bundles {
            calls[call.0 as usize] = u64::from(parent) << 32 | call.get();
        }
    }

    fn give_ids(&mut self, id_by_call: &[AgentId]) {
        let bundles = &mut self.bundles[..];
        bundles.iter_mut().for_each(|birth| birth.bundle.0 = id_by_call[birth.bundle.0.0 as usize]);
        if bundles.is_sorted_by_key(|birth| birth.bundle.0) {
            return;
        } else if bundles.len() < id_by_call.len() {
            return bundles.sort_unstable_by_key(|birth| birth.bundle.0);
        }
        // It has all the new ids, so each says where its bundle goes.
        let first = id_by_call.iter().min().map_or(0, |id| id.0);
        for place in 0..bundles.len() {
            while let home = (bundles[place].bundle.0.0 - first) as usize
                && home != place
            {
                bundles.swap(place, home);
            }
        }
    }

    fn fill(&mut self, world: &mut World, spare: &mut SpareRows) {
        spare.fill(world, &mut self.bundles, &mut self.born);
    }

    fn spawn(&mut self, world: &mut World) {
        if !self.bundles.is_empty() {
            self.born.extend(world.spawn_batch(self.bundles.drain(..).map(|birth| birth.bundle)));
        }
    }

    fn finish(&mut self, world: &mut World) {
        let mut born = mem::take(&mut self.born);
        if !born.is_empty() {
            (self.after_spawn)(world, &born);
        }
        born.clear();
        self.born = born;
    }

    fn hand_to(&mut self, births: &mut Turnover, earlier_calls: u32) {
        self.bundles.iter_mut().for_each(|birth| birth.bundle.0.0 += earlier_calls);
        births.batch(self.after_spawn).bundles.append(&mut self.bundles);
    }
}

/// Who is being despawned, if their space has let them go already.
#[derive(Resource, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum AlreadyLeft {
    #[default]
    Nobody,
    Agent(Entity),
    /// Rows that hold no agent.
    SpareRows,
}

/// The births and deaths of one call of a system.
#[derive(Default)]
pub struct Turnover {
    /// How many births have been asked for.
    calls: u32,
    batches: Vec<Box<dyn AnyBatch>>,
    /// The type of each batch's bundles.
    types: Vec<TypeId>,
    gone: Vec<Entity>,
}

impl Turnover {
    #[inline(always)]
    #[expect(unsafe_code, reason = "the kernel of births")]
    fn batch<B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        after_spawn: AfterSpawn,
    ) -> &mut Batch<B> {
        let known = self.types.iter().position(|&known| known == TypeId::of::<B>());
        let place = known.unwrap_or_else(|| self.add_batch::<B>(after_spawn));
        // SAFETY: it was found by its type. Asking it again would be a call in the loop of a rule.
        unsafe { &mut *std::ptr::from_mut(&mut *self.batches[place]).cast() }
    }

    #[cold]
    fn add_batch<B: Bundle<Effect: NoBundleEffect>>(&mut self, after_spawn: AfterSpawn) -> usize {
        self.types.push(TypeId::of::<B>());
        self.batches.push(Box::new(Batch::<B> {
            bundles: Vec::new(),
            born: Vec::new(),
            after_spawn,
        }));
        self.types.len() - 1
    }

    /// Asks for a birth. Bundles of one type must all have the same `after_spawn`.
    #[inline(always)]
    pub(crate) fn give_birth<B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        parent: Option<AgentId>,
        bundle: B,
        after_spawn: AfterSpawn,
    ) {
        let parent = parent.map_or(0, |parent| parent.0 + 1);
        let call = AgentId(self.calls);
        self.calls += 1;
        self.batch(after_spawn).bundles.push(Birth { parent, bundle: (call, bundle) });
    }

    /// Asks for a birth with no parent for each bundle. Bundles of one type must have the same `after_spawn`.
    pub(crate) fn spawn_all<B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        bundles: impl ExactSizeIterator<Item = B>,
        after_spawn: AfterSpawn,
    ) {
        let calls = self.calls..self.calls + bundles.len() as u32;
        self.calls = calls.end;
        let birth = |(call, bundle)| Birth { parent: 0, bundle: (AgentId(call), bundle) };
        self.batch(after_spawn).bundles.extend(calls.zip(bundles).map(birth));
    }

    /// Takes over the births of `other`, as though they were asked for now.
    pub(crate) fn take_births(&mut self, other: &mut Self) {
        let earlier = self.calls;
        self.calls += mem::take(&mut other.calls);
        if earlier == 0 {
            mem::swap(&mut self.batches, &mut other.batches);
            mem::swap(&mut self.types, &mut other.types);
        } else {
            other.batches.iter_mut().for_each(|batch| batch.hand_to(self, earlier));
        }
    }

    /// Forgets what a call that failed has left.
    #[inline]
    pub(crate) fn clear(&mut self) {
        if self.has_births() || !self.gone.is_empty() {
            *self = Self::default();
        }
    }

    #[inline]
    pub(crate) fn has_births(&self) -> bool {
        self.calls > 0
    }

    /// Has an agent despawned when the system ends. Its space must let it go before that.
    #[inline]
    pub(crate) fn bury(&mut self, agent: Entity) {
        self.gone.push(agent);
    }

    #[inline(always)]
    pub(crate) fn has_deaths(&self) -> bool {
        !self.gone.is_empty()
    }

    /// Ids follow the parents' order, and then that of the calls. Each batch is left in id order.
    fn give_ids(&mut self, world: &mut World) {
        let ids = take_ids(world, mem::take(&mut self.calls) as usize);
        let Some(first) = ids.clone().next() else { return };
        if self.batches.iter_mut().any(|batch| batch.give_ids_in_order(first, ids.len())) {
            return;
        }
        let mut calls = vec![0; ids.len()];
        let mut id_by_call = vec![AgentId(0); ids.len()];
        self.batches.iter().for_each(|batch| batch.list_calls(&mut calls));
        sort_by_id(&mut calls);
        ids.zip(calls).for_each(|(id, call)| id_by_call[call as u32 as usize] = id);
        self.batches.iter_mut().for_each(|batch| batch.give_ids(&id_by_call));
    }

    /// Despawns the dead and spawns the newborns. Only archetypes in `toll` are
    /// [closed up](super::recycling).
    pub(crate) fn settle(&mut self, world: &mut World, toll: Toll) {
        if !self.has_births() && self.gone.is_empty() {
            return;
        }
        let mut spare = SpareRows::close_up(world, toll);
        let unwanted = spare.outside(world, &mut self.gone);

        self.give_ids(world);
        self.batches.iter_mut().for_each(|batch| batch.fill(world, &mut spare));
        *world.resource_mut() = AlreadyLeft::SpareRows;
        spare.unused(world).into_iter().for_each(|row| _ = world.try_despawn(row));
        for agent in unwanted {
            *world.resource_mut() = AlreadyLeft::Agent(agent);
            _ = world.try_despawn(agent);
        }
        *world.resource_mut() = AlreadyLeft::Nobody;
        self.batches.iter_mut().for_each(|batch| batch.spawn(world));
        self.batches.iter_mut().for_each(|batch| batch.finish(world));
    }
}

impl SystemBuffer for Turnover {
    fn apply(&mut self, _: &SystemMeta, world: &mut World) {
        self.settle(world, Toll::default());
    }

    fn queue(&mut self, _: &SystemMeta, mut world: DeferredWorld) {
        let mut turnover = mem::take(self);
        world.commands().queue(move |world: &mut World| turnover.settle(world, Toll::default()));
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
    turnover: Later<'s, Turnover>,
}

impl Agents<'_> {
    /// Spawns an agent. Ids follow the order of the calls.
    pub fn spawn(&mut self, bundle: impl Bundle<Effect: NoBundleEffect>) {
        self.turnover.give_birth(None, bundle, |_, _| ());
    }

    /// Spawns a newborn. Newborns get ids in their parents' order, whatever the order of the calls.
    pub fn spawn_child(&mut self, parent: AgentId, bundle: impl Bundle<Effect: NoBundleEffect>) {
        self.turnover.give_birth(Some(parent), bundle, |_, _| ());
    }

    #[inline]
    pub(crate) fn turnover(&mut self) -> &mut Turnover {
        &mut self.turnover
    }
}
