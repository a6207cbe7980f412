//! The binary, as a user runs it.

mod commands;
#[cfg(target_os = "linux")]
mod limits;
mod maps;
mod plans;
mod scenarios;
mod word_lists;
