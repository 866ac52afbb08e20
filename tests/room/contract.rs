//! What scripts rely on: the binary's events, its ways of joining, and how it ends.

use std::collections::BTreeMap;
use std::net::UdpSocket;
use std::process::Command;

use serde_json::{Value, json};

use crate::process::{BINARY, Process, QUIC_ON_LOOPBACK, TCP_ON_LOOPBACK, comes_true};

fn path(frames: &[Value]) -> BTreeMap<u64, (Value, Value)> {
    let step =
        |frame: &Value| (frame["tick"].as_u64().unwrap(), (frame["x"].clone(), frame["y"].clone()));
    frames.iter().map(step).collect()
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix signals")]
fn two_bots_report_meeting_moving_and_parting() {
    let mut ann = Process::bot(&["--name", "Ann", "--trace", "--walk", "dance"]);
    assert!(ann.address().ends_with(&format!("/quic-v1/p2p/{}", ann.id())));
    let mut bob = Process::bot(&["--peer", &ann.address(), "--trace"]);
    assert_eq!(bob.wait_for("joined", |event| event["id"] == ann.id())["name"], "Ann");
    ann.sees(&bob);
    bob.routes(&ann, "direct");
    let ids = [ann.id(), bob.id()].map(|id| id.parse::<hobnob_net::PlayerId>().unwrap());
    let (lowest, highest) = (ids[0].min(ids[1]), ids[0].max(ids[1]));
    bob.wait_for("vip", |event| event["id"] == json!(lowest));

    let first = bob.wait_for("shown", |_| true)["tick"].as_u64().unwrap();
    bob.wait_for("shown", |frame| frame["tick"].as_u64() > Some(first + 60));
    ann.stop();
    assert_eq!(bob.wait_for("left", |event| event["id"] == ann.id())["reason"], "quit");
    bob.signal("INT");
    bob.ends_with(0);

    let (recorded, shown) = (path(&ann.events("moved")), path(&bob.events("shown")));
    assert!(shown.iter().all(|(tick, spot)| recorded.get(tick) == Some(spot)));
    let summary: Value = serde_json::from_str(ann.stdout().lines().last().unwrap()).unwrap();
    assert_eq!(summary["event"], "summary");
    assert_eq!(summary["players"], json!([lowest, highest]));
    assert_eq!((&summary["vip"], &summary["dropped"]), (&json!(lowest), &json!(0)));
    assert!(summary["buffers_received"].as_u64() > Some(0));
    let by_channel: [u64; 8] =
        serde_json::from_value(summary["buffers_by_channel"].clone()).unwrap();
    assert!(by_channel.iter().all(|&buffers| buffers > 0), "{by_channel:?}");
}

#[test]
fn one_address_is_enough_to_meet_a_room_of_quic_and_tcp_players() {
    let mut crowd = Process::bot(&["--count", "3", "--listen", TCP_ON_LOOPBACK]);
    let newcomer = Process::bot(&["--peer", &crowd.address()]);
    let me = newcomer.id();
    let all_met = || crowd.events("joined").iter().filter(|event| event["id"] == me).count() == 3;
    let is_linked = |ready: &Value| {
        newcomer.wait_for("route", |event| event["id"] == ready["me"] && event["via"] == "direct");
    };
    assert!(comes_true(all_met), "{}", crowd.story());
    crowd.events("ready").iter().for_each(is_linked);
    assert_eq!(crowd.events("ready").len(), 3);
    crowd.crash();
}

#[test]
fn the_first_of_a_crowd_reports_while_the_rest_are_still_starting() {
    let crowd = Process::bot(&["--count", "500"]);
    let first = crowd.id();
    crowd.wait_for("joined", |event| event["me"] == first);
    assert!(crowd.events("ready").len() < 500);
}

#[test]
fn a_bot_with_a_time_limit_ends_by_itself_and_keeps_its_key() {
    let folder = tempfile::tempdir().unwrap();
    let key = folder.path().join("me.key");
    let [first, second] = [(); 2].map(|()| {
        let mut bot = Process::bot(&["--seconds", "0.1", "--identity", key.to_str().unwrap()]);
        bot.ends_with(0);
        assert_eq!(bot.events("summary").len(), 1);
        bot.id()
    });
    assert_eq!(first, second);
}

#[test]
fn a_mangled_invite_opens_a_private_room_and_the_secret_stays_out_of_logs() {
    let variables = [("HOBNOB_SECRET", "open sesame"), ("RUST_LOG", "debug")];
    let host = Process::bot_with(&variables, &["--room", "Den"]);
    let ticket = host.invite();
    let guest = Process::bot(&["--invite", &format!("“{}\n {}”.", &ticket[..30], &ticket[30..])]);
    let by_flag =
        Process::bot(&["--room", "den", "--secret", "open sesame", "--peer", &host.address()]);
    let by_variable = Process::bot_with(&[("HOBNOB_INVITE", &ticket)], &[]);
    for other in [&host, &by_flag, &by_variable] {
        guest.sees(other);
    }
    let log = host.stderr();
    assert!(log.contains("DEBUG") && !log.contains("sesame") && !log.contains(&ticket));
}

/// A DHT, a relay and a STUN server on loopback that never answer, and the flags that name them.
fn silent_servers() -> (UdpSocket, [String; 3]) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let at = socket.local_addr().unwrap();
    (socket, ["--dht-bootstrap=", "--nostr=ws://", "--stun="].map(|flag| format!("{flag}{at}")))
}

#[test]
fn a_hosts_link_is_its_page_its_code_and_its_own_servers_and_a_program_joins_by_it() {
    let (socket, [dht, nostr, stun]) = silent_servers();
    let host =
        Process::bot(&["--host", "--page", "https://example.org/play/", &dht, &nostr, &stun]);
    let (words, at) = (host.code().replace(' ', "-"), socket.local_addr().unwrap());
    let link = format!("https://example.org/play/#{words}&nostr=ws://{at}&stun={at}");
    assert_eq!(host.ready()["link"], link);
    Process::bot(&["--invite", &link, "--peer", &host.address(), &dht]).sees(&host);
}

#[test]
fn a_hosting_crowd_makes_one_room_whose_code_needs_no_quotes() {
    let (_socket, [dht, nostr, stun]) = silent_servers();
    let crowd = Process::bot(&["--host", "--count", "2", &dht, &nostr, &stun]);
    let (code, address) = (crowd.code(), crowd.address());
    let second = crowd.wait_for("joined", |_| true);
    assert!(crowd.events("ready").iter().all(|ready| ready["code"] == code), "{second}");
    assert!(crowd.invite().starts_with("hobnob1"));

    let shouted = code.to_uppercase();
    let words: Vec<_> = shouted.split(' ').collect();
    let guest = Process::bot(
        &[&["--invite"], &words[..], &["--peer", &address, &dht, &nostr, &stun]].concat(),
    );
    guest.sees(&crowd);
    assert_eq!(guest.ready()["code"], code);
    assert_eq!(Process::bot(&[]).ready().get("code"), None);
}

#[test]
fn a_hosts_commands_remove_a_player_and_lock_the_room_and_a_guests_do_nothing() {
    let (_socket, [dht, nostr, stun]) = silent_servers();
    let bot = |flags: &[&str]| Process::bot(&[flags, &[&dht, &nostr, &stun]].concat());
    let guest = |host: &Process, name, line| {
        bot(&["--invite", &host.code(), "--peer", &host.address(), "--name", name, "--say", line])
    };
    let host = bot(&["--host", "--name", "Host", "--say", "/remove Pest"]);
    let rebel = guest(&host, "Rebel", "/remove Host");
    rebel.sees(&host);
    let pest = guest(&host, "Pest", "/lock");
    for witness in [&host, &rebel] {
        witness.wait_for("left", |it| it["id"] == pest.id());
        let code = witness.wait_for("code", |_| true);
        assert_ne!(code["code"], host.code());
        assert_eq!((witness.events("left").len(), witness.events("chat").len()), (1, 0));
    }

    let host = bot(&["--host", "--say", "/lock"]);
    let first = guest(&host, "First", "hello");
    host.wait_for("chat", |_| true);
    let late = guest(&host, "Late", "hello");
    late.says("this room is locked");
    assert_eq!((late.events("joined").len(), first.events("joined").len()), (0, 1));
}

#[test]
fn a_host_without_events_prints_its_code_and_who_can_use_it() {
    let (_socket, [dht, nostr, stun]) = silent_servers();
    let host = Process::start(&[
        "bot",
        "--host",
        "--no-mdns",
        "--listen",
        QUIC_ON_LOOPBACK,
        &dht,
        &nostr,
        &stun,
    ]);
    assert!(comes_true(|| host.stdout().contains("It works only on this")), "{}", host.story());
    assert!(host.stdout().parse::<hobnob_net::Invite>().unwrap().is_code());
}

#[test]
fn flags_that_contradict_host_are_wrong_usage() {
    let (_socket, [dht, nostr, stun]) = silent_servers();
    for (flags, cause) in [
        (["--room", "den"], "--room"),
        (["--invite", "friends"], "--invite"),
        (["--secret", "hush"], "a secret of its own"),
        (["--dht-bootstrap", "127.0.0.1"], "127.0.0.1"),
        (["--nostr", "https://example.org"], "wss://"),
        (["--stun", "127.0.0.1"], "STUN"),
        (["--page", "example.org"], "https://"),
    ] {
        let mut run = Process::bot(&[&["--host", &dht, &nostr, &stun][..], &flags].concat());
        run.ends_with(2);
        assert!(run.stderr().contains(cause), "{}", run.story());
    }
}

#[test]
fn addresses_work_as_people_paste_them() {
    let node = Process::node(&format!("'{QUIC_ON_LOOPBACK}'"));
    let first = Process::bot(&["--rendezvous", &format!("\"{}\".", node.address())]);
    let second = Process::bot(&["--rendezvous", &format!("it is at {}.", node.address())]);
    let address = first.address();
    let third = Process::bot(&["--peer", &format!("> {}\n> {}", &address[..50], &address[50..])]);
    first.sees(&second);
    first.sees(&third);
}

#[test]
fn a_player_without_the_secret_is_told_so_and_sees_nobody() {
    let host = Process::bot(&["--secret", "right"]);
    for secret in [&["--secret", "wrong"][..], &[]] {
        let stranger = Process::bot(&[secret, &["--trace", "--peer", &host.address()]].concat());
        stranger.says("different secret");
        assert_eq!((stranger.events("joined"), stranger.events("shown")), (vec![], vec![]));
    }
    assert_eq!(host.events("joined"), [] as [Value; 0]);
}

#[test]
fn doctor_finds_a_player_and_takes_its_leave() {
    let player = Process::bot(&[]);
    let flags = ["doctor", "--no-mdns", "--listen", QUIC_ON_LOOPBACK, "--peer", &player.address()];
    let mut doctor = Process::start(&flags);
    doctor.ends_with(0);
    doctor.has_printed("ok   Player: reached /ip4/127.0.0.1");
    doctor.has_printed("ok   Room: found 1 player");
    doctor.has_printed("port mapping: off");
    assert_eq!(player.wait_for("left", |_| true)["reason"], "quit");
}

#[test]
fn doctor_tries_a_code_with_the_node_that_the_lobby_remembers() {
    let ((_socket, [dht, nostr, stun]), folder) = (silent_servers(), tempfile::tempdir().unwrap());
    let node = Process::node(QUIC_ON_LOOPBACK);
    let host = Process::bot(&["--host", &dht, &nostr, &stun, "--rendezvous", &node.address()]);
    let settings = json!({ "version": 1, "rendezvous": [node.address()] });
    std::fs::write(folder.path().join("settings.json"), settings.to_string()).unwrap();
    let mut doctor = Command::new(BINARY);
    doctor.args(["doctor", "--no-mdns", "--listen", QUIC_ON_LOOPBACK, &dht, &nostr, &stun]);
    doctor.args(["--invite", &host.code()]).env("HOBNOB_SETTINGS_DIR", folder.path());
    let _doctor = Process::spawn(&mut doctor);
    host.wait_for("joined", |player| player["name"] == "Doctor");
}

#[test]
fn help_and_completions_go_to_standard_output() {
    for (args, words) in [
        (&["--help"][..], "hobnob play --invite TICKET"),
        (&["--version"], env!("CARGO_PKG_VERSION")),
        (&["bot", "--help"], "--frames-per-buffer"),
        (&["completions", "bash"], "--rendezvous"),
    ] {
        Process::start(args).ends_with(0).has_printed(words);
    }
}

#[test]
fn the_debug_log_explains_a_dial_a_join_and_a_drop() {
    let mut friend = Process::bot(&[]);
    let id = friend.id();
    let watcher =
        Process::bot_with(&[("RUST_LOG", "hobnob_net=debug")], &["--peer", &friend.address()]);
    watcher.sees(&friend);
    friend.crash();
    watcher.says("a link is down, because it is silent");
    watcher.says("silent_for");
    let log = watcher.stderr();
    for words in
        [["dialling", "User"], ["joined: its profile", "Link(Direct)"], ["dropped", "Reaped"]]
    {
        let explains =
            |line: &str| line.contains(&id) && words.iter().all(|word| line.contains(word));
        assert!(log.lines().any(explains), "{words:?} is not in\n{log}");
    }
}

#[test]
fn a_guest_with_an_invite_and_no_map_plays_in_the_hosts_and_one_with_neither_is_told() {
    let hall = concat!(env!("CARGO_MANIFEST_DIR"), "/src/world/town/hall.tmx");
    let host = Process::bot(&["--map", hall, "--trace"]);
    let guest = Process::bot(&["--invite", &host.invite(), "--trace"]);
    assert_eq!(guest.wait_for("world", |_| true)["name"], "Hall of Columns");
    guest.wait_for("shown", |_| true);
    host.wait_for("shown", |_| true);
    assert!(host.stderr().contains("props.tsx") && !host.stderr().contains("walkers.png"));
    let stranger = Process::bot(&["--peer", &host.address()]);
    stranger
        .wait_for("notice", |notice| notice["text"].as_str().unwrap().contains("different map"));
    assert_eq!([host.events("flagged"), guest.events("flagged")].concat(), [] as [Value; 0]);
}
