//! What floats over the scene: notices, the invite panel, and why a friend can't get in.

use egui::style::ScrollStyle;
use egui::{Align2, Area, Id, Rect, ScrollArea, Ui, vec2};
use hobnob_net::Check;
use hobnob_ui::theme;

use super::checks::{self, sentence};
use super::invite::InvitePanel;
use crate::session::Handle;

const WIDTH: f32 = 330.0;
const MARGIN: f32 = 10.0;
/// Notices on screen at once, the oldest making way.
const MAX_NOTICES: usize = 4;

pub struct Cards {
    pub invite: InvitePanel,
    notices: Vec<String>,
    /// Those that the player has put away, so that they don't come straight back.
    dismissed: Vec<String>,
    /// Lasts as long as the trouble, so that the next friend's is told again.
    is_trouble_dismissed: bool,
}

impl Cards {
    pub fn new(invite: InvitePanel) -> Self {
        Self { invite, notices: Vec::new(), dismissed: Vec::new(), is_trouble_dismissed: false }
    }

    pub fn notify(&mut self, notice: String) {
        if self.notices.contains(&notice) || self.dismissed.contains(&notice) {
            return;
        }
        push_out(&mut self.notices, notice);
    }

    /// Shows the cards in the corner of `over`. They scroll if that is too small for them.
    pub fn show(&mut self, ui: &Ui, over: Rect, handle: &Handle, room: &str) {
        let reach = handle.reach().unwrap_or_default();
        let trouble = checks::trouble_between_homes(&reach);
        self.is_trouble_dismissed &= trouble.is_some();
        // The open panel says it already.
        let trouble = trouble.filter(|_| !self.invite.is_open() && !self.is_trouble_dismissed);
        if self.notices.is_empty() && trouble.is_none() && !self.invite.is_open() {
            return;
        }
        let area = Area::new(Id::unique("cards")).pivot(Align2::LEFT_BOTTOM);
        area.fixed_pos(over.left_bottom() + vec2(MARGIN, -MARGIN)).show(ui.ctx(), |ui| {
            ui.set_width(WIDTH.min(ui.content_rect().width() - 2.0 * MARGIN));
            ui.spacing_mut().scroll = ScrollStyle::solid();
            let height = over.height() - 2.0 * MARGIN;
            ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
                self.notices(ui);
                trouble.into_iter().for_each(|check| self.trouble(ui, check));
                if self.invite.is_open() {
                    card(ui, |ui| self.invite.show(ui, handle, room));
                }
            });
        });
    }

    fn notices(&mut self, ui: &mut Ui) {
        let dismissed = self.notices.iter().position(|notice| {
            card(ui, |ui| {
                ui.colored_label(theme::GOLD, sentence(notice));
                ui.button("Dismiss").clicked()
            })
        });
        if let Some(at) = dismissed {
            push_out(&mut self.dismissed, self.notices.remove(at));
        }
    }

    fn trouble(&mut self, ui: &mut Ui, check: &Check) {
        card(ui, |ui| {
            checks::explain(ui, check);
            if check.details.is_some() {
                checks::details(ui, "trouble", |ui| checks::particulars(ui, check));
            }
            self.is_trouble_dismissed = ui.button("Dismiss").clicked();
        });
    }
}

fn card<T>(ui: &mut Ui, add: impl FnOnce(&mut Ui) -> T) -> T {
    let card = theme::card().show(ui, |ui| {
        ui.set_width(ui.available_width());
        add(ui)
    });
    card.inner
}

fn push_out(list: &mut Vec<String>, notice: String) {
    if list.len() == MAX_NOTICES {
        list.remove(0);
    }
    list.push(notice);
}
