//! Neighbourhoods that are lists of offsets.
//!
//! Each distinct list is kept once for the whole program, and a neighbourhood holds only its number. So
//! every neighbourhood fits a register, which the loops of rules for one agent depend on for their speed.

use std::fmt;
use std::sync::{LazyLock, Mutex, OnceLock};

use foldhash::{HashMap, HashSet};
use glam::IVec2;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::base::{Error, lock};

type List = &'static [IVec2];

static KNOWN: LazyLock<Mutex<HashMap<List, Offsets>>> = LazyLock::new(Mutex::default);

/// The lists by their numbers, in buckets that double in length, so that reading one takes no lock.
static BUCKETS: [OnceLock<Box<[OnceLock<List>]>>; 32] = [const { OnceLock::new() }; _];

/// The offsets of a neighbourhood from [`Neighbourhood::of`](crate::grid::Neighbourhood::of).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Offsets {
    /// The bytes of its number, which counts from 1.
    number: [u8; 4],
    pub(super) radius: u16,
}

impl Offsets {
    pub(super) fn new(offsets: impl IntoIterator<Item = IVec2>) -> Result<Self, Error> {
        let mut seen = HashSet::default();
        let list: Vec<IVec2> = offsets.into_iter().filter(|&offset| seen.insert(offset)).collect();
        let lengths = list.iter().flat_map(IVec2::to_array).map(i32::unsigned_abs);
        let radius = u16::try_from(lengths.max().unwrap_or(0))
            .map_err(|_| Error::run("a neighbourhood has an offset of more than 65,535 cells"))?;
        if seen.contains(&IVec2::ZERO) {
            return Err(Error::run("a neighbourhood has the offset (0, 0)")
                .help("leave that out, since no cell is its own neighbour"));
        }
        let mut known = lock(&KNOWN);
        if let Some(&offsets) = known.get(&list[..]) {
            return Ok(offsets);
        }
        let offsets = Self { number: (known.len() as u32 + 1).to_le_bytes(), radius };
        known.insert(offsets.place().get_or_init(|| list.leak()), offsets);
        Ok(offsets)
    }

    #[inline]
    fn place(self) -> &'static OnceLock<List> {
        let number = u32::from_le_bytes(self.number) as usize;
        let length = 1 << number.ilog2();
        let bucket = &BUCKETS[number.ilog2() as usize];
        &bucket.get_or_init(|| vec![OnceLock::new(); length].into())[number - length]
    }

    #[inline(never)]
    pub(super) fn list(self) -> List {
        self.place().get().copied().unwrap_or_default()
    }
}

impl fmt::Debug for Offsets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.list().fmt(formatter)
    }
}

impl Serialize for Offsets {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.list().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Offsets {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(Vec::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
