//! Compiles a kernel once for each set of instructions, and picks one as it runs.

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
