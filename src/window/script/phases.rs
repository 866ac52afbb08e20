//! What stands around any scripted game: its rules before it, and its result or its mistake after it.

use egui::{Label, RichText, Sense, Ui, vec2};
use hobnob_net::text::translate;
use hobnob_net::tr;
use hobnob_ui::theme;

use super::paint::{Cast, words};
use super::{Request, album};
use crate::games::script::{Ending, Intent, Mistake, Phase};
use crate::session::Input;
use crate::widgets::{aside, main_button, one_row, title};
use crate::window::files;

/// More would push the buttons below them out of sight.
const MOST_STANDINGS: usize = 6;

const MAX_FIGURES: usize = 5;

/// `is_ours` says whether the player is its author.
pub fn show(ui: &mut Ui, cast: &Cast<'_>, is_ours: bool, requests: &mut Vec<Request>) {
    let game = cast.game;
    ui.spacing_mut().interact_size.y = 34.0;
    match &game.phase {
        Phase::Playing => {}
        Phase::Loading => drop(ui.label(tr!("Getting the game…"))),
        Phase::Full => drop(ui.label(tr!("This game is full. You will be in the next."))),
        Phase::Gathering => {
            title(ui, tr!("How to play"));
            game.cover.about.lines().for_each(|line| drop(ui.label(translate(line))));
            start(ui, cast, tr!("Start"), requests);
        }
        Phase::Over(ending) => {
            result(ui, cast, ending);
            if let Some(columns) = game.scene.album.as_ref().filter(|it| !it.is_empty())
                && ui.button(tr!("Save the album as a picture")).clicked()
            {
                let saved = files::save(
                    &files::file_name(&game.cover.title),
                    ".png",
                    &album::png(ui, game, columns),
                );
                requests.push(Request::Notify(saved));
            }
            start(ui, cast, tr!("Play again"), requests);
        }
        Phase::Stopped(mistake) => {
            stopped(ui, mistake, is_ours);
            if is_ours && ui.add(main_button(tr!("Mend it"))).clicked() {
                requests.push(Request::Edit(game.key));
            }
            if game.round.is_some() {
                start(ui, cast, tr!("Try again"), requests);
            }
        }
    }
}

fn start(ui: &mut Ui, cast: &Cast<'_>, label: &str, requests: &mut Vec<Request>) {
    let (here, fewest) = (cast.game.head_count, cast.game.cover.fewest);
    ui.add_space(2.0);
    ui.horizontal_wrapped(|ui| {
        if ui
            .add_enabled(
                here >= fewest && cast.view.may_start,
                main_button(label).min_size(vec2(110.0, 0.0)),
            )
            .clicked()
        {
            requests.push(Request::Send(Input::Game(Box::new(Intent::Start))));
        }
        if here < fewest && ui.button(tr!("Add a bot")).clicked() {
            requests.push(Request::Bots(cast.view.companions + 1));
        }
    });
    ui.label(aside(match here < fewest {
        true => tr!(
            "{count} player is here, and it needs {fewest}."
                | "{count} players are here, and it needs {fewest}.",
            count = here,
            fewest
        ),
        false if !cast.view.may_start => tr!("Only an organiser can start a game here.").into(),
        false => tr!(
            "{count} player is here. Others can join later."
                | "{count} players are here. Others can join later.",
            count = here
        ),
    }));
}

fn result(ui: &mut Ui, cast: &Cast<'_>, Ending { winners, note }: &Ending) {
    let game = cast.game;
    let winners = Vec::from_iter(winners.iter().filter_map(|seat| game.person(*seat)));
    let headline = match &winners[..] {
        [] => tr!("Nobody wins").into(),
        [winner] if winner.is_me => tr!("You win!").into(),
        [winner] => tr!("{name} wins!", name = winner.name),
        [first, second] => {
            tr!("{name} and {other_name} win!", name = first.name, other_name = second.name)
        }
        many if many.iter().any(|it| it.is_me) => {
            tr!("You and {many} others win!", many = many.len() - 1)
        }
        many => tr!("{many} players win!", many = many.len()),
    };
    ui.vertical_centered(|ui| {
        title(ui, headline);
        let shown = &winners[..winners.len().min(MAX_FIGURES)];
        let (rect, _) = ui.allocate_exact_size(
            vec2(40.0 * shown.len() as f32, if shown.is_empty() { 0.0 } else { 60.0 }),
            Sense::hover(),
        );
        for (person, at) in shown.iter().zip(0_u8..) {
            let feet = rect.left_bottom() + vec2(40.0 * f32::from(at) + 20.0, -10.0);
            ui.painter().rect_filled(
                egui::Rect::from_min_size(feet + vec2(-20.0, 1.0), vec2(40.0, 9.0)),
                0,
                theme::GOLD,
            );
            cast.figure(ui.painter(), person, feet, 2.0);
        }
        note.iter().for_each(|note| drop(ui.label(words(note))));
    });
    if game.scene.has_scores {
        standings(ui, cast, MOST_STANDINGS);
    }
}

/// The best so many, and the player's own.
pub fn standings(ui: &mut Ui, cast: &Cast<'_>, most: usize) {
    let mut ranked =
        Vec::from_iter(cast.game.players.iter().filter(|(_, it)| it.is_here || it.score != 0));
    ranked.sort_by_key(|(_, standing)| std::cmp::Reverse(standing.score));
    ui.scope(|ui| {
        (ui.spacing_mut().interact_size.y, ui.spacing_mut().item_spacing.y) = (16.0, 1.0);
        for (_, (person, standing)) in ranked
            .into_iter()
            .enumerate()
            .filter(|(rank, (person, _))| *rank < most || person.is_me)
        {
            let name = |ui: &mut Ui| one_row(ui, RichText::new(&*person.name).color(person.color));
            egui::Sides::new()
                .shrink_left()
                .truncate()
                .show(ui, name, |ui| ui.label(standing.score.to_string()));
        }
    });
}

/// Only its author is shown the words, since a script can choose those.
fn stopped(ui: &mut Ui, mistake: &Mistake, is_ours: bool) {
    title(ui, tr!("The game has stopped"));
    if is_ours {
        ui.add(Label::new(RichText::new(mistake.to_string()).color(theme::RED)));
        return;
    }
    ui.label(tr!("It has a mistake in it. Nothing else is harmed, and the room goes on."));
    ui.collapsing(tr!("Details for its author"), |ui| {
        ui.label(RichText::new(mistake.to_string()).monospace().weak())
    });
}
