//! The roster, with where each friend is and what can be done about it, and the buttons for the whole view.

use std::cell::Cell;

use egui::{Button, Popup, PopupCloseBehavior, RichText, Slider, Ui};
use hobnob_net::{Member, PlayerId, plain_text, tr};
use hobnob_ui::{Roster, theme};

use super::RoomScreen;
use crate::orders::Order;
use crate::session::{Goal, Input, View};
use crate::widgets::{aside, one_row};
use crate::window::options::Tab;
use crate::window::organise::Organise;
use crate::window::shell::Shell;
use crate::window::voice;

/// Enough to fill a game, and few enough for a phone to run.
pub(super) const MAX_BOTS: usize = 4;

impl RoomScreen {
    pub(super) fn buttons(&mut self, ui: &mut Ui, shell: &mut Shell) {
        let view = self.shown.clone();
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().button_padding.x = 7.0;
            ui.spacing_mut().item_spacing = egui::vec2(5.0, 5.0);
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            if ui.add(Button::new(tr!("Invite")).selected(self.invite.is_open())).clicked() {
                self.invite.toggle();
            }
            if ui
                .button(tr!("Games"))
                .on_hover_text(tr!("Choose a game, or make your own"))
                .clicked()
            {
                self.games.open();
            }
            if ui.button(tr!("Points")).clicked() {
                self.open_board(&shell.keeper.current);
            }
            if view.is_organiser() && ui.button(tr!("Organise")).clicked() {
                self.organise = Some(Organise::open(&view.orders));
            }
            if ui.add(Button::new(tr!("Raise hand")).selected(view.me.hand.is_some())).clicked() {
                self.handle.send(Input::ToggleHand);
            }
            let call = ui.add_enabled(view.roster.len() > 1, Button::new(tr!("Come here!")));
            if call.on_hover_text(tr!("Asks everyone to come to you")).clicked() {
                self.send(Input::CallEveryone);
            }
            let bot = ui.add_enabled(view.companions < MAX_BOTS, Button::new(tr!("Call a bot")));
            let bot = bot.on_hover_text(tr!("It follows you about, and plays what you play"));
            self.wanted_bots += usize::from(bot.clicked());
            if ui.button(tr!("Settings")).clicked() {
                shell.options.open(Tab::Settings);
            }
            let network = Button::new(tr!("Network")).selected(self.is_network_open);
            self.is_network_open ^= ui.add(network).clicked();
            if ui.button(tr!("Leave")).on_hover_text(tr!("Back to the lobby")).clicked() {
                self.leave_prompt.ask(ui);
            }
            // A phone has that button in its bar.
            let can_go_out =
                view.can_leave_game && view.script.is_none() && !crate::screen::is_small(ui);
            if can_go_out && ui.button(tr!("Back to town")).clicked() {
                self.handle.send(Input::Leave);
            }
            if view.companions > 0 && ui.button(tr!("Send my bots home")).clicked() {
                self.handle.send_companions_home();
            }
        });
        self.network.show_sign(ui);
        self.hands(ui, &view);
    }

    /// The queue. An organiser calls on the first by lowering its hand.
    fn hands(&self, ui: &mut Ui, view: &View) {
        let hands = view.hands();
        let Some(first) = hands.first() else { return };
        let names =
            hands.iter().zip(1..).take(8).map(|(it, place)| format!("{place}. {}", it.name));
        let queue = RichText::new(tr!("Hands: {names}", names = Vec::from_iter(names).join("  ")))
            .color(theme::GOLD);
        let next = |ui: &mut Ui| view.is_organiser() && ui.button(tr!("Next hand")).clicked();
        if egui::Sides::new().shrink_left().truncate().show(ui, |ui| one_row(ui, queue), next).1 {
            self.handle.send(if first.id == view.me.id {
                Input::ToggleHand
            } else {
                Input::LowerHand(first.id)
            });
        }
    }

    pub(super) fn roster(&mut self, ui: &mut Ui, shell: &mut Shell) {
        let view = self.shown.clone();
        let (input, volume) = (Cell::new(None), Cell::new(None));
        let preferences = &shell.keeper.current;
        let details = |ui: &mut Ui, &Member { id, ref name, is_me, .. }: &Member| {
            let small = |text: &str| Button::new(RichText::new(text).small());
            if !is_me {
                let more = ui.add(small("…")).accessible_name(tr!("More about {name}", name));
                let menu =
                    Popup::menu(&more).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
                menu.show(|ui| {
                    ui.spacing_mut().interact_size.y = 28.0;
                    for (label, chosen) in choices(&view, id) {
                        if ui.button(label).clicked() {
                            input.set(Some(chosen));
                            ui.close();
                        }
                    }
                    ui.separator();
                    let mut percent = preferences.volume_of(id);
                    let label = ui.label(aside(tr!("Voice: {percent}%", percent))).id;
                    let slider = Slider::new(&mut percent, 0..=200).step_by(10.0).show_value(false);
                    if ui.add(slider.trailing_fill(true)).labelled_by(label).changed() {
                        volume.set(Some((id, percent)));
                    }
                });
                if ui
                    .add(small(tr!("Walk to")))
                    .accessible_name(tr!("Walk to {name}", name))
                    .clicked()
                {
                    input.set(Some(Input::Go(Goal::Player(id))));
                }
            }
            let standing = match view.figure(id) {
                _ if view.orders.silenced.contains(&id) => tr!("silenced"),
                _ if view.muted.contains(&id) => tr!("muted"),
                _ if view.orders.on_stage.contains(&id) => tr!("on stage"),
                Some(figure) if !is_me => &figure.whereabouts,
                _ => "",
            };
            if !standing.is_empty() {
                ui.label(aside(plain_text(standing, 16)));
            }
            voice::mark(ui, id, name, &view);
        };
        let color_of = |id| view.palette.of(id).into();
        ui.spacing_mut().button_padding.y = 2.0;
        ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
        let roster = Roster::new(&view.roster).colors(&color_of).flagged(&view.flagged);
        roster.organisers(&view.orders.organisers).details(&details).show(ui);
        if let Some((id, percent)) = volume.take() {
            shell.keeper.current.set_volume_of(id, percent);
        }
        let Some(input) = input.take() else { return };
        match &input {
            Input::Mute(ids) => {
                shell.keeper.edit_lists(|it| ids.iter().for_each(|id| it.set_muted(*id, true)))
            }
            Input::Unmute(id) => shell.keeper.edit_lists(|lists| lists.set_muted(*id, false)),
            Input::Order(_) => {}
            _ => self.is_menu_open = false,
        }
        self.handle.send(input);
    }
}

/// What we can do about another player.
fn choices(view: &View, id: PlayerId) -> Vec<(RichText, Input)> {
    let (orders, red) = (&view.orders, |text: &str| RichText::new(text).color(theme::RED));
    let mut all = vec![
        (tr!("Challenge to a duel").into(), Input::Challenge(id)),
        match view.muted.contains(&id) {
            true => (tr!("Unmute").into(), Input::Unmute(id)),
            false => (tr!("Mute").into(), Input::Mute(vec![id])),
        },
    ];
    if !view.is_organiser() {
        let may_vote = view.may_vote && !orders.is_organiser(id);
        all.extend(may_vote.then(|| (red(tr!("Vote to remove")), Input::Vote(Some(id)))));
        return all;
    }
    let (is_on_stage, is_silenced) = (orders.on_stage.contains(&id), orders.silenced.contains(&id));
    let mut order = |label: RichText, order| all.push((label, Input::Order(order)));
    let stage = if is_on_stage { tr!("Take off the stage") } else { tr!("Put on the stage") };
    order(stage.into(), Order::Stage(id, !is_on_stage));
    if orders.named_by_us.contains(&id) {
        order(tr!("Dismiss as organiser").into(), Order::Organiser(id, false));
    }
    if !orders.is_organiser(id) {
        order(tr!("Make an organiser").into(), Order::Organiser(id, true));
        if let Some(line) = view.chat.iter().rfind(|line| line.is_by(id)) {
            order(tr!("Delete the last line").into(), Order::Delete(line.key));
        }
        let silence =
            if is_silenced { tr!("Let speak again") } else { tr!("Silence for everyone") };
        order(silence.into(), Order::Silence(id, !is_silenced));
        order(red(tr!("Remove from the room")), Order::Remove(id));
    }
    all
}
