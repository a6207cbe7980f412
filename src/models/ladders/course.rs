//! The board and its dice, checked.

use std::sync::Arc;

use super::params::{Ladders, Overshoot};
use crate::base::Notes;
use crate::prelude::*;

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
    pub(super) faces: Option<Vec<i32>>,
    pub(super) rolls_per_turn: u32,
    pub(super) again_on: Vec<u32>,
    pub(super) streak: Option<u8>,
    start_on: Vec<u32>,
    pub(super) bump: bool,
    overshoot: Overshoot,
    /// From square 0 to the last.
    fields: Arc<[Field]>,
}

impl Course {
    pub(super) fn new(params: &Ladders, notes: &Notes) -> Result<Self, Error> {
        let &Ladders { squares, sides, rolls_per_turn, bump, overshoot, streak, .. } = params;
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
                Some(field) if to <= squares => {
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
        follow_chains(params, &mut fields, notes)?;
        let faces = params.faces.iter().flatten().map(|&face| face as u32);
        let [lowest_roll, highest_roll] =
            [faces.clone().min().unwrap_or(1), faces.max().unwrap_or(sides)]
                .map(|face| face * rolls_per_turn);
        for (name, rolls) in [("again_on", &params.again_on), ("start_on", &params.start_on)] {
            let is_shown = |roll: u32| match &params.faces {
                Some(faces) if rolls_per_turn == 1 => faces.contains(&(roll as i32)),
                _ => (lowest_roll..=highest_roll).contains(&roll),
            };
            if let Some(roll) = rolls.iter().find(|&&roll| !is_shown(roll)) {
                notes.add(format!("warning: `{name}` has {roll}, which no roll comes to"));
            }
        }
        if streak.is_some() && params.again_on.is_empty() {
            return Err(Error::param(
                "streak",
                "`streak` counts the rolls of `again_on`, which has none",
            )
            .help("set `again_on = [6]` too"));
        }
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
        let course = Self {
            starts: starts(params)?,
            sides,
            faces: params.faces.clone(),
            again_on: params.again_on.clone(),
            streak,
            start_on: params.start_on.clone(),
            rolls_per_turn,
            bump,
            overshoot,
            fields: fields.into(),
        };
        for square in
            params.skip.iter().chain(&params.again).filter(|&&square| !course.can_rest_on(square))
        {
            notes.add(format!(
                "`skip` and `again` do nothing on square {square}, where no player stays"
            ));
        }
        Ok(course)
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
    fn can_rest_on(&self, square: u32) -> bool {
        let is_led_to = || self.fields.iter().any(|field| field.jump == Some(square));
        square != self.last_square() && (self.field(square).jump.is_none() || is_led_to())
    }

    /// The sum of a turn's rolls.
    #[inline]
    pub(super) fn roll(&self, draws: &mut Draws) -> u64 {
        match &self.faces {
            Some(faces) => draws.dice_with(self.rolls_per_turn, faces) as u64,
            None => draws.dice(self.rolls_per_turn, self.sides),
        }
    }

    #[inline]
    pub(super) fn rolls_again(&self, roll: Option<u64>) -> bool {
        self.again_on.iter().any(|&listed| roll == Some(listed.into()))
    }

    /// The square that a roll lands on, or `None` if the roll is lost.
    #[inline]
    pub(super) fn landing(&self, from: u32, roll: u64) -> Option<u32> {
        let may_start = || {
            self.start_on.is_empty()
                || self.start_on.iter().any(|&listed| roll == u64::from(listed))
        };
        if roll == 0 || (from == 0 && !may_start()) {
            return None;
        }
        let reach = u64::from(from) + roll;
        let last = u64::from(self.last_square());
        let square = match self.overshoot {
            _ if reach <= last => reach,
            Overshoot::Stay => return None,
            Overshoot::Bounce => (2 * last).saturating_sub(reach),
            Overshoot::Win => last,
        };
        Some(square as u32)
    }
}

/// With `chain`, has each jump end where the last of its chain does. Without it, notes a chain.
fn follow_chains(params: &Ladders, fields: &mut [Field], notes: &Notes) -> Result<(), Error> {
    for (index, &[from, to]) in params.jumps.iter().enumerate() {
        if fields[to as usize].jump.is_none() {
            continue;
        } else if !params.chain && from != to {
            notes.add(format!(
                "the jump [{from}, {to}] ends on another, which only `chain = true` follows"
            ));
            break;
        } else if params.chain {
            let way = std::iter::successors(Some(from), |&square| fields[square as usize].jump);
            let mut way: Vec<u32> = way.take(params.jumps.len() + 2).collect();
            if way.len() > params.jumps.len() + 1 {
                let problem = format!("the jump [{from}, {to}] leads round a circle of jumps");
                return Err(Error::param(&format!("jumps.{index}"), problem)
                    .help("move one of them, or turn `chain` off"));
            }
            let end = way.pop();
            way.into_iter().for_each(|square| fields[square as usize].jump = end);
        }
    }
    Ok(())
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
