//! Hexagons, lists of offsets, fields, sight and paths on a grid, against plain versions.

mod fields;
mod hexagons;
mod paths;
mod sight;

use proptest::prelude::*;
use serde_json::Value;
use spinney::Backend;
use spinney::grid::Area;
use spinney::prelude::*;

use crate::grid::Space;
use crate::support::{on_threads, sketch};

/// A board, and a neighbourhood that suits its cells.
#[derive(Clone, Debug)]
struct Terrain {
    space: Space,
    edges: Edges,
    near: Neighbourhood,
    /// The offsets of `near`, worked out from what it means.
    offsets: Vec<IVec2>,
    seed: u64,
}

impl Terrain {
    fn any(most: (i32, i32), most_radius: i32) -> impl Strategy<Value = Self> {
        let listed =
            prop::collection::vec((-most_radius..=most_radius, -most_radius..=most_radius), 0..7);
        let radius = prop_oneof![Just(1), 0..=most_radius];
        (Space::any(most.0, most.1), 0..5, radius, listed, any::<u64>()).prop_map(
            |(space, shape, radius, listed, seed)| {
                let square =
                    Area { min: IVec2::splat(-radius), size: IVec2::splat(2 * radius + 1) };
                let within = |steps: fn(IVec2) -> i32| {
                    Vec::from_iter(
                        square.cells().filter(|&cell| (1..=radius).contains(&steps(cell))),
                    )
                };
                let mut listed = Vec::from_iter(listed.into_iter().map(IVec2::from));
                listed.retain(|&offset| offset != IVec2::ZERO);
                let (near, offsets) = match shape {
                    0 => (Moore(radius as u16), within(|cell| cell.abs().max_element())),
                    1 => (VonNeumann(radius as u16), within(|cell| cell.abs().element_sum())),
                    2 => (Hex(radius as u16), within(steps_on_hexagons)),
                    _ => (Neighbourhood::of(listed.clone()), distinct(listed)),
                };
                let edges = if shape == 2 || shape == 3 {
                    space.edges().hexagonal()
                } else {
                    space.edges()
                };
                Self { space, edges, near, offsets, seed }
            },
        )
    }

    fn locate(&self, cell: IVec2) -> Option<IVec2> {
        self.space.locate(cell.into()).map(IVec2::from)
    }

    /// The distinct cells around one.
    fn around(&self, centre: IVec2) -> Vec<IVec2> {
        let cells = self.offsets.iter().filter_map(|&offset| self.locate(centre + offset));
        distinct(cells.filter(|&cell| cell != centre))
    }

    /// The cells that things are put on.
    fn area(&self) -> Area {
        self.edges.area().unwrap_or(Area { min: ivec2(-9, -4), size: ivec2(21, 9) })
    }

    /// Those, and with no edge a margin around them.
    fn surroundings(&self, margin: i32) -> Area {
        let Area { min, size } = self.area();
        self.edges.area().unwrap_or(Area { min: min - margin, size: size + 2 * margin })
    }

    /// A number below 100 that looks random.
    fn noise(&self, cell: IVec2) -> u64 {
        xxhash_rust::xxh3::xxh3_64_with_seed(bytemuck::cast_slice(&cell.to_array()), self.seed)
            % 100
    }

    fn cells(&self, noises: std::ops::Range<u64>) -> Bitboard {
        let mut all = Bitboard::new(self.edges);
        let cells = self.area().cells().filter(|&cell| noises.contains(&self.noise(cell)));
        cells.for_each(|cell| _ = all.insert(cell).unwrap());
        all
    }
}

fn steps_on_hexagons(offset: IVec2) -> i32 {
    (offset.abs().element_sum() + offset.element_sum().abs()) / 2
}

fn distinct(cells: impl IntoIterator<Item = IVec2>) -> Vec<IVec2> {
    let mut seen = std::collections::HashSet::new();
    cells.into_iter().filter(|&cell| seen.insert(cell)).collect()
}

fn sorted(cells: impl IntoIterator<Item = IVec2>) -> Vec<[i32; 2]> {
    let mut cells = Vec::from_iter(cells.into_iter().map(|cell| cell.to_array()));
    cells.sort_unstable();
    cells
}

/// Runs a model on each back end, with several counts of threads, and returns the one result.
fn on_every_backend(
    build: impl Fn(&mut Plan) + Send + Sync + 'static,
    overrides: &[&str],
) -> Value {
    let scenario = sketch(build, overrides);
    let run = |backend| spinney::run(&scenario.clone().with_backend(backend)).unwrap().result;
    let plain = run(Backend::one_cell());
    for (backend, threads) in Backend::available().zip([2, 1, 3]) {
        assert_eq!(on_threads(threads, || run(backend)), plain, "{}", backend.name());
    }
    plain.into()
}

state! {
    #[derive(Default)]
    struct Walker;
}

fn set_of(edges: Edges, cells: impl IntoIterator<Item = IVec2>) -> Bitboard {
    let mut set = Bitboard::new(edges);
    cells.into_iter().for_each(|cell| _ = set.insert(cell).unwrap());
    set
}
