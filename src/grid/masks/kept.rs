//! Passes over a small board, kept to be run again in later rounds.
//!
//! Finding a pass's planes and checking their bounds takes as long as the pass itself. What is kept
//! has the addresses of those planes, and so holds only until any plane is dropped.

#![expect(unsafe_code, reason = "a kernel is run again on planes that are known not to have moved")]

use std::mem::transmute;

use super::rule::{Job, MaskRule};
use crate::grid::simd::{Found, Span};
use crate::grid::{Direction, Plane};

/// The job of a rule that does not draw.
pub(crate) struct KeptJob {
    job: Job<'static>,
    span: Span,
    epoch: u64,
}

impl KeptJob {
    #[inline]
    pub fn new(job: &Job, span: Span) -> Self {
        // SAFETY: with no keeps, all that it borrows is planes, and `run` checks that those are there.
        let job = unsafe { transmute::<Job, Job<'static>>(Job { keeps: &[], ..*job }) };
        Self { job, span, epoch: Plane::epoch() }
    }

    #[inline(always)]
    pub fn holds(&self) -> bool {
        self.epoch == Plane::epoch()
    }

    /// Runs the job unless a plane has been dropped since it was kept, and says whether it ran.
    /// The caller must have the board and the planes to itself.
    #[inline(always)]
    pub fn run<'a>(&mut self, rule: &impl MaskRule<'a>, order: [Direction; 4]) -> bool {
        let holds = self.holds();
        if holds {
            self.job.order = order;
            rule.run(&self.job, self.span);
        }
        holds
    }
}

type Kernel<'a> = dyn Fn() -> Found + Send + Sync + 'a;

/// The passes of a resolve and a move.
#[derive(Default)]
pub(crate) struct KeptPasses {
    kernels: Vec<Box<Kernel<'static>>>,
    /// What [`Plane::epoch`] gave when the first kernel was added.
    epoch: u64,
}

impl KeptPasses {
    /// Keeps a kernel, which must borrow nothing but planes.
    pub fn add(&mut self, kernel: impl Fn() -> Found + Send + Sync) {
        if self.kernels.is_empty() {
            self.epoch = Plane::epoch();
        }
        let kernel: Box<Kernel> = Box::new(kernel);
        // SAFETY: `run` checks that those planes are still there.
        self.kernels.push(unsafe { transmute::<Box<Kernel>, Box<Kernel<'static>>>(kernel) });
    }

    /// How many agents have moved and whether any has reached the rim, if the passes could be run.
    /// The caller must have the board and the planes to itself.
    #[inline(always)]
    pub fn run(&self) -> Option<(u64, bool)> {
        let all = self.kernels.iter().map(|kernel| kernel());
        (self.epoch == Plane::epoch()).then(|| {
            all.fold((0, false), |(count, has_reached), found| {
                (count + found.count, has_reached | found.has_reached_the_rim)
            })
        })
    }
}
