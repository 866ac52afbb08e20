//! `hobnob` and `hobnob play`: the window, on the real network, with its settings remembered.

mod page;
mod store;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;

use hobnob_net::{
    Conditioner, Identity, Invite, LanRoom, LanRooms, MAX_NAME_CHARS, plain_text, tr,
};
use hobnob_ui::{Lobby, RecentRoom};

use self::page::Page;
use self::store::SettingsFile;
use super::join::{JoinArgs, ServerArgs};
use super::{Failure, Stop};
use crate::GAME;
use crate::room_key::RoomKey;
use crate::session::{Runner, Session};
use crate::settings::{self, Settings, SettingsError, Visit};
use crate::window::{self, App, Host, Joined};
use crate::world::World;

/// The folder of the players' keys, beside the settings.
const KEYS: &str = "keys";

/// Open the window, straight into a room.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hobnob play --room friends --name Fox
  hobnob play --host
  hobnob play --invite melon otter lamp river tulip camel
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
/// If an address is malformed, or there is no display.
pub fn lobby(servers: ServerArgs) -> Result<(), Failure> {
    let mut join = JoinArgs::default();
    join.servers = servers;
    open(join, false)
}

fn open(join: JoinArgs, skips_lobby: bool) -> Result<(), Failure> {
    let world = join.world()?;
    let stop = Stop::on_signal()?;
    // A wrong flag is reported as such, before the lobby takes it over.
    join.config()?.check()?;
    let app = move || app(join, world, settings::folder(), skips_lobby);
    window::run(app, move || stop.is_requested())
}

fn app(
    mut join: JoinArgs,
    world: Arc<World>,
    folder: Option<PathBuf>,
    skips_lobby: bool,
) -> Result<App<Network>, Failure> {
    let (settings, trouble) = Settings::load_in(folder.as_deref());
    let lobby = fill_lobby(&mut join, &settings);
    let (lan, conditioner) = (None, Conditioner::default());
    let (page, shows_link) = (Arc::new(Page::new(&join)?), join.web.is_some());
    let (linker, page_address) = (page.clone(), join.servers.page.clone());
    let keys = folder.as_ref().filter(|_| join.identity.is_none()).map(|folder| folder.join(KEYS));
    let (key, key_trouble) = match keys.map(Identity::first_free).transpose() {
        Ok(key) => (key, None),
        Err(trouble) => {
            (None, Some(format!("{trouble}. Until then you are a new player at each start")))
        }
    };
    let pictures = join.cache.folder().map(Into::into);
    let (file, visit) = (SettingsFile(folder.clone()), None);
    let network = Network {
        join,
        world: world.clone(),
        file,
        key,
        room_key: None,
        visit,
        lan,
        conditioner,
        skips_lobby,
        is_lan_only: false,
        page,
    };
    let app = App::new(world, network, lobby).with_store(SettingsFile(folder)).with_maps(pictures);
    let app = app.with_page_address(page_address);
    let mut app = app.with_page(Arc::new(move |invite| linker.link(invite).into()), shows_link);
    if skips_lobby {
        app.play()?;
    }
    for trouble in key_trouble.into_iter().chain(trouble.map(|it| it.to_string())) {
        app.notify(&trouble);
    }
    Ok(app)
}

/// Moves the flags that have a field in the lobby there, over what was remembered.
fn fill_lobby(join: &mut JoinArgs, settings: &Settings) -> Lobby {
    let mut lobby = Lobby::default();
    join.name = join.name.take().map(|name| plain_text(&name, MAX_NAME_CHARS));
    if let Some(name) = join.name.clone().or_else(|| settings.name.clone()) {
        lobby.name = name;
    }
    if let Some(room) = join.room.take() {
        lobby.room = room;
    }
    (lobby.offers_host, lobby.is_hosting) = (true, std::mem::take(&mut join.host));
    lobby.is_private = join.secret.is_some();
    lobby.secret = join.secret.take().unwrap_or_default();
    lobby.invite = std::mem::take(&mut join.invite).join(" ");
    let given = std::mem::take(&mut join.rendezvous);
    lobby.rendezvous = if given.is_empty() { &settings.rendezvous } else { &given }.join(" ");
    lobby.recent = recent_rooms(settings);
    lobby
}

fn recent_rooms(settings: &Settings) -> Vec<RecentRoom> {
    let offer = |visit: Visit| {
        let mut room = RecentRoom::named(&visit.room);
        room.secret = visit.secret.map(Into::into);
        room.invite = visit.invite.map(|ticket| ticket.parse()).transpose().ok()?;
        room.rendezvous = visit.rendezvous;
        Some(room)
    };
    settings.visits().into_iter().filter_map(offer).collect()
}

fn visit_to(room: RecentRoom) -> Visit {
    let mut visit = Visit::to(&room.name);
    visit.secret = room.secret.map(|secret| secret.expose().to_owned());
    visit.invite = room.invite.map(|invite| invite.to_string());
    visit.rendezvous = room.rendezvous;
    visit
}

struct Network {
    /// The flags that the lobby has no field for.
    join: JoinArgs,
    world: Arc<World>,
    file: SettingsFile,
    /// From which our key in each room is made. `None` with `--identity`, which is the key in every room.
    key: Option<Identity>,
    /// Our key in the present room, if it was made from that.
    room_key: Option<RoomKey>,
    /// The room that we are in, as the recent ones have it.
    visit: Option<Visit>,
    /// Runs only while the lobby shows.
    lan: Option<LanRooms>,
    conditioner: Conditioner,
    /// Whether the next room is joined without the player having seen the lobby.
    skips_lobby: bool,
    /// Whether we are so in the present room. The bots that we call do likewise.
    is_lan_only: bool,
    page: Arc<Page>,
}

impl Network {
    /// Saves what the lobby says, and adds its room to its recent ones.
    fn remember(&mut self, lobby: &mut Lobby, has_moved: bool) -> Result<(), SettingsError> {
        let is_named = !std::mem::take(&mut self.skips_lobby) || self.join.name.is_some();
        let before = std::mem::replace(&mut self.visit, lobby.way_back().map(visit_to));
        self.file.edit(|settings| {
            // A name that was made up unseen is not kept, or two windows would both go by it.
            if is_named && !has_moved {
                settings.name = Some(lobby.name.clone()).filter(|name| !name.trim().is_empty());
            }
            before.iter().filter(|_| has_moved).for_each(|old| settings.forget_visit(old));
            // A room whose secret was typed is not among the recent ones, even after it has moved.
            self.visit.take_if(|_| has_moved && before.is_none());
            self.visit.iter().for_each(|visit| settings.remember_visit(visit.clone()));
            settings.rendezvous = lobby.rendezvous.split_whitespace().map(str::to_owned).collect();
            lobby.recent = recent_rooms(settings);
        })
    }
}

impl Host for Network {
    type Error = Failure;

    fn join(&mut self, lobby: &mut Lobby) -> Result<Joined, Failure> {
        let mut config = lobby.apply(self.join.config()?)?.conditioner(self.conditioner.clone());
        self.room_key = self.key.clone().map(|key| RoomKey::recall(key, &config, &mut self.file));
        if let Some(key) = &self.room_key {
            config = config.identity(key.identity());
        }
        let room_name = config.room_name().to_owned();
        let is_nearby =
            self.lan.iter().flat_map(LanRooms::rooms).any(|room| room.name == room_name);
        let is_guest = !lobby.is_hosting && (!lobby.invite.trim().is_empty() || is_nearby);
        let game_file = self.join.game_file()?;
        let mut session = self.join.session(config, &self.world, is_guest)?;
        game_file.into_iter().for_each(|file| session.offer_file(file));
        self.is_lan_only = session.room().is_lan_only(session.room().me());
        // In a public room, the player is asked first.
        if session.room().invite().is_some_and(|invite| invite.secret().is_some()) {
            session.share_world();
        }
        if std::mem::take(&mut lobby.is_hosting) {
            lobby.invite = session.room().code().map(|code| code.to_string()).unwrap_or_default();
        }
        self.page.set_addresses(session.room().addresses());
        let handle = Runner::spawn(session)
            .map_err(|error| Failure::new(format!("can't start the game's thread: {error}")))?;
        self.lan = None;
        let notice = self.remember(lobby, false).err().map(|trouble| trouble.to_string());
        Ok(Joined { handle, room_name, notice })
    }

    fn lan_rooms(&mut self) -> Vec<LanRoom> {
        if self.join.no_mdns {
            return Vec::new();
        }
        self.lan.get_or_insert_with(|| LanRooms::watch(GAME)).rooms()
    }

    fn join_bot(&mut self, name: &str, invite: Option<&Invite>) -> Result<Session, String> {
        let join = || {
            let config = self.join.beside(self.page.addresses()).config()?.name(name);
            let config = invite
                .into_iter()
                .fold(config, |config, invite| config.invite(&invite.clone().lasting()));
            self.join.session(config.internet(false).lan_only(self.is_lan_only), &self.world, true)
        };
        join().map_err(|error| tr!("can't call a bot: {error}", error))
    }

    fn set_world(&mut self, world: &Arc<World>) {
        self.world = world.clone();
    }

    fn moved(&mut self, lobby: &mut Lobby) {
        if let Err(trouble) = self.remember(lobby, true) {
            tracing::warn!("{trouble}");
        }
        if let (Some(key), Ok(room)) = (&mut self.room_key, lobby.invite.parse())
            && let Err(trouble) = key.follow(&room, &mut self.file)
        {
            tracing::warn!("{trouble}");
        }
    }

    fn forget(&mut self, lobby: &mut Lobby, room: &Invite) {
        let mut visit = Visit::to(room.room());
        visit.invite = Some(room.to_string());
        self.visit.take_if(|present| present.is_same_room(&visit));
        let forgetting = self.file.edit(|settings| {
            settings.forget_visit(&visit);
            lobby.recent = recent_rooms(settings);
        });
        if let Err(trouble) = forgetting {
            lobby.error = Some(trouble.to_string());
        }
        if let Err(trouble) = RoomKey::forget(room, &mut self.file) {
            lobby.error = Some(trouble);
        }
    }

    fn conditioner(&self) -> Option<Conditioner> {
        Some(self.conditioner.clone())
    }
}
