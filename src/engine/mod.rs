//! What a model is, and how a round runs. Start at `build/plan.rs`, then `run/simulation.rs`.
//!
//! Each room uses only those above it here.
//!
//! | Room | Its job |
//! |---|---|
//! | `basics/` | Stages, the round, ids, names, failures and back ends |
//! | `report/` | Outcomes, fields, tallies and views |
//! | `footprints/` | What each system can do |
//! | `chance/` | Draws and choices, and their enumeration in exact mode |
//! | `agents/` | Births, deaths, queries and turns |
//! | `state/` | Registered types, and their bytes |
//! | `systems/` | Named systems, and the loop over them |
//! | `tiers/` | Faster ways to run the same rules |
//! | `profile/` | Timers and their timings |
//! | `build/` | Models, their registry, and the plan that they fill in |
//! | `run/` | The simulation: assembling, stepping, reading and restoring it |

mod agents;
mod basics;
mod build;
mod chance;
mod footprints;
mod profile;
mod report;
mod run;
mod state;
mod systems;
mod tiers;

pub use self::agents::births::Agents;
pub(crate) use self::agents::births::{AlreadyLeft, Turnover};
pub(crate) use self::agents::dead::Dead;
pub(crate) use self::agents::ids::{
    MOST_AGENTS, UnspawnedAgents, check_room_for_agents, is_being_undone, spawn_agents, take_ids,
};
pub use self::agents::in_parallel::InParallel;
pub use self::agents::in_turn::InTurn;
pub use self::agents::query::Query;
pub use self::agents::query_iter::QueryIter;
pub(crate) use self::agents::recycling::{Recycling, Toll};
pub use self::agents::roster::Roster;
pub(crate) use self::agents::sort::sort_by_id;
pub use self::basics::agent_id::AgentId;
pub use self::basics::backend::Backend;
pub(crate) use self::basics::backend::{Instructions, on_backend};
pub(crate) use self::basics::failure::{catch_failure, fail};
pub(crate) use self::basics::names::short_name;
pub use self::basics::round::Round;
pub use self::basics::stage::Stage;
pub(crate) use self::build::changes::{Change, Changes};
pub use self::build::declarations::Declaration;
pub(crate) use self::build::model::{DEFAULT_ROUNDS, ModelEntry, schema_of};
pub use self::build::model::{Model, Registry};
pub(crate) use self::build::movers::too_late_to_propose;
pub use self::build::parameters::Parameters;
pub use self::build::plan::Plan;
pub(crate) use self::build::plan::SharedAxes;
pub(crate) use self::build::run_spec::{Needs, RunSpec};
pub(crate) use self::build::survey::Survey;
pub(crate) use self::chance::best_options::BestOptions;
pub(crate) use self::chance::choices::Words;
pub use self::chance::draws::Draws;
pub(crate) use self::chance::draws::PlacedDraws;
pub(crate) use self::chance::enumerator::{Enumerator, Event, Kept};
pub(crate) use self::chance::hash::RunKey;
pub(crate) use self::chance::loops::LoopDraws;
pub(crate) use self::chance::markov::{Distribution, Stepper, Visits, expected_visits};
pub(crate) use self::chance::odds::{ByField, GameInfo, Limits, Odds, WINNER};
pub(crate) use self::chance::outcomes::Likelihood;
pub(crate) use self::chance::policies::{Aim, LastSearch, Policy};
pub(crate) use self::chance::race::Chain;
pub use self::chance::race::TurnEnd;
pub(crate) use self::chance::recording::{RecordedDraw, Recording};
pub use self::chance::streams::Chance;
pub(crate) use self::footprints::declared::{Buffer, Declared, Later};
pub(crate) use self::footprints::loops::Loop;
pub use self::footprints::outline::ParameterList;
pub use self::footprints::peeks::DetectChanges;
pub(crate) use self::footprints::peeks::{Peek, Peeks};
pub use self::footprints::stand_ins::{MessageMutator, MessageReader, Single};
pub(crate) use self::footprints::system::Footprint;
pub use self::profile::timings::SearchProfile;
pub(crate) use self::profile::timings::{Durations, Timings, TimingsSink, TracedRound, WorkAhead};
pub(crate) use self::report::flat::{flatten, numeric};
pub(crate) use self::report::kept::KeptTable;
pub use self::report::outcome::{Advice, BestPlay, Fields, Mode, Outcome, Report};
pub use self::report::reward::Reward;
pub use self::report::tally::Tally;
pub(crate) use self::report::tally::TallyShape;
pub use self::report::values::Values;
pub use self::report::view::View;
pub(crate) use self::report::warm_up::LaterMeans;
pub(crate) use self::run::restore::changing::ChangingState;
pub(crate) use self::run::restore::trial::{MOST_ROUNDS, is_within_budget};
pub use self::run::simulation::Simulation;
pub use self::state::skipped::skips_a_field;
pub(crate) use self::state::snapshot::Snapshot;
pub(crate) use self::systems::rule::{Signal, Upkeep};
pub(crate) use self::tiers::shortcut::Shortcut;
pub use self::tiers::tier::Tier;
