//! What every component is handed, and the effects that it hands back.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rand::SeedableRng;
use rand::rngs::StdRng;
use sha2::{Digest as _, Sha256};

use super::budget::UploadBudget;
use super::guest_list::GuestList;
use super::handshake_pace::HandshakePace;
use super::health::Health;
use super::instant::Instant;
use super::io::{Address, Breadth, Output};
use super::limits::MAX_REMEMBERED;
use super::signatures::Signatures;
use super::timers::{Timer, Timers};
use super::timings::Timings;
use super::wire::{Entry, History, Packet, Signature, Subject};
use crate::{Channel, Departure, DropReason, Event, Identity, Notice, PlayerId, Pose, Secret};

/// Deadlines are rounded up to this, so that timers which are due at nearly the same time share a wake.
const TIMER_GRAIN: Duration = Duration::from_millis(10);
/// Work that can't be done yet, or that would scan a table for each entry, waits this long.
pub(super) const RETRY: Duration = Duration::from_millis(100);

/// Whom a packet is for. `members` alone knows the way to them.
#[derive(Debug, PartialEq)]
pub(super) enum To {
    One(PlayerId),
    /// Whoever listens to this channel, or could have one of these poses in view.
    Near(Channel, Vec<Pose>),
    /// Each of these members, who passes it on to the rest of its group.
    Groups(Vec<(PlayerId, Vec<PlayerId>)>),
    Room,
}

/// What a component asks for or reports. `Peer` takes each to the components that it concerns.
#[derive(Debug, PartialEq)]
pub(super) enum Effect {
    Output(Output),
    Emit(Event),
    /// Tells the game, unless it has had this kind of notice.
    Notify(Notice),
    /// Something from this peer was dropped.
    Discard(PlayerId, DropReason),
    /// The same, of something that no honest peer sends. A link that sends many is banned.
    Strike(PlayerId, DropReason),
    Ban(PlayerId),
    /// The organisers have put this player out, have renewed the secret, or have changed the door. `None` opens it.
    ShutOut(PlayerId),
    ChangeSecret(Secret),
    GuestList(Option<GuestList>),

    Send(To, Arc<[u8]>),
    /// Sends an answer on a link, if the peer can pay for the work.
    Answer(PlayerId, Packet),
    /// Sends on a link, once the line has time for it.
    SendBulk(PlayerId, Arc<[u8]>),
    /// We are sending more than usual.
    Burst,
    /// Reads a peer's clock, and if `compares`, asks for whatever differs too.
    Ping {
        id: PlayerId,
        compares: bool,
    },

    Admitted(PlayerId),
    /// We have taken on another edition, in which the frames so far mean nothing.
    EditionChanged,
    /// The peer's profile has come on its link.
    Introduced(PlayerId),
    LinkClosed(PlayerId),
    /// We want a link to this member.
    Dial(PlayerId),
    /// It is time for another try at these addresses.
    Attempt(PlayerId, Vec<Address>, Breadth),

    MemberAdded(PlayerId),
    MemberShown(PlayerId),
    /// A member's whole section of the table has come, and with it perhaps another history.
    SectionReplaced {
        id: PlayerId,
        entries: Vec<Entry>,
        has_given_way: bool,
    },
    SectionChanged(PlayerId, Vec<Entry>),
    /// This member has been silent for too long.
    Expel(PlayerId, Departure),
    /// With its name if it was shown.
    MemberRemoved(PlayerId, Departure, Option<Arc<str>>),
    /// The room has dropped us, so we begin a new incarnation that holds nothing.
    Rejoin,

    /// Our own section of the table has changed.
    OwnEntryChanged,
    /// The game has opened this.
    Opened(Subject),

    /// Our clock has jumped forward, so it may have stood still while we slept.
    ClockJumped,
    /// It has done so while it was too young for its claims to count.
    RestampClaims,
    /// We join another history, and what we did in ours must lose to all that it has.
    GiveWay(Option<History>),
    /// We take a history, having none.
    TakeHistory(History),
    /// Our clock has gone back to that of a room with this history.
    SteppedBack(Option<History>),
}

pub(super) struct Context {
    pub now: Instant,
    pub me: PlayerId,
    /// The tag that signatures are bound to.
    pub room: [u8; 16],
    /// Whether we keep to our LAN.
    pub is_lan_only: bool,
    pub rng: StdRng,
    pub timings: Timings,
    pub timers: Timers,
    pub budget: UploadBudget,
    pub handshakes: HandshakePace,
    pub signatures: Signatures,
    identity: Identity,
    effects: Vec<Effect>,
}

impl Context {
    pub fn new(identity: Identity, room: [u8; 16], seed: [u8; 32]) -> Self {
        Self {
            now: Instant::START,
            me: identity.id(),
            room,
            is_lan_only: false,
            rng: StdRng::from_seed(seed),
            timings: Timings::new(1, &Health::default(), Instant::START),
            timers: Timers::new(),
            budget: UploadBudget::default(),
            handshakes: HandshakePace::default(),
            signatures: Signatures::ED25519,
            identity,
            effects: Vec::new(),
        }
    }

    pub fn push(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub fn output(&mut self, output: Output) {
        self.push(Effect::Output(output));
    }

    pub fn emit(&mut self, event: Event) {
        self.push(Effect::Emit(event));
    }

    pub fn discard(&mut self, from: PlayerId, reason: DropReason) {
        self.push(Effect::Discard(from, reason));
    }

    pub fn strike(&mut self, from: PlayerId, reason: DropReason) {
        self.push(Effect::Strike(from, reason));
    }

    pub fn send(&mut self, to: To, packet: Arc<[u8]>) {
        self.push(Effect::Send(to, packet));
    }

    /// For `link` and `members`, which know that there is one.
    pub fn send_on_link(&mut self, to: PlayerId, packet: &Packet) {
        self.send_bytes_on_link(to, packet.encode());
    }

    pub fn send_bytes_on_link(&mut self, to: PlayerId, bytes: Arc<[u8]>) {
        self.output(Output::Send(to, Packet::delivery_of(&bytes), bytes));
    }

    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    pub fn sign(&self, message: &[u8]) -> Signature {
        (self.signatures.sign)(&self.identity, message)
    }

    /// It follows from our key, so a restart does not lose it.
    pub fn secret(&self, label: &str, topic: &[u8]) -> [u8; 32] {
        Sha256::digest(*self.sign(&[label.as_bytes(), &self.room, topic].concat())).into()
    }

    pub fn verify(&self, author: PlayerId, message: &[u8], signature: &Signature) -> bool {
        (self.signatures.verify)(author, message, signature)
    }

    /// Has a timer fire no later than this, and never before the present call has returned.
    pub fn set_timer(&mut self, timer: Timer, at: Instant) {
        self.timers.set(timer, at.max(self.now).next_multiple_of(TIMER_GRAIN));
    }

    /// Whether something that lasts until then is to be kept. If so, [`Timer::Expiry`] will ask again.
    pub fn keeps(&mut self, until: Instant) -> bool {
        if until > self.now {
            self.set_timer(Timer::Expiry, until.max(self.now + RETRY));
        }
        until > self.now
    }

    /// The end of a span that begins now, at which [`Timer::Expiry`] fires.
    pub fn expiry_after(&mut self, span: Duration) -> Instant {
        self.keeps(self.now + span);
        self.now + span
    }
}

/// Adds to a table of the past, making room if it is full. IDs are random, so any entry will do.
pub(super) fn remember<T>(table: &mut BTreeMap<PlayerId, T>, id: PlayerId, value: T) {
    if table.len() >= MAX_REMEMBERED {
        table.pop_last();
    }
    table.insert(id, value);
}

#[cfg(test)]
impl Context {
    /// For testing one component alone.
    pub fn of_player(seed: u8) -> Self {
        Self::new(Identity::from_seed([seed; 32]), [0; 16], [seed; 32])
    }
}
