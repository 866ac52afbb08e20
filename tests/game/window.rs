//! The window, driven by its labels and keys: the lobby, the town, doors and chat.

use egui::{Event, Key, Role, vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use hobnob::session::{Command, Gait, place_of};
use hobnob_net::Config;
use hobnob_ui::Lobby;

use crate::desk::Desk;
use crate::stay::{GAMES, zone_of};

fn with_friend() -> Desk {
    let mut desk = Desk::in_town();
    desk.add_friend(Config::new("hobnob"), None);
    desk.wait_for("Owl is here");
    desk
}

fn fill(desk: &mut Desk, label: &str, text: &str) {
    let field = |node: &egui_kittest::Node<'_>| node.accesskit_node().role() != Role::Label;
    desk.window.get_all_by_label(label).find(field).unwrap().focus();
    desk.step();
    desk.window.key_press_modifiers(egui::Modifiers::COMMAND, Key::A);
    desk.window.event(Event::Text(text.into()));
    desk.steps(2);
}

#[test]
fn the_lobby_offers_a_name_and_joins_the_room_that_is_typed() {
    let mut desk = Desk::at_lobby(Lobby::default(), None);
    let offered = desk.window.get_by_role_and_label(Role::TextInput, "Name").value().unwrap();
    assert_eq!(offered.split(' ').count(), 2);
    fill(&mut desk, "Name", "Ζωή Жук");
    fill(&mut desk, "Room", "Attic");
    desk.add_friend(Config::new("hobnob").room("attic"), None);
    desk.press(Key::Enter);
    desk.wait_for("Owl is here");
    assert!(desk.shows("room: Attic") && desk.shows("Ζωή Жук") && desk.shows("2 players"));
}

#[test]
fn the_lobby_says_when_it_has_cut_a_name() {
    let mut desk = Desk::at_lobby(Lobby::default(), None);
    assert!(!desk.shows("Only the first"));
    fill(&mut desk, "Name", "Maximiliane Featherstonehaugh");
    assert!(desk.shows("Only the first 24 characters"));
}

#[test]
fn a_blank_secret_leads_back_to_the_same_private_room() {
    let mut lobby = Lobby::default();
    lobby.is_private = true;
    let first_time = lobby.apply(Config::new("hobnob")).unwrap();
    let mut desk = Desk::at_lobby(lobby, None);
    desk.click("Play");
    desk.add_friend(first_time, None);
    desk.wait_for("Owl is here");
}

#[test]
fn a_recent_room_is_one_click_away() {
    let mut lobby = Lobby::default();
    lobby.recent_rooms = vec!["cellar".into()];
    let mut desk = Desk::at_lobby(lobby, None);
    desk.click("cellar");
    desk.click("Play");
    desk.wait_for("room: cellar");
}

#[test]
fn a_private_room_admits_only_its_secret_and_says_who_was_kept_out() {
    let mut desk = Desk::at_lobby(Lobby::default(), None);
    desk.click("Private room");
    fill(&mut desk, "Secret", "hush");
    desk.click("Play");
    desk.add_friend(Config::new("hobnob").secret("shush"), None);
    desk.wait_for("has a different secret");
    assert!(desk.shows("1 player"));
    desk.steps(2);
    desk.click("Dismiss");
    assert!(!desk.shows("has a different secret"));
    desk.add_friend(Config::new("hobnob").secret("hush"), None);
    desk.wait_for("Owl is here");
}

#[test]
fn a_pasted_invite_leads_to_its_room_and_a_damaged_one_is_refused() {
    let config = Config::new("hobnob").room("den").secret("hush");
    let on_loopback = config.clone().local_discovery(false).listen("/ip4/127.0.0.1/udp/0/quic-v1");
    let ticket = hobnob_net::Room::<()>::join(on_loopback).unwrap().invite().unwrap().to_string();

    let mut desk = Desk::at_lobby(Lobby::default(), None);
    desk.window.event(Event::Paste(ticket[..ticket.len() - 9].into()));
    desk.wait_for("damaged");
    desk.press(Key::Enter);
    assert!(desk.window.get_by_label("Play").accesskit_node().is_disabled());

    desk.window.event(Event::Paste(format!("come in:\n“{ticket}”.")));
    desk.wait_for("Invited to the private room den");
    desk.steps(2);
    desk.click("Play");
    desk.add_friend(config, None);
    desk.wait_for("Owl is here");
}

#[test]
fn a_friend_ends_the_search_and_one_of_the_two_is_crowned() {
    let mut desk = with_friend();
    assert!(!desk.shows("Looking for others") && desk.shows("direct"));
    let snapshot = desk.snapshot();
    assert!(desk.shows(&format!("{} is the VIP", snapshot.roster[0].name)));
    desk.friend = None;
    desk.wait_for("Owl left");
    assert!(desk.shows("Looking for others") && desk.shows("Fox is the VIP"));
}

#[test]
fn arrows_and_wasd_walk_and_the_friend_sees_it() {
    let mut desk = with_friend();
    let ways = [(Key::S, 0, 1), (Key::ArrowUp, 0, -1), (Key::A, -1, 0), (Key::ArrowRight, 1, 0)];
    for (key, across, down) in ways {
        let before = desk.place();
        desk.window.key_down(key);
        desk.steps(2);
        desk.window.key_up(key);
        desk.step();
        let after = desk.place();
        assert_eq!([after.x - before.x, after.y - before.y], [6 * across, 6 * down], "{key:?}");
    }
    desk.press(Key::E);
    let seen = |desk: &Desk| desk.friend.as_ref().unwrap().snapshot().others.remove(0);
    desk.wait_until("the dance", |desk| seen(desk).gait == Gait::Dancing);
    desk.press(Key::E);
    desk.wait_until("the stop", |desk| {
        seen(desk).gait == Gait::Still && place_of(seen(desk).pose) == desk.place()
    });
}

#[test]
fn holding_the_mouse_walks_toward_the_pointer() {
    let mut desk = with_friend();
    let pointer = desk.window.get_by_label_contains("Map of").rect().center() + vec2(0.0, 200.0);
    let before = desk.place();
    desk.window.hover_at(pointer);
    desk.window.drag_at(pointer);
    desk.steps(5);
    desk.window.drop_at(pointer);
    desk.steps(2);
    let after = desk.place();
    assert!(after.y > before.y + 6 && after.x.abs_diff(before.x) < 4, "{before:?} to {after:?}");
    desk.steps(5);
    assert_eq!(desk.place(), after);
}

#[test]
fn each_door_leads_in_and_back_out() {
    let mut desk = Desk::in_town();
    for game in GAMES {
        desk.walk_to(zone_of(game));
        assert!(desk.shows("back out of the door"));
        desk.walk_to(0);
        assert!(desk.shows("Minimap"));
    }
}

#[test]
fn q_backs_out_of_a_game_and_then_leaves_the_room() {
    let mut desk = Desk::at_lobby(Lobby::default(), Some(GAMES[0]));
    desk.click("Play");
    desk.add_friend(Config::new("hobnob"), None);
    desk.wait_for("Owl is here");
    desk.press(Key::Q);
    desk.wait_for("Minimap");
    desk.press(Key::Q);
    desk.wait_for("Leave “lobby”?");
    desk.press(Key::Tab);
    desk.press(Key::Enter);
    assert!(desk.shows("Private room"));
    desk.steps(6);
    assert_eq!(desk.friend.unwrap().room().roster().len(), 1);
}

#[test]
fn keys_typed_into_chat_do_nothing_else() {
    let mut desk = with_friend();
    let before = desk.snapshot().me.pose;
    desk.press(Key::Enter);
    for key in [Key::W, Key::A, Key::S, Key::D, Key::E, Key::N, Key::Q] {
        desk.window.key_down(key);
        desk.window.event(Event::Text(key.name().into()));
        desk.steps(2);
        desk.window.key_up(key);
    }
    desk.press(Key::ArrowRight);
    desk.press(Key::Enter);
    desk.wait_for("Fox: WASDENQ");
    assert_eq!(desk.snapshot().me.pose, before);
    assert!(!desk.shows("Buffer depth"));
    desk.wait_until("the bubble", |desk| {
        desk.friend.as_ref().unwrap().snapshot().others[0].bubble.as_deref() == Some("WASDENQ")
    });

    desk.press(Key::Enter);
    desk.window.event(Event::Text("never mind".into()));
    desk.press(Key::Escape);
    desk.press(Key::S);
    assert!(!desk.shows("never mind"));
    assert_ne!(desk.snapshot().me.pose, before);
}

/// The harness panics at a letter that no font has.
#[test]
fn chat_draws_in_three_alphabets_until_it_is_muted() {
    let mut desk = with_friend();
    let line = "Żółć, Straße, Ελλάδα ψυχή, Ёлка їжак ђак";
    desk.step_with(Some(Command::Say(line.into())));
    desk.wait_for(line);
    desk.click("Mute Owl");
    desk.wait_for("Unmute Owl");
    assert!(!desk.shows(line));
}

#[test]
fn the_network_panel_shows_the_round_trip_and_its_plots() {
    let mut desk = with_friend();
    desk.press(Key::N);
    desk.wait_for(" ms");
    assert!(["kbit/s up", "Buffer depth", "eight channels"].iter().all(|text| desk.shows(text)));
    desk.press(Key::Escape);
    desk.wait_until("it to close", |desk| !desk.shows("Buffer depth"));
}

#[test]
fn neighbours_bubbles_do_not_hide_each_other() {
    let mut window = egui_kittest::Harness::new_ui(|ui| {
        let said = [(egui::pos2(300.0, 300.0), "one"), (egui::pos2(305.0, 295.0), "two")];
        hobnob_ui::paint_bubbles(ui.painter(), said);
    });
    window.step();
    let texts = window.output().shapes.iter().filter_map(|clipped| match &clipped.shape {
        egui::Shape::Text(text) => Some(text.visual_bounding_rect().expand(5.0)),
        _ => None,
    });
    let [one, two] = texts.collect::<Vec<_>>().try_into().unwrap();
    assert!(two.bottom() < one.top(), "{one:?} and {two:?}");
}

#[test]
fn a_minimised_window_dances_on() {
    let mut desk = with_friend();
    desk.press(Key::E);
    (0..300).for_each(|_| desk.tick(None));
    let seen = desk.friend.unwrap().snapshot().others.remove(0);
    assert_eq!((seen.gait, seen.is_faded), (Gait::Dancing, false));
}
