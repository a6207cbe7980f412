//! A model from nothing: each round, everyone who knows a rumour tells another person at random.
//!
//! `cargo run --release --example rumour -- run rumour --set people=1000`

use spinney::prelude::*;

parameters! {
    /// A rumour spreads until everyone has heard it.
    struct Rumour {
        /// How many people there are.
        #[schemars(range(min = 1, max = 1_000_000))]
        people: usize = 100,
    }
}

state! {
    #[derive(PartialEq)]
    enum Heard {
        Never,
        Now,
        Before,
    }
}

fn tell(mut people: Each<&mut Heard>) {
    people.by_id(|me, heard| {
        if *heard == Heard::Before
            && let Some(listener) = me.near(Anywhere).pick()
            && *me.get(listener) == Heard::Never
        {
            *me.get_mut(listener) = Heard::Now;
        }
    });
    people.at_once(|_, heard| {
        if *heard == Heard::Now {
            *heard = Heard::Before;
        }
    });
}

impl Model for Rumour {
    const NAME: &'static str = "rumour";

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let heard =
            |people: Query<&Heard>| people.iter().filter(|own| **own != Heard::Never).count();
        plan.spawn(1, |_| Heard::Before).spawn(self.people - 1, |_| Heard::Never);
        plan.add(Stage::Move, tell).measure("heard", heard);
        plan.finish_when(|people: Query<&Heard>| people.iter().all(|own| *own != Heard::Never));
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Rumour>())
}
