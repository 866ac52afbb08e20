//! Puts what went wrong in a script into words that a beginner can act on.

use std::fmt;

use hobnob_net::plain_text;
use serde::{Deserialize, Serialize};

use super::excess::{NOT_PLAIN, TOO_DEEP, TOO_LARGE, TOO_MANY_STEPS, TOO_SLOW};

const MAX_CHARS: usize = 300;
/// What a script is called in Lua's messages.
const CHUNK: &str = "game:";

/// A part of an error, and the sentence for it. `{}` is the name that Lua quotes, or else "something".
const SENTENCES: [(&str, &str); 22] = [
    (
        TOO_MANY_STEPS,
        "The game went on for too long without a pause. Is there a loop that never ends?",
    ),
    (TOO_SLOW, "The game took too long over one step."),
    (TOO_LARGE, "The game keeps or shows too much at once."),
    (TOO_DEEP, "Tables are too deep inside each other. Is one inside itself?"),
    (
        NOT_PLAIN,
        "`game` can hold only numbers, text, true, false and tables, whose keys are text or whole numbers.",
    ),
    (
        "not enough memory",
        "The game has used all its memory. Does something keep growing, or a function call itself for ever?",
    ),
    ("stack overflow", "A function calls itself again and again, and never stops."),
    ("attempt to call", "{} is not a function, so it can't be called."),
    ("attempt to index", "{} is not a table, so nothing can be looked up in it. Has it been set?"),
    (
        "attempt to perform arithmetic",
        "{} is not a number, so it can't be used in a sum. Has it been set?",
    ),
    ("attempt to concatenate", "{} is not text, so it can't be joined with `..`. Has it been set?"),
    ("attempt to get length", "{} is not a list or text, so `#` can't count it. Has it been set?"),
    (
        "attempt to compare",
        "These two can't be compared. Have both been set, and are both numbers?",
    ),
    (
        "index is nil",
        "What is between the square brackets is nil, so nothing can be stored under it.",
    ),
    ("'end' expected", "An `end` is missing. Each `function`, `if`, `for` and `while` needs one."),
    ("<eof> expected", "There is an `end` too many."),
    ("'then' expected near '='", "Use `==` to compare. A single `=` sets a value."),
    ("'then' expected", "An `if` needs `then` after its condition."),
    ("'do' expected", "A loop needs `do` before its body."),
    ("unfinished string", "Some text has no closing quote."),
    ("')' expected", "A closing `)` or a comma is missing."),
    ("'}' expected", "A closing `}` or a comma is missing."),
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
                format!("There is nothing called `{name}`. Did you mean `{nearest}`?")
            }
            None => format!("There is nothing called `{name}`. If it is text, put it in quotes."),
        };
    }
    let quoted = message.split('\'').nth(1);
    match SENTENCES.iter().find(|(part, _)| message.contains(part)) {
        Some((_, sentence)) => sentence
            .replace("{}", &quoted.map_or("Something here".into(), |name| format!("`{name}`"))),
        None if message.starts_with("bad argument") => {
            format!("A function was given the wrong thing: {message}.")
        }
        None => match message.rsplit_once(" near ") {
            Some((_, "<eof>")) => "The game ends in the middle of something.".into(),
            Some((_, near)) => format!("Lua can't read this line, near {near}."),
            None => message.into(),
        },
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "Line {line}: {}", self.text),
            None => f.write_str(&self.text),
        }
    }
}
