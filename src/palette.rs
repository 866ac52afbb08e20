//! Players' colours. Each is a claim, so all agree on them, and in a small room no two are alike.
//! A player keeps its colour until it changes its shirt, unless an earlier claim on it turns up.

use hobnob_net::{PlayerId, Room};

/// Each colour's claim and look: as many as can be told apart on a shirt, and read on a dark ground.
const COLORS: [(&str, Color); 9] = [
    ("/color/red", Color([0xff, 0x68, 0x5a])),
    ("/color/cyan", Color([0x40, 0xe8, 0xe0])),
    ("/color/yellow", Color([0xff, 0xf0, 0x4a])),
    ("/color/violet", Color([0xbc, 0x70, 0xff])),
    ("/color/green", Color([0x58, 0xdc, 0x48])),
    ("/color/pink", Color([0xff, 0x9c, 0xd4])),
    ("/color/blue", Color([0x60, 0xa4, 0xff])),
    ("/color/orange", Color([0xff, 0xa0, 0x28])),
    ("/color/white", Color([0xf4, 0xf4, 0xfc])),
];

pub(crate) const COUNT: usize = COLORS.len();

/// The colours in turn, and round again.
pub(crate) fn numbered(number: u8) -> Color {
    COLORS[usize::from(number) % COUNT].1
}

/// A player's colour, as RGB.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Color(pub [u8; 3]);

#[cfg(feature = "gui")]
impl From<Color> for egui::Color32 {
    fn from(Color([red, green, blue]): Color) -> Self {
        Self::from_rgb(red, green, blue)
    }
}

/// Who holds each colour, at one moment.
#[derive(Debug, Clone, Copy)]
pub struct Palette([Option<PlayerId>; COLORS.len()]);

impl Palette {
    pub(crate) fn read<S>(room: &Room<S>) -> Self {
        Self(COLORS.map(|(key, _)| room.holder(key)))
    }

    /// The colour that a player holds, or else the one that its ID suggests.
    pub fn of(&self, id: PlayerId) -> Color {
        let held = self.0.iter().position(|holder| *holder == Some(id));
        COLORS[held.unwrap_or_else(|| first_choice(id))].1
    }
}

fn first_choice(id: PlayerId) -> usize {
    // Not the first byte: the VIP's is always low.
    let [.., last] = id.to_bytes();
    usize::from(last) % COLORS.len()
}

/// How we come by our own colour.
#[derive(Debug, Clone, Copy)]
pub(crate) enum ColorClaim {
    /// We hold the colour at this index, or will try it first.
    Wants(usize),
    /// All were taken. One that falls free is left for a newcomer, so that ours never changes.
    Shares,
}

impl ColorClaim {
    pub fn new(me: PlayerId) -> Self {
        Self::Wants(first_choice(me))
    }

    /// Takes the colour of this [number](numbered) in place of ours, if it is free.
    pub fn prefer<S>(&mut self, room: &mut Room<S>, number: u8) {
        let wanted = usize::from(number) % COUNT;
        if room.holder(COLORS[wanted].0).is_none() {
            COLORS.iter().for_each(|(key, _)| room.release(key));
            *self = Self::Wants(wanted);
        }
    }

    /// Claims a colour, if we should have one and don't.
    pub fn tick<S>(&mut self, room: &mut Room<S>) {
        let Self::Wants(wanted) = *self else { return };
        if room.holder(COLORS[wanted].0) == Some(room.me()) || !room.is_caught_up() {
            return;
        }
        let mut choices = (wanted..COLORS.len()).chain(0..wanted);
        let claimed = choices.find(|&at| room.claim(COLORS[at].0, &()).is_ok());
        *self = claimed.map_or(Self::Shares, Self::Wants);
    }
}
