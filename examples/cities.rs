//! An infection that people carry from city to city.
//!
//! `cargo run --release --example cities -- run cities --set edges=scenarios/inputs/friends.csv --animation cities.gif`

use spinney::network::Traveller;
use spinney::prelude::*;

parameters! {
    /// People start in random cities, and one is infected. In each round some travel along a link, and
    /// then each meets another in their city.
    struct Cities {
        /// An edge list, whose weights are not used. Without it, a small world of 12 cities.
        edges: Option<InputPath> = None,
        /// How many people there are.
        people: usize = 2000,
        /// The probability that someone travels in a round.
        #[schemars(range(min = 0, max = 1), extend("changeable" = true))]
        travel: f64 = 0.02,
        /// The probability that someone catches it from an infected person whom they meet.
        #[schemars(range(min = 0, max = 1), extend("changeable" = true))]
        transmission: f64 = 0.3,
    }
}

state! { struct Infected(bool); }

fn travel(mut people: Each<(), With<Traveller>>, cities: Parameters<Cities>) {
    people.at_once(|me, ()| {
        if me.flip(cities.travel)
            && let Some(city) = me.near(Linked).pick()
        {
            me.propose(city);
        }
    });
}

fn meet(mut people: Each<&mut Infected>, cities: Parameters<Cities>) {
    people.at_once(|me, infected| {
        if let Some(other) = me.near(Here).pick() {
            infected.0 |= me.get(other).0 && me.flip(cities.transmission);
        }
    });
}

impl Model for Cities {
    const NAME: &'static str = "cities";
    const ROUNDS: u64 = 40;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.places(match &self.edges {
            Some(path) => plan.read_graph("edges", path)?,
            None => Graph::small_world(12, 4, 0.1)?,
        });
        plan.spawn(self.people.min(1), |_| Infected(true));
        plan.spawn(self.people.saturating_sub(1), |_| Infected(false));
        plan.add(Stage::Propose, travel).add(Stage::Move, meet);
        plan.measure("infected", |all: Query<&Infected>| all.iter().filter(|own| own.0).count());
        plan.paint_agents_by(&[("well", 'o'), ("infected", 'I')], |own: &Infected| own.0.into());
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Cities>())
}
