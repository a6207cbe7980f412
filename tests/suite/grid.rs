//! Bitboards and layers against sets and maps.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use spinney::grid::{Area, Bitboard, Edges, Layer, Neighbourhood};
use spinney::prelude::{IVec2, ivec2};

use crate::support::{assert_mentions, seeded};

#[derive(Clone, Copy, Debug)]
pub enum Space {
    Grow,
    Wrap(i32, i32),
    Walls(i32, i32),
}

impl Space {
    pub fn any(most_width: i32, most_height: i32) -> impl Strategy<Value = Self> {
        (0..3, 1..=most_width, 1..=most_height).prop_map(|(kind, width, height)| {
            [Self::Grow, Self::Wrap(width, height), Self::Walls(width, height)][kind as usize]
        })
    }

    pub fn edges(self) -> Edges {
        match self {
            Self::Grow => Edges::GROW,
            Self::Wrap(width, height) => Edges::wrap(width as u32, height as u32).unwrap(),
            Self::Walls(width, height) => Edges::walls(width as u32, height as u32).unwrap(),
        }
    }

    pub fn locate(self, (x, y): (i32, i32)) -> Option<(i32, i32)> {
        match self {
            Self::Grow => Some((x, y)),
            Self::Wrap(width, height) => Some((x.rem_euclid(width), y.rem_euclid(height))),
            Self::Walls(width, height) => {
                ((0..width).contains(&x) && (0..height).contains(&y)).then_some((x, y))
            }
        }
    }
}

fn cells(count: usize) -> impl Strategy<Value = Vec<(i32, i32)>> {
    prop::collection::vec((-20..150, -5..15), 0..count)
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_layer_changes_each_cell_near_a_centre_once(space in Space::any(9, 9), centres in prop::collection::vec((-2..11, -2..11, 0..4u16, any::<bool>()), 1..6)) {
        let (mut layer, mut counts) = (Layer::new(space.edges(), 0), BTreeMap::new());
        for (x, y, radius, is_square) in centres {
            let near = if is_square { Neighbourhood::Moore(radius) } else { Neighbourhood::VonNeumann(radius) };
            let mut visited = Vec::new();
            layer.change_near(ivec2(x, y), near, |cell, count| (_, *count) = (visited.push(cell), *count + 1)).unwrap();
            prop_assert_eq!(&visited, &Vec::from_iter(near.around(ivec2(x, y), space.edges())));
            visited.iter().for_each(|cell| *counts.entry(cell.to_array()).or_insert(0) += 1);
        }
        prop_assert!(counts.iter().all(|(&cell, count)| layer.get(cell.into()) == count));
        prop_assert_eq!(layer.values().iter().sum::<i32>(), counts.values().sum::<i32>());
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_bitboard_is_a_set(
        space in Space::any(140, 12), added in cells(600), removed in cells(100), centres in cells(12),
        radius in prop_oneof![0..5u16, 28..40u16],
    ) {
        let (mut board, mut set) = (Bitboard::new(space.edges()), BTreeSet::new());
        for cell in added {
            prop_assert_eq!(board.insert(cell.into()).ok(), space.locate(cell).map(|cell| set.insert(cell)));
        }
        for cell in removed {
            prop_assert_eq!(board.remove(cell.into()), space.locate(cell).is_some_and(|cell| set.remove(&cell)));
        }
        let mut reading_order: Vec<IVec2> = set.iter().map(|&cell| cell.into()).collect();
        reading_order.sort_by_key(|cell| (cell.y, cell.x));
        prop_assert_eq!(board.cells().collect::<Vec<_>>(), &reading_order[..]);
        prop_assert_eq!((board.count(), board.bounds()), (set.len(), Area::around(reading_order)));
        let stored = postcard::to_stdvec(&board).unwrap();
        prop_assert_eq!(&postcard::from_bytes::<Bitboard>(&stored).unwrap(), &board);

        for centre in centres {
            let at = |offset: IVec2| space.locate((offset + IVec2::from(centre)).into()).filter(|cell| set.contains(cell));
            let square = |radius: i32| Area { min: IVec2::splat(-radius), size: IVec2::splat(2 * radius + 1) }.cells();
            let window = square(1).enumerate().map(|(bit, offset)| u16::from(at(offset).is_some()) << bit);
            prop_assert_eq!(board.window(centre.into()), window.sum::<u16>());
            for (near, most) in [(Neighbourhood::Moore(radius), 2 * radius), (Neighbourhood::VonNeumann(radius), radius)] {
                let offsets = square(radius.into()).filter(|offset| offset.abs().element_sum() <= most.into());
                let expected: BTreeSet<_> = offsets.filter_map(at).filter(|&cell| Some(cell) != space.locate(centre)).collect();
                let found: Vec<(i32, i32)> = board.cells_near(centre.into(), near).map(Into::into).collect();
                prop_assert_eq!((found.len(), board.count_near(centre.into(), near) as usize), (expected.len(), expected.len()));
                prop_assert_eq!(BTreeSet::from_iter(found), expected);
            }
        }
    }

    #[test]
    fn a_layer_is_a_map(space in Space::any(140, 12), bumped in cells(80), probes in cells(40)) {
        let (mut layer, mut map) = (Layer::new(space.edges(), 7), BTreeMap::new());
        for &cell in &bumped {
            let done = layer.get_mut(cell.into()).map(|value| *value += 1).ok();
            prop_assert_eq!(done, space.locate(cell).map(|cell| *map.entry(cell).or_insert(7) += 1));
        }
        let restored: Layer<i32> = postcard::from_bytes(&postcard::to_stdvec(&layer).unwrap()).unwrap();
        for cell in probes.into_iter().chain(bumped) {
            let expected = space.locate(cell).and_then(|cell| map.get(&cell)).unwrap_or(&7);
            prop_assert_eq!((layer.get(cell.into()), restored.get(cell.into())), (expected, expected));
        }
    }
}

#[test]
fn growth_has_limits_that_say_so() {
    let mut board = Bitboard::new(Edges::GROW);
    board.insert(IVec2::ZERO).unwrap();
    assert_mentions(board.insert(ivec2(100_000, 100_000)).unwrap_err().message(), &["limit"]);
    assert_mentions(board.insert(IVec2::MAX).unwrap_err().message(), &["limit"]);
    assert_mentions(board.insert(IVec2::MIN).unwrap_err().message(), &["limit"]);
    assert_eq!((board.count(), board.window(IVec2::MAX)), (1, 0));
}

#[test]
fn a_layer_grows_only_where_it_must() {
    let mut layer = Layer::new(Edges::GROW, 0u8);
    (0..20_000).for_each(|x| *layer.get_mut(ivec2(x, 0)).unwrap() = 1);
    assert!(layer.values().len() < 20 * 25_000);
}
