//! Which cells count as near.

use glam::{IVec2, ivec2};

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

    /// So many cells, which are no more than that.
    #[inline(always)]
    pub fn new(first: IVec2, length: i32) -> Self {
        Self { first, cells: !(u64::MAX << length) }
    }
}

/// The cells around a centre, without the centre. On a small torus each cell counts once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Neighbourhood {
    /// A square: up to this many steps away, diagonal steps included.
    Moore(u16),
    /// A diamond: up to this many steps away, with no diagonal steps.
    VonNeumann(u16),
}

impl Neighbourhood {
    /// The slope is how much shorter a row is at each end for each row that it is from the centre.
    #[inline(always)]
    pub(crate) fn radius_and_slope(self) -> (i32, i32) {
        match self {
            Self::Moore(radius) => (i32::from(radius), 0),
            Self::VonNeumann(radius) => (i32::from(radius), 1),
        }
    }

    /// Each row from the top, as its y offset with the first and last x offsets. The centre is in.
    #[inline]
    pub(crate) fn rows(self, edges: Edges) -> impl Iterator<Item = (i32, i32, i32)> + Clone {
        let (radius, slope) = self.radius_and_slope();
        // On a torus, going further than half way round only comes back to a nearer cell.
        let period = edges.period().unwrap_or(IVec2::MAX);
        let (back, ahead) = ((period - 1) / 2, period / 2);
        (-radius.min(back.y)..radius.min(ahead.y) + 1).map(move |dy| {
            let reach = radius - slope * dy.abs();
            (dy, -reach.min(back.x), reach.min(ahead.x))
        })
    }

    /// Hands `visit` the cells of [`around`](Self::around) in the same order, a run at a time.
    #[inline(always)]
    pub(crate) fn for_each_run(self, centre: IVec2, edges: Edges, mut visit: impl FnMut(Run)) {
        let centre = edges.locate(centre).unwrap_or(centre);
        let width = edges.area().map(|area| area.size.x);
        for (dy, first, last) in self.rows(edges) {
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
                let own = u64::from(dy == 0).unbounded_shl(centre.x.wrapping_sub(x) as u32);
                visit(Run { first, cells: Run::new(first, length).cells & !own });
                x += length;
            }
        }
    }

    /// The cells around `centre` on a board with these edges, in reading order before wrapping.
    pub fn around(self, centre: IVec2, edges: Edges) -> impl Iterator<Item = IVec2> + Clone {
        let offsets = self
            .rows(edges)
            .flat_map(|(dy, first, last)| (first..last + 1).map(move |dx| ivec2(dx, dy)));
        let others = offsets.filter(|&offset| offset != IVec2::ZERO);
        others.filter_map(move |offset| edges.locate(centre.saturating_add(offset)))
    }
}
