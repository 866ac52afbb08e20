//! Why a command did not succeed: one line for the user, and an exit status for scripts.

use std::fmt;
use std::process::ExitCode;

use hobnob_net::{JoinError, plain_text};

/// An error may quote what the user gave, which can be of any length.
const MAX_CHARS: usize = 1000;

/// A command's error. Any other error becomes one, with exit status 1 unless it is a bad flag's.
#[derive(Debug)]
pub struct Failure {
    message: String,
    is_usage: bool,
}

impl Failure {
    /// Something failed: exit status 1.
    pub fn new(message: impl fmt::Display) -> Self {
        Self { message: plain_text(&message.to_string(), MAX_CHARS), is_usage: false }
    }

    /// The command line is wrong: exit status 2.
    pub fn usage(message: impl fmt::Display) -> Self {
        Self { is_usage: true, ..Self::new(message) }
    }

    /// Standard output is closed or full.
    pub fn unprinted(error: std::io::Error) -> Self {
        Self::new(format!("can't print the result: {error}"))
    }

    pub(super) fn exit_code(&self) -> ExitCode {
        ExitCode::from(if self.is_usage { 2 } else { 1 })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl<E: std::error::Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        match (&error as &dyn std::error::Error).downcast_ref() {
            Some(JoinError::BadAddress { .. } | JoinError::BadSecret) => Self::usage(error),
            _ => Self::new(error),
        }
    }
}
