//! Takes a run up again, with its tables.

use std::path::{Path, PathBuf};

use super::{Checkpoint, folder_of};
use crate::drive::record::{Recorder, Tables};
use crate::drive::single::rounds_to_report;
use crate::drive::{Control, Outputs, rules};
use crate::engine::{Needs, Registry, Report, Simulation};
use crate::input::{Error, Inputs, Notes};
use crate::output::{Mark, RowFormat, RowStream, is_same_file, real_path};
use crate::scenario::Scenario;

/// What becomes of a table that is wanted after a checkpoint.
enum Sequel<'a> {
    /// It was not kept before, so it starts here.
    Fresh,
    Continue(&'a Mark),
    Copy(&'a Mark, &'a Path),
    /// Its earlier rows are gone, and the rounds must be run again for them.
    Rewrite,
}

impl<'a> Sequel<'a> {
    fn of(
        path: &Path,
        earlier: &'a Option<PathBuf>,
        mark: &'a Option<Mark>,
    ) -> Result<Self, Error> {
        let is_device = path.exists() && !path.is_file();
        let Some((earlier, mark)) = earlier.as_deref().zip(mark.as_ref()).filter(|_| !is_device)
        else {
            return Ok(Self::Fresh);
        };
        let is_alike = RowFormat::of(path)? == RowFormat::of(earlier)?;
        if is_alike && mark.is_start_of(path) {
            Ok(Self::Continue(mark))
        } else if is_same_file(path, earlier) && path.metadata().is_ok_and(|file| file.len() > 0) {
            Err(Error::input(format!("`{}` has changed since the checkpoint", path.display()))
                .help("put it back as it was, or move it aside to have it written again"))
        } else if is_alike && mark.is_start_of(earlier) {
            Ok(Self::Copy(mark, earlier))
        } else {
            Ok(Self::Rewrite)
        }
    }

    fn open(&self, path: &Path) -> Result<RowStream, Error> {
        match self {
            Self::Fresh | Self::Rewrite => RowStream::create(path),
            Self::Continue(mark) => RowStream::continued(path, mark),
            Self::Copy(mark, source) => RowStream::copied(path, mark, source),
        }
    }
}

impl Checkpoint {
    /// The scenario that it is a run of, and the outputs: those `given`, then those that it had.
    /// `path` is where it was read from.
    pub fn open(
        &mut self,
        (registry, path): (&Registry, &Path),
        overrides: &[&str],
        given: Outputs,
        notes: Notes,
    ) -> Result<(Scenario, Outputs), Error> {
        let is_stop = |typed: &&&str| typed.split('=').next().map(str::trim) == Some("rounds");
        if let Some(other) = overrides.iter().find(|typed| !is_stop(typed)) {
            return Err(Error::input(format!("`--set {other}` would make it another run"))
                .help("only `--set rounds=N` goes with `resume`"));
        }
        let open = |overrides: &[&str]| {
            let inputs = Inputs::with_notes(notes.clone());
            Scenario::reopen(registry, self.about.scenario.clone(), overrides, inputs)
        };
        open(&[]).map_err(|error| rules::mismatch("the checkpoint", error.message()))?;
        let scenario = open(overrides)?;
        *scenario.recipe.inputs.files() = std::mem::take(&mut self.inputs);
        if scenario.settings.rounds < self.snapshot.round {
            return Err(Error::input(format!(
                "the checkpoint is at round {} already",
                self.snapshot.round
            ))
            .help("set `rounds` to that or more"));
        }

        let folder = folder_of(path);
        for file in self.about.outputs.files_mut().into_iter().flatten() {
            *file = real_path(&folder.join(&file));
        }
        let mut outputs = given.clone().or(self.about.outputs.clone());
        for (file, given) in outputs.files_mut().into_iter().zip(given.clone().files_mut()) {
            let Some(name) = file.as_ref().filter(|_| given.is_none()) else { continue };
            if name.parent().is_some_and(Path::is_dir) {
                notes.add(format!("writing `{}`, as the run did before", name.display()));
            } else {
                notes.add(format!("not writing `{}` any more: its folder is gone", name.display()));
                *file = None;
            }
        }
        outputs.drop_idle_intervals();
        outputs = given.clone().or(outputs);
        if path.metadata().is_ok_and(|file| file.is_file() && !file.permissions().readonly()) {
            outputs.checkpoint.get_or_insert(path.to_owned());
        } else if outputs.checkpoint.is_none() {
            notes.add("the checkpoint is read-only, so no later one is saved");
            outputs.checkpoint_every = given.checkpoint_every;
        }
        Ok((scenario, outputs))
    }

    /// Puts a simulation that has been set up into the saved state, and returns the reports so far.
    pub(in crate::drive) fn restore(
        &self,
        scenario: &Scenario,
        simulation: &mut Simulation,
    ) -> Result<Vec<Report>, Error> {
        rules::compare("the checkpoint", &self.about.rules, &simulation.describe_rules())?;
        let unfit = |reason: &str| rules::mismatch("the checkpoint", reason);
        simulation.restore(&self.snapshot).map_err(|error| unfit(error.message()))?;
        if simulation.snapshot()? != self.snapshot {
            return Err(unfit("its state has another shape"));
        }
        let wanted = rounds_to_report(scenario);
        Ok(self
            .about
            .reports
            .iter()
            .filter(|report| wanted.contains(&report.round))
            .cloned()
            .collect())
    }

    /// Gives a recorder the tables and the footage as they stood.
    pub(in crate::drive) fn take_up(
        self,
        (scenario, outputs, control): (&Scenario, &Outputs, &Control),
        recorder: &mut Recorder,
    ) -> Result<(), Error> {
        let (notes, round) = (&scenario.recipe.inputs.notes, self.snapshot.round);
        let (earlier, [metrics, agents]) = (&self.about.outputs, &self.about.marks);
        let sequel = |path: &Option<PathBuf>, earlier, mark| {
            path.clone()
                .map(|path| Ok::<_, Error>((Sequel::of(&path, earlier, mark)?, path)))
                .transpose()
        };
        let sequels = [
            sequel(&outputs.metrics, &earlier.metrics, metrics)?,
            sequel(&outputs.agents, &earlier.agents, agents)?,
        ];
        let (mut kept, mut lost) = (Tables::spaced_like(outputs), Tables::spaced_like(outputs));
        let slots = [(&mut kept.metrics, &mut lost.metrics), (&mut kept.agents, &mut lost.agents)];
        let grows = [true, outputs.agents_every.is_some()];
        for ((sequel, (kept, lost)), grows) in sequels.iter().zip(slots).zip(grows) {
            let Some((sequel, path)) = sequel else { continue };
            let name = path.display();
            match sequel {
                Sequel::Fresh if grows => notes.add(format!("`{name}` starts after round {round}")),
                Sequel::Rewrite => notes.add(format!(
                    "the earlier rows of `{name}` are gone, so {round} rounds are run again for them"
                )),
                Sequel::Continue(mark) if let lines @ 1.. = mark.lines_after(path) => {
                    notes.add(format!("dropping the {lines} lines of `{name}` after round {round}"));
                }
                _ => {}
            }
            *(if matches!(sequel, Sequel::Rewrite) { lost } else { kept }) =
                Some(sequel.open(path)?);
        }
        if lost.metrics.is_some() || lost.agents.is_some() {
            let again = run_again(scenario, lost, round, control)?;
            (kept.metrics, kept.agents) =
                (kept.metrics.or(again.metrics), kept.agents.or(again.agents));
        }
        recorder.tables = kept;

        let (wanted, saved) = (&mut recorder.footage, self.footage);
        if (wanted.reel.is_some() && saved.reel.is_none())
            || (wanted.curves.is_some() && saved.curves.is_none())
        {
            notes.add(format!("pictures that the run did not keep start after round {round}"));
        }
        wanted.reel = wanted.reel.take().map(|new| saved.reel.unwrap_or(new));
        wanted.curves = wanted.curves.take().map(|new| saved.curves.unwrap_or(new));
        Ok(())
    }
}

/// Fills tables with the rows of the first `rounds` rounds.
fn run_again(
    scenario: &Scenario,
    tables: Tables,
    rounds: u64,
    control: &Control,
) -> Result<Tables, Error> {
    let identities = tables.agents.as_ref().map(|_| "`--agents`");
    let mut simulation = scenario.recipe.build(Needs { identities, reuse: false })?;
    let mut recorder = Recorder::from(tables);
    recorder.look(&mut simulation)?;
    while simulation.round() < rounds && !simulation.is_finished() {
        if control.should_stop() {
            return Err(Error::run("interrupted before the checkpoint's round; it is unchanged"));
        }
        control.set_done(simulation.round());
        recorder.step(&mut simulation)?;
    }
    Ok(recorder.tables)
}
