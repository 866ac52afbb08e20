//! The window's preferences, in the settings file.

use std::path::PathBuf;

use crate::preferences::{Fields, Store, merge};
use crate::settings::{Settings, SettingsError};

pub struct SettingsFile(pub Option<PathBuf>);

impl SettingsFile {
    /// Reads it afresh first, since another window may have saved. What can't be read is left alone.
    pub fn edit(&self, edit: impl FnOnce(&mut Settings)) -> Result<(), SettingsError> {
        let (mut settings, trouble) = Settings::load_in(self.0.as_deref());
        edit(&mut settings);
        match trouble {
            Some(trouble) => Err(trouble),
            None => settings.save_in(self.0.as_deref().ok_or(SettingsError::NoFolder)?),
        }
    }
}

impl Store for SettingsFile {
    fn load(&mut self) -> Fields {
        Settings::load_in(self.0.as_deref()).0.preferences
    }

    fn save(&mut self, changed: Fields) -> Result<(), String> {
        self.edit(|settings| merge(&mut settings.preferences, changed))
            .map_err(|trouble| trouble.to_string())
    }
}
