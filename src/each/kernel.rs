//! The two loops into which a rule is inlined.
//!
//! Each is built twice. The quick build has the back end's instructions, and knows that nobody watches
//! the draws. The other serves exact mode, traces and older CPUs.

#![expect(unsafe_code, reason = "the kernel of every loop lends each row once")]

use std::ops::Range;

use super::effects::Effects;
use super::me::{AtOnce, Me};
use super::partners::{OwnColumns, Partners};
use super::parts::Parts;
use super::scene::LoopScene;
use super::seat_buffer::SeatBuffer;
use super::spot::AgentSpot;
use super::table::{Seat, Table};
use crate::engine::LoopDraws;

/// With more agents than this, their rows are fetched from memory some turns ahead.
const CACHED: usize = 10_000;
const AHEAD: usize = 8;

/// Calls the build of `$kernel` that suits, [seen late](crate::base::SeenLate). Its last argument is the
/// loop's draws.
macro_rules! in_two_builds {
    ($parts:ty, $kernel:ident($scene:ident, $($argument:ident),*; $draws:ident)) => {{
        #[inline(never)]
        fn apart<R>(run: impl FnOnce() -> R) -> R {
            run()
        }
        match $scene.backend.wide().filter(|_| !$draws.is_watched()) {
            Some(wide) => wide.run(
                #[inline(always)]
                move || {
                    let kernel: fn(_, $(in_two_builds!(@any $argument),)* _) -> _ = $kernel;
                    <$parts>::seen_late(&kernel)($scene, $($argument,)* $draws.unwatched())
                },
            ),
            None => apart(move || {
                let kernel: fn(_, $(in_two_builds!(@any $argument),)* _) -> _ = $kernel;
                <$parts>::seen_late(&kernel)($scene, $($argument,)* $draws)
            }),
        }
    }};
    (@any $argument:ident) => { _ };
}

/// Runs a rule for each of `turns` that is alive, and says whether any drew.
///
/// # Safety
///
/// Each turn is the place of a table that has own columns, and a row of it. `M` is one that acts
/// only if the system does, and nothing else uses the scene.
#[inline(never)]
pub(super) unsafe fn run_in_turn<D: Parts, O: Parts, M>(
    scene: &LoopScene,
    turns: &[Seat],
    columns: (&OwnColumns<D>, &Partners<O>),
    draws: LoopDraws,
    effects: &mut Effects,
    rule: impl FnMut(&mut Me<O, M>, D::Lent<'_>),
) -> bool {
    in_two_builds!(D, in_turn(scene, turns, columns, effects, rule; draws))
}

#[inline(always)]
fn in_turn<D: Parts, O: Parts, M>(
    scene: &LoopScene,
    turns: &[Seat],
    (own, partners): (&OwnColumns<D>, &Partners<O>),
    effects: &mut Effects,
    mut rule: impl FnMut(&mut Me<O, M>, D::Lent<'_>),
    draws: LoopDraws,
) -> bool {
    let Some(&[first, _]) = turns.first() else { return false };
    let (tables, columns) = (&scene.tables[..], own.by_place());
    // SAFETY: as the caller of `run_in_turn` says.
    let open = |place: u32| unsafe {
        let columns = columns.get_unchecked(place as usize).unwrap_unchecked();
        (AgentSpot::rows(scene, tables.get_unchecked(place as usize)), columns)
    };
    // With one table, finding a row takes fewer reads, which a mispredicted branch must wait for.
    let is_mixed = columns.iter().flatten().count() > 1;
    let mut coming = if turns.len() > CACHED { turns } else { &[] }.array_windows();
    let (mut table, mut drawn, mut space) = (open(first), 0, SeatBuffer::EMPTY);
    for &[place, row] in turns {
        if let Some(coming) = coming.next() {
            prefetch(scene, own, coming);
        }
        if is_mixed {
            table = open(place);
        }
        let spot = table.0(row as usize);
        if !spot.is_gone() {
            let mut draws = draws.of(spot.id());
            // SAFETY: one rule runs at a time, and its `Me` keeps it from its own components.
            unsafe {
                let own = D::lend(table.1, spot.entity(), spot.row());
                rule(&mut Me::new(spot, partners, &mut draws, effects, &mut space), own);
            }
            drawn |= draws.index();
        }
    }
    drawn > 0
}

/// Prefetches the row of the last of the coming turns, and the middle one's entry in the cell lists.
#[inline(always)]
fn prefetch<D: Parts>(scene: &LoopScene, own: &OwnColumns<D>, coming: &[Seat; 2 * AHEAD + 1]) {
    let (sooner, later) =
        (scene.spot_in_seat(coming[AHEAD]), scene.spot_in_seat(coming[2 * AHEAD]));
    later.prefetch();
    if let Some(columns) = own.of(later.table) {
        D::prefetch(columns, later.row());
    }
    if let Some(lists) = scene.grid.as_ref().and_then(|grid| grid.index.get().get()) {
        lists.prefetch(sooner.entity());
    }
}

/// Runs a rule for some rows of a table.
///
/// # Safety
///
/// The system acts, the partners have copies of what is written, and no other call has these rows.
#[inline(never)]
pub(super) unsafe fn run_at_once<D: Parts, O: Parts>(
    scene: &LoopScene,
    table: &Table,
    rows: Range<usize>,
    columns: (&OwnColumns<D>, &Partners<O>),
    draws: LoopDraws,
    effects: &mut Effects,
    rule: &impl Fn(&mut Me<O, AtOnce>, D::Lent<'_>),
) {
    assert!(rows.end <= table.entities.len());
    in_two_builds!(D, at_once(scene, table, rows, columns, effects, rule; draws));
}

#[inline(always)]
fn at_once<D: Parts, O: Parts>(
    scene: &LoopScene,
    table: &Table,
    rows: Range<usize>,
    (own, partners): (&OwnColumns<D>, &Partners<O>),
    effects: &mut Effects,
    rule: &impl Fn(&mut Me<O, AtOnce>, D::Lent<'_>),
    draws: LoopDraws,
) {
    let Some(columns) = own.of(table) else { return };
    let (mut drawn, mut space) = (0, SeatBuffer::EMPTY);
    // SAFETY: as the caller of `run_at_once` says, and `AtOnce` writes only its own row.
    unsafe {
        for spot in rows.map(AgentSpot::rows(scene, table)) {
            let mut draws = draws.of(spot.id());
            let own = D::lend(columns, spot.entity(), spot.row());
            rule(&mut Me::new(spot, partners, &mut draws, effects, &mut space), own);
            drawn |= draws.index();
        }
    }
    effects.has_drawn |= drawn > 0;
}
