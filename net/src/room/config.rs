//! Which room to join, as whom, and how to find it.

use std::path::PathBuf;

use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use crate::find::charter::Founding;
use crate::find::code::Code;
use crate::find::invite::{Certificates, MAX_SECRET_BYTES};
use crate::find::servers::Servers;
use crate::proto::Edition;
use crate::{Conditioner, Identity, Invite, JoinError, Secret, plain_text};

/// The longest name of a player, in characters.
pub const MAX_NAME_CHARS: usize = 24;

/// The longest name of a room, in characters.
pub const MAX_ROOM_CHARS: usize = 48;

/// How to join a room. Only the game's name is needed: players on one LAN then find each other.
///
/// ```
/// let config = hobnob_net::Config::new("my-game").room("friends").name("Fox");
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Config {
    pub(crate) game: String,
    pub(crate) room: String,
    pub(crate) name: Option<String>,
    pub(crate) secret: Option<Secret>,
    pub(crate) edition: Edition,
    pub(crate) identity: Option<Identity>,
    pub(crate) listen: Vec<String>,
    pub(crate) peers: Vec<String>,
    pub(crate) rendezvous: Vec<String>,
    pub(crate) certificates: Certificates,
    pub(crate) local_discovery: bool,
    pub(crate) internet: bool,
    /// `None` until the game or the driver has decided.
    pub(crate) lan_only: Option<bool>,
    /// We made the code, so nobody else need be there yet.
    pub(crate) is_host: bool,
    pub(crate) founding: Option<Box<Founding>>,
    pub(crate) has_organisers: bool,
    pub(crate) dht_bootstrap: Vec<String>,
    pub(crate) dht_folder: Option<PathBuf>,
    pub(crate) servers: Servers,
    pub(crate) frames_per_buffer: Option<u8>,
    pub(crate) view: Option<[u32; 2]>,
    pub(crate) conditioner: Option<Conditioner>,
}

impl Config {
    /// The room `lobby` of this game. Players of different games never meet.
    pub fn new(game: &str) -> Self {
        Self {
            game: game.to_owned(),
            room: "lobby".to_owned(),
            name: None,
            secret: None,
            edition: Edition::default(),
            identity: None,
            listen: Vec::new(),
            peers: Vec::new(),
            rendezvous: Vec::new(),
            certificates: Certificates::new(),
            local_discovery: true,
            internet: false,
            lan_only: None,
            is_host: false,
            founding: None,
            has_organisers: false,
            dht_bootstrap: Vec::new(),
            dht_folder: None,
            servers: Servers::default(),
            frames_per_buffer: None,
            view: None,
            conditioner: None,
        }
    }

    /// The room. Letter case, outer spaces and Unicode normal form don't matter; a blank name
    /// changes nothing, and a long one is cut to [`MAX_ROOM_CHARS`].
    pub fn room(mut self, name: &str) -> Self {
        let name = plain_text(&name.nfc().collect::<String>(), MAX_ROOM_CHARS);
        if !name.is_empty() {
            self.room = name;
        }
        self
    }

    /// The player's name, cut to [`MAX_NAME_CHARS`]. Without one, a friendly name is made up.
    pub fn name(mut self, name: &str) -> Self {
        self.name = Some(plain_text(name, MAX_NAME_CHARS)).filter(|name| !name.is_empty());
        self
    }

    /// Makes the room private: only players with the same secret meet.
    pub fn secret(mut self, secret: impl Into<Secret>) -> Self {
        self.secret = Some(secret.into());
        self
    }

    /// Makes a fresh private room that is open to the [internet](Self::internet). Friends join it by
    /// its [code](crate::Room::code), for as long as anyone is in it.
    ///
    /// ```no_run
    /// use hobnob_net::{Config, Room};
    ///
    /// let room = Room::<()>::join(Config::new("my-game").host())?;
    /// let code = room.code().expect("a hosted room has one").to_string();
    /// // In another home:
    /// let same_room = Room::<()>::join(Config::new("my-game").invite(&code.parse()?))?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn host(self) -> Self {
        self.host_with(Founding::generate())
    }

    pub(crate) fn host_with(self, founding: Founding) -> Self {
        let config = self.invite(&Invite::of_code(founding.proven.code()));
        Self { is_host: true, founding: Some(Box::new(founding)), ..config }
    }

    /// Gives a [hosted](Self::host) room [organisers](crate::Organisers). Every player of the game must ask for them,
    /// and must show [who knocks](crate::Organisers::knocks).
    pub fn organisers(mut self) -> Self {
        self.has_organisers = true;
        self
    }

    /// Whether to meet players through the BitTorrent DHT, and to ask the router for an open port.
    /// That publishes our IP address under a hash of the room's name, so it is off unless
    /// [`Self::host`] or a code turns it on. A room that has a code also meets through
    /// [Nostr relays](Self::nostr), which are a browser's only way.
    pub fn internet(mut self, on: bool) -> Self {
        self.internet = on;
        self
    }

    /// Whether to meet only players on our own networks. Neighbours who also play with the internet then
    /// tell nobody there of us. By default that is so in a public room, unless this config names a way beyond
    /// the LAN: [`Self::internet`], a rendezvous node, or a player's address elsewhere.
    pub fn lan_only(mut self, on: bool) -> Self {
        self.lan_only = Some(on);
        self
    }

    /// Enters the DHT at this `HOST:PORT`, in place of its public routers. May be repeated.
    pub fn dht_bootstrap(mut self, node: &str) -> Self {
        self.dht_bootstrap.push(node.to_owned());
        self
    }

    /// Meets through the Nostr relay at this `wss:` or `ws:` URL, in place of the public ones, if
    /// [`Self::internet`] is on. May be repeated, up to eight times.
    pub fn nostr(mut self, url: &str) -> Self {
        self.servers.add_nostr(url);
        self
    }

    /// Asks the STUN server at this `HOST:PORT` for our outside address, in place of the public ones. It is
    /// asked only where [relays](Self::nostr) are used. May be repeated, up to eight times.
    pub fn stun(mut self, server: &str) -> Self {
        self.servers.add_stun(server);
        self
    }

    /// Keeps the addresses of some good nodes of the DHT in this folder, so that the next run gets in even if
    /// every router is down. Nothing is written unless the DHT is used.
    pub fn dht_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.dht_folder = Some(folder.into());
        self
    }

    /// Takes the room, its secret and the ways in from an invite. A code turns
    /// [`Self::internet`] on.
    pub fn invite(mut self, invite: &Invite) -> Self {
        (self.internet, self.is_host) = (self.internet || invite.is_code(), false);
        (self.secret, self.founding) = (invite.secret().cloned(), None);
        self.peers.extend(invite.peers().iter().map(ToString::to_string));
        self.rendezvous.extend(invite.rendezvous().iter().map(ToString::to_string));
        self.certificates.extend(invite.certificates());
        self.servers.extend(invite.servers());
        self.room(invite.room())
    }

    /// In a browser, takes the [invite](Self::invite) that follows the `#` in the page's address, if
    /// there is one. Anywhere else it changes nothing.
    pub fn invite_from_link(self) -> Self {
        #[cfg(target_family = "wasm")]
        if let Some(invite) = crate::driver::web::invite_in_link() {
            return self.invite(&invite);
        }
        self
    }

    /// Whatever must be equal for two players to play together, such as a hash of the map.
    /// Players of other editions stay apart, and get [`Notice::OtherEdition`](crate::Notice).
    pub fn edition(mut self, edition: impl AsRef<[u8]>) -> Self {
        self.edition.hash = Edition::hash_of(edition.as_ref());
        self
    }

    /// Lets in guests who [take](Self::take_edition) the room's edition. It is for the game to hand them
    /// what they lack, for instance as a [blob](crate::Room::blobs).
    pub fn offer_edition(mut self) -> Self {
        self.edition.offers = true;
        self
    }

    /// Joins as a guest, who takes on another edition if the first player that it meets, other guests
    /// aside, [offers](Self::offer_edition) one. See [`Room::lacks_edition`](crate::Room::lacks_edition).
    pub fn take_edition(mut self) -> Self {
        self.edition.takes = true;
        self
    }

    /// The player's key. Without one, each join makes a new player.
    pub fn identity(mut self, identity: Identity) -> Self {
        self.identity = Some(identity);
        self
    }

    /// Listens on this multiaddr, in place of every interface. May be repeated.
    pub fn listen(mut self, address: &str) -> Self {
        self.listen.push(address.to_owned());
        self
    }

    /// Dials a player at one of its [addresses](crate::Room::addresses). One is enough to meet the
    /// whole room. Quotes, line breaks and text around it don't matter. May be repeated.
    pub fn peer(mut self, address: &str) -> Self {
        self.peers.push(address.to_owned());
        self
    }

    /// Meets players through a rendezvous node, whose address ends in `/p2p/ID` and may be pasted
    /// as for [`Self::peer`]. May be repeated.
    pub fn rendezvous(mut self, address: &str) -> Self {
        self.rendezvous.push(address.to_owned());
        self
    }

    /// Whether to look for players on the LAN and on this machine. On by default.
    pub fn local_discovery(mut self, on: bool) -> Self {
        self.local_discovery = on;
        self
    }

    /// Pins the size of a buffer, from 1 to 4 frames. By default it grows with the audience.
    pub fn frames_per_buffer(mut self, frames: u8) -> Self {
        self.frames_per_buffer = Some(frames.clamp(1, 4));
        self
    }

    /// The most of the world that a player sees around itself, in pixels; the same for every
    /// player of the game. In a large room, players out of view then arrive about once a
    /// second. By default, everyone in the same zone is in view.
    pub fn view(mut self, width: u32, height: u32) -> Self {
        self.view = Some([width, height]);
        self
    }

    /// Passes all of this player's packets through a conditioner. The simulator ignores it.
    pub fn conditioner(mut self, conditioner: Conditioner) -> Self {
        self.conditioner = Some(conditioner);
        self
    }

    /// The room's name, as it was given.
    pub fn room_name(&self) -> &str {
        &self.room
    }

    /// `names_a_distant_peer` is the driver's to say, since it knows which networks we are on.
    pub(crate) fn decide_lan_only(&mut self, names_a_distant_peer: bool) -> bool {
        let goes_beyond = self.internet || !self.rendezvous.is_empty() || names_a_distant_peer;
        *self.lan_only.get_or_insert(self.secret.is_none() && !goes_beyond)
    }

    pub(crate) fn check_secret(&self) -> Result<(), JoinError> {
        match self.secret.as_ref().map(|secret| secret.expose().len()) {
            None | Some(1..=MAX_SECRET_BYTES) => Ok(()),
            Some(_) => Err(JoinError::BadSecret),
        }
    }

    /// `None` unless we meet through relays.
    pub(crate) fn servers_in_use(&self) -> Option<&Servers> {
        let has_reason = self.code().is_some() || self.servers.names_a_relay();
        (self.internet && has_reason && self.lan_only != Some(true)).then_some(&self.servers)
    }

    pub(crate) fn code(&self) -> Option<Code> {
        Code::of(&self.room, self.secret.as_ref())
    }

    /// Names the room in public. The secret has no part in it, so it can't be used to test guesses.
    pub(crate) fn room_tag(&self) -> [u8; 16] {
        // Through upper case, so that ß meets SS and a final sigma meets a plain one.
        let folded = self.room.nfkc().collect::<String>().to_lowercase().to_uppercase();
        let room: String = folded.to_lowercase().nfkc().collect();
        let digest = Sha256::new()
            .chain_update(b"hobnob room\0")
            .chain_update(&self.game)
            .chain_update([0])
            .chain_update(room)
            .finalize();
        std::array::from_fn(|at| digest[at])
    }
}

#[cfg(test)]
mod tests {
    use super::Config;

    fn tag(game: &str, room: &str) -> [u8; 16] {
        Config::new(game).room(room).room_tag()
    }

    #[test]
    fn room_names_match_across_case_spaces_and_normal_form() {
        assert_eq!(tag("g", "Café"), tag("g", "  CAFE\u{301} "));
        assert_eq!(tag("g", "Straße"), tag("g", "STRASSE"));
        assert_eq!(tag("g", "οδος"), tag("g", "ΟΔΟΣ"));
        assert_ne!(tag("g", "cafe"), tag("g", "café"));
        assert_ne!(tag("g", "cafe"), tag("h", "cafe"));
    }

    #[test]
    fn the_public_tag_owes_nothing_to_the_secret() {
        assert_eq!(Config::new("g").secret("hush").room_tag(), tag("g", "lobby"));
    }
}
