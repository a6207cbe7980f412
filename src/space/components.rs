//! What an agent in continuous space is made of.

use bevy_ecs::prelude::*;
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::points::leave_space;
use crate::base::Error;
use crate::engine::fail;

/// Where an agent is, and the way that it faces.
///
/// It cannot be made or changed directly, which is what keeps neighbour queries true. Write a
/// [`Course`], or use [`Space`](crate::space::Space).
#[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
#[component(on_remove = leave_space)]
#[require(Course)]
pub struct Point {
    pub(super) place: DVec2,
    pub(super) heading: DVec2,
}

impl Point {
    /// The place.
    #[inline]
    pub fn place(&self) -> DVec2 {
        self.place
    }

    /// The heading, which pictures show. It may have any length, so it can serve as a velocity.
    #[inline]
    pub fn heading(&self) -> DVec2 {
        self.heading
    }
}

/// Fails the running system unless a place or a heading is finite.
#[inline]
pub(crate) fn finite(vector: DVec2, what: &str) -> DVec2 {
    #[cold]
    fn refuse(DVec2 { x, y }: DVec2, what: &str) -> ! {
        fail(Error::run(format!("it gave ({x}, {y}) as a {what}")).help(
            "look for a division by 0; `normalize_or_zero` is safe on a vector with no length",
        ))
    }
    if vector.is_finite() { vector } else { refuse(vector, what) }
}

/// Where an agent will be, and how it will face, once [`move_points`](crate::space::move_points)
/// has run. Each round starts with none. A vector that is not finite fails the system that gave it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Course {
    pub(crate) place: Option<DVec2>,
    pub(crate) heading: Option<DVec2>,
}

impl Course {
    /// No move and no turn.
    pub const NONE: Self = Self { place: None, heading: None };

    /// A move to any place.
    #[inline]
    pub fn to(place: DVec2) -> Self {
        Self { place: Some(finite(place, "place")), heading: None }
    }

    /// Adds a turn to this course.
    #[inline]
    #[must_use]
    pub fn facing(self, heading: DVec2) -> Self {
        Self { heading: Some(finite(heading, "heading")), ..self }
    }

    /// The place proposed, if any.
    #[inline]
    pub fn target(self) -> Option<DVec2> {
        self.place
    }

    /// Stays put after all, and does not turn.
    #[inline]
    pub fn withdraw(&mut self) {
        *self = Self::NONE;
    }
}
