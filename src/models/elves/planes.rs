//! What the kernels hand from stage to stage.

use bevy_ecs::prelude::*;

use super::kernels::Proposals;
use super::window::Window;
use crate::base::Error;
use crate::engine::{Backend, RepeatFlag};
use crate::grid::{Area, Bitboard, Plane};

/// What the kernels hand from stage to stage. The planes cover the board, or a window on it.
#[derive(Resource)]
pub(super) struct Planes {
    pub backend: Backend,
    pub proposals: Proposals,
    pub flips: Plane,
    /// The board's frame.
    frame: Area,
    /// What has the stages run again for each band. Without it, the board goes through whole.
    repeat: Option<RepeatFlag>,
    pub window: Option<Window>,
    pub is_settled: bool,
    /// Rounds until an elf could reach the rim of the frame.
    safe_rounds: u32,
}

impl Planes {
    pub fn new(backend: Backend, repeat: Option<RepeatFlag>, board: &Plane) -> Self {
        let (window, part) = repeat.as_ref().and_then(|repeat| Window::over(board, repeat)).unzip();
        let (frame, covered) = (board.frame(), part.unwrap_or(board.frame()));
        let (proposals, flips) = ([covered; 4].map(Plane::new), Plane::new(covered));
        Self { backend, proposals, flips, frame, repeat, window, is_settled: false, safe_rounds: 0 }
    }

    /// Grows the board and the planes, if an elf could otherwise leave them in this round.
    pub fn start_round(&mut self, elves: &mut Bitboard) -> Result<(), Error> {
        if self.safe_rounds == 0 {
            let safe_rounds = elves.keep_off_the_rim()?;
            if elves.plane.frame() != self.frame {
                *self = Self::new(self.backend, self.repeat.take(), &elves.plane);
            }
            self.safe_rounds = safe_rounds;
        }
        (self.safe_rounds, self.is_settled) = (self.safe_rounds.saturating_sub(1), true);
        Ok(())
    }
}
