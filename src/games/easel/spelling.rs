//! Text as a guess is compared: without letter case or punctuation, and with those marks set apart that people
//! leave out when they type. Any other mark makes another letter, as in かぎ or कोमल.

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Stands for the stroke of ø or ł, which Unicode does not take apart.
const STROKE: char = '/';

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Letter {
    base: char,
    optional_marks: String,
}

/// Its words, each as its letters.
pub fn spell(text: &str) -> Vec<Vec<Letter>> {
    let mut words = vec![Vec::<Letter>::new()];
    for composed in text.nfkd().default_case_fold().nfkc().filter(|&c| !is_decoration(c)) {
        let Some(word) = words.last_mut() else { continue };
        if !composed.is_alphanumeric() && !is_combining_mark(composed) {
            words.push(Vec::new());
            continue;
        }
        for part in parts_of(composed) {
            match word.last_mut().filter(|letter| is_optional(letter.base, part)) {
                Some(letter) => letter.optional_marks.push(part),
                None => word.push(Letter { base: part, optional_marks: String::new() }),
            }
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// A mark may be missing on either side, but one does not pass for another: má is not mà.
pub fn agree(a: &[Letter], b: &[Letter]) -> bool {
    let has_all_of =
        |a: &Letter, b: &Letter| b.optional_marks.chars().all(|it| a.optional_marks.contains(it));
    let agrees =
        |(a, b): (&Letter, &Letter)| a.base == b.base && (has_all_of(a, b) || has_all_of(b, a));
    a.len() == b.len() && a.iter().zip(b).all(agrees)
}

pub fn without_marks(letters: &[Letter]) -> String {
    letters.iter().map(|letter| letter.base).collect()
}

/// Whether its script sets no space between a word and what goes with it.
pub fn is_unspaced(letter: &Letter) -> bool {
    matches!(
        letter.base,
        '\u{e00}'..='\u{109f}' // Thai, Lao, Tibetan, Myanmar
            | '\u{1780}'..='\u{17ff}' // Khmer
            | '\u{3040}'..='\u{9fff}' // Kana and Han
            | '\u{ac00}'..='\u{d7af}' // Hangul
            | '\u{20000}'..='\u{3ffff}'
    )
}

/// Joiners, variation selectors and Arabic's stretch change only how a word looks.
fn is_decoration(c: char) -> bool {
    matches!(c, '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}' | '\u{640}' | '\u{ad}')
}

/// A letter and its optional marks. One with any other mark stays whole.
fn parts_of(composed: char) -> Vec<char> {
    let parts = Vec::from_iter([composed].into_iter().nfd());
    match composed {
        'ø' => vec!['o', STROKE],
        'ł' => vec!['l', STROKE],
        'đ' => vec!['d', STROKE],
        'ı' => vec!['i'],
        'æ' => vec!['a', 'e'],
        'œ' => vec!['o', 'e'],
        // Keyboards for Arabic and for Persian give different ones of these.
        'ى' | 'ی' => vec!['ي'],
        'ک' => vec!['ك'],
        'ة' => vec!['ه', STROKE],
        // A Japanese word may be typed in either kana.
        'ァ'..='ヶ' => Vec::from_iter(char::from_u32(u32::from(composed) - 0x60)),
        _ if parts[1..].iter().all(|&mark| is_optional(parts[0], mark)) => parts,
        _ => vec![composed],
    }
}

fn is_optional(base: char, mark: char) -> bool {
    match (base, mark) {
        (_, STROKE) => true,
        // Latin and Greek
        (..='\u{3ff}', '\u{300}'..='\u{36f}') => true,
        // ё, and the stress of a dictionary
        ('е', '\u{308}') => true,
        ('а' | 'е' | 'и' | 'о' | 'у' | 'ы' | 'э' | 'ю' | 'я', '\u{300}' | '\u{301}') => {
            true
        }
        // The vowel points of Hebrew and Arabic, and Devanagari's nukta
        (_, '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}' | '\u{670}' | '\u{93c}') => true,
        _ => false,
    }
}
