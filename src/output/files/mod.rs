//! Files that appear whole or not at all. Start at `file.rs`. `paths.rs` finds out what a path names,
//! and `replacement.rs` puts new content in its place.

pub(super) mod file;
pub(super) mod paths;
pub(super) mod replacement;
