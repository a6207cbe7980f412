//! Many replicates, summed up in memory that does not grow with their number.
//!
//! Replicates are cut into chunks by their number alone, and the chunks' summaries are merged in
//! order, so the answer does not depend on which thread ran what.

mod over_time;
mod summary;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use self::summary::Summary;
use super::in_order::in_order;
use super::replicates::Replicates;
use super::result_shape::ResultShape;
use super::statistics::{Bands, Series};
use super::worlds::Worlds;
use super::{Control, Outputs};
use crate::base::Error;
use crate::engine::{Needs, Outcome};
use crate::output::{Chart, RowStream};
use crate::scenario::Scenario;

/// How many chunks are merged between checks for runs that are stuck.
const ADVICE_CHUNKS: u64 = 128;

struct Chunk {
    summary: Summary,
    series: Vec<Series>,
    /// False if an interrupt cut the chunk short. No later chunk then counts.
    is_whole: bool,
}

/// The outcome, and the charts of the metrics if a report is wanted.
pub(super) fn run(
    scenario: &Scenario,
    outputs: &Outputs,
    control: &Control,
) -> Result<(Outcome, Vec<Chart>), Error> {
    let samples = scenario.settings.sample_count();
    let mut first = Replicates::new(scenario, 0, samples, Needs::default())?;
    let shape = ResultShape::of(first.world());
    let blank = Summary::new(first.world());
    let shared_axes = first.world().reports.shared_axes.clone();
    let mut may_advise = first.world().has_finishing_condition();
    let worlds = Worlds::of(first);
    outputs.check_files(scenario)?;
    let table = RowStream::wanted(&outputs.metrics, &outputs.kept_metrics)?;

    let size = (samples / 1024).clamp(1, 1024);
    let run_chunk = |number: u64| {
        let empty = || Chunk { summary: blank.clone(), series: Vec::new(), is_whole: false };
        let mut chunk = empty();
        let numbers = number * size..((number + 1) * size).min(samples);
        let within = |replicate| move |error: Error| error.within(format!("replicate {replicate}"));
        let new = || {
            Replicates::new(scenario, numbers.start, samples, Needs::default())
                .map_err(within(numbers.start))
        };
        let mut replicates = worlds.take().map_or_else(new, Ok)?;
        for replicate in numbers.clone() {
            match over_time::play(
                &mut replicates,
                replicate,
                outputs,
                scenario.settings.rounds,
                control,
            )
            .map_err(within(replicate))?
            {
                Some((played, series)) => {
                    chunk.summary.add(&played);
                    chunk.series.extend(series);
                }
                None if replicates.has_part_of_a_run => {
                    return replicates.refuse_leftovers().map(|()| empty());
                }
                None => break,
            }
        }
        chunk.summary.tallies = replicates.take_tallies();
        control.add_done(chunk.summary.runs);
        worlds.give_back(replicates);
        chunk.is_whole = chunk.summary.runs == numbers.end - numbers.start;
        Ok::<_, Error>(chunk)
    };

    let mut all = blank.clone();
    let mut bands = Bands::default();
    let chunks = samples.div_ceil(size);
    let mut numbers = 0..chunks;
    let mut merged = 0u64;
    let is_over = AtomicBool::new(false);
    let merge = |Chunk { summary, series, is_whole }| {
        if is_over.load(Relaxed) {
            return Ok(());
        }
        all.merge(summary);
        series.iter().for_each(|series| bands.add(series));
        is_over.store(!is_whole, Relaxed);
        merged += 1;
        // Stuck games make a sample slow, so the advice does not wait for its end.
        let is_due = merged.is_multiple_of(ADVICE_CHUNKS) || merged == chunks || !is_whole;
        if let Some(advice) = (may_advise && is_due).then(|| all.advice_on_rounds()).flatten() {
            scenario.spec.inputs.notes.add(advice);
            may_advise = false;
        }
        Ok(())
    };
    control.set_done(0);
    let next = || Ok(numbers.next().filter(|_| !is_over.load(Relaxed)));
    in_order(next, run_chunk, merge)?;
    while let Some(mut replicates) = worlds.take() {
        replicates.refuse_leftovers()?;
    }
    if let Some(table) = table {
        over_time::write(&bands, outputs, table)?;
    }
    let charts = match outputs.report {
        Some(_) => over_time::charts(
            &bands,
            all.runs,
            outputs,
            (&shared_axes, &scenario.spec.inputs.notes),
        ),
        None => Vec::new(),
    };
    Ok((all.outcome(scenario, &shape, outputs), charts))
}
