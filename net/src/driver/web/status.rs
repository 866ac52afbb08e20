//! How a page's ways of meeting others stand, in a player's words.

use std::time::Duration;

use super::contacts::Contacts;
use crate::driver::nostr::{Friend, Health};
use crate::find::address::is_public;
use crate::proto::Instant;
use crate::text::translate;
use crate::{Audience, Check, Reach, Verdict, msg, tr};

/// How long nobody may answer before the player is told.
const PATIENCE: Duration = Duration::from_secs(5);

/// The same for a friend who is called at the relays, where each listener has its turn.
const PATIENCE_AT_RELAYS: Duration = Duration::from_secs(12);

const LEAK_GUARD: [&str; 2] = [
    msg!("this browser keeps the game off the network"),
    msg!(
        "switch off its WebRTC leak guard for this page, which a VPN or a privacy extension may have \
     set; or try another browser"
    ),
];

/// What the pump tells the game.
#[derive(Default)]
pub(super) struct Status {
    /// The native players that we have links to, or if there are none, those that we know of.
    pub players: Contacts,
    pub nodes: Contacts,
    pub has_player: bool,
    pub has_had_player: bool,
    pub has_node: bool,
    /// A node says that others are in the room.
    pub is_listed: bool,
    /// The browser lets WebRTC use no network.
    pub lacks_udp: bool,
    /// `None` if they are not used.
    pub relays: Option<Health>,
    pub friend: Option<Friend>,
}

impl Status {
    /// `unwell_for` is how long we have been without a player whom we should have reached.
    pub fn reach(&self, is_host: bool, now: Instant, unwell_for: Duration) -> Reach {
        let mut sockets =
            self.players.values().chain(self.nodes.values()).flat_map(|it| &it.sockets);
        let is_public = sockets.any(|at| is_public(at.ip()));
        let invite = if is_public { Audience::MostHomes } else { Audience::ThisNetwork };
        let (mut checks, code) = match &self.relays {
            Some(relays) => self.reach_by_relays(relays, is_host, now),
            None => (Vec::new(), Audience::ThroughOthers),
        };
        if self.relays.is_none() || !self.nodes.is_empty() {
            checks.push(self.check(unwell_for > PATIENCE));
        }
        Reach { checks, invite, code }
    }

    /// The checks of a page that meets through relays, and who can use the room's code.
    fn reach_by_relays(
        &self,
        relays: &Health,
        is_host: bool,
        now: Instant,
    ) -> (Vec<Check>, Audience) {
        let place = |verdict, finding: &str| {
            Check::new(msg!("Meeting place"), verdict, finding)
                .detail(format!("{finding} ({relays})"))
        };
        let (place, audience) = match relays {
            Health::Trying => (place(Verdict::Trying, tr!("listing this room on the internet")), Audience::Finding),
            Health::Works(_) => (place(Verdict::Works, tr!("this room can be found on the internet")), Audience::MostHomes),
            Health::Down(_) => (
                place(Verdict::Fails, tr!("the internet's list of rooms does not answer"))
                    .advise(tr!("check that you are online and that this device's clock is right, or try another network")),
                Audience::ThroughOthers,
            ),
        };
        let friends =
            |verdict, finding: &str| Check::new(msg!("Friends elsewhere"), verdict, finding);
        let is_expecting = !is_host && !self.has_had_player && place.verdict == Verdict::Works;
        let friends = match self.friend {
            Some(_) if self.lacks_udp => {
                Some(friends(Verdict::Fails, translate(LEAK_GUARD[0])).advise(translate(LEAK_GUARD[1])))
            }
            Some(Friend::Linking) => Some(friends(Verdict::Trying, tr!("calling them"))),
            Some(Friend::Unreachable) => Some(
                friends(
                    Verdict::Fails,
                    tr!("you and someone in another home can't get through to each other: unless they \
                     have left, one of your routers is too strict"),
                )
                .advise(
                    tr!("try Wi-Fi in place of mobile data, and switch off any VPN. Or have a friend \
                     join with the program, from a home that has UPnP turned on"),
                ),
            ),
            None if !is_expecting => None,
            None if now - Instant::START < PATIENCE_AT_RELAYS => {
                Some(friends(Verdict::Trying, tr!("looking for them")))
            }
            None => Some(
                friends(Verdict::Fails, tr!("nobody else is in the room that has this code"))
                    .advise(tr!("check that your friend is still in it, and online")),
            ),
        };
        ([place].into_iter().chain(friends).collect(), audience)
    }

    fn check(&self, is_overdue: bool) -> Check {
        let fails = |finding, advice| {
            Check::new(msg!("Connection"), Verdict::Fails, finding).advise(advice)
        };
        let new = |verdict, finding| Check::new(msg!("Connection"), verdict, finding);
        match (self.has_player, self.has_node) {
            (true, _) => new(Verdict::Works, tr!("we are linked to other players")),
            (_, true) if !self.is_listed => {
                new(Verdict::Works, tr!("nobody else is in this room yet"))
            }
            _ if self.players.is_empty() && self.nodes.is_empty() => fails(
                tr!("this page knows of nobody that a browser can reach"),
                tr!("ask a friend for the link to their room, and open that"),
            ),
            _ if !is_overdue => new(Verdict::Trying, tr!("calling the others")),
            _ if self.lacks_udp => fails(translate(LEAK_GUARD[0]), translate(LEAK_GUARD[1])),
            (_, true) => fails(
                tr!("others are in this room, but none of them lets us in or can be reached"),
                tr!(
                    "check the secret; or try another network, such as Wi-Fi in place of mobile data"
                ),
            ),
            _ => fails(
                tr!("nobody answers"),
                tr!("check that you are on the same Wi-Fi as your friend, and that their game is \
                 still open; or ask for a new link"),
            ),
        }
    }
}
