//! The Duel House's pictures: the three hands, a sealed move, and the room that they are shown in.

use egui::Color32;
use hobnob_net::tr;
use hobnob_ui::theme;

use super::Hand;
use crate::games::stage::{Sprite, Stage, dark, light};

/// The size of the scene, and the height of the table in it.
pub(super) const SCENE: [f32; 2] = [172.0, 130.0];
pub(super) const TABLE: f32 = 92.0;

const WOOD: Color32 = Color32::from_rgb(0x9a, 0x62, 0x3c);
const WALL: Color32 = Color32::from_rgb(0x3d, 0x28, 0x3a);
const STEEL: Color32 = Color32::from_rgb(0x9c, 0xa3, 0xb8);

const ROCK: Sprite = &[
    "                ",
    "                ",
    "                ",
    "      kkkkk     ",
    "    kklllltkk   ",
    "   klllllttttk  ",
    "  kllllttttttk  ",
    "  klltttttdtttk ",
    " klltttttttdtdk ",
    " kltttdttttttddk",
    "kltttttddttttddk",
    "kttttttttttddddk",
    "kttdtttttdddddk ",
    " kdddddddddddk  ",
    "  kkkkkkkkkkk   ",
    "                ",
];
const PAPER: Sprite = &[
    "  kkkkkkkkk     ",
    "  kwwwwwwwkk    ",
    "  kwwwwwwwkmk   ",
    "  kwttttwwkmmk  ",
    "  kwwwwwwwkkkk  ",
    "  kwwwwwwwwwwk  ",
    "  kwttttttttwk  ",
    "  kwwwwwwwwwwk  ",
    "  kwtttttttwwk  ",
    "  kwwwwwwwwwwk  ",
    "  kwttttttttwk  ",
    "  kwwwwwwwwwwk  ",
    "  kwttttwwwwwk  ",
    "  kwwwwwwwwwmk  ",
    "  kkkkkkkkkkkk  ",
    "                ",
];
const SCISSORS: Sprite = &[
    "  kk        kk  ",
    "  klk      klk  ",
    "  kllk    kltk  ",
    "   kllk  kltk   ",
    "   ktllkklttk   ",
    "    ktlllttk    ",
    "     ktggtk     ",
    "     kdggtk     ",
    "  kkkrrkkrrkkk  ",
    " krrrrk  krrrrk ",
    "krrkkrrkkrrkkrrk",
    "krk  krkkrk  krk",
    "krrkkrrkkrrkkrrk",
    " krrrrk  krrrrk ",
    "  kkkk    kkkk  ",
    "                ",
];
pub(super) const SEALED: Sprite = &[
    "                ",
    "                ",
    "                ",
    "kkkkkkkkkkkkkkkk",
    "kmwwwwwwwwwwwwmk",
    "kwmmwwwwwwwwmmwk",
    "kwwwmmwwwwmmwwwk",
    "kwwwwwmttmwwwwwk",
    "kwwwwwtlttwwwwwk",
    "kwwwwmtttdmwwwwk",
    "kwwmmwwddwwmmwwk",
    "kmmwwwwwwwwwwmmk",
    "kkkkkkkkkkkkkkkk",
    "                ",
    "                ",
    "                ",
];
pub(super) const UNDECIDED: Sprite =
    &[" tttt ", "tt  tt", "    tt", "   tt ", "  tt  ", "  tt  ", "      ", "  tt  "];
const LANTERN: Sprite = &[
    "   k   ", "   k   ", "  kkk  ", " ttttt ", "ttlgltt", "tlgwglt", "ttlgltt", " ttttt ",
    "  kkk  ", "   g   ",
];

/// A hand's name, picture and tint.
pub(super) fn of(hand: Hand) -> (&'static str, Sprite, Color32) {
    match hand {
        Hand::Rock => (tr!("Rock"), ROCK, STEEL),
        Hand::Paper => (tr!("Paper"), PAPER, theme::BLUE),
        Hand::Scissors => (tr!("Scissors"), SCISSORS, STEEL),
    }
}

/// A panelled wall and a table, out to the edges of the screen.
pub(super) fn room(stage: &mut Stage) {
    const PANEL: f32 = 20.0;
    let visible = stage.camera().visible();
    stage.band(visible.top(), TABLE, WALL);
    for panel in (visible.left() / PANEL) as i32 - 1..=(visible.right() / PANEL) as i32 {
        let color = WALL.lerp_to_gamma(theme::INK, 0.25);
        stage.block([panel as f32 * PANEL, visible.top()], [1.0, TABLE - visible.top()], color);
    }
    for x in [9.5, SCENE[0] - 9.5] {
        stage.block([x - 0.5, visible.top()], [1.0, 10.0 - visible.top()], theme::INK);
        stage.sprite(LANTERN, [x, 14.0], 1.0, theme::RED);
    }
    stage.band(TABLE, visible.bottom(), dark(dark(WOOD)));
    for plank in 1..((visible.bottom() - TABLE) / 9.0) as i32 + 1 {
        let y = TABLE + 6.0 + 9.0 * plank as f32;
        stage.band(y, y + 1.0, dark(dark(dark(WOOD))));
    }
    stage.band(TABLE, TABLE + 6.0, WOOD);
    stage.band(TABLE, TABLE + 1.0, light(WOOD));
    stage.band(TABLE + 6.0, TABLE + 7.0, theme::INK);
}

/// The hanging in a duellist's colour, before which its move is shown.
pub(super) fn banner(stage: &mut Stage, x: f32, color: Color32) {
    let cloth = color.lerp_to_gamma(theme::INK, 0.6);
    stage.block([x - 30.0, 28.0], [60.0, 60.0], dark(color));
    stage.block([x - 29.0, 29.0], [58.0, 58.0], cloth);
    stage.block([x - 33.0, 27.0], [66.0, 2.0], dark(theme::GOLD));
    for tassel in 0..15 {
        stage.block([x - 29.0 + 4.0 * tassel as f32, 88.0], [2.0, 2.0], dark(color));
    }
}
