//! What a designer wants to know of a solved game.

use serde_json::Value;

use super::game::Bounds;
use super::solution::Solution;
use crate::base::Error;
use crate::engine::{Advice, BestPlay, View};
use crate::output::{self, number};

/// The most options that are never right, and the most pieces of advice, that the text lists.
const MOST_NEVER_RIGHT: usize = 12;
const MOST_ADVICE: usize = 12;

fn in_words(value: &Value) -> String {
    output::in_words(value, str::to_owned)
}

impl Solution<'_> {
    pub fn views(&mut self, best_play: &BestPlay) -> Result<Vec<View>, Error> {
        let objective = &self.search.objective;
        let is_for_two = objective.choosers() == 2;
        let measure = match &objective.aim {
            Some(aim) => format!("mean of `{}`", aim.name),
            None if objective.has_draws => "mean score".to_owned(),
            None => "chance of winning".to_owned(),
        };
        let value = number(best_play.value, 12);
        let bound = number(best_play.error_bound * 1.05, 2);
        let whose = match objective.replier.or(is_for_two.then_some(1)) {
            Some(seat) if objective.aim.is_none() => format!("seat {seat}'s"),
            _ => "the".to_owned(),
        };
        let play = objective
            .replier
            .map_or("best play".to_owned(), |seat| format!("seat {seat}'s best reply"));
        let mut text = format!("With {play}, {whose} {measure} is {value}, to within {bound}.");
        if objective.replier.is_some() && objective.aim.is_none() && objective.has_draws {
            text += "\nA win scores 1, and a draw ½.";
        }
        if is_for_two {
            text += "\nBest play takes the other seat to play best too.";
        }
        if is_for_two && objective.aim.is_none() {
            let edge = number(((2.0 * best_play.value - 1.0) * 1e10).round() / 1e8 + 0.0, 4);
            text += &format!(
                "\nA win scores 1, and a draw ½. Seat 1's edge over seat 2 is {edge} percentage points."
            );
        }
        let mut views = vec![View::Text(text), self.skill(&format!("{whose} {measure}"))];
        views.push(self.never_right()?);
        views.extend(advice(&best_play.advice, &measure));
        Ok(views)
    }

    /// Best play beside random play.
    fn skill(&self, measure: &str) -> View {
        let seats = self.pairings.len();
        let row = |(is_random, &start): (&[bool; 2], &Bounds)| {
            let is_known = start.width().is_finite();
            let value =
                if is_known { number(self.shown(start).simplest(), 6) } else { "-".to_owned() };
            let players = is_random[..seats]
                .iter()
                .map(|&at_random| if at_random { "random" } else { "best" });
            players.map(str::to_owned).chain([value]).collect()
        };
        let cases = [&[false; 2]].into_iter().chain(&self.pairings).zip(&self.values);
        let columns =
            if seats == 2 { &["seat 1", "seat 2", measure][..] } else { &["play", measure] };
        View::table("How much skill matters", columns, cases.map(row))
    }

    /// The options that are best only where all are as good.
    fn never_right(&mut self) -> Result<View, Error> {
        let mut never = self.decisions.is_ever_right.take().unwrap_or_default();
        if never.is_empty() {
            return Ok(View::Text("No choice in this game matters.".to_owned()));
        }
        never.retain(|_, is_ever_right| !*is_ever_right);
        let count = never.len();
        let mut names = Vec::new();
        self.search.breadth_first(|_, nodes| {
            for asked in &nodes.asked {
                let options =
                    nodes.options[nodes.game.moves(asked.node)].iter().zip(&asked.words.1);
                let found = options.filter(|(option, _)| never.remove(option).is_some());
                names.extend(found.map(|(_, words)| in_words(words)));
            }
            Ok(names.len() < count.min(MOST_NEVER_RIGHT))
        })?;
        names.truncate(MOST_NEVER_RIGHT);
        Ok(View::Text(match count {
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
                    options.iter().find(|(option, _)| option == best).map_or(0.0, |found| found.1);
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
