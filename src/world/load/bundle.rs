//! A world's files as one run of bytes, for another player. It holds no paths: an index says which file each name
//! means, so nothing in it can reach a disk.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::read::DeflateDecoder;
use serde::{Deserialize, Serialize};

use super::tree::Classes;
use crate::world::limits::{BUNDLE_INDEX_BYTES, FILE_BYTES};

/// The format and its version.
pub const HEADER: &[u8] = b"hobnob world 1\n";

/// A world, ready to be sent.
pub struct Bundle {
    pub bytes: Arc<[u8]>,
    /// Where its files are on this machine, and how large what is sent of each is. Empty if it came from another player.
    pub files: Vec<(PathBuf, usize)>,
}

/// One line of JSON, between the header and the files.
#[derive(Default, Serialize, Deserialize)]
pub struct Index {
    /// The first map first.
    pub files: Vec<Entry>,
    /// Defaults from a Tiled project, for documents that do not have them written in.
    pub classes: Classes,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// Only to be shown.
    pub name: String,
    pub bytes: Range<usize>,
    pub deflated: bool,
    /// For each name that it mentions, that file's place in the index.
    pub mentions: BTreeMap<String, usize>,
}

pub struct Contents<'a> {
    pub index: Index,
    data: &'a [u8],
}

impl<'a> Contents<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, String> {
        let rest = bytes.strip_prefix(HEADER).ok_or("it is damaged, or from a newer version")?;
        let end = rest.iter().take(BUNDLE_INDEX_BYTES).position(|&byte| byte == b'\n');
        let index = end.and_then(|end| Some((serde_json::from_slice(&rest[..end]).ok()?, end)));
        let (index, end) = index.ok_or("its list of files is damaged")?;
        Ok(Self { index, data: &rest[end + 1..] })
    }

    /// What the loader knows a file by: its place, and then its name.
    pub fn path(&self, place: usize) -> PathBuf {
        let name = self.index.files.get(place).map_or("", |entry| &entry.name);
        format!("{place}/{}", super::node::caption(name)).into()
    }

    fn entry(&self, path: &Path) -> Option<&Entry> {
        self.index.files.get(path.iter().next()?.to_str()?.parse::<usize>().ok()?)
    }

    pub fn follow(&self, by: &Path, name: &str) -> PathBuf {
        match self.entry(by).and_then(|entry| entry.mentions.get(name)) {
            Some(&place) => self.path(place),
            None => format!("unsent/{name}").into(),
        }
    }

    /// Unpacks at most one byte past the limit of a file.
    pub fn file(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        let entry = self.entry(path).ok_or(std::io::ErrorKind::NotFound)?;
        let stored = self.data.get(entry.bytes.clone()).ok_or(std::io::ErrorKind::UnexpectedEof)?;
        let mut bytes = Vec::new();
        match entry.deflated {
            true => DeflateDecoder::new(stored).take(FILE_BYTES + 1).read_to_end(&mut bytes),
            false => stored.take(FILE_BYTES + 1).read_to_end(&mut bytes),
        }?;
        Ok(bytes)
    }
}
