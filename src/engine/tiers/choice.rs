//! Chooses the fastest way to run a model that nothing can tell from the plain one.

use super::edits::Edits;
use super::shortcut::Shortcut;
use super::tier::Tier;
use crate::engine::Needs;
use crate::engine::run::names::type_name;
use crate::engine::run::rule::Footprint;
use bevy_ecs::prelude::*;

/// What could notice a shortcut.
pub(crate) struct TierChooser<'a> {
    pub world: &'a World,
    pub edits: &'a Edits,
    pub added: &'a [Footprint],
    pub needs: Needs,
    pub fastest_allowed: Tier,
}

/// The tier in use, and what ruled out the next faster one.
pub(crate) struct Choice {
    pub tier: Tier,
    pub reason: Option<String>,
}

impl TierChooser<'_> {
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
