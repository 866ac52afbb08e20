//! Proof that the referee's rules can fail. Each test plants a fault between the protocol and its
//! driver, in a whole run that holds without it.

use std::sync::Mutex;
use std::time::Duration;

use super::{brings, entries_in};
use crate::proto::wire::{Enclosure, Entry, Name, Packet, Patch, Proposals, Report, Stamp, Stance};
use crate::sim::referee::LASTING_BOOK;
use crate::sim::tampering::{At, Tampering};
use crate::sim::{Micros, SECOND, Scenario};
use crate::{Departure, Event, Message, Overturned, PlayerId, Pose, Round, cbor};

/// By then all have met, and the last player has yet to crash.
const MET: Micros = 6 * SECOND;
/// The scenario's last seconds begin about then, and have ended by the next.
const RESTING: Micros = 30 * SECOND;
const OVER: Micros = 60 * SECOND;

fn violations(tampering: Tampering) -> Vec<String> {
    let scenario = Scenario::new(1).peers(5).seconds(10).crash(4, Duration::from_secs(5));
    scenario.with_walkers().tampered(tampering).play_walkers(|_| {}).violations
}

#[track_caller]
fn assert_caught(tampering: Tampering, rule: u8, words: &str) {
    let (violations, rule) = (violations(tampering), format!("rule {rule},"));
    let is_expected = |text: &String| text.starts_with(&rule) && text.contains(words);
    assert!(violations.iter().any(is_expected), "{violations:#?}");
}

fn packets(change: fn(At, usize, &mut Packet) -> bool) -> Tampering {
    Tampering { packet: Some(change), ..Tampering::default() }
}

fn events(change: fn(At, &mut Vec<Event>)) -> Tampering {
    Tampering { events: change, ..Tampering::default() }
}

fn repeat(events: &mut Vec<Event>, is_chosen: fn(&Event) -> bool) {
    let copies = |event: Event| vec![event.clone(); 1 + usize::from(is_chosen(&event))];
    *events = events.drain(..).flat_map(copies).collect();
}

#[test]
fn with_nothing_planted_the_run_holds() {
    assert_eq!(violations(packets(|_, _, _| true)), [""; 0]);
}

#[test]
fn rule_1_catches_a_player_that_is_shut_off_from_the_room() {
    assert_caught(packets(|at, _, _| at.host != 0 || at.now < MET), 1, "lists 1 of 4");
    assert_caught(packets(|at, _, _| at.host != 0), 1, "never all met");
}

#[test]
fn rule_2_catches_a_dead_player_that_is_never_timed_out() {
    let stops_timers = |at: At| at.host == 0 && at.now > MET;
    let never_told = packets(|_, _, packet| !matches!(packet, Packet::Reap(_)));
    assert_caught(Tampering { stops_timers, ..never_told }, 2, "still lists");
}

#[test]
fn rule_3_catches_the_drop_of_a_player_in_reach() {
    assert_caught(packets(|at, from, _| from != 1 || at.now < MET), 3, "running and in reach");
}

#[test]
fn rule_3_catches_an_honest_player_being_shut_out() {
    let blames = events(|_, events| {
        for event in events {
            if let Event::Left { reason, .. } = event {
                *reason = Departure::Misbehaved;
            }
        }
    });
    assert_caught(blames, 3, "out");
}

#[test]
fn rule_3_catches_a_rejoin_with_no_cause() {
    // To the protocol, a clock that leaps by over a minute is a long freeze.
    let clock_error = |at: At| if at.host == 0 && at.now > 20 * SECOND { 70_000_000 } else { 0 };
    assert_caught(Tampering { clock_error, ..Tampering::default() }, 3, "nobody had lost it");
}

#[test]
fn rule_4_catches_a_release_that_is_missing_or_repeated() {
    let silent = events(|_, events| events.retain(|event| !matches!(event, Event::Released(..))));
    assert_caught(silent, 4, "held it");
    let twice = events(|_, events| repeat(events, |event| matches!(event, Event::Released(..))));
    assert_caught(twice, 4, "did not hold it");
}

#[test]
fn rule_4_catches_players_that_disagree_on_a_holder() {
    let hides_claims = packets(|at, _, packet| {
        if let (0, Some(entries)) = (at.host, entries_in(packet)) {
            entries.retain(|entry| !matches!(entry, Entry::Claim(_)));
        }
        true
    });
    assert_caught(hides_claims, 4, "disagree");
}

#[test]
fn rule_5_catches_a_position_that_was_never_recorded() {
    let moves = packets(|at, _, packet| {
        if let (0, Packet::Buffer(buffer)) = (at.host, packet) {
            buffer.frames.iter_mut().for_each(|frame| frame.pose = Pose::at(-1, -1));
        }
        true
    });
    assert_caught(moves, 5, "is not its frame");
}

#[test]
fn rule_5_catches_a_player_that_is_heard_but_no_longer_shown() {
    let empties = packets(|at, from, packet| {
        if let (0, 1, MET.., Packet::Buffer(buffer) | Packet::Frames(buffer)) =
            (at.host, from, at.now, packet)
        {
            buffer.frames.clear();
        }
        true
    });
    assert_caught(empties, 5, "recent frames of 2 of 3");
}

#[test]
fn rule_6_catches_a_table_that_keeps_growing() {
    let no_acks = packets(|_, _, packet| !matches!(packet, Packet::Ack(_)));
    assert_caught(no_acks, 6, "unacknowledged messages");
}

#[test]
fn rule_6_catches_a_player_that_is_never_forgotten() {
    let stops_timers = |at: At| at.now > OVER;
    assert_caught(Tampering { stops_timers, ..Tampering::default() }, 6, "tombstones");
}

#[test]
fn rule_7_catches_a_clock_that_goes_back() {
    // Several times, since a step that comes just as the clock is being steered is made good.
    let clock_error = |at: At| match at.host {
        0 => -90_000 * (at.now.saturating_sub(MET) / 230_000).min(3) as i64,
        _ => 0,
    };
    assert_caught(Tampering { clock_error, ..Tampering::default() }, 7, "went back");
}

#[test]
fn rule_7_catches_clocks_that_end_apart() {
    let misleads = packets(|at, _, packet| {
        if let (0, RESTING.., Packet::Pong(pong)) = (at.host, at.now, packet) {
            pong.time = pong.time + Duration::from_millis(500);
        }
        true
    });
    assert_caught(misleads, 7, "differ");
}

#[test]
fn rule_8_catches_facts_that_do_not_reach_a_player() {
    let swallows =
        packets(|at, _, packet| at.host != 0 || !brings(packet, |it| matches!(it, Entry::Fact(_))));
    assert_caught(swallows, 8, "different facts");
    assert_caught(swallows, 8, "lacks the fact");
}

#[test]
fn rule_8_catches_a_fact_that_is_lost_after_it_was_stated() {
    let closes = packets(|_, _, packet| {
        for entry in entries_in(packet).into_iter().flatten() {
            if let Entry::Closed(closed) = entry {
                closed.0 = LASTING_BOOK.into();
            }
        }
        true
    });
    assert_caught(closes, 8, "lacks the fact");
}

#[test]
fn rule_8_does_not_hold_for_want_of_any_fact() {
    // Every fact that the walkers state is reported as lost, so the referee has none to look for.
    let overturns = events(|at, events| {
        let lost = |what| Overturned::Fact {
            book: LASTING_BOOK.into(),
            round: Round::default(),
            key: format!("{}/{what}", at.host).into(),
            author: PlayerId::from_bytes([0; 32]),
        };
        events.extend(["first", "last"].map(lost).map(Event::Overturned));
    });
    assert_caught(overturns, 8, "no fact");
}

#[test]
fn rule_9_catches_a_message_that_is_lost_or_repeated() {
    let loses = events(|at, events| {
        events.retain(|event| at.host != 0 || !matches!(event, Event::Message(_)));
    });
    assert_caught(loses, 9, "never read");
    let twice = events(|_, events| repeat(events, |event| matches!(event, Event::Message(_))));
    assert_caught(twice, 9, "after message");
}

#[test]
fn rule_9_catches_a_message_that_is_given_up_when_its_player_is_dropped() {
    // Each number that a player can have sent by then.
    let gives_up = events(|at, events| {
        let Some(&Event::Left { id: to, .. }) =
            events.iter().find(|it| matches!(it, Event::Left { .. }))
        else {
            return;
        };
        events.extend((0..100_u64).map(|number| {
            let body = cbor::encode(&(at.host, number), "a count", usize::MAX).unwrap();
            Event::Undelivered { to, message: Message { from: to, kind: "count".into(), body } }
        }));
    });
    assert_caught(gives_up, 9, "too soon");
}

#[test]
fn rule_10_catches_a_player_that_does_not_hear_of_takes() {
    let swallows = packets(|at, _, packet| {
        at.host != 0 || !brings(packet, |it| matches!(it, Entry::Object(_)))
    });
    assert_caught(swallows, 10, "other objects");
}

#[test]
fn rule_10_catches_an_item_that_two_pick_up_with_neither_told_or_with_both() {
    let unseen = packets(|at, _, packet| {
        at.now > RESTING - 5 * SECOND || !brings(packet, |it| matches!(it, Entry::Despawn(_)))
    });
    assert_eq!(violations(unseen), [""; 0]);
    let events = |_, events: &mut Vec<Event>| {
        events.retain(|it| !matches!(it, Event::Overturned(Overturned::Object { .. })))
    };
    assert_caught(Tampering { events, ..unseen }, 10, "picked up by two");
    // Whoever hears that it has lost an item is not the only one to hear it.
    static LOSSES: Mutex<Vec<Event>> = Mutex::new(Vec::new());
    let events = |_, events: &mut Vec<Event>| {
        let mut losses = LOSSES.lock().unwrap();
        losses.extend(
            events
                .iter()
                .filter(|it| matches!(it, Event::Overturned(Overturned::Object { .. })))
                .cloned(),
        );
        events.extend(losses.iter().cloned());
    };
    assert_caught(Tampering { events, ..unseen }, 10, "denied to all");
}

#[test]
fn rule_11_catches_edits_that_do_not_reach_a_player() {
    let swallows =
        packets(|at, _, packet| at.host != 0 || !brings(packet, |it| matches!(it, Entry::Edit(_))));
    assert_caught(swallows, 11, "another map");
    assert_caught(swallows, 11, "lacks the latest edit");
}

#[test]
fn rule_11_catches_an_earlier_edit_that_all_agree_on() {
    // Nobody sees the others' edits, and at first every clock is a day ahead.
    let unseen = packets(|at, _, packet| {
        at.now > RESTING - 5 * SECOND || !brings(packet, |it| matches!(it, Entry::Edit(_)))
    });
    let wall_clock_error = |at: At| if at.now < 2 * MET { 86_400_000 } else { 0 };
    let violations = violations(Tampering { wall_clock_error, ..unseen });
    assert!(
        !violations.is_empty() && violations.iter().all(|it| it.contains("lacks the latest edit")),
        "{violations:#?}"
    );
}

#[test]
fn rule_12_catches_a_blob_that_never_comes() {
    assert_caught(
        packets(|_, _, packet| !matches!(packet, Packet::BlobChunk(_))),
        12,
        "lacks a blob",
    );
}

/// The report in a packet, if it is about a log or if it is about a match.
fn report_in(packet: &mut Packet, is_of_log: bool) -> Option<&mut Report> {
    let Packet::Report(report) = packet else { return None };
    Some(&mut **report).filter(|report| matches!(report.0, Name::Log(_)) == is_of_log)
}

/// Has each player believe that all the others have left, from some time on.
fn isolate(at: At, packet: &mut Packet) -> bool {
    if let Some(Report(_, status, enclosure)) =
        report_in(packet, false).filter(|_| at.now > 2 * MET)
        && let Some(vote) = status.vote().copied()
    {
        (status.2, *enclosure) = (Stance::Left(Some((vote.standing.0, Stamp::default()))), None);
    }
    true
}

#[test]
fn rule_13_catches_a_log_that_is_stuck_or_differs() {
    let silences = packets(|_, _, packet| {
        !matches!(report_in(packet, true), Some(Report(_, _, Some(Enclosure::Proposals(_)))))
    });
    assert_caught(silences, 13, "stuck");
    // One player is given the first turn with a damaged signature, and so skips it.
    let damages = packets(|at, _, packet| {
        if let Some(Report(_, _, Some(Enclosure::Page(page)))) = report_in(packet, true)
            && let Some(mut patch) = cbor::decode::<Patch>(&page.bytes)
            && at.host == 2
            && patch.lengths[0] == 0
            && patch.lengths[1] > 0
        {
            *patch.block.last_mut().unwrap() ^= 1;
            page.bytes.clear();
            cbor::append(&mut page.bytes, &patch);
        }
        true
    });
    assert_caught(damages, 13, "rewritten");
}

#[test]
fn rule_14_catches_a_match_that_goes_on_in_two_ways() {
    let scenario = Scenario::new(1).peers(4).seconds(20).loss(0.01);
    let violations = scenario
        .with_walkers()
        .tampered(packets(|at, _, packet| isolate(at, packet)))
        .play_walkers(|_| {})
        .violations;
    assert!(violations.iter().any(|it| it.contains("in two ways")), "{violations:#?}");
    let apart =
        packets(|at, from, packet| at.host != 0 && from != 0 || report_in(packet, false).is_none());
    assert_caught(apart, 14, "another match");
}

fn proposals_in(packet: &mut Packet) -> Option<&mut Proposals> {
    match report_in(packet, false)? {
        Report(_, _, Some(Enclosure::Proposals(proposals))) => Some(proposals),
        _ => None,
    }
}

#[test]
fn rule_14_catches_an_action_that_is_stuck_repeated_or_made_up() {
    assert_caught(packets(|_, _, packet| proposals_in(packet).is_none()), 14, "stuck");
    let repeats = packets(|at, _, packet| {
        proposals_in(packet).into_iter().for_each(|it| it.author.0 ^= at.now);
        true
    });
    assert_caught(repeats, 14, "twice");
    let invents = packets(|_, _, packet| {
        for body in proposals_in(packet).into_iter().flat_map(|it| &mut it.bodies) {
            *body.last_mut().unwrap() = 9;
        }
        true
    });
    assert_caught(invents, 14, "nobody made");
}

#[test]
fn rule_14_catches_an_action_that_is_lost_in_silence() {
    let skips = packets(|_, _, packet| {
        if let Some(it) = proposals_in(packet).filter(|it| it.first == 1) {
            it.bodies.remove(0);
            (it.oldest, it.first) = (2, 2);
        }
        true
    });
    assert_caught(skips, 14, "lost an action");
}

#[test]
fn rule_14_catches_a_match_that_is_replaced_in_silence() {
    let apart = packets(|at, _, packet| at.now > 3 * MET || report_in(packet, false).is_none());
    assert_eq!(violations(apart), [""; 0]);
    let events = |_, events: &mut Vec<Event>| {
        events.retain(|it| !matches!(it, Event::Overturned(Overturned::Match { .. })))
    };
    assert_caught(Tampering { events, ..apart }, 14, "lost something final");
}
