//! What a designer wants to know of a solved game.

use foldhash::HashMap;
use serde_json::Value;

use super::solution::Solution;
use super::values::Values;
use crate::base::Error;
use crate::engine::{Advice, BestPlay, Limits, View};
use crate::output::{self, number};

/// The most that the text lists.
const MOST_NEVER_RIGHT: usize = 12;
const MOST_ADVICE: usize = 12;

fn in_words(value: &Value) -> String {
    output::in_words(value, str::to_owned)
}

impl Solution<'_> {
    pub fn views(&self, best_play: &BestPlay, limits: Limits) -> Result<Vec<View>, Error> {
        let objective = &self.search.objective;
        let is_for_two = objective.is_for_two(self.game());
        let measure = match &objective.aim {
            Some(aim) => format!("mean of `{}`", aim.name),
            None if is_for_two && self.game().rewards.contains(&0.5) => "mean score".to_owned(),
            None => "chance of winning".to_owned(),
        };
        let (value, bound) = (number(best_play.value, 12), number(best_play.error_bound * 1.05, 2));
        let whose = if is_for_two && objective.aim.is_none() { "seat 1's" } else { "the" };
        let mut text = format!("With best play, {whose} {measure} is {value}, to within {bound}.");
        if is_for_two {
            text += "\nBest play takes the other seat to play best too.";
        }
        if is_for_two && objective.aim.is_none() {
            let edge = number(((2.0 * best_play.value - 1.0) * 1e10).round() / 1e8 + 0.0, 4);
            text += &format!(
                "\nA win scores 1, and a draw ½. Seat 1's edge over seat 2 is {edge} percentage points."
            );
        }
        let mut views = vec![View::Text(text), self.skill(&format!("{whose} {measure}"), limits)?];
        views.push(self.never_right()?);
        views.extend(advice(&best_play.advice, &measure));
        Ok(views)
    }

    /// Best play beside random play.
    fn skill(&self, measure: &str, limits: Limits) -> Result<View, Error> {
        let game = self.game();
        let seats = 1 + usize::from(self.search.objective.is_for_two(game));
        let row = |is_random: [bool; 2]| {
            let moves = |node: u32| {
                let (all, seat) = (game.moves(node), usize::from(game.seats[node as usize]));
                let best = all.start + self.values.best[node as usize] as usize;
                if seat > 0 && is_random[seat - 1] { all } else { best..best + 1 }
            };
            let start =
                match is_random.contains(&true).then(|| Values::of(&game.played(moves), limits)) {
                    None => Some(self.values.at_start(game)),
                    Some(Err(error)) if error.is_transient() => return Err(error),
                    Some(values) => values.ok().map(|values| values.at_start(game)),
                };
            let value =
                start.map_or("-".to_owned(), |start| number(self.shown(start).simplest(), 6));
            let players = is_random[..seats].iter().map(|&own| if own { "random" } else { "best" });
            Ok(players.map(str::to_owned).chain([value]).collect())
        };
        let cases = [[false, false], [true, false], [false, true]].into_iter().take(1 + seats);
        let columns =
            if seats == 2 { &["seat 1", "seat 2", measure][..] } else { &["play", measure] };
        Ok(View::table(
            "How much skill matters",
            columns,
            cases.map(row).collect::<Result<Vec<_>, _>>()?,
        ))
    }

    /// The options that are best only where all are as good.
    fn never_right(&self) -> Result<View, Error> {
        // For each option, where it is first offered, unless it is ever right.
        let mut offered: HashMap<u32, Option<(u32, usize)>> = HashMap::default();
        for node in self.choices() {
            let options = &self.search.nodes.options[self.game().moves(node)];
            if self.values.right_moves(self.game(), node).count() < options.len() {
                for (place, &option) in options.iter().enumerate() {
                    offered.entry(option).or_insert(Some((node, place)));
                }
                let right = self.values.right_moves(self.game(), node);
                offered.extend(right.map(|place| (options[place as usize], None)));
            }
        }
        if offered.is_empty() {
            return Ok(View::Text("No choice in this game matters.".to_owned()));
        }
        let mut never: Vec<(u32, usize)> = offered.into_values().flatten().collect();
        never.sort_unstable();
        let name =
            |&(node, place): &(u32, usize)| Ok(in_words(&self.advice_at(node)?.options[place].0));
        let names =
            never.iter().take(MOST_NEVER_RIGHT).map(name).collect::<Result<Vec<_>, Error>>()?;
        Ok(View::Text(match never.len() {
            0 => "Each option is right in some position where the choice matters.".to_owned(),
            1..=MOST_NEVER_RIGHT => {
                format!("Never right where the choice matters: {}.", names.join("; "))
            }
            all => format!(
                "Never right where the choice matters: {}; and {} more.",
                names.join("; "),
                all - names.len()
            ),
        }))
    }
}

/// Every option of a lone next choice, or else the best of each.
fn advice(advice: &[Advice], measure: &str) -> Option<View> {
    Some(match advice {
        [] => return None,
        [Advice { seat, position, options, best }] => {
            let row = |(option, value): &(Value, f64)| {
                vec![
                    in_words(option),
                    number(*value, 6),
                    if option == best { "best" } else { "" }.to_owned(),
                ]
            };
            let title = format!("Advice for seat {seat}: {}", in_words(position));
            View::table(&title, &["option", measure, ""], options.iter().map(row))
        }
        _ => {
            let row = |Advice { seat, position, options, best }: &Advice| {
                let value =
                    options.iter().find(|(option, _)| option == best).map_or(0.0, |own| own.1);
                vec![seat.to_string(), in_words(position), in_words(best), number(value, 6)]
            };
            let cut =
                if advice.len() > MOST_ADVICE { "; `--choices FILE` has the rest" } else { "" };
            let title = format!("Advice on the next choice, by what is drawn first{cut}");
            View::table(
                &title,
                &["seat", "position", "best", measure],
                advice.iter().take(MOST_ADVICE).map(row),
            )
        }
    })
}
