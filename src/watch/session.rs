//! The run that a page shows, and what the page can do to it.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Component, Path};
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use glam::dvec2;
use serde::Deserialize;
use serde_json::Value;

use super::controls::{Control, ROUNDS, When};
use crate::base::Error;
use crate::drive;
use crate::engine::{AgentId, Registry, Simulation, TimingsSink, catch_failure};
use crate::output::{Curves, Picture};
use crate::scenario::{Scenario, Setting};

/// Rounds run for at least this long between two looks at the page's requests.
const STRETCH: Duration = Duration::from_millis(25);

/// Rounds run for as long as the last answer took to draw, up to this.
const LONGEST_STRETCH: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Command {
    Look,
    Play,
    Pause,
    Step,
    Reset,
    /// The speed is in rounds a second. `None` is as fast as they run.
    Speed {
        rounds: Option<NonZeroU32>,
    },
    /// An empty text clears the key.
    Set {
        key: String,
        text: String,
    },
    /// Follows the agent at a click, which is given as shares of the picture's width and height.
    Pick {
        x: f64,
        y: f64,
    },
    Follow {
        id: Option<u32>,
    },
    Save,
}

/// A command, and where its answer goes.
pub(super) type Exchange = (Command, Sender<Value>);

/// What a reset starts anew.
pub(super) struct Run {
    pub scenario: Scenario,
    pub simulation: Simulation,
    pub curves: Curves,
}

pub(super) struct Session<'a> {
    registry: &'a Registry,
    stopper: &'a drive::Control,
    /// The scenario as it was opened.
    first: Scenario,
    pub controls: Vec<Control>,
    /// The text of each control that the reader has set.
    pub typed: BTreeMap<String, String>,
    /// The first scenario with everything in `typed`, which a reset runs.
    pub next: Scenario,
    /// The keys in `typed` that the run does not have yet.
    pub waiting: Vec<String>,
    /// Why the last value of a control was not taken, by its key.
    pub refused: BTreeMap<String, String>,
    pub run: Run,
    /// When the next round is due, while it plays.
    pub due: Option<Instant>,
    pub speed: Option<NonZeroU32>,
    pub followed: Option<AgentId>,
    pub error: Option<Error>,
}

impl Run {
    fn start(mut scenario: Scenario, stopper: &drive::Control) -> Result<Self, Error> {
        scenario.spec.timings_sink = Some(TimingsSink::default());
        let mut simulation = scenario.simulation_with(stopper)?;
        let mut curves = Curves::default();
        // A metric may have no value before the first round.
        if let Ok(metrics) = simulation.read_metrics() {
            curves.push(0, metrics);
        }
        Ok(Self { scenario, simulation, curves })
    }

    fn step(&mut self) -> Result<(), Error> {
        let round = self.simulation.round() + 1;
        let metrics = self.simulation.step_with_metrics_if(|_| self.curves.wants(round))?;
        if let Some(metrics) = metrics {
            self.curves.push(round, metrics);
        }
        Ok(())
    }
}

/// A model may open a file by a parameter of plain text, of which its schema says nothing.
fn may_be_a_path(value: &Value) -> bool {
    let leaves = |part| !matches!(part, Component::Normal(_) | Component::CurDir);
    match value {
        Value::String(text) if text != "." => {
            Path::new(text).components().any(leaves) || Path::new(text).exists()
        }
        Value::Array(items) => items.iter().any(may_be_a_path),
        Value::Object(table) => table.values().any(may_be_a_path),
        _ => false,
    }
}

impl<'a> Session<'a> {
    pub fn new(
        registry: &'a Registry,
        opened: Scenario,
        stopper: &'a drive::Control,
    ) -> Result<Self, Error> {
        let first = if opened.design.is_empty() { opened.clone() } else { opened.at_point(0)? };
        let first = first.as_one_run(registry, &[], &[])?;
        Ok(Self {
            registry,
            stopper,
            controls: Control::all_of(&first),
            typed: BTreeMap::new(),
            next: first.clone(),
            waiting: Vec::new(),
            refused: BTreeMap::new(),
            run: Run::start(first.clone(), stopper).map_err(|error| opened.locate(error))?,
            first,
            due: None,
            speed: NonZeroU32::new(10),
            followed: None,
            error: None,
        })
    }

    /// Answers requests and runs rounds in turn, so that a slow picture costs frames and no round.
    pub fn serve(&mut self, requests: &Receiver<Exchange>) {
        while !self.stopper.should_stop() {
            let until_due = self.due.map(|due| due.saturating_duration_since(Instant::now()));
            let first = requests.recv_timeout(until_due.unwrap_or(Duration::MAX).min(4 * STRETCH));
            let started = Instant::now();
            for (command, answerer) in Vec::from_iter(first.into_iter().chain(requests.try_iter()))
            {
                _ = answerer.send(self.answer(command));
            }
            self.play_for(started.elapsed().clamp(STRETCH, LONGEST_STRETCH));
        }
    }

    pub fn is_over(&self) -> bool {
        let simulation = &self.run.simulation;
        simulation.is_finished()
            || simulation.progress.failure.is_some()
            || simulation.round() >= self.next.settings.rounds
    }

    fn play_for(&mut self, stretch: Duration) {
        let end = Instant::now() + stretch;
        while let (Some(due), now) = (self.due, Instant::now())
            && (due..end).contains(&now)
        {
            let gap =
                self.speed.map_or(Duration::ZERO, |speed| Duration::from_secs(1) / speed.get());
            // Time that was lost to drawing is made up, but not a long wait.
            self.due = Some(due.max(now - 4 * STRETCH) + gap);
            self.step();
        }
    }

    fn step(&mut self) {
        if !self.is_over()
            && let Err(error) = self.run.step()
        {
            self.error = Some(error);
            self.due = None;
        }
        if self.is_over() {
            self.due = None;
        }
    }

    fn answer(&mut self, command: Command) -> Value {
        if !matches!(command, Command::Look) {
            self.error = None;
        }
        let saved = self.carry_out(command).unwrap_or_else(|error| {
            self.error = Some(error);
            None
        });
        let mut view = self.view();
        view["saved"] = saved.into();
        view
    }

    /// Returns the scenario, if that is to be saved.
    fn carry_out(&mut self, command: Command) -> Result<Option<String>, Error> {
        match command {
            Command::Look => {}
            Command::Play => self.due = (!self.is_over()).then(Instant::now),
            Command::Pause => self.due = None,
            Command::Step => {
                self.due = None;
                self.step();
            }
            Command::Reset => {
                self.run = Run::start(self.next.clone(), self.stopper)?;
                self.due = None;
                self.followed = None;
                self.waiting.clear();
            }
            Command::Speed { rounds } => {
                self.speed = rounds;
                self.due = self.due.map(|_| Instant::now());
            }
            Command::Set { key, text } => self.set(key, text)?,
            Command::Pick { x, y } => {
                let world = self.run.simulation.world_for_now();
                let pick = || Ok(Picture::of(world)?.agent_at(dvec2(x, y), self.followed));
                self.followed = catch_failure(pick)?;
            }
            Command::Follow { id } => self.followed = id.map(AgentId),
            Command::Save => {
                let Run { scenario, simulation, .. } = &self.run;
                let rounds = Some(simulation.round()).filter(|&round| round > 0);
                let rounds = rounds.unwrap_or(self.next.settings.rounds);
                return scenario.written_with(&simulation.recipe.spec.changes, rounds).map(Some);
            }
        }
        Ok(None)
    }

    fn set(&mut self, key: String, text: String) -> Result<(), Error> {
        let no_path = || Error::input("the page cannot set a path").help("give it with `--set`");
        let control = self.controls.iter().find(|control| control.key == key);
        let when = match control.map(|control| control.when) {
            None => return Err(Error::input(format!("there is no control `{key}`"))),
            Some(When::Never) => return Err(no_path()),
            Some(when) => when,
        };
        let mut typed = self.typed.clone();
        let rivals = self.first.rivals_of(&key);
        typed.retain(|other, _| text.is_empty() || !rivals.contains(other));
        typed.insert(key.clone(), text.clone());
        let next = self.first_with(&typed).and_then(|next| {
            let is_new = next.given(&key) != self.first.given(&key);
            if is_new && may_be_a_path(next.given(&key)) { Err(no_path()) } else { Ok(next) }
        });
        self.refused.remove(&key);
        let remember = |error: &Error| _ = self.refused.insert(key.clone(), error.message().into());
        self.next = next.inspect_err(remember)?;
        self.typed = typed;
        self.waiting.retain(|other| *other != key && self.typed.contains_key(other));
        if key == ROUNDS {
            return Ok(());
        } else if when == When::OnReset || text.is_empty() {
            let has_it =
                when == When::OnReset && self.next.given(&key) == self.run.scenario.given(&key);
            if !has_it {
                self.waiting.push(key);
            }
            return Ok(());
        }
        let simulation = &mut self.run.simulation;
        if simulation.is_finished() || simulation.progress.failure.is_some() {
            self.waiting.push(key);
            return Ok(());
        }
        let changed = simulation.set(&[&format!("{key}={text}")]);
        changed.inspect_err(|_| self.waiting.push(key))
    }

    fn first_with(&self, typed: &BTreeMap<String, String>) -> Result<Scenario, Error> {
        let (cleared, given): (Vec<_>, Vec<_>) =
            typed.iter().partition(|(_, text)| text.is_empty());
        let cleared = Vec::from_iter(cleared.into_iter().map(|(key, _)| key.as_str()));
        let given = Vec::from_iter(given.into_iter().map(|(key, text)| format!("{key}={text}")));
        self.first.as_one_run(self.registry, &cleared, &Setting::all_typed(&given)?)
    }
}
