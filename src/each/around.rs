//! Lists the agents on the cells around one.

#![expect(unsafe_code, reason = "the kernel of listing neighbours")]

use std::mem::{MaybeUninit, take};
use std::ptr::NonNull;

use glam::{IVec2, ivec2};
use smallvec::SmallVec;

use super::found::Other;
use super::reach::{Kind, Search, visit_cell};
use super::seats::{MARGIN, NOBODY, Seat, SeatMap};
use super::spot::Spot;
use super::table::Table;
use crate::base::set_bits;
use crate::grid::{Clash, Neighbourhood};

/// The most cells that a search reads one by one. In a wider one, it finds those that are taken.
const SQUARE: usize = (2 * MARGIN as usize + 1).pow(2);

/// Where the lists of one turn are kept, until it is full. It spares a list being moved or allocated.
pub struct Room<'a> {
    left: &'a mut [MaybeUninit<Seat>],
    tables: &'a [Table<'a>],
}

impl<'a> Room<'a> {
    pub(super) const EMPTY: [MaybeUninit<Seat>; 4 * SQUARE] = [MaybeUninit::uninit(); _];

    #[inline(always)]
    pub(super) fn new(left: &'a mut [MaybeUninit<Seat>], tables: &'a [Table<'a>]) -> Self {
        Self { left, tables }
    }

    /// # Safety
    ///
    /// So many of the first seats have been written.
    #[inline(always)]
    unsafe fn take(&mut self, count: usize) -> Around<'a> {
        // SAFETY: so it has that many.
        let (seats, left) = unsafe { take(&mut self.left).split_at_mut_unchecked(count) };
        self.left = left;
        let first = NonNull::from(seats).cast();
        Around { first, count, tables: self.tables, _heap: Vec::new() }
    }

    #[inline(always)]
    fn keep(&mut self, seats: SmallVec<[Seat; SQUARE]>) -> Around<'a> {
        let count = seats.len();
        if let Some(left) = self.left.get_mut(..count) {
            left.write_copy_of_slice(&seats);
            // SAFETY: they have just been written.
            return unsafe { self.take(count) };
        }
        let mut heap = seats.into_vec();
        let first = NonNull::from(&mut heap[..]).cast();
        Around { first, count, tables: self.tables, _heap: heap }
    }
}

/// The agents that a search of a neighbourhood has found.
pub struct Around<'a> {
    /// It alone has these seats, in a room or on the heap.
    first: NonNull<Seat>,
    count: usize,
    tables: &'a [Table<'a>],
    _heap: Vec<Seat>,
}

impl<'a> Around<'a> {
    /// It has no branch on the test.
    #[inline(always)]
    fn retain(&mut self, keeps: impl Fn(Other<'a>) -> bool) {
        for nth in 0..take(&mut self.count) {
            // SAFETY: it had so many.
            let seat = unsafe { self.first.add(nth).read() };
            // SAFETY: it has kept no more than it has read.
            unsafe { self.first.add(self.count).write(seat) };
            self.count += usize::from(keeps(seated(self.tables, seat)));
        }
    }
}

#[inline(always)]
fn seated<'a>(tables: &[Table], [place, row]: Seat) -> Other<'a> {
    // SAFETY: a seat is of the scene.
    let id = unsafe { *tables.get_unchecked(place as usize).ids.get_unchecked(row as usize) };
    Other::seated(id, [place, row])
}

impl<'a> Iterator for Around<'a> {
    type Item = Other<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Other<'a>> {
        self.nth(0)
    }

    #[inline(always)]
    fn nth(&mut self, skipped: usize) -> Option<Other<'a>> {
        if skipped >= self.count {
            self.count = 0;
            return None;
        }
        // SAFETY: it has more than are skipped.
        unsafe {
            let seat = self.first.add(skipped).read();
            (self.first, self.count) = (self.first.add(skipped + 1), self.count - skipped - 1);
            Some(seated(self.tables, seat))
        }
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.count, Some(self.count))
    }
}

impl ExactSizeIterator for Around<'_> {}

/// Lists the agents near a centre in reading order, with no branch on whether a cell is taken.
///
/// # Safety
///
/// The centre is on the board, the radius is within the margin, and the room has a square's seats left.
/// The neighbourhood is no list of offsets.
#[inline(always)]
unsafe fn list_every_cell<'a>(
    map: &SeatMap,
    centre: IVec2,
    near: Neighbourhood,
    room: &mut Room<'a>,
) -> Around<'a> {
    let nobody: u64 = bytemuck::cast(NOBODY);
    let radius = near.radius();
    // SAFETY: as the caller says. A seat is copied as one word.
    unsafe {
        let centre = map.seats.as_ptr().add(map.index(centre)).cast::<u64>();
        let list = room.left.as_mut_ptr().cast::<u64>();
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
            return room.take(count);
        }
        room.take(scan(false).0)
    }
}

/// The same for any radius and board, leaving out cells that the board knows to have none of the kind.
#[inline(never)]
fn list_by_runs(
    me: Spot,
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
    (me, room): (Spot, &mut Room<'a>),
    near: Neighbourhood,
    kind: Kind,
    in_order: bool,
) -> Around<'a> {
    let widest = if kind == Kind::Any { MARGIN } else { 1 };
    match me.scene.seat_map() {
        // SAFETY: an agent's cell is on the board.
        Some(map) if map.suits(near) && near.radius() <= widest && room.left.len() >= SQUARE => unsafe {
            list_every_cell(map, me.cell(), near, room)
        },
        _ => room.keep(list_by_runs(me.again(), near, kind, in_order)),
    }
}

impl Search for Neighbourhood {
    type Found<'a> = Other<'a>;
    type Site<'m> = Kind;
    type List<'a> = Around<'a>;
    const LISTS_ANYWAY: bool = true;

    #[inline(always)]
    fn site(self, _: Spot<'_>, kind: Kind) -> (Kind, bool) {
        (kind, false)
    }

    #[inline(always)]
    fn visit<'a>(self, me: Spot, kind: Kind, in_order: bool, mut visit: impl FnMut(Other<'a>)) {
        let mut space = [MaybeUninit::uninit(); SQUARE];
        for other in list((me, &mut Room::new(&mut space, &me.scene.tables)), self, kind, in_order)
        {
            visit(other.for_the_turn());
        }
    }

    #[inline(always)]
    fn list<'a>(
        self,
        me: (Spot, &mut Room<'a>),
        kind: Kind,
        keeps: Option<impl Fn(Other<'a>) -> bool>,
    ) -> Around<'a> {
        let mut around = list(me, self, kind, true);
        if let Some(keeps) = keeps {
            around.retain(keeps);
        }
        around
    }

    #[inline(always)]
    fn count(self, me: Spot, kind: Kind) -> Option<usize> {
        if let Some(count) = me.count_in_a_square(kind, self) {
            return Some(count as usize);
        }
        let cells = kind.cells(me).filter(|_| me.scene.on_grid().clash != Clash::Share)?;
        Some(cells.count_near(me.cell(), self) as usize)
    }
}
