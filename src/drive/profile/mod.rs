//! Where a scenario's time goes.

mod baseline;
mod trace;

use std::hint::black_box;
use std::time::Instant;

use serde::Serialize;

pub(crate) use self::baseline::{Baseline, Change};
use super::{Control, Outputs, run_with};
use crate::base::Error;
use crate::engine::{
    Durations, Mode, Needs, SearchProfile, Stage, Tier, Timings, TimingsSink, TracedRound,
};
use crate::scenario::Scenario;

/// There are as many timed runs as plain ones, up to `MOST_TIMED_RUNS`. A job that takes less than
/// `QUICK_SECONDS` gets at least `ENOUGH_TIMED_RUNS`, to show their noise.
const MOST_TIMED_RUNS: usize = 15;
const ENOUGH_TIMED_RUNS: usize = 5;
const QUICK_SECONDS: f64 = 0.2;

/// The cost of a scenario. It serializes as the object that `profile --json` prints.
///
/// Where several threads run rounds at once, the times of stages are sums over the threads.
///
#[doc = include_str!("details.md")]
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Profile {
    /// The model's name.
    pub model: String,
    /// How it was driven.
    pub mode: Mode,
    /// The size of the rayon pool.
    pub threads: usize,
    /// The instructions that kernels used.
    pub backend: &'static str,
    /// How the rules were run.
    pub tier: Tier,
    /// What ruled out the next faster tier, if the model has one.
    pub tier_reason: Option<String>,
    /// How many rounds were timed.
    pub rounds: u64,
    /// How many states exact mode found, unless a shortcut did the work. In another mode, those of any
    /// search for best play.
    pub states: Option<u64>,
    /// The searches for best play and for exact odds. The rounds of the first are not among the stages.
    pub searches: Vec<SearchProfile>,
    /// Time to decode and parse the inputs, and lay out the plan.
    pub load_seconds: f64,
    /// Time to initialize the systems and spawn the first agents.
    pub setup_seconds: f64,
    /// Each stage, in order.
    pub stages: Vec<StageProfile>,
    /// How much of the stages' time went on reading the clock.
    pub timer_seconds: f64,
    /// The whole job with no timers in it, from input bytes in memory to the result.
    pub plain_seconds: PlainSeconds,
    /// The most memory that the process has held, where the system tells.
    pub peak_memory_bytes: Option<u64>,
    /// The result of the timed run, which is that of any other.
    pub result: crate::engine::Fields,
    #[serde(skip)]
    pub(super) trace: Vec<TracedRound>,
}

/// The cost of a stage, and of each system in it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StageProfile {
    /// The stage as a whole.
    #[serde(flatten)]
    pub total: Timing,
    /// Its systems, in order.
    pub systems: Vec<Timing>,
}

/// The cost of a stage or a system.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Timing {
    /// Its name.
    pub name: String,
    /// Its time over all rounds.
    pub seconds: f64,
    /// Its time in each timed run. All other figures are of the fastest run.
    pub seconds_by_run: Vec<f64>,
    /// Its part of the time of all stages, from 0 to 1.
    pub share: f64,
    /// Its mean time in a round.
    pub mean_seconds: f64,
    /// Its median time in a round, to within 4%.
    pub median_seconds: f64,
    /// The 99th percentile of its time in a round, to within 4%.
    pub p99_seconds: f64,
    /// Its time over the sum of each round's number of agents, or 0 if there are none.
    pub nanoseconds_per_agent_round: f64,
}

/// The time of the whole job over the repeats.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct PlainSeconds {
    /// The fastest.
    pub min: f64,
    /// The median.
    pub median: f64,
}

/// Runs a scenario `repeat` times with no timers, then up to 15 times with a timer on each system.
///
/// ```
/// use spinney::prelude::*;
///
/// let profile = spinney::profile(&Scenario::open(&models::builtin(), "dice", &[])?, 1)?;
/// assert_eq!(profile.stages[0].systems[0].name, "roll");
/// # Ok::<(), Error>(())
/// ```
pub fn profile(scenario: &Scenario, repeat: usize) -> Result<Profile, Error> {
    profile_with(scenario, repeat, &Control::default())
}

pub(crate) fn profile_with(
    scenario: &Scenario,
    repeat: usize,
    control: &Control,
) -> Result<Profile, Error> {
    // This brings the inputs into memory.
    drop(scenario.spec.build(Needs::default()).map_err(|error| scenario.locate(error))?);
    let mut plain = Vec::new();
    while plain.is_empty() || (plain.len() < repeat && !control.should_stop()) {
        let started = Instant::now();
        black_box(run_with(scenario, &Outputs::default(), control)?);
        plain.push(started.elapsed().as_secs_f64());
    }
    plain.sort_by(f64::total_cmp);
    let median = median(&plain).unwrap_or_default();

    let mut timed = scenario.clone();
    let timings_sink = TimingsSink::default();
    timed.spec.timings_sink = Some(timings_sink.clone());
    let fewest = if plain[0] < QUICK_SECONDS { ENOUGH_TIMED_RUNS } else { 1 };
    let mut runs = Vec::new();
    let mut searches = Vec::new();
    let outcome = loop {
        let outcome = run_with(&timed, &Outputs::default(), control)?;
        runs.push(
            timings_sink
                .take()
                .ok_or_else(|| Error::run("interrupted before anything was timed"))?,
        );
        searches.push(timings_sink.take_searches());
        if runs.len() >= repeat.clamp(fewest, MOST_TIMED_RUNS) || control.should_stop() {
            break outcome;
        }
    };
    runs.sort_by_key(|run| run.stages.iter().map(|stage| stage.total).sum::<u64>());
    let stages = Stage::ALL.map(|stage| stage_profile(stage, &runs)).into();
    let timings = runs.swap_remove(0);
    let rounds = timings.stages[0].count;
    let seconds = |all: &Vec<SearchProfile>| -> f64 {
        all.iter().map(|search| search.exploring_seconds + search.solving_seconds).sum()
    };
    let searches =
        searches.into_iter().min_by(|one, other| seconds(one).total_cmp(&seconds(other)));
    Ok(Profile {
        model: outcome.model,
        mode: outcome.mode,
        threads: rayon::current_num_threads(),
        backend: scenario.spec.backend.name(),
        tier: timings.tier,
        rounds,
        states: outcome.states.or(outcome.best_play.map(|best| best.states)),
        searches: searches.unwrap_or_default(),
        load_seconds: timings.load.as_secs_f64(),
        setup_seconds: timings.setup.as_secs_f64(),
        stages,
        timer_seconds: seconds_to_read_the_clock() * rounds as f64 * timings.systems.len() as f64,
        plain_seconds: PlainSeconds { min: plain[0], median },
        peak_memory_bytes: peak_memory_bytes(),
        result: outcome.result,
        tier_reason: timings.tier_reason,
        trace: timings.trace,
    })
}

fn median(sorted: &[f64]) -> Option<f64> {
    Some((sorted.get(sorted.len() / 2)? + sorted[(sorted.len() - 1) / 2]) / 2.0)
}

/// The cost of a stage. The fastest of the `runs` must come first.
fn stage_profile(stage: Stage, runs: &[Timings]) -> StageProfile {
    let timings = &runs[0];
    let all: u64 = timings.stages.iter().map(|stage| stage.total).sum();
    let timing = |name: &str, pick: &dyn Fn(&Timings) -> &Durations| {
        let durations = pick(timings);
        let over = |count: u64| durations.total as f64 / count.max(1) as f64;
        Timing {
            name: name.to_owned(),
            seconds: over(1) / 1e9,
            seconds_by_run: runs.iter().map(|run| pick(run).total as f64 / 1e9).collect(),
            share: over(all),
            mean_seconds: over(durations.count) / 1e9,
            median_seconds: durations.quantile(0.5) / 1e9,
            p99_seconds: durations.quantile(0.99) / 1e9,
            nanoseconds_per_agent_round: if timings.agent_rounds == 0 {
                0.0
            } else {
                over(timings.agent_rounds)
            },
        }
    };
    let in_stage = timings.systems.iter().enumerate().filter(|(_, (other, ..))| *other == stage);
    StageProfile {
        total: timing(stage.name(), &|run| &run.stages[stage as usize]),
        systems: in_stage
            .map(|(place, (_, name, _))| timing(name, &|run| &run.systems[place].2))
            .collect(),
    }
}

fn seconds_to_read_the_clock() -> f64 {
    const READS: u32 = 200;
    let batch = |_| {
        let started = Instant::now();
        (0..READS).for_each(|_| _ = black_box(Instant::now()));
        started.elapsed() / READS
    };
    (0..10).map(batch).min().unwrap_or_default().as_secs_f64()
}

fn peak_memory_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(kibibytes.trim_end_matches("kB").trim().parse::<u64>().ok()? * 1024)
}
