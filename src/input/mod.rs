//! Files to text and tables.
//!
//! Start at `files.rs`, which reads each input once. `path.rs` has the keys that say how. `decode.rs`
//! makes its bytes the `Text` of `text.rs`, whose errors point at a line, and `table/` finds the rows
//! and columns in that.

mod decode;
mod files;
mod magic;
mod path;
mod reading;
mod table;
mod text;
mod unpack;

pub(crate) use self::files::{Converter, Inputs, unreadable};
pub(crate) use self::magic::CHECKPOINT_MAGIC;
pub use self::path::InputPath;
pub(crate) use self::path::{Column, Repeats, Weight};
pub(crate) use self::reading::{Form, Reading};
pub(crate) use self::table::{Expected, Row, Separator, Table, first_lines, is_missing, is_number};
pub(crate) use self::text::MOST_TITLES;
pub use self::text::{Line, Text};
pub(crate) use self::unpack::check_room;
