//! Worlds that threads borrow and give back, so that each is built only once.

use std::sync::Mutex;

use crate::base::lock;
use crate::engine::Simulation;

#[derive(Default)]
pub(super) struct Worlds(Mutex<Vec<Simulation>>);

impl Worlds {
    pub fn take(&self) -> Option<Simulation> {
        lock(&self.0).pop()
    }

    pub fn give_back(&self, simulation: impl Into<Option<Simulation>>) {
        lock(&self.0).extend(simulation.into());
    }
}
