//! What the browser keeps for us. Each key ends in its format's version. Where a page may store
//! nothing, the game works and only forgets.

use hobnob_net::tr;
use serde::{Deserialize, Serialize};
use web_sys::Storage;

use crate::preferences::{Fields, GAME_KEY, Store, merge};

const NAME: &str = "hobnob/name/1";
const PREFERENCES: &str = "hobnob/preferences/1";
const VISIT: &str = "hobnob/visit/1";

fn of_site() -> Option<Storage> {
    web_sys::window()?.local_storage().ok()?
}

fn of_tab() -> Option<Storage> {
    web_sys::window()?.session_storage().ok()?
}

pub fn name() -> Option<String> {
    of_site()?.get_item(NAME).ok()?.filter(|name| !name.trim().is_empty())
}

pub fn keep_name(name: &str) {
    of_site().map(|storage| storage.set_item(NAME, name));
}

pub struct Site;

impl Store for Site {
    fn load(&mut self) -> Fields {
        let text = of_site().and_then(|storage| storage.get_item(PREFERENCES).ok()?);
        text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }

    fn save(&mut self, changed: Fields) -> Result<(), String> {
        let mut fields = self.load();
        let has_work = changed.keys().any(|key| key.starts_with(GAME_KEY));
        merge(&mut fields, changed);
        let text = serde_json::Value::from(fields).to_string();
        match of_site().and_then(|storage| storage.set_item(PREFERENCES, &text).ok()) {
            None if has_work => {
                Err(tr!("this browser won't keep your game, so export it before you go").into())
            }
            _ => Ok(()),
        }
    }
}

/// The room that this tab is in.
#[derive(Serialize, Deserialize)]
pub struct Visit {
    /// Of the link that led there. Another link leads elsewhere.
    pub fragment: String,
    pub name: String,
    /// With the ways in that work now, which the link may not have.
    pub invite: String,
    /// We were in the room, and nobody else was. So there is nobody to look for after a reload.
    #[serde(default)]
    pub is_alone: bool,
}

impl Visit {
    pub fn load() -> Option<Self> {
        serde_json::from_str(&of_tab()?.get_item(VISIT).ok()??).ok()
    }

    pub fn save(&self) {
        let text = serde_json::to_string(self).ok();
        of_tab().zip(text).map(|(storage, text)| storage.set_item(VISIT, &text));
    }

    pub fn forget() {
        of_tab().map(|storage| storage.remove_item(VISIT));
    }
}
