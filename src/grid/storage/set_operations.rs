//! Operations on whole bitboards.

use std::borrow::Cow;

use glam::{IVec2, ivec2};

use crate::base::Error;
use crate::grid::{Area, Bitboard, Plane};

/// # Whole boards
///
/// A result has the edges of `self`. Each fails if `other` has a cell past those edges' walls, or
/// past the limit of growth. For logic that runs in every round, [`Layers`](crate::grid::Layers) is
/// quicker.
impl Bitboard {
    /// The cells in either.
    pub fn union(&self, other: &Self) -> Result<Self, Error> {
        self.combine(other, |one, other| one | other)
    }

    /// The cells in both.
    pub fn intersection(&self, other: &Self) -> Result<Self, Error> {
        self.combine(other, |one, other| one & other)
    }

    /// The cells that `other` lacks.
    pub fn difference(&self, other: &Self) -> Result<Self, Error> {
        self.combine(other, |one, other| one & !other)
    }

    /// The cells in one but not both.
    pub fn symmetric_difference(&self, other: &Self) -> Result<Self, Error> {
        self.combine(other, |one, other| one ^ other)
    }

    /// Every other cell of a bounded board. Fails on one with no edge.
    pub fn complement(&self) -> Result<Self, Error> {
        let endless = || Error::run("a board with no edge has no complement");
        let width = self.edges().area().ok_or_else(endless)?.size.x as usize;
        let mut all = self.blank();
        for row in all.plane.rows_mut() {
            row[..width / 8].fill(0xff);
            row[width / 8] = (1 << (width % 8)) - 1;
        }
        all.difference(self)
    }

    /// Each cell moved by `offset`. Cells go round a board that wraps, and are lost past a wall.
    pub fn shifted(&self, offset: IVec2) -> Result<Self, Error> {
        let bounds = self.bounds();
        let edges = self.edges();
        let mut moved = Self::new(edges);
        let area = match edges.area() {
            Some(area) => area,
            None if bounds.count() == 0 => return Ok(moved),
            None => {
                Area { min: bounds.min.saturating_add(offset), ..bounds }.framed(IVec2::ZERO)?
            }
        };
        if edges.are_endless() {
            moved.plane = Plane::new(area);
        }
        // A cell goes round at most once each way.
        let (offset, laps) =
            edges.period().map_or((offset, 1), |period| (offset.rem_euclid(period), 2));
        for lap in (Area { min: IVec2::ZERO, size: IVec2::splat(laps) }).cells() {
            let offset = offset - lap * area.size;
            let min = bounds.min.saturating_add(offset).max(area.min);
            let max = bounds.max().saturating_add(offset).min(area.max());
            if min.cmple(max).all() {
                moved.plane.paste(&self.plane, Area { min, size: max - min + 1 }, offset);
            }
        }
        Ok(moved)
    }

    /// Whether two with the same edges have no cell in common.
    pub(crate) fn is_disjoint(&self, other: &Self) -> bool {
        let theirs = other.plane.in_frame(self.plane.frame());
        self.plane.words().iter().zip(theirs.words()).all(|(one, other)| one & other == 0)
    }

    fn combine(&self, other: &Self, operation: impl Fn(u8, u8) -> u8) -> Result<Self, Error> {
        if other.edges() != self.edges() {
            return self.combine(&other.with_edges(self.edges())?, operation);
        }
        let frame = match self.edges().area() {
            Some(_) => self.plane.frame(),
            None => self.bounds().union(other.bounds()).framed(IVec2::ZERO)?,
        };
        let mut both = Self::of_plane(self.edges(), self.plane.reframed(frame));
        let theirs = other.plane.in_frame(frame);
        let pairs = both.plane.bytes_mut().iter_mut().zip(theirs.bytes());
        pairs.for_each(|(byte, &other)| *byte = operation(*byte, other));
        Ok(both)
    }
}

impl Plane {
    /// Its cells in `frame`, which are copied only if that is not its own.
    fn in_frame(&self, frame: Area) -> Cow<'_, Self> {
        if frame == self.frame() { Cow::Borrowed(self) } else { Cow::Owned(self.reframed(frame)) }
    }

    /// Adds to the cells of `area` those of `source` that are `offset` back from them.
    fn paste(&mut self, source: &Self, area: Area, offset: IVec2) {
        let frame = self.frame();
        let bytes = self.bytes_mut();
        for y in area.min.y..=area.max().y {
            let mut x = area.min.x;
            while x <= area.max().x {
                let (to, from) =
                    (frame.index_of(ivec2(x, y)), source.frame().index_of(ivec2(x, y) - offset));
                let Some((to, from)) = to.zip(from) else { break };
                let count = (56 - to as i32 % 8).min(area.max().x + 1 - x);
                let run = (source.run(from) & !(u64::MAX << count)) << (to % 8);
                bytes[to / 8..]
                    .iter_mut()
                    .zip(run.to_le_bytes())
                    .for_each(|(byte, more)| *byte |= more);
                x += count;
            }
        }
    }
}
