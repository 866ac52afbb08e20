//! A game's text, as it is stored and sent: Lua, whose first line gives the version of the format.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hobnob_net::tr;
use sha2::{Digest, Sha256};

use crate::world::SCRIPT_HEADER as HEADER;

/// The longest game that is shipped takes under a third of it.
pub const MAX_BYTES: usize = 48 * 1024;
/// What a game's folder has in it.
pub const FILE: &str = "game.lua";
const VERSION: u32 = 1;

/// Why some bytes are no game.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("{}", tr!("it is longer than the {size} kB that a game may be", size = MAX_BYTES / 1024))]
    TooLong,
    #[error("{}", tr!("it is not UTF-8 text"))]
    NotText,
    #[error("{}", tr!("it is empty"))]
    Empty,
    #[error("{}", tr!("it was made with a newer hobnob; update yours"))]
    Newer,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Script(Arc<str>);

impl Script {
    /// Takes UTF-8, or UTF-16 with its byte order mark. With no first line for the version, it is of the first.
    pub fn parse(bytes: &[u8]) -> Result<Self, Unreadable> {
        if bytes.len() > 4 * MAX_BYTES {
            return Err(Unreadable::TooLong);
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        // Code that is copied from a web page often has no-break spaces, which Lua can't read.
        let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
        let version = text
            .lines()
            .next()
            .and_then(|line| line.strip_prefix(HEADER)?.trim().parse::<u32>().ok());
        match () {
            () if is_malformed || text.contains('\0') => Err(Unreadable::NotText),
            () if text.len() > MAX_BYTES => Err(Unreadable::TooLong),
            () if text.trim().is_empty() => Err(Unreadable::Empty),
            () if version > Some(VERSION) => Err(Unreadable::Newer),
            () => Ok(Self(text.into())),
        }
    }

    /// The file that a path means: itself, or the one in that folder.
    pub fn file_of(path: &Path) -> PathBuf {
        if path.is_file() { path.into() } else { path.join(FILE) }
    }

    /// Reads a game's folder, or its one file. The error is for the user.
    pub fn read(path: &Path) -> Result<Self, String> {
        let file = Self::file_of(path);
        let bytes = hobnob_net::read_at_most(&file, 4 * MAX_BYTES as u64 + 1)
            .map_err(|error| error.to_string());
        let script = bytes.and_then(|bytes| Self::parse(&bytes).map_err(|why| why.to_string()));
        script.map_err(|why| tr!("can't read {file}: {why}", file = file.display(), why))
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// Tells it from any other text.
    pub fn digest(&self) -> u64 {
        u64::from_be_bytes(Sha256::digest(self.text()).as_chunks().0[0])
    }
}

/// A text as it is exported, which is with its version.
pub fn with_header(text: &str) -> String {
    if text.starts_with(HEADER) { text.into() } else { format!("{HEADER}{VERSION}\n{text}") }
}

/// The title that a text gives itself, read without running it.
pub fn title_of(text: &str) -> String {
    let title = text.lines().find_map(|line| {
        line.strip_prefix("title")?.trim_start().strip_prefix('=')?.split('"').nth(1)
    });
    let title = hobnob_net::plain_text(title.unwrap_or_default(), 28);
    if title.is_empty() { "A game".into() } else { title }
}
