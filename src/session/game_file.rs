//! A game in a file of the author's own, which is offered afresh whenever it is saved.

use std::path::{Path, PathBuf};

use super::opening::{Opening, Purpose};
use crate::games::script::listing::GameKey;
use crate::games::script::{Engine, Script};

#[derive(Clone)]
pub struct GameFile {
    path: PathBuf,
    key: GameKey,
    /// What was last acted on, and what was last read. An editor may write in parts, so a text counts once it is read twice.
    taken: Option<Result<Script, String>>,
    seen: Result<Script, String>,
}

impl GameFile {
    /// The error is for the user.
    pub fn open(path: &Path) -> Result<Self, String> {
        let seen = Script::read(path);
        Self::check(path, seen.clone())?;
        Ok(Self { path: path.into(), key: GameKey(rand::random()), taken: None, seen })
    }

    pub fn key(&self) -> GameKey {
        self.key
    }

    fn check(path: &Path, read: Result<Script, String>) -> Result<Script, String> {
        let script = read?;
        Engine::load(script.clone())
            .map_err(|mistake| format!("{}: {mistake}", Script::file_of(path).display()))?;
        Ok(script)
    }

    /// A new version, or why there is none.
    pub(super) fn look(&mut self) -> Option<Result<Opening, String>> {
        let read = Script::read(&self.path);
        let is_steady = std::mem::replace(&mut self.seen, read.clone()) == read;
        if !is_steady || self.taken.as_ref() == Some(&read) {
            return None;
        }
        let purpose = match self.taken.replace(read.clone()) {
            None => Purpose::OfferAndPlay(None),
            Some(_) => Purpose::Offer,
        };
        Some(Self::check(&self.path, read).map(|script| Opening { key: self.key, script, purpose }))
    }
}
