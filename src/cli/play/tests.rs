//! The window on loopback, with a settings folder of its own: every way back to a room leads to
//! the friend who is still there.

use std::net::UdpSocket;
use std::time::{Duration, Instant};

use egui::Event;
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use hobnob_net::{Config, Departure, Identity, Node, NodeConfig, Pose, Room};
use tempfile::TempDir;

use super::*;
use crate::session::Session;
use crate::testing::window::{Window as _, harness};

const LOOPBACK: &str = "/ip4/127.0.0.1/udp/0/quic-v1";
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

const PLAY_HERE: &str = "Play on this network";

type Window = Harness<'static, App<Network>>;

/// A node, a DHT that never answers, and one player's settings.
struct Evening {
    node: Node,
    dht: UdpSocket,
    folder: TempDir,
    world: Arc<World>,
}

impl Evening {
    fn new() -> Self {
        let node = Node::start(NodeConfig::new(Identity::generate()).listen(LOOPBACK)).unwrap();
        let dht = UdpSocket::bind("127.0.0.1:0").unwrap();
        Self { node, dht, folder: tempfile::tempdir().unwrap(), world: Arc::new(World::town()) }
    }

    /// Starts the game afresh, at the lobby.
    fn start(&self) -> Window {
        self.start_with(JoinArgs::default())
    }

    fn start_with(&self, mut join: JoinArgs) -> Window {
        (join.no_mdns, join.listen) = (true, vec![LOOPBACK.into()]);
        let silent = self.dht.local_addr().unwrap();
        join.servers.nostr = vec![format!("ws://{silent}")];
        (join.servers.stun, join.servers.dht_bootstrap) =
            (vec![silent.to_string()], vec![silent.to_string()]);
        join.cache = crate::cache::Cache::in_folder(&self.folder.path().join("worlds"));
        let app = app(join, self.world.clone(), Some(self.folder.path().into()), false);
        harness().build_ui_state(|ui, app| app.show(ui), app.unwrap())
    }

    /// The same, with these flags and the node.
    fn start_on_node(&self, mut join: JoinArgs) -> Window {
        join.rendezvous = self.node.addresses().to_vec();
        self.start_with(join)
    }

    /// Starts afresh, and opens a private room on the node, with a blank secret.
    fn host(&self) -> Window {
        let mut window = self.start();
        click(&mut window, "More");
        click(&mut window, "Private room");
        fill(&mut window, "Rendezvous", &self.node.addresses()[0]);
        click(&mut window, "Play");
        window
    }

    fn friend(&self, config: Config) -> Room {
        let config = config.name("Owl").local_discovery(false).listen(LOOPBACK);
        let config = config.rendezvous(&self.node.addresses()[0]).internet(false);
        Room::join(Session::configure(config, &self.world)).unwrap()
    }

    fn saved(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("settings.json")).unwrap()
    }
}

/// Repeats `attempt` until it gives something.
#[track_caller]
fn patiently<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(began.elapsed() < PATIENCE, "waited in vain for {what}");
    }
}

fn click(window: &mut Window, label: &str) {
    window.run_steps(4);
    window.get_by_label(label).click();
    window.step();
}

fn fill(window: &mut Window, label: &str, text: &str) {
    window.run_steps(4);
    window.fill(label, text);
    window.step();
}

fn leave(window: &mut Window) {
    click(window, "Leave");
    click(window, "Leave the room");
}

/// The invite that the room's button copies, once it has one.
fn copy_invite(window: &mut Window) -> hobnob_net::Invite {
    copy(window, "Copy invite")
}

fn copy(window: &mut Window, button: &str) -> hobnob_net::Invite {
    let text = patiently("something to be copied", || {
        window.run_steps(2);
        window.query_all_by_label(button).take(1).for_each(|copy| copy.click_accesskit());
        window.step();
        window.copied()
    });
    text.parse().unwrap()
}

fn tick(friend: &mut Room) {
    friend.wait_for_tick();
    friend.record(Pose::default(), &()).unwrap();
}

/// Returns the ID of the window's player, as the friend sees it.
#[track_caller]
fn assert_meets(window: &mut Window, friend: &mut Room) -> hobnob_net::PlayerId {
    window.run_steps(2);
    patiently("Owl and the window to meet", || {
        tick(friend);
        window.step();
        let other = friend.roster().into_iter().find(|member| !member.is_me)?;
        window.shows("Walk to Owl").then_some(other.id)
    })
}

/// Plays all the windows until the first shows this text.
#[track_caller]
fn wait_for<const N: usize>(mut windows: [&mut Window; N], text: &str) {
    patiently(text, || {
        windows.iter_mut().for_each(|window| window.step());
        windows[0].shows(text).then_some(())
    });
}

#[test]
fn the_host_of_a_private_room_gets_back_in_by_play_and_after_a_restart() {
    let evening = Evening::new();
    let mut window = evening.host();
    let mut owl = evening.friend(Config::new(GAME).invite(&copy_invite(&mut window)));
    leave(&mut window);
    click(&mut window, "Play");
    assert_meets(&mut window, &mut owl);

    for way_back in ["lobby (private)", "Private room"] {
        window = evening.start();
        click(&mut window, way_back);
        click(&mut window, "Play");
        assert_meets(&mut window, &mut owl);
    }
}

#[test]
fn host_shows_a_code_that_leads_back_by_join_and_after_a_restart() {
    let evening = Evening::new();
    let mut window = evening.start_on_node(JoinArgs::default());
    click(&mut window, "Host");
    let code = copy(&mut window, "Copy code");
    let mut owl = evening.friend(Config::new(GAME).invite(&code));
    assert_meets(&mut window, &mut owl);
    leave(&mut window);
    click(&mut window, "Join");
    assert_meets(&mut window, &mut owl);

    window = evening.start();
    click(&mut window, &format!("{} (code)", code.room()));
    click(&mut window, "Join");
    assert_meets(&mut window, &mut owl);
    leave(&mut window);
    click(&mut window, "Host");
    assert_ne!(copy(&mut window, "Copy code"), code);
    let settings = Settings::parse(evening.saved().as_bytes()).unwrap();
    assert!(settings.visits().len() == 2 && settings.recent_rooms.is_empty());
}

#[test]
fn a_host_has_a_link_once_the_page_is_set_and_another_window_joins_by_it() {
    let evening = Evening::new();
    let mut host = evening.start_on_node(JoinArgs::default());
    click(&mut host, "Host");
    wait_for([&mut host], "knows no address for the page");
    click(&mut host, "Settings");
    fill(&mut host, "Links lead to the page at", "https://example.org/play/");
    click(&mut host, "Done");
    wait_for([&mut host], "QR code");
    host.get_by_label("Copy link").click_accesskit();
    host.step();
    let link = host.copied().unwrap();
    assert!(link.starts_with("https://example.org/play/#") && link.contains("&via="), "{link}");

    let elsewhere = Evening::new();
    let mut guest = elsewhere.start();
    fill(&mut guest, "Code", &link);
    click(&mut guest, "Join");
    wait_for([&mut guest, &mut host], "2 players");
}

#[test]
fn a_player_with_a_key_file_plays_again_at_once_and_says_goodbye_each_time() {
    let evening = Evening::new();
    let mut owl = evening.friend(Config::new(GAME));
    let mut join = JoinArgs::default();
    (join.identity, join.peer) = (Some(evening.folder.path().join("key")), owl.addresses());
    let mut window = evening.start_with(join);
    for _ in 0..2 {
        click(&mut window, PLAY_HERE);
        assert_meets(&mut window, &mut owl);
        leave(&mut window);
    }
    drop(window);
    let mut departures = Vec::new();
    patiently("two departures", || {
        owl.wait_for_tick();
        departures.extend(owl.events().into_iter().filter_map(|event| match event {
            hobnob_net::Event::Left { id, reason, .. } => Some((id, reason)),
            _ => None,
        }));
        (departures.len() >= 2).then_some(())
    });
    assert_eq!(departures, [(departures[0].0, Departure::Quit); 2]);
}

#[test]
fn a_host_gets_another_secret_by_asking_or_for_another_room() {
    let evening = Evening::new();
    let mut window = evening.host();
    let first = copy_invite(&mut window);
    leave(&mut window);
    click(&mut window, "New secret");
    click(&mut window, "Play");
    let second = copy_invite(&mut window);
    leave(&mut window);
    fill(&mut window, "Room", "attic");
    click(&mut window, "Play");
    let third = copy_invite(&mut window);

    let [first, second, third] = [&first, &second, &third].map(|invite| invite.secret().unwrap());
    assert!(first != second && second != third && first != third);
    assert!(evening.saved().contains(first.expose()), "the first room is still under Recent");
}

#[test]
fn a_room_that_was_joined_by_invite_is_found_again_after_its_sender_has_gone() {
    let den = Config::new(GAME).room("den");
    for (config, offer) in [(den.clone(), "den"), (den.secret("hush"), "den (private)")] {
        let evening = Evening::new();
        let invite = evening.friend(config.clone()).invite().unwrap();
        let mut window = evening.start();
        window.event(Event::Paste(invite.to_string()));
        click(&mut window, "Join");

        window = evening.start();
        click(&mut window, "More");
        click(&mut window, offer);
        click(&mut window, "Join");
        assert_meets(&mut window, &mut evening.friend(config));
    }
}

#[test]
fn a_typed_secret_is_not_saved_and_its_room_is_not_offered() {
    let evening = Evening::new();
    let mut window = evening.start();
    click(&mut window, "More");
    click(&mut window, "Private room");
    fill(&mut window, "Secret", "hush");
    click(&mut window, PLAY_HERE);
    assert!(!evening.saved().contains("hush") && !evening.saved().contains("lobby"));
}

#[test]
fn a_player_is_the_same_in_one_room_at_each_start_and_nobody_else_is() {
    let evening = Evening::new();
    let id_in = |room: &str| {
        let mut friend = evening.friend(Config::new(GAME).room(room));
        let mut join = JoinArgs::default();
        (join.room, join.peer) = (Some(room.into()), friend.addresses());
        let mut window = evening.start_with(join);
        click(&mut window, PLAY_HERE);
        assert_meets(&mut window, &mut friend)
    };
    let first = id_in("den");
    assert!(id_in("den") == first && id_in("attic") != first);
    let _other_window = evening.start();
    assert_ne!(id_in("den"), first);
}

#[test]
fn a_saved_room_reopens_with_one_click_even_if_its_secret_was_typed() {
    let evening = Evening::new();
    let mut join = JoinArgs::default();
    join.secret = Some("hush".into());
    let mut window = evening.start_on_node(join);
    click(&mut window, "Play");
    click(&mut window, "Save room");
    drop(window);

    let mut window = evening.start();
    click(&mut window, "Reopen “lobby”");
    assert_meets(&mut window, &mut evening.friend(Config::new(GAME).secret("hush")));
    leave(&mut window);
    assert!(evening.saved().contains("visits"));
    click(&mut window, "Forget");
    let saved = evening.saved();
    assert!(!saved.contains("hobnob1") && !saved.contains("hush"), "{saved}");
    click(&mut window, "Play");
    assert_eq!(copy_invite(&mut window).secret(), None);
    drop(window);
    assert!(evening.start().query_by_label("Forget").is_none());
}

#[test]
fn the_look_and_the_settings_last_and_an_old_file_keeps_all_that_it_had() {
    let evening = Evening::new();
    let old =
        r#"{"version": 1, "name": "Zoë", "recent_rooms": ["den"], "rendezvous": [], "later": 7}"#;
    std::fs::write(evening.folder.path().join("settings.json"), old).unwrap();
    let saved_after = |clicks: &[&str]| {
        let mut window = evening.start();
        clicks.iter().for_each(|label| click(&mut window, label));
        drop(window);
        evening.saved().parse::<serde_json::Value>().unwrap()
    };
    let first = saved_after(&["Change your look", "Top hat", "Skin 5"]);
    let outfit = &first["preferences"]["outfit"];
    assert!(outfit["hat"] == 4 && outfit["skin"] == 4);
    let second = saved_after(&["Settings", "Reduce motion", "Map zoom: Larger"]);
    let preferences =
        serde_json::json!({ "outfit": outfit, "reduced_motion": true, "map_zoom": 150 });
    let mut expected: serde_json::Value = old.parse().unwrap();
    expected["preferences"] = preferences;
    assert_eq!(second, expected);
}

#[test]
fn after_a_removal_the_code_the_saved_room_and_the_recent_one_all_change_and_the_pest_is_told() {
    let evening = Evening::new();
    let start = |name: &str, code: Option<&hobnob_net::Invite>| {
        let mut join = JoinArgs::default();
        join.name = Some(name.into());
        join.invite.extend(code.map(ToString::to_string));
        let mut window = evening.start_on_node(join);
        click(&mut window, if code.is_some() { "Join" } else { "Host" });
        window
    };
    let mut host = start("Fox", None);
    let old = copy(&mut host, "Copy code");
    click(&mut host, "Save room");
    let [mut owl, mut pest] = ["Owl", "Pest"].map(|name| start(name, Some(&old)));
    wait_for([&mut host, &mut owl, &mut pest], "3 players");
    wait_for([&mut owl, &mut host, &mut pest], "3 players");
    wait_for([&mut pest, &mut host, &mut owl], "3 players");
    click(&mut host, "More about Pest");
    click(&mut host, "Remove from the room");
    wait_for([&mut pest, &mut host, &mut owl], "An organiser has removed you");
    wait_for([&mut host, &mut owl], "has a new secret");
    wait_for([&mut owl, &mut host], "has a new secret");
    let new =
        patiently("a new code", || Some(copy(&mut host, "Copy code")).filter(|it| *it != old));
    assert_eq!(new.room(), old.room());
    let saved = evening.saved().replace('-', " ");
    assert_eq!([&new, &old].map(|code| saved.matches(&code.to_string()).count()), [2, 0]);
    let mut latecomer = evening.friend(Config::new(GAME).invite(&new));
    patiently("the new code to let someone in", || {
        tick(&mut latecomer);
        (latecomer.roster().len() >= 3).then_some(())
    });

    // Once all have left, the host comes back as the player that the first code made of it.
    drop((host, owl, pest, latecomer));
    let own = Identity::load_or_create(evening.folder.path().join("keys/1.key")).unwrap();
    let mut window = evening.start();
    click(&mut window, &format!("Reopen “{}”", new.room()));
    let mut friend = evening.friend(Config::new(GAME).invite(&new));
    let first_key = own.for_room(&Config::new(GAME).invite(&old));
    assert_eq!(assert_meets(&mut window, &mut friend), first_key.id());
    wait_for([&mut window], "You are an organiser");
    leave(&mut window);
    click(&mut window, "Forget");
    let saved: serde_json::Value = evening.saved().parse().unwrap();
    assert_eq!(saved["preferences"]["moved_rooms"], serde_json::json!([]));
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &std::path::Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

#[test]
fn a_dropped_map_is_reviewed_remembered_and_fetched_by_a_guest() {
    let (home, away, maps) = (Evening::new(), Evening::new(), tempfile::tempdir().unwrap());
    crate::world::tests::write_cave(maps.path(), 64);
    let (mut host, mut guest) = (home.start(), away.start());
    for (file, outcome) in [("art.png", "this is not a Tiled map"), ("cave.tmj", "art.png (17 kB)")]
    {
        host.input_mut().dropped_files.push(Arc::new(Dropped(maps.path().join(file))));
        wait_for([&mut host, &mut guest], outcome);
    }
    host.get_by_label("Map: town");
    click(&mut host, "Use this map");
    click(&mut host, "More");
    click(&mut host, "Private room");
    click(&mut host, PLAY_HERE);
    fill(&mut guest, "Code", &copy_invite(&mut host).to_string());
    click(&mut guest, "Join");
    wait_for([&mut guest, &mut host], "Map of cave");
    leave(&mut guest);
    wait_for([&mut guest, &mut host], "Map: the room's");

    drop(host);
    let mut host = home.start();
    click(&mut host, "Map: town");
    click(&mut host, "cave.tmj");
    wait_for([&mut host, &mut guest], "art.png (17 kB)");
}

#[test]
fn in_a_public_room_a_map_is_sent_only_once_its_owner_has_agreed() {
    let (home, away, maps) = (Evening::new(), Evening::new(), tempfile::tempdir().unwrap());
    crate::world::tests::write_cave(maps.path(), 64);
    let (mut host, mut guest) = (home.start(), away.start());
    click(&mut host, "Map: town");
    fill(&mut host, "Path", maps.path().join("cave.tmj").to_str().unwrap());
    click(&mut host, "Open");
    wait_for([&mut host, &mut guest], "Use this map");
    click(&mut host, "Use this map");
    click(&mut host, PLAY_HERE);
    fill(&mut guest, "Code", &copy_invite(&mut host).to_string());
    click(&mut guest, "Join");
    wait_for([&mut guest, &mut host], "Nobody who has the room's map is sending it");
    click(&mut host, "Share the map");
    wait_for([&mut guest, &mut host], "Map of cave");
    assert!(host.query_by_label("Share the map").is_none());
}
