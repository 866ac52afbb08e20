//! Playback: each player's frames, in order, one a tick, as soon after they were recorded as the
//! measured jitter allows. A frame is shown exactly as it was recorded, or not at all.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use crate::proto::instant::Instant;
use crate::proto::membership::roster::Roster;
use crate::proto::wire::RawFrame;
use crate::{PlayerId, Pose, Stats, Tick};

/// A count of ticks, or the difference between two players' counts.
type Ticks = i64;

/// Two seconds of frames. Beyond that the oldest go.
const MAX_QUEUE: usize = 64;
/// Frames this far overdue are skipped; later ones are hurried through.
const MAX_OVERDUE: Ticks = 30;
/// Jitter is measured over spans of this length, and this many are remembered.
const SPAN: Duration = Duration::from_secs(1);
const SPANS: usize = 30;
/// The most delay that is added to ride out jitter: enough for one packet to be sent again.
const MAX_SLACK: Ticks = 10;
/// A gap longer than this was an outage, which no delay would have hidden.
const OUTAGE: Ticks = 20;
/// A gain in delay of up to this much is taken only when it has lasted, so that we don't dither.
const MAX_SPARE: Ticks = 3;
const PATIENCE: u8 = 15;

/// One player's share of a tick of playback.
pub(crate) struct Showing<'a> {
    pub id: PlayerId,
    pub slot: usize,
    pub name: &'a Arc<str>,
    pub faded: bool,
    pub frames: &'a [RawFrame],
}

/// One for each member.
#[derive(Default)]
pub(in crate::proto) struct Playbacks(BTreeMap<PlayerId, Playback>);

#[derive(Default)]
struct Playback {
    queue: VecDeque<RawFrame>,
    /// Our own ticks, since we met.
    now: Ticks,
    /// The frame recorded at its tick `t` is due at our tick `t + lag`.
    lag: Option<Ticks>,
    could_gain_for: u8,
    shown: Option<(Tick, Pose)>,
    is_moving: bool,
    jitter: Jitter,
}

/// The smallest lag at which buffers would have been on time, and how much that varies.
#[derive(Default)]
struct Jitter {
    current: Option<Span>,
    previous_best: Option<Ticks>,
    spreads: VecDeque<u8>,
    /// The greatest of `spreads`, and the next.
    worst_spreads: [u8; 2],
    /// How long the first frame of a buffer waits for the last.
    buffering: Ticks,
}

#[derive(Clone, Copy)]
struct Span {
    began: Instant,
    best: Ticks,
    worst: Ticks,
    samples: u8,
}

impl Jitter {
    fn measure(&mut self, now: Instant, lag: Ticks, frames: usize) {
        self.buffering = frames as Ticks - 1;
        if let Some(span) = self.current.take_if(|span| now - span.began >= SPAN) {
            self.previous_best = (now - span.began < SPAN * 3).then_some(span.best);
            self.remember(span);
        }
        let span =
            self.current.get_or_insert(Span { began: now, best: lag, worst: lag, samples: 0 });
        (span.best, span.worst) = (span.best.min(lag), span.worst.max(lag));
        span.samples = span.samples.saturating_add(1);
    }

    fn remember(&mut self, span: Span) {
        let spread = span.worst - span.best;
        if span.samples < 3 || spread > OUTAGE {
            return;
        }
        if self.spreads.len() == SPANS {
            self.spreads.pop_front();
        }
        self.spreads.push_back(spread as u8);
        self.worst_spreads = self.spreads.iter().fold([0, 0], |[first, second], &spread| {
            [first.max(spread), second.max(spread.min(first))]
        });
    }

    fn target(&self) -> Option<Ticks> {
        let span = self.current?;
        let best = self.previous_best.map_or(span.best, |previous| previous.min(span.best));
        // The second worst so far: one stall is an accident, and two are how this link is.
        let [first, second] = self.worst_spreads.map(Ticks::from);
        let slack = (span.worst - best).clamp(second, first).min(MAX_SLACK);
        let unmeasured = Ticks::from(self.spreads.len() < 3);
        Some(best + self.buffering + slack.max(unmeasured))
    }
}

impl Playback {
    /// Takes a buffer's frames, in whatever order buffers come.
    fn accept(&mut self, now: Instant, frames: Vec<RawFrame>) {
        let shown = self.shown.map(|(tick, _)| tick);
        let newest = self.queue.back().map(|frame| frame.tick).or(shown);
        let Some(&RawFrame { tick, .. }) = frames.last() else { return };
        // A repeat says nothing about the link, but a buffer that was overtaken does.
        if Some(tick) > shown
            && self.queue.binary_search_by_key(&tick, |queued| queued.tick).is_err()
        {
            self.jitter.measure(now, self.now + 1 - Ticks::from(tick.0), frames.len());
        }
        for frame in frames.into_iter().filter(|frame| Some(frame.tick) > shown) {
            if Some(frame.tick) > newest {
                self.queue.push_back(frame);
            } else if let Err(place) =
                self.queue.binary_search_by_key(&frame.tick, |queued| queued.tick)
            {
                self.queue.insert(place, frame);
            }
        }
        self.queue.drain(..self.queue.len().saturating_sub(MAX_QUEUE));
    }

    /// Moves on by a tick, and adds the frames that are reached to `reached`.
    fn step(&mut self, reached: &mut Vec<RawFrame>) {
        self.now += 1;
        let Some(lag) = self.follow_jitter() else {
            return;
        };
        let overdue = |frame: &RawFrame| self.now - lag - Ticks::from(frame.tick.0);
        while self.queue.len() > 1 && overdue(&self.queue[0]) > MAX_OVERDUE {
            self.queue.pop_front();
        }
        let hurry =
            self.queue.front().map_or(0, |frame| (overdue(frame).clamp(0, MAX_OVERDUE) + 3) / 4);
        for _ in 0..=hurry {
            let Some(frame) = self.queue.pop_front_if(|frame| overdue(frame) >= 0) else {
                break;
            };
            self.is_moving = self.shown.is_some_and(|(_, pose)| pose != frame.pose);
            self.shown = Some((frame.tick, frame.pose));
            reached.push(frame);
        }
    }

    fn follow_jitter(&mut self) -> Option<Ticks> {
        let target = self.jitter.target()?;
        let lag = self.lag.get_or_insert(target);
        self.could_gain_for = if target < *lag { self.could_gain_for + 1 } else { 0 };
        if target > *lag {
            // To pause for more delay would be to run dry. We keep what a late frame has cost anyway.
            let next = self.queue.front().map(|frame| self.now - Ticks::from(frame.tick.0));
            *lag = next.map_or(*lag, |on_time_at| on_time_at.clamp(*lag, target));
        } else if *lag - target > MAX_SPARE {
            (*lag, self.could_gain_for) = (target, 0);
        } else if self.could_gain_for >= PATIENCE {
            (*lag, self.could_gain_for) = (*lag - 1, 0);
        }
        Some(*lag)
    }
}

impl Playbacks {
    pub fn add(&mut self, id: PlayerId) {
        self.0.insert(id, Playback::default());
    }

    pub fn remove(&mut self, id: PlayerId) {
        self.0.remove(&id);
    }

    pub fn depth(&self, id: PlayerId) -> usize {
        self.0.get(&id).map_or(0, |playback| playback.queue.len())
    }

    pub fn on_frames(&mut self, now: Instant, from: PlayerId, frames: Vec<RawFrame>) {
        self.0.entry(from).and_modify(|playback| playback.accept(now, frames));
    }

    /// Moves everyone on by a tick, and returns the sum of what `show` returns.
    pub fn play(
        &mut self,
        roster: &Roster,
        stats: &mut Stats,
        is_in_view: impl Fn(Pose) -> bool,
        mut show: impl FnMut(Showing<'_>) -> u64,
    ) -> u64 {
        let (mut frames, mut sum) = (Vec::new(), 0);
        for ((id, member), playback) in roster.iter().zip(self.0.values_mut()) {
            let Some(slot) = member.slot else {
                playback.now += 1;
                continue;
            };
            frames.clear();
            playback.step(&mut frames);
            stats.frames_shown += frames.len() as u64;
            if frames.is_empty() && playback.is_moving && !member.is_faded {
                stats.dry_ticks +=
                    u64::from(playback.shown.is_some_and(|(_, pose)| is_in_view(pose)));
            }
            sum += show(Showing {
                id,
                slot,
                name: &member.name,
                faded: member.is_faded,
                frames: &frames,
            });
        }
        sum
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::TICK;

    /// Plays for `ticks`, with the four-frame buffer that begins at each tick arriving at the ticks
    /// that `arrivals` gives. Returns what was shown at each tick.
    fn play(ticks: u32, arrivals: impl Fn(u32) -> Vec<u32>) -> Vec<Vec<u32>> {
        let mut playback = Playback::default();
        let frame =
            |tick| RawFrame { tick: Tick(tick), pose: Pose::at(tick as i32, 0), state: [0].into() };
        (0..ticks)
            .map(|now| {
                for first in (0..ticks).step_by(4).filter(|&first| arrivals(first).contains(&now)) {
                    playback.accept(
                        Instant::START + TICK * now,
                        (first..first + 4).map(frame).collect(),
                    );
                }
                let mut reached = Vec::new();
                playback.step(&mut reached);
                reached.iter().map(|frame| frame.tick.0).collect()
            })
            .collect()
    }

    #[test]
    fn a_steady_link_shows_one_frame_a_tick_with_no_delay_added() {
        let shown = play(300, |first| vec![first + 5]);
        assert!((150..300).all(|now| shown[now] == [now as u32 - 5]));
    }

    #[test]
    fn buffers_that_come_twice_or_swapped_are_put_right() {
        let shown = play(600, |first| match first % 8 {
            0 => vec![first + 9, first + 12],
            _ => vec![first + 4, first + 30],
        });
        let path = shown.concat();
        assert!(path.is_sorted_by(|a, b| a < b));
        assert!(path[path.len() - 400..].windows(2).all(|pair| pair[1] == pair[0] + 1));
    }

    #[test]
    fn a_stall_is_waited_out_and_its_delay_is_not_kept() {
        let shown =
            play(400, |first| vec![if (200..215).contains(&first) { 220 } else { first + 5 }]);
        assert!(shown[206..220].iter().all(Vec::is_empty));
        assert_eq!(shown.concat(), (0..395).collect::<Vec<_>>());
        assert_eq!(shown[240], [235]);
    }

    #[test]
    fn after_a_long_outage_the_backlog_is_skipped() {
        let shown =
            play(400, |first| vec![if (100..220).contains(&first) { 225 } else { first + 5 }]);
        assert!(shown[225][0] >= 185, "{:?}", shown[225]);
        assert_eq!(shown[260], [255]);
    }

    #[test]
    fn repeated_stalls_deepen_the_queue_until_it_no_longer_runs_dry() {
        let shown = play(900, |first| vec![(first + 5).max(first / 60 * 60 + 11)]);
        assert!(shown[300..].iter().all(|frames| frames.len() == 1));
    }

    #[test]
    fn only_the_first_two_of_many_stalls_run_dry() {
        let stalls = [200, 400, 600, 800];
        let shown = play(900, |first| vec![first + if stalls.contains(&first) { 8 } else { 5 }]);
        let dry: Vec<_> = (150..900).filter(|&now| shown[now].is_empty()).collect();
        assert_eq!(dry, [205, 206, 207, 405, 406, 407]);
    }

    #[test]
    fn playback_ends_where_the_sender_stopped() {
        let shown = play(200, |first| if first <= 96 { vec![first + 5] } else { vec![] });
        assert_eq!(shown.concat().last(), Some(&99));
    }
}
