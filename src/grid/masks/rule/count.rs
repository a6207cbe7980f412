//! Counts of neighbours, as one set of cells for each binary digit, summed by adders.

use glam::IVec2;

use super::cells::{Cells, Count, DIGITS};
use crate::grid::{Neighbourhood, REACH};

/// The two binary digits of the sum of three.
#[inline(always)]
fn add<C: Cells>(one: C, two: C, three: C) -> (C, C) {
    (one ^ two ^ three, (one & two) | (three & (one ^ two)))
}

impl<C: Cells> Count<C> {
    #[inline(always)]
    pub(super) fn zero(none: C) -> Self {
        Self { digits: [none; DIGITS], most: 0 }
    }

    /// Adds one to each of `cells`.
    #[inline(always)]
    pub(super) fn add_one(&mut self, cells: C) {
        let mut carry = cells;
        for digit in &mut self.digits {
            (*digit, carry) = (*digit ^ carry, *digit & carry);
        }
        self.most += 1;
    }

    /// Adds up what `at` gives for each offset. A rule with one that is out of reach is refused.
    #[inline(always)]
    pub(super) fn of(neighbours: Neighbourhood, none: C, at: impl Fn(i32, i32) -> C) -> Self {
        if matches!(neighbours, Neighbourhood::Moore(1)) {
            let (top, top_carry) = add(at(-1, -1), at(0, -1), at(1, -1));
            let (bottom, bottom_carry) = add(at(-1, 1), at(0, 1), at(1, 1));
            let (sides, sides_carry) = add(at(-1, 0), at(1, 0), none);
            let (ones, carry) = add(top, sides, bottom);
            let (half, more) = add(top_carry, sides_carry, bottom_carry);
            let (twos, most) = add(half, carry, none);
            let (fours, eight) = add(more, most, none);
            return Self { digits: [ones, twos, fours, eight, none, none], most: 8 };
        }
        let mut count = Self::zero(none);
        if neighbours.radius() <= REACH {
            neighbours.for_each_offset(
                #[inline(always)]
                |IVec2 { x, y }| count.add_one(at(x, y)),
            );
        }
        count
    }

    /// The cells whose count is `number`.
    #[inline(always)]
    pub fn is(self, number: u32) -> C {
        let mut differs = self.digits[0].when(false);
        for place in 0..DIGITS {
            differs |=
                if number >> place & 1 == 1 { !self.digits[place] } else { self.digits[place] };
        }
        (!differs).when(number <= self.most)
    }

    /// The cells whose count is `number` or more.
    #[inline(always)]
    pub fn at_least(self, number: u32) -> C {
        let mut enough = !self.digits[0].when(false);
        for place in 0..DIGITS {
            let digit = self.digits[place];
            enough = if number >> place & 1 == 1 { enough & digit } else { enough | digit };
        }
        enough.when(number <= self.most)
    }

    /// The cells whose count has its bit set in `numbers`: `0b1100` is two or three.
    #[inline(always)]
    pub fn among(self, numbers: u64) -> C {
        let mut found = self.digits[0].when(false);
        // With each number a constant, one that is wanted costs a few operations, and others a test.
        macro_rules! add {
            ($($number:expr),*) => {$(
                if numbers >> $number & 1 == 1 {
                    found |= self.is($number);
                }
            )*};
        }
        add!(0, 1, 2, 3);
        if numbers >> 4 != 0 {
            add!(4, 5, 6, 7, 8);
            for number in 9..self.most + 1 {
                add!(number);
            }
        }
        found
    }
}
