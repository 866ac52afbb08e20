//! A game's own rules, over state that is final.

use std::any::Any;
use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::driver::Driver;
use crate::proto::limits::{MAX_ACTION, MAX_MATCH_BYTES};
use crate::proto::match_save::Save;
use crate::proto::{self, Prediction, Scope, Shown};
use crate::room::files::{about, invalid, read_at_most, read_if_there, write_whole};
use crate::{Illegal, MatchId, MatchTime, PlayerId, Refused, Room, Rules, cbor};

/// A match of the game whose rules are `R`, from [`Room::play`]. It shows the match as it was at that call.
///
/// Each action counts once, and what is [settled](Self::settled) is not taken back. Players may come and go, and
/// the match goes on while most of them are together.
///
/// ```
/// use hobnob_net::{Illegal, Moment, PlayerId, Rules};
///
/// #[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
/// struct Chest(u32);
///
/// impl Rules for Chest {
///     type Action = i32;
///     type View = u32;
///
///     fn act(&mut self, _: PlayerId, coins: i32, _: &mut Moment) -> Result<(), Illegal> {
///         self.0 = self.0.checked_add_signed(coins).ok_or("The chest has too few")?;
///         Ok(())
///     }
///
///     fn view(&self, _: Option<PlayerId>) -> u32 {
///         self.0
///     }
/// }
///
/// # let mut sim = hobnob_net::sim::Sim::new(1);
/// # let room = sim.join::<()>(hobnob_net::Config::new("my-game"));
/// # for _ in 0..90 { room.play::<Chest>("chest")?; sim.step(); }
/// let mut chest = room.play::<Chest>("chest")?; // at each tick
/// chest.act(&5)?;
/// assert_eq!(chest.view(), Some(5));
/// assert!(chest.act(&-9).is_err());
/// # Ok::<(), hobnob_net::Refused>(())
/// ```
pub struct Match<'a, R> {
    driver: &'a dyn Driver,
    decoded: &'a Decoded,
    name: String,
    me: PlayerId,
    prediction: Prediction,
    /// `None` until the match has been found.
    state: Option<State<R>>,
}

struct State<R> {
    shown: Arc<Shown>,
    settled: R,
    /// With those of our actions that are not yet final, if there are any.
    predicted: Option<R>,
}

/// For each match, the two states that were last decoded: the final one, and the leader's latest.
#[derive(Default)]
pub(super) struct Decoded(Mutex<BTreeMap<String, [Option<Entry>; 2]>>);

type Entry = (Vec<u8>, Box<dyn Any + Send>);

#[derive(Clone, Copy)]
enum Slot {
    Settled,
    Head,
}

impl Decoded {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, [Option<Entry>; 2]>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get<R: Rules>(&self, name: &str, slot: Slot, bytes: &[u8]) -> Option<R> {
        let mut all = self.lock();
        let entries = all.entry(name.to_owned()).or_default();
        let known = entries.iter().flatten().filter(|(known, _)| known == bytes);
        if let Some(state) = known.filter_map(|(_, state)| state.downcast_ref::<R>()).next() {
            return Some(state.clone());
        }
        let state: R = cbor::decode_whole(bytes)?;
        entries[slot as usize] = Some((bytes.to_vec(), Box::new(state.clone())));
        Some(state)
    }
}

impl<S> Room<S> {
    /// The match of this name, as one of its players. The first call joins it, or begins it if nobody else has.
    /// Call this at each tick: if we are the leader, it runs the rules.
    ///
    /// # Errors
    /// If the name is over 64 bytes, or 16 other matches are open.
    pub fn play<R: Rules>(&self, name: &str) -> Result<Match<'_, R>, Refused> {
        self.open_match(name, true)
    }

    /// [The same match](Self::play), as one who only watches. A watcher has no vote, and begins no match.
    ///
    /// # Errors
    /// As for [`Self::play`].
    pub fn watch_match<R: Rules>(&self, name: &str) -> Result<Match<'_, R>, Refused> {
        self.open_match(name, false)
    }

    /// Leaves a match, once our last actions have arrived. It ends when its last player does so.
    pub fn close_match(&mut self, name: &str) {
        let name = self.full_name(name);
        self.decoded.lock().remove(&*name);
        self.driver.share(|shared, scope| shared.agreements.close_match(scope, &name));
    }

    fn open_match<R: Rules>(&self, name: &str, plays: bool) -> Result<Match<'_, R>, Refused> {
        let (driver, decoded, name) =
            (&*self.driver, &self.decoded, self.public_name(name)?.into_owned());
        let (prediction, shown) = driver.share(|shared, scope| {
            let open = shared.agreements.open_match(scope, &name, plays)?;
            Ok::<_, Refused>((open.prediction(scope), open.shown()))
        })?;
        let mut open = Match { driver, decoded, name, me: self.me, prediction, state: None };
        // A game of another version must not lead, since it could not run the rules.
        let is_readable = |state: &[u8]| {
            state.is_empty() || decoded.get::<R>(&open.name, Slot::Settled, state).is_some()
        };
        let is_foreign = shown.is_some_and(|shown| !is_readable(shown.state()));
        open.with(|it, scope| it.attend(scope, plays, is_foreign));
        open.refresh();
        Ok(open)
    }
}

impl<R: Rules> Match<'_, R> {
    /// What we may see, with our own actions in it even if they are not yet final. `None` until the match has
    /// been found, which takes about half a second.
    pub fn view(&self) -> Option<R::View> {
        let state = self.state.as_ref()?;
        Some(state.predicted.as_ref().unwrap_or(&state.settled).view(self.viewer()))
    }

    /// The same, with only what is final. Go by this for a result.
    pub fn settled(&self) -> Option<R::View> {
        Some(self.state.as_ref()?.settled.view(self.viewer()))
    }

    /// Does something, after all that we have done before. It shows in [`Self::view`] at once. It then either
    /// counts once, or comes back from [`Self::refused`] because another player's action was first.
    ///
    /// # Errors
    /// [`Refused::Illegal`] if the rules forbid it, [`Refused::CatchingUp`] until we are among the
    /// [players](Self::players), and [`Refused::Waiting`] while the match [waits](Self::waits_for). Also if we only
    /// watch, if it takes over 4,096 bytes, or while 256 of ours are on their way.
    pub fn act(&mut self, action: &R::Action) -> Result<(), Refused> {
        let body = cbor::encode(action, "an action", MAX_ACTION)?;
        self.with(|it, scope| it.check_room(scope))?;
        let state =
            self.state.as_ref().filter(|_| self.viewer().is_some()).ok_or(Refused::CatchingUp)?;
        let mut next = state.predicted.as_ref().unwrap_or(&state.settled).clone();
        self.prediction
            .try_next(state.shown.record(), &mut next, &body)
            .map_err(Refused::Illegal)?;
        self.with(|it, scope| it.propose(scope, body));
        self.refresh();
        Ok(())
    }

    /// Takes our actions that seemed legal when we made them, but were not by the time that they reached the
    /// leader. The last 1,024 are kept.
    pub fn refused(&mut self) -> Vec<(R::Action, Illegal)> {
        let refused = self.with(|it, _| it.take_refused()).into_iter();
        let refused = Vec::from_iter(
            refused.filter_map(|(body, why)| Some((cbor::decode_whole(&body)?, why))),
        );
        if !refused.is_empty() {
            self.refresh();
        }
        refused
    }

    /// Whether an action of ours is not yet final.
    pub fn is_pending(&self) -> bool {
        self.prediction.is_pending()
    }

    /// The match's clock, which all its players share.
    pub fn now(&self) -> MatchTime {
        self.state
            .as_ref()
            .map(|state| state.shown.record().time(self.prediction.now()))
            .unwrap_or_default()
    }

    /// Those who play and are here, in the order in which they came. After the first 256, the rest watch.
    pub fn players(&self) -> &[PlayerId] {
        self.state.as_ref().map_or(&[], |state| state.shown.record().players())
    }

    /// Which match this is.
    pub fn id(&self) -> Option<MatchId> {
        Some(self.state.as_ref()?.shown.id())
    }

    /// Who runs the rules.
    pub fn leader(&self) -> Option<PlayerId> {
        self.with(|it, _| it.leader())
    }

    /// Empty while the match can go on. Otherwise it can't without some of these players, who may be playing on
    /// without us. Tell the player, and offer to [go on](Self::go_on).
    pub fn waits_for(&self) -> Vec<PlayerId> {
        self.with(|it, scope| it.awaited(scope))
    }

    /// Stops waiting. All who wait with us begin a new match from this state. If we meet the old one again and
    /// it has gone on, we return to it, with [`Overturned::Match`](crate::Overturned::Match). So let a person choose this.
    pub fn go_on(&mut self) {
        self.with(|it, scope| it.go_on(scope));
    }

    /// Writes what is final to a file. If that fails, the file that was there is left whole. If it held anything
    /// but an earlier point of this match, it is kept beside the new one, with `.old` after its name.
    ///
    /// # Errors
    /// If the file can't be written, or the match has yet to be found.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        let write = || {
            let save = self.with(|it, scope| it.save(scope));
            let save =
                save.ok_or(io::Error::new(io::ErrorKind::WouldBlock, Refused::CatchingUp))?;
            let old = read_if_there(path, MAX_SAVE)?;
            let is_superseded =
                old.is_empty() || Save::decode(&old).is_ok_and(|old| save.supersedes(&old));
            write_whole(path, &save.encode(), !is_superseded)
        };
        write().map_err(|error| about("save", path, &error))
    }

    /// Resumes a saved match, for everyone. If several players load one, that in which most has been played is
    /// resumed. So all may load their own copies when they start.
    ///
    /// # Errors
    /// [`io::ErrorKind::NotFound`] if there is no such file, and otherwise as for [`Self::load_bytes`].
    pub fn load(&mut self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        let loaded = read_at_most(path, MAX_SAVE).and_then(|bytes| self.load_bytes(&bytes));
        loaded.map_err(|error| about("load", path, &error))
    }

    /// What [`Self::save`] writes, for a page, which has no files. `None` until the match has been found.
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        Some(self.with(|it, scope| it.save(scope))?.encode())
    }

    /// [Loads](Self::load) what [`Self::to_bytes`] gave.
    ///
    /// # Errors
    /// [`io::ErrorKind::InvalidData`] if it is damaged, or is of a newer format or another game.
    /// [`io::ErrorKind::AlreadyExists`] if someone has already acted in the match that we are in.
    pub fn load_bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        let save = Save::decode(bytes).map_err(invalid)?;
        if cbor::decode_whole::<R>(save.state()).is_none() {
            return Err(invalid("it is of another game, or of another version of this one"));
        }
        let loaded = self.with(|it, scope| it.load(scope, &save));
        loaded.map_err(|refused| io::Error::new(io::ErrorKind::AlreadyExists, refused))
    }

    fn viewer(&self) -> Option<PlayerId> {
        Some(self.me).filter(|me| self.players().contains(me))
    }

    /// Runs the rules if we lead, and reads the match. The game's code never runs under the protocol's lock.
    fn refresh(&mut self) {
        if let Some(step) = self.with(|it, scope| it.take_step(scope)) {
            let state = match step.state() {
                [] => Some(R::default()),
                bytes => self.decoded.get(&self.name, Slot::Head, bytes),
            };
            if let Some(outcome) = state.and_then(|state: R| step.run(state)) {
                self.with(|it, scope| it.finish(scope, outcome));
            }
        }
        let (prediction, shown) = self.with(|it, scope| (it.prediction(scope), it.shown()));
        self.state = shown.and_then(|shown| {
            let settled: R = self.decoded.get(&self.name, Slot::Settled, shown.state())?;
            let mut predicted = prediction.is_pending().then(|| settled.clone());
            predicted.iter_mut().for_each(|state| prediction.replay(shown.record(), state));
            Some(State { shown, settled, predicted })
        });
        self.prediction = prediction;
    }

    fn with<T>(&self, act: impl FnOnce(&mut proto::Match, &mut Scope<'_>) -> T) -> T {
        self.driver.share(|shared, scope| act(shared.agreements.get_match(&self.name), scope))
    }
}

/// A save has its label and its checksum beside the match.
const MAX_SAVE: u64 = 2 * MAX_MATCH_BYTES as u64;
