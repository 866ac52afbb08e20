//! A room on a phone: one bar at the top, where the on-screen keyboard can't cover it, and a menu in
//! place of the sidebar.

use egui::{Align, Button, Layout, Panel, Ui, vec2};
use hobnob_net::tr;
use hobnob_ui::ChatLine;

use super::RoomScreen;
use super::sidebar::chat_lines;
use crate::session::{Input, View};
use crate::window::art::Art;
use crate::window::scene::Scene;
use crate::window::shell::Shell;

/// The least height of something to tap.
const FINGER: f32 = 34.0;
/// With less room beside the buttons, the chat field gets a row of its own.
const LEAST_FIELD: f32 = 80.0;
/// In a lower menu, the map would leave no room for the roster.
const MINIMAP_NEEDS: f32 = 400.0;
/// What a game needs above and below a square picture.
const GAME_BARS: f32 = 70.0;

fn is_upright(ui: &Ui) -> bool {
    ui.content_rect().aspect_ratio() < 1.0
}

impl RoomScreen {
    pub(super) fn bar(&mut self, ui: &mut Ui, view: &View, shell: &mut Shell) {
        let latest = chat_lines(view).last().unwrap_or(ChatLine::remark(" "));
        ui.spacing_mut().interact_size.y = FINGER;
        ui.spacing_mut().item_spacing.x = 5.0;
        let row = vec2(ui.available_width(), FINGER);
        let buttons = ui.allocate_ui_with_layout(row, Layout::right_to_left(Align::Center), |ui| {
            if ui.add(Button::new(tr!("Menu")).selected(self.is_menu_open)).clicked() {
                match crate::screen::is_small(ui) {
                    true => self.is_menu_open ^= true,
                    false => self.is_folded = false,
                }
            }
            if ui.add(Button::new(tr!("Emote")).selected(self.is_wheel_open)).clicked() {
                (self.is_wheel_open, self.is_menu_open) = (!self.is_wheel_open, false);
            }
            shell.talk.button(ui, false);
            let has_way_out = ui.available_width() >= LEAST_FIELD;
            if has_way_out {
                self.go_out_button(ui, view);
            }
            let has_room = ui.available_width() >= LEAST_FIELD;
            if has_room {
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    let share = if is_upright(ui) { 1.0 } else { 0.45 };
                    self.chat_field(ui, LEAST_FIELD.max(ui.available_width() * share));
                    if !is_upright(ui) {
                        latest.show_cut(ui);
                    }
                });
            }
            (has_room, has_way_out)
        });
        if let (false, has_way_out) = buttons.inner {
            ui.horizontal(|ui| {
                if !has_way_out {
                    self.go_out_button(ui, view);
                }
                self.chat_field(ui, ui.available_width());
            });
        }
        if shell.talk.is_on_key(&shell.keeper.current) {
            ui.vertical_centered_justified(|ui| shell.talk.hold_button(ui));
        }
        if is_upright(ui) {
            ui.allocate_ui(vec2(ui.available_width(), 18.0), |ui| {
                ui.set_height(18.0);
                latest.show_cut(ui);
            });
        }
    }

    fn go_out_button(&self, ui: &mut Ui, view: &View) {
        if view.can_leave_game && ui.button(tr!("Go out")).clicked() {
            self.handle.send(Input::Leave);
        }
    }

    fn chat_field(&mut self, ui: &mut Ui, width: f32) {
        if let Some(line) = ui.allocate_ui(vec2(width, FINGER), |ui| self.chat.show_field(ui)).inner
        {
            self.say(line);
        }
    }

    /// The latest lines under a game that is played in chat, where there is height for them.
    pub(super) fn chat_below(&self, ui: &mut Ui) {
        let spare = ui.available_height() - ui.available_width() - GAME_BARS;
        if spare >= FINGER {
            let panel = Panel::bottom("guesses")
                .resizable(false)
                .exact_size(spare.min(ui.available_height() * 0.35));
            panel.show(ui, |ui| ChatLine::show_all(ui, chat_lines(&self.shown)));
        }
    }

    pub(super) fn menu(
        &mut self,
        ui: &mut Ui,
        scene: &Scene<'_>,
        art: &mut Art,
        shell: &mut Shell,
    ) {
        let now = self.shown.clone();
        if is_upright(ui) {
            self.whereabouts(ui, scene, shell);
            if ui.available_height() >= MINIMAP_NEEDS {
                self.minimap(ui, scene, art);
            }
            self.finger_buttons(ui, shell);
            ui.scope(|ui| {
                ui.spacing_mut().interact_size = vec2(FINGER, 28.0);
                self.people(ui, shell);
            });
            ChatLine::show_all(ui, chat_lines(&now));
        } else {
            ui.columns_const(|[left, right]| {
                self.whereabouts(left, scene, shell);
                self.finger_buttons(left, shell);
                ChatLine::show_all(left, chat_lines(&now));
                self.finger_roster(right, shell);
            });
        }
    }

    fn finger_buttons(&mut self, ui: &mut Ui, shell: &mut Shell) {
        ui.scope(|ui| {
            ui.spacing_mut().interact_size.y = FINGER;
            self.buttons(ui, shell);
        });
    }

    fn finger_roster(&mut self, ui: &mut Ui, shell: &mut Shell) {
        ui.spacing_mut().interact_size = vec2(FINGER, 28.0);
        self.roster(ui, shell);
    }
}
