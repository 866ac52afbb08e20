//! The flags that say which room to join and how, shared by `play`, `bot` and `doctor`.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use hobnob_net::{Config, Identity, Invite, MAX_NAME_CHARS, MAX_ROOM_CHARS, Secret, plain_text};

use super::Failure;
use crate::cache::Cache;
use crate::events::note;
use crate::games::Games;
use crate::session::{GameFile, Session};
use crate::web::Site;
use crate::world::{Source, World};
use crate::{GAME, page_address};

/// For `--start`: the first map, where no game is played.
const PLAZA: &str = "plaza";

/// The servers to use in place of the public ones.
#[derive(Clone, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct ServerArgs {
    /// Enter the DHT here, in place of its public routers. Repeatable
    #[arg(long, value_name = "HOST:PORT")]
    pub dht_bootstrap: Vec<String>,
    /// Meet through this Nostr relay, in place of the public ones. Repeatable
    #[arg(long, value_name = "URL")]
    pub nostr: Vec<String>,
    /// Ask this STUN server for your address, in place of the public ones. Repeatable
    #[arg(long, value_name = "HOST:PORT")]
    pub stun: Vec<String>,
    /// Where the page is, for a link that works from other homes
    #[arg(long, value_name = "URL", value_parser = page_address::parse)]
    pub page: Option<String>,
}

// Not `Debug`, because it holds the secret.
/// Which room to join, and how.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Joining", about = None, long_about = None)]
pub struct JoinArgs {
    /// The room [default: lobby]
    #[arg(long, value_name = "NAME", value_parser = room_name)]
    pub room: Option<String>,
    /// The player's name, up to 24 characters
    #[arg(long, value_name = "NAME")]
    pub name: Option<String>,
    /// Make the room private. Other users of this machine can see a flag, but not the variable
    #[arg(long, value_name = "TEXT", env = "HOBNOB_SECRET", hide_env_values = true)]
    #[arg(allow_hyphen_values = true)]
    pub secret: Option<String>,
    /// Make a fresh private room, with a link and a code for friends anywhere. Implies --internet
    #[arg(long, conflicts_with_all = ["room", "invite"])]
    pub host: bool,
    /// A friend's code or link, which implies --internet, or a long invite. It needs no quotes. The room's map comes with it. Other users of this machine can see a flag, but not the variable
    #[arg(long, value_name = "CODE|LINK|TICKET", num_args = 1.., action = clap::ArgAction::Set)]
    #[arg(env = "HOBNOB_INVITE", hide_env_values = true)]
    pub invite: Vec<String>,
    /// Publish your address in the public BitTorrent DHT, and ask your router to open a port
    #[arg(long)]
    pub internet: bool,
    /// In a public room, also meet those whom your neighbours on the LAN have met beyond it
    #[arg(long)]
    pub beyond_lan: bool,
    #[command(flatten)]
    pub servers: ServerArgs,
    /// A rendezvous node, ending in /p2p/ID. Repeatable
    #[arg(long, value_name = "ADDR")]
    pub rendezvous: Vec<String>,
    /// A player to dial, as its `ready` event gave it. Repeatable
    #[arg(long, value_name = "ADDR")]
    pub peer: Vec<String>,
    /// Listen here alone. Repeatable [default: every interface, any free port]
    #[arg(long, value_name = "ADDR")]
    pub listen: Vec<String>,
    /// No local discovery, on the LAN or on this machine
    #[arg(long)]
    pub no_mdns: bool,
    /// Keep the key in this file, which is made if missing
    #[arg(long, value_name = "FILE")]
    pub identity: Option<PathBuf>,
    /// A Tiled map to play in place of the town. Whoever joins is sent it, which in a public room may be anyone nearby
    #[arg(long, value_name = "FILE")]
    pub map: Option<PathBuf>,
    /// Offer the scripted game in this folder to the room, and again whenever it is saved
    #[arg(long, value_name = "FOLDER")]
    pub game: Option<PathBuf>,
    /// Where to begin: in the plaza, or at a game [default: plaza]
    #[arg(long, value_name = "PLACE", value_parser = [vec![PLAZA], Games::town().names()].concat())]
    start: Option<String>,
    /// Pin the size of a buffer, from 1 to 4 frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=4))]
    pub frames_per_buffer: Option<u8>,
    /// Serve the page here, so that friends can join in a browser
    #[arg(long, value_name = "IP:PORT")]
    pub web: Option<SocketAddr>,
    /// The key from `--identity`. It keeps its file locked from the first room to the last.
    #[arg(skip)]
    key: OnceLock<Identity>,
    #[arg(skip)]
    pub cache: Cache,
}

impl JoinArgs {
    /// All but `--map` and `--start`, as the library wants it.
    ///
    /// # Errors
    /// If the invite is damaged, the secret is empty or out of place, or the key file can't be used.
    pub fn config(&self) -> Result<Config, Failure> {
        let mut config = Config::new(GAME)
            .room(self.room.as_deref().unwrap_or_default())
            .name(self.name.as_deref().unwrap_or_default())
            .local_discovery(!self.no_mdns);
        self.warn_if_name_is_cut();
        match self.secret.as_deref() {
            Some("") => {
                return Err(Failure::usage(
                    "the secret is empty; give one, or leave out --secret and HOBNOB_SECRET for a \
                     public room",
                ));
            }
            Some(_) if self.host => {
                return Err(Failure::usage(
                    "--host makes a secret of its own; leave out --secret and HOBNOB_SECRET, or \
                     use --internet in place of --host",
                ));
            }
            Some(secret) => config = config.secret(secret),
            None if self.host => config = config.host(),
            None => {}
        }
        if let Some(invite) = self.parsed_invite()? {
            self.warn_if_overruled(&invite);
            config = config.invite(&invite);
        }
        if self.internet {
            config = config.internet(true);
        }
        if self.beyond_lan {
            config = config.lan_only(false);
        }
        config = self.cache.folder().into_iter().fold(config, Config::dht_folder);
        let ServerArgs { dht_bootstrap, nostr, stun, .. } = &self.servers;
        config = dht_bootstrap.iter().fold(config, |config, node| config.dht_bootstrap(node));
        config = nostr.iter().fold(config, |config, relay| config.nostr(relay));
        config = stun.iter().fold(config, |config, server| config.stun(server));
        config = self.rendezvous.iter().fold(config, |config, node| config.rendezvous(node));
        config = self.peer.iter().fold(config, |config, player| config.peer(player));
        config = self.listen.iter().fold(config, |config, socket| config.listen(socket));
        if let Some(frames) = self.frames_per_buffer {
            config = config.frames_per_buffer(frames);
        }
        if let Some(path) = &self.identity {
            config = config.identity(self.key_in(path)?);
        }
        Ok(config)
    }

    /// The flags for another player of this process, who dials the first at these addresses. It can't share the
    /// first one's key or ports.
    pub fn beside(&self, addresses: Vec<String>) -> Self {
        let listen = self.listen.iter().map(|address| on_any_port(address)).collect();
        Self {
            identity: None,
            game: None,
            peer: [self.peer.clone(), addresses].concat(),
            listen,
            ..self.clone()
        }
    }

    /// Whether the flags call for the DHT and port mapping.
    pub fn uses_internet(&self) -> bool {
        self.host || self.internet || self.has_code()
    }

    /// Whether `--invite` gives a code, which names no way in as a long invite does.
    pub fn has_code(&self) -> bool {
        matches!(self.parsed_invite(), Ok(Some(invite)) if invite.is_code())
    }

    /// The world that `--map` names.
    ///
    /// # Errors
    /// If the map or the script of `--game` can't be played, or the map lacks the game that `--start` names.
    pub fn world(&self) -> Result<Arc<World>, Failure> {
        self.game_file()?;
        let world = match &self.map {
            Some(path) => load(path)?,
            None => World::town(),
        };
        if self.game().is_some_and(|game| world.start(game, 0).is_none()) {
            return Err(Failure::new(
                "can't start at that game: no map that --map leads to hosts it; leave out --start, \
                 or give a map or an object the `game` property",
            ));
        }
        Ok(Arc::new(world))
    }

    /// Joins the room of `config`, and begins where `--start` says. A guest who has chosen no map takes the room's.
    ///
    /// # Errors
    /// If the room can't be joined.
    pub fn session(
        &self,
        config: Config,
        world: &Arc<World>,
        is_guest: bool,
    ) -> Result<Session, Failure> {
        Ok(Session::join(config, world, self.game(), is_guest.then_some(&self.cache))?)
    }

    /// The script that `--game` names.
    ///
    /// # Errors
    /// If it can't be read, or has a mistake.
    pub fn game_file(&self) -> Result<Option<GameFile>, Failure> {
        self.game.as_deref().map(GameFile::open).transpose().map_err(Failure::new)
    }

    /// Serves the page at this address.
    ///
    /// # Errors
    /// If this build has no page, the port can't be had, or no browser could play with us.
    pub fn serve(&self, at: SocketAddr) -> Result<Site, Failure> {
        if !self.listen.is_empty() && !self.listen.iter().any(|socket| socket.contains("/udp/")) {
            return Err(Failure::usage("browsers need UDP; give --listen a QUIC address too"));
        }
        Ok(Site::serve(at, &[])?)
    }

    fn parsed_invite(&self) -> Result<Option<Invite>, Failure> {
        let text = (!self.invite.is_empty()).then(|| self.invite.join(" "));
        text.map(|text| text.parse()).transpose().map_err(Failure::usage)
    }

    fn game(&self) -> Option<&str> {
        self.start.as_deref().filter(|&place| place != PLAZA)
    }

    fn key_in(&self, path: &Path) -> Result<Identity, Failure> {
        if let Some(key) = self.key.get() {
            return Ok(key.clone());
        }
        let key = Identity::load_and_lock(path)?;
        Ok(self.key.get_or_init(|| key).clone())
    }

    fn warn_if_name_is_cut(&self) {
        let name = self.name.as_deref().unwrap_or_default();
        let shown = plain_text(name, MAX_NAME_CHARS);
        if shown != plain_text(name, usize::MAX) {
            tracing::warn!(
                "--name is past the limit of {MAX_NAME_CHARS} characters, so it is cut to \"{shown}\""
            );
        }
    }

    fn warn_if_overruled(&self, invite: &Invite) {
        if self.room.as_ref().is_some_and(|room| room.trim() != invite.room()) {
            tracing::warn!("the invite names the room, so --room is not used");
        }
        if self.secret.is_some() && self.secret.as_deref() != invite.secret().map(Secret::expose) {
            tracing::warn!("the invite decides the secret, so the one given beside it is not used");
        }
    }
}

/// Says on standard error what guests will be sent, before any can come.
fn load(path: &Path) -> Result<World, Failure> {
    let loaded = World::load_to_send(Source::Disk, path, &Games::town().names());
    let (world, trouble) = loaded.map_err(|error| match error.problems() {
        [first, _, ..] => Failure::new(format!("{first}; `hobnob map check` lists more")),
        _ => error.into(),
    })?;
    let files = world.bundle().into_iter().flat_map(|bundle| &bundle.files);
    let lines = match trouble {
        Some(why) => vec![format!("hobnob: guests need their own copy of the map, since {why}")],
        None => vec!["Whoever joins is sent what it takes to draw and play these files:".into()],
    };
    let files =
        files.map(|(path, size)| format!("  {} ({} kB)", path.display(), size.div_ceil(1000)));
    for line in lines.into_iter().chain(files) {
        note(line.replace(char::is_control, " "));
    }
    Ok(world)
}

/// The library would quietly take `lobby` for a blank name, and cut a long one.
fn room_name(text: &str) -> Result<String, String> {
    let length = plain_text(text, usize::MAX).chars().count();
    if (1..=MAX_ROOM_CHARS).contains(&length) {
        Ok(text.to_owned())
    } else {
        Err(format!("a room's name has 1 to {MAX_ROOM_CHARS} characters"))
    }
}

fn on_any_port(address: &str) -> String {
    let mut parts: Vec<_> = address.split('/').collect();
    let protocol = parts.iter().position(|part| ["udp", "tcp"].contains(part));
    if let Some(port) = protocol.and_then(|at| parts.get_mut(at + 1)) {
        *port = "0";
    }
    parts.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_bots_keep_the_interface_and_take_a_free_port() {
        assert_eq!(on_any_port("/ip4/10.0.0.1/udp/4001/quic-v1"), "/ip4/10.0.0.1/udp/0/quic-v1");
        assert_eq!(on_any_port("/ip6/::1/tcp/80"), "/ip6/::1/tcp/0");
    }
}
