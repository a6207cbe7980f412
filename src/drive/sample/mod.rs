//! Many replicates, summed up in memory that does not grow with their number.
//!
//! Replicates are cut into chunks by their number alone, and the chunks' summaries are merged in
//! order, so the answer does not depend on which thread ran what.

mod summary;

use rayon::prelude::*;

use self::summary::Summary;
use super::result_shape::ResultShape;
use super::single::{play, rounds_to_report};
use super::worlds::Worlds;
use super::{Control, Outputs};
use crate::base::Error;
use crate::engine::{Needs, Outcome, RunSpec, Simulation};
use crate::scenario::Scenario;

const NEEDS: Needs = Needs { identities: None, reuse: true };

/// Chunks that are run before their summaries are merged.
const WAVE: u64 = 128;

/// A world that is set up as `replicate`: the `spare` one if it can be reused, or a new one.
pub(super) fn world_for(
    spec: &RunSpec,
    replicate: u64,
    spare: Option<Simulation>,
) -> Result<Simulation, Error> {
    if let Some(mut simulation) = spare
        && simulation.start_again(spec.seed, replicate)?
    {
        return Ok(simulation);
    }
    RunSpec { replicate, ..spec.clone() }.build(NEEDS)
}

pub(super) fn run(
    scenario: &Scenario,
    outputs: &Outputs,
    control: &Control,
) -> Result<Outcome, Error> {
    let (spec, samples, report_at) =
        (&scenario.spec, scenario.settings.sample_count(), rounds_to_report(scenario));
    let (mut first, worlds) = (world_for(spec, 0, None)?, Worlds::default());
    let (shape, blank) = (ResultShape::of(&first), Summary::new(&mut first));
    worlds.give_back(first);

    let size = (samples / 1024).clamp(1, 1024);
    // A chunk that an interrupt cuts short says so, and is the last to count.
    let run_chunk = |chunk: u64| {
        let (mut summary, mut spare) = (blank.clone(), worlds.take());
        for replicate in chunk * size..((chunk + 1) * size).min(samples) {
            let run = world_for(spec, replicate, spare).and_then(|mut simulation| {
                let (mut reports, end) = (Vec::new(), (scenario.settings.rounds, control));
                let is_whole =
                    play(&mut simulation, end, (&report_at, &mut reports), |simulation, _| {
                        simulation.step()
                    })?;
                is_whole
                    .then(|| summary.add(&mut simulation, reports).map(|()| simulation))
                    .transpose()
            });
            spare = run.map_err(|error| error.within(format!("replicate {replicate}")))?;
            if spare.is_none() {
                return Ok((summary, false));
            }
        }
        control.add_done(summary.runs);
        worlds.give_back(spare);
        Ok::<_, Error>((summary, true))
    };

    let (mut all, chunks) = (blank.clone(), samples.div_ceil(size));
    control.set_done(0);
    'waves: for first in (0..chunks).step_by(WAVE as usize) {
        let wave: Vec<u64> = (first..chunks.min(first + WAVE)).collect();
        for chunk in wave.into_par_iter().with_max_len(1).map(run_chunk).collect::<Vec<_>>() {
            let (summary, is_whole) = chunk?;
            all.merge(summary);
            if !is_whole {
                break 'waves;
            }
        }
    }
    Ok(all.outcome(scenario, &shape, outputs))
}
