//! The window on loopback, with a settings folder of its own: every way back to a room leads to
//! the friend who is still there.

use std::net::UdpSocket;
use std::time::{Duration, Instant};

use egui::{Event, Key, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use hobnob_net::{Config, Departure, Identity, Node, NodeConfig, Pose, Room};
use tempfile::TempDir;

use super::*;
use crate::session::Session;
use crate::window::SIZE;

const LOOPBACK: &str = "/ip4/127.0.0.1/udp/0/quic-v1";
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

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
        join.dht_bootstrap = vec![self.dht.local_addr().unwrap().to_string()];
        let app = app(join, self.world.clone(), Some(self.folder.path().into()), false);
        let window =
            Harness::builder().with_size(SIZE).with_context_setup(hobnob_ui::theme::install);
        window.build_ui_state(|ui, app| app.show(ui), app.unwrap())
    }

    /// The same, and opens a private room on the node, with a blank secret.
    fn host(&self) -> Window {
        let mut window = self.start();
        click(&mut window, "Private room");
        click(&mut window, "Advanced");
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

fn click(window: &mut Window, label: &str) {
    window.run_steps(4);
    window.get_by_label(label).click();
    window.step();
}

fn fill(window: &mut Window, label: &str, text: &str) {
    window.run_steps(4);
    let is_field = |node: &egui_kittest::Node<'_>| node.accesskit_node().role() != Role::Label;
    window.get_all_by_label(label).find(is_field).unwrap().focus();
    window.step();
    window.key_press_modifiers(egui::Modifiers::COMMAND, Key::A);
    window.event(Event::Text(text.into()));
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
    let began = Instant::now();
    loop {
        window.run_steps(2);
        window.query_all_by_label(button).take(1).for_each(|copy| copy.click_accesskit());
        window.step();
        if let [egui::OutputCommand::CopyText(text)] = &window.output().platform_output.commands[..]
        {
            return text.parse().unwrap();
        }
        assert!(began.elapsed() < PATIENCE, "nothing was copied");
    }
}

#[track_caller]
fn assert_meets(window: &mut Window, friend: &mut Room) {
    let began = Instant::now();
    window.run_steps(2);
    while window.query_by_label("Mute Owl").is_none() {
        assert!(began.elapsed() < PATIENCE, "Owl is not in {:#?}", window.root());
        friend.wait_for_tick();
        friend.record(Pose::default(), &()).unwrap();
        window.step();
    }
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
fn host_shows_a_code_that_leads_back_by_play_and_after_a_restart() {
    let evening = Evening::new();
    let mut join = JoinArgs::default();
    join.rendezvous = evening.node.addresses().to_vec();
    let mut window = evening.start_with(join);
    click(&mut window, "Host");
    let code = copy(&mut window, "Copy code");
    let mut owl = evening.friend(Config::new(GAME).invite(&code));
    assert_meets(&mut window, &mut owl);
    leave(&mut window);
    click(&mut window, "Play");
    assert_meets(&mut window, &mut owl);

    window = evening.start();
    click(&mut window, &format!("{} (code)", code.room()));
    click(&mut window, "Play");
    assert_meets(&mut window, &mut owl);
    leave(&mut window);
    click(&mut window, "Host");
    assert_ne!(copy(&mut window, "Copy code"), code);
    let settings = Settings::parse(evening.saved().as_bytes()).unwrap();
    assert!(settings.visits().len() == 2 && settings.recent_rooms.is_empty());
}

#[test]
fn a_player_with_a_key_file_plays_again_at_once_and_says_goodbye_each_time() {
    let evening = Evening::new();
    let mut owl = evening.friend(Config::new(GAME));
    let mut join = JoinArgs::default();
    (join.identity, join.peer) = (Some(evening.folder.path().join("key")), owl.addresses());
    let mut window = evening.start_with(join);
    let mut departures = Vec::new();
    for turn in 0..2 {
        click(&mut window, "Play");
        assert_meets(&mut window, &mut owl);
        let began = Instant::now();
        while owl.roster().len() < 2 {
            assert!(began.elapsed() < PATIENCE, "Owl never saw us at turn {turn}");
            owl.wait_for_tick();
        }
        leave(&mut window);
    }
    drop(window);
    let began = Instant::now();
    while departures.len() < 2 {
        assert!(began.elapsed() < PATIENCE, "Owl saw only {departures:?}");
        owl.wait_for_tick();
        departures.extend(owl.events().into_iter().filter_map(|event| match event {
            hobnob_net::Event::Left { id, reason, .. } => Some((id, reason)),
            _ => None,
        }));
    }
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
        click(&mut window, "Play");

        window = evening.start();
        click(&mut window, offer);
        click(&mut window, "Play");
        assert_meets(&mut window, &mut evening.friend(config));
    }
}

#[test]
fn a_typed_secret_is_not_saved_and_its_room_is_not_offered() {
    let evening = Evening::new();
    let mut window = evening.start();
    click(&mut window, "Private room");
    fill(&mut window, "Secret", "hush");
    click(&mut window, "Play");
    assert!(!evening.saved().contains("hush") && !evening.saved().contains("lobby"));
}
