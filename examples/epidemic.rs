//! An epidemic on a network, which is bond percolation in disguise.
//!
//! ```sh
//! cargo run --release --example epidemic -- run epidemic --set transmission=0.4 --animation spread.gif
//! cargo run --release --example epidemic -- run epidemic --set edges=scenarios/inputs/friends.csv --set mode=exact
//! ```

use spinney::prelude::*;

parameters! {
    /// Each case is infectious for one round, in which it may infect each susceptible neighbour.
    struct Epidemic {
        /// An edge list. Without it, a small world of 300 nodes.
        edges: Option<InputPath> = None,
        /// The name of the first case. Without it, the first node.
        first: Option<String> = None,
        /// The probability that a case infects a neighbour.
        #[schemars(range(min = 0, max = 1), extend("changeable" = true))]
        transmission: f64 = 0.1,
    }
}

state! {
    #[derive(Clone, Copy, Default, PartialEq)]
    enum Health {
        #[default]
        Susceptible,
        Infectious,
        Recovered,
        /// Infected in this round.
        Exposed,
    }
}

fn begin(mut people: Query<&mut Health>, nodes: NetworkView, set: Parameters<Epidemic>) -> Result {
    let first = set.first.as_ref().map_or(nodes.agents().next(), |name| nodes.find(name));
    let first = first.ok_or_else(|| Error::param("first", "no node has the name in `first`"))?;
    *people.get_mut(first)? = Health::Infectious;
    Ok(())
}

fn spread(mut people: Each<&mut Health>, epidemic: Parameters<Epidemic>) {
    people.by_id(|me, health| {
        if *health == Health::Infectious {
            *health = Health::Recovered;
            for other in me.near(Linked).filter(|&other| other == Health::Susceptible) {
                if me.flip(epidemic.transmission) {
                    *me.get_mut(other) = Health::Exposed;
                }
            }
        }
    });
    people.at_once(|_, health| {
        if *health == Health::Exposed {
            *health = Health::Infectious;
        }
    });
}

impl Model for Epidemic {
    const NAME: &'static str = "epidemic";

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let graph = match &self.edges {
            Some(path) => plan.read_graph("edges", path)?,
            None => Graph::small_world(300, 6, 0.05)?,
        };
        plan.network(graph).attach::<Health>().setup(begin).add(Stage::Move, spread);
        plan.finish_when(|people: Query<&Health>| {
            people.iter().all(|own| *own != Health::Infectious)
        });
        plan.measure("infected", |people: Query<&Health>| {
            people.iter().filter(|own| **own != Health::Susceptible).count()
        });
        let legend = [("susceptible", 's'), ("infectious", 'I'), ("recovered", 'r')];
        plan.paint_agents_by(&legend, |&health: &Health| health as usize)
            .colour("recovered", "#3a3a3a");
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Epidemic>())
}
