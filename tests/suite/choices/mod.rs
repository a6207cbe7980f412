//! Games with choices: policies and best play.

mod examples;
mod mistakes;
mod on_a_grid;
mod random_games;
mod replies;
