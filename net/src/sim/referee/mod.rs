//! The protocol's promises, checked against what the players were shown and what really happened.
//! `docs/developers/testing.md` states each rule, and `tests/planted.rs` breaks each one.

mod claims;
mod clocks;
mod edits;
mod facts;
mod items;
mod leaks;
mod matches;
mod messages;
mod positions;
mod presence;
mod rules;
mod shared;

use std::collections::BTreeSet;

use self::claims::Claims;
use self::clocks::Clocks;
use self::facts::Facts;
pub(super) use self::facts::LASTING_BOOK;
pub(super) use self::matches::Deposit;
use self::matches::Matches;
use self::messages::Messages;
use self::positions::{Positions, Shown};
use self::presence::Presence;
use self::rules::{Rule, Violations};
use self::shared::Shared;
pub(super) use self::shared::Sight;
use super::Micros;
use super::world::World;
use crate::{
    BlobId, Event, Frame, MatchId, ObjectId, Overturned, Player, PlayerId, Pose, Refused, Room,
    RoomTime, Seats, Turn,
};

/// The set of objects that players drop and pick up.
pub(super) const ITEMS: &str = "items";

/// Something that a player has done, which no event shows.
pub(super) enum Act {
    Broadcast {
        number: u64,
    },
    GaveUp {
        to: PlayerId,
        number: u64,
    },
    /// The sender is a host.
    Read {
        sender: usize,
        number: u64,
    },
    /// A key in [`LASTING_BOOK`].
    Stated(String),
    Edited(String, u32),
    Dropped(ObjectId),
    PickedUp(ObjectId),
    Offered(BlobId),
    /// All the turns of a game that it now has.
    Committed(Seats, Vec<Turn<u32>>),
    Saw(Sight),
    Deposited(Deposit),
    WasRefused(Deposit),
    /// The coins and the deposits that are final in its match.
    Settled(MatchId, u32, Vec<Deposit>),
    /// Whether it waits for its match, or for an action in it.
    Rested {
        is_stuck: bool,
    },
}

#[derive(Default)]
pub(super) struct Referee {
    violations: Violations,
    presence: Presence,
    claims: Claims,
    positions: Positions,
    clocks: Clocks,
    facts: Facts,
    messages: Messages,
    matches: Matches,
    shared: Shared,
}

impl Referee {
    pub fn violations(&self) -> &[String] {
        self.violations.listed()
    }

    /// How many there were without a goodbye, and how many of all were false.
    pub fn drops(&self) -> (u64, u64) {
        self.presence.drops()
    }

    /// Starts to watch the world's latest host.
    pub fn add_host(&mut self, world: &World) {
        let Some(host) = world.hosts().last() else { return };
        self.presence.add_host();
        self.claims.add_host();
        self.positions.add_host(host.id());
        self.clocks.add_host(world.now());
        self.facts.add_host();
        self.messages.add_host();
    }

    /// A game has taken these events, and read this time.
    pub fn ticked(&mut self, world: &World, host: usize, events: &[Event], time: RoomTime) {
        let violations = &mut self.violations;
        let has_rejoined = events.contains(&Event::Rejoined);
        let was_outvoted = self.clocks.read(world, host, time, has_rejoined, violations);
        self.presence.ticked(world, host, events, was_outvoted, violations);
        for event in events {
            self.claims.event(world, host, event, violations);
            self.facts.event(host, event);
            match event {
                Event::Left { id, .. } => self.positions.left(host, *id),
                Event::Overturned(Overturned::Object { set, id }) if **set == *ITEMS => {
                    self.shared.items.overturned(host, *id)
                }
                Event::Overturned(Overturned::Match { .. }) => self.matches.overturned(host),
                _ => {}
            }
        }
    }

    pub fn acted(&mut self, world: &World, host: usize, act: Act) {
        match act {
            Act::Broadcast { number } => {
                self.messages.sent(world.now(), host, number, &self.presence.listed_by(host))
            }
            Act::GaveUp { to, number } => {
                self.messages.given_up(world, host, (to, number), &mut self.violations)
            }
            Act::Read { sender, number } => {
                self.messages.read(world, [host, sender], number, &mut self.violations);
            }
            Act::Stated(key) => self.facts.stated(host, key),
            Act::Edited(key, value) => self.shared.edits.made(world.now(), host, key, value),
            Act::Dropped(id) => self.shared.items.dropped(host, id),
            Act::PickedUp(id) => self.shared.items.picked(host, id),
            Act::Offered(id) => self.shared.offered(host, id),
            Act::Committed(seats, turns) => {
                self.shared.committed(world, seats, turns, &mut self.violations)
            }
            Act::Saw(sight) => self.shared.saw(host, sight),
            Act::Deposited(deposit) => self.matches.deposited(deposit),
            Act::WasRefused(deposit) => self.matches.refused(deposit),
            Act::Settled(id, coins, deposits) => {
                self.matches.shown(world, host, (id, coins, deposits), &mut self.violations)
            }
            Act::Rested { is_stuck } => self.matches.rested(host, is_stuck),
        }
    }

    pub fn recorded(&mut self, world: &World, host: usize, pose: Result<Pose, Refused>) {
        match pose {
            Ok(pose) => self.positions.recorded(world.now(), host, pose),
            Err(refused) => self.violations.flag(world, Rule::Positions, refused),
        }
    }

    /// Returns how long ago the frame was recorded.
    pub fn shown<S>(
        &mut self,
        world: &World,
        observer: usize,
        player: &Player<S>,
        frame: &Frame<S>,
    ) -> Option<Micros> {
        let shown =
            Shown { slot: player.slot(), id: player.id(), tick: frame.tick, pose: frame.pose };
        self.positions.shown(world, observer, shown, &mut self.violations)
    }

    pub fn inspect_rosters(&mut self, world: &World) {
        for host in (0..world.hosts().len()).filter(|&host| world.hosts()[host].is_running()) {
            presence::inspect_roster(world, host, &mut self.violations);
        }
    }

    pub fn never_gathered(&mut self, world: &World) {
        self.violations.flag(world, Rule::Roster, "the players have never all met");
    }

    /// Judges the live players, by host, who have started nothing new since `rest_began`.
    pub fn settled<S>(&mut self, world: &World, rooms: &[(usize, &Room<S>)], rest_began: Micros) {
        let violations = &mut self.violations;
        let live: BTreeSet<_> = rooms.iter().map(|(_, room)| room.me()).collect();
        let ever: BTreeSet<_> = world.hosts().iter().map(|host| host.id()).collect();
        for &(host, room) in rooms {
            let (me, roster, vip) = (room.me(), room.roster(), room.vip());
            if !roster.iter().map(|member| &member.id).eq(&live) || Some(&vip) != live.first() {
                let (listed, all) = (roster.len(), live.len());
                let what = format_args!("{me} lists {listed} of {all} players, with {vip} as VIP");
                violations.flag(world, Rule::Roster, what);
            }
            leaks::inspect(world, host, live.len() - 1, ever.len() - live.len(), violations);
        }
        let hosts: Vec<_> = rooms.iter().map(|(host, _)| *host).collect();
        let claims: Vec<_> = rooms.iter().map(|(_, room)| (room.me(), room.claims(""))).collect();
        let times: Vec<_> = rooms.iter().map(|(_, room)| room.now()).collect();
        claims::settled(world, &claims, violations);
        self.positions.settled(world, &hosts, rest_began, violations);
        clocks::settled(world, &times, violations);
        self.facts.settled(world, rooms, violations);
        self.messages.settled(world, violations);
        self.shared.settled(world, violations);
        self.matches.settled(world, violations);
    }

    /// For players that report their acts: rule 8 is not to hold for want of any fact.
    pub fn expect_acts(&mut self, world: &World) {
        let has_players = world.hosts().iter().any(|host| !host.is_gone());
        if has_players && self.facts.expected(world).next().is_none() {
            self.violations.flag(world, Rule::Facts, "no fact that was stated still stands");
        }
    }

    /// The host has been alone for longer than anything is remembered.
    pub fn left_alone(&mut self, world: &World, host: usize) {
        leaks::inspect(world, host, 0, 0, &mut self.violations);
    }
}
