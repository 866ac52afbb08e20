//! The binary against the rendezvous specification, as a node and as a player.

use std::collections::BTreeSet;
use std::net::UdpSocket;

use futures::AsyncWriteExt;
use libp2p::PeerId;
use libp2p::core::{PeerRecord, SignedEnvelope};
use libp2p::identity::Keypair;
use libp2p::rendezvous::{Cookie, Namespace, client};
use libp2p::swarm::{Swarm, SwarmEvent};

use super::mock::{self, MockNode, REGISTER, UNREGISTER, field, framed, number, varint};
use super::{DEADLINE, next, stock_client};
use crate::abuse::raw::Raw;
use crate::process::{Process, QUIC_ON_LOOPBACK};

fn start_node() -> Process {
    Process::start(&["rendezvous", "--events", "--listen", QUIC_ON_LOOPBACK])
}

/// Well signed, but the length inside its address wraps round to where that began.
fn wrapping_record(key: &Keypair) -> Vec<u8> {
    let payload = [field(3, &[0x12]), varint(usize::MAX - 10)].concat();
    let (domain, kind) = ("libp2p-routing-state", "/libp2p/routing-state-record");
    SignedEnvelope::new(key, domain.into(), kind.into(), payload).unwrap().into_protobuf_encoding()
}

fn standard_record(key: &Keypair, address: &str) -> Vec<u8> {
    let record = PeerRecord::new_interop(key, vec![address.parse().unwrap()]).unwrap();
    record.into_signed_envelope().into_protobuf_encoding()
}

fn registration(record: &[u8]) -> Vec<u8> {
    [field(1, b"room"), field(2, record)].concat()
}

/// The status with which a node answers a request to register a record of this kind.
async fn status_for(record: impl Fn(&Keypair) -> Vec<u8>, node: &Process) -> u8 {
    let key = Keypair::generate_ed25519();
    let mut raw = Raw::connect(&node.address(), &key).await.unwrap();
    let mut stream = raw.open(mock::PROTOCOL).await.unwrap();
    let request = [number(1, REGISTER.into()), field(2, &registration(&record(&key)))].concat();
    stream.write_all(&framed(&request)).await.unwrap();
    let answer = tokio::time::timeout(DEADLINE, mock::read_framed(&mut stream)).await;
    let [8, 1, 0x1a, _, 8, status, ..] = answer.unwrap().unwrap()[..] else { panic!("no status") };
    status
}

/// Returns the lifetime that the node grants.
async fn register(swarm: &mut Swarm<client::Behaviour>, node: PeerId, ttl: Option<u64>) -> u64 {
    swarm.behaviour_mut().register(Namespace::from_static("room"), node, ttl).unwrap();
    next(swarm, |event| match event {
        SwarmEvent::Behaviour(client::Event::Registered { ttl, .. }) => Some(ttl),
        _ => None,
    })
    .await
}

/// A page of two players at most.
async fn page(
    swarm: &mut Swarm<client::Behaviour>,
    node: PeerId,
    cookie: Option<Cookie>,
) -> (Vec<PeerId>, Cookie) {
    swarm.behaviour_mut().discover(Some(Namespace::from_static("room")), cookie, Some(2), node);
    next(swarm, |event| match event {
        SwarmEvent::Behaviour(client::Event::Discovered { registrations, cookie, .. }) => {
            Some((registrations.iter().map(|listed| listed.record.peer_id()).collect(), cookie))
        }
        _ => None,
    })
    .await
}

/// Has a mock node list these records and then one that leads here, and waits to be dialled.
fn is_dialled_after(records: &[Vec<u8>], last: impl Fn(&Keypair, &str) -> Vec<u8>) -> Process {
    let here = UdpSocket::bind("127.0.0.1:0").unwrap();
    here.set_read_timeout(Some(DEADLINE)).unwrap();
    let address = format!("/ip4/127.0.0.1/udp/{}/quic-v1", here.local_addr().unwrap().port());
    let last = last(&Keypair::generate_ed25519(), &address);
    let listed = records.iter().chain([&last]).flat_map(|record| field(1, &registration(record)));
    let node = MockNode::start(Vec::new(), listed.collect());
    let player = Process::bot(&["--rendezvous", &node.address]);
    assert!(here.recv(&mut [0; 2048]).is_ok(), "{}", player.story());
    player
}

#[tokio::test]
async fn a_node_refuses_a_signed_record_whose_nested_length_wraps() {
    assert_eq!(status_for(wrapping_record, &start_node()).await, 101);
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix signals")]
fn a_player_skips_and_counts_a_signed_record_whose_nested_length_wraps() {
    let legacy = |key: &Keypair, address: &str| {
        let record = PeerRecord::new(key, vec![address.parse().unwrap()]).unwrap();
        record.into_signed_envelope().into_protobuf_encoding()
    };
    let mut player = is_dialled_after(&[wrapping_record(&Keypair::generate_ed25519())], legacy);
    player.signal("TERM");
    assert_eq!(player.exit_code(), Some(0));
    assert!(player.events("summary")[0]["dropped"].as_u64() > Some(0));
}

#[tokio::test]
async fn a_node_takes_the_standard_envelope() {
    let standard = |key: &Keypair| standard_record(key, "/ip4/127.0.0.1/tcp/4001");
    assert_eq!(status_for(standard, &start_node()).await, 0);
}

#[test]
fn a_player_dials_whoever_is_listed_in_the_standard_envelope() {
    is_dialled_after(&[], standard_record);
}

#[test]
fn a_player_whose_legacy_envelope_is_refused_sends_the_standard_one() {
    let node = MockNode::start(number(1, 101), Vec::new());
    let player = Process::bot(&["--rendezvous", &node.address]);
    let holds = |request: Vec<u8>, kind| request.windows(4).any(|bytes| bytes == kind);
    assert!(holds(node.is_asked(REGISTER, 1), *b"/lib"));
    assert!(holds(node.is_asked(REGISTER, 2), [0x12, 2, 0x03, 0x01]));
    player.says("it can't read our signed addresses");
}

#[test]
fn each_refusal_is_told_in_its_own_words() {
    let not_authorized = [number(1, 200), field(2, b"members\x1b only")].concat();
    for (registered, discovered, words) in [
        (not_authorized, vec![], "list us: it serves only those whom it knows (\"members only\")"),
        (number(1, 777), vec![], "list us: it gives the unknown status 777"),
        (vec![], number(3, 300), "say who is in the room: it has a fault of its own"),
    ] {
        let node = MockNode::start(registered, discovered);
        Process::bot(&["--rendezvous", &node.address]).says(words);
    }
}

#[test]
fn a_player_renews_within_the_lifetime_that_it_is_granted() {
    let node = MockNode::start(number(3, 2), Vec::new());
    let _player = Process::bot(&["--rendezvous", &node.address]);
    node.is_asked(REGISTER, 3);
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix signals")]
fn a_player_that_leaves_unregisters() {
    let node = MockNode::start(Vec::new(), Vec::new());
    let player = Process::bot(&["--rendezvous", &node.address]);
    node.is_asked(REGISTER, 1);
    player.signal("TERM");
    node.is_asked(UNREGISTER, 1);
}

#[tokio::test]
async fn a_node_grants_the_lifetime_that_is_asked_up_to_three_days() {
    let node = start_node();
    let (mut swarm, id) = stock_client(&node.address(), QUIC_ON_LOOPBACK).await;
    for (asked, granted) in [(None, 7200), (Some(60), 60), (Some(u64::MAX), 72 * 3600)] {
        assert_eq!(register(&mut swarm, id, asked).await, granted);
    }
}

#[tokio::test]
async fn unregistering_ends_the_registration_in_that_room_alone() {
    let node = start_node();
    let (mut swarm, id) = stock_client(&node.address(), QUIC_ON_LOOPBACK).await;
    register(&mut swarm, id, None).await;
    for (room, left) in [("another", 1), ("room", 0)] {
        swarm.behaviour_mut().unregister(Namespace::from_static(room), id);
        // It has no answer, and the next request may overtake it, but not the one after.
        page(&mut swarm, id, None).await;
        assert_eq!(page(&mut swarm, id, None).await.0.len(), left);
    }
}

#[tokio::test]
async fn paging_by_cookie_brings_every_player() {
    let node = start_node();
    let mut clients = Vec::new();
    for _ in 0..5 {
        let (mut swarm, id) = stock_client(&node.address(), QUIC_ON_LOOPBACK).await;
        register(&mut swarm, id, None).await;
        clients.push((swarm, id));
    }
    let all: BTreeSet<PeerId> = clients.iter().map(|(swarm, _)| *swarm.local_peer_id()).collect();
    let ((swarm, id), mut cookie, mut read) = (&mut clients[4], None, BTreeSet::new());
    for _ in 0..3 {
        let (players, next) = page(swarm, *id, cookie).await;
        read.extend(players);
        cookie = Some(next);
    }
    assert_eq!(read, all);
}
