//! Wolves, sheep and grass: the large case of JuliaDynamics/ABMFrameworksComparison.
//!
//! `cargo run --release --example wolf_sheep -- run wolf_sheep --report wolves.html`
//!
//! Where that comparison's description and its Mesa model differ, this behaves like the model:
//! steps are not diagonal, first energies start from 0, and an animal dies below 0.

use serde::{Deserialize, Serialize};
use spinney::prelude::*;

/// Sheep eat grass, wolves eat sheep, and both breed and starve.
#[derive(Resource, Clone, Deserialize, JsonSchema)]
#[serde(default)]
struct Pasture {
    /// Its width and height.
    #[schemars(range(min = 2))]
    side: u32,
    /// How many sheep and wolves there are at first.
    #[schemars(inner(range(max = 32_000_000)))]
    animals: [u32; 2],
    /// The probability that a sheep and a wolf breed in a round.
    #[schemars(inner(range(min = 0, max = 1)))]
    breeding: [f64; 2],
    /// The energy that a sheep and a wolf get from a meal.
    meals: [f64; 2],
    /// The rounds for which eaten grass is gone.
    #[schemars(range(min = 1, max = 60_000))]
    regrowth: u16,
}

impl Default for Pasture {
    fn default() -> Self {
        Self {
            side: 100,
            animals: [1000, 500],
            breeding: [0.4, 0.2],
            meals: [5.0, 13.0],
            regrowth: 10,
        }
    }
}

const SHEEP: usize = 0;
const WOLF: usize = 1;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Animal {
    kind: usize,
    energy: f64,
}

/// The rounds until each cell's grass is grown.
#[derive(Resource, Serialize, Deserialize)]
struct Grass(Layer<u16>);

fn stock(
    mut grid: Grid,
    mut grass: ResMut<Grass>,
    pasture: Res<Pasture>,
    chance: Res<Chance>,
) -> Result {
    let mut draws = chance.shared("start");
    let wait = || if draws.flip(0.5) { 0 } else { draws.below(pasture.regrowth.into()) as u16 };
    grass.0.values_mut().fill_with(wait);
    for kind in [SHEEP, WOLF] {
        for _ in 0..pasture.animals[kind] {
            let cell = [(); 2].map(|()| draws.below(pasture.side as usize) as i32);
            grid.spawn(
                cell.into(),
                Animal { kind, energy: 2.0 * pasture.meals[kind] * draws.uniform() },
            )?;
        }
    }
    Ok(())
}

fn wander(
    mut animals: Query<(&AgentId, &Position, &mut Proposal, &mut Animal)>,
    board: Res<Board>,
    chance: Res<Chance>,
) {
    for (&id, position, mut proposal, mut animal) in &mut animals {
        let mut draws = chance.of(id, "way");
        let mut steps =
            std::iter::repeat_with(|| position.cell() + Direction::ALL[draws.below(4)].step());
        *proposal = steps.find_map(|cell| board.ground(cell)).map_or(Proposal::NONE, Proposal::to);
        animal.energy -= 1.0;
    }
}

/// Of the sheep on a grown cell, a random one gets the grass.
fn graze(
    mut animals: InTurn<(&Position, &mut Animal)>,
    mut grass: ResMut<Grass>,
    pasture: Res<Pasture>,
    chance: Res<Chance>,
) -> Result {
    for (position, mut animal) in animals.shuffled_mut(&mut chance.shared("grazing")) {
        if animal.kind == SHEEP && *grass.0.get(position.cell()) == 0 {
            *grass.0.get_mut(position.cell())? = pasture.regrowth + 1;
            animal.energy += pasture.meals[SHEEP];
        }
    }
    Ok(())
}

/// Each sheep on a cell is caught by another of its wolves, while both last.
fn hunt(
    mut animals: Query<&mut Animal>,
    mut grid: Grid,
    pasture: Res<Pasture>,
    chance: Res<Chance>,
) -> Result {
    let (mut draws, mut kinds) = (chance.shared("hunting"), [Vec::new(), Vec::new()]);
    for cell in grid.agents().clone().cells() {
        kinds.iter_mut().for_each(Vec::clear);
        for agent in grid.agents_on(cell) {
            kinds[animals.get(agent)?.kind].push(agent);
        }
        kinds.iter_mut().for_each(|agents| draws.shuffle(agents));
        for (&sheep, &wolf) in kinds[SHEEP].iter().zip(&kinds[WOLF]) {
            grid.despawn(sheep);
            animals.get_mut(wolf)?.energy += pasture.meals[WOLF];
        }
    }
    Ok(())
}

fn starve_or_breed<const KIND: usize>(
    mut animals: Query<(Entity, &AgentId, &Position, &mut Animal)>,
    mut grid: Grid,
    (pasture, chance): (Res<Pasture>, Res<Chance>),
) -> Result {
    for (agent, &id, position, mut animal) in
        animals.iter_mut().filter(|(.., animal)| animal.kind == KIND)
    {
        if animal.energy < 0.0 {
            grid.despawn(agent);
        } else if chance.of(id, "breeding").flip(pasture.breeding[KIND]) {
            animal.energy /= 2.0;
            grid.spawn_child(id, position.cell(), *animal)?;
        }
    }
    Ok(())
}

fn regrow(mut grass: ResMut<Grass>) {
    grass.0.values_mut().iter_mut().for_each(|wait| *wait = wait.saturating_sub(1));
}

#[derive(Serialize)]
struct Census {
    sheep: usize,
    wolves: usize,
    grass: usize,
}

fn census(animals: Query<&Animal>, grass: Res<Grass>) -> Census {
    let [sheep, wolves] =
        [SHEEP, WOLF].map(|kind| animals.iter().filter(|own| own.kind == kind).count());
    Census { sheep, wolves, grass: grass.0.values().iter().filter(|&&wait| wait == 0).count() }
}

impl Model for Pasture {
    const NAME: &'static str = "wolf_sheep";
    const SCENARIOS: &'static [(&'static str, &'static str)] =
        &[("wolf_sheep", "model = 'wolf_sheep'\nrounds = 100")];

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let edges = Edges::walls(self.side, self.side)?;
        plan.grid(Board::new(edges), Clash::Share).insert(self.clone()).setup(stock);
        plan.insert(Grass(Layer::new(edges, 0))).state::<Grass>().state::<Animal>();
        plan.add(Stage::Propose, wander)
            .add(Stage::Move, move_agents)
            .add(Stage::Move, graze)
            .add(Stage::Move, starve_or_breed::<SHEEP>)
            .add(Stage::Move, hunt)
            .add(Stage::Move, starve_or_breed::<WOLF>)
            .add(Stage::Rotate, regrow);
        plan.results(census).metrics(census);
        plan.column("kind", |animal: &Animal| ["sheep", "wolf"][animal.kind]);
        plan.paint("grass", '"', |grass: &Grass| grass.0.cells_where(|&wait| wait == 0));
        plan.paint_agents("sheep", 's', |animal: &Animal| animal.kind == SHEEP);
        plan.paint_agents("wolves", 'W', |animal: &Animal| animal.kind == WOLF);
        Ok(())
    }
}

pub fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Pasture>())
}
