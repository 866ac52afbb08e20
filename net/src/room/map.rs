//! A table that anyone edits, and that can outlast the room in a file.

use std::io::{self, ErrorKind};
use std::marker::PhantomData;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::stand_ins::StandIns;
use crate::driver::Driver;
use crate::proto::limits::{MAX_KEY, MAX_VALUE};
use crate::proto::wire::{MapEntry, Subject};
use crate::proto::{Map, Scope, Shared, save};
use crate::room::files::{about, invalid, read_at_most, read_if_there, write_whole};
use crate::{PlayerId, Progress, Refused, Room, WorldId, cbor};

/// A map from `K` to `V` that all players edit, from [`Room::map`].
///
/// An edit shows here at once. It beats every edit of that key that we had seen, and of two that were made
/// apart, the later wins. Copies of one [world](Self::world) merge key by key, after a split or from a save. Keys
/// are compared by their CBOR, so don't use a float or a `HashMap` in one.
///
/// An entry that is not a well-formed `K` and `V` is kept and saved, but is left out of what you read, with
/// [`Notice::OtherEntries`](crate::Notice::OtherEntries).
///
/// ```
/// # let room = hobnob_net::sim::Sim::new(1).join::<()>(hobnob_net::Config::new("my-game"));
/// let blocks = room.map::<[i32; 3], u8>("blocks")?;
/// blocks.set(&[4, 0, -2], &7)?;
/// assert_eq!(Vec::from_iter(blocks.changes()), [([4, 0, -2], Some(7))]);
/// # Ok::<(), hobnob_net::Refused>(())
/// ```
pub struct SharedMap<'a, K, V> {
    driver: &'a dyn Driver,
    stand_ins: &'a StandIns,
    subject: Subject,
    entries: PhantomData<fn(K, V)>,
}

impl<S> Room<S> {
    /// The map of this name. The first call opens it, and the others' entries then arrive.
    ///
    /// # Errors
    /// If the name is over 64 bytes, or 16 other maps are open.
    pub fn map<K, V>(&self, name: &str) -> Result<SharedMap<'_, K, V>, Refused> {
        let subject = Subject::Map(self.public_name(name)?.as_ref().into());
        self.driver.share(|shared, scope| shared.maps.open(&mut shared.table, scope, &subject))?;
        let (driver, stand_ins) = (&*self.driver, &self.stand_ins);
        Ok(SharedMap { driver, stand_ins, subject, entries: PhantomData })
    }

    /// Drops our copy of a map. The others keep theirs, and [`Self::map`] opens it afresh.
    ///
    /// # Errors
    /// [`Refused::Unsent`] while another player may lack an edit of ours.
    pub fn close_map(&mut self, name: &str) -> Result<(), Refused> {
        let subject = Subject::Map(self.full_name(name).into());
        self.driver.share(|shared, scope| shared.close(scope, &subject))
    }
}

impl<K: Serialize + DeserializeOwned, V: Serialize + DeserializeOwned> SharedMap<'_, K, V> {
    /// The value of `key`.
    pub fn get(&self, key: &K) -> Option<V> {
        let key = cbor::encode(key, "a key", MAX_KEY).ok()?;
        self.with(|map, scope| {
            let value = self.stand_ins.decode(map.value(&key)?);
            if value.is_none() {
                Map::note_unreadable(scope);
            }
            value
        })
    }

    /// Sets a key for everyone. Setting the value that it has costs nothing.
    ///
    /// # Errors
    /// If the key takes over 64 bytes or the value over 256, or at 500,000 keys or 32 MiB.
    pub fn set(&self, key: &K, value: &V) -> Result<(), Refused> {
        self.put(key, Some(self.stand_ins.encode(value, "a value", MAX_VALUE)?))
    }

    /// Removes a key for everyone. It still counts toward the limit, so that an old copy can't bring it back.
    ///
    /// # Errors
    /// If the key takes over 64 bytes.
    pub fn remove(&self, key: &K) -> Result<(), Refused> {
        self.put(key, None)
    }

    /// Every entry, in no useful order. For a large map, follow [`Self::changes`] instead.
    pub fn iter(&self) -> impl Iterator<Item = (K, V)> + use<K, V> {
        let entries = self.with(|map, _| Vec::from_iter(map.entries().cloned()));
        self.decode(entries).into_iter().filter_map(|(key, value)| Some((key, value?)))
    }

    /// Takes the keys that anyone has changed since the last call, each once, with the value that it has now.
    pub fn changes(&self) -> impl Iterator<Item = (K, Option<V>)> + use<K, V> {
        let entries = self.with(|map, _| Vec::from_iter(map.take_changes().cloned()));
        self.decode(entries).into_iter()
    }

    fn decode(&self, entries: Vec<MapEntry>) -> Vec<(K, Option<V>)> {
        let decode = |MapEntry(key, _, value): &MapEntry| {
            let value = value.as_ref().map_or(Some(None), |it| self.stand_ins.decode(it).map(Some));
            cbor::decode_whole(key).zip(value)
        };
        let decoded = Vec::from_iter(entries.iter().filter_map(decode));
        if decoded.len() < entries.len() {
            self.driver.share(|_, scope| Map::note_unreadable(scope));
        }
        decoded
    }

    fn put(&self, key: &K, value: Option<Vec<u8>>) -> Result<(), Refused> {
        let key = cbor::encode(key, "a key", MAX_KEY)?;
        self.stand_ins.check(&key)?;
        self.with(|map, scope| map.set(scope, self.driver.wall_time(), key, value))
    }
}

impl<K, V> SharedMap<'_, K, V> {
    /// Whether we have had the copy of every player who had this map open, or have found that nobody had.
    /// Until then a map that looks empty may not be, so wait for this before you generate a world.
    pub fn is_in_step(&self) -> bool {
        self.look(|shared| shared.reconciler.is_in_step(&self.subject))
    }

    /// How far we are, until the map is [in step](Self::is_in_step), and later while our copy is being compared
    /// with another player's that differs.
    pub fn progress(&self) -> Option<Progress> {
        self.look(|shared| shared.reconciler.progress(&self.subject))
    }

    /// Which world this is: that of the save that we loaded, or else the room's. It is `None` until the map has
    /// one of those, or entries of its own while in step.
    ///
    /// Maps that were begun in different rooms are different worlds. They merge when they meet, unless either
    /// has ever been saved.
    pub fn world(&self) -> Option<WorldId> {
        self.with(|map, _| map.world())
    }

    /// The players who have another world open under this name. To visit theirs, [close](Room::close_map) the
    /// map and open it again.
    pub fn other_worlds(&self) -> Vec<(PlayerId, WorldId)> {
        self.look(|shared| shared.reconciler.other_worlds(&shared.table, &self.subject))
    }

    /// Writes the map to a file. If that fails, or the machine stops, the file that was there is left whole.
    ///
    /// Nothing in that file is lost. A save of this world is loaded first. Anything else, such as another world
    /// or a damaged save, is kept beside it with `.old` after its name.
    ///
    /// # Errors
    /// If the file can't be written. The error names it.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        let written =
            self.absorb(path).and_then(|has_all| write_whole(path, &self.to_bytes(), !has_all));
        written.map_err(|error| about("save", path, &error))
    }

    /// Merges a saved map into this one, for everyone. Whatever has been edited since keeps its newer value.
    ///
    /// # Errors
    /// [`ErrorKind::NotFound`] if there is no such file, and otherwise as for [`Self::load_bytes`].
    pub fn load(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        read(path)
            .and_then(|bytes| self.load_bytes(&bytes))
            .map_err(|error| about("load", path, &error))
    }

    /// Makes the map what it was in a save, for everyone, by undoing every edit that we have had since. The save
    /// may be of another world.
    ///
    /// # Errors
    /// As for [`Self::load`], and [`ErrorKind::WouldBlock`] until the map is [in step](Self::is_in_step).
    pub fn restore(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        read(path)
            .and_then(|bytes| self.restore_bytes(&bytes))
            .map_err(|error| about("restore", path, &error))
    }

    /// What [`Self::save`] writes, for a page, which has no files.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.with(|map, scope| save::encode(map.world_to_save(scope), map.entries()))
    }

    /// [Loads](Self::load) what [`Self::to_bytes`] gave.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidData`] if it is damaged, is of a newer format or another [world](Self::world), or
    /// would overfill the map. Nothing is loaded then.
    pub fn load_bytes(&self, bytes: &[u8]) -> io::Result<()> {
        let save = save::decode(bytes).map_err(invalid)?;
        self.with(|map, scope| map.load(scope, save)).map_err(invalid)
    }

    /// [Restores](Self::restore) what [`Self::to_bytes`] gave.
    ///
    /// # Errors
    /// As for [`Self::restore`].
    pub fn restore_bytes(&self, bytes: &[u8]) -> io::Result<()> {
        let save = save::decode(bytes).map_err(invalid)?;
        if !self.is_in_step() {
            return Err(io::Error::new(ErrorKind::WouldBlock, Refused::CatchingUp));
        }
        self.with(|map, scope| map.restore(scope, self.driver.wall_time(), save)).map_err(invalid)
    }

    /// Returns whether we now have all that the file holds.
    fn absorb(&self, path: &Path) -> io::Result<bool> {
        let bytes = read_if_there(path, save::MAX_BYTES as u64)?;
        let is_merged = |save| self.with(|map, scope| map.absorb(scope, save));
        Ok(bytes.is_empty() || save::decode(&bytes).is_ok_and(is_merged))
    }

    fn look<R>(&self, read: impl FnOnce(&Shared) -> R) -> R {
        self.driver.share(|shared, scope| {
            shared.review_map(scope, &self.subject);
            read(shared)
        })
    }

    fn with<R>(&self, act: impl FnOnce(&mut Map<'_>, &mut Scope<'_>) -> R) -> R {
        self.driver.share(|shared, scope| {
            shared.review_map(scope, &self.subject);
            act(&mut shared.maps.get(&mut shared.table, &self.subject), scope)
        })
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_at_most(path, save::MAX_BYTES as u64)
}
