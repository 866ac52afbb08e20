//! The one field for a code or an invite, and what the lobby makes of it.

use egui::{TextEdit, Ui};
use hobnob_net::text::translate;
use hobnob_net::{BadInvite, Invite, msg, tr};

use super::fields::{MAX_PASTE_CHARS, field, has_focus, note, rows};
use crate::theme;

const WORDS: usize = 6;
const SHARING: &str = msg!(
    "Hosting or joining by a code or a link publishes your internet address, through \
    public servers that are not ours, so that friends can find you. Names, chat and the secret are not \
    published."
);
const SHARING_OF_A_PROGRAM: &str = msg!("The game also asks your router to open a port.");

pub fn parse(text: &str) -> Result<Option<Invite>, BadInvite> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(str::parse).transpose()
}

/// A game with no Host button has no codes to speak of, though the field takes one.
pub fn show(ui: &mut Ui, text: &mut String, has_codes: bool) -> Result<Option<Invite>, BadInvite> {
    let (label, hint) = match has_codes {
        true => (tr!("Code"), tr!("A friend's six words, or their link")),
        false => (tr!("Invite"), tr!("Got one? Paste it here")),
    };
    let edit = TextEdit::singleline(text).hint_text(hint).char_limit(MAX_PASTE_CHARS);
    rows(ui, "invite", |ui| field(ui, label, edit));
    let invite = parse(text);
    let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).count();
    let remark = match &invite {
        Ok(invite) => invite.as_ref().map(|invite| (theme::GREEN, welcome(invite))),
        // A code that is still being typed is no slip yet.
        Err(BadInvite::NotAnInvite | BadInvite::Misspelt)
            if has_codes && has_focus(ui, label) && words < WORDS =>
        {
            Some((theme::MUTED, tr!("A code has six words. That is {words} so far.", words)))
        }
        Err(fault) => Some((theme::RED, fault.to_string())),
    };
    if let Some((color, remark)) = remark {
        ui.horizontal_wrapped(|ui| {
            ui.colored_label(color, remark);
            if ui.small_button(tr!("Clear")).clicked() {
                text.clear();
            }
        });
    }
    invite
}

pub fn note_sharing(ui: &mut Ui) {
    note(
        ui,
        &[translate(SHARING), if super::IS_PAGE { "" } else { translate(SHARING_OF_A_PROGRAM) }]
            .join(" "),
    );
}

/// Spells a code out, since it may have been corrected.
fn welcome(invite: &Invite) -> String {
    match invite.secret() {
        Some(secret) if invite.is_code() => {
            tr!("Invited to “{room} {expose}”", room = invite.room(), expose = secret.expose())
        }
        Some(_) => tr!("Invited to the private room {room}", room = invite.room()),
        None => tr!("Invited to the room {room}", room = invite.room()),
    }
}
