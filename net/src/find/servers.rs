//! The public servers through which players who have only a code find each other. None is ours.

use super::address::host_and_port;
use crate::{JoinError, plain_text};

/// Relays come and go, so a room takes a few of these, and the next in line for each that is down.
const PUBLIC_RELAYS: [&str; 10] = [
    "wss://cdn.satellite.earth",
    "wss://nos.lol",
    "wss://nostr.rblb.it",
    "wss://nostr.robosats.org",
    "wss://nostr.stakey.net",
    "wss://relay.degmods.com",
    "wss://relay.layer.systems",
    "wss://relay.nostr.dev.br",
    "wss://relay.nostrmap.net",
    "wss://relay.routstr.com",
];
const PUBLIC_RELAYS_AT_ONCE: usize = 4;

/// Two are needed to tell a strict router from an ordinary one.
const PUBLIC_STUN: [&str; 2] = ["stun.l.google.com:19302", "stun.cloudflare.com:3478"];

/// Of each kind.
const MAX_SERVERS: usize = 8;
const MAX_ADDRESS_CHARS: usize = 200;

/// Those that were named in place of the public ones.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Servers {
    nostr: Vec<String>,
    stun: Vec<String>,
}

impl Servers {
    pub fn add_nostr(&mut self, url: &str) {
        add(&mut self.nostr, url);
    }

    pub fn add_stun(&mut self, address: &str) {
        add(&mut self.stun, address);
    }

    pub fn extend(&mut self, other: &Self) {
        other.nostr.iter().for_each(|url| self.add_nostr(url));
        other.stun.iter().for_each(|address| self.add_stun(address));
    }

    /// Each with the name of its option in a link.
    pub fn named(&self) -> impl Iterator<Item = (&str, &str)> {
        let nostr = self.nostr.iter().map(|url| ("nostr", url.as_str()));
        nostr.chain(self.stun.iter().map(|address| ("stun", address.as_str())))
    }

    pub fn names_a_relay(&self) -> bool {
        !self.nostr.is_empty()
    }

    /// The relays, and how many of them to use at once.
    pub fn relays(&self) -> (Vec<&str>, usize) {
        match self.nostr.len() {
            0 => (PUBLIC_RELAYS.to_vec(), PUBLIC_RELAYS_AT_ONCE),
            count => (self.nostr.iter().map(String::as_str).collect(), count),
        }
    }

    pub fn stun(&self) -> Vec<&str> {
        match self.stun.len() {
            0 => PUBLIC_STUN.to_vec(),
            _ => self.stun.iter().map(String::as_str).collect(),
        }
    }

    pub fn check(&self) -> Result<(), JoinError> {
        let refuse = |address: &String, problem| {
            Err(JoinError::BadAddress { address: plain_text(address, MAX_ADDRESS_CHARS), problem })
        };
        let is_stun = |it: &str| it.len() <= MAX_ADDRESS_CHARS && host_and_port(it).is_some();
        if let Some(url) = self.nostr.iter().find(|url| !is_relay(url)) {
            refuse(url, "a Nostr relay looks like wss://example.org or ws://192.0.2.1:7777")
        } else if let Some(address) = self.stun.iter().find(|address| !is_stun(address)) {
            refuse(address, "a STUN server looks like 192.0.2.1:3478 or example.org:3478")
        } else if let Some(spare) = self.nostr.get(MAX_SERVERS).or(self.stun.get(MAX_SERVERS)) {
            refuse(spare, "eight relays and eight STUN servers are the most that a room uses")
        } else {
            Ok(())
        }
    }
}

fn add(list: &mut Vec<String>, address: &str) {
    let address = address.trim();
    if !list.iter().any(|known| known == address) {
        list.push(address.to_owned());
    }
}

fn is_relay(url: &str) -> bool {
    let Some(rest) = url.strip_prefix("wss://").or(url.strip_prefix("ws://")) else { return false };
    let host = rest.split(['/', '?']).next().unwrap_or_default();
    url.len() <= MAX_ADDRESS_CHARS
        && url.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'#')
        && host_and_port(host).or_else(|| host_and_port(&format!("{host}:443"))).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relay_is_a_websocket_url_and_nothing_else() {
        for url in
            PUBLIC_RELAYS.into_iter().chain(["ws://192.0.2.1:7777", "wss://[2001:db8::1]/a?b"])
        {
            assert!(is_relay(url), "{url}");
        }
        for url in
            ["example.org", "https://example.org", "wss://", "ws://a b", "ws://a@b", "ws://a:0"]
        {
            assert!(!is_relay(url), "{url}");
        }
    }
}
