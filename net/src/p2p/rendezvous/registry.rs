//! Who is in which room, as a node knows it. A player is listed once, and only while connected.

use std::collections::{BTreeMap, HashMap};

use libp2p::PeerId;

use super::record::open_record;
use super::wire::{self, Discover, Discovered, Registration, Status};

pub(super) struct Registry {
    capacity: usize,
    /// Records by their serial number, which is what a cookie holds.
    rooms: HashMap<String, BTreeMap<u64, Vec<u8>>>,
    players: HashMap<PeerId, (String, u64)>,
    serial: u64,
}

impl Registry {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, rooms: HashMap::new(), players: HashMap::new(), serial: 0 }
    }

    pub fn players(&self) -> usize {
        self.players.len()
    }

    pub fn rooms(&self) -> usize {
        self.rooms.len()
    }

    pub fn register(
        &mut self,
        peer: PeerId,
        Registration { namespace, record, .. }: Registration,
    ) -> Status {
        if !(1..=wire::MAX_NAMESPACE_BYTES).contains(&namespace.len()) {
            return Status::InvalidNamespace;
        }
        if open_record(&record).is_none_or(|(signer, _)| signer.to_peer_id() != peer) {
            return Status::InvalidRecord;
        }
        self.remove(peer);
        if self.players.len() >= self.capacity {
            return Status::Unavailable;
        }
        self.serial += 1;
        self.rooms.entry(namespace.clone()).or_default().insert(self.serial, record);
        self.players.insert(peer, (namespace, self.serial));
        Status::Ok
    }

    pub fn remove(&mut self, peer: PeerId) {
        if let Some((namespace, serial)) = self.players.remove(&peer)
            && let Some(room) = self.rooms.get_mut(&namespace)
        {
            room.remove(&serial);
            if room.is_empty() {
                self.rooms.remove(&namespace);
            }
        }
    }

    /// Lists one room; there is no way to list them all. A crowded room is sampled from both ends,
    /// so that neither squatters nor a flood of newcomers can hide everyone else.
    pub fn discover(&self, Discover { namespace, limit, cookie }: Discover) -> Discovered {
        if !(1..=wire::MAX_NAMESPACE_BYTES).contains(&namespace.len()) {
            return Discovered { status: Status::InvalidNamespace.into(), ..Discovered::default() };
        }
        let seen =
            cookie.and_then(|cookie| cookie.first_chunk().copied()).map_or(0, u64::from_be_bytes);
        let limit = limit.unwrap_or(u64::MAX).min(wire::MAX_RECORDS_IN_ANSWER as u64);
        let room = self.rooms.get(&namespace);
        let mut unseen = room.map(|room| room.range(seen.saturating_add(1)..)).unwrap_or_default();
        let registrations = (0..limit)
            .map_while(|turn| if turn % 2 == 0 { unseen.next_back() } else { unseen.next() })
            .map(|(_, record)| Registration {
                namespace: namespace.clone(),
                record: record.clone(),
                ttl: wire::TTL_SECONDS,
            })
            .collect();
        let cookie = [&self.serial.to_be_bytes(), namespace.as_bytes()].concat();
        Discovered { registrations, cookie: Some(cookie), status: Status::Ok.into() }
    }
}

#[cfg(test)]
mod tests {
    use libp2p::core::PeerRecord;

    use super::*;
    use crate::Identity;

    fn peer(seed: u8) -> PeerId {
        Identity::from_seed([seed; 32]).id().to_peer_id()
    }

    fn registration(seed: u8, room: &str) -> Registration {
        let record =
            PeerRecord::new(&Identity::from_seed([seed; 32]).keypair(), Vec::new()).unwrap();
        let record = record.into_signed_envelope().into_protobuf_encoding();
        Registration { namespace: room.into(), record, ttl: u64::MAX }
    }

    fn list(
        registry: &Registry,
        room: &str,
        cookie: Option<Vec<u8>>,
    ) -> (Vec<PeerId>, Option<Vec<u8>>) {
        let answer = registry.discover(Discover { namespace: room.into(), limit: None, cookie });
        let signer = |listed: &Registration| open_record(&listed.record).unwrap().0.to_peer_id();
        (answer.registrations.iter().map(signer).collect(), answer.cookie)
    }

    #[test]
    fn a_cookie_brings_only_who_is_new_in_that_room() {
        let mut registry = Registry::new(10);
        registry.register(peer(1), registration(1, "a"));
        let (listed, cookie) = list(&registry, "a", None);
        assert_eq!(listed, [peer(1)]);
        registry.register(peer(2), registration(2, "a"));
        registry.register(peer(3), registration(3, "b"));
        assert_eq!(list(&registry, "a", cookie).0, [peer(2)]);
        assert_eq!(list(&registry, "a", Some(vec![0xff; 8])).0, []);
        assert_eq!(list(&registry, "", None).0, []);
    }

    #[test]
    fn nobody_registers_another_or_takes_two_places() {
        let mut registry = Registry::new(2);
        assert_eq!(registry.register(peer(1), registration(2, "a")), Status::InvalidRecord);
        for room in ["a", "b", "c"] {
            assert_eq!(registry.register(peer(1), registration(1, room)), Status::Ok);
        }
        assert_eq!(registry.register(peer(2), registration(2, "c")), Status::Ok);
        assert_eq!(registry.register(peer(3), registration(3, "c")), Status::Unavailable);
        assert_eq!((registry.players(), registry.rooms()), (2, 1));
        [1, 2].into_iter().for_each(|seed| registry.remove(peer(seed)));
        assert_eq!((registry.players(), registry.rooms()), (0, 0));
    }

    #[test]
    fn a_crowd_hides_neither_the_first_player_nor_the_last() {
        let mut registry = Registry::new(1000);
        for seed in 0..=255 {
            registry.register(peer(seed), registration(seed, "a"));
        }
        let (listed, _) = list(&registry, "a", None);
        assert_eq!(listed.len(), wire::MAX_RECORDS_IN_ANSWER);
        assert_eq!(listed[..2], [peer(255), peer(0)]);
    }
}
