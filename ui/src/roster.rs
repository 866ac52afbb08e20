//! The list of who is in the room.

use std::f32::consts::TAU;

use egui::{Align, Button, Color32, Label, Layout, Rect, RichText, Role, ScrollArea, Sense, Ui};
use egui::{Id, Painter, Pos2, Shape, Stroke, TextEdit, Vec2, WidgetInfo, vec2};
use hobnob_net::{Member, PlayerId, tr};

use crate::{player_color, theme};

const ROW_HEIGHT: f32 = 20.0;
/// A longer list can be searched.
const SEARCH_FROM: usize = 9;
const MAX_SEARCH_CHARS: usize = 24;

/// Lists members with their colours and routes, and who has gone silent. We come first, then any organisers, and
/// the rest by name. Only the rows in sight are drawn.
#[must_use]
pub struct Roster<'a> {
    members: &'a [Member],
    color_of: &'a dyn Fn(PlayerId) -> Color32,
    flagged: &'a [PlayerId],
    organisers: &'a [PlayerId],
    muted: Option<&'a [PlayerId]>,
    details: Option<&'a Details<'a>>,
}

type Details<'a> = dyn Fn(&mut Ui, &Member) + 'a;

impl<'a> Roster<'a> {
    /// For what [`Room::roster`](hobnob_net::Room::roster) gave.
    pub fn new(members: &'a [Member]) -> Self {
        Self {
            members,
            color_of: &player_color,
            flagged: &[],
            organisers: &[],
            muted: None,
            details: None,
        }
    }

    /// Uses the game's own colours, in place of [`player_color`].
    pub fn colors(self, color_of: &'a dyn Fn(PlayerId) -> Color32) -> Self {
        Self { color_of, ..self }
    }

    /// Marks these players as having broken the game's rules.
    pub fn flagged(self, flagged: &'a [PlayerId]) -> Self {
        Self { flagged, ..self }
    }

    /// Marks these players as [organisers](hobnob_net::Organisers), with a star.
    pub fn organisers(self, organisers: &'a [PlayerId]) -> Self {
        Self { organisers, ..self }
    }

    /// Gives each of the others a mute button, and shows these as muted.
    pub fn muted(self, muted: &'a [PlayerId]) -> Self {
        Self { muted: Some(muted), ..self }
    }

    /// Has the game fill each row from the right, in place of the route: with a score, say, or buttons.
    pub fn details(self, details: &'a Details<'a>) -> Self {
        Self { details: Some(details), ..self }
    }

    /// Shows it, and returns the player whose mute button was clicked.
    pub fn show(self, ui: &mut Ui) -> Option<PlayerId> {
        let sought = ui.horizontal(|ui| self.heading(ui)).inner.trim().to_lowercase();
        let mut listed = Vec::from_iter(self.members);
        listed.retain(|member| sought.is_empty() || member.name.to_lowercase().contains(&sought));
        listed.sort_by_cached_key(|it| {
            (!it.is_me, !self.organisers.contains(&it.id), it.name.to_lowercase())
        });
        let height = ROW_HEIGHT.max(ui.spacing().interact_size.y);
        let mut clicked = None;
        let list = ScrollArea::vertical().id_salt("roster").auto_shrink([false, true]);
        list.min_scrolled_height(height).show_rows(ui, height, listed.len(), |ui, rows| {
            for member in listed.iter().take(rows.end).skip(rows.start) {
                let size = vec2(ui.available_width(), height);
                ui.push_id(member.id, |ui| {
                    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
                        if self.row(ui, member) {
                            clicked = Some(member.id);
                        }
                    });
                });
            }
        });
        clicked
    }

    /// Returns what the player is searching for.
    fn heading(&self, ui: &mut Ui) -> String {
        ui.label(RichText::new(head_count(self.members.len())).weak());
        let id = Id::unique("hobnob roster search");
        let mut sought: String = ui.data_mut(|data| data.remove_temp(id)).unwrap_or_default();
        if self.members.len() >= SEARCH_FROM || !sought.is_empty() {
            let field = TextEdit::singleline(&mut sought).hint_text(tr!("Find a player"));
            let field = field.char_limit(MAX_SEARCH_CHARS).desired_width(f32::INFINITY);
            ui.add(field.align(egui::Align2::LEFT_CENTER)).accessible_name(tr!("Find a player"));
            ui.data_mut(|data| data.insert_temp(id, sought.clone()));
        }
        sought
    }

    /// From the right, so that the name gets what is left. Returns whether mute was clicked.
    fn row(&self, ui: &mut Ui, member: &Member) -> bool {
        ui.spacing_mut().item_spacing.x = 6.0;
        ui.spacing_mut().button_padding.x = 6.0;
        let mut clicked = false;
        if let Some(muted) = self.muted.filter(|_| !member.is_me) {
            let is_muted = muted.contains(&member.id);
            let verb = if is_muted { tr!("Unmute") } else { tr!("Mute") };
            let button = Button::new(RichText::new(verb).small()).small().selected(is_muted);
            clicked = ui.add(button).accessible_name(format!("{verb} {}", member.name)).clicked();
        }
        if let Some(details) = self.details {
            details(ui, member);
        }
        if self.flagged.contains(&member.id) {
            ui.label(RichText::new(tr!("flagged")).small().color(theme::RED))
                .on_hover_text(tr!("This player moved in a way that the rules don't allow."));
        }
        let standing = match member.route {
            _ if member.is_me => tr!("you").to_owned(),
            _ if member.is_faded => tr!("silent").to_owned(),
            _ if self.details.is_some() => String::new(),
            route => route.map(|route| route.to_string()).unwrap_or_default(),
        };
        if !standing.is_empty() {
            ui.label(RichText::new(standing).small().weak());
        }

        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            let opacity = if member.is_faded { theme::FADED } else { 1.0 };
            let color = (self.color_of)(member.id).gamma_multiply(opacity);
            let (badge, response) = ui.allocate_exact_size(vec2(19.0, 14.0), Sense::hover());
            if self.organisers.contains(&member.id) {
                paint_star(ui.painter(), badge.center());
                let label = || tr!("{name} is an organiser", name = member.name);
                response.widget_info(|| WidgetInfo::labeled(Role::Image, true, label()));
                response.on_hover_text(tr!("Organiser"));
            } else {
                let dot = Rect::from_center_size(badge.center(), vec2(8.0, 8.0));
                ui.painter().rect_filled(dot, 2, color);
            }
            ui.add(Label::new(RichText::new(&*member.name).color(color)).truncate());
        });
        clicked
    }
}

/// "1 player", "2 players".
pub(crate) fn head_count(players: usize) -> String {
    tr!("{count} player" | "{count} players", count = players)
}

/// The built-in fonts have none.
fn paint_star(painter: &Painter, centre: Pos2) {
    let at = |turns: f32, radius| centre + radius * Vec2::angled((turns - 0.25) * TAU);
    for point in (0..5_u8).map(|fifths| f32::from(fifths) / 5.0) {
        let kite = vec![
            at(point - 0.25, 2.4),
            at(point, 7.5),
            at(point + 0.25, 2.4),
            at(point + 0.5, 2.0),
        ];
        painter.add(Shape::convex_polygon(kite, theme::GOLD, Stroke::NONE));
    }
}
