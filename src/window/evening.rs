//! The evening's points with their podium, and what the room has kept of earlier ones.

use std::sync::Arc;

use egui::{Color32, Grid, RichText, Sense, Ui, vec2};
use hobnob_net::{plain_text, tr};

use crate::games::catalogue::title_of;
use crate::games::drawing::paper;
use crate::games::drawing::picture::{Picture, Stroke};
use crate::keepsakes::{Champion, Keepsakes};
use crate::presence::look_of;
use crate::session::{Input, View};
use crate::widgets::{aside, main_button, one_row, title};
use crate::world::Look;
use crate::{dialog, podium, wardrobe};

const DAY: u64 = 24 * 3600;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tab {
    Tonight,
    Champions,
    Pictures,
}

pub struct Board {
    tab: Tab,
    /// `None` unless the room is saved.
    champions: Option<Vec<Champion>>,
    /// Each with its caption, the latest first.
    pictures: Vec<(String, Arc<Vec<Stroke>>)>,
    now: u64,
}

impl Board {
    /// `now` is in seconds of Unix time.
    pub fn open(view: &View, kept: Option<Keepsakes>, now: u64) -> Self {
        let mut drawings = kept.as_ref().map(Keepsakes::drawings).unwrap_or_default();
        drawings.retain(|drawing| !view.drawings.contains(drawing));
        let pictures = drawings.iter().chain(&*view.drawings).rev().map(|drawing| {
            let mut picture = Picture::default();
            picture.follow(drawing.ops.iter().copied());
            (plain_text(&format!("{} ({})", drawing.word, drawing.by), 60), picture.strokes())
        });
        Self {
            tab: Tab::Tonight,
            pictures: pictures.collect(),
            champions: kept.map(|it| it.champions),
            now,
        }
    }

    /// Returns whether it stays open, and what the player wants of the room.
    pub fn show(&mut self, ui: &Ui, view: &View) -> (bool, Option<Input>) {
        let (mut chosen, mut input) = (self.tab, None);
        let tabs = |ui: &mut Ui| {
            (ui.spacing_mut().button_padding.x, ui.spacing_mut().item_spacing.x) = (4.0, 1.0);
            ui.selectable_value(&mut chosen, Tab::Tonight, tr!("Tonight"));
            ui.selectable_value(&mut chosen, Tab::Champions, tr!("Champions"));
            ui.selectable_value(&mut chosen, Tab::Pictures, tr!("Pictures"));
        };
        let stays = dialog::show(ui, tr!("Done"), tabs, |ui| match self.tab {
            Tab::Tonight => input = tonight(ui, view),
            Tab::Champions => self.champions(ui),
            Tab::Pictures => self.pictures(ui),
        });
        self.tab = chosen;
        (stays, input)
    }

    fn champions(&self, ui: &mut Ui) {
        let champions = self.champions.as_deref().unwrap_or_default();
        if champions.is_empty() {
            ui.label(tr!(
                "Save the room, and this device keeps each evening's champion and pictures."
            ));
        }
        for Champion { names, outfit, points, at } in champions.iter().rev() {
            ui.horizontal(|ui| {
                let (rect, _) = ui.allocate_exact_size(vec2(32.0, 48.0), Sense::hover());
                let (look, feet) = (
                    Look::wearing(outfit.unwrap_or_default()),
                    rect.center_bottom() - vec2(0.0, 4.0),
                );
                if ui.is_rect_visible(rect) {
                    wardrobe::paint_standing(ui.painter(), look, feet, 2.0, Color32::WHITE);
                }
                let when = match (self.now.saturating_sub(*at) + DAY / 2) / DAY {
                    0 => tr!("Tonight").into(),
                    count => tr!("{count} day ago" | "{count} days ago", count),
                };
                ui.vertical(|ui| {
                    one_row(ui, plain_text(names, 100));
                    ui.label(aside(format!("{}, {when}", in_words(*points))));
                });
            });
        }
    }

    fn pictures(&self, ui: &mut Ui) {
        if self.pictures.is_empty() {
            ui.label(tr!("What is drawn at the easel hangs here."));
        }
        for pair in self.pictures.chunks(2) {
            ui.columns(2, |columns| {
                for (ui, (caption, strokes)) in columns.iter_mut().zip(pair) {
                    let (rect, _) = ui.allocate_exact_size(
                        ui.available_width() * vec2(1.0, 0.75),
                        Sense::hover(),
                    );
                    if ui.is_rect_visible(rect) {
                        paper::paint(&ui.painter_at(rect), rect, strokes);
                    }
                    one_row(ui, aside(caption));
                }
            });
        }
    }
}

fn in_words(points: u32) -> String {
    tr!("{count} point" | "{count} points", count = points)
}

fn tonight(ui: &mut Ui, view: &View) -> Option<Input> {
    let (board, mut input) = (&view.scoreboard, None);
    if let Some(first) = board.standings.first() {
        let is_alone = board.standings.get(1).is_none_or(|second| second.points < first.points);
        ui.vertical_centered(|ui| match is_alone {
            true => title(ui, tr!("{name} is the champion!", name = first.person.name)),
            false => title(ui, tr!("A tie, at {best} points!", best = first.points)),
        });
        let ranked = board.standings.iter().take(3);
        let ranked = ranked
            .map(|it| (&it.person, look_of(it.person.id, it.person.color, it.outfit), it.points));
        podium::show(ui, &Vec::from_iter(ranked), 190.0);
        let show = |ui: &mut Ui| ui.add(main_button(tr!("Show everyone the podium"))).clicked();
        input = (view.may_start && ui.vertical_centered(show).inner).then_some(Input::ShowPodium);
    } else {
        ui.label(tr!("Nobody has won yet. Press Games, and choose one."));
    }
    Grid::new("wins").max_col_width(ui.available_width() * 0.42).show(ui, |ui| {
        for line in &board.standings {
            let games = line.wins.iter().map(|(game, wins)| format!("{} ×{wins}", title_of(game)));
            one_row(ui, RichText::new(&*line.person.name).color(line.person.color));
            ui.label(line.points.to_string());
            ui.label(aside(Vec::from_iter(games).join(", ")));
            ui.end_row();
        }
    });
    ui.label(aside(tr!("A win is worth ten points for each minute of its game.")));
    if let Some((points, who)) = &board.high_score {
        ui.separator();
        ui.label(tr!("Arcade high score: {points}, by {name}", points, name = who.name));
    }
    input
}
