//! What the list of games says about each of those that are shipped.

use std::ops::RangeInclusive;

use hobnob_net::msg;

pub(crate) struct Entry {
    /// A town game's own name, or a script's on the command line.
    pub name: &'static str,
    pub title: &'static str,
    pub blurb: &'static str,
    pub players: RangeInclusive<u8>,
    pub minutes: u8,
}

pub(crate) static CATALOGUE: [Entry; 8] = [
    Entry {
        name: "easel",
        title: msg!("Draw and guess"),
        blurb: msg!("Draw a secret word, and guess what the others draw."),
        players: 3..=12,
        minutes: 7,
    },
    Entry {
        name: "best-answer",
        title: msg!("Best Answer"),
        blurb: msg!("Answer a silly question, and vote for the best answer."),
        players: 3..=12,
        minutes: 10,
    },
    Entry {
        name: "doodle-post",
        title: msg!("Doodle Post"),
        blurb: msg!("A phrase is drawn, described and drawn again."),
        players: 3..=12,
        minutes: 12,
    },
    Entry {
        name: "magpie",
        title: msg!("The Magpie"),
        blurb: msg!("Run errands in town, and find out which of you is stealing."),
        players: 3..=12,
        minutes: 8,
    },
    Entry {
        name: "football",
        title: msg!("Football"),
        blurb: msg!("Two teams, one ball, and two minutes."),
        players: 2..=22,
        minutes: 2,
    },
    Entry {
        name: "arcade",
        title: msg!("Arcade"),
        blurb: msg!("Shoot down waves of moths together."),
        players: 1..=40,
        minutes: 2,
    },
    Entry {
        name: "duel",
        title: msg!("Duel House"),
        blurb: msg!("Rock, paper, scissors. The winner stays on."),
        players: 2..=40,
        minutes: 1,
    },
    Entry {
        name: "columns",
        title: msg!("Hall of Columns"),
        blurb: msg!("Ask the room a question, and see how it votes."),
        players: 2..=40,
        minutes: 1,
    },
];

/// What to call a game, given its name on the network or its English title.
pub(crate) fn title_of(game: &str) -> &str {
    let game = game.trim();
    let is_it = |it: &&Entry| it.name == game || it.title.eq_ignore_ascii_case(game);
    CATALOGUE.iter().find(is_it).map_or(game, |entry| hobnob_net::text::translate(entry.title))
}
