//! Which cells count as near.

use foldhash::HashSet;
use glam::{IVec2, ivec2};
use serde::{Deserialize, Serialize};

use super::offsets::Offsets;
use crate::base::Error;
use crate::engine::fail;
use crate::grid::Edges;

/// Some of the cells of one row, as bits from `first` on.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub first: IVec2,
    pub cells: u64,
}

impl Run {
    /// The most cells that one read of a plane is sure to cover.
    pub const LONGEST: i32 = 56;

    /// A run of `length` cells, which is at most [`LONGEST`](Self::LONGEST).
    #[inline(always)]
    pub fn new(first: IVec2, length: i32) -> Self {
        Self { first, cells: !(u64::MAX << length) }
    }
}

/// The cells around a centre, without the centre. On a small torus each cell counts once.
///
/// One that is made for squares fails the running system on hexagons, and so does `Hex` on squares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Neighbourhood {
    /// A square: up to this many steps away, diagonal steps included.
    Moore(u16),
    /// A diamond: up to this many steps away, with no diagonal steps.
    VonNeumann(u16),
    /// On [hexagons](Edges::hexagonal): up to this many steps away.
    Hex(u16),
    /// Any other set of cells, from [`Neighbourhood::of`].
    Offsets(Offsets),
}

const _: () = assert!(size_of::<Neighbourhood>() <= size_of::<u64>());

/// Some cells in one row, as offsets from a centre.
#[derive(Clone, Copy)]
struct Stretch {
    down: i32,
    first: i32,
    last: i32,
}

impl Neighbourhood {
    /// The cells at these offsets from the centre, in this order, on squares or on hexagons. One that
    /// comes again is passed over, and (0, 0) fails the model or the system.
    ///
    /// It looks the list up under a lock, so call it before a loop over agents and not in their rule.
    ///
    /// ```
    /// use spinney::prelude::*;
    ///
    /// let forward = Neighbourhood::of([ivec2(-1, -1), ivec2(1, -1)]);
    /// assert!(forward.around(ivec2(0, 6), Edges::walls(8, 8)?).eq([ivec2(1, 5)]));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn of(offsets: impl IntoIterator<Item = IVec2>) -> Self {
        Self::Offsets(Offsets::new(offsets).unwrap_or_else(|error| fail(error)))
    }

    /// How far it goes in x or in y.
    #[inline(always)]
    pub(crate) fn radius(self) -> i32 {
        match self {
            Self::Moore(radius) | Self::VonNeumann(radius) | Self::Hex(radius) => radius.into(),
            Self::Offsets(offsets) => offsets.radius.into(),
        }
    }

    /// Whether it is made for hexagons, or for squares. A list of offsets suits both.
    #[inline(always)]
    pub(crate) fn is_for_hexagons(self) -> Option<bool> {
        match self {
            Self::Moore(_) | Self::VonNeumann(_) => Some(false),
            Self::Hex(_) => Some(true),
            Self::Offsets(_) => None,
        }
    }

    /// Fails the running system if it is made for cells of the other shape.
    #[inline(always)]
    pub(crate) fn check(self, edges: Edges) {
        if let Some(is_for_hexagons) = self.is_for_hexagons() {
            edges.check_shape(is_for_hexagons);
        }
    }

    /// The first and the last x offset of a row, with the centre. It is not for a list of offsets.
    #[inline(always)]
    pub(crate) fn row(self, down: i32) -> (i32, i32) {
        let radius = self.radius();
        match self {
            Self::VonNeumann(_) => (down.abs() - radius, radius - down.abs()),
            Self::Hex(_) => (-radius - down.min(0), radius - down.max(0)),
            _ => (-radius, radius),
        }
    }

    /// Its offsets, if it is a list of them.
    #[inline(always)]
    fn list(self) -> &'static [IVec2] {
        if let Self::Offsets(offsets) = self { offsets.list() } else { &[] }
    }

    /// Whether a shape that is no list has an offset.
    #[inline(always)]
    pub(crate) fn has(self, offset: IVec2) -> bool {
        let (first, last) = self.row(offset.y);
        let is_in_row = first <= offset.x && offset.x <= last;
        is_in_row && offset.y.abs() <= self.radius() && offset != IVec2::ZERO
    }

    /// Hands `visit` each offset, as on a board with no edge. For a small neighbourhood that is a
    /// constant, the compiler leaves no loop.
    #[inline(always)]
    pub(crate) fn for_each_offset(self, mut visit: impl FnMut(IVec2)) {
        macro_rules! visit_those_of {
            ($($offset:expr),*) => {$(
                if self.has($offset.into()) {
                    visit($offset.into());
                }
            )*};
        }
        let radius = self.radius();
        let list = self.list();
        if matches!(self, Self::Offsets(_)) {
            for &offset in list {
                visit(offset);
            }
        } else if radius == 1 {
            visit_those_of!((-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1));
        } else {
            for down in -radius..radius + 1 {
                for right in -radius..radius + 1 {
                    visit_those_of!((right, down));
                }
            }
        }
    }

    /// Fails the system if it has a radius over 1, which would be taken for the length of some lines.
    #[inline(always)]
    pub(crate) fn check_as_directions(self) {
        #[cold]
        fn refuse(radius: i32) -> ! {
            fail(
                Error::run(format!(
                    "it looked along the lines of a neighbourhood of radius {radius}"
                ))
                .help(
                    "a neighbourhood gives only the directions, so use a radius of 1; \
                 for a range, write `Sight(Moore(1)).within(steps)`",
                ),
            )
        }
        if self.radius() > 1 && !matches!(self, Self::Offsets(_)) {
            refuse(self.radius());
        }
    }

    /// The neighbourhood of the cells that have a centre in theirs.
    pub(crate) fn reflected(self) -> Self {
        match self {
            Self::Offsets(offsets) => Self::of(offsets.list().iter().map(|&offset| -offset)),
            _ => self,
        }
    }

    /// The same cells on a torus, with one offset to each.
    #[cold]
    #[inline(never)]
    fn without_repeats(self, period: IVec2) -> Self {
        // So many steps reach every cell.
        let enough = period.element_sum().min(u16::MAX.into()) as u16;
        let whole = if let Self::Hex(radius) = self { Self::Hex(radius.min(enough)) } else { self };
        let mut cells = HashSet::from_iter([IVec2::ZERO]);
        let mut offsets = Vec::new();
        whole.for_each_offset(|offset| {
            if cells.insert(offset.rem_euclid(period)) {
                offsets.push(offset);
            }
        });
        Self::of(offsets)
    }

    /// All its cells, each once, and perhaps the centre.
    #[inline(always)]
    fn stretches(self, edges: Edges) -> impl Iterator<Item = Stretch> + Clone {
        self.check(edges);
        let radius = self.radius();
        let period = edges.period().unwrap_or(IVec2::MAX);
        // For a square or a diamond, going over half way round only comes back to a nearer cell.
        let (back, ahead) = ((period - 1) / 2, period / 2);
        let may_repeat = self.is_for_hexagons() != Some(false) && radius > back.min_element();
        let near = if may_repeat { self.without_repeats(period) } else { self };
        let list = near.list();
        let all = match near {
            Self::Offsets(_) => 0..list.len() as i32,
            _ => -radius.min(back.y)..radius.min(ahead.y) + 1,
        };
        all.map(move |nth| match near {
            Self::Offsets(_) => {
                let IVec2 { x, y } = list[nth as usize];
                Stretch { down: y, first: x, last: x }
            }
            _ => {
                let (first, last) = near.row(nth);
                Stretch { down: nth, first: first.max(-back.x), last: last.min(ahead.x) }
            }
        })
    }

    /// The offsets that lead to distinct cells within these edges.
    pub(crate) fn offsets(self, edges: Edges) -> impl Iterator<Item = IVec2> + Clone {
        let cells = |Stretch { down, first, last }| (first..last + 1).map(move |x| ivec2(x, down));
        self.stretches(edges).flat_map(cells).filter(|&offset| offset != IVec2::ZERO)
    }

    /// Hands `visit` the cells of [`around`](Self::around) in the same order, a run at a time.
    #[inline(always)]
    pub(crate) fn for_each_run(self, centre: IVec2, edges: Edges, mut visit: impl FnMut(Run)) {
        let centre = edges.locate(centre).unwrap_or(centre);
        let width = edges.area().map(|area| area.size.x);
        for Stretch { down: dy, first, last } in self.stretches(edges) {
            let y = centre.y.saturating_add(dy);
            let (mut x, mut end) =
                (centre.x.saturating_add(first), centre.x.saturating_add(last + 1));
            if let Some(width) = width.filter(|_| edges.are_walls()) {
                (x, end) = (x.max(0), end.min(width));
            }
            while x < end
                && let Some(first) = edges.locate(ivec2(x, y))
            {
                let length =
                    (end - x).min(Run::LONGEST).min(width.map_or(i32::MAX, |all| all - first.x));
                let centre_bit = u64::from(dy == 0).unbounded_shl(centre.x.wrapping_sub(x) as u32);
                visit(Run { first, cells: Run::new(first, length).cells & !centre_bit });
                x += length;
            }
        }
    }

    /// The cells around `centre` on a board with these edges: in reading order before wrapping, or in
    /// the order of a list of offsets.
    pub fn around(self, centre: IVec2, edges: Edges) -> impl Iterator<Item = IVec2> + Clone {
        self.offsets(edges).filter_map(move |offset| edges.locate(centre.saturating_add(offset)))
    }
}
