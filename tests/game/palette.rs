//! Players' colours, in the simulator.

use std::collections::{BTreeMap, BTreeSet};

use hobnob::palette::Color;
use hobnob::session::{Session, Steer};
use hobnob_net::sim::Sim;
use hobnob_net::{PlayerId, TICKS_PER_SECOND};

use crate::players::session;

type Colors = BTreeMap<PlayerId, Color>;

struct Plaza {
    sim: Sim,
    players: Vec<Session>,
}

impl Plaza {
    fn of(count: usize, seed: u64) -> Self {
        let mut plaza = Self { sim: Sim::new(seed), players: Vec::new() };
        (0..count).for_each(|_| plaza.add());
        plaza
    }

    fn add(&mut self) {
        self.players.push(session(&mut self.sim, "Fox", None));
    }

    fn pass(&mut self, seconds: u32) {
        for _ in 0..seconds * TICKS_PER_SECOND {
            self.players.iter_mut().for_each(|player| _ = player.tick(Steer::Rest, []));
            self.sim.step();
        }
    }

    /// Everyone's colour, which must be the same on every screen.
    #[track_caller]
    fn colors(&self) -> Colors {
        let views: Vec<_> = self.players.iter().map(seen_by).collect();
        assert_eq!(views[0].len(), self.players.len());
        assert!(views.iter().all(|view| *view == views[0]), "{views:?}");
        views[0].clone()
    }
}

fn seen_by(player: &Session) -> Colors {
    let snapshot = player.snapshot();
    snapshot.others.iter().chain([&snapshot.me]).map(|figure| (figure.id, figure.color)).collect()
}

fn distinct(colors: &Colors) -> usize {
    BTreeSet::from_iter(colors.values()).len()
}

#[test]
fn nine_who_come_at_once_agree_on_nine_colours() {
    for seed in 0..3 {
        let mut plaza = Plaza::of(9, seed);
        plaza.pass(4);
        assert_eq!(distinct(&plaza.colors()), 9, "seed {seed}");
    }
}

#[test]
fn nobodys_colour_changes_as_a_room_overflows_and_empties() {
    let mut plaza = Plaza::of(0, 1);
    let mut worn = Colors::new();
    for count in 1..=11 {
        plaza.add();
        plaza.pass(2);
        let now = plaza.colors();
        assert!(worn.iter().all(|(id, color)| now[id] == *color), "{worn:?} became {now:?}");
        assert_eq!(distinct(&now), count.min(9));
        worn = now;
    }
    plaza.players.drain(..8);
    plaza.pass(2);
    assert!(plaza.colors().iter().all(|(id, color)| worn[id] == *color));
}

#[test]
fn two_groups_that_chose_apart_are_all_told_apart_once_they_meet() {
    let mut plaza = Plaza::of(9, 2);
    let ids: Vec<_> = plaza.players.iter().map(|player| player.room().me()).collect();
    for (&one, &other) in ids[..5].iter().flat_map(|one| ids[5..].iter().map(move |id| (one, id))) {
        plaza.sim.cut(one, other);
        plaza.sim.cut(other, one);
    }
    plaza.pass(4);
    let apart: Colors = plaza.players.iter().flat_map(seen_by).collect();
    assert!(distinct(&apart) < 9, "the groups must clash for this to show anything");
    plaza.sim.heal();
    plaza.pass(15);
    assert_eq!(distinct(&plaza.colors()), 9);
}
