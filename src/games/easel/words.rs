//! The words to draw, the blanks that stand for one, and how near a guess is.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use hobnob_net::plain_text;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub const MAX_WORD_CHARS: usize = 30;
/// A group's own list: about a thousand words, and few enough to keep with the settings.
pub const MAX_LIST_BYTES: usize = 8 * 1024;
/// A turn offers this many, so a list needs as many.
pub const CHOICES: usize = 3;
pub const BLANK: char = '_';
/// "Is it a cat" is a guess, and a line of thirty nouns is not.
const MAX_EXTRA_WORDS: usize = 3;

pub type Words = Arc<[String]>;

pub static BUILT_IN: LazyLock<Words> = LazyLock::new(|| parse(include_str!("words.txt")));

/// Words are parted by line breaks, tabs, commas or semicolons. Repeats, and any that are too long, are left out.
pub fn parse(list: &str) -> Words {
    let mut seen = BTreeSet::new();
    let words = list
        .split(['\n', '\r', '\t', ',', ';', '，', '、', '،'])
        .map(|word| plain_text(word, usize::MAX));
    let words = words.map(|word| word.trim_matches('"').nfc().collect::<String>());
    words
        .filter(|word| {
            word.chars().count() <= MAX_WORD_CHARS
                && !parts(word).is_empty()
                && seen.insert(parts(word))
        })
        .collect()
}

/// Its words, without letter case, accents or punctuation.
fn parts(text: &str) -> Vec<String> {
    let bare: String =
        text.nfkd().filter(|&c| !is_combining_mark(c)).flat_map(char::to_lowercase).collect();
    bare.split(|c: char| !c.is_alphanumeric())
        .filter(|part| !part.is_empty())
        .map(str::to_owned)
        .collect()
}

/// The word with a blank for each letter but those at `shown`.
pub fn blanks(word: &str, shown: &[usize]) -> String {
    let hide =
        |(at, c): (usize, char)| if is_letter(c) && !shown.contains(&at) { BLANK } else { c };
    word.chars().enumerate().map(hide).collect()
}

pub fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || is_combining_mark(c)
}

pub fn fits(word: &str, hint: &str) -> bool {
    let agrees = |(c, shown): (char, char)| c == shown || shown == BLANK && is_letter(c);
    word.chars().count() == hint.chars().count() && word.chars().zip(hint.chars()).all(agrees)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nearness {
    Right,
    /// It would give the word away.
    Near,
    Wrong,
}

pub fn judge(word: &str, guess: &str) -> Nearness {
    let (word, guess) = (parts(word), parts(guess));
    let whole = word.concat();
    // Spaces don't count, so any run of the guess's words may spell it.
    let runs =
        || (1..=word.len() + 1).flat_map(|count| guess.windows(count)).map(<[String]>::concat);
    let is_exact = |run: String| run == whole || run.strip_suffix('s') == Some(&whole);
    let length = whole.chars().count();
    let slips = if length >= 8 { 2 } else { 1 };
    let is_close = |run: &str| strsim::osa_distance(run, &whole) <= slips;
    let gives_away = |run: String| {
        length > 3 && (run.contains(&whole) || is_close(&run))
            || run.chars().count() > 2 && word.contains(&run)
    };
    match runs().any(is_exact) || guess.concat() == whole {
        true if guess.len() <= word.len() + MAX_EXTRA_WORDS => Nearness::Right,
        true => Nearness::Near,
        false if is_close(&guess.concat()) && length > 2 || runs().any(gives_away) => {
            Nearness::Near
        }
        false => Nearness::Wrong,
    }
}

#[cfg(test)]
mod tests {
    use super::Nearness::{Near, Right, Wrong};
    use super::*;

    #[test]
    fn there_are_over_500_words_and_none_is_listed_twice() {
        let listed = include_str!("words.txt").split([',', '\n']).filter(|word| !word.is_empty());
        assert_eq!(BUILT_IN.len(), listed.count());
        assert!(BUILT_IN.len() >= 500, "{}", BUILT_IN.len());
    }

    #[test]
    fn a_list_may_come_from_a_spreadsheet_or_an_editor() {
        let list = format!("\u{FEFF}Café\r\n\"hot dog\"\t猫、犬; cafe,, !!! ,{}", "x".repeat(31));
        assert_eq!(*parse(&list), ["Café", "hot dog", "猫", "犬"]);
    }

    #[test]
    fn a_guess_is_right_near_or_wrong() {
        for (word, guess, nearness) in [
            ("cat", "CAT!", Right),
            ("cat", "is it a cat?", Right),
            ("cat", "cats", Right),
            ("cat", "car", Near),
            ("cat", "location", Wrong),
            ("cat", "look at that", Wrong),
            ("cat", "dog cow pig hen cat", Near),
            ("café", "cafe", Right),
            ("ice cream", "icecream", Right),
            ("ice cream", "cream cake", Near),
            ("rainbow", "rain bow", Right),
            ("giraffe", "a girafe", Near),
            ("giraffe", "g i r a f f e", Near),
            ("giraffe", "zebra", Wrong),
            ("猫", "犬", Wrong),
            ("猫", "猫", Right),
        ] {
            assert_eq!(judge(word, guess), nearness, "{guess} for {word}");
        }
    }

    #[test]
    fn blanks_keep_the_spaces_and_the_hints() {
        assert_eq!(blanks("hot dog", &[1]), "_o_ ___");
        assert!(fits("bow tie", "_o_ ___") && !fits("lobster", "_o_ ___"));
    }
}
