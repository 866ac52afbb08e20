//! Puts what went wrong in a script into words that a beginner can act on.

use std::fmt;

use hobnob_net::text::translate;
use hobnob_net::{msg, plain_text, tr};
use serde::{Deserialize, Serialize};

use super::excess::{NOT_PLAIN, TOO_DEEP, TOO_LARGE, TOO_MANY_STEPS, TOO_SLOW};

const MAX_CHARS: usize = 300;
/// What a script is called in Lua's messages.
const CHUNK: &str = "game:";

/// A part of an error, and the sentence for it. `{}` is the name that Lua quotes, or else "something".
const SENTENCES: [(&str, &str); 22] = [
    (
        TOO_MANY_STEPS,
        msg!("The game went on for too long without a pause. Is there a loop that never ends?"),
    ),
    (TOO_SLOW, msg!("The game took too long over one step.")),
    (TOO_LARGE, msg!("The game keeps or shows too much at once.")),
    (TOO_DEEP, msg!("Tables are too deep inside each other. Is one inside itself?")),
    (
        NOT_PLAIN,
        msg!(
            "`game` can hold only numbers, text, true, false and tables, whose keys are text or whole numbers."
        ),
    ),
    (
        "not enough memory",
        msg!(
            "The game has used all its memory. Does something keep growing, or a function call itself for ever?"
        ),
    ),
    ("stack overflow", msg!("A function calls itself again and again, and never stops.")),
    ("attempt to call", msg!("{} is not a function, so it can't be called.")),
    (
        "attempt to index",
        msg!("{} is not a table, so nothing can be looked up in it. Has it been set?"),
    ),
    (
        "attempt to perform arithmetic",
        msg!("{} is not a number, so it can't be used in a sum. Has it been set?"),
    ),
    (
        "attempt to concatenate",
        msg!("{} is not text, so it can't be joined with `..`. Has it been set?"),
    ),
    (
        "attempt to get length",
        msg!("{} is not a list or text, so `#` can't count it. Has it been set?"),
    ),
    (
        "attempt to compare",
        msg!("These two can't be compared. Have both been set, and are both numbers?"),
    ),
    (
        "index is nil",
        msg!("What is between the square brackets is nil, so nothing can be stored under it."),
    ),
    (
        "'end' expected",
        msg!("An `end` is missing. Each `function`, `if`, `for` and `while` needs one."),
    ),
    ("<eof> expected", msg!("There is an `end` too many.")),
    ("'then' expected near '='", msg!("Use `==` to compare. A single `=` sets a value.")),
    ("'then' expected", msg!("An `if` needs `then` after its condition.")),
    ("'do' expected", msg!("A loop needs `do` before its body.")),
    ("unfinished string", msg!("Some text has no closing quote.")),
    ("')' expected", msg!("A closing `)` or a comma is missing.")),
    ("'}' expected", msg!("A closing `}` or a comma is missing.")),
];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mistake {
    pub line: Option<u32>,
    pub text: String,
    /// Whether a faster machine would not have met it.
    pub is_local: bool,
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

impl Mistake {
    pub fn new(text: &str) -> Self {
        Self { line: None, text: plain_text(text, MAX_CHARS), is_local: false }
    }

    /// One that has come from another player.
    pub fn bounded(&self) -> Self {
        Self { line: self.line, ..Self::new(&self.text) }
    }

    /// `error` has Lua's message on its first line, and may have a traceback.
    pub(super) fn of_lua(error: &str) -> Self {
        let first = error.lines().next().unwrap_or_default();
        let placed = first
            .strip_prefix(CHUNK)
            .or_else(|| first.strip_prefix("hobnob:").filter(|it| leading_number(it).is_some()));
        let message =
            placed.and_then(|rest| rest.split_once(": ")).map_or(first, |(_, message)| message);
        // A missing `end` is noticed only at the end of the file.
        let opened = message
            .split_once("(to close ")
            .and_then(|(_, rest)| leading_number(rest.split_once("at line ")?.1));
        let line = opened.or_else(|| error.split(CHUNK).skip(1).find_map(leading_number));
        Self { line, is_local: first.contains(TOO_SLOW), ..Self::new(&sentence(message)) }
    }
}

fn sentence(message: &str) -> String {
    if let Some((name, known)) =
        message.strip_prefix("unknown name ").and_then(|rest| rest.split_once(" among "))
    {
        let nearest = known
            .split(' ')
            .map(|it| (strsim::damerau_levenshtein(&name.to_lowercase(), &it.to_lowercase()), it))
            .min();
        return match nearest.filter(|(distance, _)| *distance <= 2.min(name.len() / 2)) {
            Some((_, nearest)) => {
                tr!("There is nothing called `{name}`. Did you mean `{nearest}`?", name, nearest)
            }
            None => tr!("There is nothing called `{name}`. If it is text, put it in quotes.", name),
        };
    }
    let quoted = message.split('\'').nth(1);
    match SENTENCES.iter().find(|(part, _)| message.contains(part)) {
        Some((_, sentence)) => translate(sentence).replace(
            "{}",
            &quoted.map_or(tr!("Something here").into(), |name| format!("`{name}`")),
        ),
        None if message.starts_with("bad argument") => {
            tr!("A function was given the wrong thing: {message}.", message)
        }
        None => match message.rsplit_once(" near ") {
            Some((_, "<eof>")) => tr!("The game ends in the middle of something.").into(),
            Some((_, near)) => tr!("Lua can't read this line, near {near}.", near),
            None => message.into(),
        },
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => f.write_str(&tr!("Line {line}: {text}", line, text = self.text)),
            None => f.write_str(&self.text),
        }
    }
}
