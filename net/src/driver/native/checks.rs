//! The checks on our own sockets, and on the players and nodes that the user named.

use tokio::time::Instant;

use super::contact::{Contact, Trouble};
use crate::find::address::Socket;
use crate::text::translate;
use crate::{Check, Verdict, msg, tr};

/// How many of our IP addresses are named.
const MAX_NAMED_IPS: usize = 4;

impl Check {
    /// `closed` is a socket that we have lost.
    pub(super) fn of_interfaces(sockets: &[Socket], closed: Option<Socket>) -> Self {
        const SUBJECT: &str = msg!("Network interfaces");
        let outward = sockets.iter().map(|socket| socket.at.ip()).filter(|ip| !ip.is_loopback());
        let mut ips: Vec<String> = outward.map(|ip| ip.to_string()).collect();
        ips.dedup();
        ips.truncate(MAX_NAMED_IPS);
        if let Some(socket) = closed {
            Self::new(SUBJECT, Verdict::Fails, tr!("the system closed {socket}", socket)).advise(
                tr!("if it does not open again in a moment, leave the room and join it again"),
            )
        } else if sockets.is_empty() {
            Self::new(SUBJECT, Verdict::Fails, tr!("none is up"))
                .advise(tr!("connect to a network"))
        } else if ips.is_empty() {
            Self::new(SUBJECT, Verdict::Off, tr!("only players on this machine can reach us"))
                .advise(tr!("to meet others, connect to a network and listen on it"))
        } else {
            Self::new(SUBJECT, Verdict::Works, tr!("listening on {ips}", ips = ips.join(", ")))
        }
    }

    pub(super) fn of_player(contact: &Contact, now: Instant) -> Self {
        let no_answer = tr!("check that they are still playing and ask for a new invite; \
            between homes, ask them to host a room and tell you its code");
        let wrong_kind = tr!("if it is a rendezvous node, give it as one");
        if contact.trouble(now) == Some(Trouble::Gone) {
            let finding = tr!("was reached, and no longer answers");
            return Self::new(msg!("Player"), Verdict::Off, finding)
                .detail(format!("{} {finding}", contact.id));
        }
        Self::of_contact(msg!("Player"), contact, now, no_answer, wrong_kind)
    }

    pub(super) fn of_node(contact: &Contact, now: Instant) -> Self {
        let no_answer =
            tr!("check the address, that the node is running, and that its firewall lets \
            the port through");
        let wrong_kind = tr!("if it is a player, give it as a peer");
        Self::of_contact(msg!("Rendezvous node"), contact, now, no_answer, wrong_kind)
    }

    fn of_contact(
        kind: &str,
        contact: &Contact,
        now: Instant,
        no_answer: &str,
        wrong_kind: &str,
    ) -> Self {
        let at = contact.given.first().map(ToString::to_string).unwrap_or_default();
        let who = translate(kind).to_lowercase();
        let check =
            |verdict, finding: String, details| Self::new(kind, verdict, finding).detail(details);
        let fails = |finding, details| check(Verdict::Fails, finding, details);
        match contact.trouble(now) {
            None if contact.is_reached() => check(
                Verdict::Works,
                tr!("reached").into(),
                tr!("reached {place}", place = contact.place()),
            ),
            None => check(Verdict::Trying, tr!("calling").into(), tr!("calling {at}", at)),
            Some(Trouble::NoAnswer | Trouble::Gone) => {
                fails(tr!("no answer from the {who}", who), tr!("no answer from {at}", at))
                    .advise(no_answer)
            }
            Some(Trouble::NoSuchName) => fails(
                tr!("can't look up the name in its address").into(),
                tr!("can't look up the name in {at}", at),
            )
            .advise(tr!("check its spelling, and that you are online")),
            Some(Trouble::WrongId(found)) => fails(
                tr!("wrong ID: someone else answers at its address").into(),
                tr!("wrong ID: {at} is {found}, not {contact}", at, found, contact = contact.id),
            )
            .advise(tr!("it may have restarted with a new key, so ask for its address again")),
            Some(Trouble::WrongKind) => fails(
                tr!("something answers, but is not a {who}", who),
                tr!("{at} answers, but is not a {who}", at, who),
            )
            .advise(wrong_kind),
        }
    }
}
