//! The draws of a loop over agents, which need no name.
//!
//! The stream is named for the system, and for how many such loops have drawn before it in the round.
//! No agent can start it twice, so nothing is noted for each one.

use super::choices::Players;
use super::draws::Draws;
use super::hash::{Stream, absorb};
use super::watcher::Watcher;
use crate::engine::{AgentId, Chance};

/// How far apart the keys of two agents lie. No small multiple of it is a small multiple of the step
/// from one draw to the next.
const AGENT_STEP: u64 = 0xd1b5_4a32_d192_ed03;

/// One loop's draws.
#[derive(Clone, Copy)]
pub(crate) struct LoopDraws<'a> {
    stream: Stream,
    key: u64,
    watcher: Option<&'a Watcher>,
    players: &'a Players,
}

impl<'a> LoopDraws<'a> {
    #[inline(always)]
    pub fn of(self, agent: AgentId) -> Draws<'a> {
        let key = self.key.wrapping_add(agent.get().wrapping_mul(AGENT_STEP));
        Draws::unnamed(key, self.watcher, self.players)
    }

    #[inline(always)]
    pub fn is_watched(self) -> bool {
        self.watcher.is_some()
    }

    /// These draws with no watcher, for a caller that knows there is none. The compiler then knows it too.
    #[inline(always)]
    pub fn unwatched(self) -> Self {
        Self { watcher: None, ..self }
    }

    /// The draws that put the agents in order.
    pub fn of_order(self) -> Draws<'a> {
        Draws::unnamed(absorb(!self.key, 0), self.watcher, self.players)
    }
}

impl Chance {
    /// The draws of a system's next loop. `earlier` counts the streams of that name that are known to
    /// have been started.
    pub(crate) fn for_a_loop(&self, system: u64, earlier: &mut u64) -> LoopDraws<'_> {
        loop {
            let stream = Stream { name: system, owner: Stream::LOOP + *earlier * Stream::AFRESH };
            if !self.starts.has_loop(stream) {
                let key = stream.key(self.round_key);
                let watcher = self.watcher.as_ref();
                return LoopDraws { stream, key, watcher, players: &self.players };
            }
            *earlier += 1;
        }
    }

    /// Notes that a loop's stream has been started. Call it after a loop that has drawn.
    pub(crate) fn end_loop(&self, draws: LoopDraws) {
        self.starts.note(draws.stream);
    }
}
