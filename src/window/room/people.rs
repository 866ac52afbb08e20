//! The roster, with where each friend is and what can be done about it, and the buttons for the whole party.

use std::cell::Cell;

use egui::{Button, RichText, Ui};
use hobnob_net::Member;
use hobnob_ui::{Roster, theme};

use super::RoomScreen;
use crate::games::Intent;
use crate::session::{Act, Command, Goal, Picture};
use crate::window::options::Tab;
use crate::window::shell::Shell;

/// Enough to fill a game, and few enough for a phone to run.
const MAX_BOTS: usize = 4;

impl RoomScreen {
    pub(super) fn buttons(&mut self, ui: &mut Ui, shell: &mut Shell) {
        let Picture { snapshot, party, .. } = self.shown.clone();
        ui.horizontal_wrapped(|ui| {
            if ui.add(Button::new("Invite").selected(self.invite.is_open())).clicked() {
                self.invite.toggle();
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
            let call = ui.add_enabled(snapshot.roster.len() > 1, Button::new("Come here!"));
            if call.on_hover_text("Asks everyone to come to you").clicked() {
                self.act(Act::CallEveryone);
            }
            let bot = ui.add_enabled(party.companions < MAX_BOTS, Button::new("Call a bot"));
            self.wants_bot |=
                bot.on_hover_text("It follows you about, and plays what you play").clicked();
        });
        // A phone has that button in its bar.
        let can_go_out = snapshot.can_leave_game && !crate::screen::is_small(ui);
        if can_go_out || party.companions > 0 {
            ui.horizontal_wrapped(|ui| {
                ui.spacing_mut().button_padding.x = 7.0;
                if can_go_out && ui.button("Back to town").clicked() {
                    self.handle.command(Command::Game(Intent::Leave));
                }
                if party.companions > 0 && ui.button("Send my bots home").clicked() {
                    self.handle.send_companions_home();
                }
            });
        }
        self.network.show_sign(ui);
    }

    pub(super) fn roster(&mut self, ui: &mut Ui, shell: &mut Shell) {
        let Picture { snapshot, party, .. } = self.shown.clone();
        let (act, mute) = (Cell::new(None), Cell::new(None));
        let details = |ui: &mut Ui, &Member { id, ref name, is_me, .. }: &Member| {
            let small = |text: &str| Button::new(RichText::new(text).small());
            let is_muted = snapshot.muted.contains(&id);
            if !is_me {
                let more = ui.add(small("…")).accessible_name(format!("More about {name}"));
                egui::Popup::menu(&more).show(|ui| {
                    ui.spacing_mut().interact_size.y = 28.0;
                    if ui.button("Challenge to a duel").clicked() {
                        act.set(Some(Act::Challenge(id)));
                    }
                    if ui.button(if is_muted { "Unmute" } else { "Mute" }).clicked() {
                        mute.set(Some((id, !is_muted)));
                    }
                    if ui.button(RichText::new("Vote to remove").color(theme::RED)).clicked() {
                        act.set(Some(Act::Vote(Some(id))));
                    }
                });
                if ui.add(small("Walk to")).accessible_name(format!("Walk to {name}")).clicked() {
                    act.set(Some(Act::Go(Goal::Player(id))));
                }
            }
            let place = party.guests.get(&id).filter(|_| !is_me).map(|guest| &*guest.whereabouts);
            if let Some(place) = if is_muted { Some("muted") } else { place } {
                ui.label(RichText::new(hobnob_net::plain_text(place, 16)).small().weak());
            }
        };
        let color_of = |id| snapshot.palette.of(id).into();
        ui.spacing_mut().button_padding.y = 2.0;
        ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
        Roster::new(&snapshot.roster)
            .colors(&color_of)
            .flagged(&snapshot.flagged)
            .details(&details)
            .show(ui);
        act.take().into_iter().for_each(|act| self.act(act));
        if let Some((id, is_muted)) = mute.take() {
            self.handle.command(Command::ToggleMute(id));
            shell.keeper.edit_lists(|lists| lists.set_muted(id, is_muted));
        }
    }
}
