//! Chooses the fastest way to run a model that nothing can tell from the plain one.

use bevy_ecs::prelude::*;

use crate::engine::basics::names::type_name;
use crate::engine::footprints::plan::Footprints;
use crate::engine::tiers::edits::Edits;
use crate::engine::tiers::tier::TierChoice;
use crate::engine::{Footprint, Needs, RunSpec, Shortcut, Tier};

/// All that could notice a shortcut.
pub(crate) struct Survey<'a> {
    pub world: &'a World,
    pub edits: &'a Edits,
    pub systems: &'a Footprints,
    pub needs: Needs,
    pub spec: &'a RunSpec,
}

/// Makes a tier's shortcut, or says what rules it out. `None` if the model has no use for it.
pub(crate) type Offer = fn(&Survey, Tier) -> Option<Result<Shortcut, String>>;

impl Survey<'_> {
    /// The first offer that nothing objects to.
    pub fn choose(&self, offers: &[(Tier, Offer)]) -> (TierChoice, Shortcut) {
        let mut reason = None;
        for &(tier, offer) in offers {
            reason = match offer(self, tier) {
                None => continue,
                Some(_) if tier > self.spec.fastest_tier => {
                    Some("faster tiers are switched off".to_owned())
                }
                Some(Ok(shortcut)) => return (TierChoice { tier, reason }, shortcut),
                Some(Err(objection)) => Some(objection),
            };
        }
        (TierChoice { tier: Tier::Entities, reason }, Shortcut::default())
    }

    /// Where the model itself has put this function in the round.
    pub fn place_of<M>(&self, function: impl IntoSystem<(), (), M> + Copy) -> Option<usize> {
        let mut origins = self.systems.round.iter().map(|system| system.origin);
        origins.position(|origin| !origin.is_added() && origin.is(function))
    }

    pub fn reads<T: Component>(&self, system: &Footprint) -> bool {
        self.world.component_id::<T>().is_some_and(|id| system.reads(id))
    }

    pub fn writes<T: Component>(&self, system: &Footprint) -> bool {
        self.world.component_id::<T>().is_some_and(|id| system.writes(id))
    }

    /// How extensions could upset a shortcut that relies on the model's own rules alone changing its
    /// types, and that marks no change. They may change the resource `Adjustable` in the plan.
    pub fn interference<Adjustable: Resource>(&self) -> Option<String> {
        let name = |id| type_name(self.world, id);
        let adjustable = self.world.component_id::<Adjustable>();
        let changed = self.edits.changed_types.iter().find(|&&id| Some(id) != adjustable);
        let edit = self
            .edits
            .alteration
            .clone()
            .or(changed.map(|&id| format!("`{}` was changed", name(id))));
        let mut added = self.systems.all().filter(|system| system.origin.is_added());
        edit.or_else(|| {
            added.find_map(|system| {
                let mut model_types = self.edits.model_types.iter().flatten().copied();
                let problem = if system.is_exclusive() {
                    "takes the whole world".to_owned()
                } else if system.is_structural {
                    "can spawn, despawn or insert".to_owned()
                } else if system.has_change_filter() {
                    "has a change filter".to_owned()
                } else {
                    format!("writes `{}`", name(model_types.find(|&id| system.writes(id))?))
                };
                Some(format!("{} {problem}", system.subject()))
            })
        })
    }
}
