//! Runs a rule over planes, once its inputs are lined up in one frame.

use std::ops::Range;

use glam::ivec2;

use super::rule::{Input, Job, MOST_INPUTS, Probed, Rule, Stripes};
use super::seams::{Seams, is_too_small_to_wrap};
use crate::engine::{Backend, Chance};
use crate::grid::simd::Pass;
use crate::grid::{Area, Bitboard, BlockSet, Plane};

/// Whether rules must be run a cell at a time.
#[inline]
pub(super) fn needs_one_cell(backend: Backend, is_enumerated: bool, like: &Bitboard) -> bool {
    backend.is_one_cell() || is_enumerated || is_too_small_to_wrap(like.edges())
}

impl Probed<'_> {
    /// Whether exact mode is trying each outcome of the rule's draws.
    #[inline]
    pub(super) fn is_enumerated(&self, chance: Option<&Chance>) -> bool {
        !self.keeps.is_empty() && chance.is_some_and(Chance::is_enumerated)
    }
}

/// A plane that is written anew in each round, in the blocks that matter.
#[derive(Default)]
pub(crate) struct Output {
    pub cells: Bitboard,
    /// The blocks that may not be zero.
    pub filled: BlockSet,
}

impl Output {
    /// Makes it ready for a pass that writes the `active` blocks of a plane like `like`.
    #[inline(always)]
    pub fn prepare(&mut self, like: &Bitboard, active: &BlockSet) -> &mut Plane {
        if self.cells.plane.frame() != like.plane.frame() || self.cells.edges() != like.edges() {
            self.start_afresh(like);
        }
        if !self.filled.0.iter().eq(&active.0) {
            self.clear_outside(active);
        }
        &mut self.cells.plane
    }

    #[cold]
    fn start_afresh(&mut self, like: &Bitboard) {
        *self = Self { cells: like.blank(), filled: BlockSet::default() };
    }

    fn clear_outside(&mut self, active: &BlockSet) {
        let blocks = self.cells.plane.blocks_mut();
        self.filled.without(active).for_each(|block| blocks[block] = [0; _]);
    }
}

/// A rule with all that it reads.
#[derive(Clone, Copy)]
pub(super) struct Bound<'r, 'a> {
    pub rule: &'r dyn Rule<'a>,
    pub probed: &'r Probed<'a>,
    pub inputs: &'r [Input<'r>],
    /// A bitboard with the edges and the frame to work in.
    pub like: &'r Bitboard,
    pub backend: Backend,
}

/// Where a rule is run.
pub(super) struct Region<'r> {
    /// Outputs and `active` count from the first of these.
    pub blocks: Range<usize>,
    pub active: &'r BlockSet,
    /// The only cells that matter. Without it, all of the board's.
    pub limit: Option<&'r Plane>,
}

/// What one system keeps from round to round, only to save making it again.
#[derive(Default)]
pub(crate) struct Evaluator {
    pub(super) seams: Seams,
    /// By input: a copy in the right frame, or with its seams joined.
    copies: Vec<Plane>,
    patterns: Vec<(Stripes, Plane)>,
    empty: Plane,
}

fn draw(stripes: Stripes, frame: Area) -> Plane {
    let mut plane = Plane::new(frame);
    let (stride, period) = (plane.stride(), stripes.period as usize);
    // Rows repeat with the period, and so do the bytes of a row.
    let [across, down] = stripes.normal.to_array().map(|along| if along == 0 { 1 } else { period });
    let bytes = plane.bytes_mut();
    for (row, start) in (0..frame.size.y as usize).map(|row| (row, row * stride)) {
        if row >= down {
            bytes.copy_within(start - down * stride..start - (down - 1) * stride, start);
            continue;
        }
        for column in 0..stride {
            let first = frame.min + ivec2(8 * column as i32, row as i32);
            let bit = |bit: i32| u8::from(stripes.contains(first + ivec2(bit, 0))) << bit;
            bytes[start + column] = if column >= across {
                bytes[start + column - across]
            } else {
                (0..8).map(bit).sum()
            };
        }
    }
    plane
}

impl Evaluator {
    /// Makes the planes that the inputs lack in the frame of `bound.like`.
    #[inline]
    pub(super) fn line_up(&mut self, bound: Bound) {
        let frame = bound.like.plane.frame();
        self.seams.fit(bound.like);
        if self.copies.len() < bound.inputs.len() {
            self.copies.resize_with(bound.inputs.len(), Plane::default);
        }
        for (input, copy) in bound.inputs.iter().zip(&mut self.copies) {
            match *input {
                Input::Cells(cells) if cells.plane.frame() == frame => {}
                Input::Cells(cells) => *copy = cells.plane.reframed(frame),
                Input::Nothing => self.empty.fit(frame),
                Input::Stripes(stripes) => {
                    let is_ready =
                        |(own, plane): &(_, Plane)| *own == stripes && plane.frame() == frame;
                    if !self.patterns.iter().any(is_ready) {
                        // Patterns that change with the round must not pile up.
                        let is_wanted = |own| {
                            bound.inputs.iter().any(
                                |input| matches!(input, Input::Stripes(other) if *other == own),
                            )
                        };
                        let is_full = self.patterns.len() >= MOST_INPUTS;
                        self.patterns.retain(|(own, plane)| {
                            plane.frame() == frame && (!is_full || is_wanted(*own))
                        });
                        self.patterns.push((stripes, draw(stripes, frame)));
                    }
                }
            }
        }
    }

    /// An input's cells, once they are lined up.
    #[inline(always)]
    pub(super) fn plane<'r>(&'r self, bound: Bound<'r, '_>, slot: usize) -> &'r Plane {
        match bound.inputs[slot] {
            Input::Cells(cells) if cells.plane.frame() == bound.like.plane.frame() => &cells.plane,
            Input::Cells(_) => &self.copies[slot],
            Input::Nothing => &self.empty,
            Input::Stripes(stripes) => {
                let drawn = self.patterns.iter().find(|(own, _)| *own == stripes);
                drawn.map_or(&self.empty, |(_, plane)| plane)
            }
        }
    }

    /// Writes the output of each direction that is live, and returns the blocks that have cells.
    /// The inputs must be lined up.
    pub(super) fn run(&mut self, bound: Bound, region: Region, outputs: &mut [Output]) -> BlockSet {
        let Bound { rule, probed, inputs, like, backend } = bound;
        let Region { blocks, active, limit } = region;
        let mut is_joined = 0u32;
        for (slot, (input, (_, reach))) in inputs.iter().zip(&probed.sources).enumerate() {
            if let (Input::Cells(cells), true) =
                (input, self.seams.wraps() && reach.max_element() > 0)
            {
                self.seams.joined(
                    backend,
                    (&cells.plane, reach.x > 0),
                    active,
                    &mut self.copies[slot],
                );
                is_joined |= 1 << slot;
            }
        }
        let (pass, first) = (Pass::new(like.plane.stride(), blocks.len(), active), blocks.start);
        let mut job = Job {
            inputs: [pass.reader(&like.plane, first); MOST_INPUTS],
            keeps: &probed.keeps,
            limit: limit.or(self.seams.inside.as_ref()).map(|limit| pass.reader(limit, first)),
            outputs: [None; 4],
            frame: like.plane.frame(),
            first,
        };
        for slot in 0..inputs.len() {
            let plane = if is_joined >> slot & 1 == 1 {
                &self.copies[slot]
            } else {
                self.plane(bound, slot)
            };
            job.inputs[slot] = pass.reader(plane, first);
        }
        let mut writers = [None; 4];
        for ((output, writer), is_live) in outputs.iter_mut().zip(&mut writers).zip(probed.is_live)
        {
            *writer = is_live.then(|| pass.writer(output.prepare(like, active), 0));
        }
        let live = probed.order.into_iter().filter_map(|way| Some((way, writers[way as usize]?)));
        job.outputs.iter_mut().zip(live).for_each(|(output, live)| *output = Some(live));
        let filled = pass.run(&|span| rule.run(backend, &job, span)).filled();
        for (output, _) in outputs.iter_mut().zip(probed.is_live).filter(|&(_, is_live)| is_live) {
            output.filled.copy_from(&filled);
        }
        filled
    }
}
