//! Race games with ladders and chutes.
//!
//! The rules are `roll`, `find_landing`, `jump`, `advance`, `bump` and `next_player`, and the
//! finishing condition is `last_square_reached`. `streak` adds `count_streak`, and `again_on` adds
//! `count_turn`. A round is one roll, or one turn that is lost.

mod course;
mod independent;
mod params;
mod rules;
mod solo;

pub use self::course::Course;
pub(super) use self::params::Ladders;
pub use self::rules::{Throw, Waiting};
pub use super::turns::{Seat, Square, Turn};
use crate::base::Error;
use crate::engine::{Model, Plan};

impl Model for Ladders {
    const NAME: &'static str = "ladders";
    const ALTERNATIVES: &'static [&'static [&'static str]] = &[&["sides", "faces"]];
    const SCENARIOS: &'static [(&'static str, &'static str)] =
        &[("ladders", include_str!("ladders.toml"))];

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let course = Course::new(self, plan.notes())?;
        rules::add(plan, course.clone());
        if (!self.bump || course.players() == 1) && self.again_on.is_empty() {
            plan.solver(move |limits| independent::solve(&course, limits));
        }
        Ok(())
    }
}
