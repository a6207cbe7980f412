//! Loops over planes, a SIMD register of cells at a time.
//!
//! `pass.rs` has the loop, and `each_way.rs` unrolls its body over the four directions.

mod each_way;
mod pass;

pub(super) use self::each_way::each_way;
pub(super) use self::pass::{
    At, FarRows, Findings, Found, Pass, ReadRows, Reader, Register, Span, Writer, any_cell,
    no_cells,
};
pub(super) use crate::engine::on_backend;
