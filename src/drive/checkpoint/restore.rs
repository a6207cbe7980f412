//! Brings a simulation to the state that a checkpoint holds.

use super::{Checkpoint, interrupted};
use crate::base::Error;
use crate::drive::single::{play, rounds_to_report};
use crate::drive::{Control, same_rules};
use crate::engine::{Needs, Report, Simulation};
use crate::scenario::Scenario;

impl Checkpoint {
    /// Puts a simulation that has been set up into the saved state, and returns the reports so far.
    pub(in crate::drive) fn restore(
        &self,
        (scenario, control): (&Scenario, &Control),
        (simulation, needs): (&mut Simulation, Needs),
    ) -> Result<Vec<Report>, Error> {
        same_rules::compare("the checkpoint", &self.about.rules, &simulation.describe_rules())?;
        let unfit = |reason: &str| same_rules::mismatch("the checkpoint", reason);
        // A program may have vouched for its systems since, but not for what they did to the world.
        let is_open = simulation.has_users_systems() && simulation.has_structural_rules();
        let unknown = is_open.then(|| "the rules can change the world through commands".to_owned());
        let in_the_world = self.about.hidden_state.clone().unwrap_or(Vec::from_iter(unknown));
        let hidden = simulation.possible_hidden_state().into_iter().chain(in_the_world).next();
        if hidden.is_none() && simulation.has_users_derived_types() {
            // A rebuild may count on starting from the first value, as it does in a plain run.
            *simulation = scenario.spec.build_for(needs, true)?;
        }
        match &hidden {
            Some(reason) => self.run_up_to_it((scenario, control), reason, simulation)?,
            None => simulation.restore(&self.snapshot).map_err(|error| unfit(error.message()))?,
        }
        if !simulation.snapshot()?.is_like(&self.snapshot) {
            return Err(unfit(
                &hidden.map_or("its state has another shape".to_owned(), |reason| {
                    format!("{reason}, and running the rounds again gives another state")
                }),
            ));
        }
        let (wanted, reports) = (rounds_to_report(scenario), self.about.reports.iter());
        Ok(reports.filter(|report| wanted.contains(&report.round)).cloned().collect())
    }

    /// Runs every round again, with the readings that the run took, since a metric may remember too.
    fn run_up_to_it(
        &self,
        (scenario, control): (&Scenario, &Control),
        reason: &str,
        simulation: &mut Simulation,
    ) -> Result<(), Error> {
        let (outputs, last) = (&self.about.outputs, self.snapshot.round);
        scenario.spec.inputs.notes.add(format!(
            "{reason}, so the checkpoint may lack some state, and its {last} rounds are run again. \
             To save that, register the state, or if there is none, say so with `plan.stateless()`"
        ));
        let step = |simulation: &mut Simulation, _: &[Report]| {
            let round = simulation.round() + 1;
            control.set_done(round);
            let is_due = outputs.metrics_every.is_none_or(|every| round % every == 0);
            if (outputs.metrics.is_some() && is_due) || outputs.report.is_some() {
                simulation.step_with_metrics().map(drop)
            } else {
                simulation.step()
            }
        };
        let reports = (&rounds_to_report(scenario), &mut Vec::new());
        play(simulation, (last, control), reports, step)?.then_some(()).ok_or_else(interrupted)
    }
}
