//! Each game in the window, from its door to its end and back out, with a friend inside.

use egui::{Key, Shape};
use hobnob::games::duel::{self, Hand};
use hobnob::games::{Intent, Snapshot};
use hobnob::session::Command;
use hobnob::window::SIZE;
use hobnob::world::Activity;
use hobnob_net::{Config, TICKS_PER_SECOND};
use hobnob_ui::Lobby;

use crate::desk::Desk;
use crate::stay::{GAMES, zone_of};

fn through_the_door_of(game: Activity) -> Desk {
    let mut desk = Desk::in_town();
    desk.walk_to(zone_of(game));
    desk
}

fn friends_game(desk: &Desk) -> Snapshot {
    desk.friend.as_ref().unwrap().snapshot().game.unwrap()
}

#[test]
fn columns_are_taken_painted_shared_and_given_back() {
    let held_and_lit = |desk: &Desk| {
        let Snapshot::Columns(hall) = friends_game(desk) else { panic!("Owl is in the hall") };
        let held = hall.columns.iter().filter(|column| column.holder.is_some());
        (held.clone().count(), held.filter(|column| column.paint.is_lit).count())
    };
    let mut desk = through_the_door_of(Activity::Columns);
    desk.wait_for("Fox, unlit");
    desk.add_friend(Config::new("hobnob"), Some(Activity::Columns));
    desk.wait_for("Owl, unlit");
    desk.wait_for("2 in the hall");

    desk.press(Key::Space);
    desk.wait_until("the light", |desk| held_and_lit(desk) == (2, 1));
    desk.press(Key::Num6);
    desk.wait_for("Fox, blue");
    desk.press(Key::C);
    desk.wait_for("one of your 2");

    desk.press(Key::Enter);
    desk.press(Key::C);
    desk.press(Key::Escape);
    desk.steps(20);
    assert_eq!(held_and_lit(&desk), (3, 1));

    desk.press(Key::Q);
    desk.wait_for("Minimap");
    desk.wait_until("the columns to be free", |desk| held_and_lit(desk) == (1, 0));
}

#[test]
fn a_duel_is_won_lost_and_tied_and_then_left() {
    let mut desk = through_the_door_of(Activity::Duel);
    desk.wait_for("Waiting for a player");
    desk.add_friend(Config::new("hobnob"), Some(Activity::Duel));
    for (key, result) in [(Key::Num2, "You win!"), (Key::Num3, "You lose"), (Key::Num1, "A tie")] {
        desk.wait_for("Pick your move");
        desk.steps(15);
        desk.step_with(Some(Command::Game(Intent::Duel(duel::Intent::Play(Hand::Rock)))));
        desk.wait_for("Owl has locked in");
        desk.press(key);
        desk.wait_for(result);
    }
    desk.wait_for("1 tied");
    assert!(desk.shows("1 : 1"));

    desk.friend = None;
    desk.wait_for("You won 1 and lost 1");
    desk.wait_for("Waiting for a player");
    desk.click("Leave the house");
    desk.wait_for("Minimap");
}

#[test]
fn the_arcade_is_played_lost_and_played_again() {
    let mut desk = through_the_door_of(Activity::Arcade);
    desk.add_friend(Config::new("hobnob"), Some(Activity::Arcade));
    desk.wait_for("Owl is here");
    desk.click("Play");
    desk.wait_for("Wave 1");

    let standing = desk.place();
    desk.window.key_down(Key::ArrowLeft);
    desk.window.key_down(Key::Space);
    desk.wait_until("Owl to see a kill", |desk| {
        let Snapshot::Arcade(arcade) = friends_game(desk) else { panic!("Owl is in the Arcade") };
        arcade.scores.iter().any(|(who, score)| &*who.name == "Fox" && score.kills > 0)
    });
    desk.window.key_up(Key::ArrowLeft);
    desk.window.key_up(Key::Space);
    desk.steps(2);
    assert_eq!(desk.place(), standing, "the arrows fly the ship, and don't walk");

    // Left alone, the wave lands within two minutes. A frame a second is enough to see it.
    let is_over = (0..120).any(|_| {
        (0..TICKS_PER_SECOND).for_each(|_| desk.tick(None));
        desk.step();
        desk.shows("Game over")
    });
    assert!(is_over);
    desk.click("Play");
    desk.wait_for("Get ready");
    desk.press(Key::Q);
    desk.wait_for("Minimap");
}

#[test]
fn a_window_that_is_squeezed_or_zoomed_far_draws_each_game_with_bounded_work() {
    for game in GAMES {
        let mut desk = Desk::at_lobby(Lobby::default(), Some(game));
        desk.click("Play");
        desk.wait_for("back out of the door");
        for (size, zoom) in [([236.0, 300.0], 1.0), ([900.0, 60.0], 1.0), (SIZE.into(), 0.2)] {
            desk.window.set_size(size.into()).set_pixels_per_point(zoom);
            desk.steps(3);
            let corners = desk.window.output().shapes.iter().map(|clipped| match &clipped.shape {
                Shape::Mesh(mesh) => mesh.vertices.len(),
                _ => 0,
            });
            assert!(corners.sum::<usize>() < 100_000, "{game:?} at {size:?} and {zoom}");
        }
    }
}
