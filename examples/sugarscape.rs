//! Epstein and Axtell's Sugarscape, in which inequality grows out of a simple search for food.
//!
//! `cargo run --release --example sugarscape -- run sugarscape --set map=scenarios/inputs/sugar.txt --report sugar.html`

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

state! {
    #[resource]
    struct Sugar(Layer<u32>);

    struct Ant {
        wealth: i64,
        appetite: i64,
        vision: i32,
    }
}

fn hatch(draws: &mut Draws) -> Ant {
    Ant { wealth: draws.range(5..=25), appetite: draws.range(1..=4), vision: draws.range(1..=6) }
}

fn forage(mut ants: Each<&mut Ant>, mut sugar: ResMut<Sugar>) {
    ants.in_turn(|me, ant| {
        let (mut best, mut ways) = (me.cell(), Direction::ALL);
        me.shuffle(&mut ways);
        for cell in (1..=ant.vision).flat_map(|far| ways.map(|way| me.cell() + far * way.step())) {
            if me.board().is_free(cell) && sugar.0[cell] > sugar.0[best] {
                best = cell;
            }
        }
        me.move_to(best);
        ant.wealth += i64::from(std::mem::take(&mut sugar.0[best])) - ant.appetite;
        if ant.wealth <= 0 {
            me.die();
        }
    });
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
        plan.insert(Sugar(capacity.clone())).insert(Capacity(capacity)).spawn(self.ants, hatch);
        plan.add(Stage::Move, forage).add(Stage::Rotate, grow_back);
        plan.count::<Ant>("ants").measure("gini", gini);
        plan.column("wealth", |ant: &Ant| ant.wealth);
        plan.shade("sugar", 0.0..=most.into(), |sugar: &Sugar| &sugar.0);
        plan.shade_agents("wealth", 0.0..=300.0, |ant: &Ant| ant.wealth as f64);
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Sugarscape>())
}
