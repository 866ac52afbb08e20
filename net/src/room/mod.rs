//! A game's handle on a room. Only joining, flushing and dropping it wait for the network.

mod admission;
mod blobs;
pub(crate) mod config;
pub(crate) mod error;
pub(crate) mod files;
mod leaving;
mod log;
mod map;
mod motion;
mod objects;
mod organisers;
mod play;
mod private;
mod scope;
mod sharing;
mod stand_ins;
pub(crate) mod types;
mod voice;

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::blobs::Blobs;
pub use self::leaving::Leaving;
pub use self::log::Log;
pub use self::map::SharedMap;
pub use self::motion::{Body, Motion};
pub use self::objects::{Object, Objects};
pub use self::organisers::Organisers;
use self::play::Decoded;
pub use self::play::Match;
pub use self::sharing::{Claim, Fact, Round};
use self::stand_ins::StandIns;
pub use self::voice::Voice;
use crate::driver::Driver;
use crate::proto::{Instant, Peer, RawFrame, Showing, limits};
use crate::{
    Event, Frame, Interpolation, Invite, Member, Notice, Player, PlayerId, Pose, Reach, Refused,
    RoomTime, Stats, TICK, Tick, cbor,
};

/// A game that has fallen further behind than this skips ticks, and does not rush through them.
const MAX_TICKS_DUE: u32 = 8;

/// Our place in a room. `S` is the game's own small state, recorded with the pose at each tick.
///
/// The network runs on a thread of its own, so the others hear from us even while the game is
/// busy. Dropping the room leaves it, which waits for a goodbye to go out, and for as long as
/// our last messages and edits are still arriving. [`Self::leave`] does the same without waiting.
pub struct Room<S = ()> {
    driver: Arc<dyn Driver>,
    me: PlayerId,
    scope: Option<String>,
    stand_ins: StandIns,
    decoded: Decoded,
    voice: Voice,
    /// By slot.
    players: Vec<Option<Shown<S>>>,
    next_tick_at: Instant,
    /// When the first tick was due that has been taken and not yet recorded, if before `next_tick_at`.
    taken_tick_at: Instant,
    /// For a game that records on a timer of its own: when it last did, and how long before that.
    own_tick: Option<(Instant, Duration)>,
}

struct Shown<S> {
    player: Player<S>,
    /// What `player`'s state was decoded from, so that an unchanged state is not decoded again.
    encoded: Arc<[u8]>,
    is_present: bool,
}

impl<S: Serialize + DeserializeOwned + Clone> Room<S> {
    pub(crate) fn over(driver: Arc<dyn Driver>) -> Self {
        let me = driver.peer().id();
        let now = driver.now();
        Self {
            me,
            scope: None,
            stand_ins: StandIns::new(driver.clone()),
            decoded: Decoded::default(),
            voice: Voice::over(driver.clone()),
            players: Vec::new(),
            next_tick_at: now,
            taken_tick_at: now,
            own_tick: None,
            driver,
        }
    }

    /// Records one tick of our own, and moves everyone else on by one. Call it 30 times a second,
    /// paced by [`Self::wait_for_tick`], by [`Self::ticks_due`] or by your engine's own timer. For another
    /// rate, or for floats, use [`Self::motion`].
    ///
    /// # Errors
    /// If `state` takes more than 256 bytes of CBOR. It is sent whenever it changes, so keep it
    /// small: a tuple saves the names of a struct's fields.
    pub fn record(&mut self, pose: Pose, state: &S) -> Result<Tick, Refused> {
        let state = cbor::encode(state, "a player's state", limits::MAX_STATE)?;
        let mut players = std::mem::take(&mut self.players);
        let taken = Some(self.taken_tick_at).filter(|&at| at < self.next_tick_at);
        self.taken_tick_at = self.taken_tick_at + TICK;
        let now = self.driver.now();
        let period = self
            .own_tick
            .map_or(TICK, |(last, period)| (period * 7 + (now - last).min(TICK * 4)) / 8);
        self.own_tick = taken.is_none().then_some((now, period));
        let tick = self.change(|peer, now| {
            let tick = peer.record(now, pose, &state);
            peer.play(|showing| Shown::update(&mut players, &showing, taken.unwrap_or(now)));
            tick
        });
        for slot in &mut players {
            slot.take_if(|shown| !std::mem::take(&mut shown.is_present));
        }
        self.players = players;
        Ok(tick)
    }

    /// [Records](Self::record) the pose for each tick that is due. For a game with no fixed
    /// timestep, this one call each frame is all that is needed.
    ///
    /// # Errors
    /// As for [`Self::record`].
    pub fn update(&mut self, pose: Pose, state: &S) -> Result<(), Refused> {
        (0..self.ticks_due()).try_for_each(|_| self.record(pose, state).map(drop))
    }
}

impl<S> Room<S> {
    /// Our own ID.
    pub fn me(&self) -> PlayerId {
        self.me
    }

    /// Our own name.
    pub fn name(&self) -> Arc<str> {
        self.driver.peer().name()
    }

    /// Goes by another name from now on, cut as in [`Config::name`](crate::Config::name). A blank one changes nothing.
    pub fn set_name(&mut self, name: &str) {
        let name = crate::plain_text(name, crate::MAX_NAME_CHARS);
        if !name.is_empty() {
            self.change(|peer, now| peer.set_name(now, name));
        }
    }

    /// The name of a player who is in the room, or who has left it in the last ten minutes.
    pub fn name_of(&self, id: PlayerId) -> Option<Arc<str>> {
        self.driver.peer().name_of(id)
    }

    /// The others, as of the last [`Self::record`], in the order of their slots.
    pub fn players(&self) -> impl Iterator<Item = &Player<S>> {
        self.players.iter().flatten().map(|shown| &shown.player)
    }

    /// Everyone in the room, ourselves included, in the order of their IDs.
    pub fn roster(&self) -> Vec<Member> {
        self.driver.peer().roster()
    }

    /// Whether this player, who may be us, is in the room.
    pub fn contains(&self, id: PlayerId) -> bool {
        id == self.me || self.driver.peer().has_member(id)
    }

    /// The lowest live ID. The VIP announces who has gone, and has no other power.
    pub fn vip(&self) -> PlayerId {
        self.driver.peer().vip()
    }

    /// Takes what has happened since the last call.
    pub fn events(&mut self) -> Vec<Event> {
        let mut events = self.driver.peer().take_events();
        self.stand_ins.follow(&events);
        for event in &mut events {
            private::open(self.driver.peer().identity(), event);
            self.bring_into_scope(event);
        }
        events
    }

    /// Fresh bytes for a random generator, which no other player can guess. In the simulator they follow from
    /// its seed, so that a run can be repeated.
    pub fn random_seed(&self) -> [u8; 32] {
        self.driver.peer().random_seed()
    }

    /// Bytes that no other player can work out. They are the same whenever we ask about this `topic` in this
    /// room with this key, so a secret that is made from them outlasts a reload.
    pub fn own_secret(&self, topic: &[u8]) -> [u8; 32] {
        self.driver.peer().own_secret(topic)
    }

    /// The notices whose cause still seems to last. Each was an [`Event::Notice`] when it first came.
    pub fn notices(&self) -> Vec<Notice> {
        self.driver.peer().notices(self.driver.now())
    }

    /// The room's clock, which all players share to within a tick. It never runs backwards, except
    /// at an [`Event::Rejoined`] that takes us into a room with a different history.
    pub fn now(&self) -> RoomTime {
        self.driver.peer().room_time(self.driver.now())
    }

    /// Whether every player arrives at full rate. In a large room that is spread out, only those
    /// in [view](crate::Config::view) do: keep the camera centred on the player then.
    pub fn hears_all_at_full_rate(&self) -> bool {
        self.driver.peer().hears_all_at_full_rate()
    }

    /// Counts of traffic and of trouble.
    pub fn stats(&self) -> Stats {
        self.driver.peer().stats()
    }

    /// How many ticks to run now, for a game loop that has its own pace. They count as taken.
    pub fn ticks_due(&mut self) -> u32 {
        let now = self.driver.now();
        self.begin_taking_ticks(now);
        let mut due = 0;
        while self.next_tick_at <= now {
            self.next_tick_at = self.next_tick_at + TICK;
            due += 1;
        }
        due
    }

    /// Sleeps until the next tick is due, and takes it. In the simulator it returns at once.
    pub fn wait_for_tick(&mut self) {
        let now = self.driver.now();
        self.begin_taking_ticks(now);
        self.driver.sleep(self.next_tick_at - now);
        self.next_tick_at = self.next_tick_at + TICK;
    }

    /// [`Self::wait_for_tick`] for a page, which can't sleep. It keeps its pace in a hidden tab.
    #[cfg(target_family = "wasm")]
    pub async fn next_tick(&mut self) {
        let now = self.driver.now();
        self.begin_taking_ticks(now);
        crate::driver::web::sleep(self.next_tick_at - now).await;
        self.next_tick_at = self.next_tick_at + TICK;
    }

    /// How far we are from the last tick to the next, from 0 to 1, for [`Interpolation::at`] and
    /// [`Player::position`].
    pub fn tick_fraction(&self) -> f32 {
        if let Some((last, period)) = self.own_tick.filter(|(_, period)| !period.is_zero()) {
            return (self.driver.now() - last).div_duration_f32(period).min(1.0);
        }
        let left: Duration = self.next_tick_at - self.driver.now();
        (1.0 - left.div_duration_f32(TICK)).max(0.0)
    }

    /// Where we listen, each address ready for a friend's [`Config::peer`](crate::Config::peer).
    pub fn addresses(&self) -> Vec<String> {
        self.driver.addresses()
    }

    /// A ticket to this room, with its secret and the ways in. `None` in the simulator.
    pub fn invite(&self) -> Option<Invite> {
        self.driver.invite()
    }

    /// The few words by which friends join a [hosted](crate::Config::host) room. Every player in
    /// one has them. `None` in any other room.
    pub fn code(&self) -> Option<Invite> {
        self.driver.peer().code().map(Invite::of_code)
    }

    /// The invite to put in a [link](Invite::link). In a hosted room it is the code, with any nodes and servers
    /// of the room's own, and works for as long as anyone is there. Elsewhere it is [`Self::invite`].
    pub fn link(&self) -> Option<Invite> {
        let invite = self.invite()?;
        match invite.code().zip(self.driver.servers()) {
            Some((code, servers)) => Some(Invite::of_code(code).via(invite, servers.clone())),
            None => Some(invite),
        }
    }

    /// Which ways of meeting others work, and what to try for the rest. `None` in the simulator.
    pub fn reach(&self) -> Option<Reach> {
        self.driver.reach()
    }

    /// Goes without a goodbye, as a crash would. For testing what the others make of that.
    pub fn crash(self) {
        self.driver.peer().fall_silent();
    }

    fn begin_taking_ticks(&mut self, now: Instant) {
        if now - self.next_tick_at > TICK * MAX_TICKS_DUE {
            self.next_tick_at = now;
        }
        (self.taken_tick_at, self.own_tick) = (self.next_tick_at, None);
    }

    fn change<T>(&self, change: impl FnOnce(&mut Peer, Instant) -> T) -> T {
        self.driver.change(change)
    }
}

impl<S> Drop for Room<S> {
    fn drop(&mut self) {
        self.voice.close();
        self.change(Peer::leave);
    }
}

impl<S: DeserializeOwned + Clone> Shown<S> {
    /// Brings a slot up to date. Returns how many frames held a state that is no `S`.
    fn update(slots: &mut Vec<Option<Self>>, showing: &Showing<'_>, tick_at: Instant) -> u64 {
        if slots.len() <= showing.slot {
            slots.resize_with(showing.slot + 1, || None);
        }
        let slot = &mut slots[showing.slot];
        slot.take_if(|shown| shown.player.id != showing.id);
        if let Some(Self { player, .. }) = slot {
            player.previous = player.frame.pose;
            player.played.clear();
        }
        let mut undecodable = 0;
        for raw in showing.frames {
            undecodable += u64::from(Self::advance(slot, showing, raw).is_none());
        }
        if let Some(shown) = slot {
            shown.is_present = true;
            if undecodable == 0 {
                shown.player.interpolation.follow(showing, tick_at);
            } else {
                shown.player.interpolation = Interpolation::resting_at(shown.player.frame.pose);
            }
            shown.player.faded = showing.faded;
            if !Arc::ptr_eq(&shown.player.name, showing.name) {
                shown.player.name = showing.name.clone();
            }
        }
        undecodable
    }

    fn advance(slot: &mut Option<Self>, showing: &Showing<'_>, raw: &RawFrame) -> Option<()> {
        let unchanged = slot.as_ref().filter(|shown| shown.encoded == raw.state);
        let is_new = unchanged.is_none();
        let state = match unchanged {
            Some(shown) => shown.player.frame.state.clone(),
            None => cbor::decode_whole(&raw.state)?,
        };
        let frame = Frame { tick: raw.tick, pose: raw.pose, state };
        let shown = slot.get_or_insert_with(|| Self {
            player: Player {
                id: showing.id,
                name: showing.name.clone(),
                slot: showing.slot,
                faded: showing.faded,
                frame: frame.clone(),
                previous: raw.pose,
                played: Vec::new(),
                interpolation: Interpolation::resting_at(raw.pose),
            },
            encoded: raw.state.clone(),
            is_present: true,
        });
        if is_new {
            shown.encoded = raw.state.clone();
        }
        shown.player.played.push(frame.clone());
        shown.player.frame = frame;
        Some(())
    }
}
