//! Lets a player behind a strict router meet one behind an ordinary router.
//!
//! The strict router gives each socket an outside port that nobody can foresee. So its player opens many
//! sockets toward the friend, who tries ports at random until it hits one. With 256 sockets among 64,512
//! ports that takes some 250 tries, and 1,500 tries succeed 997 times in 1,000.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::task::{Context, Poll};
use std::time::Duration;

use futures::future::{AbortHandle, Abortable, BoxFuture, abortable};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt, TryStreamExt};
use tokio::net::UdpSocket;
use tokio::time::{sleep, timeout};

use crate::PlayerId;
use crate::driver::native::stun::PUNCH;
use crate::driver::native::transport::SharedPort;
use crate::find::address::{Socket, Transport, Way, is_public};
use crate::proto::{Address, Budget, Instant, Rate};

const SOCKETS: u32 = 256;
const TRIES: u32 = 1500;
/// Between two packets of one round, each of which is 48 bytes with its headers.
const GAP: Duration = Duration::from_millis(10);
/// The sockets outlast the tries, since the two ends don't begin at quite the same time.
const ROUND: Duration = Duration::from_secs(20);

/// An ordinary dial gets this long first.
const FIRST_ROUND_AFTER: Duration = Duration::from_secs(2);
const ROUND_EVERY: Duration = Duration::from_secs(40);
const ROUNDS_FOR_ONE: u8 = 4;
/// A router's table holds only so many ports.
const ROUNDS_AT_ONCE: usize = 2;
/// A stranger can name any address, so all rounds together are rationed: eight, and then two a minute.
const ROUND_COST: u64 = 30;
const ROUNDS: Rate = Rate { per_second: 1, burst: 8 * ROUND_COST };

/// The protocol dials whom it wants more often than this.
const FORGET_AFTER: Duration = Duration::from_secs(45);
const MAX_TARGETS: usize = 64;

/// In a profile, this says that the player's router is a strict one, at this address.
pub(super) fn strict_sign(ip: IpAddr) -> Address {
    Way::direct(Socket::quic(SocketAddr::new(ip, 0))).encode()
}

struct Target {
    /// With port 0 if it is the strict end.
    at: SocketAddr,
    wanted: Instant,
    next_round: Instant,
    rounds_left: u8,
    round: Option<AbortHandle>,
}

impl Drop for Target {
    fn drop(&mut self) {
        self.round.iter().for_each(AbortHandle::abort);
    }
}

/// A friend's address, and the socket of ours that it has hit.
type Hole = (SocketAddr, SocketAddr);

pub(super) struct PortSearch {
    port: SharedPort,
    targets: BTreeMap<PlayerId, Target>,
    rounds: FuturesUnordered<Abortable<BoxFuture<'static, Option<Hole>>>>,
    budget: Budget,
}

impl PortSearch {
    pub fn new(port: SharedPort) -> Self {
        Self {
            port,
            targets: BTreeMap::new(),
            rounds: FuturesUnordered::new(),
            budget: Budget::default(),
        }
    }

    /// The protocol wants a link to this player. `is_strict` is said of our own router.
    pub fn on_dial(
        &mut self,
        now: Instant,
        player: PlayerId,
        addresses: &[Address],
        is_strict: bool,
    ) {
        let Some(at) = target_among(addresses, is_strict) else { return };
        if self.targets.len() < MAX_TARGETS || self.targets.contains_key(&player) {
            let (next_round, rounds_left) = (now + FIRST_ROUND_AFTER, ROUNDS_FOR_ONE);
            let target = self.targets.entry(player).or_insert(Target {
                at,
                wanted: now,
                next_round,
                rounds_left,
                round: None,
            });
            (target.at, target.wanted) = (at, now);
        }
    }

    pub fn on_linked(&mut self, player: PlayerId) {
        self.targets.remove(&player);
    }

    /// Returns an address that can now be dialled. Call it a few times a second at least, with our own
    /// address at home.
    pub fn poll(
        &mut self,
        cx: &mut Context<'_>,
        now: Instant,
        inside: IpAddr,
    ) -> Option<SocketAddr> {
        self.targets.retain(|_, target| now - target.wanted < FORGET_AFTER);
        for target in
            self.targets.values_mut().filter(|it| it.rounds_left > 0 && now >= it.next_round)
        {
            // A round that finds no place is skipped, so that both ends keep the same beat.
            (target.next_round, target.rounds_left) = (now + ROUND_EVERY, target.rounds_left - 1);
            if self.rounds.len() < ROUNDS_AT_ONCE && self.budget.spend(now, ROUNDS, ROUND_COST) {
                tracing::debug!(at = %target.at, "searching for a way through a strict router");
                let (round, handle) = abortable(match target.at.port() {
                    0 => try_ports(self.port.clone(), target.at.ip()).boxed(),
                    _ => open_sockets(inside, target.at).boxed(),
                });
                target.round = Some(handle);
                self.rounds.push(round);
            }
        }
        while let Poll::Ready(Some(outcome)) = self.rounds.poll_next_unpin(cx) {
            if let Ok(Some((friend, ours))) = outcome {
                self.port.set_hole(friend, ours);
                return Some(friend);
            }
        }
        None
    }
}

/// `None` unless exactly one of the two routers is strict.
fn target_among(addresses: &[Address], is_strict: bool) -> Option<SocketAddr> {
    let is_outside = |way: &Way| {
        let Socket { at, transport } = way.socket;
        way.relay.is_none() && transport == Transport::Quic && at.is_ipv4() && is_public(at.ip())
    };
    let mut ways = addresses.iter().filter_map(Way::decode).filter(is_outside);
    let may_be_tried =
        |way: &Way| Socket::quic((way.socket.at.ip(), u16::MAX).into()).is_dialable();
    let way = match (ways.clone().find(|way| way.socket.at.port() == 0), is_strict) {
        (Some(sign), false) => Some(sign).filter(may_be_tried),
        (None, true) => ways.find(|way| way.may_be_told()),
        _ => None,
    };
    way.map(|way| way.socket.at)
}

/// The ordinary end. Each try also opens our router to that port.
async fn try_ports(port: SharedPort, ip: IpAddr) -> Option<Hole> {
    for _ in 0..TRIES {
        port.send(SocketAddr::new(ip, rand::random_range(1024..=u16::MAX)), &PUNCH);
        sleep(GAP).await;
    }
    None
}

/// The strict end. If the system runs out of sockets, all are given back at once.
async fn open_sockets(inside: IpAddr, friend: SocketAddr) -> Option<Hole> {
    let open = async |number| -> io::Result<Option<SocketAddr>> {
        sleep(GAP * number).await;
        let socket = UdpSocket::bind((inside, 0)).await?;
        socket.send_to(&PUNCH, friend).await?;
        let is_hit =
            socket.recv_from(&mut [0; PUNCH.len()]).await.is_ok_and(|(_, from)| from == friend);
        Ok(Some(socket.local_addr()?).filter(|_| is_hit))
    };
    let sockets = FuturesUnordered::from_iter((0..SOCKETS).map(open));
    let mut hits = sockets.try_filter_map(|hit| std::future::ready(Ok(hit)));
    Some((friend, timeout(ROUND, hits.next()).await.ok()??.ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ports_are_searched_only_between_a_strict_router_and_an_ordinary_one() {
        let at = |text: &str| text.parse::<SocketAddr>().unwrap();
        let target = |theirs: &[&str], is_strict| {
            let addresses = theirs.iter().map(|it| Way::direct(Socket::quic(at(it))).encode());
            target_among(&Vec::from_iter(addresses), is_strict)
        };
        let ordinary = ["192.168.1.2:4000", "192.0.2.1:4000"];
        let strict = ["192.168.1.2:4000", "192.0.2.1:51234", "192.0.2.1:0"];
        assert_eq!([true, false].map(|it| target(&ordinary, it)), [Some(at(ordinary[1])), None]);
        assert_eq!([true, false].map(|it| target(&strict, it)), [None, Some(at(strict[2]))]);
        for forbidden in ["192.168.1.2:0", "127.0.0.1:0", "224.0.0.251:0", "192.0.2.1:53"] {
            assert_eq!([true, false].map(|it| target(&[forbidden], it)), [None; 2], "{forbidden}");
        }
    }
}
