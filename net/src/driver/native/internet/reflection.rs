//! Asks STUN servers where they see the game's socket.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};

use crate::driver::native::dht::Seen;
use crate::driver::native::stun::{self, Transaction};
use crate::driver::native::transport::SharedPort;
use crate::find::address::{Socket, host_and_port};
use crate::find::servers::Servers;
use crate::proto::Instant;

/// The pause doubles while a server is silent. The longest keeps a router's mapping alive.
const FIRST_PAUSE: Duration = Duration::from_millis(400);
const LONGEST_PAUSE: Duration = Duration::from_secs(25);
/// How long others may be kept waiting for our address.
const PATIENCE: Duration = Duration::from_secs(1);

struct Server {
    transaction: Transaction,
    due: Instant,
    pause: Duration,
    sees: Option<SocketAddr>,
}

pub(super) struct Reflection {
    port: SharedPort,
    names: Vec<(String, u16)>,
    lookups: FuturesUnordered<BoxFuture<'static, Vec<SocketAddr>>>,
    next_lookup: Instant,
    servers: BTreeMap<SocketAddr, Server>,
    since: Instant,
}

impl Reflection {
    pub fn new(servers: Option<&Servers>, port: SharedPort) -> Self {
        let names = servers.into_iter().flat_map(Servers::stun).filter_map(host_and_port).collect();
        let (lookups, next_lookup, servers, since) = Default::default();
        Self { port, names, lookups, next_lookup, servers, since }
    }

    /// We are on another network.
    pub fn restart(&mut self, now: Instant) {
        self.servers.clear();
        (self.since, self.next_lookup) = (now, now);
    }

    /// Whether it is no use to wait for more answers.
    pub fn is_settled(&self, now: Instant) -> bool {
        let has_all =
            self.lookups.is_empty() && self.answers(false).count() == self.asked_in_ipv4();
        has_all && self.next_lookup > self.since || now - self.since >= PATIENCE
    }

    /// How we are seen in the IP version of our socket `inside`, and by how many servers.
    pub fn seen(&self, inside: SocketAddr) -> Option<(Seen, usize)> {
        let answers = Vec::from_iter(self.answers(inside.is_ipv6()));
        let is_steady = match answers[..] {
            // One server can't tell, but a router that keeps our own port is never strict.
            [only] => only.port() == inside.port(),
            _ => answers.windows(2).all(|pair| pair[0] == pair[1]),
        };
        Some((Seen { at: *answers.first()?, is_steady }, answers.len()))
    }

    /// Returns whether there is news. Call it a few times a second at least. An address that is known is
    /// asked for again only if `keeps_fresh`.
    pub fn poll(&mut self, cx: &mut Context<'_>, now: Instant, keeps_fresh: bool) -> bool {
        if self.servers.is_empty() && self.lookups.is_empty() && now >= self.next_lookup {
            self.next_lookup = now + LONGEST_PAUSE;
            self.lookups.extend(self.names.iter().map(|name| resolve(name.clone()).boxed()));
        }
        while let Poll::Ready(Some(found)) = self.lookups.poll_next_unpin(cx) {
            let server =
                || Server { transaction: rand::random(), due: now, pause: FIRST_PAUSE, sees: None };
            self.servers.extend(found.into_iter().map(|at| (at, server())));
        }
        let mut has_news = false;
        while let Some((from, packet)) = self.port.receive_stun(cx) {
            if let Some(server) = self.servers.get_mut(&from)
                && let Some(at) = stun::reflected(&packet, server.transaction)
                && at.is_ipv4() == from.is_ipv4()
            {
                has_news |= server.sees.replace(at) != Some(at);
                (server.due, server.pause) = (now + LONGEST_PAUSE, LONGEST_PAUSE);
                server.transaction = rand::random();
            }
        }
        for (&at, server) in &mut self.servers {
            if now >= server.due && (keeps_fresh || server.pause < LONGEST_PAUSE) {
                (server.due, server.pause) =
                    (now + server.pause, LONGEST_PAUSE.min(server.pause * 2));
                self.port.send(at, &stun::request(server.transaction));
            }
        }
        has_news
    }

    fn asked_in_ipv4(&self) -> usize {
        self.servers.keys().filter(|at| at.is_ipv4()).count()
    }

    fn answers(&self, in_ipv6: bool) -> impl Iterator<Item = SocketAddr> {
        self.servers
            .values()
            .filter_map(|server| server.sees)
            .filter(move |at| at.is_ipv6() == in_ipv6)
    }
}

/// One address in each IP version.
async fn resolve(name: (String, u16)) -> Vec<SocketAddr> {
    let found = tokio::net::lookup_host(name).await.into_iter().flatten();
    let found = Vec::from_iter(found.filter(|&at| Socket::quic(at).is_dialable()));
    let first = |is_ipv6| found.iter().copied().find(|at| at.is_ipv6() == is_ipv6);
    [false, true].into_iter().filter_map(first).collect()
}
