//! Lists of neighbours, and the buffer on the stack that holds them during one agent's turn.

#![expect(unsafe_code, reason = "the kernel of listing neighbours")]

use std::mem::{MaybeUninit, take};
use std::ptr::NonNull;

use smallvec::SmallVec;

use super::found::Other;
use super::seats::MARGIN;
use super::table::{Seat, Table};

/// The most cells that a search reads one by one. In a wider one, it finds those that are taken.
pub(super) const SQUARE: usize = (2 * MARGIN as usize + 1).pow(2);

/// Holds the lists of neighbours for one turn until it is full, so that none is moved or allocated.
pub struct SeatBuffer<'a> {
    pub(super) left: &'a mut [MaybeUninit<Seat>],
    tables: &'a [Table<'a>],
}

impl<'a> SeatBuffer<'a> {
    pub(super) const EMPTY: [MaybeUninit<Seat>; 4 * SQUARE] = [MaybeUninit::uninit(); _];

    #[inline(always)]
    pub(super) fn new(left: &'a mut [MaybeUninit<Seat>], tables: &'a [Table<'a>]) -> Self {
        Self { left, tables }
    }

    /// # Safety
    ///
    /// The first `count` seats of the buffer have been written.
    #[inline(always)]
    pub(super) unsafe fn take(&mut self, count: usize) -> Around<'a> {
        // SAFETY: the buffer has `count` seats, as the caller says.
        let (seats, left) = unsafe { take(&mut self.left).split_at_mut_unchecked(count) };
        self.left = left;
        let first = NonNull::from(seats).cast();
        Around { first, count, tables: self.tables, _heap: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn keep(&mut self, seats: SmallVec<[Seat; SQUARE]>) -> Around<'a> {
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
    /// The first seat. Only this list has its seats, which are in a buffer or on the heap.
    first: NonNull<Seat>,
    count: usize,
    tables: &'a [Table<'a>],
    _heap: Vec<Seat>,
}

impl<'a> Around<'a> {
    /// Keeps the agents that pass a test, with no branch on its outcome.
    #[inline(always)]
    pub(super) fn retain(&mut self, keeps: impl Fn(Other<'a>) -> bool) {
        for nth in 0..take(&mut self.count) {
            // SAFETY: the list had more than `nth` seats.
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
