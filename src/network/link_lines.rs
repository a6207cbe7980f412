//! Points to the lines of a file that give one link two weights.

use crate::base::Error;
use crate::input::Text;

/// Where the links of a file are, for an error that is found once the graph's direction is known.
pub(super) struct LinkLines {
    pub text: Text,
    /// The byte at which each link starts.
    pub starts: Vec<u32>,
}

impl LinkLines {
    /// The error for two links, by their places in the list, that have the same ends and different weights.
    pub fn refuse_repeat(&self, [earlier, later]: [usize; 2]) -> Error {
        let line = |link: usize| {
            let rest = &self.text.as_str()[self.starts[link] as usize..];
            rest.split(['\n', '\r']).next().unwrap_or(rest)
        };
        let number = self.text.place(self.text.span_of(line(earlier))).line;
        let remedies = self.text.remedies(&[
            ("to add up the weights", "repeats = \"sum\""),
            ("to keep the last", "repeats = \"last\""),
            ("for no weights", "weight = false"),
            ("if each link leads one way", "directed = true"),
        ]);
        self.text
            .error_at(line(later), format!("line {number} has this link with another weight"))
            .help(remedies)
    }
}
