//! Match the suit or the number of the top card, or draw one. The first with no cards wins. Friends can come
//! late, and the game is saved, so it goes on tomorrow. Run it twice: `cargo run --example cards`.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use hobnob_net::{Config, Identity, Illegal, Moment, PlayerId, Room, Rules};
use hobnob_ui::theme;
use serde::{Deserialize, Serialize};

const HAND: usize = 5;
const SUITS: [(&str, egui::Color32); 4] =
    [("red", theme::RED), ("green", theme::GREEN), ("blue", theme::BLUE), ("gold", theme::GOLD)];

/// A suit and a number.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Card(u8, u8);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Cards {
    deck: Vec<Card>,
    top: Option<Card>,
    /// A player who leaves keeps its hand.
    hands: BTreeMap<PlayerId, Vec<Card>>,
    turn: Option<PlayerId>,
    winner: Option<PlayerId>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Move {
    Play(Card),
    Draw,
    NewGame,
}

/// What one player sees: its own cards, and only how many the others have.
#[derive(Debug, PartialEq)]
struct Seen {
    hand: Vec<Card>,
    counts: Vec<(PlayerId, usize)>,
    top: Option<Card>,
    turn: Option<PlayerId>,
    winner: Option<PlayerId>,
}

impl Card {
    fn goes_on(self, top: Option<Self>) -> bool {
        top.is_none_or(|top| top.0 == self.0 || top.1 == self.1)
    }
}

impl Cards {
    fn draw(&mut self, player: PlayerId, cx: &mut Moment) {
        if self.deck.is_empty() {
            self.deck.extend((0..4).flat_map(|suit| (1..=9).map(move |number| Card(suit, number))));
            cx.shuffle(&mut self.deck);
        }
        self.hands.entry(player).or_default().extend(self.deck.pop());
    }

    fn pass_turn(&mut self, cx: &Moment) {
        let later = cx.players().iter().filter(|id| Some(**id) > self.turn).min();
        self.turn = later.or(cx.players().iter().min()).copied();
    }
}

impl Rules for Cards {
    type Action = Move;
    type View = Seen;

    fn act(&mut self, by: PlayerId, action: Move, cx: &mut Moment) -> Result<(), Illegal> {
        match action {
            Move::NewGame if self.winner.is_some() => *self = Self::default(),
            Move::NewGame => return Err("This game is not over".into()),
            _ if self.turn != Some(by) || self.winner.is_some() => {
                return Err("It is not your turn".into());
            }
            Move::Draw => self.draw(by, cx),
            Move::Play(card) => {
                let hand = self.hands.entry(by).or_default();
                let fits = |held: &Card| *held == card && card.goes_on(self.top);
                hand.remove(hand.iter().position(fits).ok_or("That card does not fit")?);
                (self.top, self.winner) = (Some(card), hand.is_empty().then_some(by));
            }
        }
        self.pass_turn(cx);
        Ok(())
    }

    fn tick(&mut self, cx: &mut Moment) {
        for &player in cx.players() {
            if !self.hands.contains_key(&player) {
                (0..HAND).for_each(|_| self.draw(player, cx));
            }
        }
        if self.turn.is_none_or(|id| !cx.players().contains(&id)) {
            self.pass_turn(cx);
        }
    }

    fn view(&self, of: Option<PlayerId>) -> Seen {
        let hand = of.and_then(|id| self.hands.get(&id)).cloned().unwrap_or_default();
        let counts = self.hands.iter().map(|(id, hand)| (*id, hand.len())).collect();
        Seen { hand, counts, top: self.top, turn: self.turn, winner: self.winner }
    }
}

#[derive(Clone, Copy)]
enum Click {
    Make(Move),
    GoOn,
}

/// What we see, and how many players the game waits for.
type Table = (Option<Seen>, usize);

// The netcode begins.
fn resume(room: &Room, file: &Path) -> Result<(), Box<dyn Error>> {
    Ok(if file.exists() { room.play::<Cards>("cards")?.load(file) } else { Ok(()) }?)
}

/// `saved` is what we saw when we last saved.
fn play(
    room: &Room,
    click: Option<Click>,
    file: &Path,
    saved: &mut Option<Seen>,
) -> Result<Table, Box<dyn Error>> {
    let mut table = room.play::<Cards>("cards")?;
    match click {
        Some(Click::Make(action)) => table.act(&action)?,
        Some(Click::GoOn) => table.go_on(),
        None => {}
    }
    if table.settled().is_some() && std::mem::replace(saved, table.settled()) != *saved {
        table.save(file)?;
    }
    Ok((table.view(), table.waits_for().len()))
}
// The netcode ends.

fn show(ui: &mut egui::Ui, room: &Room, (seen, awaited): Table) -> Option<Click> {
    let Some(seen) = seen else {
        ui.label("Looking for the table…");
        return None;
    };
    let name = |id| {
        if id == room.me() { "You".into() } else { room.name_of(id).unwrap_or("(away)".into()) }
    };
    let face = |Card(suit, number)| {
        let (name, color) = SUITS[usize::from(suit) % SUITS.len()];
        egui::RichText::new(format!("{name} {number}")).size(20.0).color(color)
    };
    for &(id, count) in &seen.counts {
        let note = if seen.winner == Some(id) {
            ", and won!"
        } else if seen.turn == Some(id) {
            ", to play"
        } else {
            ""
        };
        ui.label(format!("{}: {count} cards{note}", name(id)));
    }
    ui.label(seen.top.map_or("Any card begins".into(), face));
    ui.separator();
    let may_move = seen.turn == Some(room.me()) && seen.winner.is_none() && awaited == 0;
    let cards = seen
        .hand
        .iter()
        .map(|&it| (face(it), Click::Make(Move::Play(it)), may_move && it.goes_on(seen.top)));
    let others = [
        ("Draw".into(), Click::Make(Move::Draw), may_move),
        ("New game".into(), Click::Make(Move::NewGame), seen.winner.is_some()),
    ];
    let go_on = (awaited > 0)
        .then(|| (format!("Waiting for {awaited}. Go on without them").into(), Click::GoOn, true));
    let buttons = ui.horizontal_wrapped(|ui| {
        let buttons = cards.chain(others).chain(go_on);
        let clicks = buttons.map(|(label, click, is_on)| {
            ui.add_enabled(is_on, egui::Button::new(label)).clicked().then_some(click)
        });
        clicks.flatten().last()
    });
    buttons.inner
}

fn main() -> Result<(), Box<dyn Error>> {
    // Our key makes us the same player tomorrow.
    let (folder, key) = (Path::new("cards-saves"), Identity::first_free("cards-saves")?);
    let file = folder.join(format!("{}.match", key.id()));
    let (room, mut click, mut saved) =
        (Room::join(Config::new("cards").identity(key))?, None, None);
    resume(&room, &file)?;
    hobnob_ui::run("Cards", move |ui| {
        if ui.cumulative_frame_nr() == 0 {
            theme::install(ui);
            ui.set_zoom_factor(1.6);
        }
        egui::CentralPanel::default().show(ui, |ui| {
            match play(&room, click.take(), &file, &mut saved) {
                Ok(table) => click = show(ui, &room, table),
                Err(error) => drop(ui.label(error.to_string())),
            }
        });
        ui.request_repaint();
    })
}

#[test]
fn a_latecomer_is_dealt_in_and_the_next_day_all_have_their_hands_and_play_to_the_end() {
    use hobnob_net::sim::Sim;

    let (folder, keys) =
        (tempfile::tempdir().unwrap(), [1, 2, 3].map(|seed| Sim::new(seed).identity()));
    let file = |room: &Room| folder.path().join(room.me().to_string());
    let join = |sim: &mut Sim, player: usize| {
        let room = sim.join(Config::new("cards").identity(keys[player].clone()));
        resume(&room, &file(&room)).unwrap();
        (room, None)
    };
    // Plays for some ticks, making up to so many moves, and returns what each sees.
    let run = |sim: &mut Sim, players: &mut [(Room, Option<Seen>)], ticks, mut moves: u32| {
        for _ in 0..ticks {
            for (room, saved) in &mut *players {
                let seen = play(room, None, &file(room), saved).unwrap().0;
                if let Some(seen) =
                    seen.filter(|it| moves > 0 && it.turn == Some(room.me()) && it.winner.is_none())
                {
                    let card = seen.hand.into_iter().find(|card| card.goes_on(seen.top));
                    play(
                        room,
                        Some(Click::Make(card.map_or(Move::Draw, Move::Play))),
                        &file(room),
                        saved,
                    )
                    .unwrap();
                    moves -= 1;
                }
            }
            sim.step();
        }
        Vec::from_iter(
            players.iter().map(|(room, _)| room.play::<Cards>("cards").unwrap().view().unwrap()),
        )
    };
    let mut sim = Sim::new(1);
    sim.set_all_links(hobnob_net::LinkConditions::default().delay(hobnob_net::TICK).loss(0.05));
    let mut players = vec![join(&mut sim, 0), join(&mut sim, 1)];
    run(&mut sim, &mut players, 200, 0);
    run(&mut sim, &mut players, 100, 4);
    players.push(join(&mut sim, 2));
    let today = run(&mut sim, &mut players, 200, 0);
    assert!(today[2].hand.len() == HAND && today[2].top.is_some() && today[0].counts.len() == 3);

    let mut sim = Sim::new(2);
    let mut players = [0, 1, 2].map(|player| join(&mut sim, player));
    assert_eq!(run(&mut sim, &mut players, 200, 0), today);
    let end = run(&mut sim, &mut players, 3000, u32::MAX);
    assert!(end.iter().all(|seen| seen.winner.is_some() && seen.winner == end[0].winner));
}
