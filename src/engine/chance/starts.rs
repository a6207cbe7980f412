//! Which streams of chance have been started in this round. A second start would repeat the draws.
//!
//! Each stream has a byte for each agent, which holds the stamp of the round in which that agent
//! last started it. So a new round clears nothing, and threads need no lock.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use foldhash::HashSet;

use super::hash::Stream;
use crate::base::lock;

/// Streams past this many are noted in a hash set, as are owners who have no byte.
const MOST_STREAMS: usize = 64;

/// How many agents share a page of bytes, which is allocated when it is first used.
const PAGE: usize = 4096;

/// Past this stamp, the next round forgets everything. The higher ones are left for its reports.
const LAST_ROUND_STAMP: u8 = 127;

type Page = Box<[AtomicU8; PAGE]>;

/// The stamps of one stream.
struct Stamps {
    name: u64,
    shared: AtomicU8,
    pages: Vec<OnceLock<Page>>,
}

pub(crate) struct Starts {
    streams: [OnceLock<Stamps>; MOST_STREAMS],
    /// The starts that have no byte, each with its stamp.
    others: Mutex<HashSet<(Stream, u8)>>,
    /// How many pages it takes to hold every id so far.
    pages: usize,
    /// The round that was last begun, and its stamp.
    round: u64,
    round_stamp: u8,
    /// The round's stamp, or else that of the report which is being read.
    stamp: u8,
}

// A panic can at worst leave a start noted.
impl UnwindSafe for Starts {}
impl RefUnwindSafe for Starts {}

impl Starts {
    pub fn new() -> Self {
        Self {
            streams: [const { OnceLock::new() }; MOST_STREAMS],
            others: Mutex::default(),
            pages: 0,
            round: 0,
            round_stamp: 1,
            stamp: 1,
        }
    }

    /// Gives a byte to each id below `next_id`.
    pub fn make_room(&mut self, next_id: u32) {
        let pages = (next_id as usize).div_ceil(PAGE);
        if pages > self.pages {
            self.pages = pages;
            for stamps in self.streams.iter_mut().map_while(OnceLock::get_mut) {
                stamps.pages.resize_with(pages, OnceLock::new);
            }
        }
    }

    #[inline]
    pub fn begin_round(&mut self, round: u64) {
        if self.stamp >= LAST_ROUND_STAMP {
            self.forget();
        }
        self.stamp += 1;
        self.round = round;
        self.round_stamp = self.stamp;
        if let Ok(others) = self.others.get_mut()
            && !others.is_empty()
        {
            others.clear();
        }
    }

    /// Starts a report. It may repeat another report's draws, but not those of the round that it follows.
    pub fn begin_report(&mut self, round: u64) {
        if round != self.round || self.stamp == u8::MAX {
            self.begin_round(round);
        }
        self.stamp += 1;
    }

    #[cold]
    fn forget(&mut self) {
        self.streams.iter_mut().map_while(OnceLock::take).for_each(drop);
        self.stamp = 0;
    }

    /// Notes a start, and says whether it is the first.
    #[inline(always)]
    pub(super) fn note(&self, stream: Stream) -> bool {
        let Some(byte) = self.byte_of(stream) else { return self.note_in_set(stream) };
        let last = byte.load(Relaxed);
        byte.store(self.stamp, Relaxed);
        last != self.stamp && last != self.round_stamp
    }

    #[inline(always)]
    fn byte_of(&self, Stream { name, owner }: Stream) -> Option<&AtomicU8> {
        let new_stamps = || Stamps {
            name,
            shared: AtomicU8::new(0),
            pages: (0..self.pages).map(|_| OnceLock::new()).collect(),
        };
        let mut streams = self.streams.iter().map(|slot| slot.get_or_init(new_stamps));
        let stamps = streams.find(|stamps| stamps.name == name)?;
        if owner == Stream::SHARED {
            return Some(&stamps.shared);
        }
        let page = stamps.pages.get(usize::try_from(owner).ok()? / PAGE)?;
        let page = page.get_or_init(|| Box::new([const { AtomicU8::new(0) }; PAGE]));
        Some(&page[owner as usize % PAGE])
    }

    #[cold]
    fn note_in_set(&self, stream: Stream) -> bool {
        let mut others = lock(&self.others);
        !others.contains(&(stream, self.round_stamp)) && others.insert((stream, self.stamp))
    }

    /// Whether a loop's stream has been started. Such an owner has no byte.
    pub(super) fn has_loop(&self, stream: Stream) -> bool {
        let others = lock(&self.others);
        others.contains(&(stream, self.round_stamp)) || others.contains(&(stream, self.stamp))
    }

    /// Whether any stream has been started since the stamps were last forgotten.
    pub fn are_any(&self) -> bool {
        self.streams[0].get().is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stamps_agree_with_a_plain_set_over_many_rounds_streams_and_owners() {
        let mut starts = Starts::new();
        let mut seed = 1u64;
        let mut below = |count: u64| {
            seed = super::super::hash::absorb(seed, 0);
            seed % count
        };
        let owners = [0, 1, 4095, 4096, 9000, 70_000, Stream::SHARED, Stream::PLACED];
        for round in 0..700 {
            starts.make_room(round as u32 * 20);
            starts.begin_round(round);
            let mut in_round = HashSet::default();
            for _ in 0..60 {
                let stream = Stream { name: below(70), owner: owners[below(8) as usize] };
                assert_eq!(starts.note(stream), in_round.insert(stream), "round {round}");
            }
            let fresh = Stream { name: 70, owner: owners[below(8) as usize] };
            for _ in 0..2 {
                starts.begin_report(round);
                assert!(starts.note(fresh) && !starts.note(fresh));
            }
            assert!(in_round.iter().all(|&stream| !starts.note(stream)));
        }
    }
}
