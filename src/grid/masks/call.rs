//! One call of a method of `Masks`, in the form that entities and planes both carry out.

use std::any::TypeId;

use super::evaluator::{Evaluator, OutputPlane};
use super::rule::{InputSource, MaskRule};
use crate::base::Error;
use crate::engine::{Backend, Chance};
use crate::grid::{Bitboard, Board, HexDirection};

/// Which method was called. `Step` is `propose_hex`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MaskAction {
    Propose,
    Redirect,
    Withdraw,
    WithdrawOnto,
    Step(HexDirection),
}

impl MaskAction {
    /// Refuses steps that are for cells of the other shape.
    pub fn check(self, are_hexagons: bool) -> Result<(), Error> {
        match (self, are_hexagons) {
            (Self::Propose | Self::Redirect, true) => {
                Err(Error::run("it gave `Steps` where the cells are hexagons")
                    .help("call `propose_hex` for each direction"))
            }
            (Self::Step(_), false) => {
                Err(Error::run("it called `propose_hex` where the cells are squares")
                    .help("call `propose`, or give the board `hexagonal()` edges"))
            }
            _ => Ok(()),
        }
    }
}

/// A rule, and what is to be done with its answer for the agents of one kind.
#[derive(Clone, Copy)]
pub(super) struct MaskCall<'r, 'a> {
    pub action: MaskAction,
    pub rule: &'r dyn MaskRule<'a>,
    pub kind: TypeId,
    pub backend: Backend,
    pub chance: &'a Chance,
}

/// The cells that a source stands for, given those of the agents that propose each step.
#[inline]
pub(super) fn find<'b>(
    source: InputSource,
    board: &'b Board,
    proposing: [Option<&'b Bitboard>; 4],
) -> Result<Option<&'b Bitboard>, Error> {
    Ok(match source {
        InputSource::Kind(kind, name) => Some(board.cells_of_kind(kind, name)?),
        InputSource::Obstacles => board.obstacles(),
        InputSource::Room => board.room(),
        InputSource::Proposing(way) => proposing[way as usize],
        _ => Some(board.agents()),
    })
}

/// What one system keeps from round to round, only to save making it again.
#[derive(Default)]
pub(super) struct MaskBuffers {
    pub evaluator: Evaluator,
    pub answers: [OutputPlane; 4],
    pub steps: Vec<i32>,
}
