//! Bytes to text, and errors that point at a line.

mod decode;
mod error;
mod files;
mod memory;
mod notes;
mod suggest;
mod text;

pub use error::{Error, ErrorKind};
pub use files::InputPath;
pub(crate) use files::{Inputs, unreadable};
pub(crate) use memory::{has_room_for, has_room_to_double};
pub use notes::Notes;
pub(crate) use suggest::{did_you_mean, listed};
pub use text::{Line, Text};
