//! Things that befall one player of a crowd, and how soon play is back to normal. That player is
//! the last, so that it is never a host.

use std::sync::atomic::Ordering::Relaxed;
use std::thread::sleep;
use std::time::{Duration, Instant};

use hobnob_net::{TICK, TICKS_PER_SECOND};
use serde::{Deserialize, Serialize};

use super::crowd::{Crowd, Setting, Tally, Update};
use super::locked;
use super::spread::{Spread, as_ms};
use crate::Fallible;

const HITCH: Duration = Duration::from_millis(400);
/// Before the first hitch, which gives the normal delay, and between the two.
const CALM: Duration = Duration::from_secs(3);
pub const AFTER_HITCHES: Duration = Duration::from_secs(30);
/// A hitch shifts the player's beat, which alone can cost up to a tick for good.
const TOLERANCE_TICKS: f64 = 1.5;

const BLACKOUT: Duration = Duration::from_millis(2500);
pub const AFTER_BLACKOUT: Duration = Duration::from_secs(4);
/// Long enough for a player who has stopped to be sending nothing but heartbeats.
const STANDING: Duration = Duration::from_millis(1500);

/// For each other player, the updates between it and the last: first those that the last was
/// shown, then those that it was the sender of.
fn both_ways(tallies: &[Tally]) -> [Vec<Vec<Update>>; 2] {
    let last = tallies.len() - 1;
    let between = |watcher: usize, sender: usize| {
        tallies[watcher].updates.iter().filter(|it| it.sender == sender).copied().collect()
    };
    [
        (0..last).map(|other| between(last, other)).collect(),
        (0..last).map(|other| between(other, last)).collect(),
    ]
}

fn delays<'a>(updates: impl IntoIterator<Item = &'a Update>) -> Spread {
    Spread::of(updates.into_iter().map(Update::delay_ms))
}

#[derive(Serialize, Deserialize)]
pub struct Hitches(pub Setting);

/// One direction's delay around two hitches.
#[derive(Serialize, Deserialize)]
pub struct Settling {
    pub before: Spread,
    /// From one second after the second hitch to five.
    pub after: Spread,
    /// Until the slowest pair has begun a whole second at its normal delay, if it ever has.
    pub normal_after_ms: Option<f64>,
}

impl Hitches {
    /// What the player sees of the others, and what they see of it.
    pub fn run(self) -> Fallible<[Settling; 2]> {
        let crowd = Crowd::gather(self.0)?;
        let hitch = || {
            *locked(&crowd.seats[self.0.players - 1].hitch) = Some(HITCH);
            sleep(HITCH);
        };
        sleep(CALM);
        let before = both_ways(&crowd.take_tallies());
        hitch();
        sleep(CALM);
        hitch();
        let (ended, _) = (Instant::now(), crowd.take_tallies());
        sleep(AFTER_HITCHES);
        let after = both_ways(&crowd.take_tallies());

        let normal_after_ms = |(before, after): (&Vec<Update>, &Vec<Update>)| {
            let limit = delays(before).median()? + as_ms(TICK) * TOLERANCE_TICKS;
            let mut seconds = after.windows(TICKS_PER_SECOND as usize);
            let normal = seconds.find(|second| second.iter().all(|it| it.delay_ms() <= limit))?;
            Some(as_ms(normal[0].shown - ended))
        };
        let is_soon_after = |update: &&Update| (1..5).contains(&(update.shown - ended).as_secs());
        Ok([0, 1].map(|way| Settling {
            before: delays(before[way].iter().flatten()),
            after: delays(after[way].iter().flatten().filter(is_soon_after)),
            normal_after_ms: (before[way].iter().zip(&after[way]).map(normal_after_ms))
                .try_fold(0.0, |slowest: f64, pair| Some(slowest.max(pair?))),
        }))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Blackouts {
    pub setting: Setting,
    /// Of each kind.
    pub times: usize,
}

/// Over all blackouts of one kind, and all pairs that the player is one of.
#[derive(Serialize, Deserialize)]
pub struct Thaws {
    /// Blackouts in which anyone dropped anyone.
    pub removals: usize,
    /// What the player sees of the others, and what they see of it.
    pub ways: [Thaw; 2],
}

/// Times from the end of a blackout.
#[derive(Serialize, Deserialize)]
pub struct Thaw {
    /// Until any move is shown, which may be an old one.
    pub moving: Spread,
    /// Until a frame is shown that was recorded after the blackout.
    pub caught_up: Spread,
    /// Pairs that had not caught up when we stopped looking. They are in neither of the above.
    pub frozen: usize,
}

struct Aftermath {
    ended: Instant,
    is_anyone_dropped: bool,
    ways: [Vec<Vec<Update>>; 2],
}

impl Blackouts {
    /// With the player walking throughout, and with it standing until the blackout ends.
    pub fn run(self) -> Fallible<[Thaws; 2]> {
        let crowd = Crowd::gather(self.setting)?;
        let (mut walking, mut standing) = (Vec::new(), Vec::new());
        for _ in 0..self.times {
            walking.push(self.black_out(&crowd, false)?);
            standing.push(self.black_out(&crowd, true)?);
        }
        Ok([walking, standing].map(|all| Thaws {
            removals: all.iter().filter(|it| it.is_anyone_dropped).count(),
            ways: [0, 1].map(|way| Thaw::over(&all, way)),
        }))
    }

    fn black_out(&self, crowd: &Crowd, is_standing: bool) -> Fallible<Aftermath> {
        let detour = crowd.detour.as_ref().ok_or("a blackout needs a line")?;
        let player = self.setting.players - 1;
        if is_standing {
            crowd.seats[player].is_walking.store(false, Relaxed);
            sleep(STANDING);
        }
        detour.set_line(player, None);
        sleep(BLACKOUT);
        detour.set_line(player, self.setting.line);
        crowd.seats[player].is_walking.store(true, Relaxed);
        let ended = Instant::now();
        sleep(AFTER_BLACKOUT);
        let tallies = crowd.take_tallies();
        let is_anyone_dropped = tallies.iter().any(|tally| tally.players_dropped > 0);
        Ok(Aftermath { ended, is_anyone_dropped, ways: both_ways(&tallies) })
    }
}

impl Thaw {
    fn over(blackouts: &[Aftermath], way: usize) -> Self {
        let (mut moving, mut caught_up, mut frozen) = (Vec::new(), Vec::new(), 0);
        for Aftermath { ended, ways, .. } in blackouts {
            for updates in &ways[way] {
                let moves = || updates.iter().filter(|it| it.is_a_move && it.shown > *ended);
                match moves().next().zip(moves().find(|it| it.recorded > *ended)) {
                    Some((first, fresh)) => {
                        moving.push(as_ms(first.shown - *ended));
                        caught_up.push(as_ms(fresh.shown - *ended));
                    }
                    None => frozen += 1,
                }
            }
        }
        Self { moving: Spread::of(moving), caught_up: Spread::of(caught_up), frozen }
    }
}
