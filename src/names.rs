//! Who may go by which name. A name is a claim on all that look like it, so the first to take one keeps it. An
//! organiser keeps its own in any case.

use std::sync::Arc;

use hobnob_net::{PlayerId, Room, TICKS_PER_SECOND, tr};
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;
use unicode_security::skeleton;

const CHECK_TICKS: u32 = TICKS_PER_SECOND / 3;
/// Longer than a crashed player stays in the room, since the holder may be our own last run.
const PATIENCE_TICKS: u32 = 8 * TICKS_PER_SECOND;

/// The same for texts that a reader could take for each other: by Unicode's table of look-alikes, and whatever their
/// letter case, accents, spaces and signs.
pub(crate) fn likeness(text: &str) -> String {
    let is_accent = |c: char| ('\u{300}'..='\u{36F}').contains(&c);
    let plain = String::from_iter(text.nfkd().filter(|c| !is_accent(*c)));
    // A capital may look like another letter than its small form does.
    let small = String::from_iter(skeleton(&plain).flat_map(char::to_lowercase));
    let letters = skeleton(&small).map(|c| if c == 'i' { 'l' } else { c });
    let letters = String::from_iter(letters.filter(|c| !is_accent(*c)).nfc());
    // These fillers count as letters, and are blank.
    let is_seen = |c: &char| c.is_alphanumeric() && !matches!(c, '\u{115F}' | '\u{1160}');
    let seen = String::from_iter(letters.chars().filter(is_seen));
    if seen.is_empty() { letters } else { seen }
}

fn key_of(likeness: &str) -> String {
    format!("/name/{:x}", u64::from_be_bytes(Sha256::digest(likeness).as_chunks().0[0]))
}

/// For one whose own name is taken.
pub(crate) fn stand_in(id: PlayerId) -> Arc<str> {
    let number = 1000 + u16::from_be_bytes(id.to_bytes().as_chunks().0[8]) % 9000;
    tr!("Guest {number}", number).into()
}

/// The names in a room at one moment.
pub(crate) struct Names<'a, S> {
    room: &'a Room<S>,
    /// Those who are here, with the likeness of each one's name.
    organisers: Vec<(PlayerId, String)>,
}

impl<'a, S> Names<'a, S> {
    pub fn of(room: &'a Room<S>) -> Self {
        let here = room.organisers().all().into_iter().filter(|id| room.contains(*id));
        let organisers = here.filter_map(|id| Some((id, likeness(&room.name_of(id)?)))).collect();
        Self { room, organisers }
    }

    /// Whether another than `id` has this name, or one like it.
    pub fn is_taken(&self, id: PlayerId, name: &str) -> bool {
        let like = likeness(name);
        let organiser = self.organisers.iter().find(|(_, theirs)| *theirs == like).map(|it| it.0);
        // A claim counts only for a name that its holder goes by.
        let has_it = |holder: &PlayerId| {
            *holder == id || self.room.name_of(*holder).is_some_and(|it| likeness(&it) == like)
        };
        let holder = || self.room.holder(&key_of(&like)).filter(has_it);
        organiser.or_else(holder).is_some_and(|owner| owner != id)
    }

    /// What to call a player who gives this name.
    pub fn shown(&self, id: PlayerId, name: &Arc<str>) -> Arc<str> {
        if self.is_taken(id, name) { stand_in(id) } else { name.clone() }
    }
}

/// How we come by our own name.
#[derive(Default)]
pub(crate) struct NameClaim {
    ticks: u32,
    key: Option<String>,
    taken_since: Option<u32>,
    /// The name that we wanted and can't have.
    refused: Option<Arc<str>>,
}

impl NameClaim {
    pub fn refused(&self) -> Option<Arc<str>> {
        self.refused.clone()
    }

    pub fn choose<S>(&mut self, room: &mut Room<S>, name: &str) {
        self.refused = Names::of(room).is_taken(room.me(), name).then(|| name.into());
        if self.refused.is_none() {
            room.set_name(name);
        }
    }

    pub fn tick<S>(&mut self, room: &mut Room<S>) {
        self.ticks = self.ticks.wrapping_add(1);
        if !self.ticks.is_multiple_of(CHECK_TICKS) && self.key.is_some() || !room.is_caught_up() {
            return;
        }
        let (me, name) = (room.me(), room.name());
        let key = key_of(&likeness(&name));
        if let Some(old) = self.key.replace(key.clone()).filter(|old| *old != key) {
            room.release(&old);
        }
        if !Names::of(room).is_taken(me, &name) {
            self.taken_since = None;
            if room.holder(&key).is_none() {
                let _perhaps_second = room.claim(&key, &());
            }
        } else if self.ticks - *self.taken_since.get_or_insert(self.ticks) >= PATIENCE_TICKS {
            // Or we would get it as soon as its owner reloads.
            room.set_name(&stand_in(me));
            (self.refused, self.taken_since) = (Some(name), None);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::likeness;

    #[test]
    fn look_alikes_are_one_name_and_different_names_stay_apart() {
        for copy in [
            "ms miller",
            "Ms. MiIIer",
            "Ms Мillеr",
            "Ｍｓ Ｍｉｌｌｅｒ",
            "Ms Mi11er!",
            "Ms Míller\u{200D}",
            "Ms Miller\u{3164}",
            "★ Ms Miller",
        ] {
            assert_eq!(likeness(copy), likeness("Ms Miller"), "{copy}");
        }
        let names = ["Ann", "Anna", "Ann B", "Ann 2", "Ann 3", "かき", "かぎ", "🙂", "🎉", "小明"];
        assert_eq!(std::collections::BTreeSet::from_iter(names.map(likeness)).len(), names.len());
    }
}
