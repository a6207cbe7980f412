//! Built-in models' rules, compiled as a user's crate would compile them.

#![expect(dead_code, reason = "a rule whose state the model keeps to itself is only compiled")]

use spinney::prelude::Registry;
use spinney::{grid, prelude};

#[path = "../../src/models/elves"]
mod elves {
    use spinney::models::elves::{Elf, Order};
    pub mod rules;

    pub fn replace(plan: &mut spinney::Plan) {
        plan.replace("propose", rules::propose).replace("rotate", rules::rotate);
    }
}

#[path = "../../src/models/dice"]
mod dice {
    use spinney::models::dice::{Die, Score, Seat, Settings, Square, Throw, Turn};
    pub mod rules;

    pub fn replace(plan: &mut spinney::Plan) {
        plan.insert(rules::LastFace(0))
            .replace("roll", rules::roll)
            .replace("find_landing", rules::find_landing);
        plan.replace("advance", rules::advance).replace("next_player", rules::next_player);
        plan.finish_when(rules::target_reached);
    }
}

#[path = "../../src/models/evacuation"]
mod evacuation {
    use spinney::models::evacuation::{Floor, Person};
    pub mod rules;

    pub fn replace(plan: &mut spinney::Plan) {
        plan.finish_when(rules::all_out);
    }
}

#[path = "../../src/models/ladders"]
mod ladders {
    use spinney::models::turns::{Seat, Square, Turn};
    use spinney::prelude::*;

    use self::course::Course;
    pub(super) use self::params::Ladders;

    mod course;
    mod params;
    mod rules;

    impl Model for Ladders {
        const NAME: &'static str = "race";

        fn build(&self, plan: &mut Plan) -> Result<(), Error> {
            rules::add(plan, Course::new(self, plan.notes())?);
            Ok(())
        }
    }
}

mod base {
    pub use spinney::{Error, Notes};

    pub(crate) use super::bits::set_bits;
}

#[path = "../../src/base/bits.rs"]
mod bits;

#[path = "../../src/models/hangman"]
mod hangman {
    use spinney::models::hangman::Pruning;
    use spinney::prelude::*;

    use self::dictionary::{Dictionary, Letter, Word};
    use self::game::{Game, Guess};
    use self::knowledge::Knowledge;

    mod dictionary;
    mod game;
    mod knowledge;
    mod rules;

    mod lists {
        pub(super) use self::spelling::{JOINERS, LONGEST};
        pub(super) use self::words::{WordList, Words};

        mod spelling;
        mod words;
    }

    trait Strategy: Send + Sync {
        fn choose(&self, knowledge: Knowledge) -> Option<Letter>;
        fn pruning(&self) -> Pruning;
    }

    #[derive(Resource)]
    struct Strategies(Box<dyn Strategy>);

    impl Strategies {
        fn chosen(&self) -> Result<&dyn Strategy, Error> {
            Ok(&*self.0)
        }
    }
}

fn main() -> std::process::ExitCode {
    let models: Registry =
        spinney::models::builtin().with::<ladders::Ladders>().extend("elves", elves::replace);
    spinney::cli::main(
        models.extend("dice", dice::replace).extend("evacuation", evacuation::replace),
    )
}
