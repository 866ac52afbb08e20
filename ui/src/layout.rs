//! Learns what each key types. egui tells that only of a key that is pressed, so the rest is taken
//! from the first common layout that agrees with every key seen.
//!
//! A key's place is named by the letter that a US keyboard has there.

use std::collections::BTreeMap;

use egui::Key;

const US: &str = "QWERTYUIOP ASDFGHJKL ZXCVBNM";

/// What each layout types in the places of [`US`]. The more widely used come first.
const COMMON: [&str; 7] = [
    US,
    "QWERTZUIOP ASDFGHJKL YXCVBNM", // QWERTZ
    "AZERTYUIOP QSDFGHJKL WXCVBN,", // AZERTY
    "ЙЦУКЕНГШЩЗ ФЫВАПРОЛД ЯЧСМИТЬ", // Russian
    "',.PYFGCRL AOEUIDHTN ;QJKXBM", // Dvorak
    "QWFPGJLUY; ARSTDHNEI ZXCVBKM", // Colemak
    "BÉPOÈ^VDLJ AUIE,CTSR ÀYX.K'Q", // BÉPO
];

#[derive(Default)]
pub(crate) struct Layout {
    /// In upper case, by place.
    seen: BTreeMap<char, char>,
}

impl Layout {
    /// Takes note that the key in this place, with no modifier, typed `text`.
    pub fn learn(&mut self, place: Key, text: &str) {
        let (Some(place), Ok(typed)) = (letter(place), text.to_uppercase().parse::<char>()) else {
            return;
        };
        let is_its_name = match typed {
            '!'..='~' | 'Α'..='Ω' | 'Ѐ'..='Я' => true,
            // An accent may come from a dead key before it, so it only fills a gap.
            'À'..='Ž' => self.common().is_none() && !self.seen.contains_key(&place),
            // The built-in fonts lack it, and such a keyboard shows the US letters as well.
            _ => false,
        };
        if !is_its_name {
            return;
        }
        // A key that has changed, or that fits only some other layout, shows a switch of layouts.
        let has_changed = self.seen.get(&place).is_some_and(|&earlier| earlier != typed);
        let was_common = self.common().is_some();
        self.seen.insert(place, typed);
        let afresh = Self { seen: BTreeMap::from([(place, typed)]) };
        if has_changed || was_common && self.common().is_none() && afresh.common().is_some() {
            *self = afresh;
        }
    }

    /// What the key in a letter's place types, as far as is known.
    pub fn typed_at(&self, place: Key) -> Option<char> {
        let place = letter(place)?;
        self.seen.get(&place).copied().or_else(|| look_up(self.common().unwrap_or(US), place))
    }

    fn common(&self) -> Option<&'static str> {
        COMMON.into_iter().find(|layout| {
            self.seen.iter().all(|(&place, &typed)| look_up(layout, place) == Some(typed))
        })
    }
}

fn look_up(layout: &str, place: char) -> Option<char> {
    layout.chars().nth(US.find(place)?)
}

/// The letter from A to Z that a key stands for.
pub(crate) fn letter(key: Key) -> Option<char> {
    key.name().parse().ok().filter(char::is_ascii_uppercase)
}
