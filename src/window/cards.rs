//! What floats over the scene: notices, and what to do when nobody else is here.

use std::time::Duration;

use egui::{Align2, Area, CollapsingHeader, Id, Rect, RichText, Ui, vec2};
use hobnob_net::{Check, Verdict};
use hobnob_ui::theme;

use crate::session::Handle;

const WIDTH: f32 = 330.0;
/// Notices on screen at once, the oldest making way.
const MAX_NOTICES: usize = 4;
/// How long the button says that it has copied the invite.
const COPIED: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Cards {
    notices: Vec<String>,
    /// Those that the player has put away, so that they don't come straight back.
    dismissed: Vec<String>,
    /// By egui's clock.
    copied_at: Option<f64>,
    is_advice_hidden: bool,
}

impl Cards {
    pub fn notify(&mut self, notice: String) {
        if self.notices.contains(&notice) || self.dismissed.contains(&notice) {
            return;
        }
        push_out(&mut self.notices, notice);
    }

    /// Shows the notices in the corner of `over`, and the advice if we are alone in `lonely_room`.
    pub fn show(&mut self, ui: &Ui, over: Rect, handle: &Handle, lonely_room: Option<&str>) {
        let lonely_room = lonely_room.filter(|_| !self.is_advice_hidden);
        if self.notices.is_empty() && lonely_room.is_none() {
            return;
        }
        let area = Area::new(Id::unique("cards")).pivot(Align2::LEFT_BOTTOM);
        area.fixed_pos(over.left_bottom() + vec2(12.0, -12.0)).show(ui.ctx(), |ui| {
            ui.set_max_height(over.height());
            ui.set_width(WIDTH);
            let dismissed = self.notices.iter().position(|notice| {
                let card = theme::card().show(ui, |ui| {
                    ui.set_width(ui.available_width());
                    ui.colored_label(theme::GOLD, sentence(notice));
                    ui.button("Dismiss").clicked()
                });
                card.inner
            });
            if let Some(at) = dismissed {
                push_out(&mut self.dismissed, self.notices.remove(at));
            }
            if let Some(room) = lonely_room {
                theme::card().show(ui, |ui| self.advice(ui, handle, room));
            }
        });
    }

    /// A button that puts the room's invite on the clipboard.
    pub fn copy_invite(&mut self, ui: &mut Ui, handle: &Handle) {
        let now = ui.time();
        let has_copied = self.copied_at.is_some_and(|then| now - then < COPIED.as_secs_f64());
        let button = ui.button(if has_copied { "Copied!" } else { "Copy invite" });
        if button.clicked()
            && let Some(invite) = handle.invite()
        {
            ui.copy_text(invite.to_string());
            self.copied_at = Some(now);
        }
    }

    fn advice(&mut self, ui: &mut Ui, handle: &Handle, room: &str) {
        ui.set_width(ui.available_width());
        ui.label(RichText::new("Looking for others…").heading().color(theme::GOLD));
        ui.label(match handle.invite().is_some_and(|invite| invite.secret().is_some()) {
            true => format!("The room “{room}” is private. Send a friend an invite to paste."),
            false => format!(
                "Friends on this network only need to start hobnob and play in “{room}”. Or send \
                 them an invite to paste."
            ),
        });
        ui.horizontal(|ui| {
            self.copy_invite(ui, handle);
            self.is_advice_hidden = ui.button("Hide").clicked();
        });
        let checks = handle.reach().map(|reach| reach.checks).unwrap_or_default();
        let (failing, rest): (Vec<_>, Vec<_>) =
            checks.iter().partition(|check| check.verdict == Verdict::Fails);
        failing.into_iter().for_each(|check| finding(ui, check));
        if !rest.is_empty() {
            CollapsingHeader::new("How friends can reach you").show_unindented(ui, |ui| {
                rest.into_iter().for_each(|check| finding(ui, check));
            });
        }
    }
}

/// One way of meeting others: how it stands, and what to try.
pub fn finding(ui: &mut Ui, check: &Check) {
    let color = match check.verdict {
        Verdict::Works => theme::GREEN,
        Verdict::Fails => theme::RED,
        Verdict::Trying => theme::GOLD,
        _ => theme::MUTED,
    };
    let text = sentence(&format!("{}: {}", check.subject, check.finding));
    ui.label(RichText::new(text).small().color(color));
    if let Some(advice) = &check.advice {
        ui.label(RichText::new(sentence(advice)).small());
    }
}

fn push_out(list: &mut Vec<String>, notice: String) {
    if list.len() == MAX_NOTICES {
        list.remove(0);
    }
    list.push(notice);
}

/// Messages are worded to follow "hobnob: " in a terminal.
pub fn sentence(message: &str) -> String {
    let mut letters = message.trim_end_matches('.').chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain(['.']).collect()
}
