//! The tallies of a Python model. The engine tells tallies apart by type, so there is a fixed number of them.

use bevy_ecs::system::ParamBuilder;
use spinney::prelude::*;

pub struct Tag<const NUMBER: usize>;

type Taken<'w, const NUMBER: usize> = Vec<ResMut<'w, Tally<Tag<NUMBER>>>>;
type Wanted = Vec<ParamBuilder>;

/// Those that a system takes.
pub type Tallies<'w> = (Taken<'w, 0>, Taken<'w, 1>, Taken<'w, 2>, Taken<'w, 3>);

pub fn taken(numbers: &[usize]) -> (Wanted, Wanted, Wanted, Wanted) {
    [0, 1, 2, 3].map(|number| vec![ParamBuilder; numbers.contains(&number).into()]).into()
}

pub fn declare(plan: &mut Plan, number: usize, name: &str, bins: usize) -> Result<(), Error> {
    match number {
        0 => plan.tally::<Tag<0>>(name, bins),
        1 => plan.tally::<Tag<1>>(name, bins),
        2 => plan.tally::<Tag<2>>(name, bins),
        3 => plan.tally::<Tag<3>>(name, bins),
        _ => return Err(Error::run("a model in Python can have at most four tallies")),
    };
    Ok(())
}

/// `None` if the system does not take that tally.
pub fn add(tallies: &mut Tallies, number: usize, bin: usize) -> Option<()> {
    match number {
        0 => tallies.0.first_mut().map(|tally| tally.add(bin)),
        1 => tallies.1.first_mut().map(|tally| tally.add(bin)),
        2 => tallies.2.first_mut().map(|tally| tally.add(bin)),
        _ => tallies.3.first_mut().map(|tally| tally.add(bin)),
    }
}
