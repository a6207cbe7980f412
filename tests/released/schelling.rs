//! Schelling's segregation: the large case of JuliaDynamics/ABMFrameworksComparison.
//!
//! `cargo run --release --example schelling -- run schelling --animation schelling.gif`

use std::collections::BinaryHeap;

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

#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Group(u8);

#[derive(Resource)]
struct Mood {
    /// For each group, how many of its members are near each cell.
    company: [Layer<u32>; 2],
    /// All who lack company, and perhaps others, in any order.
    restless: Vec<Entity>,
}

impl Mood {
    fn is_content(&self, position: &Position, group: &Group, town: &Schelling) -> bool {
        *self.company[usize::from(group.0)].get(position.cell()) >= town.wanted
    }
}

type Residents<'w, 's> =
    Query<'w, 's, (Entity, &'static AgentId, &'static Position, &'static Group)>;

fn settle(mut grid: Grid, town: Res<Schelling>, chance: Res<Chance>) -> Result {
    let mut cells: Vec<IVec2> = grid.edges().area().unwrap_or_default().cells().collect();
    chance.shared("homes").shuffle(&mut cells);
    let groups = [Group(0), Group(1)].into_iter().cycle();
    for (cell, group) in cells.into_iter().zip(groups).take(town.agents) {
        grid.spawn(cell, group)?;
    }
    Ok(())
}

fn take_the_mood(residents: Residents, mut mood: ResMut<Mood>, town: Res<Schelling>) -> Result {
    mood.company.iter_mut().for_each(|counts| counts.values_mut().fill(0));
    for (.., position, group) in &residents {
        let counts = &mut mood.company[usize::from(group.0)];
        counts.change_near(position.cell(), Neighbourhood::Moore(town.radius), |_, count| {
            *count += 1
        })?;
    }
    let restless =
        residents.iter().filter(|(.., position, group)| !mood.is_content(position, group, &town));
    mood.restless = restless.map(|(agent, ..)| agent).collect();
    Ok(())
}

/// Everyone has a turn at a random moment of the round. The content do nothing with theirs, so
/// only the restless queue for it, and any whom a departure lets down before it has passed.
fn relocate(
    residents: Residents,
    (mut grid, mut mood): (Grid, ResMut<Mood>),
    (town, chance): (Res<Schelling>, Res<Chance>),
) -> Result {
    let turn = |(agent, &id, ..): (Entity, &AgentId, _, _)| {
        ((chance.of(id, "turn").below(1 << 31) as u64) << 32 | id.get(), agent)
    };
    let restless = std::mem::take(&mut mood.restless);
    let mut queue: BinaryHeap<_> = residents.iter_many(restless).flatten().map(turn).collect();
    let (near, mut let_down, mut last) = (Neighbourhood::Moore(town.radius), Vec::new(), None);
    let (mood, mut draws) = (&mut *mood, chance.shared("moves"));
    while let Some((now, agent)) = queue.pop() {
        let (.., position, group) = residents.get(agent)?;
        if last.replace(now) == Some(now) || mood.is_content(position, group, &town) {
            continue;
        }
        let Some(cell) = grid.random_free_cell(&mut draws) else { break };
        grid.relocate(agent, cell)?;
        let counts = &mut mood.company[usize::from(group.0)];
        counts.change_near(cell, near, |_, count| *count += 1)?;
        counts.change_near(position.cell(), near, |cell, count| {
            if *count == town.wanted {
                let_down.push(cell);
            }
            *count -= 1;
        })?;
        mood.restless.extend((*counts.get(cell) < town.wanted).then_some(agent));
        let neighbours = let_down.drain(..).filter_map(|cell| grid.agents_on(cell).next());
        for neighbour in
            residents.iter_many(neighbours).flatten().filter(|(.., theirs)| *theirs == group)
        {
            match turn(neighbour) {
                later if later.0 < now => queue.push(later),
                (_, agent) => mood.restless.push(agent),
            }
        }
    }
    Ok(())
}

fn content(residents: Residents, mood: Res<Mood>, town: Res<Schelling>) -> usize {
    residents.iter().filter(|(.., position, group)| mood.is_content(position, group, &town)).count()
}

impl Model for Schelling {
    const NAME: &'static str = "schelling";
    const SCENARIOS: &'static [(&'static str, &'static str)] =
        &[("schelling", "model = 'schelling'\nrounds = 20")];

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.repeats("turn"); // The one upgrade step that it needs.
        let edges = Edges::walls(self.side, self.side)?;
        if self.agents > (self.side as usize).pow(2) {
            return Err(
                Error::param("agents", "there are more agents than cells").help("raise `side`")
            );
        }
        plan.grid(Board::new(edges), Clash::Withdraw).insert(self.clone()).state::<Group>();
        plan.insert(Mood {
            company: [0; 2].map(|none| Layer::new(edges, none)),
            restless: Vec::new(),
        });
        plan.derived::<Mood, _>(take_the_mood);
        plan.setup(settle).add(Stage::Move, relocate);
        plan.result("content", content).metric("content", content);
        plan.column("group", |group: &Group| group.0);
        plan.paint_agents("group 0", 'o', |group: &Group| group.0 == 0);
        plan.paint_agents("group 1", 'x', |group: &Group| group.0 == 1);
        Ok(())
    }
}

pub fn main() -> std::process::ExitCode {
    spinney::cli::main(models::builtin().with::<Schelling>())
}
