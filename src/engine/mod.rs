//! Stages and rules, models and their registry, agents, chance and registered state.

mod agent;
mod backend;
mod chance;
mod model;
mod outcome;
mod plan;
mod readout;
mod recipe;
mod rule;
mod simulation;
mod stage;
mod state;
mod tier;
mod timers;
mod view;

pub(crate) use agent::MOST_AGENTS;
pub(crate) use agent::spawn_agents;
pub use agent::{AgentId, Agents};
pub use backend::Backend;
pub use chance::{Chance, Draws};
pub use model::{Model, Registry};
pub(crate) use model::{ModelEntry, schema_of};
pub use outcome::{Fields, Mode, Outcome, Report};
pub use plan::Plan;
pub(crate) use recipe::{Needs, Recipe};
pub(crate) use rule::abandon;
pub use simulation::{Round, Simulation};
pub use stage::Stage;
pub(crate) use tier::Shortcut;
pub use tier::Tier;
pub(crate) use timers::{Durations, Stopwatch, Timings, TracedRound};
pub use view::View;
