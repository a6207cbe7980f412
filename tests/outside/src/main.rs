//! A user's crate, which depends on nothing but `spinney` and `serde`.

use serde::{Deserialize, Serialize};
use spinney::prelude::*;

/// Counts down.
#[derive(Deserialize, JsonSchema)]
struct Countdown {
    /// Where to start.
    #[schemars(range(min = 1))]
    from: u64,
}

#[derive(Component, Serialize, Deserialize)]
struct Left(u64);

#[derive(Resource)]
struct Cursed(u64);

fn count_down(mut left: Single<&mut Left>, cursed: Res<Cursed>) {
    left.0 -= 1;
    assert!(left.0 != cursed.0, "a cursed number");
}

impl Model for Countdown {
    const NAME: &'static str = "countdown";

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let from = self.from;
        plan.insert(Cursed(13)).state::<Left>();
        plan.setup(move |mut agents: Agents| agents.spawn(Left(from)));
        plan.add(Stage::Move, count_down).finish_when(|left: Single<&Left>| left.0 == 0);
        plan.column("left", |left: &Left| left.0);
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Countdown>())
}
