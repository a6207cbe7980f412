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
mod outdoors;
mod report;
mod rules;

use serde::{Deserialize, Serialize};

pub use self::floor::Floor;
use crate::Text;
use crate::grid::{Legend, Map, Meanings};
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
    /// What else stands for `wall`, `floor`, `exit` and `person`, as symbols or as a list of a PNG's colours.
    legend: Option<Meanings>,
    /// How many pixels of a PNG make the side of a cell.
    #[schemars(range(min = 1))]
    cell_pixels: Option<u32>,
    /// How many more people to put on random floor cells indoors that can reach an exit.
    #[schemars(range(max = 64_000_000))]
    crowd: usize,
    /// Whether the crowd may also start outdoors, between the building and the edge of the plan.
    outdoors: bool,
    /// How strongly people prefer a step towards an exit. At 0 they wander.
    #[schemars(range(min = 0), extend("changeable" = true))]
    sensitivity: f64,
    /// The probability that nobody gets a cell which several people want.
    #[schemars(range(min = 0, max = 1), extend("changeable" = true))]
    friction: f64,
    /// Whether those who have left stay in the table of agents, with when and where they did.
    keep_leavers: bool,
}

impl Default for Evacuation {
    fn default() -> Self {
        Self {
            map: None,
            grid: None,
            legend: None,
            cell_pixels: None,
            crowd: 0,
            outdoors: false,
            sensitivity: 10.0,
            friction: 0.0,
            keep_leavers: false,
        }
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
        let (source, [walls, exits, people]) = self.read(plan)?;
        let size = walls.edges().area().unwrap_or_default().size;
        if exits.is_empty() {
            return Err(Error::param(source, "the plan has no exit")
                .help("mark one with `E`, or with green in a PNG, or say what stands for it with `legend = { exit = \"2\" }`"));
        }
        let board = Board::with_obstacles(walls.clone());
        let floor = Floor::new(&board, &exits)?;
        let trapped = || people.cells().filter(|&cell| floor.distance(cell).is_none());
        if let Some(IVec2 { x, y }) = trapped().next() {
            let count = trapped().count();
            plan.notes()
                .add(format!("warning: {count} trapped with no way out, the first at ({x}, {y})"));
        }
        let barred = match self.outdoors || self.crowd == 0 {
            true => people.clone(),
            false => people.union(&outdoors::find(&walls, &exits)?)?,
        };
        let crowd = self.crowd;
        let room = vacancies(&floor, &barred).count();
        if crowd == 0 && people.is_empty() {
            plan.notes().add("warning: the plan has nobody in it; set `crowd`, or say what stands for a `person` in `legend`");
        } else if crowd > room {
            return Err(Error::param(
                "crowd",
                format!("a crowd of {crowd} is more than the floor holds"),
            )
            .help(format!("{room} free floor cells can reach an exit")));
        }

        plan.grid(board, Clash::Friction(self.friction));
        report::add(plan, &floor, size);
        plan.insert(floor).insert(rules::Preference::new(self.sensitivity));
        plan.insert(rules::Escaped(0)).state::<rules::Escaped>().state::<Person>();
        let start = move |floor: Res<Floor>, chance: Res<Chance>| {
            gather(vacancies(&floor, &barred), &people, crowd, room, &mut chance.shared("crowd"))
        };
        plan.place_with::<Person, _>(start).stateless();

        plan.add(Stage::Propose, rules::choose_step)
            .add_before("move_agents", rules::leave)
            .add(Stage::Observe, report::count_crowding)
            .finish_when(rules::all_out);
        if self.keep_leavers {
            plan.replace("leave", rules::leave_but_stay_an_agent).named("leave");
            plan.state::<rules::Left>().add_before("leave", rules::record_leavers);
            plan.column("left_round", |left: &rules::Left| left.round)
                .column("exit", |left: &rules::Left| left.exit);
        }
        Ok(())
    }
}

impl Evacuation {
    /// The parameter that gives the plan, and its walls, exits and people.
    fn read(&self, plan: &Plan) -> Result<(&'static str, [Bitboard; 3]), Error> {
        let legend = Legend::new([("wall", b'#'), ("exit", b'E'), ("person", b'P')], "floor");
        let legend = legend.with(self.legend.as_ref(), self.cell_pixels)?;
        match (&self.map, &self.grid) {
            (Some(path), _) => Ok(("map", plan.read_map("map", path, legend, Edges::walls)?)),
            (_, Some(grid)) => {
                let Map { size, layers, .. } =
                    Map::parse(&Text::from_param("grid", grid), &legend, plan.notes())?;
                let edges = Edges::walls(size.x as u32, size.y as u32)?;
                let [walls, exits, people] = layers.map(|layer| layer.with_edges(edges));
                Ok(("grid", [walls?, exits?, people?]))
            }
            _ => Err(Error::input("there is no plan to evacuate")
                .help("set `map` or `grid` under `[params]`")),
        }
    }
}

/// The floor cells that the crowd may start on.
fn vacancies(floor: &Floor, barred: &Bitboard) -> impl Iterator<Item = IVec2> {
    let cells = barred.edges().area().unwrap_or_default().cells();
    cells.filter(|&cell| {
        floor.distance(cell).is_some_and(|steps| steps > 0) && !barred.contains(cell)
    })
}

/// The cells of the plan's people, and of a crowd on `room` vacancies.
fn gather(
    vacancies: impl Iterator<Item = IVec2>,
    people: &Bitboard,
    mut crowd: usize,
    room: usize,
    draws: &mut Draws,
) -> Result<Bitboard> {
    let mut all = people.clone();
    for (cell, left) in vacancies.zip((1..=room).rev()) {
        if crowd > 0 && draws.below(left) < crowd {
            all.insert(cell)?;
            crowd -= 1;
        }
    }
    Ok(all)
}
