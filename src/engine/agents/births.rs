//! Births and deaths that wait for the end of a system, where newborns get their ids.

use std::any::TypeId;
use std::mem;

use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::prelude::*;
use bevy_ecs::system::{SystemBuffer, SystemMeta, SystemParam};
use bevy_ecs::world::DeferredWorld;

use super::by_id::sort_by_id;
use super::ids::take_ids;
use super::recycling::{SpareRows, Toll};
use crate::engine::{AgentId, Later};

/// What is done for newborns once they are entities.
pub(crate) type AfterSpawn = fn(&mut World, &[Entity]);

/// The waiting bundles of one type, which are spawned in one batch.
struct Batch<B> {
    /// Each with the number of the call that asked for it, until it gets its id.
    bundles: Vec<(AgentId, B)>,
    born: Vec<Entity>,
    after_spawn: AfterSpawn,
}

trait AnyBatch: Send + Sync {
    fn give_ids(&mut self, id_by_call: &[AgentId]);

    fn fill(&mut self, world: &mut World, spare: &mut SpareRows);

    fn spawn(&mut self, world: &mut World);

    fn finish(&mut self, world: &mut World);

    /// Hands its bundles to `births`, which has had so many calls before theirs.
    fn hand_to(&mut self, births: &mut Turnover, earlier_calls: u32);
}

impl<B: Bundle<Effect: NoBundleEffect>> AnyBatch for Batch<B> {
    fn give_ids(&mut self, id_by_call: &[AgentId]) {
        let bundles = &mut self.bundles[..];
        bundles.iter_mut().for_each(|(id, _)| *id = id_by_call[id.0 as usize]);
        if bundles.is_sorted_by_key(|&(id, _)| id) {
            return;
        } else if bundles.len() < id_by_call.len() {
            return bundles.sort_unstable_by_key(|&(id, _)| id);
        }
        // It has all the new ids, so each says where its bundle goes.
        let first = id_by_call.iter().min().map_or(0, |id| id.0);
        for place in 0..bundles.len() {
            while let home = (bundles[place].0.0 - first) as usize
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
            self.born.extend(world.spawn_batch(self.bundles.drain(..)));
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
        let renumber = |(call, bundle): (AgentId, B)| (AgentId(call.0 + earlier_calls), bundle);
        births.batch(self.after_spawn).bundles.extend(self.bundles.drain(..).map(renumber));
    }
}

/// The agent that is being despawned, if its space has let it go already.
#[derive(Resource, Default)]
pub(crate) struct AlreadyLeft(pub Option<Entity>);

/// The births and deaths of one call of a system.
#[derive(Default)]
pub struct Turnover {
    /// For each birth, one more than its parent's id or else 0, and in the low half its number.
    calls: Vec<u64>,
    batches: Vec<Box<dyn AnyBatch>>,
    /// The type of each batch's bundles.
    types: Vec<TypeId>,
    gone: Vec<Entity>,
    /// By an entity's index. The last stands for all higher ones, and is never set.
    is_gone: Vec<bool>,
}

impl Turnover {
    #[inline(always)]
    #[expect(unsafe_code, reason = "the kernel of births")]
    fn batch<B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        after_spawn: AfterSpawn,
    ) -> &mut Batch<B> {
        let known = self.types.iter().position(|&own| own == TypeId::of::<B>());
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

    /// Bundles of one type must all have the same `after_spawn`.
    #[inline]
    pub(crate) fn give_birth<B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        parent: Option<AgentId>,
        bundle: B,
        after_spawn: AfterSpawn,
    ) {
        let call = self.calls.len() as u32;
        self.calls.push(parent.map_or(0, |parent| parent.get() + 1) << 32 | u64::from(call));
        self.batch(after_spawn).bundles.push((AgentId(call), bundle));
    }

    /// Takes over the births of `other`, as though they were asked for now.
    pub(crate) fn take_births(&mut self, other: &mut Self) {
        let earlier = self.calls.len() as u32;
        if earlier == 0 {
            mem::swap(&mut self.calls, &mut other.calls);
            mem::swap(&mut self.batches, &mut other.batches);
            mem::swap(&mut self.types, &mut other.types);
        } else {
            self.calls.extend(other.calls.drain(..).map(|call| call + u64::from(earlier)));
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
        !self.calls.is_empty()
    }

    /// Has an agent despawned when the system ends. Its space must let it go before that.
    #[inline]
    pub(crate) fn bury(&mut self, agent: Entity) {
        let index = agent.index_u32() as usize;
        if self.is_gone.len() <= index + 1 {
            self.is_gone.resize((index + 2).next_multiple_of(1024), false);
        }
        self.is_gone[index] = true;
        self.gone.push(agent);
    }

    #[inline(always)]
    pub(crate) fn is_gone(&self, agent: Entity) -> bool {
        self.is_index_gone(agent.index_u32())
    }

    #[inline(always)]
    pub(crate) fn is_index_gone(&self, index: u32) -> bool {
        self.is_gone.get(index as usize) == Some(&true)
    }

    pub(super) fn marks(&self) -> &[bool] {
        &self.is_gone
    }

    #[inline]
    pub(crate) fn gone(&self) -> &[Entity] {
        &self.gone
    }

    /// Despawns the dead and spawns the newborns. Only archetypes in `toll` are
    /// [closed up](super::recycling).
    pub(crate) fn settle(&mut self, world: &mut World, toll: Toll) {
        if self.calls.is_empty() && self.gone.is_empty() {
            return;
        }
        let mut spare = SpareRows::close_up(world, self, toll);
        self.gone.iter().for_each(|agent| self.is_gone[agent.index_u32() as usize] = false);
        let unwanted = spare.outside(world, &mut self.gone);

        let mut id_by_call = vec![AgentId(0); self.calls.len()];
        sort_by_id(&mut self.calls);
        for (id, call) in take_ids(world, self.calls.len()).zip(self.calls.drain(..)) {
            id_by_call[call as u32 as usize] = id;
        }
        for batch in &mut self.batches {
            batch.give_ids(&id_by_call);
            batch.fill(world, &mut spare);
        }
        for agent in unwanted.into_iter().chain(spare.unused(world)) {
            world.resource_mut::<AlreadyLeft>().0 = Some(agent);
            _ = world.try_despawn(agent);
        }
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
