//! A real bot behind a thin uplink: joining a large room, and outliving its visitors.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::internet::{Host, Internet};
use super::line::Line;
use super::process::Process;
use super::spread::Spread;
use super::trace::{Bot, Id, Trace, Tracer, now_ms, sleep_until};
use crate::Fallible;

const ROUND_TRIP_MS: f64 = 30.0;
const MAX_GATHERING: Duration = Duration::from_secs(40);
/// The players already in the room that is joined.
pub const CROWD: usize = 24;
/// The time allowed for meeting, and the length of each stretch of play that is judged.
const STRETCH_MS: i64 = 10_000;
/// From starting until the steady state.
const STEADY_FROM_MS: i64 = 20_000;
/// Frames still on their way at the end of a stretch get this long to arrive.
const GRACE_MS: i64 = 1500;
const IN_TIME_MS: f64 = 400.0;
const VISITORS: u8 = 4;
/// For playback to measure the line.
const SETTLING_MS: i64 = 4000;
/// The stretches before the crash, until the visitors are surely dropped, and after that.
const AROUND_THE_CRASH_MS: [Range<i64>; 3] = [-5000..0, 0..5000, 5000..20_000];

/// How our player's frames fared in a stretch of time.
#[derive(Serialize, Deserialize)]
pub struct Stretch {
    pub offered_kbit: f64,
    /// Of the frames that it recorded, over all who should have shown them.
    pub shown_share: f64,
    pub in_time_share: f64,
    pub delay: Spread,
}

impl Stretch {
    /// `spans` has the time in which each watcher should have shown the frames of `player`.
    fn judge(trace: &Trace, player: Id, spans: &BTreeMap<Id, Range<i64>>, kbit: f64) -> Self {
        let due: usize = spans.values().map(|span| trace.frames_recorded(player, span)).sum();
        let delays: Vec<_> = trace
            .showings()
            .filter(|it| it.report.of == player)
            .filter(|it| spans.get(&it.report.by).is_some_and(|s| s.contains(&it.recorded_ms)))
            .map(|it| it.delay_ms())
            .collect();
        let share = |count: usize| count as f64 / due.max(1) as f64;
        Self {
            offered_kbit: kbit,
            shown_share: share(delays.len()),
            in_time_share: share(delays.iter().filter(|delay| **delay <= IN_TIME_MS).count()),
            delay: Spread::of(delays),
        }
    }
}

fn line(uplink_kbit: Option<f64>) -> Line {
    Line { uplink_kbit, ..Line::round_trip_ms(ROUND_TRIP_MS) }
}

fn dancer(tracer: &Tracer, host: &Host, arguments: &[&str]) -> Fallible<Bot> {
    tracer.follow(Process::on(host, &[&["bot", "--trace", "--walk", "dance"], arguments].concat())?)
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Join {
    pub uplink_kbit: Option<f64>,
    /// Otherwise it is given one player's address.
    pub by_mdns: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Joined {
    /// Players who saw it, and whom it saw, in the time allowed.
    pub met: usize,
    pub all_met_ms: Option<i64>,
    /// From when each other player first saw it.
    pub at_first: Stretch,
    pub steady: Stretch,
    pub dropped_by_others: usize,
    pub others_dropped: usize,
    /// How often it was flagged, for each reason.
    pub flags: BTreeMap<String, usize>,
}

impl Join {
    pub fn run(self) -> Fallible<Joined> {
        let (mut internet, tracer) = (Internet::new(), Tracer::new(1));
        let (town, home) = (internet.host(line(None))?, internet.host(line(self.uplink_kbit))?);
        let discovery: &[&str] = if self.by_mdns { &[] } else { &["--no-mdns"] };
        let crowd =
            dancer(&tracer, &town, &[discovery, &["--count", &CROWD.to_string()]].concat())?;
        if !tracer.gather(CROWD, MAX_GATHERING) {
            return Err("the room to be joined did not gather".into());
        }
        let others: Vec<_> = tracer.trace().pairs.iter().map(|(by, _)| *by).collect();
        let way_in: &[&str] =
            if self.by_mdns { &[] } else { &["--no-mdns", "--peer", &crowd.address] };
        let ours = dancer(&tracer, &home, way_in)?;
        let (us, began) = (ours.id, ours.ready_ms);
        let steady = began + STEADY_FROM_MS..began + STEADY_FROM_MS + STRETCH_MS;
        sleep_until(steady.end + GRACE_MS);
        drop((ours.process, crowd.process));

        let trace = tracer.trace();
        let saw = |by, of| trace.joined.iter().find(|it| (it.by, it.of) == (by, of));
        let meetings: BTreeMap<_, _> = (others.iter())
            .filter_map(|&id| Some((id, saw(id, us)?.at_ms.max(saw(us, id)?.at_ms) - began)))
            .collect();
        // Whoever meets it late or never has missed frames, which must count.
        let at_first = |&id: &Id| {
            let from = saw(id, us).map_or(i64::MAX, |it| it.at_ms).min(began + STRETCH_MS);
            (id, from..from + STRETCH_MS)
        };
        let stretch = |spans, offered_in: &Range<i64>| {
            Stretch::judge(&trace, us, &spans, home.offered_kbit(offered_in, |_| true))
        };
        let mut flags = BTreeMap::new();
        for (_, why) in trace.flagged.iter().filter(|(report, _)| report.of == us) {
            *flags.entry(why.clone()).or_default() += 1;
        }
        Ok(Joined {
            met: meetings.values().filter(|after| **after <= STRETCH_MS).count(),
            all_met_ms: meetings.values().copied().max().filter(|_| meetings.len() == CROWD),
            at_first: stretch(others.iter().map(at_first).collect(), &(began..began + STRETCH_MS)),
            steady: stretch(others.iter().map(|&id| (id, steady.clone())).collect(), &steady),
            dropped_by_others: trace.left.iter().filter(|it| it.of == us).count(),
            others_dropped: trace.left.iter().filter(|it| it.by == us).count(),
            flags,
        })
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Crashes {
    pub uplink_kbit: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Outlived {
    /// What the friend saw of us in each of [`AROUND_THE_CRASH_MS`], with what we offered to
    /// everyone else.
    pub stretches: [Stretch; 3],
    /// How often we and the friend dropped each other.
    pub drops: usize,
}

impl Crashes {
    pub fn run(self) -> Fallible<Outlived> {
        let (mut internet, tracer) = (Internet::new(), Tracer::new(1));
        let (home, friends) = (internet.host(line(self.uplink_kbit))?, internet.host(line(None))?);
        let ours = dancer(&tracer, &home, &["--no-mdns"])?;
        let way_in = ["--no-mdns", "--peer", &ours.address];
        let friend = dancer(&tracer, &friends, &way_in)?;
        let mut visitors = Vec::new();
        for number in 1..=VISITORS {
            let host = internet.host(line(None))?;
            // A second network, a VPN and a bridge for containers.
            for ip in [[192, 168, number, 20], [10, 8, number, 6], [172, 17, number, 1]] {
                host.add_private_address(Ipv4Addr::from(ip))?;
            }
            visitors.push((dancer(&tracer, &host, &way_in)?, host));
        }
        if !tracer.gather(2 + visitors.len(), MAX_GATHERING) {
            return Err("the visitors did not all meet".into());
        }
        let crash = now_ms() + SETTLING_MS - AROUND_THE_CRASH_MS[0].start;
        let spans = AROUND_THE_CRASH_MS.map(|span| crash + span.start..crash + span.end);
        sleep_until(crash);
        // The cables first, so that no reset or ICMP error tells us of the end.
        let (bots, hosts): (Vec<_>, Vec<_>) = visitors.into_iter().unzip();
        drop((hosts, bots));
        sleep_until(spans[2].end + GRACE_MS);
        drop((ours.process, friend.process));

        let (trace, pair) = (tracer.trace(), [ours.id, friend.id]);
        let drops = trace.left.iter().filter(|it| pair.contains(&it.by) && pair.contains(&it.of));
        Ok(Outlived {
            stretches: spans.map(|span| {
                let kbit = home.offered_kbit(&span, |to| to != friends.ip);
                Stretch::judge(&trace, ours.id, &[(friend.id, span)].into(), kbit)
            }),
            drops: drops.count(),
        })
    }
}
