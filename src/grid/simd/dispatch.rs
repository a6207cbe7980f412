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

/// Repeats `$body` for each direction's number and step, so that both are constants in it.
macro_rules! each_way {
    ($way:ident, $step:ident => $body:expr) => {
        each_way!($way, $step => $body; 0 1 2 3)
    };
    ($way:ident, $step:ident => $body:expr; $($number:literal)*) => {
        $({
            let ($way, $step) = ($number, const { $crate::grid::Direction::ALL[$number].step() });
            $body
        })*
    };
}
pub(crate) use each_way;
