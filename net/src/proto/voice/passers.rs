//! Which listeners are fit to pass our speech on. Those who do so are probed, since a crowd's heartbeats would
//! show a crash only after their groups had missed more than a second.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::PlayerId;
use crate::proto::instant::{Cooldown, Instant};
use crate::proto::members::scope::Scope;
use crate::proto::wire::{Packet, ProbeTime};

const PROBE_PERIOD: Duration = Duration::from_millis(150);
/// Beside a round trip. One lost probe or echo does not cause such a silence.
const LONGEST_SILENCE: Duration = Duration::from_millis(350);
/// How long a listener is not asked again, after it has fallen silent and after it has declined.
const DOUBTED: Duration = Duration::from_secs(2);
const EXCUSED: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Passers {
    /// Since when each has been probed without a break.
    probed_since: BTreeMap<PlayerId, Instant>,
    probing: Cooldown,
    excused_until: BTreeMap<PlayerId, Instant>,
}

impl Passers {
    pub fn is_fit(&self, scope: &Scope<'_>, id: PlayerId) -> bool {
        let is_excused = self.excused_until.get(&id).is_some_and(|until| scope.cx.now < *until);
        let is_heard = scope.silence_of(id).is_some_and(|it| it <= scope.cx.timings.quiet);
        is_heard && !is_excused && scope.loss(id).is_some()
    }

    /// These have just been asked to pass a packet on.
    pub fn watch(&mut self, scope: &mut Scope<'_>, ids: &[PlayerId]) {
        let now = scope.cx.now;
        if now - self.probing.ends() > PROBE_PERIOD {
            self.probed_since.clear();
        }
        self.probed_since.retain(|id, _| ids.contains(id));
        let is_due = self.probing.is_ready(now, PROBE_PERIOD);
        for &id in ids {
            if is_due {
                self.probed_since.entry(id).or_insert(now);
                scope.send(id, &Packet::Probe(ProbeTime::of(now)));
            }
            let Some(&since) = self.probed_since.get(&id) else { continue };
            let silence = scope.silence_of(id).unwrap_or_default().min(now - since);
            if silence > LONGEST_SILENCE + scope.round_trip(id) {
                self.excused_until.insert(id, now + DOUBTED);
            }
        }
    }

    pub fn on_decline(&mut self, now: Instant, from: PlayerId) {
        self.excused_until.insert(from, now + EXCUSED);
    }

    pub fn remove(&mut self, id: PlayerId) {
        self.excused_until.remove(&id);
    }
}
