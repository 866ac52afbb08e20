//! The window, with no display. Here it leaves a room whose goodbye takes as long as the test likes.

mod evening;
mod games;
mod hosting;
mod keys;
mod network_panel;
mod organising;
mod phone;
mod scripts;
mod town;
mod voice;

use std::sync::mpsc;
use std::time::{Duration, Instant};

use egui_kittest::kittest::Queryable;
use hobnob_net::sim::Sim;

use super::*;
use crate::session::Runner;
use crate::testing::window::harness;
use crate::testing::{TOWN, session};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Default)]
struct SlowHost {
    /// One for each room joined. Its goodbye is out when this is sent to.
    goodbyes: Vec<mpsc::Sender<()>>,
}

impl Host for SlowHost {
    type Error = String;

    fn join(&mut self, _: &mut Lobby) -> Result<Joined, String> {
        let (_, mut handle) = Runner::by_hand(session(&mut Sim::new(1), "Fox", None));
        let (goodbye, is_out) = mpsc::channel();
        handle.wait_on(std::thread::spawn(move || is_out.recv_timeout(PATIENCE).unwrap_or(())));
        self.goodbyes.push(goodbye);
        Ok(Joined { handle, room_name: "lobby".into(), notice: None })
    }
}

#[test]
fn the_window_draws_on_while_a_room_is_left_and_play_waits_its_turn() {
    let app = App::new(TOWN.clone(), SlowHost::default(), Lobby::default());
    let mut window = harness().build_ui_state(|ui, app| app.show(ui), app);
    for label in ["Play", "Leave", "Leave the room", "Play"] {
        window.run_steps(4);
        window.get_by_label(label).click();
    }
    window.run_steps(4);
    window.get_by_label_contains("Saying goodbye");
    assert_eq!(window.state().host.goodbyes.len(), 1);

    window.state().host.goodbyes[0].send(()).unwrap();
    let began = Instant::now();
    while window.query_by_label("Minimap").is_none() {
        assert!(began.elapsed() < PATIENCE, "Play was forgotten");
        window.step();
    }
    assert_eq!(window.state().host.goodbyes.len(), 2);
}
