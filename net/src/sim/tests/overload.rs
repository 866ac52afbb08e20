//! A thin uplink and a shortage of CPU. Each slows a room down, and neither breaks it.

use super::Party;
use crate::proto::Source;
use crate::sim::network::{Conditions, Resources, Shortage};
use crate::sim::world::World;
use crate::sim::{SECOND, Sim};
use crate::{Config, Event, Identity, LinkConditions, Notice, TICK, TICKS_PER_SECOND};

impl Party {
    /// How many ticks late the others show a player, at each tick of so many seconds, in order.
    fn lags_of(&mut self, player: usize, seconds: u32) -> Vec<i32> {
        let mut lags = Vec::new();
        for _ in 0..seconds * TICKS_PER_SECOND {
            self.tick();
            let others = (0..self.players.len()).filter(|it| self.sim.is_running(self.id(*it)));
            lags.extend(others.filter_map(|observer| self.lag(observer, player)));
        }
        lags.sort_unstable();
        lags
    }

    fn kbit_offered_by(&mut self, player: usize, seconds: u32) -> u64 {
        let before = self.sim.0.wires().uploaded(player);
        self.pass(seconds as f32);
        (self.sim.0.wires().uploaded(player) - before) * 8 / 1000 / u64::from(seconds)
    }

    fn has_lost_nobody(&self) -> bool {
        (0..self.players.len()).all(|player| self.departures(player).is_empty())
    }

    fn is_told_of_a_slow_line(&self, player: usize) -> bool {
        !self.notices_of(player).is_empty()
    }

    fn notices_of(&self, player: usize) -> Vec<Notice> {
        let notice = |event: &Event| if let Event::Notice(it) = event { Some(*it) } else { None };
        self.players[player].events.iter().filter_map(notice).collect()
    }
}

fn percentile(lags: &[i32], percent: usize) -> i32 {
    lags[lags.len() * percent / 100]
}

#[test]
fn a_player_with_256_kbit_up_meets_a_room_of_25_and_is_shown_in_time() {
    // At a user's word all dial at once.
    for announcement in [None, Some(Source::Discovery), Some(Source::User)] {
        let mut party = Party::of(24);
        party.pass(2.0);
        let newcomer = party.add_stranger(Config::new("test"));
        party.sim.set_uplink_kbit(party.id(newcomer), Some(256));
        party.tick();
        announcement.into_iter().for_each(|source| party.sim.0.announce(newcomer, source));
        let meeting = party.until("all have met", |party| party.all_count(25));
        let late = percentile(&party.lags_of(newcomer, 20), 95);
        assert!(meeting < 10.0 && late <= 12, "{announcement:?}: {meeting} s, {late} ticks");
        assert!(party.has_lost_nobody() && !party.is_told_of_a_slow_line(newcomer));
    }
}

#[test]
fn a_line_that_is_too_thin_is_not_overfilled_and_only_its_own_player_is_told() {
    for (players, kbit, most_ticks) in [(8, 96, 6), (25, 128, 24)] {
        let mut party = Party::of(players);
        party.sim.set_uplink_kbit(party.id(0), Some(kbit));
        party.pass(10.0);
        let offered = party.kbit_offered_by(0, 30);
        let late = percentile(&party.lags_of(0, 30), 50);
        assert!(
            offered <= kbit.into() && late <= most_ticks,
            "{players}: {offered} kbit/s, {late} ticks"
        );
        let told: Vec<_> =
            (0..players.into()).filter(|it| party.is_told_of_a_slow_line(*it)).collect();
        assert!(party.has_lost_nobody() && told == [0], "{players}: {told:?}");
        assert_eq!(party.notices_of(0), [Notice::SlowConnection]);

        party.sim.set_uplink_kbit(party.id(0), None);
        party.pass(35.0);
        assert_eq!(party.room(0).stats().upload_limit, None);
    }
}

#[test]
fn a_queue_on_the_downlink_is_called_a_slow_download() {
    let mut party = Party::of(5);
    party.pass(10.0);
    for other in 1..5 {
        let queued = LinkConditions::default().delay(TICK * 20);
        party.sim.set_link(party.id(other), party.id(0), queued);
    }
    party.pass(30.0);
    assert_eq!(party.notices_of(0), [Notice::SlowDownload]);
    assert!((1..5).all(|player| !party.is_told_of_a_slow_line(player)));
}

#[test]
fn a_player_whose_only_friend_has_a_thin_downlink_is_not_told_that_its_upload_is_slow() {
    let mut party = Party::of(2);
    let friend = party.id(1);
    party.sim.set_link(party.id(0), friend, LinkConditions::default().rate_kbit(256));
    for _ in 0..40 * TICKS_PER_SECOND {
        let _too_fast = party.room(0).send(friend, "bulk", &"x".repeat(4000));
        party.tick();
    }
    assert_eq!(party.notices_of(0), [Notice::SlowLink]);
}

#[test]
fn a_longer_route_jitter_and_loss_are_not_taken_for_a_thin_line() {
    let far = LinkConditions::default().delay(TICK * 6);
    for poor in [far, far.jitter(TICK * 3), far.loss(0.2)] {
        let mut party = Party::of(8);
        party.sim.set_all_links(poor);
        party.pass(20.0);
        let is_limited =
            |player: &usize| party.players[*player].room.stats().upload_limit.is_some();
        assert_eq!((0..8).filter(is_limited).count(), 0, "{poor:?}");
        assert!((0..8).all(|player| !party.is_told_of_a_slow_line(player)), "{poor:?}");
    }
}

#[test]
fn loss_on_relayed_links_is_not_taken_for_a_thin_line() {
    let mut party = Party::empty();
    let (paths, link) =
        (&mut party.sim.0.wires_mut().paths, LinkConditions::default().delay(TICK * 3).loss(0.14));
    paths.set_all(Conditions { link, relayed: 1.0, ..paths.conditions() });
    (0..8).for_each(|_| _ = party.add_stranger(Config::new("test")));
    let mut limited = 0;
    for _ in 0..120 {
        party.pass(1.0);
        limited += party.players.iter().filter(|it| it.room.stats().upload_limit.is_some()).count();
    }
    assert_eq!(limited, 0);
}

#[test]
fn redialling_four_crashed_players_takes_a_tenth_of_a_thin_line_at_most() {
    let with_crashes = |crashes: u8| {
        let mut party = Party::of(2 + crashes);
        party.sim.set_uplink_kbit(party.id(0), Some(256));
        (2..party.players.len()).for_each(|visitor| party.sim.crash(party.id(visitor)));
        party.pass(5.0);
        (party.kbit_offered_by(0, 10), percentile(&party.lags_of(0, 10), 95))
    };
    let [(usual, usual_lag), (redialling, lag)] = [0, 4].map(with_crashes);
    assert!((usual + 5..=usual + 25).contains(&redialling), "{usual} {redialling}");
    assert!(lag <= usual_lag + 1, "{usual_lag} {lag}");
}

#[test]
fn bulk_for_one_player_delays_positions_and_chat_for_another_by_two_ticks_at_most() {
    let mut party = Party::of(3);
    party.sim.set_uplink_kbit(party.id(0), Some(1000));
    let (reader, friend, usual) = (party.id(1), party.id(2), party.lag(2, 0).unwrap());
    let (mut lags, mut waits, mut said_at) = (Vec::new(), Vec::new(), 0);
    for tick in 0..40 * TICKS_PER_SECOND {
        let _too_fast = party.room(0).send(reader, "bulk", &"x".repeat(4000));
        if tick % 30 == 0 {
            party.room(0).send(friend, "chat", &"hello").unwrap();
            said_at = tick;
        }
        party.players[2].events.clear();
        party.tick();
        if tick > 7 * TICKS_PER_SECOND {
            lags.push(party.lag(2, 0).unwrap());
            let is_chat = |event: &Event| matches!(event, Event::Message(_));
            waits.extend(party.players[2].events.iter().any(is_chat).then_some(tick - said_at));
        }
    }
    lags.sort_unstable();
    waits.sort_unstable();
    let read = party.players[1].events.len() * 4000 * 8 / 1000 / 40;
    assert!(
        percentile(&lags, 50) <= usual + 2 && waits[waits.len() / 2] <= 2,
        "{} against {usual}, {waits:?}",
        percentile(&lags, 50)
    );
    assert!(read > 700, "{read} kbit/s");
}

/// Spread along a road, so that each has about a sixth of the others near.
fn crowd(players: usize, cores: Option<f64>) -> Party {
    let conditions = Sim::new(1).0.wires().paths.conditions();
    let world = World::new(1, conditions, Resources { cores, uplink_kbit: None });
    let mut party = Party { sim: Sim(world), players: Vec::new() };
    for number in 0..players {
        party.add(Identity::from_seed([number as u8; 32]), Config::new("test").view(560, 350));
        party.players[number].x = (number * 4500 / players) as i32;
    }
    party.until("all have met", |party| party.all_count(players));
    party
}

#[test]
fn a_hundred_players_on_two_cores_meet_and_lose_nobody() {
    assert!(crowd(100, Some(2.0)).has_lost_nobody());
}

#[test]
fn a_crowd_that_is_starved_of_cpu_slows_down_stays_whole_and_mends() {
    let mut party = crowd(40, None);
    party.pass(5.0);
    let neighbours = |party: &Party| (1..40).map(|it| party.lag(it, it - 1).unwrap()).sum::<i32>();
    let (usual, until) = (neighbours(&party), party.sim.0.now() + 20 * SECOND);
    for host in 0..40 {
        party.sim.0.wires_mut().set_shortage(host, Shortage::CpuShare(0.004), until);
    }
    party.pass(20.0);
    assert!(neighbours(&party) > 2 * usual, "{} against {usual}", neighbours(&party));
    let mending = party.until("it mends", |party| neighbours(party) <= usual + 40);
    assert!(party.has_lost_nobody() && mending <= 10.0, "{mending}");
}
