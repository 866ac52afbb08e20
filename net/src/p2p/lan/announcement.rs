//! The mDNS packets: a question for one room or for all, and the announcement that describes a player.

use std::net::{IpAddr, SocketAddr};

use data_encoding::HEXLOWER;

use super::dns::{Data, Message, Name, Record};
use crate::address::{Socket, Transport, Way};
use crate::proto::limits::MAX_ADDRESSES;
use crate::{MAX_ROOM_CHARS, PlayerId, plain_text};

const SERVICE: [&[u8]; 3] = [b"_hobnob", b"_udp", b"local"];

/// What any packet of ours contains: most of a LAN's mDNS is passed over without being parsed.
const SERVICE_LABEL: &[u8] = b"\x07_hobnob";

/// How long other mDNS programs may keep an announcement, in seconds.
const TTL: u32 = 10;

/// What one packet can tell us. We send one announcement.
const MAX_ANNOUNCEMENTS: usize = 4;

pub(super) type RoomTag = [u8; 16];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Question {
    /// From a lobby.
    AllRooms,
    Room(RoomTag),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Announcement {
    pub id: PlayerId,
    pub version: u32,
    pub room: RoomTag,
    /// A private room tells neither its name nor its head count.
    pub listing: Option<Listing>,
    pub ways: Vec<Way>,
    pub is_goodbye: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Listing {
    pub name: String,
    pub players: u16,
}

/// A player's question carries its own announcement, so one packet that gets through is enough to meet.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Packet {
    pub question: Option<Question>,
    pub records: Vec<Announcement>,
}

impl Packet {
    pub fn encode(&self) -> Option<Vec<u8>> {
        let subtype = match self.question {
            Some(Question::Room(tag)) => vec![format!("_{}", HEXLOWER.encode(&tag)), "_sub".into()],
            _ => Vec::new(),
        };
        let texts = Vec::from_iter(self.records.iter().map(|it| ([it.id.to_string()], it.pairs())));
        let records = self.records.iter().zip(&texts).flat_map(|(announcement, (id, pairs))| {
            let ttl = if announcement.is_goodbye { 0 } else { TTL };
            let pairs = pairs.iter().map(String::as_bytes).collect();
            [
                Record { name: name(&[]), ttl, data: Data::Ptr(name(id)) },
                Record { name: name(id), ttl, data: Data::Txt(pairs) },
            ]
        });
        let questions = Vec::from_iter(self.question.map(|_| name(&subtype)));
        Message { is_response: questions.is_empty(), questions, records: records.collect() }
            .encode()
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        if !bytes.windows(SERVICE_LABEL.len()).any(|window| window == SERVICE_LABEL) {
            return None;
        }
        let message = Message::decode(bytes)?;
        let mut questions =
            message.questions.iter().filter(|it| !message.is_response && is_ours(it));
        let question = questions.find_map(|name| match name.first()?.strip_prefix(b"_")? {
            b"hobnob" => Some(Question::AllRooms),
            tag => room_tag(tag).map(Question::Room),
        });
        let records = message.records.iter().filter_map(|record| match &record.data {
            Data::Txt(pairs) if is_ours(&record.name) => Announcement::read(pairs, record.ttl == 0),
            _ => None,
        });
        Some(Self { question, records: records.take(MAX_ANNOUNCEMENTS).collect() })
    }
}

impl Announcement {
    /// Puts first the address that the packet came from, at the ports that the announcement names. A
    /// sender with many addresses may not have listed the one that leads to it from here.
    pub fn add_source(&mut self, source: IpAddr) {
        if self.ways.iter().any(|way| way.socket.at.ip() == source) {
            return;
        }
        let at_source = |transport| {
            let listed = self.ways.iter().find(|way| way.socket.transport == transport)?.socket;
            let socket = Socket { at: SocketAddr::new(source, listed.at.port()), transport };
            socket.is_dialable().then_some(Way::direct(socket))
        };
        let ways = [Transport::Quic, Transport::Tcp].map(at_source);
        self.ways.splice(..0, ways.into_iter().flatten());
    }

    fn pairs(&self) -> Vec<String> {
        let mut pairs = vec![
            format!("v={}", self.version),
            format!("id={}", self.id),
            format!("room={}", HEXLOWER.encode(&self.room)),
        ];
        if let Some(Listing { name, players }) = &self.listing {
            pairs.extend([format!("name={name}"), format!("players={players}")]);
        }
        let ways = self.ways.iter().take(MAX_ADDRESSES).enumerate();
        pairs.extend(ways.map(|(number, way)| format!("a{number}={}", way.multiaddr())));
        pairs
    }

    /// Keys from a later version are skipped.
    fn read(txt: &[&[u8]], is_goodbye: bool) -> Option<Self> {
        let value = |key: &str| {
            let mut pairs =
                txt.iter().filter_map(|pair| str::from_utf8(pair).ok()?.split_once('='));
            pairs.find_map(|(found, value)| (found == key).then_some(value))
        };
        let listing = || {
            let name = plain_text(value("name")?, MAX_ROOM_CHARS);
            Some(Listing { name, players: value("players")?.parse().ok()? })
        };
        let way = |number| Way::parse(&value(&format!("a{number}"))?.parse().ok()?);
        Some(Self {
            id: value("id")?.parse().ok()?,
            version: value("v")?.parse().ok()?,
            room: room_tag(value("room")?.as_bytes())?,
            listing: listing(),
            ways: (0..MAX_ADDRESSES).filter_map(way).filter(|way| way.relay.is_none()).collect(),
            is_goodbye,
        })
    }
}

fn name(prefix: &[String]) -> Name<'_> {
    prefix.iter().map(String::as_bytes).chain(SERVICE).collect()
}

fn is_ours(name: &Name) -> bool {
    let is_same = |(label, ours): (&&[u8], &[u8])| label.eq_ignore_ascii_case(ours);
    name.last_chunk::<{ SERVICE.len() }>().is_some_and(|end| end.iter().zip(SERVICE).all(is_same))
}

fn room_tag(hex: &[u8]) -> Option<RoomTag> {
    HEXLOWER.decode(hex).ok()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::Identity;

    const GOLDEN: &[u8] = b"\0\0\0\0\0\x01\0\x02\0\0\0\0\
        \x21_abababababababababababababababab\x04_sub\x07_hobnob\x04_udp\x05local\0\0\x0c\0\x01\
        \xc0\x33\0\x0c\0\x01\0\0\0\x0a\0\x37\
        \x3412D3KooWK99VoVxNE7XzyBwXEzW7xhK7Gpv85r9F3V3fyKSUKPH5\xc0\x33\
        \xc0\x57\0\x10\0\x01\0\0\0\x0a\0\x95\
        \x03v=1\x37id=12D3KooWK99VoVxNE7XzyBwXEzW7xhK7Gpv85r9F3V3fyKSUKPH5\
        \x25room=abababababababababababababababab\x08name=den\x09players=3\
        \x1fa0=/ip4/192.0.2.1/udp/9/quic-v1";

    fn packet() -> Packet {
        let announcement = Announcement {
            id: Identity::from_seed([1; 32]).id(),
            version: 1,
            room: [0xab; 16],
            listing: Some(Listing { name: "den".into(), players: 3 }),
            ways: vec![Way::parse(&"/ip4/192.0.2.1/udp/9/quic-v1".parse().unwrap()).unwrap()],
            is_goodbye: false,
        };
        Packet { question: Some(Question::Room(announcement.room)), records: vec![announcement] }
    }

    #[test]
    fn the_format_is_pinned() {
        let encoded = packet().encode().unwrap();
        assert_eq!(encoded.escape_ascii().to_string(), GOLDEN.escape_ascii().to_string());
        assert_eq!(Packet::decode(GOLDEN), Some(packet()));
    }

    #[test]
    fn the_largest_announcement_fits_one_ethernet_frame() {
        let mut packet = packet();
        let far = "/ip6/2001:db88:8888:8888:8888:8888:8888:8888/udp/65535/quic-v1";
        packet.records[0].ways = vec![Way::parse(&far.parse().unwrap()).unwrap(); MAX_ADDRESSES];
        packet.records[0].listing =
            Some(Listing { name: "🦀".repeat(MAX_ROOM_CHARS), players: 4096 });
        let bytes = packet.encode().unwrap();
        assert!(bytes.len() <= 1232, "{}", bytes.len());
        assert_eq!(Packet::decode(&bytes), Some(packet));
    }

    #[test]
    fn the_address_that_a_packet_came_from_is_tried_first() {
        let mut announcement = packet().records.remove(0);
        for _ in 0..2 {
            announcement.add_source([10, 0, 0, 7].into());
        }
        let ways = Vec::from_iter(announcement.ways.iter().map(|way| way.multiaddr().to_string()));
        assert_eq!(ways, ["/ip4/10.0.0.7/udp/9/quic-v1", "/ip4/192.0.2.1/udp/9/quic-v1"]);
    }

    #[test]
    fn another_programs_packet_is_passed_over() {
        let questions = vec![vec![&b"_p2p"[..], b"_udp", b"local"]];
        let message = Message { questions, ..Message::default() };
        assert_eq!(Packet::decode(&message.encode().unwrap()), None);
    }

    #[test]
    fn a_mangled_packet_is_dropped_or_stays_within_bounds() {
        let mut rng = StdRng::seed_from_u64(3);
        let mut read = 0;
        for _ in 0..5000 {
            let mut bytes = GOLDEN.to_vec();
            for _ in 0..rng.random_range(1..4) {
                let at = rng.random_range(0..bytes.len());
                bytes[at] = rng.random();
            }
            let records = Packet::decode(&bytes).unwrap_or_default().records;
            for listing in records.into_iter().filter_map(|announcement| announcement.listing) {
                assert_eq!(listing.name, plain_text(&listing.name, MAX_ROOM_CHARS));
                read += 1;
            }
        }
        assert!(read > 100);
    }
}
