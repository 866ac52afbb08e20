//! A room's code: six words that can be said aloud.
//!
//! The first two are the room's name, from which all that is published is made. The next three are a
//! password, and the last is a check on the other five. Those four are the room's secret.

use std::fmt;
use std::sync::LazyLock;

use crate::{BadInvite, Secret};

const LENGTH: usize = 6;
const NAME_LENGTH: usize = 2;

/// A prime, so that the check fails whenever one word is wrong or two have changed places.
const WORD_COUNT: usize = 509;

/// In order. None begins another, and no two differ by one letter. The list can never change.
static WORDS: LazyLock<Vec<&str>> =
    LazyLock::new(|| include_str!("words.txt").split_whitespace().collect());

/// With more words than this to correct, the check would too often pass by chance.
const MAX_MISSPELT: usize = 2;

/// How much of a paste is searched: a chat message, and no more.
const MAX_PASTE_CHARS: usize = 1024;

/// Places in [`WORDS`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Code([usize; LENGTH]);

impl Code {
    /// The code whose name and password these numbers pick.
    pub fn of_numbers(name: u64, password: u64) -> Self {
        let place =
            |number: u64, at| (number / (WORD_COUNT as u64).pow(at) % WORD_COUNT as u64) as usize;
        let ([a, b], [c, d, e]) =
            ([0, 1].map(|at| place(name, at)), [0, 1, 2].map(|at| place(password, at)));
        Self::beginning(&[a, b, c, d, e])
    }

    #[cfg(test)]
    pub fn generate() -> Self {
        Self::beginning(&[])
    }

    /// Another code for the same room.
    pub fn renewed(self) -> Self {
        std::iter::repeat_with(|| Self::beginning(&self.0[..NAME_LENGTH]))
            .find(|code| *code != self)
            .unwrap_or(self)
    }

    fn beginning(given: &[usize]) -> Self {
        let word = |at| given.get(at).copied().unwrap_or_else(|| rand::random_range(0..WORD_COUNT));
        let start: [usize; LENGTH - 1] = std::array::from_fn(word);
        let ending = |last| Self::checked(&[&start[..], &[last]].concat());
        (0..WORD_COUNT)
            .find_map(ending)
            .expect("some last word makes the sum a multiple of a prime")
    }

    /// The code that a room's name and secret spell, if it is a hosted room.
    pub fn of(room: &str, secret: Option<&Secret>) -> Option<Self> {
        let words = room.split(' ').chain(secret?.expose().split(' '));
        let places: Option<Vec<usize>> = words.map(place_of).collect();
        Self::checked(&places?).filter(|code| code.room() == room)
    }

    pub fn room(self) -> String {
        spell(&self.0[..NAME_LENGTH])
    }

    pub fn secret(self) -> Secret {
        spell(&self.0[NAME_LENGTH..]).into()
    }

    /// Finds the one code in a text, however its words are spaced, and corrects small slips.
    pub fn find(paste: &str) -> Result<Self, BadInvite> {
        let text = paste.chars().take(MAX_PASTE_CHARS).collect::<String>().to_lowercase();
        let typed: Vec<&str> =
            text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
        let mut found: Vec<Self> =
            (0..typed.len()).filter_map(|first| Self::starting(&typed[first..].concat())).collect();
        if found.is_empty() {
            found = typed.windows(LENGTH).flat_map(Self::corrections).collect();
        }
        found.sort();
        found.dedup();
        let is_nearly_one =
            |words: &[&str]| unknown_among(words) + LENGTH <= words.len() + MAX_MISSPELT;
        match found[..] {
            [code] => Ok(code),
            [] if !typed.windows(typed.len().clamp(LENGTH - 1, LENGTH)).any(is_nearly_one) => {
                Err(BadInvite::NotAnInvite)
            }
            _ => Err(BadInvite::Misspelt),
        }
    }

    fn checked(places: &[usize]) -> Option<Self> {
        let sum: usize = places.iter().zip(1..).map(|(place, weight)| place * weight).sum();
        places.try_into().ok().map(Self).filter(|_| sum.is_multiple_of(WORD_COUNT))
    }

    fn starting(mut letters: &str) -> Option<Self> {
        let next = |_| {
            let place = WORDS.partition_point(|word| *word <= letters).checked_sub(1)?;
            letters = letters.strip_prefix(WORDS[place])?;
            Some(place)
        };
        Self::checked(&(0..LENGTH).map(next).collect::<Option<Vec<_>>>()?)
    }

    /// Each code that these words could be, with one slip in each that is not in the list.
    fn corrections(words: &[&str]) -> Vec<Self> {
        if unknown_among(words) > MAX_MISSPELT {
            return Vec::new();
        }
        let mut readings = vec![Vec::new()];
        for word in words {
            let is_near = |&place: &usize| strsim::osa_distance(word, WORDS[place]) == 1;
            let meant = match place_of(word) {
                Some(place) => vec![place],
                None => (0..WORD_COUNT).filter(is_near).collect(),
            };
            let longer =
                |start: Vec<usize>| meant.iter().map(move |&it| [&start[..], &[it]].concat());
            readings = readings.into_iter().flat_map(longer).collect();
        }
        readings.iter().filter_map(|places| Self::checked(places)).collect()
    }
}

fn place_of(word: &str) -> Option<usize> {
    WORDS.binary_search(&word).ok()
}

fn unknown_among(words: &[&str]) -> usize {
    words.iter().filter(|word| place_of(word).is_none()).count()
}

fn spell(places: &[usize]) -> String {
    Vec::from_iter(places.iter().map(|&place| WORDS[place])).join(" ")
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&spell(&self.0))
    }
}

#[cfg(test)]
mod tests;
