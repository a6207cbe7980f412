//! Many replicates, summed up in memory that does not grow with their number.
//!
//! Replicates are cut into chunks by their number alone, and the chunks' summaries are merged in
//! order, so the answer does not depend on which thread ran what.

mod summary;

use rayon::prelude::*;

use self::summary::Summary;
use super::replicates::Replicates;
use super::result_shape::ResultShape;
use super::worlds::Worlds;
use super::{Control, Outputs};
use crate::base::Error;
use crate::engine::Outcome;
use crate::scenario::Scenario;

/// Chunks that are run before their summaries are merged.
const WAVE: u64 = 128;

pub(super) fn run(
    scenario: &Scenario,
    outputs: &Outputs,
    control: &Control,
) -> Result<Outcome, Error> {
    let samples = scenario.settings.sample_count();
    let mut first = Replicates::new(scenario, 0, samples)?;
    let (shape, blank) = (ResultShape::of(first.world()), Summary::new(first.world()));
    let (mut may_advise, worlds) = (first.world().has_finishing_condition(), Worlds::of(first));

    let size = (samples / 1024).clamp(1, 1024);
    // A chunk that an interrupt cuts short says so, and is the last to count.
    let run_chunk = |chunk: u64| {
        let (mut summary, numbers) =
            (blank.clone(), chunk * size..((chunk + 1) * size).min(samples));
        let within = |replicate| move |error: Error| error.within(format!("replicate {replicate}"));
        let new =
            || Replicates::new(scenario, numbers.start, samples).map_err(within(numbers.start));
        let mut replicates = worlds.take().map_or_else(new, Ok)?;
        for replicate in numbers.clone() {
            match replicates.play(replicate, control).map_err(within(replicate))? {
                Some(played) => summary.add(&played),
                None if replicates.has_part_of_a_run => return Ok((blank.clone(), false)),
                None => break,
            }
        }
        summary.tallies = replicates.take_tallies();
        control.add_done(summary.runs);
        worlds.give_back(replicates);
        let is_whole = summary.runs == numbers.end - numbers.start;
        Ok::<_, Error>((summary, is_whole))
    };

    let (mut all, chunks) = (blank.clone(), samples.div_ceil(size));
    control.set_done(0);
    let mut is_whole = true;
    for first in (0..chunks).step_by(WAVE as usize) {
        let wave: Vec<u64> = (first..chunks.min(first + WAVE)).collect();
        for chunk in wave.into_par_iter().with_max_len(1).map(run_chunk).collect::<Vec<_>>() {
            if is_whole {
                let summary;
                (summary, is_whole) = chunk?;
                all.merge(summary);
            }
        }
        // Stuck games make a sample slow, so the advice does not wait for its end.
        if let Some(advice) = may_advise.then(|| all.advice_on_rounds()).flatten() {
            scenario.spec.inputs.notes.add(advice);
            may_advise = false;
        }
        if !is_whole {
            break;
        }
    }
    Ok(all.outcome(scenario, &shape, outputs))
}
