//! Where the elves start.

use bevy_ecs::prelude::*;
use glam::IVec2;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Elf, Elves};
use crate::base::Error;
use crate::engine::{Chance, Plan};
use crate::grid::{Area, Bitboard, Edges, Legend, Map, check_agents, check_size};
use crate::input::Text;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RandomMap {
    /// Cells across.
    #[schemars(range(min = 1))]
    width: u64,
    /// Cells down.
    #[schemars(range(min = 1))]
    height: u64,
    /// The probability that a cell holds an elf.
    #[schemars(range(min = 0, max = 1))]
    density: f64,
}

pub(super) fn add(params: &Elves, plan: &mut Plan) -> Result<(), Error> {
    let legend =
        Legend::new([("elf", b'#')], "ground").with(params.legend.as_ref(), params.cell_pixels)?;
    let (origin, [elves]) = match (&params.map, &params.grid, params.random) {
        (Some(path), ..) => {
            (path.to_string(), plan.read_map("map", path, legend, |_, _| Ok(Edges::GROW))?)
        }
        (_, Some(grid), _) => (
            "grid".to_owned(),
            Map::parse(&Text::from_param("grid", grid), &legend, plan.notes())?.layers,
        ),
        (.., Some(random)) => {
            return add_random(random, plan).map_err(|error| error.about("params.random"));
        }
        _ => {
            return Err(Error::input("the elves have no map")
                .about("model")
                .help("set `map`, `grid` or `random` under `[params]`"));
        }
    };
    check_agents(elves.count() as u64).map_err(|error| error.within(origin))?;
    plan.place::<Elf>(elves);
    Ok(())
}

fn add_random(
    RandomMap { width, height, density }: RandomMap,
    plan: &mut Plan,
) -> Result<(), Error> {
    let size = check_size(width, height)?;
    check_agents(((width * height) as f64 * density) as u64)?;
    plan.place_with::<Elf, _>(move |chance: Res<Chance>| -> Result<Bitboard> {
        let [mut elves] = Map::blank(size)?.layers;
        let mut draws = chance.shared("map");
        let area = Area { min: IVec2::ZERO, size };
        for cell in area.cells().filter(|_| draws.flip(density)) {
            elves.insert(cell)?;
        }
        Ok(elves)
    })
    .stateless();
    Ok(())
}
