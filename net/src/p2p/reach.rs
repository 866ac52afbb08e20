//! Which ways of meeting others work, in a player's words, and what to try for the rest.

use std::fmt;

use tokio::time::Instant;

use super::address::Socket;
use super::contact::{Contact, Trouble};

/// How many of our IP addresses are named.
const MAX_NAMED_IPS: usize = 4;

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
    pub(super) fn new(subject: &str, verdict: Verdict, finding: impl Into<String>) -> Self {
        Self { subject: subject.to_owned(), verdict, finding: finding.into(), advice: None }
    }

    pub(super) fn advise(self, advice: &str) -> Self {
        Self { advice: Some(advice.to_owned()), ..self }
    }

    /// `closed` is a socket that we have lost.
    pub(super) fn of_interfaces(sockets: &[Socket], closed: Option<Socket>) -> Self {
        const SUBJECT: &str = "Network interfaces";
        let outward = sockets.iter().map(|socket| socket.at.ip()).filter(|ip| !ip.is_loopback());
        let mut ips: Vec<String> = outward.map(|ip| ip.to_string()).collect();
        ips.dedup();
        ips.truncate(MAX_NAMED_IPS);
        if let Some(socket) = closed {
            Self::new(SUBJECT, Verdict::Fails, format!("the system closed {socket}"))
                .advise("if it does not open again in a moment, leave the room and join it again")
        } else if sockets.is_empty() {
            Self::new(SUBJECT, Verdict::Fails, "none is up").advise("connect to a network")
        } else if ips.is_empty() {
            Self::new(SUBJECT, Verdict::Off, "only players on this machine can reach us")
                .advise("to meet others, connect to a network and listen on it")
        } else {
            Self::new(SUBJECT, Verdict::Works, format!("listening on {}", ips.join(", ")))
        }
    }

    pub(super) fn of_player(contact: &Contact, now: Instant) -> Self {
        let no_answer = "check that they are still playing and ask for a new invite; \
            between homes, you both need a rendezvous node";
        let wrong_kind = "if it is a rendezvous node, give it as one";
        if contact.trouble(now) == Some(Trouble::Gone) {
            return Self::new(
                "Player",
                Verdict::Off,
                format!("{} was reached, and no longer answers", contact.id),
            );
        }
        Self::of_contact("Player", contact, now, no_answer, wrong_kind)
    }

    pub(super) fn of_node(contact: &Contact, now: Instant) -> Self {
        let no_answer = "check the address, that the node is running, and that its firewall lets \
            the port through";
        let wrong_kind = "if it is a player, give it as a peer";
        Self::of_contact("Rendezvous node", contact, now, no_answer, wrong_kind)
    }

    fn of_contact(
        kind: &str,
        contact: &Contact,
        now: Instant,
        no_answer: &str,
        wrong_kind: &str,
    ) -> Self {
        let at = contact.given.first().map(ToString::to_string).unwrap_or_default();
        let fails = |finding: String| Self::new(kind, Verdict::Fails, finding);
        match contact.trouble(now) {
            None if contact.is_reached() => {
                Self::new(kind, Verdict::Works, format!("reached {}", contact.place()))
            }
            None => Self::new(kind, Verdict::Trying, format!("calling {at}")),
            Some(Trouble::NoAnswer | Trouble::Gone) => {
                fails(format!("no answer from {at}")).advise(no_answer)
            }
            Some(Trouble::NoSuchName) => fails(format!("can't look up the name in {at}"))
                .advise("check its spelling, and that you are online"),
            Some(Trouble::WrongId(found)) => {
                fails(format!("wrong ID: {at} is {found}, not {}", contact.id))
                    .advise("it may have restarted with a new key, so ask for its address again")
            }
            Some(Trouble::WrongKind) => {
                fails(format!("{at} answers, but is not a {}", kind.to_lowercase()))
                    .advise(wrong_kind)
            }
        }
    }
}
