//! All that a player can do, beside steering.

use hobnob_net::PlayerId;

use super::navigator::Goal;
use super::opening::Opening;
use super::proposal::Choice;
use crate::games::AnyIntent;
use crate::games::script::listing::Listing;
use crate::orders::Order;
use crate::presence::Emote;
use crate::world::Outfit;

/// Something that a player does once.
#[derive(Debug)]
#[non_exhaustive]
pub enum Input {
    /// An intent for the game that is being played. One of another type than the game's is ignored.
    Game(AnyIntent),
    /// Leaves that game.
    Leave,
    /// Says a line in chat, unless it is a command or the game takes it.
    Say(String),
    /// Starts the dance, or ends it. Steering ends it too.
    ToggleDance,
    /// Uses the nearest thing, or gets up from a seat.
    Use,
    /// Walks there by itself, until the player steers.
    #[doc(hidden)]
    Go(Goal),
    #[doc(hidden)]
    Dress(Outfit),
    #[doc(hidden)]
    Emote(Emote),
    /// Asks everyone to come to us.
    CallEveryone,
    /// Challenges this player to a duel.
    Challenge(PlayerId),
    /// Takes up the latest call or challenge, or turns it down.
    Answer(bool),
    /// Votes to put this player out, or withdraws our vote.
    Vote(Option<PlayerId>),
    /// Hides what these players say.
    Mute(Vec<PlayerId>),
    /// Shows what this player says again.
    Unmute(PlayerId),
    /// Lets whoever joins fetch our own map.
    ShareWorld,
    #[doc(hidden)]
    OpenScript(Opening),
    #[doc(hidden)]
    JoinScript(Listing),
    /// Says a line only to those at our table, or in our game.
    SayAtTable(String),
    /// Goes by this name, unless another has it.
    Rename(String),
    /// Raises our hand, or lowers it.
    ToggleHand,
    /// As an organiser, lowers this player's hand.
    LowerHand(PlayerId),
    /// As an organiser, has everyone walk to us.
    Gather,
    /// Lets in these players, who knock.
    LetIn(Vec<PlayerId>),
    /// Says whether we will play the game that has been proposed. For its proposer, `false` withdraws it.
    Ready(bool),
    /// Starts the game that we have proposed, without waiting for more answers.
    StartProposal,
    /// Shows everyone who has won the evening.
    ShowPodium,
    #[doc(hidden)]
    Order(Order),
    #[doc(hidden)]
    RestoreOrders(Option<Vec<u8>>),
    /// With what starts the game, once all are there.
    #[doc(hidden)]
    Propose(Choice, Vec<AnyIntent>),
}
