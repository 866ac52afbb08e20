//! The scripts that are shipped.

use super::source::Script;

pub struct Shipped {
    /// For the command line.
    pub name: &'static str,
    pub blurb: &'static str,
    pub text: &'static str,
}

impl Shipped {
    pub fn script(&self) -> Script {
        Script::parse(self.text.as_bytes()).expect("the tests play each of them")
    }
}

pub const PARTY_GAMES: [Shipped; 3] = [
    Shipped {
        name: "best-answer",
        blurb: "Answer a silly question, and vote for the best answer. 3 to 12 players, about 10 minutes.",
        text: include_str!("games/best-answer.lua"),
    },
    Shipped {
        name: "doodle-post",
        blurb: "A phrase is drawn, described and drawn again. 3 to 12 players, about 12 minutes.",
        text: include_str!("games/doodle-post.lua"),
    },
    Shipped {
        name: "magpie",
        blurb: "Run errands in town, and find out which of you is stealing. 3 to 12 players, about 8 minutes.",
        text: include_str!("games/magpie.lua"),
    },
];

pub const TEMPLATES: [Shipped; 3] = [
    Shipped {
        name: "tag",
        blurb: "Chase each other around the map.",
        text: include_str!("games/tag.lua"),
    },
    Shipped { name: "race", blurb: "Run from flag to flag.", text: include_str!("games/race.lua") },
    Shipped {
        name: "quiz",
        blurb: "Ask your own questions.",
        text: include_str!("games/quiz.lua"),
    },
];
