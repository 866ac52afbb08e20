//! Three honest players and a villain, on real libp2p over loopback. The villain runs the real
//! protocol, so that it is a member in good standing, and sends whatever a test likes beside it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_bytes::ByteBuf;

use crate::proto::wire::{Packet, Signature, Signed, Stay};
use crate::proto::{Output, Peer, limits};
use crate::shared::{Shared, TimeSource};
use crate::{Config, Event, Identity, PlayerId, Pose, Room, p2p};

const DEADLINE: Duration = Duration::from_secs(90);

pub(super) struct Actor {
    pub room: Room,
    pub shared: Arc<Shared>,
    pub events: Vec<Event>,
}

pub(super) struct Stage {
    /// In the order of their IDs.
    pub honest: Vec<Actor>,
    /// It has the lowest ID, and so is the VIP.
    pub villain: Actor,
    ticks: i32,
}

impl Actor {
    pub fn join(identity: Identity, peer: Option<&Self>) -> Self {
        let mut config =
            Config::new("test").local_discovery(false).listen("/ip4/127.0.0.1/udp/0/quic-v1");
        if let Some(peer) = peer {
            config = config.peer(&peer.room.addresses()[0]);
        }
        let shared = Shared::new(
            Peer::new(&config, identity.clone(), 7, rand::random()),
            TimeSource::Since(Instant::now()),
        );
        let driver = p2p::start(&config, &identity, shared.clone()).unwrap();
        Self { room: Room::over(shared.clone(), Some(driver)), shared, events: Vec::new() }
    }

    pub fn id(&self) -> PlayerId {
        self.room.me()
    }

    pub fn stay(&self) -> Stay {
        Stay { id: self.id(), life: self.shared.peer().own.life() }
    }

    /// What it would give a helper to pass on.
    pub fn signed(&self, packet: &Packet) -> Signed {
        let identity = self.shared.peer().identity.clone();
        self.signed_by(&identity, packet)
    }

    pub fn signed_as(&self, puppet: &Identity, packet: &Packet) -> Packet {
        Packet::Signed(Box::new(self.signed_by(puppet, packet)))
    }

    fn signed_by(&self, key: &Identity, packet: &Packet) -> Signed {
        let (life, time, packet) =
            (self.stay().life, self.room.now(), ByteBuf::from(packet.encode().to_vec()));
        let signature = Signature::new([0; 64]);
        let mut signed = Signed { author: key.id(), life, time, to: None, packet, signature };
        let signature = key.sign(&signed.signed_bytes(self.shared.peer().door.room));
        signed.signature.copy_from_slice(&signature);
        signed
    }

    pub fn send_bytes(&self, to: PlayerId, bytes: &[u8]) {
        self.shared.peer().out.push(Output::Send(to, bytes.into()));
        self.shared.bell.ring();
    }
}

impl Stage {
    pub fn new() -> Self {
        let mut identities: Vec<_> = (0..4).map(|_| Identity::generate()).collect();
        identities.sort_by_key(Identity::id);
        let villain = Actor::join(identities.remove(0), None);
        let honest =
            identities.into_iter().map(|identity| Actor::join(identity, Some(&villain))).collect();
        let mut stage = Self { honest, villain, ticks: 0 };
        stage.until("all see all, with one settled clock", |stage| {
            stage.honest.iter().all(|actor| {
                actor.room.players().count() == 3
                    && actor.shared.peer().clock.is_settled(actor.shared.now())
            })
        });
        stage.honest.iter_mut().for_each(|actor| actor.events.clear());
        stage
    }

    /// Has the villain send this to each honest player.
    pub fn attack(&self, packet: &Packet) {
        self.attack_with_bytes(&packet.encode());
    }

    pub fn attack_with_bytes(&self, bytes: &[u8]) {
        self.honest.iter().for_each(|actor| self.villain.send_bytes(actor.id(), bytes));
    }

    /// Plays on until `holds`, which is asked at each tick and may keep up an attack.
    pub fn until(&mut self, what: &str, mut holds: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + DEADLINE;
        while !holds(self) {
            assert!(Instant::now() < deadline, "never happened: {what}");
            self.villain.room.wait_for_tick();
            self.ticks += 1;
            for actor in self.honest.iter_mut().chain([&mut self.villain]) {
                actor.room.record(Pose::at(self.ticks, 0), &()).unwrap();
                actor.events.extend(actor.room.events());
            }
            self.assert_unspoilt();
        }
    }

    pub fn all_dropped(&self, packets: u64) -> bool {
        self.honest.iter().all(|actor| actor.room.stats().dropped >= packets)
    }

    pub fn all_banned_the_villain(&self) -> bool {
        self.honest
            .iter()
            .all(|actor| actor.room.stats().banned > 0 && !actor.room.contains(self.villain.id()))
    }

    /// The honest players see each other's next second of play.
    pub fn plays_on(&mut self) {
        let (ids, goal): (Vec<_>, _) =
            (self.honest.iter().map(Actor::id).collect(), self.ticks + 30);
        self.until("the honest play on", |stage| {
            stage.honest.iter().all(|actor| {
                let friends = actor.room.players().filter(|player| ids.contains(&player.id()));
                friends.filter(|friend| friend.pose().x >= goal).count() == ids.len() - 1
            })
        });
    }

    /// No honest player has lost another, or seen one where it never was, or let a table swell.
    fn assert_unspoilt(&self) {
        let is_honest = |id: PlayerId| self.honest.iter().any(|actor| actor.id() == id);
        for actor in &self.honest {
            let harm = |event: &&Event| {
                matches!(event, Event::Left { id, .. } if is_honest(*id))
                    || **event == Event::Rejoined
            };
            assert_eq!(actor.events.iter().find(harm), None);
            for friend in actor.room.players().filter(|player| is_honest(player.id())) {
                assert!(
                    friend
                        .played()
                        .iter()
                        .all(|frame| frame.pose == Pose::at(frame.tick.0 as i32 + 1, 0))
                );
            }
            for (table, size) in actor.shared.peer().table_sizes() {
                assert!(size <= limits::MAX_OUTBOX, "{size} {table}");
            }
        }
    }
}
