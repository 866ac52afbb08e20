//! Shared cursors. Run it twice, on one machine or one LAN: `cargo run --example cursors`.

use hobnob_net::{Config, Pose, Room};
use hobnob_ui::{Canvas, NameTag, player_color};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The state that travels with each position is a `bool`: whether the button is down.
    let mut room = Room::<bool>::join(Config::new("cursors").invite_from_link())?;
    room.invite().inspect(|invite| println!("To join from a page, end its address with #{invite}"));
    let mut pose = Pose::default();

    hobnob_ui::run("Cursors", move |ui| {
        let canvas = Canvas::new(ui, "Cursors");
        if let Some(pointer) = ui.pointer_latest_pos() {
            pose = Pose::at(pointer.x as i32, pointer.y as i32);
        }
        let is_pressed = canvas.held_pointer().is_some();
        room.update(pose, &is_pressed).expect("a bool is small");

        for player in room.players() {
            let at: egui::Pos2 = player.position(room.tick_fraction()).into();
            let color = player_color(player.id());
            let radius = if *player.state() { 14.0 } else { 5.0 };
            canvas.painter().circle_filled(at, radius, color);
            let top = at - egui::vec2(0.0, radius);
            NameTag::new(player.name(), color).paint(canvas.painter(), top);
        }
        ui.request_repaint();
    })
}
