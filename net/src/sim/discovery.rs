//! What stands in for discovery. It names the room's oldest player to a host that has never seen it
//! on a link, or if that one is out of reach, the others. It helps no further, so players that have
//! met must mend a split by themselves.

use std::collections::BTreeMap;

use super::host::Host;
use super::network::Wires;
use super::{Micros, SECOND};

/// Often enough that a failed dial costs a newcomer little.
pub(super) const PERIOD: Micros = 2 * SECOND;

#[derive(Default)]
pub(super) struct Discovery {
    /// By host: its room's tag.
    rooms: Vec<[u8; 16]>,
    /// By host: when it first saw each other host as a player, on a link.
    acquaintances: Vec<BTreeMap<usize, Micros>>,
}

impl Discovery {
    pub fn add_host(&mut self, room: [u8; 16]) {
        self.rooms.push(room);
        self.acquaintances.push(BTreeMap::new());
    }

    pub fn met(&self, host: usize, other: usize) -> Option<Micros> {
        self.acquaintances[host].get(&other).copied()
    }

    pub fn note_meeting(&mut self, now: Micros, host: usize, other: usize) {
        self.acquaintances[host].insert(other, now);
    }

    /// Whom a host is told of now.
    pub fn find(&self, host: usize, hosts: &[Host], wires: &Wires) -> Vec<usize> {
        let is_present =
            |other: &usize| self.rooms[*other] == self.rooms[host] && !hosts[*other].is_gone();
        let mut present = (0..hosts.len()).filter(is_present).peekable();
        let is_enough = present.peek().is_some_and(|&oldest| {
            hosts[oldest].is_running() && !wires.is_cut_either_way([host, oldest])
        });
        let named = present.take(if is_enough { 1 } else { usize::MAX });
        named.filter(|&other| other != host && self.met(host, other).is_none()).collect()
    }
}
