//! Does one run of a sweep, and gives its row.

use std::sync::Arc;

use serde_json::{Value, json};

use super::journal::{ERROR, FILES, LAST_METRICS};
use super::manifest::{AGENTS, METRICS, Manifest};
use crate::base::Error;
use crate::drive::record::{Recorder, Tables};
use crate::drive::replicates::Replicates;
use crate::drive::{Control, Outputs, exact};
use crate::engine::{Fields, Mode, Report, WINNER};
use crate::scenario::Scenario;

/// Columns of the sweep's own. A result field with one of these names gets `result.` before it.
const RESERVED: [&str; 8] =
    ["point", "case", "param", "replicate", "rounds", "finished", "at", ERROR];

/// For each seat, whether it won. Its mean is the seat's rate of winning.
pub(super) const WINS: &str = "wins";

/// Whether a column is one seat's part of [`WINS`].
pub(super) fn is_win(column: &str) -> bool {
    let seat = column.strip_prefix(WINS).and_then(|rest| rest.strip_prefix('.'));
    seat.is_some_and(|seat| seat.parse::<u32>().is_ok())
}

/// Adds underscores to a name until it is unused, since a list's item and a field may have the same
/// name.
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
    if manifest.only_odds {
        scenario.settings.report_at.clear();
    }
    Ok(scenario)
}

/// The row of a replicate of a point, or `None` on an interrupt. `replicates` are of the same point.
pub(super) fn of_run(
    point: &Scenario,
    replicate: u64,
    manifest: &Manifest,
    replicates: &mut Option<Replicates>,
    outputs: &Outputs,
    control: &Control,
) -> Result<Option<Fields>, Error> {
    let ready = || exact::best::prepare(point, &control.inner());
    if manifest.exact {
        return solve(&*ready()?, manifest, control);
    }
    // A run that fails may leave its world half set up.
    let new = || Replicates::new(&*ready()?, replicate, manifest.samples, outputs.needs());
    let mut taken = replicates.take().map_or_else(new, Ok)?;
    let row = sample(&mut taken, replicate, outputs, point.settings.rounds, control);
    match row {
        Ok(Some(_)) => *replicates = Some(taken),
        Ok(None) => taken.refuse_leftovers()?,
        Err(_) => taken.world().refuse_changes_outside()?,
    }
    row
}

fn add_reports(row: &mut Fields, reports: Vec<Report>) {
    row.extend(
        reports.into_iter().map(|report| (format!("at.{}", report.round), report.result.into())),
    );
}

fn start_row(rounds: u64, finished: bool, result: Fields) -> Fields {
    let first = [("rounds".to_owned(), rounds.into()), ("finished".to_owned(), finished.into())];
    let renamed = result.into_iter().map(|(name, value)| match RESERVED.contains(&name.as_str()) {
        true => (format!("result.{name}"), value),
        false => (name, value),
    });
    first.into_iter().chain(renamed).collect()
}

pub(super) fn of_failure(error: &Error) -> Fields {
    Fields::from_iter([(ERROR.to_owned(), error.message().into())])
}

/// The exact odds of a point, or `None` on an interrupt.
fn solve(
    point: &Scenario,
    manifest: &Manifest,
    control: &Control,
) -> Result<Option<Fields>, Error> {
    let mut outcome = exact::run(point, &Outputs::default(), &control.inner())?;
    let is_rows = |value: &Value| value.get(0).is_some_and(Value::is_array);
    // A tally is a list, whatever its name.
    let is_answer =
        |name: &str, value: &Value| ["mean", "long_run"].contains(&name) && value.is_object();
    let reports = outcome.reports.iter_mut().map(|report| &mut report.result);
    for result in reports.chain([&mut outcome.result]) {
        result.retain(|name, value| {
            if let Some(inner) = value.as_object_mut() {
                inner.retain(|_, item| !is_rows(item));
            }
            let is_dropped = manifest.only_odds && is_answer(name, value);
            name != "distribution" && !is_rows(value) && !is_dropped
        });
    }
    let mut row = start_row(outcome.rounds, outcome.finished, outcome.result);
    add_reports(&mut row, outcome.reports);
    Ok((!control.should_stop()).then_some(row))
}

/// One replicate of a point, or `None` on an interrupt.
fn sample(
    replicates: &mut Replicates,
    replicate: u64,
    outputs: &Outputs,
    last_round: u64,
    control: &Control,
) -> Result<Option<Fields>, Error> {
    let mut recorder = Recorder::from(Tables::create(outputs, last_round)?);
    recorder.tables.wants_last = outputs.metrics.is_some();
    let played = if outputs.metrics.is_some() || outputs.agents.is_some() {
        recorder.look(replicates.set_up_to_record(replicate, control)?)?;
        replicates.play_in_world(replicate, control, |world| recorder.step(world))?
    } else {
        replicates.play(replicate, control)?
    };
    let Some(played) = played else { return Ok(None) };
    let tallies = replicates.take_tallies();
    let world = replicates.world();
    recorder.tables.finish(world)?;
    recorder.tables.publish()?;
    let mut row = start_row(played.rounds, played.is_finished, Arc::unwrap_or_clone(played.result));
    if let Some(seats) = world.game().seats {
        let winner = row.get(WINNER).and_then(Value::as_u64).filter(|_| played.is_finished);
        row.entry(WINS)
            .or_insert((1..=seats as u64).map(|seat| u8::from(winner == Some(seat))).collect());
    }
    let listed = world.tally_shapes().zip(tallies).filter(|(shape, _)| shape.width.is_none());
    row.extend(listed.map(|(shape, bins)| {
        (shape.name.clone(), shape.net(&bins).map_or_else(|| bins.into(), Value::from))
    }));
    add_reports(&mut row, played.reports);
    let is_unread = played.rounds == 0 && outputs.metrics.is_some() && !outputs.metrics_ends;
    let first = is_unread.then(|| world.read_metrics().unwrap_or_default());
    let Tables { metrics, agents, last_metrics, .. } = recorder.tables;
    let tables = [(METRICS, metrics), (AGENTS, agents)].into_iter();
    let receipts = Fields::from_iter(
        tables.filter_map(|(kind, table)| Some((kind.into(), json!(table?.receipt())))),
    );
    if let Some(last) = last_metrics.or(first) {
        row.insert(LAST_METRICS.to_owned(), Value::from(last).to_string().into());
    }
    if !receipts.is_empty() {
        row.insert(FILES.to_owned(), Value::from(receipts).to_string().into());
    }
    Ok(Some(row))
}
