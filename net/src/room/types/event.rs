//! What happens in a room, and why a call may be refused.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::rules::Illegal;
use crate::{ObjectId, PlayerId, Round, cbor, tr};

/// Something that happened, from [`Room::events`](crate::Room::events).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Another player became visible.
    #[non_exhaustive]
    Joined {
        /// Who.
        id: PlayerId,
        /// Its name.
        name: Arc<str>,
    },
    /// A player was dropped. Follows each `Joined` at most once.
    #[non_exhaustive]
    Left {
        /// Who.
        id: PlayerId,
        /// Its name.
        name: Arc<str>,
        /// Why.
        reason: Departure,
    },
    /// The VIP, at the start and whenever it changes.
    Vip(PlayerId),
    /// We, as the VIP, announced that this player is gone.
    Reaped(PlayerId),
    /// The way to a player is first known, or changed.
    Route(PlayerId, Route),
    /// A message arrived.
    Message(Message),
    /// A message of ours has been given up, because its recipient has been away for a minute or was shut
    /// out. It may have been read just before that player went.
    #[non_exhaustive]
    Undelivered {
        /// Whom it was for.
        to: PlayerId,
        /// What it was.
        message: Message,
    },
    /// A key has a new holder.
    Claimed(Arc<str>, PlayerId),
    /// A key's holder gave it up, lost it or left. Follows each `Claimed` once.
    Released(Arc<str>, PlayerId),
    /// A claim or a fact that the game could see, its change to an object, or its match, has lost to another.
    /// Undo what was built on it.
    Overturned(Overturned),
    /// The room went on without us, and we have joined it afresh: our claims are gone.
    Rejoined,
    /// Something that the player should be told.
    Notice(Notice),
    /// Another player asks for an object of ours. To agree, [give](crate::Objects::give) it.
    #[non_exhaustive]
    Requested {
        /// The name of its set.
        set: Arc<str>,
        /// Which.
        id: ObjectId,
        /// Who asks.
        from: PlayerId,
    },
}

/// What has lost to an earlier one, or to those of a room that ours has merged into.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overturned {
    /// It follows the [`Event::Released`] and the [`Event::Claimed`] that hand the key over.
    #[non_exhaustive]
    Claim {
        /// What was claimed.
        key: Arc<str>,
        /// Who seemed to hold it.
        holder: PlayerId,
    },
    /// [`Room::facts`](crate::Room::facts) has another fact for the key now, or none.
    #[non_exhaustive]
    Fact {
        /// Its book.
        book: Arc<str>,
        /// Its round.
        round: Round,
        /// What it was about.
        key: Arc<str>,
        /// Who stated it.
        author: PlayerId,
    },
    /// Our spawn, take, lock, move or despawn has lost to another player's. The set now has what won.
    #[non_exhaustive]
    Object {
        /// The name of its set.
        set: Arc<str>,
        /// Which.
        id: ObjectId,
    },
    /// The [match](crate::Room::play) that we were in has met another of its name, and we are now in that one.
    #[non_exhaustive]
    Match {
        /// Its name.
        name: Arc<str>,
    },
}

/// Why a player was dropped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Departure {
    /// It said goodbye.
    Quit,
    /// It was silent for 3 s, or nearly 4 s in a room of over 16, and the VIP said so.
    Reaped,
    /// It was silent for 5 s, or it joined afresh before anyone had reaped it.
    Timeout,
    /// It kept sending what no honest player sends.
    Misbehaved,
}

/// How a player's packets reach us.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Route {
    /// On a connection between the two of us.
    Direct,
    /// On a connection through a rendezvous node.
    Relay,
    /// Passed on by a third player.
    Gossip,
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Direct => "direct",
            Self::Relay => "relay",
            Self::Gossip => "gossip",
        })
    }
}

/// Why someone whom we met is not in our room, or why play is poor. Its `Display` is meant for the player.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Notice {
    /// They speak this later version of the protocol.
    NewerVersion(u32),
    /// They speak this earlier version of the protocol.
    OlderVersion(u32),
    /// They have another secret, or only one of us has one.
    OtherSecret,
    /// They have another [edition](crate::Config::edition).
    OtherEdition,
    /// An address that we were given leads to another room, or another game.
    OtherRoom,
    /// They record or play with a state that is not of our type, so they can't be shown.
    OtherState,
    /// They have another [world](crate::SharedMap::world) open under the name of ours, so the two stay apart.
    OtherWorld,
    /// Some entries of a map are not of our types. They are kept and saved, but can't be read.
    OtherEntries,
    /// Our uplink has been too slow for this room for several seconds.
    SlowConnection,
    /// What the others send has been waiting on our downlink for several seconds.
    SlowDownload,
    /// The way to the others has been too slow for several seconds, and we can't tell at which end.
    SlowLink,
    /// We reached some players only through another, who has gone.
    HelperGone,
    /// We have the code, but the room is [locked](crate::Door::Locked).
    Locked,
    /// We have the code, and wait to be let in.
    Knocking,
}

impl Notice {
    /// For meeting a peer of this protocol, unless that is ours.
    pub(crate) fn of_version(version: u32) -> Option<Self> {
        match version.cmp(&crate::proto::VERSION) {
            Ordering::Less => Some(Self::OlderVersion(version)),
            Ordering::Equal => None,
            Ordering::Greater => Some(Self::NewerVersion(version)),
        }
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NewerVersion(version) => f.write_str(&tr!(
                "someone in this room runs a newer version (protocol {version}); update to join them", version
            )),
            Self::OlderVersion(version) => f.write_str(&tr!(
                "someone in this room runs an older version (protocol {version}); \
                they must update to join you", version
            )),
            Self::OtherSecret => f.write_str(
                tr!("someone in this room has a different secret; if it is a friend, ask for an invite"),
            ),
            Self::OtherEdition => f.write_str(
                tr!("someone in this room has a different map or edition; use the same one to meet"),
            ),
            Self::OtherRoom => {
                f.write_str(tr!("the player at that address is in another room; check the room's name"))
            }
            Self::OtherState => f.write_str(
                tr!("someone in this room runs another version of the game, and can't be shown; \
                use the same one to see each other"),
            ),
            Self::OtherWorld => f.write_str(
                tr!("someone in this room has another world open, so you don't see what they build; \
                to share one, join without opening your own"),
            ),
            Self::OtherEntries => f.write_str(
                tr!("part of this world was made by another version of the game, and can't be shown; \
                it is kept, so that version can still open it"),
            ),
            Self::SlowConnection => f.write_str(
                tr!("your connection can't keep up, so the others see you late; \
                pause any uploads, or move closer to the router"),
            ),
            Self::SlowDownload => f.write_str(
                tr!("your connection can't keep up, so you see the others late; \
                pause any downloads and videos, or move closer to the router"),
            ),
            Self::SlowLink => f.write_str(
                tr!("the connection between you and the others can't keep up, at your end or at theirs; \
                both can pause any downloads and uploads, or move closer to the router"),
            ),
            Self::Locked => f.write_str(
                tr!("this room is locked; you will come in if an organiser unlocks it"),
            ),
            Self::Knocking => f.write_str(tr!("you have knocked, and will come in when someone answers")),
            Self::HelperGone => f.write_str(
                tr!("the player who passed your play on to the others has gone, and you can't reach \
                them yourself; they are back as soon as someone joins whom you all can reach"),
            ),
        }
    }
}

/// A message from another player.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message {
    pub(crate) from: PlayerId,
    pub(crate) kind: String,
    pub(crate) body: Vec<u8>,
}

impl Message {
    /// Who sent it. This can't be forged.
    pub fn from(&self) -> PlayerId {
        self.from
    }

    /// Its content, if it was sent as this `kind` and is a well-formed `T`.
    pub fn read<T: DeserializeOwned>(&self, kind: &str) -> Option<T> {
        (self.kind == kind).then(|| cbor::decode_whole(&self.body))?
    }
}

/// Why a call on a [`Room`](crate::Room) was refused. Nothing was changed or sent.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refused {
    /// A key or a value is over its limit. A `Vec<u8>` takes up to twice its length:
    /// see [`Bytes`](crate::Bytes).
    #[error("{what} takes {size} bytes, and the limit is {limit}; make it smaller")]
    #[non_exhaustive]
    TooLarge {
        /// Which part.
        what: &'static str,
        /// Its size once encoded.
        size: usize,
        /// The most that is allowed.
        limit: usize,
    },
    /// A table is at its limit.
    #[error("there are already as many {0} as are allowed; give some up first")]
    TooMany(&'static str),
    /// Messages are being sent faster than the others accept them.
    #[error("{}", tr!("messages are being sent too fast; try again in a moment"))]
    TooFast,
    /// We have only just joined, and don't yet know who holds what.
    #[error("still catching up with the room; try again at a later tick")]
    CatchingUp,
    /// Another player holds the key, or stated the fact first.
    #[error("{0} was first")]
    Taken(PlayerId),
    /// The round is closed, or has not begun by the room's clock.
    #[error("that round is not open")]
    RoundNotOpen,
    /// No such player is in the room.
    #[error("{0} is not in the room")]
    Absent(PlayerId),
    /// The value's own `Serialize` failed.
    #[error("the value can't be encoded: {0}")]
    Unencodable(String),
    /// The object has been despawned, or has not reached us yet.
    #[error("there is no such object")]
    NoSuchObject,
    /// Only an object's owner can do that.
    #[error("that object is not ours; take it first")]
    NotOwner,
    /// We only watch this log or match.
    #[error("we only watch that game")]
    NotSeated,
    /// The rules of the match forbid it.
    #[error("{0}")]
    Illegal(Illegal),
    /// The match [waits](crate::Match::waits_for) for other players.
    #[error("the match is waiting for the others to come back")]
    Waiting,
    /// A save can't take the place of a match in which someone has acted.
    #[error("a match is already under way; load the save under another name")]
    UnderWay,
    /// Other seats have taken this log's name.
    #[error("that game is over; make new seats for another")]
    Replaced,
    /// A map can't be closed while another player may lack our edits.
    #[error("our edits are still on their way; try again at a later tick")]
    Unsent,
    /// The save is not of the world that the map holds.
    #[error("it is of another world; close the map first, or restore it over this one")]
    OtherWorld,
    /// Only a private room can change its secret, and only to another.
    #[error("the room is public, or the new secret is empty")]
    NoSecret,
    /// A name or a key holds the ID of a player whom we [may not name](crate::Room::may_name).
    #[error("{0} keeps to its LAN, so its ID can't be in a name or a key; put it in the value")]
    LanOnly(PlayerId),
    /// Only one of the room's [organisers](crate::Organisers) can do that.
    #[error("{}", tr!("only an organiser can do that"))]
    NotOrganiser,
    /// That can't be done to an organiser.
    #[error("{0} is an organiser")]
    IsOrganiser(PlayerId),
}

/// Why [`Room::flush`](crate::Room::flush) could not confirm everything. Each recipient's copy
/// of a message counts as one, and so do all our edits of one map.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error(
    "{waiting} messages or maps are still on their way, and {lost} were for players who have gone"
)]
#[non_exhaustive]
pub struct Undelivered {
    /// Not acknowledged in time. They are still being sent, or wait for their player to return.
    pub waiting: usize,
    /// Given up since the last flush. Each was an [`Event::Undelivered`].
    pub lost: usize,
}
