//! What this device keeps of a room from one evening to the next: its organisers' orders, and for a saved room its
//! name, its champions and its pictures. Each is a preference of its own, whose key has the format's version.

use data_encoding::BASE64;
use hobnob_net::{Invite, MAX_ROOM_CHARS, PlayerId, plain_text};
use serde::{Deserialize, Serialize};

use crate::games::drawing::picture::{Drawing, Op};
use crate::preferences::Preferences;
use crate::room_key::digest_of;
use crate::world::Outfit;

const KEEPSAKES: &str = "keepsakes/1/";
const ORDERS: &str = "orders/1/";

/// The oldest make way. A picture takes a few thousand bytes.
const MAX_CHAMPIONS: usize = 100;
const MAX_PICTURE_BYTES: usize = 64 * 1024;
/// Rooms that we organise and have not saved. The saved ones are kept beside these.
const MAX_UNSAVED: usize = 16;
/// A champion within this many seconds of the last is of the same evening.
const EVENING: u64 = 6 * 3600;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Keepsakes {
    pub title: String,
    /// In both, the latest is last.
    pub champions: Vec<Champion>,
    pictures: Vec<Picture>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Champion {
    /// Of all who share the most points.
    pub names: String,
    pub outfit: Option<Outfit>,
    pub points: u32,
    /// In seconds of Unix time.
    pub at: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Picture {
    word: String,
    by: String,
    /// Four bytes each, in base64.
    ops: String,
}

/// It is under our ID in that room, and only our key can read `save`.
#[derive(Serialize, Deserialize)]
struct StoredOrders {
    room: String,
    save: String,
    at: u64,
}

fn key_of(room: &Invite) -> String {
    format!("{KEEPSAKES}{}", digest_of(room))
}

impl Keepsakes {
    pub fn of(room: &Invite, preferences: &Preferences) -> Self {
        preferences.record(&key_of(room)).unwrap_or_default()
    }

    /// The same for less work, since the lobby asks at each frame.
    pub fn title_of(room: &Invite, preferences: &Preferences) -> String {
        #[derive(Deserialize)]
        struct Titled {
            title: String,
        }
        let title = preferences.record::<Titled>(&key_of(room)).map(|it| it.title);
        plain_text(&title.unwrap_or_default(), MAX_ROOM_CHARS)
    }

    pub fn store(&self, room: &Invite, preferences: &mut Preferences) {
        preferences.set_record(key_of(room), Some(self).filter(|it| **it != Self::default()));
    }

    /// It takes the place of this evening's, unless that had more points in a room that has emptied since.
    pub fn crown(&mut self, champion: Champion) {
        match self.champions.last_mut().filter(|last| champion.at.abs_diff(last.at) < EVENING) {
            Some(last) if (champion.points, &champion.names) == (last.points, &last.names) => {}
            Some(last) if champion.points >= last.points => *last = champion,
            Some(_) => {}
            None => self.champions.push(champion),
        }
        self.champions.drain(..self.champions.len().saturating_sub(MAX_CHAMPIONS));
    }

    pub fn add(&mut self, Drawing { word, by, ops }: &Drawing) {
        let bytes = Vec::from_iter(ops.iter().flat_map(|op| u32::from(*op).to_be_bytes()));
        let picture = Picture { word: word.clone(), by: by.clone(), ops: BASE64.encode(&bytes) };
        self.pictures.retain(|known| *known != picture);
        self.pictures.push(picture);
        let size = |it: &Picture| it.ops.len() + it.word.len() + it.by.len();
        while self.pictures.iter().map(size).sum::<usize>() > MAX_PICTURE_BYTES {
            self.pictures.remove(0);
        }
    }

    pub fn drawings(&self) -> Vec<Drawing> {
        let drawing = |Picture { word, by, ops }: &Picture| {
            let bytes = BASE64.decode(ops.as_bytes()).ok()?;
            let ops = bytes.as_chunks().0.iter().map(|bits| Op::from(u32::from_be_bytes(*bits)));
            Some(Drawing { word: word.clone(), by: by.clone(), ops: ops.collect() })
        };
        self.pictures.iter().filter_map(drawing).collect()
    }
}

pub fn orders_of(me: PlayerId, preferences: &Preferences) -> Option<Vec<u8>> {
    let stored: StoredOrders = preferences.record(&format!("{ORDERS}{me}"))?;
    BASE64.decode(stored.save.as_bytes()).ok()
}

pub fn store_orders(
    me: PlayerId,
    room: &Invite,
    save: &[u8],
    at: u64,
    preferences: &mut Preferences,
) {
    let stored = StoredOrders { room: digest_of(room), save: BASE64.encode(save), at };
    let key = format!("{ORDERS}{me}");
    preferences.set_record(key.clone(), Some(&stored));
    let saved =
        preferences.saved_rooms.iter().filter_map(|room| Some(digest_of(&room.parse().ok()?)));
    let saved = Vec::from_iter(saved);
    let mut unsaved = preferences.records::<StoredOrders>(ORDERS);
    unsaved.retain(|(other, it)| *other != key && !saved.contains(&it.room));
    unsaved.sort_by_key(|(_, it)| std::cmp::Reverse(it.at));
    for (key, _) in unsaved.into_iter().skip(MAX_UNSAVED - 1) {
        preferences.set_record(key, None::<&()>);
    }
}

/// The room has a new secret.
pub fn follow(old: &Invite, new: &Invite, preferences: &mut Preferences) {
    let keepsakes = Keepsakes::of(old, preferences);
    if keepsakes != Keepsakes::default() {
        keepsakes.store(new, preferences);
        Keepsakes::default().store(old, preferences);
    }
    for (key, orders) in preferences.records::<StoredOrders>(ORDERS) {
        if orders.room == digest_of(old) {
            preferences.set_record(key, Some(&StoredOrders { room: digest_of(new), ..orders }));
        }
    }
}

pub fn forget(room: &Invite, preferences: &mut Preferences) {
    Keepsakes::default().store(room, preferences);
    for (key, orders) in preferences.records::<StoredOrders>(ORDERS) {
        if orders.room == digest_of(room) {
            preferences.set_record(key, None::<&()>);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn rooms() -> [Invite; 2] {
        ["gravy dingo wheat brick", "lamp river tulip brook"]
            .map(|it| format!("eager face {it}").parse().unwrap())
    }

    #[test]
    fn each_evening_has_one_champion_and_the_format_is_pinned() {
        let ([old, new], mut preferences) = (rooms(), Preferences::default());
        let mut kept = Keepsakes { title: "4B".into(), ..Keepsakes::default() };
        for (names, points, at) in
            [("Ann", 10, 100), ("Bo", 70, 900), ("Cy", 2, 1000), ("Cy", 2, 600_000)]
        {
            kept.crown(Champion { names: names.into(), outfit: None, points, at });
        }
        let drawing =
            Drawing { word: "sky".into(), by: "Bo".into(), ops: vec![Op::Fill(7), Op::Undo] };
        [&drawing; 2].into_iter().for_each(|it| kept.add(it));
        kept.store(&old, &mut preferences);
        follow(&old, &new, &mut preferences);
        let stored = json!({
            "title": "4B",
            "champions": [
                { "names": "Bo", "outfit": null, "points": 70, "at": 900 },
                { "names": "Cy", "outfit": null, "points": 2, "at": 600_000 },
            ],
            "pictures": [{ "word": "sky", "by": "Bo", "ops": "CHAAAAwAAAA=" }],
        });
        assert_eq!(preferences.records::<serde_json::Value>(KEEPSAKES), [(key_of(&new), stored)]);
        assert_eq!(Keepsakes::of(&new, &preferences).drawings(), [drawing]);
    }

    #[test]
    fn a_saved_rooms_orders_outlast_any_number_of_other_rooms_until_it_is_forgotten() {
        let ([saved, other], mut preferences) = (rooms(), Preferences::default());
        let id = |number| PlayerId::from_bytes([number; 32]);
        preferences.saved_rooms.push(saved.to_string());
        store_orders(id(0), &saved, b"ours", 0, &mut preferences);
        (1..100).for_each(|at| store_orders(id(at), &other, b"", at.into(), &mut preferences));
        assert_eq!(preferences.records::<StoredOrders>(ORDERS).len(), 17);
        assert_eq!(orders_of(id(0), &preferences).unwrap(), b"ours");
        forget(&saved, &mut preferences);
        assert_eq!(orders_of(id(0), &preferences), None);
    }
}
