//! Hides the coarsest words of each language that we ship, when an organiser asks for that.

use std::sync::LazyLock;

use crate::names::likeness;

const MASK: &str = "***";

/// A word that ends in `*` stands for all that begin so. Japanese has no spaces, so its words count anywhere.
const WORDS: &str = include_str!("words.txt");

fn is_japanese(word: &&str) -> bool {
    word.starts_with(|c| c >= '\u{3000}')
}

/// Each as it is compared, and whether more may follow it.
static STEMS: LazyLock<Vec<(String, bool)>> = LazyLock::new(|| {
    let words = WORDS.split_whitespace().filter(|word| !is_japanese(word));
    words.map(|word| (likeness(word.trim_end_matches('*')), word.ends_with('*'))).collect()
});

pub(crate) fn mask(text: &str) -> String {
    let is_coarse = |word: &str| {
        let word = likeness(word);
        STEMS.iter().any(|(stem, goes_on)| word == *stem || *goes_on && word.starts_with(stem))
    };
    let is_gap = |c: char| !c.is_alphanumeric();
    let parts = text.split_inclusive(is_gap).map(|part| {
        let word = part.trim_end_matches(is_gap);
        if is_coarse(word) { part.replacen(word, MASK, 1) } else { part.to_owned() }
    });
    let japanese = WORDS.split_whitespace().filter(is_japanese);
    japanese.fold(String::from_iter(parts), |text, word| text.replace(word, MASK))
}

#[cfg(test)]
mod tests {
    use super::mask;

    #[test]
    fn coarse_words_are_hidden_in_any_spelling_and_words_that_only_hold_them_are_not() {
        assert_eq!(mask("Oh SH1T, ¡mierda! お前死ね Scheiße."), "Oh ***, ¡***! お前*** ***.");
        let harmless = "A class of assistants in Scunthorpe can dispute the computation";
        assert_eq!(mask(harmless), harmless);
    }
}
