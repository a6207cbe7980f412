//! Brings a simulation to the state that a checkpoint holds.

use super::{Checkpoint, interrupted};
use crate::base::Error;
use crate::drive::rounds::{play, rounds_to_report};
use crate::drive::{Control, same_rules};
use crate::engine::{Needs, Report, Simulation};
use crate::scenario::Scenario;

/// The most rounds with which a restore is tried out.
const TRIAL_ROUNDS: u64 = 64;

impl Checkpoint {
    /// Puts a simulation that has been set up into the saved state, and returns the reports so far.
    pub(in crate::drive) fn restore(
        &self,
        scenario: &Scenario,
        control: &Control,
        simulation: &mut Simulation,
        needs: Needs,
    ) -> Result<Vec<Report>, Error> {
        same_rules::compare("the checkpoint", &self.about.rules, &simulation.describe_rules())?;
        let unfit = |reason: &str| same_rules::mismatch("the checkpoint", reason);
        let is_built_in = scenario.spec.model.code.is_built_in();
        let mut hidden = simulation.hidden_state()?.or(self.about.hidden_state.clone());
        if hidden.is_none() && (!is_built_in || simulation.has_derived_types()) {
            simulation.clear();
            if !is_built_in {
                let saved = (&self.snapshot, self.about.hash_of_result);
                hidden = scenario.spec.doubt(needs, saved, TRIAL_ROUNDS)?;
            }
            // A rebuild may count on starting from the first value, as it does in a plain run.
            *simulation = scenario.spec.build_for(needs, hidden.is_none())?;
        }
        match &hidden {
            Some(reason) => self.run_up_to_it(scenario, control, reason, simulation)?,
            None => simulation.restore(&self.snapshot).map_err(|error| unfit(error.message()))?,
        }
        if !simulation.is_at(&self.snapshot)? {
            return Err(unfit(
                &hidden.map_or("its state has another shape".to_owned(), |reason| {
                    format!("{reason}, and running the rounds again gives another state")
                }),
            ));
        }
        simulation.start.restored_at = hidden.is_none().then_some(self.snapshot.round);
        let wanted = rounds_to_report(scenario);
        let reports = self.about.reports.iter();
        Ok(reports.filter(|report| wanted.contains(&report.round)).cloned().collect())
    }

    /// Runs every round again, with the readings that the run took, since a metric may remember too.
    fn run_up_to_it(
        &self,
        scenario: &Scenario,
        control: &Control,
        reason: &str,
        simulation: &mut Simulation,
    ) -> Result<(), Error> {
        let outputs = &self.about.outputs;
        let last = self.snapshot.round;
        scenario.spec.inputs.notes.add(format!(
            "{reason}, so the checkpoint may lack some state, and its {last} rounds are run again. \
             To save that, keep all state in `plan.state`, and add a system whose `Local` or captured \
             variable holds none with `.stateless()`"
        ));
        let step = |simulation: &mut Simulation, _: &[Report]| {
            let round = simulation.round() + 1;
            control.set_done(round);
            let is_due = outputs.metrics_every.is_none_or(|every| round % every == 0);
            if (outputs.has_metrics() && is_due) || outputs.report.is_some() {
                simulation.step_with_metrics().map(drop)
            } else {
                simulation.step()
            }
        };
        let is_whole =
            play(simulation, last, control, &rounds_to_report(scenario), &mut Vec::new(), step)?;
        if is_whole { Ok(()) } else { Err(interrupted()) }
    }
}
