//! The window: a lobby, and then a room. It reaches the network only through a [`Host`], so that
//! tests can run it on the simulator.

mod art;
mod checks;
mod crowd;
mod dresser;
mod emotes;
mod evening;
mod files;
#[cfg(test)]
mod frame_cost;
mod game_list;
mod invite;
mod keys;
mod leave_prompt;
mod link;
#[cfg(not(target_family = "wasm"))]
mod maps;
#[cfg(not(target_family = "wasm"))]
mod native;
mod options;
mod organise;
mod room;
mod saved_rooms;
mod scene;
mod scoreboard;
mod script;
mod shell;
mod strip;
#[cfg(test)]
mod tests;
mod touch;
mod voice;
mod voice_options;
mod waiting;

use std::sync::Arc;

use egui::style::ScrollStyle;
use egui::{Align2, Area, Id, RichText, Ui, Vec2, pos2};
use hobnob_net::text::translate;
use hobnob_net::{Conditioner, Invite, LanRoom, LinkConditions, friendly_name, msg, tr};
use hobnob_ui::{Canvas, Lobby, NetworkPanel, theme};

use self::art::Art;
use self::checks::sentence;
use self::invite::InvitePanel;
use self::link::Linker;
#[cfg(not(target_family = "wasm"))]
pub use self::native::{NoWindow, SIZE, run};
use self::room::RoomScreen;
use self::scene::Scene;
use self::shell::Shell;
use crate::preferences::{Keeper, Store};
use crate::session::{Handle, Input, Session};
use crate::widgets::scrolling_beyond;
use crate::world::World;
use crate::{keepsakes, page_address, screen};

const PITCH: &str =
    msg!("Walk a small town with friends. Draw and guess, play football, duel, or fly the arcade.");
const LOBBY_WIDTH: f32 = 400.0;
/// In a lower window the title would push Play out of sight.
const TITLE_NEEDS_HEIGHT: f32 = 660.0;
/// The backdrop is centred this many pixels above the spawn, where the house fronts are.
const LOBBY_LOOKS_UP: f32 = 70.0;

/// A room that has been joined.
pub struct Joined {
    /// The running session.
    pub handle: Handle,
    /// The room's name.
    pub room_name: String,
    /// What went wrong on the way without stopping us.
    pub notice: Option<String>,
}

/// Where rooms come from.
pub trait Host {
    /// Why a room can't be joined, worded for the player.
    type Error: std::fmt::Display;

    /// Joins the room that the lobby describes, and may add it to the lobby's recent rooms.
    ///
    /// # Errors
    /// If it can't be joined.
    fn join(&mut self, lobby: &mut Lobby) -> Result<Joined, Self::Error>;

    /// The rooms that are nearby. Asked at each frame of the lobby.
    fn lan_rooms(&mut self) -> Vec<LanRoom> {
        Vec::new()
    }

    /// The conditioner that the host gives to its rooms. Without one, the network panel has no sliders.
    fn conditioner(&self) -> Option<Conditioner> {
        None
    }

    /// Joins the player's room once more, under this name, for a bot to play. The simulator gives no `invite`.
    ///
    /// # Errors
    /// Why it can't, worded for the player.
    fn join_bot(&mut self, _name: &str, _invite: Option<&Invite>) -> Result<Session, String> {
        Err(tr!("bots can't be called here").into())
    }

    /// The player has chosen this world for the rooms that follow.
    fn set_world(&mut self, _world: &Arc<World>) {}

    /// The room has changed its secret, and the lobby's invite is the new one.
    fn moved(&mut self, _lobby: &mut Lobby) {}

    /// The player no longer wants this room or its secret kept, even among the recent ones.
    fn forget(&mut self, _lobby: &mut Lobby, _room: &Invite) {}
}

/// All that is in the window.
pub struct App<H> {
    /// The one that the player has chosen. A room may turn out to have another.
    world: Arc<World>,
    #[cfg(not(target_family = "wasm"))]
    maps: Option<maps::Picker>,
    host: H,
    art: Art,
    lobby: Lobby,
    shell: Shell,
    room: Option<RoomScreen>,
    /// The last room, until its goodbye is out. Till then it holds our ID, and perhaps our port.
    leaving: Option<Handle>,
    /// Whether Play or Host has been clicked, and waits for that.
    wants_to_play: bool,
    /// Where links for phones come from, and whether each room begins by showing its own.
    page: Option<(Linker, bool)>,
    /// The address of the page that a flag gave, which comes before the setting.
    page_address: Option<String>,
    /// Whether the next room is one that the player opens again, and so may well be empty.
    is_reopening: bool,
}

impl<H: Host> App<H> {
    /// Starts at the lobby.
    pub fn new(world: Arc<World>, host: H, lobby: Lobby) -> Self {
        let art = Art::new(world.clone());
        Self {
            art,
            world,
            #[cfg(not(target_family = "wasm"))]
            maps: None,
            host,
            lobby,
            shell: Shell::default(),
            room: None,
            leaving: None,
            wants_to_play: false,
            page: None,
            page_address: None,
            is_reopening: false,
        }
    }

    /// Has the player's preferences last.
    pub(crate) fn with_store(mut self, store: impl Store + 'static) -> Self {
        self.shell.keeper = Keeper::new(Box::new(store));
        self
    }

    pub(crate) fn with_system_language(mut self) -> Self {
        self.shell.follow_system_language();
        self
    }

    pub(crate) fn with_sound(mut self) -> Self {
        self.shell.open_sound();
        self
    }

    /// Adds the map picker, which keeps its pictures in this folder.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn with_maps(self, folder: Option<std::path::PathBuf>) -> Self {
        Self { maps: Some(maps::Picker::new(folder)), ..self }
    }

    /// Adds Invite phones.
    pub(crate) fn with_page(self, linker: Linker, shows_link: bool) -> Self {
        Self { page: Some((linker, shows_link)), ..self }
    }

    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn with_page_address(self, page_address: Option<String>) -> Self {
        Self { page_address, ..self }
    }

    #[cfg(target_family = "wasm")]
    pub(crate) fn reopening(self, is_reopening: bool) -> Self {
        Self { is_reopening, ..self }
    }

    /// Goes from the lobby into its room, as Play does. If the last room is still being left, it
    /// waits for that first.
    ///
    /// # Errors
    /// Why the room can't be joined.
    pub fn play(&mut self) -> Result<(), H::Error> {
        (self.leaving, self.wants_to_play) = (None, false);
        let mut invite = InvitePanel::new(&self.lobby);
        if let Some((linker, shows_link)) = &self.page {
            invite.offer_phones(linker.clone(), *shows_link);
        }
        let is_invited = !self.lobby.is_hosting && !self.lobby.invite.trim().is_empty();
        let is_searching = !std::mem::take(&mut self.is_reopening) && is_invited;
        let Joined { handle, room_name, notice } = self.host.join(&mut self.lobby)?;
        handle.send(Input::Mute(self.shell.keeper.current.muted.clone()));
        let orders = keepsakes::orders_of(handle.view().0.me.id, &self.shell.keeper.current);
        handle.send(Input::RestoreOrders(orders));
        let network = self.host.conditioner().map(NetworkPanel::with_conditioner);
        let room = RoomScreen::new(handle, room_name, network.unwrap_or_default(), invite);
        self.room.insert(room).is_searching = is_searching;
        self.lobby.error = None;
        if let Some(notice) = notice {
            self.notify(&notice);
        }
        Ok(())
    }

    /// Tells the player of something that went wrong, on whichever screen shows.
    pub fn notify(&mut self, message: &str) {
        match &mut self.room {
            Some(room) => room.strip.notify(message.to_owned()),
            None => self.lobby.error = Some(sentence(message)),
        }
    }

    /// Builds one frame.
    pub fn show(&mut self, ui: &mut Ui) {
        self.shell.show(ui);
        if let Some(room) = &mut self.room {
            let setting = || page_address::parse(&self.shell.keeper.current.page).ok();
            room.invite.page = self
                .page_address
                .clone()
                .or_else(setting)
                .or(page_address::BUILT_IN.map(Into::into));
        }
        match self.room.as_mut().map(|room| room.show(ui, &mut self.art, &mut self.shell)) {
            Some(true) => {
                self.call_bot();
                self.follow_room();
            }
            Some(false) => self.leave(),
            None => self.show_lobby(ui),
        }
        self.forget_room();
        self.listen();
        ui.request_repaint();
    }

    fn forget_room(&mut self) {
        let Some(room) = self.shell.forgotten.take() else { return };
        if saved_rooms::is_of(&self.lobby.invite, &room) {
            self.lobby.invite.clear();
        }
        self.host.forget(&mut self.lobby, &room);
    }

    fn listen(&mut self) {
        self.shell.listen(self.room.as_ref().map(|room| (&room.handle, &room.shown.voice)));
    }

    fn call_bot(&mut self) {
        let Some(room) = self.room.as_mut().filter(|room| room.wanted_bots > 0) else { return };
        room.wanted_bots -= 1;
        let name = tr!("Bot {name}", name = friendly_name().rsplit(' ').next().unwrap_or_default());
        match self.host.join_bot(&name, room.shown.ways_in.link.as_ref()) {
            Ok(bot) => room.handle.add_companion(bot),
            Err(why) => room.strip.notify(why),
        }
    }

    /// When the room changes its secret, so do all our ways back to it.
    fn follow_room(&mut self) {
        let Some(room) = &mut self.room else { return };
        let Some(new) = saved_rooms::way_back(&room.shown.ways_in) else { return };
        if let Some(old) =
            room.way_back.replace(new.clone()).filter(|old| old.secret() != new.secret())
        {
            saved_rooms::follow(&mut self.shell.keeper, &old, &new);
            self.lobby.invite = new.to_string();
            self.host.moved(&mut self.lobby);
        }
        room.keeping.follow(&room.shown, &new, &mut self.shell.keeper.current);
    }

    /// Goes back to the lobby at once, while the session's thread says goodbye.
    fn leave(&mut self) {
        if let Some(room) = self.room.take() {
            if room.shown.is_removed && !room.shown.is_voted_out {
                self.lobby.error = Some(tr!("An organiser has removed you from the room.").into());
            } else if room.shown.is_voted_out {
                self.lobby.error = Some(tr!("The others have voted you out of the room.").into());
            }
            // Or the goodbye might be lost, and the next room would begin on a poor line.
            self.host.conditioner().inspect(|line| line.set(LinkConditions::default()));
            self.leaving = Some(room.leave());
        }
    }

    /// A new invite leads to someone else's room, whose map is not ours to choose.
    #[cfg(not(target_family = "wasm"))]
    fn pick_map(&mut self, ui: &Ui, old_invite: &str) {
        let Some(maps) = &mut self.maps else { return };
        let is_invited =
            self.lobby.invite != old_invite && self.lobby.invite.parse::<Invite>().is_ok();
        let gives_way = is_invited && !self.wants_to_play && !self.world.is_town();
        self.wants_to_play &= !maps.is_open();
        let picked = maps.show(ui, &mut self.shell.keeper);
        if let Some(world) = picked.or_else(|| gives_way.then(|| Arc::new(World::town()))) {
            self.host.set_world(&world);
            self.world = world;
        }
    }

    /// The form, over the town going about its day.
    fn show_lobby(&mut self, ui: &mut Ui) {
        self.art.set_world(&self.world);
        #[cfg(not(target_family = "wasm"))]
        let invite = self.lobby.invite.clone();
        let canvas = Canvas::new(ui, tr!("Backdrop"));
        let spawn = self.world.spawn(0);
        let scene = Scene::of(&self.world.maps()[0], (ui.time() * 1000.0) as u64);
        let target = pos2(spawn.x as f32, spawn.y as f32 - LOBBY_LOOKS_UP);
        scene.paint(canvas.painter(), &mut self.art, canvas.rect(), target);
        canvas.painter().rect_filled(canvas.rect(), 0, theme::INK.gamma_multiply(0.35));

        self.leaving.take_if(|handle| handle.is_finished());
        let lan = self.host.lan_rooms();
        let is_tall = canvas.rect().height() >= TITLE_NEEDS_HEIGHT;
        let form = |ui: &mut Ui| {
            if is_tall {
                ui.vertical_centered(|ui| {
                    ui.label(RichText::new("hobnob").size(46.0).color(theme::GOLD));
                });
            }
            ui.vertical_centered(|ui| ui.weak(translate(PITCH)));
            ui.add_space(6.0);
            #[cfg_attr(target_family = "wasm", expect(unused_mut, reason = "a page has no maps"))]
            let mut buttons = |ui: &mut Ui, shell: &mut Shell| {
                ui.horizontal_wrapped(|ui| {
                    shell.show_buttons(ui);
                    #[cfg(not(target_family = "wasm"))]
                    self.maps.iter_mut().for_each(|maps| maps.button(ui, &self.world, &invite));
                });
            };
            if is_tall {
                buttons(ui, &mut self.shell);
            }
            if let Some(invite) = saved_rooms::list(ui, &mut self.shell) {
                (self.lobby.invite, self.lobby.is_hosting, self.wants_to_play) =
                    (invite, false, true);
                self.is_reopening = true;
            }
            self.wants_to_play |= self.lobby.show(ui, &lan);
            if self.wants_to_play && self.leaving.is_some() {
                ui.vertical_centered(|ui| ui.weak(tr!("Saying goodbye to the last room…")));
            }
            if !is_tall {
                buttons(ui, &mut self.shell);
            }
        };
        let margin = if screen::is_small(ui) { 12.0 } else { 22.0 };
        let card = Area::new(Id::unique("lobby")).anchor(Align2::CENTER_CENTER, Vec2::ZERO);
        card.show(ui.ctx(), |ui| {
            theme::card().fill(theme::PANEL).inner_margin(margin).show(ui, |ui| {
                let room = canvas.rect().size() - Vec2::splat(2.0 * margin + 16.0);
                ui.set_width(LOBBY_WIDTH.min(room.x));
                ui.spacing_mut().scroll = ScrollStyle::solid();
                scrolling_beyond(room.y).show(ui, form);
            })
        });
        #[cfg(not(target_family = "wasm"))]
        self.pick_map(ui, &invite);
        if self.wants_to_play
            && self.leaving.is_none()
            && let Err(error) = self.play()
        {
            self.notify(&error.to_string());
        }
    }
}
