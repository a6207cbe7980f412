//! A model from nothing: each round, everyone who knows a rumour tells one person at random.
//!
//! `cargo run --release --example rumour -- run rumour --set people=1000`

use serde::{Deserialize, Serialize};
use spinney::prelude::*;

parameters! {
    /// A rumour spreads until everyone has heard it.
    struct Rumour {
        /// How many people there are.
        #[schemars(range(min = 1, max = 1_000_000))]
        people: usize = 100,
    }
}

#[derive(Component, Serialize, Deserialize)]
struct Knows(bool);

/// The ids of those who are told in this round.
#[derive(Resource, Default)]
struct Told(std::collections::BTreeSet<u64>);

fn gather(mut agents: Agents, rumour: Parameters<Rumour>) {
    (0..rumour.people).for_each(|person| agents.spawn(Knows(person == 0)));
}

fn tell(
    people: Query<(&AgentId, &Knows)>,
    chance: Res<Chance>,
    rumour: Parameters<Rumour>,
    mut told: ResMut<Told>,
) {
    for (&id, _) in people.iter().filter(|(_, knows)| knows.0) {
        told.0.insert(chance.of(id, "listener").below(rumour.people) as u64);
    }
}

fn hear(mut people: Query<(&AgentId, &mut Knows)>, told: Res<Told>) {
    people.iter_mut().for_each(|(id, mut knows)| knows.0 |= told.0.contains(&id.get()));
}

impl Model for Rumour {
    const NAME: &'static str = "rumour";

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let heard = |people: Query<&Knows>| people.iter().filter(|knows| knows.0).count();
        plan.state::<Knows>().scratch::<Told>().setup(gather);
        plan.add(Stage::Propose, tell).add(Stage::Move, hear);
        plan.finish_when(|people: Query<&Knows>| people.iter().all(|knows| knows.0));
        plan.measure("heard", heard);
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Rumour>())
}
