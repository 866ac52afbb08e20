//! The screen of a room: the map or a game, and beside it the minimap, the roster and chat.
//! It draws the latest snapshot and sends intents, and decides nothing.

mod compact;

use egui::{CentralPanel, Frame, Id, Key, Label, LayerId, Order, Panel, Rect, RichText};
use egui::{Ui, Vec2, Window, vec2};
use hobnob_net::TICK;
use hobnob_ui::{Canvas, ChatBox, ChatLine, NetworkPanel, Roster};
use hobnob_ui::{is_struck, key_help, key_name, steering, theme};

use super::art::{Art, area};
use super::cards::Cards;
use super::checks;
use super::invite::InvitePanel;
use super::leave_prompt::LeavePrompt;
use super::scene::{Players, Scene};
use super::touch::{self, Destination};
use crate::games::Intent;
use crate::screen;
use crate::session::{Command, Handle, MAX_CHAT_CHARS, Picture, Snapshot, Steer};
use crate::world::World;

/// Ticks for which the old map darkens after a door, and then for which the new one lightens.
const FADE_OUT_TICKS: u32 = 4;
const FADE_IN_TICKS: u32 = 7;

const SIDEBAR_WIDTH: f32 = 290.0;
/// Beside a game the sidebar also holds the map that hosts it, and takes this much of the window.
const GAME_SIDEBAR_SHARE: f32 = 0.4;
/// The most of the sidebar's height that the map above the roster takes.
const MINIMAP_SHARE: f32 = 0.3;
const INTERIOR_SHARE: f32 = 0.52;
/// Of the height below that, the roster takes at most this, and chat the rest.
const ROSTER_SHARE: f32 = 0.45;

pub struct RoomScreen {
    handle: Handle,
    room_name: String,
    /// What was drawn last. It stays on screen while a door fades it out.
    shown: Picture,
    chat: ChatBox,
    network: NetworkPanel,
    is_network_open: bool,
    pub cards: Cards,
    /// Where on the map the pointer is held, at this frame.
    held: Option<egui::Pos2>,
    /// Which way the thumb stick is pushed, at this frame.
    pushed: Vec2,
    destination: Destination,
    is_menu_open: bool,
    leave_prompt: LeavePrompt,
}

impl RoomScreen {
    pub fn new(
        handle: Handle,
        room_name: String,
        network: NetworkPanel,
        invite: InvitePanel,
    ) -> Self {
        Self {
            shown: handle.picture().0,
            handle,
            room_name,
            chat: ChatBox::new(MAX_CHAT_CHARS),
            network,
            is_network_open: false,
            cards: Cards::new(invite),
            held: None,
            pushed: Vec2::ZERO,
            destination: Destination::default(),
            is_menu_open: false,
            leave_prompt: LeavePrompt::default(),
        }
    }

    /// Begins to leave the room. Dropping the result waits until the goodbye is out.
    pub fn leave(self) -> Handle {
        self.handle.close();
        self.handle
    }

    /// Shows one frame, and returns whether the player stays in the room.
    pub fn show(&mut self, ui: &mut Ui, world: &World, art: &mut Art) -> bool {
        let (fraction, darkness) = self.catch_up();
        let Picture { snapshot, strides, game } = self.shown.clone();
        let Some(map) = world.map(snapshot.me.pose.zone) else {
            return false;
        };
        if self.leave_prompt.is_confirmed(ui, &self.room_name) {
            return false;
        }
        let millis = (snapshot.now + TICK.mul_f32(fraction)).as_millis();
        let players = Some(Players { snapshot: &snapshot, strides: &strides, fraction });
        let scene = Scene { map, millis, players, is_beside_game: game.is_some() };
        self.network.observe(ui.time(), snapshot.stats, &snapshot.roster);
        self.cards.invite.follow(snapshot.roster.len() <= 1, game.is_some());
        for notice in self.handle.take_notices() {
            self.cards.notify(notice.to_string());
        }

        let bar = Frame::new().fill(theme::PANEL).inner_margin(vec2(10.0, 6.0));
        let is_small = screen::is_small(ui);
        if is_small {
            Panel::top("bar").frame(bar).show(ui, |ui| self.bar(ui, &snapshot));
        } else {
            Panel::bottom("keys").frame(bar).show(ui, |ui| help(ui, &snapshot));
            let width = match game {
                Some(_) => SIDEBAR_WIDTH.max(ui.available_width() * GAME_SIDEBAR_SHARE),
                None => SIDEBAR_WIDTH,
            };
            let sidebar = Panel::right("sidebar").resizable(false).exact_size(width.round());
            let sidebar = sidebar.frame(bar.inner_margin(10));
            sidebar.show(ui, |ui| self.sidebar(ui, &scene, &snapshot, art));
        }
        let main = CentralPanel::no_frame().show(ui, |ui| match &game {
            _ if is_small && self.is_menu_open => {
                CentralPanel::default().show(ui, |ui| self.menu(ui, &scene, &snapshot, art));
            }
            Some(game) => {
                ui.painter().rect_filled(ui.max_rect(), 0, theme::INK);
                self.handle.intend((game.show)(ui, self.has_keyboard(), fraction));
            }
            None => self.walkable(ui, &scene, art),
        });

        let main = main.response.rect;
        self.cards.show(ui, main, &self.handle, &self.room_name);
        self.network_window(ui, main, &snapshot);
        if darkness > 0.0 {
            let curtain = ui.layer_painter(LayerId::new(Order::Foreground, Id::unique("door")));
            curtain.rect_filled(ui.content_rect(), 0, theme::INK.gamma_multiply(darkness));
        }
        self.read_keys(ui, &snapshot);
        true
    }

    /// Whether keys are for walking and playing.
    fn has_keyboard(&self) -> bool {
        !self.chat.has_keyboard() && !self.leave_prompt.is_asking()
    }

    /// Takes the latest snapshot, unless a door is still fading the last one out. Returns how far
    /// past its tick to draw, and how dark.
    fn catch_up(&mut self) -> (f32, f32) {
        let (latest, fraction) = self.handle.picture();
        let since = latest.snapshot.ticks_since_door as f32 + fraction;
        let is_fading_out = latest.snapshot.ticks_since_door < FADE_OUT_TICKS;
        if is_fading_out && self.shown.snapshot.ticks_since_door >= FADE_OUT_TICKS {
            return (1.0, since / FADE_OUT_TICKS as f32);
        }
        self.shown = latest;
        (fraction, (1.0 - (since - FADE_OUT_TICKS as f32) / FADE_IN_TICKS as f32).clamp(0.0, 1.0))
    }

    /// The map around the player, in all the space that is left.
    fn walkable(&mut self, ui: &mut Ui, scene: &Scene<'_>, art: &mut Art) {
        let canvas = Canvas::new(ui, &format!("Map of {}", scene.map.name()));
        let fraction = scene.players.map_or(1.0, |players| players.fraction);
        let target = self.shown.snapshot.me.position(fraction).into();
        let camera = scene.paint(canvas.painter(), art, canvas.rect(), target);
        self.held = canvas.held_pointer().map(|pointer| camera.to_world(pointer));
        if screen::is_for_fingers(ui) && !scene.is_beside_game {
            self.pushed = touch::stick(ui, canvas.rect());
        }
    }

    fn sidebar(&mut self, ui: &mut Ui, scene: &Scene<'_>, snapshot: &Snapshot, art: &mut Art) {
        self.whereabouts(ui, scene);
        if scene.is_beside_game {
            let room = ui.available_size();
            let size = vec2(room.x, (room.y * INTERIOR_SHARE).round());
            ui.allocate_ui(size, |ui| self.walkable(ui, scene, art));
        } else {
            Self::minimap(ui, scene, art);
        }
        self.buttons(ui);
        ui.allocate_ui(ui.available_size() * vec2(1.0, ROSTER_SHARE), |ui| {
            self.roster(ui, snapshot)
        });
        ui.separator();
        if let Some(line) = self.chat.show(ui, chat_lines(snapshot)) {
            self.handle.command(Command::Say(line));
        }
    }

    fn whereabouts(&self, ui: &mut Ui, scene: &Scene<'_>) {
        ui.horizontal(|ui| {
            let place = RichText::new(scene.map.name()).heading().color(theme::GOLD);
            ui.add(Label::new(place).truncate());
            ui.add(
                Label::new(RichText::new(format!("room: {}", self.room_name)).weak()).truncate(),
            );
        });
    }

    fn minimap(ui: &mut Ui, scene: &Scene<'_>, art: &mut Art) {
        let room = ui.available_size();
        let tallest = room.x / area(scene.map.bounds()).aspect_ratio();
        ui.allocate_ui(vec2(room.x, tallest.min(room.y * MINIMAP_SHARE).round()), |ui| {
            let canvas = Canvas::new(ui, "Minimap");
            scene.paint_minimap(canvas.painter(), art, canvas.rect());
        });
    }

    fn buttons(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            if ui.add(egui::Button::new("Invite").selected(self.cards.invite.is_open())).clicked() {
                self.cards.invite.toggle();
            }
            let network = egui::Button::new("Network").selected(self.is_network_open);
            self.is_network_open ^= ui.add(network).clicked();
            if ui.button("Leave").on_hover_text("Back to the lobby").clicked() {
                self.leave_prompt.ask(ui);
            }
        });
        self.network.show_sign(ui);
    }

    fn roster(&self, ui: &mut Ui, snapshot: &Snapshot) {
        let color_of = |id| snapshot.palette.of(id).into();
        let roster = Roster::new(&snapshot.roster).colors(&color_of).flagged(&snapshot.flagged);
        if let Some(id) = roster.muted(&snapshot.muted).show(ui) {
            self.handle.command(Command::ToggleMute(id));
        }
    }

    fn network_window(&mut self, ui: &Ui, over: Rect, snapshot: &Snapshot) {
        let width = 370f32.min(ui.content_rect().width() - 30.0);
        let window = Window::new("Connections")
            .collapsible(false)
            .resizable(false)
            .scroll([screen::is_small(ui), true]);
        let window = window.default_size(vec2(width, over.height().min(660.0) - 70.0));
        let window = window.default_pos(over.right_top() + vec2(-width - 30.0, 12.0));
        window.open(&mut self.is_network_open).show(ui.ctx(), |ui| {
            self.network.show(ui, &snapshot.roster, |id| snapshot.palette.of(id).into());
            for check in self.handle.reach().iter().flat_map(|reach| &reach.checks) {
                checks::in_full(ui, check);
            }
        });
    }

    fn read_keys(&mut self, ui: &Ui, snapshot: &Snapshot) {
        let (mut held, pushed) = (self.held.take(), std::mem::take(&mut self.pushed));
        if screen::is_for_fingers(ui) {
            held = self.destination.follow(held, &snapshot.me, ui.time());
        }
        let mut held = held.map_or(Steer::Rest, |at| Steer::Toward(at.into()));
        if pushed != Vec2::ZERO {
            self.destination.forget();
            held = Steer::Along(pushed.into());
        }
        if !self.has_keyboard() {
            self.handle.steer(held);
            return;
        }
        let way = steering(ui);
        let is_flying = self.shown.game.as_ref().is_some_and(|game| game.captures_arrows);
        let is_walking = way != Vec2::ZERO && !is_flying;
        if is_walking {
            self.destination.forget();
        }
        self.handle.steer(if is_walking { Steer::Along(way.into()) } else { held });

        if is_struck(ui, Key::E) {
            self.handle.command(Command::ToggleDance);
        }
        self.is_network_open ^= is_struck(ui, Key::N);
        self.is_network_open &= !is_struck(ui, Key::Escape);
        match is_struck(ui, Key::Q) {
            true if snapshot.can_leave_game => self.handle.command(Command::Game(Intent::Leave)),
            true => self.leave_prompt.ask(ui),
            false => {}
        }
    }
}

fn chat_lines(snapshot: &Snapshot) -> impl Iterator<Item = ChatLine<'_>> {
    snapshot.chat.iter().map(|line| match &line.speaker {
        Some(speaker) => ChatLine::said(&speaker.name, speaker.color.into(), &line.text),
        None => ChatLine::remark(&line.text),
    })
}

fn help(ui: &mut Ui, snapshot: &Snapshot) {
    let leave = if snapshot.can_leave_game { "back out of the door" } else { "leave the room" };
    let steering = [Key::W, Key::A, Key::S, Key::D].map(|key| key_name(ui, key)).concat();
    let walk = format!("Arrows, {steering} or mouse");
    let [e, n, q] = [Key::E, Key::N, Key::Q].map(|key| key_name(ui, key));
    let keys =
        [(walk.as_str(), "walk"), (&e, "dance"), ("Enter", "chat"), (&n, "network"), (&q, leave)];
    key_help(ui, &keys);
}
