//! The two queries that we make, and their answers: BEP 5, with BEP 32's IPv6 and BEP 42's `ip`.

use std::net::{IpAddr, SocketAddr};

use bendy::decoding::{Decoder, DictDecoder, Object};
use bendy::encoding::{AsString, Encoder};

/// A node's ID, or the key under which peers are listed.
pub(super) type Id = [u8; ID_BYTES];
pub(super) const ID_BYTES: usize = 20;

/// Random, so that only the node that was asked can answer.
pub(super) type Transaction = [u8; 4];

/// An answer is a dictionary that holds a dictionary that holds a list.
const MAX_DEPTH: usize = 4;

/// Nodes use 4 to 20 bytes.
const MAX_TOKEN_BYTES: usize = 64;

pub(super) enum Query<'a> {
    GetPeers,
    /// With no port, the node lists the one from which this comes.
    Announce {
        token: &'a [u8],
        port: Option<u16>,
    },
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Answer {
    pub id: Option<Id>,
    /// Where our query came from.
    pub seen_as: Option<SocketAddr>,
    /// What lets us announce.
    pub token: Option<Vec<u8>>,
    pub nodes: Vec<(Id, SocketAddr)>,
    pub peers: Vec<SocketAddr>,
}

impl Query<'_> {
    pub fn encode(&self, transaction: Transaction, me: &Id, key: &Id) -> Vec<u8> {
        let (name, announcement) = match *self {
            Self::GetPeers => ("get_peers", None),
            Self::Announce { token, port } => ("announce_peer", Some((token, port))),
        };
        let mut encoder = Encoder::new();
        let emitted = encoder.emit_and_sort_dict(|message| {
            message.emit_pair_with(b"a", |value| {
                value.emit_unsorted_dict(|arguments| {
                    arguments.emit_pair(b"id", AsString(me))?;
                    arguments.emit_pair(b"info_hash", AsString(key))?;
                    let Some((token, port)) = announcement else { return Ok(()) };
                    arguments.emit_pair(b"token", AsString(token))?;
                    arguments.emit_pair(b"implied_port", u8::from(port.is_none()))?;
                    // Some nodes refuse a query without a port, even when they don't use it.
                    arguments.emit_pair(b"port", port.unwrap_or(1))
                })
            })?;
            message.emit_pair(b"q", name)?;
            message.emit_pair(b"ro", 1)?;
            message.emit_pair(b"t", AsString(transaction))?;
            message.emit_pair(b"y", "q")
        });
        emitted.and_then(|()| encoder.get_output()).expect("no key is repeated")
    }
}

impl Answer {
    /// `None` if it is malformed. A query or an error gives an answer with no `id`.
    pub fn decode(packet: &[u8]) -> Option<(Option<Transaction>, Self)> {
        let mut decoder = Decoder::new(packet).with_max_depth(MAX_DEPTH);
        let mut message = decoder.next_object().ok()??.try_into_dictionary().ok()?;
        let (mut transaction, mut answer) = (None, Self::default());
        while let Some(pair) = message.next_pair().ok()? {
            match pair {
                (b"t", Object::Bytes(bytes)) => transaction = bytes.try_into().ok(),
                (b"ip", Object::Bytes(bytes)) => answer.seen_as = address(bytes),
                (b"r", Object::Dict(body)) => answer.read_body(body)?,
                _ => {}
            }
        }
        Some((transaction, answer))
    }

    fn read_body(&mut self, mut body: DictDecoder<'_, '_>) -> Option<()> {
        while let Some(pair) = body.next_pair().ok()? {
            match pair {
                (b"id", Object::Bytes(id)) => self.id = Some(id.try_into().ok()?),
                (b"nodes", Object::Bytes(list)) => self.nodes.extend(nodes(list, ID_BYTES + 6)),
                (b"nodes6", Object::Bytes(list)) => self.nodes.extend(nodes(list, ID_BYTES + 18)),
                (b"token", Object::Bytes(token)) if token.len() <= MAX_TOKEN_BYTES => {
                    self.token = Some(token.to_vec());
                }
                (b"values", Object::List(mut peers)) => {
                    while let Some(peer) = peers.next_object().ok()? {
                        self.peers.extend(address(peer.try_into_bytes().ok()?));
                    }
                }
                _ => {}
            }
        }
        Some(())
    }
}

fn nodes(list: &[u8], entry_bytes: usize) -> impl Iterator<Item = (Id, SocketAddr)> {
    list.chunks_exact(entry_bytes).filter_map(|entry| {
        let (id, at) = entry.split_first_chunk()?;
        Some((*id, address(at)?))
    })
}

fn address(bytes: &[u8]) -> Option<SocketAddr> {
    let (ip, port) = bytes.split_last_chunk()?;
    let v4 = <[u8; 4]>::try_from(ip).map(IpAddr::from);
    let ip = v4.or_else(|_| <[u8; 16]>::try_from(ip).map(IpAddr::from)).ok()?;
    Some(SocketAddr::new(ip.to_canonical(), u16::from_be_bytes(*port)))
}
