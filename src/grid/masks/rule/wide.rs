//! Runs a rule on a register of cells at a time.

use std::cell::Cell;

use fearless_simd::prelude::*;
use glam::IVec2;

use super::cells::{Backing, Cells, Count, InputSource, operators};
use super::keep::Keep;
use super::near::Near;
use super::probe::MOST_INPUTS;
use super::steps::Answer;
use crate::engine::Backend;
use crate::grid::simd::{At, Found, Reader, Register, Span, Writer, each_way, no_cells};
use crate::grid::{Area, Block, Direction, Edges, Neighbourhood};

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
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub(crate) backend: Backend,
    pub(crate) inputs: [Reader<'a>; MOST_INPUTS],
    pub(crate) keeps: &'a [Keep<'a>],
    /// The only cells that may be in the answer, if `is_limited`. Steps always are.
    pub(crate) limit: Reader<'a>,
    pub(crate) is_limited: bool,
    /// The directions in the order in which they are taken, and the planes of north, south, west and east.
    pub(crate) order: [Direction; 4],
    pub(crate) outputs: [Writer<'a>; 4],
    /// Whether the rule gives one direction, for the first of the outputs.
    pub(crate) is_one_way: bool,
    /// The edges of a board that wraps so soon that a cell could be near another in two ways. Only the
    /// narrowest registers heed them, so that they cost the others nothing.
    pub(crate) small_torus: Option<Edges>,
    /// The inputs' frame, and the block of it at which the pass starts.
    pub(crate) frame: Area,
    pub(crate) first: usize,
}

/// The register in hand, and how many inputs and draws the rule has asked for on it. Once the rule
/// is inlined those counts are constants.
pub struct RegisterVisit<'a, S: Simd> {
    job: &'a Job<'a>,
    at: At<S>,
    limit: Register<S>,
    inputs_asked: Cell<usize>,
    keeps_asked: Cell<usize>,
}

pub struct WideInput<'a, S>(Reader<'a>, At<S>, &'a Option<Edges>);

impl<S: Copy> Clone for WideInput<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Copy> Copy for WideInput<'_, S> {}

impl<S: Simd> Backing for Wide<S> {
    type Context<'r, 'a: 'r> = &'r RegisterVisit<'r, S>;
    type Input<'r, 'a: 'r> = WideInput<'r, S>;

    #[inline(always)]
    fn all(visit: &RegisterVisit<S>) -> Self {
        Self(!no_cells(visit.at.simd))
    }

    #[inline(always)]
    fn input<'r, 'a: 'r>(visit: &'r RegisterVisit<'r, S>, _: InputSource<'a>) -> WideInput<'r, S> {
        let slot = visit.inputs_asked.replace(visit.inputs_asked.get() + 1);
        WideInput(visit.job.inputs[slot % MOST_INPUTS], visit.at, &visit.job.small_torus)
    }

    #[inline(always)]
    fn read(WideInput(reader, at, _): WideInput<S>, right: i32, down: i32) -> Self {
        Self(reader.near(at, right, down))
    }

    #[inline(always)]
    fn sees<'r, 'a: 'r>(
        visit: &'r RegisterVisit<'r, S>,
        _: [WideInput<'r, S>; 2],
        _: IVec2,
    ) -> Self {
        Self::read(Self::input(visit, InputSource::Own), 0, 0)
    }

    #[inline(always)]
    fn count(input: WideInput<S>, neighbours: Neighbourhood) -> Option<Count<Self>> {
        match *input.2 {
            Some(edges) if S::u8s::LEN <= 16 => Some(count_each_once(input, neighbours, edges)),
            _ => None,
        }
    }

    #[inline(always)]
    fn keep(visit: &RegisterVisit<S>, cells: Self, _: &str, _: f64) -> Self {
        let RegisterVisit { job, at, limit, keeps_asked, .. } = visit;
        let slot = keeps_asked.replace(keeps_asked.get() + 1);
        let cells = cells.0 & *limit;
        let Some(keep) = job.keeps.get(slot).filter(|_| !cells.simd_eq(0).all_true()) else {
            return Self(no_cells(at.simd));
        };
        let mut bytes = cells.to_bytes();
        keep.thin(job.frame, job.first * size_of::<Block>() + at.byte(), bytes.as_mut_slice());
        Self(bytes.bitcast())
    }
}

#[inline(never)]
fn count_each_once<S: Simd>(
    input: WideInput<S>,
    neighbours: Neighbourhood,
    edges: Edges,
) -> Count<Wide<S>> {
    let mut count = Count::zero(Wide(no_cells(input.1.simd)));
    neighbours.offsets(edges).for_each(|IVec2 { x, y }| count.add_one(Wide::read(input, x, y)));
    count
}

/// The kernel of a rule. It watches the cells that it gives. If those are plain cells, it also
/// watches where they differ from what their plane held, and where they do at the ends of a block.
#[inline(always)]
pub(super) fn run<'a, S: Simd, A: Answer<Wide<S>>>(
    simd: S,
    job: &Job,
    span: Span,
    rule: &impl for<'r> Fn(Near<'r, 'a, Wide<S>>) -> A,
) -> Found {
    let Job { limit, is_limited, order, outputs, is_one_way, .. } = *job;
    let none = no_cells(simd);
    let mut turns = [0; 4];
    each_way!(turn, _step => turns[order[turn] as usize] = turn);
    span.each(
        simd,
        #[inline(always)]
        |at| {
            let limit = if A::IS_STEPS || is_limited { limit.here(at) } else { !none };
            let visit = RegisterVisit {
                job,
                at,
                limit,
                inputs_asked: Cell::new(0),
                keeps_asked: Cell::new(0),
            };
            let [north, south, west, east] = rule(Near(&visit)).steps().cells;
            if !A::IS_STEPS || is_one_way {
                let cells = (north | south | west | east).0 & limit;
                let changes = if A::IS_STEPS { none } else { cells ^ outputs[0].here(at) };
                outputs[0].store(at, cells);
                return [cells, changes, changes & at.block_ends()];
            }
            let (cells, mut undecided) = ([north.0, south.0, west.0, east.0], limit);
            if S::u8s::LEN == size_of::<Block>() {
                // With 32 registers and operations on three, this beats picking `cells` from memory.
                each_way!(way, _step => {
                    let mut taken = cells[way] & limit;
                    each_way!(other, _step => if other != way {
                        taken &= !Wide::<S>(cells[other]).when(turns[other] < turns[way]).0;
                    });
                    outputs[way].store(at, taken);
                });
                return [limit & (cells[0] | cells[1] | cells[2] | cells[3]), none, none];
            }
            each_way!(turn, _step => {
                let cells = cells[order[turn] as usize];
                outputs[order[turn] as usize].store(at, cells & undecided);
                undecided &= !cells;
            });
            [limit ^ undecided, none, none]
        },
    )
}
