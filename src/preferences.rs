//! What a player has chosen, in a window or a page alike. Each preference is stored under a key of its own, so one that
//! makes no sense costs no other, and two windows overwrite only what each has changed.

use std::collections::BTreeMap;

use hobnob_net::PlayerId;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::games::script::listing::GameKey;
use crate::world::Outfit;

/// With these, everything fits the settings file.
const MAX_MUTED: usize = 100;
const MAX_FRIENDS_VOLUMES: usize = 100;
pub const MAX_SAVED_ROOMS: usize = 12;
pub const MAX_GAMES: usize = 16;
/// What the key of a game begins with. It has the version of this format in it.
pub const GAME_KEY: &str = "game/1/";

pub type Fields = Map<String, Value>;

/// Where preferences last from one run to the next.
pub trait Store: Send + Sync {
    fn load(&mut self) -> Fields;
    /// Sets these, and leaves the rest. The error is for the player.
    fn save(&mut self, changed: Fields) -> Result<(), String>;
}

/// Takes in what has changed. A record that has been deleted leaves nothing behind.
pub fn merge(stored: &mut Fields, changed: Fields) {
    stored.extend(changed);
    stored.retain(|key, value| !(value.is_null() && key.contains('/')));
}

/// Keeps them only for this run.
impl Store for Fields {
    fn load(&mut self) -> Fields {
        self.clone()
    }

    fn save(&mut self, changed: Fields) -> Result<(), String> {
        merge(self, changed);
        Ok(())
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub outfit: Option<Outfit>,
    /// These four are in percent.
    pub volume: u8,
    pub music: u8,
    pub map_zoom: u16,
    pub text_size: u16,
    pub reduced_motion: bool,
    /// In percent: all voices, and those friends' that are not at 100, the latest last.
    pub voices: u8,
    pub friends_volumes: Vec<(PlayerId, u8)>,
    /// Whether the microphone sends on a held key, and not on speech.
    pub talks_on_key: bool,
    pub has_headphones: bool,
    /// The IDs of devices, in place of the system's choice.
    pub microphone: Option<String>,
    pub speakers: Option<String>,
    /// The name of a key, by that of its action.
    pub keys: BTreeMap<String, String>,
    /// In the system's points.
    pub window: Option<[u16; 2]>,
    /// The latest last.
    pub muted: Vec<PlayerId>,
    /// The player's own list for the easel.
    pub words: String,
    /// Each an invite or a code.
    pub saved_rooms: Vec<String>,
    /// The paths of the player's own maps, the latest first.
    pub maps: Vec<String>,
    /// The address of the page that links lead to, in place of the one that is built in.
    pub page: String,
    /// The code of a language, in place of the system's.
    pub language: Option<String>,
    /// All other keys. Each of the player's own games has one, so that two windows can each keep theirs.
    #[serde(flatten)]
    others: Fields,
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            outfit: None,
            volume: 70,
            music: 50,
            map_zoom: 100,
            text_size: 100,
            reduced_motion: false,
            voices: 100,
            friends_volumes: Vec::new(),
            talks_on_key: false,
            has_headphones: false,
            microphone: None,
            speakers: None,
            keys: BTreeMap::new(),
            window: None,
            muted: Vec::new(),
            words: String::new(),
            saved_rooms: Vec::new(),
            maps: Vec::new(),
            page: String::new(),
            language: None,
            others: Fields::new(),
        }
    }
}

impl Preferences {
    pub const MAP_ZOOM: [u16; 2] = [100, 300];
    pub const TEXT_SIZE: [u16; 2] = [70, 200];

    fn read(mut fields: Fields) -> Self {
        fields.retain(|key, value| {
            Self::deserialize(Fields::from_iter([(key.clone(), value.clone())])).is_ok()
        });
        let mut read = Self::deserialize(fields).unwrap_or_default();
        (read.volume, read.music) = (read.volume.min(100), read.music.min(100));
        read.voices = read.voices.min(100);
        read.map_zoom = read.map_zoom.clamp(Self::MAP_ZOOM[0], Self::MAP_ZOOM[1]);
        read.text_size = read.text_size.clamp(Self::TEXT_SIZE[0], Self::TEXT_SIZE[1]);
        read
    }

    fn fields(&self) -> Fields {
        let Ok(Value::Object(fields)) = serde_json::to_value(self) else {
            unreachable!("a struct is an object")
        };
        fields
    }

    /// The player's own games, with their texts.
    pub fn games(&self) -> impl Iterator<Item = (GameKey, &str)> {
        let key_of =
            |name: &str| u64::from_str_radix(name.strip_prefix(GAME_KEY)?, 16).ok().map(GameKey);
        self.others.iter().filter_map(move |(name, text)| Some((key_of(name)?, text.as_str()?)))
    }

    pub fn game(&self, key: GameKey) -> Option<&str> {
        self.games().find_map(|(known, text)| (known == key).then_some(text))
    }

    /// With `None`, deletes it.
    pub fn set_game(&mut self, GameKey(key): GameKey, text: Option<String>) {
        self.set_record(format!("{GAME_KEY}{key:016x}"), text.as_ref());
    }

    /// Something that has a key of its own, with a `/` in it.
    pub fn record<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        T::deserialize(self.others.get(key)?).ok()
    }

    /// Each of those whose key begins so.
    pub fn records<T: DeserializeOwned>(&self, prefix: &str) -> Vec<(String, T)> {
        let keys =
            self.others.iter().filter(|(key, value)| key.starts_with(prefix) && !value.is_null());
        keys.filter_map(|(key, _)| Some((key.clone(), self.record(key)?))).collect()
    }

    /// With `None`, deletes it.
    pub fn set_record(&mut self, key: String, record: Option<&impl Serialize>) {
        if record.is_some() || self.others.contains_key(&key) {
            self.others.insert(key, serde_json::json!(record));
        }
    }

    pub fn volume_of(&self, id: PlayerId) -> u8 {
        self.friends_volumes.iter().find(|(known, _)| *known == id).map_or(100, |(_, it)| *it)
    }

    pub fn set_volume_of(&mut self, id: PlayerId, percent: u8) {
        let volumes = &mut self.friends_volumes;
        volumes.retain(|(known, _)| *known != id);
        volumes.extend((percent != 100).then_some((id, percent)));
        volumes.drain(..volumes.len().saturating_sub(MAX_FRIENDS_VOLUMES));
    }

    pub fn set_muted(&mut self, id: PlayerId, is_muted: bool) {
        self.muted.retain(|known| *known != id);
        self.muted.extend(is_muted.then_some(id));
        self.muted.drain(..self.muted.len().saturating_sub(MAX_MUTED));
    }
}

/// The preferences in use, and their store.
pub struct Keeper {
    pub current: Preferences,
    saved: Preferences,
    store: Box<dyn Store>,
    /// Why the last save failed.
    trouble: Option<String>,
}

impl Keeper {
    pub fn new(mut store: Box<dyn Store>) -> Self {
        let saved = Preferences::read(store.load());
        let mut current = saved.clone();
        current.outfit.get_or_insert_with(Outfit::random);
        Self { current, saved, store, trouble: None }
    }

    pub fn trouble(&self) -> Option<&str> {
        self.trouble.as_deref()
    }

    pub fn is_saved(&self) -> bool {
        self.current == self.saved
    }

    pub fn save(&mut self) {
        if self.is_saved() {
            return;
        }
        let (mut changed, before) = (self.current.fields(), self.saved.fields());
        changed.retain(|key, value| before.get(key) != Some(value));
        self.trouble = self.store.save(changed).err();
        if self.trouble.is_none() {
            self.saved = self.current.clone();
        }
    }

    /// Changes a list, to which another window may have added meanwhile.
    pub fn edit_lists(&mut self, edit: impl FnOnce(&mut Preferences)) {
        if self.trouble.is_none() {
            let stored = Preferences::read(self.store.load());
            for ours in [&mut self.current, &mut self.saved] {
                (ours.muted, ours.saved_rooms) = (stored.muted.clone(), stored.saved_rooms.clone());
                ours.maps.clone_from(&stored.maps);
            }
        }
        edit(&mut self.current);
        self.save();
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.save();
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_preference_that_makes_no_sense_costs_no_other_and_is_not_overwritten() {
        let stored = json!({ "volume": "loud", "music": 5, "text_size": 0, "outfit": { "hat": 2 }, "later": 1 });
        let mut keeper = Keeper::new(Box::new(stored.as_object().unwrap().clone()));
        let Preferences { volume, music, text_size, outfit, .. } = keeper.current;
        assert_eq!((volume, music, text_size, outfit.unwrap().hat), (70, 5, 70, 2));
        keeper.current.music = 6;
        keeper.save();
        let expected = json!({ "volume": "loud", "music": 6, "text_size": 0, "outfit": { "hat": 2 }, "later": 1 });
        assert_eq!(Value::from(keeper.store.load()), expected);
    }
}
