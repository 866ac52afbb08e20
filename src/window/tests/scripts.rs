//! Making and playing scripted games in the window.

use egui::{Role, vec2};
use egui_kittest::kittest::{NodeT, Queryable};

use crate::games::script::listing::{self, GameKey};
use crate::games::script::{Phase, Script};
use crate::session::{Input, Opening, Purpose};
use crate::testing::client::Client;

const TEXT: &str = "The game's text";

fn clicks(client: &mut Client, labels: &[&str]) {
    for label in labels {
        client.wait_for(label);
        client.steps(3);
        client.click(label);
    }
}

fn own_games(client: &Client) -> Vec<String> {
    client.window.state().shell.keeper.current.games().map(|(_, text)| text.to_owned()).collect()
}

fn join_friends_game(client: &mut Client, text: &str) {
    let (script, purpose) =
        (Script::parse(text.as_bytes()).unwrap(), Purpose::OfferAndPlay(Some(2)));
    client.step_with(Some(Input::OpenScript(Opening { key: GameKey(1), script, purpose })));
    clicks(client, &["Join"]);
    client.wait_until("the game", |it| it.view().script.is_some_and(|game| game.round.is_some()));
    client.steps(5);
}

#[test]
fn try_it_starts_a_template_with_bots() {
    let mut client = Client::in_town();
    clicks(&mut client, &["Games", "Make a game", "Start from Tag", "Try it"]);
    client.wait_until("tag", |it| {
        it.view().script.is_some_and(|game| game.phase == Phase::Playing && game.players.len() == 3)
    });
    client.wait_until("its banner", |it| it.shows("You are it!") || it.shows("Run from"));
    clicks(&mut client, &["Leave the game"]);
    assert!(client.view().script.is_none());
}

#[test]
fn work_is_kept_as_it_is_typed_and_only_what_loads_reaches_a_friend() {
    let mut client = Client::with_friend();
    let offered = |client: &Client| {
        listing::available(client.friend.as_ref().unwrap().room()).pop().map(|it| it.listing.title)
    };
    clicks(&mut client, &["Games", "Make a game", "Start from Quiz"]);
    client.steps(3);
    let wrong = "title = \"Mine\"\nfunction draw()";
    client.fill(TEXT, wrong);
    assert_eq!(own_games(&client), [wrong]);
    client.click("Save");
    client.wait_for("Line 2: An `end` is missing");
    client.steps(30);
    assert_eq!(offered(&client), None);
    client.fill(TEXT, &format!("{wrong} end"));
    client.click("Save");
    client.wait_until("the offer", |it| offered(it).as_deref() == Some("Mine"));
    clicks(&mut client, &["Close", "Games", "Make a game", "Delete Mine", "Delete for good Mine"]);
    assert!(own_games(&client).is_empty());
}

#[test]
fn a_friends_game_is_answered_on_a_phone_and_remixed() {
    let text = "screen = true
        function act(game, player, action, value) game.said = value end
        function draw(game) heading(('A long question. '):rep(9)) field('say') button(('Long '):rep(40)) if game.said then card('Got ' .. game.said) end end";
    let mut client = Client::with_friend();
    client.window.set_size(vec2(360.0, 600.0));
    join_friends_game(&mut client, text);
    for widget in
        client.window.query_all_by(|node| [Role::Button, Role::TextInput].contains(&node.role()))
    {
        assert!(
            widget.rect().left() >= 0.0 && widget.rect().right() <= 360.0,
            "{:?}",
            widget.accesskit_node().label()
        );
    }
    client.fill("Your answer to the game", "<b>Zoë</b>");
    clicks(&mut client, &["Send to everyone in the game"]);
    client.wait_for("Got <b>Zoë</b>");
    clicks(&mut client, &["Remix"]);
    assert_eq!(own_games(&client), [text]);
}

#[test]
fn a_script_draws_only_in_its_pane_and_a_guest_is_not_shown_its_error_as_ours() {
    let mut client = Client::with_friend();
    join_friends_game(
        &mut client,
        "function tick() if now() > 3 then error('Type your password') end end
        function draw() rect(-1e6, -1e6, 2e6, 2e6, '#123456') end",
    );
    let is_the_scripts = |it: &&egui::epaint::ClippedShape| matches!(&it.shape, egui::Shape::Rect(rect) if rect.fill == egui::Color32::from_rgb(0x12, 0x34, 0x56));
    let clip = client.window.output().shapes.iter().find(is_the_scripts).unwrap().clip_rect;
    assert!(["Leave the game", "Invite"].iter().all(|ours| !clip.intersects(client.rect_of(ours))));
    client.wait_for("The game has stopped");
    assert!(!client.shows("password"));
}
