//! Colours Lua, so that a missing quote shows.

use egui::text::LayoutJob;
use egui::{Color32, FontId, TextFormat};
use hobnob_ui::theme;

const KEYWORDS: [&str; 22] = [
    "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if", "in",
    "local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while",
];

/// The length of the token that `text` begins with, and its colour.
fn token(text: &str, first: char) -> (usize, Color32) {
    let through = |from: usize, end: &str| {
        text[from..].find(end).map_or(text.len(), |at| from + at + end.len())
    };
    let line = text.find('\n').unwrap_or(text.len());
    let word =
        text.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(text.len());
    match first {
        '-' if text.starts_with("--[[") => (through(4, "]]"), theme::MUTED),
        '-' if text.starts_with("--") => (line, theme::MUTED),
        '[' if text.starts_with("[[") => (through(2, "]]"), theme::GREEN),
        '"' | '\'' => {
            let mut is_escaped = false;
            let end = text[1..line].find(|letter| {
                let escapes = letter == '\\' && !is_escaped;
                !std::mem::replace(&mut is_escaped, escapes) && letter == first
            });
            (end.map_or(line, |at| at + 2), theme::GREEN)
        }
        '0'..='9' => (word, theme::RED),
        _ if KEYWORDS.contains(&&text[..word]) => (word, theme::GOLD),
        _ if word > 0 && text[word..].starts_with('(') => (word, theme::BLUE),
        _ => (word.max(first.len_utf8()), theme::CREAM),
    }
}

pub fn layout(text: &str, font: &FontId) -> LayoutJob {
    let (mut job, mut rest) = (LayoutJob::default(), text);
    while let Some(first) = rest.chars().next() {
        let (length, color) = token(rest, first);
        job.append(&rest[..length], 0.0, TextFormat::simple(font.clone(), color));
        rest = &rest[length..];
    }
    if text.is_empty() {
        job.append("", 0.0, TextFormat::simple(font.clone(), theme::CREAM));
    }
    job
}
