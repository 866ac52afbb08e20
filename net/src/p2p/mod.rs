//! Drives the protocol on libp2p. It finds addresses and carries packets, and decides nothing about
//! who is alive or whom to believe.

pub(crate) mod address;
mod behaviour;
mod contact;
mod dialler;
mod error;
mod guard;
mod interfaces;
mod lan;
mod links;
mod listen;
mod nap;
mod pace;
mod paste;
mod pump;
mod reach;
mod rendezvous;
mod split;
pub(crate) mod transport;
mod whereabouts;
mod worker;
mod zone;

use std::sync::Arc;

use libp2p::Multiaddr;
use tokio::sync::watch;

use self::address::{Way, with_id};
use self::contact::Contact;
pub use self::error::JoinError;
pub use self::lan::{LanRoom, LanRooms};
use self::pump::Pump;
pub use self::reach::{Check, Reach, Verdict};
pub use self::rendezvous::{Node, NodeConfig, NodeLimits};
pub(crate) use self::worker::Worker;
use crate::invite::MAX_SECRET_BYTES;
use crate::shared::Shared;
use crate::{Config, Identity, Invite, PlayerId};

/// What the network's thread tells the game's.
#[derive(Default)]
struct Status {
    /// Every socket that we listen on, and every relay that listens for us.
    listening: Vec<Way>,
    /// The few of those that are worth telling others.
    advertised: Vec<Way>,
    /// Those that an invite holds.
    inviting: Vec<Way>,
    reach: Reach,
}

/// The running network. Dropping it sends what the protocol has left to say, and closes all.
pub(crate) struct Driver {
    me: PlayerId,
    config: Config,
    rendezvous: Vec<Multiaddr>,
    status: watch::Receiver<Status>,
    worker: Worker,
}

impl Config {
    /// Finds what [`Room::join`](crate::Room::join) would refuse, without opening a socket.
    ///
    /// # Errors
    /// If an address is malformed, or the secret is empty or too long.
    pub fn check(&self) -> Result<(), JoinError> {
        let secret_bytes = self.secret.as_ref().map(|secret| secret.expose().len());
        if secret_bytes.is_some_and(|bytes| !(1..=MAX_SECRET_BYTES).contains(&bytes)) {
            return Err(JoinError::BadSecret);
        }
        let mut contacts = self.rendezvous.iter().chain(&self.peers);
        contacts.try_for_each(|text| paste::contacts(text).map(drop))?;
        self.listen.iter().try_for_each(|text| paste::listen(text).map(drop))
    }
}

/// Returns once we are listening.
pub(crate) fn start(
    config: &Config,
    identity: &Identity,
    shared: Arc<Shared>,
) -> Result<Driver, JoinError> {
    config.check()?;
    let nodes = Contact::parse_all(&config.rendezvous)?;
    let in_full =
        |node: &Contact| Vec::from_iter(node.given.iter().map(|at| with_id(at.clone(), node.id)));
    let rendezvous = nodes.iter().flat_map(in_full).collect();
    let (me, config, identity) = (identity.id(), config.clone(), identity.clone());
    let on_idle = {
        let shared = shared.clone();
        move || {
            let head_count = shared.peer().head_count();
            shared.bell.nap(nap::length(head_count));
        }
    };
    let (worker, status) = Worker::spawn("hobnob-net", on_idle, {
        let config = config.clone();
        move |stop| {
            let (pump, status) = Pump::start(&config, &identity, nodes, shared)?;
            Ok((status, pump.run(stop)))
        }
    })?;
    Ok(Driver { me, config, rendezvous, status, worker })
}

impl Driver {
    /// The best first.
    pub fn addresses(&self) -> Vec<String> {
        let in_full = |way: &Way| with_id(way.multiaddr(), self.me).to_string();
        self.status.borrow().listening.iter().map(in_full).collect()
    }

    /// The thread, which goes on until the protocol has left.
    pub fn into_worker(self) -> Worker {
        self.worker
    }

    pub fn invite(&self) -> Invite {
        let status = self.status.borrow();
        let peers = status.inviting.iter().map(|way| with_id(way.multiaddr(), self.me));
        let Config { room, secret, .. } = &self.config;
        Invite::new(room, secret.clone(), peers.collect(), self.rendezvous.clone())
    }

    pub fn reach(&self) -> Reach {
        if !self.worker.is_running() {
            let fault =
                Check::new("Network", Verdict::Fails, "it has stopped on a fault of its own");
            return Reach { checks: vec![fault.advise("leave the room and join it again")] };
        }
        self.status.borrow().reach.clone()
    }
}
