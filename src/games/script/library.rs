//! The scripts that are shipped.

use super::source::Script;

pub struct Shipped {
    /// For the command line.
    pub name: &'static str,
    pub text: &'static str,
}

impl Shipped {
    pub fn script(&self) -> Script {
        Script::parse(self.text.as_bytes()).expect("the tests play each of them")
    }
}

pub const PARTY_GAMES: [Shipped; 3] = [
    Shipped { name: "best-answer", text: include_str!("games/best-answer.lua") },
    Shipped { name: "doodle-post", text: include_str!("games/doodle-post.lua") },
    Shipped { name: "magpie", text: include_str!("games/magpie.lua") },
];

pub const TEMPLATES: [Shipped; 3] = [
    Shipped { name: "tag", text: include_str!("games/tag.lua") },
    Shipped { name: "race", text: include_str!("games/race.lua") },
    Shipped { name: "quiz", text: include_str!("games/quiz.lua") },
];
