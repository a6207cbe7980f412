//! What a plan says of its systems that their types do not show.

use super::plan::Latest;
use crate::base::Error;
use crate::engine::Plan;
use crate::engine::run::rule::AnyRule;
use crate::engine::run::systems::Systems;

/// # Names and state
impl Plan {
    fn latest_system(&mut self, purpose: &str) -> Option<&mut dyn AnyRule> {
        let Systems { rules, finish, setup, results, metrics, .. } = &mut self.systems;
        let Some(latest) = self.latest else {
            self.mistake
                .get_or_insert(Error::run(format!("no system was just added, to be {purpose}")));
            return None;
        };
        Some(match latest {
            Latest::Rule(index) => &mut rules[index].1,
            Latest::Finish => finish.as_mut()?,
            Latest::SetUp => setup.last_mut()?,
            Latest::Result => &mut results.last_mut()?.rule,
            Latest::Metric => &mut metrics.last_mut()?.rule,
        })
    }

    /// Names the system that was just added, such as a closure or one that was made at run time.
    pub fn named(&mut self, name: &str) -> &mut Self {
        self.latest_system(&format!("named `{name}`"))
            .into_iter()
            .for_each(|rule| rule.rename(name));
        self.latest = None;
        self
    }

    /// Vouches that the systems added so far carry nothing from one round or run to the next in a
    /// `Local` or a captured variable, and that those of set-up and [`derived`](Self::derived) do not
    /// depend on what an unsaved resource held before.
    ///
    /// The engine cannot see into those. Unless told this, it builds a new world for each sample and
    /// remembers none of its rounds, tests the rules before exact mode, and resumes a checkpoint by
    /// running its rounds again.
    /// [`conformance::check`](crate::conformance::check) tests the claim.
    pub fn stateless(&mut self) -> &mut Self {
        self.systems.all().for_each(|rule| rule.origin_mut().is_stateless = true);
        self
    }

    /// The same for only the system that was just added. It goes before [`named`](Self::named).
    pub fn last_is_stateless(&mut self) -> &mut Self {
        self.latest_system("stateless")
            .into_iter()
            .for_each(|rule| rule.origin_mut().is_stateless = true);
        self
    }
}
