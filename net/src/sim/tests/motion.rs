//! Motion in a game's own type, at its own rate.

use std::time::Duration;

use super::Party;
use crate::{Angle, Body, LinkConditions, Motion, Pose};

type Ship = ([f32; 3], Angle);

const SPEED: f32 = 3000.0;
/// A screen's frame, which the rates of ticks below are multiples of.
const FRAME: Duration = Duration::from_micros(8333);

impl Party {
    fn ships(&self, player: usize) -> Motion<'_, Ship> {
        self.players[player].room.motion("ships").unwrap()
    }

    /// The first player flies, and nobody records. Returns what the second draws at each frame.
    fn fly(&mut self, rate: usize, frames: usize, jump_at: usize) -> Vec<Body<Ship>> {
        let mut drawn = Vec::new();
        for frame in 0..frames {
            let seconds = FRAME.as_secs_f32() * frame as f32;
            let ship =
                ([seconds * SPEED, if frame >= jump_at { 1.0 } else { 0.0 }, 0.25], Angle(seconds));
            match frame {
                _ if frame == jump_at => self.ships(0).teleport(&ship).unwrap(),
                _ if frame % (120 / rate) == 0 => self.ships(0).set(&ship).unwrap(),
                _ => {}
            }
            drawn.extend(self.ships(1).iter());
            self.sim.advance(FRAME);
        }
        drawn
    }
}

#[test]
fn floats_are_drawn_smoothly_at_any_rate_and_with_little_delay() {
    for rate in [10, 30, 60, 120] {
        let mut party = Party::far_apart(2);
        let drawn = party.fly(rate, 600, usize::MAX);
        let step = SPEED * FRAME.as_secs_f32();
        for pair in drawn[240..].windows(2) {
            let moved = (pair[1].state.0[0] - pair[0].state.0[0]) / step;
            assert!((0.6..1.4).contains(&moved), "{rate}: {moved}");
        }
        let delay = party.room(1).now() - drawn.last().unwrap().time;
        assert!(delay.as_millis() as usize <= 50 + 1000 / rate + 35, "{rate}: {delay:?}");
    }
}

#[test]
fn a_lossy_and_jittery_line_seldom_makes_a_player_pause() {
    let mut party = Party::far_apart(2);
    let [delay, jitter] = [50, 20].map(Duration::from_millis);
    party.sim.set_all_links(LinkConditions::default().delay(delay).jitter(jitter).loss(0.05));
    let drawn = party.fly(60, 2400, usize::MAX);
    let pauses =
        drawn[240..].windows(2).filter(|pair| pair[1].state.0[0] <= pair[0].state.0[0]).count();
    assert!(pauses * 100 < 3 * drawn.len(), "{pauses} of {}", drawn.len());
}

#[test]
fn a_teleport_is_never_drawn_as_a_slide() {
    let drawn = Party::far_apart(2).fly(10, 360, 240);
    let mut heights = Vec::from_iter(drawn.iter().map(|body| body.state.0[1]));
    heights.dedup();
    assert_eq!(heights, [0.0, 1.0]);
}

#[test]
fn a_player_can_tell_where_it_was_drawn_when_another_shot() {
    let mut party = Party::far_apart(2);
    let drawn = party.fly(30, 600, usize::MAX);
    let (seen, long_ago) = (&drawn[drawn.len() - 60], &drawn[100]);
    assert_eq!(party.ships(0).at(party.id(0), seen.time), Some(seen.state));
    assert_eq!(party.ships(0).at(party.id(0), long_ago.time), None);
}

#[test]
fn a_body_goes_when_it_is_cleared_and_when_its_player_leaves() {
    let mut party = Party::far_apart(2);
    party.fly(30, 120, usize::MAX);
    party.ships(0).clear();
    party.pass(0.2);
    assert_eq!(party.ships(1).iter().count(), 0);
    assert!(!party.fly(30, 60, usize::MAX).is_empty());
    party.players.remove(0);
    party.pass(0.2);
    assert_eq!(party.ships(0).iter().count(), 0);
}

#[test]
fn the_fraction_of_a_tick_follows_an_engines_own_timer() {
    let mut party = Party::of(1);
    for period in [40, 20].map(Duration::from_millis) {
        for _ in 0..60 {
            party.sim.advance(period);
            party.room(0).record(Pose::default(), &()).unwrap();
        }
        party.sim.advance(period / 4);
        assert!((party.room(0).tick_fraction() - 0.25).abs() < 0.02);
    }
}
