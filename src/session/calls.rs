//! "Everyone come here", and challenges to a duel. Only an organiser moves anyone who has not said yes.

use hobnob_net::{Event, PlayerId, Room, TICKS_PER_SECOND};
use serde::{Deserialize, Serialize};

use crate::orders::Switch;

const CALL: &str = "/call";

/// Ticks for which a call waits for an answer, a rival is waited for, and we can't call again.
const OPEN_TICKS: u32 = 25 * TICKS_PER_SECOND;
const RIVAL_TICKS: u32 = 60 * TICKS_PER_SECOND;
const REST_TICKS: u32 = 3 * TICKS_PER_SECOND;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Call {
    Here,
    Duel,
    /// The answer to a challenge that is turned down.
    NoDuel,
    /// These two count only from an organiser.
    Gather,
    LowerHand,
    /// Shows everyone who has won the evening.
    Podium,
}

fn may_call<S>(room: &Room<S>, id: PlayerId, call: Call) -> bool {
    match call {
        Call::Gather | Call::LowerHand => room.organisers().contains(id),
        Call::Podium => Switch::OnlyOrganisersStart.allows(room, id),
        Call::Here | Call::Duel | Call::NoDuel => true,
    }
}

/// Each with the ticks that it has left.
#[derive(Default)]
pub(super) struct Calls {
    open: Option<(PlayerId, Call, u32)>,
    rival: Option<(PlayerId, u32)>,
    resting: u32,
    podiums: u32,
}

impl Calls {
    pub fn open(&self) -> Option<(PlayerId, Call)> {
        self.open.map(|(id, call, _)| (id, call))
    }

    /// Whom we are to duel next.
    pub fn rival(&self) -> Option<PlayerId> {
        self.rival.map(|(id, _)| id)
    }

    pub fn forget_rival(&mut self) {
        self.rival = None;
    }

    /// Whether it went out.
    pub fn call_everyone<S>(&mut self, room: &mut Room<S>) -> bool {
        let is_sent = self.resting == 0 && room.broadcast(CALL, &Call::Here).is_ok();
        if is_sent {
            self.resting = REST_TICKS;
        }
        is_sent
    }

    /// How often the podium has been called for.
    pub fn podiums(&self) -> u32 {
        self.podiums
    }

    /// To one player, or to all.
    pub fn order<S>(&mut self, room: &mut Room<S>, to: Option<PlayerId>, call: Call) {
        if !may_call(room, room.me(), call) {
            return;
        }
        self.podiums += u32::from(call == Call::Podium);
        let _it_can_be_asked_again = match to {
            Some(id) => room.send(id, CALL, &call),
            None => room.broadcast(CALL, &call),
        };
    }

    pub fn challenge<S>(&mut self, room: &mut Room<S>, rival: PlayerId) -> bool {
        let is_sent = room.send(rival, CALL, &Call::Duel).is_ok();
        self.rival = is_sent.then_some((rival, RIVAL_TICKS));
        is_sent
    }

    /// Returns the call, if it is taken up.
    pub fn answer<S>(&mut self, room: &mut Room<S>, is_yes: bool) -> Option<(PlayerId, Call)> {
        let (caller, call, _) = self.open.take()?;
        match (call, is_yes) {
            (Call::Duel, true) => self.rival = Some((caller, RIVAL_TICKS)),
            (Call::Duel, false) => drop(room.send(caller, CALL, &Call::NoDuel)),
            _ => {}
        }
        is_yes.then_some((caller, call))
    }

    /// Returns a call that needs no answer, with its caller.
    pub fn hear<S>(
        &mut self,
        room: &Room<S>,
        event: &Event,
        ignores: impl Fn(PlayerId) -> bool,
    ) -> Option<(PlayerId, Call)> {
        match event {
            Event::Message(message) if !ignores(message.from()) => {
                let from = message.from();
                match message.read(CALL).filter(|call| may_call(room, from, *call))? {
                    call @ (Call::Here | Call::Duel) => self.open = Some((from, call, OPEN_TICKS)),
                    Call::NoDuel => {
                        return self
                            .rival
                            .take_if(|(id, _)| *id == from)
                            .map(|_| (from, Call::NoDuel));
                    }
                    Call::Podium => self.podiums += 1,
                    call @ (Call::Gather | Call::LowerHand) => return Some((from, call)),
                }
            }
            Event::Left { id, .. } => {
                self.open.take_if(|(caller, ..)| caller == id);
                self.rival.take_if(|(rival, _)| rival == id);
            }
            _ => {}
        }
        None
    }

    pub fn tick(&mut self) {
        let has_run_out = |ticks: &mut u32| {
            *ticks = ticks.saturating_sub(1);
            *ticks == 0
        };
        self.open.take_if(|(.., ticks)| has_run_out(ticks));
        self.rival.take_if(|(_, ticks)| has_run_out(ticks));
        has_run_out(&mut self.resting);
    }
}
