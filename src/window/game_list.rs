//! Every game that the room can play. Choosing one asks everyone.

use egui::{Align, Color32, Layout, RichText, Sense, Ui, vec2};
use hobnob_net::text::translate;
use hobnob_net::tr;
use hobnob_ui::theme;

use crate::games::catalogue::{CATALOGUE, Entry};
use crate::games::script::library::PARTY_GAMES;
use crate::games::script::listing::GameKey;
use crate::games::{AnyIntent, easel, football};
use crate::session::{Choice, Input, Opening, Purpose, View};
use crate::sprite::{self, Sprite};
use crate::widgets::{aside, main_button, one_row};

/// Of those that players have brought, the first so many are listed.
const MAX_BROUGHT: usize = 24;

/// A sprite, on a ground of this colour.
type Picture = (Sprite, Color32);

#[rustfmt::skip]
fn picture_of(game: &str) -> Picture {
    let rgb = Color32::from_rgb;
    match game {
        "easel" => (&[
            "     nn     ", " kkkkkkkkkk ", " kwwwwwggwk ", " kwwrwwggwk ", " kwrrrwwwwk ", " kwwnwwwewk ",
            " keeeeeeeek ", "nnnnnnnnnnnn", "  nn    nn  ", "  nn    nn  ", " nn      nn ",
        ], rgb(0x8c, 0xc8, 0xe8)),
        "best-answer" => (&[
            " kkkkkkk    ", "kwwwwwwwk   ", "kwkwkwkwk   ", "kwwwwwwwk   ", " kwkkkkkkkk ", " kk kggggggk",
            "    kgkggkgk", "    kggggggk", "    kgkkkkgk", "     kggggk ", "      kkkkk ",
        ], rgb(0x94, 0x60, 0xd0)),
        "doodle-post" => (&[
            "kkkkkkkkkkkk", "kkwwwwwwwwkk", "kwkwwwwwwkwk", "kwwkwwwwkwwk", "kwwwkrrkwwwk", "kwwwrrrrwwwk",
            "kwwwwrrwwwwk", "kwwwwwwwwwwk", "kkkkkkkkkkkk",
        ], rgb(0x38, 0xa8, 0xa0)),
        "magpie" => (&[
            "       kkk  ", "      kkwkkg", "kk   kkkkk b", "kbkkkbbkwk w", " kbbbbkwwk  ", "  kkkkwwk   ",
            "     kkk    ", "     g g    ", "nnnnnnnnnnnn",
        ], rgb(0xf0, 0xa8, 0x70)),
        "football" => (&[
            "   kkkk   ", " kkwwkwkk ", " kwwwwwwk ", "kkwwkkwwwk", "kwwkkkkwkk", "kwwwkkwwwk", "kkwwwwwwwk",
            " kwwwwkwk ", " kkwkwwkk ", "   kkkk   ",
        ], rgb(0x47, 0x92, 0x4e)),
        "arcade" => (&[
            "  w      w  ", "bb w    w bb", "bbbb gg bbbb", " bbbbggbbbb ", "  bb gg bb  ", "            ",
            "     r      ", "     r      ", "     w      ", "   wwwww    ", "  ww r ww   ",
        ], rgb(0x1c, 0x17, 0x40)),
        "duel" => (&[
            "k         k ", "wk       kw ", " wk     kw  ", "  wk   kw   ", "   wk kw    ", "    wkw     ",
            "   rr rr    ", " rr r r rr  ", " r  r r  r  ", " rrr   rrr  ",
        ], rgb(0x58, 0x4f, 0x86)),
        "columns" => (&[
            " r   g   b  ", "rrr ggg bbb ", "www www www ", " w   w   w  ", " w   w   w  ", " w   w   w  ",
            " w   w   w  ", " w   w   w  ", "www www www ",
        ], rgb(0x7a, 0x30, 0x42)),
        _ => (&[
            "    k    ", "   kgk   ", "kkkkgkkkk", "kgggwgggk", " kgggggk ", " kggkggk ", "kggk kggk", "kkk   kkk",
        ], theme::RAISED),
    }
}

/// Returns whether its button was clicked.
fn row(
    ui: &mut Ui,
    (picture, ground): Picture,
    [title, about, size]: [&str; 3],
    button: Option<&str>,
) -> bool {
    let row = ui.horizontal_top(|ui| {
        let (rect, _) = ui.allocate_exact_size(vec2(56.0, 56.0), Sense::hover());
        ui.painter().rect_filled(rect, 4, ground);
        sprite::paint(ui.painter(), picture, rect.center(), 4.0, theme::CREAM);
        let texts = ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let top = vec2(ui.available_width(), 30.0);
            let top = ui.allocate_ui_with_layout(top, Layout::right_to_left(Align::Center), |ui| {
                let name = |verb| format!("{verb} {title}");
                let clicked = button
                    .map(|verb| ui.add(main_button(verb)).accessible_name(name(verb)).clicked());
                let title = RichText::new(title).color(theme::GOLD);
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| one_row(ui, title));
                clicked == Some(true)
            });
            ui.label(RichText::new(about).small());
            ui.label(aside(size));
            top.inner
        });
        texts.inner
    });
    row.inner
}

fn boxed(intent: impl std::any::Any + Send + Sync) -> AnyIntent {
    Box::new(intent)
}

/// `None` if the room's world has no place for it.
fn propose(ui: &Ui, entry: &Entry, view: &View) -> Option<impl FnOnce() -> Input + use<>> {
    let (name, ctx) = (entry.name, ui.ctx().clone());
    let shipped = PARTY_GAMES.iter().find(|game| game.name == name);
    (shipped.is_some() || view.world.start(name, 0).is_some()).then_some(move || {
        if let Some(script) = shipped.map(|game| game.script()) {
            return Input::OpenScript(Opening {
                key: GameKey(script.digest()),
                script,
                purpose: Purpose::Propose,
            });
        }
        let start = match name {
            "easel" => easel::start(&ctx).map(boxed).into(),
            "football" => vec![boxed(football::Intent::Start)],
            _ => Vec::new(),
        };
        Input::Propose(Choice::Town(name.into()), start)
    })
}

pub fn show(ui: &mut Ui, view: &View) -> Option<Input> {
    let (mut input, play) = (None, view.may_start.then(|| tr!("Play")));
    if !view.may_start {
        ui.colored_label(theme::GOLD, tr!("Only an organiser can start a game here."));
    }
    for game in view.available.iter().take(MAX_BROUGHT) {
        let by = view.roster.iter().find(|member| member.id == game.by);
        let about =
            tr!("Brought by {name}", name = by.map_or(tr!("someone"), |member| &member.name));
        let size = tr!("{count} playing", count = game.players);
        let (title, is_on) = (&game.listing.title, game.players > 0);
        let picture =
            picture_of(CATALOGUE.iter().find(|it| it.title == title).map_or("", |it| it.name));
        if row(
            ui,
            picture,
            [translate(title), &about, &size],
            if is_on { Some(tr!("Join")) } else { play },
        ) {
            input = Some(match is_on {
                true => Input::JoinScript(game.listing.clone()),
                false => Input::Propose(Choice::Script(game.listing.clone()), Vec::new()),
            });
        }
        ui.separator();
    }
    for entry in &CATALOGUE {
        let Some(propose) = propose(ui, entry, view) else { continue };
        let (fewest, most, minutes) = (entry.players.start(), entry.players.end(), entry.minutes);
        let size = tr!("{fewest} to {most} players, about {minutes} min", fewest, most, minutes);
        if row(
            ui,
            picture_of(entry.name),
            [translate(entry.title), translate(entry.blurb), &size],
            play,
        ) {
            input = Some(propose());
        }
        if entry.name == "easel" && view.may_start {
            ui.collapsing(tr!("Rounds and time"), easel::settings);
        }
        ui.separator();
    }
    input
}
