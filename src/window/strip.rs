//! Notices and questions, in a strip above the scene. It takes room of its own, so it covers no control, and each line
//! lasts only as long as its cause.

use std::sync::Arc;

use egui::{Frame, Panel, TextEdit, Ui, vec2};
use hobnob_net::{Check, MAX_NAME_CHARS, PlayerId, RoomTime, plain_text, tr};
use hobnob_ui::theme;

use super::checks::{self, sentence};
use crate::games::catalogue::title_of;
use crate::games::script::MAX_TITLE_CHARS;
use crate::games::script::listing::GameKey;
use crate::session::{Call, Choice, Handle, Input, View};
use crate::widgets::{aside, scrolling_beyond};

/// How long something is shown that is over as soon as it has happened, in seconds.
const PASSING: f64 = 30.0;
const MAX_PASSING: usize = 4;
const MAX_GAMES: usize = 2;
const MAX_READY_NAMED: usize = 6;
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
    /// Of those who knock.
    turned_away: Vec<PlayerId>,
    /// The name that the player is typing.
    name: String,
}

#[derive(Clone, PartialEq)]
enum Line {
    /// Who knocks first, and how many do.
    Knock(PlayerId, usize),
    /// By when it was made.
    Proposal(RoomTime),
    Pin(String),
    /// Ours is taken.
    Name(Arc<str>),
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
        self.turned_away.retain(|id| view.knocks.iter().any(|knock| knock.id == *id));
        let knocks =
            Vec::from_iter(view.knocks.iter().filter(|it| !self.turned_away.contains(&it.id)));
        let mut lines =
            Vec::from_iter(knocks.first().map(|first| Line::Knock(first.id, knocks.len())));
        let asking = view.asking.as_ref().filter(|it| it.answers.get(&view.me.id) != Some(&false));
        lines.extend(asking.map(|asking| Line::Proposal(asking.proposal.made)));
        lines.extend((!view.orders.pin.is_empty()).then(|| Line::Pin(view.orders.pin.clone())));
        lines.extend(view.refused_name.clone().map(Line::Name));
        lines.extend(view.call.map(|(id, call)| Line::Call(id, call)));
        lines.extend(view.withholds_world.then_some(Line::Share(view.roster.len())));
        lines.extend(polls.map(|(out, _)| Line::Poll(*out)));
        let games = view.available.iter().filter(|game| {
            view.asking.is_none() && game.by != view.me.id && !view.muted.contains(&game.by)
        });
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
                    match (
                        ui.horizontal_wrapped(|ui| self.row(ui, &line, handle, view, trouble))
                            .inner,
                        line,
                    ) {
                        (true, Line::Knock(id, _)) => self.turned_away.push(id),
                        (true, line) => self.dismissed.push(line),
                        (false, _) => {}
                    }
                }
            });
        });
    }

    /// Returns whether the player has put it away.
    fn row(
        &mut self,
        ui: &mut Ui,
        line: &Line,
        handle: &Handle,
        view: &View,
        trouble: Option<&Check>,
    ) -> bool {
        let member = |id| view.roster.iter().find(|member| member.id == id);
        let name = |id| member(id).map_or(tr!("a player who has left"), |member| &member.name);
        let offer = |ui: &mut Ui, text: String, answers: Vec<(&str, Option<Input>)>| {
            ui.colored_label(theme::GOLD, text);
            let clicked =
                answers.into_iter().filter(|(label, _)| ui.button(*label).clicked()).last();
            clicked.is_some_and(|(_, input)| input.map(|input| handle.send(input)).is_none())
        };
        match *line {
            Line::Knock(id, count) => {
                let name =
                    view.knocks.iter().find(|knock| knock.id == id).map_or("", |knock| &knock.name);
                let all = view
                    .knocks
                    .iter()
                    .map(|knock| knock.id)
                    .filter(|id| !self.turned_away.contains(id));
                let everyone = tr!("Let all {count} in", count);
                let mut answers = vec![(tr!("Let in"), Some(Input::LetIn(vec![id])))];
                answers
                    .extend((count > 1).then(|| (&*everyone, Some(Input::LetIn(all.collect())))));
                answers.push((tr!("No"), None));
                offer(ui, tr!("{name} is knocking.", name), answers)
            }
            Line::Proposal(_) => view.asking.as_ref().is_some_and(|asking| {
                let game = match &asking.proposal.choice {
                    Choice::Town(game) => plain_text(title_of(game), MAX_TITLE_CHARS),
                    Choice::Script(listing) => title_of(&listing.title).into(),
                };
                let ready = |is_ready| Some(Input::Ready(is_ready));
                let (text, answers) = match asking.answers.get(&view.me.id) {
                    Some(_) if asking.proposal.is_on => {
                        (tr!("“{game}” is about to start.", game), vec![])
                    }
                    Some(_) if asking.by == view.me.id => (
                        tr!("Who will play “{game}”?", game),
                        vec![
                            (tr!("Start now"), Some(Input::StartProposal)),
                            (tr!("Cancel"), ready(false)),
                        ],
                    ),
                    Some(_) => {
                        (tr!("Who will play “{game}”?", game), vec![(tr!("Not now"), ready(false))])
                    }
                    None => (
                        tr!("{name} asks everyone to play “{game}”.", name = name(asking.by), game),
                        vec![(tr!("Ready"), ready(true)), (tr!("Not now"), ready(false))],
                    ),
                };
                offer(ui, text, answers);
                let ready = asking.ready();
                let names = Vec::from_iter(ready.iter().take(MAX_READY_NAMED).map(|id| name(*id)))
                    .join(", ");
                let more = if ready.len() > MAX_READY_NAMED { "…" } else { "" };
                let (count, all) = (ready.len(), view.roster.len());
                ui.label(aside(tr!(
                    "Ready, {count} of {all}: {names}",
                    count,
                    all,
                    names = names + more
                )));
                false
            }),
            Line::Pin(ref text) => {
                offer(ui, tr!("Pinned: {text}", text), vec![(tr!("Hide"), None)])
            }
            Line::Name(ref wanted) => {
                let given = &view.me.name;
                ui.colored_label(
                    theme::GOLD,
                    tr!(
                        "Someone here is already called “{wanted}”, so you are “{given}”.",
                        wanted,
                        given
                    ),
                );
                let field = TextEdit::singleline(&mut self.name).hint_text(tr!("Another name"));
                let field = ui
                    .add(field.char_limit(MAX_NAME_CHARS).desired_width(130.0))
                    .accessible_name(tr!("Another name"));
                if (ui.button(tr!("Use it")).clicked() || field.lost_focus())
                    && !self.name.trim().is_empty()
                {
                    handle.send(Input::Rename(std::mem::take(&mut self.name)));
                }
                ui.button(tr!("Dismiss")).clicked()
            }
            Line::Call(id, call) => {
                let place = view.figure(id).map_or("", |figure| &figure.whereabouts);
                let (text, yes) = match call {
                    Call::Duel => {
                        (tr!("{name} challenges you to a duel!", name = name(id)), tr!("Accept"))
                    }
                    _ => (
                        tr!("{name} calls everyone over ({place}).", name = name(id), place),
                        tr!("Go there"),
                    ),
                };
                let answer = |is_yes| Some(Input::Answer(is_yes));
                offer(ui, text, vec![(yes, answer(true)), (tr!("Not now"), answer(false))])
            }
            Line::Poll(out) => view.polls.get(&out).is_some_and(|poll| {
                let (cast, needed) = (poll.voters.len(), poll.needed());
                let text = tr!(
                    "Vote {name} out? {cast} of the {needed} votes needed.",
                    name = name(out),
                    cast,
                    needed
                );
                match poll.voters.contains(&view.me.id) {
                    true => {
                        offer(ui, text, vec![(tr!("Take my vote back"), Some(Input::Vote(None)))])
                    }
                    false => offer(
                        ui,
                        text,
                        vec![(tr!("Vote out"), Some(Input::Vote(Some(out)))), (tr!("No"), None)],
                    ),
                }
            }),
            Line::Share(_) => offer(
                ui,
                tr!(
                    "This room is public, so anyone nearby can join. Send your map to whoever does?"
                )
                .into(),
                vec![(tr!("Share the map"), Some(Input::ShareWorld)), (tr!("Not now"), None)],
            ),
            Line::Game(key) => {
                view.available.iter().find(|game| game.listing.key == key).is_some_and(|game| {
                    let (name, title) = (name(game.by), title_of(&game.listing.title));
                    let text = match game.players {
                        0 => tr!("{name} has made “{title}”.", name, title),
                        _ => tr!("{name} is playing “{title}”.", name, title),
                    };
                    let join = Some(Input::JoinScript(game.listing.clone()));
                    offer(ui, text, vec![(tr!("Join"), join), (tr!("Not now"), None)])
                })
            }
            Line::Notice(ref notice) => offer(ui, sentence(notice), vec![(tr!("Dismiss"), None)]),
            Line::Trouble => trouble.is_some_and(|check| {
                checks::explain(ui, check);
                let is_dismissed = ui.button(tr!("Dismiss")).clicked();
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
}
