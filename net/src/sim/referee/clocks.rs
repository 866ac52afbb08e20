//! Rule 7: the players' clocks agree, and one goes back only to give way to a majority's.

use std::time::Duration;

use super::rules::{Rule, Violations};
use crate::sim::Micros;
use crate::sim::world::World;
use crate::{RoomTime, TICK};

/// A clock that has stepped back to within this of another has stepped back to that one. It is half
/// of the least step that the protocol takes.
const SAME_CLOCK: Duration = Duration::from_secs(1);

/// By host: what its clock last read, and when.
#[derive(Default)]
pub(super) struct Clocks(Vec<(RoomTime, Micros)>);

impl Clocks {
    pub fn add_host(&mut self, now: Micros) {
        self.0.push((RoomTime::default(), now));
    }

    /// Returns whether the host was outvoted: it has rejoined, on the earlier clock of two others.
    pub fn read(
        &mut self,
        world: &World,
        host: usize,
        time: RoomTime,
        has_rejoined: bool,
        violations: &mut Violations,
    ) -> bool {
        let (before, _) = std::mem::replace(&mut self.0[host], (time, world.now()));
        if time >= before {
            return false;
        }
        let agrees = |&&(read, at): &&(RoomTime, Micros)| {
            let other = read + Duration::from_micros(world.now() - at);
            (other - time).max(time - other) <= SAME_CLOCK
        };
        // Its own clock is one of those that agree.
        let was_outvoted =
            has_rejoined && before - time > SAME_CLOCK && self.0.iter().filter(agrees).count() > 2;
        if !was_outvoted {
            let (me, step) = (world.hosts()[host].id(), before - time);
            violations.flag(
                world,
                Rule::Clock,
                format_args!("the clock of {me} went back by {step:?}"),
            );
        }
        was_outvoted
    }
}

pub(super) fn settled(world: &World, times: &[RoomTime], violations: &mut Violations) {
    let Some((earliest, latest)) = times.iter().min().zip(times.iter().max()) else { return };
    let spread = *latest - *earliest;
    tracing::info!(?spread, "how far apart the clocks ended");
    if spread > TICK {
        violations.flag(world, Rule::Clock, format_args!("clocks differ by {spread:?}"));
    }
}
