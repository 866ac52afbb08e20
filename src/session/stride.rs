//! Draws the others from frames that arrive between our ticks, before the watch has judged them.

use std::collections::BTreeMap;

use hobnob_net::{Interpolation, PlayerId, Room};

use super::snapshot::Figure;
use super::watch::Watch;
use crate::avatar::Avatar;
use crate::world::{TOP_SPEED, World};

/// The paths, until the next tick, of those who are walking lawfully.
#[derive(Default)]
pub(crate) struct Strides {
    paths: BTreeMap<PlayerId, Interpolation>,
    longest_step: f32,
}

impl Strides {
    pub(super) fn of(room: &Room<Avatar>, watch: &Watch, world: &World) -> Self {
        let walkers = room.players().filter(|it| watch.track(it).is_some_and(|it| it.is_on_foot()));
        let paths = walkers.map(|player| (player.id(), player.interpolation())).collect();
        Self { paths, longest_step: TOP_SPEED * world.scale() as f32 }
    }

    /// Where to draw a figure: never more than a lawful step outside the move that has been judged.
    pub fn position(&self, figure: &Figure, fraction: f32) -> [f32; 2] {
        let Some(path) = self.paths.get(&figure.id) else { return figure.position(fraction) };
        let ([from, to], at) = ([0.0, 1.0].map(|end| figure.position(end)), path.at(fraction));
        [0, 1].map(|axis| {
            let (least, most) = (from[axis].min(to[axis]), from[axis].max(to[axis]));
            at[axis].clamp(least - self.longest_step, most + self.longest_step)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use hobnob_net::sim::Sim;
    use hobnob_net::{Config, Pose, TICK};

    use super::*;
    use crate::session::{Session, Steer};

    #[test]
    fn a_dash_that_has_not_been_judged_is_drawn_no_further_than_a_step() {
        let (mut sim, town) = (Sim::new(1), Arc::new(World::town()));
        let home = town.spawn(1);
        let mut cheat = sim.join(Config::new("test"));
        let mut owl = Session::new(sim.join(Config::new("test")), town, None);
        let mut furthest = 0.0_f32;
        for tick in 0..200 {
            let pose = Pose::at(home.x + if tick < 150 { 0 } else { 60 }, home.y).facing(tick);
            cheat.record(pose, &Avatar::default()).unwrap();
            owl.tick(Steer::Rest, []);
            let (strides, seen) = (Strides::of(&owl.room, &owl.watch, &owl.world), owl.snapshot());
            sim.advance(TICK);
            let drawn = seen.others.iter().map(|figure| strides.position(figure, 1.0)[0]);
            furthest = drawn.fold(furthest, f32::max);
        }
        assert_eq!(furthest, home.x as f32 + TOP_SPEED);
    }
}
