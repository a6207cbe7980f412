//! The binary, as a user runs it.

mod commands;
mod maps;
mod scenarios;
mod word_lists;
