//! Rules over masks: random ones against the one-cell path, and known ones against known answers.

mod births;
mod known;
mod maps;
mod mixed;
mod random_rules;
mod sparse_layers;
mod whole_boards;

use serde::{Deserialize, Serialize};
use spinney::prelude::*;

#[derive(Component, Default, Serialize, Deserialize)]
struct Red;

#[derive(Component, Default, Serialize, Deserialize)]
struct Blue;

/// A number that looks random, for each cell and seed.
fn noise(cell: IVec2, seed: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(bytemuck::cast_slice(&cell.to_array()), seed)
}

fn bitboard(edges: Edges, cells: impl IntoIterator<Item = IVec2>) -> Bitboard {
    let mut all = Bitboard::new(edges);
    cells.into_iter().for_each(|cell| _ = all.insert(cell).unwrap());
    all
}
