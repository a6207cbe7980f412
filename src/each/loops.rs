//! The loops that hand a rule one agent at a time.

#![expect(unsafe_code, reason = "the kernel of every loop lends each row once")]

use std::ops::Range;
use std::time::{Duration, Instant};

use bevy_ecs::change_detection::Tick;
use bevy_ecs::query::{ArchetypeFilter, ReadOnlyQueryData};
use rayon::prelude::*;

use super::effects::Effects;
use super::me::{AtOnce, Looking, Me, OneByOne};
use super::param::{Asked, Call, Memory};
use super::partners::{Lender, Partners};
use super::parts::Parts;
use super::scene::{Scene, Spot, Table};
use crate::engine::{LoopDraws, Peeks};

/// A loop at once goes to all threads if it has so many agents, or took so long the last time.
const MANY: usize = 1 << 15;
const LONG: Duration = Duration::from_micros(250);

/// With more agents than this, each one's row is fetched from memory so many turns ahead.
const CACHED: usize = 10_000;
const AHEAD: usize = 6;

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
///     all.in_turn(|me, mut coins| {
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
    pub fn in_turn(&mut self, rule: impl FnMut(&mut Me<O, OneByOne>, D::Item<'_, '_>)) {
        self.take_turns(true, rule);
    }

    /// The same, in the order of their ids.
    #[inline]
    pub fn by_id(&mut self, rule: impl FnMut(&mut Me<O, OneByOne>, D::Item<'_, '_>)) {
        self.take_turns(false, rule);
    }

    #[inline(always)]
    fn take_turns(
        &mut self,
        is_shuffled: bool,
        rule: impl FnMut(&mut Me<O, OneByOne>, D::Item<'_, '_>),
    ) {
        let mut runner = self.0.runner();
        let askers = runner
            .scene
            .tables
            .iter()
            .filter(|table| runner.asked.visits(table))
            .map(Table::len)
            .sum();
        runner.scene.begin_turns(askers);
        runner.one_by_one(is_shuffled, rule);
        runner.memory.effects.refuse_idle_proposals(&runner.scene, &runner.asked.link);
    }

    /// The agents all act at once, on all threads where that pays. Each sees the others as they were
    /// when the loop began, changes only itself, and moves by proposing.
    #[inline]
    pub fn at_once(&mut self, rule: impl Fn(&mut Me<O, AtOnce>, D::Item<'_, '_>) + Sync) {
        self.0.runner().at_once(rule);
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
        mut test: impl FnMut(&mut Me<O, Looking>, D::Item<'_, '_>) -> bool,
    ) -> usize {
        let mut count = 0;
        self.0.runner().one_by_one(false, |me, own| count += usize::from(test(me, own)));
        count
    }

    /// What `read` gives for each agent.
    #[inline]
    pub fn map<T>(
        &mut self,
        mut read: impl FnMut(&mut Me<O, Looking>, D::Item<'_, '_>) -> T,
    ) -> Vec<T> {
        let mut values = Vec::new();
        self.0.runner().one_by_one(false, |me, own| values.push(read(me, own)));
        values
    }
}

/// All that one loop needs.
pub(super) struct Runner<'a, D: Parts, F: ArchetypeFilter, O: Parts> {
    pub scene: Scene<'a>,
    pub asked: &'a Asked<D, F, O>,
    pub memory: &'a mut Memory,
    pub last_run: Tick,
}

/// Runs a rule for some rows of the table at a place.
type Visit<'a> = dyn Fn(usize, Range<usize>, &mut Effects) + Sync + 'a;

impl<D: Parts, F: ArchetypeFilter, O: Parts> Asked<D, F, O> {
    /// Whether the rule is for a table's agents.
    fn visits(&self, table: &Table) -> bool {
        let has = &|id| table.archetype.contains(id);
        D::matches_component_set(&self.own, has) && F::matches_component_set(&self.filter, has)
    }

    /// Those of the agents' own components, and of others'.
    fn lenders<'a>(&'a self, scene: &'a Scene, last_run: Tick) -> (Lender<'a, D>, Lender<'a, O>) {
        let passes = |table: &Table| self.visits(table);
        // SAFETY: these are the accesses that the parameter has declared.
        unsafe {
            (
                Lender::new(scene, (&self.own, last_run), passes),
                Lender::new(scene, (&self.others, last_run), |_| true),
            )
        }
    }
}

impl<D: Parts, F: ArchetypeFilter, O: Parts> Runner<'_, D, F, O> {
    /// `M` may be one that acts only if the system does.
    #[inline(always)]
    fn one_by_one<M>(
        &mut self,
        is_shuffled: bool,
        rule: impl FnMut(&mut Me<O, M>, D::Item<'_, '_>),
    ) {
        let Self { scene, asked, memory, last_run } = self;
        let Memory { streams, visited, turns, copies, effects, .. } = memory;
        let (scene, (own, others)) = (&*scene, asked.lenders(scene, *last_run));
        let partners = Partners::new(scene, others, |_| None, copies);
        let draws = scene.chance.for_a_loop(asked.link.stream, streams);
        scene.living_by_id(|table| own.has(table), turns);
        *visited += turns.len();
        let is_shuffled = is_shuffled && shuffle(turns, draws);
        if run_in_turn(scene, turns, (&own, &partners), draws, effects, rule) || is_shuffled {
            scene.chance.end_loop(draws);
        }
    }

    #[inline(always)]
    fn at_once(&mut self, rule: impl Fn(&mut Me<O, AtOnce>, D::Item<'_, '_>) + Sync) {
        self.scene.open_the_planes();
        let Self { scene, asked, memory, last_run } = self;
        let Memory { streams, visited, work, turns, copies, effects } = memory;
        {
            let (scene, (own, others)) = (&*scene, asked.lenders(scene, *last_run));
            let written = |table: &Table| own.has(table).then(|| asked.accesses[0].access());
            let partners = Partners::new(scene, others, written, copies);
            let draws = scene.chance.for_a_loop(asked.link.stream, streams);
            let visit = |place: usize, rows: Range<usize>, effects: &mut Effects| {
                run_at_once(
                    scene,
                    &scene.tables[place],
                    rows,
                    (&own, &partners),
                    draws,
                    effects,
                    &rule,
                );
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

// Each of these two has the rule's only call, so that it is inlined. They are functions of their own
// since the compiler knows that what a parameter refers to stays as it is.

/// Says whether any agent drew.
#[inline(never)]
fn run_in_turn<D: Parts, O: Parts, M>(
    scene: &Scene,
    turns: &[[u32; 2]],
    (own, partners): (&Lender<D>, &Partners<O>),
    draws: LoopDraws,
    effects: &mut Effects,
    mut rule: impl FnMut(&mut Me<O, M>, D::Item<'_, '_>),
) -> bool {
    let mut has_drawn = false;
    let spot_of =
        |&[place, row]: &[u32; 2]| scene.spot_in_row(&scene.tables[place as usize], row as usize);
    let mut coming = if turns.len() > CACHED { turns[AHEAD..].iter() } else { [].iter() };
    for spot in turns.iter().map(spot_of) {
        coming.next().map(spot_of).into_iter().for_each(Spot::prefetch);
        // SAFETY: one rule runs at a time, and its `Me` keeps it from its own components.
        if !spot.is_gone()
            && let Some(item) = own.of(spot.table).and_then(|mut own| unsafe { own.lend(spot) })
        {
            // SAFETY: the same.
            let mut me = unsafe { Me::new(spot, partners, draws, effects) };
            rule(&mut me, item);
            has_drawn |= me.index() > 0;
        }
    }
    has_drawn
}

#[inline(never)]
fn run_at_once<D: Parts, O: Parts>(
    scene: &Scene,
    table: &Table,
    rows: Range<usize>,
    (own, partners): (&Lender<D>, &Partners<O>),
    draws: LoopDraws,
    effects: &mut Effects,
    rule: &impl Fn(&mut Me<O, AtOnce>, D::Item<'_, '_>),
) {
    let (Some(mut own), mut has_drawn) = (own.of(table), false) else { return };
    for row in rows {
        let spot = scene.spot_in_row(table, row);
        // SAFETY: each agent is visited once, and reads others' components from copies.
        if let Some(item) = unsafe { own.lend(spot) } {
            // SAFETY: the same, and `AtOnce` writes only its own row.
            let mut me = unsafe { Me::new(spot, partners, draws, effects) };
            rule(&mut me, item);
            has_drawn |= me.index() > 0;
        }
    }
    effects.has_drawn |= has_drawn;
}

/// Says whether it drew.
fn shuffle(turns: &mut [[u32; 2]], draws: LoopDraws) -> bool {
    draws.of_order().shuffle(turns);
    turns.len() > 1
}

/// Has `visit` run for each agent of some tables, and returns how many there are.
fn share_out(
    scene: &Scene,
    is_wanted: &dyn Fn(&Table) -> bool,
    visit: &Visit,
    (turns, work): (&mut Vec<[u32; 2]>, &mut Duration),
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
