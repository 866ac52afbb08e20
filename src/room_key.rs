//! Our key in a room. It is made from the room's secret, so when a vote changes that, we store what leads from the key
//! of the new secret back to the one that the others know us by. What is stored holds no name, secret or key.

use data_encoding::HEXLOWER;
use hobnob_net::{Config, Identity, Invite, PlayerId};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::GAME;
use crate::preferences::{Fields, Store};

/// Its key among the preferences.
const MOVED_ROOMS: &str = "moved_rooms";
/// More than the saved and the recent rooms together. The oldest make way.
const MAX_MOVED_ROOMS: usize = 64;

/// One window's or tab's way back to its key, in a room that has changed its secret.
#[derive(Serialize, Deserialize)]
struct Moved {
    /// The same for every window, so that any of them can forget the room.
    room: String,
    /// Who the present secret would make us.
    player: PlayerId,
    offset: String,
}

pub struct RoomKey {
    /// The window's or the tab's own, from which each room's is made.
    own: Identity,
    in_use: Identity,
    /// Who the room's present secret would make us.
    by_secret: PlayerId,
}

impl RoomKey {
    pub fn recall(own: Identity, config: &Config, store: &mut impl Store) -> Self {
        let made = own.for_room(config);
        let by_secret = made.id();
        let moved = load(store).into_iter().find(|moved| moved.player == by_secret);
        let in_use = moved.and_then(|moved| made.offset_by(&moved.offset)).unwrap_or(made);
        Self { own, in_use, by_secret }
    }

    pub fn identity(&self) -> Identity {
        self.in_use.clone()
    }

    /// Takes the room's present invite, which may have a new secret. The error is for the player.
    pub fn follow(&mut self, room: &Invite, store: &mut impl Store) -> Result<(), String> {
        let made = self.own.for_room(&Config::new(GAME).invite(room));
        let player = made.id();
        let before = std::mem::replace(&mut self.by_secret, player);
        if player == before {
            return Ok(());
        }
        let mut rooms = load(store);
        rooms.retain(|moved| moved.player != before && moved.player != player);
        rooms.push(Moved { room: digest_of(room), player, offset: made.offset_to(&self.in_use) });
        save(store, &rooms[rooms.len().saturating_sub(MAX_MOVED_ROOMS)..])
    }

    /// Removes what any window has stored of this room. The error is for the player.
    pub fn forget(room: &Invite, store: &mut impl Store) -> Result<(), String> {
        let (mut rooms, digest) = (load(store), digest_of(room));
        let count = rooms.len();
        rooms.retain(|moved| moved.room != digest);
        if rooms.len() == count {
            return Ok(());
        }
        save(store, &rooms)
    }
}

pub fn digest_of(room: &Invite) -> String {
    let hash = Sha256::new_with_prefix(b"hobnob moved room")
        .chain_update(room.room().to_lowercase())
        .chain_update([0])
        .chain_update(room.secret().map_or("", |secret| secret.expose()));
    HEXLOWER.encode(&hash.finalize()[..8])
}

/// An entry that makes no sense costs no other.
fn load(store: &mut impl Store) -> Vec<Moved> {
    let fields = store.load();
    let entries = fields.get(MOVED_ROOMS).and_then(|list| list.as_array()).into_iter().flatten();
    entries.filter_map(|entry| Moved::deserialize(entry).ok()).collect()
}

fn save(store: &mut impl Store, rooms: &[Moved]) -> Result<(), String> {
    store.save(Fields::from_iter([(MOVED_ROOMS.to_owned(), serde_json::json!(rooms))]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Invites to one room, each with another secret.
    fn invites() -> [Invite; 3] {
        ["gravy dingo wheat brick", "lamp river tulip brook", "melon otter lamp cross"]
            .map(|secret| format!("eager face {secret}").parse().unwrap())
    }

    fn enter(own: &Identity, room: &Invite, store: &mut Fields) -> RoomKey {
        RoomKey::recall(own.clone(), &Config::new(GAME).invite(room), store)
    }

    fn id_by_secret(own: &Identity, room: &Invite) -> PlayerId {
        own.for_room(&Config::new(GAME).invite(room)).id()
    }

    #[test]
    fn a_room_that_keeps_its_secret_stores_nothing() {
        let (own, [room, ..], mut store) = (Identity::generate(), invites(), Fields::new());
        let mut key = enter(&own, &room, &mut store);
        key.follow(&room, &mut store).unwrap();
        RoomKey::forget(&room, &mut store).unwrap();
        assert_eq!(key.identity().id(), id_by_secret(&own, &room));
        assert_eq!(store, Fields::new());
    }

    #[test]
    fn each_window_stays_its_own_player_through_two_votes_until_the_room_is_forgotten() {
        let (windows, rooms) = ([(); 2].map(|()| Identity::generate()), invites());
        let mut store = Fields::new();
        for own in &windows {
            enter(own, &rooms[0], &mut store).follow(&rooms[1], &mut store).unwrap();
            enter(own, &rooms[1], &mut store).follow(&rooms[2], &mut store).unwrap();
        }
        for own in &windows {
            let id = enter(own, &rooms[2], &mut store).identity().id();
            assert_eq!(id, id_by_secret(own, &rooms[0]));
        }
        assert_eq!(load(&mut store).len(), 2);

        RoomKey::forget(&rooms[1], &mut store).unwrap();
        assert_eq!(load(&mut store).len(), 2, "a namesake is another room");
        RoomKey::forget(&rooms[2], &mut store).unwrap();
        assert_eq!(store[MOVED_ROOMS], json!([]));
    }

    #[test]
    fn a_damaged_entry_costs_no_other() {
        let (own, [old, new, _], mut store) = (Identity::generate(), invites(), Fields::new());
        enter(&own, &old, &mut store).follow(&new, &mut store).unwrap();
        store[MOVED_ROOMS].as_array_mut().unwrap().insert(0, json!({ "player": 7 }));
        assert_eq!(enter(&own, &new, &mut store).identity().id(), id_by_secret(&own, &old));
    }
}
