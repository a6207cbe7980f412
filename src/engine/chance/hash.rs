//! The hash behind every draw. It is SplitMix64's, and is part of the promise that a seed gives the
//! same bytes in every release.

const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

#[inline]
fn scramble(word: u64) -> u64 {
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

#[inline]
pub(super) fn absorb(key: u64, word: u64) -> u64 {
    scramble(counter(key, word))
}

/// What [`absorb`] scrambles, which tells two draws apart just as well.
#[inline]
pub(super) fn counter(key: u64, word: u64) -> u64 {
    key.wrapping_add(word.wrapping_add(1).wrapping_mul(GOLDEN_GAMMA))
}

/// What a seed and a replicate come to.
#[derive(Clone, Copy)]
pub(crate) struct RunKey(u64);

impl RunKey {
    #[inline]
    pub fn new(seed: u64, replicate: u64) -> Self {
        Self(absorb(absorb(0, seed), replicate))
    }

    #[inline]
    pub(super) fn of_round(self, round: u64) -> u64 {
        absorb(self.0, round)
    }
}

/// One owner's part of a stream.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Stream {
    /// The hash of its name.
    pub name: u64,
    pub owner: u64,
}

impl Stream {
    /// Owners that are no agent's id: nobody, the cells of a board, and the agents of a loop.
    pub const SHARED: u64 = 1 << 32;
    pub const PLACED: u64 = 2 << 32;
    pub const LOOP: u64 = 3 << 32;

    /// What an owner's number goes up by, for another stream of the same name.
    pub const AFRESH: u64 = 4 << 32;

    /// This is inlined, so that a literal name is hashed when the rule is compiled.
    #[inline(always)]
    pub fn new(name: &str, owner: u64) -> Self {
        Self { name: xxhash_rust::xxh3::xxh3_64(name.as_bytes()), owner }
    }

    #[inline(always)]
    pub fn key(self, round_key: u64) -> u64 {
        absorb(absorb(round_key, self.name), self.owner)
    }
}
