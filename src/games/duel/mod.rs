//! The Duel House: rock, paper, scissors, between players who need trust neither each other nor a host.

#[cfg(feature = "gui")]
mod art;
pub mod bot;
mod bout;
mod gallery;
mod line;
mod moves;
mod rules;
#[cfg(feature = "gui")]
pub(super) mod view;

pub use self::bout::{Decision, NOTE, Note, Played, REVEAL_PATIENCE, Step, Tally};
pub use self::line::{SEAT, Seat, Ticket};
pub use self::moves::{Commitment, DuelId, Hand, Opening, Outcome};
pub(super) use self::rules::Extras;
pub use self::rules::{Ending, House, Intent, Parting, Snapshot, Table};
