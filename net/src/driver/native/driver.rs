//! Joining a room on libp2p, and the game's side of the thread that runs it.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use multiaddr::Multiaddr;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use super::contact::Contact;
use super::networks::Networks;
use super::pump::{Pump, Status};
use super::shared::Shared;
use super::worker::Worker;
use super::{JoinError, interfaces, paste};
use crate::driver::Driver;
use crate::driver::interface::wall_time;
use crate::driver::locked::lock;
use crate::driver::rtc::Listener;
use crate::find::address::{Socket, Way, with_id};
use crate::find::servers::Servers;
use crate::proto::{Instant, Peer};
use crate::{Check, Config, Identity, Invite, PlayerId, Reach, Room, Verdict, msg, tr};

pub(crate) struct NativeDriver {
    me: PlayerId,
    config: Config,
    rendezvous: Vec<Multiaddr>,
    shared: Arc<Shared>,
    status: watch::Receiver<Status>,
    worker: Mutex<Worker>,
}

impl<S: Serialize + DeserializeOwned + Clone> Room<S> {
    /// Starts listening and looking for the others, who then arrive as
    /// [`Event::Joined`](crate::Event::Joined).
    ///
    /// # Errors
    /// If an address in `config` is malformed, or can't be listened on.
    pub fn join(config: Config) -> Result<Self, JoinError> {
        Ok(Self::over(NativeDriver::start(config)?))
    }
}

impl Config {
    /// Finds what [`Room::join`] would refuse, without opening a socket.
    ///
    /// # Errors
    /// If an address is malformed, or the secret is empty or too long.
    pub fn check(&self) -> Result<(), JoinError> {
        self.check_secret()?;
        self.servers.check()?;
        let mut contacts = self.rendezvous.iter().chain(&self.peers);
        contacts.try_for_each(|text| paste::contacts(text).map(drop))?;
        self.dht_bootstrap.iter().try_for_each(|text| paste::dht_node(text).map(drop))?;
        self.listen.iter().try_for_each(|text| paste::listen(text).map(drop))
    }
}

impl NativeDriver {
    /// Returns once we are listening.
    pub fn start(mut config: Config) -> Result<Arc<Self>, JoinError> {
        config.check()?;
        let networks = Networks::of(interfaces::list());
        let peers = Contact::parse_all(&config.peers)?;
        let mut given = peers.iter().flat_map(|peer| &peer.given);
        config.decide_lan_only(given.any(|address| !networks.contains_address(address)));
        let identity = config.identity.clone().unwrap_or_else(Identity::generate);
        // No harm comes of a wrong clock here.
        let incarnation = wall_time().millis();
        let shared = Shared::new(Peer::new(&config, identity.clone(), incarnation, rand::random()));
        let nodes = Contact::parse_all(&config.rendezvous)?;
        let in_full = |node: &Contact| {
            Vec::from_iter(node.given.iter().map(|at| with_id(at.clone(), node.id)))
        };
        let (me, rendezvous) = (identity.id(), nodes.iter().flat_map(in_full).collect());
        let on_idle = {
            let shared = shared.clone();
            move || {
                let delay = shared.peer().batching_delay(shared.now());
                shared.sleep(delay);
            }
        };
        let (worker, status) = Worker::spawn("hobnob-net", on_idle, {
            let (config, shared) = (config.clone(), shared.clone());
            // It needs no signal to stop, since it does so once the protocol has left.
            move |_| {
                Pump::start(&config, &identity, peers, nodes, networks, shared)
                    .map(|(pump, status)| (status, pump.run()))
            }
        })?;
        Ok(Arc::new(Self { me, config, rendezvous, shared, status, worker: Mutex::new(worker) }))
    }

    fn in_full(&self, way: &Way) -> Multiaddr {
        with_id(way.multiaddr(), self.me)
    }
}

impl Driver for NativeDriver {
    fn peer(&self) -> MutexGuard<'_, Peer> {
        self.shared.peer()
    }

    fn now(&self) -> Instant {
        self.shared.now()
    }

    fn notify(&self) {
        self.shared.notify();
    }

    fn sleep(&self, span: Duration) -> bool {
        std::thread::sleep(span);
        self.is_running()
    }

    fn addresses(&self) -> Vec<String> {
        self.status.borrow().listening.iter().map(|way| self.in_full(way).to_string()).collect()
    }

    fn invite(&self) -> Option<Invite> {
        let secret = self.peer().secret();
        let status = self.status.borrow();
        let peers = status.inviting.iter().map(|way| self.in_full(way)).collect();
        let Config { room, mut certificates, .. } = self.config.clone();
        certificates.extend(status.certificate.map(|ours| (self.me, ours)));
        let mut nodes = self.rendezvous.clone();
        // A browser can't look a name up, or speak TCP.
        for &(node, Listener { at, certificate }) in &status.nodes {
            certificates.insert(node, certificate);
            let address = with_id(Socket::quic(at).multiaddr(), node);
            if !nodes.contains(&address) {
                nodes.push(address);
            }
        }
        let invite = Invite::new(&room, secret, peers, nodes);
        Some(invite.with_certificates(certificates))
    }

    fn servers(&self) -> Option<&Servers> {
        self.config.servers_in_use()
    }

    fn reach(&self) -> Option<Reach> {
        if !self.is_running() {
            let fault = Check::new(
                msg!("Network"),
                Verdict::Fails,
                tr!("it has stopped on a fault of its own"),
            );
            let checks = vec![fault.advise(tr!("leave the room and join it again"))];
            return Some(Reach { checks, ..Reach::default() });
        }
        Some(self.status.borrow().reach.clone())
    }

    fn is_running(&self) -> bool {
        lock(&self.worker).is_running()
    }

    fn detach(&self) {
        lock(&self.worker).detach();
    }
}
