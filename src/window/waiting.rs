//! What a guest sees before it plays: the search for its friends, and the room's world on its way.

use egui::{Align2, Area, Id, ProgressBar, RichText, Ui, Vec2};
use hobnob_net::{Notice, tr};
use hobnob_ui::theme;

use super::checks::sentence;
use super::invite;
use crate::session::{View, Wait};
use crate::widgets::{one_row, scrolling_beyond, title};

const WIDTH: f32 = 380.0;
const MARGINS: f32 = 50.0;

/// What a guest who has reached nobody chooses.
pub enum Choice {
    WaitInTown,
    Leave,
}

pub fn show_search(ui: &Ui, view: &View, room: &str) -> Option<Choice> {
    show_card(ui, |ui| {
        title(ui, tr!("Looking for your friends"));
        one_row(ui, RichText::new(tr!("room: {room}", room)).weak());
        let reach = view.ways_in.reach.as_ref();
        if view.notices.is_empty() && reach.is_none_or(|reach| reach.failures().next().is_none()) {
            ui.horizontal(|ui| (ui.spinner(), ui.label(tr!("This takes a few seconds."))));
        }
        for notice in &view.notices {
            let color = if *notice == Notice::Knocking { theme::GOLD } else { theme::RED };
            ui.colored_label(color, sentence(&notice.to_string()));
        }
        // Whoever is at the door has found the room.
        let is_at_door =
            view.notices.iter().any(|it| matches!(it, Notice::Knocking | Notice::Locked));
        reach.into_iter().filter(|_| !is_at_door).for_each(|reach| invite::failures(ui, reach));
        ui.add_space(6.0);
        let buttons = ui.horizontal_wrapped(|ui| {
            let waits = ui.button(tr!("Wait in the town")).clicked().then_some(Choice::WaitInTown);
            ui.button(tr!("Back to the lobby")).clicked().then_some(Choice::Leave).or(waits)
        });
        buttons.inner
    })
}

/// Returns whether the player stays, or `None` if there is nothing to show.
pub fn show_download(ui: &Ui, wait: &Wait, room: &str) -> Option<bool> {
    if *wait == Wait::Meeting {
        return None;
    }
    Some(show_card(ui, |ui| {
        title(ui, tr!("Fetching the room's map"));
        one_row(ui, RichText::new(tr!("room: {room}", room)).weak());
        match wait {
            &Wait::Fetching { done, total } if total > 0 => {
                let bar = ProgressBar::new(done as f32 / total as f32);
                ui.add(bar.fill(theme::GREEN).desired_height(12.0));
                ui.label(tr!("{done} of {total}", done = size(done), total = size(total)));
            }
            Wait::Stuck(why) => drop(ui.colored_label(theme::RED, sentence(why))),
            _ => drop(ui.label(tr!("Asking who has it…"))),
        }
        ui.add_space(6.0);
        !ui.button(tr!("Back to the lobby")).clicked()
    }))
}

fn show_card<T>(ui: &Ui, contents: impl FnOnce(&mut Ui) -> T) -> T {
    let screen = ui.content_rect();
    ui.painter().rect_filled(screen, 0, theme::INK);
    let card = |ui: &mut Ui| {
        ui.set_width(WIDTH.min(screen.width() - MARGINS));
        scrolling_beyond(screen.height() - MARGINS).show(ui, contents).inner
    };
    let area = Area::new(Id::unique("waiting")).anchor(Align2::CENTER_CENTER, Vec2::ZERO);
    area.show(ui, |ui| theme::card().fill(theme::PANEL).show(ui, card).inner).inner
}

pub fn size(bytes: usize) -> String {
    match bytes {
        ..1_000_000 => format!("{} kB", bytes.div_ceil(1000)),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
