//! Tells from its text whether a cell is missing or is a number.

/// What spreadsheets, pandas and R write for a value that they lack.
const MISSING: [&str; 8] = ["", "-", "na", "n/a", "nan", "null", "none", "#n/a"];

pub(crate) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
        || (cell.starts_with('#') && cell.ends_with('!'))
}

/// Whether a cell looks like a number, a share or a date, in any spelling.
pub(crate) fn is_number(cell: &str) -> bool {
    cell.contains(|letter: char| letter.is_ascii_digit())
        && !cell.starts_with(['e', 'E'])
        && cell.chars().all(|letter| letter.is_ascii_digit() || ".,+-eE%_'".contains(letter))
}
