//! A small platformer with gravity and a state of its own. The arrows, or the keys in the place of
//! WASD, run and jump, and there is a coin to race for. Run it twice:
//! `cargo run --example platformer`.

use egui::{Align2, FontId, Key, Pos2, Rect, Vec2, pos2, vec2};
use hobnob_net::{Config, PlayerId, Pose, Room};
use hobnob_ui::{Camera, Canvas, NameTag, key_name, player_color, steering, theme};
use serde::{Deserialize, Serialize};

const LEVEL: Vec2 = vec2(320.0, 180.0);
const BODY: Vec2 = vec2(8.0, 12.0);

/// Each ledge's left end, right end and height. They can be jumped through from below.
const LEDGES: [(f32, f32, f32); 5] = [
    (0.0, 320.0, 170.0),
    (30.0, 100.0, 135.0),
    (125.0, 195.0, 105.0),
    (220.0, 290.0, 135.0),
    (40.0, 95.0, 72.0),
];

// In pixels and ticks. A jump rises about 42 pixels, a little more than from ledge to ledge.
const RUN: f32 = 3.0;
const JUMP: f32 = 8.0;
const GRAVITY: f32 = 0.7;

/// What the others see of a player beside its position. It is sent only when it changes.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Look {
    is_airborne: bool,
    faces_left: bool,
    coins: u16,
}

#[derive(Default)]
struct Jumper {
    feet: Pos2,
    fall: f32,
    look: Look,
}

impl Jumper {
    fn tick(&mut self, steering: Vec2) {
        if steering.x != 0.0 {
            self.look.faces_left = steering.x < 0.0;
        }
        if steering.y < 0.0 && !self.look.is_airborne {
            self.fall = -JUMP;
        }
        self.fall += GRAVITY;
        let x = (self.feet.x + steering.x * RUN).clamp(0.0, LEVEL.x);
        let passed = self.feet.y..=self.feet.y + self.fall;
        let landing = LEDGES
            .into_iter()
            .find(|(left, right, top)| (*left..=*right).contains(&x) && passed.contains(top));
        self.feet = pos2(x, landing.map_or(*passed.end(), |(_, _, top)| top));
        self.look.is_airborne = landing.is_none();
        if landing.is_some() {
            self.fall = 0.0;
        }
    }

    fn pose(&self) -> Pose {
        Pose::at(self.feet.x as i32, self.feet.y as i32)
    }
}

/// The coin moves with each one taken. All add up the same scores, so all see it in one place.
fn coin(room: &Room<Look>, own: Look) -> Pos2 {
    let scores = room.players().map(|player| player.state().coins);
    let taken: usize = scores.chain([own.coins]).map(usize::from).sum();
    let (left, right, top) = LEDGES[(taken * 3 + 2) % LEDGES.len()];
    pos2(left.midpoint(right), top - 8.0)
}

fn draw(ui: &mut egui::Ui, room: &Room<Look>, own: Look, own_feet: Pos2) {
    let canvas = Canvas::new(ui, "Level");
    let camera = Camera::fit(canvas.rect(), LEVEL, ui.pixels_per_point());
    let painter = canvas.painter();
    let fill = |rect, color| painter.rect_filled(camera.rect_to_screen(rect), 0, color);

    fill(Rect::from_min_size(Pos2::ZERO, LEVEL), theme::PANEL);
    for (left, right, top) in LEDGES {
        fill(Rect::from_x_y_ranges(left..=right, top..=top + 4.0), theme::GREEN);
    }
    painter.circle_filled(camera.to_screen(coin(room, own)), 4.0 * camera.scale(), theme::GOLD);

    let jumper = |id: PlayerId, name: &str, feet: Pos2, look: Look| {
        let stretch = if look.is_airborne { vec2(-2.0, 2.0) } else { Vec2::ZERO };
        let body = Align2::CENTER_BOTTOM.anchor_size(feet, BODY + stretch);
        let eye = body.center_top() + vec2(if look.faces_left { -2.0 } else { 2.0 }, 3.0);
        fill(body, player_color(id));
        fill(Rect::from_center_size(eye, Vec2::splat(2.0)), theme::INK);
        NameTag::new(&format!("{name}: {}", look.coins), player_color(id))
            .ours(id == room.me())
            .paint(painter, camera.to_screen(body.center_top()));
    };
    for player in room.players() {
        let feet = player.interpolation().at(room.tick_fraction()).into();
        jumper(player.id(), player.name(), feet, *player.state());
    }
    jumper(room.me(), &room.name(), own_feet, own);

    let [left, right, up] = [Key::A, Key::D, Key::W].map(|key| key_name(ui, key));
    let help = format!("{left} and {right} run, {up} jumps, and so do the arrows");
    let corner = camera.to_screen(pos2(4.0, 4.0));
    painter.text(corner, Align2::LEFT_TOP, help, FontId::default(), theme::MUTED);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut room = Room::<Look>::join(Config::new("platformer"))?;
    let mut jumper = Jumper { feet: pos2(20.0, 150.0), ..Jumper::default() };
    let mut previous = jumper.pose();

    eframe::run_ui_native("Platformer", Default::default(), move |ui, _| {
        // A fixed timestep: a jump is as high at any frame rate.
        for _ in 0..room.ticks_due() {
            previous = jumper.pose();
            jumper.tick(steering(ui));
            if jumper.feet.distance(coin(&room, jumper.look)) < BODY.y {
                jumper.look.coins = jumper.look.coins.saturating_add(1);
            }
            room.record(jumper.pose(), &jumper.look).expect("a look is small");
        }
        let feet = previous.toward(jumper.pose(), room.tick_fraction());
        draw(ui, &room, jumper.look, feet.into());
        ui.request_repaint();
    })?;
    Ok(())
}
