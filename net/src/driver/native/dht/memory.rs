//! What one run in the DHT leaves for the next: nodes to enter by, and marks by which to know our own
//! old listings. The file holds no address of ours, since it would tell where this machine has been.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

use crate::room::files::{read_at_most, write_whole};

/// The format and its version. Each later line is `node` and an address, or `mark` and a number.
const HEADER: &str = "hobnob-dht 1";

/// In each IP version. Half of them may well have gone by the next run.
pub(super) const MAX_NODES: usize = 16;
/// A strict router shows each node that lists us another port.
const MAX_LISTINGS: usize = 128;
const MAX_FILE_BYTES: u64 = 16 * 1024;

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Memory {
    path: Option<PathBuf>,
    pub nodes: Vec<SocketAddr>,
    /// The latest last.
    marks: Vec<u16>,
}

impl Memory {
    /// Routers that the user gave may lead to another DHT than the public one, so they get a file of their own.
    pub fn load(folder: Option<&Path>, given_routers: &[String]) -> Self {
        let name = match given_routers {
            [] => "public".into(),
            given => HEXLOWER.encode(&Sha256::digest(given.join(" "))[..8]),
        };
        let path = folder.map(|folder| folder.join(name).with_extension("nodes"));
        let bytes = path.as_deref().and_then(|path| read_at_most(path, MAX_FILE_BYTES).ok());
        let text = String::from_utf8(bytes.unwrap_or_default()).unwrap_or_default();
        let mut memory = Self { path, ..Self::default() };
        let mut lines = text.lines();
        if lines.next() == Some(HEADER) {
            for (kind, value) in lines.filter_map(|line| line.trim().split_once(' ')) {
                match kind {
                    "node" => memory.nodes.extend(value.parse::<SocketAddr>()),
                    "mark" => memory.marks.extend(value.parse::<u16>()),
                    _ => {}
                }
            }
        }
        memory.nodes.truncate(2 * MAX_NODES);
        memory
    }

    pub fn add_listings(&mut self, listings: impl IntoIterator<Item = SocketAddr>) {
        for at in listings {
            if !self.was_ours(at) {
                self.marks.push(mark(at));
            }
        }
        self.marks.drain(..self.marks.len().saturating_sub(MAX_LISTINGS));
    }

    /// It takes at most one stranger's listing in 500 for ours.
    pub fn was_ours(&self, listing: SocketAddr) -> bool {
        self.marks.contains(&mark(listing))
    }

    pub fn save(&self) {
        let Some(path) = &self.path else { return };
        let nodes = self.nodes.iter().map(|at| format!("node {at}\n"));
        let marks = self.marks.iter().map(|mark| format!("mark {mark}\n"));
        let lines = String::from_iter(nodes.chain(marks));
        if let Err(error) = write_whole(path, format!("{HEADER}\n{lines}").as_bytes(), false) {
            tracing::debug!(%error, "can't keep the DHT's nodes for the next run");
        }
    }
}

/// So short that billions of other addresses and ports have the same.
fn mark(listing: SocketAddr) -> u16 {
    let digest = Sha256::digest(listing.to_string());
    u16::from_be_bytes([digest[0], digest[1]])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_format_is_pinned_and_each_set_of_routers_has_its_own_nodes() {
        let folder = tempfile::tempdir().unwrap();
        let load = |routers: &[String]| Memory::load(Some(folder.path()), routers);
        let mut memory = load(&[]);
        memory.nodes = vec!["192.0.2.1:6881".parse().unwrap()];
        memory.add_listings(["[2001:db8::1]:4001".parse().unwrap()]);
        memory.save();
        assert_eq!(
            std::fs::read_to_string(folder.path().join("public.nodes")).unwrap(),
            "hobnob-dht 1\nnode 192.0.2.1:6881\nmark 50216\n"
        );
        assert_eq!(load(&[]), memory);
        assert_eq!(load(&["192.0.2.9:6881".into()]).nodes, []);
    }

    #[test]
    fn an_address_of_ours_in_an_older_file_is_not_written_again() {
        let folder = tempfile::tempdir().unwrap();
        let (path, nodes) =
            (folder.path().join("public.nodes"), "hobnob-dht 1\nnode 192.0.2.1:6881\n");
        std::fs::write(&path, format!("{nodes}self 203.0.113.1:4001\n")).unwrap();
        Memory::load(Some(folder.path()), &[]).save();
        assert_eq!(std::fs::read_to_string(path).unwrap(), nodes);
    }
}
