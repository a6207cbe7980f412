//! One run, from set-up to its result.

use super::checkpoint::{Checkpoint, Saver};
use super::record::{Recorder, Tables};
use super::result_shape::ResultShape;
use super::rounds::{play, rounds_to_report};
use super::{Control, Findings, Outputs, add_findings, blank_outcome};
use crate::base::Error;
use crate::engine::{Fields, Outcome, Report, Simulation, View};
use crate::output::{drawing, is_all_cells, scene_of};
use crate::scenario::Scenario;

/// What goes above a result that has just been read, and what goes below it.
pub(crate) fn views_of(
    simulation: &mut Simulation,
    result: &Fields,
) -> Result<[Vec<View>; 2], Error> {
    let tallies = ResultShape::of(simulation).views(Some(simulation.round() as f64), result);
    let [above, below] = simulation.views()?;
    Ok([above, [tallies, below].concat()])
}

/// Runs from set-up, or on from a checkpoint.
pub(super) fn run(
    scenario: &Scenario,
    findings: Option<Findings>,
    outputs: &Outputs,
    control: &Control,
    mut from: Option<Checkpoint>,
) -> Result<Outcome, Error> {
    let mut needs = outputs.needs();
    needs.identities = needs.identities.or(from.as_ref().map(|_| "a checkpoint"));
    control.forced_exit.allow();
    if let Some(checkpoint) = &mut from {
        checkpoint.check_rules(scenario, needs, control)?;
    }
    let mut simulation = scenario.spec.build(needs)?;
    let mut outcome = blank_outcome(scenario);
    if let Some(checkpoint) = &from {
        outcome.reports = checkpoint.restore(scenario, control, &mut simulation, needs)?;
    }
    outputs.check_files(scenario)?;
    let mut recorder = Recorder::open(outputs, &mut simulation)?;
    let saver = (outputs.checkpoint.as_deref())
        .map(|path| Saver::new(scenario, outputs, path, from.as_ref(), &mut simulation));
    let (mut saver, first_state) = saver.transpose()?.unzip();
    match from {
        Some(checkpoint) => checkpoint.reopen_outputs(scenario, outputs, control, &mut recorder)?,
        None => {
            recorder.tables = Tables::create(outputs, scenario.settings.rounds)?;
            recorder.look(&mut simulation)?;
        }
    }
    if saver.is_some() {
        // Files that show must not be left without their checkpoint.
        control.forced_exit.forbid();
    }
    recorder.tables.show_new_files(outputs)?;

    // A model may put off its preparations until its first round, so that one need not be finished.
    if let Some((saver, state)) = saver.as_ref().zip(first_state) {
        let save = saver.save_later(&mut simulation, state, &outcome.reports, &mut recorder)?;
        control.forced_exit.allow_after(save);
    }
    let notes = &scenario.spec.inputs.notes;
    let first_round = simulation.round();
    let step = |simulation: &mut Simulation, reports: &[Report]| {
        let round = simulation.round();
        let is_asked = control.should_save();
        control.set_done(round);
        if let Some(saver) = &mut saver {
            if is_asked || saver.is_due(round) {
                saver.save(simulation, reports, &mut recorder)?;
            }
            saver.look(simulation)?;
        } else if is_asked {
            notes.add("asked to save, but the run has no `--checkpoint`");
        }
        recorder.step(simulation)?;
        if round == first_round {
            control.forced_exit.forbid();
        }
        Ok(())
    };
    outcome.interrupted = !play(
        &mut simulation,
        scenario.settings.rounds,
        control,
        &rounds_to_report(scenario),
        &mut outcome.reports,
        step,
    )?;
    control.forced_exit.forbid();
    let save_digests = saver
        .map(|saver| saver.save_last(&mut simulation, &outcome.reports, &mut recorder))
        .transpose()?;
    outcome.rounds = simulation.round();
    outcome.finished = simulation.is_finished();
    outcome.is_open_ended = !simulation.has_finishing_condition();
    outcome.result = simulation.result()?;
    simulation.remark(false);
    if outputs.views {
        [outcome.first_views, outcome.views] = views_of(&mut simulation, &outcome.result)?;
        if is_all_cells(simulation.world_for_now()) {
            outcome.drawing = drawing(&scene_of(simulation.world_for_now())?);
        }
    }
    add_findings(&mut outcome, findings);
    recorder.finish(scenario, &mut simulation, &outcome)?;
    save_digests.map_or(Ok(()), |save| save())?;
    Ok(outcome)
}
