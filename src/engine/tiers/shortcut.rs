//! Systems that stand in for a model's own.

use super::tier::Tier;
use crate::base::Error;
use crate::engine::report::readout::Readout;
use crate::engine::run::rule::Rule;
use crate::engine::run::systems::{RepeatFlag, Systems};
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;

type TypeLookup = fn(&World) -> Option<ComponentId>;

/// Systems that stand in for a model's own on a faster tier. They keep the names of those.
pub(crate) struct Shortcut {
    pub(super) tier: Tier,
    rules: Vec<(&'static str, Rule)>,
    finish: Option<Rule<bool>>,
    metrics: Vec<Readout>,
    rebuild: Vec<Rule>,
    catch_up: Option<Rule>,
    repeat: Option<RepeatFlag>,
    /// Types that are not kept true during a round.
    pub(super) stale: Vec<TypeLookup>,
    /// Resources that an extension may change in the plan.
    pub(super) adjustable: Vec<TypeLookup>,
    /// Whether Bevy's change detection sees what it would of the plain rules.
    pub(super) marks_changes: bool,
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
            repeat: None,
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
    pub fn in_parts(mut self, repeat: RepeatFlag) -> Self {
        self.repeat = Some(repeat);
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
    pub(crate) fn apply(self, systems: &mut Systems) -> Result<Option<Rule>, Error> {
        let missing = |name: &str| {
            Error::run(format!(
                "the {} tier stands in for `{name}`, which is not there",
                self.tier.name()
            ))
        };
        for (name, fast) in self.rules {
            let mut own = systems.rules.iter_mut().map(|(_, rule)| rule);
            let plain = own.find(|rule| !rule.origin.added && rule.name == name);
            plain.ok_or_else(|| missing(name))?.system = fast.system;
        }
        if let Some(fast) = self.finish {
            systems.finish.as_mut().ok_or_else(|| missing(&fast.name))?.system = fast.system;
        }
        for fast in self.metrics {
            let plain = systems.metrics.iter_mut().find(|plain| plain.field == fast.field);
            let plain = plain.ok_or_else(|| missing(fast.field.as_deref().unwrap_or_default()))?;
            *plain = fast;
        }
        systems.rebuild.extend(self.rebuild);
        systems.repeat = self.repeat;
        Ok(self.catch_up)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_matches_no_system_is_an_error() {
        let shortcut = Shortcut::new(Tier::Shared).instead_of("propse", || ());
        let error = shortcut.apply(&mut Systems::default()).err().unwrap();
        assert!(error.message().contains("`propse`"));
    }
}
