//! Runs a checkpoint's rounds again in full, where the user's code is not the code that wrote it.

use super::{Checkpoint, interrupted};
use crate::base::Error;
use crate::drive::record::{PictureData, Recorder, Tables};
use crate::drive::rounds::{play, rounds_to_report};
use crate::drive::{Control, same_rules};
use crate::engine::{Needs, Report, Simulation};
use crate::output::RowStream;
use crate::scenario::Scenario;

impl Checkpoint {
    /// Refuses rules that do not give all that the run has given so far: its state, its reports and
    /// the rows of its tables. The kept pictures are drawn again.
    pub(super) fn reproduce(
        &mut self,
        scenario: &Scenario,
        needs: Needs,
        control: &Control,
    ) -> Result<(), Error> {
        let last = self.snapshot.round;
        let mut simulation = scenario.spec.build(needs)?;
        same_rules::compare("the checkpoint", &self.about.rules, &simulation.describe_rules())?;
        scenario.spec.inputs.notes.add(format!(
            "this is not known to be the code that wrote the checkpoint, so its {last} rounds are \
             run again and compared; `--trust` skips that"
        ));
        let mut recorder = self.recorder_that_writes_nothing()?;
        recorder.look(&mut simulation)?;
        let step = |simulation: &mut Simulation, _: &[Report]| {
            control.set_done(simulation.round());
            recorder.step(simulation)
        };
        let mut reports = Vec::new();
        if !play(&mut simulation, last, control, &rounds_to_report(scenario), &mut reports, step)? {
            return Err(interrupted());
        }
        let reason = if !simulation.is_at(&self.snapshot)? {
            Some(format!("they now give another state at round {last}"))
        } else if simulation.reports.later_means != self.about.later_means {
            Some("they now give other metrics after the warm-up".to_owned())
        } else {
            self.other_report(&reports)
        };
        if let Some(reason) = reason {
            return Err(same_rules::edited("the checkpoint", &reason));
        }
        if let Some(reason) = self.other_table(&mut recorder.tables)? {
            return Err(same_rules::mismatch("the checkpoint", &reason).help(
                "undo the edit, or move that table's file away, and it is written anew from round 0; \
                 `--trust` keeps its rows as they are",
            ));
        }
        self.about.last_metrics = self.about.last_metrics.take().and(recorder.tables.last_metrics);
        self.about.reports = reports;
        self.about.note_hidden_state(&mut simulation, scenario)?;
        // The same values may now be saved as other bytes.
        self.about.digests.clear();
        self.pictures = recorder.pictures;
        Ok(())
    }

    /// A recorder that only hashes rows. A table whose file is gone is left out, since all its rows
    /// will be written again.
    fn recorder_that_writes_nothing(&self) -> Result<Recorder, Error> {
        let outputs = &self.about.outputs;
        let [metrics, agents] = &self.about.marks;
        let mut tables = Tables::spaced_like(outputs, self.snapshot.round);
        for (table, path, mark) in [
            (&mut tables.metrics, &outputs.metrics, metrics),
            (&mut tables.agents, &outputs.agents, agents),
        ] {
            let kept = path.as_deref().filter(|path| mark.is_some() && path.exists());
            *table = kept.map(RowStream::only_hashed).transpose()?;
        }
        let mut recorder = Recorder::from(tables);
        recorder.pictures = PictureData {
            frames: self.pictures.frames.as_ref().map(|_| Default::default()),
            curves: self.pictures.curves.as_ref().map(|_| Default::default()),
        };
        Ok(recorder)
    }

    /// Describes the first reported field that differs. A field that only the new result has does
    /// not count.
    fn other_report(&self, reports: &[Report]) -> Option<String> {
        self.about.reports.iter().find_map(|Report { round, result }| {
            let now = &reports.iter().find(|report| report.round == *round)?.result;
            let (name, _) = result.iter().find(|&(name, value)| now.get(name) != Some(value))?;
            Some(format!("they now give another `{name}` at round {round}"))
        })
    }

    fn other_table(&self, tables: &mut Tables) -> Result<Option<String>, Error> {
        let marks = tables.marks()?.into_iter().zip(&self.about.marks);
        let mut named = ["metrics", "agents"].into_iter().zip(marks);
        let other = named.find(|(_, (now, then))| now.is_some() && now != *then);
        Ok(other.map(|(name, _)| format!("they now give other rows in the table of {name}")))
    }
}
