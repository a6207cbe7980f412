//! What every other folder needs, and that knows nothing of simulations. Start at `error.rs`.

mod bits;
mod cache;
mod double_double;
mod error;
mod escapes;
mod inlining;
mod key_table;
mod lock;
mod memory;
mod notes;
mod probe_table;
mod suggest;
mod threads;

pub(crate) use self::bits::set_bits;
pub(crate) use self::cache::Cache;
pub(crate) use self::double_double::DoubleDouble;
pub(crate) use self::error::TextLocation;
pub use self::error::{Error, ErrorKind};
pub(crate) use self::escapes::{plain, plain_json};
pub(crate) use self::inlining::SeenLate;
pub(crate) use self::key_table::{Fingerprint, KeyTable};
pub(crate) use self::lock::{inside, lock};
#[cfg(feature = "cli")]
pub(crate) use self::memory::keep_freed_memory;
pub(crate) use self::memory::{ask_for_huge_pages, has_room_for, has_room_to_double, prefetch};
pub use self::notes::Notes;
pub(crate) use self::probe_table::{ProbeTable, Slot};
pub(crate) use self::suggest::{did_you_mean, listed};
pub use self::threads::thread_pool;
