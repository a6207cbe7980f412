//! Chooses the fastest way to run a model that nothing can tell from the plain one.

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use serde::Serialize;

use super::Needs;
use super::plan::Edits;
use super::readout::Readout;
use super::rule::{Footprint, Rule, short_name};
use super::systems::{Encore, Systems};

/// How a simulation runs its rules. Results do not depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Tier {
    /// The rules as written, over entities.
    Entities,
    /// Agents with the same history share one piece of work.
    Shared,
    /// Kernels over bit planes, after which the agents that moved get their new `Position`.
    Tracked,
    /// The kernels alone. Agents are seated from the board when a result is due.
    Planes,
}

impl Tier {
    /// The tier's name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Entities => "entities",
            Self::Shared => "shared",
            Self::Tracked => "tracked",
            Self::Planes => "planes",
        }
    }
}

type TypeLookup = fn(&World) -> Option<ComponentId>;

/// Systems that stand in for a model's own on a faster tier. They keep the names of those.
pub(crate) struct Shortcut {
    tier: Tier,
    rules: Vec<(&'static str, Rule)>,
    finish: Option<Rule<bool>>,
    metrics: Vec<Readout>,
    rebuild: Vec<Rule>,
    catch_up: Option<Rule>,
    encore: Option<Encore>,
    /// Types that are not kept true during a round.
    stale: Vec<TypeLookup>,
    /// Resources that an extension may change in the plan.
    adjustable: Vec<TypeLookup>,
    /// Whether Bevy's change detection sees what it would of the plain rules.
    marks_changes: bool,
}

impl Shortcut {
    pub fn new(tier: Tier) -> Self {
        let (rules, metrics, rebuild, stale, adjustable) = Default::default();
        Self {
            tier,
            rules,
            finish: None,
            metrics,
            rebuild,
            catch_up: None,
            encore: None,
            stale,
            adjustable,
            marks_changes: false,
        }
    }

    pub fn instead_of<M>(mut self, name: &'static str, system: impl IntoSystem<(), (), M>) -> Self {
        self.rules.push((name, Rule::new(system, false)));
        self
    }

    pub fn finish_when<M>(mut self, condition: impl IntoSystem<(), bool, M>) -> Self {
        self.finish = Some(Rule::new(condition, false));
        self
    }

    pub fn metric<M>(mut self, name: &str, system: impl IntoSystem<(), u64, M>) -> Self {
        self.metrics.push(Readout::new(Some(name), system, false));
        self
    }

    /// Adds a system that runs after set-up and after each restore.
    pub fn prepare<M>(mut self, system: impl IntoSystem<(), (), M>) -> Self {
        self.rebuild.push(Rule::new(system, false));
        self
    }

    /// Sets the system that brings the entities up to date when a result is due.
    pub fn catch_up<M>(mut self, system: impl IntoSystem<(), (), M>) -> Self {
        self.catch_up = Some(Rule::new(system, false));
        self
    }

    /// Only for a tier that no system can be added to, or that system would run with each part.
    pub fn in_parts(mut self, encore: Encore) -> Self {
        self.encore = Some(encore);
        self
    }

    pub fn leaves_stale<T: Component>(mut self) -> Self {
        self.stale.push(World::component_id::<T>);
        self
    }

    pub fn marks_changes(mut self) -> Self {
        self.marks_changes = true;
        self
    }

    pub fn unaffected_by<T: Resource>(mut self) -> Self {
        self.adjustable.push(World::component_id::<T>);
        self
    }

    /// Swaps the shortcut's systems in, and returns the one that catches up.
    pub(super) fn apply(self, systems: &mut Systems) -> Option<Rule> {
        for (name, fast) in self.rules {
            let mut own = systems.rules.iter_mut().filter(|(_, rule)| !rule.origin.added);
            if let Some((_, plain)) = own.find(|(_, rule)| rule.name == name) {
                plain.system = fast.system;
            }
        }
        if let (Some(plain), Some(fast)) = (&mut systems.finish, self.finish) {
            plain.system = fast.system;
        }
        for fast in self.metrics {
            if let Some(plain) = systems.metrics.iter_mut().find(|plain| plain.field == fast.field)
            {
                *plain = fast;
            }
        }
        systems.rebuild.extend(self.rebuild);
        systems.encore = self.encore;
        self.catch_up
    }
}

/// What could notice a shortcut.
pub(super) struct Witnesses<'a> {
    pub world: &'a World,
    pub edits: &'a Edits,
    pub added: &'a [Footprint],
    pub needs: Needs,
    pub fastest_allowed: Tier,
}

/// The tier in use, and what ruled out the next faster one.
pub(super) struct Choice {
    pub tier: Tier,
    pub reason: Option<String>,
}

impl Witnesses<'_> {
    /// The first shortcut that nothing objects to.
    pub fn choose(&self, shortcuts: Vec<Shortcut>) -> (Choice, Option<Shortcut>) {
        let mut reason = None;
        for shortcut in shortcuts {
            match self.objection(&shortcut) {
                None => return (Choice { tier: shortcut.tier, reason }, Some(shortcut)),
                objection => reason = objection,
            }
        }
        (Choice { tier: Tier::Entities, reason }, None)
    }

    fn objection(&self, shortcut: &Shortcut) -> Option<String> {
        if shortcut.tier > self.fastest_allowed {
            return Some("faster tiers are switched off".to_owned());
        }
        if self.edits.alteration.is_some() {
            return self.edits.alteration.clone();
        }
        let is_adjustable =
            |id| shortcut.adjustable.iter().any(|id_in| id_in(self.world) == Some(id));
        if let Some(&id) = self.edits.changed_types.iter().find(|&&id| !is_adjustable(id)) {
            return Some(format!("`{}` was changed", type_name(self.world, id)));
        }
        if shortcut.tier < Tier::Planes {
            return self.added.iter().find_map(|system| {
                Some(format!("{} {}", subject(system), self.interference(system, shortcut)?))
            });
        }
        let added = self.added.first().map(|system| format!("{} was added", subject(system)));
        added
            .or_else(|| self.edits.model_types.as_ref().map(|_| "the model is extended".to_owned()))
            .or_else(|| self.needs.identities.map(|who| format!("{who} needs agents' ids")))
    }

    /// How an added system could notice or upset a shortcut that keeps the entities true.
    fn interference(&self, system: &Footprint, shortcut: &Shortcut) -> Option<String> {
        if system.access.is_exclusive() {
            return Some("takes the whole world".to_owned());
        }
        if system.structural {
            return Some("can spawn, despawn or insert".to_owned());
        }
        if system.origin.signature.watches_changes() && !shortcut.marks_changes {
            return Some("has a change filter".to_owned());
        }
        let name = |id| type_name(self.world, id);
        let mut own = self.edits.model_types.iter().flatten().copied();
        let mut stale = shortcut.stale.iter().filter_map(|id_in| id_in(self.world));
        let write = own.find(|&id| system.writes(id)).map(|id| format!("writes `{}`", name(id)));
        write.or_else(|| {
            stale.find(|&id| system.reads(id)).map(|id| format!("reads `{}`", name(id)))
        })
    }
}

fn subject(system: &Footprint) -> String {
    system.title().trim_start_matches("system ").to_owned()
}

pub(super) fn type_name(world: &World, id: ComponentId) -> String {
    world.components().get_name(id).map_or_else(String::new, |name| short_name(&name))
}
