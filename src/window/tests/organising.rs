//! An organiser's buttons, and every language on a phone.

use egui::{Rangef, Rect, Role, vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use hobnob_net::text::translate;
use hobnob_net::{Config, Door};
use hobnob_ui::Lobby;

use crate::language::TRANSLATED;
use crate::session::Input;
use crate::testing::client::Client;
use crate::testing::window::Window;

fn hosting() -> Client {
    let mut lobby = Lobby::default();
    lobby.offers_host = true;
    let mut client = Client::at_lobby(lobby, None);
    client.click("Host");
    client.wait_for("You are an organiser");
    client.click("Invite");
    client.steps(4);
    client
}

fn add_guest(client: &mut Client) {
    let code = client.view().ways_in.code.clone().unwrap();
    client.add_friend(Config::new("hobnob").invite(&code), None);
}

#[test]
fn an_organiser_names_the_room_answers_a_knock_and_removes_a_guest() {
    let mut client = hosting();
    client.click("Organise");
    client.wait_for("The room's name");
    client.steps(4);
    client.fill("The room's name", "Class 4B");
    client.click("Newcomers knock");
    client.click("Done");
    client.wait_for("Class 4B");
    add_guest(&mut client);
    client.wait_for("Owl is knocking.");
    client.click("Let in");
    client.wait_for("Owl is here");
    client.wait_until("the orders", |it| {
        it.friend.as_ref().unwrap().view().orders.door == Door::Knock
    });

    client.step_with(Some(Input::Say("boo".into())));
    client.wait_for("boo");
    client.click("More about Owl");
    client.click("Silence for everyone");
    assert!(!client.shows("boo"));
    client.click("More about Owl");
    client.click("Remove from the room");
    client.wait_for("An organiser has removed Owl");
}

#[test]
fn in_every_language_all_fits_across_a_phone() {
    for language in &TRANSLATED {
        let mut client = hosting();
        // The list of languages has Japanese, which takes the system's fonts.
        client.window.ctx.set_missing_glyph_policy(egui::MissingGlyphPolicy::Tofu);
        add_guest(&mut client);
        client.wait_for("Owl is here");
        client.steps(4);
        client.click("Settings");
        client.wait_for("Language");
        client.steps(4);
        client.window.field("Language").click();
        client.steps(2);
        client.click(language.name);
        client.window.set_size(vec2(360.0, 600.0));
        let fits = |client: &mut Client| {
            client.steps(6);
            let across = Rect::from_x_y_ranges(-1.0..=361.0, Rangef::EVERYTHING);
            let roles = [Role::Button, Role::Label, Role::TextInput, Role::CheckBox];
            for widget in client.window.query_all_by(|node| roles.contains(&node.role())) {
                let name = widget.accesskit_node().label().or(widget.accesskit_node().value());
                assert!(across.contains_rect(widget.rect()), "{name:?} at {:?}", widget.rect());
            }
        };
        client.conditioner().set(hobnob_net::LinkConditions::default().loss(0.01));
        let path = "Look, Voice, Done, Menu, Organise, Done, Points, Champions, Done, Games";
        for button in path.split(", ") {
            fits(&mut client);
            client.click(translate(button));
        }
        fits(&mut client);
        assert!(client.shows(translate("Best Answer")) && !client.shows("Best Answer"));
        for button in ["Close", "Network"] {
            client.click(translate(button));
            fits(&mut client);
        }
        assert!(client.shows(translate("no limit")));
    }
}
