//! One rule, compiled for each type of cells.

use fearless_simd::Simd;
use glam::IVec2;

use super::near::Near;
use super::one_cell::{CellVisit, OneCell};
use super::probe::{Input, Probe, Probed, Requests, RuleSignature};
use super::steps::{Answer, Steps};
use super::wide::{self, Job, Wide};
use crate::engine::{Backend, Chance, Instructions};
use crate::grid::simd::{Found, Span};
use crate::grid::{Bitboard, Direction};

/// A rule over masks: Boolean logic on the cells [`Near`](crate::grid::Near) each cell.
///
/// Write it as a closure, for [`Masks`](crate::grid::Masks) or [`Layers`](crate::grid::Layers). It
/// gives [`Cells`](crate::grid::Cells) or [`Steps`](crate::grid::Steps). It is compiled for one
/// cell and for each width of register, and run many times, so it must do the same each time.
///
/// ```
/// use spinney::prelude::*;
///
/// fn fall(mut grains: Masks) -> Result {
///     grains.propose(rule!(|near| Steps::towards(Direction::South, !near.agents().at(0, 1))))
/// }
/// # let registry = models::builtin().extend("elves", |plan| _ = plan.replace("propose", fall));
/// # spinney::run(&Scenario::open(&registry, "elves", &["rounds=2"])?)?;
/// # Ok::<(), Error>(())
/// ```
#[macro_export]
macro_rules! rule {
    (|$near:pat_param| $body:expr) => {
        $crate::grid::Readings::new(
            #[inline(always)]
            |$near| $body,
            #[inline(always)]
            |$near| $body,
            #[inline(always)]
            |$near| $body,
            #[inline(always)]
            |$near| $body,
            #[inline(always)]
            |$near| $body,
        )
    };
}

cfg_select! {
    target_arch = "x86_64" => {
        use fearless_simd::{Avx2, Avx512, Sse2 as Baseline};

        fn baseline() -> Option<Baseline> {
            fearless_simd::Level::baseline().as_sse2()
        }
    }
    target_arch = "aarch64" => {
        use fearless_simd::{Neon as Avx2, Neon as Avx512, Neon as Baseline};

        fn baseline() -> Option<Baseline> {
            fearless_simd::Level::baseline().as_neon()
        }
    }
    _ => {
        use fearless_simd::{Fallback as Avx2, Fallback as Avx512, Fallback as Baseline};

        fn baseline() -> Option<Baseline> {
            Some(Baseline::new())
        }
    }
}

/// What [`rule!`](crate::rule) makes: a closure cannot be generic, so it holds five copies.
pub struct Readings<P, O, B, M, L> {
    probe: P,
    one_cell: O,
    baseline: B,
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code, reason = "only x86-64 has it"))]
    avx2: M,
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code, reason = "only x86-64 has it"))]
    avx512: L,
}

impl<P, O, B, M, L> Readings<P, O, B, M, L> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn new<'a, PA, OA, BA, MA, LA>(
        probe: P,
        one_cell: O,
        baseline: B,
        avx2: M,
        avx512: L,
    ) -> Self
    where
        P: for<'r> Fn(Near<'r, 'a, Probe>) -> PA,
        O: for<'r> Fn(Near<'r, 'a, OneCell>) -> OA,
        B: for<'r> Fn(Near<'r, 'a, Wide<Baseline>>) -> BA,
        M: for<'r> Fn(Near<'r, 'a, Wide<Avx2>>) -> MA,
        L: for<'r> Fn(Near<'r, 'a, Wide<Avx512>>) -> LA,
    {
        Self { probe, one_cell, baseline, avx2, avx512 }
    }
}

/// The ways to run a rule that borrows bitboards for `'a`.
pub trait MaskRule<'a>: Sync {
    /// Learns what the rule reads. `is_first_time` is false if it has been run already in this round.
    fn probe(&self, chance: &'a Chance, is_first_time: bool) -> Probed<'a>;

    /// Hashes the rule. Returns `None` if it draws, or reads anything but the board and stripes.
    fn signature(&self) -> Option<RuleSignature>;

    /// The step from one cell. North stands for yes in a rule that gives plain cells.
    fn at(&self, cell: IVec2, probed: &Probed, inputs: &[Input]) -> Option<Direction>;

    fn run(&self, job: &Job, span: Span) -> Found;
}

impl<'a, P, O, B, M, L, PA, OA, BA, MA, LA> MaskRule<'a> for Readings<P, O, B, M, L>
where
    P: for<'r> Fn(Near<'r, 'a, Probe>) -> PA + Sync,
    O: for<'r> Fn(Near<'r, 'a, OneCell>) -> OA + Sync,
    B: for<'r> Fn(Near<'r, 'a, Wide<Baseline>>) -> BA + Sync,
    M: for<'r> Fn(Near<'r, 'a, Wide<Avx2>>) -> MA + Sync,
    L: for<'r> Fn(Near<'r, 'a, Wide<Avx512>>) -> LA + Sync,
    PA: Answer<Probe>,
    OA: Answer<OneCell>,
    BA: Answer<Wide<Baseline>>,
    MA: Answer<Wide<Avx2>>,
    LA: Answer<Wide<Avx512>>,
{
    fn probe(&self, chance: &'a Chance, is_first_time: bool) -> Probed<'a> {
        let requests = Requests::new(chance, is_first_time);
        let answer = (self.probe)(Near(&requests)).steps();
        requests.finish(answer, PA::IS_STEPS, chance)
    }

    #[inline(always)]
    fn signature(&self) -> Option<RuleSignature> {
        let requests = Requests::for_a_signature();
        let answer = (self.probe)(Near(&requests)).steps();
        requests.signature(answer)
    }

    fn at(&self, cell: IVec2, probed: &Probed, inputs: &[Input]) -> Option<Direction> {
        (self.one_cell)(Near(&CellVisit::new(cell, inputs, &probed.keeps))).steps().way()
    }

    #[inline]
    fn run(&self, job: &Job, span: Span) -> Found {
        macro_rules! with {
            ($simd:ident, $rule:expr) => {
                $simd.vectorize(
                    #[inline(always)]
                    move || wide::run($simd, job, span, $rule),
                )
            };
        }
        match job.backend.0 {
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512(simd) => with!(simd, &self.avx512),
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2(simd) => with!(simd, &self.avx2),
            Instructions::Portable | Instructions::OneCell => {
                let simd = baseline().expect("every CPU of a target has its baseline");
                with!(simd, &self.baseline)
            }
        }
    }
}

/// A rule with all that it reads.
#[derive(Clone, Copy)]
pub(crate) struct BoundRule<'r, 'a> {
    pub rule: &'r dyn MaskRule<'a>,
    pub probed: &'r Probed<'a>,
    pub inputs: &'r [Input<'r>],
    /// A bitboard with the edges and the frame to work in.
    pub like: &'r Bitboard,
    pub backend: Backend,
}

/// A [`rule!`](crate::rule) that gives [`Cells`](super::Cells).
#[diagnostic::on_unimplemented(message = "this needs a `rule!` that gives cells, not `Steps`")]
pub trait CellRule<'a>: MaskRule<'a> {}

/// A [`rule!`](crate::rule) that gives [`Steps`].
#[diagnostic::on_unimplemented(message = "this needs a `rule!` that gives `Steps`")]
pub trait StepRule<'a>: MaskRule<'a> {}

impl<'a, P, O, B, M, L> CellRule<'a> for Readings<P, O, B, M, L>
where
    Self: MaskRule<'a>,
    P: for<'r> Fn(Near<'r, 'a, Probe>) -> Probe,
{
}

impl<'a, P, O, B, M, L> StepRule<'a> for Readings<P, O, B, M, L>
where
    Self: MaskRule<'a>,
    P: for<'r> Fn(Near<'r, 'a, Probe>) -> Steps<Probe>,
{
}
