//! How often our frames leave, on the topics and on each link's lane. A packet costs far more than the
//! frames in it, so this is a matter of sharing out packets.

use crate::proto::budget::OVERHEAD_BYTES;
use crate::proto::members::interest::Watcher;
use crate::proto::wire::{MAX_FRAMES, MAX_RECENT_FRAMES};
use crate::{PlayerId, TICKS_PER_SECOND};

/// On a line with no limit, the most others who get a packet at each tick, at every second and at every third.
const MOST_OTHERS: [usize; MAX_FRAMES - 1] = [7, 31, 63];
/// The packets a second that links which lose some may have beyond those.
const SPARE_PACKETS: usize = 210;
/// What a stream and gossipsub put around each buffer, even in a packet that it shares.
const FRAMING_BYTES: usize = 12;
/// The ticks between a lane's datagrams. Beyond this a clean link gains nothing over the topics.
const LONGEST_PERIOD: usize = 2;
/// The numbers of buffers that may leave together. The most is a heartbeat a second.
const BATCHES: [usize; 5] = [1, 2, 3, 4, ROUND];
/// About a second of buffers.
pub(super) const ROUND: usize = 8;
/// A link that loses this share of its packets stalls its streams every few seconds.
const LOSSY: f32 = 0.01;
/// A frame is repeated until it is this unlikely that every copy is lost. Loss comes in bursts, which
/// no measure foretells, so there are always a few copies.
const RISK: f32 = 0.001;
const FEWEST_COPIES: usize = 3;
/// On a link that has lost any packet lately, the repeats also span a fade of so many ticks.
const FADE_TICKS: usize = 4;
/// Repeats are left out of a datagram that would be longer.
pub(super) const MOST_BYTES_WITH_REPEATS: usize = 400;

/// What there is to spend.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::proto) struct Means {
    /// Everyone else in the room, watchers or not.
    pub others: usize,
    /// The packets a second that the uplink has room for, if it has a limit.
    pub packets: Option<usize>,
    /// The fewest buffers that must leave together, for want of CPU.
    pub batch: usize,
    /// Of each [`ROUND`] of buffers, how many the uplink has no room for however they are packed.
    pub skipped: usize,
    pub pinned_frames: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(in crate::proto) struct Pace {
    /// In each buffer.
    pub frames: usize,
    /// How many buffers leave together.
    pub batch: usize,
    /// How many of each [`ROUND`] of buffers are not sent.
    pub skipped: usize,
    pub lanes: Vec<Lane>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::proto) struct Lane {
    pub id: PlayerId,
    /// The ticks between datagrams, and the frames in each.
    pub period: usize,
    pub frames: usize,
}

/// The ticks between packets at which so many links take no more than so many packets a second.
fn period(links: usize, packets: usize) -> usize {
    (links * TICKS_PER_SECOND as usize).div_ceil(packets.max(1)).max(1)
}

impl Means {
    /// Holds positions to so many bytes a second, for watchers whose buffers have so many each.
    pub fn within(self, bytes_per_second: usize, watchers: usize, buffer_bytes: usize) -> Self {
        let buffers = watchers * TICKS_PER_SECOND as usize / MAX_FRAMES;
        let content = buffers * (buffer_bytes + FRAMING_BYTES);
        let packets = bytes_per_second.saturating_sub(content) / OVERHEAD_BYTES;
        let sent = (ROUND * bytes_per_second / content.max(1)).clamp(1, ROUND);
        Self { packets: Some(packets), skipped: ROUND - sent, ..self }
    }

    /// Leaves each watcher no more than a packet for each full buffer.
    pub fn in_full_buffers(self, watchers: usize) -> Self {
        let enough =
            (watchers * TICKS_PER_SECOND as usize).div_ceil(MAX_FRAMES) + self.others - watchers;
        Self { packets: self.packets.map(|packets| packets.min(enough)), ..self }
    }
}

/// How often a frame or a state is sent, on a lane that loses this share of its packets.
pub(super) fn copies(loss: f32) -> usize {
    FEWEST_COPIES.max(RISK.log(loss.clamp(RISK, 0.5)).ceil() as usize)
}

impl Lane {
    fn to(watcher: &Watcher, period: usize) -> Option<Self> {
        let loss = watcher.loss?;
        let over_fade = if loss > RISK { period + FADE_TICKS } else { 0 };
        let frames = MAX_RECENT_FRAMES.min(over_fade.max(period * copies(loss)));
        Some(Self { id: watcher.id, period, frames })
    }
}

impl Pace {
    pub fn new(means: Means, watchers: &[Watcher]) -> Self {
        // Each of the rest gets about a packet a second, which is our heartbeat and comes first.
        let for_watchers = |all: usize| all.saturating_sub(means.others - watchers.len());
        let packets = means.packets.map_or(usize::MAX, for_watchers);
        let ticks = period(watchers.len(), packets);
        let mut pace = if ticks > MAX_FRAMES || means.batch > 1 {
            Self::in_batches(means, watchers, packets)
        } else {
            let usual = 1 + MOST_OTHERS.partition_point(|most| *most < means.others);
            Self::at_once(watchers, ticks.max(usual), packets)
        };
        if let Some(pinned) = means.pinned_frames {
            pace.frames = pinned;
            pace.batch = pace.batch.max(batch_of(ticks.div_ceil(pinned)));
        }
        pace
    }

    /// Whether each buffer leaves as soon as it is full.
    pub fn is_unbatched(&self) -> bool {
        self.batch == 1 && self.skipped == 0
    }

    /// Everyone gets a packet every so many ticks, and lossy links more often.
    fn at_once(watchers: &[Watcher], ticks: usize, packets: usize) -> Self {
        let per_second = TICKS_PER_SECOND as usize;
        let spare = packets.saturating_sub(watchers.len() * per_second / ticks).min(SPARE_PACKETS);
        let is_lossy = |it: &&Watcher| it.distance.is_some() && it.loss >= Some(LOSSY);
        let mut lossy: Vec<_> = watchers.iter().filter(is_lossy).collect();
        lossy.sort_by_key(|watcher| watcher.distance);
        lossy.truncate(spare / (per_second / LONGEST_PERIOD));
        let lane = |watcher: &Watcher| match lossy.iter().any(|it| it.id == watcher.id) {
            true => Lane::to(watcher, ticks.div_ceil(2)),
            false => Lane::to(watcher, ticks).filter(|_| ticks <= LONGEST_PERIOD),
        };
        let lanes: Vec<_> = watchers.iter().filter_map(lane).collect();
        // With the lane on for all, the topics are only the repair.
        let is_repair =
            ticks <= LONGEST_PERIOD && !lanes.is_empty() && lanes.len() == watchers.len();
        Self { frames: if is_repair { MAX_FRAMES } else { ticks }, batch: 1, skipped: 0, lanes }
    }

    /// There are too few packets for each buffer to have its own. If few watchers have us in view,
    /// the others wait longest, and those few get what that saves.
    fn in_batches(means: Means, watchers: &[Watcher], packets: usize) -> Self {
        let ticks = period(watchers.len(), packets);
        let near: Vec<_> = watchers.iter().filter(|it| it.distance.is_some()).collect();
        let near_ticks = period(near.len(), packets.saturating_sub(watchers.len()));
        let favours_near = means.batch <= 1
            && near_ticks <= MAX_FRAMES
            && near.iter().all(|watcher| watcher.loss.is_some());
        let (batch, lanes) = match favours_near {
            true => (usize::MAX, near.iter().filter_map(|it| Lane::to(it, near_ticks)).collect()),
            false => (ticks.div_ceil(MAX_FRAMES).max(means.batch), Vec::new()),
        };
        Self { frames: MAX_FRAMES, batch: batch_of(batch), skipped: means.skipped, lanes }
    }
}

impl Default for Pace {
    fn default() -> Self {
        Self::new(Means::default(), &[])
    }
}

fn batch_of(buffers: usize) -> usize {
    BATCHES.into_iter().find(|batch| *batch >= buffers).unwrap_or(ROUND)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn watchers(count: u8) -> Vec<Watcher> {
        let id = |number| PlayerId::from_bytes([number; 32]);
        (0..count)
            .map(|it| Watcher { id: id(it), loss: Some(0.0), distance: Some(it.into()) })
            .collect()
    }

    /// The frames in a buffer, the buffers in a batch, and each lane's period.
    fn pace(watchers: &[Watcher], packets: Option<usize>) -> (usize, usize, Vec<usize>) {
        let pace =
            Pace::new(Means { others: watchers.len(), packets, ..Means::default() }, watchers);
        (pace.frames, pace.batch, pace.lanes.iter().map(|lane| lane.period).collect())
    }

    #[test]
    fn a_small_room_has_the_lane_and_a_clean_crowd_has_only_the_topics() {
        assert_eq!(pace(&watchers(7), None), (4, 1, vec![1; 7]));
        assert_eq!(pace(&watchers(24), None), (4, 1, vec![2; 24]));
        assert_eq!(pace(&watchers(49), None), (3, 1, vec![]));
        assert_eq!(pace(&watchers(64), None), (4, 1, vec![]));
    }

    #[test]
    fn a_watcher_with_no_lane_gets_its_buffers_as_often_as_ever() {
        let mut watchers = watchers(3);
        watchers[0].loss = None;
        assert_eq!(pace(&watchers, None), (1, 1, vec![1; 2]));
    }

    #[test]
    fn a_crowd_spends_the_lane_on_the_nearest_lossy_links_with_more_copies_for_more_loss() {
        let mut watchers = watchers(64);
        watchers.iter_mut().skip(2).for_each(|watcher| watcher.loss = Some(0.02));
        watchers[3].loss = Some(0.2);
        let lanes = Pace::new(Means { others: 64, ..Means::default() }, &watchers).lanes;
        assert!(lanes.iter().map(|it| it.id).eq(watchers[2..16].iter().map(|it| it.id)));
        assert_eq!([lanes[0].frames, lanes[1].frames], [6, 10]);
        assert_eq!(pace(&watchers, Some(500)), (4, 1, vec![2]));
    }

    #[test]
    fn buffers_are_skipped_only_when_their_own_bytes_are_too_many() {
        let skipped = |bytes| {
            Pace::new(
                Means { others: 8, ..Means::default() }.within(20_000, 8, bytes),
                &watchers(8),
            )
            .skipped
        };
        assert_eq!([20, 300, 600, 100_000].map(skipped), [0, 0, 4, 7]);
    }

    #[test]
    fn a_thin_line_slows_all_alike_unless_only_a_few_are_near() {
        let mut watchers = watchers(24);
        assert_eq!(pace(&watchers, Some(100)), (4, 2, vec![]));
        watchers.iter_mut().skip(2).for_each(|watcher| watcher.distance = None);
        assert_eq!(pace(&watchers, Some(100)), (4, 8, vec![1; 2]));
    }
}
