//! The loops that hand a rule one agent at a time.

use bevy_ecs::entity::Entity;
use bevy_ecs::query::{ArchetypeFilter, ReadOnlyQueryData};

use super::call::Call;
use super::me::{AtOnce, Looking, Me, OneByOne};
use super::parts::Parts;
use super::runner::Among;

/// A system parameter that hands a rule each agent that has the components `D` and passes the filter
/// `F`. The rule gets the agent as [`Me`], and those components.
///
/// `O` is what the rule may read of other agents, and change if they take turns. Newborns appear when
/// the system ends. A system takes one `Each`, and beside it no parameter of the space, such as `Grid`.
///
/// ```
/// use spinney::prelude::*;
///
/// state! {
///     #[derive(Default)]
///     struct Coins(u32);
/// }
///
/// fn give(mut all: Each<&mut Coins>) {
///     all.in_turn(|me, coins| {
///         if coins.0 > 0 && let Some(other) = me.near(Moore(1)).pick() {
///             coins.0 -= 1;
///             me.get_mut(other).0 += 1;
///         }
///     });
/// }
/// # let add = |plan: &mut Plan| _ = plan.attach::<Coins>().add(Stage::Move, give);
/// # spinney::run(&Scenario::open(&models::builtin().extend("elves", add), "elves", &["rounds=2"])?)?;
/// # Ok::<(), Error>(())
/// ```
pub struct Each<'w, 's, D: Parts = (), F: ArchetypeFilter = (), O: Parts = D>(
    pub(super) Call<'w, 's, D, F, O>,
);

impl<D: Parts, F: ArchetypeFilter, O: Parts> Each<'_, '_, D, F, O> {
    /// The agents act one at a time in a random order, and each sees what the last did.
    #[inline]
    pub fn in_turn(&mut self, rule: impl FnMut(&mut Me<O, OneByOne>, D::Lent<'_>)) {
        self.0.runner().take_turns(true, None, rule);
    }

    /// The agents act one at a time in the order of their ids, and each sees what the last did.
    #[inline]
    pub fn by_id(&mut self, rule: impl FnMut(&mut Me<O, OneByOne>, D::Lent<'_>)) {
        self.0.runner().take_turns(false, None, rule);
    }

    /// The agents all act at once, on all threads where that pays. Each sees the others as they were
    /// when the loop began, changes only itself, and moves by proposing.
    #[inline]
    pub fn at_once(&mut self, rule: impl Fn(&mut Me<O, AtOnce>, D::Lent<'_>) + Sync) {
        self.0.runner().at_once(rule);
    }
}

/// These loops are for a rule in another language, which keeps the agents' values itself and cannot leave
/// its thread.
#[doc(hidden)]
impl Each<'_, '_, Entity> {
    pub fn take_turns(
        &mut self,
        is_shuffled: bool,
        among: Among,
        rule: &mut dyn FnMut(&mut Me<Entity, OneByOne>, Entity),
    ) {
        self.0.runner().take_turns(is_shuffled, among, rule);
    }

    pub fn at_once_on_this_thread(
        &mut self,
        among: Among,
        rule: &mut dyn FnMut(&mut Me<Entity, AtOnce>, Entity),
    ) {
        let mut runner = self.0.runner();
        runner.scene.open_the_planes();
        runner.one_by_one(false, among, rule);
        runner.memory.effects.refuse_idle_proposals(&runner.scene, &runner.query.link);
        runner.memory.effects.carry_out(&mut runner.scene);
    }
}

/// A system parameter like [`Each`] whose agents only look, for results, metrics and finishing
/// conditions. They go by id.
///
/// ```
/// use spinney::prelude::*;
///
/// fn lonely(mut all: EachView) -> usize {
///     all.count(|me, ()| me.near(Moore(1)).count() == 0)
/// }
/// let registry = models::builtin().extend("elves", |plan| _ = plan.result("lonely", lonely));
/// let outcome = spinney::run(&Scenario::open(&registry, "elves", &["grid=##.#", "rounds=0"])?)?;
/// assert_eq!(outcome.result["lonely"], 1);
/// # Ok::<(), Error>(())
/// ```
pub struct EachView<'w, 's, D: Parts = (), F: ArchetypeFilter = (), O: Parts = D>(
    pub(super) Call<'w, 's, D, F, O>,
);

impl<D, F, O> EachView<'_, '_, D, F, O>
where
    D: Parts + ReadOnlyQueryData,
    F: ArchetypeFilter,
    O: Parts + ReadOnlyQueryData,
{
    /// How many agents pass `test`.
    #[inline]
    pub fn count(
        &mut self,
        mut test: impl FnMut(&mut Me<O, Looking>, D::Lent<'_>) -> bool,
    ) -> usize {
        let mut count = 0;
        self.0.runner().one_by_one(false, None, |me, own| count += usize::from(test(me, own)));
        count
    }

    /// What `read` gives for each agent.
    #[inline]
    pub fn map<T>(
        &mut self,
        mut read: impl FnMut(&mut Me<O, Looking>, D::Lent<'_>) -> T,
    ) -> Vec<T> {
        let mut values = Vec::new();
        self.0.runner().one_by_one(false, None, |me, own| values.push(read(me, own)));
        values
    }
}
