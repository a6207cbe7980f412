//! Which cells count as near.

use glam::{IVec2, ivec2};

use crate::grid::Edges;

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
    /// Each row from the top, as its y offset with the first and last x offsets. The centre is in.
    #[inline]
    pub(crate) fn rows(self, edges: Edges) -> impl Iterator<Item = (i32, i32, i32)> + Clone {
        let (radius, slope) = match self {
            Self::Moore(radius) => (i32::from(radius), 0),
            Self::VonNeumann(radius) => (i32::from(radius), 1),
        };
        // On a torus, going further than half way round only comes back to a nearer cell.
        let period = edges.period().unwrap_or(IVec2::MAX);
        let (back, ahead) = ((period - 1) / 2, period / 2);
        (-radius.min(back.y)..radius.min(ahead.y) + 1).map(move |dy| {
            let reach = radius - slope * dy.abs();
            (dy, -reach.min(back.x), reach.min(ahead.x))
        })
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
