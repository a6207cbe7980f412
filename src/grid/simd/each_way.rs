//! Unrolls a kernel over the four directions.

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
