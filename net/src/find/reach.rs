//! Which ways of meeting others work, in a player's words, and what to try for the rest.

use std::fmt;

use crate::tr;

/// The state of each way of meeting others, from [`Room::reach`](crate::Room::reach).
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reach {
    /// From this machine outwards.
    pub checks: Vec<Check>,
    /// Who can use our [invite](crate::Room::invite).
    pub invite: Audience,
    /// Who can use the room's [code](crate::Room::code), if it has one.
    pub code: Audience,
}

/// Who can get in by an invite or a code, the fewest first. Its `Display` is a sentence for the player.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Audience {
    /// We are on no network.
    #[default]
    ThisMachine,
    /// Those on one of our own networks.
    ThisNetwork,
    /// Those on our networks. We don't list the room on the internet, but another member may.
    ThroughOthers,
    /// Those on our networks, and we don't know yet about the rest.
    Finding,
    /// Only homes that have an open port, or IPv6 as we do.
    FewHomes,
    /// Other homes, unless a strict router or firewall is in the way.
    MostHomes,
    /// We have an open port, or a relay.
    Anyone,
}

impl fmt::Display for Audience {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ThisMachine => tr!("It works only on this computer."),
            Self::ThisNetwork => tr!("It works only on this network, and not in other homes."),
            Self::ThroughOthers => {
                tr!("It works on this network. In other homes it works only while the host, or \
                 someone who came by the code, is here.")
            }
            Self::Finding => tr!("It works on this network. Still checking for other homes."),
            Self::FewHomes => tr!("It works on this network, but only in some other homes."),
            Self::MostHomes => tr!("It works on this network, and in most other homes."),
            Self::Anyone => tr!("It works on this network, and in other homes."),
        })
    }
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
    /// The finding again, with the addresses and IDs that it leaves out.
    pub details: Option<String>,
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
        write!(f, "{}: {}", self.subject, self.in_full())?;
        self.advice.iter().try_for_each(|advice| write!(f, "; {advice}"))
    }
}

impl Check {
    pub(crate) fn new(subject: &str, verdict: Verdict, finding: impl Into<String>) -> Self {
        let (subject, finding) = (subject.to_owned(), finding.into());
        Self { subject, verdict, finding, details: None, advice: None }
    }

    pub(crate) fn detail(self, details: String) -> Self {
        Self { details: Some(details), ..self }
    }

    pub(crate) fn in_full(&self) -> &str {
        self.details.as_ref().unwrap_or(&self.finding)
    }

    pub(crate) fn advise(self, advice: &str) -> Self {
        Self { advice: Some(advice.to_owned()), ..self }
    }
}
