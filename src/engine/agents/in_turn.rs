//! Agents one at a time, in an order that is the same in every run.

use bevy_ecs::query::{IterQueryData, QueryFilter, ROQueryItem};
use bevy_ecs::system::SystemParam;

use super::sort::sort_by_id;
use crate::engine::{AgentId, Draws, Query};

/// A system parameter like `Query<D, F>`, whose agents come in a random order.
///
/// ```
/// use spinney::prelude::*;
///
/// fn first_come(mut players: InTurn<&mut models::dice::Score>, chance: Res<Chance>) {
///     for (mut score, prize) in players.shuffled_mut(&mut chance.shared("queue")).zip([3, 1]) {
///         score.0 += prize;
///     }
/// }
/// # let registry = models::builtin().extend("dice", |plan| _ = plan.add(Stage::Move, first_come));
/// # spinney::run(&Scenario::open(&registry, "dice", &["rounds=2"])?)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(SystemParam)]
pub struct InTurn<'w, 's, D: IterQueryData + 'static, F: QueryFilter + 'static = ()> {
    agents: Query<'w, 's, (&'static AgentId, D), F>,
}

fn shuffle<'a, T, I: Iterator<Item = (&'a AgentId, T)>>(
    agents: I,
    draws: &mut Draws,
) -> impl Iterator<Item = T> + use<'a, T, I> {
    // The items stay where they are. What is sorted and shuffled is each id beside its item's place.
    let mut items = Vec::with_capacity(agents.size_hint().0);
    let mut turns = Vec::with_capacity(agents.size_hint().0);
    agents.for_each(|(id, item)| {
        turns.push(id.get() << 32 | items.len() as u64);
        items.push(Some(item));
    });
    sort_by_id(&mut turns);
    draws.shuffle(&mut turns);
    turns.into_iter().filter_map(move |turn| items[turn as u32 as usize].take())
}

impl<'s, D: IterQueryData, F: QueryFilter> InTurn<'_, 's, D, F> {
    /// Every agent, in a random order.
    pub fn shuffled<'a>(
        &'a self,
        draws: &mut Draws,
    ) -> impl Iterator<Item = ROQueryItem<'a, 's, D>> + use<'a, 's, D, F> {
        shuffle(self.agents.in_any_order().iter(), draws)
    }

    /// Every agent, in a random order, to change.
    pub fn shuffled_mut<'a>(
        &'a mut self,
        draws: &mut Draws,
    ) -> impl Iterator<Item = D::Item<'a, 's>> + use<'a, 's, D, F> {
        shuffle(self.agents.in_any_order_mut().iter_mut(), draws)
    }
}
