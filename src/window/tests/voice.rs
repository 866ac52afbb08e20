//! Voice in the window, which has no devices here.

use egui::Key;
use egui_kittest::kittest::Queryable;

use crate::testing::client::Client;

#[test]
fn the_microphone_is_off_until_it_is_turned_on_and_again_in_the_next_room() {
    let mut client = Client::in_town();
    client.click("Turn the microphone on");
    client.wait_for("Turn the microphone off");
    client.press(Key::M);
    client.wait_for("Turn the microphone on");
    client.click("Voice settings");
    client.wait_for("Send when I speak");
    client.steps(3);
    for label in ["Send while I hold V", "Done"] {
        client.click(label);
    }
    assert!(!client.shows("Hold to talk"));
    client.press(Key::M);
    client.wait_for("Hold to talk");
    for label in ["Leave", "Leave the room", "Play"] {
        client.wait_for(label);
        client.steps(3);
        client.click(label);
    }
    client.wait_for("Turn the microphone on");
}

#[test]
fn a_friend_who_speaks_is_marked_unless_muted_and_can_be_turned_down() {
    let mut client = Client::with_friend();
    let friend = client.friend.as_mut().unwrap();
    let (id, voice) = (friend.room().me(), friend.voice());
    client.view().voice.listen(true).unwrap();
    client.steps(10);
    let is_marked = |client: &mut Client| {
        voice.speak(&[1], false).unwrap();
        client.steps(5);
        client.shows("Owl is speaking")
    };
    assert!(is_marked(&mut client));

    client.click("More about Owl");
    client.window.get_by_role(egui::Role::Slider).focus();
    client.steps(2);
    client.press(Key::ArrowLeft);
    assert_eq!(client.window.state().shell.keeper.current.volume_of(id), 90);
    client.click("Mute");
    assert!(!is_marked(&mut client));
}
