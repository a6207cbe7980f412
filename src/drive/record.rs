//! The files that a run writes besides its result.

use std::path::{Path, PathBuf};

use crate::engine::{Mode, Needs, Simulation};
use crate::input::Error;
use crate::output::{OutputFile, RowFormat, Rows, refuse_overwrites};
use crate::scenario::Scenario;

/// What is wanted of a run besides its result.
#[derive(Clone, Default)]
pub(crate) struct Outputs {
    /// Whether to ask the model what it has to show.
    pub views: bool,
    pub agents: Option<PathBuf>,
}

impl Outputs {
    pub(super) fn check_mode(&self, mode: Mode) -> Result<(), Error> {
        if mode != Mode::Run && self.agents.is_some() {
            return Err(Error::input("--agents needs a single run")
                .help("add `--set mode=run`, or `--set replicate=K` for one of a sample"));
        }
        Ok(())
    }

    pub(super) fn needs(&self) -> Needs {
        Needs { identities: self.agents.as_ref().map(|_| "`--agents`"), reuse: false }
    }
}

/// The open files of one run.
pub(super) struct Recorder {
    agents: Option<(RowFormat, OutputFile)>,
}

impl Recorder {
    /// Opens every output. The scenario must have read its inputs by now.
    pub fn open(outputs: &Outputs, scenario: &Scenario) -> Result<Self, Error> {
        let paths: Vec<&Path> = outputs.agents.as_deref().into_iter().collect();
        refuse_overwrites(&paths, &scenario.recipe.inputs.paths())?;
        let open = |path: &Path| Ok::<_, Error>((RowFormat::of(path)?, OutputFile::create(path)?));
        Ok(Self { agents: outputs.agents.as_deref().map(open).transpose()? })
    }

    pub fn finish(self, simulation: &mut Simulation) -> Result<(), Error> {
        let Some((format, mut file)) = self.agents else { return Ok(()) };
        let columns = simulation.column_names();
        let mut rows = Rows::new(format, &mut file);
        let mut written = rows.header(&columns);
        simulation.agent_rows(|values| {
            if written.is_ok() {
                written = rows.row(&columns, values);
            }
            Ok(())
        })?;
        let written = written.and_then(|()| rows.flush());
        drop(rows);
        written.map_err(|error| file.failure(&error))?;
        file.commit()
    }
}
