//! The rules by name, and the list of those that were broken.

use std::fmt::Display;

use crate::sim::world::World;

/// Enough to show a pattern. The limit is for each rule, so that none hides another.
const MAX_LISTED: usize = 4;

#[derive(Debug, Clone, Copy)]
pub(super) enum Rule {
    Roster,
    Ghost,
    FalseReap,
    Claims,
    Positions,
    Leak,
    Clock,
    Facts,
    Messages,
    Objects,
    Map,
    Blobs,
    Log,
    Match,
}

impl Rule {
    fn text(self) -> &'static str {
        match self {
            Self::Roster => "rule 1, one roster and one VIP",
            Self::Ghost => "rule 2, no ghosts",
            Self::FalseReap => "rule 3, no false reaps",
            Self::Claims => "rule 4, one live holder a key",
            Self::Positions => "rule 5, true positions in order",
            Self::Leak => "rule 6, no leaks",
            Self::Clock => "rule 7, one clock",
            Self::Facts => "rule 8, the same facts",
            Self::Messages => "rule 9, messages once and in order",
            Self::Objects => "rule 10, the right objects",
            Self::Map => "rule 11, the latest edits",
            Self::Blobs => "rule 12, blobs arrive",
            Self::Log => "rule 13, turns are final",
            Self::Match => "rule 14, the right match",
        }
    }
}

#[derive(Default)]
pub(super) struct Violations(Vec<String>);

impl Violations {
    pub fn flag(&mut self, world: &World, rule: Rule, what: impl Display) {
        let rule = rule.text();
        if self.0.iter().filter(|listed| listed.starts_with(rule)).count() < MAX_LISTED {
            self.0.push(format!("{rule}: at {:.2} s, {what}", world.now() as f64 / 1e6));
        }
    }

    pub fn listed(&self) -> &[String] {
        &self.0
    }
}
