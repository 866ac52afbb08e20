//! What the window remembers between runs. A file that can't be understood is never overwritten:
//! a damaged one is moved aside, and one from a newer version is left as it is.

mod visit;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hobnob_net::{MAX_NAME_CHARS, MAX_ROOM_CHARS, follow_links, plain_text, read_at_most, tr};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::visit::Visit;

const FILE: &str = "settings.json";
const VERSION: u64 = 1;

/// Room for the longest list of words, and many times what the rest needs.
const MAX_FILE_BYTES: usize = 4 << 20;
const MAX_RECENT_ROOMS: usize = 8;
const MAX_NODES: usize = 16;
const MAX_ADDRESS_CHARS: usize = 400;

/// How many damaged files are kept aside before the next is left where it is.
const MAX_KEPT_ASIDE: u32 = 100;

/// The folder that `HOBNOB_SETTINGS_DIR` names, or else the game's own among the user's settings, if
/// the system has such a place.
pub(crate) fn folder() -> Option<PathBuf> {
    chosen_folder().or_else(|| Some(dirs::config_dir()?.join("hobnob")))
}

pub(crate) fn chosen_folder() -> Option<PathBuf> {
    std::env::var_os("HOBNOB_SETTINGS_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// A player's choices.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The player's name.
    pub name: Option<String>,
    /// The names of public rooms, the latest first.
    pub recent_rooms: Vec<String>,
    /// Addresses of rendezvous nodes.
    pub rendezvous: Vec<String>,
    /// The latest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    visits: Vec<Visit>,
    /// The window's, each under its own key.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub(crate) preferences: Map<String, Value>,
    /// Whatever a later version added, so that saving does not lose it.
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

#[derive(Serialize)]
struct Versioned<'a> {
    version: u64,
    #[serde(flatten)]
    settings: &'a Settings,
}

/// Trouble with the settings file. Its `Display` is meant for the player.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SettingsError {
    /// It could not be understood, and was moved.
    #[error("{}", tr!("the settings file was damaged ({cause}), so it is kept as {path}; starting afresh", cause, path = kept.display()))]
    Damaged {
        /// What is wrong with it.
        cause: String,
        /// Where it is now.
        kept: PathBuf,
    },
    /// It was left as it is.
    #[error("{}", tr!("{path} is from a newer version, so it is neither used nor changed; update to use it", path = .0.display()))]
    Newer(PathBuf),
    /// It can't be read, moved or written.
    #[error("{}", tr!("can't use {path}: {why}; settings won't be remembered until that is put right", path = .0.display(), why = .1))]
    Io(PathBuf, io::Error),
    /// The system names no folder for settings.
    #[error("{}", tr!("there is no home folder, so settings won't be remembered"))]
    NoFolder,
}

/// Why some bytes are no settings.
#[derive(Debug, PartialEq, Eq)]
pub enum Unreadable {
    /// They are malformed, in this way.
    Damaged(String),
    /// They are in a later format.
    Newer,
}

impl Settings {
    /// The saved settings; or the defaults, and why, if there was a file that could not be used.
    pub(crate) fn load_in(folder: Option<&Path>) -> (Self, Option<SettingsError>) {
        match folder.map(|folder| Self::load_from(&folder.join(FILE))) {
            Some(Err(error)) => (Self::default(), Some(error)),
            loaded => (loaded.and_then(Result::ok).unwrap_or_default(), None),
        }
    }

    /// Puts a room first among the recent ones.
    fn remember_room(&mut self, room: &str) {
        self.recent_rooms.retain(|known| known.to_lowercase() != room.to_lowercase());
        self.recent_rooms.insert(0, room.to_owned());
        self.recent_rooms.truncate(MAX_RECENT_ROOMS);
    }

    /// Puts a room first among the recent ones, with what leads back to it.
    pub(crate) fn remember_visit(&mut self, mut visit: Visit) {
        if !visit.is_private() {
            self.remember_room(&visit.room);
        }
        if let Some(at) = self.visits.iter().position(|known| known.is_same_room(&visit)) {
            visit.fill_from(self.visits.remove(at));
        }
        self.visits.insert(0, visit);
        self.visits.truncate(MAX_RECENT_ROOMS);
    }

    /// Forgets the way back to a private room, and with it the secret.
    #[cfg(feature = "gui")]
    pub(crate) fn forget_visit(&mut self, visit: &Visit) {
        self.visits.retain(|known| !known.is_same_room(visit));
    }

    /// The latest first, and then the recent rooms of which only the name is known.
    pub fn visits(&self) -> Vec<Visit> {
        let named = self.recent_rooms.iter().map(|room| Visit::to(room));
        let named = named.filter(|room| !self.visits.iter().any(|known| known.is_same_room(room)));
        self.visits.iter().cloned().chain(named).take(MAX_RECENT_ROOMS).collect()
    }

    /// Reads a file's bytes, in UTF-8 or in UTF-16 with its byte order mark.
    ///
    /// # Errors
    /// If they are not settings of this version.
    pub fn parse(bytes: &[u8]) -> Result<Self, Unreadable> {
        let damaged = |cause: &str| Unreadable::Damaged(plain_text(cause, MAX_ADDRESS_CHARS));
        if bytes.len() > MAX_FILE_BYTES {
            return Err(damaged("it is too large"));
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if is_malformed {
            return Err(damaged("it is not UTF-8 text"));
        }
        let mut fields: Map<String, Value> =
            serde_json::from_str(&text).map_err(|e| damaged(&e.to_string()))?;
        match fields.remove("version").as_ref().and_then(Value::as_u64) {
            Some(VERSION) => {}
            Some(later) if later > VERSION => return Err(Unreadable::Newer),
            _ => return Err(damaged("its version is missing, or is no whole number")),
        }
        Self::deserialize(fields).map(Self::bounded).map_err(|e| damaged(&e.to_string()))
    }

    fn bounded(self) -> Self {
        let plain = |texts: Vec<String>, count, chars| {
            let texts = texts.into_iter().map(|text| plain_text(&text, chars));
            texts.filter(|text| !text.is_empty()).take(count).collect::<Vec<_>>()
        };
        let visits = self.visits.into_iter().map(|mut visit| {
            visit.room = plain_text(&visit.room, MAX_ROOM_CHARS);
            visit.rendezvous = plain(visit.rendezvous, MAX_NODES, MAX_ADDRESS_CHARS);
            visit
        });
        Self {
            name: plain(self.name.into_iter().collect(), 1, MAX_NAME_CHARS).pop(),
            recent_rooms: plain(self.recent_rooms, MAX_RECENT_ROOMS, MAX_ROOM_CHARS),
            rendezvous: plain(self.rendezvous, MAX_NODES, MAX_ADDRESS_CHARS),
            visits: visits.filter(|visit| !visit.room.is_empty()).take(MAX_RECENT_ROOMS).collect(),
            preferences: self.preferences,
            unknown: self.unknown,
        }
    }

    /// Leaves out the oldest visits if the file would be too large to load.
    fn encode(&self) -> String {
        let mut settings = self.clone().bounded();
        loop {
            let versioned = Versioned { version: VERSION, settings: &settings };
            let text =
                serde_json::to_string_pretty(&versioned).expect("its keys are all text") + "\n";
            if text.len() <= MAX_FILE_BYTES || settings.visits.pop().is_none() {
                return text;
            }
        }
    }

    fn load_from(path: &Path) -> Result<Self, SettingsError> {
        let io_error = |error| SettingsError::Io(path.to_owned(), error);
        let bytes = match read_at_most(path, MAX_FILE_BYTES as u64 + 1) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            read => read.map_err(io_error)?,
        };
        Self::parse(&bytes).map_err(|fault| match fault {
            Unreadable::Newer => SettingsError::Newer(path.to_owned()),
            Unreadable::Damaged(cause) => keep_aside(path)
                .map_or_else(io_error, |kept| SettingsError::Damaged { cause, kept }),
        })
    }

    /// Replaces the file, whole or not at all. It is left alone if it holds something that could not be loaded.
    pub(crate) fn save_in(&self, folder: &Path) -> Result<(), SettingsError> {
        let path = folder.join(FILE);
        Self::load_from(&path)?;
        let write = || {
            let text = self.encode();
            if text.len() > MAX_FILE_BYTES {
                return Err(io::Error::other(tr!(
                    "it would be too large; forget some saved rooms, or export and delete a game"
                )));
            }
            let path = follow_links(&path)?;
            let folder = path.parent().unwrap_or(folder);
            fs::create_dir_all(folder)?;
            // It holds secrets, and a temporary file starts out private to its owner.
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(text.as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(&path)?;
            Ok(())
        };
        write().map_err(|error| SettingsError::Io(path.clone(), error))
    }
}

fn keep_aside(path: &Path) -> io::Result<PathBuf> {
    let path = &follow_links(path)?;
    let mut names =
        (1..=MAX_KEPT_ASIDE).map(|number| path.with_extension(format!("damaged-{number}.json")));
    let kept =
        names.find(|name| !name.exists()).ok_or_else(|| io::Error::other("it is damaged"))?;
    fs::rename(path, &kept)?;
    Ok(kept)
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    const GOLDEN: &str = r#"{
  "version": 1,
  "name": "Zoë",
  "recent_rooms": [
    "Den",
    "attic"
  ],
  "rendezvous": [
    "/dns/node.example/tcp/4001/p2p/ID"
  ]
}
"#;

    fn golden() -> Settings {
        let rendezvous = vec!["/dns/node.example/tcp/4001/p2p/ID".into()];
        let mut settings =
            Settings { name: Some("Zoë".into()), rendezvous, ..Settings::default() };
        ["den", "attic", "Den"].into_iter().for_each(|room| settings.remember_room(room));
        settings
    }

    #[test]
    fn the_format_is_pinned_and_survives_a_restart() {
        let folder = tempfile::tempdir().unwrap();
        let (folder, path) = (folder.path().join("new"), folder.path().join("new").join(FILE));
        assert_eq!(Settings::load_from(&path).unwrap(), Settings::default());
        golden().save_in(&folder).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), GOLDEN);
        assert_eq!(Settings::load_from(&path).unwrap(), golden());
    }

    #[test]
    #[cfg(unix)]
    fn a_symbolic_link_stays_one_through_a_save_and_through_damage() {
        let [folder, elsewhere] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let (link, target) = (folder.path().join(FILE), elsewhere.path().join("hobnob.json"));
        std::os::unix::fs::symlink(&target, &link).unwrap();
        for damage in [None, Some("{")] {
            if let Some(text) = damage {
                fs::write(&target, text).unwrap();
            }
            assert_eq!(Settings::load_in(Some(folder.path())).1.is_some(), damage.is_some());
            golden().save_in(folder.path()).unwrap();
            assert!(link.is_symlink());
            assert_eq!(fs::read_to_string(&target).unwrap(), GOLDEN);
        }
    }

    #[test]
    fn a_file_saved_by_an_editor_on_windows_is_read() {
        let text = format!("\u{FEFF}{}", GOLDEN.replace('\n', "\r\n"));
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(Settings::parse(text.as_bytes()), Ok(golden()));
        assert_eq!(Settings::parse(&utf16), Ok(golden()));
    }

    fn invited(room: &str, invite: &str) -> Visit {
        Visit { invite: Some(invite.into()), ..Visit::to(room) }
    }

    fn hosted(room: &str, secret: &str) -> Visit {
        Visit { secret: Some(secret.into()), ..Visit::to(room) }
    }

    #[test]
    fn a_private_room_is_saved_for_its_owner_alone_and_never_as_a_public_one() {
        let (folder, mut settings) = (tempfile::tempdir().unwrap(), golden());
        let path = folder.path().join(FILE);
        settings.remember_visit(hosted("den", "hush"));
        settings.save_in(folder.path()).unwrap();

        let visits = r#"  ],
  "visits": [
    {
      "room": "den",
      "secret": "hush"
    }
  ]
}"#;
        assert_eq!(fs::read_to_string(&path).unwrap(), GOLDEN.replace("  ]\n}", visits));
        let expected = [hosted("den", "hush"), Visit::to("Den"), Visit::to("attic")];
        assert_eq!(Settings::load_from(&path).unwrap().visits(), expected);
        assert!(!format!("{settings:?}").contains("hush"));
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
    }

    #[test]
    fn a_visit_by_name_alone_keeps_the_ways_in_that_were_known() {
        let mut settings = Settings::default();
        let first = Visit { rendezvous: vec!["node".into()], ..invited("den", "ticket") };
        settings.remember_visit(first.clone());
        settings.remember_visit(Visit::to("attic"));
        settings.remember_visit(Visit::to("den"));
        assert_eq!(settings.visits(), [first, Visit::to("attic")]);
    }

    #[test]
    fn the_oldest_visits_make_way_before_the_file_grows_too_large_to_load() {
        let mut settings = golden();
        for room in 0..MAX_RECENT_ROOMS {
            settings
                .remember_visit(invited(&room.to_string(), &"a".repeat(MAX_FILE_BYTES * 23 / 100)));
        }
        let loaded = Settings::parse(settings.encode().as_bytes()).unwrap();
        assert_eq!(loaded.visits, settings.visits[..4]);
    }

    #[test]
    fn each_damaged_file_is_kept_aside_and_reported() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(FILE);
        let contents = [&GOLDEN[..20], "", r#"{"version": 1, "name": 7}"#];
        let kept = contents.map(|content| {
            fs::write(&path, content).unwrap();
            match Settings::load_from(&path) {
                Err(SettingsError::Damaged { kept, .. }) => kept,
                other => panic!("{other:?}"),
            }
        });
        golden().save_in(folder.path()).unwrap();
        assert_eq!(kept.map(|kept| fs::read_to_string(kept).unwrap()), contents);
    }

    #[test]
    fn what_a_later_version_wrote_is_not_lost() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(FILE);
        fs::write(&path, r#"{"version": 2}"#).unwrap();
        assert!(matches!(golden().save_in(folder.path()), Err(SettingsError::Newer(_))));
        assert_eq!(fs::read_to_string(&path).unwrap(), r#"{"version": 2}"#);
        let with_more = Settings::parse(br#"{"version": 1, "volume": 3}"#).unwrap();
        assert!(with_more.encode().contains(r#""volume": 3"#));
    }

    #[test]
    fn a_mangled_file_is_refused_or_saves_back_the_same() {
        let mut rng = StdRng::seed_from_u64(4);
        let mut accepted = 0;
        for _ in 0..3000 {
            let mut bytes = GOLDEN.as_bytes().to_vec();
            let at = rng.random_range(0..bytes.len());
            bytes[at] = rng.random();
            if let Ok(settings) = Settings::parse(&bytes) {
                assert_eq!(Settings::parse(settings.encode().as_bytes()), Ok(settings));
                accepted += 1;
            }
        }
        assert!(accepted > 100);
    }
}
