//! The part of the window that a scripted game has. The bar above it is ours, and nothing that a script draws leaves it.

use std::cmp::Reverse;

use egui::{
    Align, Align2, Area, Color32, FontId, Frame, Id, Layout, Order, Panel, Pos2, Rect, RichText,
    ScrollArea,
};
use egui::{Sides, Ui, UiBuilder, pos2, vec2};
use hobnob_net::text::translate;
use hobnob_net::tr;
use hobnob_ui::{Camera, theme};

use super::paint::{self, Cast, color_of, words};
use super::widgets::{Drafts, paper_frame};
use super::{Request, phases};
use crate::games::script::scene::Widget;
use crate::games::script::{Intent, Phase};
use crate::games::waiting;
use crate::screen;
use crate::session::Input;
use crate::widgets::{aside, one_row, scrolling_beyond};
use crate::window::voice;

const COLUMN: f32 = 520.0;
const CURTAIN: Color32 = Color32::from_rgb(0x94, 0x60, 0xd0);
/// In a lower pane, the players make way for the game.
const LINEUP_NEEDS: f32 = 400.0;
/// What one player needs there, for a name that can be read.
const LEAST_GAP: f32 = 58.0;
/// A countdown turns red for its last seconds.
const HURRY: f64 = 5.0;

#[derive(Default)]
pub struct Pane {
    drafts: Drafts,
    pub requests: Vec<Request>,
}

impl Pane {
    /// `is_ours` says whether the player is its author.
    pub fn bar(&mut self, ui: &mut Ui, cast: &Cast<'_>, is_ours: bool) {
        let (game, frame) =
            (cast.game, Frame::new().fill(theme::INK).inner_margin(vec2(10.0, 4.0)));
        Panel::top("script bar").frame(frame).show_separator_line(false).show(ui, |ui| {
            let name = |ui: &mut Ui| {
                one_row(ui, RichText::new(translate(&game.cover.title)).color(theme::GOLD));
                one_row(ui, aside(tr!("a scripted game")));
            };
            let buttons = |ui: &mut Ui| {
                if !screen::is_small(ui) && ui.button(tr!("Leave the game")).clicked() {
                    self.requests.push(Request::Send(Input::Leave));
                }
                if let Some(script) = game.script.as_ref().filter(|_| {
                    ui.button(if is_ours { tr!("Edit") } else { tr!("Remix") }).clicked()
                }) {
                    self.requests.push(if is_ours {
                        Request::Edit(game.key)
                    } else {
                        Request::Remix(script.text().into())
                    });
                }
            };
            Sides::new().height(26.0).shrink_left().truncate().show(ui, name, buttons);
            for line in game.printed.iter().filter(|_| is_ours).take(6) {
                one_row(ui, RichText::new(words(line)).monospace().weak());
            }
        });
    }

    /// For a game with a screen of its own.
    pub fn screen(&mut self, ui: &mut Ui, cast: &Cast<'_>, is_ours: bool) {
        let (pane, game) = (ui.available_rect_before_wrap(), cast.game);
        let is_playing = game.phase == Phase::Playing;
        let is_drawing =
            is_playing && game.scene.widgets.iter().any(|it| matches!(it, Widget::Paper { .. }));
        let has_lineup = pane.height() >= LINEUP_NEEDS && !(is_drawing && screen::is_small(ui));
        let scale = if screen::is_small(ui) { 2.0 } else { 3.0 };
        let lineup = if has_lineup { 24.0 * scale + 58.0 } else { 0.0 };
        let mut ui = ui.new_child(UiBuilder::new().max_rect(pane));
        ui.set_clip_rect(pane);
        let curtain = game.scene.backdrop.filter(|_| is_playing).map_or(CURTAIN, color_of);
        paint::backdrop(
            ui.painter(),
            pane,
            pane.bottom() - if has_lineup { 52.0 } else { 0.0 },
            curtain,
        );
        if has_lineup {
            line_up(&ui, cast, pane.with_min_y(pane.bottom() - lineup), scale);
        }
        let column = pane
            .with_max_y(pane.bottom() - lineup)
            .shrink2(vec2((pane.width() - COLUMN).max(20.0) / 2.0, 6.0));
        let mut column =
            ui.new_child(UiBuilder::new().max_rect(column).layout(Layout::top_down(Align::Min)));
        column.add_space(if screen::is_small(&ui) { 0.0 } else { 22.0 });
        if is_playing {
            banner(&mut column, cast);
        }
        let height = column.available_height();
        ScrollArea::vertical().id_salt("script").auto_shrink(false).show(&mut column, |ui| {
            match is_playing {
                true => self.widgets(ui, cast, height, false),
                false => self.phase(ui, cast, is_ours),
            }
        });
        self.wait(&ui, cast, pane);
    }

    /// For a game on the map, which has been drawn in `pane`.
    pub fn overlay(
        &mut self,
        ui: &Ui,
        cast: &Cast<'_>,
        (pane, camera): (Rect, Camera),
        fraction: f32,
        is_ours: bool,
    ) {
        let (game, painter) = (cast.game, ui.painter_at(pane));
        let is_playing = game.phase == Phase::Playing;
        if is_playing {
            cast.shapes(&painter, &camera, &game.scene.shapes);
            for ((person, _), look) in
                game.players.iter().zip(&game.scene.looks).filter(|(_, look)| !look.is_hidden)
            {
                let figure =
                    cast.view.figure(person.id).filter(|it| it.pose.zone == cast.view.me.pose.zone);
                if let Some((figure, caption)) = figure.zip(look.caption.as_ref()) {
                    paint::label(
                        &painter,
                        caption,
                        camera.to_screen(figure.position(fraction).into()) + vec2(0.0, 20.0),
                        theme::GOLD,
                    );
                }
            }
            if let Some(to) = game.scene.guide {
                let [from, to] = [cast.view.me.position(fraction), to]
                    .map(|it| camera.to_screen(Pos2::from(it)));
                paint::guide(&painter, pane, from, to);
            }
        }
        // Upright, it goes above the player, and otherwise beside it.
        let is_upright = pane.aspect_ratio() < 1.0;
        let width = if is_upright {
            pane.width() - 16.0
        } else {
            (pane.width() * 0.38).clamp(200.0, 340.0)
        };
        let height = pane.height()
            * if is_upright && is_playing {
                0.36
            } else if is_upright {
                0.7
            } else {
                0.85
            };
        let card = Area::new(Id::unique("script card"))
            .order(Order::Middle)
            .fixed_pos(pane.min + vec2(8.0, 8.0));
        card.constrain_to(pane).show(ui, |ui| {
            ui.set_clip_rect(pane);
            ui.set_width(width);
            if is_playing {
                banner(ui, cast);
            }
            let frame = Frame::new()
                .fill(CURTAIN.lerp_to_gamma(theme::INK, 0.6).gamma_multiply(0.92))
                .corner_radius(4)
                .inner_margin(8);
            scrolling_beyond(height).id_salt("script").show(ui, |ui| {
                if !is_playing {
                    return self.phase(ui, cast, is_ours);
                }
                if game.scene.widgets.is_empty() {
                    self.widgets(ui, cast, height, true);
                } else {
                    frame.show(ui, |ui| self.widgets(ui, cast, height, true));
                }
            });
        });
        if is_playing && game.scene.has_scores {
            let board = Area::new(Id::unique("script scores"))
                .order(Order::Middle)
                .interactable(false)
                .pivot(Align2::RIGHT_BOTTOM);
            board.fixed_pos(pane.right_bottom() - vec2(8.0, 8.0)).constrain_to(pane).show(
                ui,
                |ui| {
                    Frame::new()
                        .fill(theme::INK.gamma_multiply(0.85))
                        .corner_radius(4)
                        .inner_margin(8)
                        .show(ui, |ui| {
                            ui.set_width(140.0);
                            phases::standings(ui, cast, 4);
                        });
                },
            );
        }
        self.wait(ui, cast, pane);
    }

    fn widgets(&mut self, ui: &mut Ui, cast: &Cast<'_>, height: f32, is_tight: bool) {
        if let Some((action, answer)) = self.drafts.show(ui, cast, height, is_tight) {
            self.requests
                .push(Request::Send(Input::Game(Box::new(Intent::Answer(action, answer)))));
        }
    }

    fn phase(&mut self, ui: &mut Ui, cast: &Cast<'_>, is_ours: bool) {
        self.drafts = Drafts::default();
        theme::card().fill(theme::PANEL).show(ui, |ui| {
            ui.set_width(ui.available_width());
            phases::show(ui, cast, is_ours, &mut self.requests);
        });
    }

    fn wait(&mut self, ui: &Ui, cast: &Cast<'_>, pane: Rect) {
        if !cast.game.awaited.is_empty() && waiting::show(ui, pane, &cast.game.awaited) {
            self.requests.push(Request::Send(Input::Game(Box::new(Intent::GoOn))));
        }
    }
}

fn banner(ui: &mut Ui, cast: &Cast<'_>) {
    let (scene, now) = (&cast.game.scene, cast.game.now);
    if scene.banner.is_none() && scene.ends.is_none() {
        return;
    }
    paper_frame().fill(Color32::from_rgb(0xff, 0xe0, 0x70)).inner_margin(vec2(10.0, 4.0)).show(
        ui,
        |ui| {
            let text = RichText::new(hobnob_net::plain_text(
                &words(scene.banner.as_deref().unwrap_or_default()),
                80,
            ));
            let clock = |ui: &mut Ui| {
                if let Some(left) = scene.ends.map(|ends| (ends - now).clamp(0.0, 5999.0).ceil()) {
                    let color = if left <= HURRY {
                        Color32::from_rgb(0xc0, 0x28, 0x30)
                    } else {
                        theme::INK
                    };
                    ui.label(
                        RichText::new(format!("{}:{:02}", left as u32 / 60, left as u32 % 60))
                            .monospace()
                            .size(16.0)
                            .color(color),
                    );
                }
            };
            Sides::new().shrink_left().wrap().show(
                ui,
                |ui| ui.label(text.color(theme::INK).size(16.0)),
                clock,
            );
        },
    );
}

/// The players' own figures, on the boards. Of a crowd, they are our own and those with the best scores.
fn line_up(ui: &Ui, cast: &Cast<'_>, strip: Rect, scale: f32) {
    let (game, painter) = (cast.game, ui.painter());
    let is_playing = game.phase == Phase::Playing;
    let mut here = Vec::from_iter(
        game.players.iter().enumerate().filter(|(_, (_, standing))| standing.is_here),
    );
    // A score that the script does not show must not show by who stands here.
    let shown = |score| game.scene.has_scores.then_some(score);
    here.sort_by_key(|(_, (person, standing))| Reverse((person.is_me, shown(standing.score))));
    here.truncate((strip.width() / LEAST_GAP) as usize);
    here.sort_by_key(|(seat, _)| *seat);
    let gap = (strip.width() / here.len().max(1) as f32).min(110.0);
    let (scale, first) = (
        scale.min((gap / 14.0).floor().max(1.0)),
        strip.center().x - gap * (here.len() as f32 - 1.0) / 2.0,
    );
    for (&(seat, (person, standing)), at) in here.iter().zip(0_u8..) {
        let feet = pos2(first + gap * f32::from(at), strip.bottom() - 42.0);
        let look = game.scene.looks.get(seat).filter(|_| is_playing);
        if look.is_some_and(|look| look.is_hidden) {
            continue;
        }
        if let Some(color) = look.and_then(|look| look.ring).or(standing.team_color) {
            painter.add(egui::Shape::ellipse_filled(
                feet,
                vec2(10.0, 4.5) * scale,
                color_of(color),
            ));
        }
        if cast.view.speakers.contains(&person.id) {
            voice::paint_ring(painter, feet, scale * 0.8);
        }
        cast.figure(painter, person, feet, scale);
        let line = |text: &str, below: f32, color| {
            let mut job = egui::text::LayoutJob::simple_singleline(
                text.into(),
                FontId::proportional(13.0),
                color,
            );
            job.wrap = egui::text::TextWrapping::truncate_at_width(gap - 6.0);
            let galley = painter.layout_job(job);
            let rect = Align2::CENTER_TOP.anchor_size(feet + vec2(0.0, below), galley.size());
            painter.rect_filled(rect.expand2(vec2(2.0, 0.0)), 3, theme::INK.gamma_multiply(0.85));
            painter.galley(rect.min, galley, color);
        };
        line(&person.name, 8.0, person.color.into());
        if game.scene.has_scores {
            line(&standing.score.to_string(), 24.0, theme::CREAM);
        }
        if let Some(caption) = look.and_then(|look| look.caption.as_ref()) {
            line(&words(caption), -22.0 * scale - 16.0, theme::GOLD);
        }
    }
}
