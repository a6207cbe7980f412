//! A loop over agents on rayon's threads.

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bevy_ecs::prelude::*;
use bevy_ecs::query::{IterQueryData, QueryFilter};
use bevy_ecs::system::SystemParam;

use crate::base::lock;
use crate::engine::{Chance, Peeks, Query};

/// How many agents a thread takes at a time. Their items stay within its second-level cache.
const SHARE: usize = 2048;

/// A system parameter like `Query<D, F>`, whose loop runs on all threads.
///
/// Each agent can change only itself, and draws by its own id, so the bytes stay the same.
///
/// ```
/// use spinney::prelude::*;
///
/// fn stumble(mut elves: InParallel<(&AgentId, &mut Proposal)>, chance: Res<Chance>) {
///     elves.for_each(|(&id, mut proposal)| {
///         if chance.of(id, "stumble").flip(0.1) {
///             proposal.withdraw();
///         }
///     });
/// }
/// # let registry = models::builtin().extend("elves", |plan| _ = plan.add(Stage::Propose, stumble));
/// # spinney::run(&Scenario::open(&registry, "elves", &["rounds=2"])?)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(SystemParam)]
pub struct InParallel<'w, 's, D: IterQueryData + 'static, F: QueryFilter + 'static = ()> {
    agents: Query<'w, 's, D, F>,
    chance: Res<'w, Chance>,
}

impl<'s, D: IterQueryData, F: QueryFilter> InParallel<'_, 's, D, F> {
    /// Hands each agent to `rule`, in no fixed order. A few thousand or fewer stay on one thread.
    #[inline]
    pub fn for_each<'a>(&'a mut self, rule: impl Fn(D::Item<'a, 's>) + Sync)
    where
        D::Item<'a, 's>: Send,
    {
        let mut agents = self.agents.in_any_order_mut().iter_mut();
        let helpers = rayon::current_num_threads() - 1;
        if helpers == 0 || agents.size_hint().1 <= Some(2 * SHARE) || self.chance.is_watched() {
            return agents.for_each(rule);
        }
        // A query's loop cannot be split. So this thread runs it, hands shares out while the other
        // threads are short of work, and does the rest as they come.
        let rule = &rule;
        let waiting = &AtomicUsize::new(0);
        let seen = &Mutex::new(Peeks::default());
        rayon::in_place_scope(|scope| {
            let mut visited = SHARE;
            while visited == SHARE {
                if waiting.load(Relaxed) > 2 * helpers {
                    visited = agents.by_ref().take(SHARE).map(rule).count();
                    continue;
                }
                let mut share = Vec::with_capacity(SHARE);
                share.extend(agents.by_ref().take(SHARE));
                visited = share.len();
                waiting.fetch_add(1, Relaxed);
                scope.spawn(move |_| {
                    let ((), peeks) = Peeks::during(|| share.into_iter().for_each(rule));
                    let mut seen = lock(seen);
                    *seen = seen.and(peeks);
                    waiting.fetch_sub(1, Relaxed);
                });
            }
        });
        lock(seen).note();
    }
}
