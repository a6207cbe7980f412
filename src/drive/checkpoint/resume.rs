//! Takes a run up again, with its tables.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{About, Checkpoint, folder_of, interrupted};
use crate::base::{Error, Notes};
use crate::drive::record::{Recorder, Tables};
use crate::drive::{Control, Outputs, same_rules};
use crate::engine::{Change, Needs, Registry, RunSpec};
use crate::input::Inputs;
use crate::output::{
    RowFormat, RowStream, TablePosition, is_same_file, is_stream, real_path, refuse_overwrites,
};
use crate::scenario::{Scenario, Setting, as_written, values_of};
use crate::upgrade;

/// What becomes of a table that is wanted after a checkpoint.
enum TableAction<'a> {
    /// It was not kept before, so it starts here.
    Fresh,
    Continue(&'a TablePosition),
    Copy(&'a TablePosition, &'a Path),
    /// Its earlier rows are gone, and the rounds must be run again for them.
    Rewrite,
}

/// Whether a file starts with the rows up to `mark`. If there are none, it must be empty or start
/// as every growing table does.
fn holds(path: &Path, mark: &TablePosition) -> bool {
    let starts_with = |expected: &[u8]| {
        let mut start = Vec::new();
        let read = File::open(path)
            .and_then(|file| file.take(expected.len() as u64).read_to_end(&mut start));
        read.is_ok() && expected.starts_with(&start)
    };
    let starts: [&[u8]; 3] = [b"round,", b"round\n", b"{\"round\":"];
    mark.is_start_of(path) && (!mark.is_empty() || starts.into_iter().any(starts_with))
}

impl<'a> TableAction<'a> {
    fn of(
        about: &About,
        path: &Path,
        earlier: &'a Option<PathBuf>,
        mark: &'a Option<TablePosition>,
    ) -> Result<Self, Error> {
        let Some((earlier, mark)) =
            earlier.as_deref().zip(mark.as_ref()).filter(|_| !is_stream(path))
        else {
            return Ok(Self::Fresh);
        };
        let is_alike = RowFormat::of(path)? == RowFormat::of(earlier)?;
        if is_alike && holds(path, mark) {
            Ok(Self::Continue(mark))
        } else if is_same_file(path, earlier)
            && path.metadata().is_ok_and(|file| file.len() > 0)
            && !about.may_replace(path)
        {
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
        overrides: &[Setting],
        given: Outputs,
        notes: Notes,
    ) -> Result<(Scenario, Outputs), Error> {
        let is_stop = |setting: &&Setting| setting.name.trim_start_matches("scenario.") == "rounds";
        let open = |overrides: &[Setting]| {
            let inputs = Inputs::with_notes(notes.clone());
            Scenario::reopen(registry, self.about.scenario.clone(), overrides, inputs)
        };
        let mut scenario =
            open(&[]).map_err(|error| same_rules::mismatch("the checkpoint", error.message()))?;
        let mut all = Vec::new();
        if let Some(stop) = overrides.iter().rfind(is_stop) {
            // A parameter may be named `rounds` too.
            let has_rival = scenario.spec.model.schema()["properties"].get("rounds").is_some();
            let name = if has_rival { "scenario.rounds" } else { "rounds" };
            all.push(Setting { name: name.to_owned(), ..stop.clone() });
        }
        let new_values =
            Vec::from_iter(overrides.iter().filter(|setting| !is_stop(setting)).cloned());
        if !new_values.is_empty() {
            all.push(self.changes_with(&scenario.spec, &new_values)?);
        }
        if !all.is_empty() {
            scenario = open(&all)?;
        }
        *scenario.spec.inputs.files() = std::mem::take(&mut self.inputs);
        scenario.spec.inputs.convert_with(upgrade::converter(self.about.edition));
        if !new_values.is_empty() && scenario.settings.rounds == self.snapshot.round {
            return Err(Error::input(format!(
                "the checkpoint is at the last round, {}, so a change would have no effect",
                self.snapshot.round
            ))
            .help(
                "set `rounds` to more. To try several changes from one checkpoint, save each to \
                 another with `--checkpoint`",
            ));
        } else if scenario.settings.rounds < self.snapshot.round {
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
        let about = &self.about;
        let knows_its_files = !about.is_writing_outputs;
        let mut unmarked = about.outputs.written_at_the_end();
        for ((file, given), unmarked) in
            outputs.files_mut().into_iter().zip(given.clone().files_mut()).zip(unmarked.files_mut())
        {
            let Some(path) = file.take_if(|_| given.is_none()) else { continue };
            let name = path.display();
            if !path.parent().is_some_and(Path::is_dir) {
                notes.add(format!("not writing `{name}` any more: its folder is gone"));
            } else if knows_its_files
                && unmarked.is_some()
                && path.exists()
                && !about.may_replace(&path)
            {
                notes.add(format!(
                    "not writing `{name}` any more: it is not the file that the run left there. \
                     Name it with its flag to replace it"
                ));
            } else {
                notes.add(format!("writing `{name}`, as the run did before"));
                *file = Some(path);
            }
        }
        outputs.drop_idle_intervals();
        outputs = given.clone().or(outputs);
        let files = outputs.files_mut().into_iter().flatten().map(|file| file.as_path());
        refuse_overwrites(&Vec::from_iter(files), &[path.to_owned()])?;
        if path.metadata().is_ok_and(|file| file.is_file() && !file.permissions().readonly()) {
            outputs.checkpoint.get_or_insert(path.to_owned());
        } else if outputs.checkpoint.is_none() {
            notes.add("the checkpoint is read-only, so no later one is saved");
            outputs.checkpoint_every = given.checkpoint_every;
        }
        if !new_values.is_empty() {
            notes.add(format!("the change holds after round {}", self.snapshot.round));
        }
        Ok((scenario, outputs))
    }

    /// The override that has the run's changes, and one more after the checkpoint's round.
    fn changes_with(&self, spec: &RunSpec, overrides: &[Setting]) -> Result<Setting, Error> {
        let after = self.snapshot.round;
        let mut list = spec.changes.list().to_vec();
        let made = list.partition_point(|change| change.after <= after);
        let values = values_of(overrides, spec, spec.params_after(made))?;
        if self.snapshot.finished {
            return Err(Error::input("the run has finished, so a change would have no effect"));
        }
        list.insert(made, Change { after, values });
        Ok(Setting::given("scenario.change", &as_written(&list)))
    }

    /// Gives a recorder the tables and the kept pictures as they stood.
    pub(in crate::drive) fn reopen_outputs(
        self,
        scenario: &Scenario,
        outputs: &Outputs,
        control: &Control,
        recorder: &mut Recorder,
    ) -> Result<(), Error> {
        let notes = &scenario.spec.inputs.notes;
        let round = self.snapshot.round;
        let earlier = &self.about.outputs;
        let [metrics, agents] = &self.about.marks;
        let action = |path: &Option<PathBuf>, earlier, mark| {
            path.clone()
                .map(|path| {
                    Ok::<_, Error>((TableAction::of(&self.about, &path, earlier, mark)?, path))
                })
                .transpose()
        };
        let actions = [
            action(&outputs.metrics, &earlier.metrics, metrics)?,
            action(&outputs.agents, &earlier.agents, agents)?,
        ];
        let [mut kept, mut lost] =
            [(); 2].map(|()| Tables::spaced_like(outputs, scenario.settings.rounds));
        let slots = [(&mut kept.metrics, &mut lost.metrics), (&mut kept.agents, &mut lost.agents)];
        let grows = [true, outputs.agents_every.is_some()];
        for ((action, (kept, lost)), grows) in actions.iter().zip(slots).zip(grows) {
            let Some((action, path)) = action else { continue };
            let name = path.display();
            match action {
                TableAction::Fresh if grows => notes.add(format!("`{name}` starts after round {round}")),
                TableAction::Rewrite => notes.add(format!(
                    "the earlier rows of `{name}` are gone, so {round} rounds are run again for them"
                )),
                TableAction::Continue(mark) if let lines @ 1.. = mark.lines_after(path) => {
                    notes.add(format!("dropping the {lines} lines of `{name}` after round {round}"));
                }
                _ => {}
            }
            *(if matches!(action, TableAction::Rewrite) { lost } else { kept }) =
                Some(action.open(path)?);
        }
        // A table in memory has the rows of every round too.
        lost.metrics = lost.metrics.or(RowStream::wanted(&None, &outputs.kept_metrics)?);
        let agents =
            if outputs.agents_every.is_some() { &mut lost.agents } else { &mut kept.agents };
        *agents = agents.take().or(RowStream::wanted(&None, &outputs.kept_agents)?);
        if lost.metrics.is_some() || lost.agents.is_some() {
            let again = run_again(scenario, lost, round, control)?;
            kept.metrics = kept.metrics.or(again.metrics);
            kept.agents = kept.agents.or(again.agents);
        }
        kept.last_metrics = self
            .about
            .last_metrics
            .filter(|_| round == scenario.settings.rounds || self.snapshot.finished);
        recorder.tables = kept;

        let wanted = &mut recorder.pictures;
        let saved = self.pictures;
        if (wanted.frames.is_some() && saved.frames.is_none())
            || (wanted.curves.is_some() && saved.curves.is_none())
        {
            notes.add(format!("pictures that the run did not keep start after round {round}"));
        }
        wanted.frames = wanted.frames.take().map(|new| saved.frames.unwrap_or(new));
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
    let mut simulation = scenario.spec.build(Needs { identities, reuse: false })?;
    let mut recorder = Recorder::from(tables);
    recorder.look(&mut simulation)?;
    while simulation.round() < rounds && !simulation.is_finished() {
        if control.should_stop() {
            return Err(interrupted());
        }
        control.set_done(simulation.round());
        recorder.step(&mut simulation)?;
    }
    Ok(recorder.tables)
}
