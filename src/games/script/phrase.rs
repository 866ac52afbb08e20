//! A script's text that each player reads in its own language. `phrase` in Lua wraps a message and its values in
//! these marks, so that it can be joined to other text, and kept in `game`, until it is shown.

use hobnob_net::text::{fill, translate};

const OPEN: char = '\u{E000}';
const VALUE: char = '\u{E001}';
const CLOSE: char = '\u{E002}';
/// Values can hold phrases, each of which can repeat its own. So both what is read and each result are cut.
const MAX_BYTES: usize = 2048;

pub fn expand(text: &str) -> String {
    let cut = |text: &str| text[..text.floor_char_boundary(MAX_BYTES)].to_owned();
    // The parts so far of the text, and of each phrase that is open.
    let mut open = vec![vec![String::new()]];
    for letter in cut(text).chars() {
        let closed = (letter == CLOSE && open.len() > 1).then(|| open.pop()).flatten();
        let is_in_phrase = open.len() > 1;
        let Some(parts) = open.last_mut() else { break };
        match (letter, closed) {
            (OPEN, _) => open.push(vec![String::new()]),
            (VALUE, _) if is_in_phrase => parts.push(String::new()),
            (_, Some(phrase)) => {
                parts.last_mut().into_iter().for_each(|it| *it += &cut(&filled(&phrase)))
            }
            (VALUE | CLOSE, _) => {}
            _ => parts.last_mut().into_iter().for_each(|it| it.push(letter)),
        }
        if let Some(part) = open.last_mut().and_then(|parts| parts.last_mut()) {
            part.truncate(part.floor_char_boundary(MAX_BYTES));
        }
    }
    open.concat().concat()
}

fn filled(parts: &[String]) -> String {
    let values = ["1", "2", "3", "4"].into_iter().zip(&parts[1..]);
    fill(translate(&parts[0]), &Vec::from_iter(values.map(|(name, it)| (name, it as _))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phrases_nest_and_any_marks_give_a_short_text() {
        let phrase = |parts: &[&str]| format!("{OPEN}{}{CLOSE}", parts.join(&VALUE.to_string()));
        assert_eq!(expand(&format!("{}!", phrase(&["{2} {1}", "a", &phrase(&["b"])]))), "b a!");
        assert_eq!(expand(&format!("{CLOSE}a{VALUE}b{OPEN}c")), "abc");
        let doubling = (0..100).fold("x".to_owned(), |text, _| phrase(&["{1}{1}{1}", &text]));
        assert_eq!(expand(&doubling), "x".repeat(MAX_BYTES));
    }
}
