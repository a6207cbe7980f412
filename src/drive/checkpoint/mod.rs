//! A run between two rounds, with all that it takes to go on.

mod digests;
mod format;
mod reproduce;
mod restore;
mod resume;
mod save;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::digests::Digest;
pub(super) use self::save::Saver;
use super::record::PictureData;
use super::{Control, Outputs};
use crate::base::Error;
use crate::engine::{Fields, LaterMeans, Needs, Report, Simulation, Snapshot};
use crate::output::{TablePosition, digest_of_file, real_path};
use crate::scenario::Scenario;

/// The types of these fields are part of the file format, so they must not change.
pub(crate) struct Checkpoint {
    about: About,
    inputs: BTreeMap<String, Arc<Vec<u8>>>,
    snapshot: Snapshot,
    pictures: PictureData,
    /// Whether its rounds count without being run again, as `--trust` asks.
    pub is_trusted: bool,
}

#[derive(Serialize, Deserialize)]
struct About {
    /// The release that wrote it.
    spinney: String,
    scenario: Fields,
    rules: Vec<String>,
    /// The fingerprint of the user's code, if it is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    code: Option<u64>,
    reports: Vec<Report>,
    /// Paths are as [`as_seen_from`] gives them.
    outputs: Outputs,
    /// How far the metrics and the agents had got.
    marks: [Option<TablePosition>; 2],
    /// The digests of the files that the run wrote or was told to replace.
    replaceable: Vec<u64>,
    /// Whether outputs were about to be written, whose digests were not known yet.
    is_writing_outputs: bool,
    digests: Vec<Digest>,
    /// Why the snapshot may lack some state.
    hidden_state: Option<String>,
    /// The hash of the result that a user's code gave for the snapshot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    hash_of_result: Option<u64>,
    /// The edition of the converter for its inputs, if they need one.
    #[serde(skip_serializing_if = "Option::is_none")]
    edition: Option<u32>,
    #[serde(default, skip_serializing_if = "LaterMeans::is_empty")]
    later_means: LaterMeans,
    /// The row that `--metrics-ends` adds if the run goes no further.
    #[serde(skip_serializing_if = "Option::is_none")]
    last_metrics: Option<Fields>,
}

impl Checkpoint {
    /// Refuses rules other than those that wrote it.
    pub(super) fn check_rules(
        &mut self,
        scenario: &Scenario,
        needs: Needs,
        control: &Control,
    ) -> Result<(), Error> {
        if self.is_trusted {
            // The digests are of rounds that these rules may not give.
            self.about.digests.clear();
            self.about.hash_of_result = None;
            Ok(())
        } else if self.about.code == scenario.spec.model.code.fingerprint() {
            self.replay_start(scenario, needs, control)
        } else {
            self.reproduce(scenario, needs, control)
        }
    }
}

impl About {
    fn note_hidden_state(
        &mut self,
        simulation: &mut Simulation,
        scenario: &Scenario,
    ) -> Result<(), Error> {
        let hidden = simulation.hidden_state()?;
        let is_read =
            hidden.is_none() && !scenario.spec.model.code.is_built_in() && simulation.round() > 0;
        self.hash_of_result = is_read.then(|| simulation.hash_of_result()).flatten();
        self.hidden_state = hidden;
        Ok(())
    }

    /// Whether the file at `path` is known as one that the run may replace.
    fn may_replace(&self, path: &Path) -> bool {
        digest_of_file(path).is_some_and(|digest| self.replaceable.contains(&digest))
    }
}

fn interrupted() -> Error {
    Error::run("interrupted before the checkpoint's round; it is unchanged").interruption()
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
