//! Operations on whole bitboards, against sets of cells.

use std::collections::HashSet;

use proptest::prelude::*;
use spinney::prelude::*;

use super::{bitboard, noise};
use crate::support::seeded;

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn they_equal_those_on_sets(
        (width, height) in (prop_oneof![1..20u32, 55..70u32, 120..135u32], 1..7u32),
        kind in 0..3usize,
        offset in (-140..140, -8..8).prop_map(IVec2::from),
        seed: u64,
    ) {
        let walls = Edges::walls(width, height)?;
        let (edges, area) = ([Edges::GROW, walls, Edges::wrap(width, height)?][kind], walls.area().unwrap());
        let pick = |bit: u64| area.cells().filter(move |&cell| noise(cell, seed) & bit != 0);
        let apart = if edges == Edges::GROW { offset } else { IVec2::ZERO };
        let sets: [HashSet<IVec2>; 2] = [pick(1).collect(), pick(2).map(|cell| cell + apart).collect()];
        let [one, other] = sets.each_ref().map(|set| bitboard(edges, set.iter().copied()));
        let cells = |board: Result<Bitboard, Error>| board.unwrap().cells().collect::<HashSet<_>>();

        prop_assert_eq!(cells(one.union(&other)), &sets[0] | &sets[1]);
        prop_assert_eq!(cells(one.intersection(&other)), &sets[0] & &sets[1]);
        prop_assert_eq!(cells(one.difference(&other)), &sets[0] - &sets[1]);
        prop_assert_eq!(cells(one.symmetric_difference(&other)), &sets[0] ^ &sets[1]);
        let shifted = sets[0].iter().filter_map(|&cell| edges.locate(cell + offset));
        prop_assert_eq!(cells(one.shifted(offset)), shifted.collect());
        let rest = area.cells().filter(|cell| !sets[0].contains(cell)).collect();
        prop_assert_eq!(one.complement().ok().map(|rest| cells(Ok(rest))), edges.area().map(|_| rest));
    }
}
