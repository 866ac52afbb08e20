//! The rendezvous node, with our own players and with libp2p's stock client and server.

mod conformance;
mod mock;
mod relay;

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use futures::StreamExt;
use hobnob_net::{Config, Identity, Node, NodeConfig, NodeLimits, Room, Verdict};
use libp2p::multiaddr::Protocol;
use libp2p::rendezvous::{Namespace, client, server};
use libp2p::swarm::{NetworkBehaviour, SwarmEvent};
use libp2p::{Multiaddr, PeerId, Swarm, SwarmBuilder, identity::Keypair};

use crate::abuse;
use crate::process::{Process, QUIC_ON_LOOPBACK, TCP_ON_LOOPBACK, eventually};

const DEADLINE: Duration = Duration::from_secs(45);

/// The tag of the room `lobby` in the game `test`.
const LOBBY_OF_TEST: &str = "a50b41bdc4af7fe192922b9bb04953fb";

fn node(limits: impl FnOnce(&mut NodeLimits)) -> Node {
    let mut chosen = NodeLimits::default();
    limits(&mut chosen);
    let config = NodeConfig::new(Identity::generate()).listen(QUIC_ON_LOOPBACK).limits(chosen);
    Node::start(config.metrics(([127, 0, 0, 1], 0).into())).unwrap()
}

fn player(node: &str) -> Room {
    Room::join(Config::new("test").local_discovery(false).listen(QUIC_ON_LOOPBACK).rendezvous(node))
        .unwrap()
}

fn get(at: SocketAddr, path: &str) -> String {
    let (mut stream, mut page) = (TcpStream::connect(at).unwrap(), String::new());
    write!(stream, "GET {path} HTTP/1.1\r\nHost: node\r\n\r\n").unwrap();
    stream.read_to_string(&mut page).unwrap();
    page
}

#[track_caller]
fn shows(node: &Node, line: &str) {
    let page = || get(node.metrics_address().unwrap(), "/metrics");
    let is_shown = eventually(|| page().lines().any(|shown| shown == line).then_some(())).is_some();
    assert!(is_shown, "no {line} in\n{}", page());
}

#[track_caller]
fn meet(a: &Room, b: &Room) {
    let have_met = eventually(|| (a.contains(b.me()) && b.contains(a.me())).then_some(()));
    assert!(have_met.is_some(), "{:#?}", a.reach());
}

fn stock<B: NetworkBehaviour>(behaviour: impl FnOnce(&Keypair) -> B) -> Swarm<B> {
    stock_with(Keypair::generate_ed25519(), behaviour)
}

fn stock_with<B: NetworkBehaviour>(
    key: Keypair,
    behaviour: impl FnOnce(&Keypair) -> B,
) -> Swarm<B> {
    let builder = SwarmBuilder::with_existing_identity(key).with_tokio().with_quic();
    builder.with_behaviour(behaviour).unwrap().build()
}

async fn next<B: NetworkBehaviour, T>(
    swarm: &mut Swarm<B>,
    pick: impl Fn(SwarmEvent<B::ToSwarm>) -> Option<T>,
) -> T {
    let mut picked = swarm.filter_map(|event| std::future::ready(pick(event)));
    tokio::time::timeout(DEADLINE, picked.next()).await.unwrap().unwrap()
}

/// Connected to the node, and ready to register as being `at` that address.
async fn stock_client(node: &str, at: &str) -> (Swarm<client::Behaviour>, PeerId) {
    stock_client_with(Keypair::generate_ed25519(), node, at).await
}

async fn stock_client_with(
    key: Keypair,
    node: &str,
    at: &str,
) -> (Swarm<client::Behaviour>, PeerId) {
    let mut swarm = stock_with(key, |key| client::Behaviour::new(key.clone()));
    let address: Multiaddr = node.parse().unwrap();
    let Some(Protocol::P2p(id)) = address.iter().last() else { panic!("{address}") };
    swarm.add_external_address(at.parse().unwrap());
    swarm.dial(address).unwrap();
    next(&mut swarm, |event| {
        matches!(event, SwarmEvent::ConnectionEstablished { .. }).then_some(())
    })
    .await;
    (swarm, id)
}

#[test]
fn players_meet_by_a_dns_name_and_are_forgotten_when_they_leave() {
    let node = node(|_| {});
    let by_name = node.addresses()[0].replace("/ip4/127.0.0.1", "/dns4/localhost");
    let (a, b) = (player(&by_name), player(&node.addresses()[0]));
    meet(&a, &b);
    for line in ["hobnob_registrations 2", "hobnob_rooms 1", "hobnob_reservations 2"] {
        shows(&node, line);
    }
    let relay =
        |room: &Room| room.reach().unwrap().checks.into_iter().find(|it| it.subject == "Relay");
    for room in [&a, &b] {
        assert!(eventually(|| relay(room).filter(|it| it.verdict == Verdict::Works)).is_some());
    }
    // The links that tested the relay don't stay open.
    shows(&node, "hobnob_circuits 0");
    drop((a, b));
    for line in
        ["hobnob_registrations 0", "hobnob_rooms 0", "hobnob_connections 0", "hobnob_circuits 0"]
    {
        shows(&node, line);
    }
    assert!(get(node.metrics_address().unwrap(), "/other").starts_with("HTTP/1.1 404"));
}

#[test]
fn a_full_node_says_so_and_takes_the_player_once_there_is_room() {
    let node = node(|limits| limits.registrations = 1);
    let first = player(&node.addresses()[0]);
    shows(&node, "hobnob_registrations 1");
    let second = player(&node.addresses()[0]);
    let failure = || second.reach().unwrap().failures().next().map(ToString::to_string);
    assert!(eventually(failure).unwrap().contains("it is full"));
    drop(first);
    let is_listed = || {
        let checks = second.reach().unwrap().checks;
        checks
            .iter()
            .any(|check| check.subject == "Rendezvous node" && check.verdict == Verdict::Works)
    };
    assert!(eventually(|| is_listed().then_some(())).is_some());
}

#[tokio::test]
async fn the_stock_client_can_register_and_discover() {
    let node = node(|_| {});
    let (mut swarm, id) = stock_client(&node.addresses()[0], QUIC_ON_LOOPBACK).await;
    let room = Namespace::from_static("room");
    swarm.behaviour_mut().register(room.clone(), id, None).unwrap();
    let ttl = next(&mut swarm, |event| match event {
        SwarmEvent::Behaviour(client::Event::Registered { ttl, .. }) => Some(ttl),
        _ => None,
    });
    assert_eq!(ttl.await, 7200);
    for (asked, expected) in [(Some(room), vec![*swarm.local_peer_id()]), (None, vec![])] {
        swarm.behaviour_mut().discover(asked, None, None, id);
        let listed = next(&mut swarm, |event| match event {
            SwarmEvent::Behaviour(client::Event::Discovered { registrations, .. }) => {
                Some(registrations)
            }
            SwarmEvent::Behaviour(client::Event::DiscoverFailed { .. }) => Some(Vec::new()),
            _ => None,
        });
        let listed: Vec<PeerId> =
            listed.await.iter().map(|listed| listed.record.peer_id()).collect();
        assert_eq!(listed, expected);
    }
}

#[tokio::test]
async fn players_meet_through_the_stock_server() {
    let mut server = stock(|_| server::Behaviour::new(server::Config::default()));
    server.listen_on(QUIC_ON_LOOPBACK.parse().unwrap()).unwrap();
    let address = next(&mut server, |event| match event {
        SwarmEvent::NewListenAddr { address, .. } => Some(address),
        _ => None,
    });
    let address = format!("{}/p2p/{}", address.await, server.local_peer_id());
    tokio::spawn(server.for_each(async |_| {}));
    let (a, b) = (player(&address), player(&address));
    tokio::task::spawn_blocking(move || meet(&a, &b)).await.unwrap();
}

#[tokio::test]
async fn a_client_that_floods_is_dropped_and_players_still_meet() {
    let node = node(|_| {});
    let (mut flooder, id) = stock_client(&node.addresses()[0], QUIC_ON_LOOPBACK).await;
    while flooder.is_connected(&id) {
        flooder.behaviour_mut().discover(Some(Namespace::from_static("room")), None, None, id);
        next(&mut flooder, Some).await;
    }
    shows(&node, "hobnob_flooders_total 1");
    meet(&player(&node.addresses()[0]), &player(&node.addresses()[0]));
}

#[tokio::test]
async fn malformed_requests_are_survived_and_their_sender_dropped() {
    let node = node(|_| {});
    abuse::malformed_requests(&node.addresses()[0]).await.unwrap();
    shows(&node, "hobnob_flooders_total 1");
    meet(&player(&node.addresses()[0]), &player(&node.addresses()[0]));
}

#[tokio::test]
async fn one_address_gets_only_its_share_of_connections() {
    let node = node(|limits| limits.connections_per_ip = 2);
    let mut held = Vec::new();
    for _ in 0..3 {
        held.push(stock_client(&node.addresses()[0], QUIC_ON_LOOPBACK).await);
    }
    tokio::task::spawn_blocking(move || {
        shows(&node, "hobnob_refused_connections_total 1");
        shows(&node, "hobnob_connections 2");
    })
    .await
    .unwrap();
}

/// A player that crashes stays listed until its connection times out.
#[tokio::test]
async fn hundreds_of_dead_players_still_listed_do_not_block_a_join() {
    let node = node(|_| {});
    let graveyard = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let grave = format!("/ip4/127.0.0.1/udp/{}/quic-v1", graveyard.local_addr().unwrap().port());
    let mut ghosts = Vec::new();
    for _ in 0..200 {
        let (mut ghost, id) = stock_client(&node.addresses()[0], &grave).await;
        ghost.behaviour_mut().register(Namespace::from_static(LOBBY_OF_TEST), id, None).unwrap();
        next(&mut ghost, |event| matches!(event, SwarmEvent::Behaviour(_)).then_some(())).await;
        ghosts.push(ghost);
    }
    tokio::task::spawn_blocking(move || {
        let began = std::time::Instant::now();
        let (a, b) = (player(&node.addresses()[0]), player(&node.addresses()[0]));
        meet(&a, &b);
        println!("met among 200 stale registrations in {:?}", began.elapsed());
        shows(&node, "hobnob_registrations 202");
        shows(&node, "hobnob_rooms 1");
    })
    .await
    .unwrap();
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix signals")]
fn the_binary_keeps_its_key_states_its_limits_and_stops_on_sigterm() {
    let home = tempfile::tempdir().unwrap();
    let [first, second] = [(); 2].map(|()| {
        let mut command = std::process::Command::new(crate::process::BINARY);
        command.args([
            "rendezvous",
            "--events",
            "--listen",
            TCP_ON_LOOPBACK,
            "--max-circuits",
            "77",
        ]);
        command.args(["--external", "/dns/node.example/tcp/4001"]);
        let mut node = Process::spawn(command.env("HOBNOB_SETTINGS_DIR", home.path()));
        let address = node.address();
        assert_eq!(address, format!("/dns/node.example/tcp/4001/p2p/{}", node.id()));
        node.says("77 circuits");
        node.signal("TERM");
        assert_eq!(node.exit_code(), Some(0));
        address
    });
    assert_eq!(first, second);
}
