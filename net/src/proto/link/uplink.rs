//! Measures our uplink, and sets the limit of the upload budget.
//!
//! Each connection has a congestion controller of its own, and none knows of the others. So we probe
//! a few links in turn, and cut the limit when all of them show a queue.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use super::capacity::{self, Capacity};
use super::queue_delay::{LEAST_QUEUE, Reading, Way};
use super::table::Links;
use super::witnesses::Witnesses;
use crate::proto::context::{Context, Effect, RETRY};
use crate::proto::instant::{Cooldown, Instant};
use crate::proto::io::Output;
use crate::proto::timers::Timer;
use crate::proto::timings::is_crowd;
use crate::proto::wire::{Echo, Packet, ProbeTime};
use crate::{Notice, PlayerId};

/// How often we probe while nothing is amiss, and how long we do so faster after something is.
const CALM_PERIOD: Duration = Duration::from_millis(500);
const ALERT: Duration = Duration::from_secs(1);
/// While we send less than the least limit, probes only keep the least delays known.
const IDLE_PERIOD: Duration = Duration::from_secs(2);
/// So many readings in a row must show a queue, and one from each witness.
const READINGS: usize = 4;
/// On a line that is known to be thin, so many readings that jitter could explain count as one that it
/// can't: our own bursts then hide the queue. So do as many late pings, which loss could explain.
const CLEAR_WEIGHT: usize = 2;
/// The span over which our own rate is taken. A cut shows its effect within as much.
const RATE_SPAN: Duration = Duration::from_millis(500);
/// A queue that has shrunk by this much over the readings is emptying, and needs no further cut.
const EMPTYING: Duration = Duration::from_millis(60);
/// After the limit has let us send more, a queue may take this long to build.
const AFTER_SHORTAGE: Duration = Duration::from_secs(3);
/// What we send to make a link that another has dialled, and as much again for the play beside it.
const ANSWER_BYTES: u64 = 5000;
/// A queue that slows handshakes down: about one of their packets on a line of 256 kbit/s.
const HANDSHAKE_QUEUE: Duration = Duration::from_millis(35);
/// A rate that has been kept up for this long with no queue is one that the line carries.
const PROOF: Duration = Duration::from_secs(2);
/// Held back for this long, we tell the player.
const LASTING: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(in crate::proto) struct Uplink {
    witnesses: Witnesses,
    probing: Cooldown,
    alert_until: Instant,
    streak: Option<Streak>,
    /// The driver's totals, over the last [`RATE_SPAN`].
    uploaded: VecDeque<(Instant, u64)>,
    capacity: Option<Capacity>,
    /// While the queue lasts: what we had before it, in case that it proves not to be ours.
    before_queue: Option<Option<Capacity>>,
    /// Since when no reading has shown a queue, and the driver's total then.
    clear_since: Option<(Instant, u64)>,
    reviewed_at: Instant,
    slow_since: Option<Instant>,
    handshake_gap: Duration,
    is_linking: bool,
    is_in_crowd: bool,
}

/// Readings in a row that all show a queue.
struct Streak {
    first: Duration,
    weight: usize,
    seen_by: BTreeSet<PlayerId>,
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
        self.witnesses.is_calm(now)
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
        (self.is_linking, self.is_in_crowd) = (is_linking, is_crowd(links.iter().len() + 1));
        self.review(cx);
        self.tell_if_slow(cx);
        self.witnesses.renew(cx, links);
        let is_alert = cx.now < self.alert_until && !cx.timings.is_overloaded;
        let calm = if self.offered() < capacity::LEAST_LIMIT { IDLE_PERIOD } else { CALM_PERIOD };
        if self.probing.is_ready(cx.now, if is_alert { RETRY } else { calm })
            && let Some(id) = self.witnesses.next_in_turn()
        {
            match links.get(id) {
                Some(link) if link.has_lane() => {
                    cx.send_on_link(id, &Packet::Probe(ProbeTime::of(cx.now)));
                }
                Some(link) if is_alert && link.may_be_pinged(cx.now) => {
                    cx.push(Effect::Ping { id, compares: false });
                }
                _ => {}
            }
        }
        cx.set_timer(Timer::Uplink, self.probing.ends().min(cx.now + CALM_PERIOD));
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
        self.witnesses.forget(id);
    }

    /// A round trip that was timed across a sleep is too short, and every later one would pass for a queue.
    pub fn forget_all(&mut self) {
        self.witnesses.forget_all();
    }

    fn read(&mut self, cx: &mut Context, from: PlayerId, took: Duration, way_there: Option<i64>) {
        let Some(reading) = self.witnesses.read(cx.now, from, took, way_there) else { return };
        let Reading { delay, is_queue, is_rise, is_on_wild_line } = reading;
        let has_queued = is_queue || is_rise && delay >= HANDSHAKE_QUEUE;
        cx.handshakes.on_probe(cx.now, has_queued && !cx.timings.is_overloaded);
        self.pace_answers(cx);
        // A late ping may only have waited for what its stream had lost. One that is on time proves more.
        let is_ping = way_there.is_none();
        if !is_ping || reading.shows_no_queue() || self.before_queue.is_some() {
            self.note_carried(cx.now, reading.shows_no_queue());
        }
        // Batches of positions make short queues of their own.
        if is_rise && cx.budget.is_sending_evenly(cx.now) {
            self.capacity.iter_mut().for_each(Capacity::step_back);
        }
        // Once a queue is known, it lasts until a probe has really found it empty.
        if delay < LEAST_QUEUE && self.before_queue.take().is_some() {
            self.capacity.iter_mut().for_each(Capacity::on_drained);
        }
        let is_clear = is_queue || self.before_queue.is_some();
        if is_clear {
            self.watch_closely(cx);
            self.witnesses.on_queue(cx.now, from);
        } else if self.capacity.is_none() {
            self.witnesses.blame_the_line();
            return self.streak = None;
        } else if delay < LEAST_QUEUE {
            return self.streak = None;
        }
        if self.capacity.is_some_and(|it| cx.now.earlier_by(took) < it.cut_at() + RETRY) {
            return;
        }
        let streak =
            self.streak.get_or_insert(Streak { first: delay, weight: 0, seen_by: BTreeSet::new() });
        streak.weight += if is_clear && !is_ping { CLEAR_WEIGHT } else { 1 };
        streak.seen_by.insert(from);
        if streak.weight >= READINGS * CLEAR_WEIGHT
            && self.witnesses.ids().all(|id| streak.seen_by.contains(&id))
        {
            let is_emptying = delay + EMPTYING <= streak.first;
            self.streak = None;
            if !is_emptying {
                self.on_queue(cx, delay, is_on_wild_line);
            }
        }
    }

    /// Heartbeats, answers and handshakes are sent whatever the limit, and may show that it is too low.
    fn note_carried(&mut self, now: Instant, is_clear: bool) {
        let total = self.uploaded.back().map_or(0, |(_, total)| *total);
        self.clear_since = is_clear.then(|| self.clear_since.unwrap_or((now, total)));
        if let Some((since, before)) = self.clear_since.take_if(|(since, _)| now - *since >= PROOF)
        {
            let rate = total.saturating_sub(before) as f64 / (now - since).as_secs_f64();
            self.capacity.iter_mut().for_each(|capacity| capacity.on_carried(rate));
        }
    }

    fn on_queue(&mut self, cx: &mut Context, delay: Duration, is_on_wild_line: bool) {
        let offered = self.offered();
        match (self.before_queue, &mut self.capacity) {
            // A crowd's batches make such jitter even at the least limit. A small room's can't.
            (_, Some(capacity))
                if capacity.is_spent(offered) && is_on_wild_line && !self.is_in_crowd =>
            {
                tracing::debug!(?delay, "the delay is not our queue, but jitter");
                // The route may have got longer too.
                self.witnesses.begin_afresh();
                (self.capacity, self.before_queue, self.slow_since) = (None, None, None);
            }
            (Some(before), Some(capacity)) if capacity.is_spent(offered) => {
                tracing::debug!(?delay, "the delay is not our queue, but a longer route");
                self.witnesses.begin_afresh();
                self.slow_since = None;
                (self.capacity, self.before_queue) = (before, None);
            }
            (Some(_), Some(capacity)) if self.is_linking => capacity.trim(cx.now),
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
        let is_held_back = cx.budget.wants_more(now);
        if self.witnesses.ids().next().is_none() && self.before_queue.take().is_some() {
            self.capacity.iter_mut().for_each(Capacity::on_drained);
        }
        if is_held_back && self.before_queue.is_none() {
            self.capacity.iter_mut().for_each(|capacity| capacity.grow(span));
        }
        self.capacity.take_if(|capacity| {
            let is_stale = now - capacity.cut_at() > capacity::MEMORY
                && !cx.budget.has_wanted_within(now, capacity::MEMORY);
            is_stale || capacity.is_outgrown()
        });
        cx.budget.set_limit(self.capacity.map(|capacity| capacity.limit()));
        if cx.budget.has_wanted_within(now, AFTER_SHORTAGE) {
            self.watch_closely(cx);
        }
        self.pace_answers(cx);
    }

    fn pace_answers(&mut self, cx: &mut Context) {
        let for_line = cx.budget.time_for(cx.now, ANSWER_BYTES).max(cx.handshakes.answer_gap());
        let gap = for_line.max(cx.timings.handshake_gap);
        if gap.abs_diff(self.handshake_gap) > gap / 4 {
            self.handshake_gap = gap;
            cx.output(Output::HandshakeGap(gap));
        }
    }

    /// Making links fills any thin line for a while. An overloaded machine delays its packets too, and
    /// a better line would not mend that.
    fn tell_if_slow(&mut self, cx: &mut Context) {
        let now = cx.now;
        let way = self.witnesses.slow_way();
        let is_slow = cx.budget.is_short(now) || way == Some(Way::Back);
        let is_slow = is_slow && !self.is_linking && !cx.timings.is_overloaded;
        self.slow_since = is_slow.then(|| self.slow_since.unwrap_or(now));
        // Until the queue has emptied, it may yet prove to be a longer route.
        let is_proven = self.before_queue.is_none() || way == Some(Way::Back);
        if is_proven && self.slow_since.is_some_and(|since| now - since >= LASTING) {
            cx.push(Effect::Notify(match way {
                Some(Way::There) => Notice::SlowConnection,
                Some(Way::Back) => Notice::SlowDownload,
                None => Notice::SlowLink,
            }));
        }
    }

    /// The limit, if it is holding something back.
    pub fn binding_limit(&self, cx: &Context) -> Option<u64> {
        cx.budget.limit().filter(|_| cx.budget.is_short(cx.now))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proto::wire::{Hello, VERSION};
    use crate::{Config, Route};

    /// Whether there is a limit, after so many of three peers have been answering 200 ms late.
    fn is_limited_by(late_peers: usize) -> bool {
        let (mut cx, mut uplink) = (Context::of_player(1), Uplink::default());
        let mut links = Links::new(&Config::new("test"));
        let peers = [2, 3, 4].map(|byte| PlayerId::from_bytes([byte; 32]));
        let (room, edition) = (cx.room.into(), vec![0; 8].into());
        let hello = Hello { version: VERSION, room, edition, ..Hello::default() };
        for id in peers {
            links.open(&mut cx, id, Route::Direct);
            links.on_hello(&mut cx, id, &hello, false);
        }
        for step in 0..110 {
            cx.now = Instant::START + Duration::from_secs(1) + RETRY * step;
            uplink.probe(&mut cx, &links, false);
            for (number, id) in peers.into_iter().enumerate() {
                let is_late = step >= 100 && number < late_peers;
                let sent = cx.now.earlier_by(if is_late { RETRY * 2 } else { Duration::ZERO });
                let echo = Echo(ProbeTime::of(sent), ProbeTime::of(cx.now));
                links.receive(&mut cx, id, &Packet::Echo(echo).encode());
                // A liar can send as many as it likes.
                (0..if is_late { 10 } else { 1 }).for_each(|_| uplink.on_echo(&mut cx, id, echo));
            }
            if cx.budget.limit().is_some() {
                return true;
            }
        }
        false
    }

    #[test]
    fn a_limit_that_never_seems_enough_is_given_up_and_does_not_grow_without_end() {
        let (mut cx, mut uplink) = (Context::of_player(1), Uplink::default());
        uplink.capacity = Some(Capacity::cut(None, cx.now, 8000));
        for step in 0..120 {
            cx.now = Instant::START + CALM_PERIOD * step;
            cx.budget.note_lack(cx.now);
            uplink.review(&mut cx);
        }
        assert_eq!(cx.budget.limit(), None);
    }

    #[test]
    fn only_a_delay_on_every_link_is_taken_for_our_own_queue() {
        assert_eq!([0, 1, 2, 3].map(is_limited_by), [false, false, false, true]);
    }
}
