//! Things that move, which one player simulates at a time.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::stand_ins::StandIns;
use crate::driver::Driver;
use crate::proto::limits::MAX_STATE;
use crate::proto::wire::Subject;
use crate::proto::{Mix, Scope, Set, Table};
use crate::{Blend, ObjectId, PlayerId, Refused, Room};

/// A set of objects whose state is a `T`, from [`Room::objects`].
///
/// Each has one owner, who simulates it and [sets](Self::set) its state. An object costs nothing while its
/// state stays the same. Ask for the set at each tick. When an owner leaves, falls silent or stops asking,
/// its objects pass to a player who is asking, and it gets back those that were not changed meanwhile.
///
/// A change shows here at once. If it loses to another player's, you get
/// [`Overturned::Object`](crate::Overturned::Object).
///
/// ```
/// # use hobnob_net::{Config, ObjectId, sim::Sim};
/// # let mut sim = Sim::new(1);
/// # let room = sim.join::<()>(Config::new("my-game"));
/// # sim.advance(std::time::Duration::from_secs(2));
/// let balls = room.objects::<[f32; 2]>("balls")?;
/// let id = balls.spawn(&[0.0, 0.0])?;
/// for ball in balls.iter().filter(|ball| ball.owner == Some(room.me())) {
///     balls.set(ball.id, &[ball.state[0] + 0.5, ball.state[1]])?;
/// }
/// assert_eq!(balls.blended(id), Some([0.5, 0.0]));
/// # Ok::<(), hobnob_net::Refused>(())
/// ```
pub struct Objects<'a, T> {
    driver: &'a dyn Driver,
    stand_ins: &'a StandIns,
    name: String,
    state: PhantomData<fn(T) -> T>,
}

/// An object, as we last heard of it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Object<T> {
    /// Which.
    pub id: ObjectId,
    /// Who simulates it. `None` if that player has gone, and nobody has it yet.
    pub owner: Option<PlayerId>,
    /// Its latest state. To draw it, use [`Objects::blended`].
    pub state: T,
}

impl<S> Room<S> {
    /// The objects of this name. The first call opens the set, and the others' objects then arrive.
    ///
    /// # Errors
    /// If the name is over 64 bytes, or 16 other sets of objects and of motion are open.
    pub fn objects<T>(&self, name: &str) -> Result<Objects<'_, T>, Refused> {
        let objects = self.watch_objects(name)?;
        objects.with(Set::attend);
        Ok(objects)
    }

    /// [The same objects](Self::objects), for a game that only draws them. It inherits none, and others take
    /// over those that it has not changed for a second.
    ///
    /// # Errors
    /// As for [`Self::objects`].
    pub fn watch_objects<T>(&self, name: &str) -> Result<Objects<'_, T>, Refused> {
        let (driver, name) = (&*self.driver, self.public_name(name)?);
        driver.share(|shared, scope| shared.objects.open(&mut shared.table, scope, &name))?;
        Ok(Objects { driver, stand_ins: &self.stand_ins, name: name.into(), state: PhantomData })
    }

    /// Stops following a set, whose objects pass to the others. [`Self::objects`] opens it afresh.
    pub fn close_objects(&mut self, name: &str) {
        let subject = Subject::Objects(self.full_name(name).into());
        let _only_a_map_is_refused =
            self.driver.share(|shared, scope| shared.close(scope, &subject));
    }
}

impl<T> Objects<'_, T> {
    fn with<R>(&self, act: impl FnOnce(&mut Set, &mut Table, &mut Scope<'_>) -> R) -> R {
        self.driver
            .share(|shared, scope| act(shared.objects.get(&self.name), &mut shared.table, scope))
    }

    fn change<R>(&self, act: impl FnOnce(&mut Set, &mut Table, &mut Scope<'_>) -> R) -> R {
        self.with(|set, table, scope| {
            set.attend(table, scope);
            act(set, table, scope)
        })
    }

    /// Becomes its owner at once, as on a touch. Of two players who take it at the same moment, the earlier
    /// keeps it, and the other sees it glide to where that one has it.
    ///
    /// # Errors
    /// If there is no such object, or another player has [locked](Self::lock) it.
    pub fn take(&self, id: ObjectId) -> Result<(), Refused> {
        self.change(|set, table, scope| set.take(table, scope, id))
    }

    /// Keeps others from taking an object of ours, or lets them again. While we are out of the room
    /// anyone may take it, and otherwise we have it back when we return.
    ///
    /// # Errors
    /// If it is not ours.
    pub fn lock(&self, id: ObjectId, is_locked: bool) -> Result<(), Refused> {
        self.change(|set, table, scope| {
            set.keep_for(table, scope, id, is_locked.then(|| scope.me()))
        })
    }

    /// Asks for an object. Its owner gets [`Event::Requested`](crate::Event::Requested), and may
    /// [give](Self::give) it. If no answer comes, ask again. One with no owner is ours at once.
    ///
    /// # Errors
    /// If there is no such object. [`Refused::TooFast`] beyond 60 requests a second.
    pub fn request(&self, id: ObjectId) -> Result<(), Refused> {
        self.driver
            .share(|shared, scope| shared.objects.request(&mut shared.table, scope, &self.name, id))
    }

    /// Hands an object of ours to another player, who gets it locked. It is ours until that player has it.
    ///
    /// # Errors
    /// If it is not ours, or that player is not in the room with this set open.
    pub fn give(&self, id: ObjectId, to: PlayerId) -> Result<(), Refused> {
        self.change(|set, table, scope| set.keep_for(table, scope, id, Some(to)))
    }

    /// Removes an object of ours for everyone. That beats a player who was just taking it. Of two players who
    /// take it and despawn it, the earlier has it.
    ///
    /// # Errors
    /// If it is not ours.
    pub fn despawn(&self, id: ObjectId) -> Result<(), Refused> {
        self.change(|set, table, scope| set.despawn(table, scope, id))
    }
}

impl<T: Serialize> Objects<'_, T> {
    /// Makes an object, which we own.
    ///
    /// # Errors
    /// If `state` takes over 256 bytes, if we are still [catching up](Room::is_caught_up), or at 1,024
    /// objects in the set.
    pub fn spawn(&self, state: &T) -> Result<ObjectId, Refused> {
        let state = encode(self.stand_ins, state)?;
        self.change(|set, table, scope| set.spawn(table, scope, None, state))
    }

    /// Makes an object whose ID every player knows, such as the one ball. If several players do that, all
    /// end with the same object.
    ///
    /// # Errors
    /// As for [`Self::spawn`], and [`Refused::Taken`] if it is there already.
    pub fn spawn_as(&self, id: ObjectId, state: &T) -> Result<(), Refused> {
        let state = encode(self.stand_ins, state)?;
        self.change(|set, table, scope| set.spawn(table, scope, Some(id), state)).map(drop)
    }

    /// Moves an object of ours. Call it at your own rate, from 10 to 120 times a second.
    ///
    /// # Errors
    /// If it is not ours, or `state` takes over 256 bytes.
    pub fn set(&self, id: ObjectId, state: &T) -> Result<(), Refused> {
        let state = encode(self.stand_ins, state)?;
        self.change(|set, table, scope| set.set(table, scope, id, state, false))
    }

    /// [Sets](Self::set) a state that is not blended from the one before. It also beats whoever takes the
    /// object without having seen it, so use it for a fresh start, or after a [settled](Self::settled) goal.
    ///
    /// # Errors
    /// As for [`Self::set`].
    pub fn teleport(&self, id: ObjectId, state: &T) -> Result<(), Refused> {
        let state = encode(self.stand_ins, state)?;
        self.change(|set, table, scope| set.set(table, scope, id, state, true))
    }
}

impl<T: DeserializeOwned> Objects<'_, T> {
    /// An object, if there is one whose state is a well-formed `T`.
    pub fn get(&self, id: ObjectId) -> Option<Object<T>> {
        self.with(|set, _, scope| self.decode(set.get(scope, id)?))
    }

    /// Each such object, in the order of their IDs.
    pub fn iter(&self) -> impl Iterator<Item = Object<T>> + use<T> {
        let decode = |object: (_, _, &[u8])| self.decode(object);
        self.with(|set, _, scope| Vec::from_iter(set.iter(scope).filter_map(decode))).into_iter()
    }

    /// An object of ours, as it was so long ago that any take of it then would have reached us. Judge a goal by
    /// this: the others see the ball late, and may have saved it. It is `None` for that long after a take or a
    /// teleport.
    pub fn settled(&self, id: ObjectId) -> Option<T> {
        self.stand_ins.decode(&self.with(|set, table, scope| set.settled(table, scope, id))?)
    }

    /// Says which of our objects each other player can see, or soon could. Call it a few times a second.
    ///
    /// From then on this set takes at most 0.8 Mbit/s of our upload, however many players and objects it has. That
    /// is spent on what they see, and they hear of the rest every 4 s.
    pub fn set_interest(&self, sees: impl Fn(PlayerId, &T) -> bool) {
        let (me, players) = self.with(|set, table, scope| (scope.me(), set.holders(table, scope)));
        let ours = Vec::from_iter(self.iter().filter(|object| object.owner == Some(me)));
        let unseen_by =
            |player| ours.iter().filter(|it| !sees(player, &it.state)).map(|it| it.id).collect();
        let unseen = players.into_iter().map(|player| (player, unseen_by(player))).collect();
        self.with(|set, _, _| set.set_unseen(unseen));
    }

    /// What to draw now. Our own object is as we last set it. Another's is a little in the past, between
    /// two of its states.
    pub fn blended(&self, id: ObjectId) -> Option<T>
    where
        T: Blend,
    {
        blend(self.stand_ins, &self.with(|set, _, scope| set.picture(scope, id))?)
    }

    fn decode(&self, (id, owner, state): (ObjectId, Option<PlayerId>, &[u8])) -> Option<Object<T>> {
        Some(Object { id, owner, state: self.stand_ins.decode(state)? })
    }
}

pub(super) fn encode(stand_ins: &StandIns, state: &impl Serialize) -> Result<Vec<u8>, Refused> {
    stand_ins.encode(state, "an object's state", MAX_STATE)
}

pub(super) fn blend<T: DeserializeOwned + Blend>(
    stand_ins: &StandIns,
    layers: &[Mix],
) -> Option<T> {
    let states = layers.iter().filter_map(|&Mix { ref from, ref to, fraction, weight }| {
        let from: T = stand_ins.decode(from)?;
        let to = Some(to).filter(|_| fraction > 0.0).and_then(|to| stand_ins.decode(to));
        Some((to.map(|to| from.blend(&to, fraction)).unwrap_or(from), weight))
    });
    let over = |(below, _): (T, f32), (above, weight)| (below.blend(&above, weight), 1.0);
    states.reduce(over).map(|(state, _)| state)
}
