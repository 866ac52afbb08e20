//! Turns in one final order, and dice.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;

use super::stand_ins::StandIns;
use crate::driver::Driver;
use crate::proto::limits::MAX_VALUE;
use crate::proto::wire::Action;
use crate::proto::{self, Agreements, Scope};
use crate::{PlayerId, Refused, Room, Seats, Turn};

/// The turns of one game, whose moves are of type `T`, from [`Room::log`].
///
/// A turn is never overturned. So it shows only once most of the seats have agreed
/// on it, and the log waits while fewer than that are there. Anyone may watch.
///
/// ```
/// # use hobnob_net::{Config, sim::Sim};
/// # let mut sim = Sim::new(1);
/// # let room = sim.join::<()>(Config::new("my-game"));
/// let seats = room.seats([room.me()])?;
/// let game = room.log::<String>("game", &seats)?;
/// game.propose(&"double".to_owned())?;
/// game.roll(6)?;
/// # sim.step();
/// // A little later:
/// assert_eq!(game.committed().count(), 2);
/// # Ok::<(), hobnob_net::Refused>(())
/// ```
pub struct Log<'a, T> {
    driver: &'a dyn Driver,
    stand_ins: &'a StandIns,
    name: String,
    seats: Seats,
    moves: PhantomData<fn(T) -> T>,
}

impl<S> Room<S> {
    /// Seats these players, in this order, for one game. Each call gives another game, with other dice.
    ///
    /// # Errors
    /// If one of them is not in the room, or if they are over 16.
    pub fn seats(&self, players: impl IntoIterator<Item = PlayerId>) -> Result<Seats, Refused> {
        let players = players.into_iter().collect();
        self.driver.share(|_, scope| Agreements::seats(scope, players))
    }

    /// The log of this name and these seats. The first call opens it, in place of any other of that name.
    /// A seat counts as there once its player has opened the log.
    ///
    /// # Errors
    /// If the name is over 64 bytes, or 16 other names are open, or after 4,096 logs.
    /// [`Refused::Replaced`] if these seats have had the name before, and lost it.
    pub fn log<T>(&self, name: &str, seats: &Seats) -> Result<Log<'_, T>, Refused> {
        let name = self.public_name(name)?;
        self.driver.share(|shared, scope| shared.agreements.open_log(scope, &name, seats))?;
        Ok(Log {
            driver: &*self.driver,
            stand_ins: &self.stand_ins,
            name: name.into(),
            seats: seats.clone(),
            moves: PhantomData,
        })
    }
}

impl<T> Log<'_, T> {
    /// Makes a move. It is committed once, after our earlier ones, however long that takes.
    ///
    /// # Errors
    /// If we have no seat, if it takes over 256 bytes, or if the log is full. [`Refused::TooFast`] while 16
    /// of ours are waiting.
    pub fn propose(&self, body: &T) -> Result<(), Refused>
    where
        T: Serialize,
    {
        self.act(Action::Move(ByteBuf::from(self.stand_ins.encode(body, "a move", MAX_VALUE)?)))
    }

    /// Rolls a die, to which most of the seats contribute. To shuffle, seed a generator from one with
    /// `u32::MAX` sides. Every player sees each roll, so this can't deal a hidden hand.
    ///
    /// # Errors
    /// As for [`Self::propose`].
    pub fn roll(&self, sides: u32) -> Result<(), Refused> {
        self.act(Action::Roll(sides))
    }

    /// Every turn so far. The list only grows, and is the same for all. A move that is not a well-formed `T`
    /// is left out.
    pub fn committed(&self) -> impl Iterator<Item = Turn<T>> + use<T>
    where
        T: DeserializeOwned,
    {
        let turns = self.with(|log, _| log.turns().to_vec()).unwrap_or_default();
        let turns = turns.into_iter().filter_map(|turn| match turn {
            Turn::Move { player, body } => {
                Some(Turn::Move { player, body: self.stand_ins.decode(&body)? })
            }
            Turn::Roll { player, sides, value, deserters } => {
                Some(Turn::Roll { player, sides, value, deserters })
            }
        });
        Vec::from_iter(turns).into_iter()
    }

    /// Whether a move or a roll of ours has yet to show in [`Self::committed`].
    pub fn is_pending(&self) -> bool {
        self.with(|log, _| log.is_pending()).unwrap_or(false)
    }

    /// Empty while the log can go on. Otherwise half of the seats or more are missing, and these are they.
    pub fn waits_for(&self) -> Vec<PlayerId> {
        self.with(|log, scope| log.awaited(scope)).unwrap_or_default()
    }

    fn act(&self, action: Action) -> Result<(), Refused> {
        self.with(|log, scope| log.propose(scope, action)).unwrap_or(Err(Refused::Replaced))
    }

    fn with<R>(&self, act: impl FnOnce(&mut proto::Log, &mut Scope<'_>) -> R) -> Option<R> {
        self.driver.share(|shared, scope| {
            Some(act(shared.agreements.log(&self.name, &self.seats)?, scope))
        })
    }
}
