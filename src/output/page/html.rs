//! Users' text as HTML. Five replacements need no crate.

use std::fmt::Write;

use crate::base::plain;

/// Users' text as it must be written to stay text, in an element or an attribute.
pub(crate) fn escape(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in plain(text).chars() {
        match letter {
            '&' | '<' | '>' | '"' | '\'' => _ = write!(safe, "&#{};", u32::from(letter)),
            other => safe.push(other),
        }
    }
    safe
}
