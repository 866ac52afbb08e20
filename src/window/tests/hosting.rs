//! Host and codes in the lobby, on the simulator.

use egui::{Event, Key, vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use hobnob_net::{Config, Invite};
use hobnob_ui::Lobby;

use crate::testing::client::Client;
use crate::testing::on_loopback;

const SHARING: &str = "publishes your internet address";

fn with_host_button() -> Client {
    let mut lobby = Lobby::default();
    lobby.offers_host = true;
    Client::at_lobby(lobby, None)
}

fn fresh_code() -> Invite {
    on_loopback(Config::new("hobnob").host()).code().unwrap()
}

#[test]
fn host_says_what_it_shares_and_opens_a_new_room_whatever_the_fields_say() {
    let mut client = with_host_button();
    assert!(client.shows(SHARING) && !client.shows("Rendezvous"));
    client.fill("Code", "hobnob1damaged");
    client.click("Host");
    client.wait_for("Invite friends");
    assert!(!client.shows("room: lobby"));

    for label in ["Leave", "Leave the room"] {
        client.steps(2);
        client.click(label);
    }
    client.steps(4);
    client.click("Clear");
    client.steps(4);
    client.click("Play on this network");
    client.wait_for("room: lobby");
}

#[test]
fn a_game_that_has_not_asked_for_host_gets_none_but_still_says_what_a_code_shares() {
    let mut client = Client::at_lobby(Lobby::default(), None);
    assert!(!client.shows("Host") && !client.shows(SHARING));
    client.window.event(Event::Paste(fresh_code().to_string()));
    client.wait_for(SHARING);
}

#[test]
fn a_code_typed_carelessly_is_spelt_out_and_leads_to_the_friend() {
    let (mut client, code) = (with_host_button(), fresh_code());
    client.fill("Code", &code.to_string().to_uppercase().replace(' ', " - "));
    assert!(client.shows(&format!("“{code}”")));
    client.press(Key::Enter);
    client.add_friend(Config::new("hobnob").invite(&code), None);
    client.wait_for("Owl is here");

    assert!(!client.shows("Invite friends"));
    client.click("Invite");
    assert!(client.shows("Invite friends"));
}

#[test]
fn half_a_code_is_no_mistake_yet_but_a_wrong_word_is() {
    let (mut client, code) = (with_host_button(), fresh_code());
    client.fill("Code", code.room());
    assert!(client.shows("2 so far") && !client.shows("not an invite"));
    client.press(Key::Enter);
    assert!(client.shows("not an invite"));

    let code = code.to_string();
    client.fill("Code", &format!("{} xylophone", code.rsplit_once(' ').unwrap().0));
    assert!(client.shows("check all six"));
    assert!(client.window.get_by_label("Join").accesskit_node().is_disabled());
}

#[test]
fn the_smallest_window_has_all_three_choices_in_view() {
    let mut client = with_host_button();
    client.window.set_size(vec2(640.0, 440.0));
    client.steps(4);
    for label in ["Host", "Join", "Play on this network"] {
        let button = client.rect_of(label);
        assert!(button.top() > 0.0 && button.bottom() < 420.0, "{label} is at {button:?}");
    }
}

#[test]
fn the_rest_is_under_more_and_a_code_hides_it_until_it_is_cleared() {
    let mut client = with_host_button();
    assert!(client.shows("Draw and guess") && !client.shows("Private room"));
    client.click("More");
    client.wait_for("Private room");
    client.fill("Code", &fresh_code().to_string());
    assert!(!client.shows("Private room"));
    client.steps(8);
    client.click("Clear");
    assert!(client.shows("Private room"));
}

#[test]
fn a_guest_who_has_reached_nobody_sees_no_town_until_a_friend_comes_or_it_chooses_to() {
    for choice in [None, Some("Wait in the town")] {
        let (mut client, code) = (with_host_button(), fresh_code());
        client.fill("Code", &code.to_string());
        client.press(Key::Enter);
        client.steps(200);
        assert!(client.shows("Looking for your friends") && !client.shows("Minimap"));
        match choice {
            Some(button) => client.click(button),
            None => client.add_friend(Config::new("hobnob").invite(&code), None),
        }
        client.wait_for("Minimap");
    }
}
