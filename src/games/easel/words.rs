//! The words to draw, and the blanks that stand for one.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use hobnob_net::{plain_text, tr};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::spelling::spell;

pub const MAX_WORD_CHARS: usize = 30;
/// A group's own list: twice the 5,000 words of a large one, in any script.
pub const MAX_LIST_WORDS: usize = 10_000;
pub const MAX_LIST_BYTES: usize = 256 * 1024;
/// A turn offers this many, so a list needs as many.
pub const CHOICES: usize = 3;
pub const BLANK: &str = "_";
const SEPARATORS: [char; 9] = ['\n', '\r', '\t', ',', ';', '，', '、', '；', '،'];

pub type Words = Arc<[String]>;

pub static BUILT_IN: LazyLock<Words> = LazyLock::new(|| parse(include_str!("words.txt")));

/// The list that the player's language has in place of the English one. Whoever starts a game sends it to the rest.
pub fn of_language() -> &'static str {
    let list = tr!("words to draw");
    if list.contains(',') { list } else { "" }
}

/// Words are parted by line breaks, tabs, commas or semicolons. Repeats, and any that are too long, are left out.
pub fn parse(list: &str) -> Words {
    let mut seen = BTreeSet::new();
    let words = fitting(list).split(SEPARATORS).map(|word| plain_text(word, usize::MAX));
    let words = words.map(|word| word.trim_matches('"').nfc().collect::<String>());
    let words = words.filter(|word| word.chars().count() <= MAX_WORD_CHARS);
    let is_new = |word: &String| {
        let spelling = spell(word);
        !spelling.is_empty() && seen.insert(spelling)
    };
    words.filter(is_new).take(MAX_LIST_WORDS).collect()
}

/// As many whole words as fit the limit of bytes.
pub fn fitting(list: &str) -> &str {
    let ends = list.match_indices(SEPARATORS).map(|(at, _)| at).chain([list.len()]);
    &list[..ends.take_while(|&end| end <= MAX_LIST_BYTES).last().unwrap_or(0)]
}

/// Each character with the marks that are written on it.
pub fn signs(word: &str) -> Vec<&str> {
    let starts = word.char_indices().filter(|&(at, c)| at == 0 || !is_combining_mark(c));
    let bounds = Vec::from_iter(starts.map(|(at, _)| at).chain([word.len()]));
    bounds.windows(2).map(|pair| &word[pair[0]..pair[1]]).collect()
}

/// The word with a blank for each letter but those at `shown` among its signs.
pub fn blanks(word: &str, shown: &[usize]) -> String {
    let hide = |(at, sign)| if is_letter(sign) && !shown.contains(&at) { BLANK } else { sign };
    signs(word).into_iter().enumerate().map(hide).collect()
}

pub fn is_letter(sign: &str) -> bool {
    sign.starts_with(char::is_alphanumeric)
}

pub fn fits(word: &str, hint: &str) -> bool {
    let (word, hint) = (signs(word), signs(hint));
    let agrees =
        |(sign, shown): (&&str, &&str)| sign == shown || *shown == BLANK && is_letter(sign);
    word.len() == hint.len() && word.iter().zip(&hint).all(agrees)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_are_over_500_words_and_none_is_listed_twice() {
        let listed = include_str!("words.txt").split([',', '\n']).filter(|word| !word.is_empty());
        assert_eq!(BUILT_IN.len(), listed.count());
        assert!(BUILT_IN.len() >= 500, "{}", BUILT_IN.len());
    }

    #[test]
    fn a_list_may_come_from_a_spreadsheet_or_an_editor() {
        let list = format!("\u{FEFF}Café\r\n\"hot dog\"\t猫、犬; CAFÉ,, !!! ,{}", "x".repeat(31));
        assert_eq!(*parse(&list), ["Café", "hot dog", "猫", "犬"]);
    }

    #[test]
    fn words_that_differ_by_a_mark_are_both_kept() {
        assert_eq!(parse("かき,かぎ,कमल,कोमल,ano,año").len(), 6);
    }

    #[test]
    fn a_list_of_5000_words_is_whole_and_a_longer_one_ends_between_words() {
        let list = |count| {
            String::from_iter((0..count).map(|number| format!("ことばのりすと{number:05}、")))
        };
        assert_eq!(parse(&list(5000)).len(), 5000);
        let cut = parse(&list(20_000));
        assert!(cut.len() > 9000 && cut.iter().all(|word| word.chars().count() == 12));
    }

    #[test]
    fn blanks_keep_the_spaces_and_the_hints() {
        assert_eq!(blanks("hot dog", &[1]), "_o_ ___");
        assert_eq!(blanks("कोमल", &[0]), "को__");
        assert!(fits("bow tie", "_o_ ___") && !fits("lobster", "_o_ ___"));
    }
}
