//! How meeting without a node stands, in a player's words.

use std::net::SocketAddr;

use crate::driver::native::firewall::System;
use crate::driver::nostr::Health;
use crate::{Audience, Check, Verdict};

const FRIENDS: &str = "Friends elsewhere";

const WHAT_TO_TRY: &str = "turn on UPnP in the router of either home. Or have a friend in a third \
    home join, who can pass your play along. On a phone's hotspot or a VPN, try without it";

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
            let dht = if self.is_in_dht { "has it" } else { "has not answered" };
            let relays =
                self.relays.as_ref().map(|relays| format!("; {relays}")).unwrap_or_default();
            let details = format!("{finding} (the BitTorrent DHT {dht}{relays})");
            Check::new("Meeting place", verdict, finding).detail(details)
        };
        if self.is_listed() {
            check(Verdict::Works, "this room can be found on the internet")
        } else if self.is_overdue {
            check(Verdict::Fails, "the internet's list of rooms does not answer").advise(
                "friends on this network can still join; for other homes, check that you are \
                 online and that this computer's clock is right, or use a rendezvous node",
            )
        } else {
            check(Verdict::Trying, "listing this room on the internet")
        }
    }

    /// Browsers know no DHT.
    pub fn of_browsers(&self) -> Option<Check> {
        let down =
            self.relays.as_ref().filter(|it| matches!(it, Health::Down(_)) && self.is_in_dht)?;
        let finding = "phones and browsers in other homes can't find you, though programs can";
        let check =
            Check::new("Relays", Verdict::Off, finding).detail(format!("{finding} ({down})"));
        Some(check.advise("check that this computer's clock is right, or try another network"))
    }

    pub fn of_router(&self) -> Option<Check> {
        let seen_as = Vec::from_iter(self.seen_as.iter().flatten().map(ToString::to_string));
        seen_as.first().filter(|_| self.is_listed())?;
        let (verdict, finding) = match self.router {
            Some(Router::Mapped) => (Verdict::Works, "it lets friends in"),
            Some(Router::None) => (Verdict::Works, "none is in the way, though a firewall may be"),
            Some(Router::Steady) => {
                (Verdict::Works, "it is the usual kind, which can meet most others")
            }
            Some(Router::Strict) => (
                Verdict::Off,
                "it is a strict one, so browsers and other strict ones meet you only through a third player",
            ),
            None => (Verdict::Off, "we are listed for IPv6 alone, which not every home has"),
        };
        let details = format!("{finding} (seen as {})", seen_as.join(" and "));
        let check = Check::new("Home router", verdict, finding).detail(details);
        Some(if verdict == Verdict::Off { check.advise(WHAT_TO_TRY) } else { check })
    }

    pub fn of_friends(&self) -> Option<Check> {
        let check = |verdict, finding: &str| Check::new(FRIENDS, verdict, finding);
        Some(match self.friends {
            Friends::NoneWaiting => return None,
            Friends::Missing if !self.is_listed() => return None,
            Friends::Missing if self.is_overdue => {
                check(Verdict::Fails, "nobody else is in the room that has this code")
                    .advise("check that your friend is still in it, and online")
            }
            Friends::Missing => check(Verdict::Trying, "looking for them"),
            Friends::Calling => check(Verdict::Trying, "calling them"),
            Friends::Unreachable(at) => {
                let (why, advice) = self.obstacle(System::OURS);
                let finding = format!(
                    "someone in another home can't get through to you: unless they have left, {why}"
                );
                unanswered(&finding, at).advise(&advice)
            }
            Friends::AtOurAddress(at) => unanswered(
                "nobody has got through, though someone is listed at your own internet address",
                Some(at),
            )
            .advise(
                "that may be you, from an earlier visit; if it is a friend who shares your \
                 provider or your building, have someone in a third home join too",
            ),
        })
    }

    fn obstacle(&self, system: System) -> (&'static str, String) {
        match self.router {
            // Any router lets its players dial an open port.
            Some(Router::Mapped | Router::None) => {
                ("a firewall at this end is in the way", system.way_through("this game's UDP port"))
            }
            Some(Router::Strict) => ("the router in this home is too strict", WHAT_TO_TRY.into()),
            _ => ("the router in their home is too strict", WHAT_TO_TRY.into()),
        }
    }
}

fn unanswered(finding: &str, at: Option<SocketAddr>) -> Check {
    let check = Check::new(FRIENDS, Verdict::Fails, finding);
    at.into_iter().fold(check, |check, at| check.detail(format!("{finding} (no answer from {at})")))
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
