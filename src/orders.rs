//! What the town's organisers can order, and how the orders are kept among the library's signed values.

use hobnob_net::{Door, MAX_ROOM_CHARS, PlayerId, Refused, Room, plain_text};

pub(crate) const MAX_PIN_CHARS: usize = 200;
pub(crate) const MAX_SLOW_SECONDS: u16 = 300;

const TITLE: &str = "title";
const PIN: &str = "pin";
const SLOW: &str = "slow";
const SILENCED: &str = "silenced";
const ON_STAGE: &str = "stage";

/// What is either on or off for the whole room.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Switch {
    Filter,
    /// Only organisers, and those whom they choose, are heard from a stage.
    ClosedStage,
    OnlyOrganisersStart,
    OnlyOrganisersBring,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Order {
    Door(Door),
    Remove(PlayerId),
    Silence(PlayerId, bool),
    Stage(PlayerId, bool),
    Organiser(PlayerId, bool),
    /// By the key of a line of chat.
    Delete(u64),
    /// The seconds between one player's lines.
    Slow(u16),
    Switch(Switch, bool),
    Pin(String),
    Title(String),
}

fn key_for(what: &str, id: PlayerId) -> String {
    format!("{what}/{:x}", u64::from_be_bytes(id.to_bytes().as_chunks().0[3]))
}

fn key_of_line(line: u64) -> String {
    format!("deleted/{line:x}")
}

impl Switch {
    fn key(self) -> &'static str {
        match self {
            Self::Filter => "filter",
            Self::ClosedStage => "closed stage",
            Self::OnlyOrganisersStart => "start",
            Self::OnlyOrganisersBring => "bring",
        }
    }

    pub fn is_on<S>(self, room: &Room<S>) -> bool {
        room.organisers().get(self.key()) == Some(true)
    }

    /// For one that keeps something to the organisers. It holds only while one of them is here, so that the room
    /// goes on without them.
    pub fn allows<S>(self, room: &Room<S>, id: PlayerId) -> bool {
        !self.is_on(room) || {
            let all = room.organisers().all();
            all.contains(&id) || !all.iter().any(|organiser| room.contains(*organiser))
        }
    }
}

impl Order {
    pub fn give<S>(&self, room: &Room<S>) -> Result<(), Refused> {
        let organisers = room.organisers();
        match self {
            Self::Door(door) => organisers.set_door(*door),
            Self::Remove(id) => organisers.remove(*id),
            Self::Silence(id, true) if organisers.contains(*id) => Err(Refused::IsOrganiser(*id)),
            Self::Silence(id, is_on) => organisers.set(&key_for(SILENCED, *id), is_on),
            Self::Stage(id, is_on) => organisers.set(&key_for(ON_STAGE, *id), is_on),
            Self::Organiser(id, true) => organisers.name(*id),
            Self::Organiser(id, false) => organisers.dismiss(*id),
            Self::Delete(line) => organisers.set(&key_of_line(*line), &true),
            Self::Slow(seconds) => organisers.set(SLOW, seconds),
            Self::Switch(switch, is_on) => organisers.set(switch.key(), is_on),
            Self::Pin(text) => organisers.set(PIN, &plain_text(text, MAX_PIN_CHARS)),
            Self::Title(text) => organisers.set(TITLE, &plain_text(text, MAX_ROOM_CHARS)),
        }
    }
}

pub(crate) fn may_start<S>(room: &Room<S>) -> bool {
    Switch::OnlyOrganisersStart.allows(room, room.me())
}

pub(crate) fn is_silenced<S>(room: &Room<S>, id: PlayerId) -> bool {
    room.organisers().get(&key_for(SILENCED, id)) == Some(true) && !room.organisers().contains(id)
}

pub(crate) fn is_deleted<S>(room: &Room<S>, line: u64) -> bool {
    room.organisers().get(&key_of_line(line)) == Some(true)
}

/// The orders in force, as they bear on those who are here.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Orders {
    pub organisers: Vec<PlayerId>,
    pub named_by_us: Vec<PlayerId>,
    pub door: Door,
    pub title: String,
    pub pin: String,
    pub slow: u16,
    pub silenced: Vec<PlayerId>,
    pub on_stage: Vec<PlayerId>,
    switches: Vec<Switch>,
}

impl Orders {
    pub fn read<S>(room: &Room<S>) -> Self {
        use Switch::*;
        let signed = room.organisers();
        let (organisers, door) = (signed.all(), signed.door());
        if organisers.is_empty() {
            return Self { door, ..Self::default() };
        }
        let text = |key, most| plain_text(&signed.get::<String>(key).unwrap_or_default(), most);
        let here = Vec::from_iter(room.roster().into_iter().map(|member| member.id));
        let those = |is_so: &dyn Fn(PlayerId) -> bool| {
            Vec::from_iter(here.iter().copied().filter(|id| is_so(*id)))
        };
        let switches = [Filter, ClosedStage, OnlyOrganisersStart, OnlyOrganisersBring];
        Self {
            named_by_us: those(&|id| signed.is_named_by_us(id)),
            organisers,
            door,
            title: text(TITLE, MAX_ROOM_CHARS),
            pin: text(PIN, MAX_PIN_CHARS),
            slow: signed.get(SLOW).unwrap_or(0).min(MAX_SLOW_SECONDS),
            silenced: those(&|id| is_silenced(room, id)),
            on_stage: those(&|id| signed.get(&key_for(ON_STAGE, id)) == Some(true)),
            switches: switches.into_iter().filter(|switch| switch.is_on(room)).collect(),
        }
    }

    pub fn has(&self, switch: Switch) -> bool {
        self.switches.contains(&switch)
    }

    pub fn is_organiser(&self, id: PlayerId) -> bool {
        self.organisers.contains(&id)
    }
}
