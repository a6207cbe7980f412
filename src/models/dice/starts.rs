//! Where the players start: from `starts`, or from a puzzle's input.

use super::Dice;
use crate::base::{Error, Notes};
use crate::engine::Plan;
use crate::input::Text;

const EXAMPLE: &str = "write one line a player, like `Player 1 starting position: 4`";

pub(super) fn read(params: &Dice, plan: &Plan) -> Result<Vec<u32>, Error> {
    match (&params.starts, &params.input) {
        (_, Some(path)) => parse(&plan.read("input", path)?, params.track, plan.notes()),
        (Some(starts), _) => match starts.iter().position(|&start| start > params.track) {
            Some(index) => Err(Error::param(
                &format!("starts.{index}"),
                off_track(starts[index], params.track),
            )
            .help(on_track(params.track))),
            None => Ok(starts.clone()),
        },
        _ => Err(Error::input("the players have no starting squares")
            .about("model")
            .help("set `starts` or `input` under `[params]`")),
    }
}

fn off_track(square: impl std::fmt::Display, track: u32) -> String {
    format!("there is no square {square} on a track of {track}")
}

fn on_track(track: u32) -> String {
    format!("start on a square from 1 to {track}, or change `track`")
}

fn names_a_start(line: &str) -> bool {
    let lower = line.to_lowercase();
    line.contains(|letter: char| letter.is_ascii_digit())
        && (lower.starts_with("pl") || lower.contains("position"))
}

fn parse(text: &Text, track: u32, notes: &Notes) -> Result<Vec<u32>, Error> {
    let mut starts: [Option<u32>; 8] = [None; 8];
    for line in text.body(notes, false, |line, _| names_a_start(line)) {
        let words: Vec<&str> = line
            .text
            .split(|letter: char| letter.is_whitespace() || letter == ':')
            .filter(|word| !word.is_empty())
            .take(6)
            .collect();
        let is = |word: &str, expected| word.eq_ignore_ascii_case(expected);
        let (seat, square) = match words[..] {
            [player, seat, starting, position, square]
                if is(player, "player") && is(starting, "starting") && is(position, "position") =>
            {
                (seat, square)
            }
            _ => {
                return Err(text
                    .error_at(line.text, "this is not a player's starting position")
                    .help(EXAMPLE));
            }
        };
        let Some(start) =
            seat.parse::<usize>().ok().and_then(|seat| starts.get_mut(seat.checked_sub(1)?))
        else {
            return Err(text
                .error_at(seat, "this is not a player's number")
                .help("number the players from 1 to at most 8"));
        };
        let Some(number) = square.parse().ok().filter(|square| (1..=track).contains(square)) else {
            let shown: String = square.chars().take(20).collect();
            return Err(text.error_at(square, off_track(shown, track)).help(on_track(track)));
        };
        if start.replace(number).is_some() {
            return Err(text.error_at(seat, format!("player {seat} starts twice")).help(EXAMPLE));
        }
    }
    let players = starts.iter().rposition(Option::is_some).map_or(0, |last| last + 1).max(2);
    let missing = |index: usize| {
        Error::input(format!("`{}` has no line for player {}", text.origin(), index + 1))
            .help(EXAMPLE)
    };
    (0..players).map(|index| starts[index].ok_or_else(|| missing(index))).collect()
}
