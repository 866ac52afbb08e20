//! What a walker looks like: one sprite sheet, recoloured for each player.

use image::{Rgba, RgbaImage, imageops};

use super::geometry::{Rect, scatter};

/// Four frames across and four ways down, and that again to the right for each hairstyle.
const SHEETS: &[u8] = include_bytes!("town/walkers.png");
const FRAMES: i32 = 4;
/// One frame of the walk cycle: two steps in about half a second.
const FRAME_MILLIS: u64 = 130;

type Colour = [u8; 3];

/// The light, plain and dark tones in the sheet that stand for a player's own.
const SHIRT_KEYS: [Colour; 3] = [[0x7f, 0xb8, 0xf0], [0x4a, 0x86, 0xd8], [0x34, 0x5c, 0xa8]];
const HAIR_KEYS: [Colour; 3] = [[0xb0, 0x74, 0x48], [0x86, 0x50, 0x34], [0x5e, 0x36, 0x2a]];
const SKIN_KEYS: [Colour; 3] = [[0xff, 0xe4, 0xc4], [0xf6, 0xc8, 0x9c], [0xd8, 0x9c, 0x78]];

const HAIRS: [Colour; 6] = [
    [0x86, 0x50, 0x34],
    [0x44, 0x38, 0x4c],
    [0xe8, 0xb8, 0x50],
    [0xc8, 0x58, 0x30],
    [0x5e, 0x3c, 0x30],
    [0xc4, 0xc4, 0xd4],
];
const SKINS: [Colour; 4] =
    [[0xfa, 0xd4, 0xb0], [0xec, 0xb8, 0x88], [0xc8, 0x8c, 0x5c], [0x98, 0x64, 0x44]];
/// Quieter than players' colours, so that townsfolk aren't taken for players.
const TOWN_SHIRTS: [Colour; 3] = [[0xd8, 0xcc, 0xb0], [0x8c, 0x9c, 0x80], [0x9c, 0x8c, 0xa4]];

/// The way that a walker faces, in the order of the sheet's rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Facing {
    /// Towards the viewer.
    #[default]
    Down,
    /// To the left.
    Left,
    /// To the right.
    Right,
    /// Away from the viewer.
    Up,
}

impl Facing {
    /// The nearest of the four ways to a direction (x right, y down), unless that is zero.
    pub fn towards([x, y]: [f32; 2]) -> Option<Self> {
        if y.abs() > x.abs() {
            Some(if y < 0.0 { Self::Up } else { Self::Down })
        } else if x.abs() > 0.0 {
            Some(if x < 0.0 { Self::Left } else { Self::Right })
        } else {
            None
        }
    }
}

/// A shirt colour, with hair and skin to go with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Look {
    shirt: Colour,
    hair: Colour,
    skin: Colour,
    hairstyle: u8,
}

impl Look {
    /// Where a frame is drawn, counted from the walker's feet.
    pub const SPRITE: Rect = Rect::new(-8, -22, 16, 24);

    /// A shirt of this RGB colour, and hair and skin picked by `seed`.
    pub fn new(shirt: [u8; 3], seed: u64) -> Self {
        let [hair, skin, hairstyle, ..] = scatter(seed).to_le_bytes();
        let hair = HAIRS[usize::from(hair) % HAIRS.len()];
        Self { shirt, hair, skin: SKINS[usize::from(skin) % SKINS.len()], hairstyle }
    }

    pub(super) fn townsperson(seed: u64) -> Self {
        Self::new(TOWN_SHIRTS[(seed % TOWN_SHIRTS.len() as u64) as usize], seed)
    }

    /// The part of [`Look::sheet`] to draw. `millis` is any running clock.
    pub fn frame(facing: Facing, walking: bool, millis: u64) -> Rect {
        let Rect { width, height, .. } = Self::SPRITE;
        let column = if walking { (millis / FRAME_MILLIS % FRAMES as u64) as i32 } else { 0 };
        Rect::new(column * width, facing as i32 * height, width, height)
    }

    /// Paints every frame in this look, shadow included. Keep the result.
    pub fn sheet(&self) -> RgbaImage {
        let sheets = image::load_from_memory(SHEETS).expect("the tests decode it").into_rgba8();
        let width = (FRAMES * Self::SPRITE.width) as u32;
        let left = u32::from(self.hairstyle) % (sheets.width() / width) * width;
        let mut sheet = imageops::crop_imm(&sheets, left, 0, width, sheets.height()).to_image();
        let swaps: Vec<_> =
            [(SHIRT_KEYS, self.shirt), (HAIR_KEYS, self.hair), (SKIN_KEYS, self.skin)]
                .into_iter()
                .flat_map(|(keys, colour)| keys.into_iter().zip(tones(colour)))
                .collect();
        for Rgba([red, green, blue, _]) in sheet.pixels_mut() {
            if let Some((_, own)) = swaps.iter().find(|(key, _)| *key == [*red, *green, *blue]) {
                [*red, *green, *blue] = *own;
            }
        }
        sheet
    }
}

/// A colour in sunlight, as it is, and in a cool shade.
fn tones(colour: Colour) -> [Colour; 3] {
    let towards = |other: Colour| {
        [0, 1, 2].map(|i| ((u16::from(colour[i]) * 3 + u16::from(other[i])) / 4) as u8)
    };
    [towards([0xff, 0xf8, 0xe0]), colour, towards([0x28, 0x10, 0x40])]
}
