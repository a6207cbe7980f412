//! Which instructions the kernels use.

use bevy_ecs::prelude::*;

/// The instruction set that the bit kernels use. Results do not depend on it.
#[derive(Resource, Clone, Copy, Debug)]
pub struct Backend(pub(crate) Instructions);

/// A set of instructions, with the proof that this CPU has them.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Instructions {
    Portable,
    /// The portable instructions, with rules over masks run a cell at a time.
    OneCell,
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
}

impl Backend {
    /// Every back end that this CPU can run, the fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let wide = cfg_select! {
            target_arch = "x86_64" => {{
                let level = fearless_simd::Level::new();
                [level.as_avx512().map(Instructions::Avx512), level.as_avx2().map(Instructions::Avx2)]
            }}
            _ => { [None] }
        };
        wide.into_iter().flatten().chain([Instructions::Portable]).map(Self)
    }

    /// The fastest that this CPU can run.
    pub fn best() -> Self {
        Self::available().next().unwrap_or(Self::portable())
    }

    /// Only instructions that every CPU of the build's target has.
    pub fn portable() -> Self {
        Self(Instructions::Portable)
    }

    /// Rules over masks are run one cell at a time, over entities. It is slow, and is what the
    /// others are tested against.
    pub fn one_cell() -> Self {
        Self(Instructions::OneCell)
    }

    #[inline]
    pub(crate) fn is_one_cell(self) -> bool {
        matches!(self.0, Instructions::OneCell)
    }

    /// The instructions that suit code which is not written for vectors, if it has them.
    #[inline]
    pub(crate) fn wide(self) -> Option<Wide> {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2(simd) => Some(Wide(simd)),
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512(simd) => fearless_simd::Simd::level(simd).as_avx2().map(Wide),
            #[cfg(not(target_arch = "x86_64"))]
            Instructions::Portable => Some(Wide()),
            _ => None,
        }
    }

    /// `"avx512"`, `"avx2"`, `"portable"` or `"one-cell"`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Instructions::Portable => "portable",
            Instructions::OneCell => "one-cell",
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512(_) => "avx512",
        }
    }
}

/// On x86-64, the proof that the CPU has AVX2, POPCNT and BMI.
#[derive(Clone, Copy)]
pub(crate) struct Wide(#[cfg(target_arch = "x86_64")] fearless_simd::Avx2);

impl Wide {
    /// Runs `body` compiled for those instructions, as [`on_backend`] does.
    #[inline(always)]
    pub fn run<R>(self, body: impl FnOnce() -> R) -> R {
        cfg_select! {
            target_arch = "x86_64" => { fearless_simd::Simd::vectorize(self.0, body) }
            _ => { body() }
        }
    }
}

/// Runs `$body` compiled for the back end, with `$simd` as its token. All that it calls must be
/// `#[inline(always)]`, or it will be compiled without the back end's instructions.
macro_rules! on_backend {
    ($backend:expr, $simd:ident => $body:expr) => {
        {
            use $crate::engine::Instructions;
            // Moving the captures in lets the compiler keep them in registers.
            match $backend.0 {
                #[cfg(target_arch = "x86_64")]
                Instructions::Avx512($simd) => fearless_simd::Simd::vectorize($simd, #[inline(always)] move || $body),
                #[cfg(target_arch = "x86_64")]
                Instructions::Avx2($simd) => fearless_simd::Simd::vectorize($simd, #[inline(always)] move || $body),
                Instructions::Portable | Instructions::OneCell => fearless_simd::dispatch!(fearless_simd::Level::baseline(), $simd => $body),
            }
        }
    };
}
pub(crate) use on_backend;
