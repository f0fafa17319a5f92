use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a store's methods return.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The part of an error that is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// The record to change does not exist.
    NotFound,
    /// The id is taken.
    AlreadyExists,
    /// The write contradicts an earlier one.
    Conflict,
    /// The store refuses the input.
    Invalid,
    /// The store lacks the operation.
    Unsupported,
    /// The outcome is unknown.
    Unavailable,
    /// Anything else.
    Other,
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A failed operation. `?` turns any standard error into one of kind [`ErrorKind::Other`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Error {
    /// What went wrong, for the comparison.
    pub kind: ErrorKind,
    /// What went wrong, for the reader.
    #[serde(default)]
    pub message: String,
}

impl Error {
    /// An error of the given kind.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind, self.message)
    }
}

// This conversion is why `Error` cannot itself implement `std::error::Error`.
impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        let mut message = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| cause.source()) {
            let cause = cause.to_string();
            if !message.contains(&cause) {
                message = format!("{message}: {cause}");
            }
        }
        Self::new(ErrorKind::Other, message)
    }
}

impl From<Error> for Box<dyn std::error::Error> {
    fn from(error: Error) -> Self {
        error.to_string().into()
    }
}
