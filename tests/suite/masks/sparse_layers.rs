//! Layers on boards so large that a rewrite visits only what has changed.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use spinney::prelude::*;

use super::{bitboard, noise};
use crate::extending::from_nothing;
use crate::support::seeded;

type Cells = BTreeSet<(i32, i32)>;

/// Live cells, and the cells beside them, which a second rule works out.
#[derive(Resource, Serialize, Deserialize)]
struct Pond {
    alive: Bitboard,
    shore: Bitboard,
}

/// Now and then a cell is added from outside the rules.
fn intruder(round: u64) -> Option<IVec2> {
    round.is_multiple_of(13).then_some(ivec2(505 + round as i32 / 13, 21))
}

fn live(mut pond: ResMut<Pond>, round: Res<Round>, mut layers: Layers) -> Result {
    let Pond { alive, shore } = &mut *pond;
    intruder(round.get()).map(|cell| alive.insert(cell)).transpose()?;
    let life = rule!(|near| {
        let count = near.own().count(Neighbourhood::Moore(1));
        count.is(3) | near.own().here() & count.is(2)
    });
    layers.rewrite(alive, life)?;
    let alive = &*alive;
    layers.rewrite(shore, rule!(|near| near.of(alive).at(3, -1) | near.of(alive).at(-2, 3)))
}

fn plain_round(alive: &Cells, edges: Edges) -> [Cells; 2] {
    let mut counts = BTreeMap::new();
    for near in alive.iter().flat_map(|&cell| Neighbourhood::Moore(1).around(cell.into(), edges)) {
        *counts.entry(near.into()).or_insert(0) += 1;
    }
    counts.retain(|cell, count| *count == 3 || (*count == 2 && alive.contains(cell)));
    let beside =
        |&cell: &(i32, i32)| [ivec2(-3, 1), ivec2(2, -3)].map(|step| IVec2::from(cell) + step);
    let shore = counts.keys().flat_map(beside).filter_map(|cell| edges.locate(cell));
    [counts.keys().copied().collect(), shore.map(Into::into).collect()]
}

proptest! {
    #![proptest_config(seeded(12))]

    /// Soups settle into still and blinking patterns, some of them across the ends of blocks.
    #[test]
    fn life_equals_a_plain_version(seed: u64, kind in 0..3usize, width in prop_oneof![Just(1018), 700..1100u32]) {
        let edges = [Edges::GROW, Edges::walls(width, 150)?, Edges::wrap(width, 150)?][kind];
        let far = width as i32 - 12;
        let soups = [(0, 0), (250, 70), (506, 15), (far, 140), (far, 0)]
            .map(|min| spinney::grid::Area { min: min.into(), size: ivec2(12, 10) });
        let cells = soups.iter().flat_map(|soup| soup.cells());
        let start = bitboard(edges, cells.filter(|&cell| noise(cell, seed) % 5 < 2));
        let mut alive: Cells = start.cells().map(Into::into).collect();
        let scenario = from_nothing(&[], move |plan| {
            plan.insert(Pond { alive: start.clone(), shore: Bitboard::new(edges) });
            plan.state::<Pond>().add(Stage::Move, live);
        });
        let mut simulation = scenario.simulation()?;
        for round in 1..70 {
            simulation.step()?;
            alive.extend(intruder(round).map(<(i32, i32)>::from));
            let (expected, pond) = (plain_round(&alive, edges), simulation.world().resource::<Pond>());
            let found = [&pond.alive, &pond.shore].map(|cells| cells.cells().map(Into::into).collect::<Cells>());
            prop_assert_eq!(&found, &expected, "round {}", round);
            [alive, _] = expected;
        }
    }
}

/// Two patterns far apart on a board that is nearly all empty: each blinks, dies or glides.
#[test]
fn far_patterns_equal_a_plain_version() -> Result {
    let blinker: &[(i32, i32)] = &[(0, 0), (1, 0), (2, 0)];
    let (dying, glider) = (&[(0, 0), (1, 1), (2, 2)], &[(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)]);
    let life = |mut pond: ResMut<Pond>, round: Res<Round>, mut layers: Layers| {
        if round.get() == 20 {
            pond.alive.remove(ivec2(1, 0));
        }
        let rule = rule!(|near| {
            let count = near.own().count(Neighbourhood::Moore(1));
            count.is(3) | near.own().here() & count.is(2)
        });
        layers.rewrite(&mut pond.alive, rule)
    };
    for edges in [Edges::GROW, Edges::wrap(2100, 1500)?] {
        for far in [blinker, dying, glider] {
            let far = far.iter().map(|&(x, y)| (x + 2046, y + 1400));
            let cells = blinker.iter().copied().chain(far).map(IVec2::from);
            let start = bitboard(edges, cells);
            let mut alive: Cells = start.cells().map(Into::into).collect();
            let scenario = from_nothing(&[], move |plan| {
                plan.insert(Pond { alive: start.clone(), shore: Bitboard::default() });
                plan.state::<Pond>().add(Stage::Move, life);
            });
            let mut simulation = scenario.simulation()?;
            for round in 1..30 {
                simulation.step()?;
                alive.retain(|&cell| round != 20 || cell != (1, 0));
                [alive, _] = plain_round(&alive, edges);
                let found = &simulation.world().resource::<Pond>().alive;
                let bounds = spinney::grid::Area::around(alive.iter().map(|&cell| cell.into()));
                assert_eq!(found.cells().map(Into::into).collect::<Cells>(), alive);
                assert_eq!((found.count(), found.is_empty()), (alive.len(), alive.is_empty()));
                assert_eq!(found.bounds(), bounds, "round {round}");
            }
        }
    }
    Ok(())
}
