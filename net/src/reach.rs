//! Which ways of meeting others work, in a player's words, and what to try for the rest.

use std::fmt;

/// The state of each way of meeting others, from [`Room::reach`](crate::Room::reach).
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reach {
    /// From this machine outwards.
    pub checks: Vec<Check>,
}

impl Reach {
    /// The checks that fail.
    pub fn failures(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.verdict == Verdict::Fails)
    }
}

/// One way of meeting others. Its `Display` is one line for the player.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Check {
    /// What was checked, such as "Relay".
    pub subject: String,
    /// How it stands.
    pub verdict: Verdict,
    /// What was found.
    pub finding: String,
    /// What to try.
    pub advice: Option<String>,
}

/// How a [`Check`] stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// All is well.
    Works,
    /// It is too early to say.
    Trying,
    /// It does not work. We keep trying.
    Fails,
    /// It is not in use.
    Off,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.subject, self.finding)?;
        self.advice.iter().try_for_each(|advice| write!(f, "; {advice}"))
    }
}

impl Check {
    pub(crate) fn new(subject: &str, verdict: Verdict, finding: impl Into<String>) -> Self {
        Self { subject: subject.to_owned(), verdict, finding: finding.into(), advice: None }
    }

    pub(crate) fn advise(self, advice: &str) -> Self {
        Self { advice: Some(advice.to_owned()), ..self }
    }
}
