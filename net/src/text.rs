//! What a player reads, in the player's language.
//!
//! A message is named by its English text, as in gettext. [`tr!`](crate::tr) looks one up in the [`Catalog`] that
//! is in use. With none, or where that lacks the message, it stays English.

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt::{Display, Write};
use std::sync::{PoisonError, RwLock};

/// One language's messages.
#[derive(Debug)]
pub struct Catalog {
    form_of: fn(u64) -> usize,
    messages: HashMap<String, Vec<String>>,
}

static OF_PROGRAM: RwLock<Option<&Catalog>> = RwLock::new(None);

thread_local! {
    static OF_THREAD: Cell<Option<&'static Catalog>> = const { Cell::new(None) };
}

impl Catalog {
    /// Takes each English message with its translations, of which a message with a count has one for each plural
    /// form. `form_of` says which of those a count takes.
    pub fn new(
        form_of: fn(u64) -> usize,
        messages: impl IntoIterator<Item = (String, Vec<String>)>,
    ) -> Self {
        Self { form_of, messages: messages.into_iter().collect() }
    }

    fn in_use() -> Option<&'static Self> {
        OF_THREAD.get().or_else(|| *OF_PROGRAM.read().unwrap_or_else(PoisonError::into_inner))
    }

    fn form(&self, message: &str, form: usize) -> Option<&str> {
        self.messages.get(message)?.get(form).map(String::as_str).filter(|text| !text.is_empty())
    }
}

/// Chooses the whole program's language. `None` is English.
pub fn set_catalog(catalog: Option<&'static Catalog>) {
    *OF_PROGRAM.write().unwrap_or_else(PoisonError::into_inner) = catalog;
}

/// Chooses this thread's language, as a test would. With `None` it has the program's.
pub fn set_catalog_of_thread(catalog: Option<&'static Catalog>) {
    OF_THREAD.set(catalog);
}

/// Looks up a message that was marked with [`msg!`](crate::msg).
pub fn translate(message: &str) -> &str {
    Catalog::in_use().and_then(|catalog| catalog.form(message, 0)).unwrap_or(message)
}

#[doc(hidden)]
pub fn plural(one: &'static str, many: &'static str, count: u64) -> &'static str {
    let translated = Catalog::in_use().and_then(|it| it.form(one, (it.form_of)(count)));
    translated.unwrap_or(if count == 1 { one } else { many })
}

/// Puts each value in place of its name in braces. What is put in is not searched again.
pub fn fill(template: &str, values: &[(&str, &dyn Display)]) -> String {
    let mut parts = template.split('{');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let filling = part.split_once('}').and_then(|(name, rest)| {
            Some((values.iter().find(|(known, _)| *known == name)?.1, rest))
        });
        let _a_string_takes_any = match filling {
            Some((value, rest)) => write!(text, "{value}{rest}"),
            None => write!(text, "{{{part}"),
        };
    }
    text
}

/// A message in the player's language: a `&str`, or with values a `String`.
///
/// ```
/// use hobnob_net::tr;
///
/// let (name, players) = ("Fox", ["Fox", "Owl"]);
/// assert_eq!(tr!("Leave"), "Leave");
/// assert_eq!(tr!("{name} is here", name), "Fox is here");
/// assert_eq!(tr!("{count} player" | "{count} players", count = players.len()), "2 players");
/// ```
#[macro_export]
macro_rules! tr {
    (@value $name:ident) => { $name };
    (@value $name:ident $value:expr) => { $value };
    ($message:literal $(,)?) => { $crate::text::translate($message) };
    ($one:literal | $many:literal, $count:ident $(= $number:expr)? $(, $name:ident $(= $value:expr)?)* $(,)?) => {{
        let count = $crate::tr!(@value $count $($number)?);
        $crate::text::fill(
            $crate::text::plural($one, $many, u64::try_from(count).unwrap_or_default()),
            &[(stringify!($count), &count) $(, (stringify!($name), &$crate::tr!(@value $name $($value)?)))*],
        )
    }};
    ($message:literal $(, $name:ident $(= $value:expr)?)+ $(,)?) => {
        $crate::text::fill(
            $crate::text::translate($message),
            &[$((stringify!($name), &$crate::tr!(@value $name $($value)?))),+],
        )
    };
}

/// Marks a message in a constant, which stays English until it is [translated](crate::text::translate).
#[macro_export]
macro_rules! msg {
    ($message:literal $(,)?) => {
        $message
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_takes_its_languages_form_and_a_players_text_is_never_read_as_a_message() {
        let messages = [
            ("{count} vote for {name}", vec!["{name} : {count} voix", "{name} : {count} voix !"]),
            ("Leave", vec![""]),
        ];
        let owned = |(id, forms): (&str, Vec<&str>)| {
            (id.to_owned(), forms.into_iter().map(Into::into).collect())
        };
        let french = Catalog::new(|count| usize::from(count > 1), messages.map(owned));
        let name = "{count}";
        let votes =
            |count: u8| tr!("{count} vote for {name}" | "{count} votes for {name}", count, name);
        assert_eq!([votes(0), votes(1)], ["0 votes for {count}", "1 vote for {count}"]);
        set_catalog_of_thread(Some(Box::leak(Box::new(french))));
        assert_eq!([votes(0), votes(2)], ["{count} : 0 voix", "{count} : 2 voix !"]);
        assert_eq!([tr!("Leave"), tr!("Stay")], ["Leave", "Stay"]);
    }
}
