//! Friends in different homes, each behind a NAT, and a rendezvous node between them.

use tempfile::TempDir;

use crate::network::{Home, Host, Lab, Nat, Switch};
use crate::play::{
    let_play, measured, meet, ms_until_all_see_all_move, nobody_was_dropped, play_on, share_shown,
};
use crate::process::{BINARY, Process, now_ms, t_ms};
use crate::world::{NO_DHT, NO_RELAY, NO_STUN};

struct World {
    node: Process,
    /// The node's QUIC address.
    address: String,
    server: Host,
    homes: [Home; 2],
    internet: Switch,
    keys: TempDir,
    lab: Lab,
}

impl World {
    fn new(nat: Nat) -> Self {
        Self::with_node_flags(nat, &[])
    }

    fn with_node_flags(nat: Nat, flags: &[&str]) -> Self {
        let (lab, keys) = (Lab::new(), tempfile::tempdir().unwrap());
        let internet = lab.switch();
        let server = lab.host(&internet, "203.0.113.100");
        let homes = [1, 2].map(|number| lab.home(&internet, number, nat));
        let node = Self::start_node(&server, &keys, flags);
        Self { address: node.address(), node, server, homes, internet, keys, lab }
    }

    fn start_node(server: &Host, keys: &TempDir, flags: &[&str]) -> Process {
        let key = keys.path().join("node.key");
        let node = ["rendezvous", "--events", "--identity", key.to_str().unwrap()];
        server.hobnob(&[&node, flags].concat())
    }

    fn bot(&self, home: usize, args: &[&str]) -> Process {
        self.homes[home].computer.bot(&[&["--rendezvous", &self.address], args].concat())
    }

    #[track_caller]
    fn doctor(&self, home: usize, code: i32) -> Process {
        self.homes[home].computer.doctor(&["--rendezvous", &self.address], code)
    }

    /// A player in each home, who have met.
    fn friends(&self) -> [Process; 2] {
        let [a, b] = [0, 1].map(|home| self.bot(home, &[]));
        meet("they see each other, from starting", &[&a, &b]);
        [a, b]
    }
}

#[test]
#[ignore = "needs root and network namespaces"]
fn ordinary_homes_go_direct_and_play_on_without_the_node() {
    let mut world = World::new(Nat::Ordinary);
    let [a, b] = world.friends();
    measured(
        "they go direct, from starting",
        a.routes(&b, "direct").max(b.routes(&a, "direct")) - b.started_ms,
    );
    let_play(&a, 3);
    world.node.crash();
    play_on(&[&a, &b], 8);
    assert_eq!([share_shown(&a, &b), share_shown(&b, &a)], [1.0; 2]);
    a.says("Rendezvous node: no answer from");
}

#[test]
#[ignore = "needs root and network namespaces"]
fn a_punch_in_mid_play_loses_no_frame() {
    let world = World::new(Nat::Ordinary);
    let [first, second] = world.homes.each_ref().map(|home| &home.router);
    first.filter("forward", &format!("ip saddr {} drop", second.ip));
    second.filter("forward", &format!("ip saddr {} drop", first.ip));
    let [a, b] = world.friends();
    let relayed = a.routes(&b, "relay");
    [first, second].into_iter().for_each(Host::clear_filters);
    measured("from relayed to direct", a.routes(&b, "direct") - relayed);
    let_play(&a, 4);
    nobody_was_dropped(&[&a, &b]);
    assert_eq!([share_shown(&a, &b), share_shown(&b, &a)], [1.0; 2]);
}

#[test]
#[ignore = "needs root and network namespaces"]
fn a_pair_whose_nats_randomise_ports_stay_relayed_past_two_minutes() {
    let world = World::new(Nat::Random);
    let [a, b] = world.friends();
    world.homes[0].router.filter("forward", "ip daddr 203.0.113.100 counter");
    play_on(&[&a, &b], 130);
    assert!(world.homes[0].router.counted_bytes() > 3 * 128 * 1024);
    for bot in [&a, &b] {
        let routes: Vec<_> = bot.events("route").iter().map(|route| route["via"].clone()).collect();
        assert_eq!(routes, ["relay"]);
    }
    // A circuit that was cut and made again would have lost frames.
    assert_eq!([share_shown(&a, &b), share_shown(&b, &a)], [1.0; 2]);
}

#[test]
#[ignore = "needs root and network namespaces"]
fn a_home_with_udp_blocked_joins_over_tcp() {
    let world = World::new(Nat::Ordinary);
    assert!(world.address.contains("/udp/4001/quic-v1"));
    world.homes[1].router.filter("forward", "meta l4proto udp counter drop");
    let [a, b] = world.friends();
    play_on(&[&a, &b], 5);
    assert!(world.homes[1].router.counted_bytes() > 0);
}

#[test]
#[ignore = "needs root and network namespaces"]
fn everyone_registers_again_when_the_node_returns() {
    let mut world = World::new(Nat::Random);
    let [a, b] = world.friends();
    let crashed = world.node.crash();
    a.ms_until("left", &b, crashed);
    a.says("Rendezvous node: no answer from");
    world.node = World::start_node(&world.server, &world.keys, &[]);
    assert_eq!(world.node.address(), world.address);
    measured(
        "relayed play resumes, from the node's return",
        ms_until_all_see_all_move(&[&a, &b], world.node.started_ms),
    );
    let c = world.lab.host(&world.internet, "203.0.113.3").bot(&["--rendezvous", &world.address]);
    meet("a newcomer meets both", &[&a, &b, &c]);
}

#[test]
#[ignore = "needs root and network namespaces"]
fn an_invite_opens_a_private_room_and_a_wrong_secret_does_not() {
    let world = World::new(Nat::Ordinary);
    let host = world.bot(0, &["--room", "den", "--secret", "right"]);
    let stranger = world.bot(1, &["--room", "den", "--secret", "wrong"]);
    stranger.says("different secret");
    let guest = world.homes[1].computer.bot(&["--invite", &host.invite()]);
    meet("the guest meets the host", &[&host, &guest]);
    assert!(stranger.events("joined").is_empty() && stranger.events("shown").is_empty());
    assert_eq!((host.events("joined").len(), guest.events("joined").len()), (1, 1));
}

#[test]
#[ignore = "needs root and network namespaces"]
fn a_dead_address_a_wrong_id_and_an_unknown_name_are_each_named() {
    let world = World::new(Nat::Ordinary);
    let other_id = hobnob_net::Identity::generate().id().to_string();
    let cases = [
        (world.address.replace(".100/", ".99/"), "no answer from /ip4/203.0.113.99/".to_owned()),
        (
            world.address.replace(&world.node.id(), &other_id),
            format!("is {}, not {other_id}", world.node.id()),
        ),
        (
            world.address.replace("/ip4/203.0.113.100", "/dns/node.invalid"),
            "can't look up the name".to_owned(),
        ),
    ];
    // This host has no route to a name server.
    let host = world.lab.host(&world.internet, "203.0.113.3");
    for (address, cause) in cases {
        let mut doctor = host.hobnob(&["doctor", "--rendezvous", &address]);
        host.bot(&["--rendezvous", &address]).says(&cause);
        doctor.ends_with(1).has_printed(&cause);
    }
}

#[test]
#[ignore = "needs root and network namespaces"]
fn doctor_sees_the_relay_and_what_the_router_does() {
    for (nat, meaning) in
        [(Nat::Ordinary, "direct links are likely"), (Nat::Random, "through the relay")]
    {
        let world = World::new(nat);
        let doctor = world.doctor(0, 0);
        for words in ["listening on 192.168.1.2", "ok   Relay", "of 203.0.113.1:", meaning] {
            doctor.has_printed(words);
        }
    }
}

#[test]
#[ignore = "needs root and network namespaces"]
fn homes_that_a_node_will_not_relay_for_are_told_why_they_cant_meet() {
    let world = World::with_node_flags(Nat::Ordinary, &["--max-circuits", "0"]);
    let players = [0, 1].map(|home| world.bot(home, &[]));
    let doctor = world.doctor(0, 1);
    for words in ["Relay: a test link through the node failed", "Players at the node: someone"] {
        doctor.has_printed(&format!("FAIL {words}"));
        players.iter().for_each(|player| player.says(words));
    }
}

#[test]
#[ignore = "needs root and network namespaces"]
fn doctor_names_the_address_that_answered() {
    let world = World::new(Nat::Ordinary);
    world.homes[0].router.filter("forward", "meta l4proto udp drop");
    world.doctor(0, 0).has_printed("reached /ip4/203.0.113.100/tcp/4001");
}

#[test]
#[ignore = "needs root and network namespaces"]
fn a_node_behind_a_nat_says_that_its_addresses_work_only_at_home() {
    let lab = Lab::new();
    let computer = lab.home(&lab.switch(), 1, Nat::Ordinary).computer;
    let node = computer.hobnob(&["rendezvous"]);
    node.says("only on this machine's own networks");
    assert!(node.stderr().contains("--external") && !node.stderr().contains("players join"));
    drop(node);
    let node = computer.hobnob(&["rendezvous", "--external", "/ip4/203.0.113.1/udp/4001/quic-v1"]);
    node.says("players join");
    assert!(!node.stderr().contains("--external"), "{}", node.story());
}

#[test]
#[ignore = "needs root and network namespaces"]
fn a_dead_node_among_several_holds_nothing_up() {
    let world = World::new(Nat::Ordinary);
    let dead =
        format!("/ip4/203.0.113.99/udp/4001/quic-v1/p2p/{}", hobnob_net::Identity::generate().id());
    let flags = ["--rendezvous", &dead, "--rendezvous", &world.address];
    let [a, b] = world.homes.each_ref().map(|home| home.computer.bot(&flags));
    meet("they see each other", &[&a, &b]);
}

#[test]
#[ignore = "needs root and network namespaces"]
fn in_a_public_room_a_player_who_chose_only_the_lan_is_unknown_beyond_it() {
    let world = World::new(Nat::Ordinary);
    let [neighbour, stranger] = world.friends();
    let computer = world.lab.computer(&world.homes[0].lan, 1, 3);
    world.homes[0].router.filter("forward", &format!("ip saddr {} counter", computer.ip));
    let sibling = computer.bot(&["--say", "for the house"]);
    ms_until_all_see_all_move(&[&neighbour, &sibling], sibling.started_ms);
    let latecomer = world.bot(1, &[]);
    latecomer.sees(&neighbour);
    let_play(&sibling, 15);
    neighbour.wait_for("chat", |it| it["text"] == "for the house");
    for far in [&stranger, &latecomer] {
        assert!(
            !far.stdout().contains(&sibling.id()) && !sibling.stdout().contains(&far.id()),
            "{}",
            far.story()
        );
    }
    assert_eq!(world.homes[0].router.counted_bytes(), 0);
    nobody_was_dropped(&[&neighbour, &stranger, &sibling]);
}

#[test]
#[ignore = "needs root and network namespaces"]
fn a_lan_player_with_no_node_shares_a_private_room_and_a_public_one_if_it_asks() {
    for (room, asking) in [(&["--secret", "hush"][..], &[][..]), (&[], &["--beyond-lan"])] {
        let world = World::new(Nat::Ordinary);
        let [a, b] = [0, 1].map(|home| world.bot(home, room));
        let sibling = world.lab.computer(&world.homes[0].lan, 1, 3).bot(&[room, asking].concat());
        meet("all see all", &[&a, &b, &sibling]);
        // The node is not its own, so its neighbour passes its play on.
        sibling.routes(&b, "gossip");
    }
}

#[test]
#[ignore = "needs root and network namespaces"]
fn a_player_whose_address_changes_comes_back() {
    let world = World::new(Nat::Ordinary);
    let [a, b] = world.friends();
    let Home { router, computer, .. } = &world.homes[0];
    let moves = [
        (
            "router's",
            router,
            "ip link set eth0 down; ip address flush dev eth0
            ip address add 203.0.113.50/24 dev eth0; ip link set eth0 up",
        ),
        (
            "computer's",
            computer,
            "ip -4 address flush dev eth0
            ip address add 192.168.1.50/24 dev eth0; ip route add default via 192.168.1.1",
        ),
    ];
    for (whose, host, script) in moves {
        let_play(&a, 5);
        let before = now_ms();
        // Nothing may go on working under the old address, out of some cache.
        world.server.filter("input", &format!("ip saddr {} drop", host.ip));
        for router in world.homes.each_ref().map(|home| &home.router) {
            router.filter("forward", &format!("ip saddr {} drop", host.ip));
        }
        host.run(script);
        let gone = now_ms();
        let back = ms_until_all_see_all_move(&[&a, &b], gone) + gone - before;
        measured(&format!("back after the {whose} address changed"), back);
    }
}

#[test]
#[ignore = "needs root and network namespaces"]
fn a_code_works_through_a_rendezvous_node_when_the_dht_is_dead() {
    let world = World::new(Nat::Random);
    let host = world.bot(0, &["--host", NO_DHT, NO_RELAY, NO_STUN]);
    let guest = world.bot(1, &["--invite", &host.code(), NO_DHT, NO_RELAY, NO_STUN]);
    meet("they see each other", &[&host, &guest]);
}

#[test]
#[ignore = "needs root, network namespaces and faketime"]
fn players_whose_clocks_are_hours_ahead_of_the_nodes_are_relayed() {
    let world = World::new(Nat::Random);
    let [a, b] = world.homes.each_ref().map(|home| {
        let mut command = home.computer.command("faketime");
        command.args(["--exclude-monotonic", "-f", "+2h", BINARY, "bot", "--trace"]);
        Process::spawn(command.args(["--walk", "dance", "--rendezvous", &world.address]))
    });
    assert!(t_ms(&a.ready()) > a.started_ms + 3_600_000, "its clock is not wrong");
    a.routes(&b, "relay");
    ms_until_all_see_all_move(&[&a, &b], 0);
}
