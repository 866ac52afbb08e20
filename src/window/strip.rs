//! Notices and questions, in a strip above the scene. It takes room of its own, so it covers no control, and each line
//! lasts only as long as its cause.

use egui::{Frame, Panel, Ui, vec2};
use hobnob_net::{Check, PlayerId};
use hobnob_ui::theme;

use super::checks::{self, sentence};
use crate::games::script::listing::GameKey;
use crate::session::{Call, Handle, Input, View};
use crate::widgets::scrolling_beyond;

/// How long something is shown that is over as soon as it has happened, in seconds.
const PASSING: f64 = 30.0;
const MAX_PASSING: usize = 4;
const MAX_GAMES: usize = 2;
/// The most of the scene's height that the strip takes. Beyond that it scrolls.
const HEIGHT_SHARE: f32 = 0.4;

#[derive(Default)]
pub struct Strip {
    /// Each with when it was first shown, by egui's clock.
    passing: Vec<(String, Option<f64>)>,
    /// Those that the player has put away, for as long as they last.
    dismissed: Vec<Line>,
    /// The scripted game that we are in.
    played: Option<GameKey>,
}

#[derive(Clone, PartialEq)]
enum Line {
    Call(PlayerId, Call),
    Poll(PlayerId),
    /// Whether to share our map. It is asked again when this head count changes.
    Share(usize),
    /// A scripted game that we are not in.
    Game(GameKey),
    Notice(String),
    /// Why someone in another home can't be met.
    Trouble,
}

impl Strip {
    pub fn notify(&mut self, notice: String) {
        self.passing.retain(|(known, _)| *known != notice);
        self.passing.drain(..self.passing.len().saturating_sub(MAX_PASSING - 1));
        self.passing.push((notice, None));
    }

    /// An open invite panel tells of trouble between homes itself. `lasting` are notices whose cause still holds.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        handle: &Handle,
        view: &View,
        is_panel_open: bool,
        lasting: impl Iterator<Item = String>,
    ) {
        let reach = view.ways_in.reach.as_ref().filter(|_| !is_panel_open);
        let trouble = reach.and_then(checks::trouble_between_homes);
        let time = ui.time();
        self.passing.retain_mut(|(_, since)| time - *since.get_or_insert(time) < PASSING);
        let is_heard = |voters: &[PlayerId]| voters.iter().any(|id| !view.muted.contains(id));
        let polls =
            view.polls.iter().filter(|(out, poll)| **out != view.me.id && is_heard(&poll.voters));
        let notices = view.notices.iter().map(ToString::to_string).chain(lasting);
        let notices = notices.chain(self.passing.iter().map(|(notice, _)| notice.clone()));
        let mut lines = Vec::from_iter(view.call.map(|(id, call)| Line::Call(id, call)));
        lines.extend(view.withholds_world.then_some(Line::Share(view.roster.len())));
        lines.extend(polls.map(|(out, _)| Line::Poll(*out)));
        let games = view
            .available
            .iter()
            .filter(|game| game.by != view.me.id && !view.muted.contains(&game.by));
        let games = games
            .filter(|game| view.script.as_ref().is_none_or(|ours| ours.key != game.listing.key));
        let games = Vec::from_iter(games.map(|game| Line::Game(game.listing.key)));
        // One who leaves a game is not asked back at once.
        self.dismissed.extend(
            self.played
                .take_if(|key| view.script.as_ref().is_none_or(|game| game.key != *key))
                .map(Line::Game),
        );
        self.played = view.script.as_ref().map(|game| game.key);
        lines.extend(games.into_iter().take(MAX_GAMES));
        lines.extend(notices.map(Line::Notice));
        lines.extend(trouble.map(|_| Line::Trouble));
        lines.dedup();
        self.dismissed.retain(|line| lines.contains(line));
        lines.retain(|line| !self.dismissed.contains(line));
        if lines.is_empty() {
            return;
        }
        let list = scrolling_beyond(ui.available_height() * HEIGHT_SHARE);
        let frame = Frame::new().fill(theme::PANEL).inner_margin(vec2(10.0, 6.0));
        Panel::top("strip").frame(frame).show(ui, |ui| {
            list.auto_shrink([false, true]).show(ui, |ui| {
                ui.spacing_mut().interact_size.y = 25.0;
                for line in lines {
                    if ui.horizontal_wrapped(|ui| row(ui, &line, handle, view, trouble)).inner {
                        self.dismissed.push(line);
                    }
                }
            });
        });
    }
}

/// Returns whether the player has put it away.
fn row(ui: &mut Ui, line: &Line, handle: &Handle, view: &View, trouble: Option<&Check>) -> bool {
    let member = |id| view.roster.iter().find(|member| member.id == id);
    let name = |id| member(id).map_or("a player who has left", |member| &member.name);
    let mut offer = |text: String, answers: Vec<(&str, Option<Input>)>| {
        ui.colored_label(theme::GOLD, text);
        let clicked = answers.into_iter().filter(|(label, _)| ui.button(*label).clicked()).last();
        clicked.is_some_and(|(_, input)| input.map(|input| handle.send(input)).is_none())
    };
    match *line {
        Line::Call(id, call) => {
            let place = view.figure(id).map_or("", |figure| &figure.whereabouts);
            let (text, yes) = match call {
                Call::Duel => (format!("{} challenges you to a duel!", name(id)), "Accept"),
                _ => (format!("{} calls everyone over ({place}).", name(id)), "Go there"),
            };
            let answer = |is_yes| Some(Input::Answer(is_yes));
            offer(text, vec![(yes, answer(true)), ("Not now", answer(false))])
        }
        Line::Poll(out) => view.polls.get(&out).is_some_and(|poll| {
            let (cast, needed) = (poll.voters.len(), poll.needed());
            let text = format!("Vote {} out? {cast} of the {needed} votes needed.", name(out));
            match poll.voters.contains(&view.me.id) {
                true => offer(text, vec![("Take my vote back", Some(Input::Vote(None)))]),
                false => {
                    offer(text, vec![("Vote out", Some(Input::Vote(Some(out)))), ("No", None)])
                }
            }
        }),
        Line::Share(_) => offer(
            "This room is public, so anyone nearby can join. Send your map to whoever does?".into(),
            vec![("Share the map", Some(Input::ShareWorld)), ("Not now", None)],
        ),
        Line::Game(key) => {
            view.available.iter().find(|game| game.listing.key == key).is_some_and(|game| {
                let verb = if game.players > 0 { "is playing" } else { "has made" };
                let join = Some(Input::JoinScript(game.listing.clone()));
                offer(
                    format!("{} {verb} “{}”.", name(game.by), game.listing.title),
                    vec![("Join", join), ("Not now", None)],
                )
            })
        }
        Line::Notice(ref notice) => offer(sentence(notice), vec![("Dismiss", None)]),
        Line::Trouble => trouble.is_some_and(|check| {
            checks::explain(ui, check);
            let is_dismissed = ui.button("Dismiss").clicked();
            if check.details.is_some() {
                ui.end_row();
                ui.vertical(|ui| {
                    checks::details(ui, "trouble", |ui| checks::particulars(ui, check))
                });
            }
            is_dismissed
        }),
    }
}
