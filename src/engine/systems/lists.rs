//! The lists of a simulation's systems.

use bevy_ecs::prelude::*;

use super::readout::Readout;
use super::rule::{AnyRule, Rule, Signal, Upkeep};
use crate::base::Error;
use crate::engine::footprints::plan::Footprints;
use crate::engine::footprints::system::Origin;
use crate::engine::{Footprint, Peek, Stage, View};

/// A system that has just run.
#[derive(Clone, Copy)]
pub(crate) struct EndedSystem<'a> {
    /// Its place in the round.
    pub place: usize,
    name: &'a str,
    origin: &'a Origin,
    pub is_structural: bool,
}

impl<'a> EndedSystem<'a> {
    #[inline]
    pub fn of<Out>(rule: &'a Rule<Out>, place: usize) -> Self {
        Self { place, name: &rule.name, origin: &rule.origin, is_structural: rule.is_structural }
    }

    pub fn title(self) -> String {
        self.origin.title(self.name)
    }
}

/// The plain rules that a shortcut stands in for. They come back for good once the flag is raised.
pub(crate) struct Fallback {
    pub flag: Signal,
    /// The rules, each with its place in the round.
    pub plain_rules: Vec<(usize, Rule)>,
}

/// Every system of a simulation, by when it runs.
#[derive(Default)]
pub(crate) struct Systems {
    pub setup: Vec<Rule>,
    /// These systems rebuild what is derived, after set-up and after a restore.
    pub rebuild: Vec<Rule>,
    /// In running order, so sorted by stage.
    pub rules: Vec<(Stage, Rule)>,
    pub finish: Option<Rule<bool>>,
    pub results: Vec<Readout>,
    pub metrics: Vec<Readout>,
    pub views: Vec<Rule<Vec<View>>>,
    /// How many of the views go above the result fields.
    pub first_views: usize,
    pub upkeep: Option<Upkeep>,
    pub fallback: Option<Fallback>,
    pub has_fallen_back: bool,
}

impl Systems {
    pub fn initialize(&mut self, world: &mut World) -> Result<Footprints, Error> {
        fn each<'a, Out: 'static>(
            rules: impl IntoIterator<Item = &'a mut Rule<Out>>,
            world: &mut World,
            upkeep: Option<Upkeep>,
        ) -> Result<Vec<Footprint>, Error> {
            rules.into_iter().map(|rule| rule.initialize(world, upkeep)).collect()
        }
        for Readout { field, rule } in self.results.iter_mut().chain(&mut self.metrics) {
            rule.reports = Some(field.clone().unwrap_or_default());
        }
        let upkeep = self.upkeep;
        let mut round = each(self.rules.iter_mut().map(|(_, rule)| rule), world, upkeep)?;
        round.extend(each(&mut self.finish, world, upkeep)?);
        let footprints = Footprints {
            round,
            set_up: each(&mut self.setup, world, upkeep)?,
            rebuilds: each(&mut self.rebuild, world, upkeep)?,
            results: each(self.results.iter_mut().map(|result| &mut result.rule), world, upkeep)?,
            metrics: each(self.metrics.iter_mut().map(|metric| &mut metric.rule), world, upkeep)?,
            views: each(&mut self.views, world, upkeep)?,
            ..Footprints::default()
        };
        if let Some(writer) = footprints.reports().find(|report| report.may_write()) {
            return Err(Error::run(format!(
                "{} reports on the world, but can change it",
                writer.title()
            ))
            .help("a result, metric or view may only read; take `EachView` in place of `Each`, or `GridView` in place of `Grid`, and do the rest in `Stage::Observe`"));
        }
        Ok(footprints)
    }

    /// Describes the first system after set-up that has made this peek.
    pub fn first_system_to(&self, peek: Peek) -> Option<String> {
        let rules = self.rules.iter().map(|(_, rule)| rule).chain(&self.rebuild);
        let readouts = self.results.iter().chain(&self.metrics);
        (rules.map(|rule| rule.peek(peek)))
            .chain(self.finish.iter().map(|rule| rule.peek(peek)))
            .chain(readouts.map(|readout| readout.rule.peek(peek)))
            .flatten()
            .next()
    }

    /// Every system, those of set-up first.
    pub fn all(&mut self) -> impl Iterator<Item = &mut dyn AnyRule> {
        let rules = self.rules.iter_mut().map(|(_, rule)| rule);
        let plain = self.setup.iter_mut().chain(&mut self.rebuild).chain(rules);
        let readouts = self.results.iter_mut().chain(&mut self.metrics);
        (plain.map(|rule| rule as &mut dyn AnyRule))
            .chain(self.finish.iter_mut().map(|rule| rule as _))
            .chain(readouts.map(|readout| &mut readout.rule as _))
            .chain(self.views.iter_mut().map(|rule| rule as _))
    }

    /// The name and the origin of a round's system, by its place.
    pub fn at(&self, place: usize) -> Option<(&str, &Origin)> {
        let rule = self.rules.get(place).map(|(_, rule)| (rule.name.as_str(), &rule.origin));
        rule.or(self.finish.as_ref().map(|rule| (rule.name.as_str(), &rule.origin)))
    }

    /// The systems of a round, in order.
    pub fn schedule(&self) -> impl Iterator<Item = (Stage, &str)> {
        let rules = self.rules.iter().map(|(stage, rule)| (*stage, rule.name.as_str()));
        rules.chain(self.finish.iter().map(|rule| (Stage::Observe, rule.name.as_str())))
    }

    /// Runs a round's systems, with `running` kept at the index of the current one, and calls `ended`
    /// after each.
    #[inline]
    pub fn run_round(
        &mut self,
        world: &mut World,
        running: &mut usize,
        mut ended: impl FnMut(&mut World, EndedSystem),
    ) -> Result<bool, Error> {
        while let Some((_, rule)) = self.rules.get_mut(*running) {
            if !rule.is_skipped {
                rule.run(world)?;
            }
            ended(world, EndedSystem::of(rule, *running));
            let is_structural = rule.is_structural;
            *running = match &rule.repeat {
                Some((flag, first)) if flag.take() => *first,
                _ => *running + 1,
            };
            if is_structural
                && let Some(Fallback { plain_rules, .. }) =
                    self.fallback.take_if(|fallback| fallback.flag.take())
            {
                plain_rules.into_iter().for_each(|(place, rule)| self.rules[place].1 = rule);
                self.has_fallen_back = true;
            }
        }
        let Some(finish) = self.finish.as_mut().filter(|rule| !rule.is_skipped) else {
            return Ok(false);
        };
        let finished = finish.run(world)?;
        ended(world, EndedSystem::of(finish, *running));
        Ok(finished == Some(true))
    }

    pub fn check_change_ticks(&mut self, world: &mut World) {
        let Some(check) = world.check_change_ticks() else { return };
        self.rules.iter_mut().for_each(|(_, rule)| rule.system.check_change_tick(check));
        if let Some(finish) = &mut self.finish {
            finish.system.check_change_tick(check);
        }
    }
}
