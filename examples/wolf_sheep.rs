//! Wolves, sheep and grass: the large case of JuliaDynamics/ABMFrameworksComparison.
//!
//! `cargo run --release --example wolf_sheep -- run wolf_sheep --report wolves.html`
//!
//! Where that comparison's description and its Mesa model differ, this behaves like the model:
//! steps are not diagonal, first energies start from 0, and an animal dies below 0.

use spinney::prelude::*;

parameters! {
    /// Sheep eat grass, wolves eat sheep, and both breed and starve.
    struct Farm {
        /// Its width and height.
        side: u32 = 100,
        /// How many sheep and wolves there are at first.
        animals: [usize; 2] = [1000, 500],
        /// The probability that a sheep and a wolf breed in a round.
        #[schemars(extend("changeable" = true))]
        breeding: [f64; 2] = [0.4, 0.2],
        /// The energy that a sheep and a wolf get from a meal.
        meals: [f64; 2] = [5.0, 13.0],
        /// The rounds for which eaten grass is gone.
        #[schemars(range(min = 1, max = 60_000))]
        regrowth: u16 = 10,
    }
}

state! {
    #[kind]
    #[derive(Clone)]
    struct Sheep;

    #[kind]
    #[derive(Clone)]
    struct Wolf;

    /// The energy that an animal has left.
    struct Food(f64);

    /// The rounds until each cell's grass is grown.
    #[resource]
    struct Grass(Layer<u16>);
}

fn sow(mut grass: ResMut<Grass>, farm: Parameters<Farm>, chance: Res<Chance>) {
    let mut draws = chance.shared("grass");
    grass.0.values_mut().fill_with(|| draws.range(0..2) * draws.range(0..farm.regrowth));
}

fn wander(mut all: Each) {
    all.at_once(|me, ()| {
        let cell = me.random_cell(VonNeumann(1)).unwrap_or(me.cell());
        me.propose(cell);
    });
}

fn graze(mut all: Each<&mut Food, With<Sheep>>, mut grass: ResMut<Grass>, farm: Parameters<Farm>) {
    all.in_turn(|me, food| {
        if grass.0[me.cell()] == 0 {
            grass.0[me.cell()] = farm.regrowth + 1;
            food.0 += farm.meals[0];
        }
    });
}

fn hunt(mut pack: Each<&mut Food, With<Wolf>>, farm: Parameters<Farm>) {
    pack.in_turn(|me, food| {
        if let Some(sheep) = me.near(Here).of::<Sheep>().pick() {
            me.remove(sheep);
            food.0 += farm.meals[1];
        }
    });
}

fn starve_or_breed<K: Component + Clone>(mut all: Each<(&K, &mut Food)>, farm: Parameters<Farm>) {
    all.at_once(|me, (kind, food)| {
        let breeding = farm.breeding[usize::from(me.is::<Wolf>())];
        food.0 -= 1.0;
        if food.0 < 0.0 {
            me.die();
        } else if me.flip(breeding) {
            food.0 /= 2.0;
            me.spawn_child((kind.clone(), Food(food.0)));
        }
    });
}

fn regrow(mut grass: ResMut<Grass>) {
    grass.0.values_mut().iter_mut().for_each(|wait| *wait = wait.saturating_sub(1));
}

impl Model for Farm {
    const NAME: &'static str = "wolf_sheep";
    const ROUNDS: u64 = 100;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let edges = Edges::walls(self.side, self.side)?;
        let [sheep, wolf] = self.meals.map(|meal| 2.0 * meal);
        plan.grid(Board::new(edges), Clash::Share).insert(Grass(Layer::new(edges, 0))).setup(sow);
        plan.spawn(self.animals[0], move |draws| (Sheep, Food(draws.between(0.0, sheep))));
        plan.spawn(self.animals[1], move |draws| (Wolf, Food(draws.between(0.0, wolf))));
        plan.add(Stage::Propose, wander).add(Stage::Rotate, regrow);
        plan.add(Stage::Move, graze).add(Stage::Move, starve_or_breed::<Sheep>);
        plan.add(Stage::Move, hunt).add(Stage::Move, starve_or_breed::<Wolf>);
        let grown = |grass: &Grass| grass.0.cells_where(|&wait| wait == 0);
        plan.count::<Sheep>("sheep").count::<Wolf>("wolves").paint("grass", '"', grown);
        plan.measure("grass", move |grass: Res<Grass>| grown(&grass).count());
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Farm>())
}
