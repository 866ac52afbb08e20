//! Stories about whole rooms, told on the simulator.

mod admission;
mod blobs;
mod conditions;
mod contests;
mod interest;
mod lan_only;
mod lane;
mod logs;
mod maps;
mod matches;
mod merging;
mod messages;
mod motion;
mod objects;
mod organisers;
mod overload;
mod planted;
mod playback;
mod presence;
mod regressions;
mod relaying;
mod scenarios;
mod sharing;
mod voice;
mod worlds;

use super::Sim;
use crate::proto::wire::{Enclosure, Entry, Packet};
use crate::{Config, Departure, Event, Identity, PlayerId, Pose, Room, TICKS_PER_SECOND};

/// The entries that a packet brings, of any section.
fn entries_in(packet: &mut Packet) -> Option<&mut Vec<Entry>> {
    match packet {
        Packet::Profile(whole) => Some(&mut whole.1.0),
        Packet::Change(change) => Some(&mut change.1.0),
        Packet::Page(page) => Some(&mut page.entries.0),
        _ => None,
    }
}

fn brings(packet: &mut Packet, is_chosen: fn(&Entry) -> bool) -> bool {
    entries_in(packet).is_some_and(|entries| entries.iter().any(is_chosen))
}

fn enclosure_of(packet: &mut Packet) -> Option<&mut Enclosure> {
    if let Packet::Report(report) = packet { report.2.as_mut() } else { None }
}

/// Players that all walk to the right, numbered in the order of their IDs.
struct Party {
    sim: Sim,
    players: Vec<Guest>,
}

struct Guest {
    room: Room,
    identity: Identity,
    events: Vec<Event>,
    x: i32,
}

impl Party {
    fn empty() -> Self {
        Self { sim: Sim::new(1), players: Vec::new() }
    }

    /// Everyone has met, and the clock has settled.
    fn of(count: u8) -> Self {
        let mut identities: Vec<_> =
            (0..count).map(|seed| Identity::from_seed([seed; 32])).collect();
        identities.sort_by_key(Identity::id);
        let mut party = Self::empty();
        for identity in identities {
            party.add(identity, Config::new("test"));
        }
        party.until("all see all", |party| party.all_count(count.into()));
        party.pass(6.0);
        party.players.iter_mut().for_each(|guest| guest.events.clear());
        party
    }

    fn add(&mut self, identity: Identity, config: Config) -> usize {
        let room = self.sim.join(config.identity(identity.clone()));
        self.players.push(Guest { room, identity, events: Vec::new(), x: 0 });
        self.players.len() - 1
    }

    fn add_stranger(&mut self, config: Config) -> usize {
        self.add(Identity::from_seed([200 + self.players.len() as u8; 32]), config)
    }

    fn restart(&mut self, player: usize) {
        self.sim.crash(self.id(player));
        self.add(self.players[player].identity.clone(), Config::new("test"));
        self.players.swap_remove(player);
    }

    fn id(&self, player: usize) -> PlayerId {
        self.players[player].room.me()
    }

    fn room(&mut self, player: usize) -> &mut Room {
        &mut self.players[player].room
    }

    fn running(&self) -> impl Iterator<Item = &Guest> {
        self.players.iter().filter(|guest| self.sim.is_running(guest.room.me()))
    }

    fn all_count(&self, heads: usize) -> bool {
        self.running().all(|guest| {
            guest.room.roster().len() == heads && guest.room.players().count() == heads - 1
        })
    }

    fn tick(&mut self) {
        for guest in self.players.iter_mut().filter(|guest| self.sim.is_running(guest.room.me())) {
            guest.x += 1;
            guest.room.record(Pose::at(guest.x, 0), &()).unwrap();
        }
        self.sim.step();
        self.players.iter_mut().for_each(|guest| guest.events.extend(guest.room.events()));
    }

    fn pass(&mut self, seconds: f32) {
        (0..(seconds * TICKS_PER_SECOND as f32) as u32).for_each(|_| self.tick());
    }

    /// Returns how many virtual seconds it took.
    fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) -> f32 {
        for ticks in 0..60 * TICKS_PER_SECOND {
            if holds(self) {
                return ticks as f32 / TICKS_PER_SECOND as f32;
            }
            self.tick();
        }
        panic!("never happened: {what}");
    }

    fn split(&mut self, some: &[usize], rest: &[usize]) {
        for (&a, &b) in some.iter().flat_map(|a| rest.iter().map(move |b| (a, b))) {
            self.sim.cut(self.id(a), self.id(b));
            self.sim.cut(self.id(b), self.id(a));
        }
    }

    /// How many ticks behind `observer` shows `player`.
    fn lag(&self, observer: usize, player: usize) -> Option<i32> {
        let shown = self.players[observer].room.players().find(|p| p.id() == self.id(player))?;
        Some(self.players[player].x - shown.pose().x)
    }

    fn clock_spread(&self) -> std::time::Duration {
        let times = || self.running().map(|guest| guest.room.now());
        times().max().unwrap() - times().min().unwrap()
    }

    fn count(&self, player: usize, event: &Event) -> usize {
        self.players[player].events.iter().filter(|seen| *seen == event).count()
    }

    fn departures(&self, player: usize) -> Vec<(PlayerId, Departure)> {
        let left = |event: &Event| match event {
            Event::Left { id, reason, .. } => Some((*id, *reason)),
            _ => None,
        };
        self.players[player].events.iter().filter_map(left).collect()
    }
}
