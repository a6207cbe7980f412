//! What the engine and a system's loop over agents tell each other.

use std::sync::Mutex;

use bevy_ecs::component::ComponentId;

use crate::base::lock;

/// A parameter such as `Each`, whose loops the engine runs.
pub(crate) struct Loop {
    /// The hash of the system's name.
    pub stream: u64,
    /// What it hands to a rule to write: of the agent's own components, and of others'.
    pub written: [Vec<ComponentId>; 2],
    /// The components in which it may leave a proposal, since a system after it carries that out.
    proposals: Mutex<Vec<ComponentId>>,
}

impl Loop {
    /// How many queries it counts as: of own components, of others', and of places.
    pub const QUERIES: usize = 3;

    pub fn new(system: &str, written: [Vec<ComponentId>; 2]) -> Self {
        let stream = xxhash_rust::xxh3::xxh3_64(system.as_bytes());
        Self { stream, written, proposals: Mutex::default() }
    }

    pub fn allow_proposals(&self, proposal: ComponentId) {
        lock(&self.proposals).push(proposal);
    }

    pub fn may_propose(&self, proposal: ComponentId) -> bool {
        lock(&self.proposals).contains(&proposal)
    }
}
