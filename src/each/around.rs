//! Lists the agents on the cells around one.

#![expect(unsafe_code, reason = "the kernel of listing neighbours")]

use std::mem::MaybeUninit;

use glam::{IVec2, ivec2};
use smallvec::SmallVec;

use super::found::Other;
use super::kind::Kind;
use super::reach::{Search, visit_cell};
use super::seat_buffer::{Around, SQUARE, SeatBuffer};
use super::seats::{MARGIN, NOBODY, SeatMap};
use super::spot::AgentSpot;
use super::table::Seat;
use crate::base::set_bits;
use crate::grid::{Clash, Neighbourhood};

/// Lists the agents near a centre in reading order, with no branch on whether a cell is taken.
///
/// # Safety
///
/// The centre is on the board, the radius is within the margin, and the buffer has `SQUARE` seats left.
/// The neighbourhood is no list of offsets.
#[inline(always)]
unsafe fn list_every_cell<'a>(
    map: &SeatMap,
    centre: IVec2,
    near: Neighbourhood,
    buffer: &mut SeatBuffer<'a>,
) -> Around<'a> {
    let nobody: u64 = bytemuck::cast(NOBODY);
    let radius = near.radius();
    // SAFETY: as the caller says. A seat is copied as one word.
    unsafe {
        let centre = map.seats.as_ptr().add(map.index(centre)).cast::<u64>();
        let list = buffer.left.as_mut_ptr().cast::<u64>();
        let scan = std::convert::identity(
            #[inline(always)]
            |takes_all: bool| {
                let (mut count, mut all_bits) = (0, 0);
                for dy in -radius..radius + 1 {
                    let middle = centre.offset(dy as isize * map.stride as isize);
                    let (first, last) = near.row(dy);
                    for dx in first..last + 1 {
                        let seat = middle.offset(dx as isize).read_unaligned();
                        list.add(count).write_unaligned(seat);
                        count += usize::from((takes_all || seat != nobody) & (dx | dy != 0));
                        all_bits |= seat;
                    }
                }
                (count, all_bits == nobody)
            },
        );
        // Where each write goes is then known early, so the reads that follow need not wait.
        if map.is_nearly_full
            && let (count, false) = scan(true)
        {
            return buffer.take(count);
        }
        buffer.take(scan(false).0)
    }
}

/// Lists the agents near `me` for any radius and board. It skips the cells that the board knows to
/// have none of the kind.
#[inline(never)]
fn list_by_runs(
    me: AgentSpot,
    near: Neighbourhood,
    kind: Kind,
    in_order: bool,
) -> SmallVec<[Seat; SQUARE]> {
    let (scene, mut seats) = (me.scene, SmallVec::new());
    let cells = kind.cells(me).unwrap_or(scene.board().agents());
    let map = scene.seat_map();
    near.for_each_run(me.cell(), cells.edges(), |run| {
        for cell in set_bits(cells.in_run(run)).map(|bit| run.first + ivec2(bit as i32, 0)) {
            match map.map(|map| map.seats[map.index(cell)]) {
                Some(NOBODY) => {}
                Some(seat) => seats.push(seat),
                None => visit_cell(scene.cell_lists().on(cell), in_order, |listed| {
                    seats.push(me.other(Other::new(listed)).seat());
                }),
            }
        }
    });
    seats
}

#[inline(always)]
fn list<'a>(
    me: AgentSpot,
    buffer: &mut SeatBuffer<'a>,
    near: Neighbourhood,
    kind: Kind,
    in_order: bool,
) -> Around<'a> {
    let widest = if kind == Kind::Any { MARGIN } else { 1 };
    match me.scene.seat_map() {
        // SAFETY: an agent's cell is on the board.
        Some(map) if map.suits(near) && near.radius() <= widest && buffer.left.len() >= SQUARE => unsafe {
            list_every_cell(map, me.cell(), near, buffer)
        },
        _ => buffer.keep(list_by_runs(me.copied(), near, kind, in_order)),
    }
}

impl Search for Neighbourhood {
    type Found<'a> = Other<'a>;
    type Site<'m> = Kind;
    type List<'a> = Around<'a>;
    const LISTS_ANYWAY: bool = true;

    #[inline(always)]
    fn site(self, _: AgentSpot<'_>, kind: Kind) -> (Kind, bool) {
        (kind, false)
    }

    #[inline(always)]
    fn visit<'a>(
        self,
        me: AgentSpot,
        kind: Kind,
        in_order: bool,
        mut visit: impl FnMut(Other<'a>),
    ) {
        let mut space = [MaybeUninit::uninit(); SQUARE];
        for other in
            list(me, &mut SeatBuffer::new(&mut space, &me.scene.tables), self, kind, in_order)
        {
            visit(other.for_the_turn());
        }
    }

    #[inline(always)]
    fn list<'a>(
        self,
        me: AgentSpot,
        buffer: &mut SeatBuffer<'a>,
        kind: Kind,
        keeps: Option<impl Fn(Other<'a>) -> bool>,
    ) -> Around<'a> {
        let mut around = list(me, buffer, self, kind, true);
        if let Some(keeps) = keeps {
            around.retain(keeps);
        }
        around
    }

    #[inline(always)]
    fn count(self, me: AgentSpot, kind: Kind) -> Option<usize> {
        if let Some(count) = me.count_in_a_square(kind, self) {
            return Some(count as usize);
        }
        let cells = kind.cells(me).filter(|_| me.scene.on_grid().clash != Clash::Share)?;
        Some(cells.count_near(me.cell(), self) as usize)
    }
}
