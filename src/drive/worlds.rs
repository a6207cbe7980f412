//! Worlds that threads borrow and give back, so that each is built only once.

use std::sync::{Mutex, PoisonError};

use crate::engine::Simulation;

#[derive(Default)]
pub(super) struct Worlds(Mutex<Vec<Simulation>>);

impl Worlds {
    pub fn take(&self) -> Option<Simulation> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).pop()
    }

    pub fn give_back(&self, simulation: impl Into<Option<Simulation>>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend(simulation.into());
    }
}
