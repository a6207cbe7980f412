//! Saves a run, together with its tables.

use std::path::Path;

use super::digests::Digest;
use super::{About, Checkpoint, as_seen_from, folder_of, format};
use crate::base::Error;
use crate::drive::Outputs;
use crate::drive::record::Recorder;
use crate::engine::{Report, Simulation, Snapshot};
use crate::output::{OutputFile, StagedFile, digest_of_file, is_stream, real_path};
use crate::scenario::Scenario;

pub(in crate::drive) struct Saver<'a> {
    scenario: &'a Scenario,
    path: &'a Path,
    outputs: &'a Outputs,
    /// The outputs as the checkpoint names them.
    stored: Outputs,
    /// The digests of the files that were at the outputs' paths when this process began.
    found: Vec<u64>,
    digests: Vec<Digest>,
    first_round: u64,
    code: Option<u64>,
}

fn digests_of_files(mut outputs: Outputs) -> Vec<u64> {
    outputs.files_mut().into_iter().flatten().filter_map(|path| digest_of_file(path)).collect()
}

impl Checkpoint {
    /// Puts it on the disk, ready to replace the file at `path`.
    fn stage(&self, path: &Path) -> Result<StagedFile, Error> {
        let file = OutputFile::create(path).map_err(|error| Error::run(error.message()))?;
        file.stage_with(&format::encode(self)?)
    }
}

impl<'a> Saver<'a> {
    /// Makes sure that the run can be saved, so that none of it is wasted. Also returns its state.
    pub fn new(
        scenario: &'a Scenario,
        outputs: &'a Outputs,
        path: &'a Path,
        from: Option<&Checkpoint>,
        simulation: &mut Simulation,
    ) -> Result<(Self, Snapshot), Error> {
        let folder = folder_of(path);
        let mut stored = outputs.clone();
        for file in stored.files_mut() {
            // A device or a pipe will not be the same one next time.
            let real = file.take().filter(|path| !is_stream(path)).map(|path| real_path(&path));
            *file = real.map(|real| as_seen_from(&folder, real));
            if let Some(path) = file.as_ref().filter(|path| path.to_str().is_none()) {
                return Err(Error::run(format!("a checkpoint cannot name `{}`", path.display()))
                    .help("the paths of outputs must be valid Unicode"));
            }
        }
        stored.drop_idle_intervals();
        drop(OutputFile::create(path)?);
        let snapshot = simulation.snapshot()?;
        let digests = match from {
            Some(checkpoint) => checkpoint.about.digests.clone(),
            None => vec![Digest::of(&snapshot)],
        };
        let found = digests_of_files(outputs.clone());
        let first_round = snapshot.round;
        let code = scenario.spec.model.code.fingerprint();
        Ok((Self { scenario, path, outputs, stored, found, digests, first_round, code }, snapshot))
    }

    #[inline]
    pub fn is_due(&self, round: u64) -> bool {
        let every = self.outputs.checkpoint_every;
        round > self.first_round && every.is_some_and(|every| round % every == 0)
    }

    /// Takes a digest if one is due. Call it before each round, and after any save of the state
    /// before that round.
    #[inline]
    pub fn look(&mut self, simulation: &mut Simulation) -> Result<(), Error> {
        if self.digests.last().is_some_and(|latest| latest.is_followed_at(simulation.round())) {
            self.digests.push(Digest::of(&simulation.snapshot()?));
        }
        Ok(())
    }

    fn checkpoint(
        &self,
        simulation: &mut Simulation,
        snapshot: Snapshot,
        reports: &[Report],
        recorder: &mut Recorder,
    ) -> Result<Checkpoint, Error> {
        let mut about = About {
            spinney: env!("CARGO_PKG_VERSION").to_owned(),
            scenario: (*self.scenario.document).clone(),
            rules: simulation.describe_rules(),
            code: self.code,
            reports: reports.to_vec(),
            outputs: self.stored.clone(),
            marks: recorder.tables.marks()?,
            replaceable: self.found.clone(),
            is_writing_outputs: false,
            digests: self.digests.clone(),
            hidden_state: None,
            hash_of_result: None,
            edition: self.scenario.spec.inputs.converter().map(|converter| converter.edition()),
            later_means: snapshot.later_means.clone(),
            last_metrics: recorder.tables.last_metrics.clone(),
        };
        about.note_hidden_state(simulation, self.scenario)?;
        let inputs = self.scenario.spec.inputs.files().clone();
        let pictures = recorder.pictures.clone();
        Ok(Checkpoint { about, inputs, snapshot, pictures, is_trusted: false })
    }

    /// Returns a function that saves the run as it is now, from any thread, and without touching
    /// its tables.
    pub fn save_later(
        &self,
        simulation: &mut Simulation,
        snapshot: Snapshot,
        reports: &[Report],
        recorder: &mut Recorder,
    ) -> Result<impl FnOnce() -> Result<(), Error> + Send + use<>, Error> {
        let checkpoint = self.checkpoint(simulation, snapshot, reports, recorder)?;
        let path = self.path.to_owned();
        Ok(move || checkpoint.stage(&path)?.commit().map(drop))
    }

    /// The tables reach the disk first, so that a checkpoint never marks rows that are not there.
    /// They replace earlier files last, so that a failure to save loses none.
    fn write(&self, checkpoint: &Checkpoint, recorder: &mut Recorder) -> Result<(), Error> {
        recorder.tables.stage()?;
        checkpoint.stage(self.path)?.commit()?;
        recorder.tables.publish()
    }

    pub fn save(
        &self,
        simulation: &mut Simulation,
        reports: &[Report],
        recorder: &mut Recorder,
    ) -> Result<(), Error> {
        let snapshot = simulation.snapshot()?;
        self.write(&self.checkpoint(simulation, snapshot, reports, recorder)?, recorder)
    }

    /// Saves the run at its end. Returns what to call once the outputs are written, which saves
    /// it again with their digests if it has to.
    pub fn save_last(
        self,
        simulation: &mut Simulation,
        reports: &[Report],
        recorder: &mut Recorder,
    ) -> Result<impl FnOnce() -> Result<(), Error> + use<'a>, Error> {
        let snapshot = simulation.snapshot()?;
        let mut checkpoint = self.checkpoint(simulation, snapshot, reports, recorder)?;
        let has_more =
            self.stored.written_at_the_end().files_mut().iter().any(|file| file.is_some());
        checkpoint.about.is_writing_outputs = has_more;
        self.write(&checkpoint, recorder)?;
        Ok(move || {
            if (!has_more && self.found.is_empty()) || is_stream(self.path) {
                return Ok(());
            }
            checkpoint.about.is_writing_outputs = false;
            checkpoint.about.replaceable = digests_of_files(self.outputs.written_at_the_end());
            checkpoint.stage(self.path)?.commit().map(drop)
        })
    }
}
