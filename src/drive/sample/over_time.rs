//! A sample's metrics by round: what is read of each run, and the table that they make.

use std::num::NonZeroU64;

use serde_json::Value;

use crate::base::{Error, Notes};
use crate::drive::replicates::{Played, Replicates};
use crate::drive::statistics::{Bands, Series};
use crate::drive::{Control, Outputs};
use crate::engine::SharedAxes;
use crate::output::{Chart, RowStream, chart_each_metric};

/// The most runs whose metrics are read only for a report. Reading makes a run slow, and more would
/// not change the chart.
const MOST_FOR_A_REPORT: u64 = 1000;

/// Plays a replicate, with its metrics if an output wants them. `None` on an interrupt.
#[inline]
pub(super) fn play(
    replicates: &mut Replicates,
    replicate: u64,
    outputs: &Outputs,
    last_round: u64,
    control: &Control,
) -> Result<Option<(Played, Option<Series>)>, Error> {
    let is_drawn = outputs.report.is_some() && replicate < MOST_FOR_A_REPORT;
    if !outputs.has_metrics() && !is_drawn || control.should_stop() {
        return Ok(replicates.play(replicate, control)?.map(|played| (played, None)));
    }
    let every = outputs.has_metrics().then(|| outputs.metrics_every.map_or(1, NonZeroU64::get));
    let mut series = Series::new(every);
    let world = replicates.set_up_to_record(replicate, control)?;
    if outputs.metrics_ends || world.is_finished() {
        series.add(0, &world.read_metrics()?);
    }
    let played = replicates.play_in_world(replicate, control, |world| {
        let round = world.round() + 1;
        let wants = |is_finished| is_finished || round == last_round || series.wants(round);
        if let Some(metrics) = world.step_with_metrics_if(wants)? {
            series.add(round, &metrics);
        }
        Ok(())
    })?;
    Ok(played.map(|played| {
        let series = series.end(played.rounds, played.is_finished);
        (played, Some(series))
    }))
}

pub(super) fn write(bands: &Bands, outputs: &Outputs, mut table: RowStream) -> Result<(), Error> {
    table.start(|| bands.headings().collect());
    for row in bands.rows(outputs.metrics_ends) {
        table.row(&row.cells().collect::<Vec<Value>>())?;
    }
    table.stage()?;
    table.publish()
}

pub(super) fn charts(
    bands: &Bands,
    runs: u64,
    outputs: &Outputs,
    grouping: (&SharedAxes, &Notes),
) -> Vec<Chart> {
    let mut charts = chart_each_metric(bands.lines(outputs.metrics_ends), grouping, Chart::bands);
    if !outputs.has_metrics() && runs > MOST_FOR_A_REPORT {
        let remark = format!(" (the first {MOST_FOR_A_REPORT})");
        charts.iter_mut().for_each(|chart| chart.caption += &remark);
    }
    charts
}
