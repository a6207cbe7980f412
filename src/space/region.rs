//! The rectangle that points lie in, and its edges.

use glam::{DVec2, IVec2, dvec2};

use crate::base::Error;
use crate::engine::Draws;

/// Within these, no square of a distance overflows or vanishes.
const SIDES: std::ops::RangeInclusive<f64> = 1e-100..=1e100;

/// A rectangle from the origin, with walls or with edges that wrap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    size: DVec2,
    /// Half the size if it wraps, or else infinite.
    pub(super) longest_way: DVec2,
}

impl Region {
    /// A move past an edge stops at it.
    pub fn walls(width: f64, height: f64) -> Result<Self, Error> {
        if !(SIDES.contains(&width) && SIDES.contains(&height)) {
            return Err(Error::input(format!("a space cannot be {width:?} by {height:?}"))
                .help("each side must be from 1e-100 to 1e100"));
        }
        Ok(Self { size: dvec2(width, height), longest_way: DVec2::INFINITY })
    }

    /// A move past an edge comes back at the opposite one.
    pub fn wrap(width: f64, height: f64) -> Result<Self, Error> {
        Self::walls(width, height).map(|Self { size, .. }| Self { size, longest_way: size / 2.0 })
    }

    /// Its width and height.
    #[inline]
    pub fn size(self) -> DVec2 {
        self.size
    }

    #[inline]
    pub(super) fn wraps(self) -> bool {
        self.longest_way.x < f64::INFINITY
    }

    /// The shortest way from one place in it to another, across the seam if it wraps.
    #[inline(always)]
    pub fn offset(self, from: DVec2, to: DVec2) -> DVec2 {
        let short = |way: f64, longest: f64, side: f64| {
            way - if way.abs() > longest { side.copysign(way) } else { 0.0 }
        };
        let way = to - from;
        dvec2(
            short(way.x, self.longest_way.x, self.size.x),
            short(way.y, self.longest_way.y, self.size.y),
        )
    }

    /// Where a move to `place` ends.
    #[inline]
    pub fn locate(self, place: DVec2) -> DVec2 {
        if place.cmpge(DVec2::ZERO).all() && place.cmplt(self.size).all() {
            return place;
        } else if !self.wraps() {
            return place.clamp(DVec2::ZERO, self.size);
        }
        // A hair below 0 rounds to the far edge, which is 0 again.
        let wrapped = place.rem_euclid(self.size);
        DVec2::select(wrapped.cmpeq(self.size), DVec2::ZERO, wrapped)
    }

    /// The unit square that a place is in, for a `Layer` of the same size. The far wall is in the last.
    #[inline]
    pub fn cell(self, place: DVec2) -> IVec2 {
        self.locate(place).floor().min(self.size.ceil() - 1.0).as_ivec2()
    }

    /// Any place in it, each as likely.
    pub fn random_place(self, draws: &mut Draws) -> DVec2 {
        self.locate(dvec2(draws.uniform(), draws.uniform()) * self.size)
    }
}
