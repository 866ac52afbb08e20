//! How a bot plays in the Arcade: it presses Play, and shoots at the nearest of the lowest enemies.

use std::time::Duration;

use hobnob_net::TICKS_PER_SECOND;
use rand::{Rng, RngExt};

use super::{Arcade, Controls, Intent, Screen};

/// How long a lost game's scores are left for people to read.
const MOURNING: Duration = Duration::from_secs(5);
/// Ticks before it presses Play, on average, so that bots seldom start games at once.
const HESITATION: u32 = TICKS_PER_SECOND / 6;
/// About how long a laser takes to get there.
const LEAD: Duration = Duration::from_millis(250);
/// It stops steering this near its target, in pixels, and fires from this far.
const AIMED: f32 = 2.0;
const IN_SIGHTS: f32 = 5.0;
/// It takes one chance in this many to fire, which leaves some enemies for people.
const TRIGGER: u32 = 4;

pub fn play(arcade: &Arcade, rng: &mut impl Rng) -> Option<Intent> {
    let now = arcade.table.now;
    let is_mourning = || arcade.board().is_some_and(|board| now - board.moment(now) < MOURNING);
    match arcade.screen {
        Screen::Launching => None,
        Screen::Over if is_mourning() => None,
        Screen::Start | Screen::Over => rng.random_ratio(1, HESITATION).then_some(Intent::Play),
        Screen::Flying => Some(Intent::Hold(aim(arcade, rng).unwrap_or_default())),
    }
}

fn aim(arcade: &Arcade, rng: &mut impl Rng) -> Option<Controls> {
    let board = arcade.board()?;
    let lowest = board.living().next_back()?.row;
    let x = f32::from(arcade.cockpit.ship.x);
    let targets = board.living().rev().take_while(|enemy| enemy.row == lowest);
    let offsets = targets.map(|enemy| board.wave().position(enemy, arcade.table.now + LEAD)[0] - x);
    let offset = offsets.min_by(|a, b| a.abs().total_cmp(&b.abs()))?;
    let steer = if offset.abs() > AIMED { offset.signum() as i8 } else { 0 };
    Some(Controls { steer, fire: offset.abs() <= IN_SIGHTS && rng.random_ratio(1, TRIGGER) })
}
