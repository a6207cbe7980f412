//! Finds room on a board: a random cell, a free one, or the gap ahead.

use glam::{IVec2, ivec2};
use smallvec::SmallVec;

use crate::base::{Error, set_bits};
use crate::engine::Draws;
use crate::grid::storage::ranks::{Ranks, WORDS_IN_A_BLOCK};
use crate::grid::{Bitboard, Board, Direction, Edges, Neighbourhood, Plane, Run, check_agents};

/// How many cells are tried blindly before those that would do are counted.
const BLIND_TRIES: usize = 64;

/// The offsets of some of the eight cells around a centre, in reading order.
#[derive(Clone, Copy)]
struct OffsetList {
    offsets: [[i8; 2]; 8],
    count: u8,
}

/// The list for each set of those cells, which is a byte with a bit for each.
static OFFSETS: [OffsetList; 256] = {
    let mut table = [OffsetList { offsets: [[0; 2]; 8], count: 0 }; 256];
    let mut set = 0usize;
    while set < 256 {
        let mut left = set;
        while left != 0 {
            let cell = left.trailing_zeros() as i8 + (left.trailing_zeros() >= 4) as i8;
            table[set].offsets[table[set].count as usize] = [cell % 3 - 1, cell / 3 - 1];
            table[set].count += 1;
            left &= left - 1;
        }
        set += 1;
    }
    table
};

/// A neighbourhood as an index of [`OFFSETS`], if its radius is 1 and it suits the board.
#[inline(always)]
fn shape_of(near: Neighbourhood, edges: Edges) -> Option<u8> {
    match (near, edges.are_hexagonal()) {
        (Neighbourhood::Moore(1), false) => Some(0b1111_1111),
        (Neighbourhood::VonNeumann(1), false) => Some(0b0101_1010),
        (Neighbourhood::Hex(1), true) => Some(0b0111_1110),
        _ => None,
    }
}

/// Every cell of a bounded board that is no obstacle.
pub(super) struct Ground {
    cells: Plane,
    ranks: Ranks,
}

impl Board {
    /// One of the free cells, each as likely. `None` if the board is full, or has no edge.
    #[inline]
    pub fn random_free_cell(&self, draws: &mut Draws) -> Option<IVec2> {
        self.random_cell(true, draws)
    }

    /// Draws a free cell, or without `must_be_free` any cell that is no obstacle.
    #[inline(always)]
    pub(crate) fn random_cell(&self, must_be_free: bool, draws: &mut Draws) -> Option<IVec2> {
        let area = self.edges().area()?;
        for _ in 0..if draws.is_enumerated() { 0 } else { BLIND_TRIES } {
            let (x, y) = draws.two_below(area.size.x as u32, area.size.y as u32);
            let cell = IVec2::new(x as i32, y as i32);
            if if must_be_free { self.is_free(cell) } else { self.ground(cell).is_some() } {
                return Some(cell);
            }
        }
        let count = self.count_cells(must_be_free).filter(|&count| count > 0)?;
        Some(self.nth_cell(must_be_free, draws.below(count)))
    }

    fn all_ground(&self) -> Option<&Ground> {
        let find = || {
            let barred = self.obstacles().cloned().unwrap_or_else(|| Bitboard::new(self.edges()));
            let cells = barred.complement().ok()?.plane.reframed(self.agents.plane.frame());
            Some(Ground { ranks: Ranks::of(cells.words()), cells })
        };
        self.all_ground.get_or_init(find).as_ref()
    }

    #[cold]
    fn count_cells(&self, must_be_free: bool) -> Option<usize> {
        let taken = if must_be_free { self.agents.plane.ranks().total() } else { 0 };
        Some(self.all_ground()?.ranks.total() - taken)
    }

    /// Finds the nth free cell, or else the nth that is no obstacle, in reading order. It must exist.
    #[cold]
    #[inline(never)]
    fn nth_cell(&self, must_be_free: bool, nth: usize) -> IVec2 {
        let (Some(ground), agents) = (self.all_ground(), &self.agents.plane) else {
            return IVec2::ZERO;
        };
        let (block, nth) = ground.ranks.find(must_be_free.then(|| agents.ranks()).as_deref(), nth);
        let cells_of = |word: usize| {
            let taken = if must_be_free { agents.words()[word] } else { 0 };
            set_bits(ground.cells.words()[word] & !taken).map(move |bit| 64 * word + bit)
        };
        let index = (block * WORDS_IN_A_BLOCK..)
            .take(WORDS_IN_A_BLOCK)
            .flat_map(cells_of)
            .nth(nth)
            .unwrap_or(0);
        let width = agents.frame().size.x as usize;
        agents.frame().min + ivec2((index % width) as i32, (index / width) as i32)
    }

    /// Those of a run's cells that are free, or else that are no obstacles.
    #[inline(always)]
    pub(crate) fn open_in(&self, run: Run, must_be_free: bool) -> u64 {
        let taken = if must_be_free { self.agents.in_run(run) } else { 0 };
        run.cells & !taken & !self.obstacles().map_or(0, |obstacles| obstacles.in_run(run))
    }

    /// Hands `visit` the free cells near `centre`, or else those that are no obstacles, in the order of
    /// the neighbourhood.
    #[inline(always)]
    pub(crate) fn for_each_open(
        &self,
        centre: IVec2,
        near: Neighbourhood,
        must_be_free: bool,
        mut visit: impl FnMut(IVec2),
    ) {
        if self.edges().hold_all_beside(centre)
            && let Some(open) = self.open_beside(centre, near, must_be_free)
        {
            let OffsetList { offsets, count } = &OFFSETS[usize::from(open)];
            for &[x, y] in offsets.iter().take(usize::from(*count)) {
                visit(centre + ivec2(x.into(), y.into()));
            }
        } else {
            self.open_cells(centre, near, must_be_free).into_iter().for_each(visit);
        }
    }

    /// Lists the cells that [`for_each_open`](Self::for_each_open) visits.
    #[inline]
    pub(crate) fn open_cells(
        &self,
        centre: IVec2,
        near: Neighbourhood,
        must_be_free: bool,
    ) -> SmallVec<[IVec2; 8]> {
        let mut cells = SmallVec::new();
        near.for_each_run(centre, self.edges(), |run| {
            set_bits(self.open_in(run, must_be_free))
                .for_each(|bit| cells.push(run.first + ivec2(bit as i32, 0)));
        });
        cells
    }

    /// One of the free cells near `centre`, or else of those that are no obstacles, each as likely.
    #[inline(always)]
    pub(crate) fn random_cell_near(
        &self,
        centre: IVec2,
        near: Neighbourhood,
        must_be_free: bool,
        draws: &mut Draws,
    ) -> Option<IVec2> {
        // This case has its own branch so that it draws below a constant.
        if !must_be_free
            && self.is_open_around(centre)
            && let Some(open) = shape_of(near, self.edges())
        {
            let [x, y] =
                OFFSETS[usize::from(open)].offsets[draws.below(open.count_ones() as usize)];
            return Some(centre + ivec2(x.into(), y.into()));
        }
        let is_inside = self.edges().hold_all_beside(centre);
        if let Some(open) = self.open_beside(centre, near, must_be_free)
            && let Some(open) = if is_inside { Some(open) } else { self.on_the_board(centre, open) }
        {
            let OffsetList { offsets, count } = &OFFSETS[usize::from(open)];
            if open == 0 {
                return None;
            }
            let [x, y] = offsets[draws.below(usize::from(*count)) % 8];
            let cell = centre + ivec2(x.into(), y.into());
            return if is_inside { Some(cell) } else { self.edges().locate(cell) };
        }
        match self.count_open(centre, near, must_be_free) {
            0 => None,
            count => Some(self.nth_open(centre, near, must_be_free, draws.below(count))),
        }
    }

    /// Those of a set of the eight cells around `centre` that are not past a wall. `None` on a torus so
    /// small that two of them are one.
    #[inline(always)]
    fn on_the_board(&self, centre: IVec2, cells: u8) -> Option<u8> {
        let edges = self.edges();
        if let Some(size) = edges.period() {
            return (size.min_element() > 2).then_some(cells);
        }
        let last = edges.area()?.max();
        let side = |is_past: bool, cells: u8| u8::from(is_past) * cells;
        let rows = side(centre.y <= 0, 0b0000_0111) | side(centre.y >= last.y, 0b1110_0000);
        let columns = side(centre.x <= 0, 0b0010_1001) | side(centre.x >= last.x, 0b1001_0100);
        Some(cells & !rows & !columns)
    }

    /// The free cells near `centre`, or else those that are no obstacles, as an index of [`OFFSETS`].
    /// `None` unless they are all beside it and can be read at once.
    #[inline(always)]
    fn open_beside(&self, centre: IVec2, near: Neighbourhood, must_be_free: bool) -> Option<u8> {
        let shape = shape_of(near, self.edges())?;
        if !must_be_free && self.obstacles().is_none() {
            return Some(shape);
        }
        let taken = if must_be_free { self.agents.square::<3>(centre)? } else { 0 };
        let rows = taken | self.obstacles().map_or(Some(0), |cells| cells.square::<3>(centre))?;
        Some(shape & !(rows & 7 | rows >> 13 & 8 | rows >> 14 & 16 | rows >> 27 & 0xe0) as u8)
    }

    #[inline(never)]
    fn count_open(&self, centre: IVec2, near: Neighbourhood, must_be_free: bool) -> usize {
        let mut count = 0;
        near.for_each_run(centre, self.edges(), |run| {
            count += self.open_in(run, must_be_free).count_ones()
        });
        count as usize
    }

    #[inline(never)]
    fn nth_open(
        &self,
        centre: IVec2,
        near: Neighbourhood,
        must_be_free: bool,
        nth: usize,
    ) -> IVec2 {
        let mut left = nth;
        let mut found = None;
        near.for_each_run(centre, self.edges(), |run| {
            let open = self.open_in(run, must_be_free);
            if left < open.count_ones() as usize {
                found = set_bits(open).nth(left).map(|bit| run.first + ivec2(bit as i32, 0));
            }
            left = left.wrapping_sub(open.count_ones() as usize);
        });
        found.unwrap_or(centre)
    }

    /// The cells with an agent that up to `most` repeated steps lead to, before any obstacle.
    #[inline]
    pub(crate) fn taken_along(
        &self,
        from: IVec2,
        step: IVec2,
        most: usize,
    ) -> impl Iterator<Item = IVec2> {
        let agents = &self.agents.plane;
        let line = self.edges().line(from, step, self.agents.plane.frame());
        let is_open =
            |cell: &IVec2| !self.obstacles().is_some_and(|obstacles| obstacles.plane.has(*cell));
        line.take(most).take_while(is_open).filter(|&cell| agents.has(cell))
    }

    /// How many cells in a line from `cell` are free, up to `most`.
    #[inline(always)]
    pub(crate) fn gap(&self, cell: IVec2, way: Direction, most: i32) -> i32 {
        let plane = &self.agents.plane;
        let is_short = (0..=Run::LONGEST).contains(&most);
        let is_in_a_row = matches!(way, Direction::East | Direction::West);
        if !(is_short
            && is_in_a_row
            && self.edges().area().is_some()
            && self.edges().hold(cell + most * way.step()))
        {
            return self.gap_cell_by_cell(cell, way, most);
        }
        // With both ends on a bounded board, the cells between are in its frame.
        let first = if way == Direction::East { cell.x + 1 } else { cell.x - most };
        let index = cell.y as usize * plane.frame().size.x as usize + first as usize;
        let taken = plane.run(index)
            | self
                .obstacles()
                .map_or(0, |cells| cells.in_run(Run::new(ivec2(first, cell.y), most)));
        match way {
            Direction::East => (taken | 1 << most).trailing_zeros() as i32,
            _ => ((taken << 1 | 1) << (63 - most)).leading_zeros() as i32,
        }
    }

    #[inline(never)]
    fn gap_cell_by_cell(&self, cell: IVec2, way: Direction, most: i32) -> i32 {
        if !matches!(way, Direction::East | Direction::West) {
            self.edges().check_shape(false);
        }
        // A growing board has nothing past its frame.
        let frames = [Some(&self.agents), self.obstacles()]
            .into_iter()
            .flatten()
            .map(|cells| cells.plane.frame());
        let span =
            frames.reduce(|one, other| one.union(other)).unwrap_or_default().size.max_element();
        let blocked = (1..=most.min(span))
            .find(|&steps| !self.is_free(cell.saturating_add(steps * way.step())));
        blocked.map_or(most.max(0), |steps| steps - 1)
    }

    /// Draws cells as [`random_cells`](Self::random_cells) does, and marks them as taken.
    pub(crate) fn take_random_cells(
        &mut self,
        count: usize,
        may_share: bool,
        draws: &mut Draws,
    ) -> Result<Vec<IVec2>, Error> {
        let cells = self.random_cells(count, may_share, draws)?;
        cells.iter().for_each(|&cell| self.agents.set(cell, true));
        Ok(cells)
    }

    /// So many random cells: each another free one, or if they may be shared, any ground.
    pub(crate) fn random_cells(
        &self,
        count: usize,
        may_share: bool,
        draws: &mut Draws,
    ) -> Result<Vec<IVec2>, Error> {
        let endless = || Error::run("agents cannot be scattered over a board with no edge");
        let area = self.edges().area().ok_or_else(endless)?;
        check_agents(count as u64)?;
        let mut barred = self.obstacles().cloned().unwrap_or_else(|| Bitboard::new(self.edges()));
        if !may_share {
            barred = barred.union(&self.agents)?;
        }
        let room = area.count() as usize - barred.count();
        let mut cells = Vec::with_capacity(count);
        if room < if may_share { count.min(1) } else { count } {
            return Err(Error::run(format!("{count} agents do not fit on the {room} free cells")));
        }
        let left = if may_share { room } else { room - count };
        if 16 * left as u64 > area.count() && !draws.is_enumerated() {
            // Whether a try hits is random, so there is no branch on it.
            let mut hits = 0;
            cells.resize(count, IVec2::ZERO);
            while let Some(cell) = cells.get_mut(hits) {
                let (x, y) = draws.two_below(area.size.x as u32, area.size.y as u32);
                *cell = IVec2::new(x as i32, y as i32);
                hits += usize::from(if may_share {
                    !barred.contains(*cell)
                } else {
                    barred.insert_located(*cell)?
                });
            }
            return Ok(cells);
        }
        // Too few blind tries would hit.
        let mut free: Vec<IVec2> = barred.complement()?.cells().collect();
        for _ in 0..count {
            let chosen = draws.below(free.len());
            cells.push(if may_share { free[chosen] } else { free.swap_remove(chosen) });
        }
        Ok(cells)
    }
}
