//! What the drivers of many runs share in reporting on result fields.

use serde_json::Value;

use crate::engine::{Fields, Simulation, View};
use crate::output::number;

/// The most frequent bins of a tally that the text shows.
const TOP_BINS: usize = 8;

/// Visits each value that is neither a list nor a table. A list's items are `name.1`, `name.2`.
pub(crate) fn flatten(fields: Fields, visit: &mut dyn FnMut(&str, Value)) {
    fn walk(name: &str, value: Value, visit: &mut dyn FnMut(&str, Value)) {
        match value {
            Value::Array(items) => (1..)
                .zip(items)
                .for_each(|(place, item): (u32, _)| walk(&format!("{name}.{place}"), item, visit)),
            Value::Object(table) => table
                .into_iter()
                .for_each(|(key, item)| walk(&format!("{name}.{key}"), item, visit)),
            plain => visit(name, plain),
        }
    }
    fields.into_iter().for_each(|(name, value)| walk(&name, value, visit));
}

/// What a driver must know of a model's results once its worlds are gone.
pub(super) struct Shape {
    pub seats: Option<usize>,
    pub counts_universes: bool,
    takes_turns: bool,
    pub tallies: Vec<String>,
}

impl Shape {
    pub fn of(simulation: &Simulation) -> Self {
        let contest = simulation.contest();
        Self {
            seats: contest.seats,
            counts_universes: contest.longest_game.is_some(),
            takes_turns: contest.takes_turns,
            tallies: simulation.tally_names().map(str::to_owned).collect(),
        }
    }

    /// Turns per player beside total turns, and the fullest bins of each tally in `result`.
    pub fn views(&self, rounds: Option<f64>, result: &Fields) -> Vec<View> {
        let turns = rounds.zip(self.seats.filter(|_| self.takes_turns)).map(|(rounds, seats)| {
            View::Text(format!(
                "Turns: {} in all, or {} a player.",
                number(rounds, 6),
                number(rounds / seats as f64, 6)
            ))
        });
        let tallies = self.tallies.iter().filter_map(|name| {
            let mut bins: Vec<(usize, f64)> =
                (1..).zip(result.get(name)?.as_array()?.iter().filter_map(Value::as_f64)).collect();
            bins.sort_by(|one, other| other.1.total_cmp(&one.1));
            let rows = bins
                .iter()
                .take(TOP_BINS)
                .map(|&(bin, count)| vec![bin.to_string(), number(count, 4)]);
            Some(View::table(&format!("Most {name}"), &["at", "times a run"], rows))
        });
        turns.into_iter().chain(tallies).collect()
    }
}
