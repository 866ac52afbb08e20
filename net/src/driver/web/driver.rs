//! The game's side of the task that runs a room in a page.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::task::Context;

use futures::task::AtomicWaker;

use super::contacts::Contacts;
use super::status::Status;
use crate::driver::Driver;
use crate::driver::interface::wall_time;
use crate::driver::locked::lock;
use crate::find::servers::Servers;
use crate::proto::{Input, Instant, Peer};
use crate::{Config, Identity, Invite, Reach};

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
        let now = self.now();
        Some(status.reach(self.config.is_host, now, now - *well_at))
    }

    fn is_running(&self) -> bool {
        self.is_running.load(Ordering::Relaxed)
    }
}
