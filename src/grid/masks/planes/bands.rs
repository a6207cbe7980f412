//! Takes a large board through its rules, resolving and moving a band at a time, so that those
//! hand over their planes in the cache.
//!
//! A move depends on proposals two rows away, so only a band's middle is final, and bands overlap:
//!
//! ```text
//! board    ──────────────────────────────
//! band 1   ██████████░░
//! band 2           ░░████████░░
//! band 3                   ░░████████████
//! ```

use std::ops::Range;

use crate::engine::Signal;
use crate::grid::simd::Findings;
use crate::grid::{Block, BlockSet, Board, Plane, REACH, Summary};

/// A thread's share of a band. Six planes of it fit a second-level cache of 1 MiB, and with less
/// the threads would spend more time meeting than working.
const BLOCKS_A_THREAD: usize = 2560;

pub(super) struct Bands {
    /// The signal that has the systems run again. Without it, the board goes through whole.
    repeat: Option<Signal>,
    band: Option<Band>,
    /// The last rows of the last band's middle, once moved. The next band must see them unmoved.
    held: Vec<Block>,
    has_given_up: bool,
    /// Whether the systems are being run again since a band was given up.
    is_retry: bool,
}

/// The band in hand. Its measures are in blocks, and all but `board` are multiples of 64.
#[derive(Clone, Copy)]
struct Band {
    board: usize,
    length: usize,
    /// What is not final at each end.
    overlap: usize,
    /// How much of the board has moved.
    done: usize,
}

impl Band {
    fn blocks(self) -> Range<usize> {
        let start = self.done.saturating_sub(self.overlap);
        start..self.board.min(start + self.length)
    }

    fn middle(self) -> Range<usize> {
        let end = self.blocks().end;
        self.done..if end == self.board { end } else { end - self.overlap }
    }
}

impl Bands {
    pub fn new(repeat: Option<Signal>) -> Self {
        Self { repeat, band: None, held: Vec::new(), has_given_up: false, is_retry: false }
    }

    /// Starts at the top, if bands would help. They cannot serve a board that wraps or has several
    /// kinds.
    #[inline(always)]
    pub fn begin(&mut self, board: &Board) {
        if self.repeat.is_some() && board.agents().plane.block_count() > BLOCKS_A_THREAD {
            self.begin_on_a_large_board(board);
        }
    }

    fn begin_on_a_large_board(&mut self, board: &Board) {
        let plane = &board.agents().plane;
        let length = BLOCKS_A_THREAD * rayon::current_num_threads();
        let overlap =
            (REACH as usize * plane.stride() + 8).div_ceil(size_of::<Block>()).next_multiple_of(64);
        let helps = board.edges().period().is_none()
            && board.kinds.iter().all(|kind| kind.cells.is_none())
            && length >= 10 * overlap
            && plane.summary().is_some_and(|summary| summary.filled.count() > 3 * length / 2);
        self.band = helps.then_some(Band { board: plane.block_count(), length, overlap, done: 0 });
    }

    #[inline]
    pub fn blocks(&self, board: usize) -> Range<usize> {
        self.band.map_or(0..board, Band::blocks)
    }

    /// Whether the systems are being run for the first time in this move.
    #[inline]
    pub fn is_first_time(&self) -> bool {
        !self.is_retry && self.band.is_none_or(|band| band.done == 0)
    }

    /// Has the board go through whole from now on. A system does the same in each band, so this
    /// comes in the first, before anything has moved.
    pub fn give_up(&mut self) {
        match self.band {
            Some(_) => self.has_given_up = true,
            None => self.repeat = None,
        }
    }

    #[inline]
    pub fn has_given_up(&self) -> bool {
        self.has_given_up
    }

    /// Narrows blocks of the band to those that are final.
    #[inline]
    pub fn keep_the_middle(&self, blocks: &mut BlockSet) {
        if let Some(band) = self.band {
            let start = band.blocks().start;
            let middle = band.middle();
            blocks.0[..(middle.start - start) / 64].fill(0);
            blocks.0[(middle.end - start).div_ceil(64)..].fill(0);
        }
    }

    /// Has `shift` move the `active` blocks of the agents' plane.
    #[inline]
    pub fn shift(
        &mut self,
        agents: &mut Plane,
        active: &BlockSet,
        shift: impl FnOnce(&mut Plane) -> Findings,
    ) -> Findings {
        let summary = agents.take_summary();
        let mut tail = 0..0;
        if let Some(band) = self.band {
            agents.blocks_mut()[band.done - self.held.len()..band.done].copy_from_slice(&self.held);
            let end = band.middle().end;
            tail = if end == band.board { 0..0 } else { end - 2 * band.overlap..end };
            self.held.clear();
            self.held.extend_from_slice(&agents.blocks()[tail.clone()]);
        }
        let found = shift(agents);
        if let Some(Summary { mut filled, .. }) = summary {
            found.update(0, active, &mut filled, self.blocks(0).start);
            agents.blocks_mut()[tail.clone()].swap_with_slice(&mut self.held);
            filled.0[tail.start / 64..tail.end / 64].fill(u64::MAX);
            agents.set_summary(Summary::new(filled));
        }
        found
    }

    /// Goes on to the next band, and says whether there is one.
    #[inline]
    pub fn advance(&mut self) -> bool {
        self.is_retry = std::mem::take(&mut self.has_given_up);
        let Some(band) = self.band.take() else { return false };
        let done = band.middle().end;
        self.band = (done < band.board && !self.is_retry).then_some(Band { done, ..band });
        if let Some(repeat) = &self.repeat
            && (self.band.is_some() || self.is_retry)
        {
            repeat.raise();
        }
        if self.is_retry {
            self.repeat = None;
        }
        self.band.is_some()
    }
}
