//! Progress reports from a driver, and requests to it to stop or to save.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};

use crate::base::{Error, lock};

/// Lets another thread see how far a driver has got, and ask it to stop.
#[derive(Default)]
pub(crate) struct Control {
    pub stop: Arc<AtomicBool>,
    /// Asks a single run to save its checkpoint and go on.
    pub save: Arc<AtomicBool>,
    pub forced_exit: Arc<ForcedExit>,
    done: AtomicU64,
    /// How much there is to do, once a driver that has to look first has found out.
    total: AtomicU64,
}

type Save = Box<dyn FnOnce() -> Result<(), Error> + Send>;

/// Whether the process may be ended under a driver that is slow to stop, as it is while a model
/// prepares. At first it may.
#[derive(Default)]
pub(crate) struct ForcedExit(Mutex<Permission>);

#[derive(Default)]
enum Permission {
    #[default]
    Allowed,
    AfterSaving(Save),
    Forbidden,
}

impl ForcedExit {
    pub fn allow(&self) {
        *lock(&self.0) = Permission::Allowed;
    }

    pub fn allow_after(&self, save: impl FnOnce() -> Result<(), Error> + Send + 'static) {
        *lock(&self.0) = Permission::AfterSaving(Box::new(save));
    }

    /// Waits for the end of the process if that has begun.
    pub fn forbid(&self) {
        *lock(&self.0) = Permission::Forbidden;
    }

    /// Saves what has to be saved, and tells `end` how that went. The permission holds until it returns.
    pub fn end_if_allowed(&self, end: impl FnOnce(Result<(), Error>)) {
        let mut permission = lock(&self.0);
        match std::mem::replace(&mut *permission, Permission::Forbidden) {
            Permission::Allowed => end(Ok(())),
            Permission::AfterSaving(save) => end(save()),
            Permission::Forbidden => {}
        }
    }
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

    /// Whether a save has been asked for since this last said so.
    #[inline]
    pub fn should_save(&self) -> bool {
        self.save.load(Relaxed) && self.save.swap(false, Relaxed)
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
