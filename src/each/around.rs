//! Lists the agents on the cells around one.

#![expect(unsafe_code, reason = "the kernel of listing neighbours")]

use glam::{IVec2, ivec2};
use smallvec::SmallVec;

use super::reach::{Kind, Other, Search, visit_cell};
use super::scene::Table;
use super::seats::{NOBODY, Seat, SeatMap};
use super::spot::Spot;
use crate::base::set_bits;
use crate::grid::{Clash, Neighbourhood};

/// Up to this radius, reading every cell is quicker than finding those that are taken.
const NEAR: u16 = 3;

type Seats = SmallVec<[Seat; (2 * NEAR as usize + 1).pow(2)]>;

/// The agents that a search of a neighbourhood has found.
pub struct Around<'a> {
    seats: Seats,
    next: usize,
    tables: &'a [Table<'a>],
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
        let seat = *self.seats.get(self.next)?;
        self.next += 1;
        Some(seated(self.tables, seat))
    }

    #[inline(always)]
    fn nth(&mut self, skipped: usize) -> Option<Other<'a>> {
        self.next += skipped.min(self.len());
        self.next()
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.seats.len() - self.next;
        (left, Some(left))
    }
}

impl ExactSizeIterator for Around<'_> {}

/// Lists the agents near a centre in reading order, with no branch on whether a cell is taken. Says
/// whether it could, which needs a small radius and no edge within it.
#[inline(always)]
fn list_inside(map: &SeatMap, centre: IVec2, near: Neighbourhood, seats: &mut Seats) -> bool {
    let (radius, slope) = near.radius_and_slope();
    let is_inside = |own: i32, side: u32| radius <= own && ((own + radius) as u32) < side;
    if radius > i32::from(NEAR)
        || !is_inside(centre.x, map.size.x)
        || !is_inside(centre.y, map.size.y)
    {
        return false;
    }
    // SAFETY: all these cells are on the board, and `seats` has room for a square of them.
    unsafe {
        let (centre, list, mut count) =
            (map.seats.as_ptr().add(map.index(centre)), seats.as_mut_ptr(), 0);
        for dy in -radius..radius + 1 {
            let (middle, reach) =
                (centre.offset(dy as isize * map.size.x as isize), radius - slope * dy.abs());
            for dx in (-reach..reach + 1).filter(|&dx| dx != 0 || dy != 0) {
                let seat = *middle.offset(dx as isize);
                *list.add(count) = seat;
                count += usize::from(seat[0] != NOBODY[0]);
            }
        }
        seats.set_len(count);
    }
    true
}

/// The same anywhere, leaving out cells that the board knows to have none of the kind.
#[inline(never)]
fn list_by_runs(me: Spot, near: Neighbourhood, kind: Kind, in_order: bool) -> Seats {
    let (scene, mut seats) = (me.scene, Seats::new());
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
fn list(me: Spot, near: Neighbourhood, kind: Kind, in_order: bool, seats: &mut Seats) {
    let is_dense = kind == Kind::Any || near.radius_and_slope().0 == 1;
    match me.scene.seat_map().filter(|_| is_dense) {
        Some(map) if list_inside(map, me.cell(), near, seats) => {}
        _ => *seats = list_by_runs(me.again(), near, kind, in_order),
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
        let mut seats = Seats::new();
        list(me, self, kind, in_order, &mut seats);
        for &seat in &seats {
            visit(seated(&me.scene.tables, seat));
        }
    }

    #[inline(always)]
    fn list<'a>(
        self,
        (me, tables): (Spot, &'a [Table<'a>]),
        kind: Kind,
        keeps: Option<impl Fn(Other<'a>) -> bool>,
    ) -> Around<'a> {
        let mut around = Around { seats: Seats::new(), next: 0, tables };
        list(me, self, kind, true, &mut around.seats);
        if let Some(keeps) = keeps {
            let (seats, mut count) = (&mut around.seats[..], 0);
            for nth in 0..seats.len() {
                seats[count] = seats[nth];
                count += usize::from(keeps(seated(tables, seats[count])));
            }
            // SAFETY: it is no longer than it was.
            unsafe { around.seats.set_len(count) };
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
