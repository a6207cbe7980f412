//! What the engine and a system's loop over agents tell each other.

use std::sync::Mutex;

use bevy_ecs::component::ComponentId;

use crate::base::lock;

/// A parameter such as `Each`, whose loops the engine runs.
pub(crate) struct Loop {
    /// The hash of the system's name.
    pub stream: u64,
    /// The components in which it may leave a proposal, since a system after it carries that out.
    wishes: Mutex<Vec<ComponentId>>,
}

impl Loop {
    pub fn of_system(name: &str) -> Self {
        Self { stream: xxhash_rust::xxh3::xxh3_64(name.as_bytes()), wishes: Mutex::default() }
    }

    pub fn allow_proposals(&self, wish: ComponentId) {
        lock(&self.wishes).push(wish);
    }

    pub fn may_propose(&self, wish: ComponentId) -> bool {
        lock(&self.wishes).contains(&wish)
    }
}
