//! What a player has chosen to look like. Each choice is a number, and one past the end of its list wraps round.

use hobnob_net::msg;
use serde::{Deserialize, Serialize};

pub type Colour = [u8; 3];

/// The first few of each list are those that a player with no outfit can get, so add only at the end.
pub const HAIRS: [Colour; 9] = [
    [0x86, 0x50, 0x34],
    [0x44, 0x38, 0x4c],
    [0xe8, 0xb8, 0x50],
    [0xc8, 0x58, 0x30],
    [0x5e, 0x3c, 0x30],
    [0xc4, 0xc4, 0xd4],
    [0xf0, 0x80, 0xb8],
    [0x50, 0x88, 0xe0],
    [0x48, 0xb0, 0x78],
];
pub const SKINS: [Colour; 6] = [
    [0xfa, 0xd4, 0xb0],
    [0xec, 0xb8, 0x88],
    [0xc8, 0x8c, 0x5c],
    [0x98, 0x64, 0x44],
    [0x70, 0x48, 0x34],
    [0xff, 0xe8, 0xd8],
];
pub const TROUSERS: [Colour; 6] = [
    [0x3f, 0x4f, 0x88],
    [0x48, 0x44, 0x50],
    [0x8c, 0x60, 0x3c],
    [0x48, 0x80, 0x50],
    [0xb0, 0x40, 0x50],
    [0xe0, 0xd8, 0xc8],
];

/// What a walker wears on its head.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hat {
    /// The top of this column of the sheet.
    FromSheet(u32),
    /// Rows of letters from the top of the frame, and whether they hide the hair that sticks up.
    Drawn(&'static [&'static str], bool),
}

const BEANIE: &[&str] = &[
    "       kk       ",
    "      kwwk      ",
    "     kkwwkk     ",
    "    klltttdk    ",
    "   kllttttddk   ",
    "  klttttttttdk  ",
    "  kwwwwwwwwwwk  ",
    "  kkkkkkkkkkkk  ",
];
const TOP_HAT: &[&str] = &[
    "    kkkkkkkk    ",
    "    kgbbbbbk    ",
    "    kgbbbbbk    ",
    "    kgbbbbbk    ",
    "    kltttddk    ",
    " kkkkbbbbbbkkkk ",
    " kgbbbbbbbbbbbk ",
    "  kkkkkkkkkkkk  ",
];
const BOW: &[&str] = &[
    "",
    "    kk    kk    ",
    "   kltkkkkltk   ",
    "   ktttwwttdk   ",
    "   kddkkkkddk   ",
    "    kk    kk    ",
];
const EARS: &[&str] = &[
    "",
    "   k        k   ",
    "  kwk      kwk  ",
    "  kwpk    kpwk  ",
    "  kwppk  kppwk  ",
    "   kk      kk   ",
];

pub const HATS: [(&str, Option<Hat>); 7] = [
    (msg!("None"), None),
    (msg!("Cap"), Some(Hat::FromSheet(3))),
    (msg!("Straw hat"), Some(Hat::FromSheet(4))),
    (msg!("Bobble hat"), Some(Hat::Drawn(BEANIE, true))),
    (msg!("Top hat"), Some(Hat::Drawn(TOP_HAT, true))),
    (msg!("Bow"), Some(Hat::Drawn(BOW, false))),
    (msg!("Cat ears"), Some(Hat::Drawn(EARS, true))),
];
/// The first columns of the sheet.
pub const HAIRSTYLES: [&str; 3] = [msg!("Short"), msg!("Long"), msg!("Buns")];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outfit {
    pub hairstyle: u8,
    pub hair: u8,
    pub skin: u8,
    /// One of the players' colours.
    pub shirt: u8,
    pub trousers: u8,
    pub hat: u8,
}

pub(super) fn pick<T: Copy>(list: &[T], choice: u8) -> T {
    list[usize::from(choice) % list.len()]
}

#[cfg(feature = "gui")]
impl Outfit {
    pub fn random() -> Self {
        let any = |count: usize| rand::random_range(0..count as u8);
        Self {
            hairstyle: any(HAIRSTYLES.len()),
            hair: any(HAIRS.len()),
            skin: any(SKINS.len()),
            shirt: any(crate::palette::COUNT),
            trousers: any(TROUSERS.len()),
            hat: any(HATS.len()),
        }
    }
}
