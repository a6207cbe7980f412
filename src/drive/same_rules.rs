//! Tells whether stored work came from the rules that are at hand.

use crate::base::Error;

pub(super) fn mismatch(stored: &str, reason: &str) -> Error {
    Error::input(format!("{stored} comes from a different set of rules: {reason}"))
        .help("go on with the program that wrote it, and its models")
}

/// The error for stored work that gave something else when it was run again.
pub(super) fn edited(stored: &str, reason: &str) -> Error {
    mismatch(stored, reason).help(
        "undo the edit, or start afresh under another name; `--trust` keeps the earlier work as it \
         is. If there was no edit, `spinney conform` finds what varies",
    )
}

/// Compares two lists from `Simulation::describe_rules`.
pub(super) fn compare(stored: &str, theirs: &[String], ours: &[String]) -> Result<(), Error> {
    let lacking =
        |one: &[String], other: &[String]| one.iter().find(|line| !other.contains(line)).cloned();
    let reason = match (lacking(theirs, ours), lacking(ours, theirs)) {
        _ if theirs == ours => return Ok(()),
        (Some(line), _) => format!("it has {line}, and this program does not"),
        (_, Some(line)) => format!("this program has {line}, and it does not"),
        _ => "its systems or its state are in another order".to_owned(),
    };
    Err(mismatch(stored, &reason))
}
