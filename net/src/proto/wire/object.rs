//! The entries of a set of objects.

use serde::{Deserialize, Serialize};

use super::sample::Sample;
use crate::{ObjectId, PlayerId, RoomTime};

/// What most of a room adds to an epoch, when it changes an object after losing someone. A new object
/// starts here too, above those of a room that gave way.
pub(crate) const QUORUM_STEP: u64 = 1 << 30;

/// Tells an object from others that have had its ID. Its time of birth can't, since a clock may step back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Life(pub u32);

/// An object, as it was when it last changed hands, jumped or came to rest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub id: ObjectId,
    pub life: Life,
    pub born: RoomTime,
    pub epoch: u64,
    pub owner: PlayerId,
    /// When the owner took it.
    pub since: RoomTime,
    /// Who has it while its owner is away, and has yet to change it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heir: Option<PlayerId>,
    /// How often it has passed to an heir, or back.
    #[serde(rename = "passes")]
    pub handovers: u32,
    /// The only player who may take it: whoever locked it, or whoever it is being given to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keeper: Option<PlayerId>,
    /// It names a player who keeps to its LAN.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lan_only: bool,
    pub marks: Marks,
    pub sample: Sample,
}

impl Record {
    /// Who simulates it.
    pub fn holder(&self) -> PlayerId {
        self.heir.unwrap_or(self.owner)
    }

    pub fn latest_time(&self) -> RoomTime {
        self.born.max(self.sample.time)
    }
}

/// A despawn, with what the object's record had then.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tombstone {
    pub id: ObjectId,
    pub life: Life,
    pub born: RoomTime,
    pub time: RoomTime,
    pub epoch: u64,
    pub marks: Marks,
}

impl Tombstone {
    /// An object outlives it only if most of the room has since done more than an heir's simulation.
    pub fn ends(&self, record: &Record) -> bool {
        let last_act = record.marks.0.iter().rfind(|mark| !mark.is_by_heir());
        let is_uncontested = last_act.is_some_and(|mark| self.marks.covers(*mark));
        self.is_about(record)
            && (is_uncontested || record.epoch.saturating_sub(self.epoch) < QUORUM_STEP / 2)
    }

    /// Whether that is the object that was despawned, or a rival that was spawned under its ID before then.
    pub fn is_about(&self, record: &Record) -> bool {
        record.life == self.life || record.born <= self.time
    }

    pub fn latest_time(&self) -> RoomTime {
        self.born.max(self.time)
    }

    /// Lowers it below all that another room has. Rivals keep their order, since the loser may have been told.
    pub fn give_way(&mut self) {
        const BITS: u32 = 20;
        if !self.has_given_way() {
            let (quorums, rest) = (self.epoch / QUORUM_STEP, self.epoch % QUORUM_STEP);
            self.epoch = (quorums.min(255) << BITS) + rest.min((1 << BITS) - 1);
        }
    }

    pub fn has_given_way(&self) -> bool {
        self.epoch < QUORUM_STEP
    }
}

/// Stands for one player's open set. It is random, since an ID may have to stay on its LAN.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Actor(pub u32);

/// One change: who made it, its number among that actor's, and whether it only moved what was inherited.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Mark(pub Actor, pub u64, pub bool);

impl Mark {
    pub fn is_by_heir(self) -> bool {
        self.2
    }
}

/// The latest change by each of the last few who changed an object, oldest first. It is a version vector,
/// by which a player sees that a change of its own has been lost.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Marks(Vec<Mark>);

impl Marks {
    const MOST: usize = 4;

    pub fn add(&mut self, mut mark: Mark) {
        // It must go on standing for the act that it replaces, which may be what keeps the object alive.
        mark.2 &= self.0.iter().all(|old| old.0 != mark.0 || old.is_by_heir());
        self.0.retain(|old| old.0 != mark.0);
        self.0.push(mark);
        self.0.drain(..self.0.len().saturating_sub(Self::MOST));
    }

    /// The last change, if it is this actor's.
    pub fn last_by(&self, actor: Actor) -> Option<Mark> {
        self.0.last().copied().filter(|mark| mark.0 == actor)
    }

    /// Whether `next` was written without this actor's change. If it has too many others to tell, that is taken
    /// to be so only when nobody had built on the change.
    pub fn is_lost_in(&self, next: &Self, actor: Actor) -> bool {
        let is_missing = self.0.iter().any(|mark| mark.0 == actor && !next.covers(*mark));
        is_missing && (next.0.len() < Self::MOST || self.last_by(actor).is_some())
    }

    pub fn is_within_limits(&self) -> bool {
        self.0.len() <= Self::MOST
    }

    fn covers(&self, Mark(actor, number, _): Mark) -> bool {
        self.0.iter().any(|mark| mark.0 == actor && mark.1 >= number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rival_despawns_keep_their_order_however_often_they_give_way() {
        let (born, time, marks) = Default::default();
        let any = Tombstone { id: ObjectId(1), life: Life(1), born, time, epoch: 0, marks };
        let epochs = [QUORUM_STEP + 2, QUORUM_STEP + 3, QUORUM_STEP + (1 << 16), 2 * QUORUM_STEP];
        let lowered = [1, 2].map(|times| {
            epochs.map(|epoch| {
                let mut tombstone = Tombstone { epoch, ..any.clone() };
                (0..times).for_each(|_| tombstone.give_way());
                tombstone.epoch
            })
        });
        assert!(lowered[0].is_sorted_by(|a, b| a < b) && lowered[0][3] < QUORUM_STEP / 2);
        assert_eq!(lowered[0], lowered[1]);
    }

    #[test]
    fn a_move_as_an_heir_does_not_hide_the_same_players_earlier_act() {
        let mut marks = Marks::default();
        [Mark(Actor(1), 1, false), Mark(Actor(1), 2, true), Mark(Actor(2), 1, true)]
            .into_iter()
            .for_each(|mark| marks.add(mark));
        assert_eq!(marks.0, [Mark(Actor(1), 2, false), Mark(Actor(2), 1, true)]);
    }
}
