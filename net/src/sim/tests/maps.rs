//! Maps: edits, merging, catching up and saving.

use std::io::ErrorKind;

use data_encoding::HEXLOWER;

use super::Party;
use crate::{Bytes, Config, Refused, SharedMap};

fn place(number: i32) -> [i32; 3] {
    [number % 100, number / 100 % 100, number / 10_000]
}

impl Party {
    fn blocks(&self, player: usize) -> SharedMap<'_, [i32; 3], u8> {
        self.players[player].room.map("blocks").unwrap()
    }

    fn build(&self, player: usize, count: i32) {
        (0..count).for_each(|number| self.blocks(player).set(&place(number), &1).unwrap());
    }

    fn have_one_map(&self) -> bool {
        let saves = Vec::from_iter((0..self.players.len()).map(|it| self.blocks(it).to_bytes()));
        saves.iter().all(|save| *save == saves[0])
    }

    fn bytes_sent(&self) -> u64 {
        self.players.iter().map(|guest| guest.room.stats().bytes_sent).sum()
    }
}

#[test]
fn an_edit_arrives_within_a_round_trip_and_is_reported_once() {
    let mut party = Party::far_apart(3);
    party.until("all have it open", Party::have_one_map);
    party.pass(0.3);
    party.blocks(0).set(&[1, 2, 3], &7).unwrap();
    party.pass(0.1);
    assert_eq!(Vec::from_iter(party.blocks(2).changes()), [([1, 2, 3], Some(7))]);
    party.blocks(2).remove(&[1, 2, 3]).unwrap();
    party.pass(2.0);
    assert_eq!(Vec::from_iter(party.blocks(1).changes()), [([1, 2, 3], None)]);
    assert_eq!((party.blocks(1).changes().count(), party.blocks(0).iter().count()), (0, 0));
}

#[test]
fn a_hundred_thousand_entries_reach_a_newcomer_in_two_simulated_seconds_with_progress() {
    let mut party = Party::far_apart(1);
    party.build(0, 100_000);
    party.add_stranger(Config::new("test"));
    party.blocks(1);
    party.until("they meet", |party| party.all_count(2));
    let (mut dones, mut count) = (Vec::new(), 0);
    for _ in 0..60 {
        party.tick();
        count += party.blocks(1).changes().count();
        dones.extend(party.blocks(1).progress().map(|it| (it.done, it.total)));
    }
    assert_eq!(count, 100_000);
    dones.dedup();
    assert!(dones.len() > 5 && dones.is_sorted() && dones[0].1 == 100_000, "{dones:?}");
    assert_eq!(party.blocks(1).progress(), None);
}

#[test]
fn two_large_copies_that_differ_by_ten_entries_exchange_kilobytes() {
    let bytes_to_merge = |differences: i32| {
        let mut party = Party::far_apart(2);
        party.split(&[0], &[1]);
        (0..2).for_each(|player| party.build(player, 100_000));
        for number in 0..differences {
            party.blocks(number as usize % 2).set(&place(number * 997), &2).unwrap();
        }
        party.pass(0.5);
        let before = party.bytes_sent();
        party.sim.heal();
        party.pass(4.0);
        assert!(party.have_one_map());
        party.bytes_sent() - before
    };
    let extra = bytes_to_merge(10) - bytes_to_merge(0);
    assert!(extra < 32_000, "{extra}");
}

#[test]
fn both_sides_of_a_split_keep_their_edits_and_a_later_edit_beats_both() {
    let mut party = Party::of(4);
    party.split(&[0, 1], &[2, 3]);
    party.pass(8.0);
    for (player, number) in [(0, 0), (2, 1)] {
        party.blocks(player).set(&place(number), &1).unwrap();
        party.blocks(player).set(&place(9), &(10 + player as u8)).unwrap();
    }
    party.sim.heal();
    party.until("they merge", Party::have_one_map);
    assert_eq!(party.blocks(1).iter().count(), 3);
    party.blocks(1).set(&place(9), &0).unwrap();
    party.until("they agree", Party::have_one_map);
    assert_eq!(party.blocks(3).get(&place(9)), Some(0));
}

#[test]
fn a_map_crosses_a_helper_that_does_not_have_it_open() {
    let mut party = Party::of(3);
    party.split(&[0], &[1]);
    party.pass(5.0);
    party.build(0, 5000);
    party.until("it has come", |party| party.blocks(1).iter().count() == 5000);
    assert_eq!(party.departures(1), []);
}

#[test]
fn an_edit_made_just_before_leaving_arrives() {
    let mut party = Party::of(2);
    party.until("both have it open", Party::have_one_map);
    party.pass(0.3);
    party.build(0, 3);
    party.players.remove(0);
    party.pass(0.3);
    assert_eq!(party.blocks(0).iter().count(), 3);
}

#[test]
fn an_old_save_brings_back_nothing_that_was_changed_or_removed_since() {
    let folder = tempfile::tempdir().unwrap();
    let (path, today) = (folder.path().join("worlds/ours"), Party::of(1));
    today.build(0, 3);
    let old = today.blocks(0).to_bytes();
    today.blocks(0).remove(&place(0)).unwrap();
    today.blocks(0).set(&place(1), &0).unwrap();
    today.blocks(0).save(&path).unwrap();

    let mut tomorrow = Party::of(2);
    tomorrow.blocks(0).load(&path).unwrap();
    tomorrow.blocks(1).load_bytes(&old).unwrap();
    tomorrow.until("they merge", Party::have_one_map);
    assert_eq!([0, 1, 2].map(|it| tomorrow.blocks(1).get(&place(it))), [None, Some(0), Some(1)]);
    assert_eq!(std::fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}

/// What users have on disk. A change here needs a new format.
const FORMAT_1: &str = "686f626e6f622d6d617020310a83448301000001410183448300000002f6\
    8c054854812baa858c3fa894305227b7413da5a223b1f3db2b1210958c9d4392";

#[test]
fn a_save_has_its_pinned_bytes() {
    let party = Party::of(2);
    party.build(0, 2);
    party.blocks(0).remove(&place(0)).unwrap();
    assert_eq!(HEXLOWER.encode(&party.blocks(0).to_bytes()), FORMAT_1);
    party.blocks(1).load_bytes(&HEXLOWER.decode(FORMAT_1.as_bytes()).unwrap()).unwrap();
    assert_eq!(Vec::from_iter(party.blocks(1).iter()), [(place(1), 1)]);
}

#[test]
fn a_save_that_is_cut_short_or_changed_loads_nothing() {
    let party = Party::of(2);
    party.build(0, 5);
    let save = party.blocks(0).to_bytes();
    for at in 0..save.len() {
        let mut changed = save.clone();
        changed[at] ^= 1;
        for bad in [&save[..at], &changed] {
            assert_eq!(party.blocks(1).load_bytes(bad).unwrap_err().kind(), ErrorKind::InvalidData);
        }
    }
    assert_eq!(party.blocks(1).iter().count(), 0);
    let newer = party.blocks(1).load_bytes(&[b"hobnob-map 2\n", &[0; 40][..]].concat());
    assert!(newer.unwrap_err().to_string().contains("newer version"));
}

#[test]
fn a_file_that_cannot_be_used_is_named() {
    let (party, folder) = (Party::of(1), tempfile::tempdir().unwrap());
    let missing = party.blocks(0).load(folder.path().join("gone")).unwrap_err();
    assert!(missing.kind() == ErrorKind::NotFound && missing.to_string().contains("gone"));
    std::fs::write(folder.path().join("notes"), "milk").unwrap();
    let error = party.blocks(0).save(folder.path().join("notes/world")).unwrap_err();
    assert!(error.to_string().contains("can't save"));
}

#[test]
fn what_is_over_a_limit_is_refused() {
    let party = Party::of(1);
    let room = &party.players[0].room;
    let map = room.map::<u32, Bytes>("large").unwrap();
    assert!(matches!(map.set(&0, &Bytes(vec![0; 256])), Err(Refused::TooLarge { .. })));
    let fitted = (0..).take_while(|key| map.set(key, &Bytes(vec![0; 250])).is_ok()).count();
    assert!((120_000..130_000).contains(&fitted), "{fitted}");
    let opened = (0..20).filter(|name| room.map::<(), ()>(&name.to_string()).is_ok()).count();
    assert_eq!(opened, 15);
}
