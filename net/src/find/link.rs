//! What follows the `#` of a link: an invite, and then options, as in `INVITE&nostr=URL&play`.

use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b':').remove(b'/').remove(b'.').remove(b'-');

/// More than a link has room for.
const MAX_OPTIONS: usize = 32;

pub(super) fn write<'a>(invite: &str, options: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let mut text = invite.to_owned();
    for (name, value) in options {
        // Writing to a string can't fail.
        let _ = write!(text, "&{name}={}", utf8_percent_encode(value, ESCAPED));
    }
    text
}

/// Each word of a paste that may be a link, as its invite and its options.
pub(super) fn find(paste: &str) -> impl Iterator<Item = (&str, Vec<(&str, String)>)> {
    let is_around = |c: char| c.is_whitespace() || "<>()\"“”`".contains(c);
    paste.split(is_around).filter(|word| word.contains(['#', '&'])).map(|word| {
        let fragment = word.rsplit('#').next().unwrap_or_default();
        let mut parts = fragment.trim_end_matches(['.', ',', '!', '?', ';']).split('&');
        let invite = parts.next().unwrap_or_default();
        let options = parts.filter_map(|option| option.split_once('=')).take(MAX_OPTIONS);
        let decode = |value| percent_decode_str(value).decode_utf8_lossy().into_owned();
        (invite, options.map(|(name, value)| (name, decode(value))).collect())
    })
}
