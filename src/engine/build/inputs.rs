//! How a plan reads the files that its parameters name.

use std::sync::Arc;

use crate::base::Error;
use crate::engine::Plan;
use crate::input::{Form, InputPath, Text};

/// # Inputs
impl Plan {
    /// Reads the file that the parameter `name` gives, through gzip if need be. It is in the encoding
    /// that a byte-order mark or the path's `encoding` names, or else in UTF-8.
    pub fn read(&self, name: &str, path: &InputPath) -> Result<Text, Error> {
        self.read_as(name, path, Form::Text)
    }

    /// Reads a file like [`read`](Self::read), for a model with a parameter `encoding`. That holds unless
    /// the path has its own. It may be any label of the WHATWG's, such as `iso-8859-2` or `shift_jis`.
    pub fn read_encoded(
        &self,
        name: &str,
        path: &InputPath,
        encoding: Option<&str>,
    ) -> Result<Text, Error> {
        let mut path = path.clone();
        path.keys.encoding = path.keys.encoding.or(encoding.map(str::to_owned));
        self.read(name, &path)
    }

    /// A file's bytes as they are, for a format that is not text.
    pub(crate) fn read_bytes(&self, name: &str, path: &InputPath) -> Result<Arc<Vec<u8>>, Error> {
        self.inputs.bytes(&path.path).map_err(|error| error.about(format!("params.{name}")))
    }

    pub(crate) fn read_as(&self, name: &str, path: &InputPath, form: Form) -> Result<Text, Error> {
        self.inputs.open(name, path, form).map_err(|error| match error.place() {
            Some(_) => error,
            None => error.about(format!("params.{name}")),
        })
    }
}
