//! Scripts on their own, and in a room on the simulator.

mod limits;
mod room;
mod shipped;

use std::sync::Arc;

use hobnob_net::sim::Sim;
use hobnob_net::{PlayerId, TICKS_PER_SECOND};

use super::listing::{self, GameKey};
use super::scene::{Answer, Widget};
use super::source::{Unreadable, with_header};
use super::{Engine, Intent, Mistake, Phase, Script, Scripted, Snapshot};
use crate::session::{Input, Opening, Purpose, Session, Steer};
use crate::testing::{session, snapshot};

fn script(text: &str) -> Script {
    Script::parse(text.as_bytes()).unwrap()
}

/// Players in the town, who are named `p1`, `p2` and so on. The first is the author.
struct Party {
    sim: Sim,
    players: Vec<Session>,
}

impl Party {
    fn of(count: usize) -> Self {
        let mut party = Self { sim: Sim::new(1), players: Vec::new() };
        (0..count).for_each(|_| party.add());
        party
    }

    fn add(&mut self) {
        let name = format!("p{}", self.players.len() + 1);
        self.players.push(session(&mut self.sim, &name, None));
        self.until("all have met", |it| {
            it.players.iter().all(|one| one.room().roster().len() == it.players.len())
        });
    }

    /// They have all joined the first one's game, which has begun.
    fn playing(count: usize, text: &str) -> Self {
        let mut party = Self::of(count);
        party.open(text, Purpose::OfferAndPlay(Some(count)));
        (1..count).for_each(|player| party.join(player));
        party.until_all("it has begun", |game| {
            !matches!(game.phase, Phase::Loading | Phase::Gathering)
        });
        party
    }

    fn open(&mut self, text: &str, purpose: Purpose) {
        self.input(
            0,
            Input::OpenScript(Opening { key: GameKey(1), script: script(text), purpose }),
        );
    }

    fn join(&mut self, player: usize) {
        self.until("it is offered", |it| !listing::available(it.players[player].room()).is_empty());
        self.input(
            player,
            Input::JoinScript(listing::available(self.players[player].room()).remove(0).listing),
        );
    }

    fn id(&self, player: usize) -> PlayerId {
        self.players[player].room().me()
    }

    #[track_caller]
    fn game(&self, player: usize) -> Snapshot {
        snapshot::<Scripted>(&self.players[player])
    }

    fn input(&mut self, by: usize, input: Input) {
        self.players[by].tick(Steer::Rest, [input]);
        self.step();
    }

    fn answer(
        &mut self,
        by: usize,
        action: &str,
        answer: Answer<Vec<crate::games::drawing::picture::Op>>,
    ) {
        self.input(by, Input::Game(Box::new(Intent::Answer(action.into(), answer))));
    }

    #[track_caller]
    fn press(&mut self, by: usize, wanted: &str) {
        let is_it =
            |widget: &Widget| matches!(widget, Widget::Button { label, .. } if label == wanted);
        self.until(wanted, |it| it.game(by).scene.widgets.iter().any(is_it));
        let scene = Arc::clone(&self.game(by).scene);
        let (action, answer) = scene.press(scene.widgets.iter().position(is_it).unwrap()).unwrap();
        self.answer(by, &action, answer);
    }

    fn step(&mut self) {
        for player in self.players.iter_mut().filter(|it| self.sim.is_running(it.room().me())) {
            player.tick(Steer::Rest, None);
        }
        self.sim.step();
    }

    fn pass(&mut self, seconds: u32) {
        (0..seconds * TICKS_PER_SECOND).for_each(|_| self.step());
    }

    /// Returns how many ticks that took.
    #[track_caller]
    fn until(&mut self, what: &str, is_so: impl Fn(&Self) -> bool) -> u32 {
        for ticks in 0..200 * TICKS_PER_SECOND {
            if is_so(self) {
                return ticks;
            }
            self.step();
        }
        panic!(
            "it never came about that {what}: {:?}",
            self.players[0].scripted().and_then(Scripted::mistake)
        );
    }

    #[track_caller]
    fn until_all(&mut self, what: &str, is_so: impl Fn(&Snapshot) -> bool) -> u32 {
        self.until(what, |it| {
            (0..it.players.len())
                .all(|at| it.players[at].scripted().is_some() && is_so(&it.game(at)))
        })
    }
}

fn score_of(game: &Snapshot, name: &str) -> Option<i64> {
    game.players
        .iter()
        .find(|(person, _)| &*person.name == name)
        .map(|(_, standing)| standing.score)
}

/// The first that a lone player meets.
#[track_caller]
fn mistake_in(text: &str) -> Mistake {
    if let Err(mistake) = Engine::load(script(text)) {
        return mistake;
    }
    let mut party = Party::playing(1, text);
    party.until_all("it stops", |game| matches!(game.phase, Phase::Stopped(_)));
    party.players[0].scripted().unwrap().mistake().unwrap().clone()
}

#[test]
fn a_mistake_has_its_line_and_a_plain_sentence() {
    for (body, line, sentence) in [
        ("if game.x = 1 then end", 3, "Use `==` to compare. A single `=` sets a value."),
        (
            "if true then\nif true then\n",
            3,
            "An `end` is missing. Each `function`, `if`, `for` and `while` needs one.",
        ),
        ("print(\"hello)", 3, "Some text has no closing quote."),
        ("\n\nadd_scor(1)", 5, "There is nothing called `add_scor`. Did you mean `add_score`?"),
        (
            "game.n = game.points + 1",
            3,
            "`points` is not a number, so it can't be used in a sum. Has it been set?",
        ),
        (
            "game.a.b = 1",
            3,
            "`a` is not a table, so nothing can be looked up in it. Has it been set?",
        ),
        ("freeze(7, 1)", 3, "This needs a player, and got 7."),
        ("banner('Hello')", 3, "`banner` works only in `draw`."),
        ("area('moon')", 3, "This map has no area called \"moon\". It has: well, windmill"),
        (
            "points = 1",
            3,
            "`points` is a global, which the other players would not see change. Write `game.points`",
        ),
    ] {
        let mistake =
            mistake_in(&format!("function draw() end\nfunction setup(game)\n{body}\nend"));
        assert!(
            mistake.line == Some(line) && mistake.text.starts_with(sentence),
            "{body}: {mistake}"
        );
    }
    assert!(mistake_in("title = 'x'").text.starts_with("The game needs `draw`"));
}

#[test]
fn format_1_opens_however_an_editor_saves_it_and_a_later_one_asks_for_an_update() {
    let text = "-- hobnob game 1\ntitle = \"Zoë\"\nfunction draw() end\n";
    assert_eq!(with_header(&text[17..]), text);
    assert_eq!(with_header(text), text);
    let wide = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in [text.into(), windows.into(), text.replace(' ', "\u{a0}").into(), wide] {
        let script = Script::parse(&bytes).unwrap();
        assert_eq!(
            (script.text(), &*Engine::load(script.clone()).unwrap().cover().title),
            (text, "Zoë")
        );
    }
    for (bytes, why) in [
        (&b"-- hobnob game 2\n"[..], Unreadable::Newer),
        (b" \n", Unreadable::Empty),
        (b"\x1bLuaT\0\x19\x93", Unreadable::NotText),
        (&[b'-'; 50_000], Unreadable::TooLong),
    ] {
        assert_eq!(Script::parse(bytes), Err(why));
    }
}
