//! `hobnob` and `hobnob play`: the window, on the real network, with its settings remembered.

use std::sync::Arc;

use hobnob_net::{LanRoom, LanRooms, Room};
use hobnob_ui::Lobby;

use super::join::{GAME, JoinArgs};
use super::{Failure, Stop};
use crate::session::{Runner, Session};
use crate::settings::Settings;
use crate::window::{self, App, Host, Joined};
use crate::world::{Activity, World};

/// Open the window, straight into a room.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hobnob play --room friends --name Fox
  hobnob play --invite TICKET")]
pub struct PlayArgs {
    #[command(flatten)]
    join: JoinArgs,
}

/// Opens the window in the room that the flags name.
///
/// # Errors
/// If a flag is wrong, the room can't be joined, or there is no display.
pub fn run(args: PlayArgs) -> Result<(), Failure> {
    open(args.join, true)
}

/// Opens the window at the lobby.
///
/// # Errors
/// If there is no display.
pub fn lobby() -> Result<(), Failure> {
    open(JoinArgs::default(), false)
}

fn open(mut join: JoinArgs, skips_lobby: bool) -> Result<(), Failure> {
    let stop = Stop::on_signal()?;
    let (world, start) = join.world()?;
    // A wrong flag is reported as such, before the lobby takes it over.
    join.config()?.check()?;
    let app = move || {
        let (settings, trouble) = Settings::load();
        let lobby = fill_lobby(&mut join, &settings);
        let network = Network { join, world: world.clone(), start, lan: None, skips_lobby };
        let mut app = App::new(world, network, lobby);
        if skips_lobby {
            app.play()?;
        }
        trouble.into_iter().for_each(|trouble| app.notify(&trouble.to_string()));
        Ok(app)
    };
    window::run(app, move || stop.is_requested())
}

/// Moves the flags that have a field in the lobby there, over what was remembered.
fn fill_lobby(join: &mut JoinArgs, settings: &Settings) -> Lobby {
    let mut lobby = Lobby::default();
    if let Some(name) = join.name.clone().or_else(|| settings.name.clone()) {
        lobby.name = name;
    }
    if let Some(room) = join.room.take() {
        lobby.room = room;
    }
    lobby.is_private = join.secret.is_some();
    lobby.secret = join.secret.take().unwrap_or_default();
    lobby.invite = join.invite.take().unwrap_or_default();
    let given = std::mem::take(&mut join.rendezvous);
    lobby.rendezvous = if given.is_empty() { &settings.rendezvous } else { &given }.join(" ");
    lobby.recent_rooms.clone_from(&settings.recent_rooms);
    lobby
}

struct Network {
    /// The flags that the lobby has no field for.
    join: JoinArgs,
    world: Arc<World>,
    start: Option<Activity>,
    /// Runs only while the lobby shows.
    lan: Option<LanRooms>,
    /// Whether the next room is joined without the player having seen the lobby.
    skips_lobby: bool,
}

impl Host for Network {
    type Error = Failure;

    fn join(&mut self, lobby: &mut Lobby) -> Result<Joined, Failure> {
        let config = lobby.apply(self.join.config()?)?;
        let room_name = config.room_name().to_owned();
        let room = Room::join(Session::configure(config, &self.world))?;
        let is_private = room.invite().is_some_and(|invite| invite.secret().is_some());
        let handle = Runner::spawn(Session::new(room, self.world.clone(), self.start))
            .map_err(|error| Failure::new(format!("can't start the game's thread: {error}")))?;
        self.lan = None;

        // Read afresh, since another window may have saved. What can't be read is left alone.
        let (mut settings, trouble) = Settings::load();
        // A name that was made up unseen is not kept, or two windows would both go by it.
        if !std::mem::take(&mut self.skips_lobby) || self.join.name.is_some() {
            settings.name = Some(lobby.name.clone()).filter(|name| !name.trim().is_empty());
        }
        // Secrets aren't saved, so a private room's name alone would lead to a public one.
        if !is_private {
            settings.remember_room(&room_name);
        }
        settings.rendezvous = lobby.rendezvous.split_whitespace().map(str::to_owned).collect();
        lobby.recent_rooms.clone_from(&settings.recent_rooms);
        let trouble = trouble.or_else(|| settings.save().err());
        Ok(Joined { handle, room_name, notice: trouble.map(|trouble| trouble.to_string()) })
    }

    fn lan_rooms(&mut self) -> Vec<LanRoom> {
        if self.join.no_mdns {
            return Vec::new();
        }
        self.lan.get_or_insert_with(|| LanRooms::watch(GAME)).rooms()
    }
}
