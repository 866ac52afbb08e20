//! What a walker looks like: one sprite sheet, recoloured for each player.

use image::{Rgba, RgbaImage, imageops};

use super::geometry::{Rect, scatter};
use super::outfit::{Colour, HAIRS, HAIRSTYLES, HATS, Hat, Outfit, SKINS, TROUSERS, pick};

/// Four frames across and four ways down, and that again to the right for each hairstyle.
const SHEETS: &[u8] = include_bytes!("town/walkers.png");
const FRAMES: i32 = 4;
/// One frame of the walk cycle: two steps in about half a second.
const FRAME_MILLIS: u64 = 130;

/// The light, plain and dark tones in the sheet that stand for a player's own.
const SHIRT_KEYS: [Colour; 3] = [[0x7f, 0xb8, 0xf0], [0x4a, 0x86, 0xd8], [0x34, 0x5c, 0xa8]];
const HAIR_KEYS: [Colour; 3] = [[0xb0, 0x74, 0x48], [0x86, 0x50, 0x34], [0x5e, 0x36, 0x2a]];
const SKIN_KEYS: [Colour; 3] = [[0xff, 0xe4, 0xc4], [0xf6, 0xc8, 0x9c], [0xd8, 0x9c, 0x78]];

const TROUSER_KEYS: [Colour; 2] = [[0x3f, 0x4f, 0x88], [0x2e, 0x35, 0x60]];
/// How many colours of hair and of skin a seed chooses among. Every version must choose alike.
const SEEDED_HAIRS: u8 = 6;
const SEEDED_SKINS: u8 = 4;
/// The rows of a frame that a hat from the sheet takes, and those that hold hair which sticks up.
const HAT_ROWS: u32 = 9;
const CROWN_ROWS: u32 = 7;
/// Quieter than players' colours, so that townsfolk aren't taken for players.
const TOWN_SHIRTS: [Colour; 3] = [[0xd8, 0xcc, 0xb0], [0x8c, 0x9c, 0x80], [0x9c, 0x8c, 0xa4]];

/// The way that a walker faces, in the order of the sheet's rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Facing {
    /// Towards the viewer.
    #[default]
    Down,
    Left,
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
    trousers: Option<Colour>,
    hat: Option<Hat>,
}

impl Look {
    /// Where a frame is drawn, counted from the walker's feet.
    pub const SPRITE: Rect = Rect::new(-8, -22, 16, 24);

    /// A shirt of this RGB colour, and hair and skin picked by `seed`.
    pub fn new(shirt: [u8; 3], seed: u64) -> Self {
        let [hair, skin, hairstyle, ..] = scatter(seed).to_le_bytes();
        let (hair, skin) = (pick(&HAIRS, hair % SEEDED_HAIRS), pick(&SKINS, skin % SEEDED_SKINS));
        Self { shirt, hair, skin, hairstyle, trousers: None, hat: None }
    }

    pub(crate) fn wearing(outfit: Outfit) -> Self {
        Self {
            shirt: crate::palette::numbered(outfit.shirt).0,
            hair: pick(&HAIRS, outfit.hair),
            skin: pick(&SKINS, outfit.skin),
            hairstyle: outfit.hairstyle % HAIRSTYLES.len() as u8,
            trousers: Some(pick(&TROUSERS, outfit.trousers)),
            hat: pick(&HATS, outfit.hat).1,
        }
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
        if let Some(hat) = self.hat {
            put_on(hat, &mut sheet, &sheets);
        }
        let trousers = self
            .trousers
            .into_iter()
            .flat_map(|colour| TROUSER_KEYS.into_iter().zip(tones(colour).into_iter().skip(1)));
        let swaps: Vec<_> =
            [(SHIRT_KEYS, self.shirt), (HAIR_KEYS, self.hair), (SKIN_KEYS, self.skin)]
                .into_iter()
                .flat_map(|(keys, colour)| keys.into_iter().zip(tones(colour)))
                .chain(trousers)
                .collect();
        for Rgba([red, green, blue, _]) in sheet.pixels_mut() {
            if let Some((_, own)) = swaps.iter().find(|(key, _)| *key == [*red, *green, *blue]) {
                [*red, *green, *blue] = *own;
            }
        }
        sheet
    }
}

fn put_on(hat: Hat, sheet: &mut RgbaImage, sheets: &RgbaImage) {
    let (width, height, across) =
        (Look::SPRITE.width as u32, Look::SPRITE.height as u32, sheet.width());
    let (column, rows, drawn) = match hat {
        Hat::FromSheet(column) => (column, HAT_ROWS, &[][..]),
        Hat::Drawn(drawn, flattens) => (0, if flattens { CROWN_ROWS } else { 0 }, drawn),
    };
    for (x, y, pixel) in sheet.enumerate_pixels_mut() {
        // In mid-stride the head is a pixel higher.
        let row = y % height + x / width % 2;
        if row < rows {
            *pixel = *sheets.get_pixel(column * across + x, y);
        }
        let letter =
            drawn.get(row as usize).and_then(|row| row.as_bytes().get((x % width) as usize));
        let [red, green, blue] = match letter {
            Some(b'l') => SHIRT_KEYS[0],
            Some(b't') => SHIRT_KEYS[1],
            Some(b'd') => SHIRT_KEYS[2],
            Some(b'k') => [0x2b, 0x22, 0x38],
            Some(b'b') => [0x44, 0x3c, 0x54],
            Some(b'g') => [0x6c, 0x64, 0x80],
            Some(b'w') => [0xf6, 0xf0, 0xe2],
            Some(b'p') => [0xf8, 0x98, 0xb0],
            _ => continue,
        };
        *pixel = Rgba([red, green, blue, u8::MAX]);
    }
}

/// A colour in sunlight, as it is, and in a cool shade.
fn tones(colour: Colour) -> [Colour; 3] {
    let towards = |other: Colour| {
        [0, 1, 2].map(|i| ((u16::from(colour[i]) * 3 + u16::from(other[i])) / 4) as u8)
    };
    [towards([0xff, 0xf8, 0xe0]), colour, towards([0x28, 0x10, 0x40])]
}
