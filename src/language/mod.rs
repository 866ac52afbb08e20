//! The languages that we ship. Each but English is one gettext file, and a page fetches only its player's.

#[cfg(test)]
mod tests;

use std::sync::OnceLock;
use std::task::Poll;

use hobnob_net::text::Catalog;

pub struct Language {
    pub code: &'static str,
    /// In the language itself.
    pub name: &'static str,
    /// Which plural form a count takes.
    form_of: fn(u64) -> usize,
    #[cfg(not(target_family = "wasm"))]
    file: &'static str,
    /// `None` if its file can't be read.
    catalog: OnceLock<Option<Catalog>>,
}

macro_rules! language {
    ($code:literal, $name:literal, $form_of:expr) => {
        Language {
            code: $code,
            name: $name,
            form_of: $form_of,
            #[cfg(not(target_family = "wasm"))]
            file: include_str!(concat!($code, ".po")),
            catalog: OnceLock::new(),
        }
    };
}

pub const ENGLISH: (&str, &str) = ("en", "English");

pub static TRANSLATED: [Language; 5] = [
    language!("de", "Deutsch", |count| (count != 1).into()),
    language!("es", "Español", |count| (count != 1).into()),
    language!("fr", "Français", |count| (count > 1).into()),
    language!("pt", "Português", |count| (count > 1).into()),
    language!("ja", "日本語", |_| 0),
];

#[cfg(target_family = "wasm")]
#[wasm_bindgen::prelude::wasm_bindgen(js_namespace = hobnobLanguage)]
extern "C" {
    /// The browser's languages, the best first.
    fn wanted() -> Vec<String>;
    /// The first call starts to fetch the file.
    fn read(code: &str) -> Option<String>;
}

/// The code of the first of the system's languages that we have.
pub fn of_system() -> &'static str {
    #[cfg(not(target_family = "wasm"))]
    let wanted = sys_locale::get_locales;
    first_of(wanted())
}

fn first_of(tags: impl IntoIterator<Item = String>) -> &'static str {
    let ours = || TRANSLATED.iter().map(|language| language.code).chain([ENGLISH.0]);
    let known = |tag: String| ours().find(|code| tag.split(['-', '_']).next() == Some(code));
    tags.into_iter().find_map(known).unwrap_or(ENGLISH.0)
}

/// `None` for English, and for a code that we don't know.
pub fn catalog(code: &str) -> Poll<Option<&'static Catalog>> {
    let Some(language) = TRANSLATED.iter().find(|language| language.code == code) else {
        return Poll::Ready(None);
    };
    if let Some(catalog) = language.catalog.get() {
        return Poll::Ready(catalog.as_ref());
    }
    #[cfg(not(target_family = "wasm"))]
    let file = language.file;
    #[cfg(target_family = "wasm")]
    let Some(file) = read(code) else { return Poll::Pending };
    let parse = || Some(Catalog::new(language.form_of, messages(file.as_bytes())?));
    Poll::Ready(language.catalog.get_or_init(parse).as_ref())
}

/// Each English message, with its translation or its plural forms.
fn messages(file: &[u8]) -> Option<Vec<(String, Vec<String>)>> {
    let file = polib::po_file::parse_from_reader(file).ok()?;
    let messages = file.messages().map(|message| {
        let one = || Vec::from_iter(message.msgstr().ok().map(Into::into));
        (message.msgid().into(), message.msgstr_plural().map_or_else(|_| one(), Clone::clone))
    });
    Some(messages.collect())
}
