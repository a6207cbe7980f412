//! The id of an agent, which means the same in every run.

use std::fmt;

use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

/// An agent's number, counted from 0 in order of birth and never reused.
///
/// `Entity` values change with checkpoints, so remember another agent by this.
#[derive(
    Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[component(immutable)]
pub struct AgentId(pub(crate) u32);

impl AgentId {
    /// The number.
    #[inline]
    pub fn get(self) -> u64 {
        self.0.into()
    }
}

impl fmt::Display for AgentId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
