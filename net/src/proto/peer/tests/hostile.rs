//! What a misbehaving member can try, and how little comes of it. Each test also holds, at every
//! tick, that the honest players keep each other, truly placed, in tables of bounded size.

use std::net::UdpSocket;
use std::time::Duration;

use serde_bytes::ByteBuf;

use super::mutation::EXTREMES;
use super::stage::{Actor, Stage};
use crate::DropReason::{Contradicted, Forged, Malformed, Stale, TooFast, Unexpected, Unreadable};
use crate::driver::Driver;
use crate::proto::context::Context;
use crate::proto::wire::*;
use crate::proto::{Address, Delivery, Output, Topic, limits};
use crate::{
    Channel, Departure, DropReason, Event, Identity, PlayerId, Pose, RoomTime, Round, Tick,
};

fn buffer(tick: u32, pose: Pose) -> Packet {
    let frames = vec![RawFrame { tick: Tick(tick), pose, state: [0xF6].into() }];
    Packet::Buffer(Buffer { frames, ..Buffer::default() })
}

fn message(incarnation: Incarnation, number: u64) -> Packet {
    Packet::Message(ReliableMessage {
        rejoins: 0,
        is_repeat: false,
        incarnation,
        number,
        after: 0,
        kind: "chat".into(),
        body: ByteBuf::from([1]),
    })
}

fn profile_of(actor: &Actor, version: u32, keys: impl Iterator<Item = String>) -> Packet {
    let claim = |key| Entry::Claim(KeyClaim(key, Some(Default::default())).into());
    let profile = Profile { version, ..actor.driver.peer().profile.get().clone() };
    Packet::Profile(Box::new(WholeProfile(profile, Entries(keys.map(claim).collect()))))
}

fn messages(actor: &Actor) -> usize {
    actor.events.iter().filter(|event| matches!(event, Event::Message(_))).count()
}

#[test]
fn nobody_can_speak_as_another_player() {
    let mut stage = Stage::new();
    let victim = stage.honest[0].instance();
    let claim = profile_of(&stage.honest[0], 99, ["door".to_owned()].into_iter());
    for packet in [
        buffer(100_000, Pose::at(-5, -5)),
        Packet::Quit(victim),
        message(victim.incarnation, 1),
        claim,
    ] {
        let forged = Signed { author: victim.id, ..stage.villain.signed(&packet) };
        stage.attack(&Packet::Signed(Box::new(forged)));
    }
    stage.attack(&Packet::Quit(victim));
    stage.until("each forgery is counted", |stage| stage.all_dropped(Forged, 5));
    stage.plays_on();
    assert!(
        stage
            .honest
            .iter()
            .all(|actor| messages(actor) == 0 && actor.room.holder("door").is_none())
    );
}

#[test]
fn floods_of_unreliable_messages_are_cut_down_and_oversized_ones_are_dropped() {
    let mut stage = Stage::new();
    let mut number = 0;
    let mut message = |size| {
        number += 1;
        Packet::Unreliable(UnreliableMessage("aim".into(), vec![0; size].into(), number))
    };
    stage.attack(&message(limits::MAX_UNRELIABLE_MESSAGE + 1));
    stage.until("the excess is counted", |stage| {
        (0..20).for_each(|_| stage.attack(&message(1)));
        stage.all_dropped(TooFast, 100) && stage.all_dropped(Malformed, 1)
    });
    stage.plays_on();
    assert!(
        stage.honest.iter().all(|actor| messages(actor) >= 240 && actor.room.stats().banned == 0)
    );
}

#[test]
fn floods_of_speech_are_cut_down_and_speech_in_anothers_name_is_dropped() {
    let mut stage = Stage::new();
    let speech = |size| Packet::Speech(Speech(0, 0, vec![vec![0; size].into()]));
    stage.attack(&speech(limits::MAX_VOICE_FRAME + 1));
    let forged = Signed { author: stage.honest[0].id(), ..stage.villain.signed(&speech(1)) };
    stage.attack(&Packet::PassOn(PassOn(Vec::new(), Box::new(forged))));
    stage.until("each is counted", |stage| {
        (0..20).for_each(|_| stage.attack(&speech(1)));
        stage.all_dropped(TooFast, 100)
            && stage.all_dropped(Malformed, 1)
            && stage.all_dropped(Forged, 1)
    });
    stage.plays_on();
}

#[test]
fn sending_anothers_buffer_first_does_not_hide_the_real_one() {
    let mut stage = Stage::without_lanes();
    let (before, mut shown) = (stage.honest[1].room.stats(), 0);
    // The honest players' next buffers are easy to foretell, byte for byte.
    stage.until("a hundred real frames are shown", |stage| {
        let peer = stage.honest[0].driver.peer();
        let Packet::Buffer(mut next) = peer.recorder.heartbeat(peer.audience()) else {
            unreachable!()
        };
        drop(peer);
        next.frames
            .iter_mut()
            .for_each(|frame| (frame.tick.0, frame.pose.x) = (frame.tick.0 + 2, frame.pose.x + 2));
        let bytes = Packet::Buffer(next).encode();
        for topic in Channel::all().map(Topic::Channel) {
            let output = Output::Publish(topic, Delivery::Latest, bytes.clone());
            stage.villain.driver.peer().outbox.push(output);
        }
        let victim =
            stage.honest[1].room.players().find(|player| player.id() == stage.honest[0].id());
        shown += victim.unwrap().played().len();
        shown >= 100
    });
    // The copies did arrive, and were taken for the villain's own.
    let stats = stage.honest[1].room.stats();
    let received = stats.buffers_received - before.buffers_received;
    assert!(received > 2 * (stats.frames_shown - before.frames_shown), "{before:?} {stats:?}");
}

#[test]
fn replayed_packets_repeat_no_message_and_raise_no_ghost() {
    let mut stage = Stage::new();
    let gone = &stage.honest[2];
    let (id, incarnation) = (gone.id(), gone.instance().incarnation);
    let packets =
        [profile_of(gone, 99, [].into_iter()), message(incarnation, 1), buffer(0, Pose::at(1, 0))];
    let captured = packets.map(|packet| Packet::Signed(Box::new(gone.signed(&packet))));
    (0..5).for_each(|_| stage.attack(&captured[1]));
    stage.until("the message is read", |stage| messages(&stage.honest[0]) > 0);
    stage.plays_on();
    assert_eq!(messages(&stage.honest[0]), 1);

    stage.honest.pop().unwrap().room.crash();
    stage.until("it is dropped in spite of the replays, which are then counted", |stage| {
        captured.iter().for_each(|packet| stage.attack(packet));
        stage.all_dropped(Stale, 30) && stage.honest.iter().all(|actor| !actor.room.contains(id))
    });
    stage.plays_on();
    assert!(!stage.honest[0].events.iter().any(|event| matches!(event, Event::Joined { .. })));
}

#[test]
fn a_vip_that_reaps_the_living_is_ignored_and_strips_nobody_of_a_claim() {
    let mut stage = Stage::new();
    stage.honest[0].room.claim("door", &()).unwrap();
    stage.until("each false reap is counted", |stage| {
        for actor in &stage.honest {
            stage.attack(&Packet::Reap(actor.instance()));
            stage.attack(&Packet::Ask(Ask { dropped: Some(actor.instance().incarnation) }));
        }
        stage.all_dropped(Contradicted, 300)
    });
    stage.plays_on();
    assert!(
        stage.honest.iter().all(|actor| actor.room.holder("door") == Some(stage.honest[0].id()))
    );
}

#[test]
fn a_vip_that_reaps_nobody_delays_the_drop_only_until_the_timeout() {
    let mut stage = Stage::new();
    let crashed = stage.honest.pop().unwrap();
    let (id, instance) = (crashed.id(), crashed.instance());
    crashed.room.crash();
    stage.until("it is dropped", |stage| {
        let mut guard = stage.villain.driver.peer();
        let peer = &mut *guard;
        peer.roster.hear_directly(&mut peer.cx, instance, crate::Route::Direct);
        stage
            .honest
            .iter()
            .all(|actor| actor.events.iter().any(|event| matches!(event, Event::Left { .. })))
    });
    let timed_out = |event: &Event| matches!(event, Event::Left { id: left, reason: Departure::Timeout, .. } if *left == id);
    assert!(stage.honest.iter().all(|actor| actor.events.iter().any(timed_out)));
}

#[test]
fn a_vip_cannot_jerk_the_clock() {
    let mut stage = Stage::new();
    let (before, began) = (stage.honest[0].room.now(), std::time::Instant::now());
    stage.until("its readings are counted as false", |stage| {
        stage.villain.driver.peer().clock.jerk(Duration::from_secs(3600));
        stage.all_dropped(Contradicted, 3)
    });
    assert!(
        stage
            .honest
            .iter()
            .all(|actor| actor.room.now() - before < began.elapsed() + Duration::from_secs(1))
    );
}

#[test]
fn a_false_snapshot_adds_no_player_and_no_fact_and_closes_no_future_round() {
    let mut stage = Stage::new();
    stage.allowances = vec![("rumours", 8), ("dials", 8 + 3)];
    let round = Round(stage.honest[0].room.now());
    let invented =
        (1..=8).map(|byte| Contact { id: PlayerId::from_bytes([byte; 32]), addresses: Vec::new() });
    let fact = SignedFact {
        book: "kills".into(),
        round,
        key: "bat".into(),
        value: ByteBuf::new(),
        time: RoomTime::default(),
        author: stage.honest[1].id(),
        signature: stage.villain.driver.peer().cx.sign(b"anything"),
        since: RoomTime::default(),
        lan_only: false,
    };
    stage.attack(&Packet::Contacts(invented.collect()));
    let closed = Closed("kills".into(), Round(RoomTime::from_millis(u64::MAX)));
    stage.attack(&Packet::Page(Page {
        of: Subject::Facts,
        history: None,
        world: None,
        number: None,
        entries: Entries(vec![Entry::Closed(closed), Entry::Fact(fact.into())]),
        parts: Vec::new(),
    }));
    stage.until("the forged fact is counted", |stage| stage.all_dropped(Forged, 1));
    stage.honest[0].room.state_fact("kills", round, "bat", &()).unwrap();
    stage.until("the true fact spreads", |stage| {
        stage.honest.iter().all(|actor| !actor.room.facts("kills", round).is_empty())
    });
    for actor in &stage.honest {
        assert_eq!(
            (actor.room.roster().len(), actor.room.facts("kills", round)[0].author),
            (4, stage.honest[0].id())
        );
    }
}

/// Keeps up a flood of the numbered packets until every honest player has shut the villain out.
fn flood(reason: DropReason, each_tick: u32, packet: impl Fn(&Stage, u32) -> Vec<u8>) -> Stage {
    let mut stage = Stage::new();
    let mut sent = 0;
    stage.until("the villain is shut out", |stage| {
        (sent..sent + each_tick).for_each(|number| stage.attack_with_bytes(&packet(stage, number)));
        sent += each_tick;
        stage.all_banned_the_villain()
    });
    assert!(stage.all_dropped(reason, limits::STRIKES.burst));
    stage.plays_on();
    assert!(stage.honest.iter().all(|actor| actor.room.vip() == stage.honest[0].id()));
    stage
}

#[test]
fn a_flood_of_buffers_is_shut_out() {
    // Padding is skipped as a later version's, but it is paid for.
    flood(TooFast, 100, |_, number| {
        [&buffer(number, Pose::default()).encode()[..], &[0; 1000]].concat()
    });
}

#[test]
fn a_flood_of_chat_is_shut_out() {
    let stage = flood(TooFast, 50, |stage, number| {
        message(stage.villain.instance().incarnation, u64::from(number) + 1).encode().to_vec()
    });
    assert!(stage.honest.iter().all(|actor| messages(actor) > 0));
}

#[test]
fn a_flood_of_claims_is_shut_out_and_leaves_none_behind() {
    let stage = flood(TooFast, 10, |stage, number| {
        let keys = (0..limits::MAX_ENTRIES).map(|key| format!("{number}/{key}"));
        profile_of(&stage.villain, 100 + number, keys).encode().to_vec()
    });
    for actor in &stage.honest {
        let count = |is_kind: fn(&&Event) -> bool| actor.events.iter().filter(is_kind).count();
        let claimed = count(|event| matches!(event, Event::Claimed(..)));
        assert!(claimed >= limits::MAX_ENTRIES && actor.room.claims("").is_empty());
        assert_eq!(count(|event| matches!(event, Event::Released(..))), claimed);
    }
}

#[test]
fn truncated_nested_and_overlong_cbor_is_counted_and_shut_out() {
    flood(Malformed, 6, |stage, number| match number % 3 {
        0 => profile_of(&stage.villain, 1, [].into_iter()).encode()[..9].to_vec(),
        1 => [&b"\x05\xa1\x61x"[..], &[0x81; 2000]].concat(),
        _ => [&[7], EXTREMES[5]].concat(),
    });
}

#[test]
fn extreme_ticks_coordinates_and_states_upset_only_their_sender() {
    let mut stage = Stage::new();
    let not_cbor = RawFrame { tick: Tick(u32::MAX), pose: Pose::default(), state: [0xFF].into() };
    stage.attack(&buffer(u32::MAX - 2, Pose::at(i32::MIN, i32::MAX)));
    stage.attack(&buffer(u32::MAX - 1, Pose::at(i32::MAX, i32::MIN)));
    stage.attack(&Packet::Buffer(Buffer {
        frames: vec![not_cbor],
        version: u32::MAX,
        listens: None,
    }));
    stage.until("the unreadable state is counted", |stage| stage.all_dropped(Unreadable, 1));
    stage.plays_on();
}

#[test]
fn a_member_that_never_acknowledges_is_shut_out_and_delays_nobody() {
    let mut stage = Stage::new();
    let (mut cx, sender) = (Context::of_player(0), stage.honest[0].id());
    stage.villain.driver.peer().shared.messages.remove(&mut cx, sender, Departure::Timeout);
    stage.allowances = vec![("unacknowledged messages", limits::MAX_OUTBOX + 2 * 200)];
    let mut sent = 0;
    stage.until("its backlog reaches the limit", |stage| {
        while stage.honest[0].room.broadcast("chat", &sent).is_ok() {
            sent += 1;
        }
        stage.honest[0].room.stats().banned == 1
    });
    stage.until("the others have every message", |stage| messages(&stage.honest[1]) == sent);
}

#[test]
fn endless_lists_of_addresses_get_few_dials() {
    let mut stage = Stage::new();
    stage.allowances = vec![
        ("rumours", 2 * limits::RUMOURS.burst as usize),
        ("dials", 2 * limits::RUMOURS.burst as usize),
    ];
    let target = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address: multiaddr::Multiaddr =
        format!("/ip4/127.0.0.1/udp/{}/quic-v1", target.local_addr().unwrap().port())
            .parse()
            .unwrap();
    let (began, mut dialled) = (std::time::Instant::now(), std::collections::BTreeSet::new());
    stage.until("a hundred lists are cut short", |stage| {
        let contact = |_| Contact {
            id: PlayerId::from_bytes(rand::random()),
            addresses: vec![Address(address.to_vec())],
        };
        stage.villain.send_bytes(
            stage.honest[0].id(),
            &Packet::Contacts((0..100).map(contact).collect()).encode(),
        );
        dialled.extend(stage.honest[0].driver.peer().anti_entropy.rumours().keys().copied());
        stage.honest[0].dropped(TooFast) >= 100
    });
    let allowed =
        limits::RUMOURS.burst + limits::RUMOURS.per_second * (began.elapsed().as_secs() + 1);
    assert!((1..=allowed).contains(&(dialled.len() as u64)), "{} of 10,000", dialled.len());
    stage.plays_on();
}

#[test]
fn players_made_up_by_a_helper_get_in_only_up_to_a_limit() {
    let mut stage = Stage::new();
    let tables = ["members", "rumours", "dials", "tombstones"];
    stage.allowances = tables.map(|table| (table, 2 * limits::MAX_VOUCHED)).into();
    let puppets: Vec<_> = (0..200).map(|_| Identity::generate()).collect();
    let contacts = puppets.iter().map(|puppet| Contact { id: puppet.id(), addresses: Vec::new() });
    let (contacts, profile) =
        (Packet::Contacts(contacts.collect()), profile_of(&stage.villain, 1, [].into_iter()));
    let (mut turns, mut most) = (puppets.iter().cycle(), 0);
    stage.until("the rest are counted", |stage| {
        let victim = &stage.honest[0];
        stage.villain.send_bytes(victim.id(), &contacts.encode());
        for puppet in turns.by_ref().take(10) {
            stage
                .villain
                .send_bytes(victim.id(), &stage.villain.signed_as(puppet, &profile).encode());
        }
        most = most.max(victim.driver.peer().roster.iter().len() - 3);
        victim.dropped(Unexpected) >= 1000
    });
    assert!((1..=limits::MAX_VOUCHED).contains(&most), "{most}");
    stage.plays_on();
}

#[test]
fn players_made_up_by_a_helper_cannot_make_the_room_give_way() {
    let mut stage = Stage::new();
    stage.allowances =
        ["members", "rumours", "dials", "tombstones"].map(|table| (table, 30)).into();
    let history = |actor: &Actor| actor.driver.peer().profile.get().history;
    let (before, puppets) = (history(&stage.honest[0]), [(); 12].map(|()| Identity::generate()));
    let contacts = puppets.iter().map(|puppet| Contact { id: puppet.id(), addresses: Vec::new() });
    stage.attack(&Packet::Contacts(contacts.collect()));
    let profile =
        Profile { history: Some(History(0)), ..stage.villain.driver.peer().profile.get().clone() };
    let profile = Packet::Profile(Box::new(WholeProfile(profile, Entries::default())));
    puppets.iter().for_each(|puppet| stage.attack(&stage.villain.signed_as(puppet, &profile)));
    stage.until("they get in", |stage| stage.honest[0].driver.peer().roster.iter().len() == 3 + 12);
    stage.plays_on();
    assert!(before.is_some() && stage.honest.iter().all(|actor| history(actor) == before));
}

#[test]
fn provoking_answers_through_a_helper_does_not_turn_it_against_the_victim() {
    let mut stage = Stage::new();
    for key in 0..60 {
        stage.honest[0].room.set_value(&key.to_string(), &"long".repeat(60)).unwrap();
    }
    stage.until("the helper has had many asks and answers", |stage| {
        let (victim, helper) = (stage.honest[0].id(), stage.honest[1].id());
        let mut guard = stage.villain.driver.peer();
        let (peer, ask) = (&mut *guard, Packet::Ask(Ask { dropped: None }));
        (0..4).for_each(|_| {
            peer.signer().send_via(
                &mut peer.cx,
                &mut peer.links,
                Some(helper),
                victim,
                ask.encode(),
            )
        });
        peer.settle();
        stage.honest[0].room.stats().bytes_received > 200_000
    });
    assert!(stage.honest.iter().all(|actor| actor.room.stats().banned == 0));
}

#[test]
fn a_stream_of_fresh_identities_leaves_nothing_behind() {
    let mut stage = Stage::new();
    let tables = ["links", "members", "slots", "watchers", "tombstones", "dials", "rumours"];
    stage.allowances = tables.map(|table| (table, 3 + 24)).into();
    stage.allowances.push(("leases", 27 * 27));
    for _ in 0..4 {
        let crowd: Vec<_> =
            (0..6).map(|_| Actor::join(Identity::generate(), Some(&stage.honest[0]))).collect();
        stage.until("they get in", |stage| {
            crowd.iter().all(|actor| stage.honest[0].room.contains(actor.id()))
        });
        crowd.into_iter().for_each(|actor| actor.room.crash());
    }
    stage.until("the tables are back to their size", |stage| {
        stage
            .honest
            .iter()
            .all(|actor| actor.driver.peer().table_sizes()[..3].iter().all(|(_, size)| *size == 3))
    });
    stage.plays_on();
}
