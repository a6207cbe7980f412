//! How a plan says which types are state.

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::plan::Latest;
use crate::engine::{ParameterList, Plan};

/// # Registered state
///
/// Register each component on an agent, and each resource that a system writes, in one of these
/// four ways. A plain run needs none of it but `scratch`.
impl Plan {
    /// `T` lasts from round to round, and is saved. Insert a resource with [`Self::insert`] too.
    pub fn state<T>(&mut self) -> &mut Self
    where
        T: Component<Mutability = Mutable> + Serialize + DeserializeOwned,
    {
        self.state.add_state::<T>(&mut self.world);
        self
    }

    /// `T` lives within a round, and goes back to its default when the round ends.
    pub fn scratch<T: Component<Mutability = Mutable> + Default>(&mut self) -> &mut Self {
        self.state.add_scratch::<T>(&mut self.world);
        self
    }

    /// `T` follows from the state. `rebuild` works it out after set-up and after each restore.
    #[track_caller]
    pub fn derived<T: Component, M: ParameterList>(
        &mut self,
        rebuild: impl IntoSystem<(), (), M>,
    ) -> &mut Self {
        self.systems.rebuild.push(self.rule(rebuild));
        self.latest = Some(Latest::Rebuild);
        self.state.add_unsaved::<T>(&mut self.world);
        self
    }

    /// `T` is neither saved nor reset: it is a buffer that each use fills anew, or it is rebuilt
    /// along with a derived type. [`conformance::check`](crate::conformance::check) tests that.
    pub fn unsaved<T: Component>(&mut self) -> &mut Self {
        self.state.add_buffer::<T>(&mut self.world);
        self
    }

    /// Has `register` add types that the engine keeps true itself, such as the board: nothing in
    /// them depends on an earlier run, or on anything but the state.
    pub(crate) fn bookkeeping(
        &mut self,
        register: impl FnOnce(&mut Self) -> &mut Self,
    ) -> &mut Self {
        let types = self.state.count();
        let rebuilds = self.systems.rebuild.len();
        register(self);
        self.state.mark_as_bookkeeping(types);
        self.systems.rebuild[rebuilds..]
            .iter_mut()
            .for_each(|rule| rule.origin.is_bookkeeping = true);
        self
    }
}
