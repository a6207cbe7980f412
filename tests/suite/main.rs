//! Every integration test, in one binary so that it is linked once.

mod changes;
mod choices;
mod cli;
mod conformance;
mod crossed;
mod dice;
mod each;
mod elves;
mod evacuation;
mod examples;
mod experiments;
mod extending;
#[cfg(unix)]
mod fuzz;
mod grid;
mod hangman;
mod ladders;
mod lattices;
mod layers;
mod masks;
mod networks;
mod odds;
mod pictures;
mod released;
mod space;
mod support;
mod terrain;
mod watch;
