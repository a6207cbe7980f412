//! Rules over numbers give the bytes of a loop over the cells.

use proptest::prelude::*;
use spinney::grid::Stencil;
use spinney::prelude::*;

use super::{Terrain, on_every_backend, set_of};
use crate::grid::Space;
use crate::support::{Folder, assert_fails, seeded, sketch};

state! {
    #[resource]
    struct Heat(Layer<f32>);
}

fn layer_of<T: Clone>(terrain: &Terrain, fill: T, value: impl Fn(u64) -> T) -> Layer<T> {
    let mut layer = Layer::new(terrain.edges, fill);
    terrain.area().cells().for_each(|cell| layer[cell] = value(terrain.noise(cell)));
    layer
}

fn check_a_rule(terrain: &Terrain, layers: &mut Layers) {
    let (neighbours, far) = (terrain.near, terrain.offsets.first().copied().unwrap_or(IVec2::Y));
    let (mut layer, other) =
        (layer_of(terrain, 5, |noise| noise as i64), layer_of(terrain, 0, |noise| noise as u8 % 3));
    for _ in 0..2 {
        let before = layer.clone();
        let has_changed = layers.recompute(&mut layer, |near| {
            let sum = near.fold(neighbours, 0, |sum, value| sum + (value - 5) % 7);
            let evens = near.count(neighbours, |value| value % 2 == 0);
            near.here() + near.at(far.x, far.y) - near.at(-1, 0)
                + sum
                + i64::from(evens)
                + i64::from(near.of(&other))
        });
        let cells = terrain.surroundings(12).cells();
        for cell in cells.clone() {
            let values = Vec::from_iter(terrain.around(cell).into_iter().map(|cell| before[cell]));
            let rest: i64 =
                values.iter().map(|value| (value - 5) % 7 + i64::from(value % 2 == 0)).sum();
            let own = before[cell] + before[cell + far] - before[cell - IVec2::X];
            assert_eq!(layer[cell], own + rest + i64::from(other[cell]), "{cell}");
        }
        assert_eq!(has_changed, cells.into_iter().any(|cell| layer[cell] != before[cell]));
    }
    assert!(!layers.recompute(&mut layer, |near| near.here()));
}

/// Each cell hands out its parts.
fn check_diffusion(terrain: &Terrain, layers: &mut Layers) {
    let mut layer = layer_of(terrain, 0.0, |noise| noise as f64);
    let mut plain = Layer::new(terrain.edges, 0.0);
    for cell in terrain.area().cells() {
        let wraps = terrain.edges.area().is_some() && terrain.locate(-IVec2::ONE).is_some();
        let ways = if wraps { terrain.around(cell).len() } else { terrain.offsets.len() };
        let (left, part) = (0.75 * layer[cell], 0.6 / ways as f64);
        plain[cell] += left;
        for other in terrain.around(cell) {
            plain[other] += part * left;
            plain[cell] -= part * left;
        }
    }
    layers.diffuse(&mut layer, terrain.near, 0.6, 0.25);
    for cell in terrain.surroundings(7).cells() {
        assert!(
            (layer[cell] - plain[cell]).abs() < 1e-11,
            "{cell}: {} {}",
            layer[cell],
            plain[cell]
        );
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn on_every_kind_of_edge_and_neighbourhood(terrain in prop_oneof![Terrain::any((9, 9), 4), Terrain::any((80, 12), 4)]) {
        on_every_backend(move |plan| {
            let terrain = terrain.clone();
            plan.add(Stage::Move, move |mut layers: Layers| {
                check_a_rule(&terrain, &mut layers);
                check_diffusion(&terrain, &mut layers);
            });
        }, &[]);
    }
}

#[test]
fn a_negative_zero_is_stored() {
    let mut layer = Layer::new(Edges::walls(4, 4).unwrap(), 0.0f32);
    layer[ivec2(3, 3)] = -0.0;
    let read: Layer<f32> = postcard::from_bytes(&postcard::to_stdvec(&layer).unwrap()).unwrap();
    assert_eq!([ivec2(0, 0), ivec2(3, 3)].map(|cell| read[cell].signum()), [1.0, -1.0]);
}

#[test]
fn a_nan_that_stays_is_no_change() {
    let rule = |mut layers: Layers| {
        let room = Edges::walls(4, 4).unwrap();
        let mut layer = Layer::new(room, 1.0f32);
        layer[ivec2(1, 1)] = f32::NAN;
        assert!(!layers.recompute(&mut layer, |near| near.here()));
        assert!(layers.recompute(&mut layer, |near| near.here().max(1.0)));
        layers.recompute(&mut Layer::new(room, [f32::NAN, 1.0]), |near| near.here());
    };
    assert_fails(&sketch(move |plan| _ = plan.add(Stage::Move, rule), &[]), &["cannot tell"]);
}

#[test]
fn a_picture_has_walls_over_a_field_and_cells_of_one_shape() {
    let picture = |edges: Edges, wall: IVec2| {
        let build = move |plan: &mut Plan| {
            let room = Edges::walls(3, 1).unwrap();
            let walls = set_of(room, [wall]);
            plan.grid(Board::with_obstacles(walls), Clash::Share)
                .insert(Heat(Layer::new(edges, 1.0)));
            plan.shade_by("heat", 0.0..=2.0, |heat: &Heat| &heat.0, |own| f64::from(2.0 * own));
        };
        sketch(build, &[]).simulation().unwrap().image()
    };
    let room = Edges::walls(3, 1).unwrap();
    assert!(picture(room, IVec2::X).unwrap() != picture(room, IVec2::ZERO).unwrap());
    assert!(picture(room.hexagonal(), IVec2::X).unwrap_err().message().contains("another shape"));
}

fn hash_of_heat(heat: Res<Heat>) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&postcard::to_stdvec(&heat.0).unwrap())
}

#[test]
fn a_large_field_has_the_same_bytes_on_every_back_end_and_count_of_threads() {
    let hashes = [Space::Wrap(517, 301), Space::Walls(517, 301), Space::Grow].map(|space| {
        let build = move |plan: &mut Plan| {
            let mut heat = Layer::new(space.edges(), 0.0);
            (0..2000).for_each(|nth| heat[ivec2(nth * nth % 517, nth % 301)] = nth as f32 / 7.0);
            plan.insert(Heat(heat)).result("hash", hash_of_heat);
            plan.add(Stage::Move, |mut heat: ResMut<Heat>, mut layers: Layers| {
                layers.diffuse(&mut heat.0, Moore(1), 0.9, 0.06);
                layers.recompute(&mut heat.0, |near| {
                    near.here() * 0.3 + near.sum(VonNeumann(2)) / 17.0
                });
            });
        };
        on_every_backend(build, &["rounds=2"])["hash"].as_u64().unwrap()
    });
    assert_eq!(
        hashes,
        [18270655272222243664, 5938378293086017807, 4732810899722169109],
        "these must hold on any CPU"
    );
}

#[test]
fn a_pile_of_sand_topples_until_it_is_stable_on_a_plane_with_no_edge() {
    let topple = |mut layers: Layers| {
        let mut sand = Layer::new(Edges::GROW, 0u32);
        sand[IVec2::ZERO] = 16;
        let rule = |near: Stencil<u32>| {
            near.here() % 4 + near.fold(VonNeumann(1), 0, |sum, pile| sum + pile / 4)
        };
        while layers.recompute(&mut sand, rule) {}
        let row = |y| String::from_iter((-2..=2).map(|x| sand[ivec2(x, y)].to_string()));
        assert_eq!([-2, -1, 0, 1, 2].map(row), ["00100", "02120", "11011", "02120", "00100"]);
    };
    on_every_backend(move |plan| _ = plan.add(Stage::Move, topple), &[]);
}

#[test]
fn what_cannot_be_right_is_refused() {
    type Case = (fn(&mut Layers, &mut Layer<f32>), &'static str);
    let cases: [Case; 5] = [
        (
            |layers, heat| _ = layers.recompute(heat, |near| near.here() + 1.0),
            "could change every cell",
        ),
        (
            |layers, heat| _ = layers.recompute(heat, |near| (near.cell() == IVec2::ZERO).into()),
            "could change every cell",
        ),
        (
            |layers, heat| {
                let other = Layer::new(Edges::walls(2, 2).unwrap(), 0.0);
                layers.recompute(heat, |near| near.of(&other));
            },
            "other edges",
        ),
        (|layers, heat| layers.diffuse(heat, Moore(1), 1.5, 0.0), "from 0 to 1"),
        (|_, heat| heat[dvec2(f64::NAN, 0.0)] = 1.0, "must be finite"),
    ];
    for (rule, problem) in cases {
        let system = move |mut layers: Layers| rule(&mut layers, &mut Layer::new(Edges::GROW, 0.0));
        assert_fails(&sketch(move |plan| _ = plan.add(Stage::Move, system), &[]), &[problem]);
    }
}

#[test]
fn a_place_is_on_its_unit_square_and_the_far_wall_is_on_the_last() {
    let mut height = Layer::new(Edges::walls(4, 3).unwrap(), 0);
    for cell in height.edges().area().unwrap().cells() {
        height[cell] = 1 + cell.x * cell.x + 10 * cell.y;
    }
    let places =
        [dvec2(0.0, 0.99), dvec2(1.5, 1.0), dvec2(4.0, 3.0), dvec2(4.0, 0.0), dvec2(4.1, 0.0)];
    assert_eq!(places.map(|place| height[place]), [1, 12, 30, 10, 0]);
    assert_eq!(
        [0, 1, 2].map(|nth| height.slope(places[nth]).to_array()),
        [[1.0, 10.0], [2.0, 10.0], [5.0, 10.0]]
    );
    let mut ring = Layer::new(Edges::wrap(4, 1).unwrap(), 0.0);
    ring[dvec2(-0.5, 0.5)] += 6.0;
    assert_eq!((ring[ivec2(3, 0)], ring.slope(dvec2(0.5, 0.5))), (6.0, dvec2(-3.0, 0.0)));
}

#[test]
fn points_climb_the_heat_that_they_leave_until_they_are_together() {
    fn warm_and_climb(mut all: Each, mut heat: ResMut<Heat>, mut layers: Layers) {
        layers.diffuse(&mut heat.0, Moore(1), 0.9, 0.01);
        all.in_turn(|me, ()| {
            heat.0[me.place()] += 1.0;
            me.move_to(me.place() + 0.3 * heat.0.slope(me.place()).normalize_or_zero());
        });
    }
    let build = |plan: &mut Plan| {
        plan.space(Region::walls(9.0, 9.0).unwrap()).spawn(20, |_| ());
        plan.insert(Heat(Layer::new(Edges::walls(9, 9).unwrap(), 0.0)))
            .add(Stage::Move, warm_and_climb);
        plan.result("pairs", |mut all: EachView| {
            all.map(|me, ()| me.near(2.0).count()).iter().sum::<usize>()
        });
    };
    let pairs = |rounds| on_every_backend(build, &[rounds])["pairs"].as_u64().unwrap();
    assert!(pairs("rounds=200") > 2 * pairs("rounds=0"));
    spinney::conformance::check(&sketch(build, &["rounds=5"])).unwrap();
}

#[test]
fn equal_best_cells_are_each_as_likely_and_a_score_must_be_a_number() {
    let climb = |score: fn(IVec2) -> f64, mode| {
        let build = move |plan: &mut Plan| {
            plan.grid(Board::new(Edges::GROW), Clash::Share).finish_when(|| true);
            plan.setup(|mut grid: Grid| -> Result { Ok(grid.spawn(IVec2::ZERO, ())?) });
            let step = move |mut all: Each| {
                all.in_turn(|me, ()| {
                    let cell = me.best_cell(Moore(1), score);
                    me.move_to(cell);
                });
            };
            plan.add(Stage::Move, step).stateless();
            plan.result("x", |one: Single<&Position>| one.cell().x);
        };
        sketch(build, &[mode])
    };
    let odds = |score| {
        spinney::run(&climb(score, "mode=exact")).unwrap().result["distribution"]["x"].clone()
    };
    let thirds = odds(|cell| cell.y.into());
    assert!((0..3).all(|nth| crate::support::close(&thirds[nth][1], 1.0 / 3.0, 1e-15)), "{thirds}");
    assert_eq!(odds(|_| 1.0), serde_json::json!([[0, 1.0]]));
    assert_fails(
        &climb(|cell| f64::from(cell.x).sqrt(), "seed=1"),
        &["(-1, -1) cannot be compared"],
    );
}

/// The program by hand, with other draws, gives 20.04.
#[test]
fn heatbugs_are_as_unhappy_as_by_hand() {
    let outcome = Folder::example("heatbugs").run("run heatbugs --json").json();
    assert!(crate::support::close(&outcome["result"]["unhappiness"], 20.04, 0.5), "{outcome}");
}
