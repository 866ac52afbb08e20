//! Pig, the dice game: roll as often as you dare and bank the sum, but a one loses it. No turn is ever taken
//! back, and nobody can steer the die. Run it twice: `cargo run --example pig`.

use hobnob_net::{Config, PlayerId, Refused, Room, Round, Seats, Turn};
use hobnob_ui::player_color;

const GOAL: u32 = 50;
const SIDES: u32 = 6;
/// As many as a log has.
const SEATS: usize = 16;

#[derive(Clone, Copy)]
enum Click {
    NewGame,
    Roll,
    Bank,
}

/// All that follows from the turns so far.
#[derive(Debug, Default, PartialEq)]
struct Game {
    scores: Vec<(PlayerId, u32)>,
    seat: usize,
    at_stake: u32,
    die: Option<u32>,
}

impl Game {
    /// The log takes any seat's move at any time, so the rules skip what is out of turn.
    fn replay(seats: &Seats, turns: impl Iterator<Item = Turn<()>>) -> Self {
        let mut game =
            Self { scores: seats.players().map(|id| (id, 0)).collect(), ..Self::default() };
        for turn in turns {
            match turn {
                _ if game.mover() != Some(turn.player()) => continue,
                Turn::Roll { sides: SIDES, value, .. } if value > 1 => {
                    (game.die, game.at_stake) = (Some(value), game.at_stake + value);
                    continue;
                }
                Turn::Roll { sides: SIDES, .. } => game.die = Some(1),
                Turn::Move { .. } => game.scores[game.seat].1 += game.at_stake,
                _ => continue,
            }
            (game.seat, game.at_stake) = ((game.seat + 1) % game.scores.len(), 0);
        }
        game
    }

    /// `None` once someone has won.
    fn mover(&self) -> Option<PlayerId> {
        let is_on = self.scores.iter().all(|(_, score)| *score < GOAL);
        self.scores.get(self.seat).filter(|_| is_on).map(|(id, _)| *id)
    }
}

/// The game, whether we may move, and whom it waits for.
type Table = (Game, bool, Vec<PlayerId>);

// The netcode begins.
fn play(room: &mut Room, click: Option<Click>) -> Result<Table, Refused> {
    if let Some(Click::NewGame) = click {
        let (seats, round) =
            (room.seats(room.roster().iter().map(|it| it.id).take(SEATS))?, Round(room.now()));
        room.state_fact("pig", round, "seats", &seats)?;
        room.close_rounds_before("pig", round);
    }
    let latest = room.rounds("pig").pop().and_then(|round| room.facts("pig", round).pop());
    let Some(seats) = latest.and_then(|fact| fact.value()) else { return Ok(Default::default()) };
    let log = room.log::<()>("pig", &seats)?;
    match click {
        Some(Click::Roll) => log.roll(SIDES)?,
        Some(Click::Bank) => log.propose(&())?,
        _ => {}
    }
    let game = Game::replay(&seats, log.committed());
    let may_move = game.mover() == Some(room.me()) && !log.is_pending();
    Ok((game, may_move, log.waits_for()))
}
// The netcode ends.

fn show(ui: &mut egui::Ui, room: &Room, (game, may_move, awaited): Table) -> Option<Click> {
    let roster = room.roster();
    ui.heading(format!("Pig: the first to {GOAL} wins"));
    for &(id, score) in &game.scores {
        let member = roster.iter().find(|it| it.id == id);
        let name = member.map_or("(away)", |it| if it.is_me { "You" } else { &it.name });
        let note = match score {
            GOAL.. => "wins!".into(),
            _ if game.mover() == Some(id) => format!("+ {} at stake", game.at_stake),
            _ => String::new(),
        };
        ui.colored_label(player_color(id), format!("{name}: {score} {note}"));
    }
    ui.heading(game.die.map_or(String::new(), |die| format!("The die shows {die}")));
    let is_stuck = game.mover().is_none_or(|id| !room.contains(id)) || !awaited.is_empty();
    let new_game = format!("New game for {}", roster.len().min(SEATS));
    let buttons = ui.horizontal(|ui| {
        let mut button = |label, is_on| ui.add_enabled(is_on, egui::Button::new(label)).clicked();
        let roll = button("Roll", may_move).then_some(Click::Roll);
        let bank = button("Bank", may_move).then_some(Click::Bank);
        roll.or(bank).or(button(&new_game, is_stuck).then_some(Click::NewGame))
    });
    if !awaited.is_empty() {
        ui.label(format!("Waiting for {} of the players to come back", awaited.len()));
    }
    buttons.inner
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut room, mut click) = (Room::join(Config::new("pig"))?, None);
    hobnob_ui::run("Pig", move |ui| {
        if ui.cumulative_frame_nr() == 0 {
            hobnob_ui::theme::install(ui);
            ui.set_zoom_factor(1.6);
        }
        egui::CentralPanel::default().show(ui, |ui| match play(&mut room, click.take()) {
            Ok(table) => click = show(ui, &room, table),
            Err(refused) => drop(ui.label(refused.to_string())),
        });
        ui.request_repaint();
    })
}

#[test]
fn three_play_to_the_end_on_a_lossy_line_and_agree_on_the_scores() {
    let mut sim = hobnob_net::sim::Sim::new(1);
    let mut rooms = [(); 3].map(|()| sim.join(Config::new("pig")));
    sim.advance(std::time::Duration::from_secs(3));
    sim.set_all_links(hobnob_net::LinkConditions::default().delay(hobnob_net::TICK).loss(0.1));
    play(&mut rooms[0], Some(Click::NewGame)).unwrap();
    for _ in 0..3600 {
        for room in &mut rooms {
            if let (game, true, _) = play(room, None).unwrap() {
                play(room, Some(if game.at_stake < 12 { Click::Roll } else { Click::Bank }))
                    .unwrap();
            }
        }
        sim.step();
    }
    let [fox, owl, cat] = rooms.each_mut().map(|room| play(room, None).unwrap().0);
    assert!(fox == owl && owl == cat && fox.scores.len() == 3 && fox.mover().is_none(), "{fox:?}");
}
