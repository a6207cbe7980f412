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

fn main() -> std::process::ExitCode {
    let models: Registry = spinney::models::builtin().extend("elves", elves::replace);
    spinney::cli::main(
        models.extend("dice", dice::replace).extend("evacuation", evacuation::replace),
    )
}
