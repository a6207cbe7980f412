//! Epstein and Axtell's Sugarscape, in which inequality grows out of a simple search for food.
//!
//! `cargo run --release --example sugarscape -- run sugarscape --set map=scenarios/inputs/sugar.txt --report sugar.html`

use serde::{Deserialize, Serialize};
use spinney::prelude::*;

parameters! {
    /// One at a time, ants go to the most sugar that they see and eat it. Sugar grows back by 1 a round.
    struct Sugarscape {
        /// A map of numbers: the most sugar that each cell holds. It wraps.
        map: Option<InputPath> = None,
        /// How many ants there are at first.
        ants: usize = 400,
    }
}

#[derive(Resource)]
struct Capacity(Layer<u32>);

#[derive(Resource, Serialize, Deserialize)]
struct Sugar(Layer<u32>);

#[derive(Component, Serialize, Deserialize)]
struct Ant {
    wealth: i64,
    appetite: i64,
    vision: i32,
}

fn settle(mut grid: Grid, scape: Parameters<Sugarscape>, chance: Res<Chance>) -> Result {
    let ant = |draws: &mut Draws| Ant {
        wealth: draws.range(5..=25),
        appetite: draws.range(1..=4),
        vision: draws.range(1..=6),
    };
    Ok(grid.scatter(scape.ants, &mut chance.shared("start"), ant)?)
}

fn forage(
    mut ants: InTurn<(Entity, &Position, &mut Ant)>,
    mut grid: Grid,
    mut sugar: ResMut<Sugar>,
    chance: Res<Chance>,
) -> Result {
    let mut draws = chance.shared("foraging");
    for (agent, position, mut ant) in ants.shuffled_mut(&mut draws) {
        let (mut best, mut ways) = (position.cell(), Direction::ALL);
        draws.shuffle(&mut ways);
        for cell in
            (1..=ant.vision).flat_map(|far| ways.map(|way| position.cell() + far * way.step()))
        {
            if grid.is_free(cell) && sugar.0.get(cell) > sugar.0.get(best) {
                best = cell;
            }
        }
        grid.relocate(agent, best)?;
        ant.wealth += i64::from(std::mem::take(sugar.0.get_mut(best)?)) - ant.appetite;
        if ant.wealth <= 0 {
            grid.despawn(agent);
        }
    }
    Ok(())
}

fn grow_back(mut sugar: ResMut<Sugar>, capacity: Res<Capacity>) {
    for (sugar, &most) in sugar.0.values_mut().iter_mut().zip(capacity.0.values()) {
        *sugar = most.min(sugar.saturating_add(1));
    }
}

/// 0 if all are as rich, and near 1 if one has everything.
fn gini(ants: Query<&Ant>) -> Option<f64> {
    let mut wealths: Vec<f64> = ants.iter().map(|ant| ant.wealth as f64).collect();
    wealths.sort_by(f64::total_cmp);
    let (count, total) = (wealths.len() as f64, wealths.iter().sum::<f64>());
    let gaps = (1..).zip(&wealths).map(|(rank, wealth)| (f64::from(2 * rank - 1) - count) * wealth);
    (total > 0.0).then(|| gaps.sum::<f64>() / (count * total))
}

impl Model for Sugarscape {
    const NAME: &'static str = "sugarscape";
    const ROUNDS: u64 = 200;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let path =
            self.map.as_ref().ok_or_else(|| Error::param("map", "`map` must name a file"))?;
        let capacity: Layer<u32> = plan.read_layer("map", path, Edges::wrap)?;
        let most = capacity.values().iter().fold(1, |most, &own| own.max(most));
        plan.grid(Board::new(capacity.edges()), Clash::Withdraw);
        plan.insert(Sugar(capacity.clone()))
            .insert(Capacity(capacity))
            .state::<Sugar>()
            .state::<Ant>();
        plan.setup(settle).add(Stage::Move, forage).add(Stage::Rotate, grow_back);
        plan.measure("ants", |ants: Query<&Ant>| ants.count()).measure("gini", gini);
        plan.column("wealth", |ant: &Ant| ant.wealth);
        plan.shade("sugar", 0.0..=most.into(), |sugar: &Sugar| &sugar.0);
        plan.shade_agents("wealth", 0.0..=300.0, |ant: &Ant| ant.wealth as f64);
        Ok(())
    }
}

pub fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Sugarscape>())
}
