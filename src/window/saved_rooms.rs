//! Private rooms that the player has chosen to keep. Each is stored as its code or its invite.

use egui::{Button, Ui};
use hobnob_net::{Invite, tr};
use hobnob_ui::theme;

use super::shell::Shell;
use crate::keepsakes::{self, Keepsakes};
use crate::preferences::{Keeper, MAX_SAVED_ROOMS, Preferences};
use crate::session::WaysIn;
use crate::widgets::main_button;

/// What leads back to the room that we are in, if it is private.
pub fn way_back(WaysIn { link, code, .. }: &WaysIn) -> Option<Invite> {
    let link = link.clone().filter(|link| link.secret().is_some())?;
    // Without a code, a page has no other way in than the addresses.
    if link.is_code() || cfg!(target_family = "wasm") {
        return Some(link);
    }
    Some(code.clone().unwrap_or_else(|| link.lasting()))
}

pub fn is_of(saved: &str, room: &Invite) -> bool {
    saved
        .parse()
        .is_ok_and(|saved: Invite| saved.room() == room.room() && saved.secret() == room.secret())
}

pub fn is_saved(preferences: &Preferences, room: &Invite) -> bool {
    preferences.saved_rooms.iter().any(|saved| is_of(saved, room))
}

/// The switch, in a room.
pub fn switch(ui: &mut Ui, shell: &mut Shell, room: &Invite) {
    let saved = &shell.keeper.current.saved_rooms;
    let is_saved = is_saved(&shell.keeper.current, room);
    let button = Button::new(if is_saved { tr!("Saved") } else { tr!("Save room") })
        .small()
        .selected(is_saved);
    let response = ui.add_enabled(is_saved || saved.len() < MAX_SAVED_ROOMS, button);
    let response = response.on_hover_text(tr!(
        "Keeps this room and its secret on this device, to reopen from the lobby with one click."
    ));
    let full = tr!("The lobby's list is full. Forget a room there first.");
    if response.on_disabled_hover_text(full).clicked() {
        match is_saved {
            true => forget(shell, room),
            false => shell.keeper.edit_lists(|lists| {
                lists.saved_rooms.retain(|saved| !is_of(saved, room));
                lists.saved_rooms.push(room.to_string());
            }),
        }
    }
}

fn forget(shell: &mut Shell, room: &Invite) {
    keepsakes::forget(room, &mut shell.keeper.current);
    shell.keeper.edit_lists(|lists| lists.saved_rooms.retain(|saved| !is_of(saved, room)));
    shell.forgotten = Some(room.clone());
}

/// A saved room follows a change of its secret.
pub fn follow(keeper: &mut Keeper, old: &Invite, new: &Invite) {
    keepsakes::follow(old, new, &mut keeper.current);
    keeper.edit_lists(|lists| {
        for saved in lists.saved_rooms.iter_mut().filter(|saved| is_of(saved, old)) {
            *saved = new.to_string();
        }
    });
}

/// The list, in the lobby. Returns the invite that was clicked.
pub fn list(ui: &mut Ui, shell: &mut Shell) -> Option<String> {
    let mut chosen = None;
    for saved in shell.keeper.current.saved_rooms.clone().into_iter().take(MAX_SAVED_ROOMS) {
        let Ok(invite) = saved.parse::<Invite>() else { continue };
        let title = Keepsakes::title_of(&invite, &shell.keeper.current);
        ui.horizontal(|ui| {
            let label = tr!(
                "Reopen “{room}”",
                room = if title.is_empty() { invite.room() } else { &title }
            );
            let button = main_button(label).fill(theme::GREEN).truncate();
            if ui.add_sized([ui.available_width() - 100.0, 28.0], button).clicked() {
                chosen = Some(saved.clone());
            }
            if ui.button(tr!("Forget")).clicked() {
                forget(shell, &invite);
            }
        });
    }
    chosen
}
