//! Beside the map: where we are, the minimap, the buttons, the roster and chat. Any part can make way for chat.

use egui::{Button, RichText, Sides, Ui, vec2};
use hobnob_net::text::translate;
use hobnob_net::tr;
use hobnob_ui::{Canvas, ChatLine, theme};

use super::RoomScreen;
use crate::session::{Input, Line, View};
use crate::widgets::one_row;
use crate::window::art::{Art, area};
use crate::window::options::Tab;
use crate::window::saved_rooms;
use crate::window::scene::Scene;
use crate::window::shell::Shell;

/// The most of the sidebar's height that the map above the roster takes.
const MINIMAP_SHARE: f32 = 0.22;
const INTERIOR_SHARE: f32 = 0.35;
/// Of the height below that, the roster takes at most this, and chat the rest.
const ROSTER_SHARE: f32 = 0.45;
/// Among more players, the minimap makes way until it is asked for.
const CROWD: usize = 12;

impl RoomScreen {
    pub(super) fn sidebar(
        &mut self,
        ui: &mut Ui,
        scene: &Scene<'_>,
        art: &mut Art,
        shell: &mut Shell,
    ) {
        self.whereabouts(ui, scene, shell);
        let voice = |ui: &mut Ui| {
            shell.talk.button(ui, true);
            if shell.talk.is_on_key(&shell.keeper.current) {
                shell.talk.hold_button(ui);
            } else if ui.add(Button::new(tr!("Voice settings")).truncate()).clicked() {
                shell.options.open(Tab::Voice);
            }
        };
        let fold = |ui: &mut Ui| {
            let name = tr!("Hide the sidebar");
            ui.button("»").on_hover_text(name).accessible_name(name).clicked()
        };
        self.is_folded = Sides::new().height(26.0).shrink_left().show(ui, voice, fold).1;
        match &self.shown.game {
            Some(game) if game.uses_chat => {}
            Some(_) => {
                let room = ui.available_size();
                let size = vec2(room.x, (room.y * INTERIOR_SHARE).round());
                ui.allocate_ui(size, |ui| self.walkable(ui, scene, art, &shell.keeper.current));
            }
            None => self.minimap(ui, scene, art),
        }
        self.buttons(ui, shell);
        self.people(ui, shell);
        if let Some(line) = self.chat.show(ui, chat_lines(&self.shown)) {
            self.say(line);
        }
    }

    pub(super) fn whereabouts(&self, ui: &mut Ui, scene: &Scene<'_>, shell: &mut Shell) {
        let names = |ui: &mut Ui| match &*self.shown.orders.title {
            "" => {
                one_row(
                    ui,
                    RichText::new(translate(scene.map.name())).heading().color(theme::GOLD),
                );
                one_row(ui, RichText::new(tr!("room: {room}", room = self.room_name)).weak());
            }
            title => drop(one_row(ui, RichText::new(title).heading().color(theme::GOLD))),
        };
        let save = |ui: &mut Ui| {
            self.way_back.iter().for_each(|room| saved_rooms::switch(ui, shell, room))
        };
        Sides::new().shrink_left().truncate().show(ui, names, save);
    }

    fn shows_minimap(&self) -> bool {
        self.shows_minimap.unwrap_or(self.shown.roster.len() <= CROWD)
    }

    pub(super) fn minimap(&self, ui: &mut Ui, scene: &Scene<'_>, art: &mut Art) {
        if self.shows_minimap() {
            let room = ui.available_size();
            let tallest = room.x / area(scene.map.bounds()).aspect_ratio();
            ui.allocate_ui(vec2(room.x, tallest.min(room.y * MINIMAP_SHARE).round()), |ui| {
                let canvas = Canvas::new(ui, tr!("Minimap"));
                scene.paint_minimap(canvas.painter(), art, canvas.rect());
            });
        }
    }

    /// The roster, and the switches that stand between it and chat.
    pub(super) fn people(&mut self, ui: &mut Ui, shell: &mut Shell) {
        if self.shows_roster {
            ui.allocate_ui(ui.available_size() * vec2(1.0, ROSTER_SHARE), |ui| {
                self.roster(ui, shell)
            });
        }
        ui.horizontal(|ui| {
            (ui.spacing_mut().button_padding.x, ui.spacing_mut().item_spacing.x) = (6.0, 4.0);
            let mut flips = |is_on, name: &str| {
                ui.add(Button::selectable(is_on, RichText::new(name).small()).truncate()).clicked()
            };
            if flips(self.shows_minimap(), tr!("Map")) {
                self.shows_minimap = Some(!self.shows_minimap());
            }
            self.shows_roster ^= flips(self.shows_roster, tr!("People"));
            if self.shown.is_at_table {
                self.chats_at_table ^= flips(self.chats_at_table, tr!("Chat only here"));
            }
        });
        ui.separator();
    }

    /// What was meant for a table never goes further, even if the player has walked off meanwhile.
    pub(super) fn say(&mut self, line: String) {
        let is_for_table = self.chats_at_table && !line.starts_with('/');
        self.handle.send(if is_for_table { Input::SayAtTable(line) } else { Input::Say(line) });
        self.chats_at_table &= self.shown.is_at_table;
    }
}

pub(super) fn chat_lines(view: &View) -> impl Iterator<Item = ChatLine<'_>> {
    view.chat.iter().map(|line: &Line| {
        let shown = match &line.speaker {
            Some(speaker) => ChatLine::said(&speaker.name, speaker.color.into(), &line.text)
                .note(line.is_for_table.then(|| tr!("only here")))
                .deletable(view.is_organiser().then_some(line.key)),
            None => ChatLine::remark(&line.text),
        };
        shown.repeats(line.repeats)
    })
}
