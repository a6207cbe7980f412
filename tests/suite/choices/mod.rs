//! Games with choices: policies and best play.

mod examples;
mod mistakes;
mod random_games;
