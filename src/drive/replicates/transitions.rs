//! The rounds that have been seen, each as a path through the tree of its state's draws.
//!
//! A node of a tree is a draw, with a link for each of its answers. The last link of a round leads
//! straight to the root of the next state's tree, so a walk needs no state until it meets a gap.

use foldhash::HashMap;

use crate::base::{Fingerprint, KeyTable};
use crate::drive::keying::Keying;
use crate::engine::{Backend, RecordedDraw, RunKey};

/// What a round adds to the tallies, each count after its tally and its bin.
pub(super) type Counts = Vec<(usize, usize, u64)>;

/// In place of a link's draw: its answer has not been seen, or it leads to a state that has no tree
/// yet, or to one that has finished.
const UNSEEN: u16 = u16::MAX;
const NO_TREE: u16 = u16::MAX - 1;
const FINISHED: u16 = u16::MAX - 2;

/// In place of a link's effect: the round goes on.
const WITHIN_ROUND: u16 = 0;

#[derive(Clone, Copy)]
struct Link {
    /// The first link of the next node. If there is no draw, the state.
    to: u32,
    draw: u16,
    /// The place of the round's [`Counts`] among the effects.
    effect: u16,
}

impl Link {
    const UNSEEN: Self = Self { to: 0, draw: UNSEEN, effect: WITHIN_ROUND };
}

/// Where a run stands between two rounds.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    /// The link that led here.
    link: u32,
    pub round: u64,
}

impl Cursor {
    pub const START: Self = Self { link: 0, round: 0 };
}

/// With more links than this, a walk spends its time waiting for the next one to come from memory.
const MANY_LINKS: usize = if cfg!(test) { 64 } else { 1 << 15 };

/// Past `MANY_LINKS`, this many replicates walk their first rounds side by side, so that their
/// cache misses overlap.
const LOOKAHEADS: u64 = 64;
const LOOKAHEAD_ROUNDS: u64 = 256;

/// If every round makes the same draw, the keys of so many rounds are hashed at once.
const AHEAD: usize = 16;

/// A replicate's way from the start, as far as it was known.
struct Lookahead {
    run: RunKey,
    /// The link that it has just taken, and where that is.
    link: Link,
    taken: u32,
    cursor: Cursor,
    hashes: [u64; AHEAD],
    /// The effect of each round.
    effects: [u16; LOOKAHEAD_ROUNDS as usize],
}

impl Lookahead {
    /// Notes where its last link has led, and says whether it can take another.
    #[inline(always)]
    fn choose_a_link(&mut self, draws: &[RecordedDraw], backend: Backend, last: u64) -> bool {
        if self.link.effect != WITHIN_ROUND {
            self.effects[self.cursor.round as usize] = self.link.effect;
            self.cursor = Cursor { link: self.taken, round: self.cursor.round + 1 };
        }
        let Some(draw) =
            draws.get(usize::from(self.link.draw)).filter(|_| self.cursor.round < last)
        else {
            return false;
        };
        let (round, ahead) = (self.cursor.round + 1, self.cursor.round as usize % AHEAD);
        if draws.len() == 1 && ahead == 0 {
            self.hashes = draw.hash_ahead(backend, self.run, round);
        }
        let answer = match draws.len() {
            1 => draw.answer_ahead(self.hashes[ahead]),
            _ => draw.answer(draw.key(self.run, round)),
        };
        let Some(answer) = answer else { return false };
        self.taken = self.link.to + answer as u32;
        true
    }
}

pub(super) struct Transitions {
    /// The first rounds of the replicates from `first_lookahead` on.
    lookaheads: Vec<Lookahead>,
    first_lookahead: u64,
    backend: Backend,
    pub states: KeyTable,
    /// For each state, a link to its tree.
    roots: Vec<Link>,
    /// Before the links of each root is one that only holds its state.
    links: Vec<Link>,
    draws: Vec<RecordedDraw>,
    draw_places: HashMap<[u64; 4], u16>,
    effects: Vec<Counts>,
    effect_places: HashMap<Counts, u16>,
    /// How often each effect has come about since they were last drained.
    times: Vec<u64>,
    bytes_of_draws_and_effects: usize,
}

impl Transitions {
    /// Starts with nothing but the key of the state that every run starts from.
    pub fn new(start: &[u8], backend: Backend) -> Self {
        let mut all = Self {
            backend,
            lookaheads: Vec::new(),
            first_lookahead: 0,
            states: KeyTable::default(),
            roots: Vec::new(),
            links: Vec::new(),
            draws: Vec::new(),
            draw_places: HashMap::default(),
            effects: vec![Counts::new()],
            effect_places: HashMap::default(),
            times: vec![0],
            bytes_of_draws_and_effects: 0,
        };
        let start = all.link_to(start);
        all.links.push(start);
        all
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let states = self.states.key_bytes() + 48 * self.roots.len();
        states + size_of_val(&self.links[..]) + self.bytes_of_draws_and_effects
    }

    #[inline]
    pub fn state(&self, cursor: Cursor) -> u32 {
        let Link { to, draw, .. } = self.links[cursor.link as usize];
        if draw >= FINISHED { to } else { self.links[to as usize - 1].to }
    }

    #[inline]
    pub fn is_finished(&self, cursor: Cursor) -> bool {
        self.links[cursor.link as usize].draw == FINISHED
    }

    /// Plays rounds with a run's own draws, until it finishes, round `last` ends or a round takes a
    /// turn that has not been seen.
    #[inline]
    pub fn walk(&mut self, cursor: Cursor, run: RunKey, last: u64) -> Cursor {
        self.walk_counting::<1>(cursor, run, last)
    }

    /// Plays a replicate's first rounds from its lookahead, if they end by round `last`.
    #[inline]
    pub fn play_first_rounds(&mut self, seed: u64, replicate: u64, last: u64) -> Cursor {
        if self.links.len() < MANY_LINKS {
            return Cursor::START;
        }
        if replicate.wrapping_sub(self.first_lookahead) >= self.lookaheads.len() as u64 {
            self.look_ahead(seed, replicate, last.min(LOOKAHEAD_ROUNDS));
        }
        let Lookahead { cursor, effects, .. } =
            &self.lookaheads[(replicate - self.first_lookahead) as usize];
        if cursor.round > last {
            return Cursor::START;
        }
        for &effect in &effects[..cursor.round as usize] {
            self.times[usize::from(effect)] += 1;
        }
        *cursor
    }

    fn look_ahead(&mut self, seed: u64, first: u64, last: u64) {
        let lookahead = |later| Lookahead {
            run: RunKey::new(seed, first.wrapping_add(later)),
            link: self.links[0],
            taken: 0,
            hashes: [0; AHEAD],
            cursor: Cursor::START,
            effects: [WITHIN_ROUND; _],
        };
        self.lookaheads.clear();
        self.lookaheads.extend((0..LOOKAHEADS).map(lookahead));
        self.first_lookahead = first;
        let mut going = Vec::from_iter(&mut self.lookaheads);
        while !going.is_empty() {
            let mut next = 0;
            while let Some(lookahead) = going.get_mut(next) {
                if lookahead.choose_a_link(&self.draws, self.backend, last) {
                    next += 1;
                } else {
                    going.swap_remove(next);
                }
            }
            // This loop does nothing else, so that all its loads are under way at once.
            for lookahead in &mut going {
                lookahead.link = self.links[lookahead.taken as usize];
            }
        }
    }

    /// Takes what a run's first rounds added to the tallies off them again.
    pub fn take_back(&mut self, run: RunKey, rounds: u64) {
        self.walk_counting::<-1>(Cursor::START, run, rounds);
    }

    fn walk_counting<const BY: i64>(
        &mut self,
        mut cursor: Cursor,
        run: RunKey,
        last: u64,
    ) -> Cursor {
        let (links, times) = (&mut self.links[..], &mut self.times[..]);
        let mut link = links[cursor.link as usize];
        while cursor.round < last {
            let Some(draw) = self.draws.get(usize::from(link.draw)) else {
                if link.draw != NO_TREE || self.roots[link.to as usize].draw == NO_TREE {
                    break;
                }
                // Another path has given the state a tree since this link was made.
                link = Link { effect: link.effect, ..self.roots[link.to as usize] };
                links[cursor.link as usize] = link;
                continue;
            };
            // Most rounds make the same draw. The CPU takes that for granted here, and so hashes for
            // the next rounds while it waits for a link.
            let usual = link.draw;
            loop {
                let Some(answer) = draw.answer(draw.key(run, cursor.round + 1)) else {
                    return cursor;
                };
                let taken = link.to + answer as u32;
                link = links[taken as usize];
                if link.effect == WITHIN_ROUND {
                    break;
                }
                let times = &mut times[usize::from(link.effect)];
                *times = times.wrapping_add_signed(BY);
                cursor = Cursor { link: taken, round: cursor.round + 1 };
                if link.draw != usual || cursor.round == last {
                    break;
                }
            }
        }
        cursor
    }

    /// Adds the round after `cursor`, which made `draws`, added `counts` and led to the state `key`.
    /// `None` if it does not fit what has been seen, or there are too many kinds of draw or effect.
    pub fn add(
        &mut self,
        cursor: Cursor,
        run: RunKey,
        draws: &[RecordedDraw],
        counts: &Counts,
        key: &[u8],
    ) -> Option<()> {
        let (state, certain) = (self.state(cursor), [RecordedDraw::certain()]);
        let (mut taken, mut link) = (None, self.roots[state as usize]);
        for draw in if draws.is_empty() { &certain } else { draws } {
            let (number, answer) =
                (self.draw_number(draw)?, draw.answer(draw.key(run, cursor.round + 1))?);
            if link.draw == taken.map_or(NO_TREE, |_| UNSEEN) {
                if taken.is_none() {
                    self.links.push(Link { to: state, ..Link::UNSEEN });
                }
                link = Link { to: self.links.len() as u32, draw: number, effect: WITHIN_ROUND };
                self.links.resize(self.links.len() + draw.answers(), Link::UNSEEN);
                *taken.map_or(&mut self.roots[state as usize], |at| &mut self.links[at]) = link;
            } else if (link.draw, link.effect) != (number, WITHIN_ROUND) {
                return None;
            }
            let next = link.to as usize + answer;
            (taken, link) = (Some(next), self.links[next]);
        }
        let last = taken.filter(|_| link.draw == UNSEEN)?;
        self.links[last] = Link { effect: self.effect_number(counts)?, ..self.link_to(key) };
        Some(())
    }

    fn link_to(&mut self, key: &[u8]) -> Link {
        let hash = Fingerprint::of(key);
        let state = self.states.find(key, hash).unwrap_or_else(|| {
            let to = self.states.number(key, hash);
            let draw = if Keying::is_finished(key) { FINISHED } else { NO_TREE };
            self.roots.push(Link { to, draw, effect: WITHIN_ROUND });
            to
        });
        self.roots[state as usize]
    }

    fn draw_number(&mut self, draw: &RecordedDraw) -> Option<u16> {
        let next = u16::try_from(self.draws.len()).ok().filter(|&next| next < FINISHED)?;
        Some(*self.draw_places.entry(draw.identity()).or_insert_with(|| {
            self.bytes_of_draws_and_effects += 128 + draw.heap_bytes();
            self.draws.push(draw.clone());
            next
        }))
    }

    fn effect_number(&mut self, counts: &Counts) -> Option<u16> {
        self.effect_places.get(counts).copied().or_else(|| {
            let next = u16::try_from(self.effects.len()).ok()?;
            self.bytes_of_draws_and_effects += 128 + 2 * size_of_val(&counts[..]);
            self.effect_places.insert(counts.clone(), next);
            self.effects.push(counts.clone());
            self.times.push(0);
            Some(next)
        })
    }

    /// Adds to `tallies` what the walks since the last call have counted.
    pub fn drain_tallies(&mut self, tallies: &mut [Vec<u64>]) {
        for (counts, times) in
            self.effects.iter().zip(&mut self.times).filter(|effect| *effect.1 > 0)
        {
            counts.iter().for_each(|&(tally, bin, count)| tallies[tally][bin] += count * *times);
            *times = 0;
        }
    }
}
