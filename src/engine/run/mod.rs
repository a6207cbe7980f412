//! A simulation, from its assembly to its result.
//!
//! | File | Its job |
//! |---|---|
//! | `simulation.rs` | The world, its rules and its progress. Start here. |
//! | `building.rs`, `assembly.rs` | Have a plan filled in, and turn it into a simulation |
//! | `mistakes.rs`, `checks.rs` | Refuse mistakes before any system runs, and as they run |
//! | `stepping.rs` | Runs a round |
//! | `results.rs`, `rows.rs` | Read the result, metrics, views and the table of agents |
//! | `search.rs`, `other_chance.rs` | Serve exact mode, best play and samples |
//! | `restore/` | Saves and restores the state |

mod assembly;
mod building;
mod checks;
mod mistakes;
mod other_chance;
pub(super) mod restore;
mod results;
mod rows;
mod search;
pub(super) mod simulation;
mod stepping;
