//! The two passes of a move on planes, under `Clash::Withdraw`.
//!
//! A cell is won if it is free ground and exactly one proposal points at it. An agent leaves its
//! cell if its proposal points at one that is won:
//!
//! ```text
//! agents  south   north   won     after
//!  # #     # #     . .     . .     # .      Two agents want the left middle cell, so neither
//!  . .     . .     . .     . #     . #      moves. One wants the right middle cell, and does.
//!  # .     . .     # .     . .     # .
//! ```

use fearless_simd::prelude::*;

use super::proposals::Proposals;
use crate::engine::Backend;
use crate::grid::masks::kept::KeptPasses;
use crate::grid::masks::rule::Ways;
use crate::grid::masks::seams::{Seams, SideColumns};
use crate::grid::simd::{
    At, FarRows, Findings, Found, Pass, ReadRows, Reader, Register, Span, Writer, any_cell,
    no_cells, on_backend,
};
use crate::grid::{Direction, Plane};

/// How a kernel follows the proposals' steps.
trait Stepping: Copy + Send + Sync {
    /// Whether the pass has none of the planes that it may lack, so that it need not test for them.
    const IS_BARE: bool = false;

    /// Whether it steps across a seam. A board with one has no rim to look at.
    const HAS_SEAM: bool = false;

    /// The cells that exactly one proposal points at.
    fn claimed<S: Simd>(self, at: At<S>) -> Register<S>;

    /// The cells whose proposals point at one of `targets`.
    fn onto<S: Simd>(self, at: At<S>, targets: Reader) -> Register<S>;
}

/// The first column and the last of a board that wraps, and the number of the last.
#[derive(Clone, Copy)]
struct Seam<'a>([Reader<'a>; 2], usize);

/// No seam, or one between east and west.
trait Sides: Copy + Send + Sync {
    const IS_SEAM: bool;

    /// For each cell, the one to its right or else to its left, across the seam too.
    fn beside<S: Simd>(self, at: At<S>, cells: Reader, is_right: bool) -> Register<S>;
}

impl Sides for () {
    const IS_SEAM: bool = false;

    #[inline(always)]
    fn beside<S: Simd>(self, at: At<S>, cells: Reader, is_right: bool) -> Register<S> {
        cells.beside(at, is_right)
    }
}

impl Sides for Seam<'_> {
    const IS_SEAM: bool = true;

    #[inline(always)]
    fn beside<S: Simd>(self, at: At<S>, cells: Reader, is_right: bool) -> Register<S> {
        let Self([first, last], number) = self;
        let side = if is_right { last } else { first };
        cells.beside(at, is_right) | side.here(at) & cells.other_end(at, number, is_right)
    }
}

/// The planes of north, south, west and east.
#[derive(Clone, Copy)]
struct AllWays<'a, J, const IS_BARE: bool>([Reader<'a>; 4], J);

impl<J: Sides, const IS_BARE: bool> Stepping for AllWays<'_, J, IS_BARE> {
    const IS_BARE: bool = IS_BARE;
    const HAS_SEAM: bool = J::IS_SEAM;

    #[inline(always)]
    fn claimed<S: Simd>(self, at: At<S>) -> Register<S> {
        let Self([north, south, west, east], sides) = self;
        let (north, south) = (north.near(at, 0, 1), south.near(at, 0, -1));
        let (west, east) = (sides.beside(at, west, true), sides.beside(at, east, false));
        // Any three claims have two opposite ones among them.
        (north ^ south ^ west ^ east) & !(north & south | west & east)
    }

    #[inline(always)]
    fn onto<S: Simd>(self, at: At<S>, targets: Reader) -> Register<S> {
        let Self([north, south, west, east], sides) = self;
        north.here(at) & targets.near(at, 0, -1)
            | south.here(at) & targets.near(at, 0, 1)
            | west.here(at) & sides.beside(at, targets, false)
            | east.here(at) & sides.beside(at, targets, true)
    }
}

/// Steps that all go east, or all west.
#[derive(Clone, Copy)]
struct Sideways<'a, J> {
    steps: Reader<'a>,
    go_east: bool,
    sides: J,
}

impl<J: Sides> Stepping for Sideways<'_, J> {
    const HAS_SEAM: bool = J::IS_SEAM;

    #[inline(always)]
    fn claimed<S: Simd>(self, at: At<S>) -> Register<S> {
        self.sides.beside(at, self.steps, !self.go_east)
    }

    #[inline(always)]
    fn onto<S: Simd>(self, at: At<S>, targets: Reader) -> Register<S> {
        self.steps.here(at) & self.sides.beside(at, targets, self.go_east)
    }
}

/// Steps that all go south, or all north.
#[derive(Clone, Copy)]
struct UpOrDown<'a> {
    steps: Reader<'a>,
    go_south: bool,
}

impl Stepping for UpOrDown<'_> {
    #[inline(always)]
    fn claimed<S: Simd>(self, at: At<S>) -> Register<S> {
        self.steps.near(at, 0, if self.go_south { -1 } else { 1 })
    }

    #[inline(always)]
    fn onto<S: Simd>(self, at: At<S>, targets: Reader) -> Register<S> {
        self.steps.here(at) & targets.near(at, 0, if self.go_south { 1 } else { -1 })
    }
}

/// What both passes go by.
pub(super) struct MovePasses<'a> {
    pub backend: Backend,
    pub pass: Pass<'a>,
    pub seams: &'a Seams,
    /// Where the passes are kept to be run again.
    pub kept: Option<&'a mut KeptPasses>,
}

/// The cells that cannot be won: those `taken`, those `barred`, and those that are not `ground`.
#[derive(Clone, Copy)]
pub(super) struct Barriers<'a> {
    pub taken: Reader<'a>,
    pub barred: Option<Reader<'a>>,
    pub ground: Option<Reader<'a>>,
}

/// The cells that are `won`, and those that are `inside` a board that wraps or on its frame's `rim`.
#[derive(Clone, Copy)]
struct Targets<'a> {
    won: Reader<'a>,
    inside: Option<Reader<'a>>,
    rim: Option<Reader<'a>>,
}

/// Gives `$body` the [`Stepping`] that suits the proposals, of which there must be some.
macro_rules! with_stepping {
    ($move:expr, $ways:expr, $plane:expr, $is_bare:expr, $stepping:ident => $body:expr) => {{
        let (pass, seams, plane) = ($move.pass, $move.seams, $plane);
        let seam = seams.sides.as_ref().map(|SideColumns { first, last, width }| {
            Seam([pass.reader(first, 0), pass.reader(last, 0)], *width as usize - 1)
        });
        if let Ways::One(way) = $ways {
            let (steps, go_east, go_south) = (plane(way as usize), way == Direction::East, way == Direction::South);
            match seam {
                _ if way.step().x == 0 => with_stepping!(UpOrDown { steps, go_south }, $stepping => $body),
                Some(sides) => with_stepping!(Sideways { steps, go_east, sides }, $stepping => $body),
                None => with_stepping!(Sideways { steps, go_east, sides: () }, $stepping => $body),
            }
        } else {
            let all = [plane(0), plane(1), plane(2), plane(3)];
            match seam {
                Some(seam) => with_stepping!(AllWays::<_, false>(all, seam), $stepping => $body),
                None if $is_bare => with_stepping!(AllWays::<_, true>(all, ()), $stepping => $body),
                None => with_stepping!(AllWays::<_, false>(all, ()), $stepping => $body),
            }
        }
    }};
    ($value:expr, $stepping:ident => $body:expr) => {{
        let $stepping = $value;
        $body
    }};
}

impl MovePasses<'_> {
    /// Runs a kernel and may keep it, so it must hold nothing but readers, writers and plain values.
    #[inline(always)]
    fn run(&mut self, kernel: impl Fn(Span) -> Found + Copy + Send + Sync) -> Findings {
        if let Some((kept, span)) = self.kept.as_mut().zip(self.pass.whole()) {
            kept.add(move || kernel(span));
        }
        self.pass.run(&kernel)
    }

    #[inline(always)]
    fn show(&mut self, rows: Option<FarRows>, is_shown: bool) {
        let Some(rows) = rows else { return };
        let show = move || {
            rows.show(is_shown);
            Found::default()
        };
        if let Some(kept) = &mut self.kept {
            kept.add(show);
        }
        show();
    }

    /// Writes the cells that are `won`.
    #[inline(always)]
    pub fn resolve(&mut self, proposals: &mut Proposals, barriers: Barriers, won: &mut Plane) {
        let pass = self.pass;
        let ways = proposals.ways;
        let mut far_rows = [None; 2];
        let mut steps = [barriers.taken; 4];
        for (way, output) in Direction::ALL.into_iter().zip(&mut proposals.steps) {
            if ways.has(way) && self.seams.wraps() && way.step().x == 0 {
                // A cell is claimed from the row that the steps come from.
                let reads =
                    ReadRows { above: way == Direction::South, below: way == Direction::North };
                let (rows, reader) = FarRows::of(pass, &mut output.cells.plane, reads);
                (far_rows[way as usize], steps[way as usize]) = (Some(rows), reader);
            } else if ways.has(way) {
                steps[way as usize] = pass.reader(&output.cells.plane, 0);
            }
        }
        far_rows.into_iter().for_each(|rows| self.show(rows, true));
        let won = pass.writer(won, 0);
        let plane = |way: usize| steps[way];
        let is_bare = barriers.barred.is_none() && barriers.ground.is_none();
        with_stepping!(self, ways, plane, is_bare, stepping => self.find_winners(stepping, barriers, won));
        far_rows.into_iter().for_each(|rows| self.show(rows, false));
    }

    #[inline(always)]
    fn find_winners<T: Stepping>(&mut self, stepping: T, barriers: Barriers, won: Writer) {
        let backend = self.backend;
        let Barriers { taken, barred, ground } = barriers;
        self.run(move |span| {
            on_backend!(backend, simd => span.each(simd, #[inline(always)] |at| {
                let mut cells = stepping.claimed(at) & !taken.here(at);
                if let (Some(barred), false) = (barred, T::IS_BARE) {
                    cells &= !barred.here(at);
                }
                if let (Some(ground), false) = (ground, T::IS_BARE) {
                    cells &= ground.here(at);
                }
                won.store(at, cells);
                []
            }))
        });
    }

    /// Moves the cells of one or two planes that have every mover, counts those, and watches what
    /// each plane then holds. With no `rim`, any mover may have reached it.
    #[inline(always)]
    pub fn carry_out(
        &mut self,
        proposals: &Proposals,
        won: &mut Plane,
        planes: (Writer, Option<Writer>),
        rim: Option<Reader>,
    ) -> Findings {
        let pass = self.pass;
        let ways = proposals.ways;
        let reads =
            ReadRows { above: ways.has(Direction::North), below: ways.has(Direction::South) };
        let is_vertical = reads.above || reads.below;
        let inside = self.seams.inside.as_ref().filter(|_| is_vertical && self.seams.wraps());
        let (far_rows, won) = match inside {
            Some(_) => {
                let (rows, reader) = FarRows::of(pass, won, reads);
                (Some(rows), reader)
            }
            None => (None, pass.reader(won, 0)),
        };
        let targets = Targets { won, inside: inside.map(|inside| pass.reader(inside, 0)), rim };
        let plane = |way: usize| pass.reader(&proposals.steps[way].cells.plane, 0);
        self.show(far_rows, true);
        let found = with_stepping!(self, ways, plane, planes.1.is_none(), stepping => self.shift(stepping, targets, planes));
        self.show(far_rows, false);
        found
    }

    #[inline(always)]
    fn shift<T: Stepping>(
        &mut self,
        stepping: T,
        Targets { won, inside, rim }: Targets,
        (first, second): (Writer, Option<Writer>),
    ) -> Findings {
        // Without a rim, every cell that is won counts as being on it.
        let (backend, rim) = (self.backend, rim.unwrap_or(won));
        self.run(move |span| {
            on_backend!(backend, simd => {
                let (mut counts, mut on_the_rim) = (no_cells(simd), no_cells(simd));
                let mut found = span.each(simd, #[inline(always)] |at| {
                    let (left, mut entered) = (stepping.onto(at, won), won.here(at));
                    if let (Some(inside), false) = (inside, T::IS_BARE) {
                        entered &= inside.here(at);
                    }
                    counts += entered.count_ones();
                    on_the_rim |= if T::HAS_SEAM { entered } else { entered & rim.here(at) };
                    let mut after = [first.here(at) & !left | entered; 2];
                    first.store(at, after[0]);
                    if let (Some(second), false) = (second, T::IS_BARE) {
                        after[1] = second.here(at) & !left | entered;
                        second.store(at, after[1]);
                    }
                    after
                });
                (found.count, found.has_reached_the_rim) = (counts.reduce_sum(), any_cell(simd, on_the_rim));
                found
            })
        })
    }
}
