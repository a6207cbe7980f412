//! A sum that the rules add to, for best play to seek.

use bevy_ecs::prelude::*;

use super::tally::Counts;

/// What the rounds have earned or cost. Take it as `ResMut<Reward>`, and name it with
/// [`Plan::maximise`](crate::Plan::maximise) or [`Plan::minimise`](crate::Plan::minimise).
///
/// Like a [`Tally`](crate::Tally), it is outside the state, so equal positions stay one state. A run
/// reports its sum under that name, and a sample or exact mode its mean. No result or tally may have the
/// same name.
#[derive(Resource)]
pub struct Reward(pub(in crate::engine) Counts);

impl Reward {
    /// Adds to the sum.
    #[inline]
    pub fn add(&mut self, amount: i32) {
        self.0.add(usize::from(amount < 0), amount.unsigned_abs().into());
    }
}
