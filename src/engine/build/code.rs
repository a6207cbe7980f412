//! Tells one version of a user's rules from another, so that stored work is never a mix of both.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

/// Whose code a model is.
#[derive(Clone)]
pub(crate) enum Code {
    /// Spinney's own, with no extension. Its tests hold it to the same results in every release.
    BuiltIn,
    /// Some of it is the user's, and is compiled into the running program.
    Program,
    /// Some of it is the user's, and this gives its fingerprint.
    Fingerprinted(Arc<dyn Fn() -> u64 + Send + Sync>),
}

/// A program that cannot be read gets a number that no stored work has.
static PROGRAM: LazyLock<u64> =
    LazyLock::new(|| match std::env::current_exe().and_then(std::fs::read) {
        Ok(bytes) => xxhash_rust::xxh3::xxh3_64(&bytes),
        Err(_) => RandomState::new().hash_one(std::process::id()),
    });

impl Code {
    pub fn is_built_in(&self) -> bool {
        matches!(self, Self::BuiltIn)
    }

    /// A number that changes with any edit to the user's code, or `None` if there is no such code.
    pub fn fingerprint(&self) -> Option<u64> {
        match self {
            Self::BuiltIn => None,
            Self::Program => Some(*PROGRAM),
            Self::Fingerprinted(fingerprint) => Some(fingerprint()),
        }
    }
}
