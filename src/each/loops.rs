//! The loops that hand a rule one agent at a time.

#![expect(unsafe_code, reason = "the kernel of every loop lends each row once")]

use std::ops::Range;
use std::time::{Duration, Instant};

use bevy_ecs::entity::Entity;
use bevy_ecs::query::{ArchetypeFilter, ReadOnlyQueryData};
use rayon::prelude::*;

use super::effects::Effects;
use super::kernel::{run_at_once, run_in_turn};
use super::me::{AtOnce, Looking, Me, OneByOne};
use super::param::{Asked, Call, Memory};
use super::partners::{OwnColumns, Partners};
use super::parts::Parts;
use super::scene::Scene;
use super::seats::Seat;
use super::table::Table;
use crate::engine::Peeks;

/// A loop at once goes to all threads if it has so many agents, or took so long the last time.
const MANY: usize = 1 << 15;
const LONG: Duration = Duration::from_micros(250);

/// How many shares of such a loop there are for each thread.
const SHARES: usize = 16;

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

    /// The same, in the order of their ids.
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

/// Says which agents a loop is for, where no type does.
type Among<'a> = Option<&'a dyn Fn(Entity) -> bool>;

/// The same loops for a rule in another language, which keeps the agents' values itself and cannot leave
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
        runner.memory.effects.refuse_idle_proposals(&runner.scene, &runner.asked.link);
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

/// All that one loop needs.
pub(super) struct Runner<'a, D: Parts, F: ArchetypeFilter, O: Parts> {
    pub scene: Scene<'a>,
    pub asked: &'a Asked<D, F, O>,
    pub memory: &'a mut Memory,
}

/// Runs a rule for some rows of the table at a place.
type Visit<'a> = dyn Fn(usize, Range<usize>, &mut Effects) + Sync + 'a;

impl<D: Parts, F: ArchetypeFilter, O: Parts> Asked<D, F, O> {
    /// Whether the rule is for a table's agents.
    pub fn visits(&self, table: &Table) -> bool {
        let has = &|id| table.archetype.contains(id);
        D::matches_component_set(&self.own, has) && F::matches_component_set(&self.filter, has)
    }

    fn own_columns(&self, scene: &Scene) -> OwnColumns<D> {
        OwnColumns::new(scene, &self.own, |table| self.visits(table))
    }

    /// A rule has plain references, so all that it could write counts as changed.
    fn mark_changed(&self, scene: &Scene, has_partners: bool) {
        let [own, others] = &self.link.written;
        let is_of_partners = |table: &Table| {
            has_partners
                && O::matches_component_set(&self.others, &|id| table.archetype.contains(id))
        };
        // SAFETY: these are the accesses that the parameter has declared.
        unsafe {
            scene.mark_changed(own, |table| self.visits(table));
            scene.mark_changed(others, is_of_partners);
        }
    }
}

impl<D: Parts, F: ArchetypeFilter, O: Parts> Runner<'_, D, F, O> {
    #[inline(always)]
    fn take_turns(
        &mut self,
        is_shuffled: bool,
        among: Among,
        rule: impl FnMut(&mut Me<O, OneByOne>, D::Lent<'_>),
    ) {
        self.scene.begin_turns();
        self.one_by_one(is_shuffled, among, rule);
        self.memory.effects.refuse_idle_proposals(&self.scene, &self.asked.link);
    }

    /// `M` may be one that acts only if the system does, and `AtOnce` only if no component is written.
    #[inline(always)]
    fn one_by_one<M>(
        &mut self,
        is_shuffled: bool,
        among: Among,
        rule: impl FnMut(&mut Me<O, M>, D::Lent<'_>),
    ) {
        self.scene.find_the_squares();
        let Self { scene, asked, memory } = self;
        let Memory { streams, visited, turns, copies, effects, .. } = memory;
        asked.mark_changed(scene, true);
        let (scene, own) = (&*scene, asked.own_columns(scene));
        let partners = Partners::new(scene, &asked.others, |_| None, copies);
        let draws = scene.chance.for_a_loop(asked.link.stream, streams);
        scene.living_by_id(|table| own.has(table), turns);
        if let Some(is_among) = among {
            turns.retain(|&seat| is_among(scene.spot_in_seat(seat).entity()));
        }
        *visited += turns.len();
        let is_shuffled = is_shuffled && turns.len() > 1;
        if is_shuffled {
            draws.of_order().shuffle_turns(turns);
        }
        // SAFETY: the turns are of those tables, and this has the scene.
        if unsafe { run_in_turn(scene, turns, (&own, &partners), draws, effects, rule) }
            || is_shuffled
        {
            scene.chance.end_loop(draws);
        }
    }

    #[inline(always)]
    fn at_once(&mut self, rule: impl Fn(&mut Me<O, AtOnce>, D::Lent<'_>) + Sync) {
        self.scene.open_the_planes();
        self.scene.find_the_squares();
        let Self { scene, asked, memory } = self;
        asked.mark_changed(scene, false);
        let Memory { streams, visited, work, turns, copies, effects } = memory;
        {
            let (scene, own) = (&*scene, asked.own_columns(scene));
            let written = |table: &Table| own.has(table).then(|| asked.accesses[0].access());
            let partners = Partners::new(scene, &asked.others, written, copies);
            let draws = scene.chance.for_a_loop(asked.link.stream, streams);
            let visit = |place: usize, rows: Range<usize>, effects: &mut Effects| {
                let table = &scene.tables[place];
                // SAFETY: `share_out` gives each row once, and the partners have those copies.
                unsafe { run_at_once(scene, table, rows, (&own, &partners), draws, effects, &rule) }
            };
            *visited += share_out(scene, &|table| own.has(table), &visit, (turns, work), effects);
            if std::mem::take(&mut effects.has_drawn) {
                scene.chance.end_loop(draws);
            }
        }
        effects.refuse_idle_proposals(scene, &asked.link);
        effects.carry_out(scene);
    }
}

/// Has `visit` run for each agent of some tables, and returns how many there are.
fn share_out(
    scene: &Scene,
    is_wanted: &dyn Fn(&Table) -> bool,
    visit: &Visit,
    (turns, work): (&mut Vec<Seat>, &mut Duration),
    effects: &mut Effects,
) -> usize {
    let tables = || scene.tables.iter().filter(|table| is_wanted(table));
    let (count, threads) = (tables().map(Table::len).sum(), rayon::current_num_threads());
    let runs = || {
        tables()
            .flat_map(|table| scene.living_rows(table).into_iter().map(|rows| (table.place, rows)))
    };
    if scene.chance.is_watched() {
        // Exact mode and best play note the order of draws and choices.
        scene.living_by_id(is_wanted, turns);
        turns.iter().for_each(|&[place, row]| {
            visit(place as usize, row as usize..row as usize + 1, effects)
        });
    } else if threads == 1 {
        runs().for_each(|(place, rows)| visit(place, rows, effects));
    } else if count < MANY && *work < LONG {
        let start = Instant::now();
        runs().for_each(|(place, rows)| visit(place, rows, effects));
        *work = start.elapsed();
    } else {
        let size = usize::div_ceil(count, SHARES * threads).max(1);
        let shares_of = |(place, rows): (usize, Range<usize>)| {
            rows.clone().step_by(size).map(move |first| (place, first..rows.end.min(first + size)))
        };
        let shares: Vec<_> = runs().flat_map(shares_of).collect();
        let run = |shares: &[(usize, Range<usize>)]| {
            let (mut effects, start) = (Effects::default(), Instant::now());
            let ((), peeks) = Peeks::during(|| {
                shares.iter().for_each(|(place, rows)| visit(*place, rows.clone(), &mut effects))
            });
            (effects, peeks, start.elapsed())
        };
        *work = Duration::ZERO;
        let done: Vec<_> =
            shares.par_chunks(shares.len() / (SHARES * threads) / 2 + 1).map(run).collect();
        for (mut own, peeks, taken) in done {
            effects.take_over(&mut own);
            peeks.note();
            *work += taken;
        }
    }
    count
}
