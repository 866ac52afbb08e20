//! The question that the hall is voting on. Each is a round of its own, so the latest stands.

use hobnob_net::{PlayerId, Refused, Round, plain_text};
use serde::{Deserialize, Serialize};

use crate::games::GameRoom;
use crate::orders::{self, Switch};
use crate::word_filter;

const BOOK: &str = "question";
/// With these, a question in any script fits a fact.
pub const MAX_QUESTION_CHARS: usize = 80;
pub const MAX_ANSWER_CHARS: usize = 18;
pub const MAX_ANSWERS: usize = 6;

/// An answer has the colour of its place.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    pub text: String,
    pub answers: Vec<String>,
}

impl Question {
    /// Within the limits, and without blank answers.
    pub fn tidied(&self) -> Self {
        let answers = self.answers.iter().map(|answer| plain_text(answer, MAX_ANSWER_CHARS));
        let answers = answers.filter(|answer| !answer.is_empty()).take(MAX_ANSWERS).collect();
        Self { text: plain_text(&self.text, MAX_QUESTION_CHARS), answers }
    }

    pub fn is_whole(&self) -> bool {
        !self.text.is_empty() && self.answers.len() >= 2
    }

    pub fn pose(&self, room: &mut GameRoom) -> Result<(), Refused> {
        let round = Round(room.now());
        room.state_fact(BOOK, round, "", &self.tidied())?;
        room.close_rounds_before(BOOK, round);
        Ok(())
    }

    /// With its round, and who asked it.
    pub fn latest(room: &GameRoom) -> Option<(Round, PlayerId, Self)> {
        room.rounds(BOOK).into_iter().rev().find_map(|round| {
            let fact = room.facts(BOOK, round).pop()?;
            let mut question = fact.value::<Self>()?.tidied();
            if Switch::Filter.is_on(room) {
                let texts = question.answers.iter_mut().chain([&mut question.text]);
                texts.for_each(|text| *text = word_filter::mask(text));
            }
            (question.is_whole() && may_ask(room, fact.author)).then_some((
                round,
                fact.author,
                question,
            ))
        })
    }
}

pub fn may_ask(room: &GameRoom, id: PlayerId) -> bool {
    Switch::OnlyOrganisersStart.allows(room, id)
        && !orders::is_silenced(room, id)
        && !room.organisers().has_removed(id)
}
