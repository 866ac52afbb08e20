//! A ticket to a room: one word that carries the room, its secret and the ways in.
//!
//! Only its letters and digits count, and it says how long it is, so it can be picked out of a
//! chat message however that was wrapped, quoted or punctuated.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use data_encoding::BASE32_NOPAD;
use multiaddr::{Multiaddr, Protocol};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use sha2::{Digest, Sha256};

use crate::driver::rtc::Fingerprint;
use crate::find::code::Code;
use crate::find::servers::Servers;
use crate::find::{address, link};
use crate::{MAX_ROOM_CHARS, PlayerId, Secret, cbor, plain_text, tr};

const LABEL: &str = "hobnob";
const FORMAT: char = '1';
const LENGTH_BYTES: usize = 2;
const CHECKSUM_BYTES: usize = 4;

/// Base32 turns five bytes into eight letters.
const GROUP_BYTES: usize = 5;
const GROUP_LETTERS: usize = 8;

/// The longest secret, in bytes: far more than anyone types, and it keeps a ticket pasteable.
pub(crate) const MAX_SECRET_BYTES: usize = 1024;

/// A ticket can't make us dial without end. A player needs one address for each of its networks.
const MAX_PEER_ADDRESSES: usize = 16;
const MAX_NODE_ADDRESSES: usize = 8;

/// Room for the longest secret and the longest host names.
const MAX_BODY_BYTES: usize = 8192;

/// The option of a link that holds the nodes of a code's room, as a ticket.
const NODES: &str = "via";

/// How many links of a paste are tried.
const MAX_LINKS: usize = 8;

/// How many letters and digits of a paste are searched for a ticket.
const MAX_PASTE_LETTERS: usize = 32 * 1024;

/// A ticket to a room, or the [code](crate::Room::code) of a hosted one. Print it to share it, and
/// parse what a player types or pastes, which may be a whole [link](Self::link).
///
/// It holds the room's secret, so treat it as one. `Debug` leaves the secret out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invite {
    room: String,
    secret: Option<Secret>,
    peers: Vec<Multiaddr>,
    rendezvous: Vec<Multiaddr>,
    /// Of those peers and nodes that a browser can dial.
    certificates: Certificates,
    /// Only a code has any.
    servers: Servers,
    is_code: bool,
}

pub(crate) type Certificates = BTreeMap<PlayerId, Fingerprint>;

/// Each ID is written once, before its addresses. The last of those may be a bare `/certhash`.
type Hosts = Vec<(PlayerId, Vec<ByteBuf>)>;

#[derive(Serialize, Deserialize)]
struct Body {
    #[serde(rename = "r")]
    room: String,
    #[serde(rename = "s", default, skip_serializing_if = "Option::is_none")]
    secret: Option<String>,
    #[serde(rename = "p", default, skip_serializing_if = "Vec::is_empty")]
    peers: Hosts,
    #[serde(rename = "n", default, skip_serializing_if = "Vec::is_empty")]
    rendezvous: Hosts,
}

impl Invite {
    /// Each address ends in `/p2p/ID`.
    pub(crate) fn new(
        room: &str,
        secret: Option<Secret>,
        mut peers: Vec<Multiaddr>,
        mut rendezvous: Vec<Multiaddr>,
    ) -> Self {
        peers.truncate(MAX_PEER_ADDRESSES);
        rendezvous.truncate(MAX_NODE_ADDRESSES);
        let (room, certificates) = (plain_text(room, MAX_ROOM_CHARS), Certificates::new());
        Self {
            room,
            secret,
            peers,
            rendezvous,
            certificates,
            servers: Servers::default(),
            is_code: false,
        }
    }

    pub(crate) fn with_certificates(mut self, mut certificates: Certificates) -> Self {
        let hosts = self.peers.iter().chain(&self.rendezvous).filter_map(address::split_id);
        let hosts = Vec::from_iter(hosts.map(|(id, _)| id));
        certificates.retain(|id, _| hosts.contains(id));
        self.certificates = certificates;
        self
    }

    pub(crate) fn certificates(&self) -> &Certificates {
        &self.certificates
    }

    pub(crate) fn of_code(code: Code) -> Self {
        Self {
            is_code: true,
            ..Self::new(&code.room(), Some(code.secret()), Vec::new(), Vec::new())
        }
    }

    /// The same code, with the nodes of another invite, and servers to use in place of the public ones.
    pub(crate) fn via(mut self, nodes: Self, servers: Servers) -> Self {
        (self.rendezvous, self.servers) = (nodes.rendezvous, servers);
        self.with_certificates(nodes.certificates)
    }

    pub(crate) fn servers(&self) -> &Servers {
        &self.servers
    }

    /// A link that opens this invite in the page at that address. Browsers send no part of the invite to
    /// the page's host.
    pub fn link(&self, page: &str) -> String {
        let page = page.split('#').next().unwrap_or_default();
        format!("{page}#{}", self.to_string().replace(' ', "-"))
    }

    /// Whether it is a code of a few words. A code holds no player's address, so joining by one uses the
    /// [internet](crate::Config::internet).
    pub fn is_code(&self) -> bool {
        self.is_code
    }

    /// The room's name.
    pub fn room(&self) -> &str {
        &self.room
    }

    /// The room's secret, if it is private.
    pub fn secret(&self) -> Option<&Secret> {
        self.secret.as_ref()
    }

    /// The same invite without its players' addresses, which don't outlast their programs. It still leads
    /// to the room on a LAN, through its nodes, or by its code.
    #[must_use]
    pub fn lasting(mut self) -> Self {
        self.peers.clear();
        let certificates = std::mem::take(&mut self.certificates);
        self.with_certificates(certificates)
    }

    pub(crate) fn code(&self) -> Option<Code> {
        Code::of(&self.room, self.secret())
    }

    pub(crate) fn peers(&self) -> &[Multiaddr] {
        &self.peers
    }

    pub(crate) fn rendezvous(&self) -> &[Multiaddr] {
        &self.rendezvous
    }

    /// Reads the ticket that `letters` begins with, after its label and format.
    fn decode(letters: &[u8]) -> Option<Self> {
        let head = BASE32_NOPAD.decode(letters.get(..GROUP_LETTERS)?).ok()?;
        let length = usize::from(u16::from_be_bytes([head[0], head[1]]));
        if length > MAX_BODY_BYTES {
            return None;
        }
        let groups = (LENGTH_BYTES + length + CHECKSUM_BYTES).div_ceil(GROUP_BYTES);
        let bytes = BASE32_NOPAD.decode(letters.get(..groups * GROUP_LETTERS)?).ok()?;
        let body = &bytes[LENGTH_BYTES..][..length];
        if seal(body) != bytes {
            return None;
        }
        let body: Body = cbor::decode(body)?;
        let secret = body.secret.map(Secret::from);
        let certificates =
            body.peers.iter().chain(&body.rendezvous).filter_map(certificate).collect();
        let invite = Self::new(&body.room, secret, unpack(body.peers), unpack(body.rendezvous));
        Some(invite.with_certificates(certificates))
    }
}

/// The length, the body, and enough of their hash to end on a whole group.
fn seal(body: &[u8]) -> Vec<u8> {
    let mut bytes = (body.len() as u16).to_be_bytes().to_vec();
    bytes.extend_from_slice(body);
    let checksum = (bytes.len() + CHECKSUM_BYTES).next_multiple_of(GROUP_BYTES) - bytes.len();
    bytes.extend_from_slice(&Sha256::digest(&bytes)[..checksum]);
    bytes
}

fn pack(addresses: &[Multiaddr], certificates: &Certificates) -> Hosts {
    let mut hosts = Hosts::new();
    for (id, address) in addresses.iter().filter_map(address::split_id) {
        let address = ByteBuf::from(address.to_vec());
        match hosts.last_mut() {
            Some((last, addresses)) if *last == id => addresses.push(address),
            _ => hosts.push((id, vec![address])),
        }
    }
    for (id, addresses) in &mut hosts {
        let hash = certificates.get(id).map(|it| Multiaddr::from(it.certhash()).to_vec());
        addresses.extend(hash.map(ByteBuf::from));
    }
    hosts
}

fn certificate((id, addresses): &(PlayerId, Vec<ByteBuf>)) -> Option<(PlayerId, Fingerprint)> {
    let last = Multiaddr::try_from(addresses.last()?.to_vec()).ok()?;
    Some((*id, Fingerprint::of_certhash(&last.iter().next()?)?))
}

/// Skips addresses of a kind that only a later version can dial.
fn unpack(hosts: Hosts) -> Vec<Multiaddr> {
    let of_host = |(id, addresses): (PlayerId, Vec<ByteBuf>)| {
        addresses
            .into_iter()
            .filter_map(|bytes| Multiaddr::try_from(bytes.into_vec()).ok())
            .filter(address::may_be_given)
            .map(move |address| address.with(Protocol::P2p(id.to_peer_id())))
    };
    hosts.into_iter().flat_map(of_host).collect()
}

impl fmt::Display for Invite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(code) = self.code().filter(|_| self.is_code) {
            let nodes = Self::new("", None, Vec::new(), self.rendezvous.clone());
            let nodes = nodes.with_certificates(self.certificates.clone()).to_string();
            let nodes = (!self.rendezvous.is_empty()).then_some((NODES, nodes.as_str()));
            let options = Vec::from_iter(self.servers.named().chain(nodes));
            if options.is_empty() {
                return code.fmt(f);
            }
            return f
                .write_str(&link::write(&code.to_string().replace(' ', "-"), options.into_iter()));
        }
        let body = Body {
            room: self.room.clone(),
            secret: self.secret.as_ref().map(|secret| secret.expose().to_owned()),
            peers: pack(&self.peers, &self.certificates),
            rendezvous: pack(&self.rendezvous, &self.certificates),
        };
        let mut bytes = Vec::new();
        cbor::append(&mut bytes, &body);
        let letters = BASE32_NOPAD.encode(&seal(&bytes)).to_ascii_lowercase();
        write!(f, "{LABEL}{FORMAT}{letters}")
    }
}

impl FromStr for Invite {
    type Err = BadInvite;

    fn from_str(paste: &str) -> Result<Self, BadInvite> {
        for (words, options) in link::find(paste).take(MAX_LINKS) {
            match Code::find(words) {
                Ok(code) => return Self::of_link(code, &options),
                // Its nodes must not be taken for the invite.
                Err(fault) if options.iter().any(|(name, _)| *name == NODES) => return Err(fault),
                Err(_) => {}
            }
        }
        Self::of_text(paste)
    }
}

impl Invite {
    fn of_link(code: Code, options: &[(&str, String)]) -> Result<Self, BadInvite> {
        let (mut nodes, mut servers) = (Self::of_code(code), Servers::default());
        for (name, value) in options {
            match *name {
                "nostr" => servers.add_nostr(value),
                "stun" => servers.add_stun(value),
                NODES => nodes = Self::of_text(value).map_err(|_| BadInvite::Damaged)?,
                _ => {}
            }
        }
        servers.check().map_err(|_| BadInvite::Damaged)?;
        Ok(Self::of_code(code).via(nodes, servers))
    }

    fn of_text(paste: &str) -> Result<Self, BadInvite> {
        let letters: String = paste
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .map(|c| c.to_ascii_uppercase())
            .take(MAX_PASTE_LETTERS)
            .collect();
        let mut fault = BadInvite::NotAnInvite;
        for (at, label) in letters.match_indices(&LABEL.to_ascii_uppercase()) {
            let mut rest = letters[at + label.len()..].chars();
            match rest.next() {
                Some(FORMAT) => match Self::decode(rest.as_str().as_bytes()) {
                    Some(invite) => return Ok(invite),
                    None => fault = BadInvite::Damaged,
                },
                Some('2'..='9') if fault == BadInvite::NotAnInvite => fault = BadInvite::Newer,
                _ => {}
            }
        }
        Code::find(paste)
            .map(Self::of_code)
            .map_err(|as_code| if fault == BadInvite::NotAnInvite { as_code } else { fault })
    }
}

/// Why a text is no [`Invite`]. Its `Display` is meant for the player, and never quotes the text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BadInvite {
    /// Nothing in it begins as an invite does.
    #[error("{}", tr!(
        "this is not an invite, or its start is damaged; one is six words, or begins with \"{start}\"",
        start = format!("{LABEL}{FORMAT}")
    ))]
    NotAnInvite,
    /// Part of it is missing or changed.
    #[error("{}", tr!("the invite is damaged: part of it is missing or changed; copy all of it again"))]
    Damaged,
    /// It is in a later format.
    #[error("{}", tr!("the invite is damaged, or from a newer version; copy it again, or update"))]
    Newer,
    /// It is nearly a code.
    #[error("{}", tr!("a word of the code is wrong, missing or out of order; check all six with your friend"))]
    Misspelt,
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::Identity;

    const GOLDEN: &str = "\
        hobnob1acekiylsmvbwczwdvfqxgzdiovzwqylqqgbfqiekrdr525aj6gk72uw3fu6luxlszjtqtpy5sqjbx43ur\
        aa3id3plsbewbgaaabadeicaae42a2iataaaaqbayaasyloqgbfqiebhf3q5kd5c5pvni2um3buy7wmzogyvenu5\
        y32expwb5ny7sntssavinimnzxwizjomv4gc3lqnrszcaqpuhgqhyp2egykvy7a";

    fn invite() -> Invite {
        let at = |address: &str, seed| {
            let id = Identity::from_seed([seed; 32]).id();
            format!("{address}/p2p/{id}").parse().unwrap()
        };
        let peers = vec![at("/ip4/192.0.2.1/udp/9/quic-v1", 1), at("/ip4/192.0.2.1/tcp/9", 1)];
        let nodes = vec![at("/dns/node.example/udp/4001/quic-v1", 2)];
        Invite::new("Café", Some("hush".into()), peers, nodes)
    }

    fn ticket(body: &[u8]) -> String {
        format!("hobnob1{}", BASE32_NOPAD.encode(&seal(body)))
    }

    #[test]
    fn the_format_is_pinned() {
        assert_eq!(invite().to_string(), GOLDEN);
        assert_eq!(GOLDEN.parse(), Ok(invite()));
    }

    #[test]
    fn a_ticket_carries_the_certificates_of_its_own_hosts() {
        let of = |seed| (Identity::from_seed([seed; 32]).id(), Fingerprint([seed; 32]));
        let invite = invite().with_certificates([1, 2, 3].map(of).into());
        let read: Invite = invite.to_string().parse().unwrap();
        assert_eq!((read.certificates(), &read), (&[1, 2].map(of).into(), &invite));
    }

    #[test]
    fn a_ticket_survives_what_chat_programs_do_to_it() {
        let (start, end) = GOLDEN.split_at(40);
        for paste in [
            format!("  {GOLDEN}.\n"),
            format!("“{GOLDEN}”"),
            format!("> {start}\r\n> {end}"),
            format!("{start}\u{200B}\u{AD}-\n{end}"),
            format!("hobnob 2night? run `hobnob play --invite {GOLDEN}` and see you there"),
            GOLDEN.to_uppercase(),
        ] {
            assert_eq!(paste.parse(), Ok(invite()), "{paste}");
        }
    }

    #[test]
    fn any_lost_or_changed_letter_is_refused_as_damage() {
        for at in "hobnob1".len()..GOLDEN.len() {
            let (start, end) = (&GOLDEN[..at], &GOLDEN[at + 1..]);
            let other = if &GOLDEN[at..=at] == "a" { "b" } else { "a" };
            for paste in [start.into(), format!("{start}{end}"), format!("{start}{other}{end}")] {
                assert_eq!(paste.parse::<Invite>(), Err(BadInvite::Damaged), "{paste}");
            }
        }
    }

    #[test]
    fn other_text_and_later_formats_are_told_apart() {
        assert_eq!("friends".parse::<Invite>(), Err(BadInvite::NotAnInvite));
        assert_eq!("hobnob2abcdefgh".parse::<Invite>(), Err(BadInvite::Newer));
    }

    #[test]
    fn fields_from_a_later_version_are_skipped() {
        let invite: Invite = ticket(b"\xa2\x61z\x82\x01\x02\x61r\x63den").parse().unwrap();
        assert_eq!((invite.room(), invite.secret()), ("den", None));
    }

    #[test]
    fn any_body_under_a_good_checksum_is_refused_or_prints_back_the_same() {
        let sealed = BASE32_NOPAD.decode(GOLDEN[7..].to_uppercase().as_bytes()).unwrap();
        let mut rng = StdRng::seed_from_u64(2);
        let mut accepted = 0;
        for _ in 0..3000 {
            let mut body = sealed[LENGTH_BYTES..].to_vec();
            for _ in 0..rng.random_range(1..4) {
                let at = rng.random_range(0..body.len());
                body[at] = rng.random();
            }
            if let Ok(invite) = ticket(&body).parse::<Invite>() {
                assert_eq!(invite.to_string().parse(), Ok(invite));
                accepted += 1;
            }
        }
        assert!(accepted > 100);
    }

    const PAGE: &str = "https://example.org/hobnob2/";

    #[test]
    fn a_link_is_the_page_and_six_words_and_reads_back_from_a_chat_message() {
        let code = Code::generate();
        let link = Invite::of_code(code).link(&format!("{PAGE}#old"));
        assert_eq!(link, format!("{PAGE}#{}", code.to_string().replace(' ', "-")));
        for paste in [link.clone(), format!("Tom & I play #tonight: <{link}&play&name=Fox>!")] {
            assert_eq!(paste.parse(), Ok(Invite::of_code(code)), "{paste}");
        }
        assert_eq!(format!("{}&play", invite().link(PAGE)).parse(), Ok(invite()));
    }

    #[test]
    fn a_link_carries_the_rooms_own_servers_and_nodes() {
        let (code, mut servers) = (Code::generate(), Servers::default());
        servers.add_nostr("wss://example.org/a?b=c&d");
        servers.add_stun("[2001:db8::1]:3478");
        let node = (Identity::from_seed([2; 32]).id(), Fingerprint([2; 32]));
        let whole = Invite::of_code(code).via(invite().with_certificates([node].into()), servers);
        let link = whole.link(PAGE);
        let options =
            "&nostr=wss://example.org/a%3Fb%3Dc%26d&stun=%5B2001:db8::1%5D:3478&via=hobnob1";
        assert!(link.contains(options), "{link}");
        assert_eq!((whole.peers(), whole.certificates().len()), (&[][..], 1));
        for paste in [format!("see {link}."), whole.to_string()] {
            assert_eq!(paste.parse().as_ref(), Ok(&whole), "{paste}");
        }
        for (part, damage) in [("wss:", "http:"), ("via=hobnob1a", "via=hobnob1"), ("-", "-zzzz")] {
            assert!(link.replace(part, damage).parse::<Invite>().is_err(), "{damage}");
        }
    }

    #[test]
    fn debug_output_leaves_the_secret_out() {
        assert!(!format!("{:?}", invite()).contains("hush"));
    }
}
