//! From a request to the scenario and the outputs that it means.

use std::num::NonZeroU64;
use std::sync::Arc;

use super::{Execution, OutputFlags, Recorded, Resume, Run, Selection, Sweep, scheduler};
use crate::base::{Error, Notes, listed};
use crate::drive::sweep::{self, Kept, Request, Shard};
use crate::drive::{Checkpoint, Control, Outputs, run_from};
use crate::engine::{Backend, KeptTable, Outcome, Registry, Tier};
use crate::input::Inputs;
use crate::scenario::{Scenario, Setting};

/// The back end that `SPINNEY_BACKEND` asks for.
fn backend() -> Result<Backend, Error> {
    let Some(name) = std::env::var_os("SPINNEY_BACKEND").filter(|name| !name.is_empty()) else {
        return Ok(Backend::best());
    };
    Backend::available().find(|backend| name == backend.name()).ok_or_else(|| {
        let names = listed(Backend::available().map(Backend::name), "or");
        Error::input(format!("SPINNEY_BACKEND cannot be `{}` on this CPU", name.display()))
            .help(format!("set it to {names}, or unset it"))
    })
}

impl Selection {
    /// The scenario, with its overrides.
    pub fn open(&self, registry: &Registry) -> Result<Scenario, Error> {
        self.open_with(registry, Notes::default())
    }

    pub(crate) fn open_with(&self, registry: &Registry, notes: Notes) -> Result<Scenario, Error> {
        let mut overrides = Setting::all_typed(&self.set)?;
        overrides.extend(Setting::all_given(&self.values));
        let inputs = Inputs::with_notes(notes);
        for (path, text) in &self.files {
            inputs.files().insert(path.clone(), Arc::new(text.clone().into_bytes()));
        }
        let scenario = Scenario::open_with(registry, &self.scenario, &overrides, inputs)?;
        // Someone may be typing, so read it before there is a progress bar or a signal handler.
        if scenario.spec.params.values().any(|value| value == "-" || value["path"] == "-") {
            scenario.spec.inputs.bytes("-")?;
        }
        Ok(scenario.with_backend(backend()?))
    }
}

impl Execution {
    pub(crate) fn limit(&self, scenario: Scenario) -> Scenario {
        if self.no_shortcuts { scenario.with_fastest_tier(Tier::Entities) } else { scenario }
    }
}

impl OutputFlags {
    fn outputs(&self) -> Result<Outputs, Error> {
        let Self { json, metrics_ends, metrics_every, agents_every, checkpoint_every, .. } = *self;
        let kept = |table, name, file: &Option<_>| match (self.record.contains(&table), file) {
            (true, Some(_)) => Err(Error::input(format!("`{name}` is both recorded and written"))),
            (is_kept, _) => Ok(is_kept.then(KeptTable::default)),
        };
        Ok(Outputs {
            views: !json,
            metrics: self.metrics.clone(),
            kept_metrics: kept(Recorded::Metrics, "metrics", &self.metrics)?,
            metrics_every,
            metrics_ends,
            agents: self.agents.clone(),
            kept_agents: kept(Recorded::Agents, "agents", &self.agents)?,
            agents_every,
            image: self.image.clone(),
            animation: self.animation.clone(),
            report: self.report.clone(),
            checkpoint: self.checkpoint.clone(),
            checkpoint_every,
            choices: self.choices.clone(),
            kept_choices: kept(Recorded::Choices, "choices", &self.choices)?,
        })
    }
}

/// A run that is ready to start or to go on.
pub(crate) struct Work {
    pub scenario: Scenario,
    pub outputs: Outputs,
    from: Option<Checkpoint>,
}

impl Work {
    pub fn carry_out(&mut self, control: &Control) -> Result<Outcome, Error> {
        run_from(&self.scenario, &self.outputs, control, self.from.take())
    }
}

impl Run {
    pub(crate) fn open(&self, registry: &Registry, notes: Notes) -> Result<Work, Error> {
        let scenario = self.execution.limit(self.selection.open_with(registry, notes.clone())?);
        if !scenario.design.is_empty() {
            notes.add(
                "`run` passes over `[sweep]`, `[[case]]` and `design`; `spinney sweep` runs them",
            );
        }
        Ok(Work { scenario, outputs: self.wanted.outputs()?, from: None })
    }
}

impl Resume {
    pub(crate) fn open(&self, registry: &Registry, notes: Notes) -> Result<Work, Error> {
        let mut checkpoint = Checkpoint::read(&self.from)?;
        checkpoint.is_trusted = self.trust;
        let mut overrides = Setting::all_typed(&self.set)?;
        overrides.extend(Setting::all_given(&self.values));
        let (scenario, outputs) =
            checkpoint.open((registry, &self.from), &overrides, self.wanted.outputs()?, notes)?;
        let scenario = self.execution.limit(scenario.with_backend(backend()?));
        Ok(Work { scenario, outputs, from: Some(checkpoint) })
    }
}

#[cfg(feature = "watch")]
impl super::Watch {
    pub(crate) fn serve(
        &self,
        registry: &Registry,
        scenario: Scenario,
        control: &Control,
        announce: impl FnOnce(&str),
    ) -> Result<(), Error> {
        let notes = scenario.spec.inputs.notes.clone();
        if scenario.spec.mode != crate::engine::Mode::Run || !scenario.design.is_empty() {
            notes.add("`watch` shows one run, of a sweep's first point if there is one");
        }
        let scenario = self.execution.limit(scenario);
        let port = self.port.unwrap_or(0);
        crate::watch::watch(registry, scenario, port, control, |url| {
            announce(url);
            if !self.no_open && open::that_detached(url).is_err() {
                notes.add("no browser could be started, so open the URL yourself");
            }
        })
    }
}

impl Sweep {
    fn shard(&self) -> Result<Shard, Error> {
        match self.shard.as_deref() {
            None => Ok(Shard::WHOLE),
            Some("auto") => scheduler::shard(scheduler::variable, sweep::shard_count(&self.out)),
            Some(typed) => typed
                .parse()
                .map_err(|help| Error::input(format!("`--shard` cannot be `{typed}`")).help(help)),
        }
    }

    pub(crate) fn open(
        &self,
        registry: &Registry,
        notes: Notes,
    ) -> Result<(Scenario, Request), Error> {
        let &Self { metrics, metrics_every, metrics_ends, agents, agents_every, .. } = self;
        let needs = [
            ("--metrics-every", metrics_every.is_some() && !metrics, "--metrics"),
            ("--metrics-ends", metrics_ends && !metrics, "--metrics"),
            ("--agents-every", agents_every.is_some() && !agents, "--agents"),
        ];
        if let Some((flag, _, needed)) = needs.into_iter().find(|&(_, is_idle, _)| is_idle) {
            return Err(Error::input(format!("`{flag}` needs `{needed}`")));
        }
        let metrics_every = metrics.then(|| metrics_every.unwrap_or(NonZeroU64::MIN));
        let kept = Kept { metrics_every, metrics_ends, agents, agents_every };
        let request = Request { shard: self.shard()?, kept, is_trusting: self.trust };
        Ok((self.execution.limit(self.selection.open_with(registry, notes)?), request))
    }
}
