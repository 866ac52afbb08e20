//! Hosted rooms: who is an organiser, what its orders do, and the door.

use std::time::Duration;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::{Party, Sim};
use crate::find::charter::Founding;
use crate::proto::Source;
use crate::proto::wire::{OrderRecord, Packet};
use crate::{Config, Door, Identity, Invite, LinkConditions, Notice, PlayerId, Refused};

const HOST: usize = 0;

fn founding(seed: u8) -> Founding {
    Founding::of(Identity::from_seed([seed; 32]), [seed; 32])
}

fn host() -> Config {
    Config::new("test").organisers().host_with(founding(1))
}

fn guest(code: &Invite) -> Config {
    Config::new("test").organisers().invite(code)
}

impl Party {
    fn hosted(count: usize) -> Self {
        Self::hosted_on(Sim::new(1), count)
    }

    fn hosted_on(sim: Sim, count: usize) -> Self {
        let mut party = Self { sim, players: Vec::new() };
        party.add_stranger(host());
        (1..count).for_each(|_| _ = party.add_guest(HOST));
        party.until("all see all", |party| party.all_count(count) && party.all_know(&[HOST]));
        party
    }

    /// With the code as this player has it.
    fn add_guest(&mut self, of: usize) -> usize {
        self.add_stranger(guest(&self.code(of)))
    }

    fn code(&self, player: usize) -> Invite {
        self.players[player].room.code().unwrap()
    }

    fn all_know(&self, organisers: &[usize]) -> bool {
        let ids = Vec::from_iter(organisers.iter().map(|&it| self.id(it)));
        self.running().all(|guest| guest.room.organisers().all() == ids)
    }

    fn all_hold(&self, key: &str, value: u32) -> bool {
        self.running().all(|guest| guest.room.organisers().get(key) == Some(value))
    }

    fn heads(&self, player: usize) -> usize {
        self.players[player].room.roster().len()
    }

    /// A crash, and a new run under the same key and with the code that it had.
    fn reload(&mut self, player: usize, keeps_orders: bool) {
        let (code, save) = (self.code(player), self.room(player).organisers().save().unwrap());
        self.sim.crash(self.id(player));
        self.add(self.players[player].identity.clone(), guest(&code));
        self.players.swap_remove(player);
        assert!(!keeps_orders || self.room(player).organisers().restore(&save));
    }
}

#[test]
fn only_an_organiser_gives_orders_and_they_outlast_it() {
    let mut party = Party::hosted(3);
    let [host, second, third] = [0, 1, 2].map(|it| party.id(it));
    let guest = party.players[1].room.organisers();
    let tries = [guest.name(second), guest.remove(third), guest.set_door(Door::Locked)];
    assert_eq!(tries, [(); 3].map(|()| Err(Refused::NotOrganiser)));
    assert_eq!(guest.set("topic", &1), Err(Refused::NotOrganiser));

    party.room(HOST).organisers().name(second).unwrap();
    party.until("all know", |party| party.all_know(&[0, 1]));
    assert_eq!(party.room(1).organisers().remove(host), Err(Refused::IsOrganiser(host)));
    party.room(1).organisers().dismiss(host).unwrap();
    party.room(1).organisers().set("topic", &2).unwrap();
    party.until("all hold it", |party| party.all_hold("topic", 2) && party.all_know(&[0, 1]));

    party.room(HOST).organisers().dismiss(second).unwrap();
    party.until("it is dismissed", |party| party.all_know(&[0]));
    [host, second].into_iter().for_each(|id| party.sim.crash(id));
    party.add_guest(2);
    party.until("a latecomer holds it", |party| party.all_hold("topic", 2) && party.all_know(&[0]));
}

#[test]
fn a_group_that_formed_apart_has_no_organiser_until_it_meets_the_host() {
    let mut party = Party::hosted(1);
    let apart = [(); 3].map(|()| party.add_guest(HOST));
    party.split(&[HOST], &apart);
    party.pass(20.0);
    assert!(apart.iter().all(|&it| party.room(it).organisers().all().is_empty()));
    assert_eq!(party.heads(apart[0]), 3);
    party.sim.heal();
    party.until("all know the host", |party| party.all_know(&[HOST]) && party.all_count(4));
}

#[test]
fn forged_charters_and_orders_change_nothing() {
    let mut party = Party::hosted(2);
    party.sim.0.tampering.packet = Some(|_, from, packet| {
        match packet {
            Packet::Record(record) if from == 1 => match &mut **record {
                OrderRecord::Charter(charter) => {
                    charter.founder = Identity::from_seed([201; 32]).id();
                }
                OrderRecord::Orders(signed) => {
                    signed.orders.stamp += 1;
                    signed.orders.door = Some((signed.orders.stamp, Door::Locked, true));
                }
                _ => {}
            },
            _ => {}
        }
        true
    });
    let late = party.add_guest(HOST);
    party.split(&[HOST], &[late]);
    party.room(HOST).organisers().set("topic", &1).unwrap();
    party.pass(15.0);
    assert!(party.room(late).stats().dropped > 0);
    party.sim.heal();
    party.until("the truth arrives", |party| party.all_hold("topic", 1) && party.all_know(&[0]));
    assert!(party.running().all(|guest| guest.room.organisers().door() == Door::Open));
}

#[test]
fn a_removed_player_is_out_under_any_key_and_the_host_stays_one_after_a_reload() {
    let mut party = Party::hosted(4);
    let (old, pest) = (party.code(HOST), party.id(3));
    party.room(HOST).organisers().remove(pest).unwrap();
    party.pass(5.0);
    assert!(party.room(3).organisers().has_removed(pest));
    let new = party.code(HOST);
    assert!(new != old && party.code(1) == new && party.code(2) == new && party.code(3) == old);

    party.sim.crash(pest);
    let again = party.add_stranger(guest(&old));
    let friend = party.add_stranger(guest(&new));
    party.reload(HOST, false);
    party.pass(15.0);
    assert_eq!([HOST, 1, friend, again].map(|it| party.heads(it)), [4, 4, 4, 1]);
    party.players[HOST].room.organisers().remove(party.id(2)).unwrap();
    party.pass(5.0);
    assert!(party.code(friend) != new && party.code(friend) == party.code(HOST));
}

#[test]
fn a_saved_room_reopens_with_its_organiser_and_orders_which_no_other_key_can_read() {
    let mut party = Party::hosted(3);
    party.room(HOST).organisers().set("topic", &7).unwrap();
    party.players[HOST].room.organisers().remove(party.id(2)).unwrap();
    party.pass(5.0);
    let save = party.room(HOST).organisers().save().unwrap();
    assert!(!party.room(1).organisers().restore(&save));
    assert!(!party.room(HOST).organisers().restore(&save[..save.len() - 1]));
    (1..3).for_each(|it| party.sim.crash(party.id(it)));
    party.reload(HOST, true);
    party.add_guest(HOST);
    party.until("it is as before", |party| party.all_know(&[HOST]) && party.all_hold("topic", 7));
}

#[test]
fn a_locked_room_lets_in_only_those_who_were_there_even_with_no_organiser() {
    let mut party = Party::hosted(3);
    party.room(HOST).organisers().set_door(Door::Locked).unwrap();
    party.pass(1.0);
    let late = party.add_guest(HOST);
    party.reload(1, false);
    party.pass(10.0);
    assert_eq!([HOST, 1, 2, late].map(|it| party.heads(it)), [3, 3, 3, 1]);
    assert_eq!(party.room(late).notices(), [Notice::Locked]);

    party.sim.pause(party.id(HOST), Duration::from_secs(15));
    party.pass(14.0);
    assert_eq!([1, late].map(|it| party.heads(it)), [2, 1]);
    party.pass(5.0);
    party.room(HOST).organisers().set_door(Door::Open).unwrap();
    party.until("it is in", |party| party.all_count(4));
}

#[test]
fn one_who_knocks_is_seen_by_name_and_let_in_only_by_an_organiser() {
    let mut party = Party::hosted(2);
    party.room(HOST).organisers().set_door(Door::Knock).unwrap();
    party.pass(1.0);
    let late = party.add_stranger(guest(&party.code(HOST)).name("Wren"));
    let id = party.id(late);
    party.pass(30.0);
    let knocks = party.room(HOST).organisers().knocks();
    assert_eq!(Vec::from_iter(knocks.iter().map(|it| (it.id, &*it.name))), [(id, "Wren")]);
    assert_eq!(party.room(1).organisers().let_in(&[id]), Err(Refused::NotOrganiser));
    assert_eq!((party.heads(1), party.room(late).notices()), (2, vec![Notice::Knocking]));
    party.room(HOST).organisers().let_in(&[id]).unwrap();
    assert!(party.until("it is in", |party| party.all_count(3)) < 2.0);
}

#[test]
fn after_a_hundred_wrong_guesses_newcomers_knock_and_any_member_answers() {
    let mut party = Party::hosted(2);
    party.sim.crash(party.id(HOST));
    let wrong = Config::new("test").room(party.code(1).room()).secret("a guess");
    for guess in 0..100 {
        assert_eq!(party.room(1).organisers().door(), Door::Open, "{guess}");
        let guesser = party.sim.join::<()>(wrong.clone());
        party.pass(1.0);
        party.sim.crash(guesser.me());
    }
    party.pass(16.0);
    assert_eq!(party.room(1).organisers().door(), Door::Knock);
    let late = party.add_guest(1);
    party.until("it knocks", |party| party.players[1].room.organisers().knocks().len() == 1);
    assert_eq!(party.heads(late), 1);
    let id = party.id(late);
    party.room(1).organisers().let_in(&[id]).unwrap();
    party.until("it is in", |party| party.all_count(2));
}

/// Orders are given among reloads, pauses, splits and loss. What must hold at the end is worked out from what was
/// ordered, and not from what anyone holds.
fn chaos(seed: u64) {
    const PLAYERS: usize = 7;
    let (mut rng, mut party) =
        (StdRng::seed_from_u64(seed), Party::hosted_on(Sim::new(seed), PLAYERS));
    let delay = Duration::from_millis(rng.random_range(5..120));
    let line = LinkConditions::default().delay(delay).jitter(delay / 3);
    party.sim.set_all_links(line.loss(rng.random_range(0.0..0.05)));
    let (everyone, pest) = (Vec::from_iter(0..PLAYERS), PLAYERS - 1);
    let (mut organisers, mut ordered) = (vec![party.id(HOST)], Vec::new());
    for step in 0..25_u32 {
        let who = *everyone[..pest].choose(&mut rng).unwrap();
        let whom = party.id(rng.random_range(0..pest));
        let (is_running, may) =
            (party.sim.is_running(party.id(who)), organisers.contains(&party.id(who)));
        match rng.random_range(0..8) {
            0 if is_running => party.reload(who, true),
            1 => party.sim.pause(party.id(who), Duration::from_secs(rng.random_range(1..8))),
            2 => {
                let (these, those) = everyone.split_at(rng.random_range(1..PLAYERS));
                party.split(these, those);
            }
            3 => party.sim.heal(),
            4 | 5 if is_running && party.room(who).organisers().name(whom).is_ok() => {
                assert!(may, "seed {seed}: a guest named an organiser");
                organisers.push(whom);
            }
            _ if is_running
                && party.room(who).organisers().set(&step.to_string(), &step).is_ok() =>
            {
                assert!(may, "seed {seed}: a guest gave an order");
                ordered.push(step);
            }
            _ => {}
        }
        party.pass(rng.random_range(0.1..3.0));
        for guest in &party.players {
            let is_named = |id: &PlayerId| organisers.contains(id);
            assert!(guest.room.organisers().all().iter().all(is_named), "seed {seed}");
        }
    }
    party.sim.heal();
    party.pass(8.0);
    let is_settled = |party: &Party| {
        let knows_all = |guest: &super::Guest| {
            organisers.iter().all(|id| guest.room.organisers().contains(*id))
        };
        party.running().all(knows_all)
            && ordered.iter().all(|step| party.all_hold(&step.to_string(), *step))
            && party.all_count(PLAYERS)
    };
    party.until(&format!("seed {seed} settles"), is_settled);

    // Whoever removes the pest is gone before it can change the secret.
    let (old, pest_id) = (party.code(HOST), party.id(pest));
    party.room(HOST).organisers().remove(pest_id).unwrap();
    party.pass(1.0);
    party.reload(HOST, true);
    // The simulator's discovery names only the oldest player, who may be the pest. A real LAN tells everyone.
    party.pass(5.0);
    let host = party.sim.0.host_of(party.id(HOST)).unwrap();
    party.sim.0.announce(host, Source::Discovery);
    party.until(&format!("seed {seed} is rid of the pest"), |party| {
        (0..pest).all(|it| party.code(it) == party.code(HOST) && party.heads(it) == pest)
            && party.code(HOST) != old
    });
    assert!(party.code(pest) == old, "seed {seed}: the pest has the new code");
}

#[test]
fn an_organiser_who_reloads_and_is_slow_to_find_the_room_takes_it_to_the_new_secret() {
    let mut party = Party::hosted(3);
    let (old, pest) = (party.code(HOST), party.id(2));
    party.room(HOST).organisers().remove(pest).unwrap();
    party.pass(1.0);
    party.reload(HOST, true);
    party.split(&[HOST], &[1, 2]);
    party.pass(15.0);
    party.sim.heal();
    party.until("both have the new code", |party| {
        party.code(1) != old && party.code(1) == party.code(HOST) && party.heads(1) == 2
    });
    assert!(party.code(2) == old);
}

#[test]
fn under_chaos_every_order_reaches_everyone_and_no_guest_becomes_an_organiser() {
    let seeds = std::env::var("HOBNOB_SEEDS").map_or(12, |count| count.parse().unwrap());
    (0..seeds).for_each(chaos);
}
