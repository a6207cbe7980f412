//! Worlds that threads borrow and give back, so that each is built only once.

use std::sync::Mutex;

use crate::base::lock;

pub(super) struct Worlds<World>(Mutex<Vec<World>>);

impl<World> Worlds<World> {
    pub fn of(first: World) -> Self {
        Self(vec![first].into())
    }

    pub fn take(&self) -> Option<World> {
        lock(&self.0).pop()
    }

    pub fn give_back(&self, world: World) {
        lock(&self.0).push(world);
    }
}
