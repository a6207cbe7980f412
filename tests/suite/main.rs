//! Every integration test, in one binary so that it is linked once.

mod cli;
mod elves;
mod grid;
mod support;
