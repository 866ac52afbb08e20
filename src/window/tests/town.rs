//! The window, driven by its labels and keys: the lobby, the town, doors and chat.

use egui::{Event, Key, Role, vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use hobnob_net::Config;
use hobnob_ui::Lobby;

use crate::session::{Gait, Input, place_of};
use crate::testing::client::Client;
use crate::testing::window::painted_texts;
use crate::testing::{GAMES, on_loopback, zone_of};

#[test]
fn the_lobby_offers_a_name_and_joins_the_room_that_is_typed() {
    let mut client = Client::at_lobby(Lobby::default(), None);
    let offered = client.window.get_by_role_and_label(Role::TextInput, "Name").value().unwrap();
    assert_eq!(offered.split(' ').count(), 2);
    client.fill("Name", "Ζωή Жук");
    client.fill("Room", "Attic");
    client.add_friend(Config::new("hobnob").room("attic"), None);
    client.press(Key::Enter);
    client.wait_for("Owl is here");
    assert!(client.shows("room: Attic") && client.shows("Ζωή Жук") && client.shows("2 players"));
}

#[test]
fn the_lobby_says_when_it_has_cut_a_name() {
    let mut client = Client::at_lobby(Lobby::default(), None);
    assert!(!client.shows("Only the first"));
    client.fill("Name", "Maximiliane Featherstonehaugh");
    assert!(client.shows("Only the first 24 characters"));
}

#[test]
fn a_blank_secret_leads_back_to_the_same_private_room() {
    let mut lobby = Lobby::default();
    lobby.is_private = true;
    let first_time = lobby.apply(Config::new("hobnob")).unwrap();
    let mut client = Client::at_lobby(lobby, None);
    client.click("Play");
    client.add_friend(first_time, None);
    client.wait_for("Owl is here");
}

#[test]
fn a_recent_room_is_one_click_away() {
    let mut lobby = Lobby::default();
    lobby.recent_rooms = vec!["cellar".into()];
    let mut client = Client::at_lobby(lobby, None);
    client.click("cellar");
    client.click("Play");
    client.wait_for("room: cellar");
}

#[test]
fn a_private_room_admits_only_its_secret_and_says_who_was_kept_out() {
    let mut client = Client::at_lobby(Lobby::default(), None);
    client.click("Private room");
    client.fill("Secret", "hush");
    client.click("Play");
    client.add_friend(Config::new("hobnob").secret("shush"), None);
    client.wait_for("has a different secret");
    assert!(client.shows("1 player"));
    client.steps(2);
    client.click("Dismiss");
    assert!(!client.shows("has a different secret"));
    client.add_friend(Config::new("hobnob").secret("hush"), None);
    client.wait_for("Owl is here");
}

#[test]
fn a_pasted_invite_leads_to_its_room_and_a_damaged_one_is_refused() {
    let config = Config::new("hobnob").room("den").secret("hush");
    let ticket = on_loopback(config.clone()).invite().unwrap().to_string();

    let mut client = Client::at_lobby(Lobby::default(), None);
    client.window.event(Event::Paste(ticket[..ticket.len() - 9].into()));
    client.wait_for("damaged");
    client.press(Key::Enter);
    assert!(client.window.get_by_label("Play").accesskit_node().is_disabled());

    client.window.event(Event::Paste(format!("come in:\n“{ticket}”.")));
    client.wait_for("Invited to the private room den");
    client.steps(2);
    client.click("Play");
    client.add_friend(config, None);
    client.wait_for("Owl is here");
}

#[test]
fn a_friend_ends_the_search_and_only_the_network_panel_has_the_crown() {
    let mut client = Client::with_friend();
    assert!(!client.shows("Looking for others") && client.shows("Plaza") && !client.shows("VIP"));
    client.click("Network");
    client.wait_for(&format!("{} is the VIP", client.view().roster[0].name));
    client.friend = None;
    client.wait_for("Owl left");
    assert!(client.shows("Looking for others") && client.shows("Fox is the VIP"));
}

#[test]
fn arrows_and_wasd_walk_and_the_friend_sees_it() {
    let mut client = Client::with_friend();
    let ways = [(Key::S, 0, 1), (Key::ArrowUp, 0, -1), (Key::A, -1, 0), (Key::ArrowRight, 1, 0)];
    for (key, across, down) in ways {
        let before = client.place();
        client.window.key_down(key);
        client.steps(2);
        client.window.key_up(key);
        client.step();
        let after = client.place();
        assert_eq!([after.x - before.x, after.y - before.y], [6 * across, 6 * down], "{key:?}");
    }
    client.press(Key::E);
    let seen = |client: &Client| client.friend.as_ref().unwrap().view().others.remove(0);
    client.wait_until("the dance", |client| seen(client).gait == Gait::Dancing);
    client.press(Key::E);
    client.wait_until("the stop", |client| {
        seen(client).gait == Gait::Still && place_of(seen(client).pose) == client.place()
    });
}

#[test]
fn holding_the_mouse_walks_toward_the_pointer() {
    let mut client = Client::with_friend();
    let pointer = client.window.get_by_label_contains("Map of").rect().center() + vec2(0.0, 200.0);
    let before = client.place();
    client.window.hover_at(pointer);
    client.window.drag_at(pointer);
    client.steps(15);
    client.window.drop_at(pointer);
    client.steps(2);
    let after = client.place();
    assert!(after.y > before.y + 6 && after.x.abs_diff(before.x) < 4, "{before:?} to {after:?}");
    client.steps(5);
    assert_eq!(client.place(), after);
}

#[test]
fn each_door_leads_in_and_back_out() {
    let mut client = Client::in_town();
    for game in GAMES {
        client.walk_to(zone_of(game));
        assert!(client.shows("back out of the door"));
        client.walk_to(0);
        assert!(client.shows("Minimap"));
    }
}

#[test]
fn q_backs_out_of_a_game_and_then_leaves_the_room() {
    let mut client = Client::playing(GAMES[0]);
    client.add_friend(Config::new("hobnob"), None);
    client.wait_for("Owl is here");
    client.press(Key::Q);
    client.wait_for("Minimap");
    client.press(Key::Q);
    client.wait_for("Leave “lobby”?");
    client.press(Key::Tab);
    client.press(Key::Enter);
    assert!(client.shows("Private room"));
    client.steps(6);
    assert_eq!(client.friend.unwrap().room().roster().len(), 1);
}

#[test]
fn keys_typed_into_chat_do_nothing_else() {
    let mut client = Client::with_friend();
    let before = client.view().me.pose;
    client.press(Key::Enter);
    for key in [Key::W, Key::A, Key::S, Key::D, Key::E, Key::N, Key::Q] {
        client.window.key_down(key);
        client.window.event(Event::Text(key.name().into()));
        client.steps(2);
        client.window.key_up(key);
    }
    client.press(Key::ArrowRight);
    client.press(Key::Enter);
    client.wait_for("Fox: WASDENQ");
    assert_eq!(client.view().me.pose, before);
    assert!(!client.shows("Buffer depth"));
    client.wait_until("the bubble", |client| {
        client.friend.as_ref().unwrap().view().others[0].bubble.as_deref() == Some("WASDENQ")
    });

    client.press(Key::Enter);
    client.window.event(Event::Text("never mind".into()));
    client.press(Key::Escape);
    client.press(Key::S);
    assert!(!client.shows("never mind"));
    assert_ne!(client.view().me.pose, before);
}

/// The harness panics at a letter that no font has.
#[test]
fn chat_draws_in_three_alphabets_until_it_is_muted() {
    let mut client = Client::with_friend();
    let line = "Żółć, Straße, Ελλάδα ψυχή, Ёлка їжак ђак";
    client.step_with(Some(Input::Say(line.into())));
    client.wait_for(line);
    client.click("More about Owl");
    client.click("Mute");
    client.wait_for("muted");
    assert!(!client.shows(line));
}

#[test]
fn neighbours_bubbles_do_not_hide_each_other() {
    let said = [(egui::pos2(300.0, 300.0), "one"), (egui::pos2(305.0, 295.0), "two")];
    let texts = painted_texts(5.0, |painter| hobnob_ui::paint_bubbles(painter, said));
    let [one, two] = texts.try_into().unwrap();
    assert!(two.bottom() < one.top(), "{one:?} and {two:?}");
}

#[test]
fn a_minimised_window_dances_on() {
    let mut client = Client::with_friend();
    client.press(Key::E);
    (0..300).for_each(|_| client.tick(None));
    let seen = client.friend.unwrap().view().others.remove(0);
    assert_eq!((seen.gait, seen.is_faded), (Gait::Dancing, false));
}

/// The released `App` could cross threads, so a program may rely on it.
const _: fn(&crate::window::App<()>) -> &(dyn Send + Sync) = |app| app;
