//! What the drivers share in reporting on winners, turns and tallies.

use glam::ivec2;
use serde_json::Value;

use crate::engine::{Fields, Simulation, TallyShape, View};
use crate::grid::{Bitboard, Board};
use crate::output::number;

/// The most frequent bins of a tally that the text shows.
const TOP_BINS: usize = 8;

/// What a driver must know of a model's results once its worlds are gone.
pub(super) struct ResultShape {
    pub seats: Option<usize>,
    pub counts_universes: bool,
    pub has_end: bool,
    takes_turns: bool,
    pub tallies: Vec<TallyShape>,
    /// Kept only for a tally by cell.
    obstacles: Option<Bitboard>,
}

impl ResultShape {
    pub fn of(simulation: &Simulation) -> Self {
        let game = simulation.game();
        let board = simulation.world.get_resource::<Board>();
        let has_map = simulation.tally_shapes().any(|tally| tally.width.is_some());
        Self {
            seats: game.seats,
            counts_universes: game.longest_game.is_some(),
            has_end: simulation.has_finishing_condition(),
            takes_turns: game.takes_turns,
            tallies: simulation.tally_shapes().cloned().collect(),
            obstacles: board.filter(|_| has_map).and_then(Board::obstacles).cloned(),
        }
    }

    /// Marks the empty bins that stand on obstacles, if the bins are the board's cells or squares of them.
    fn with_walls(&self, mut rows: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
        let Some((walls, area)) =
            self.obstacles.as_ref().and_then(|walls| Some((walls, walls.edges().area()?)))
        else {
            return rows;
        };
        let size = ivec2(rows.first().map_or(0, Vec::len) as i32, rows.len() as i32);
        let side = (1..=area.size.max_element()).find(|&side| (area.size - 1) / side + 1 == size);
        for bin in side.iter().flat_map(|&side| walls.cells().map(move |cell| cell / side)) {
            let count = &mut rows[bin.y as usize][bin.x as usize];
            *count = if *count > 0.0 { *count } else { f64::NAN };
        }
        rows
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
        let tallies =
            self.tallies.iter().filter_map(|TallyShape { name, width, first_label, .. }| {
                let numbers = |list: &Value| {
                    Some(list.as_array()?.iter().filter_map(Value::as_f64).collect())
                };
                let shares = result.get("long_run").and_then(|all| all.get(name));
                let (counts, heading) = match shares {
                    Some(shares) => (shares, "share in the long run"),
                    None => (result.get(name)?, "times a run"),
                };
                if width.is_some() {
                    let rows = counts.as_array()?.iter().filter_map(numbers).collect();
                    return Some(View::Heatmap {
                        title: format!("{name}, by cell"),
                        rows: self.with_walls(rows),
                    });
                }
                let mut bins: Vec<(usize, f64)> = (*first_label..).zip(numbers(counts)?).collect();
                bins.sort_by(|one, other| other.1.total_cmp(&one.1));
                let rows = bins
                    .iter()
                    .take(TOP_BINS)
                    .map(|&(bin, count)| vec![bin.to_string(), number(count, 4)]);
                (bins.len() > TOP_BINS || shares.is_some())
                    .then(|| View::table(&format!("Most {name}"), &["at", heading], rows))
            });
        turns.into_iter().chain(tallies).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::{describe_outcome, show_view};
    use crate::prelude::*;

    /// Adds to the first bin of a tally for ever.
    #[derive(serde::Deserialize, JsonSchema)]
    struct Zeros {}

    impl Model for Zeros {
        const NAME: &'static str = "zeros";

        fn build(&self, plan: &mut Plan) -> Result<(), Error> {
            plan.tally::<Self>("zeros", 9);
            plan.add(Stage::Observe, |mut zeros: ResMut<Tally<Self>>| zeros.add(0));
            Ok(())
        }
    }

    #[test]
    fn the_text_of_a_users_model_counts_bins_from_0_and_expects_no_end() -> Result<(), Error> {
        let scenario =
            Scenario::open(&Registry::default().with::<Zeros>(), "zeros", &["rounds=5"])?;
        let outcome = crate::run(&scenario)?;
        let text =
            show_view(&ResultShape::of(&scenario.simulation()?).views(None, &outcome.result)[0]);
        assert!(text.lines().nth(2).unwrap().split_whitespace().eq(["0", "5"]), "{text}");
        assert!(describe_outcome(&outcome).starts_with("zeros: ran for 5 rounds"));
        Ok(())
    }
}
