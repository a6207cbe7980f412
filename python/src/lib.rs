//! The native part of Spinney's Python package, and a way to make your own Rust models importable.
//!
//! ```ignore
//! #[pyo3::pymodule]
//! fn mine(module: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
//!     spinney_python::Exports::new(spinney::models::builtin().with::<Mine>()).add_to(module)
//! }
//! ```

// `drive/` runs scenarios for Python, `builder.rs` lets Python lay out a plan, and `call/` is what a
// Python system can do while it runs. Python's state lives in the types of `store.rs`, under the
// names of `layout.rs`.
mod builder;
mod call;
mod drive;
mod errors;
mod exports;
mod fields;
mod layout;
mod numbers;
mod plain;
mod store;

use pyo3::prelude::*;
use spinney::InputPath;
use spinney::models::dice::{Score, Seat, Square, Throw, Turn};
use spinney::prelude::schemars::generate::SchemaSettings;

pub use self::exports::Exports;
pub use self::numbers::Number;

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let path = settings.into_generator().subschema_for::<InputPath>();
    module.add("PATH_SCHEMA", path.to_value().to_string())?;
    let mut exports = Exports::new(spinney::models::builtin());
    for game in ["dice", "ladders"] {
        exports = exports
            .column(game, "seat", |seat: &Seat| seat.0, |seat, value| seat.0 = value)
            .column(game, "square", |square: &Square| square.0, |square, value| square.0 = value)
            .state(game, "turn", |turn: &Turn| turn.0.0, |turn, value| turn.0.0 = value);
    }
    exports
        .column("dice", "score", |score: &Score| score.0, |score, value| score.0 = value)
        .state("dice", "roll", |throw: &Throw| throw.sum, |throw, value| throw.sum = value)
        .state(
            "dice",
            "landing",
            |throw: &Throw| throw.landing,
            |throw, value| throw.landing = value,
        )
        .add_to(module)
}
