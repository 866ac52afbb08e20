//! A peer that abuses the transport, while two honest players go on seeing each other.

use std::time::{Duration, Instant};

use ciborium::{Value, cbor};
use futures::AsyncWriteExt;
use hobnob_net::{Config, Event, Pose, Room};
use libp2p::identity::Keypair;
use libp2p::quic::Stream;

use crate::process::QUIC_ON_LOOPBACK;
use crate::raw::{LOBBY_OF_TEST, Raw};

const DEADLINE: Duration = Duration::from_secs(45);

/// A kind from some later version: skipped, but a sign of life.
const HARMLESS: [u8; 1] = [23];

/// Two honest players, whose state is large and changes at each tick.
struct Honest([Room<String>; 2]);

impl Honest {
    fn new() -> Self {
        let config = Config::new("test").local_discovery(false).listen(QUIC_ON_LOOPBACK);
        let victim = Room::join(config.clone()).unwrap();
        let friend = Room::join(config.peer(&victim.addresses()[0])).unwrap();
        let mut honest = Self([victim, friend]);
        honest.see_each_other_move();
        honest
    }

    fn play_until(&mut self, is_done: impl Fn(&[Room<String>; 2]) -> bool) {
        let began = Instant::now();
        while !is_done(&self.0) {
            assert!(began.elapsed() < DEADLINE, "{:?}", self.0[0].stats());
            self.0[0].wait_for_tick();
            for room in &mut self.0 {
                room.record(Pose::at(0, 0), &format!("{:200?}", began.elapsed())).unwrap();
                assert!(!room.events().iter().any(|event| matches!(event, Event::Left { .. })));
            }
        }
    }

    fn see_each_other_move(&mut self) {
        let shown =
            |rooms: &[Room<String>; 2]| rooms.each_ref().map(|room| room.stats().frames_shown);
        let before = shown(&self.0);
        self.play_until(|rooms| {
            shown(rooms).iter().zip(before).all(|(now, before)| *now > before + 15)
        });
    }
}

/// Runs `abuse` against a player's address until it returns, and sees that it was counted.
fn survive(abuse: impl AsyncFnOnce(String) + Send + 'static) {
    let mut honest = Honest::new();
    assert_eq!(honest.0[0].stats().dropped, 0);
    let address = honest.0[0].addresses().remove(0);
    let abuser = std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(abuse(address));
    });
    honest.play_until(|[victim, _]| abuser.is_finished() && victim.stats().dropped > 0);
    abuser.join().unwrap();
    honest.see_each_other_move();
    assert_eq!(honest.0[0].roster().len(), 2);
}

/// A peer that has said hello, and so has been admitted.
struct Guest {
    direct: Stream,
    gossip: Stream,
    _raw: Raw,
}

impl Guest {
    async fn enter(address: &str) -> Self {
        let mut raw = Raw::connect(address, &Keypair::generate_ed25519()).await.unwrap();
        raw.accept().await.unwrap();
        let mut direct = raw.open("/hobnob/direct").await.unwrap();
        let room = Value::Bytes(data_encoding::HEXLOWER.decode(LOBBY_OF_TEST.as_bytes()).unwrap());
        let hello =
            cbor!({ "version" => 1, "room" => room, "edition" => Value::Bytes(vec![0; 8]) });
        let mut packet = vec![0];
        ciborium::into_writer(&hello.unwrap(), &mut packet).unwrap();
        direct.write_all(&framed(&packet)).await.unwrap();
        raw.accept().await.unwrap();
        Self { direct, gossip: raw.open("/meshsub/1.1.0").await.unwrap(), _raw: raw }
    }

    /// Keeps the link from falling silent until the player hangs up.
    async fn linger(mut self) {
        while self.direct.write_all(&framed(&HARMLESS)).await.is_ok() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
}

fn framed(packet: &[u8]) -> Vec<u8> {
    [&(packet.len() as u16).to_be_bytes(), packet].concat()
}

/// A gossipsub RPC that subscribes to a short topic.
fn subscription(topic: &str) -> Vec<u8> {
    let length = topic.len() as u8;
    [&[length + 6, 0x0a, length + 4, 0x08, 1, 0x12, length], topic.as_bytes()].concat()
}

#[test]
fn a_frame_over_the_limit_ends_the_connection() {
    survive(async |address| {
        let mut guest = Guest::enter(&address).await;
        guest.direct.write_all(&[0xff, 0xff]).await.unwrap();
        guest.linger().await;
    });
}

#[test]
fn a_flood_of_subscriptions_ends_the_connection() {
    survive(async |address| {
        let mut guest = Guest::enter(&address).await;
        for number in 0_u64.. {
            if guest.gossip.write_all(&subscription(&number.to_string())).await.is_err() {
                break;
            }
        }
    });
}

#[test]
fn a_flood_of_garbage_ends_the_connection() {
    survive(async |address| {
        let mut guest = Guest::enter(&address).await;
        while guest.direct.write_all(&framed(&[0x9f; 1000])).await.is_ok() {}
    });
}

#[test]
fn a_subscriber_that_never_reads_loses_its_packets_and_delays_nobody() {
    survive(async |address| {
        let mut guest = Guest::enter(&address).await;
        for channel in 0..8 {
            guest.gossip.write_all(&subscription(&channel.to_string())).await.unwrap();
        }
        guest.linger().await;
    });
}

#[test]
fn a_flood_of_connections_under_one_key_is_refused() {
    survive(async |address| {
        let key = Keypair::generate_ed25519();
        futures::future::join_all((0..64).map(|_| Raw::connect(&address, &key))).await;
    });
}

#[test]
fn a_flood_of_fresh_identities_is_shown_the_door() {
    survive(async |address| {
        let visit = async |_| {
            let Some(mut raw) = Raw::connect(&address, &Keypair::generate_ed25519()).await else {
                return;
            };
            if let Some(mut direct) = raw.open("/hobnob/direct").await {
                let _hung_up = direct.write_all(&framed(&[0xff])).await;
            }
            while raw.accept().await.is_some() {}
        };
        futures::future::join_all((0..200).map(visit)).await;
    });
}
