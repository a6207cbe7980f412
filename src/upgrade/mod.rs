//! Converts stored work to today's form as it is opened. Nothing else knows what a release wrote.
//!
//! | Release | Checkpoint | `sweep.json` | Its readers are of |
//! |---|---|---|---|
//! | 927a2d4 | 1 | 1 | [`Edition::First`] |
//! | a638314 | 1, with `has_later_readers` | 1 or 2, with `revision` 2 | [`Edition::Second`] |
//! | Today | 2 | 3 | |
//!
//! Work must go on with its inputs as they were read when it was begun, rightly or not. So it keeps the
//! edition of those readers, and `inputs.rs` restates each file for today's.

mod inputs;
mod word_lists;

use std::sync::Arc;

use serde_json::{Value, json};

use crate::input::Converter;

/// The formats that are written.
pub(crate) const CHECKPOINT_FORMAT: u32 = 2;
pub(crate) const SWEEP_FORMAT: u64 = 3;

#[derive(Clone, Copy, PartialEq)]
enum Edition {
    First = 1,
    Second = 2,
}

/// The converter for the edition that stored work names, if it names one.
pub(crate) fn converter(edition: Option<u32>) -> Option<Arc<dyn Converter>> {
    Some(Arc::new(if edition? == Edition::First as u32 { Edition::First } else { Edition::Second }))
}

/// Converts the JSON at the start of a checkpoint.
pub(crate) fn checkpoint(format: u32, about: &mut Value) {
    let Some(about) = about.as_object_mut().filter(|_| format < 2) else { return };
    let is_later = about.shift_remove("has_later_readers") == Some(true.into());
    about.insert(
        "edition".into(),
        json!(if is_later { Edition::Second } else { Edition::First } as u32),
    );
    // A checkpoint that does not list the files that it wrote may replace them all, as while it is
    // writing them.
    if about.get("replaceable").is_none_or(Value::is_null) {
        about.insert("replaceable".into(), json!([]));
        about.insert("is_writing_outputs".into(), json!(true));
    }
    let hidden = about.shift_remove("hidden_state").unwrap_or_default();
    about.insert("hidden_state".into(), hidden[0].clone());
    about.entry("is_writing_outputs").or_insert(json!(false));
    about.entry("digests").or_insert(json!([]));
}

/// Converts a `sweep.json`.
pub(crate) fn sweep(manifest: &mut Value) {
    let Some(format) = manifest["format"].as_u64().filter(|&format| format < 3) else { return };
    let Some(manifest) = manifest.as_object_mut() else { return };
    let is_later =
        manifest.shift_remove("revision").and_then(|revision| revision.as_u64()) >= Some(2);
    manifest.insert("format".into(), json!(SWEEP_FORMAT));
    manifest.insert(
        "edition".into(),
        json!(if is_later { Edition::Second } else { Edition::First } as u32),
    );
    manifest.insert(
        "only_odds".into(),
        json!(format == 1 && manifest.get("exact") == Some(&json!(true))),
    );
    manifest.entry("defaults").or_insert(json!({}));
}
