//! Race games with ladders and chutes.
//!
//! The rules are `roll`, `find_landing`, `jump`, `advance`, `bump` and `next_player`, and the
//! finishing condition is `last_square_reached`. `streak` adds `count_streak`, and `again_on` adds
//! `count_turn`. A round is one roll, or one turn that is lost.

mod course;
mod params;
mod rules;

pub use self::course::Course;
pub(super) use self::params::Ladders;
pub use self::rules::{Throw, Waiting};
pub use super::turns::{Seat, Square, Turn};
use crate::base::Error;
use crate::engine::{Chain, Draws, Limits, Model, Odds, Plan, TurnEnd};

/// The shortcut for exact mode, where no player affects another. Each is a square, and whether they wait.
fn odds_of_lone_players(course: &Course, limits: Limits) -> Result<Option<Odds>, Error> {
    let turn = |(square, waits): &mut (u32, bool), draws: &mut Draws| {
        let rolls = !std::mem::take(waits);
        let Some(landing) = rolls.then(|| course.landing(*square, course.roll(draws))).flatten()
        else {
            return (TurnEnd::Passes, None);
        };
        *square = course.field(landing).jump.unwrap_or(landing);
        *waits = course.field(*square).skip;
        let end = match course.field(*square).again {
            _ if *square >= course.last_square() => TurnEnd::Wins,
            true => TurnEnd::GoesAgain,
            false => TurnEnd::Passes,
        };
        (end, Some(landing - 1))
    };
    let starts = Vec::from_iter(course.starts.iter().map(|&square| (square, false)));
    let bins = Some(course.last_square() as usize);
    Chain::of(&starts, turn, limits)?.map_or(Ok(None), |chain| chain.odds(bins, limits))
}

impl Model for Ladders {
    const NAME: &'static str = "ladders";
    const ALTERNATIVES: &'static [&'static [&'static str]] = &[&["sides", "faces"]];
    const SCENARIOS: &'static [(&'static str, &'static str)] =
        &[("ladders", include_str!("ladders.toml"))];

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let course = Course::new(self, plan.notes())?;
        rules::add(plan, course.clone());
        if (!self.bump || course.players() == 1) && self.again_on.is_empty() {
            plan.solver(move |limits| odds_of_lone_players(&course, limits));
        }
        Ok(())
    }
}
