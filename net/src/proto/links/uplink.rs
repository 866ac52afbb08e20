//! Measures our uplink, and sets the limit of the upload budget.
//!
//! Each connection has a congestion controller of its own, and none knows of the others. So we probe
//! a few links in turn: a delay that rises on all of them at once is our own queue.

use std::collections::VecDeque;
use std::time::Duration;

use rand::seq::IteratorRandom;

use super::capacity::{self, Capacity};
use super::queue_delay::{LEAST_QUEUE, QueueDelay, Reading};
use super::table::{Link, Links};
use crate::proto::context::{Context, Effect, RETRY};
use crate::proto::instant::{Cooldown, Instant};
use crate::proto::io::Output;
use crate::proto::timers::Timer;
use crate::proto::wire::{Echo, Packet, ProbeTime};
use crate::{Notice, PlayerId};

/// Enough links that one peer's trouble is not taken for ours.
const WITNESSES: usize = 4;
/// A link's least delay is learnt afresh after this, since clocks drift and routes change.
const TERM: Duration = Duration::from_secs(40);
/// Links are taken on one at a time, and not within this long of a queue, which they would take for
/// their least delay.
const RECRUITING: Duration = Duration::from_secs(2);
/// How often we probe while nothing is amiss, and how long we do so faster after something is.
const CALM_PERIOD: Duration = Duration::from_millis(500);
const ALERT: Duration = Duration::from_secs(1);
/// While we send less than the least limit, probes only keep the least delays known.
const IDLE_PERIOD: Duration = Duration::from_secs(2);
/// So many readings in a row must show a queue.
const READINGS: usize = 4;
/// The span over which our own rate is taken. A cut shows its effect within as much.
const RATE_SPAN: Duration = Duration::from_millis(500);
/// A queue that has shrunk by this much over the readings is emptying, and needs no further cut.
const EMPTYING: Duration = Duration::from_millis(60);
/// After the limit has let us send more, a queue may take this long to build.
const AFTER_SHORTAGE: Duration = Duration::from_secs(3);
/// What we send to make a link that another has dialled, and as much again for the play beside it.
const ANSWER_BYTES: u64 = 5000;
/// Held back for this long, we tell the player.
const LASTING: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(in crate::proto) struct Uplink {
    /// The one to be probed next is first.
    witnesses: VecDeque<Witness>,
    recruiting: Cooldown,
    probing: Cooldown,
    alert_until: Instant,
    calm_at: Instant,
    /// The latest readings, if all show a queue.
    queued: Vec<Duration>,
    /// The driver's totals, over the last [`RATE_SPAN`].
    uploaded: VecDeque<(Instant, u64)>,
    capacity: Option<Capacity>,
    /// While the queue lasts: what we had before it, in case that it proves not to be ours.
    before_queue: Option<Option<Capacity>>,
    reviewed_at: Instant,
    slow_since: Option<Instant>,
    handshake_gap: Duration,
}

struct Witness {
    id: PlayerId,
    since: Instant,
    first_read: Option<Instant>,
    delay: QueueDelay,
}

impl Uplink {
    pub fn on_uploaded(&mut self, cx: &mut Context, total: u64) {
        let (since, before) = self.uploaded.back().copied().unwrap_or((cx.now, total));
        cx.budget.on_uploaded(since, cx.now, total.saturating_sub(before));
        while self.uploaded.get(1).is_some_and(|(at, _)| cx.now - *at >= RATE_SPAN) {
            self.uploaded.pop_front();
        }
        self.uploaded.pop_back_if(|(at, _)| *at == cx.now);
        self.uploaded.push_back((cx.now, total));
    }

    /// Bytes a second.
    fn offered(&self) -> u64 {
        let ends = self.uploaded.front().zip(self.uploaded.back());
        ends.map_or(0, |(first, last)| {
            let span = (last.0 - first.0).max(RATE_SPAN);
            (last.1.saturating_sub(first.1) as f64 / span.as_secs_f64()) as u64
        })
    }

    /// Whether no queue has been seen lately.
    pub fn is_calm(&self, now: Instant) -> bool {
        now >= self.calm_at
    }

    /// We are about to send more than usual, so a queue should be noticed soon.
    pub fn watch_closely(&mut self, cx: &mut Context) {
        if std::mem::replace(&mut self.alert_until, cx.now + ALERT) <= cx.now {
            self.probing = Cooldown::default();
            cx.set_timer(Timer::Uplink, cx.now);
        }
    }

    /// Sends the next probe, and lets the limit grow.
    pub fn probe(&mut self, cx: &mut Context, links: &Links, is_linking: bool) {
        self.review(cx);
        self.tell_if_slow(cx, is_linking);
        self.choose_witnesses(cx, links);
        let is_alert = cx.now < self.alert_until && !cx.timings.is_overloaded;
        let calm = if self.offered() < capacity::LEAST_LIMIT { IDLE_PERIOD } else { CALM_PERIOD };
        if self.probing.is_ready(cx.now, if is_alert { RETRY } else { calm })
            && let Some(witness) = self.witnesses.pop_front()
        {
            match links.get(witness.id) {
                Some(link) if link.has_lane() => {
                    cx.send(witness.id, &Packet::Probe(ProbeTime::of(cx.now)));
                }
                Some(link) if is_alert && link.may_be_pinged(cx.now) => {
                    cx.push(Effect::Ping { id: witness.id, compares: false });
                }
                _ => {}
            }
            self.witnesses.push_back(witness);
        }
        cx.set_timer(Timer::Uplink, self.probing.ends().min(cx.now + CALM_PERIOD));
    }

    fn choose_witnesses(&mut self, cx: &mut Context, links: &Links) {
        let (now, reap, is_calm) = (cx.now, cx.timings.reap, self.is_calm(cx.now));
        let is_heard = |link: &Link| link.is_admitted() && now - link.heard() < reap;
        self.witnesses.retain(|witness| {
            links
                .get(witness.id)
                .is_some_and(|link| is_heard(link) && link.opened() <= witness.since)
                && now - witness.since < if is_calm { TERM } else { TERM * 2 }
        });
        let has_place = self.witnesses.len() < WITNESSES && is_calm;
        if has_place && self.recruiting.is_ready(now, RECRUITING) || self.witnesses.is_empty() {
            let is_new = |id| self.witnesses.iter().all(|witness| witness.id != id);
            let others = links.iter().filter(|(id, link)| is_heard(link) && is_new(*id));
            let chosen = others.choose(&mut cx.rng).map(|(id, _)| id);
            let delay = self.witnesses.back().map(|it| it.delay.for_another()).unwrap_or_default();
            let witness = |id| Witness { id, since: now, first_read: None, delay };
            self.witnesses.extend(chosen.map(witness));
        }
    }

    pub fn on_echo(&mut self, cx: &mut Context, from: PlayerId, Echo(sent, arrived): Echo) {
        let round_trip = ProbeTime::of(cx.now).micros_since(sent);
        if let Ok(round_trip) = u64::try_from(round_trip).map(Duration::from_micros) {
            self.read(cx, from, round_trip, Some(arrived.micros_since(sent)));
        }
    }

    /// A ping waits behind whatever its stream has lost, so it serves only where no probe can.
    pub fn on_pong(&mut self, cx: &mut Context, links: &Links, from: PlayerId, took: Duration) {
        if links.get(from).is_some_and(|link| !link.has_lane()) {
            self.read(cx, from, took, None);
        }
    }

    /// The link's delay is no longer what it was.
    pub fn forget(&mut self, id: PlayerId) {
        self.witnesses.retain(|witness| witness.id != id);
    }

    fn read(&mut self, cx: &mut Context, from: PlayerId, took: Duration, way_there: Option<i64>) {
        let Some(witness) = self.witnesses.iter_mut().find(|it| it.id == from) else { return };
        witness.first_read.get_or_insert(cx.now);
        let Reading { delay, is_queue, is_rise } = witness.delay.read(took, way_there);
        // Batches of positions make short queues of their own, but bulk leaves evenly.
        if is_rise && cx.budget.is_sending_bulk(cx.now) {
            self.capacity.iter_mut().for_each(Capacity::step_back);
        }
        // Once a queue is known, it lasts until a probe has really found it empty.
        if delay < LEAST_QUEUE && self.before_queue.take().is_some() {
            self.capacity.iter_mut().for_each(Capacity::on_drained);
        }
        if !is_queue && self.before_queue.is_none() {
            return self.queued.clear();
        }
        self.watch_closely(cx);
        self.calm_at = cx.now + RECRUITING;
        // A link that was taken on just now may never have been seen without this queue.
        let is_seasoned = |it: &Witness| it.first_read.is_some_and(|at| cx.now - at > RECRUITING);
        self.witnesses.retain(|it| it.id == from || is_seasoned(it));
        let sent = cx.now.earlier_by(took);
        if self.capacity.is_none_or(|capacity| sent >= capacity.cut_at() + RETRY) {
            self.queued.push(delay);
        }
        if self.queued.len() == READINGS {
            let is_emptying = delay + EMPTYING <= self.queued[0];
            self.queued.clear();
            if !is_emptying {
                self.on_queue(cx, delay);
            }
        }
    }

    fn on_queue(&mut self, cx: &mut Context, delay: Duration) {
        let offered = self.offered();
        match (self.before_queue, &mut self.capacity) {
            (Some(before), Some(capacity)) if capacity.is_spent(offered) => {
                tracing::debug!(?delay, "the delay is not our queue, but a longer route");
                self.witnesses.clear();
                (self.capacity, self.before_queue) = (before, None);
            }
            (Some(_), Some(capacity)) => capacity.drain(cx.now, offered),
            _ => {
                self.before_queue = Some(self.capacity);
                self.capacity = Some(Capacity::cut(self.capacity, cx.now, offered));
            }
        }
        let limit = self.capacity.map(|capacity| capacity.limit());
        tracing::debug!(?delay, offered, limit, "our packets queue");
        cx.budget.set_limit(limit);
        cx.budget.note_lack(cx.now);
        cx.set_timer(Timer::Pace, cx.now);
    }

    fn review(&mut self, cx: &mut Context) {
        let now = cx.now;
        let span = (now - std::mem::replace(&mut self.reviewed_at, now)).min(CALM_PERIOD * 2);
        if cx.timings.is_overloaded {
            self.capacity.iter_mut().for_each(Capacity::doubt);
        }
        let is_held_back = cx.budget.is_short(now);
        if self.witnesses.is_empty() && self.before_queue.take().is_some() {
            self.capacity.iter_mut().for_each(Capacity::on_drained);
        }
        if is_held_back && self.before_queue.is_none() {
            self.capacity.iter_mut().for_each(|capacity| capacity.grow(span));
        }
        self.capacity.take_if(|capacity| {
            now - capacity.cut_at() > capacity::MEMORY
                && !cx.budget.has_lacked_within(now, capacity::MEMORY)
        });
        cx.budget.set_limit(self.capacity.map(|capacity| capacity.limit()));
        if cx.budget.has_lacked_within(now, AFTER_SHORTAGE) {
            self.watch_closely(cx);
        }
        let gap = cx.budget.time_for(now, ANSWER_BYTES).max(cx.timings.handshake_gap);
        if gap.abs_diff(self.handshake_gap) > gap / 4 {
            self.handshake_gap = gap;
            cx.output(Output::HandshakeGap(gap));
        }
    }

    /// Making links fills any thin line for a while. An overloaded machine delays its packets too, and
    /// a better line would not mend that.
    fn tell_if_slow(&mut self, cx: &mut Context, is_linking: bool) {
        let now = cx.now;
        let is_slow = cx.budget.is_short(now) && !is_linking && !cx.timings.is_overloaded;
        self.slow_since = is_slow.then(|| self.slow_since.unwrap_or(now));
        if self.slow_since.is_some_and(|since| now - since >= LASTING) {
            cx.push(Effect::Notify(Notice::SlowConnection));
        }
    }

    /// The limit, if it is holding something back.
    pub fn binding_limit(&self, cx: &Context) -> Option<u64> {
        cx.budget.limit().filter(|_| cx.budget.is_short(cx.now))
    }
}
