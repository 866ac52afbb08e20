//! The form that a player fills in before joining: who, where, and by which way in.

mod code;
mod fields;

use egui::util::IdTypeMap;
use egui::{Button, CollapsingHeader, Event, Id, Key, TextEdit, Ui};
use hobnob_net::{BadInvite, Config, Invite, LanRoom, friendly_name, tr};
use hobnob_net::{MAX_NAME_CHARS, MAX_ROOM_CHARS};

use self::fields::{MAX_PASTE_CHARS, field, main_button, note, rows, short_field};
use crate::recent::{MadeSecrets, RecentRoom};
use crate::roster::head_count;
use crate::{is_struck, keyboard, theme};

/// Rooms offered from the LAN, and from the past. More would push the buttons off the screen.
const MAX_OFFERS: usize = 8;
/// A row of them starts this tall, so that its label lines up with its buttons.
const OFFER_HEIGHT: f32 = 25.0;
const USUAL_ROOM: &str = "lobby";
/// A page can't search the LAN, and gets its node from whoever serves it.
const IS_PAGE: bool = cfg!(target_family = "wasm");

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
    /// A code or a pasted invite, which takes the place of the room and its secret.
    pub invite: String,
    /// Addresses of rendezvous nodes, with spaces between.
    pub rendezvous: String,
    /// Rooms to offer again, latest first, each as [`Self::way_back`] gave it.
    pub recent: Vec<RecentRoom>,
    /// Public rooms to offer after those, of which only the name is known.
    pub recent_rooms: Vec<String>,
    /// Why the last Play or Host failed. It is cleared when the player changes where to go.
    pub error: Option<String>,
    /// Whether the form is three choices: Host, Join, and Play on this network. Set it if your game shows
    /// the player [`Room::code`](hobnob_net::Room::code), without which nobody could follow a host.
    pub offers_host: bool,
    /// Whether the player chose Host rather than Play, so that [`Self::apply`] makes a fresh room.
    /// Once in it, clear this and put its code in [`Self::invite`], which then leads back there.
    pub is_hosting: bool,
    made_secrets: MadeSecrets,
}

impl Default for Lobby {
    fn default() -> Self {
        Self {
            name: friendly_name(),
            room: USUAL_ROOM.to_owned(),
            is_private: false,
            secret: String::new(),
            invite: String::new(),
            rendezvous: String::new(),
            recent: Vec::new(),
            recent_rooms: Vec::new(),
            error: None,
            offers_host: false,
            is_hosting: false,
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
        if self.is_hosting {
            return Ok(config.host());
        }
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
    /// It is also `None` while [`Self::is_hosting`], since that room has no code yet.
    pub fn way_back(&self) -> Option<RecentRoom> {
        let invite = self.parsed_invite().ok().filter(|_| !self.is_hosting)?;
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
    /// returns whether the player chose a room.
    pub fn show(&mut self, ui: &mut Ui, lan: &[LanRoom]) -> bool {
        // What is typed here already tells which layout the keyboard has.
        keyboard::watch(ui);
        let before = self.error.is_some().then(|| self.destination());
        let is_idle = ui.memory(|memory| memory.focused().is_none());
        let is_sent = (is_idle || ui.text_edit_focused()) && is_struck(ui, Key::Enter);
        if is_idle {
            self.take_paste(ui);
        }
        rows(ui, "name", |ui| short_field(ui, tr!("Name"), &mut self.name, MAX_NAME_CHARS));
        fields::select_on_focus(ui, tr!("Name"), &self.name);
        if let Some(error) = &self.error {
            ui.colored_label(theme::RED, error);
        }
        // Whoever has opened a link has one thing to do.
        let shows_host =
            self.offers_host && !(IS_PAGE && matches!(self.parsed_invite(), Ok(Some(_))));
        let hosts = shows_host && self.host_button(ui);
        let invite = code::show(ui, &mut self.invite, self.offers_host);
        let is_invited = matches!(invite, Ok(Some(_)));
        let mut is_clicked = false;
        if self.offers_host || is_invited {
            let label = if self.offers_host { tr!("Join") } else { tr!("Play") };
            let fill = if is_invited { theme::GOLD } else { theme::BLUE };
            is_clicked = ui.add_enabled_ui(is_invited, |ui| main_button(ui, label, fill)).inner;
        }
        let is_code = matches!(&invite, Ok(Some(invite)) if invite.is_code());
        if is_code || shows_host {
            code::note_sharing(ui);
        }
        // A page has neighbours only at a node.
        let has_named_rooms = !(IS_PAGE && self.offers_host && self.rendezvous.trim().is_empty());
        if !is_invited && has_named_rooms {
            ui.separator();
            is_clicked |= self.named_rooms(ui, lan, invite.is_ok());
        } else if !IS_PAGE {
            self.more(ui, |lobby, ui| lobby.recent_offers(ui));
        }

        if before.is_some_and(|before| before != self.destination()) {
            self.error = None;
        }
        let plays = invite.is_ok() && (is_invited || has_named_rooms) && (is_clicked || is_sent);
        if hosts || plays {
            self.is_hosting = hosts;
        }
        hosts || plays
    }

    fn destination(&self) -> (bool, [String; 4]) {
        (
            self.is_private,
            [&self.room, &self.secret, &self.invite, &self.rendezvous].map(String::clone),
        )
    }

    fn host_button(&self, ui: &mut Ui) -> bool {
        let is_invited = matches!(self.parsed_invite(), Ok(Some(_)));
        let fill = if is_invited { theme::BLUE } else { theme::GOLD };
        let is_clicked = main_button(ui, tr!("Host"), fill);
        ui.vertical_centered(|ui| note(ui, tr!("Opens a new private room for friends anywhere.")));
        ui.add_space(6.0);
        is_clicked
    }

    /// The rooms that are joined by name. Returns whether the player chose to play in one.
    fn named_rooms(&mut self, ui: &mut Ui, lan: &[LanRoom], may_play: bool) -> bool {
        let fields = |lobby: &mut Self, ui: &mut Ui| {
            rows(ui, "room", |ui| lobby.room_fields(ui));
            lobby.recent_offers(ui);
        };
        let play = |ui: &mut Ui, label, fill| {
            ui.add_enabled_ui(may_play, |ui| main_button(ui, label, fill)).inner
        };
        if !self.offers_host {
            fields(self, ui);
            self.nearby_offers(ui, lan);
            if !IS_PAGE {
                self.more(ui, |_, _| {});
            }
            return play(ui, tr!("Play"), theme::GOLD);
        }
        let has_node = !self.rendezvous.trim().is_empty();
        let is_clicked =
            play(ui, if has_node { tr!("Play") } else { tr!("Play on this network") }, theme::BLUE);
        self.nearby_offers(ui, lan);
        self.more(ui, fields);
        is_clicked
    }

    fn parsed_invite(&self) -> Result<Option<Invite>, BadInvite> {
        code::parse(&self.invite)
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
        short_field(ui, tr!("Room"), &mut self.room, MAX_ROOM_CHARS);
        ui.label("");
        let is_kept = self.made_secrets.find(&self.room, &self.recent).is_some();
        ui.horizontal_wrapped(|ui| {
            ui.checkbox(&mut self.is_private, tr!("Private room"));
            if self.is_private && self.secret.is_empty() && is_kept {
                let why = tr!("Shuts out everyone who has an earlier invite to this room.");
                if ui.small_button(tr!("New secret")).on_hover_text(why).clicked() {
                    self.made_secrets.set(&self.room, None);
                }
            }
        });
        ui.end_row();
        if self.is_private {
            let hint = match is_kept {
                true => tr!("Leave blank for the same as last time"),
                false => tr!("Leave blank, and send an invite"),
            };
            let secret = TextEdit::singleline(&mut self.secret).password(true);
            field(ui, tr!("Secret"), secret.hint_text(hint));
        }
    }

    fn nearby_offers(&mut self, ui: &mut Ui, lan: &[LanRoom]) {
        if IS_PAGE || lan.is_empty() && self.offers_host {
            return;
        }
        ui.spacing_mut().interact_size.y = OFFER_HEIGHT;
        ui.horizontal_wrapped(|ui| {
            ui.weak(if lan.is_empty() { tr!("No rooms found nearby yet.") } else { tr!("Nearby") });
            for room in lan.iter().take(MAX_OFFERS) {
                let note = match room.newer_version {
                    Some(version) => tr!("needs a newer version, protocol {version}", version),
                    None => head_count(room.players),
                };
                let offer = Button::new(format!("{} ({note})", room.name));
                if ui.add_enabled(room.newer_version.is_none(), offer).clicked() {
                    self.choose(RecentRoom::named(&room.name));
                }
            }
        });
    }

    fn recent_offers(&mut self, ui: &mut Ui) {
        let named = self.recent_rooms.iter().map(|name| RecentRoom::named(name));
        let rooms = Vec::from_iter(self.recent.iter().cloned().chain(named).take(MAX_OFFERS));
        if rooms.is_empty() {
            return;
        }
        ui.spacing_mut().interact_size.y = OFFER_HEIGHT;
        ui.horizontal_wrapped(|ui| {
            ui.weak(tr!("Recent"));
            for room in rooms {
                if ui.button(room.label()).clicked() {
                    self.choose(room);
                }
            }
        });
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

    /// Folds away what few players need. It opens by itself to show a choice that is not the usual one.
    fn more(&mut self, ui: &mut Ui, add: impl FnOnce(&mut Self, &mut Ui)) {
        let (title, why) = match self.offers_host {
            true => {
                (tr!("More"), tr!("A rendezvous node helps homes that can't meet by themselves."))
            }
            false => (
                tr!("Play over the internet"),
                tr!("Friends in other homes meet through a rendezvous node."),
            ),
        };
        let is_unusual = !IS_PAGE && !self.rendezvous.is_empty()
            || self.offers_host && (self.is_private || self.room != USUAL_ROOM);
        let remember = |data: &mut IdTypeMap| {
            std::mem::replace(data.get_temp_mut_or_default(Id::unique(title)), is_unusual)
        };
        let opens = !ui.data_mut(remember) && is_unusual;
        CollapsingHeader::new(title).open(opens.then_some(true)).show_unindented(ui, |ui| {
            add(self, ui);
            if !IS_PAGE {
                note(ui, &tr!("{why} Links and long invites carry its address.", why));
                let address =
                    TextEdit::singleline(&mut self.rendezvous).char_limit(MAX_PASTE_CHARS);
                ui.horizontal(|ui| {
                    field(ui, tr!("Rendezvous"), address.hint_text("/ip4/…/p2p/12D3Koo…"))
                });
            }
        });
    }
}
