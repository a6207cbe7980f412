//! Spinney runs simulations that advance in rounds. Agents are entities, and rules are systems in
//! five [`Stage`]s.
//!
//! Its priorities, in order:
//!
//! 1. Right answers.
//! 2. The same bytes every time, at any thread count and on any CPU.
//! 3. The speed of hand-written code.
//! 4. A small public surface.
//!
//! Open a [`Scenario`] and [`run`] it, or step its [`Simulation`]. To change a model, edit its
//! [`Plan`] through the [`Registry`]. To write one, implement [`Model`].
//!
//! ```
//! use spinney::{Scenario, models};
//!
//! let dirac = Scenario::open(&models::builtin(), "dirac", &["starts=[4, 8]"])?;
//! assert_eq!(spinney::run(&dirac)?.result["most_universes"], "444356092776315");
//! # Ok::<(), spinney::Error>(())
//! ```

#![cfg_attr(
    not(feature = "watch"),
    allow(
        dead_code,
        unused_imports,
        reason = "only the command line and its page ask for some outputs"
    )
)]

mod base;
#[cfg(feature = "cli")]
pub mod cli;
mod drive;
pub mod each;
mod engine;
pub mod grid;
mod input;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod job;
pub mod models;
pub mod network;
mod output;
mod scenario;
mod scene;
pub mod space;
mod upgrade;
#[cfg(feature = "watch")]
mod watch;

#[doc(hidden)]
pub use ::inventory;
#[doc(hidden)]
pub use base::thread_pool;
pub use base::{Error, ErrorKind, Notes};
pub use drive::{PlainSeconds, Profile, StageProfile, Timing, conformance, profile, run};
pub use engine::{
    Advice, AgentId, Agents, BestPlay, Chance, DetectChanges, Draws, Fields, InParallel, InTurn,
    MessageMutator, MessageReader, Mode, Model, Outcome, ParameterList, Parameters, Plan, Query,
    QueryIter, Registry, Report, Reward, Roster, Round, SearchProfile, Simulation, Single, Stage,
    Tally, Tier, TurnEnd, Values, View,
};
#[doc(hidden)]
pub use engine::{Backend, Declaration, skips_a_field};
pub use input::{InputPath, Line, Text};
pub use scenario::Scenario;

/// All that a model or an extension usually needs, Bevy's prelude included. [`Query`] and a few
/// others stand in for Bevy's own, so that the engine knows what they do.
///
/// It also names the crates `bevy_ecs`, `schemars` and `serde`, so that their derives and Spinney's
/// macros work in a crate that does not depend on them.
pub mod prelude {
    #[doc(no_inline)]
    pub use bevy_ecs::{self, prelude::*};
    #[doc(no_inline)]
    pub use glam::{DVec2, IVec2, dvec2, ivec2};
    #[doc(no_inline)]
    pub use schemars::{self, JsonSchema};
    #[doc(no_inline)]
    pub use serde;

    #[doc(no_inline)]
    pub use crate::each::{Anywhere, Each, EachView, Here, Linked, Me, Sight};
    #[doc(no_inline)]
    pub use crate::grid::Neighbourhood::{Hex, Moore, VonNeumann};
    #[doc(no_inline)]
    pub use crate::grid::{
        Bitboard, Board, Cells as _, Clash, Direction, Edges, Grid, GridView, Layer, Layers, Masks,
        Neighbourhood, Position, Priority, Proposal, Steps, move_agents, resolve_clashes,
    };
    #[doc(no_inline)]
    pub use crate::network::{Graph, Network, NetworkView};
    #[doc(no_inline)]
    pub use crate::space::{Course, Point, Region, Space, SpaceView, move_points};
    #[doc(no_inline)]
    pub use crate::{
        AgentId, Agents, Chance, DetectChanges, Draws, Error, InParallel, InTurn, InputPath,
        MessageMutator, MessageReader, Model, Parameters, Plan, Query, Registry, Reward, Roster,
        Round, Scenario, Single, Stage, Tally, View, models, parameters, rule, state,
    };
}

#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../docs/extending.md")]
struct Guide;

#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../docs/agents.md")]
struct AgentsGuide;

#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../docs/masks.md")]
struct MasksGuide;

#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../docs/terrain.md")]
struct TerrainGuide;

#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../docs/spaces.md")]
struct SpacesGuide;

#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../docs/choices.md")]
struct ChoicesGuide;

#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../docs/watching.md")]
struct WatchingGuide;

#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../README.md")]
struct Readme;
