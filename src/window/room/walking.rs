//! The map that the player walks on: by holding the pointer, by a click, or by the thumb stick.

use egui::{Align2, Pos2, Rect, Ui, pos2, vec2};
use hobnob_net::text::translate;
use hobnob_net::tr;
use hobnob_ui::{Camera, Canvas, theme};

use super::RoomScreen;
use crate::preferences::Preferences;
use crate::screen;
use crate::session::{Goal, Input, Steer};
use crate::widgets::main_button;
use crate::window::art::Art;
use crate::window::keys::Action;
use crate::window::scene::Scene;
use crate::window::touch;
use crate::world::{FixtureKind, Place, Usable, World};

/// A press that lasts longer than this, in seconds, steers for as long as it is held, and is no click.
const HOLD: f64 = 0.3;

impl RoomScreen {
    /// The map around the player, in all the space that is left. Returns where that is, and its camera.
    pub(super) fn walkable(
        &mut self,
        ui: &mut Ui,
        scene: &Scene<'_>,
        art: &mut Art,
        preferences: &Preferences,
    ) -> (Rect, Camera) {
        let canvas = Canvas::new(ui, &tr!("Map of {name}", name = translate(scene.map.name())));
        let fraction = scene.players.map_or(1.0, |players| players.fraction);
        let target = self.shown.me.position(fraction).into();
        let camera = scene.paint(canvas.painter(), art, canvas.rect(), target);
        self.follow_pointer(ui, &canvas, &camera, preferences);
        if let Some(Place { x, y, .. }) =
            self.shown.destination.filter(|spot| spot.zone == scene.map.zone())
        {
            let middle = camera.to_screen(pos2(x as f32, y as f32));
            let radius = vec2(5.0, 3.0) * camera.scale();
            canvas.painter().add(egui::Shape::ellipse_stroke(middle, radius, (2.0, theme::GOLD)));
        }
        self.offer_use(ui, &camera, preferences);
        let feet = self.shown.me.pose;
        if let Some(url) = scene.map.website_at(feet.x, feet.y) {
            let top = canvas.rect().center_top() + vec2(0.0, 16.0);
            let rect =
                Align2::CENTER_TOP.anchor_size(top, vec2(canvas.rect().width() - 40.0, 32.0));
            hobnob_ui::link_button(&mut centred_in(ui, rect), url);
        }
        if screen::is_for_fingers(ui) && !scene.is_beside_game {
            let push = touch::stick(ui, canvas.rect());
            self.pointed =
                if push == egui::Vec2::ZERO { self.pointed } else { Steer::Along(push.into()) };
        }
        (canvas.rect(), camera)
    }

    fn follow_pointer(
        &mut self,
        ui: &Ui,
        canvas: &Canvas,
        camera: &Camera,
        preferences: &Preferences,
    ) {
        let response = canvas.response();
        if let Some(pointer) = response.interact_pointer_pos() {
            self.press.get_or_insert((ui.time(), camera.to_world(pointer)));
        }
        let is_held = self.press.is_some_and(|(since, _)| ui.time() - since > HOLD);
        match canvas.held_pointer() {
            Some(pointer) if is_held => {
                self.pointed = Steer::Toward(camera.to_world(pointer).into())
            }
            Some(_) => {}
            // A slow frame can make a click look held, and then nothing has been walked yet.
            None => {
                let has_steered = self.shown.me.gait == crate::session::Gait::Walking && is_held;
                let is_flying = self.shown.game.as_ref().is_some_and(|game| game.captures_arrows);
                if let Some((_, at)) = self.press.take().filter(|_| !has_steered && !is_flying) {
                    self.click(at, preferences);
                }
            }
        }
    }

    fn click(&mut self, at: Pos2, preferences: &Preferences) {
        let world = &*self.shown.world.clone();
        let place = Place { zone: self.shown.me.pose.zone, x: at.x as i32, y: at.y as i32 };
        // In a chase, a tap that lands on the easel is only a step.
        match world.usable_at(place).filter(|_| self.shown.script.is_none()) {
            Some(thing) if is_board(world, thing) => self.open_board(preferences),
            thing => self.send(Input::Go(thing.map_or(Goal::Spot(place), Goal::Thing))),
        }
    }

    pub(super) fn use_nearest(&mut self, preferences: &Preferences) {
        match self.shown.usable {
            Some((thing, _)) if is_board(&self.shown.world, thing) => self.open_board(preferences),
            _ => self.send(Input::Use),
        }
    }

    /// A button under the thing that the key would use.
    fn offer_use(&mut self, ui: &mut Ui, camera: &Camera, preferences: &Preferences) {
        let world = &self.shown.world;
        let Some((thing, Place { x, y, .. })) = self.shown.usable else { return };
        let verb = match thing {
            Usable::Fixture(id) => match world.fixture(id).map(|fixture| &fixture.kind) {
                Some(FixtureKind::Seat) => tr!("Sit down").into(),
                Some(FixtureKind::Game { prompt: Some(prompt), .. }) => translate(prompt).into(),
                Some(FixtureKind::Game { name, .. }) => tr!("Play {game}", game = translate(name)),
                _ => tr!("Read the board").into(),
            },
            Usable::Door(door) => {
                let beyond = world
                    .map(door.zone)
                    .and_then(|map| world.map(map.door_at(door.x, door.y)?.arrival.zone));
                tr!("Enter {name}", name = beyond.map_or("", |map| translate(map.name())))
            }
        };
        let key = if screen::is_for_fingers(ui) {
            String::new()
        } else {
            format!("{}: ", Action::Use.key_name(ui, preferences))
        };
        let feet = self.shown.me.pose.y.max(y) as f32;
        let rect: Rect = Align2::CENTER_TOP
            .anchor_size(camera.to_screen(pos2(x as f32, feet + 6.0)), vec2(220.0, 32.0));
        if centred_in(ui, rect).add(main_button(key + &verb).truncate()).clicked() {
            self.use_nearest(preferences);
        }
    }
}

fn is_board(world: &World, thing: Usable) -> bool {
    matches!(thing, Usable::Fixture(id) if world.fixture(id).is_some_and(|it| it.kind == FixtureKind::Wins))
}

/// For one button, large enough for a finger.
fn centred_in(ui: &mut Ui, rect: Rect) -> Ui {
    let layout = egui::Layout::top_down(egui::Align::Center);
    let mut child = ui.new_child(egui::UiBuilder::new().max_rect(rect).layout(layout));
    child.spacing_mut().interact_size.y = 30.0;
    child
}
