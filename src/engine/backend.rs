//! Which instructions the kernels use.

use bevy_ecs::prelude::*;
use fearless_simd::Level;

/// The instruction set that the bit kernels use. Results do not depend on it.
#[derive(Resource, Clone, Copy, Debug)]
pub struct Backend(pub(crate) Level);

impl Backend {
    /// AVX2 where this CPU has it, and the portable kernels elsewhere.
    pub fn best() -> Self {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        if let Some(avx2) = Level::new().as_avx2() {
            return Self(Level::Avx2(avx2));
        }
        Self::portable()
    }

    /// Only instructions that every CPU of the build's target has.
    pub fn portable() -> Self {
        Self(Level::baseline())
    }

    /// `"avx2"` or `"portable"`.
    pub fn name(self) -> &'static str {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        if self.0.as_avx2().is_some() {
            return "avx2";
        }
        "portable"
    }
}
