//! Numbers as they are shown to a reader.

/// A number to `digits` significant digits, with no trailing zeros.
pub(crate) fn number(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    match value.abs() {
        size if size != 0.0 && !(1e-5..1e16).contains(&size) => format!("{rounded:e}"),
        size if size >= 10f64.powi(digits as i32) => format!("{value:.0}"),
        _ => rounded.to_string(),
    }
}
