//! Rule 7: the players' clocks agree, and one goes back only to give way to a majority's.

use std::time::Duration;

use super::rules::{Rule, Violations};
use crate::sim::Micros;
use crate::sim::world::World;
use crate::{RoomTime, TICK};

/// A clock that has stepped back to within this of another has stepped back to that one. It is half
/// of the least step that the protocol takes.
const SAME_CLOCK: Duration = Duration::from_secs(1);

/// By host.
#[derive(Default)]
pub(super) struct Clocks(Vec<Reading>);

#[derive(Clone, Copy, Default)]
struct Reading {
    time: RoomTime,
    at: Micros,
    /// How long the clock had stood still by then.
    suspended: Micros,
}

impl Clocks {
    pub fn add_host(&mut self, now: Micros) {
        self.0.push(Reading { at: now, ..Reading::default() });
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
        let (now, suspended) = (world.now(), world.hosts()[host].suspended());
        let last = std::mem::replace(&mut self.0[host], Reading { time, at: now, suspended });
        let before = last.time;
        if time >= before {
            return false;
        }
        let is_of_two_others = |ours: RoomTime| {
            let others = self.0.iter().enumerate().filter(|(other, _)| *other != host);
            let times = others.map(|(_, it)| it.time + Duration::from_micros(now - it.at));
            times.filter(|&theirs| (theirs - ours).max(ours - theirs) <= SAME_CLOCK).count() >= 2
        };
        // If it stepped back just before it was suspended, it has since fallen behind the clock that it took.
        let if_it_had_run = time + Duration::from_micros(suspended - last.suspended);
        let was_outvoted = has_rejoined
            && before - time > SAME_CLOCK
            && (is_of_two_others(time) || is_of_two_others(if_it_had_run));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Config;
    use crate::sim::SECOND;
    use crate::sim::host::Freeze;

    /// Whether a clock at 60 s is outvoted if it reads so many seconds after a pause of 3 s, in which two others
    /// have gone from 10 s to 13 s.
    fn is_outvoted(freeze: Freeze, seconds: u64) -> bool {
        let mut world = World::new(1, Default::default(), Default::default());
        let (mut clocks, mut violations) = (Clocks::default(), Violations::default());
        let _rooms = [(0, 60_000), (1, 10_000), (2, 10_000)].map(|(host, millis)| {
            let room = world.add_host::<()>(&Config::new("test"), 0);
            clocks.add_host(0);
            clocks.read(&world, host, RoomTime::from_millis(millis), false, &mut violations);
            room
        });
        world.pause(0, 3 * SECOND, freeze);
        world.advance_to(3 * SECOND);
        clocks.read(&world, 0, RoomTime::from_millis(seconds * 1000), true, &mut violations)
    }

    #[test]
    fn a_step_back_just_before_a_suspend_is_judged_as_of_then() {
        let verdicts = |freeze| [7, 10, 13, 16].map(|seconds| is_outvoted(freeze, seconds));
        assert_eq!(verdicts(Freeze::Suspended), [false, true, true, false]);
        assert_eq!(verdicts(Freeze::Stopped), [false, false, true, false]);
    }
}
