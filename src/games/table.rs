//! A game's match, as it stood at the last tick.

use hobnob_net::{MatchTime, PlayerId, Refused, Rules};

use super::GameRoom;

/// A game that is written in Rust has one, under its own scope.
const NAME: &str = "match";

pub(super) struct Table<R: Rules> {
    name: String,
    /// With our own actions. `None` until the match has been found.
    pub view: Option<R::View>,
    /// Only what is final.
    pub settled: Option<R::View>,
    #[cfg(test)]
    pub id: Option<hobnob_net::MatchId>,
    pub now: MatchTime,
    pub awaited: Vec<PlayerId>,
    pub players: Vec<PlayerId>,
    pub leader: Option<PlayerId>,
}

impl<R: Rules> Default for Table<R> {
    fn default() -> Self {
        Self::named(NAME.into())
    }
}

impl<R: Rules> Table<R> {
    pub fn named(name: String) -> Self {
        Self {
            name,
            view: None,
            settled: None,
            #[cfg(test)]
            id: None,
            now: MatchTime::default(),
            awaited: Vec::new(),
            players: Vec::new(),
            leader: None,
        }
    }

    /// Call it at each tick, since it also runs the rules if we lead.
    pub fn read(&mut self, room: &GameRoom) {
        match room.play::<R>(&self.name) {
            Ok(table) => self.take(&table),
            Err(refused) => tracing::warn!("can't join the game's match: {refused}"),
        }
    }

    /// If it is refused, here or by the leader, the view simply lacks it.
    pub fn act(&mut self, room: &GameRoom, action: &R::Action) -> Result<(), Refused> {
        let mut table = room.play::<R>(&self.name)?;
        table.act(action)?;
        self.take(&table);
        Ok(())
    }

    pub fn go_on(&self, room: &GameRoom) {
        room.play::<R>(&self.name).iter_mut().for_each(|table| table.go_on());
    }

    pub fn leave(self, room: &mut GameRoom) {
        room.close_match(&self.name);
    }

    fn take(&mut self, table: &hobnob_net::Match<'_, R>) {
        let (view, settled, awaited) = (table.view(), table.settled(), table.waits_for());
        *self = Self {
            name: std::mem::take(&mut self.name),
            players: table.players().to_vec(),
            leader: table.leader(),
            view,
            settled,
            #[cfg(test)]
            id: table.id(),
            now: table.now(),
            awaited,
        };
    }
}
