//! The types that a rule computes with, and what each type of cells must supply to run one.

use std::any::TypeId;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not};

use glam::IVec2;

use crate::grid::{Bitboard, Direction, Neighbourhood};

/// Yes or no for each of some cells. Combine them with `&`, `|`, `^` and `!`.
///
/// A rule cannot tell how many cells there are, or branch on them. A function that a rule calls is
/// generic over this trait, and needs `#[inline(always)]` to be quick.
pub trait Cells:
    Backing
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
{
    /// These cells if `condition` holds, and none otherwise.
    fn when(self, condition: bool) -> Self;
}

/// How one type of cells answers a rule. It cannot be named outside, which seals [`Cells`].
pub trait Backing: Copy {
    /// The cells in hand, and all that the rule may read.
    type Context<'r, 'a: 'r>: Copy;
    /// One set of cells that the rule reads.
    type Input<'r, 'a: 'r>: Copy;

    fn all(context: Self::Context<'_, '_>) -> Self;

    /// A rule asks for the same inputs in the same order every time, since it cannot branch.
    fn input<'r, 'a: 'r>(
        context: Self::Context<'r, 'a>,
        source: InputSource<'a>,
    ) -> Self::Input<'r, 'a>;

    fn read(input: Self::Input<'_, '_>, right: i32, down: i32) -> Self;

    fn keep(context: Self::Context<'_, '_>, cells: Self, stream: &str, probability: f64) -> Self;

    /// Whether the first cell along a step that is in either input is in the first. It counts as asking
    /// for one more input.
    fn sees<'r, 'a: 'r>(
        context: Self::Context<'r, 'a>,
        set_and_blockers: [Self::Input<'r, 'a>; 2],
        step: IVec2,
    ) -> Self;

    /// Tells the probe of a neighbourhood that the rule uses.
    #[inline(always)]
    fn note(_: Self::Input<'_, '_>, _: Neighbourhood) {}

    /// The count of neighbours, unless it is the sum of a read at each offset.
    #[inline(always)]
    fn count(_: Self::Input<'_, '_>, _: Neighbourhood) -> Option<Count<Self>> {
        None
    }
}

/// What a rule asks for.
#[derive(Clone, Copy)]
pub enum InputSource<'a> {
    Own,
    Agents,
    Kind(TypeId, &'static str),
    Obstacles,
    /// The cells within the walls, or none on a board that has none.
    Room,
    Proposing(Direction),
    Bitboard(&'a Bitboard),
    Stripes(Stripes),
    Seen(LineOfSight),
}

/// A look along a step from every cell, at the inputs in two earlier slots.
#[derive(Clone, Copy)]
pub struct LineOfSight {
    pub(crate) set: usize,
    pub(crate) blockers: usize,
    pub(crate) step: IVec2,
}

/// The cells for which `normal` · (x, y) leaves `remainder` when divided by `period`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stripes {
    pub(crate) normal: IVec2,
    pub(crate) period: u32,
    pub(crate) remainder: u32,
}

impl Stripes {
    #[inline]
    pub(crate) fn contains(self, cell: IVec2) -> bool {
        let along = |axis: usize| i64::from(self.normal[axis]) * i64::from(cell[axis]);
        along(0).wrapping_add(along(1)).rem_euclid(self.period.into()) == i64::from(self.remainder)
    }
}

/// The binary digits of a count, which are enough for the 48 cells within reach.
pub(super) const DIGITS: usize = 6;

/// A number for each cell, from [`Around::count`](super::Around::count).
#[derive(Clone, Copy)]
pub struct Count<C> {
    /// The binary digits, with the lowest first.
    pub(super) digits: [C; DIGITS],
    /// No cell's number is higher.
    pub(super) most: u32,
}

/// Gives a type of cells its operators, from the bodies of `&`, `|`, `^` and `!`.
macro_rules! operators {
    ([$($generics:tt)*] $cells:ty, |$one:ident, $other:ident| $and:expr, $or:expr, $xor:expr, $not:expr) => {
        operators!(@binary [$($generics)*] $cells, BitAnd, bitand, $one, $other, $and);
        operators!(@binary [$($generics)*] $cells, BitOr, bitor, $one, $other, $or);
        operators!(@binary [$($generics)*] $cells, BitXor, bitxor, $one, $other, $xor);
        operators!(@assign [$($generics)*] $cells, BitAndAssign, bitand_assign, &);
        operators!(@assign [$($generics)*] $cells, BitOrAssign, bitor_assign, |);
        operators!(@assign [$($generics)*] $cells, BitXorAssign, bitxor_assign, ^);
        impl<$($generics)*> std::ops::Not for $cells {
            type Output = Self;

            #[inline(always)]
            fn not(self) -> Self {
                let $one = self;
                $not
            }
        }
    };
    (@binary [$($generics:tt)*] $cells:ty, $name:ident, $method:ident, $one:ident, $other:ident, $body:expr) => {
        impl<$($generics)*> std::ops::$name for $cells {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $other: Self) -> Self {
                let $one = self;
                $body
            }
        }
    };
    (@assign [$($generics:tt)*] $cells:ty, $name:ident, $method:ident, $operator:tt) => {
        impl<$($generics)*> std::ops::$name for $cells {
            #[inline(always)]
            fn $method(&mut self, other: Self) {
                *self = *self $operator other;
            }
        }
    };
}
pub(super) use operators;
