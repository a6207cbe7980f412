//! The board and its dice, checked.

use std::sync::Arc;

use bevy_ecs::prelude::*;

use super::{Ladders, Overshoot};
use crate::base::Error;

/// What one square does.
#[derive(Clone, Copy, Default)]
pub(super) struct Field {
    pub jump: Option<u32>,
    pub skip: bool,
    pub again: bool,
}

/// The board and its dice, for systems to read.
#[derive(Resource, Clone)]
pub struct Course {
    pub(super) starts: Vec<u32>,
    pub(super) sides: u32,
    pub(super) rolls_per_turn: u32,
    pub(super) bump: bool,
    overshoot: Overshoot,
    /// From square 0 to the last.
    fields: Arc<[Field]>,
}

impl Course {
    pub(super) fn new(params: &Ladders) -> Result<Self, Error> {
        let &Ladders { squares, sides, rolls_per_turn, bump, overshoot, .. } = params;
        let on_board = format!("the board's squares are 1 to {squares}");
        let mut fields = vec![Field::default(); squares as usize + 1];
        for (index, &[from, to]) in params.jumps.iter().enumerate() {
            let (problem, help) = match fields.get_mut(from as usize) {
                Some(_) if from == 0 => {
                    ("starts from 0", "nobody lands on 0; use `starts` to begin elsewhere")
                }
                Some(_) if from == squares => {
                    ("starts from the last square", "reaching that square wins")
                }
                Some(Field { jump: Some(_), .. }) => {
                    ("is the second from its square", "keep one of them")
                }
                Some(field) if (1..=squares).contains(&to) => {
                    field.jump = Some(to);
                    continue;
                }
                _ => ("leaves the board", on_board.as_str()),
            };
            return Err(Error::param(
                &format!("jumps.{index}"),
                format!("the jump [{from}, {to}] {problem}"),
            )
            .help(help));
        }
        for (name, marked) in [("skip", &params.skip), ("again", &params.again)] {
            for (index, &square) in marked.iter().enumerate() {
                let off_board = || {
                    Error::param(
                        &format!("{name}.{index}"),
                        format!("square {square} in `{name}` is not on the board"),
                    )
                    .help(&on_board)
                };
                let field =
                    fields.get_mut(square as usize).filter(|_| square > 0).ok_or_else(off_board)?;
                *(if name == "skip" { &mut field.skip } else { &mut field.again }) = true;
            }
        }
        let highest_roll = sides * rolls_per_turn;
        if overshoot == Overshoot::Bounce && highest_roll > squares {
            return Err(Error::param(
                "overshoot",
                format!(
                    "a roll of {highest_roll} from square {} would bounce off the board",
                    squares - 1
                ),
            )
            .help("use more squares, smaller dice, or another `overshoot`"));
        }
        Ok(Self {
            starts: starts(params)?,
            sides,
            rolls_per_turn,
            bump,
            overshoot,
            fields: fields.into(),
        })
    }

    /// How many play.
    pub fn players(&self) -> u8 {
        self.starts.len() as u8
    }

    /// The square that wins.
    #[inline]
    pub fn last_square(&self) -> u32 {
        self.fields.len() as u32 - 1
    }

    #[inline]
    pub(super) fn field(&self, square: u32) -> Field {
        self.fields.get(square as usize).copied().unwrap_or_default()
    }

    /// Whether a turn can end on a square with the game still on.
    pub(super) fn can_rest_on(&self, square: u32) -> bool {
        let is_led_to = || self.fields.iter().any(|field| field.jump == Some(square));
        square != self.last_square() && (self.field(square).jump.is_none() || is_led_to())
    }

    /// The square that a roll lands on, or `None` if the roll is lost.
    #[inline]
    pub(super) fn landing(&self, from: u32, roll: u64) -> Option<u32> {
        let (reach, last) = (u64::from(from) + roll, u64::from(self.last_square()));
        let square = match self.overshoot {
            _ if reach <= last => reach,
            Overshoot::Stay => return None,
            Overshoot::Bounce => (2 * last).saturating_sub(reach),
            Overshoot::Win => last,
        };
        Some(square as u32)
    }
}

fn starts(params: &Ladders) -> Result<Vec<u32>, Error> {
    let Some(starts) = &params.starts else {
        return Ok(vec![0; params.players.unwrap_or(2).into()]);
    };
    if let Some(players) = params.players.filter(|&players| usize::from(players) != starts.len()) {
        return Err(Error::param(
            "starts",
            format!("there are {players} players, but {} starts", starts.len()),
        )
        .help("give each player one start"));
    }
    match starts.iter().position(|&start| start >= params.squares) {
        Some(index) => Err(Error::param(
            &format!("starts.{index}"),
            format!("nobody can start on square {}", starts[index]),
        )
        .help(format!("start from 0 to {}", params.squares - 1))),
        None => Ok(starts.clone()),
    }
}
