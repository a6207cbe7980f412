//! Does one run of a sweep, and gives its row.

use std::num::NonZeroU64;
use std::path::PathBuf;

use serde_json::Value;

use super::journal::ERROR;
use super::manifest::Manifest;
use crate::base::Error;
use crate::drive::sample::world_for;
use crate::drive::single::record::{Recorder, Tables};
use crate::drive::single::{play, rounds_to_report};
use crate::drive::{Control, Outputs, exact};
use crate::engine::{Fields, Mode, Simulation, WINNER};
use crate::scenario::Scenario;

/// Columns of the sweep's own. A result field with one of these names gets `result.` before it.
const RESERVED: [&str; 8] =
    ["point", "case", "param", "replicate", "rounds", "finished", "at", ERROR];

/// For each seat, whether it won. Its mean is the seat's rate of winning.
pub(super) const WINS: &str = "wins";

/// The file for a run's metrics, and how many rounds apart its rows are.
type Metrics = (Option<PathBuf>, Option<NonZeroU64>);

/// Whether a column is one seat's part of [`WINS`].
pub(super) fn is_win(column: &str) -> bool {
    let seat = column.strip_prefix(WINS).and_then(|rest| rest.strip_prefix('.'));
    seat.is_some_and(|seat| seat.parse::<u32>().is_ok())
}

/// A list's item and a field may come to the same name, which must not hide either.
pub(super) fn unused_name(name: &str, is_used: impl Fn(&str) -> bool) -> String {
    let mut name = name.to_owned();
    while is_used(&name) {
        name.push('_');
    }
    name
}

/// The scenario of a point, in the mode that the sweep runs it in.
pub(super) fn scenario_at(
    sweep: &Scenario,
    manifest: &Manifest,
    point: u64,
) -> Result<Scenario, Error> {
    let mut scenario = sweep.at_point(point)?;
    scenario.spec.mode = if manifest.exact { Mode::Exact } else { Mode::Sample };
    Ok(scenario)
}

/// The row of a replicate of a point, or `None` on an interrupt. `world` is one of the same point.
pub(super) fn of_run(
    (point, replicate): (&Scenario, u64),
    world: &mut Option<Simulation>,
    metrics: Metrics,
    control: &Control,
) -> Result<Option<Fields>, Error> {
    match point.spec.mode {
        Mode::Exact => solve(point, control),
        _ => sample((point, replicate), world, metrics, control),
    }
}

fn start_row(rounds: u64, finished: bool, result: Fields) -> Fields {
    let own = [("rounds".to_owned(), rounds.into()), ("finished".to_owned(), finished.into())];
    let renamed = result.into_iter().map(|(name, value)| match RESERVED.contains(&name.as_str()) {
        true => (format!("result.{name}"), value),
        false => (name, value),
    });
    own.into_iter().chain(renamed).collect()
}

pub(super) fn of_failure(error: &Error) -> Fields {
    Fields::from_iter([(ERROR.to_owned(), error.message().into())])
}

/// The exact odds of a point, or `None` on an interrupt.
fn solve(point: &Scenario, control: &Control) -> Result<Option<Fields>, Error> {
    let mut outcome = exact::run(point, &Outputs::default(), &control.inner())?;
    let is_rows = |value: &Value| value.get(0).is_some_and(Value::is_array);
    outcome.result.retain(|name, value| name != "distribution" && !is_rows(value));
    Ok((!control.should_stop())
        .then(|| start_row(outcome.rounds, outcome.finished, outcome.result)))
}

/// One replicate of a point, or `None` on an interrupt. It is run in `world` if that can be reused.
fn sample(
    (point, replicate): (&Scenario, u64),
    world: &mut Option<Simulation>,
    metrics: Metrics,
    control: &Control,
) -> Result<Option<Fields>, Error> {
    let mut simulation = world_for(&point.spec, replicate, world.take())?;
    let outputs = Outputs { metrics: metrics.0, metrics_every: metrics.1, ..Outputs::default() };
    let (mut recorder, mut reports) = (Recorder::from(Tables::create(&outputs)?), Vec::new());
    let (end, report_at) = ((point.settings.rounds, control), rounds_to_report(point));
    if !play(&mut simulation, end, (&report_at, &mut reports), |world, _| recorder.step(world))? {
        return Ok(None);
    }
    recorder.tables.finish(&mut simulation)?;
    recorder.tables.publish()?;
    let mut row = start_row(simulation.round(), simulation.is_finished(), simulation.result()?);
    if let Some(seats) = simulation.game().seats {
        let winner = row.get(WINNER).and_then(Value::as_u64).filter(|_| simulation.is_finished());
        row.entry(WINS)
            .or_insert((1..=seats as u64).map(|seat| u8::from(winner == Some(seat))).collect());
    }
    row.extend(simulation.listed_tallies());
    row.extend(
        reports.into_iter().map(|report| (format!("at.{}", report.round), report.result.into())),
    );
    *world = Some(simulation);
    Ok(Some(row))
}
