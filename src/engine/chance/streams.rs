//! Randomness that depends only on who asks and when.
//!
//! A draw is a hash of the seed, the replicate, the round, a stream name, the agent and the
//! draw's index within those. Nothing is carried from one draw to the next, so neither query order
//! nor threads nor another system's draws can change it.

use bevy_ecs::prelude::*;

use super::choices::Players;
use super::draws::{Draws, PlacedDraws};
use super::hash::{RunKey, Stream};
use super::starts::Starts;
use super::watcher::{Watcher, is_enumerator};
use crate::base::Error;
use crate::engine::{AgentId, fail};

/// The source of all randomness. Take it as `Res<Chance>`.
///
/// ```
/// use spinney::prelude::*;
///
/// fn stumble(mut elves: Query<(&AgentId, &mut Proposal)>, chance: Res<Chance>) {
///     for (&id, mut proposal) in &mut elves {
///         if chance.of(id, "stumble").flip(0.1) {
///             proposal.withdraw();
///         }
///     }
/// }
/// # let registry = models::builtin().extend("elves", |plan| _ = plan.add(Stage::Propose, stumble));
/// # spinney::run(&Scenario::open(&registry, "elves", &["rounds=2"])?)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Resource)]
pub struct Chance {
    run: RunKey,
    round: u64,
    /// What the seed, the replicate and the round come to.
    pub(super) round_key: u64,
    pub(in crate::engine) watcher: Option<Watcher>,
    pub(crate) starts: Starts,
    /// The streams that may be started again within a round.
    pub(crate) repeatable: Vec<String>,
    pub(crate) players: Players,
}

impl Chance {
    pub(crate) fn new(seed: u64, replicate: u64) -> Self {
        let run = RunKey::new(seed, replicate);
        Self {
            run,
            round: 0,
            round_key: run.of_round(0),
            watcher: None,
            starts: Starts::new(),
            repeatable: Vec::new(),
            players: Players::default(),
        }
    }

    pub(in crate::engine) fn reseed(&mut self, run: RunKey) {
        self.run = run;
        self.round_key = run.of_round(0);
        self.round = 0;
    }

    #[inline]
    pub(crate) fn set_round(&mut self, round: u64) {
        // Exact mode runs one round many times over.
        if std::mem::replace(&mut self.round, round) != round {
            self.round_key = self.run.of_round(round);
        }
    }

    /// Sets the round, in which no stream has been started yet.
    #[inline]
    pub(crate) fn begin_round(&mut self, round: u64) {
        self.set_round(round);
        self.starts.begin_round(round);
    }

    /// This round's draws for one agent from the stream `name`.
    ///
    /// Asking again in the same round would give the same draws again, so give each use its own
    /// name. A second start fails the run, unless [`Plan::repeats`](crate::Plan::repeats) names the
    /// stream.
    #[inline(always)]
    pub fn of(&self, agent: AgentId, name: &str) -> Draws<'_> {
        self.draws(self.start(name, agent.get()))
    }

    /// This round's draws from the stream `name`, for a choice that belongs to no agent.
    #[inline(always)]
    pub fn shared(&self, name: &str) -> Draws<'_> {
        self.draws(self.start(name, Stream::SHARED))
    }

    /// Draws like those of [`of`](Self::of), which are new ones each time that they are asked for.
    #[inline]
    pub(crate) fn afresh(&self, agent: AgentId, name: &str) -> Draws<'_> {
        let mut stream = Stream::new(name, agent.get());
        while !self.starts.note(stream) {
            stream.owner += Stream::AFRESH;
        }
        self.draws(stream)
    }

    #[inline(always)]
    fn start(&self, name: &str, owner: u64) -> Stream {
        let stream = Stream::new(name, owner);
        if !self.starts.note(stream) {
            self.refuse_unless_repeatable(name, owner);
        }
        stream
    }

    #[cold]
    fn refuse_unless_repeatable(&self, name: &str, owner: u64) {
        if self.repeatable.iter().any(|known| known == name) {
            return;
        }
        let whose = u32::try_from(owner).map_or(String::new(), |id| format!(" for agent {id}"));
        let problem = format!(
            "it started the stream \"{name}\" again{whose} within a round, which gives the same \
             draws again"
        );
        fail(Error::run(problem).help(format!(
            "start the stream once and keep drawing from it, or give each use its own name; if the \
             same draws are meant, say `plan.repeats(\"{name}\")`"
        )))
    }

    #[inline(always)]
    fn draws(&self, stream: Stream) -> Draws<'_> {
        Draws::new(stream, self.round_key, self.watcher.as_ref(), &self.players)
    }

    /// The key of a stream that has draws for each place. A start that is not the first in its round
    /// is meant to repeat it.
    pub(crate) fn placed_key(&self, name: &str, is_first: bool) -> u64 {
        let stream = match is_first {
            true => self.start(name, Stream::PLACED),
            false => Stream::new(name, Stream::PLACED),
        };
        stream.key(self.round_key)
    }

    #[inline]
    pub(crate) fn placed(&self, key: u64) -> PlacedDraws<'_> {
        self.watcher.iter().for_each(Watcher::note_gap);
        PlacedDraws::new(key, self.watcher.as_ref())
    }

    /// Whether exact mode is trying every outcome.
    #[inline]
    pub(crate) fn is_enumerated(&self) -> bool {
        is_enumerator(self.watcher.as_ref())
    }

    /// Whether the order in which draws or choices are made is being noted.
    #[inline]
    pub(crate) fn is_watched(&self) -> bool {
        self.watcher.is_some()
    }
}

/// Does `work`, in which any draw fails with `error`.
pub(crate) fn without_draws<T>(
    world: &mut World,
    error: fn() -> Error,
    work: impl FnOnce(&mut World) -> T,
) -> T {
    let earlier = world.resource_mut::<Chance>().watcher.replace(Watcher::Ban(error));
    let output = work(world);
    world.resource_mut::<Chance>().watcher = earlier;
    output
}
