//! Runs a rule on no cells at all, to learn what it reads and what it could answer.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use glam::{IVec2, UVec2, uvec2};
use smallvec::SmallVec;

use super::cells::{Backing, Cells, InputSource, LineOfSight, Stripes, operators};
use super::keep::Keep;
use super::steps::{Steps, Ways};
use crate::base::Error;
use crate::engine::Chance;
use crate::grid::geometry::edges::{no_direction, wrong_shape_of_cells};
use crate::grid::{Bitboard, Direction, Edges, Neighbourhood, REACH};

/// The most sets of cells that one rule may ask for. It is a power of two.
pub(crate) const MOST_INPUTS: usize = 32;

/// What is known of some cells without knowing where they are.
#[derive(Clone, Copy)]
pub struct Probe {
    /// A hash of the logic that gives them.
    fingerprint: u64,
    /// Whether a cell could be out and whether it could be in: anywhere, and where every input is
    /// empty all around.
    anywhere: [bool; 2],
    in_empty_space: [bool; 2],
}

impl Probe {
    const NONE: Self =
        Self { fingerprint: 0, anywhere: [true, false], in_empty_space: [true, false] };

    #[inline(always)]
    fn hash(operation: u64, one: u64, other: u64) -> u64 {
        let product = u128::from(one ^ 0x9e37_79b9_7f4a_7c15)
            * u128::from(other.wrapping_add(operation) ^ 0xbf58_476d_1ce4_e5b9);
        (product >> 64) as u64 ^ product as u64
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        let both = |one: [bool; 2], other: [bool; 2]| [one[0] | other[0], one[1] & other[1]];
        Self {
            fingerprint: Self::hash(0x1111 << 48, self.fingerprint, other.fingerprint),
            anywhere: both(self.anywhere, other.anywhere),
            in_empty_space: both(self.in_empty_space, other.in_empty_space),
        }
    }
}

operators!([] Probe, |one, other|
    one.and(other),
    !(!one & !other),
    (one & !other) | (!one & other),
    Probe {
        fingerprint: !one.fingerprint,
        anywhere: [one.anywhere[1], one.anywhere[0]],
        in_empty_space: [one.in_empty_space[1], one.in_empty_space[0]],
    }
);

impl Cells for Probe {
    #[inline(always)]
    fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

/// The neighbourhoods that a rule asks about.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counted {
    pub any: bool,
    for_squares: bool,
    for_hexagons: bool,
}

/// What a rule has asked for so far.
pub struct Requests<'a> {
    /// The sources, each with how far right or left, and up or down, it has been read.
    inputs: RefCell<SmallVec<[(InputSource<'a>, UVec2); 4]>>,
    keeps: RefCell<SmallVec<[(u64, f64); 2]>>,
    /// A signature needs none.
    chance: Option<&'a Chance>,
    /// Whether the rule has not been run yet in this round.
    is_first_time: bool,
    counts: Cell<Counted>,
    /// Whether `inputs` and `keeps` are filled. Without them, the compiler can work most of a probe
    /// out.
    makes_lists: bool,
    asked: Cell<usize>,
    /// A hash of the sources, while all are the board's own and nothing is drawn.
    sources: Cell<Option<u64>>,
}

/// Enough of a rule to tell that a job which was made for it still fits.
#[derive(Clone, Copy)]
pub struct RuleSignature {
    /// A hash of its sources and its logic.
    pub(crate) hash: u64,
    pub(crate) order: [Direction; 4],
}

impl InputSource<'_> {
    /// Hashes the source, unless its cells may be elsewhere in memory in the next round.
    #[inline(always)]
    fn hash(self) -> Option<u64> {
        Some(match self {
            Self::Own => 1,
            Self::Agents => 2,
            Self::Obstacles => 3,
            Self::Room => 4,
            Self::Kind(kind, _) => FixedState::default().hash_one(kind),
            Self::Stripes(Stripes { normal, period, remainder }) => {
                let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
                Probe::hash(
                    0x3333 << 48,
                    pair(normal.x as u32, normal.y as u32),
                    pair(period, remainder),
                )
            }
            Self::Proposing(_) | Self::Bitboard(_) | Self::Seen(_) => return None,
        })
    }
}

/// One set of cells that a rule has asked the probe for.
#[derive(Clone, Copy)]
pub struct ProbeInput<'r, 'a> {
    requests: &'r Requests<'a>,
    slot: usize,
    /// Whether it may have cells where every bitboard is empty.
    is_pattern: bool,
}

impl Backing for Probe {
    type Context<'r, 'a: 'r> = &'r Requests<'a>;
    type Input<'r, 'a: 'r> = ProbeInput<'r, 'a>;

    #[inline(always)]
    fn all(_: &Requests) -> Self {
        !Self::NONE
    }

    #[inline(always)]
    fn input<'r, 'a: 'r>(
        requests: &'r Requests<'a>,
        source: InputSource<'a>,
    ) -> ProbeInput<'r, 'a> {
        if requests.makes_lists {
            requests.inputs.borrow_mut().push((source, UVec2::ZERO));
        } else {
            let both = requests.sources.get().zip(source.hash());
            requests
                .sources
                .set(both.map(|(earlier, next)| Probe::hash(0x4444 << 48, earlier, next)));
        }
        let slot = requests.asked.replace(requests.asked.get() + 1);
        let is_pattern = matches!(source, InputSource::Stripes(_) | InputSource::Seen(_));
        ProbeInput { requests, slot, is_pattern }
    }

    #[inline(always)]
    fn note(input: ProbeInput, neighbours: Neighbourhood) {
        let Counted { for_squares, for_hexagons, .. } = input.requests.counts.get();
        input.requests.counts.set(Counted {
            any: true,
            for_squares: for_squares || neighbours.is_for_hexagons() == Some(false),
            for_hexagons: for_hexagons || neighbours.is_for_hexagons() == Some(true),
        });
        if neighbours.radius() > REACH {
            Self::read(input, neighbours.radius(), 0);
        }
    }

    #[inline(always)]
    fn sees<'r, 'a: 'r>(
        requests: &'r Requests<'a>,
        [set, blockers]: [ProbeInput<'r, 'a>; 2],
        step: IVec2,
    ) -> Self {
        // Reading at the step has the rule refused if that is out of reach.
        Self::read(set, step.x, step.y);
        let sight = LineOfSight { set: set.slot, blockers: blockers.slot, step };
        Self::read(Self::input(requests, InputSource::Seen(sight)), 0, 0)
    }

    #[inline(always)]
    fn read(ProbeInput { requests, slot, is_pattern }: ProbeInput, right: i32, down: i32) -> Self {
        if requests.makes_lists {
            let reach = &mut requests.inputs.borrow_mut()[slot].1;
            *reach = reach.max(uvec2(right.unsigned_abs(), down.unsigned_abs()));
        }
        let offset = u64::from(right as u32) << 32 | u64::from(down as u32);
        let fingerprint = Self::hash(0x2222 << 48, slot as u64, offset);
        Self { fingerprint, anywhere: [true; 2], in_empty_space: [true, is_pattern] }
    }

    #[inline(always)]
    fn keep(requests: &Requests, cells: Self, stream: &str, probability: f64) -> Self {
        requests.sources.set(None);
        if requests.makes_lists {
            let key = requests
                .chance
                .map_or(0, |chance| chance.placed_key(stream, requests.is_first_time));
            requests.keeps.borrow_mut().push((key, probability));
        }
        cells & Self { fingerprint: 1, anywhere: [true; 2], in_empty_space: [true; 2] }
    }
}

/// One set of cells that a rule reads.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    Nothing,
    Cells(&'a Bitboard),
    Stripes(Stripes),
    Seen(LineOfSight),
}

/// All that a probe has learned of a rule.
pub struct Probed<'a> {
    /// The sources, each with how far right or left, and up or down, it is read.
    pub(crate) sources: SmallVec<[(InputSource<'a>, UVec2); 4]>,
    pub(crate) keeps: SmallVec<[Keep<'a>; 2]>,
    /// The directions in which the rule may give steps. Plain cells count as north.
    pub(crate) ways: Ways,
    pub(crate) order: [Direction; 4],
    pub(crate) counts: Counted,
    /// Whether it may give cells that have nothing near them.
    pub(crate) fills_empty_space: bool,
    /// Equal for two rules that give plain cells by the same logic.
    pub(crate) fingerprint: u64,
}

impl<'a> Requests<'a> {
    #[inline(always)]
    pub(super) fn new(chance: &'a Chance, is_first_time: bool) -> Self {
        Self { chance: Some(chance), is_first_time, makes_lists: true, ..Self::for_a_signature() }
    }

    #[inline(always)]
    pub(super) fn for_a_signature() -> Self {
        Self {
            inputs: RefCell::default(),
            keeps: RefCell::default(),
            chance: None,
            is_first_time: false,
            counts: Cell::default(),
            makes_lists: false,
            asked: Cell::new(0),
            sources: Cell::new(Some(0)),
        }
    }

    #[inline(always)]
    pub(super) fn signature(self, Steps { cells, order }: Steps<Probe>) -> Option<RuleSignature> {
        let [north, south, west, east] = cells;
        let pair = |one: Probe, other: Probe| {
            Probe::hash(0x5555 << 48, one.fingerprint, other.fingerprint)
        };
        let logic = Probe::hash(0x6666 << 48, pair(north, south), pair(west, east));
        let hash = Probe::hash(0x7777 << 48, self.sources.get()?, logic);
        has_each_direction(order).then_some(RuleSignature { hash, order })
    }

    #[inline(always)]
    pub(super) fn finish(
        self,
        Steps { cells, order }: Steps<Probe>,
        is_steps: bool,
        chance: &'a Chance,
    ) -> Probed<'a> {
        let ways = Ways::among(|way| cells[way as usize].anywhere[1]);
        let mut keeps = SmallVec::new();
        for (key, probability) in self.keeps.into_inner() {
            keeps.push(Keep { draws: chance.placed(key), probability });
        }
        Probed {
            keeps,
            sources: self.inputs.into_inner(),
            ways,
            order,
            counts: self.counts.get(),
            fills_empty_space: !is_steps && cells[0].in_empty_space[1],
            fingerprint: if is_steps { 0 } else { cells[0].fingerprint },
        }
    }
}

#[inline(always)]
fn has_each_direction(order: [Direction; 4]) -> bool {
    order.iter().fold(0, |seen, &way| seen | 1 << way as u8) == 0b1111
}

impl<'a> Probed<'a> {
    /// How many cells away it looks.
    #[inline]
    pub(crate) fn reach(&self) -> u32 {
        self.sources.iter().map(|(_, reach)| reach.max_element()).max().unwrap_or(0)
    }

    #[inline]
    pub(crate) fn looks_along_lines(&self) -> bool {
        self.sources.iter().any(|(source, _)| matches!(source, InputSource::Seen(_)))
    }

    /// Checks the rule, and has `find` look up each source that belongs to a board.
    #[inline(always)]
    pub(crate) fn inputs<'b>(
        &self,
        own_cells: &'b Bitboard,
        find: impl Fn(InputSource) -> Result<Option<&'b Bitboard>, Error>,
    ) -> Result<SmallVec<[Input<'b>; 4]>, Error>
    where
        'a: 'b,
    {
        self.check(own_cells.edges())?;
        let mut inputs = SmallVec::new();
        for &(source, _) in &self.sources {
            inputs.push(match source {
                InputSource::Own => Input::Cells(own_cells),
                InputSource::Stripes(stripes @ Stripes { period, remainder, .. }) => {
                    if remainder >= period {
                        return Err(Error::run(format!(
                            "no number leaves {remainder} when divided by {period}"
                        )));
                    }
                    Input::Stripes(stripes)
                }
                InputSource::Bitboard(cells) if cells.edges() != own_cells.edges() => {
                    return Err(Error::run("its rule reads a bitboard that has other edges")
                        .help("give it the same ones, with `Bitboard::with_edges`"));
                }
                InputSource::Bitboard(cells) => Input::Cells(cells),
                InputSource::Seen(LineOfSight { step: IVec2::ZERO, .. }) => {
                    return Err(no_direction());
                }
                InputSource::Seen(sight) => Input::Seen(sight),
                _ => find(source)?.map_or(Input::Nothing, Input::Cells),
            });
        }
        Ok(inputs)
    }

    #[inline]
    fn check(&self, edges: Edges) -> Result<(), Error> {
        let is_for_other_cells =
            if edges.are_hexagonal() { self.counts.for_squares } else { self.counts.for_hexagons };
        if is_for_other_cells {
            return Err(wrong_shape_of_cells(edges.are_hexagonal()));
        }
        if self.reach() > REACH as u32 {
            let problem =
                format!("its rule looks {} cells away, and the limit is {REACH}", self.reach());
            return Err(Error::run(problem).help("move a copy nearer with `Bitboard::shifted`"));
        }
        if !has_each_direction(self.order) {
            return Err(Error::run(format!("the order {:?} lacks a direction", self.order)));
        }
        if self.sources.len() > MOST_INPUTS {
            return Err(Error::run(format!(
                "its rule asks for more than {MOST_INPUTS} sets of cells"
            ))
            .help(
                "keep `near.agents()` and the like in variables; a line of sight counts as one",
            ));
        }
        match self.keeps.iter().find(|keep| !(0.0..=1.0).contains(&keep.probability)) {
            Some(keep) => {
                Err(Error::run(format!("it kept cells with probability {}", keep.probability)))
            }
            None => Ok(()),
        }
    }
}
