//! Which key does what in the town.

use egui::{Context, Key};
use hobnob_net::tr;
use hobnob_ui::{is_held, is_struck, key_name};

use crate::preferences::Preferences;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Use,
    Emotes,
    Dance,
    Network,
    Leave,
    Microphone,
    Talk,
}

/// Those that the games take. Nothing is used during a game, so that action may have one.
const OF_GAMES: [Key; 5] = [Key::Space, Key::C, Key::X, Key::O, Key::P];
const WALKING: [Key; 4] = [Key::W, Key::A, Key::S, Key::D];

impl Action {
    pub const ALL: [Self; 7] = [
        Self::Use,
        Self::Emotes,
        Self::Dance,
        Self::Network,
        Self::Leave,
        Self::Microphone,
        Self::Talk,
    ];

    /// Its name among the preferences, what it is called on screen, and its usual key.
    fn row(self) -> (&'static str, &'static str, Key) {
        match self {
            Self::Use => ("use", tr!("Use what is near"), Key::Space),
            Self::Emotes => ("emotes", tr!("Emotes"), Key::R),
            Self::Dance => ("dance", tr!("Dance"), Key::E),
            Self::Network => ("network", tr!("Network panel"), Key::N),
            Self::Leave => ("leave", tr!("Leave"), Key::Q),
            Self::Microphone => ("microphone", tr!("Microphone on or off"), Key::M),
            Self::Talk => ("talk", tr!("Hold to talk"), Key::V),
        }
    }

    pub fn label(self) -> &'static str {
        self.row().1
    }

    /// `None` if the player has given its usual key to another action, and has chosen it no other.
    pub fn key(self, preferences: &Preferences) -> Option<Key> {
        let (_, _, usual) = self.row();
        let is_free =
            || Self::ALL.into_iter().all(|other| other.chosen_key(preferences) != Some(usual));
        self.chosen_key(preferences).or_else(|| is_free().then_some(usual))
    }

    fn chosen_key(self, preferences: &Preferences) -> Option<Key> {
        Key::from_name(preferences.keys.get(self.row().0)?).filter(|&key| self.can_take(key))
    }

    pub fn is_struck(self, ctx: &Context, preferences: &Preferences) -> bool {
        self.key(preferences).is_some_and(|key| is_struck(ctx, key))
    }

    pub fn is_held(self, ctx: &Context, preferences: &Preferences) -> bool {
        self.key(preferences).is_some_and(|key| is_held(ctx, key))
    }

    pub fn key_name(self, ctx: &Context, preferences: &Preferences) -> String {
        self.key(preferences).map_or_else(|| tr!("No key").into(), |key| key_name(ctx, key))
    }

    /// Gives it a key, unless that has another use.
    pub fn bind(self, key: Key, preferences: &mut Preferences) -> Result<(), String> {
        match Self::ALL
            .into_iter()
            .find(|&other| other != self && other.key(preferences) == Some(key))
        {
            Some(other) => Err(tr!("That is the key for “{label}”.", label = other.label())),
            None if !self.can_take(key) => {
                Err(tr!("Walking, chat or a game needs that key.").into())
            }
            None => {
                preferences.keys.insert(self.row().0.into(), key.name().into());
                Ok(())
            }
        }
    }

    fn can_take(self, key: Key) -> bool {
        let sign = key.symbol_or_name().parse::<char>();
        let is_sign = sign.is_ok_and(|c| c.is_ascii_graphic() && !c.is_ascii_digit());
        let is_other = key == Key::Space || (Key::F1..=Key::F12).contains(&key);
        (is_sign || is_other)
            && !WALKING.contains(&key)
            && (self == Self::Use || !OF_GAMES.contains(&key))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_was_chosen_for_something_else_does_not_open_the_microphone() {
        let mut preferences = Preferences::default();
        preferences.keys.insert("dance".into(), "M".into());
        let keys = [Action::Dance, Action::Microphone].map(|action| action.key(&preferences));
        assert_eq!(keys, [Some(Key::M), None]);
    }
}
