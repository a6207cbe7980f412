//! Scales a picture down to cells, and finds what vanishes.
//!
//! A patch of one kind vanishes if it gets no cell. For walls and doorways, each open pixel goes to the
//! nearest open cell that it can be walked to. Two open cells side by side whose pixels never touch have
//! lost the wall between them. Two whose pixels touch, with no short way between the cells, have lost a doorway.

use std::collections::VecDeque;

use foldhash::HashSet;
use glam::IVec2;

use super::colours::GUESSED;
use crate::grid::{Area, Direction};

/// The kind that a model names `wall` is its first.
const WALL: u8 = 0;

/// A model's exits, if it has any, are its second kind. With the walls they part indoors from
/// outdoors.
const EXIT: u8 = 1;

fn beside(at: IVec2) -> [IVec2; 4] {
    Direction::ALL.map(|way| at + way.step())
}

fn around(at: IVec2) -> impl Iterator<Item = IVec2> {
    Area { min: at - 1, size: IVec2::splat(3) }.cells()
}

pub(super) struct Scaled<'a> {
    kinds: &'a [u8],
    pixels: Area,
    side: i32,
    ground: u8,
    pub cells: Area,
    /// For each cell, the kind that most of its pixels are. The earlier kind wins a tie.
    pub winners: Vec<u8>,
    /// The cells that have pixels of another kind too.
    mixed: Vec<IVec2>,
}

impl<'a> Scaled<'a> {
    pub fn new(kinds: &'a [u8], size: IVec2, side: i32, ground: u8) -> Self {
        let [pixels, cells] =
            [size, (size - 1) / side + 1].map(|size| Area { min: IVec2::ZERO, size });
        let mut scaled =
            Self { kinds, pixels, side, ground, cells, winners: Vec::new(), mixed: Vec::new() };
        let mut votes = vec![0; usize::from(ground) + 1];
        for cell in cells.cells() {
            votes.fill(0);
            scaled
                .pixels_of(cell)
                .cells()
                .filter_map(|at| scaled.kind(at))
                .for_each(|kind| votes[usize::from(kind)] += 1);
            let winner =
                (0..=ground).rev().max_by_key(|&kind| votes[usize::from(kind)]).unwrap_or(ground);
            scaled.winners.push(winner);
            if votes[usize::from(winner)] < scaled.pixels_of(cell).count() {
                scaled.mixed.push(cell);
            }
        }
        scaled
    }

    fn pixels_of(&self, cell: IVec2) -> Area {
        let min = cell * self.side;
        Area { min, size: (self.pixels.size - min).min(IVec2::splat(self.side)) }
    }

    #[inline]
    fn kind(&self, at: IVec2) -> Option<u8> {
        Some(self.kinds[self.pixels.index_of(at)?] & !GUESSED)
    }

    #[inline]
    fn winner(&self, cell: IVec2) -> Option<u8> {
        Some(self.winners[self.cells.index_of(cell)?])
    }

    /// What would vanish first, and one of its pixels. `names` are those of the kinds.
    pub fn first_loss(&self, names: &[&str]) -> Option<(String, IVec2)> {
        if self.mixed.is_empty() {
            return None;
        }
        let has_walls = names.first() == Some(&"wall");
        let name =
            |kind: u8| format!("a patch of {}", names.get(usize::from(kind)).unwrap_or(&"colour"));
        let patch = self.lost_patch(has_walls).map(|(kind, at)| (name(kind), at));
        let barriers = [(WALL, "wall"), (EXIT, "exit")].into_iter().zip(names);
        let mut barriers = barriers.take_while(|((_, name), given)| name == *given);
        let in_outline = |((last, _), _)| Outline { scaled: self, last_barrier: last }.first_loss();
        patch.or_else(|| barriers.find_map(in_outline).map(|(what, at)| (what.to_owned(), at)))
    }

    /// Each patch needs a cell of its own. A piece of wall needs only one beside it.
    fn lost_patch(&self, has_walls: bool) -> Option<(u8, IVec2)> {
        let mut is_seen = vec![false; self.kinds.len()];
        let mut taken = HashSet::default();
        for start in self.mixed.iter().flat_map(|&cell| self.pixels_of(cell).cells()) {
            let index = self.pixels.index_of(start)?;
            let kind = self.kinds[index];
            if kind >= self.ground || std::mem::replace(&mut is_seen[index], true) {
                continue;
            }
            let mut pending = VecDeque::from([start]);
            let mut count = 0;
            let mut has_a_cell = false;
            let is_a_wall = has_walls && kind == WALL;
            while let Some(at) = pending.pop_front() {
                let cell = at / self.side;
                let is_its_kind = |cell| self.winner(cell) == Some(kind);
                has_a_cell = has_a_cell
                    || if is_a_wall {
                        around(cell).any(is_its_kind)
                    } else {
                        is_its_kind(cell) && taken.insert(cell)
                    };
                count += 1;
                for next in around(at).filter(|&next| self.kind(next) == Some(kind)) {
                    if !std::mem::replace(&mut is_seen[self.pixels.index_of(next)?], true) {
                        pending.push_back(next);
                    }
                }
            }
            // A speck of black is no wall.
            if !has_a_cell && (!is_a_wall || count >= self.side) {
                return Some((kind, start));
            }
        }
        None
    }
}

/// A picture as pixels that are open or not.
struct Outline<'a> {
    scaled: &'a Scaled<'a>,
    /// The kinds up to this one are not open.
    last_barrier: u8,
}

impl Outline<'_> {
    fn is_open(&self, at: IVec2) -> bool {
        self.scaled.kind(at).is_some_and(|kind| kind > self.last_barrier)
    }

    fn is_open_cell(&self, cell: IVec2) -> bool {
        self.scaled.winner(cell).is_some_and(|kind| kind > self.last_barrier)
    }

    /// The open pixels of a cell that make its largest room.
    fn main_room(&self, cell: IVec2) -> Vec<IVec2> {
        let square = self.scaled.pixels_of(cell);
        let mut largest = Vec::new();
        let mut is_left = Vec::from_iter(square.cells().map(|at| self.is_open(at)));
        let mut take =
            |at| square.index_of(at).is_some_and(|index| std::mem::take(&mut is_left[index]));
        for start in square.cells() {
            let mut room = Vec::from_iter(take(start).then_some(start));
            let mut done = 0;
            while let Some(&at) = room.get(done) {
                room.extend(beside(at).into_iter().filter(|&next| take(next)));
                done += 1;
            }
            largest = std::cmp::max_by_key(room, largest, Vec::len);
        }
        largest
    }

    /// For each pixel, one more than the place of the open cell that it goes to, or else 0.
    fn owners(&self) -> Vec<u32> {
        let mut owners = vec![0; self.scaled.kinds.len()];
        let mut pending = VecDeque::new();
        let index = |at| self.scaled.pixels.index_of(at).unwrap_or_default();
        for cell in self.cells_near_mixed().filter(|&cell| self.is_open_cell(cell)) {
            let owner = self.scaled.cells.index_of(cell).unwrap_or_default() as u32 + 1;
            let square = self.scaled.pixels_of(cell);
            for at in self.main_room(cell) {
                owners[index(at)] = owner;
                if beside(at).iter().any(|&next| square.index_of(next).is_none()) {
                    pending.push_back(at);
                }
            }
        }
        let mixed = HashSet::from_iter(&self.scaled.mixed);
        while let Some(at) = pending.pop_front() {
            for next in beside(at).into_iter().filter(|&next| self.is_open(next)) {
                if owners[index(next)] == 0 && mixed.contains(&(next / self.scaled.side)) {
                    owners[index(next)] = owners[index(at)];
                    pending.push_back(next);
                }
            }
        }
        owners
    }

    /// The mixed cells and those beside them, each once.
    fn cells_near_mixed(&self) -> impl Iterator<Item = IVec2> {
        let mut seen = HashSet::default();
        let all = self.scaled.mixed.iter().flat_map(|&cell| beside(cell).into_iter().chain([cell]));
        all.filter(move |&cell| self.scaled.winner(cell).is_some() && seen.insert(cell))
    }

    fn first_loss(&self) -> Option<(&'static str, IVec2)> {
        let owners = self.owners();
        let width = self.scaled.cells.size.x as u32;
        let owner = |at| {
            let place = owners[self.scaled.pixels.index_of(at)?].checked_sub(1)?;
            Some(IVec2::new((place % width) as i32, (place / width) as i32))
        };
        let mut touching = HashSet::default();
        for at in self.scaled.mixed.iter().flat_map(|&cell| self.scaled.pixels_of(cell).cells()) {
            let Some(one) = owner(at) else { continue };
            for other in beside(at).into_iter().filter_map(owner).filter(|&other| other != one) {
                if touching.insert([one, other])
                    && touching.insert([other, one])
                    && self.last_barrier == WALL
                    && !self.has_short_way(one, other)
                {
                    return Some(("a doorway", at));
                }
            }
        }
        let mut open = self.scaled.mixed.iter().copied().filter(|&cell| self.is_open_cell(cell));
        let is_cut_off = |cell| {
            beside(cell)
                .into_iter()
                .any(|next| self.is_open_cell(next) && !touching.contains(&[cell, next]))
        };
        let cell = open.find(|&cell| is_cut_off(cell))?;
        Some((
            "a wall",
            self.scaled
                .pixels_of(cell)
                .cells()
                .find(|&at| !self.is_open(at))
                .unwrap_or(cell * self.scaled.side),
        ))
    }

    /// Whether open cells lead from one to the other, at most one cell outside the box around the two.
    fn has_short_way(&self, one: IVec2, other: IVec2) -> bool {
        let near = Area { min: one.min(other) - 1, size: (one - other).abs() + 3 };
        let mut seen = HashSet::from_iter([one]);
        let mut pending = VecDeque::from([one]);
        while let Some(cell) = pending.pop_front().filter(|_| !seen.contains(&other)) {
            let is_free = |&next: &IVec2| near.index_of(next).is_some() && self.is_open_cell(next);
            pending
                .extend(beside(cell).into_iter().filter(is_free).filter(|&next| seen.insert(next)));
        }
        seen.contains(&other)
    }
}
