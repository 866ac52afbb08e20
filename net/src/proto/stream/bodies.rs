//! Motion: in each set, a player has one body, which only that player moves. Where it appears or comes
//! to rest is an entry in that player's section of the table.

use std::collections::BTreeMap;

use serde_bytes::ByteBuf;

use super::track::Mix;
use super::tracks::Tracks;
use crate::proto::members::scope::Scope;
use crate::proto::table::{Key, Table};
use crate::proto::timers::Timer;
use crate::proto::wire::{BodyEntry, Entry, Sample, Samples, Subject};
use crate::{ObjectId, PlayerId, Refused, RoomTime};

#[derive(Default)]
pub(crate) struct Bodies(BTreeMap<String, Tracks>);

fn body_of(player: PlayerId) -> ObjectId {
    ObjectId(player.fingerprint())
}

fn publish(table: &mut Table, scope: &mut Scope<'_>, set: &str, sample: Option<Sample>) {
    let entry = Entry::Body(BodyEntry(set.to_owned(), sample).into());
    table.set_own(scope.cx, entry).expect("each open set has room for one body");
    scope.wake_soon(Timer::Profile);
}

/// The game's calls. Each but the first is for a set that is open.
impl Bodies {
    pub fn open(
        &mut self,
        table: &mut Table,
        scope: &mut Scope<'_>,
        set: &str,
    ) -> Result<(), Refused> {
        if !self.0.contains_key(set) {
            table.open(scope.cx, &Subject::Motion(set.to_owned()))?;
            self.begin(table, scope, set);
        }
        Ok(())
    }

    pub fn set(
        &mut self,
        table: &mut Table,
        scope: &mut Scope<'_>,
        set: &str,
        state: Vec<u8>,
        is_jump: bool,
    ) {
        let Some(tracks) = self.0.get_mut(set) else { return };
        let me = scope.cx.me;
        if let Some(track) = tracks.get_mut(body_of(me)) {
            if track.set(scope.cx.now, scope.time, state, is_jump) {
                scope.wake_soon(Timer::Tracks);
            }
        } else {
            let first = Sample {
                time: scope.time,
                is_resting: false,
                jumps: 0,
                state: ByteBuf::from(state),
            };
            tracks.start(scope, body_of(me), me, &first);
            publish(table, scope, set, Some(first));
        }
    }

    pub fn clear(&mut self, table: &mut Table, scope: &mut Scope<'_>, set: &str) {
        if let Some(tracks) = self.0.get_mut(set) {
            tracks.remove(body_of(scope.cx.me));
            publish(table, scope, set, None);
        }
    }

    pub(in crate::proto) fn close(&mut self, table: &mut Table, scope: &mut Scope<'_>, set: &str) {
        self.clear(table, scope, set);
        self.0.remove(set);
    }

    /// Each other player, what to draw of it, and the time that is of.
    pub fn pictures(&self, scope: &Scope<'_>, set: &str) -> Vec<(PlayerId, Vec<Mix>, RoomTime)> {
        let Some(tracks) = self.0.get(set) else { return Vec::new() };
        let others = tracks.iter().filter(|(_, track)| track.owner() != scope.cx.me);
        others
            .filter_map(|(id, track)| {
                let (layers, time) = tracks.picture(scope, id)?;
                Some((track.owner(), layers, time))
            })
            .collect()
    }

    pub fn at(&self, set: &str, player: PlayerId, time: RoomTime) -> Option<Mix> {
        let track = self.0.get(set)?.get(body_of(player))?;
        track.is_known_at(time).then(|| track.at(time))
    }
}

/// What the network does.
impl Bodies {
    pub(in crate::proto) fn poll(&mut self, table: &mut Table, scope: &mut Scope<'_>) {
        for (set, tracks) in &mut self.0 {
            for id in tracks.poll(table, scope) {
                publish(table, scope, set, tracks.get(id).map(|track| track.latest()));
            }
        }
    }

    pub(in crate::proto) fn follow(
        &mut self,
        scope: &mut Scope<'_>,
        player: PlayerId,
        BodyEntry(set, sample): &BodyEntry,
    ) {
        let Some(tracks) = self.0.get_mut(set) else { return };
        match sample {
            Some(sample) => tracks.follow(scope, body_of(player), player, sample),
            None => {
                tracks.remove(body_of(player));
                tracks.forget_timing_of(player);
            }
        }
    }

    pub(in crate::proto) fn on_samples(
        &mut self,
        scope: &mut Scope<'_>,
        from: PlayerId,
        samples: Samples,
    ) {
        if let Some(tracks) = self.0.get_mut(samples.0.name()) {
            tracks.on_samples(scope, from, samples);
        }
    }

    /// Our clock has gone back, so the times of our own states are still to come.
    pub(in crate::proto) fn step_back(&mut self, table: &mut Table, scope: &mut Scope<'_>) {
        for set in Vec::from_iter(self.0.keys().cloned()) {
            publish(table, scope, &set, None);
            self.begin(table, scope, &set);
        }
    }

    fn begin(&mut self, table: &Table, scope: &mut Scope<'_>, set: &str) {
        self.0.insert(set.to_owned(), Tracks::new(Subject::Motion(set.to_owned())));
        let key = Key::body(set);
        for player in scope.members() {
            if let Some(Entry::Body(body)) = table.entry_of(player, key) {
                self.follow(scope, player, body);
            }
        }
    }
}
