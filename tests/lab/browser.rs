//! Players in Chromium. The binary must have its page: see `docs/developers/testing.md`. Each browser draws
//! without a graphics card, so run these one at a time.

use serde_json::{Value, json};

use crate::chromium::{Browser, DESKTOP, PHONE, PHONE_ON_ITS_SIDE};
use crate::network::{Host, Lab, Nat};
use crate::play::{all_see_all, let_play, measured, meet, ms_until_all_see_all_move};
use crate::process::{Process, comes_true, eventually, now_ms, t_ms};

pub const WEB: [&str; 2] = ["--web", "0.0.0.0:8080"];

/// Where things are on [`PHONE`].
const PAPER: [u32; 2] = [180, 290];
const CENTRE_SPOT: [u32; 2] = [180, 346];
/// To the right of the player, and below the board of wins wherever in the plaza it starts.
const OPEN_GROUND: [u32; 2] = [280, 420];
const STICK: [u32; 2] = [74, 566];

/// What a VPN's extension sets, to keep the machine's address from pages.
const LEAK_GUARD: &str = "--webrtc-ip-handling-policy=disable_non_proxied_udp";

const COUNT_CONNECTIONS: &str =
    "window.made = 0; window.RTCPeerConnection = class extends RTCPeerConnection {
    constructor(...settings) { super(...settings); window.made += 1 }
}";

const READ_METRICS: &str = r#"python3 -c "import http.client
node = http.client.HTTPConnection('127.0.0.1', 9464)
node.request('GET', '/metrics')
print(node.getresponse().read().decode())""#;

const COUNT_SOUNDS: &str = "{
    const { prototype } = AudioBufferSourceNode, { start } = prototype;
    prototype.start = function () { window.sounds = (window.sounds ?? 0) + 1; start.call(this) };
}";

/// Chromium gathers no address without a default route. This one leads nowhere.
pub fn party<const N: usize>(lab: &Lab) -> [Host; N] {
    let hosts = lab.lan();
    hosts.iter().for_each(|host| drop(host.run("ip route add default via 10.0.0.254")));
    hosts
}

pub fn link(server: &Process) -> String {
    server.ready()["link"].as_str().unwrap().to_owned()
}

fn node(host: &Host) -> Process {
    host.hobnob(&["rendezvous", "--events", WEB[0], WEB[1]])
}

fn last(events: Vec<Value>) -> Value {
    events.into_iter().next_back().unwrap()
}

/// Does something, and waits until `watcher` sees `mover` well to the right of where it was.
#[track_caller]
fn sees_it_go_right(watcher: &Process, mover: &Process, act: impl FnOnce()) {
    let (id, x, since) = (mover.id(), last(mover.events("moved"))["x"].as_i64().unwrap(), now_ms());
    act();
    watcher.wait_for("shown", |it| {
        it["id"] == id && t_ms(it) > since && it["x"].as_i64() > Some(x + 15)
    });
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn a_phone_at_a_party_picks_a_name_and_walks_and_chats_by_touch() {
    let lab = Lab::new();
    let [laptop, phone] = party(&lab);
    let host =
        laptop.bot(&[WEB[0], WEB[1], "--secret", "ours", "--say", "ようこそ <b>مرحبا</b> 🎉"]);
    let guest = Browser::start(&phone, PHONE, &[]);
    guest.open(&format!("{}&trace", link(&host)));
    guest.screenshot("phone-lobby");
    guest.evaluate(COUNT_SOUNDS);
    guest.press("Name");
    guest.enter("Zoë 小");
    host.wait_for("joined", |it| it["name"] == "Zoë 小");
    all_see_all(&[&host, &guest.player]);
    guest.player.wait_for("chat", |it| it["text"] == "ようこそ <b>مرحبا</b> 🎉");

    guest.press("Chat");
    guest.wait_until("document.activeElement.matches('input, textarea')");
    guest.enter("привет, 世界");
    host.wait_for("chat", |it| it["text"] == "привет, 世界" && it["id"] == guest.player.id());
    guest.screenshot("phone-town");

    sees_it_go_right(&host, &guest.player, || guest.tap(OPEN_GROUND));
    guest.touch("touchStart", Some(STICK));
    guest.touch("touchMove", Some([STICK[0] - 40, STICK[1]]));
    let (x, since) = (last(guest.player.events("moved"))["x"].as_i64().unwrap(), now_ms());
    host.wait_for("shown", |it| t_ms(it) > since && it["x"].as_i64() < Some(x - 15));
    guest.touch("touchEnd", None);

    guest.wait_until("window.sounds > 2");

    guest.press("Menu");
    guest.screenshot("phone-menu");
    guest.evaluate("addEventListener('copy', (event) => window.copied = event.target.value)");
    ["Invite", "Copy link"].into_iter().for_each(|button| guest.press(button));
    guest.screenshot("phone-invite");
    guest.wait_until(
        "!isSecureContext && window.copied?.startsWith('http://10.0.0.1:8080/#hobnob1')",
    );
    guest.resize(PHONE_ON_ITS_SIDE);
    guest.screenshot("phone-invite-on-its-side");
    guest.resize(DESKTOP);
    guest.screenshot("desktop-town");
    assert_eq!(host.events("flagged"), [] as [Value; 0]);
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn a_phone_fetches_only_its_own_language() {
    let lab = Lab::new();
    let [laptop, phone] = party(&lab);
    let host = laptop.bot(&WEB);
    let guest = Browser::start(&phone, PHONE, &["--accept-lang=nl,es-MX,de"]);
    guest.open(&format!("{}&play&trace", link(&host)));
    guest.player.sees(&host);
    guest.screenshot("phone-in-spanish");
    let fetched = "performance.getEntriesByType('resource').map(({ name }) => name.slice(-5))";
    let languages = guest.evaluate(&format!("{fetched}.filter((name) => name.endsWith('.po'))"));
    assert_eq!(languages, json!(["es.po"]));
    assert_eq!(guest.evaluate("document.documentElement.lang"), "es");
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn a_phone_on_a_lossy_line_finishes_a_duel_by_touch() {
    let lab = Lab::new();
    let [laptop, phone] = party(&lab);
    for host in [&laptop, &phone] {
        host.filter("input", "meta l4proto udp numgen random mod 100 < 10 drop");
    }
    let host = laptop.hobnob(&["bot", "--events", "--start", "duel", WEB[0], WEB[1]]);
    let guest = Browser::playing(&phone, &format!("{}&start=duel", link(&host)));
    guest.player.sees(&host);
    let ours = eventually(|| {
        guest.tap([180, 450]);
        guest.player.events("duel").pop()
    });
    guest.screenshot("phone-duel");
    let ours = ours.expect("a tap on the middle card plays it");
    let theirs = host.wait_for("duel", |it| it["round"] == ours["round"]);
    let results = [&ours, &theirs].map(|it| it["result"].as_str().unwrap());
    assert!(matches!(results, ["win", "lose"] | ["lose", "win"] | ["tie", "tie"]), "{results:?}");
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn a_phone_kicks_the_ball_by_touch_and_a_native_player_takes_it_over() {
    let lab = Lab::new();
    let [laptop, phone] = party(&lab);
    let host = laptop.bot(&WEB);
    let guest = Browser::playing(&phone, &format!("{}&start=football", link(&host)));
    guest.player.sees(&host);
    let first = guest.player.wait_for("ball", |it| it["owner"].is_string());
    guest.settle();
    guest.touch("touchStart", Some(CENTRE_SPOT));
    guest.player.wait_for("ball", |it| it["x"] != first["x"]);
    guest.touch("touchEnd", None);
    let rival = laptop.bot(&["--start", "football", "--invite", &host.invite()]);
    guest.player.wait_for("ball", |it| it["owner"] == rival.id());
    guest.screenshot("phone-football");
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn a_hidden_tab_stays_and_a_reloaded_or_locked_one_is_back_as_the_same_player() {
    let lab = Lab::new();
    let [laptop, phone] = party(&lab);
    let host = laptop.bot(&WEB);
    let guest = Browser::start(&phone, PHONE, &[]);
    let opened = guest.open(&format!("{}&play&trace", link(&host)));
    measured("from the link to a friend", guest.player.ms_until("shown", &host, opened));
    guest.settle();
    let sum = "performance.getEntries().reduce((sum, it) => sum + (it.transferSize ?? 0), 0)";
    let bytes = guest.evaluate(sum).as_u64().unwrap();
    assert!((1_000_000..=3_000_000).contains(&bytes), "the page took {bytes} bytes");

    let reloaded = now_ms();
    guest.call("Page.reload", json!({}));
    let again = guest.player.wait_for("ready", |it| t_ms(it) > reloaded);
    assert_eq!(again["me"], guest.player.id());
    let back = ms_until_all_see_all_move(&[&host, &guest.player], t_ms(&again));
    measured("back after a reload", t_ms(&again) - reloaded + back);
    guest.settle();

    let locked = now_ms();
    phone.signal_all("STOP");
    host.ms_until("left", &guest.player, locked);
    let unlocked = now_ms();
    phone.signal_all("CONT");
    measured("back after a lock", host.ms_until("joined", &guest.player, unlocked));
    all_see_all(&[&host, &guest.player]);

    guest.hide();
    let hidden = now_ms();
    let_play(&guest.player, 8);
    all_see_all(&[&host, &guest.player]);
    assert!(host.events("left").iter().all(|it| t_ms(it) < hidden), "{}", host.story());
    assert_eq!(host.events("flagged"), [] as [Value; 0]);
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn browsers_link_to_each_other_and_play_on_when_their_host_is_killed() {
    let lab = Lab::new();
    let [laptop, one, two] = party(&lab);
    let mut host = laptop.bot(&WEB);
    let [a, b] = [one, two].map(|phone| Browser::playing(&phone, &link(&host)));
    a.player.routes(&b.player, "direct");
    b.player.routes(&a.player, "direct");
    let killed = host.crash();
    for guest in [&a, &b] {
        guest.player.ms_until("left", &host, killed);
    }
    all_see_all(&[&a.player, &b.player]);
    let vips = || [&a, &b].map(|guest| last(guest.player.events("vip"))["id"].clone());
    assert!(comes_true(|| vips()[0] == vips()[1] && vips()[0] != host.id()));
    a.press("Chat");
    a.enter("still here");
    b.player.wait_for("chat", |it| it["text"] == "still here");
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn browsers_in_two_homes_meet_at_a_node_and_a_native_player_finds_them() {
    let lab = Lab::new();
    let internet = lab.switch();
    let node = node(&lab.host(&internet, "203.0.113.100"));
    let homes = [1, 2, 3].map(|number| lab.home(&internet, number, Nat::Ordinary));
    let room = format!("{}&room=den", link(&node));
    let [a, b] = [0, 1].map(|at| Browser::playing(&homes[at].computer, &room));
    all_see_all(&[&a.player, &b.player]);
    let native = homes[2].computer.bot(&["--room", "den", "--rendezvous", &node.address()]);
    let all = [&a.player, &b.player, &native];
    meet("a native player has met both", &all);
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn the_files_work_on_a_static_https_host_which_never_sees_the_invite() {
    let lab = Lab::new();
    let [laptop, phone, server] = party(&lab);
    let host = laptop.bot(&["--secret", "ours"]);
    let folder = std::env::var("HOBNOB_PAGE").expect("HOBNOB_PAGE names the page's folder");
    let site = crate::world::fixture(&server, "https.py", &[folder]);
    let guest = Browser::start(&phone, PHONE, &["--ignore-certificate-errors"]);
    guest.open(&format!("https://{}/games/#{}&play&trace", server.ip, host.invite()));
    all_see_all(&[&host, &guest.player]);
    let asked = site.stderr();
    assert!(asked.contains("/games/game.bin") && !asked.contains("hobnob1"), "{asked}");
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn a_wrong_secret_gets_nobody_in_and_the_guest_is_told() {
    let lab = Lab::new();
    let [laptop, phone] = party(&lab);
    let key = tempfile::tempdir().unwrap();
    let key = key.path().join("key");
    let start = |secret| {
        let listen = "/ip4/10.0.0.1/udp/5000/quic-v1";
        let key = key.to_str().unwrap();
        laptop.bot(&[WEB[0], WEB[1], "--identity", key, "--listen", listen, "--secret", secret])
    };
    let stale = link(&start("last week's"));
    let host = start("today's");
    let guest = Browser::playing(&phone, &stale);
    guest.player.wait_for("notice", |it| it["text"].as_str().unwrap().contains("secret"));
    guest.screenshot("phone-wrong-secret");
    assert_eq!((host.events("joined"), guest.player.events("joined")), (vec![], vec![]));
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn the_page_says_what_is_missing() {
    let lab = Lab::new();
    let [laptop, phone] = party(&lab);
    let host = laptop.bot(&WEB);
    let says = |words| format!("document.querySelector('main')?.innerText.includes('{words}')");
    let guest = Browser::start(&phone, PHONE, &["--disable-3d-apis"]);
    guest.open(&link(&host));
    guest.wait_until(&says("WebGL missing"));
    guest.call("Page.enable", json!({}));
    let without = json!({ "source": "delete window.RTCPeerConnection" });
    guest.call("Page.addScriptToEvaluateOnNewDocument", without);
    guest.call("Page.reload", json!({}));
    guest.wait_until(&says("WebRTC missing"));
    drop(guest);

    for script in ["*/game.js", "*/page.js"] {
        let guest = Browser::start(&phone, PHONE, &[]);
        guest.call("Network.enable", json!({}));
        guest.call("Network.setBlockedURLs", json!({ "urls": [script] }));
        guest.open(&link(&host));
        guest.wait_until(&says("could not be loaded"));
    }

    let guest = Browser::start(&phone, PHONE, &[LEAK_GUARD]);
    guest.open(&format!("{}&play&trace", link(&host)));
    guest.player.wait_for("notice", |it| it["text"].as_str().unwrap().contains("WebRTC"));
    guest.screenshot("phone-leak-guard");
    drop(guest);

    laptop.filter("input", "meta l4proto udp drop");
    let guest = Browser::playing(&phone, &link(&host));
    guest.player.wait_for("notice", |it| it["text"].as_str().unwrap().contains("nobody answers"));
    guest.screenshot("phone-nobody-answers");
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn a_phone_calls_a_bot_and_guesses_and_draws_by_touch() {
    let lab = Lab::new();
    let [laptop, phone] = party(&lab);
    let host = laptop.bot(&["--start", "easel", WEB[0], WEB[1]]);
    let guest = Browser::playing(&phone, &format!("{}&start=easel", link(&host)));
    let turn = |phase: &str, drawer: &Process| {
        let drawer = drawer.id();
        guest.player.wait_for("easel", |it| it["phase"] == phase && it["drawer"] == drawer)
    };
    guest.player.sees(&host);
    guest.press("Menu");
    guest.screenshot("phone-easel-menu");
    guest.press("Call a bot");
    guest.player.wait_for("easel", |it| it["here"] == 3);
    guest.press("Menu");
    guest.screenshot("phone-easel");
    guest.press("Start");
    turn("drawing", &host);
    guest.player.wait_for("easel", |it| it["drawn"].as_u64() > Some(15));
    guest.press("Chat");
    guest.enter("zeppelin");
    host.wait_for("chat", |it| it["text"] == "zeppelin");
    guest.screenshot("phone-guessing");

    // The turn ends 25 s after the called bot has recognised the picture.
    let_play(&host, 25);
    turn("between", &host);
    turn("choosing", &guest.player);
    guest.screenshot("phone-choosing");
    guest.tap(PAPER);
    turn("drawing", &guest.player);
    guest.settle();
    guest.touch("touchStart", Some(PAPER));
    for step in 1..6 {
        guest.touch("touchMove", Some([PAPER[0] + 20 * step, PAPER[1] - 10 * step]));
        guest.settle();
    }
    guest.touch("touchEnd", None);
    host.wait_for("easel", |it| {
        it["drawer"] == guest.player.id() && it["drawn"].as_u64() > Some(2)
    });
    guest.screenshot("phone-drawing");
    guest.resize(PHONE_ON_ITS_SIDE);
    guest.screenshot("phone-drawing-on-its-side");
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn a_link_that_is_opened_again_in_a_fresh_tab_is_the_same_player_but_not_in_another_room() {
    let lab = Lab::new();
    let [laptop, phone] = party(&lab);
    let host = laptop.bot(&WEB);
    let guest = Browser::playing(&phone, &link(&host));
    let id_at = |url: &str| {
        // A fresh tab has nothing of its own stored.
        guest.evaluate("addEventListener('pagehide', () => sessionStorage.clear())");
        guest.open("about:blank");
        let opened = guest.open(&format!("{url}&play&trace"));
        guest.player.wait_for("ready", |it| t_ms(it) >= opened)["me"].clone()
    };
    assert_eq!(id_at(&link(&host)), guest.player.id());
    assert_ne!(id_at("http://10.0.0.1:8080/#&room=attic"), guest.player.id());
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn a_phone_fetches_the_hosts_map_and_keeps_it() {
    let lab = Lab::new();
    let [laptop, phone] = party(&lab);
    let hall = concat!(env!("CARGO_MANIFEST_DIR"), "/src/world/town/hall.tmx");
    let host = laptop.bot(&[WEB[0], WEB[1], "--map", hall]);
    let guest = Browser::playing(&phone, &link(&host));
    let came = guest.player.wait_for("world", |it| it["name"] == "Hall of Columns");
    all_see_all(&[&host, &guest.player]);
    guest.screenshot("phone-own-map");
    let fetches = guest.player.events("fetching").len();
    assert!(fetches > 0 && host.events("flagged").is_empty());
    guest.evaluate(
        "indexedDB.open('hobnob/worlds').onsuccess = ({ target }) => target.result.transaction('bundles')
            .objectStore('bundles').getAll().onsuccess = ({ target }) => window.kept = target.result[0].length",
    );
    guest.wait_until(&format!("window.kept == {}", came["bytes"]));

    let since = now_ms();
    guest.evaluate("location.reload()");
    guest.player.wait_for("world", |it| t_ms(it) > since);
    assert!(guest.player.events("fetching")[fetches..].iter().all(|it| it["bytes"] == 0));
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn a_browser_that_names_a_room_at_a_node_gets_its_map() {
    let lab = Lab::new();
    let [server, laptop, phone] = party(&lab);
    let node = node(&server);
    let hall = concat!(env!("CARGO_MANIFEST_DIR"), "/src/world/town/hall.tmx");
    let host = laptop.bot(&["--room", "den", "--rendezvous", &node.address(), "--map", hall]);
    let guest = Browser::playing(&phone, &format!("{}&room=den", link(&node)));
    guest.player.wait_for("world", |it| it["name"] == "Hall of Columns");
    all_see_all(&[&host, &guest.player]);
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn a_dead_node_costs_a_page_few_connections_and_is_found_when_it_returns() {
    let (lab, folder) = (Lab::new(), tempfile::tempdir().unwrap());
    let [server, laptop, phone] = party(&lab);
    let key = folder.path().join("key").display().to_string();
    let flags = [WEB[0], WEB[1], "--identity", &key, "--metrics", "127.0.0.1:9464"];
    let start = || server.hobnob(&[&["rendezvous", "--events"], &flags[..]].concat());
    let mut node = start();
    let guest = Browser::playing(&phone, &format!("{}&room=den", link(&node)));
    // A connection that never linked would serve for every try, and none would be counted.
    assert!(comes_true(|| server.run(READ_METRICS).contains("_browsers 1\n")));
    guest.evaluate(COUNT_CONNECTIONS);
    node.crash();
    let_play(&guest.player, 40);
    let made = guest.evaluate("window.made").as_u64().unwrap();
    assert!((1..=3).contains(&made), "{made} connections");
    let node = start();
    laptop.bot(&["--room", "den", "--rendezvous", &node.address()]).sees(&guest.player);
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn the_link_names_the_wifi_though_a_vpn_has_the_default_route() {
    let lab = Lab::new();
    let [laptop] = party(&lab);
    lab.plug(&laptop, "vpn0", &lab.switch(), "10.8.0.2");
    laptop.run("ip route add 0.0.0.0/1 via 10.8.0.1; ip route add 128.0.0.0/1 via 10.8.0.1");
    let link = link(&laptop.bot(&WEB));
    assert!(link.starts_with("http://10.0.0.1:8080/"), "{link}");
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn a_link_is_no_longer_offered_once_its_server_has_gone() {
    let lab = Lab::new();
    let [laptop, phone] = party(&lab);
    let mut server = laptop.bot(&WEB);
    let friend = laptop.bot(&[]);
    let guest = Browser::playing(&phone, &link(&server));
    guest.player.sees(&friend);
    let crashed = server.crash();
    guest.player.ms_until("left", &server, crashed);
    ["Menu", "Invite"].into_iter().for_each(|button| guest.press(button));
    guest.wait_until("window.hobnobIsServed?.() === false");
    guest.screenshot("phone-server-gone");
    let controls = guest.controls();
    assert!(controls.contains_key("Hide") && !controls.contains_key("Copy link"), "{controls:?}");
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn after_a_vote_the_address_bar_has_the_new_link_and_a_reload_is_the_same_player() {
    let lab = Lab::new();
    let [laptop, one, two] = party(&lab);
    // Once the only program has been voted out, a page finds the others again only at a node.
    let node = node(&laptop);
    let pest = laptop.bot(&["--rendezvous", &node.address(), "--secret", "ours", "--name", "Pest"]);
    let link = link(&node) + &pest.invite();
    let [a, b] = [(one, "Ann"), (two, "Bob")]
        .map(|(phone, name)| Browser::playing(&phone, &format!("{link}&name={name}")));
    all_see_all(&[&pest, &a.player, &b.player]);
    let old = a.evaluate("location.hash");
    ["Menu", "More about Pest"].into_iter().for_each(|button| a.press(button));
    a.screenshot("phone-vote-menu");
    a.press("Vote to remove");
    b.screenshot("phone-vote");
    b.press("Vote out");
    a.player.wait_for("left", |it| it["id"] == pest.id());
    for voter in [&a, &b] {
        voter.wait_until(&format!("location.hash.split('&')[0] != {old}.split('&')[0]"));
    }

    let reloaded = now_ms();
    a.call("Page.reload", json!({}));
    assert_eq!(a.player.wait_for("ready", |it| t_ms(it) > reloaded)["me"], a.player.id());
    all_see_all(&[&a.player, &b.player]);
    a.screenshot("phone-after-a-vote");
}

#[test]
#[ignore = "needs root, Chromium and the page"]
fn what_the_released_page_stored_opens_whole() {
    let stored: Value = include_str!("../released/a487e32/page.json").parse().unwrap();
    let lab = Lab::new();
    let [laptop, phone] = party(&lab);
    let host = laptop.bot(&[WEB[0], WEB[1], "--start", "duel"]);
    let guest = Browser::start(&phone, PHONE, &[]);
    guest.open("http://10.0.0.1:8080/rendezvous.txt");
    guest.evaluate(&format!("Object.assign(localStorage, {})", stored["storage"]));
    guest.open(&format!("{}&play&trace&start=duel", link(&host)));
    host.wait_for("joined", |it| it["name"] == "Zoë" && it["id"] == stored["id in the lobby"]);
    ["Emote", "Wave"].into_iter().for_each(|button| guest.press(button));
    guest.screenshot("phone-stored-look");
    let key = "hobnob/preferences/1";
    assert_eq!(guest.evaluate(&format!("localStorage['{key}']")), stored["storage"][key]);
}
