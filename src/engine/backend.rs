//! Which instructions the kernels use.

use bevy_ecs::prelude::*;

/// The instruction set that the bit kernels use. Results do not depend on it.
#[derive(Resource, Clone, Copy, Debug)]
pub struct Backend(Option<Wide>);

/// Proof that the CPU has AVX2. Other architectures never hold one, so any token will do there.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
type Wide = fearless_simd::Avx2;
#[cfg(target_arch = "aarch64")]
type Wide = fearless_simd::Neon;
#[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
type Wide = fearless_simd::Fallback;

impl Backend {
    /// AVX2 where this CPU has it, and the portable kernels elsewhere.
    pub fn best() -> Self {
        cfg_select! {
            any(target_arch = "x86", target_arch = "x86_64") => { Self(fearless_simd::Level::new().as_avx2()) }
            _ => { Self::portable() }
        }
    }

    /// Only instructions that every CPU of the build's target has.
    pub fn portable() -> Self {
        Self(None)
    }

    /// `"avx2"` or `"portable"`.
    pub fn name(self) -> &'static str {
        if self.0.is_some() { "avx2" } else { "portable" }
    }

    #[inline]
    pub(crate) fn avx2(self) -> Option<Wide> {
        self.0
    }
}
