//! People leave a building: a static floor-field automaton, loosely after Kirchner, Nishinari and
//! Schadschneider. The field is the walking distance to the nearest exit, in steps to the four
//! neighbours and around walls. In an open room that is the Manhattan distance.
//!
//! At friction μ, a one-cell door passes a person every (2 − μ)/(1 − μ) rounds only while several
//! always stand next to it. A real queue leaves gaps, so at high friction it is quicker than that.
//!
//! The rules are `choose_step`, `resolve_clashes`, `leave`, `move_agents` and `count_crowding`, and
//! the finishing condition is `all_out`. The rules use only the public API.

mod floor;
mod picture;
mod report;
mod rules;

use serde::{Deserialize, Serialize};

pub use self::floor::Floor;
use crate::Text;
use crate::grid::{Map, populate};
use crate::prelude::*;

/// People leave a building. A research model, not a safety certificate.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Evacuation {
    /// A file with `#` for wall, `.` for floor, `E` for exit and `P` for a person. Or a PNG with
    /// black, white, green and red for them.
    map: Option<InputPath>,
    /// The same text, written out in the scenario.
    grid: Option<String>,
    /// How many more people to put on random floor cells that can reach an exit.
    #[schemars(range(max = 64_000_000))]
    crowd: usize,
    /// How strongly people prefer a step towards an exit. At 0 they wander.
    #[schemars(range(min = 0))]
    sensitivity: f64,
    /// The probability that nobody gets a cell which several people want.
    #[schemars(range(min = 0, max = 1))]
    friction: f64,
}

impl Default for Evacuation {
    fn default() -> Self {
        Self { map: None, grid: None, crowd: 0, sensitivity: 10.0, friction: 0.0 }
    }
}

/// Marks a person.
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Person;

impl Model for Evacuation {
    const NAME: &'static str = "evacuation";
    const ALTERNATIVES: &'static [&'static [&'static str]] = &[&["map", "grid"]];
    const SCENARIOS: &'static [(&'static str, &'static str)] =
        &[("evacuation", include_str!("evacuation.toml"))];

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let (source, size, layers) = self.read(plan)?;
        let edges = Edges::walls(size.x as u32, size.y as u32)?;
        let [walls, exits, people] = layers.map(|layer| layer.with_edges(edges));
        let (walls, exits, people) = (walls?, exits?, people?);
        if exits.is_empty() {
            return Err(Error::param(source, "the plan has no exit")
                .help("mark one with `E`, or with green in a PNG"));
        }
        let floor = Floor::new(&walls, &exits)?;
        let trapped = || people.cells().filter(|&cell| floor.distance(cell).is_none());
        if let Some(IVec2 { x, y }) = trapped().next() {
            let count = trapped().count();
            plan.notes()
                .add(format!("warning: {count} trapped with no way out, the first at ({x}, {y})"));
        }
        let (crowd, room) = (self.crowd, vacancies(&floor, &people).count());
        if crowd > room {
            return Err(Error::param(
                "crowd",
                format!("a crowd of {crowd} is more than the floor holds"),
            )
            .help(format!("{room} free floor cells can reach an exit")));
        }

        plan.grid(Board::with_obstacles(walls), Clash::Friction(self.friction));
        report::add(plan, &floor, size);
        plan.insert(floor).insert(rules::Preference::new(self.sensitivity));
        plan.insert(rules::Escaped(0)).state::<rules::Escaped>().state::<Person>();
        plan.setup(move |world: &mut World| gather(world, &people, crowd, room));

        plan.add(Stage::Propose, rules::choose_step)
            .add(Stage::Resolve, resolve_clashes)
            .add(Stage::Move, rules::leave)
            .add(Stage::Move, move_agents)
            .add(Stage::Observe, report::count_crowding)
            .finish_when(rules::all_out);
        Ok(())
    }
}

impl Evacuation {
    /// The parameter that gives the plan, its size, and its walls, exits and people.
    fn read(&self, plan: &Plan) -> Result<(&'static str, IVec2, [Bitboard; 3]), Error> {
        let (source, text) = match (&self.map, &self.grid) {
            (Some(path), _) => match plan.read_bytes("map", path)? {
                bytes if bytes.starts_with(b"\x89PNG") => {
                    return picture::read(path, &bytes).map(|(size, layers)| ("map", size, layers));
                }
                _ => ("map", plan.read("map", path)?),
            },
            (_, Some(grid)) => ("grid", Text::from_param("grid", grid)),
            _ => {
                return Err(Error::input("there is no plan to evacuate")
                    .help("set `map` or `grid` under `[params]`"));
            }
        };
        Map::parse(&text, *b"#EP", plan.notes()).map(|map| (source, map.size, map.layers))
    }
}

/// The floor cells that the crowd may start on.
fn vacancies(floor: &Floor, people: &Bitboard) -> impl Iterator<Item = IVec2> {
    let cells = people.edges().area().unwrap_or_default().cells();
    cells.filter(|&cell| {
        floor.distance(cell).is_some_and(|steps| steps > 0) && !people.contains(cell)
    })
}

/// Spawns the plan's people, and a crowd on `room` vacancies, with ids in reading order.
fn gather(world: &mut World, people: &Bitboard, mut crowd: usize, room: usize) -> Result {
    let (mut all, mut draws) = (people.clone(), world.resource::<Chance>().shared("crowd"));
    for (cell, left) in vacancies(world.resource(), people).zip((1..=room).rev()) {
        if crowd > 0 && draws.below(left) < crowd {
            all.insert(cell)?;
            crowd -= 1;
        }
    }
    Ok(populate(world, &all, Person)?)
}
