//! What a model is, and how a round runs. Start at `build/plan.rs`, then `run/simulation.rs`.
//!
//! | Room | Its job |
//! |---|---|
//! | `build/` | Models, their registry, and the plan that they fill in |
//! | `run/` | Stages, systems and the loop over them |
//! | `footprints/` | What each system can do |
//! | `state/` | Saving and restoring registered state |
//! | `agents/` | Ids, births and turns |
//! | `chance/` | Draws and choices, and their enumeration in exact mode |
//! | `report/` | Results, metrics, tallies and views |
//! | `tiers/` | Faster ways to run the same rules |

mod agents;
mod build;
mod chance;
mod footprints;
mod report;
mod run;
mod state;
mod tiers;

pub use self::agents::births::Agents;
pub(crate) use self::agents::births::{AlreadyLeft, Turnover};
pub use self::agents::by_id::Roster;
pub(crate) use self::agents::by_id::sort_by_id;
pub(crate) use self::agents::dead::Dead;
pub use self::agents::ids::AgentId;
pub(crate) use self::agents::ids::{
    MOST_AGENTS, UnspawnedAgents, check_room_for_agents, is_being_undone, spawn_agents, take_ids,
};
pub use self::agents::in_parallel::InParallel;
pub use self::agents::in_turn::InTurn;
pub use self::agents::query::Query;
pub use self::agents::query_iter::QueryIter;
pub(crate) use self::agents::recycling::{Recycling, Toll};
pub use self::build::declarations::Declaration;
pub(crate) use self::build::model::{DEFAULT_ROUNDS, ModelEntry, schema_of};
pub use self::build::model::{Model, Registry};
pub(crate) use self::build::movers::too_late_to_propose;
pub use self::build::parameters::Parameters;
pub use self::build::plan::Plan;
pub(crate) use self::build::reports::SharedAxes;
pub(crate) use self::build::run_spec::{Needs, RunSpec};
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
pub(crate) use self::report::flat::{flatten, numeric};
pub(crate) use self::report::kept::KeptTable;
pub use self::report::outcome::{Advice, BestPlay, Fields, Mode, Outcome, Report};
pub use self::report::reward::Reward;
pub use self::report::tally::Tally;
pub(crate) use self::report::tally::TallyShape;
pub use self::report::values::Values;
pub use self::report::view::View;
pub(crate) use self::report::warm_up::LaterMeans;
pub use self::run::backend::Backend;
pub(crate) use self::run::backend::{Instructions, on_backend};
pub(crate) use self::run::changes::{Change, Changes};
pub(crate) use self::run::failure::{catch_failure, fail};
pub(crate) use self::run::names::short_name;
pub use self::run::round::Round;
pub(crate) use self::run::rule::{Signal, Upkeep};
pub use self::run::simulation::Simulation;
pub use self::run::stage::Stage;
pub use self::run::timers::SearchProfile;
pub(crate) use self::run::timers::{Durations, Timings, TimingsSink, TracedRound, WorkAhead};
pub(crate) use self::state::changing::ChangingState;
pub use self::state::skipped::skips_a_field;
pub(crate) use self::state::snapshot::Snapshot;
pub(crate) use self::state::trial::{MOST_ROUNDS, is_within_budget};
pub(crate) use self::tiers::choice::Survey;
pub(crate) use self::tiers::shortcut::Shortcut;
pub use self::tiers::tier::Tier;
