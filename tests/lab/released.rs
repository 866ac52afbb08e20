//! Today's binary with the released one, which `.ci/released` builds. Each test is played both ways
//! round: first with today's as the host or the node, and then with the released one.

use std::path::{Path, PathBuf};
use std::process::Command;

use hobnob::settings::Settings;
use serde_json::{Value, json};

use crate::network::{Host, Lab, Nat};
use crate::play::{let_play, measured, ms_until_all_see_all_move, nobody_was_dropped, share_shown};
use crate::process::{BINARY, Process, now_ms};
use crate::world::World;

pub fn released(program: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/released/debug").join(program);
    assert!(path.exists(), "{} is missing; run .ci/released to build it", path.display());
    path
}

fn both_ways_round(play: impl Fn(&Path, &Path)) {
    let (today, released) = (Path::new(BINARY), released("hobnob"));
    play(today, &released);
    play(&released, today);
}

fn start(version: &Path, host: &Host, args: &[&str]) -> Process {
    let process = Process::spawn(host.command(version).args(args));
    process.ready();
    process
}

fn bot(version: &Path, host: &Host, args: &[&str]) -> Process {
    start(version, host, &[&["bot", "--trace"], args].concat())
}

fn dancer(version: &Path, host: &Host, args: &[&str]) -> Process {
    bot(version, host, &[&["--walk", "dance"], args].concat())
}

/// Ends them one after the other, and sees that neither took the other's packets for bad ones.
fn summaries(mut bots: [Process; 2]) -> [Value; 2] {
    nobody_was_dropped(&bots.each_ref());
    bots.each_mut().map(|bot| {
        bot.signal("TERM");
        assert_eq!(bot.exit_code(), Some(0));
        let summary = bot.events("summary").remove(0);
        assert_eq!((&summary["dropped"], &summary["banned"]), (&0.into(), &0.into()));
        summary
    })
}

#[test]
#[ignore = "needs root, network namespaces and the released binary"]
fn they_meet_on_a_lan_and_see_every_frame() {
    both_ways_round(|first, second| {
        let lab = Lab::new();
        let hosts = lab.lan::<2>();
        let a = dancer(first, &hosts[0], &[]);
        let_play(&a, 2);
        let b = dancer(second, &hosts[1], &[]);
        measured("they see each other", ms_until_all_see_all_move(&[&a, &b], b.started_ms));
        let_play(&a, 3);
        assert_eq!([share_shown(&a, &b), share_shown(&b, &a)], [1.0; 2]);
        b.signal("TERM");
        assert_eq!(a.wait_for("left", |_| true)["reason"], "quit");
    });
}

#[test]
#[ignore = "needs root, network namespaces and the released binary"]
fn an_invite_opens_a_private_room_over_quic_and_over_tcp() {
    both_ways_round(|hosts_version, guests_version| {
        let lab = Lab::new();
        let hosts = lab.lan::<3>();
        hosts[2].filter("input", "meta l4proto udp drop");
        let room = ["--no-mdns", "--room", "Café", "--secret"];
        let host = dancer(hosts_version, &hosts[0], &[&room[..], &["hush"]].concat());
        let address = host.address();
        let wrong = [&room[..], &["wrong", "--peer", &address]].concat();
        dancer(guests_version, &hosts[1], &wrong).says("different secret");
        let invited = ["--no-mdns", "--invite", &host.invite()];
        let [a, b] = [1, 2].map(|at| dancer(guests_version, &hosts[at], &invited));
        ms_until_all_see_all_move(&[&host, &a, &b], b.started_ms);
        assert_eq!(host.events("joined").len(), 2);
    });
}

#[test]
#[ignore = "needs root, network namespaces, libtorrent and the released binary"]
fn a_released_player_joins_a_hosted_room_by_its_long_invite() {
    let world = World::new();
    let homes = [1, 2].map(|number| world.home(number, Nat::Ordinary));
    let host = world.host(&world.server(3));
    let by_code = world.guest(&homes[0].computer, &host.code());
    let by_ticket = dancer(&released("hobnob"), &homes[1].computer, &["--invite", &host.invite()]);
    let all = [&host, &by_code, &by_ticket];
    measured("all see all", ms_until_all_see_all_move(&all, by_ticket.started_ms));
    nobody_was_dropped(&all);
}

#[test]
#[ignore = "needs root, network namespaces and the released binary"]
fn two_homes_meet_through_either_node_by_a_punch_or_by_its_relay() {
    both_ways_round(|nodes_version, other| {
        for (nat, route) in [(Nat::Ordinary, "direct"), (Nat::Random, "relay")] {
            let lab = Lab::new();
            let internet = lab.switch();
            let server = lab.host(&internet, "203.0.113.100");
            let homes = [1, 2].map(|number| lab.home(&internet, number, nat));
            let node = start(nodes_version, &server, &["rendezvous", "--events"]);
            let a = dancer(other, &homes[0].computer, &["--rendezvous", &node.address()]);
            let b = dancer(nodes_version, &homes[1].computer, &["--invite", &a.invite()]);
            measured(route, ms_until_all_see_all_move(&[&a, &b], b.started_ms));
            a.routes(&b, route);
            let_play(&a, 2);
            ms_until_all_see_all_move(&[&a, &b], now_ms());
            nobody_was_dropped(&[&a, &b]);
        }
    });
}

#[test]
#[ignore = "needs root, network namespaces and the released binary"]
fn either_forwards_for_a_mixed_pair_who_duel() {
    both_ways_round(|helpers_version, other| {
        let lab = Lab::new();
        let hosts = lab.lan::<3>();
        hosts[1].cut_from(&hosts[2]);
        let _helper = dancer(helpers_version, &hosts[0], &[]);
        let a = bot(helpers_version, &hosts[1], &["--start", "duel"]);
        let b = bot(other, &hosts[2], &["--start", "duel"]);
        a.routes(&b, "gossip");
        b.routes(&a, "gossip");
        agree_on_a_duel(&a, &b);
        nobody_was_dropped(&[&a, &b]);
    });
}

fn agree_on_a_duel(a: &Process, b: &Process) {
    let second_round = |bot: &Process| bot.wait_for("duel", |round| round["round"] == 2);
    let (ours, theirs) = (second_round(a), second_round(b));
    assert_eq!((&ours["id"], &theirs["id"]), (&b.id().into(), &a.id().into()));
    let results = [&ours, &theirs].map(|round| round["result"].as_str().unwrap());
    assert!(matches!(results, ["win", "lose"] | ["lose", "win"] | ["tie", "tie"]), "{results:?}");
}

/// The second comes late, when the first has already played alone.
fn play(game: &str, check: impl Fn([Process; 2])) {
    both_ways_round(|first, second| {
        let lab = Lab::new();
        let hosts = lab.lan::<2>();
        let a = bot(first, &hosts[0], &["--start", game]);
        let_play(&a, 3);
        let b = bot(second, &hosts[1], &["--start", game]);
        ms_until_all_see_all_move(&[&a, &b], b.started_ms);
        check([a, b]);
    });
}

#[test]
#[ignore = "needs root, network namespaces and the released binary"]
fn they_agree_on_a_duel() {
    play("duel", |[a, b]| agree_on_a_duel(&a, &b));
}

#[test]
#[ignore = "needs root, network namespaces and the released binary"]
fn they_agree_on_who_holds_each_column() {
    play("columns", |bots| {
        let_play(&bots[1], 5);
        let ids = bots.each_ref().map(Process::id);
        let [first, second] = summaries(bots).map(|summary| summary["columns"].clone());
        assert_eq!(first, json!({ "1": ids[0], "2": ids[1] }));
        assert_eq!(second["2"], ids[1]);
    });
}

#[test]
#[ignore = "needs root, network namespaces and the released binary"]
fn they_agree_on_the_kills_in_the_arcade() {
    play("arcade", |bots| {
        let_play(&bots[1], 12);
        let ids = bots.each_ref().map(Process::id);
        let summaries = summaries(bots);
        for id in ids {
            let [a, b] =
                summaries.each_ref().map(|summary| summary["kills"][&id].as_u64().unwrap());
            // A kill may have been on its way, and the second plays on for a moment.
            assert!(a.min(b) > 0 && a.abs_diff(b) <= 2, "{summaries:?}");
        }
    });
}

#[test]
#[ignore = "needs root, network namespaces and the released binary"]
fn a_key_file_of_either_is_the_same_player_to_the_other() {
    both_ways_round(|writer, reader| {
        let (lab, folder) = (Lab::new(), tempfile::tempdir().unwrap());
        let (host, key) = (lab.island(), folder.path().join("me.key"));
        let id = |version| bot(version, &host, &["--identity", key.to_str().unwrap()]).id();
        assert_eq!(id(writer), id(reader));
    });
}

#[test]
#[ignore = "needs the released binary"]
fn settings_that_the_released_version_saved_open_whole() {
    let (folder, node) = (tempfile::tempdir().unwrap(), "/dns/node.example/tcp/4001/p2p/ID");
    let mut save = Command::new(released("save_settings"));
    save.args(["Zoë", node, "attic", "Den"]).env("XDG_CONFIG_HOME", folder.path());
    assert!(save.status().unwrap().success());
    let file = std::fs::read(folder.path().join("hobnob/settings.json")).unwrap();
    let settings = Settings::parse(&file).unwrap();
    assert_eq!(settings.name.as_deref(), Some("Zoë"));
    assert_eq!(settings.recent_rooms, ["Den", "attic"]);
    assert_eq!(settings.rendezvous, [node]);
}

#[test]
#[ignore = "needs root, network namespaces and the released binary"]
fn a_released_player_forwards_football_and_flags_no_footballer() {
    let lab = Lab::new();
    let hosts = lab.lan::<3>();
    hosts[1].cut_from(&hosts[2]);
    let old = dancer(&released("hobnob"), &hosts[0], &[]);
    let [a, b] = [1, 2].map(|at| bot(Path::new(BINARY), &hosts[at], &["--start", "football"]));
    a.routes(&b, "gossip");
    for (watcher, kicker) in [(&a, &b), (&b, &a)] {
        watcher.wait_for("ball", |ball| ball["owner"] == kicker.id());
    }
    old.sees(&a);
    assert_eq!(old.events("flagged"), [] as [Value; 0]);
    nobody_was_dropped(&[&old, &a, &b]);
}
