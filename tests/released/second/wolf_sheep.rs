//! Wolves, sheep and grass: the large case of JuliaDynamics/ABMFrameworksComparison.
//!
//! `cargo run --release --example wolf_sheep -- run wolf_sheep --report wolves.html`
//!
//! Where that comparison's description and its Mesa model differ, this behaves like the model:
//! steps are not diagonal, first energies start from 0, and an animal dies below 0.

use serde::{Deserialize, Serialize};
use spinney::prelude::*;

parameters! {
    /// Sheep eat grass, wolves eat sheep, and both breed and starve.
    struct Pasture {
        /// Its width and height.
        #[schemars(range(min = 2))]
        side: u32 = 100,
        /// How many sheep and wolves there are at first.
        animals: [usize; 2] = [1000, 500],
        /// The probability that a sheep and a wolf breed in a round.
        breeding: [f64; 2] = [0.4, 0.2],
        /// The energy that a sheep and a wolf get from a meal.
        meals: [f64; 2] = [5.0, 13.0],
        /// The rounds for which eaten grass is gone.
        #[schemars(range(min = 1, max = 60_000))]
        regrowth: u16 = 10,
    }
}

/// An animal's energy. Species 0 is the sheep, and 1 the wolf.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Animal<const SPECIES: usize>(f64);
type Sheep = Animal<0>;
type Wolf = Animal<1>;

/// The rounds until each cell's grass is grown.
#[derive(Resource, Serialize, Deserialize)]
struct Grass(Layer<u16>);

type Given<'w, 's> = (Parameters<'s, Pasture>, Res<'w, Chance>);

fn stock(mut grid: Grid, mut grass: ResMut<Grass>, (pasture, chance): Given) -> Result {
    let draws = &mut chance.shared("start");
    grass.0.values_mut().fill_with(|| draws.range(0..2) * draws.range(0..pasture.regrowth));
    let [sheep, wolf] = pasture.meals.map(|meal| 2.0 * meal);
    grid.scatter(pasture.animals[0], draws, |draws| Animal::<0>(draws.between(0.0, sheep)))?;
    Ok(grid.scatter(pasture.animals[1], draws, |draws| Animal::<1>(draws.between(0.0, wolf)))?)
}

fn wander(
    mut all: Query<(&AgentId, &Position, &mut Proposal)>,
    board: Res<Board>,
    chance: Res<Chance>,
) {
    for (&id, position, mut proposal) in &mut all {
        let mut draws = chance.of(id, "way");
        let mut ways = std::iter::repeat_with(|| Direction::ALL[draws.below(4)]);
        let cell = ways.find_map(|way| board.ground(position.cell() + way.step()));
        *proposal = cell.map_or(Proposal::NONE, Proposal::to);
    }
}

fn graze(
    mut flock: InTurn<(&Position, &mut Sheep)>,
    mut grass: ResMut<Grass>,
    (pasture, chance): Given,
) -> Result {
    for (position, mut sheep) in flock.shuffled_mut(&mut chance.shared("grazing")) {
        let wait = grass.0.get_mut(position.cell())?;
        if *wait == 0 {
            (*wait, sheep.0) = (pasture.regrowth + 1, sheep.0 + pasture.meals[0]);
        }
    }
    Ok(())
}

fn hunt(
    mut pack: InTurn<(&Position, &mut Wolf)>,
    flock: Query<&Sheep>,
    mut grid: Grid,
    (pasture, chance): Given,
) {
    let (mut draws, mut prey) = (chance.shared("hunting"), Vec::new());
    for (position, mut wolf) in pack.shuffled_mut(&mut draws) {
        prey.clear();
        prey.extend(grid.agents_on(position.cell()).filter(|&agent| flock.contains(agent)));
        if let Some(&sheep) = draws.pick(&prey) {
            grid.despawn(sheep);
            wolf.0 += pasture.meals[1];
        }
    }
}

fn starve_or_breed<const SPECIES: usize>(
    mut animals: Query<(Entity, &AgentId, &Position, &mut Animal<SPECIES>)>,
    (mut grid, (pasture, chance)): (Grid, Given),
) -> Result {
    for (agent, &id, position, mut animal) in &mut animals {
        animal.0 -= 1.0;
        if animal.0 < 0.0 {
            grid.despawn(agent);
        } else if chance.of(id, "breeding").flip(pasture.breeding[SPECIES]) {
            animal.0 /= 2.0;
            grid.spawn_child(id, position.cell(), *animal)?;
        }
    }
    Ok(())
}

fn regrow(mut grass: ResMut<Grass>) {
    grass.0.values_mut().iter_mut().for_each(|wait| *wait = wait.saturating_sub(1));
}

impl Model for Pasture {
    const NAME: &'static str = "wolf_sheep";
    const ROUNDS: u64 = 100;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let edges = Edges::walls(self.side, self.side)?;
        plan.grid(Board::new(edges), Clash::Share).insert(Grass(Layer::new(edges, 0)));
        plan.state::<Grass>().state::<Sheep>().state::<Wolf>().setup(stock);
        plan.add(Stage::Propose, wander).add(Stage::Move, move_agents);
        plan.add(Stage::Move, graze).add(Stage::Move, starve_or_breed::<0>);
        plan.add(Stage::Move, hunt).add(Stage::Move, starve_or_breed::<1>);
        let grown = |grass: &Grass| grass.0.cells_where(|&wait| wait == 0);
        plan.add(Stage::Rotate, regrow).paint("grass", '"', grown);
        plan.measure("sheep", |flock: Query<&Sheep>| flock.count());
        plan.measure("wolves", |pack: Query<&Wolf>| pack.count());
        plan.measure("grass", move |grass: Res<Grass>| grown(&grass).count());
        plan.paint_agents("sheep", 's', |_: &Sheep| true);
        plan.paint_agents("wolves", 'W', |_: &Wolf| true);
        Ok(())
    }
}

pub fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Pasture>())
}
