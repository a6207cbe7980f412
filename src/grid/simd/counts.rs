//! Counts the neighbours of hundreds of cells at once, for rules like Life's.
//!
//! The eight neighbours of a block are eight shifted views of the plane. Adders made of bit
//! operations sum them into four planes, one for each binary digit of the count. The rule is then a
//! table of 18 answers, from which those digits and the cell's own bit select.

use glam::{IVec2, ivec2};

use super::kernel::{Band, Block, Cells, Simd, any, each_register, in_bands, no_cells, on_backend};
use crate::base::Error;
use crate::engine::Backend;
use crate::grid::{Bitboard, Plane};

/// For each count, whether a cell that is out comes in, and whether one that is in stays.
type Table = [[bool; 2]; 9];

impl Bitboard {
    /// Decides every cell at once. `rule` is given whether a cell is in the set and how many of its
    /// eight neighbours are, and says whether it will be. Systems take `backend` as a resource.
    ///
    /// Fails if the rule would fill a board that has no edge, or past the limit of growth.
    ///
    /// ```
    /// use spinney::{Backend, prelude::*};
    ///
    /// let mut cells = Bitboard::default();
    /// (-1..=1).try_for_each(|x| cells.insert(ivec2(x, 0)).map(drop))?;
    /// cells.apply_counts(Backend::best(), |alive, count| count == 3 || (alive && count == 2))?;
    /// assert!(cells.cells().eq((-1..=1).map(|y| ivec2(0, y))));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn apply_counts(
        &mut self,
        backend: Backend,
        rule: impl Fn(bool, u32) -> bool,
    ) -> Result<(), Error> {
        let table: Table =
            std::array::from_fn(|count| [false, true].map(|is_in| rule(is_in, count as u32)));
        let Some(area) = self.edges().area() else {
            if table[0][0] {
                return Err(Error::run(
                    "the rule adds cells with no neighbours, which fills a board with no edge",
                ));
            }
            self.keep_off_the_rim()?;
            self.plane = next(backend, &self.plane, table);
            return Ok(());
        };
        if self.edges().period().is_some_and(|period| period.min_element() < 3) {
            // Here one cell is a neighbour on both sides, and must count once.
            let before = self.clone();
            self.clear();
            let near = |cell| before.count_near(cell, crate::grid::Neighbourhood::Moore(1));
            let mut cells = area.cells().filter(|&cell| rule(before.contains(cell), near(cell)));
            return cells.try_for_each(|cell| self.insert(cell).map(drop));
        }

        // A ring of cells around the board holds what lies past its edges.
        let mut ringed = self.plane.reframed(area.framed(IVec2::ONE)?);
        let IVec2 { x: width, y: height } = area.size;
        let rows = (-1..=width).flat_map(|x| [ivec2(x, -1), ivec2(x, height)]);
        let ring = rows.chain((0..height).flat_map(|y| [ivec2(-1, y), ivec2(width, y)]));
        let frame = ringed.frame();
        for index in
            ring.filter(|&cell| self.contains(cell)).filter_map(|cell| frame.index_of(cell))
        {
            ringed.replace(index, true);
        }
        self.plane = next(backend, &ringed, table).reframed(area.framed(IVec2::ZERO)?);
        for last in self.plane.rows_mut().filter_map(|row| row.last_mut()) {
            *last &= 0xff >> (-width & 7);
        }
        Ok(())
    }
}

fn next(backend: Backend, cells: &Plane, table: Table) -> Plane {
    let mut next = Plane::new(cells.frame());
    in_bands([next.blocks_mut()], |first, [blocks]| {
        on_backend!(backend, simd => next_band(simd, cells, table, first, blocks));
        0
    });
    next
}

/// The two binary digits of the sum of three planes.
#[inline(always)]
fn add<S: Simd>(one: Cells<S>, two: Cells<S>, three: Cells<S>) -> (Cells<S>, Cells<S>) {
    (one ^ two ^ three, (one & two) | (three & (one ^ two)))
}

#[inline(always)]
fn select<S: Simd>(digit: Cells<S>, zero: Cells<S>, one: Cells<S>) -> Cells<S> {
    zero ^ (digit & (zero ^ one))
}

#[inline(always)]
fn next_band<S: Simd>(simd: S, cells: &Plane, table: Table, first: usize, blocks: &mut [Block]) {
    let count = blocks.len();
    let (above, below) = (Band::new(cells, first, count, -1), Band::new(cells, first, count, 1));
    let (level, none) = (Band::new(cells, first, count, 0), no_cells(simd));
    let mut masks = [[none; 2]; 9];
    for (mask, &answer) in masks.as_flattened_mut().iter_mut().zip(table.as_flattened()) {
        *mask = if answer { !none } else { none };
    }
    each_register(
        simd,
        count,
        #[inline(always)]
        |at| {
            let here = level.here(at);
            let (top, top_carry) = add::<S>(above.west(at, 1), above.here(at), above.east(at, 1));
            let (bottom, bottom_carry) =
                add::<S>(below.west(at, 1), below.here(at), below.east(at, 1));
            let (sides, sides_carry) = add::<S>(level.west(at, 1), none, level.east(at, 1));
            if !table[0][0]
                && !any::<S>(here | top | top_carry | bottom | bottom_carry | sides | sides_carry)
            {
                return;
            }
            let (ones, carry) = add::<S>(top, sides, bottom);
            let (half, more) = add::<S>(top_carry, sides_carry, bottom_carry);
            let (twos, most) = add::<S>(half, carry, none);
            let (fours, eight) = add::<S>(more, most, none);

            let mut answers = [none; 9];
            for (answer, &[born, stays]) in answers.iter_mut().zip(&masks) {
                *answer = select::<S>(here, born, stays);
            }
            let [a, b, c, d, e, f, g, h, last] = answers;
            let low = select::<S>(twos, select::<S>(ones, a, b), select::<S>(ones, c, d));
            let high = select::<S>(twos, select::<S>(ones, e, f), select::<S>(ones, g, h));
            at.store(blocks, select::<S>(eight, select::<S>(fours, low, high), last));
        },
    );
}
