//! Where a player writes a question for the hall.

use egui::{Context, TextEdit, Ui};
use hobnob_net::tr;

use super::question::{MAX_ANSWER_CHARS, MAX_ANSWERS, MAX_QUESTION_CHARS, Question};
use crate::dialog;
use crate::widgets::{main_button, title, with_kept};

const DRAFT: &str = "question draft";

pub fn open(ctx: &Context) {
    let answers = [tr!("Yes"), tr!("No")].map(Into::into).into();
    with_kept(ctx, DRAFT, |draft| *draft = Some(Question { text: String::new(), answers }));
}

pub fn is_open(ctx: &Context) -> bool {
    with_kept(ctx, DRAFT, |draft: &mut Option<Question>| draft.is_some())
}

/// Returns the question, once the player asks it.
pub fn show(ui: &Ui) -> Option<Question> {
    with_kept(ui, DRAFT, |kept: &mut Option<Question>| {
        let (draft, mut is_asked) = (kept.as_mut()?, false);
        let heading = |ui: &mut Ui| title(ui, tr!("Ask a question"));
        let stays = dialog::show(ui, tr!("Cancel"), heading, |ui| is_asked = fields(ui, draft));
        kept.take_if(|_| is_asked || !stays).filter(|_| is_asked)
    })
}

fn fields(ui: &mut Ui, draft: &mut Question) -> bool {
    let mut field = |text: &mut String, name: &str, most| {
        let edit = TextEdit::singleline(text).hint_text(name).char_limit(most).margin(6);
        ui.add(edit.desired_width(f32::INFINITY)).accessible_name(name);
    };
    field(&mut draft.text, tr!("Your question"), MAX_QUESTION_CHARS);
    if draft.answers.len() < MAX_ANSWERS && draft.answers.iter().all(|answer| !answer.is_empty()) {
        draft.answers.push(String::new());
    }
    for (answer, number) in draft.answers.iter_mut().zip(1..) {
        field(answer, &tr!("Answer {number}", number), MAX_ANSWER_CHARS);
    }
    ui.add_enabled(draft.tidied().is_whole(), main_button(tr!("Ask everyone in the hall")))
        .clicked()
}
