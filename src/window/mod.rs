//! The window: a lobby, and then a room. It reaches the network only through a [`Host`], so that
//! tests can run it on the simulator.

mod art;
mod cards;
mod checks;
#[cfg(test)]
mod frame_cost;
mod invite;
mod leave_prompt;
#[cfg(not(target_family = "wasm"))]
mod native;
mod phones;
mod room;
mod scene;
#[cfg(test)]
mod tests;
mod touch;

use std::sync::Arc;

use egui::style::ScrollStyle;
use egui::{Align2, Area, Id, RichText, ScrollArea, Ui, Vec2, pos2};
use hobnob_net::{Conditioner, LanRoom, LinkConditions};
use hobnob_ui::{Canvas, Lobby, NetworkPanel, theme};

use self::art::Art;
use self::checks::sentence;
use self::invite::InvitePanel;
#[cfg(not(target_family = "wasm"))]
pub use self::native::{NoWindow, SIZE, run};
use self::phones::Linker;
use self::room::RoomScreen;
use self::scene::Scene;
use crate::screen;
use crate::session::Handle;
use crate::world::World;

const LOBBY_WIDTH: f32 = 400.0;
/// In a lower window the title would push Play out of sight.
const TITLE_NEEDS_HEIGHT: f32 = 580.0;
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
    fn lan_rooms(&mut self) -> Vec<LanRoom>;

    /// The conditioner that the host gives to its rooms. Without one, the network panel has no sliders.
    fn conditioner(&self) -> Option<Conditioner> {
        None
    }
}

/// All that is in the window.
pub struct App<H> {
    world: Arc<World>,
    host: H,
    art: Art,
    lobby: Lobby,
    room: Option<RoomScreen>,
    /// The last room, until its goodbye is out. Till then it holds our ID, and perhaps our port.
    leaving: Option<Handle>,
    /// Whether Play or Host has been clicked, and waits for that.
    wants_to_play: bool,
    /// Where links for phones come from, and whether each room begins by showing its own.
    page: Option<(Linker, bool)>,
}

impl<H: Host> App<H> {
    /// Starts at the lobby.
    pub fn new(world: Arc<World>, host: H, lobby: Lobby) -> Self {
        let art = Art::new(world.clone());
        Self {
            art,
            world,
            host,
            lobby,
            room: None,
            leaving: None,
            wants_to_play: false,
            page: None,
        }
    }

    /// Adds Invite phones.
    pub(crate) fn with_page(self, linker: Linker, shows_link: bool) -> Self {
        Self { page: Some((linker, shows_link)), ..self }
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
        let Joined { handle, room_name, notice } = self.host.join(&mut self.lobby)?;
        let network = self.host.conditioner().map(NetworkPanel::with_conditioner);
        self.room = Some(RoomScreen::new(handle, room_name, network.unwrap_or_default(), invite));
        self.lobby.error = None;
        notice.into_iter().for_each(|notice| self.notify(&notice));
        Ok(())
    }

    /// Tells the player of something that went wrong, on whichever screen shows.
    pub fn notify(&mut self, message: &str) {
        match &mut self.room {
            Some(room) => room.cards.notify(message.to_owned()),
            None => self.lobby.error = Some(sentence(message)),
        }
    }

    /// Builds one frame.
    pub fn show(&mut self, ui: &mut Ui) {
        match &mut self.room {
            Some(room) => {
                if !room.show(ui, &self.world, &mut self.art) {
                    self.leave();
                }
            }
            None => self.show_lobby(ui),
        }
        ui.request_repaint();
    }

    /// Goes back to the lobby at once, while the session's thread says goodbye.
    fn leave(&mut self) {
        if let Some(room) = self.room.take() {
            // Or the goodbye might be lost, and the next room would begin on a poor line.
            self.host.conditioner().inspect(|line| line.set(LinkConditions::default()));
            self.leaving = Some(room.leave());
        }
    }

    /// The form, over the town going about its day.
    fn show_lobby(&mut self, ui: &mut Ui) {
        let canvas = Canvas::new(ui, "Backdrop");
        let spawn = self.world.spawn(0);
        let (map, millis) = (&self.world.maps()[0], (ui.time() * 1000.0) as u64);
        let scene = Scene { map, millis, players: None, is_beside_game: false };
        let target = pos2(spawn.x as f32, spawn.y as f32 - LOBBY_LOOKS_UP);
        scene.paint(canvas.painter(), &mut self.art, canvas.rect(), target);
        canvas.painter().rect_filled(canvas.rect(), 0, theme::INK.gamma_multiply(0.35));

        self.leaving.take_if(|handle| handle.is_finished());
        let lan = self.host.lan_rooms();
        let form = |ui: &mut Ui| {
            if canvas.rect().height() >= TITLE_NEEDS_HEIGHT {
                ui.vertical_centered(|ui| {
                    ui.label(RichText::new("hobnob").size(46.0).color(theme::GOLD));
                    ui.weak("A small town to walk with friends");
                });
                ui.add_space(10.0);
            }
            self.wants_to_play |= self.lobby.show(ui, &lan);
            if self.wants_to_play && self.leaving.is_some() {
                ui.vertical_centered(|ui| ui.weak("Saying goodbye to the last room…"));
            }
        };
        let margin = if screen::is_small(ui) { 12.0 } else { 22.0 };
        let card = Area::new(Id::unique("lobby")).anchor(Align2::CENTER_CENTER, Vec2::ZERO);
        card.show(ui.ctx(), |ui| {
            theme::card().fill(theme::PANEL).inner_margin(margin).show(ui, |ui| {
                let room = canvas.rect().size() - Vec2::splat(2.0 * margin + 16.0);
                let height = room.y;
                ui.set_width(LOBBY_WIDTH.min(room.x));
                ui.spacing_mut().scroll = ScrollStyle::solid();
                ScrollArea::vertical()
                    .max_height(height)
                    .min_scrolled_height(height)
                    .show(ui, form);
            })
        });
        if self.wants_to_play
            && self.leaving.is_none()
            && let Err(error) = self.play()
        {
            self.notify(&error.to_string());
        }
    }
}
