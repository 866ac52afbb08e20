//! Meeting through a public node: the node itself, and a player's side of it.

mod checks;
mod client;
mod clients;
mod config;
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

pub(super) use self::clients::Clients;
pub use self::config::{NodeConfig, NodeLimits};
pub use self::node::Node;
