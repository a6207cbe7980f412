//! Locking that outlasts a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic in a user's system becomes an error, so it must not spoil the locks that were held.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gets at the value in a mutex that nothing else can reach, with no lock and even after a panic.
#[inline]
pub(crate) fn inside<T>(mutex: &mut Mutex<T>) -> &mut T {
    mutex.get_mut().unwrap_or_else(PoisonError::into_inner)
}
