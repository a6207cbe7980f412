//! Schelling's segregation: the large case of JuliaDynamics/ABMFrameworksComparison.
//!
//! `cargo run --release --example schelling -- run schelling --animation schelling.gif`

use serde::{Deserialize, Serialize};
use spinney::prelude::*;

/// One at a time, agents with too few of their own group nearby jump to a random empty cell.
#[derive(Resource, Clone, Deserialize, JsonSchema)]
#[serde(default)]
struct Schelling {
    /// The town's width and height.
    side: u32,
    /// How many agents there are, in two equal groups.
    #[schemars(range(max = 64_000_000))]
    agents: usize,
    /// How many cells away an agent looks, diagonals included.
    radius: u16,
    /// How many of its own group an agent wants to see.
    wanted: u32,
}

impl Default for Schelling {
    fn default() -> Self {
        Self { side: 100, agents: 8000, radius: 2, wanted: 8 }
    }
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Group(u8);

/// The cells of each group.
#[derive(Resource)]
struct Homes([Bitboard; 2]);

impl Homes {
    fn is_content(&self, group: Group, cell: IVec2, town: &Schelling) -> bool {
        self.0[usize::from(group.0)].count_near(cell, Neighbourhood::Moore(town.radius))
            >= town.wanted
    }
}

fn settle(mut grid: Grid, town: Res<Schelling>, chance: Res<Chance>) -> Result {
    let mut cells: Vec<IVec2> = grid.edges().area().unwrap_or_default().cells().collect();
    chance.shared("homes").shuffle(&mut cells);
    let groups = [Group(0), Group(1)].into_iter().cycle();
    for (cell, group) in cells.into_iter().zip(groups).take(town.agents) {
        grid.spawn(cell, group)?;
    }
    Ok(())
}

fn find_homes(agents: Query<(&Position, &Group)>, mut homes: ResMut<Homes>) -> Result {
    homes.0.iter_mut().for_each(Bitboard::clear);
    for (position, group) in &agents {
        homes.0[usize::from(group.0)].insert(position.cell())?;
    }
    Ok(())
}

fn relocate(
    agents: InTurn<(Entity, &Position, &Group)>,
    (mut grid, mut homes): (Grid, ResMut<Homes>),
    (town, chance): (Res<Schelling>, Res<Chance>),
) -> Result {
    let mut draws = chance.shared("moves");
    for (agent, position, &group) in agents.shuffled(&mut draws) {
        if !homes.is_content(group, position.cell(), &town)
            && let Some(cell) = grid.random_free_cell(&mut draws)
        {
            grid.relocate(agent, cell)?;
            homes.0[usize::from(group.0)].remove(position.cell());
            homes.0[usize::from(group.0)].insert(cell)?;
        }
    }
    Ok(())
}

fn content(agents: Query<(&Position, &Group)>, homes: Res<Homes>, town: Res<Schelling>) -> usize {
    agents
        .iter()
        .filter(|&(position, &group)| homes.is_content(group, position.cell(), &town))
        .count()
}

impl Model for Schelling {
    const NAME: &'static str = "schelling";
    const SCENARIOS: &'static [(&'static str, &'static str)] =
        &[("schelling", "model = 'schelling'\nrounds = 20")];

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let edges = Edges::walls(self.side, self.side)?;
        if self.agents > (self.side as usize).pow(2) {
            return Err(
                Error::param("agents", "there are more agents than cells").help("raise `side`")
            );
        }
        plan.grid(Board::new(edges), Clash::Withdraw).insert(self.clone()).state::<Group>();
        plan.insert(Homes([edges; 2].map(Bitboard::new))).derived::<Homes, _>(find_homes);
        plan.setup(settle).add(Stage::Move, relocate);
        plan.result("content", content).metric("content", content);
        plan.column("group", |group: &Group| group.0);
        plan.paint_agents("group 0", 'o', |group: &Group| group.0 == 0);
        plan.paint_agents("group 1", 'x', |group: &Group| group.0 == 1);
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Schelling>())
}
