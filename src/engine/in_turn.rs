//! Agents one at a time, in an order that is the same in every run.

use bevy_ecs::prelude::*;
use bevy_ecs::query::{IterQueryData, QueryFilter, ROQueryItem};
use bevy_ecs::system::SystemParam;

use super::{AgentId, Draws};

/// A system parameter like `Query<D, F>`, for rules in which it matters who goes first.
///
/// A query's own order changes with despawns and checkpoints, so shuffling that would not give the
/// same bytes every time.
#[derive(SystemParam)]
pub struct InTurn<'w, 's, D: IterQueryData + 'static, F: QueryFilter + 'static = ()> {
    agents: Query<'w, 's, (&'static AgentId, D), F>,
}

fn shuffle<'a, T>(
    agents: impl Iterator<Item = (&'a AgentId, T)>,
    draws: &mut Draws,
) -> Vec<(AgentId, T)> {
    let mut all = Vec::with_capacity(agents.size_hint().0);
    agents.for_each(|(&id, item)| all.push((id, item)));
    // The order is often nearly right already, which this sort is quick to see.
    all.sort_by_key(|&(id, _)| id);
    draws.shuffle(&mut all);
    all
}

impl<'s, D: IterQueryData, F: QueryFilter> InTurn<'_, 's, D, F> {
    /// Every agent, in a random order.
    pub fn shuffled<'a>(
        &'a self,
        draws: &mut Draws,
    ) -> impl Iterator<Item = ROQueryItem<'a, 's, D>> + use<'a, 's, D, F> {
        shuffle(self.agents.iter(), draws).into_iter().map(|(_, item)| item)
    }

    /// The same, to change.
    pub fn shuffled_mut<'a>(
        &'a mut self,
        draws: &mut Draws,
    ) -> impl Iterator<Item = D::Item<'a, 's>> + use<'a, 's, D, F> {
        shuffle(self.agents.iter_mut(), draws).into_iter().map(|(_, item)| item)
    }
}
