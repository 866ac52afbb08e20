//! The roster, with where each friend is and what can be done about it, and the buttons for the whole view.

use std::cell::Cell;

use egui::{Button, Popup, PopupCloseBehavior, RichText, Slider, Ui};
use hobnob_net::Member;
use hobnob_ui::{Roster, theme};

use super::RoomScreen;
use crate::session::{Goal, Input};
use crate::widgets::aside;
use crate::window::options::Tab;
use crate::window::shell::Shell;
use crate::window::voice;

/// Enough to fill a game, and few enough for a phone to run.
pub(super) const MAX_BOTS: usize = 4;

impl RoomScreen {
    pub(super) fn buttons(&mut self, ui: &mut Ui, shell: &mut Shell) {
        let view = self.shown.clone();
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().button_padding.x = 7.0;
            ui.spacing_mut().item_spacing.x = 5.0;
            if ui.add(Button::new("Invite").selected(self.invite.is_open())).clicked() {
                self.invite.toggle();
            }
            if ui.button("Games").on_hover_text("Party games, and making your own").clicked() {
                self.games.open();
            }
            let network = Button::new("Network").selected(self.is_network_open);
            self.is_network_open ^= ui.add(network).clicked();
            if ui.button("Leave").on_hover_text("Back to the lobby").clicked() {
                self.leave_prompt.ask(ui);
            }
        });
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().button_padding.x = 7.0;
            ui.spacing_mut().item_spacing.x = 5.0;
            if ui.button("Settings").clicked() {
                shell.options.open(Tab::Settings);
            }
            let call = ui.add_enabled(view.roster.len() > 1, Button::new("Come here!"));
            if call.on_hover_text("Asks everyone to come to you").clicked() {
                self.send(Input::CallEveryone);
            }
            let bot = ui.add_enabled(view.companions < MAX_BOTS, Button::new("Call a bot"));
            self.wanted_bots += usize::from(
                bot.on_hover_text("It follows you about, and plays what you play").clicked(),
            );
        });
        // A phone has that button in its bar.
        let can_go_out =
            view.can_leave_game && view.script.is_none() && !crate::screen::is_small(ui);
        if can_go_out || view.companions > 0 {
            ui.horizontal_wrapped(|ui| {
                ui.spacing_mut().button_padding.x = 7.0;
                if can_go_out && ui.button("Back to town").clicked() {
                    self.handle.send(Input::Leave);
                }
                if view.companions > 0 && ui.button("Send my bots home").clicked() {
                    self.handle.send_companions_home();
                }
            });
        }
        self.network.show_sign(ui);
    }

    pub(super) fn roster(&mut self, ui: &mut Ui, shell: &mut Shell) {
        let view = self.shown.clone();
        let (input, mute, volume) = (Cell::new(None), Cell::new(None), Cell::new(None));
        let preferences = &shell.keeper.current;
        let details = |ui: &mut Ui, &Member { id, ref name, is_me, .. }: &Member| {
            let small = |text: &str| Button::new(RichText::new(text).small());
            let is_muted = view.muted.contains(&id);
            if !is_me {
                let more = ui.add(small("…")).accessible_name(format!("More about {name}"));
                let menu =
                    Popup::menu(&more).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
                menu.show(|ui| {
                    ui.spacing_mut().interact_size.y = 28.0;
                    if ui.button("Challenge to a duel").clicked() {
                        input.set(Some(Input::Challenge(id)));
                        ui.close();
                    }
                    if ui.button(if is_muted { "Unmute" } else { "Mute" }).clicked() {
                        mute.set(Some((id, !is_muted)));
                        ui.close();
                    }
                    if ui.button(RichText::new("Vote to remove").color(theme::RED)).clicked() {
                        input.set(Some(Input::Vote(Some(id))));
                        ui.close();
                    }
                    ui.separator();
                    let mut percent = preferences.volume_of(id);
                    let label = ui.label(aside(format!("Voice: {percent}%"))).id;
                    let slider = Slider::new(&mut percent, 0..=200).step_by(10.0).show_value(false);
                    if ui.add(slider.trailing_fill(true)).labelled_by(label).changed() {
                        volume.set(Some((id, percent)));
                    }
                });
                if ui.add(small("Walk to")).accessible_name(format!("Walk to {name}")).clicked() {
                    input.set(Some(Input::Go(Goal::Player(id))));
                }
            }
            let place = view.figure(id).filter(|_| !is_me).map(|figure| &*figure.whereabouts);
            if let Some(place) = if is_muted { Some("muted") } else { place } {
                ui.label(aside(hobnob_net::plain_text(place, 16)));
            }
            voice::mark(ui, id, name, &view);
        };
        let color_of = |id| view.palette.of(id).into();
        ui.spacing_mut().button_padding.y = 2.0;
        ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
        let roster = Roster::new(&view.roster).colors(&color_of).flagged(&view.flagged);
        roster.details(&details).show(ui);
        if let Some(input) = input.take() {
            self.send(input);
        }
        if let Some((id, percent)) = volume.take() {
            shell.keeper.current.set_volume_of(id, percent);
        }
        if let Some((id, is_muted)) = mute.take() {
            self.handle.send(if is_muted { Input::Mute(vec![id]) } else { Input::Unmute(id) });
            shell.keeper.edit_lists(|lists| lists.set_muted(id, is_muted));
        }
    }
}
