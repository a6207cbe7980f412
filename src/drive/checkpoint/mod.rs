//! A run between two rounds, with all that it takes to go on.

mod format;
mod resume;

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Outputs;
use super::record::{Footage, Recorder};
use crate::engine::{Fields, Report, Simulation, Snapshot};
use crate::input::Error;
use crate::output::{Mark, OutputFile, real_path};
use crate::scenario::Scenario;

/// The body of format version 1, in postcard. The order and the types of its fields are fixed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    #[serde(with = "format::as_json")]
    about: About,
    inputs: BTreeMap<String, Arc<Vec<u8>>>,
    snapshot: Snapshot,
    footage: Footage,
}

#[derive(Serialize, Deserialize)]
struct About {
    /// The release that wrote it.
    spinney: String,
    scenario: Fields,
    rules: Vec<String>,
    reports: Vec<Report>,
    /// Paths are as [`as_seen_from`] gives them.
    outputs: Outputs,
    /// How far the metrics and the agents had got.
    marks: [Option<Mark>; 2],
}

fn folder_of(checkpoint: &Path) -> PathBuf {
    real_path(checkpoint).parent().map(Path::to_owned).unwrap_or_default()
}

/// A path from a checkpoint's folder, if it lies in that or in the one above. A project can then be
/// moved or copied whole, and a copy never writes into the original.
fn as_seen_from(folder: &Path, path: PathBuf) -> PathBuf {
    let above = folder.parent().filter(|above| above.parent().is_some());
    let beside = || Some(Path::new("..").join(path.strip_prefix(above?).ok()?));
    let relative = path.strip_prefix(folder).ok().map(Path::to_owned).or_else(beside);
    relative.unwrap_or(path)
}

/// Saves a run when that is due.
pub(super) struct Saver<'a> {
    scenario: &'a Scenario,
    path: &'a Path,
    every: Option<NonZeroU64>,
    /// As the checkpoint names them.
    outputs: Outputs,
    first_round: u64,
}

impl<'a> Saver<'a> {
    /// Makes sure that the run can be saved, so that none of it is wasted.
    pub fn new(
        scenario: &'a Scenario,
        outputs: &'a Outputs,
        simulation: &mut Simulation,
    ) -> Result<Option<Self>, Error> {
        let Some(path) = outputs.checkpoint.as_deref() else { return Ok(None) };
        let (folder, mut stored) = (folder_of(path), outputs.clone());
        for file in stored.files_mut() {
            // A device or a pipe will not be the same one next time.
            let real = file
                .take()
                .filter(|path| path.is_file() || !path.exists())
                .map(|path| real_path(&path));
            *file = real.map(|real| as_seen_from(&folder, real));
        }
        stored.drop_idle_intervals();
        let (every, first_round) = (outputs.checkpoint_every, simulation.round());
        let saver = Self { scenario, path, every, outputs: stored, first_round };
        drop(OutputFile::create(path)?);
        saver.encode(simulation, &[], &mut Recorder::default())?;
        Ok(Some(saver))
    }

    #[inline]
    pub fn is_due(&self, round: u64) -> bool {
        round > self.first_round && self.every.is_some_and(|every| round % every == 0)
    }

    pub fn save(
        &self,
        simulation: &mut Simulation,
        reports: &[Report],
        recorder: &mut Recorder,
    ) -> Result<(), Error> {
        let bytes = self.encode(simulation, reports, recorder)?;
        OutputFile::create(self.path).map_err(|error| Error::run(error.message()))?.put(&bytes)
    }

    /// The tables reach the disk first, so that a checkpoint never marks rows that are not there.
    fn encode(
        &self,
        simulation: &mut Simulation,
        reports: &[Report],
        recorder: &mut Recorder,
    ) -> Result<Vec<u8>, Error> {
        let about = About {
            spinney: env!("CARGO_PKG_VERSION").to_owned(),
            scenario: (*self.scenario.document).clone(),
            rules: simulation.describe_rules(),
            reports: reports.to_vec(),
            outputs: self.outputs.clone(),
            marks: recorder.tables.publish()?,
        };
        let (inputs, footage) =
            (self.scenario.recipe.inputs.files().clone(), recorder.footage.clone());
        format::encode(&Checkpoint { about, inputs, snapshot: simulation.snapshot()?, footage })
    }
}
