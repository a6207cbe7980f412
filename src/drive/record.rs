//! Watches a run, and writes its tables, pictures and report.

use std::num::NonZeroU64;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::Error;
use crate::drive::Outputs;
use crate::engine::{Fields, Outcome, Simulation};
use crate::output::{
    Curves, KeptFrames, OutputFile, Page, RowStream, TablePosition, has_scene, image, scene_of,
};
use crate::scenario::Scenario;

/// What pictures have kept of the rounds so far.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct PictureData {
    pub frames: Option<KeptFrames>,
    pub curves: Option<Curves>,
}

/// The tables that grow round by round.
#[derive(Default)]
pub(crate) struct Tables {
    pub metrics: Option<RowStream>,
    pub agents: Option<RowStream>,
    pub metrics_every: Option<NonZeroU64>,
    metrics_ends: bool,
    /// Whether to read `last_metrics`.
    pub wants_last: bool,
    /// The round at which the run stops if it has not finished.
    last_round: u64,
    /// The metrics of the last round, if it is not one of every so many.
    pub last_metrics: Option<Fields>,
    /// How often the agents are written. If it is `None`, they are written once, at the end.
    pub agents_every: Option<NonZeroU64>,
}

#[derive(Default)]
pub(crate) struct Recorder {
    pub tables: Tables,
    pub pictures: PictureData,
    image: Option<OutputFile>,
    animation: Option<OutputFile>,
    report: Option<OutputFile>,
}

fn is_due(round: u64, every: Option<NonZeroU64>) -> bool {
    every.is_some_and(|every| round % every == 0)
}

fn with_round(round: u64, metrics: Fields) -> Fields {
    let mut row = Fields::from_iter([("round".to_owned(), round.into())]);
    row.extend(metrics);
    row
}

impl Tables {
    /// Tables with no rows yet.
    pub fn create(outputs: &Outputs, last_round: u64) -> Result<Self, Error> {
        let metrics = RowStream::wanted(&outputs.metrics, &outputs.kept_metrics)?;
        let agents = RowStream::wanted(&outputs.agents, &outputs.kept_agents)?;
        Ok(Self { metrics, agents, ..Self::spaced_like(outputs, last_round) })
    }

    /// No tables, but the intervals for them.
    pub fn spaced_like(outputs: &Outputs, last_round: u64) -> Self {
        let &Outputs { metrics_every, metrics_ends, agents_every, .. } = outputs;
        Self {
            metrics_every,
            metrics_ends,
            wants_last: metrics_ends,
            last_round,
            agents_every,
            ..Self::default()
        }
    }

    /// Puts each growing table at its path now, so that it can be watched, unless a file is there
    /// already.
    pub fn show_new_files(&mut self, outputs: &Outputs) -> Result<(), Error> {
        for (table, path) in self.growing().into_iter().zip([&outputs.metrics, &outputs.agents]) {
            if let Some(table) = table.filter(|_| !path.iter().any(|path| path.exists())) {
                table.stage()?;
                table.publish()?;
            }
        }
        Ok(())
    }

    /// The metrics, and the agents unless they are written only at the end.
    fn growing(&mut self) -> [Option<&mut RowStream>; 2] {
        [self.metrics.as_mut(), self.agents.as_mut().filter(|_| self.agents_every.is_some())]
    }

    /// How far the metrics and the agents have got.
    pub fn marks(&mut self) -> Result<[Option<TablePosition>; 2], Error> {
        let [metrics, agents] = self.growing().map(|table| table.map_or(Ok(None), RowStream::mark));
        Ok([metrics?, agents?])
    }

    /// Puts the growing tables on the disk. Earlier files stay until they are published.
    pub fn stage(&mut self) -> Result<(), Error> {
        self.growing().into_iter().flatten().try_for_each(RowStream::stage)
    }

    pub fn publish(&mut self) -> Result<(), Error> {
        self.metrics.iter_mut().chain(&mut self.agents).try_for_each(RowStream::publish)
    }

    fn write_agents(&mut self, simulation: &mut Simulation) -> Result<(), Error> {
        let Some(table) = &mut self.agents else { return Ok(()) };
        let round = self.agents_every.map(|_| Value::from(simulation.round()));
        let first = round.iter().map(|_| "round".to_owned());
        table.start(|| first.chain(simulation.column_names()).collect());
        simulation.agent_rows(round, |row| table.row(row))?;
        table.end_round()
    }

    /// Writes what is due only at the end, and stages every table.
    pub fn finish(&mut self, simulation: &mut Simulation) -> Result<(), Error> {
        let round = simulation.round();
        let lacks_last = self.metrics_every.is_some_and(|every| round % every != 0);
        if let Some(table) = self.metrics.as_mut().filter(|_| self.metrics_ends && lacks_last) {
            // A run that was interrupted has only its state to go by, which lacks what is scratch.
            let from_state =
                || (!simulation.reports.metrics_read_scratch).then(|| simulation.read_metrics());
            if let Some(last) = self.last_metrics.take().map(Ok).or_else(from_state) {
                table.named_row(with_round(round, last?))?;
            }
        }
        if let Some(table) = self.metrics.as_mut().filter(|table| !table.has_columns()) {
            table.start_like(&with_round(0, simulation.read_metrics().unwrap_or_default()));
        }
        if !is_due(simulation.round(), self.agents_every) {
            self.write_agents(simulation)?;
        }
        self.metrics.iter_mut().chain(&mut self.agents).try_for_each(RowStream::stage)
    }
}

impl From<Tables> for Recorder {
    fn from(tables: Tables) -> Self {
        Self { tables, ..Self::default() }
    }
}

impl Recorder {
    /// Opens every output but the tables, so that a bad path costs no work.
    pub fn open(outputs: &Outputs, simulation: &mut Simulation) -> Result<Self, Error> {
        let has_scene = has_scene(simulation.world_for_now());
        if !has_scene && (outputs.image.is_some() || outputs.animation.is_some()) {
            return Err(Error::input("this model has no grid, space or network to draw")
                .help("`--report FILE.html` draws the results of any model"));
        }
        let create = |path: &Option<PathBuf>| path.as_deref().map(OutputFile::create).transpose();
        let keeps_frames = has_scene && (outputs.animation.is_some() || outputs.report.is_some());
        let curves = outputs.report.as_ref().map(|_| Curves::default());
        Ok(Self {
            tables: Tables::default(),
            pictures: PictureData { frames: keeps_frames.then(KeptFrames::default), curves },
            image: create(&outputs.image)?,
            animation: create(&outputs.animation)?,
            report: create(&outputs.report)?,
        })
    }

    /// Records the state that the last round left, or the one before round 1.
    #[inline]
    pub fn look(&mut self, simulation: &mut Simulation) -> Result<(), Error> {
        let round = simulation.round();
        if let Some(table) =
            self.tables.metrics.as_mut().filter(|_| round == 0 && self.tables.metrics_ends)
        {
            table.named_row(with_round(0, simulation.read_metrics()?))?;
        }
        if is_due(round, self.tables.agents_every) {
            self.tables.write_agents(simulation)?;
        }
        if let Some(frames) = self.pictures.frames.as_mut().filter(|frames| frames.wants(round)) {
            frames.push(round, &scene_of(simulation.world_for_now())?);
        }
        Ok(())
    }

    /// Runs a round and records it.
    #[inline]
    pub fn step(&mut self, simulation: &mut Simulation) -> Result<(), Error> {
        let round = simulation.round() + 1;
        let every = self.tables.metrics_every;
        let Tables { metrics: table, wants_last, last_round, last_metrics, .. } = &mut self.tables;
        let table = table.as_mut().filter(|_| every.is_none() || is_due(round, every));
        let curves = self.pictures.curves.as_mut().filter(|curves| curves.wants(round));
        let is_wanted = table.is_some() || curves.is_some();
        if !is_wanted && !*wants_last {
            simulation.step()?;
        } else if let Some(metrics) = simulation
            .step_with_metrics_if(|is_finished| is_wanted || is_finished || round == *last_round)?
        {
            if let Some(curves) = curves {
                curves.push(round, metrics.clone());
            }
            if let Some(table) = table {
                table.named_row(with_round(round, metrics))?;
                table.end_round()?;
            } else if simulation.is_finished() || round == *last_round {
                *last_metrics = Some(metrics);
            }
        }
        self.look(simulation)
    }

    /// Writes the rest. No output replaces a file until all of them are on the disk.
    pub fn finish(
        mut self,
        scenario: &Scenario,
        simulation: &mut Simulation,
        outcome: &Outcome,
    ) -> Result<(), Error> {
        self.tables.finish(simulation)?;
        let PictureData { frames, curves } = self.pictures;
        let mut scene = || scene_of(simulation.world_for_now());
        let frames = frames
            .map(|frames| Ok::<_, Error>(frames.finish(outcome.rounds, scene()?)))
            .transpose()?;
        let mut staged = Vec::new();
        if let Some(file) = self.image {
            staged.push(file.stage_with(&image(&scene()?)?)?);
        }
        if let Some((file, frames)) = self.animation.zip(frames.as_ref()) {
            staged.push(file.stage_with(&frames.gif()?)?);
        }
        if let Some(file) = self.report {
            let shared_axes = &simulation.reports.shared_axes;
            let notes = &scenario.spec.inputs.notes;
            let charts = curves.unwrap_or_default().charts(shared_axes, notes);
            let page = Page::of_outcome(outcome, frames.as_ref(), &charts)?;
            staged.push(file.stage_with(page.finish(&scenario.spelt_out()).as_bytes())?);
        }
        self.tables.publish()?;
        staged.into_iter().try_for_each(|file| file.commit().map(drop))
    }
}
