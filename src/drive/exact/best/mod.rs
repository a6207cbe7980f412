//! Best play, from the same rules that give one run.
//!
//! [`search`] runs each round with every option and draw, and [`round_tree`] makes a [`game`] of
//! that, whose rewards are the [`objective`]'s. [`values`] solves its [`components`] from the last
//! to the first, each as a [`part`]. The [`solution`] then answers for the seats that play best.

mod components;
mod game;
mod hidden_cards;
mod objective;
mod part;
mod round_tree;
mod search;
mod solution;
mod traps;
mod values;
mod views;

use std::borrow::Cow;
use std::sync::Arc;

use self::game::is_hopeless;
use self::objective::Objective;
use self::search::Search;
use self::solution::Solution;
use self::values::Values;
use super::{NEEDS, admit, limits_of, with_keys};
use crate::base::{Error, lock};
use crate::drive::{Control, Outputs};
use crate::engine::{BestOptions, BestPlay, Chance, Policy, Round, RunSpec, View};
use crate::output::RowStream;
use crate::scenario::Scenario;

/// What an outcome says of best play.
pub(in crate::drive) type Findings = (BestPlay, Vec<View>);

fn interrupted() -> Error {
    Error::run("interrupted during the search for best play").interruption()
}

fn plays_best(scenario: &Scenario) -> bool {
    scenario.spec.policy.as_ref().is_some_and(Policy::has_best)
}

fn with_options(scenario: &Scenario, options: Arc<BestOptions>) -> Cow<'_, Scenario> {
    let mut ready = scenario.clone();
    ready.spec.best_options = Some(options);
    Cow::Owned(ready)
}

/// The scenario, ready to be run whatever its policy. It searches only if the last search will not do.
pub(in crate::drive) fn prepare<'a>(
    scenario: &'a Scenario,
    control: &Control,
) -> Result<Cow<'a, Scenario>, Error> {
    if !plays_best(scenario) || scenario.spec.best_options.is_some() {
        return Ok(Cow::Borrowed(scenario));
    }
    let (spec, game) = (
        &scenario.spec,
        (scenario.spec.params.clone(), scenario.spec.mode, scenario.settings.max_states),
    );
    // The lock is not held during a search, in which this thread may take up another's work.
    let known = lock(&spec.last_search).clone().filter(|(last, _)| *last == game);
    let found = known.map_or_else(
        || solve(scenario, control, |solution| Ok(Arc::new(solution.best_options()))),
        |(_, found)| found,
    );
    if !found.as_ref().is_err_and(Error::is_transient) {
        *lock(&spec.last_search) = Some((game, found.clone()));
    }
    Ok(with_options(scenario, found?))
}

/// The same from a new search, with its findings, if the policy or `--choices` calls for one.
pub(in crate::drive) fn prepare_and_report<'a>(
    scenario: &'a Scenario,
    outputs: &Outputs,
    control: &Control,
) -> Result<(Cow<'a, Scenario>, Option<Findings>), Error> {
    if !plays_best(scenario) && !outputs.has_choices() {
        return Ok((Cow::Borrowed(scenario), None));
    }
    // Only a model that has been built has read its inputs.
    scenario.spec.build(NEEDS)?;
    outputs.check_files(scenario)?;
    let mut table = RowStream::wanted(&outputs.choices, &outputs.kept_choices)?;
    solve(scenario, control, |solution| {
        let options = Arc::new(solution.best_options());
        if let Some(table) = &mut table {
            solution.write_choices(table)?;
            table.stage()?;
            table.publish()?;
        }
        if !plays_best(scenario) {
            return Ok((Cow::Borrowed(scenario), None));
        }
        let (best_play, limits) = (solution.best_play()?, limits_of(scenario, control));
        let views = if outputs.views { solution.views(&best_play, limits)? } else { Vec::new() };
        Ok((with_options(scenario, options), Some((best_play, views))))
    })
}

fn solve<T>(
    scenario: &Scenario,
    control: &Control,
    read: impl FnOnce(&Solution) -> Result<T, Error>,
) -> Result<T, Error> {
    let policy = Some(Policy::random());
    let spec = RunSpec {
        policy,
        best_options: None,
        timings_sink: None,
        warm_up: None,
        ..scenario.spec.clone()
    };
    let (mut at_random, limits) = (scenario.clone(), limits_of(scenario, control));
    at_random.spec = spec.clone();
    let mut simulation = spec.build(NEEDS)?;
    let objective = Objective::of(&simulation)?;
    if objective.reads::<Chance>(&simulation) {
        return Err(Error::run("best play cannot go by a result that can draw")
            .help("draw in a round, and have the result take neither `Chance` nor the `World`"));
    } else if objective.reads::<Round>(&simulation) {
        simulation.assume_rules_read_the_round();
    }
    admit(&at_random, &simulation, control)?;
    let search = with_keys(&spec, simulation, |world| Search::run(&spec, world, limits, control))?;
    let values = Values::of(&search.nodes.game, limits)?;
    if is_hopeless(values.at_start(&search.nodes.game).high) {
        return Err(Error::run("any play may go on for ever, so the cost has no mean")
            .help("have the game finish where it is stuck"));
    }
    let mut solution = Solution { search, values };
    solution.play_by_position_alone(limits)?;
    read(&solution)
}
