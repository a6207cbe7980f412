//! Files to text and tables.
//!
//! Start at `files.rs`, which reads each input once. `decode.rs` makes its bytes the `Text` of
//! `text.rs`, whose errors point at a line.

mod decode;
mod files;
mod magic;
mod table;
mod text;
mod unpack;

pub(crate) use self::decode::Declared;
pub use self::files::InputPath;
pub(crate) use self::files::{Inputs, unreadable};
pub(crate) use self::magic::CHECKPOINT_MAGIC;
pub(crate) use self::table::{Row, Separator};
pub use self::text::{Line, Text};
