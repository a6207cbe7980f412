//! Runs a rule on a register of cells at a time.

use std::cell::Cell;

use fearless_simd::prelude::*;

use super::keep::Keep;
use super::near::{Backing, Cells, Near, Source, operators};
use super::probe::MOST_INPUTS;
use super::steps::Answer;
use crate::grid::simd::{At, Found, Reader, Register, Span, Writer, no_cells};
use crate::grid::{Area, Block, Direction};

#[derive(Clone, Copy)]
pub struct Wide<S: Simd>(Register<S>);

operators!([S: Simd] Wide<S>, |one, other|
    Wide(one.0 & other.0), Wide(one.0 | other.0), Wide(one.0 ^ other.0), Wide(!one.0)
);

impl<S: Simd> Cells for Wide<S> {
    #[inline(always)]
    fn when(self, condition: bool) -> Self {
        Self(self.0 & u64::from(condition).wrapping_neg())
    }
}

/// The planes of one pass of a rule.
pub struct Job<'a> {
    pub(crate) inputs: [Reader<'a>; MOST_INPUTS],
    pub(crate) keeps: &'a [Keep<'a>],
    /// The only cells that may be in the answer.
    pub(crate) limit: Option<Reader<'a>>,
    /// Each direction that may have cells with its plane, in the order in which they are taken.
    pub(crate) outputs: [Option<(Direction, Writer<'a>)>; 4],
    /// The inputs' frame, and the block of it at which the pass starts.
    pub(crate) frame: Area,
    pub(crate) first: usize,
}

/// The register in hand, and how many inputs and draws the rule has asked for on it. Once the rule
/// is inlined those counts are constants.
pub struct Visit<'a, S: Simd> {
    job: &'a Job<'a>,
    at: At<S>,
    limit: Register<S>,
    asked: [Cell<usize>; 2],
}

pub struct WideInput<'a, S>(Reader<'a>, At<S>);

impl<S: Copy> Clone for WideInput<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Copy> Copy for WideInput<'_, S> {}

impl<S: Simd> Backing for Wide<S> {
    type Place<'r, 'a: 'r> = &'r Visit<'r, S>;
    type Input<'r, 'a: 'r> = WideInput<'r, S>;

    #[inline(always)]
    fn all(visit: &Visit<S>) -> Self {
        Self(!no_cells(visit.at.simd))
    }

    #[inline(always)]
    fn input<'r, 'a: 'r>(visit: &'r Visit<'r, S>, _: Source<'a>) -> WideInput<'r, S> {
        let slot = visit.asked[0].replace(visit.asked[0].get() + 1);
        WideInput(visit.job.inputs[slot % MOST_INPUTS], visit.at)
    }

    #[inline(always)]
    fn read(WideInput(reader, at): WideInput<S>, right: i32, down: i32) -> Self {
        Self(reader.near(at, right, down))
    }

    #[inline(always)]
    fn keep(visit: &Visit<S>, cells: Self, _: &str, _: f64) -> Self {
        let Visit { job, at, limit, asked } = visit;
        let (slot, cells) = (asked[1].replace(asked[1].get() + 1), cells.0 & *limit);
        let Some(keep) = job.keeps.get(slot).filter(|_| !cells.simd_eq(0).all_true()) else {
            return Self(no_cells(at.simd));
        };
        let mut bytes = cells.to_bytes();
        keep.thin(job.frame, job.first * size_of::<Block>() + at.byte(), bytes.as_mut_slice());
        Self(bytes.bitcast())
    }
}

/// The kernel of a rule.
#[inline(always)]
pub(super) fn run<'a, S: Simd, A: Answer<Wide<S>>>(
    simd: S,
    job: &Job,
    span: Span,
    rule: &impl for<'r> Fn(Near<'r, 'a, Wide<S>>) -> A,
) -> Found {
    let (limit, outputs, none) = (job.limit, job.outputs, no_cells(simd));
    span.each(
        simd,
        #[inline(always)]
        |at| {
            let limit = match limit {
                Some(limit) => limit.here(at),
                None => !none,
            };
            let visit = Visit { job, at, limit, asked: Default::default() };
            let [north, south, west, east] = rule(Near(&visit)).steps().cells;
            let Some((_, first)) = outputs[0] else { return [none; 2] };
            if !A::IS_STEPS || outputs[1].is_none() {
                let cells = (north | south | west | east).0 & limit;
                first.store(at, cells);
                return [cells, none];
            }
            let (cells, mut undecided) = ([north.0, south.0, west.0, east.0], limit);
            // A loop over the four would not be unrolled.
            let mut take = inlined(
                #[inline(always)]
                |output: Option<(Direction, Writer)>| {
                    if let Some((way, plane)) = output {
                        plane.store(at, cells[way as usize] & undecided);
                        undecided &= !cells[way as usize];
                    }
                },
            );
            take(outputs[0]);
            take(outputs[1]);
            take(outputs[2]);
            take(outputs[3]);
            [limit ^ undecided, none]
        },
    )
}

/// A closure can only be given an attribute where it is an argument.
#[inline(always)]
fn inlined<F>(closure: F) -> F {
    closure
}
