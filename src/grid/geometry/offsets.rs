//! Neighbourhoods that are lists of offsets.

use std::sync::{LazyLock, Mutex};

use foldhash::HashSet;
use glam::IVec2;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::neighbourhood::Neighbourhood;
use crate::base::lock;

/// The offsets of a neighbourhood from [`Neighbourhood::of`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Offsets {
    pub(super) list: &'static [IVec2],
    pub(super) radius: u16,
}

impl Offsets {
    /// The list must have no offset twice.
    const fn new(list: &'static [IVec2]) -> Self {
        let (mut radius, mut nth) = (0, 0);
        while nth < list.len() {
            let (across, down) = (list[nth].x.unsigned_abs(), list[nth].y.unsigned_abs());
            let far = if across > down { across } else { down };
            assert!(far > 0, "a neighbourhood cannot have the offset (0, 0), which is its centre");
            assert!(far <= u16::MAX as u32, "an offset is more than 65,535 cells long");
            radius = if far > radius { far } else { radius };
            nth += 1;
        }
        Self { list, radius: radius as u16 }
    }

    /// Each of `offsets` once, in a list that all who ask for the same share.
    fn kept(offsets: impl IntoIterator<Item = IVec2>) -> Self {
        static LISTS: LazyLock<Mutex<HashSet<&'static [IVec2]>>> = LazyLock::new(Mutex::default);
        let mut seen = HashSet::default();
        let list: Vec<IVec2> = offsets.into_iter().filter(|&offset| seen.insert(offset)).collect();
        let mut lists = lock(&LISTS);
        let kept = lists.get(&list[..]).copied().unwrap_or_else(|| list.leak());
        lists.insert(kept);
        drop(lists);
        Self::new(kept)
    }
}

impl Neighbourhood {
    /// The cells at these offsets from the centre, in this order, on squares or on hexagons. For a list
    /// that is worked out at run time, `collect` its offsets into a `Neighbourhood`.
    ///
    /// It panics if an offset is (0, 0) or is there twice, which in a `const` stops the build.
    ///
    /// ```
    /// use spinney::prelude::*;
    ///
    /// const FORWARD: Neighbourhood = Neighbourhood::of(&[ivec2(-1, -1), ivec2(1, -1)]);
    /// assert!(FORWARD.around(ivec2(0, 6), Edges::walls(8, 8)?).eq([ivec2(1, 5)]));
    /// # Ok::<(), Error>(())
    /// ```
    pub const fn of(offsets: &'static [IVec2]) -> Self {
        let mut later = offsets;
        while let [first, rest @ ..] = later {
            let mut nth = 0;
            while nth < rest.len() {
                let is_same = first.x == rest[nth].x && first.y == rest[nth].y;
                assert!(!is_same, "a neighbourhood has an offset twice");
                nth += 1;
            }
            later = rest;
        }
        Self::Offsets(Offsets::new(offsets))
    }
}

/// As [`Neighbourhood::of`], but an offset that comes again is passed over. Each distinct list is kept
/// until the program ends, so collect it once, and not in every rule.
impl FromIterator<IVec2> for Neighbourhood {
    fn from_iter<I: IntoIterator<Item = IVec2>>(offsets: I) -> Self {
        Self::Offsets(Offsets::kept(offsets))
    }
}

impl Serialize for Offsets {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.list.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Offsets {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::kept)
    }
}
