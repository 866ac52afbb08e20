//! Programs that meet through a Nostr relay, on a network that blocks BitTorrent.

use crate::browser::link;
use crate::network::Nat;
use crate::play::{all_see_all, let_play, measured, meet, nobody_was_dropped, play_on};
use crate::process::comes_true;
use crate::servers::{Servers, nostr};
use crate::world::NO_DHT;

const PAGE: &str = "https://example.org/hobnob/";

#[test]
#[ignore = "needs root, network namespaces and .ci/lab-tools"]
fn an_evening_of_eight_sends_a_few_events_for_each_join_and_none_while_it_plays() {
    let servers = Servers::new();
    let homes = Vec::from_iter((1..=8).map(|number| servers.home(number, Nat::Ordinary)));
    let mut bots = vec![servers.host(&homes[0].computer, PAGE)];
    let link = link(&bots[0]);
    for home in &homes[1..] {
        bots.push(servers.guest(&home.computer, &link));
        meet("a guest sees the host move", &[&bots[0], &bots[bots.len() - 1]]);
    }
    all_see_all(&Vec::from_iter(&bots));
    let joining = servers.events().len();
    assert!(comes_true(|| servers.subscriber_count() == 3));
    play_on(&Vec::from_iter(&bots), 10);
    assert_eq!(servers.events().len(), joining);

    bots.remove(0).stop();
    let late = servers.guest(&homes[0].computer, &link);
    meet("the link still works without its host", &[&bots[0], &late]);
    let events = servers.events();
    let largest = events.iter().filter_map(|event| event["bytes"].as_u64()).max().unwrap();
    println!("eight joins sent {} events, of at most {largest} bytes", events.len());
    assert!(events.len() <= 8 * 5 && largest < 1500);
}

#[test]
#[ignore = "needs root, network namespaces and .ci/lab-tools"]
fn friends_meet_though_relays_are_dead_slow_refuse_repeat_or_send_rubbish() {
    let servers = Servers::new();
    let server = servers.server(100);
    let relays = nostr(&server, &["misbehave"]);
    let homes = [1, 2].map(|number| servers.home(number, Nat::Ordinary));
    let flag = |port: &u16| format!("--nostr=ws://{}:{port}", server.ip);
    let got = |manner: &str, kind: &str| {
        relays
            .events("got")
            .iter()
            .filter(|it| it["manner"] == manner && it["kind"] == kind)
            .count()
    };
    // Nothing listens at the first port. Of the rest, only the slow one and the one that repeats pass events on.
    for (working, manner) in [(7004, "repeats"), (7002, "slow")] {
        let flags = Vec::from_iter([7000, 7001, 7003, 7005, working].iter().map(flag));
        let flags = Vec::from_iter(flags.iter().map(String::as_str));
        let refused = got("refuses", "EVENT");
        let host =
            servers.bot(&homes[0].computer, &[&["--host", "--page", PAGE], &flags[..]].concat());
        let mut guest = servers.guest(&homes[1].computer, &link(&host));
        meet(&format!("through a relay that is bad: {manner}"), &[&host, &guest]);
        play_on(&[&host, &guest], 3);
        assert!(
            (1..=2).contains(&(got("refuses", "EVENT") - refused)),
            "each is refused once at most"
        );
        guest.has_dropped_packets();
    }
    assert!(got("repeats", "EVENT") <= 6, "a repeat is not answered again");
}

#[test]
#[ignore = "needs root, network namespaces and .ci/lab-tools"]
fn a_stranger_who_floods_the_topic_gets_few_answers_and_keeps_no_friend_out() {
    let servers = Servers::new();
    let homes = [1, 2].map(|number| servers.home(number, Nat::Ordinary));
    let mut host = servers.host(&homes[0].computer, PAGE);
    let code = host.code();
    let name = Vec::from_iter(code.split(' ').take(2)).join(" ");
    let stranger = nostr(&servers.server(100), &["flood", &servers.relay_url, &name]);
    let key = stranger.ready()["key"].clone();
    let counts = || {
        let theirs = servers.events().iter().filter(|event| event["key"] == key).count();
        [theirs, servers.events().len() - theirs]
    };
    assert!(comes_true(|| counts()[0] > 150));
    let guest = servers.guest(&homes[1].computer, &link(&host));
    meet("a friend, during a flood", &[&host, &guest]);
    play_on(&[&host, &guest], 5);
    let [theirs, ours] = counts();
    println!("the stranger sent {theirs} events, and the two players {ours}");
    assert!((24..70).contains(&ours), "its first calls are answered, and then few");
    host.has_dropped_packets();
}

#[test]
#[ignore = "needs root, network namespaces and .ci/lab-tools"]
fn a_strict_router_meets_an_ordinary_one_within_the_stated_rate() {
    let servers = Servers::new();
    for (number, nats) in [(1, [Nat::Ordinary, Nat::Random]), (11, [Nat::Random, Nat::Ordinary])] {
        let homes = [0, 1].map(|at| servers.home(number + at, nats[usize::from(at)]));
        homes.iter().for_each(|home| home.computer.filter("output", "udp length 28 counter"));
        let host = servers.host(&homes[0].computer, PAGE);
        let guest = servers.guest(&homes[1].computer, &link(&host));
        let linked = host.routes(&guest, "direct") - guest.started_ms;
        measured(&format!("{nats:?} link"), linked);
        play_on(&[&host, &guest], 3);
        for home in &homes {
            let packets = home.computer.counted_bytes() as i64 / 48;
            assert!(packets <= 20 + linked / 10, "{packets} packets in {linked} ms");
        }
    }
}

#[test]
#[ignore = "needs root, network namespaces and .ci/lab-tools"]
fn a_player_behind_a_strict_router_is_not_stranded_when_the_only_open_home_leaves() {
    let servers = Servers::new();
    let mut open = servers.host(&servers.server(100), PAGE);
    let homes =
        [(1, Nat::Ordinary), (2, Nat::Random)].map(|(number, nat)| servers.home(number, nat));
    let [ordinary, strict] =
        homes.each_ref().map(|home| servers.guest(&home.computer, &link(&open)));
    all_see_all(&[&open, &ordinary, &strict]);
    strict.routes(&ordinary, "direct");
    nobody_was_dropped(&[&ordinary, &strict]);
    open.stop();
    let_play(&strict, 6);
    all_see_all(&[&ordinary, &strict]);
    assert_eq!([&ordinary, &strict].map(|bot| bot.events("left").len()), [1; 2]);
}

#[test]
#[ignore = "needs root, network namespaces and .ci/lab-tools"]
fn two_strict_routers_are_both_told_what_would_help() {
    let servers = Servers::new();
    let homes = [1, 2].map(|number| servers.home(number, Nat::Random));
    let host = servers.host(&homes[0].computer, PAGE);
    let guest = servers.guest(&homes[1].computer, &link(&host));
    for bot in [&host, &guest] {
        ["the router in this home is too strict", "turn on UPnP"]
            .into_iter()
            .for_each(|words| bot.says(words));
    }
}

#[test]
#[ignore = "needs root, network namespaces and .ci/lab-tools"]
fn doctor_is_content_with_a_relay_where_the_dht_is_blocked() {
    let servers = Servers::new();
    let home = servers.home(1, Nat::Ordinary);
    let flags =
        ["doctor", "--host", NO_DHT, "--nostr", &servers.relay_url, "--stun", &servers.stun[0]];
    let mut doctor = home.computer.hobnob(&flags);
    doctor.exit_code();
    for words in ["ok   Meeting place", "1 Nostr relay works", "the usual kind", &home.router.ip] {
        doctor.has_printed(words);
    }
}
