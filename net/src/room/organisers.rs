//! Those who run a hosted room. Every player checks what they do by its signature.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::driver::Driver;
use crate::proto::limits::{MAX_KEY, MAX_MESSAGE};
use crate::proto::{self, Scope, WallTime};
use crate::{Door, Knock, PlayerId, Refused, Room, cbor};

/// A room's organisers and their orders, from [`Room::organisers`]. Whoever [hosts](crate::Config::host) the room is
/// the first. Orders stay in force when every organiser has gone. Any other room has none.
///
/// ```
/// use hobnob_net::{Config, Door, sim::Sim};
///
/// let mut sim = Sim::new(1);
/// let room = sim.join::<()>(Config::new("my-game").organisers().host());
/// sim.step();
/// room.organisers().set_door(Door::Locked)?;
/// room.organisers().set("topic", &"Fractions")?;
/// assert_eq!(room.organisers().get("topic"), Some("Fractions".to_owned()));
/// # Ok::<(), hobnob_net::Refused>(())
/// ```
pub struct Organisers<'a>(&'a dyn Driver);

impl<S> Room<S> {
    /// The room's organisers, if its config [asks for them](crate::Config::organisers).
    pub fn organisers(&self) -> Organisers<'_> {
        Organisers(&*self.driver)
    }
}

impl Organisers<'_> {
    /// All of them, here or not. The one who pressed Host comes first.
    pub fn all(&self) -> Vec<PlayerId> {
        self.read(|organisers| organisers.all().to_vec())
    }

    /// Whether this player, who may be us, is one.
    pub fn contains(&self, id: PlayerId) -> bool {
        self.read(|organisers| organisers.all().contains(&id))
    }

    /// Whether we named this one, and so can [dismiss](Self::dismiss) it.
    pub fn is_named_by_us(&self, id: PlayerId) -> bool {
        let peer = self.0.peer();
        peer.shared().organisers.has_named(peer.id(), id)
    }

    /// Whether this player, who may be us, has been [removed](Self::remove).
    pub fn has_removed(&self, id: PlayerId) -> bool {
        self.read(|organisers| organisers.is_removed(id))
    }

    /// What an organiser has last [set](Self::set) for `key`, if it is a well-formed `T`.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        self.read(|organisers| cbor::decode_whole(organisers.value(key)?))
    }

    /// It is [`Door::Knock`] by itself once there have been a hundred wrong guesses at the code.
    pub fn door(&self) -> Door {
        self.read(proto::Organisers::door)
    }

    /// Those at the door whom we may [let in](Self::let_in).
    pub fn knocks(&self) -> Vec<Knock> {
        let peer = self.0.peer();
        peer.shared().organisers.knocks(peer.id())
    }

    /// Makes a player in the room an organiser too.
    ///
    /// # Errors
    /// If we are none, that player is not here, or there are 16 already.
    pub fn name(&self, id: PlayerId) -> Result<(), Refused> {
        self.act(|organisers, scope, wall| organisers.name(scope, wall, id))
    }

    /// Takes back our naming of this one. Those whom it has named go with it, and its orders stay.
    ///
    /// # Errors
    /// If we are no organiser.
    pub fn dismiss(&self, id: PlayerId) -> Result<(), Refused> {
        self.act(|organisers, scope, wall| organisers.dismiss(scope, wall, id))
    }

    /// Has everyone shut this player out. Two seconds later the room has a new [code](Room::code).
    ///
    /// # Errors
    /// If we are no organiser, or that player is one.
    pub fn remove(&self, id: PlayerId) -> Result<(), Refused> {
        self.act(|organisers, scope, wall| organisers.remove(scope, wall, id))
    }

    /// Says what happens to newcomers. Those who are here can always come back.
    ///
    /// # Errors
    /// If we are no organiser.
    pub fn set_door(&self, door: Door) -> Result<(), Refused> {
        self.act(|organisers, scope, wall| organisers.set_door(scope, wall, door))
    }

    /// Opens the door to these players.
    ///
    /// # Errors
    /// If an organiser has closed it, and we are none.
    pub fn let_in(&self, ids: &[PlayerId]) -> Result<(), Refused> {
        self.act(|organisers, scope, wall| organisers.let_in(scope, wall, ids))
    }

    /// Sets a value that everyone can read, and that only an organiser can change. The latest stands. The room's
    /// [scope](Room::set_scope) has no part in its key. Beyond 6 KiB in all the oldest make way, first those whose key
    /// has a `/` in it, which suits a key for each player.
    ///
    /// # Errors
    /// If we are no organiser, or `value` takes over 4,096 bytes.
    pub fn set(&self, key: &str, value: &impl Serialize) -> Result<(), Refused> {
        cbor::within(key.len(), "a key", MAX_KEY)?;
        let value = cbor::encode(value, "a value", MAX_MESSAGE)?;
        self.act(|organisers, scope, wall| organisers.set_value(scope, wall, key, value))
    }

    /// A number that changes whenever there is something new to [save](Self::save).
    pub fn version(&self) -> u64 {
        self.read(proto::Organisers::digest)
    }

    /// All that must outlast an empty room, which only our own key can read. `None` in a room with no code.
    pub fn save(&self) -> Option<Vec<u8>> {
        self.act(|organisers, scope, _| organisers.save(scope))
    }

    /// Adds what was [saved](Self::save) under our key. `false` if it is damaged, or another player's.
    #[must_use]
    pub fn restore(&self, save: &[u8]) -> bool {
        self.act(|organisers, scope, _| organisers.restore(scope, save)).is_some()
    }

    fn read<T>(&self, read: impl FnOnce(&proto::Organisers) -> T) -> T {
        read(&self.0.peer().shared().organisers)
    }

    fn act<T>(&self, act: impl FnOnce(&mut proto::Organisers, &mut Scope<'_>, WallTime) -> T) -> T {
        let wall = self.0.wall_time();
        self.0.share(|shared, scope| act(&mut shared.organisers, scope, wall))
    }
}
