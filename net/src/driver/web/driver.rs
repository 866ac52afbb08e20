//! The game's side of the task that runs a room in a page.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::task::Context;
use std::time::Duration;

use futures::task::AtomicWaker;

use super::contacts::Contacts;
use crate::driver::Driver;
use crate::driver::interface::wall_time;
use crate::driver::locked::lock;
use crate::driver::nostr::{Friend, Health};
use crate::find::address::is_public;
use crate::find::servers::Servers;
use crate::proto::{Input, Instant, Peer};
use crate::{Audience, Check, Config, Identity, Invite, Reach, Verdict};

/// How long nobody may answer before the player is told.
const PATIENCE: Duration = Duration::from_secs(5);

/// The same for a friend who is called at the relays, where each listener has its turn.
const PATIENCE_AT_RELAYS: Duration = Duration::from_secs(12);

const LEAK_GUARD: [&str; 2] = [
    "this browser keeps the game off the network",
    "switch off its WebRTC leak guard for this page, which a VPN or a privacy extension may have \
     set; or try another browser",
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

pub(super) struct WebDriver {
    config: Config,
    peer: Mutex<Peer>,
    started: web_time::Instant,
    pump: AtomicWaker,
    /// With the last time at which all was well.
    status: Mutex<(Status, Instant)>,
    is_running: AtomicBool,
}

impl WebDriver {
    pub fn new(config: Config, identity: Identity) -> Self {
        let incarnation = wall_time().millis();
        Self {
            peer: Mutex::new(Peer::new(&config, identity, incarnation, rand::random())),
            config,
            started: web_time::Instant::now(),
            pump: AtomicWaker::new(),
            status: Mutex::default(),
            is_running: AtomicBool::new(true),
        }
    }

    pub fn input(&self, input: Input<'_>) {
        self.peer().handle(self.now(), input);
    }

    pub fn wake_on_notify(&self, cx: &Context<'_>) {
        self.pump.register(cx.waker());
    }

    pub fn set_status(&self, status: Status) {
        let (old, well_at) = &mut *lock(&self.status);
        if status.has_player || status.has_node && !status.is_listed {
            *well_at = self.now();
        }
        *old = status;
    }

    /// The page is going, so there is no time to wait for messages to arrive.
    pub fn leave_at_once(&self) {
        self.peer().leave_at_once(self.now());
        self.notify();
    }

    pub fn on_stopped(&self) {
        self.is_running.store(false, Ordering::Relaxed);
    }

    /// The checks of a page that meets through relays, and who can use the room's code.
    fn reach_by_relays(&self, status: &Status, relays: &Health) -> (Vec<Check>, Audience) {
        let place = |verdict, finding: &str| {
            Check::new("Meeting place", verdict, finding).detail(format!("{finding} ({relays})"))
        };
        let (place, audience) = match relays {
            Health::Trying => (place(Verdict::Trying, "listing this room on the internet"), Audience::Finding),
            Health::Works(_) => (place(Verdict::Works, "this room can be found on the internet"), Audience::MostHomes),
            Health::Down(_) => (
                place(Verdict::Fails, "the internet's list of rooms does not answer")
                    .advise("check that you are online and that this device's clock is right, or try another network"),
                Audience::ThroughOthers,
            ),
        };
        let friends = |verdict, finding: &str| Check::new("Friends elsewhere", verdict, finding);
        let is_expecting =
            !self.config.is_host && !status.has_had_player && place.verdict == Verdict::Works;
        let friends = match status.friend {
            Some(_) if status.lacks_udp => {
                Some(friends(Verdict::Fails, LEAK_GUARD[0]).advise(LEAK_GUARD[1]))
            }
            Some(Friend::Linking) => Some(friends(Verdict::Trying, "calling them")),
            Some(Friend::Unreachable) => Some(
                friends(
                    Verdict::Fails,
                    "you and someone in another home can't get through to each other: unless they \
                     have left, one of your routers is too strict",
                )
                .advise(
                    "try Wi-Fi in place of mobile data, and switch off any VPN. Or have a friend \
                     join with the program, from a home that has UPnP turned on",
                ),
            ),
            None if !is_expecting => None,
            None if self.now() - Instant::START < PATIENCE_AT_RELAYS => {
                Some(friends(Verdict::Trying, "looking for them"))
            }
            None => Some(
                friends(Verdict::Fails, "nobody else is in the room that has this code")
                    .advise("check that your friend is still in it, and online"),
            ),
        };
        ([place].into_iter().chain(friends).collect(), audience)
    }

    fn check(status: &Status, is_overdue: bool) -> Check {
        let fails =
            |finding, advice| Check::new("Connection", Verdict::Fails, finding).advise(advice);
        let new = |verdict, finding| Check::new("Connection", verdict, finding);
        match (status.has_player, status.has_node) {
            (true, _) => new(Verdict::Works, "we are linked to other players"),
            (_, true) if !status.is_listed => {
                new(Verdict::Works, "nobody else is in this room yet")
            }
            _ if status.players.is_empty() && status.nodes.is_empty() => fails(
                "this page knows of nobody that a browser can reach",
                "ask a friend for the link to their room, and open that",
            ),
            _ if !is_overdue => new(Verdict::Trying, "calling the others"),
            _ if status.lacks_udp => fails(LEAK_GUARD[0], LEAK_GUARD[1]),
            (_, true) => fails(
                "others are in this room, but none of them lets us in or can be reached",
                "check the secret; or try another network, such as Wi-Fi in place of mobile data",
            ),
            _ => fails(
                "nobody answers",
                "check that you are on the same Wi-Fi as your friend, and that their game is \
                 still open; or ask for a new link",
            ),
        }
    }
}

impl Driver for WebDriver {
    fn peer(&self) -> MutexGuard<'_, Peer> {
        lock(&self.peer)
    }

    fn now(&self) -> Instant {
        Instant::START + self.started.elapsed()
    }

    fn notify(&self) {
        self.pump.wake();
    }

    fn invite(&self) -> Option<Invite> {
        let secret = self.peer().secret();
        let (Status { players, nodes, .. }, _) = &*lock(&self.status);
        let addresses =
            |all: &Contacts| all.iter().flat_map(|(&id, it)| it.addresses(id)).collect();
        let invite = Invite::new(&self.config.room, secret, addresses(players), addresses(nodes));
        let certificates = players.iter().chain(nodes).map(|(&id, it)| (id, it.certificate));
        Some(invite.with_certificates(certificates.collect()))
    }

    fn servers(&self) -> Option<&Servers> {
        self.config.servers_in_use()
    }

    fn reach(&self) -> Option<Reach> {
        let (status, well_at) = &*lock(&self.status);
        let mut sockets =
            status.players.values().chain(status.nodes.values()).flat_map(|it| &it.sockets);
        let is_public = sockets.any(|at| is_public(at.ip()));
        let invite = if is_public { Audience::MostHomes } else { Audience::ThisNetwork };
        let (mut checks, code) = match &status.relays {
            Some(relays) => self.reach_by_relays(status, relays),
            None => (Vec::new(), Audience::ThroughOthers),
        };
        if status.relays.is_none() || !status.nodes.is_empty() {
            checks.push(Self::check(status, self.now() - *well_at > PATIENCE));
        }
        Some(Reach { checks, invite, code })
    }

    fn is_running(&self) -> bool {
        self.is_running.load(Ordering::Relaxed)
    }
}
