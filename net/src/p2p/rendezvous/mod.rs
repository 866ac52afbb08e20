//! Meeting through a public node: the node itself, and a player's side of it.

mod checks;
mod client;
mod clients;
mod cursor;
mod lease;
mod listed;
mod metrics;
mod node;
mod record;
mod refusal;
mod registry;
mod relay;
mod server;
mod session;
pub(super) mod wire;

use libp2p::identify;
use libp2p::identity::Keypair;

pub(super) use self::clients::Clients;
pub use self::node::{Node, NodeConfig, NodeLimits};

/// Runs only between a player and a node, so that the player learns how it is seen from outside.
pub(super) fn identify(key: &Keypair) -> identify::Behaviour {
    let config = identify::Config::new("/hobnob".into(), key.public())
        .with_agent_version(concat!("hobnob/", env!("CARGO_PKG_VERSION")).into())
        .with_hide_listen_addrs(true)
        .with_cache_size(0);
    identify::Behaviour::new(config)
}
