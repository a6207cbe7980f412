//! A peek is a system's look at something that a snapshot does not hold. No type shows a peek, so each is
//! noted as it happens.

use std::cell::Cell;

use bevy_ecs::change_detection;

/// What a system has looked at. Each variant is a bit of [`Peeks`].
#[derive(Clone, Copy)]
pub(crate) enum Peek {
    Changes = 1,
    StoredOrder = 2,
    /// One of the engine's own scratch counts, which only matters after the round.
    Scratch = 4,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Peeks(u8);

thread_local! {
    static NOTED: Cell<Peeks> = const { Cell::new(Peeks(0)) };
}

impl Peeks {
    /// Does `work`, and returns its peeks too. A thread that waits within one system may run another
    /// simulation's, so what was noted before is put back.
    #[inline(always)]
    pub fn during<T>(work: impl FnOnce() -> T) -> (T, Self) {
        let earlier = NOTED.take();
        let output = work();
        (output, NOTED.replace(earlier))
    }

    /// Counts these peeks as this thread's.
    #[inline]
    pub fn note(self) {
        NOTED.set(NOTED.get().and(self));
    }

    #[inline]
    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub fn has(self, peek: Peek) -> bool {
        self.0 & peek as u8 != 0
    }
}

impl Peek {
    #[inline]
    pub fn note(self) {
        Peeks(self as u8).note();
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Self::Changes => "tell it of a change by a message or a scratch type",
            Self::Scratch => {
                "read it only in a metric, or copy it into the state in `Stage::Observe`"
            }
            Self::StoredOrder => "loop with `iter` or `iter_mut`, and take pairs in nested loops",
        }
    }

    /// The rest of a sentence that starts with the system.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Changes => "asks what has changed since it last ran",
            Self::Scratch => {
                "reads `Moved` or `Lost` after the round, when that scratch type is back at 0"
            }
            Self::StoredOrder => "can see the order in which agents are stored",
        }
    }
}

/// Bevy's [`DetectChanges`](change_detection::DetectChanges). A snapshot does not hold the answers,
/// so a system that asks counts as keeping state.
pub trait DetectChanges {
    /// Whether the value has been added since the system last ran.
    fn is_added(&self) -> bool;

    /// Whether it has been added or written since then.
    fn is_changed(&self) -> bool;
}

impl<T: change_detection::DetectChanges> DetectChanges for T {
    #[inline]
    fn is_added(&self) -> bool {
        Peek::Changes.note();
        change_detection::DetectChanges::is_added(self)
    }

    #[inline]
    fn is_changed(&self) -> bool {
        Peek::Changes.note();
        change_detection::DetectChanges::is_changed(self)
    }
}
