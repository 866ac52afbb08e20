//! The door: whether it is closed, whom it lets in, and who knocks.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_bytes::ByteArray;
use sha2::{Digest, Sha256};

use super::grants::Grants;
use crate::proto::guest_list::GuestList;
use crate::proto::instant::Instant;
use crate::proto::limits::{MAX_KNOCKS, MAX_LET_IN, MAX_WRONG_GUESSES};
use crate::proto::members::scope::Scope;
use crate::proto::wire::Guesswork;
use crate::{Door, Knock, MAX_NAME_CHARS, PlayerId, plain_text};

/// How long a knock counts after it was last heard of.
const KNOCK: Duration = Duration::from_secs(5);
/// One who was here this lately may only be reloading, so a door that closes lets it back.
const LATELY: Duration = Duration::from_secs(30);
/// A guest who is alone may hold orders that are out of date. So it may let someone in for long enough to compare.
const TRIAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Porter {
    guesswork: Guesswork,
    /// Each until when.
    knocks: BTreeMap<PlayerId, (String, Instant)>,
    present: BTreeMap<PlayerId, Instant>,
    on_trial: BTreeMap<PlayerId, Instant>,
}

impl Porter {
    pub fn guesswork(&self) -> &Guesswork {
        &self.guesswork
    }

    pub fn has_had_many_guesses(&self) -> bool {
        let counts = self.guesswork.counts.values().map(|count| u64::from(*count));
        counts.sum::<u64>() >= MAX_WRONG_GUESSES as u64
    }

    /// `None` while no organiser's choice holds.
    pub fn ordered(&self, grants: &Grants) -> Option<Door> {
        let (_, door, overrules) = grants.in_force().door?;
        (door != Door::Open || overrules).then_some(door)
    }

    pub fn door(&self, grants: &Grants) -> Door {
        let by_default = if self.has_had_many_guesses() { Door::Knock } else { Door::Open };
        self.ordered(grants).unwrap_or(by_default)
    }

    /// Those who are here, or have lately been.
    pub fn present(&self) -> impl Iterator<Item = PlayerId> {
        self.present.keys().copied()
    }

    pub fn follow(&mut self, scope: &mut Scope<'_>) {
        let (now, me) = (scope.cx.now, scope.cx.me);
        self.present.extend(scope.members().into_iter().chain([me]).map(|id| (id, now + LATELY)));
        self.present.retain(|_, until| now < *until);
        self.on_trial.retain(|_, until| now < *until);
        self.knocks.retain(|id, (_, until)| now < *until && !scope.roster.contains(*id));
        self.hear_knocks(now, scope.knocks());

        let secret = scope.secret().map_or("", |secret| secret.expose());
        let hash = Sha256::new_with_prefix(b"hobnob guesses").chain_update(secret).finalize();
        let secret = ByteArray::new(hash.as_chunks().0[0]);
        if self.guesswork.secret != secret {
            self.guesswork = Guesswork { secret, ..Guesswork::default() };
        }
        let wrong = scope.take_wrong_guesses();
        if wrong > 0 && !self.has_had_many_guesses() {
            *self.guesswork.counts.entry(me).or_default() += wrong;
        }
        if self.has_had_many_guesses() && self.guesswork.let_in.is_empty() {
            self.guesswork.let_in = self.present().take(MAX_LET_IN).collect();
        }
    }

    pub fn merge(&mut self, theirs: Guesswork) {
        let ours = &mut self.guesswork;
        if theirs.secret != ours.secret {
            return;
        }
        for (id, count) in theirs.counts.into_iter().filter(|(_, count)| *count > 0) {
            ours.counts.entry(id).and_modify(|known| *known = count.max(*known)).or_insert(count);
        }
        ours.counts =
            std::mem::take(&mut ours.counts).into_iter().take(MAX_WRONG_GUESSES).collect();
        ours.let_in = ours.let_in.union(&theirs.let_in).copied().take(MAX_LET_IN).collect();
    }

    pub fn hear_knocks(&mut self, now: Instant, knocks: Vec<(PlayerId, String)>) {
        for (id, name) in knocks {
            if self.knocks.len() < MAX_KNOCKS || self.knocks.contains_key(&id) {
                self.knocks.insert(id, (name, now + KNOCK));
            }
        }
    }

    /// Of those whom this list does not let in.
    pub fn knocks(&self, list: &GuestList) -> Vec<Knock> {
        let waiting = self.knocks.iter().filter(|(id, _)| !list.ids.contains(id));
        waiting
            .map(|(&id, (name, _))| Knock { id, name: plain_text(name, MAX_NAME_CHARS).into() })
            .collect()
    }

    /// On the word of a member who is no organiser.
    pub fn let_in(&mut self, now: Instant, grants: &Grants, id: PlayerId) {
        if self.ordered(grants).is_none() && self.guesswork.let_in.len() < MAX_LET_IN {
            self.guesswork.let_in.insert(id);
        } else if self.on_trial.len() < MAX_KNOCKS {
            self.on_trial.insert(id, now + TRIAL);
        }
    }

    pub fn guest_list(&self, grants: &Grants) -> Option<GuestList> {
        let door = Some(self.door(grants)).filter(|door| *door != Door::Open)?;
        let signed = grants.in_force().let_in.keys().chain(grants.organisers());
        let mut ids = BTreeSet::from_iter(signed.chain(self.on_trial.keys()).copied());
        if self.ordered(grants).is_none() {
            ids.extend(&self.guesswork.let_in);
        }
        Some(GuestList { is_locked: door == Door::Locked, ids })
    }
}
