//! The ways in which a simulation may run its rules.

use serde::Serialize;

/// How a simulation runs its rules. Results do not depend on it.
///
#[doc = include_str!("../tiers.md")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Tier {
    /// The rules as written, over entities.
    Entities,
    /// Agents with the same history share one piece of work.
    Shared,
    /// Rules over masks propose, resolve and move on bit planes, and each `Position` follows.
    Tracked,
    /// The planes alone: agents are only bits, since nothing looks at their entities.
    Planes,
}

impl Tier {
    /// The tier's name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Entities => "entities",
            Self::Shared => "shared",
            Self::Tracked => "tracked",
            Self::Planes => "planes",
        }
    }
}

/// The tier in use, and what ruled out the next faster one.
pub(crate) struct TierChoice {
    pub tier: Tier,
    pub reason: Option<String>,
}
