//! One sender and one receiver, on lines that are made to order.

use std::ops::Range;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::{TICK, Tick};

const TICK_MS: f64 = TICK.as_micros() as f64 / 1000.0;

/// When a packet arrives, in milliseconds, and the ticks that it holds.
type Packet = (f64, Range<u32>);

fn ms(ticks: u32) -> f64 {
    f64::from(ticks) * TICK_MS
}

/// What was shown at each of our ticks, and when that was.
struct Showings(Vec<(f64, Vec<u32>)>);

fn play_at(ticks: impl Iterator<Item = f64>, packets: Vec<Packet>) -> Showings {
    play_path(ticks, packets, |tick| tick as i32)
}

fn play_path(
    ticks: impl Iterator<Item = f64>,
    mut packets: Vec<Packet>,
    x: impl Fn(u32) -> i32,
) -> Showings {
    let instant = |ms: f64| Instant::START + Duration::from_micros((ms * 1000.0).round() as u64);
    let frame = |tick| RawFrame { tick: Tick(tick), pose: Pose::at(x(tick), 0), state: [0].into() };
    let (mut queue, mut cadence) = (Queue::default(), Cadence::default());
    packets.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut packets = packets.into_iter().peekable();
    let tick = |now: f64| {
        while let Some((at, ticks)) = packets.next_if(|(at, _)| instant(*at) <= instant(now)) {
            queue.accept(instant(at), &cadence, ticks.map(frame).collect());
        }
        let mut reached = Vec::new();
        cadence.tick(instant(now));
        queue.step(&cadence, &mut reached);
        assert!(queue.len() <= 64);
        (now, reached.iter().map(|frame| frame.tick.0).collect())
    };
    let showings = Showings(ticks.map(tick).collect());
    assert!(showings.path().is_sorted_by(|a, b| a < b));
    showings
}

/// Our ticks come `phase` milliseconds after the sender's.
fn play(ticks: u32, phase: f64, packets: Vec<Packet>) -> Showings {
    play_at((0..ticks).map(|tick| ms(tick) + phase), packets)
}

impl Showings {
    fn path(&self) -> Vec<u32> {
        self.0.iter().flat_map(|(_, frames)| frames).copied().collect()
    }

    fn during(&self, millis: Range<f64>) -> Self {
        Self(self.0.iter().filter(|(at, _)| millis.contains(at)).cloned().collect())
    }

    /// For a sender that records on time, the least first.
    fn delays(&self) -> Vec<f64> {
        let each = self.0.iter().flat_map(|(at, frames)| frames.iter().map(move |&it| at - ms(it)));
        let mut delays: Vec<_> = each.collect();
        delays.sort_by(f64::total_cmp);
        delays
    }

    fn median(&self) -> f64 {
        let delays = self.delays();
        delays[delays.len() / 2]
    }

    fn dry_share(&self) -> f64 {
        self.0.iter().filter(|(_, frames)| frames.is_empty()).count() as f64 / self.0.len() as f64
    }

    /// Whether each tick shows one frame, within a tick of its arrival after `transit`.
    fn is_prompt(&self, transit: f64) -> bool {
        self.0.iter().all(|(_, frames)| frames.len() == 1)
            && self.delays().iter().all(|&delay| delay < transit + TICK_MS + 2.0)
    }
}

const PHASES: [f64; 6] = [0.0, 6.0, 12.0, 16.0, 20.0, 27.0];

/// A datagram each tick with the newest frame and `repeats` more, unless `arrival` loses it.
fn datagrams(ticks: u32, repeats: u32, mut arrival: impl FnMut(u32) -> Option<f64>) -> Vec<Packet> {
    let packet = |tick: u32| Some((arrival(tick)?, tick.saturating_sub(repeats)..tick + 1));
    (0..ticks).filter_map(packet).collect()
}

/// A minute on a poor line at each phase: the worst median delay, and the shares dry and shown.
fn on_a_poor_line(delay: f64, jitter: f64, loss: f64, repeats: u32) -> [f64; 3] {
    let (mut median, mut dry, mut shown) = (0.0, 0.0, 0.0);
    for (seed, phase) in (0..).zip(PHASES) {
        let mut rng = StdRng::seed_from_u64(seed);
        let arrival = |tick| {
            (!rng.random_bool(loss)).then(|| ms(tick) + delay + rng.random_range(-jitter..=jitter))
        };
        let run = play(1950, phase, datagrams(1950, repeats, arrival)).during(5e3..65e3);
        median = run.median().max(median);
        dry += run.dry_share() / PHASES.len() as f64;
        shown += run.path().len() as f64 / (run.0.len() * PHASES.len()) as f64;
    }
    [median, dry, shown]
}

#[test]
fn a_clean_line_gets_no_slack() {
    for phase in PHASES {
        let run = play(300, phase, datagrams(300, 2, |tick| Some(ms(tick) + 50.0)));
        assert!(run.during(200.0..1e4).is_prompt(48.0), "{phase}");
    }
}

#[test]
fn poor_lines_meet_their_targets() {
    for (line, target) in [
        (on_a_poor_line(50.0, 0.0, 0.05, 2), 120.0),
        (on_a_poor_line(50.0, 20.0, 0.02, 2), 130.0),
        (on_a_poor_line(15.0, 0.0, 0.2, 5), 150.0),
    ] {
        let [median, dry, shown] = line;
        assert!(median <= target && dry < 0.01 && shown > 0.99, "{line:?}");
    }
}

#[test]
fn fades_on_a_clean_line_add_no_slack_and_lose_no_frame() {
    for phase in PHASES {
        let run =
            play(1800, phase, datagrams(1800, 4, |tick| (tick % 60 < 57).then(|| ms(tick) + 50.0)));
        assert!(run.median() < 50.0 + TICK_MS, "{phase}: {}", run.median());
        assert_eq!(run.path(), Vec::from_iter(0..1797));
    }
}

#[test]
fn delay_is_given_back_within_seconds_of_the_line_getting_better() {
    for (loss, seconds) in [(0.2, 4.0), (0.05, 7.0)] {
        let mut rng = StdRng::seed_from_u64(1);
        let arrival = |tick| (tick > 900 || !rng.random_bool(loss)).then(|| ms(tick) + 50.0);
        let run = play(1500, 0.0, datagrams(1500, 5, arrival));
        assert!(run.during(2e4..3e4).median() > 90.0);
        assert!(run.during(3e4 + seconds * 1e3..5e4).is_prompt(50.0), "{loss}");
    }
}

#[test]
fn a_sender_that_loses_ticks_for_good_gets_no_slack() {
    let lost = |tick| 400.0 * f64::from(u8::from(tick >= 300) + u8::from(tick >= 330));
    let arrival = |tick| ms(tick) + lost(tick) + 50.0;
    let stream = (0..600).map(|tick| (arrival(tick), tick..tick + 1)).collect();
    for packets in [datagrams(600, 2, |tick| Some(arrival(tick))), stream] {
        assert!(play(600, 0.0, packets).during(arrival(331)..2e4).is_prompt(850.0));
    }
}

#[test]
fn a_sender_that_twice_rushes_through_late_ticks_gets_no_slack() {
    let sent = |tick: u32| if (300..308).contains(&(tick % 400)) { tick / 8 * 8 + 8 } else { tick };
    let run = play(900, 0.0, datagrams(900, 2, |tick| Some(ms(sent(tick)) + 50.0)));
    assert!(run.during(ms(725)..3e4).is_prompt(50.0));
}

#[test]
fn our_own_hitches_add_no_slack_even_if_they_stop_the_network_too() {
    let resumed = |at: f64| {
        let hitch = [1e4, 11e3].into_iter().find(|&began| (began..began + 400.0).contains(&at));
        hitch.map_or(at, |began| began + 401.0)
    };
    for network in [resumed, |at| at] {
        let ticks = (0..600).map(ms).filter(|&at| resumed(at) == at);
        let stream = (0..600).map(|tick| (network(ms(tick) + 50.0), tick..tick + 1)).collect();
        let run = play_at(ticks, stream);
        assert!(run.during(11_900.0..2e4).is_prompt(50.0));
        assert_eq!(run.path(), (0..598).collect::<Vec<_>>());
    }
}

#[test]
fn the_first_datagram_after_a_blackout_moves_the_player_and_adds_no_slack() {
    let is_dark = |tick: u32| (100..175).contains(&(tick % 200));
    let mut packets = datagrams(500, 7, |tick| (!is_dark(tick)).then(|| ms(tick) + 50.0));
    let repaired = |first| if is_dark(first) { first / 200 * 200 + 190 } else { first + 3 };
    packets.extend((0..500).step_by(4).map(|first| (ms(repaired(first)) + 50.0, first..first + 4)));
    let run = play(500, 0.0, packets);
    assert!(run.0[377].1.first().is_some_and(|&tick| tick >= 368));
    assert!(run.during(ms(385)..ms(500)).is_prompt(50.0));
}

#[test]
fn old_frames_from_a_player_that_stood_still_add_no_slack() {
    let heartbeats = (0..300).step_by(16).map(|first| (ms(first + 3) + 50.0, first..first + 4));
    let mut packets = datagrams(400, 7, |tick| (tick > 300).then(|| ms(tick) + 50.0));
    packets.extend(heartbeats);
    let run = play_path((0..400).map(ms), packets, |tick| tick.max(300) as i32);
    assert_eq!(run.0[303].1.last(), Some(&301));
    assert!(run.during(ms(304)..ms(400)).is_prompt(50.0));
}

#[test]
fn batches_are_played_evenly_and_their_delay_ends_with_them() {
    for batch in [2, 8, 24] {
        let sent = |tick: u32| {
            if (240..720).contains(&tick) { (tick / batch + 1) * batch - 1 } else { tick }
        };
        let stream = (0..1000).map(|tick| (ms(sent(tick)) + 50.0, tick..tick + 1)).collect();
        let run = play(1000, 0.0, stream);
        assert!(run.during(ms(360)..ms(720)).is_prompt(50.0 + ms(batch - 1)), "{batch}");
        assert!(run.during(ms(840)..ms(1000)).is_prompt(50.0), "{batch}");
    }
}

#[test]
fn a_clock_that_drifts_costs_a_tick_only_when_it_has_drifted_by_one() {
    for rate in [0.9995, 1.0005] {
        let run = play(9000, 0.0, datagrams(9010, 2, |tick| Some(ms(tick) * rate + 50.0)));
        let uneven = run.0[10..].iter().filter(|(_, frames)| frames.len() != 1).count();
        assert!((4..=5).contains(&uneven), "{rate}: {uneven}");
    }
}

#[test]
fn uneven_loops_at_both_ends_still_show_a_frame_a_tick() {
    for (ours, theirs) in [(24.0, 144.0), (144.0, 24.0), (50.0, 60.0), (24.0, 25.0)] {
        let at = |rate: f64, tick| (ms(tick) * rate / 1000.0).ceil() * 1000.0 / rate;
        let packets = datagrams(900, 2, |tick| Some(at(theirs, tick) + 50.0));
        let run = play_at((0..900).map(|tick| at(ours, tick)), packets).during(3e3..3e4);
        let uneven = run.0.iter().filter(|(_, frames)| frames.len() != 1).count();
        assert!(uneven < 8 && run.median() < 150.0, "{ours} {theirs}: {uneven} {}", run.median());
    }
}

#[test]
fn any_tick_numbers_are_survived() {
    for seed in 0..50 {
        let mut rng = StdRng::seed_from_u64(seed);
        let packet = |index| {
            let base = [0, index, 1 << 31, u32::MAX - 300][rng.random_range(0..=seed as usize % 4)];
            let first = base + rng.random_range(0..=292);
            (ms(index) / 4.0, first..first + rng.random_range(0..=8))
        };
        assert!(!play(300, 0.0, (0..1000).map(packet).collect()).path().is_empty());
    }
}

/// Plays for `ticks`, with the four-frame buffer that begins at each tick arriving at the ticks that
/// `arrivals` gives. Returns what was shown at each tick.
fn play_buffers(ticks: u32, arrivals: impl Fn(u32) -> Vec<u32>) -> Vec<Vec<u32>> {
    let copies = |first| arrivals(first).into_iter().map(move |at| (ms(at), first..first + 4));
    let packets = (0..ticks).step_by(4).flat_map(copies).collect();
    play(ticks, 0.0, packets).0.into_iter().map(|(_, frames)| frames).collect()
}

#[test]
fn a_steady_link_shows_one_frame_a_tick_with_no_delay_added() {
    let shown = play_buffers(300, |first| vec![first + 5]);
    assert!((150..300).all(|now| shown[now] == [now as u32 - 5]));
}

#[test]
fn buffers_that_come_twice_or_swapped_are_put_right() {
    let shown = play_buffers(600, |first| match first % 8 {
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
        play_buffers(400, |first| vec![if (200..215).contains(&first) { 220 } else { first + 5 }]);
    assert!(shown[206..220].iter().all(Vec::is_empty));
    assert_eq!(shown.concat(), (0..395).collect::<Vec<_>>());
    assert_eq!(shown[240], [235]);
}

#[test]
fn after_a_long_outage_the_backlog_is_skipped() {
    let shown =
        play_buffers(400, |first| vec![if (100..220).contains(&first) { 225 } else { first + 5 }]);
    assert!(shown[225][0] >= 185, "{:?}", shown[225]);
    assert_eq!(shown[260], [255]);
}

#[test]
fn repeated_stalls_deepen_the_queue_until_it_no_longer_runs_dry() {
    let shown = play_buffers(900, |first| vec![(first + 5).max(first / 60 * 60 + 11)]);
    assert!(shown[300..].iter().all(|frames| frames.len() == 1));
}

#[test]
fn only_the_first_two_of_many_stalls_run_dry() {
    let stalls = [200, 400, 600, 800];
    let shown =
        play_buffers(900, |first| vec![first + if stalls.contains(&first) { 8 } else { 5 }]);
    let dry: Vec<_> = (150..900).filter(|&now| shown[now].is_empty()).collect();
    assert_eq!(dry, [205, 206, 207, 405, 406, 407]);
}

#[test]
fn playback_ends_where_the_sender_stopped() {
    let shown = play_buffers(200, |first| if first <= 96 { vec![first + 5] } else { vec![] });
    assert_eq!(shown.concat().last(), Some(&99));
}
