//! How meeting without a node stands, in a player's words.

use std::net::SocketAddr;

use crate::driver::native::firewall::System;
use crate::driver::nostr::Health;
use crate::text::translate;
use crate::{Audience, Check, Verdict, msg, tr};

const FRIENDS: &str = msg!("Friends elsewhere");

const WHAT_TO_TRY: &str = msg!(
    "turn on UPnP in the router of either home. Or have a friend in a third \
    home join, who can pass your play along. On a phone's hotspot or a VPN, try without it"
);

/// What stands between us and the IPv4 internet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Router {
    /// It has opened a port for us.
    Mapped,
    None,
    /// It shows everyone the same port.
    Steady,
    /// It shows each destination another port.
    Strict,
}

/// Those whom the DHT lists or a relay has brought, and whom we have not met.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Friends {
    NoneWaiting,
    /// We came by a code, and nobody else is listed.
    Missing,
    Calling,
    Unreachable(Option<SocketAddr>),
    /// Unreachable too, and behind the same NAT as we are, which may not pass packets back in.
    AtOurAddress(SocketAddr),
}

pub(super) struct Standing {
    pub is_in_dht: bool,
    /// `None` if they are not used.
    pub relays: Option<Health>,
    /// Whether the DHT has had long enough.
    pub is_overdue: bool,
    pub router: Option<Router>,
    /// In IPv4, and in IPv6.
    pub seen_as: [Option<SocketAddr>; 2],
    pub friends: Friends,
}

impl Standing {
    fn is_listed(&self) -> bool {
        self.is_in_dht || matches!(self.relays, Some(Health::Works(_)))
    }

    pub fn audience(&self) -> Audience {
        match self.router {
            _ if !self.is_listed() && self.is_overdue => Audience::ThisNetwork,
            _ if !self.is_listed() => Audience::Finding,
            Some(Router::Mapped) => Audience::Anyone,
            Some(Router::None | Router::Steady) => Audience::MostHomes,
            Some(Router::Strict) | None => Audience::FewHomes,
        }
    }

    pub fn of_meeting_place(&self) -> Check {
        let check = |verdict, finding: &str| {
            let dht = if self.is_in_dht { tr!("has it") } else { tr!("has not answered") };
            let relays =
                self.relays.as_ref().map(|relays| format!("; {relays}")).unwrap_or_default();
            let details = tr!("{finding} (the BitTorrent DHT {dht}{relays})", finding, dht, relays);
            Check::new(msg!("Meeting place"), verdict, finding).detail(details)
        };
        if self.is_listed() {
            check(Verdict::Works, tr!("this room can be found on the internet"))
        } else if self.is_overdue {
            check(Verdict::Fails, tr!("the internet's list of rooms does not answer")).advise(tr!(
                "friends on this network can still join; for other homes, check that you are \
                 online and that this computer's clock is right, or use a rendezvous node"
            ))
        } else {
            check(Verdict::Trying, tr!("listing this room on the internet"))
        }
    }

    /// Browsers know no DHT.
    pub fn of_browsers(&self) -> Option<Check> {
        let down =
            self.relays.as_ref().filter(|it| matches!(it, Health::Down(_)) && self.is_in_dht)?;
        let finding = tr!("phones and browsers in other homes can't find you, though programs can");
        let check =
            Check::new(msg!("Relays"), Verdict::Off, finding).detail(format!("{finding} ({down})"));
        Some(check.advise(tr!("check that this computer's clock is right, or try another network")))
    }

    pub fn of_router(&self) -> Option<Check> {
        let seen_as = Vec::from_iter(self.seen_as.iter().flatten().map(ToString::to_string));
        seen_as.first().filter(|_| self.is_listed())?;
        let (verdict, finding) = match self.router {
            Some(Router::Mapped) => (Verdict::Works, tr!("it lets friends in")),
            Some(Router::None) => {
                (Verdict::Works, tr!("none is in the way, though a firewall may be"))
            }
            Some(Router::Steady) => {
                (Verdict::Works, tr!("it is the usual kind, which can meet most others"))
            }
            Some(Router::Strict) => (
                Verdict::Off,
                tr!(
                    "it is a strict one, so browsers and other strict ones meet you only through a third player"
                ),
            ),
            None => (Verdict::Off, tr!("we are listed for IPv6 alone, which not every home has")),
        };
        let details =
            tr!("{finding} (seen as {seen_as})", finding, seen_as = seen_as.join(" and "));
        let check = Check::new(msg!("Home router"), verdict, finding).detail(details);
        Some(if verdict == Verdict::Off { check.advise(translate(WHAT_TO_TRY)) } else { check })
    }

    pub fn of_friends(&self) -> Option<Check> {
        let check = |verdict, finding: &str| Check::new(FRIENDS, verdict, finding);
        Some(match self.friends {
            Friends::NoneWaiting => return None,
            Friends::Missing if !self.is_listed() => return None,
            Friends::Missing if self.is_overdue => {
                check(Verdict::Fails, tr!("nobody else is in the room that has this code"))
                    .advise(tr!("check that your friend is still in it, and online"))
            }
            Friends::Missing => check(Verdict::Trying, tr!("looking for them")),
            Friends::Calling => check(Verdict::Trying, tr!("calling them")),
            Friends::Unreachable(at) => {
                let (why, advice) = self.obstacle(System::OURS);
                let finding = tr!(
                    "someone in another home can't get through to you: unless they have left, {why}",
                    why
                );
                unanswered(&finding, at).advise(&advice)
            }
            Friends::AtOurAddress(at) => unanswered(
                tr!(
                    "nobody has got through, though someone is listed at your own internet address"
                ),
                Some(at),
            )
            .advise(tr!(
                "that may be you, from an earlier visit; if it is a friend who shares your \
                 provider or your building, have someone in a third home join too"
            )),
        })
    }

    fn obstacle(&self, system: System) -> (&'static str, String) {
        match self.router {
            // Any router lets its players dial an open port.
            Some(Router::Mapped | Router::None) => (
                tr!("a firewall at this end is in the way"),
                system.way_through(tr!("this game's UDP port")),
            ),
            Some(Router::Strict) => {
                (tr!("the router in this home is too strict"), translate(WHAT_TO_TRY).into())
            }
            _ => (tr!("the router in their home is too strict"), translate(WHAT_TO_TRY).into()),
        }
    }
}

fn unanswered(finding: &str, at: Option<SocketAddr>) -> Check {
    let check = Check::new(FRIENDS, Verdict::Fails, finding);
    at.into_iter()
        .fold(check, |check, at| check.detail(tr!("{finding} (no answer from {at})", finding, at)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_friend_who_cant_get_in_is_put_down_to_what_can_be_in_the_way() {
        let at = "192.0.2.1:4000".parse().unwrap();
        let behind = |router| Standing {
            is_in_dht: true,
            relays: None,
            is_overdue: true,
            router: Some(router),
            seen_as: [None; 2],
            friends: Friends::Unreachable(Some(at)),
        };
        for (router, cause) in [
            (Router::Mapped, "a firewall at this end"),
            (Router::None, "a firewall at this end"),
            (Router::Steady, "the router in their home"),
            (Router::Strict, "the router in this home"),
        ] {
            let finding = behind(router).of_friends().unwrap().finding;
            assert!(finding.contains(&format!("unless they have left, {cause}")), "{finding}");
            assert!(!finding.contains("192.0.2.1"));
        }
        assert!(behind(Router::Mapped).obstacle(System::Windows).1.contains("Windows Firewall"));
    }
}
