//! Friends in different homes who have only a code, and no server.

use crate::miniupnpd::{ALLOW_ALL, Miniupnpd};
use crate::network::{Host, Lab, Nat};
use crate::play::{
    all_see_all, let_play, measured, meet, ms_until_all_see_all_move, nobody_was_dropped, play_on,
    share_shown,
};
use crate::process::{BINARY, Process, now_ms};
use crate::world::{DHT_PORT, NO_DHT, NO_RELAY, NO_STUN, SUBNET, World, fixture};

/// An odd number, so that one of them is the median.
const MEETINGS: usize = 11;

#[test]
#[ignore = "needs root, network namespaces and libtorrent"]
fn two_ordinary_homes_meet_by_code_time_after_time() {
    let world = World::new();
    let mut times = Vec::from_iter((1..=MEETINGS as u8).map(|round| {
        // New homes, since libtorrent shuts out an address that asks too often.
        let homes = [round, round + 50].map(|number| world.home(number, Nat::Ordinary));
        world.meet(&homes[0].computer, &homes[1].computer).1
    }));
    times.sort_unstable();
    measured("the median, from the guest's start", times[MEETINGS / 2]);
    measured("the slowest", times[MEETINGS - 1]);
}

#[test]
#[ignore = "needs root, network namespaces and libtorrent"]
fn friends_play_on_without_the_dht() {
    let mut world = World::new();
    let homes = [1, 2].map(|number| world.home(number, Nat::Ordinary));
    let [host, guest] = world.friends(&homes[0].computer, &homes[1].computer);
    world.dht.crash();
    play_on(&[&host, &guest], 6);
    assert_eq!([share_shown(&host, &guest), share_shown(&guest, &host)], [1.0; 2]);
}

#[test]
#[ignore = "needs root, network namespaces and libtorrent"]
fn the_code_still_works_when_the_host_has_left() {
    let world = World::new();
    let homes = [1, 2, 3].map(|number| world.home(number, Nat::Ordinary));
    let [host, guest] = world.friends(&homes[0].computer, &homes[1].computer);
    guest.ms_until("left", &host, host.signal("TERM"));
    let shouted = host.code().to_uppercase().replace([' ', '-'], "  ");
    let newcomer = world.guest(&homes[2].computer, &shouted);
    meet("a newcomer", &[&guest, &newcomer]);
}

#[test]
#[ignore = "needs root, network namespaces and libtorrent"]
fn a_reachable_player_relays_for_two_who_cant_punch_and_another_takes_over() {
    let world = World::new();
    let first = world.host(&world.server(3));
    let homes = [1, 2].map(|number| world.home(number, Nat::Random));
    let [a, b] = homes.each_ref().map(|home| world.guest(&home.computer, &first.code()));
    meet("all see all", &[&first, &a, &b]);
    a.routes(&b, "gossip");
    b.routes(&a, "gossip");

    let mapped = world.home(4, Nat::Random);
    let _router = Miniupnpd::start(&mapped.router, ALLOW_ALL);
    let second = world.guest(&mapped.computer, &first.code());
    let linked = a.routes(&second, "direct").max(b.routes(&second, "direct"));
    measured("a second reachable player has both", linked - second.started_ms);
    let left = first.signal("TERM");
    let gone = left + a.ms_until("left", &first, left).max(b.ms_until("left", &first, left));
    measured("it takes over", ms_until_all_see_all_move(&[&a, &b], gone) + gone - left);
    let_play(&a, 8);
    all_see_all(&[&second, &a, &b]);
    for bot in [&a, &b] {
        assert_eq!(bot.events("left").len(), 1, "{}", bot.story());
    }

    second.signal("TERM");
    for bot in [&a, &b] {
        bot.says("the player who passed your play on to the others has gone");
    }
}

#[test]
#[ignore = "needs root, network namespaces and libtorrent"]
fn two_homes_that_cant_meet_are_both_told() {
    let world = World::new();
    for (number, nat, home_at_fault) in [(1, Nat::Random, "this"), (2, Nat::Ordinary, "their")] {
        let host = world.host(&world.home(number, nat).computer);
        let guest = world.guest(&world.home(number + 10, Nat::Random).computer, &host.code());
        for (bot, home) in [(&host, home_at_fault), (&guest, "this")] {
            bot.says(&format!("the router in {home} home is too strict"));
            assert!(bot.events("joined").is_empty(), "{}", bot.story());
        }
        measured(&format!("{nat:?} and Random are both told"), now_ms() - guest.started_ms);
    }
}

#[test]
#[ignore = "needs root, network namespaces and libtorrent"]
fn two_homes_behind_one_providers_nat_are_both_told_and_a_third_player_joins_them() {
    let world = World::new();
    let provider = world.home(1, Nat::Ordinary);
    let routers = [(2, world.lab.computer(&provider.lan, 1, 3)), (3, provider.computer)];
    let homes =
        routers.map(|(number, router)| world.lab.home_behind(router, number, Nat::Ordinary));
    let host = world.host(&homes[0].computer);
    let guest = world.guest(&homes[1].computer, &host.code());
    for bot in [&host, &guest] {
        bot.says("someone is listed at your own internet address");
    }
    let third = world.guest(&world.home(4, Nat::Ordinary).computer, &host.code());
    meet("all see all", &[&host, &guest, &third]);
}

#[test]
#[ignore = "needs root, network namespaces and libtorrent"]
fn homes_with_public_ipv6_meet_through_their_firewalls() {
    let world = World::with_ipv6();
    let homes = [1, 2].map(|number| world.home(number, Nat::Random));
    (1..).zip(&homes).for_each(|(number, home)| world.add_ipv6(home, number));
    world.friends(&homes[0].computer, &homes[1].computer);
}

#[test]
#[ignore = "needs root, network namespaces and libtorrent"]
fn homes_meet_through_a_router_that_writes_its_keys_out_of_order() {
    let world = World::new();
    let (server, homes) = (world.server(3), [1, 2].map(|number| world.home(number, Nat::Ordinary)));
    let _router = fixture(&server, "router.py", &[&server.ip, &world.nodes[0]]);
    let router = format!("--dht-bootstrap={}:{DHT_PORT}", server.ip);
    let host = homes[0].computer.bot(&["--host", &router, NO_RELAY, NO_STUN]);
    homes[1].computer.bot(&["--invite", &host.code(), &router, NO_RELAY, NO_STUN]).sees(&host);
}

#[test]
#[ignore = "needs root, network namespaces and libtorrent"]
fn a_second_run_gets_in_though_every_router_has_died() {
    let (world, folder) = (World::new(), tempfile::tempdir().unwrap());
    let homes = [1, 2].map(|number| world.home(number, Nat::Ordinary));
    let host = || {
        let mut command = homes[0].computer.command(BINARY);
        command.args(["bot", "--trace", "--host"]).args(world.bootstrap());
        Process::spawn(command.env("HOBNOB_SETTINGS_DIR", folder.path()))
    };
    let mut first = host();
    world.guest(&homes[1].computer, &first.code()).sees(&first);
    first.stop();
    homes[0]
        .router
        .filter("forward", &format!("ip daddr {{ {} }} drop", world.nodes[..2].join(", ")));
    let second = host();
    world.guest(&homes[1].computer, &second.code()).sees(&second);
}

#[test]
#[ignore = "needs root, network namespaces and libtorrent"]
fn our_own_listing_from_before_a_change_of_address_is_not_taken_for_a_friend() {
    let world = World::new();
    let home = world.home(1, Nat::Ordinary);
    let host = world.host(&home.computer);
    world.key_of_announcement_since(0);
    let_play(&host, 5);
    home.router.run(&format!(
        "ip link set eth0 down; ip address flush dev eth0; ip address add {SUBNET}.50/24 dev eth0
        ip link set eth0 up; ip route add default via {}",
        world.backbone.ip
    ));
    world.dht.wait_for("announce", |it| it["ip"] == format!("{SUBNET}.50"));
    let_play(&host, 20);
    assert!(!host.stderr().contains("someone"), "{}", host.stderr());
}

/// Matches packets for every third node, the first that players ask among them.
fn a_third(world: &World) -> String {
    let nodes = Vec::from_iter(world.nodes.iter().step_by(3).map(String::as_str));
    format!("ip daddr {{ {} }} udp dport {DHT_PORT}", nodes.join(", "))
}

#[test]
#[ignore = "needs root, network namespaces and libtorrent"]
fn homes_meet_when_a_third_of_the_dht_has_died() {
    let world = World::new();
    let homes = [1, 2].map(|number| world.home(number, Nat::Ordinary));
    world.backbone.filter("input", &format!("iifname eth0 {} counter drop", a_third(&world)));
    world.friends(&homes[0].computer, &homes[1].computer);
    assert!(world.backbone.counted_bytes() > 0);
}

#[test]
#[ignore = "needs root, network namespaces and libtorrent"]
fn homes_meet_when_a_third_of_the_dht_answers_rubbish() {
    let world = World::new();
    let homes = [1, 2].map(|number| world.home(number, Nat::Ordinary));
    let ip = &world.backbone.ip;
    let liar = fixture(&world.backbone, "rubbish.py", &[ip, ip, "7000"]);
    world.backbone.run(&format!(
        "nft 'table ip lies {{ chain in {{ type nat hook prerouting priority -100; {} dnat to {ip}:7000; }}; }}'",
        a_third(&world)
    ));
    let friends = world.friends(&homes[0].computer, &homes[1].computer);
    for home in &homes {
        liar.wait_for("answered", |answer| answer["to"] == home.router.ip);
    }
    nobody_was_dropped(&friends.each_ref());
    // The liars give another address as ours.
    world.doctor(&homes[0].computer).has_printed(&format!("{}:", homes[0].router.ip));
}

#[test]
#[ignore = "needs root, network namespaces and libtorrent"]
fn strangers_who_announce_under_our_key_keep_nobody_out() {
    let world = World::new();
    let homes = [1, 2].map(|number| world.home(number, Nat::Ordinary));
    let host = world.host(&homes[0].computer);
    let strangers = world.server(150);
    let ips = Vec::from_iter((151..=170).map(|place| format!("{SUBNET}.{place}")));
    strangers.add_addresses("eth0", &ips);
    let key = world.key_of_announcement_since(0);
    fixture(&strangers, "strangers.py", &[vec![key, world.nodes.join(",")], ips].concat());
    strangers.filter("input", "udp dport 7000-7002 counter drop");
    let guest = world.guest(&homes[1].computer, &host.code());
    meet("among 60 strangers", &[&host, &guest]);
    let_play(&guest, 10);
    println!("10 s later, the strangers had been sent {} bytes", strangers.counted_bytes());
    assert_eq!([host.events("joined").len(), guest.events("joined").len()], [1; 2]);
}

#[test]
#[ignore = "needs root and network namespaces"]
fn a_code_works_on_a_lan_with_no_internet() {
    let lab = Lab::new();
    let [first, second] = lab.lan();
    let private = ["--room", "den", "--secret", "hush"];
    meet("by name and secret", &[&first.bot(&private), &second.bot(&private)]);
    // No name can be looked up here, as when the public routers are out of reach.
    let bot = |at: &Host, args: &[&str]| {
        at.bot(
            &[
                args,
                &[
                    NO_DHT,
                    "--dht-bootstrap=router.invalid:6881",
                    "--nostr=wss://relay.invalid",
                    NO_STUN,
                ],
            ]
            .concat(),
        )
    };
    let host = bot(&first, &["--host"]);
    meet("by code", &[&host, &bot(&second, &["--invite", &host.code()])]);
}

#[test]
#[ignore = "needs root, network namespaces and libtorrent"]
fn nothing_goes_to_a_server_or_the_router_until_the_player_asks() {
    let world = World::new();
    let home = world.home(1, Nat::Ordinary);
    let watched = format!("th dport {{ 1900, 3478, 5351, 7777, {DHT_PORT} }} counter");
    home.computer.filter("output", &watched);
    let player = world.bot(&home.computer, &["--room", "den", "--secret", "hush"]);
    let guest = world.bot(&home.computer, &["--invite", &player.invite()]);
    guest.sees(&player);
    let_play(&guest, 4);
    assert_eq!(home.computer.counted_bytes(), 0);
    let asked = world.bot(&home.computer, &["--internet"]);
    world.key_of_announcement_since(asked.started_ms);
    assert!(home.computer.counted_bytes() > 0);
}

#[test]
#[ignore = "needs root, network namespaces and libtorrent"]
fn doctor_says_what_the_dht_sees_of_each_nat_and_when_it_is_silent() {
    let mut world = World::new();
    let homes = [(1, Nat::Ordinary), (2, Nat::Random)].map(|(number, nat)| world.home(number, nat));
    for (home, meaning) in homes.iter().zip(["the usual kind", "a strict one"]) {
        let doctor = world.doctor(&home.computer);
        for words in ["ok   Meeting place", &home.router.ip, meaning] {
            doctor.has_printed(words);
        }
    }
    world.dht.crash();
    let mut doctor = world.doctor(&homes[0].computer);
    doctor.ends_with(1);
    doctor.has_printed("FAIL Meeting place");
}
