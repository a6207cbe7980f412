//! A window that slides down a large board, so that the stages hand over their planes in the cache.
//!
//! Each round goes through propose, resolve and move once for each place of the window. A move
//! depends on proposals two rows away, so only the window's middle is final, and places overlap:
//!
//! ```text
//! board     ──────────────────────────────
//! place 1   ██████████░░
//! place 2           ░░████████░░
//! place 3                   ░░████████████
//! ```

use std::ops::Range;

use glam::ivec2;

use super::kernels;
use crate::engine::{Backend, RepeatFlag};
use crate::grid::simd::kernel::Block;
use crate::grid::{Area, Plane};

/// A thread's share of the window. Six planes of it fit a second-level cache of 1 MiB, and
/// with less the threads would spend more time meeting than working.
const BYTES_A_THREAD: usize = 160 << 10;

/// With fewer rows than this, too much of the window would be overlap.
const FEWEST_ROWS: usize = 32;

/// All its measures are in blocks.
pub(super) struct Window {
    repeat: RepeatFlag,
    board: usize,
    length: usize,
    /// What is not final at each end.
    overlap: usize,
    /// How much of the board is resolved in this round.
    done: usize,
    /// The last flips of that. They wait until the next place's elves have seen their rows.
    waiting: Vec<Block>,
    /// How many cells have flipped in this round.
    pub flipped: u64,
}

impl Window {
    /// A window for a board, and the frame for the planes that it needs, if one would help.
    pub fn over(board: &Plane, repeat: &RepeatFlag) -> Option<(Self, Area)> {
        let (frame, stride) = (board.frame(), board.stride());
        let rows = (BYTES_A_THREAD * rayon::current_num_threads()).checked_div(stride)?;
        (rows >= FEWEST_ROWS && frame.size.y as usize > 3 * rows / 2).then(|| {
            let blocks = |rows: usize| (rows * stride).div_ceil(size_of::<Block>());
            let (board, repeat) = (board.blocks().len(), repeat.clone());
            let waiting = vec![[0; size_of::<Block>()]; blocks(3) + 1];
            let window = Self {
                repeat,
                board,
                length: blocks(rows),
                overlap: blocks(2),
                done: 0,
                waiting,
                flipped: 0,
            };
            (window, Area { size: ivec2(frame.size.x, rows as i32), ..frame })
        })
    }

    pub fn is_at_the_top(&self) -> bool {
        self.done == 0
    }

    fn is_at_the_bottom(&self) -> bool {
        self.offset() + self.length == self.board
    }

    /// The board's block at which the window starts.
    pub fn offset(&self) -> usize {
        self.done.saturating_sub(self.overlap).min(self.board - self.length)
    }

    /// The window's blocks that are final in this place, and were not in the last.
    pub fn middle(&self) -> Range<usize> {
        let end = if self.is_at_the_bottom() { self.length } else { self.length - self.overlap };
        self.done - self.offset()..end
    }

    /// Moves the elves that no later place looks at, and slides on or ends the round.
    pub fn step(&mut self, backend: Backend, flips: &[Block], elves: &mut [Block]) {
        let (flips, is_last) = (&flips[self.middle()], self.is_at_the_bottom());
        let (above, rest) = elves.split_at_mut(self.done);
        match above.len().checked_sub(self.waiting.len()) {
            Some(first) => {
                self.flipped += kernels::step::<true>(backend, &self.waiting, &mut above[first..])
            }
            None => self.flipped = 0,
        }
        let (now, later) =
            flips.split_at(flips.len() - if is_last { 0 } else { self.waiting.len() });
        self.flipped += kernels::step::<true>(backend, now, &mut rest[..now.len()]);
        self.waiting[..later.len()].copy_from_slice(later);
        self.done = if is_last { 0 } else { self.done + flips.len() };
        self.repeat.call(!is_last);
    }
}
