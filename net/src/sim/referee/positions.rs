//! Rule 5: each frame that is shown was recorded so, frames are shown in order, and they do come.

use std::collections::BTreeMap;

use super::rules::{Rule, Violations};
use crate::sim::Micros;
use crate::sim::world::World;
use crate::{PlayerId, Pose, Tick};

#[derive(Default)]
pub(super) struct Positions {
    /// By host, and then by tick.
    recorded: Vec<Vec<(Pose, Micros)>>,
    /// By host, and then by slot.
    watching: Vec<Vec<Option<Watched>>>,
    hosts_by_id: BTreeMap<PlayerId, Vec<usize>>,
}

/// Whose frames a slot is showing, and the last of them.
#[derive(Clone, Copy)]
struct Watched {
    id: PlayerId,
    host: usize,
    tick: Tick,
    recorded_at: Micros,
}

/// A frame on a player's screen.
pub(super) struct Shown {
    pub slot: usize,
    pub id: PlayerId,
    pub tick: Tick,
    pub pose: Pose,
}

impl Positions {
    pub fn add_host(&mut self, id: PlayerId) {
        self.hosts_by_id.entry(id).or_default().push(self.recorded.len());
        self.recorded.push(Vec::new());
        self.watching.push(Vec::new());
    }

    pub fn recorded(&mut self, now: Micros, host: usize, pose: Pose) {
        self.recorded[host].push((pose, now));
    }

    pub fn left(&mut self, observer: usize, id: PlayerId) {
        for slot in &mut self.watching[observer] {
            slot.take_if(|watched| watched.id == id);
        }
    }

    /// Returns how long ago the frame was recorded.
    pub fn shown(
        &mut self,
        world: &World,
        observer: usize,
        Shown { slot, id, tick, pose }: Shown,
        violations: &mut Violations,
    ) -> Option<Micros> {
        let watching = &mut self.watching[observer];
        if watching.len() <= slot {
            watching.resize(slot + 1, None);
        }
        let last = watching[slot].filter(|watched| watched.id == id);
        let recorded_by = |host: usize| {
            let &(recorded, recorded_at) = self.recorded[host].get(tick.0 as usize)?;
            (recorded == pose).then_some(Watched { id, host, tick, recorded_at })
        };
        let source = match last {
            Some(last) => recorded_by(last.host),
            None => self
                .hosts_by_id
                .get(&id)
                .into_iter()
                .flatten()
                .rev()
                .find_map(|&host| recorded_by(host)),
        };
        let me = world.hosts()[observer].id();
        let Some(source) = source.filter(|_| id != me) else {
            let what = format_args!("{me} showed {id} at {pose:?}, which is not its frame {tick}");
            violations.flag(world, Rule::Positions, what);
            return None;
        };
        if let Some(last) = last.filter(|last| last.tick >= tick) {
            let what = format_args!("{me} showed frame {tick} of {id} after frame {}", last.tick);
            violations.flag(world, Rule::Positions, what);
        }
        watching[slot] = Some(source);
        Some(world.now() - source.recorded_at)
    }

    /// Each of these hosts must be showing each other as it has been since `since`.
    pub fn settled(
        &self,
        world: &World,
        hosts: &[usize],
        since: Micros,
        violations: &mut Violations,
    ) {
        for &observer in hosts {
            let is_fresh = |watched: &&Watched| {
                watched.recorded_at >= since && !world.hosts()[watched.host].is_gone()
            };
            let fresh = self.watching[observer].iter().flatten().filter(is_fresh).count();
            if fresh < hosts.len() - 1 {
                let (me, others) = (world.hosts()[observer].id(), hosts.len() - 1);
                let what = format_args!("{me} shows recent frames of {fresh} of {others} others");
                violations.flag(world, Rule::Positions, what);
            }
        }
    }
}
