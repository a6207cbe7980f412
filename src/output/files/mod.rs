//! Files that appear whole or not at all. Start at `file.rs`.

pub(super) mod file;
pub(super) mod replacement;
