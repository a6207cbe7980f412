//! The rows of a table whose agents have died, and how a column closes up over them.

#![expect(unsafe_code, reason = "the kernel of deaths moves the values of any column")]

use std::ptr;

use bevy_ecs::archetype::ArchetypeId;

use crate::base::set_bits;
use crate::engine::Backend;

/// The agents of one archetype that have died since a system began.
pub(crate) struct Dead {
    pub archetype: ArchetypeId,
    count: usize,
    /// A bit for each row. It is empty until one dies.
    rows: Vec<u64>,
}

impl Dead {
    pub fn new(archetype: ArchetypeId) -> Self {
        Self { archetype, count: 0, rows: Vec::new() }
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn has(&self, row: usize) -> bool {
        self.rows.get(row / 64).is_some_and(|word| word >> (row % 64) & 1 == 1)
    }

    /// Adds one of so many rows, and says whether it is new.
    #[inline(always)]
    pub fn add(&mut self, row: usize, rows: usize) -> bool {
        if self.rows.is_empty() {
            self.rows = vec![0; rows.div_ceil(64)];
        }
        let (word, bit) = (&mut self.rows[row / 64], 1 << (row % 64));
        let is_new = *word & bit == 0;
        *word |= bit;
        self.count += usize::from(is_new);
        is_new
    }

    /// The words of bits, from the first that has a death, each with its first row and its living.
    #[inline(always)]
    fn living(&self, rows: usize) -> impl Iterator<Item = (usize, u64)> {
        let first = self.rows.iter().take_while(|&&word| word == 0).count();
        (first..rows.div_ceil(64)).map(move |word| {
            let past_the_end = u64::MAX.unbounded_shl((rows - 64 * word).min(64) as u32);
            (64 * word, !(self.rows.get(word).unwrap_or(&0) | past_the_end))
        })
    }

    /// Moves the values of the living to the start of a column, in their order. The other rows are left
    /// with copies, or with the values of the dead if those `must_be_dropped`.
    ///
    /// # Safety
    ///
    /// The column has so many rows of `size` bytes, among them the dead, and nothing else uses it.
    #[inline(never)]
    pub unsafe fn close_up(
        &self,
        column: *mut u8,
        [rows, size]: [usize; 2],
        must_be_dropped: bool,
        backend: Backend,
    ) {
        let Some((mut to, _)) = self.living(rows).next().filter(|_| size > 0) else { return };
        let is_in_vectors = !must_be_dropped && backend.wide().is_some();
        for (first, living) in self.living(rows) {
            // SAFETY: each row moves to one that is not later, and a whole word's rows are all there.
            unsafe {
                let at = |row: usize| column.add(row * size);
                let is_whole = is_in_vectors && first + 64 <= rows;
                if !(is_whole && pack([at(first), at(to)], size, living)) {
                    for (to, from) in (to..).zip(set_bits(living).map(|bit| first + bit)) {
                        match (must_be_dropped, size) {
                            _ if to == from => {}
                            (true, _) => ptr::swap_nonoverlapping(at(from), at(to), size),
                            // With a constant size, a copy is no call.
                            (_, 1) => ptr::copy_nonoverlapping(at(from), at(to), 1),
                            (_, 4) => ptr::copy_nonoverlapping(at(from), at(to), 4),
                            (_, 8) => ptr::copy_nonoverlapping(at(from), at(to), 8),
                            (_, 16) => ptr::copy_nonoverlapping(at(from), at(to), 16),
                            _ => ptr::copy_nonoverlapping(at(from), at(to), size),
                        }
                    }
                }
            }
            to += living.count_ones() as usize;
        }
    }
}

/// For each set of the values in a vector, where each has so many of its eight lanes, the lanes of those.
#[cfg(target_arch = "x86_64")]
const fn lanes_of_sets<const SETS: usize>(lanes: u32) -> [[u32; 8]; SETS] {
    let (mut table, mut set) = ([[0; 8]; SETS], 0);
    while set < SETS {
        let (mut lane, mut kept) = (0, 0);
        while lane < 8 {
            table[set][kept] = lane;
            kept += set >> (lane / lanes) & 1;
            lane += 1;
        }
        set += 1;
    }
    table
}

/// Copies those of 64 values that are `kept` from one place to another, a vector at a time. Says
/// whether it could, which depends on their size.
///
/// # Safety
///
/// The CPU is [wide](Backend::wide). The values go to no later place in their column, which is free up to
/// their end.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,popcnt")]
unsafe fn pack(places: [*mut u8; 2], size: usize, kept: u64) -> bool {
    static OF_4_BYTES: [[u32; 8]; 256] = lanes_of_sets(1);
    static OF_8_BYTES: [[u32; 8]; 16] = lanes_of_sets(2);
    // SAFETY: as the caller says.
    unsafe {
        match size {
            4 => pack_by(&OF_4_BYTES, places, kept),
            8 => pack_by(&OF_8_BYTES, places, kept),
            _ => return false,
        }
    }
    true
}

/// Does the work of [`pack`] for one size. With that as a constant, the loop is unrolled.
///
/// # Safety
///
/// As for `pack`, and `table` is of [`lanes_of_sets`] for the size of the values.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,popcnt")]
#[inline]
unsafe fn pack_by<const SETS: usize>(
    table: &[[u32; 8]; SETS],
    [mut from, mut to]: [*mut u8; 2],
    mut kept: u64,
) {
    let values = SETS.ilog2() as usize;
    let size = 32 / values;
    for _ in 0..64 / values {
        let set = kept as usize % SETS;
        // SAFETY: as the caller says. Rust may not read padding or pointers as numbers, but assembly may.
        unsafe {
            std::arch::asm!(
                "vmovdqu {vector}, [{lanes}]",
                "vpermd {vector}, {vector}, [{from}]",
                "vmovdqu [{to}], {vector}",
                vector = out(ymm_reg) _,
                lanes = in(reg) &raw const table[set],
                from = in(reg) from,
                to = in(reg) to,
                options(nostack, preserves_flags),
            );
            (from, to) = (from.add(32), to.add(size * set.count_ones() as usize));
        }
        kept >>= values;
    }
}

#[cfg(not(target_arch = "x86_64"))]
unsafe fn pack(_: [*mut u8; 2], _: usize, _: u64) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_closes_up_as_a_list_does() {
        let cases = [1, 4, 8, 12, 16]
            .into_iter()
            .flat_map(|size| [1, 64, 200, 1000].map(|rows| (size, rows)));
        for ((size, rows), backend) in
            cases.flat_map(|case| Backend::available().map(move |backend| (case, backend)))
        {
            for (one_in, must_be_dropped) in [(1, false), (2, false), (7, true), (150, false)] {
                let is_dead = |row: usize| (row * row / 3 + 1).is_multiple_of(one_in);
                let mut dead = Dead::new(ArchetypeId::EMPTY);
                (0..rows).filter(|&row| is_dead(row)).for_each(|row| assert!(dead.add(row, rows)));
                // Five rows have been added since.
                let before: Vec<u8> =
                    (0..(rows + 5) * size).map(|byte| (byte % 251) as u8).collect();
                let mut after = before.clone();
                if dead.count() > 0 {
                    // SAFETY: it has so many rows.
                    unsafe {
                        dead.close_up(
                            after.as_mut_ptr(),
                            [rows + 5, size],
                            must_be_dropped,
                            backend,
                        )
                    };
                }
                let living = (0..rows + 5).filter(|&row| row >= rows || !is_dead(row));
                let expected: Vec<u8> =
                    living.flat_map(|row| &before[row * size..][..size]).copied().collect();
                assert_eq!(after[..expected.len()], expected, "{size} {rows} {one_in}");
                assert_eq!(expected.len(), (rows + 5 - dead.count()) * size);
            }
        }
    }
}
