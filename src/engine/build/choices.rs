//! How a plan registers policies, and says what best play is after.

use crate::base::Error;
use crate::engine::chance::policies::BUILT_IN_POLICIES;
use crate::engine::{Aim, Plan};

/// # Choices
impl Plan {
    /// Registers a policy that a scenario can name. It answers each [choice](crate::Draws::choose)
    /// that has these types of position and option, and must depend on nothing else that changes.
    /// For a game with several kinds of choice, register the same name for each.
    pub fn policy<P: 'static, O: PartialEq + 'static>(
        &mut self,
        name: &str,
        choose: impl Fn(&P, &[O]) -> O + Send + Sync + 'static,
    ) -> &mut Self {
        if BUILT_IN_POLICIES.contains(&name) {
            self.mistake.get_or_insert(Error::run(format!("the policy `{name}` is Spinney's own")));
        }
        self.game.policies.add(name, choose);
        self
    }

    /// Has best play seek the highest mean of `name`, and not a win. A second seat seeks the lowest.
    ///
    /// If a system takes the [`Reward`](crate::Reward), `name` is a new one for that. Otherwise it is
    /// a result field as the game finishes, `rounds`, or a [`Tally`](crate::Tally), in which each count is
    /// a reward of its bin's number.
    pub fn maximise(&mut self, name: &str) -> &mut Self {
        self.game.aim = Some(Aim { name: name.to_owned(), is_most: true });
        self
    }

    /// The opposite of [`maximise`](Self::maximise).
    pub fn minimise(&mut self, name: &str) -> &mut Self {
        self.game.aim = Some(Aim { name: name.to_owned(), is_most: false });
        self
    }
}
