//! Each language has exactly the messages that the source has.

use std::collections::BTreeSet;
use std::path::Path;

use hobnob_net::text::set_catalog_of_thread;

use super::*;
use crate::games::drawing::doodles::DOODLES;
use crate::games::easel::words;
use crate::games::script::library::PARTY_GAMES;
use crate::testing::TOWN;

/// The string that follows each `mark`, if one does.
fn quoted_after(text: &str, mark: &str) -> Vec<String> {
    let quoted = |rest: &str| {
        let (mut letters, mut message) =
            (rest.trim_start().strip_prefix('"')?.chars(), String::new());
        loop {
            match letters.next()? {
                '"' => return Some(message),
                '\\' => match letters.next()? {
                    '\n' => letters = letters.as_str().trim_start().chars(),
                    escaped => message.push(escaped),
                },
                letter => message.push(letter),
            }
        }
    };
    let starts =
        text.match_indices(mark).filter(|(at, _)| !text[..*at].ends_with(char::is_alphanumeric));
    starts.filter_map(|(at, _)| quoted(&text[at + mark.len()..])).collect()
}

fn in_folder(folder: &Path) -> Vec<String> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let of = |path: std::path::PathBuf| match path.extension() {
        None => in_folder(&path),
        Some(ending) if ending == "rs" && !path.ends_with("net/src/text.rs") => {
            let text = std::fs::read_to_string(path).unwrap();
            ["tr!(", "msg!("].map(|mark| quoted_after(&text, mark)).concat()
        }
        Some(_) => Vec::new(),
    };
    paths.filter(|path| path.file_stem().unwrap() != "tests").flat_map(of).collect()
}

fn in_source() -> BTreeSet<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = ["src", "ui/src", "net/src", "voice/src"].map(|it| in_folder(&root.join(it)));
    let mut all = BTreeSet::from_iter(folders.concat());
    all.extend(quoted_after(include_str!("../../web/page.js"), "msg("));
    all.extend(DOODLES.iter().map(|(word, _)| word.to_string()));
    for game in &PARTY_GAMES {
        let lists = game.text.split("[[").skip(1).filter_map(|rest| Some(rest.split_once("]]")?.0));
        all.extend(lists.flat_map(str::lines).filter(|line| !line.is_empty()).map(Into::into));
        all.extend(
            [quoted_after(game.text, "phrase("), quoted_after(game.text, "title =")].concat(),
        );
    }
    all.extend(TOWN.texts().into_iter().map(Into::into));
    all
}

fn placeholders(text: &str) -> BTreeSet<&str> {
    let inside = text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    inside.filter(|name| name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')).collect()
}

#[test]
fn no_message_is_missing_or_unused_and_each_has_its_values_and_plural_forms() {
    let source = in_source();
    for language in &TRANSLATED {
        let (code, messages) = (language.code, messages(language.file.as_bytes()).unwrap());
        let translated = BTreeSet::from_iter(messages.iter().map(|(english, _)| english.clone()));
        let missing = Vec::from_iter(source.difference(&translated));
        let unused = Vec::from_iter(translated.difference(&source));
        assert!(
            missing.is_empty() && unused.is_empty(),
            "{code} lacks {missing:#?}, and has {unused:#?}"
        );
        for (english, forms) in &messages {
            let is_counted = language.file.contains(&format!("msgid {english:?}\nmsgid_plural"));
            let count = if is_counted { (language.form_of)(2) + 1 } else { 1 };
            let is_whole =
                |form: &String| !form.is_empty() && placeholders(form) == placeholders(english);
            assert!(forms.len() == count && forms.iter().all(is_whole), "{code}: {english}");
        }
    }
}

#[test]
fn each_language_counts_in_its_own_way_and_has_words_that_bots_can_draw() {
    let mut counts = Vec::new();
    for language in &TRANSLATED {
        let Poll::Ready(catalog) = catalog(language.code) else { panic!("a program has them all") };
        set_catalog_of_thread(catalog);
        counts.push(
            [0, 1, 2]
                .map(|count| hobnob_net::tr!("{count} player" | "{count} players", count))
                .join(", "),
        );
        let (list, code) = (words::parse(words::of_language()), language.code);
        assert!(
            list.len() >= 300 && list.len() == words::of_language().split(',').count(),
            "{code}"
        );
        for (word, _) in DOODLES.iter() {
            assert!(
                list.iter().any(|it| it == hobnob_net::text::translate(word)),
                "{code}: {word}"
            );
        }
    }
    let expected = [
        "0 Spieler, 1 Spieler, 2 Spieler",
        "0 jugadores, 1 jugador, 2 jugadores",
        "0 joueur, 1 joueur, 2 joueurs",
        "0 jogador, 1 jogador, 2 jogadores",
        "0人, 1人, 2人",
    ];
    assert_eq!(counts, expected);
}

#[test]
fn the_systems_first_language_that_we_have_is_chosen() {
    let chosen = |tags: &str| first_of(tags.split(' ').map(Into::into));
    assert_eq!(
        ["nl-BE fr-BE en", "pt_BR", "en-GB de", "C", "dev"].map(chosen),
        ["fr", "pt", "en", "en", "en"]
    );
}
