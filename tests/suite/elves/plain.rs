//! The elves as their description reads: sets and loops, with nothing from the engine.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

pub type Cell = (i32, i32);

/// North, south, west and east: the step first, then the other two cells of that side.
const SIDES: [[Cell; 3]; 4] = [
    [(0, -1), (-1, -1), (1, -1)],
    [(0, 1), (-1, 1), (1, 1)],
    [(-1, 0), (-1, -1), (-1, 1)],
    [(1, 0), (1, -1), (1, 1)],
];

pub struct Grove {
    /// In id order.
    pub elves: Vec<Cell>,
    order: [usize; 4],
    pub round: u64,
    pub settled: Option<u64>,
}

impl Grove {
    pub fn new(grid: &str, order: [usize; 4]) -> Self {
        let rows = grid.lines().zip(0..);
        let elves =
            rows.flat_map(|(row, y)| row.match_indices('#').map(move |(x, _)| (x as i32, y)));
        Self { elves: elves.collect(), order, round: 0, settled: None }
    }

    /// Runs a round in which an elf proposes nothing if `rests` says so of its id and the round.
    pub fn step(&mut self, rests: impl Fn(u64, u64) -> bool) {
        self.step_with(rests, |_| false);
    }

    /// Runs a round in which no elf enters a cell that is barred.
    pub fn step_keeping_off(&mut self, is_barred: impl Fn(Cell) -> bool) {
        self.step_with(|_, _| false, is_barred);
    }

    fn step_with(&mut self, rests: impl Fn(u64, u64) -> bool, is_barred: impl Fn(Cell) -> bool) {
        self.round += 1;
        let taken: HashSet<Cell> = self.elves.iter().copied().collect();
        let mut wanted: HashMap<Cell, Vec<usize>> = HashMap::new();
        for (id, &(x, y)) in self.elves.iter().enumerate() {
            let is_clear = |side: &usize| {
                SIDES[*side].iter().all(|(dx, dy)| !taken.contains(&(x + dx, y + dy)))
            };
            if self.order.iter().all(is_clear) || rests(id as u64, self.round) {
                continue;
            }
            if let Some(side) = self.order.into_iter().find(is_clear) {
                let (dx, dy) = SIDES[side][0];
                wanted.entry((x + dx, y + dy)).or_default().push(id);
            }
        }
        wanted.retain(|&cell, ids| ids.len() == 1 && !is_barred(cell));
        if wanted.is_empty() {
            self.settled = Some(self.round);
        }
        for (cell, ids) in wanted {
            self.elves[ids[0]] = cell;
        }
        self.order.rotate_left(1);
    }

    pub fn result(&self) -> Value {
        let span = |axis: fn(&Cell) -> i32| {
            let along = self.elves.iter().map(axis);
            along.clone().max().zip(along.min()).map_or(0, |(max, min)| max - min + 1)
        };
        let (width, height, elves) =
            (span(|cell| cell.0), span(|cell| cell.1), self.elves.len() as i32);
        json!({
            "elves": elves, "width": width, "height": height,
            "empty_ground": width * height - elves, "settled_round": self.settled,
        })
    }
}
