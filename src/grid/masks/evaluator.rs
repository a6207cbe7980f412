//! Runs a rule over planes, once its inputs are lined up in one frame.

use std::ops::Range;

use glam::ivec2;

use super::kept::KeptJob;
use super::rule::{BoundRule, Input, Job, MOST_INPUTS, Probed, Stripes, Ways};
use super::seams::{Seams, is_too_small_to_wrap};
use super::sight::cells_that_see;
use crate::engine::{Backend, Chance};
use crate::grid::simd::{Findings, Pass, Span, Writer};
use crate::grid::{Area, Bitboard, BlockSet, Direction, Plane};

/// Whether rules must be run a cell at a time.
#[inline]
pub(super) fn needs_one_cell(backend: Backend, is_enumerated: bool) -> bool {
    backend.is_one_cell() || is_enumerated
}

impl Probed<'_> {
    /// Whether exact mode is trying each outcome of the rule's draws.
    #[inline]
    pub(super) fn is_enumerated(&self, chance: &Chance) -> bool {
        !self.keeps.is_empty() && chance.is_enumerated()
    }
}

/// A plane that is written anew in each round, in the blocks that matter.
#[derive(Default)]
pub(crate) struct OutputPlane {
    pub cells: Bitboard,
    /// The blocks that may not be zero.
    pub filled: BlockSet,
}

impl OutputPlane {
    /// Makes it ready for a pass that writes the `active` blocks of a plane like `like`.
    #[inline(always)]
    pub fn prepare(&mut self, like: &Bitboard, active: &BlockSet) -> &mut Plane {
        if self.cells.plane.frame() != like.plane.frame() {
            self.start_afresh(like);
        }
        if !self.filled.0.is_empty() {
            self.clear_outside(active);
        }
        &mut self.cells.plane
    }

    #[cold]
    #[inline(never)]
    fn start_afresh(&mut self, like: &Bitboard) {
        *self = Self { cells: like.blank(), filled: BlockSet::default() };
    }

    #[inline(never)]
    fn clear_outside(&mut self, active: &BlockSet) {
        let blocks = self.cells.plane.blocks_mut();
        self.filled.without(active).for_each(|block| blocks[block] = [0; _]);
    }
}

/// Where a rule is run.
pub(super) struct PassExtent<'r> {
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
    /// The last job, if it was over a small board and read every input where that lies.
    pub(super) last_job: Option<KeptJob>,
}

fn draw(stripes: Stripes, frame: Area) -> Plane {
    let mut plane = Plane::new(frame);
    let stride = plane.stride();
    let period = stripes.period as usize;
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
    pub(super) fn line_up(&mut self, bound: BoundRule) {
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
                Input::Seen(sight) => cells_that_see(bound, sight, &self.seams, copy),
                Input::Stripes(stripes) => {
                    let is_ready =
                        |(drawn, plane): &(_, Plane)| *drawn == stripes && plane.frame() == frame;
                    if !self.patterns.iter().any(is_ready) {
                        // Patterns that change with the round must not pile up.
                        let is_wanted = |drawn| {
                            bound.inputs.iter().any(
                                |input| matches!(input, Input::Stripes(other) if *other == drawn),
                            )
                        };
                        let is_full = self.patterns.len() >= MOST_INPUTS;
                        self.patterns.retain(|(drawn, plane)| {
                            plane.frame() == frame && (!is_full || is_wanted(*drawn))
                        });
                        self.patterns.push((stripes, draw(stripes, frame)));
                    }
                }
            }
        }
    }

    /// An input's cells, once they are lined up.
    #[inline(always)]
    pub(super) fn plane<'r>(&'r self, bound: BoundRule<'r, '_>, slot: usize) -> &'r Plane {
        match bound.inputs[slot] {
            Input::Cells(cells) if cells.plane.frame() == bound.like.plane.frame() => &cells.plane,
            Input::Cells(_) | Input::Seen(_) => &self.copies[slot],
            Input::Nothing => &self.empty,
            Input::Stripes(stripes) => {
                let found = self.patterns.iter().find(|(drawn, _)| *drawn == stripes);
                found.map_or(&self.empty, |(_, plane)| plane)
            }
        }
    }

    /// Writes the output of each of the rule's directions, and returns the blocks that have cells.
    /// The inputs must be lined up.
    #[inline(always)]
    pub(super) fn fill(
        &mut self,
        bound: BoundRule,
        extent: PassExtent,
        outputs: &mut [OutputPlane; 4],
    ) -> BlockSet {
        let BoundRule { probed, like, .. } = bound;
        let active = extent.active;
        let pass = Pass::new(like.plane.stride(), extent.blocks.len(), active);
        let writers = match probed.ways {
            Ways::None => return BlockSet(vec![0; active.0.len()]),
            Ways::One(way) => [pass.writer(outputs[way as usize].prepare(like, active), 0); 4],
            Ways::All => {
                let [north, south, west, east] = &mut *outputs;
                [
                    pass.writer(north.prepare(like, active), 0),
                    pass.writer(south.prepare(like, active), 0),
                    pass.writer(west.prepare(like, active), 0),
                    pass.writer(east.prepare(like, active), 0),
                ]
            }
        };
        let filled = self.run(bound, pass, extent, writers).blocks(0);
        if !filled.0.is_empty() {
            for way in Direction::ALL.into_iter().filter(|&way| probed.ways.has(way)) {
                outputs[way as usize].filled.copy_from(&filled);
            }
        }
        filled
    }

    /// Runs the rule's kernel, with a plane for each direction.
    #[inline(always)]
    pub(super) fn run(
        &mut self,
        bound: BoundRule,
        pass: Pass,
        PassExtent { blocks, active, limit }: PassExtent,
        outputs: [Writer; 4],
    ) -> Findings {
        let BoundRule { rule, probed, inputs, like, backend } = bound;
        let is_joined = if self.seams.wraps() { self.join_inputs(bound, active) } else { 0 };
        let first = blocks.start;
        let limit = limit.or(self.seams.inside.as_ref());
        let some_plane = pass.reader(limit.unwrap_or(&like.plane), first);
        let is_small_torus = probed.counts.any && is_too_small_to_wrap(like.edges());
        let mut job = Job {
            backend: if is_small_torus { Backend::portable() } else { backend },
            small_torus: is_small_torus.then_some(like.edges()),
            inputs: [some_plane; MOST_INPUTS],
            keeps: &probed.keeps,
            limit: some_plane,
            is_limited: limit.is_some(),
            order: probed.order,
            outputs,
            is_one_way: probed.ways != Ways::All,
            frame: like.plane.frame(),
            first,
        };
        for slot in 0..inputs.len() {
            let is_joined = is_joined >> slot & 1 == 1;
            let plane = if is_joined { &self.copies[slot] } else { self.plane(bound, slot) };
            job.inputs[slot] = pass.reader(plane, first);
        }
        let can_be_kept = |_: &Span| is_joined == 0 && !is_small_torus && probed.keeps.is_empty();
        let kept = pass.whole().filter(can_be_kept).map(|span| KeptJob::new(&job, span));
        let found = pass.run(&|span| rule.run(&job, span));
        self.last_job = kept;
        found
    }

    /// Copies each input that is read across a seam, and returns a bit for each of those.
    fn join_inputs(
        &mut self,
        BoundRule { probed, inputs, backend, .. }: BoundRule,
        active: &BlockSet,
    ) -> u32 {
        let mut is_joined = 0;
        for (slot, (input, (_, reach))) in inputs.iter().zip(&probed.sources).enumerate() {
            if let (Input::Cells(cells), 1..) = (input, reach.max_element()) {
                self.seams.joined(backend, &cells.plane, *reach, active, &mut self.copies[slot]);
                is_joined |= 1 << slot;
            }
        }
        is_joined
    }
}
