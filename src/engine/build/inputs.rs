//! How a plan reads the files that its parameters name.

use std::sync::Arc;

use encoding_rs::Encoding;

use crate::base::Error;
use crate::engine::Plan;
use crate::input::{Declared, InputPath, Text};

/// # Inputs
impl Plan {
    /// Reads the file that the parameter `name` gives, as UTF-8, UTF-16 or Latin-1, and through gzip.
    pub fn read(&self, name: &str, path: &InputPath) -> Result<Text, Error> {
        self.inputs.text(&path.0).map_err(|error| error.about(format!("params.{name}")))
    }

    /// The same for a model with a parameter `encoding`, which may be any label of the WHATWG's, such
    /// as `iso-8859-2` or `shift_jis`.
    pub fn read_encoded(
        &self,
        name: &str,
        path: &InputPath,
        encoding: Option<&str>,
    ) -> Result<Text, Error> {
        let known = |label: &str| {
            Encoding::for_label_no_replacement(label.as_bytes()).map(Declared::As).ok_or_else(|| {
                Error::param("encoding", format!("there is no encoding `{label}`"))
                    .help("set `encoding` to one such as `utf-8`, `iso-8859-2`, `windows-1251` or `shift_jis`")
            })
        };
        let text = self.inputs.text_in(&path.0, encoding.map_or(Ok(Declared::Unset), known)?);
        text.map_err(|error| error.about(format!("params.{name}")))
    }

    /// A file's bytes as they are, for a format that is not text.
    pub fn read_bytes(&self, name: &str, path: &InputPath) -> Result<Arc<Vec<u8>>, Error> {
        self.inputs.bytes(&path.0).map_err(|error| error.about(format!("params.{name}")))
    }
}
