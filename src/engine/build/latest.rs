//! What a plan says of the system that was just added.

use super::plan::Latest;
use crate::base::Error;
use crate::engine::Plan;
use crate::engine::systems::lists::Systems;
use crate::engine::systems::rule::{AnyRule, Rule};

fn last<T>(items: &mut [T]) -> &mut T {
    &mut items[items.len() - 1]
}

/// # Names and state
impl Plan {
    fn edit_latest(&mut self, purpose: &str, edit: impl Fn(&mut dyn AnyRule)) -> &mut Self {
        let Systems { rules, finish, setup, rebuild, results, metrics, views, .. } =
            &mut self.systems;
        match self.latest {
            Some(Latest::Rule(place)) => edit(&mut rules[place].1),
            Some(Latest::Finish) => {
                if let Some(rule) = finish {
                    edit(rule);
                }
            }
            Some(Latest::SetUp(place)) => edit(&mut setup[place]),
            Some(Latest::Rebuild) => edit(last::<Rule>(rebuild)),
            Some(Latest::Result) => edit(&mut last(results).rule),
            Some(Latest::Metric) => edit(&mut last(metrics).rule),
            Some(Latest::Measure) => {
                edit(&mut last(results).rule);
                edit(&mut last(metrics).rule);
            }
            Some(Latest::View(place)) => edit(&mut views[place]),
            None => {
                let error = Error::run(format!("no system was just added, to be {purpose}"));
                self.mistake.get_or_insert(error.help("say it right after you add the system"));
            }
        }
        self
    }

    /// Names the system that was just added, such as a closure or one that was made at run time.
    pub fn named(&mut self, name: &str) -> &mut Self {
        self.edit_latest(&format!("named `{name}`"), |rule| rule.rename(name))
    }

    /// Vouches that the system that was just added carries nothing from one round or run to the next,
    /// in a `Local` or a captured variable. For one of set-up or [`derived`](Self::derived), it also
    /// says that it does not depend on what an unsaved resource held before.
    ///
    /// The engine cannot see into those. Without this, each sample gets a new world and remembers no
    /// rounds, `resume` runs the earlier rounds again, and exact mode refuses the system. Those that
    /// rely on the claim still test it, and so does [`conformance::check`](crate::conformance::check).
    pub fn stateless(&mut self) -> &mut Self {
        self.edit_latest("stateless", |rule| rule.vouch())
    }

    /// For rules in another language: `changed` names a value outside the world that they have
    /// changed since the plan was built. Samples and exact mode then fail, and `resume` runs the
    /// rounds again.
    #[doc(hidden)]
    pub fn watch(
        &mut self,
        changed: impl Fn() -> Result<Option<String>, Error> + Send + Sync + 'static,
    ) -> &mut Self {
        self.watches.push(Box::new(changed));
        self
    }
}
