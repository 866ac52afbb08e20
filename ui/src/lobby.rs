//! The form that a player fills in before joining: who, where, and by which way in.

use egui::{Button, CollapsingHeader, Event, Grid, Key, RichText, TextEdit, Ui, vec2};
use hobnob_net::{BadInvite, Config, Invite, LanRoom, friendly_name};
use hobnob_net::{MAX_NAME_CHARS, MAX_ROOM_CHARS};

use crate::recent::{MadeSecrets, RecentRoom};
use crate::roster::head_count;
use crate::{is_struck, keyboard, theme};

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
    /// That secret. If it is blank a strong one is made, for an invite to carry, and the same
    /// one is used whenever a room of that name is played again.
    pub secret: String,
    /// A pasted invite, which takes the place of the room and its secret.
    pub invite: String,
    /// Addresses of rendezvous nodes, with spaces between.
    pub rendezvous: String,
    /// Rooms to offer again, latest first, each as [`Self::way_back`] gave it.
    pub recent: Vec<RecentRoom>,
    /// Public rooms to offer after those, of which only the name is known.
    pub recent_rooms: Vec<String>,
    /// Why the last Play failed.
    pub error: Option<String>,
    made_secrets: MadeSecrets,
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
            recent: Vec::new(),
            recent_rooms: Vec::new(),
            error: None,
            made_secrets: MadeSecrets::default(),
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
            None if self.secret.is_empty() => config
                .room(&self.room)
                .secret(self.made_secrets.find_or_make(&self.room, &self.recent)),
            None => config.room(&self.room).secret(self.secret.as_str()),
        })
    }

    /// What to keep, in order to come back to the room that the fields describe. `None` if the
    /// invite is damaged, or if the player typed a secret: that may be a password, so don't save it.
    pub fn way_back(&self) -> Option<RecentRoom> {
        let invite = self.parsed_invite().ok()?;
        let mut room = RecentRoom::named(invite.as_ref().map_or(&self.room, Invite::room));
        if invite.is_none() && self.is_private {
            let made = || self.made_secrets.find_or_make(&self.room, &self.recent);
            room.secret = Some(self.secret.is_empty().then(made)?);
        }
        room.invite = invite;
        room.rendezvous = self.rendezvous.split_whitespace().map(str::to_owned).collect();
        Some(room)
    }

    /// Shows the form, with the rooms that [`LanRooms`](hobnob_net::LanRooms) has found, and
    /// returns whether the player chose Play.
    pub fn show(&mut self, ui: &mut Ui, lan: &[LanRoom]) -> bool {
        // What is typed here already tells which layout the keyboard has.
        keyboard::watch(ui);
        let is_idle = ui.memory(|memory| memory.focused().is_none());
        let is_sent = (is_idle || ui.text_edit_focused()) && is_struck(ui, Key::Enter);
        if is_idle {
            self.take_paste(ui);
        }
        let invite = self.parsed_invite();
        let is_invited = !matches!(invite, Ok(None));

        Grid::new("lobby").num_columns(2).spacing(vec2(12.0, 8.0)).show(ui, |ui| {
            short_field(ui, "Name", &mut self.name, MAX_NAME_CHARS);
            if !is_invited {
                self.room_fields(ui);
            }
            let paste = TextEdit::singleline(&mut self.invite).hint_text("Got one? Paste it here");
            field(ui, "Invite", paste.char_limit(MAX_PASTE_CHARS));
        });
        match &invite {
            Ok(None) => {}
            Ok(Some(invite)) => {
                let kind = if invite.secret().is_some() { "private room" } else { "room" };
                ui.colored_label(theme::GREEN, format!("Invited to the {kind} {}", invite.room()));
            }
            Err(fault) => drop(ui.colored_label(theme::RED, fault.to_string())),
        }
        let nodes = self.rendezvous.clone();
        self.offers(ui, lan);
        self.internet(ui, self.rendezvous != nodes);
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
        short_field(ui, "Room", &mut self.room, MAX_ROOM_CHARS);
        ui.label("");
        let is_kept = self.made_secrets.find(&self.room, &self.recent).is_some();
        ui.horizontal(|ui| {
            ui.checkbox(&mut self.is_private, "Private room");
            if self.is_private && self.secret.is_empty() && is_kept {
                let why = "Shuts out everyone who has an earlier invite to this room.";
                if ui.small_button("New secret").on_hover_text(why).clicked() {
                    self.made_secrets.set(&self.room, None);
                }
            }
        });
        ui.end_row();
        if self.is_private {
            let hint = match is_kept {
                true => "Leave blank for the same as last time",
                false => "Leave blank, and send an invite",
            };
            field(
                ui,
                "Secret",
                TextEdit::singleline(&mut self.secret).password(true).hint_text(hint),
            );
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
                    chosen = Some(RecentRoom::named(&room.name));
                }
            }
        });
        if !self.recent.is_empty() || !self.recent_rooms.is_empty() {
            ui.horizontal_wrapped(|ui| {
                ui.weak("Recent");
                let named = self.recent_rooms.iter().map(|name| RecentRoom::named(name));
                for room in self.recent.iter().cloned().chain(named).take(MAX_OFFERS) {
                    if ui.button(room.label()).clicked() {
                        chosen = Some(room);
                    }
                }
            });
        }
        if let Some(room) = chosen {
            self.choose(room);
        }
    }

    fn choose(&mut self, RecentRoom { name, secret, invite, rendezvous }: RecentRoom) {
        self.is_private = secret.is_some();
        if secret.is_some() {
            self.secret.clear();
            self.made_secrets.set(&name, secret);
        }
        self.room = name;
        self.invite = invite.map(|invite| invite.to_string()).unwrap_or_default();
        if !rendezvous.is_empty() {
            self.rendezvous = rendezvous.join(" ");
        }
    }

    fn internet(&mut self, ui: &mut Ui, has_changed: bool) {
        let header =
            CollapsingHeader::new("Play over the internet").open(has_changed.then_some(true));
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

/// A row that says so when it is full, since whatever else is typed or pasted is dropped.
fn short_field(ui: &mut Ui, label: &str, text: &mut String, max_chars: usize) {
    field(ui, label, TextEdit::singleline(text).char_limit(max_chars));
    if text.chars().count() >= max_chars {
        ui.label("");
        let note = format!("Only the first {max_chars} characters are used.");
        ui.label(RichText::new(note).small().color(theme::GOLD));
        ui.end_row();
    }
}
