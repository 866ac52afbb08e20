//! Draws the Duel House: the two moves on the wall, the three hands to pick from, and the menu.

use egui::{Align, Color32, Id, Key, Layout, Rect, RichText, Role, Sense, Ui, WidgetInfo, vec2};
use hobnob_net::tr;
use hobnob_ui::{Canvas, key_name, theme};

use super::art::{self, SCENE, TABLE};
use super::bout::ROUNDS_TO_WIN;
use super::gallery::Watched;
use super::{Decision, Ending, Hand, Intent, Outcome, Parting, Snapshot, Table, Tally};
use crate::games::Person;
use crate::games::stage::{self, Stage, dark};
use crate::widgets::one_row;

/// Where our side is, the middle, and the opponent's side.
const OURS: f32 = 37.0;
const MIDDLE: f32 = SCENE[0] / 2.0;
const THEIRS: f32 = SCENE[0] - OURS;
/// The height at which moves are shown.
const MOVES: f32 = 55.0;

/// What is seen of one player's move.
#[derive(Clone, Copy)]
enum Move {
    Undecided,
    Sealed,
    Open(Hand),
}

pub(super) fn show(ui: &mut Ui, house: &Snapshot, keys_enabled: bool) -> Vec<Intent> {
    let bindings = [
        (Key::Num1, Intent::Play(Hand::Rock)),
        (Key::Num2, Intent::Play(Hand::Paper)),
        (Key::Num3, Intent::Play(Hand::Scissors)),
        (Key::O, Intent::NewOpponent),
    ];
    let mut intents = if keys_enabled { stage::struck(ui, bindings) } else { Vec::new() };

    stage::header(ui, |ui| intents.extend(menu(ui, house)));
    let o = key_name(ui, Key::O);
    let help = [
        ("1", tr!("rock")),
        ("2", tr!("paper")),
        ("3", tr!("scissors")),
        (&o, tr!("new opponent")),
    ];
    let line = match &house.parting {
        Some(parting) => RichText::new(farewell(parting)).color(theme::GOLD),
        None => RichText::new(tr!("Best of three, and the winner stays on.")).weak(),
    };
    stage::footer(ui, &help, |ui| drop(one_row(ui, line)));

    let canvas = Canvas::new(ui, tr!("Duel table"));
    let mut stage = Stage::new(ui, canvas.rect(), SCENE.into());
    art::room(&mut stage);
    let (text, color) = house.table.as_ref().map_or_else(|| while_waiting(house), headline);
    let size = (8.0 * stage.camera().scale()).clamp(14.0, 30.0);
    stage.label(ui, [MIDDLE, 12.0], SCENE[0] - 30.0, RichText::new(text).size(size).color(color));
    match (&house.table, &house.watched) {
        (Some(table), _) => duel(&mut stage, ui, &house.me, table),
        (None, Some(watched)) => watch(&mut stage, ui, watched),
        (None, None) => {
            side(&mut stage, ui, OURS, &house.me, Move::Undecided);
            art::banner(&mut stage, THEIRS, theme::RAISED);
            for dot in 0..(ui.time() * 2.0) as u32 % 4 {
                stage.block([THEIRS - 10.0 + 8.0 * dot as f32, MOVES], [4.0, 4.0], theme::MUTED);
            }
        }
    }
    let picked = hands(&mut stage, ui, house.table.as_ref());
    intents.extend(picked.map(Intent::Play));
    intents
}

fn menu(ui: &mut Ui, house: &Snapshot) -> Option<Intent> {
    ui.heading(house.table.as_ref().map_or(tr!("In line").into(), |table| {
        tr!("Round {round}", round = table.result.map_or(table.round, |played| played.round))
    }));
    if stage::is_wide(ui) {
        ui.weak(tr!("{head_count} in the house", head_count = house.head_count));
    }
    let button = ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        ui.add_enabled(house.table.is_some(), egui::Button::new(tr!("New opponent")))
    });
    button.inner.clicked().then_some(Intent::NewOpponent)
}

fn while_waiting(Snapshot { watched, rival, .. }: &Snapshot) -> (String, Color32) {
    let winner = watched.as_ref().and_then(|it| {
        Some(&it.duellists[it.table.wins.iter().position(|&wins| wins >= ROUNDS_TO_WIN)?])
    });
    match (rival, watched, winner) {
        (Some(rival), ..) => (tr!("Waiting for {name}", name = rival.name), theme::CREAM),
        (.., Some(winner)) => (tr!("{name} wins the duel!", name = winner.name), theme::GOLD),
        (_, Some(_), _) => (tr!("Watching, until your turn").into(), theme::CREAM),
        _ => (tr!("Waiting for a player").into(), theme::CREAM),
    }
}

fn headline(table: &Table) -> (String, Color32) {
    let name = &table.opponent.name;
    match (table.result.map(|played| played.outcome), table.ours, table.has_opponent_locked_in) {
        _ if table.tally.outcome() == Some(Outcome::Win) => {
            (tr!("You win the duel!").into(), theme::GOLD)
        }
        _ if table.tally.outcome().is_some() => (tr!("{name} wins the duel", name), theme::RED),
        (Some(Outcome::Win), ..) => (tr!("You win!").into(), theme::GREEN),
        (Some(Outcome::Lose), ..) => (tr!("You lose").into(), theme::RED),
        (Some(Outcome::Tie), ..) => (tr!("A tie").into(), theme::GOLD),
        (None, None, false) => (tr!("Pick your move").into(), theme::CREAM),
        (None, None, true) => (tr!("{name} has locked in", name), theme::CREAM),
        (None, Some(_), false) => (tr!("Waiting for {name}", name), theme::MUTED),
        (None, Some(_), true) => (tr!("Waiting for {name} to reveal", name), theme::MUTED),
    }
}

fn farewell(Parting { opponent, ending, tally }: &Parting) -> String {
    let (name, Tally { wins, losses, .. }) = (&opponent.name, tally);
    let why = match ending {
        _ if tally.outcome() == Some(Outcome::Win) => tr!("You beat {name}", name),
        _ if tally.outcome().is_some() => tr!("{name} beat you", name),
        Ending::WeLeft => tr!("You left the duel with {name}", name),
        Ending::TheyLeft => tr!("{name} left the duel", name),
        Ending::Disconnected => tr!("{name} disconnected", name),
        Ending::FalseReveal => tr!("You take the round: {name} forfeits for a false reveal", name),
        Ending::WithheldReveal => {
            tr!("You take the round: {name} forfeits for not revealing", name)
        }
    };
    tr!("{why}. You won {wins} and lost {losses}.", why, wins, losses)
}

fn duel(stage: &mut Stage, ui: &mut Ui, me: &Person, table: &Table) {
    let hidden = if table.has_opponent_locked_in { Move::Sealed } else { Move::Undecided };
    let (ours, theirs) = match table.result.map(|played| (played.ours, played.decision)) {
        Some((ours, Decision::Shown(theirs))) => (Move::Open(ours), Move::Open(theirs)),
        _ => (table.ours.map_or(Move::Undecided, Move::Open), hidden),
    };
    side(stage, ui, OURS, me, ours);
    side(stage, ui, THEIRS, &table.opponent, theirs);
    let Tally { wins, losses, ties } = table.tally;
    score(stage, ui, [wins, losses]);
    stage.label(ui, [MIDDLE, MOVES + 10.0], 38.0, RichText::new(tr!("{ties} tied", ties)).weak());
}

fn watch(stage: &mut Stage, ui: &mut Ui, Watched { duellists, table }: &Watched) {
    for (at, x) in [OURS, THEIRS].into_iter().enumerate() {
        let hidden = if table.is_locked_in[at] { Move::Sealed } else { Move::Undecided };
        let shown = table.hands.map_or(hidden, |hands| Move::Open(hands[at]));
        side(stage, ui, x, &duellists[at], shown);
    }
    score(stage, ui, table.wins);
}

fn score(stage: &mut Stage, ui: &mut Ui, [wins, losses]: [u32; 2]) {
    let size = (9.0 * stage.camera().scale()).clamp(14.0, 32.0);
    let text = RichText::new(format!("{wins} : {losses}")).size(size).color(theme::CREAM);
    stage.label(ui, [MIDDLE, MOVES - 2.0], 38.0, text);
}

fn side(stage: &mut Stage, ui: &mut Ui, x: f32, who: &Person, shown: Move) {
    let color = if who.is_faded { theme::MUTED } else { who.color.into() };
    art::banner(stage, x, color);
    match shown {
        Move::Undecided => stage.sprite(art::UNDECIDED, [x, MOVES], 3.0, dark(color)),
        Move::Sealed => stage.sprite(art::SEALED, [x, MOVES], 3.0, theme::RED),
        Move::Open(hand) => {
            let (_, sprite, tint) = art::of(hand);
            stage.sprite(sprite, [x, MOVES], 3.0, tint);
        }
    }
    let name = if who.is_me { tr!("{name} (you)", name = who.name) } else { who.name.to_string() };
    stage.label(ui, [x, 82.0], 56.0, RichText::new(name).color(color));
}

/// The three cards. Returns the one that was clicked.
fn hands(stage: &mut Stage, ui: &mut Ui, table: Option<&Table>) -> Option<Hand> {
    let is_open = table.is_some_and(|table| table.ours.is_none() && table.result.is_none());
    let mut picked = None;
    for (hand, offset) in Hand::ALL.into_iter().zip([-40.0, 0.0, 40.0]) {
        let (name, sprite, tint) = art::of(hand);
        let card = Rect::from_center_size([MIDDLE + offset, TABLE + 23.0].into(), vec2(34.0, 28.0));
        let sense = if is_open { Sense::CLICK } else { Sense::hover() };
        let response = ui.interact(stage.camera().rect_to_screen(card), Id::unique(name), sense);
        response
            .widget_info(|| WidgetInfo::labeled(Role::Button, is_open, tr!("Play {name}", name)));
        picked = picked.or(response.clicked().then_some(hand));

        let is_chosen = table.is_some_and(|table| table.ours == Some(hand));
        let is_lit = is_chosen || is_open && response.hovered();
        stage.fill(card, if is_lit { theme::GOLD } else { theme::INK });
        let face = card.shrink(1.0);
        stage.fill(face, theme::RAISED);
        stage.sprite(sprite, [card.center().x, card.top() + 11.0], 1.0, tint);
        if !is_open && !is_chosen {
            stage.fill(face, theme::INK.gamma_multiply(0.55));
        }
        let caption = RichText::new(name).size(13.0).weak();
        stage.label(ui, [card.center().x, card.bottom() - 5.0], 40.0, caption);
    }
    picked
}
