//! A room on a phone: one bar at the top, where the on-screen keyboard can't cover it, and a menu in
//! place of the sidebar.

use egui::{Align, Button, Layout, Ui, vec2};
use hobnob_ui::ChatLine;

use super::{ROSTER_SHARE, RoomScreen, chat_lines};
use crate::games::Intent;
use crate::session::{Command, Snapshot};
use crate::window::art::Art;
use crate::window::scene::Scene;

/// The least height of something to tap.
const FINGER: f32 = 34.0;

fn is_upright(ui: &Ui) -> bool {
    ui.content_rect().aspect_ratio() < 1.0
}

impl RoomScreen {
    pub(super) fn bar(&mut self, ui: &mut Ui, snapshot: &Snapshot) {
        let latest = chat_lines(snapshot).last().unwrap_or(ChatLine::remark(" "));
        ui.spacing_mut().interact_size.y = FINGER;
        let row = vec2(ui.available_width(), FINGER);
        ui.allocate_ui_with_layout(row, Layout::right_to_left(Align::Center), |ui| {
            self.is_menu_open ^= ui.add(Button::new("Menu").selected(self.is_menu_open)).clicked();
            let (label, command) = match snapshot.can_leave_game {
                true => ("Go out", Command::Game(Intent::Leave)),
                false => ("Dance", Command::ToggleDance),
            };
            if ui.button(label).clicked() {
                self.destination.forget();
                self.handle.command(command);
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                let share = if is_upright(ui) { 1.0 } else { 0.45 };
                let field = vec2(ui.available_width() * share, FINGER);
                if let Some(line) = ui.allocate_ui(field, |ui| self.chat.show_field(ui)).inner {
                    self.handle.command(Command::Say(line));
                }
                if !is_upright(ui) {
                    latest.show_cut(ui);
                }
            });
        });
        if is_upright(ui) {
            ui.allocate_ui(vec2(ui.available_width(), 18.0), |ui| {
                ui.set_height(18.0);
                latest.show_cut(ui);
            });
        }
    }

    pub(super) fn menu(&mut self, ui: &mut Ui, scene: &Scene<'_>, now: &Snapshot, art: &mut Art) {
        self.whereabouts(ui, scene);
        if is_upright(ui) {
            Self::minimap(ui, scene, art);
        }
        ui.scope(|ui| {
            ui.spacing_mut().interact_size.y = FINGER;
            self.buttons(ui);
        });
        if is_upright(ui) {
            ui.allocate_ui(ui.available_size() * vec2(1.0, ROSTER_SHARE), |ui| {
                self.roster(ui, now)
            });
            ui.separator();
            ChatLine::show_all(ui, chat_lines(now));
        } else {
            ui.columns_const(|[left, right]| {
                self.roster(left, now);
                ChatLine::show_all(right, chat_lines(now));
            });
        }
    }
}
