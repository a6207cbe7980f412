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
use crate::grid::masks::rule::Ways;
use crate::grid::masks::seams::Seams;
use crate::grid::simd::{At, Findings, Pass, Reader, Register, Writer, no_cells, on_backend};
use crate::grid::{Direction, Plane};

/// How a kernel follows the proposals' steps.
trait Stepping: Copy + Sync {
    /// Whether the pass has none of the planes that it may lack, so that it need not test for them.
    const IS_BARE: bool = false;

    /// The cells that exactly one proposal points at.
    fn claimed<S: Simd>(self, at: At<S>) -> Register<S>;

    /// The cells whose proposals point at one of `targets`.
    fn onto<S: Simd>(self, at: At<S>, targets: Reader) -> Register<S>;
}

/// The first column and the last of a board that wraps, and the cells from one to the other.
#[derive(Clone, Copy)]
struct Seam<'a>([Reader<'a>; 2], isize);

/// No seam, or one between east and west.
trait Sides: Copy + Sync {
    /// Adds what lies across the seam to the cells `beside` each.
    fn join<S: Simd>(
        self,
        at: At<S>,
        beside: Register<S>,
        cells: Reader,
        right: isize,
    ) -> Register<S>;
}

impl Sides for () {
    #[inline(always)]
    fn join<S: Simd>(self, _: At<S>, beside: Register<S>, _: Reader, _: isize) -> Register<S> {
        beside
    }
}

impl Sides for Seam<'_> {
    #[inline(always)]
    fn join<S: Simd>(
        self,
        at: At<S>,
        beside: Register<S>,
        cells: Reader,
        right: isize,
    ) -> Register<S> {
        let side = if right > 0 { self.0[1] } else { self.0[0] };
        beside | side.here(at) & cells.later(at, -right * self.1)
    }
}

/// The planes of north, south, west and east.
#[derive(Clone, Copy)]
struct AllWays<'a, J, const IS_BARE: bool>([Reader<'a>; 4], J);

impl<J: Sides, const IS_BARE: bool> Stepping for AllWays<'_, J, IS_BARE> {
    const IS_BARE: bool = IS_BARE;

    #[inline(always)]
    fn claimed<S: Simd>(self, at: At<S>) -> Register<S> {
        let Self([north, south, west, east], sides) = self;
        let (north, south) = (north.near(at, 0, 1), south.near(at, 0, -1));
        let west = sides.join(at, west.near(at, 1, 0), west, 1);
        let east = sides.join(at, east.near(at, -1, 0), east, -1);
        // Any three claims have two opposite ones among them.
        (north ^ south ^ west ^ east) & !(north & south | west & east)
    }

    #[inline(always)]
    fn onto<S: Simd>(self, at: At<S>, targets: Reader) -> Register<S> {
        let Self([north, south, west, east], sides) = self;
        north.here(at) & targets.near(at, 0, -1)
            | south.here(at) & targets.near(at, 0, 1)
            | west.here(at) & sides.join(at, targets.near(at, -1, 0), targets, -1)
            | east.here(at) & sides.join(at, targets.near(at, 1, 0), targets, 1)
    }
}

/// The plane of one direction, and how many cells later in memory a step that way ends.
#[derive(Clone, Copy)]
struct OneWay<'a, J>(Reader<'a>, isize, J);

impl<J: Sides> Stepping for OneWay<'_, J> {
    #[inline(always)]
    fn claimed<S: Simd>(self, at: At<S>) -> Register<S> {
        let Self(steps, step, sides) = self;
        sides.join(at, steps.later(at, -step), steps, -step)
    }

    #[inline(always)]
    fn onto<S: Simd>(self, at: At<S>, targets: Reader) -> Register<S> {
        let Self(steps, step, sides) = self;
        steps.here(at) & sides.join(at, targets.later(at, step), targets, step)
    }
}

/// What both passes go by.
#[derive(Clone, Copy)]
pub(super) struct Move<'a> {
    pub backend: Backend,
    pub pass: Pass<'a>,
    pub seams: &'a Seams,
}

/// The cells that cannot be won: those `taken`, those `barred`, and those that are not `ground`.
#[derive(Clone, Copy)]
pub(super) struct Limits<'a> {
    pub taken: Reader<'a>,
    pub barred: Option<Reader<'a>>,
    pub ground: Option<Reader<'a>>,
}

/// Gives `$body` the [`Stepping`] that suits the proposals, of which there must be some.
macro_rules! with_stepping {
    ($move:expr, $proposals:expr, $is_bare:expr, $stepping:ident => $body:expr) => {{
        let (Move { pass, seams, .. }, proposals) = ($move, $proposals);
        let plane = |way: usize| pass.reader(&proposals.steps[way].cells.plane, 0);
        let seam = seams.sides.as_ref().map(|([first, last], width)| {
            Seam([pass.reader(first, 0), pass.reader(last, 0)], *width as isize - 1)
        });
        if let Ways::One(way) = proposals.ways {
            let step = way.step().x as isize + way.step().y as isize * 8 * pass.stride() as isize;
            match seam.filter(|_| way.step().x != 0) {
                Some(seam) => with_stepping!(OneWay(plane(way as usize), step, seam), $stepping => $body),
                None => with_stepping!(OneWay(plane(way as usize), step, ()), $stepping => $body),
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

impl Move<'_> {
    /// Writes the cells that are `won`.
    #[inline(always)]
    pub fn resolve(self, proposals: &mut Proposals, limits: Limits, won: &mut Plane) {
        let wrap = |proposals: &mut Proposals, is_shown| {
            for way in [Direction::North, Direction::South] {
                if self.seams.wraps() && proposals.ways.has(way) {
                    show_far_rows(&mut proposals.steps[way as usize].cells.plane, is_shown);
                }
            }
        };
        wrap(proposals, true);
        let won = self.pass.writer(won, 0);
        let is_bare = limits.barred.is_none() && limits.ground.is_none();
        with_stepping!(self, &*proposals, is_bare, stepping => self.find_winners(stepping, limits, won));
        wrap(proposals, false);
    }

    #[inline(always)]
    fn find_winners<T: Stepping>(self, stepping: T, limits: Limits, won: Writer) {
        let (backend, Limits { taken, barred, ground }) = (self.backend, limits);
        self.pass.run(&|span| {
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
    /// each plane then holds.
    #[inline(always)]
    pub fn carry_out(
        self,
        proposals: &Proposals,
        won: &mut Plane,
        planes: (Writer, Option<Writer>),
    ) -> Findings {
        let is_vertical =
            proposals.ways.has(Direction::North) || proposals.ways.has(Direction::South);
        let inside = self.seams.inside.as_ref().filter(|_| is_vertical && self.seams.wraps());
        if inside.is_some() {
            show_far_rows(won, true);
        }
        let cells = (self.pass.reader(won, 0), inside.map(|inside| self.pass.reader(inside, 0)));
        let is_bare = planes.1.is_none();
        let found = with_stepping!(self, proposals, is_bare, stepping => self.shift(stepping, cells, planes));
        if inside.is_some() {
            show_far_rows(won, false);
        }
        found
    }

    #[inline(always)]
    fn shift<T: Stepping>(
        self,
        stepping: T,
        (won, inside): (Reader, Option<Reader>),
        (first, second): (Writer, Option<Writer>),
    ) -> Findings {
        let backend = self.backend;
        self.pass.run(&|span| {
            on_backend!(backend, simd => {
                let mut counts = no_cells(simd);
                let mut found = span.each(simd, #[inline(always)] |at| {
                    let (left, mut entered) = (stepping.onto(at, won), won.here(at));
                    if let (Some(inside), false) = (inside, T::IS_BARE) {
                        entered &= inside.here(at);
                    }
                    counts += entered.count_ones();
                    let mut after = [first.here(at) & !left | entered; 2];
                    first.store(at, after[0]);
                    if let (Some(second), false) = (second, T::IS_BARE) {
                        after[1] = second.here(at) & !left | entered;
                        second.store(at, after[1]);
                    }
                    after
                });
                found.count = counts.reduce_sum();
                found
            })
        })
    }
}

/// Has the spare rows above and below a plane show its last row and its first, or else nothing.
fn show_far_rows(plane: &mut Plane, is_shown: bool) {
    let (stride, height) = (plane.stride(), plane.frame().size.y as usize);
    let (bytes, start) = plane.padded_mut();
    let end = start + height * stride;
    if is_shown {
        bytes.copy_within(start..start + stride, end);
        bytes.copy_within(end - stride..end, start - stride);
    } else {
        bytes[end..][..stride].fill(0);
        bytes[start - stride..start].fill(0);
    }
}
