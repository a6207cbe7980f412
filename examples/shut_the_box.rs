//! Shut the Box, a game for one, in which each choice follows a roll.
//!
//! ```sh
//! cargo run --release --example shut_the_box -- run shut_the_box --set mode=exact
//! cargo run --release --example shut_the_box -- run shut_the_box --set 'open=[1, 2, 4, 5, 8]'
//! ```

use serde::{Deserialize, Serialize};
use spinney::prelude::*;

parameters! {
    /// Roll two dice, and shut any open tiles that sum to the roll, until there are none such.
    struct ShutTheBox {
        /// The tiles are numbered from 1 to this.
        #[schemars(range(min = 1, max = 20))]
        tiles: u32 = 9,
        /// The faces of each die.
        #[schemars(range(min = 1, max = 20))]
        sides: u32 = 6,
        /// Only one die is rolled once the open tiles sum to this or less.
        one_die_at: u32 = 0,
        /// The tiles that are open at the start, if not all.
        open: Option<Vec<u32>> = None,
    }
}

#[derive(Resource, Serialize, Deserialize)]
struct Tiles {
    open: Vec<u32>,
    is_stuck: bool,
}

#[derive(Serialize)]
struct Throw {
    open: Vec<u32>,
    roll: u32,
}

/// Each set of `tiles` with this sum.
fn sets(tiles: &[u32], sum: u32) -> Vec<Vec<u32>> {
    match tiles.split_last() {
        _ if sum == 0 => vec![vec![]],
        Some((&last, rest)) if last <= sum => {
            let with = sets(rest, sum - last).into_iter().map(|set| [set, vec![last]].concat());
            with.chain(sets(rest, sum)).collect()
        }
        Some((_, rest)) => sets(rest, sum),
        None => vec![],
    }
}

fn play(mut tiles: ResMut<Tiles>, rules: Parameters<ShutTheBox>, chance: Res<Chance>) {
    let mut draws = chance.shared("turn");
    let dice = if tiles.open.iter().sum::<u32>() <= rules.one_die_at { 1 } else { 2 };
    let throw = Throw { open: tiles.open.clone(), roll: draws.dice(dice, rules.sides) as u32 };
    match draws.choose(1, &throw, &sets(&throw.open, throw.roll)) {
        Some(shut) => tiles.open.retain(|tile| !shut.contains(tile)),
        None => tiles.is_stuck = true,
    }
}

impl Model for ShutTheBox {
    const NAME: &'static str = "shut_the_box";
    const SCENARIOS: &'static [(&'static str, &'static str)] =
        &[("shut_the_box", "model = 'shut_the_box'\npolicy = 'best'")];

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let is_open = |tile: &u32| self.open.as_ref().is_none_or(|open| open.contains(tile));
        let open: Vec<u32> = (1..=self.tiles).filter(is_open).collect();
        if self.open.as_ref().is_some_and(|listed| listed.len() != open.len()) {
            return Err(Error::param("open", "`open` has a tile twice, or one that the box lacks"));
        }
        plan.insert(Tiles { open, is_stuck: false }).state::<Tiles>().add(Stage::Move, play);
        plan.finish_when(|tiles: Res<Tiles>| tiles.is_stuck || tiles.open.is_empty());
        plan.result("shut", |tiles: Res<Tiles>| tiles.open.is_empty()).maximise("shut");
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<ShutTheBox>())
}
