//! Draws the Arcade's field at one moment: stars, enemies, bombs, lasers and ships.

use std::time::Duration;

use egui::{Color32, Vec2};
use hobnob_net::MatchTime;
use hobnob_ui::theme;

use super::{Board, FIELD, GROUND, Pilot, ROWS, Score, Ship};
use crate::games::Person;
use crate::games::stage::{Sprite, Stage, dark};

const SKY: Color32 = Color32::from_rgb(0x10, 0x0d, 0x1e);
const NEON: Color32 = Color32::from_rgb(0xb0, 0x68, 0xe8);
const STARS: u32 = 70;
const EXPLOSION: Duration = Duration::from_millis(350);
/// How long a new wave takes to drop into place.
const ENTRANCE: Duration = Duration::from_millis(900);

/// Two frames of each.
const MOTH: [Sprite; 2] = [
    &["tt     tt", "tlt t tlt", "ttttttttt", " ttktktt ", "  ttttt  ", " dd t dd ", " d     d "],
    &["         ", " tt t tt ", "tltttttlt", "tttktkttt", "d ttttt d", "  d t d  ", "  d   d  "],
];
const JELLY: [Sprite; 2] = [
    &["  lllll  ", " ltttttt ", "ttwktwktt", "ttttttttt", " ddddddd ", " t  t  t ", "t  t  t  "],
    &["  lllll  ", " ltttttt ", "ttkwtkwtt", "ttttttttt", " ddddddd ", " t  t  t ", "  t  t  t"],
];
const EYE: [Sprite; 2] = [
    &["l  ttt  l", " ttwwwtt ", " twwkwwt ", "ttwwkwwtt", " ttwwwtt ", "  ddddd  ", " d     d "],
    &["   ttt   ", "lttwwwttl", " twwwwwt ", "ttwkkkwtt", " ttwwwtt ", "  ddddd  ", "  d   d  "],
];
const RANKS: [([Sprite; 2], Color32); ROWS as usize] = [
    (EYE, Color32::from_rgb(0xf0, 0x60, 0x78)),
    (MOTH, Color32::from_rgb(0xf7, 0xa0, 0x48)),
    (MOTH, Color32::from_rgb(0xf0, 0xd8, 0x58)),
    (JELLY, Color32::from_rgb(0x70, 0xd0, 0x78)),
    (JELLY, Color32::from_rgb(0x58, 0xb8, 0xf0)),
];
const BOMB: Sprite = &[" g ", " r ", "rwr", "rrr", " r "];
const SHIP: Sprite = &[
    "      l      ",
    "     lwl     ",
    "     twt     ",
    " l  ttktt  l ",
    " t ttttttt t ",
    "ttttttttttttt",
    "tdd dtttd ddt",
    "d    g g    d",
];

pub(super) fn sky(stage: &mut Stage, now: MatchTime) {
    for (margin, color) in [(6.0, theme::RAISED), (4.0, NEON), (3.0, dark(dark(NEON))), (2.0, SKY)]
    {
        stage.block([-margin; 2], FIELD.map(|side| side + 2.0 * margin), color);
    }
    for star in 0..STARS {
        let scatter = star.wrapping_mul(0x9e37_79b9) ^ (star * star).wrapping_mul(0x85eb_ca6b);
        let depth = 1 + star % 3;
        let fallen = now.as_millis() * u64::from(depth) / 400 + u64::from(scatter >> 16);
        let at = [((scatter >> 4) % FIELD[0] as u32) as f32, (fallen % GROUND as u64) as f32];
        stage.block(at, [1.0, 1.0], SKY.lerp_to_gamma(theme::MUTED, 0.18 * depth as f32));
    }
    stage.block([0.0, GROUND], [FIELD[0], FIELD[1] - GROUND], theme::PANEL);
    for dash in 0..FIELD[0] as u32 / 8 {
        stage.block([dash as f32 * 8.0 + 2.0, GROUND], [4.0, 1.0], dark(theme::RED));
    }
}

pub(super) fn wave(stage: &mut Stage, board: &Board, scores: &[(Person, Score)], now: MatchTime) {
    let (wave, moment) = (board.wave(), board.moment(now));
    let to_come = 1.0 - (now - wave.announced).div_duration_f32(ENTRANCE).min(1.0);
    let frame = (moment.as_millis() / 400 % 2) as usize;
    for enemy in wave.enemies() {
        let (sprites, tint) = RANKS[usize::from(enemy.row)];
        match board.kill(enemy) {
            None => {
                let [x, y] = wave.position(enemy, moment);
                stage.sprite(sprites[frame], [x, y * (1.0 - to_come * to_come)], 1.0, tint);
            }
            Some(kill) if (kill.at..kill.at + EXPLOSION).contains(&now) => {
                let progress = (now - kill.at).div_duration_f32(EXPLOSION);
                let killer = scores.iter().find(|(person, _)| person.id == kill.by);
                let credit = killer.map_or(tint, |(person, _)| person.color.into());
                explosion(stage, wave.position(enemy, kill.at), progress, [tint, credit]);
            }
            Some(_) => {}
        }
    }
    for bomb in board.bombs(now) {
        stage.sprite(BOMB, bomb, 1.0, theme::RED);
    }
}

/// Sparks in the enemy's colour, and in that of whoever is credited.
fn explosion(stage: &mut Stage, [x, y]: [f32; 2], progress: f32, colors: [Color32; 2]) {
    let flash = (3.0 - 8.0 * progress).max(0.0).round();
    stage.block([x - flash, y - flash], [2.0 * flash; 2], theme::CREAM);
    for spark in 0..12 {
        let reach = (2.0 + 9.0 * progress) * if spark % 2 == 0 { 1.0 } else { 0.65 };
        let offset = Vec2::angled(spark as f32 * std::f32::consts::TAU / 12.0) * reach;
        let color = colors[spark % 2].gamma_multiply(1.0 - progress * progress);
        stage.block([x + offset.x - 1.0, y + offset.y - 1.0], [2.0, 2.0], color);
    }
}

/// `fraction` is how far we are from the pilot's last tick to its next.
pub(super) fn pilot(stage: &mut Stage, pilot: &Pilot, now: MatchTime, fraction: f32) {
    let Pilot { person, ship, is_current } = pilot;
    let behind = if *is_current { 1.0 - fraction } else { 0.0 };
    let color = person.color.into();
    for [x, y] in ship.lasers.into_iter().flatten() {
        let y = f32::from(y) + behind * f32::from(Ship::LASER_SPEED);
        stage.block([f32::from(x) - 0.5, y - 6.0], [1.0, 7.0], color);
        stage.block([f32::from(x) - 0.5, y - 6.0], [1.0, 2.0], theme::CREAM);
    }
    let at = [f32::from(ship.x) - behind * f32::from(ship.step), f32::from(Ship::Y)];
    let tint = if ship.is_stunned || person.is_faded { theme::RAISED } else { color };
    stage.sprite(SHIP, at, 1.0, tint);
    if ship.is_stunned {
        let progress = (now.as_millis() % 400) as f32 / 400.0;
        explosion(stage, at, progress, [theme::RED, theme::GOLD]);
    }
}
