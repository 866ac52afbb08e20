//! Picks, from all the addresses that we listen at, the few to tell others.

use super::address::{Carrier, Socket, Way};
use crate::proto::limits::MAX_ADDRESSES;

/// The first few cover the most cases: QUIC on the main network, a relay, and TCP. Loopback means
/// something else to each listener, so it is told only when there is nothing better.
pub(super) fn advertised(sockets: &[Socket], circuits: &[Way]) -> Vec<Way> {
    let has_outward = sockets.iter().any(|socket| !socket.at.ip().is_loopback());
    let worth_telling = sockets.iter().filter(|socket| socket.at.ip().is_loopback() != has_outward);
    let (quic, tcp): (Vec<Way>, Vec<Way>) = worth_telling
        .copied()
        .map(Way::direct)
        .partition(|way| way.socket.carrier == Carrier::Quic);
    let in_turn = |rank| [quic.get(rank), circuits.get(rank), tcp.get(rank)];
    (0..MAX_ADDRESSES).flat_map(in_turn).flatten().take(MAX_ADDRESSES).copied().collect()
}

/// For players on this machine: loopback, which outlasts any change of network, if we listen there.
pub(super) fn on_this_machine(sockets: &[Socket]) -> Vec<Way> {
    let first = sockets.iter().find(|socket| socket.at.ip().is_loopback()).or(sockets.first());
    let at_first = |socket: &&Socket| first.is_some_and(|first| first.at.ip() == socket.at.ip());
    sockets.iter().filter(at_first).copied().map(Way::direct).take(MAX_ADDRESSES).collect()
}

/// For players on the LAN: nothing, if we listen on loopback alone.
pub(super) fn on_the_lan(sockets: &[Socket]) -> Vec<Way> {
    let mut ways = advertised(sockets, &[]);
    ways.retain(|way| !way.socket.at.ip().is_loopback());
    ways
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Identity;

    fn both(at: &str) -> [Socket; 2] {
        [Carrier::Quic, Carrier::Tcp].map(|carrier| Socket { at: at.parse().unwrap(), carrier })
    }

    #[test]
    fn the_first_three_are_quic_a_relay_and_tcp_and_loopback_stays_home() {
        let [main, other, home] = ["192.0.2.1:9", "[2001:db8::1]:9", "127.0.0.1:9"].map(both);
        let relay = Some(Identity::from_seed([1; 32]).id().to_peer_id());
        let circuit = Way { socket: both("198.51.100.1:4001")[0], relay };
        let sockets = [main, other, home].concat();
        let [quic, tcp, quic6, tcp6] = [main[0], main[1], other[0], other[1]].map(Way::direct);
        assert_eq!(advertised(&sockets, &[circuit]), [quic, circuit, tcp, quic6, tcp6]);
        assert_eq!(on_this_machine(&sockets), home.map(Way::direct));
    }

    #[test]
    fn a_player_on_loopback_alone_tells_members_but_not_the_lan() {
        let home = both("127.0.0.1:9");
        assert_eq!(advertised(&home, &[]), home.map(Way::direct));
        assert_eq!(on_the_lan(&home), []);
    }
}
