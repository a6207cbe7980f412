//! Best play, from the same rules that give one run.
//!
//! Start at [`induction`], which solves a game's states from the last to the first as [`search`]
//! finds them. [`round_tree`] turns each round into nodes of a [`game`], whose rewards come from
//! the [`objective`]. [`values`] solves those nodes, with [`interval_iteration`] for any
//! [`component`] that has a loop. [`decisions`] keeps the best options, [`hidden_cards`] checks
//! that they go only by what a seat is shown, and the [`solution`] gives the advice that [`views`]
//! puts in words.

mod component;
mod conflict;
mod decisions;
mod end_components;
mod game;
mod hidden_cards;
mod induction;
mod interval_iteration;
mod objective;
mod round_tree;
mod search;
mod solution;
mod values;
mod views;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use self::game::is_hopeless;
use self::objective::Objective;
use self::search::Search;
use self::solution::{RoundNode, Solution, Wanted};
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
    let spec = &scenario.spec;
    let replied_to = spec.policy.clone().filter(|policy| policy.replier().is_some());
    let game = (spec.params.clone(), spec.mode, scenario.settings.max_states, replied_to);
    // The lock is not held during a search, in which this thread may take up another's work.
    let known = lock(&spec.last_search).clone().filter(|(last, _)| *last == game);
    let found = known.map_or_else(
        || {
            solve(scenario, Wanted::default(), control)
                .map(|(solution, _)| Arc::new(solution.decisions.best))
        },
        |(_, found)| found,
    );
    if !found.as_ref().is_err_and(Error::is_transient) {
        *lock(&spec.last_search) = Some((game, found.clone()));
    }
    Ok(with_options(scenario, found?))
}

/// Prepares the scenario with a new search, and returns its findings, if the policy or `--choices`
/// calls for one.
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
    let advice = plays_best(scenario);
    let wanted = Wanted { advice, views: advice && outputs.views, choices: table.is_some() };
    let (mut solution, next) = solve(scenario, wanted, control)?;
    if let Some(table) = &mut table {
        solution.write_choices(table)?;
        table.stage()?;
        table.publish()?;
    }
    if !advice {
        return Ok((Cow::Borrowed(scenario), None));
    }
    let best_play = solution.best_play(&next)?;
    let views = if wanted.views { solution.views(&best_play)? } else { Vec::new() };
    Ok((with_options(scenario, Arc::new(solution.decisions.best)), Some((best_play, views))))
}

/// Solves the game. Also returns the nodes of its first choices, if advice is wanted.
fn solve<'a>(
    scenario: &Scenario,
    wanted: Wanted,
    control: &'a Control,
) -> Result<(Solution<'a>, Vec<RoundNode>), Error> {
    let given = scenario.spec.policy.as_ref();
    let sink = scenario.spec.timings_sink.as_ref();
    let policy = Some(Policy::in_a_search(given));
    let replier = given.and_then(Policy::replier);
    let spec = RunSpec {
        policy,
        best_options: None,
        timings_sink: None,
        warm_up: None,
        ..scenario.spec.clone()
    };
    let mut at_random = scenario.clone();
    let limits = limits_of(scenario, control);
    at_random.spec = spec.clone();
    let mut simulation = spec.build(NEEDS)?;
    let objective = Objective::of(&simulation, replier)?;
    if objective.reads::<Chance>(&simulation) {
        return Err(Error::run("best play cannot go by a result that can draw")
            .help("draw in a round, and have the result take neither `Chance` nor the `World`"));
    } else if objective.reads::<Round>(&simulation) {
        simulation.assume_rules_read_the_round();
    }
    admit(&at_random, &simulation, control)?;
    let started = Instant::now();
    let (solution, next) = with_keys(&spec, simulation, |world| {
        let mut search = Search::new(&spec, world, replier, limits)?;
        search.exploring = sink.map(|_| Duration::ZERO);
        let (mut solution, next) = Solution::of(search, wanted, control)?;
        if is_hopeless(solution.values[0].high) {
            return Err(Error::run("any play may go on for ever, so the cost has no mean")
                .help("have the game finish where it is stuck"));
        }
        solution.play_by_position_alone(control)?;
        Ok((solution, next))
    })?;
    if let Some((sink, exploring)) = sink.zip(solution.search.exploring) {
        sink.add_search("best play", solution.search.states.len(), exploring, started.elapsed());
    }
    Ok((solution, next))
}
