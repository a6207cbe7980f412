//! The number of the round.

use bevy_ecs::prelude::*;

use super::failure::fail;
use crate::base::Error;

/// The number of the round being run: 1 for the first, and 0 during set-up.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Round(pub(in crate::engine) u64);

impl Round {
    /// What exact mode shows to rules that do not declare that they read the round, since it takes
    /// such rules to do the same in every round.
    pub(in crate::engine) const WITHHELD: Self = Self(u64::MAX);

    /// The key of the error that a look at a withheld round gives.
    pub(crate) const READ_UNDECLARED: &str = "spinney.round";

    /// The number.
    #[inline]
    pub fn get(self) -> u64 {
        if self == Self::WITHHELD {
            fail(Error::run("it reads `Round` without taking it").about(Self::READ_UNDECLARED));
        }
        self.0
    }
}
