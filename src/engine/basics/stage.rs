//! The five stages of a round.

use serde::Serialize;

/// The whole schedule. Each round runs these stages in order, and each stage its systems in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// Agents say what they want: a step, a roll, a letter.
    Propose,
    /// Proposals meet the world and each other, and some are withdrawn.
    Resolve,
    /// What survived takes effect.
    Move,
    /// The next round is made ready: the next direction, the next player.
    Rotate,
    /// Systems measure. The finishing condition runs last.
    Observe,
}

impl Stage {
    /// Every stage, in the order in which they run.
    pub const ALL: [Self; 5] =
        [Self::Propose, Self::Resolve, Self::Move, Self::Rotate, Self::Observe];

    /// The stage's name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Propose => "propose",
            Self::Resolve => "resolve",
            Self::Move => "move",
            Self::Rotate => "rotate",
            Self::Observe => "observe",
        }
    }
}
