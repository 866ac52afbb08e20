//! How meeting without a node stands, in a player's words.

use std::net::SocketAddr;

use crate::{Audience, Check, Verdict};

const WHAT_TO_TRY: &str = "turn on UPnP in the router of either home, or have a friend in a third \
    home join too, who can then pass your play along; on a phone's hotspot or a VPN, try without it";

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

/// Those whom the DHT lists, and whom we have not met.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Friends {
    NoneWaiting,
    /// We came by a code, and nobody else is listed.
    Missing,
    Calling,
    Unreachable(SocketAddr),
}

pub(super) struct Standing {
    pub is_listed: bool,
    /// Whether the DHT has had long enough.
    pub is_overdue: bool,
    pub router: Option<Router>,
    /// In IPv4, and in IPv6.
    pub seen_as: [Option<SocketAddr>; 2],
    pub friends: Friends,
}

impl Standing {
    pub fn audience(&self) -> Audience {
        match self.router {
            _ if !self.is_listed && self.is_overdue => Audience::ThisNetwork,
            _ if !self.is_listed => Audience::Finding,
            Some(Router::Mapped) => Audience::Anyone,
            Some(Router::None | Router::Steady) => Audience::MostHomes,
            Some(Router::Strict) | None => Audience::FewHomes,
        }
    }

    pub fn of_meeting_place(&self) -> Check {
        let check = |verdict, finding: &str| Check::new("Meeting place", verdict, finding);
        if self.is_listed {
            check(Verdict::Works, "this room is listed on the internet, in the BitTorrent DHT")
        } else if self.is_overdue {
            check(Verdict::Fails, "the internet's list of rooms does not answer").advise(
                "friends on this network can still join; for other homes, check that you are \
                 online, and on a network that blocks BitTorrent use a rendezvous node",
            )
        } else {
            check(Verdict::Trying, "listing this room on the internet")
        }
    }

    pub fn of_router(&self) -> Option<Check> {
        let seen_as = Vec::from_iter(self.seen_as.iter().flatten().map(ToString::to_string));
        seen_as.first().filter(|_| self.is_listed)?;
        let (verdict, finding) = match self.router {
            Some(Router::Mapped) => (Verdict::Works, "it lets friends in"),
            Some(Router::None) => (Verdict::Works, "none is in the way, though a firewall may be"),
            Some(Router::Steady) => {
                (Verdict::Works, "it is the usual kind, which can meet most others")
            }
            Some(Router::Strict) => {
                (Verdict::Off, "it is a strict one, which meets only homes that have an open port")
            }
            None => (Verdict::Off, "we are listed for IPv6 alone, which not every home has"),
        };
        let details = format!("{finding} (seen as {})", seen_as.join(" and "));
        let check = Check::new("Home router", verdict, finding).detail(details);
        Some(if verdict == Verdict::Off { check.advise(WHAT_TO_TRY) } else { check })
    }

    pub fn of_friends(&self) -> Option<Check> {
        let check = |verdict, finding: &str| Check::new("Friends elsewhere", verdict, finding);
        Some(match self.friends {
            Friends::NoneWaiting => return None,
            Friends::Missing if !self.is_listed => return None,
            Friends::Missing if self.is_overdue => {
                check(Verdict::Fails, "nobody else is in the room that has this code")
                    .advise("check that your friend is still in it, and online")
            }
            Friends::Missing => check(Verdict::Trying, "looking for them"),
            Friends::Calling => check(Verdict::Trying, "calling them"),
            Friends::Unreachable(at) => {
                let why = match self.router {
                    Some(Router::Strict) => "the router in this home is too strict",
                    _ => "unless they have left, the router in their home is too strict",
                };
                let finding = format!("someone in another home can't get through to you: {why}");
                let details = format!("{finding} (no answer from {at})");
                check(Verdict::Fails, &finding).detail(details).advise(WHAT_TO_TRY)
            }
        })
    }
}
