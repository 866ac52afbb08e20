//! Picks, from all the addresses that we listen at, the few to tell others.
//!
//! We can't know which network a friend shares with us, so each gets a place before any gets two.

use if_addrs::Interface;

use crate::Audience;
use crate::driver::rtc::{Listener, takes_offers};
use crate::find::address::{Socket, Transport, Way, is_public};
use crate::proto::Address;
use crate::proto::limits::MAX_ADDRESSES;

/// Puts the addresses at which other homes see us after our best one.
pub(super) fn with_outside(sockets: &[Socket], outside: &[Socket]) -> Vec<Socket> {
    let mut all = sockets.to_vec();
    for socket in outside.iter().rev() {
        if !all.contains(socket) {
            all.insert(all.len().min(1), *socket);
        }
    }
    all
}

/// Who can dial us unasked. A home's firewall usually stops that over IPv6.
pub(super) fn audience(sockets: &[Socket], mapped: Option<Socket>) -> Audience {
    let of = |socket: &Socket| match socket.at.ip() {
        ip if ip.is_loopback() => Audience::ThisMachine,
        ip if !is_public(ip) => Audience::ThisNetwork,
        ip if ip.is_ipv6() => Audience::FewHomes,
        _ => Audience::MostHomes,
    };
    sockets.iter().map(of).chain(mapped.map(|_| Audience::Anyone)).max().unwrap_or_default()
}

/// For the room and for nodes. The first three cover the most cases: QUIC on the main network, a
/// relay, and TCP.
pub(super) fn advertised(sockets: &[Socket], circuits: &[Way]) -> Vec<Way> {
    let (quic, tcp): (Vec<Way>, Vec<Way>) = worth_telling(sockets)
        .map(Way::direct)
        .partition(|way| way.socket.transport == Transport::Quic);
    let in_turn = |rank| [quic.get(rank), circuits.get(rank), tcp.first().filter(|_| rank == 0)];
    let leading = (0..MAX_ADDRESSES).flat_map(in_turn).flatten();
    leading.chain(tcp.iter().skip(1)).take(MAX_ADDRESSES).copied().collect()
}

/// The same, with a sign of the caller's, and if a browser can use one of them, the sign that we answer its offers.
pub(super) fn in_a_profile(advertised: &[Way], sign: Option<Address>) -> Vec<Address> {
    let offers =
        advertised.iter().find_map(|&way| Listener::socket_of(way)).map(|_| takes_offers());
    let signs = Vec::from_iter(offers.into_iter().chain(sign));
    let ways = advertised.iter().take(MAX_ADDRESSES - signs.len());
    ways.map(|way| way.encode()).chain(signs).collect()
}

/// For an invite, whose reader tries TCP wherever it is told of QUIC.
pub(super) fn in_an_invite(sockets: &[Socket]) -> Vec<Way> {
    let is_implied = |socket: &Socket| sockets.iter().any(|quic| quic.fallback() == Some(*socket));
    worth_telling(sockets).filter(|socket| !is_implied(socket)).map(Way::direct).collect()
}

/// For players on this machine: loopback, which outlasts any change of network, if we listen there.
pub(super) fn on_this_machine(sockets: &[Socket]) -> Vec<Way> {
    let first = sockets.iter().find(|socket| socket.at.ip().is_loopback()).or(sockets.first());
    let at_first = |socket: &&Socket| first.is_some_and(|first| first.at.ip() == socket.at.ip());
    sockets.iter().filter(at_first).copied().map(Way::direct).take(MAX_ADDRESSES).collect()
}

/// For players on the link of this interface: the addresses that we have there.
pub(super) fn on_link(link: &Interface, all: &[Interface], sockets: &[Socket]) -> Vec<Way> {
    let is_there = |socket: &&Socket| {
        all.iter().any(|other| other.index == link.index && other.ip() == socket.at.ip())
    };
    sockets.iter().filter(is_there).copied().map(Way::direct).take(MAX_ADDRESSES).collect()
}

/// For a hole punch between two players behind one NAT, who can reach each other inside.
pub(super) fn for_a_punch(sockets: &[Socket]) -> Vec<Way> {
    let mut ways = advertised(sockets, &[]);
    ways.retain(|way| {
        way.may_be_told() && !way.socket.at.ip().is_loopback() && !way.socket.needs_zone()
    });
    ways
}

/// Loopback means something else to each listener, and a machine has a link-local IPv6 address for
/// each container, so these are told only when there is nothing better.
fn worth_telling(sockets: &[Socket]) -> impl Iterator<Item = Socket> {
    let class = |socket: &Socket| (socket.at.ip().is_loopback(), socket.needs_zone());
    let best = sockets.iter().map(class).min();
    sockets.iter().copied().filter(move |socket| Some(class(socket)) == best)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Identity;

    fn both(at: &str) -> [Socket; 2] {
        [Transport::Quic, Transport::Tcp]
            .map(|transport| Socket { at: at.parse().unwrap(), transport })
    }

    #[test]
    fn the_first_three_are_quic_a_relay_and_tcp_and_loopback_stays_home() {
        let [main, other, home] = ["192.0.2.1:9", "[2001:db8::1]:9", "127.0.0.1:9"].map(both);
        let relay = Some(Identity::from_seed([1; 32]).id().to_peer_id());
        let circuit = Way { socket: both("198.51.100.1:4001")[0], relay };
        let sockets = [main, other, home].concat();
        let [quic, tcp, quic6, tcp6] = [main[0], main[1], other[0], other[1]].map(Way::direct);
        assert_eq!(advertised(&sockets, &[circuit]), [quic, circuit, tcp, quic6, tcp6]);
        assert_eq!(in_an_invite(&sockets), [quic, quic6]);
        assert_eq!(on_this_machine(&sockets), home.map(Way::direct));
    }

    #[test]
    fn an_invite_claims_no_more_reach_than_its_addresses_have() {
        let of = |at: &str| audience(&[both("127.0.0.1:9"), both(at)].concat(), None);
        let addresses =
            ["[::1]:9", "192.168.1.2:9", "100.64.0.9:9", "[2001:db8::1]:9", "192.0.2.1:9"];
        use Audience::*;
        assert_eq!(addresses.map(of), [ThisMachine, ThisNetwork, ThisNetwork, FewHomes, MostHomes]);
        let (home, [mapped, _]) = (both("192.168.1.2:9"), both("192.0.2.1:7"));
        assert_eq!(audience(&home, Some(mapped)), Anyone);
        assert_eq!(
            in_an_invite(&with_outside(&home, &[mapped; 2])),
            [home[0], mapped].map(Way::direct)
        );
    }

    #[test]
    fn the_room_hears_of_seven_networks() {
        let networks = Vec::from_iter((0..7).map(|number| both(&format!("10.{number}.0.2:9"))));
        let told = advertised(networks.as_flattened(), &[]);
        assert!(networks.iter().all(|&[quic, _]| told.contains(&Way::direct(quic))), "{told:?}");
    }

    #[test]
    fn a_player_on_loopback_alone_tells_members_and_guests_but_punches_no_hole() {
        let home = both("127.0.0.1:4001");
        assert_eq!(advertised(&home, &[]), home.map(Way::direct));
        assert_eq!(in_an_invite(&home), home.map(Way::direct));
        assert_eq!(for_a_punch(&home), []);
    }
}
