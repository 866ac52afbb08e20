//! The form that a player fills in before joining: who, where, and by which way in.

use egui::{Button, CollapsingHeader, Event, Grid, Key, RichText, TextEdit, Ui, vec2};
use hobnob_net::{BadInvite, Config, Invite, LanRoom, Secret, friendly_name};
use hobnob_net::{MAX_NAME_CHARS, MAX_ROOM_CHARS};

use crate::roster::head_count;
use crate::theme;

/// Rooms offered from the LAN, and from the past. More would push Play off the screen.
const MAX_OFFERS: usize = 8;
/// Room for any invite with a chat message around it, and for several addresses.
const MAX_PASTE_CHARS: usize = 16 * 1024;

/// The lobby's fields. Fill them from saved settings, and save them after Play.
#[derive(Clone)]
#[non_exhaustive]
pub struct Lobby {
    /// The player's name. A friendly one is offered.
    pub name: String,
    /// The room's name.
    pub room: String,
    /// Whether the room has a secret.
    pub is_private: bool,
    /// That secret. If it is blank a strong one is made, for an invite to carry.
    pub secret: String,
    /// A pasted invite, which takes the place of the room and its secret.
    pub invite: String,
    /// Addresses of rendezvous nodes, with spaces between.
    pub rendezvous: String,
    /// Rooms to offer again, latest first.
    pub recent_rooms: Vec<String>,
    /// Why the last Play failed.
    pub error: Option<String>,
}

impl Default for Lobby {
    fn default() -> Self {
        Self {
            name: friendly_name(),
            room: "lobby".to_owned(),
            is_private: false,
            secret: String::new(),
            invite: String::new(),
            rendezvous: String::new(),
            recent_rooms: Vec::new(),
            error: None,
        }
    }
}

impl Lobby {
    /// Adds what the fields say to `config`.
    ///
    /// # Errors
    /// If the invite is damaged.
    pub fn apply(&self, config: Config) -> Result<Config, BadInvite> {
        let config = self.rendezvous.split_whitespace().fold(config, Config::rendezvous);
        let config = config.name(&self.name);
        Ok(match self.parsed_invite()? {
            Some(invite) => config.invite(&invite),
            None if !self.is_private => config.room(&self.room),
            None if self.secret.is_empty() => config.room(&self.room).secret(Secret::generate()),
            None => config.room(&self.room).secret(self.secret.as_str()),
        })
    }

    /// Shows the form, with the rooms that [`LanRooms`](hobnob_net::LanRooms) has found, and
    /// returns whether the player chose Play.
    pub fn show(&mut self, ui: &mut Ui, lan: &[LanRoom]) -> bool {
        let is_idle = ui.memory(|memory| memory.focused().is_none());
        let is_sent =
            (is_idle || ui.text_edit_focused()) && ui.input(|i| i.key_pressed(Key::Enter));
        if is_idle {
            self.take_paste(ui);
        }
        let invite = self.parsed_invite();
        let is_invited = !matches!(invite, Ok(None));

        Grid::new("lobby").num_columns(2).spacing(vec2(12.0, 8.0)).show(ui, |ui| {
            field(ui, "Name", TextEdit::singleline(&mut self.name).char_limit(MAX_NAME_CHARS));
            if !is_invited {
                self.room_fields(ui);
            }
            let paste = TextEdit::singleline(&mut self.invite).hint_text("Got one? Paste it here");
            field(ui, "Invite", paste.char_limit(MAX_PASTE_CHARS));
        });
        match &invite {
            Ok(None) => self.offers(ui, lan),
            Ok(Some(invite)) => {
                let kind = if invite.secret().is_some() { "private room" } else { "room" };
                ui.colored_label(theme::GREEN, format!("Invited to the {kind} {}", invite.room()));
            }
            Err(fault) => drop(ui.colored_label(theme::RED, fault.to_string())),
        }
        self.internet(ui);
        if let Some(error) = &self.error {
            ui.colored_label(theme::RED, error);
        }

        ui.add_space(4.0);
        let play =
            Button::new(RichText::new("Play").size(20.0).color(theme::INK)).fill(theme::GOLD);
        let is_clicked = ui.add_enabled_ui(invite.is_ok(), |ui| {
            ui.add_sized(vec2(ui.available_width(), 40.0), play).clicked()
        });
        invite.is_ok() && (is_clicked.inner || is_sent)
    }

    fn parsed_invite(&self) -> Result<Option<Invite>, BadInvite> {
        Some(self.invite.trim()).filter(|paste| !paste.is_empty()).map(str::parse).transpose()
    }

    /// A paste that no field takes is surely an invite.
    fn take_paste(&mut self, ui: &Ui) {
        ui.input(|input| {
            for event in &input.events {
                if let Event::Paste(text) = event {
                    self.invite = hobnob_net::plain_text(text, MAX_PASTE_CHARS);
                }
            }
        });
    }

    fn room_fields(&mut self, ui: &mut Ui) {
        field(ui, "Room", TextEdit::singleline(&mut self.room).char_limit(MAX_ROOM_CHARS));
        ui.label("");
        ui.checkbox(&mut self.is_private, "Private room");
        ui.end_row();
        if self.is_private {
            let secret = TextEdit::singleline(&mut self.secret).password(true);
            field(ui, "Secret", secret.hint_text("Leave blank, and send an invite"));
        }
    }

    fn offers(&mut self, ui: &mut Ui, lan: &[LanRoom]) {
        let mut chosen = None;
        // A row starts this tall, so that its label lines up with its buttons.
        ui.spacing_mut().interact_size.y = 25.0;
        ui.horizontal_wrapped(|ui| {
            ui.weak(if lan.is_empty() { "No rooms found nearby yet." } else { "Nearby" });
            for room in lan.iter().take(MAX_OFFERS) {
                let note = match room.newer_version {
                    Some(version) => format!("needs a newer version, protocol {version}"),
                    None => head_count(room.players),
                };
                let offer = Button::new(format!("{} ({note})", room.name));
                if ui.add_enabled(room.newer_version.is_none(), offer).clicked() {
                    chosen = Some(&room.name);
                }
            }
        });
        if !self.recent_rooms.is_empty() {
            ui.horizontal_wrapped(|ui| {
                ui.weak("Recent");
                for room in self.recent_rooms.iter().take(MAX_OFFERS) {
                    if ui.button(room).clicked() {
                        chosen = Some(room);
                    }
                }
            });
        }
        if let Some(room) = chosen {
            (self.room, self.is_private) = (room.clone(), false);
        }
    }

    fn internet(&mut self, ui: &mut Ui) {
        let header = CollapsingHeader::new("Play over the internet");
        header.default_open(!self.rendezvous.is_empty()).show_unindented(ui, |ui| {
            let why =
                "Friends in other homes meet through a rendezvous node. Invites carry its address.";
            ui.label(RichText::new(why).small().weak());
            let address = TextEdit::singleline(&mut self.rendezvous).char_limit(MAX_PASTE_CHARS);
            ui.horizontal(|ui| field(ui, "Rendezvous", address.hint_text("/ip4/…/p2p/12D3Koo…")));
        });
    }
}

/// A labelled row. Its ID is its label's, so that it keeps the focus when rows above it go.
fn field(ui: &mut Ui, label: &str, edit: TextEdit<'_>) {
    let name = ui.label(label);
    let edit = edit.id(egui::Id::unique(("hobnob lobby", label)));
    ui.add(edit.desired_width(f32::INFINITY).margin(6)).labelled_by(name.id);
    ui.end_row();
}
