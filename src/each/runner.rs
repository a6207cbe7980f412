//! Runs one loop: it orders the agents' turns or shares their rows among threads, and calls the kernel.

#![expect(unsafe_code, reason = "the kernel of every loop lends each row once")]

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bevy_ecs::entity::Entity;
use bevy_ecs::query::{ArchetypeFilter, FilteredAccess};
use rayon::prelude::*;

use super::effects::Effects;
use super::kernel::{run_at_once, run_in_turn};
use super::me::{AtOnce, Me, OneByOne};
use super::partners::{Copies, OwnColumns, Partners};
use super::parts::Parts;
use super::scene::LoopScene;
use super::table::{Seat, Table};
use crate::engine::{Loop, Peeks};

/// An `at_once` loop uses all threads if it has `MANY` agents, or took `LONG` the last time.
const MANY: usize = 1 << 15;
const LONG: Duration = Duration::from_micros(250);

/// How many shares of such a loop there are for each thread.
const SHARES: usize = 16;

/// Says which agents a loop is for, where no type does.
pub(super) type Among<'a> = Option<&'a dyn Fn(Entity) -> bool>;

/// What the loops of a system keep, none of which can change a result.
#[derive(Default)]
pub(super) struct LoopMemory {
    /// How many of this call's streams are known to have been started.
    pub streams: u64,
    /// How many agents this call has visited.
    pub visited: usize,
    /// About how long the last loop at once would have taken on one thread.
    pub work: Duration,
    pub turns: Vec<Seat>,
    pub copies: Copies,
    pub effects: Effects,
}

/// The components and the filter that an `Each` asks for.
pub(super) struct EachQuery<D: Parts, F: ArchetypeFilter, O: Parts> {
    pub own: D::State,
    pub filter: F::State,
    pub others: O::State,
    /// The accesses to the agent's own components, to other agents', to their places, and to each resource.
    pub accesses: Vec<FilteredAccess>,
    pub link: Arc<Loop>,
}

/// All that one loop needs.
pub(super) struct Runner<'a, D: Parts, F: ArchetypeFilter, O: Parts> {
    pub scene: LoopScene<'a>,
    pub query: &'a EachQuery<D, F, O>,
    pub memory: &'a mut LoopMemory,
}

/// Runs a rule for some rows of the table at a place.
type Visit<'a> = dyn Fn(usize, Range<usize>, &mut Effects) + Sync + 'a;

impl<D: Parts, F: ArchetypeFilter, O: Parts> EachQuery<D, F, O> {
    /// Whether the rule is for a table's agents.
    pub fn visits(&self, table: &Table) -> bool {
        let has = &|id| table.archetype.contains(id);
        D::matches_component_set(&self.own, has) && F::matches_component_set(&self.filter, has)
    }

    fn own_columns(&self, scene: &LoopScene) -> OwnColumns<D> {
        OwnColumns::new(scene, &self.own, |table| self.visits(table))
    }

    /// A rule has plain references, so all that it could write counts as changed.
    fn mark_changed(&self, scene: &LoopScene, has_partners: bool) {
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
    pub fn take_turns(
        &mut self,
        is_shuffled: bool,
        among: Among,
        rule: impl FnMut(&mut Me<O, OneByOne>, D::Lent<'_>),
    ) {
        self.scene.begin_turns();
        self.one_by_one(is_shuffled, among, rule);
        self.memory.effects.refuse_idle_proposals(&self.scene, &self.query.link);
    }

    /// Runs the rule for one agent at a time. `M` may be a mode that acts only if the system does, and
    /// `AtOnce` only if no component is written.
    #[inline(always)]
    pub fn one_by_one<M>(
        &mut self,
        is_shuffled: bool,
        among: Among,
        rule: impl FnMut(&mut Me<O, M>, D::Lent<'_>),
    ) {
        self.scene.find_the_squares();
        let Self { scene, query, memory } = self;
        let LoopMemory { streams, visited, turns, copies, effects, .. } = memory;
        query.mark_changed(scene, true);
        let (scene, own) = (&*scene, query.own_columns(scene));
        let partners = Partners::new(scene, &query.others, |_| None, copies);
        let draws = scene.chance.for_a_loop(query.link.stream, streams);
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
    pub fn at_once(&mut self, rule: impl Fn(&mut Me<O, AtOnce>, D::Lent<'_>) + Sync) {
        self.scene.open_the_planes();
        self.scene.find_the_squares();
        let Self { scene, query, memory } = self;
        query.mark_changed(scene, false);
        let LoopMemory { streams, visited, work, turns, copies, effects } = memory;
        {
            let (scene, own) = (&*scene, query.own_columns(scene));
            let written = |table: &Table| own.has(table).then(|| query.accesses[0].access());
            let partners = Partners::new(scene, &query.others, written, copies);
            let draws = scene.chance.for_a_loop(query.link.stream, streams);
            let visit = |place: usize, rows: Range<usize>, effects: &mut Effects| {
                let table = &scene.tables[place];
                // SAFETY: `share_out` gives each row once, and the partners have those copies.
                unsafe { run_at_once(scene, table, rows, (&own, &partners), draws, effects, &rule) }
            };
            *visited += share_out(scene, &|table| own.has(table), &visit, turns, work, effects);
            if std::mem::take(&mut effects.has_drawn) {
                scene.chance.end_loop(draws);
            }
        }
        effects.refuse_idle_proposals(scene, &query.link);
        effects.carry_out(scene);
    }
}

/// Has `visit` run for each agent of some tables, and returns how many there are.
fn share_out(
    scene: &LoopScene,
    is_wanted: &dyn Fn(&Table) -> bool,
    visit: &Visit,
    turns: &mut Vec<Seat>,
    work: &mut Duration,
    effects: &mut Effects,
) -> usize {
    let tables = || scene.tables.iter().filter(|table| is_wanted(table));
    let count = tables().map(Table::len).sum();
    let threads = rayon::current_num_threads();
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
            let mut effects = Effects::default();
            let start = Instant::now();
            let ((), peeks) = Peeks::during(|| {
                shares.iter().for_each(|(place, rows)| visit(*place, rows.clone(), &mut effects))
            });
            (effects, peeks, start.elapsed())
        };
        *work = Duration::ZERO;
        let done: Vec<_> =
            shares.par_chunks(shares.len() / (SHARES * threads) / 2 + 1).map(run).collect();
        for (mut of_share, peeks, taken) in done {
            effects.take_over(&mut of_share);
            peeks.note();
            *work += taken;
        }
    }
    count
}
