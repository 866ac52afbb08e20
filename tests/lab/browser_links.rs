//! One link, opened in Chromium in other homes, from a static https host.

use std::fs;
use std::path::Path;

use serde_json::json;
use tempfile::TempDir;

use crate::browser::link;
use crate::chromium::{Browser, PHONE};
use crate::network::{Home, Nat};
use crate::play::{all_see_all, let_play, measured, meet};
use crate::process::{Process, comes_true, now_ms, t_ms};
use crate::servers::{Servers, TOOLS};
use crate::world::{NO_DHT, NO_RELAY, PYTHON, fixture};

/// The lab's host has no certificate that Chromium knows, and its relay has none at all.
const LAX: [&str; 2] = ["--ignore-certificate-errors", "--allow-running-insecure-content"];

/// An odd number, so that one of them is the median.
const VISITS: usize = 7;

struct Site {
    url: String,
    server: Process,
    folder: TempDir,
}

impl Site {
    fn new(servers: &Servers) -> Self {
        let page = std::env::var("HOBNOB_PAGE").expect("HOBNOB_PAGE names the page's folder");
        let (host, folder) = (servers.server(200), tempfile::tempdir().unwrap());
        let trystero = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/fixtures/trystero.html");
        host.run(&format!(
            "cp {page}/* {trystero} {TOOLS}/trystero.js {}",
            folder.path().display()
        ));
        let server = fixture(&host, "https.py", &[folder.path().to_str().unwrap()]);
        Self { url: format!("https://{}/games/", host.ip), server, folder }
    }
}

fn phone(home: &Home) -> Browser {
    Browser::start(&home.computer, PHONE, &LAX)
}

fn opening(home: &Home, link: &str) -> Browser {
    let phone = phone(home);
    phone.open(&format!("{link}&play&trace"));
    phone.player.ready();
    phone
}

fn wait_until_kept(phone: &Browser) {
    phone.wait_until("Boolean(navigator.serviceWorker.controller)");
}

#[test]
#[ignore = "needs root, Chromium, the page and .ci/lab-tools"]
fn a_program_hosts_and_a_phone_in_another_home_taps_join() {
    let servers = Servers::new();
    let (site, homes) = (Site::new(&servers), [1, 2].map(|it| servers.home(it, Nat::Ordinary)));
    let host = servers.host(&homes[0].computer, &site.url);
    let guest = phone(&homes[1]);
    guest.open(&format!("{}&trace", link(&host)));
    guest.screenshot("link-lobby");
    assert_eq!(servers.subscriber_count(), 1, "no relay hears of a guest who has yet to choose");
    guest.press("Join");
    all_see_all(&[&host, &guest.player]);
    guest.screenshot("link-town");
    assert!(!site.server.stderr().contains(&host.code().replace(' ', "-")));
}

#[test]
#[ignore = "needs root, Chromium, the page and .ci/lab-tools"]
fn a_phone_taps_host_and_a_program_a_phone_with_the_six_words_and_its_own_bot_join() {
    let servers = Servers::new();
    let (site, homes) = (Site::new(&servers), [1, 2, 3].map(|it| servers.home(it, Nat::Ordinary)));
    let lobby = format!("{}#{}&trace", site.url, servers.options());
    let host = phone(&homes[0]);
    host.open(&lobby);
    host.screenshot("link-lobby-uninvited");
    host.press("Host");
    let program = servers.guest(&homes[1].computer, &link(&host.player));
    meet("a program joins a phone", &[&host.player, &program]);
    host.screenshot("link-hosting");
    host.wait_until(&format!("location.href == '{}&trace'", link(&host.player)));

    let guest = phone(&homes[2]);
    guest.open(&lobby);
    guest.press("Code");
    guest.enter(&host.player.code());
    all_see_all(&[&host.player, &program, &guest.player]);

    drop((program, guest));
    ["Hide", "Menu", "Call a bot"].into_iter().for_each(|button| host.press(button));
    host.player.wait_for("joined", |it| it["name"].as_str().unwrap().starts_with("Bot "));
}

#[test]
#[ignore = "needs root, Chromium, the page and .ci/lab-tools"]
fn browsers_alone_outlast_their_host_a_reload_and_an_outage_and_reopen_their_room() {
    let servers = Servers::new();
    let (site, homes) = (Site::new(&servers), [1, 2, 3].map(|it| servers.home(it, Nat::Ordinary)));
    let host = opening(&homes[0], &format!("{}#&host{}", site.url, servers.options()));
    let link = link(&host.player);
    let [a, b] = [1, 2].map(|at| opening(&homes[at], &link));
    all_see_all(&[&host.player, &a.player, &b.player]);
    println!("three browsers met with {} events", servers.events().len());

    let left = host.open("about:blank");
    a.player.ms_until("left", &host.player, left);
    let reloaded = now_ms();
    a.call("Page.reload", json!({}));
    assert_eq!(a.player.wait_for("ready", |it| t_ms(it) > reloaded)["me"], a.player.id());
    measured("back after a reload", a.player.ms_until("joined", &b.player, reloaded));
    all_see_all(&[&a.player, &b.player]);

    let cut = now_ms();
    homes[1].router.filter("forward", "drop");
    a.player.ms_until("left", &b.player, cut);
    let_play(&a.player, 10);
    homes[1].router.clear_filters();
    measured("back after an outage", a.player.ms_until("joined", &b.player, now_ms()));

    a.open("about:blank");
    b.open("about:blank");
    let reopened = host.open(&format!("{link}&play&trace"));
    host.player.wait_for("notice", |it| {
        t_ms(it) > reopened && it["text"].as_str().unwrap().contains("nobody else")
    });
    host.screenshot("link-looking");
    let opened = b.open(&format!("{link}&play&trace"));
    b.player.ms_until("joined", &host.player, opened);
}

#[test]
#[ignore = "needs root, Chromium, the page and .ci/lab-tools"]
fn two_browsers_that_are_cut_off_together_find_the_room_again() {
    let servers = Servers::new();
    let (site, homes) = (Site::new(&servers), [1, 2].map(|it| servers.home(it, Nat::Ordinary)));
    let host = servers.host(&homes[0].computer, &site.url);
    let _friends = [(); 2].map(|()| servers.guest(&homes[0].computer, &link(&host)));
    let upstairs = servers.lab.computer(&homes[1].lan, 2, 3);
    let [a, b] = [&homes[1].computer, &upstairs].map(|at| {
        let phone = Browser::start(at, PHONE, &LAX);
        phone.open(&format!("{}&play&trace", link(&host)));
        phone.player.sees(&host);
        phone.hide();
        phone
    });
    a.player.routes(&b.player, "direct");
    let cut = now_ms();
    homes[1].router.filter("forward", "drop");
    a.player.ms_until("left", &host, cut);
    let_play(&a.player, 12);
    // As after a longer outage, both routers forget the way between the homes.
    homes[0].router.run("conntrack -D -p udp");
    homes[1].router.run("conntrack -F");
    homes[1].router.clear_filters();
    measured("back after an outage", a.player.ms_until("joined", &host, now_ms()));
    all_see_all(&[&host, &a.player, &b.player]);
}

#[test]
#[ignore = "needs root, Chromium, the page and .ci/lab-tools"]
fn a_phone_behind_a_strict_router_and_its_host_are_both_told_what_would_help() {
    let servers = Servers::new();
    let site = Site::new(&servers);
    let host = servers.host(&servers.home(1, Nat::Ordinary).computer, &site.url);
    let guest = opening(&servers.home(2, Nat::Random), &link(&host));
    guest.player.wait_for("notice", |it| it["text"].as_str().unwrap().contains("try Wi-Fi"));
    guest.screenshot("link-too-strict");
    host.says("the router in their home is too strict");
}

#[test]
#[ignore = "needs root, Chromium, the page and .ci/lab-tools"]
fn with_a_node_the_link_goes_through_it_and_needs_no_relay() {
    let servers = Servers::new();
    let (site, homes) = (Site::new(&servers), [1, 2].map(|it| servers.home(it, Nat::Ordinary)));
    let node = servers.server(100).hobnob(&["rendezvous", "--events"]);
    let (guest, address) = (phone(&homes[1]), node.address());
    for room in [&["--host", NO_DHT, NO_RELAY][..], &["--room", "den", "--secret", "hush"]] {
        let flags = [room, &["--page", &site.url, "--rendezvous", &address]].concat();
        let host = servers.bot(&homes[0].computer, &flags);
        guest.open("about:blank");
        guest.player.ms_until("shown", &host, guest.open(&format!("{}&play&trace", link(&host))));
    }
}

#[test]
#[ignore = "needs root, Chromium, the page and .ci/lab-tools"]
fn the_page_can_be_installed_opens_from_its_cache_and_updates_for_newer_friends() {
    let servers = Servers::new();
    let (site, home) = (Site::new(&servers), servers.home(1, Nat::Ordinary));
    // Chromium installs nothing from a host whose certificate it doubts, but it trusts this machine.
    let mut serve = home.computer.command(PYTHON);
    serve.args(["-m", "http.server", "-b", "127.0.0.1", "8000"]).current_dir(&site.folder);
    let (mut server, url) = (Process::spawn(&mut serve), "http://127.0.0.1:8000/");
    assert!(comes_true(|| home.computer.run("ss -Hltn").contains(":8000")));
    let phone = phone(&home);
    phone.open(url);
    wait_until_kept(&phone);
    assert_eq!(phone.call("Page.getAppManifest", json!({}))["errors"], json!([]));
    assert_eq!(
        phone.call("Page.getInstallabilityErrors", json!({}))["installabilityErrors"],
        json!([])
    );

    phone.evaluate("window.isOld = true; hobnobUpdate()");
    phone.settle();
    assert_eq!(phone.evaluate("window.isOld"), true, "it stays while its host has nothing newer");
    publish_newer(site.folder.path());
    phone.evaluate("hobnobUpdate()");
    phone.wait_until("!window.isOld && document.querySelector('main')?.hidden");
    phone.wait_until(
        "caches.keys().then((names) => names.every((name) => /newer|unpacked/.test(name)))",
    );

    server.crash();
    phone.call("Network.clearBrowserCache", json!({}));
    phone.open("about:blank");
    phone.open(url);
    phone.settle();
}

fn publish_newer(folder: &Path) {
    let worker = fs::read_to_string(folder.join("worker.js")).unwrap();
    fs::write(folder.join("worker.js"), worker.replace("VERSION = \"", "VERSION = \"newer"))
        .unwrap();
}

#[test]
#[ignore = "needs root, Chromium, the page and .ci/lab-tools"]
fn the_time_from_a_link_to_a_friend_beside_trysteros() {
    let servers = Servers::new();
    let (site, homes) = (Site::new(&servers), [1, 2].map(|it| servers.home(it, Nat::Ordinary)));
    let [host, guest] = homes.each_ref().map(phone);
    let median = |what: &str, visit: &dyn Fn() -> i64| {
        // The first visit fills the cache.
        let mut times = Vec::from_iter((0..=VISITS).map(|_| visit()).skip(1));
        times.sort_unstable();
        measured(&format!("{what}, the median of {times:?}"), times[VISITS / 2]);
    };
    let visit_to = |friend: &Process| {
        let opened = guest.open(&format!("{}&play&trace", link(friend)));
        let ms = guest.player.ms_until("shown", friend, opened);
        let ready = t_ms(&guest.player.wait_for("ready", |it| t_ms(it) >= opened)) - opened;
        let events =
            servers.events().into_iter().map(|it| t_ms(&it) - opened).filter(|ms| *ms >= 0);
        println!("started at {ready} ms, events at {:?}", Vec::from_iter(events));
        wait_until_kept(&guest);
        let closed = guest.open("about:blank");
        friend.wait_for("left", |it| t_ms(it) >= closed);
        ms
    };
    let program = servers.host(&homes[0].computer, &site.url);
    median("until a program is seen to move", &|| visit_to(&program));
    drop(program);

    // Drawing with no graphics card would take the CPU that is measured.
    host.open(&format!("{}#&host&trace{}", site.url, servers.options()));
    host.settle();
    host.hide();
    median("until a browser is seen to move", &|| visit_to(&host.player));

    let theirs =
        format!("{}trystero.html#room,{},{}", site.url, servers.relay_url, servers.stun[0]);
    host.open(&theirs);
    median("until Trystero's first message", &|| {
        let opened = guest.open(&theirs);
        let ms = t_ms(&guest.player.wait_for("message", |it| t_ms(it) > opened)) - opened;
        guest.open("about:blank");
        ms
    });
}
