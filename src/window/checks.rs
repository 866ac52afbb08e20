//! The ways of meeting others, in a player's words.

use egui::{CollapsingHeader, RichText, Ui};
use hobnob_net::text::translate;
use hobnob_net::{Check, Reach, Verdict, tr};
use hobnob_ui::theme;

/// The check that fails when two homes can't meet.
const BETWEEN_HOMES: &str = "Friends elsewhere";

/// A word for programmers, which is left to the details.
const MULTICAST: &str = "Multicast on the LAN";

/// Why someone in another home can't be met, if that is so.
pub fn trouble_between_homes(reach: &Reach) -> Option<&Check> {
    reach.failures().find(|check| check.subject == BETWEEN_HOMES)
}

/// That trouble at full size, since a friend is waiting.
pub fn explain(ui: &mut Ui, check: &Check) {
    ui.colored_label(theme::RED, sentence(&check.finding));
    if let Some(advice) = &check.advice {
        ui.label(sentence(advice));
    }
}

/// One way of meeting others: how it stands, and what to try.
pub fn finding(ui: &mut Ui, check: &Check) {
    let subject = if check.subject == MULTICAST {
        tr!("Finding friends nearby")
    } else {
        translate(&check.subject)
    };
    verdict(ui, check, subject, &check.finding);
    advice(ui, check);
}

/// The same, with its addresses and IDs.
pub fn in_full(ui: &mut Ui, check: &Check) {
    particulars(ui, check);
    advice(ui, check);
}

/// What was found, with its addresses and IDs.
pub fn particulars(ui: &mut Ui, check: &Check) {
    verdict(ui, check, translate(&check.subject), check.details.as_ref().unwrap_or(&check.finding));
}

fn verdict(ui: &mut Ui, check: &Check, subject: &str, found: &str) {
    let color = match check.verdict {
        Verdict::Works => theme::GREEN,
        Verdict::Fails => theme::RED,
        Verdict::Trying => theme::GOLD,
        _ => theme::MUTED,
    };
    ui.label(RichText::new(sentence(&format!("{subject}: {found}"))).small().color(color));
}

fn advice(ui: &mut Ui, check: &Check) {
    if let Some(advice) = &check.advice {
        ui.label(RichText::new(sentence(advice)).small());
    }
}

/// Folds away what a player seldom needs.
pub fn details(ui: &mut Ui, id: &str, add: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(tr!("Details")).id_salt(id).show_unindented(ui, add);
}

/// Messages are worded to follow "hobnob: " in a terminal.
pub fn sentence(message: &str) -> String {
    let mut letters = message.trim_end_matches(['.', '。']).chars();
    let is_japanese = letters.clone().next_back().is_some_and(|last| last >= '\u{3000}');
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain([if is_japanese { '。' } else { '.' }]).collect()
}
