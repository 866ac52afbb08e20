//! Addresses as people give them: quoted, wrapped, in a sentence, or with a part missing.

use multiaddr::Multiaddr;

use super::JoinError;
use crate::find::address::{Socket, Way, host_and_port, is_relayed, may_be_given, split_id};
use crate::{PlayerId, plain_text};

/// How much of a bad address an error repeats.
const MAX_QUOTED_CHARS: usize = 200;

/// How much of a paste is searched: all that a node prints, several times over.
const MAX_PASTE_CHARS: usize = 8192;

/// How many addresses of one paste are read.
const MAX_ADDRESSES: usize = 32;

/// How many pieces one address may have been broken into.
const MAX_PIECES: usize = 8;

const FIRST_PARTS: [&str; 5] = ["ip4/", "ip6/", "dns/", "dns4/", "dns6/"];

/// Reads every address of a player or a node in the text. There is at least one.
pub(super) fn contacts(text: &str) -> Result<Vec<(PlayerId, Multiaddr)>, JoinError> {
    let text: String = text.chars().take(MAX_PASTE_CHARS).collect();
    let is_start = |&at: &usize| FIRST_PARTS.iter().any(|part| text[at..].starts_with(part));
    let starts = text.char_indices().map(|(at, _)| at).filter(is_start).take(MAX_ADDRESSES);
    let readings: Vec<Vec<Multiaddr>> = starts.map(|at| readings(&text[at..])).collect();
    let contact = |address| split_id(address).filter(|(_, rest)| may_be_given(rest));
    let found: Vec<_> =
        readings.iter().filter_map(|readings| readings.iter().rev().find_map(contact)).collect();
    if !found.is_empty() {
        return Ok(found);
    }
    let problem = if readings.iter().flatten().any(may_be_given) {
        "it must end in /p2p/ID; copy it whole from where it was printed"
    } else if is_host_and_port(&text) {
        "a host and port are not enough: the ID of the player or node is missing; copy the whole \
         address, which looks like /ip4/192.0.2.1/udp/4001/quic-v1/p2p/ID"
    } else {
        "it should look like /ip4/192.0.2.1/udp/4001/quic-v1/p2p/ID or \
         /dns/example.org/tcp/4001/p2p/ID; copy it whole from where it was printed"
    };
    Err(bad(&text, problem))
}

/// Reads an address to listen on.
pub(super) fn listen(text: &str) -> Result<Socket, JoinError> {
    let way = alone(text).as_ref().and_then(Way::parse).filter(|way| way.relay.is_none());
    let problem = if is_host_and_port(text) {
        "the transport is missing; one to listen on looks like /ip4/0.0.0.0/udp/4001/quic-v1 or \
         /ip6/::/tcp/4001"
    } else {
        "one to listen on looks like /ip4/0.0.0.0/udp/4001/quic-v1 or /ip6/::/tcp/4001"
    };
    way.map(|way| way.socket).ok_or_else(|| bad(text, problem))
}

pub(super) fn dht_node(text: &str) -> Result<(String, u16), JoinError> {
    let problem = "a node of the DHT looks like 192.0.2.1:6881 or example.org:6881";
    host_and_port(text).ok_or_else(|| bad(text, problem))
}

/// Reads the address at which the world reaches the node `me`, with or without its ID.
pub(super) fn external(text: &str, me: PlayerId) -> Result<Multiaddr, JoinError> {
    let problem = if is_host_and_port(text) {
        "the transport is missing; a public one looks like /ip4/192.0.2.1/udp/4001/quic-v1 or \
         /dns/example.org/tcp/4001"
    } else {
        "a public one looks like /ip4/192.0.2.1/udp/4001/quic-v1 or /dns/example.org/tcp/4001"
    };
    let address = alone(text).ok_or_else(|| bad(text, problem))?;
    let address = match split_id(&address) {
        Some((id, _)) if id != me => {
            return Err(bad(text, "it names another ID; leave /p2p/ID out"));
        }
        Some((_, address)) => address,
        None => address,
    };
    if !may_be_given(&address) || is_relayed(&address) {
        return Err(bad(text, problem));
    }
    Ok(address)
}

/// The multiaddrs that the text may begin with, the shortest first. A break may be the end of the
/// address or a wrapped line, and only an ID that reads whole tells which.
fn readings(text: &str) -> Vec<Multiaddr> {
    let is_break = |c: char| !c.is_ascii_alphanumeric() && !"/.:-_".contains(c);
    let mut joined = String::new();
    let pieces = text.split(is_break).filter(|piece| !piece.is_empty()).take(MAX_PIECES);
    pieces
        .filter_map(|piece| {
            joined.push_str(piece);
            alone(&joined)
        })
        .collect()
}

/// Reads a multiaddr with nothing round it but spaces, quotes and punctuation.
fn alone(text: &str) -> Option<Multiaddr> {
    format!("/{}", unquoted(text)).parse().ok()
}

fn unquoted(text: &str) -> &str {
    text.trim_matches(|c: char| !c.is_ascii_alphanumeric())
}

fn is_host_and_port(text: &str) -> bool {
    let (host, port) = unquoted(text).rsplit_once(':').unwrap_or_default();
    port.parse::<u16>().is_ok() && !host.contains(char::is_whitespace)
}

fn bad(text: &str, problem: &'static str) -> JoinError {
    // An invite holds the room's secret, and errors get logged and shown to others.
    let (text, problem) = match text.to_ascii_lowercase().contains("hobnob1") && !text.contains('/')
    {
        true => ("hobnob1…", "it is an invite; give it as one, and not as an address"),
        false => (text, problem),
    };
    JoinError::BadAddress { address: plain_text(text, MAX_QUOTED_CHARS), problem }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Identity;

    const HOST: &str = "/dns/node.example/udp/4001/quic-v1";

    fn id(seed: u8) -> PlayerId {
        Identity::from_seed([seed; 32]).id()
    }

    #[test]
    fn an_address_survives_what_chat_programs_and_shells_do_to_it() {
        let whole = format!("{HOST}/p2p/{}", id(1));
        let mut pastes = vec![
            format!(" {whole}.\r\n"),
            format!("“{whole}”,"),
            format!("<{whole}/>"),
            format!("\u{FEFF}**{whole}**"),
            format!("run `hobnob play --rendezvous '{whole}'` and say hello"),
            format!("C:/Program Files/Git{whole}"),
            whole[1..].to_owned(),
        ];
        for (start, end) in (0..whole.len()).map(|at| whole.split_at(at)).skip("/dns/".len()) {
            pastes.extend([format!("> {start}\r\n> {end}"), format!("{start}\u{200B}{end}")]);
        }
        for paste in pastes {
            assert_eq!(contacts(&paste).unwrap(), [(id(1), HOST.parse().unwrap())], "{paste}");
        }
    }

    #[test]
    fn several_addresses_are_all_read_and_a_circuit_is_read_whole() {
        let circuit = format!("{HOST}/p2p/{}/p2p-circuit", id(1));
        let paste = format!("{HOST}/p2p/{0}\n{HOST}/p2p/{0}\n/p2p-circuit/p2p/{1}", id(1), id(2));
        let expected = [(id(1), HOST.parse().unwrap()), (id(2), circuit.parse().unwrap())];
        assert_eq!(contacts(&paste).unwrap(), expected);
    }

    #[test]
    fn what_is_missing_is_named_and_an_invite_is_not_repeated() {
        for (paste, words) in [
            ("node.example:4001", "ID of the player or node is missing"),
            ("\"[2001:db8::1]:4001\"", "ID of the player or node is missing"),
            ("/ip4/192.0.2.1/tcp/4001.", "must end in /p2p/ID"),
            (&format!("/ip4/0.0.0.0/tcp/4001/p2p/{}", id(1)), "should look like"),
            (&"ip4/é".repeat(100_000), "should look like"),
            ("hobnob1secret", "\"hobnob1…\": it is an invite"),
        ] {
            let error = contacts(paste).unwrap_err().to_string();
            assert!(error.contains(words), "{error}");
        }
    }

    #[test]
    fn addresses_to_listen_on_and_public_ones_may_be_quoted_too() {
        assert_eq!(listen("'/ip6/::/tcp/4001'.").unwrap().at, "[::]:4001".parse().unwrap());
        assert_eq!(external(&format!("\"{HOST}\""), id(1)).unwrap(), HOST.parse().unwrap());
        assert!(listen("0.0.0.0:4001").unwrap_err().to_string().contains("transport is missing"));
        assert!(listen("/ip4/0.0.0.0/tcp/40 01").is_err());
    }
}
