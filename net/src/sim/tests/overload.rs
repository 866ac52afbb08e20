//! Two collapses that real sockets show, and that the protocol has no cure for yet. Each is set
//! beside a room that has enough to go round.

use super::Party;
use crate::sim::Sim;
use crate::sim::network::Resources;
use crate::sim::world::World;
use crate::{Config, Identity, TICKS_PER_SECOND};

/// How a newcomer fares in its first ten seconds in a room of 25.
#[derive(Debug)]
struct Arrival {
    met_in_five_seconds: usize,
    offered_kbit: u64,
    /// The most by which another player shows it late at the end.
    seconds_late: f32,
}

fn arrive_with(uplink_kbit: u32) -> Arrival {
    let mut party = Party::of(24);
    let newcomer = party.add_stranger(Config::new("test"));
    party.sim.set_uplink_kbit(party.id(newcomer), Some(uplink_kbit));
    party.pass(5.0);
    let met_in_five_seconds = party.room(newcomer).roster().len() - 1;
    party.pass(5.0);
    let lag = (0..newcomer).filter_map(|observer| party.lag(observer, newcomer)).max().unwrap();
    Arrival {
        met_in_five_seconds,
        offered_kbit: party.sim.0.wires().uploaded(newcomer) * 8 / 1000 / 10,
        seconds_late: lag as f32 / TICKS_PER_SECOND as f32,
    }
}

#[test]
fn a_player_with_256_kbit_up_collapses_in_a_room_of_25() {
    let [ample, thin] = [2000, 256].map(arrive_with);
    println!("{ample:?}\n{thin:?}");
    assert!(
        ample.met_in_five_seconds == 24 && ample.offered_kbit < 400 && ample.seconds_late < 0.3
    );
    assert!(thin.met_in_five_seconds < 24 && thin.offered_kbit > 600 && thin.seconds_late > 2.0);
}

/// The seconds until all have met, or as an error until one is dropped, if either happens.
fn gather_on_two_cores(players: usize) -> Option<Result<u32, u32>> {
    let conditions = Sim::new(1).0.wires().paths.conditions();
    let world = World::new(1, conditions, Resources { cores: Some(2.0), uplink_kbit: None });
    let mut party = Party { sim: Sim(world), players: Vec::new() };
    for number in 0..players {
        party.add(Identity::from_seed([number as u8; 32]), Config::new("test"));
    }
    (1..=60).find_map(|second| {
        party.pass(1.0);
        let has_broken = (0..players).any(|player| !party.departures(player).is_empty());
        has_broken.then_some(Err(second)).or(party.all_count(players).then_some(Ok(second)))
    })
}

#[test]
fn a_hundred_players_on_two_cores_break_up_where_fifty_meet() {
    let [fifty, hundred] = [50, 100].map(gather_on_two_cores);
    println!("{fifty:?} {hundred:?}");
    // The handshakes of fifty take two cores five seconds.
    assert!(matches!((fifty, hundred), (Some(Ok(5..=20)), Some(Err(_)))));
}
