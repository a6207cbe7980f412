//! The line between a driver and whoever is waiting for it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

/// Lets another thread see how far a driver has got, and ask it to stop.
#[derive(Default)]
pub(crate) struct Control {
    pub stop: Arc<AtomicBool>,
    done: AtomicU64,
    /// How much there is to do, once a driver that has to look first has found out.
    total: AtomicU64,
}

impl Control {
    /// A control for a part of the work: it stops with this one, but counts apart.
    pub fn inner(&self) -> Self {
        Self { stop: self.stop.clone(), ..Self::default() }
    }

    pub fn set_total(&self, total: u64) {
        self.total.store(total, Relaxed);
    }

    pub fn total(&self) -> u64 {
        self.total.load(Relaxed)
    }

    #[inline]
    pub fn should_stop(&self) -> bool {
        self.stop.load(Relaxed)
    }

    #[inline]
    pub fn set_done(&self, done: u64) {
        self.done.store(done, Relaxed);
    }

    pub fn add_done(&self, more: u64) {
        self.done.fetch_add(more, Relaxed);
    }

    pub fn done(&self) -> u64 {
        self.done.load(Relaxed)
    }
}
