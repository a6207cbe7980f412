//! A dense set of cells that answers neighbour queries.

use std::fmt;

use glam::{IVec2, ivec2};
use serde::{Deserialize, Serialize};

use crate::base::Error;
use crate::grid::geometry::edges::past_the_wall;
use crate::grid::{Area, Block, Edges, Neighbourhood, Plane, PlaneShape, REACH, Run};

/// A set of cells, one bit each. With [`Edges::GROW`] it grows in any direction as needed.
///
/// The [`Board`](crate::grid::Board) keeps one for its agents and one for its obstacles. Keep others
/// with the same edges for any further layer, such as grass or the members of one group.
///
/// ```
/// use spinney::prelude::*;
///
/// let mut grass = Bitboard::new(Edges::wrap(8, 8)?);
/// grass.insert(ivec2(-1, 0))?;
/// assert!(grass.contains(ivec2(7, 0)));
/// assert_eq!(grass.count_near(ivec2(0, 7), Neighbourhood::Moore(1)), 1);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(into = "Packed", try_from = "Packed")]
pub struct Bitboard {
    edges: Edges,
    pub(crate) plane: Plane,
    pub(crate) earlier: Earlier,
}

/// The cells before the last rewrite, which the next one writes over. A copy does without them.
#[derive(Default)]
pub(crate) struct Earlier(pub Option<Box<Plane>>);

impl Clone for Earlier {
    fn clone(&self) -> Self {
        Self(None)
    }
}

impl Bitboard {
    /// An empty board.
    pub fn new(edges: Edges) -> Self {
        // Spare columns keep a kernel from seeing into the next row.
        let widened = |area: Area| Area { size: area.size + ivec2(2 * REACH, 0), ..area };
        let frame = edges.area().and_then(|area| widened(area).framed(IVec2::ZERO).ok());
        Self::of_plane(edges, Plane::new(frame.unwrap_or_default()))
    }

    pub(crate) fn of_plane(edges: Edges, plane: Plane) -> Self {
        Self { edges, plane, earlier: Earlier(None) }
    }

    /// Its edges.
    #[inline]
    pub fn edges(&self) -> Edges {
        self.edges
    }

    /// The same cells within other edges. Fails if one would be past a wall.
    pub fn with_edges(&self, edges: Edges) -> Result<Self, Error> {
        let mut board = Self::new(edges);
        if edges.area().is_some_and(|area| area.union(self.bounds()) == area) {
            board.plane = self.plane.reframed(board.plane.frame());
            return Ok(board);
        }
        self.cells().try_for_each(|cell| board.insert(cell).map(drop))?;
        Ok(board)
    }

    #[inline(always)]
    fn index_of(&self, cell: IVec2) -> Option<usize> {
        self.plane.frame().index_of(self.edges.locate(cell)?)
    }

    /// Whether `cell` is in the set.
    #[inline(always)]
    pub fn contains(&self, cell: IVec2) -> bool {
        self.index_of(cell).is_some_and(|index| self.plane.get(index))
    }

    /// Adds a cell, and says whether it is new. Fails past a wall or the limit of growth.
    #[inline(always)]
    pub fn insert(&mut self, cell: IVec2) -> Result<bool, Error> {
        self.insert_located(self.edges.locate(cell).ok_or_else(|| past_the_wall(cell))?)
    }

    /// Adds a cell that [`Edges::locate`] has given, and says whether it is new.
    #[inline(always)]
    pub(crate) fn insert_located(&mut self, cell: IVec2) -> Result<bool, Error> {
        match self.plane.frame().index_of(cell) {
            Some(index) => Ok(!self.plane.replace(index, true)),
            None => self.grow_and_insert(cell),
        }
    }

    #[cold]
    #[inline(never)]
    fn grow_and_insert(&mut self, cell: IVec2) -> Result<bool, Error> {
        self.plane = self.plane.reframed(self.bounds().grown_to(cell)?);
        self.insert(cell)
    }

    /// Takes a cell out, and says whether it was in.
    #[inline(always)]
    pub fn remove(&mut self, cell: IVec2) -> bool {
        self.index_of(cell).is_some_and(|index| self.plane.replace(index, false))
    }

    /// Puts in or takes out a cell that has been in the set, with no branch on which.
    #[inline(always)]
    pub(crate) fn set(&mut self, cell: IVec2, is_in: bool) {
        match self.plane.frame().index_of(cell) {
            Some(index) => _ = self.plane.replace(index, is_in),
            None if is_in => _ = self.insert(cell),
            None => {}
        }
    }

    /// Takes every cell out.
    pub fn clear(&mut self) {
        self.plane.bytes_mut().fill(0);
    }

    /// How many cells are in the set.
    pub fn count(&self) -> usize {
        self.plane.count()
    }

    /// Whether no cell is in the set.
    pub fn is_empty(&self) -> bool {
        self.plane.is_empty()
    }

    /// The cells in reading order.
    pub fn cells(&self) -> impl Iterator<Item = IVec2> + Clone {
        self.plane.cells()
    }

    /// The smallest area around the cells.
    pub fn bounds(&self) -> Area {
        self.plane.bounds()
    }

    /// The cells of the set that are near `centre`.
    pub fn cells_near(&self, centre: IVec2, near: Neighbourhood) -> impl Iterator<Item = IVec2> {
        near.around(centre, self.edges).filter(|&cell| self.contains(cell))
    }

    /// The first cell of the set that repeated steps lead to from a cell, other than that cell.
    #[inline]
    pub fn first_along(&self, from: IVec2, step: IVec2) -> Option<IVec2> {
        self.edges.line(from, step, self.plane.frame()).find(|&cell| self.plane.has(cell))
    }

    /// How many cells of the set are near `centre`. It counts a row at a time.
    #[inline(always)]
    pub fn count_near(&self, centre: IVec2, near: Neighbourhood) -> u32 {
        near.check(self.edges);
        let quick = match near {
            Neighbourhood::Moore(1) => self.square::<3>(centre).map(|bits| bits & !(1 << 17)),
            Neighbourhood::Moore(2) => self.square::<5>(centre).map(|bits| bits & !(1 << 34)),
            Neighbourhood::Moore(3) => self.square::<7>(centre).map(|bits| bits & !(1 << 51)),
            Neighbourhood::Hex(1) => self.square::<3>(centre).map(|bits| bits & 0x3_0005_0006),
            _ => None,
        };
        quick.map_or_else(|| self.count_row_by_row(centre, near), u64::count_ones)
    }

    #[inline(never)]
    fn count_row_by_row(&self, centre: IVec2, near: Neighbourhood) -> u32 {
        let mut count = 0;
        near.for_each_run(centre, self.edges, |run| count += self.in_run(run).count_ones());
        count
    }

    /// Those of a run's cells that are in the set.
    #[inline(always)]
    pub(crate) fn in_run(&self, Run { first, cells }: Run) -> u64 {
        let frame = self.plane.frame();
        // The run may start before the frame, and end after it.
        let start = ivec2(first.x.max(frame.min.x), first.y);
        let Some(index) = frame.index_of(start) else { return 0 };
        let in_row = !u64::MAX.unbounded_shl((frame.min.x + frame.size.x - start.x) as u32);
        (self.plane.run(index) & in_row).unbounded_shl(start.x.abs_diff(first.x)) & cells
    }

    /// The 3×3 cells around `centre` as nine bits in reading order, the top left one lowest.
    #[inline(always)]
    pub fn window(&self, centre: IVec2) -> u16 {
        self.square::<3>(centre).map_or_else(
            || self.window_at_the_edge(centre),
            |rows| (rows & 0o7 | rows >> 13 & 0o70 | rows >> 26 & 0o700) as u16,
        )
    }

    #[cold]
    fn window_at_the_edge(&self, centre: IVec2) -> u16 {
        let cells = Area { min: IVec2::NEG_ONE, size: IVec2::splat(3) }.cells();
        let bits = cells.map(|offset| u16::from(self.contains(centre.saturating_add(offset))));
        bits.enumerate().map(|(place, bit)| bit << place).sum()
    }

    /// The [bits of a square](Plane::square), unless it wraps or leaves the frame of a growing board.
    #[inline(always)]
    pub(crate) fn square<const SIDE: usize>(&self, centre: IVec2) -> Option<u64> {
        let frame = self.plane.frame();
        let index = if self.edges.are_walls() {
            // Past walls there are spare rows and columns.
            let (x, y) = (centre.x as u32 as usize, centre.y as u32 as usize);
            self.edges.hold(centre).then_some(y * frame.size.x as u32 as usize + x)
        } else {
            let Area { min, size } = self.edges.area().unwrap_or(frame);
            let radius = SIDE as i32 / 2;
            let inner = Area { min: min + radius, size: (size - 2 * radius).max(IVec2::ZERO) };
            frame.index_of(centre).filter(|_| inner.contains(centre))
        };
        self.plane.square::<SIDE>(index?)
    }

    /// An empty board with the same edges and frame.
    pub(crate) fn blank(&self) -> Self {
        Self::of_plane(self.edges, Plane::new(self.plane.frame()))
    }

    /// An empty board with the same edges and frame, in the memory of `spare` if that fits.
    pub(crate) fn blank_from(&self, spare: Option<Self>) -> Self {
        let fits =
            |spare: &Self| spare.edges == self.edges && spare.plane.frame() == self.plane.frame();
        let mut cells = spare.filter(fits).unwrap_or_else(|| self.blank());
        cells.clear();
        cells
    }

    /// What [`BlockSet::around`](crate::grid::BlockSet::around) needs to know of so many of its blocks.
    #[inline]
    pub(crate) fn shape(&self, blocks: usize) -> PlaneShape {
        PlaneShape { blocks, stride: self.plane.stride(), wraps: self.edges.period().is_some() }
    }

    /// Makes sure that a growing board's frame has `needed` empty rings around its cells and around
    /// `also`, and returns how many it is sure to have. The frame stays tight where kernels visit
    /// all of it, and is roomy, so that it seldom grows, where they skip what is empty.
    #[inline]
    pub(crate) fn make_room(
        &mut self,
        also: Area,
        needed: u32,
        is_roomy: bool,
    ) -> Result<u32, Error> {
        let is_enough = also.count() == 0 && self.plane.known_clearance >= needed;
        if self.edges.are_endless() && !is_enough {
            self.plane.known_clearance = self.find_room(also, needed as i32, is_roomy)?;
        }
        Ok(self.plane.known_clearance)
    }

    #[inline(never)]
    fn find_room(&mut self, also: Area, needed: i32, is_roomy: bool) -> Result<u32, Error> {
        let filled = self.plane.summary().map(|summary| summary.filled.count());
        if filled.is_none()
            && also.count() == 0
            && let clearance = self.plane.clearance()
            && clearance > needed as u32
        {
            return Ok(clearance);
        }
        let bounds = self.bounds().union(also);
        if bounds.count() == 0 {
            return Ok(needed as u32);
        }
        let gap = |frame: Area| (bounds.min - frame.min).min(frame.max() - bounds.max());
        let is_sparse = filled.is_some_and(|filled| filled < self.plane.blocks().len() / 4);
        let spare = if is_roomy || is_sparse {
            bounds.size / 8 + 8
        } else {
            bounds.size / 128 + ivec2(1, 4)
        };
        // Waiting for the last ring to go would mean looking in every round until then.
        if gap(self.plane.frame()).cmple(needed + spare / 4).any() {
            let frame = bounds.framed(needed + spare).and_then(|frame| {
                if is_sparse && frame.size.x > 400 { in_whole_blocks(frame) } else { Ok(frame) }
            });
            let frame = frame.or_else(|_| bounds.framed(IVec2::splat(needed)))?;
            self.plane = self.plane.reframed(frame);
        }
        Ok(gap(self.plane.frame()).min_element() as u32)
    }
}

/// A wider frame whose blocks lie in columns, so that a few cells are near only a few blocks.
fn in_whole_blocks(Area { min, size }: Area) -> Result<Area, Error> {
    let more = size.x.wrapping_neg() & (8 * size_of::<Block>() as i32 - 1);
    Area { min: min - ivec2(more / 16 * 8, 0), size: size + ivec2(more, 0) }.framed(IVec2::ZERO)
}

/// Boards are equal if they have the same edges and cells, however they grew.
impl PartialEq for Bitboard {
    fn eq(&self, other: &Self) -> bool {
        self.edges == other.edges && self.cells().eq(other.cells())
    }
}

impl Eq for Bitboard {}

impl fmt::Debug for Bitboard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.cells()).finish()
    }
}

/// The stored form: the bytes of the tightest frame, so that equal boards are stored alike.
#[derive(Serialize, Deserialize)]
struct Packed {
    edges: Edges,
    frame: Area,
    bytes: Vec<u8>,
}

impl From<Bitboard> for Packed {
    fn from(board: Bitboard) -> Self {
        let frame = board.bounds().framed(IVec2::ZERO).unwrap_or(board.plane.frame());
        let bytes = board.plane.reframed(frame).rows().flatten().copied().collect();
        Self { edges: board.edges, frame, bytes }
    }
}

impl TryFrom<Packed> for Bitboard {
    type Error = Error;

    fn try_from(Packed { edges, frame, bytes }: Packed) -> Result<Self, Error> {
        let is_whole = frame.checked()?.count() == 8 * bytes.len() as u64;
        if !is_whole || frame.framed(IVec2::ZERO)? != frame {
            return Err(Error::input("a stored bitboard does not fill its frame"));
        }
        let mut plane = Plane::new(frame);
        plane.bytes_mut()[..bytes.len()].copy_from_slice(&bytes);
        let board = Self::of_plane(Edges::GROW, plane);
        if edges == Edges::GROW { Ok(board) } else { board.with_edges(edges.checked()?) }
    }
}
