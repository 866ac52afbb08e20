//! Draw and guess, in the simulator.

use std::time::Duration;

use hobnob_net::sim::{self, Bot, Scenario, Sim};
use hobnob_net::{Config, Event, LinkConditions, Pose, Room, TICKS_PER_SECOND};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::bot::{self, DOODLES};
use super::notes::{NOTE, Note};
use super::picture::{MAX_OPS, Op, Pen, Picture};
use super::rules::{Easel, Intent, Phase};
use super::snapshot::{List, Snapshot};
use super::words::BUILT_IN;
use crate::games::Effect;
use crate::games::wins::Standing;

const PEN: Pen = Pen { color: 3, size: 2 };

struct Guest {
    room: Room,
    easel: Easel,
    intents: Vec<Intent>,
    effects: Vec<Effect>,
    events: Vec<Event>,
}

struct Table {
    sim: Sim,
    guests: Vec<Guest>,
    bots: Option<StdRng>,
}

impl Table {
    fn of(count: usize) -> Self {
        let mut table = Self { sim: Sim::new(1), guests: Vec::new(), bots: None };
        for _ in 0..count {
            table.add();
            table.pass(1);
        }
        table.pass(2);
        table
    }

    fn add(&mut self) {
        let number = self.guests.len();
        let room = self.sim.join(Config::new("test").name(&format!("p{number}")));
        let easel = Easel::enter(&room, StdRng::seed_from_u64(number as u64));
        self.guests.push(Guest {
            room,
            easel,
            intents: Vec::new(),
            effects: Vec::new(),
            events: Vec::new(),
        });
    }

    fn step(&mut self) {
        for guest in self.guests.iter_mut().filter(|guest| self.sim.is_running(guest.room.me())) {
            let (events, mut intents) = (guest.room.events(), std::mem::take(&mut guest.intents));
            intents.extend(self.bots.as_mut().and_then(|rng| bot::play(&guest.easel, rng)));
            guest.easel.play(&mut guest.room, &events, &intents);
            guest.effects.extend_from_slice(guest.easel.effects());
            guest.events.extend(events);
            guest.room.record(Pose::default(), &()).unwrap();
        }
        self.sim.step();
    }

    fn pass(&mut self, seconds: u32) {
        (0..seconds * TICKS_PER_SECOND).for_each(|_| self.step());
    }

    /// Returns how many seconds it took.
    #[track_caller]
    fn until(&mut self, is_so: impl Fn(&Self) -> bool) -> u32 {
        let ticks = (0..900 * TICKS_PER_SECOND).find(|_| is_so(self) || (self.step(), false).1);
        ticks.expect("it never came about") / TICKS_PER_SECOND
    }

    fn act(&mut self, guest: usize, intent: Intent) {
        self.guests[guest].intents.push(intent);
        self.pass(1);
    }

    fn sees(&self, guest: usize) -> Snapshot {
        Snapshot::of(&self.guests[guest].easel, &self.guests[guest].room)
    }

    fn drawer(&self) -> Option<usize> {
        let is_choosing =
            |guest: &Guest| guest.easel.drawer.is_some() && guest.easel.phase() == Phase::Choosing;
        self.guests.iter().position(is_choosing)
    }

    /// Begins a game, in which `p0` draws this word.
    fn drawing(count: usize, word: &str) -> Self {
        let mut table = Self::of(count);
        table.act(1, Intent::Start(String::new()));
        table.until(|table| table.drawer() == Some(0));
        table.act(0, Intent::Choose(word.into()));
        table.act(0, Intent::Draw(Op::Down(PEN, [1, 2])));
        table
    }

    /// What a guest's game makes of a line.
    fn types(&mut self, guest: usize, line: &str) -> Vec<Effect> {
        self.guests[guest].effects.clear();
        self.act(guest, Intent::Line(line.into()));
        self.guests[guest]
            .effects
            .iter()
            .filter(|it| !matches!(it, Effect::Sound(..)))
            .cloned()
            .collect()
    }
}

#[test]
fn two_are_too_few_and_the_thirteenth_watches() {
    let mut table = Table::of(2);
    table.act(0, Intent::Start(String::new()));
    assert_eq!(table.sees(1).phase, Phase::Gathering);
    let mut table = Table::drawing(13, "giraffe");
    assert_eq!([11, 12].map(|guest| table.sees(guest).is_watching), [false, true]);
    assert_eq!(
        table.types(12, "giraffe"),
        [Effect::Remark("Not sent: that would give the word away".into())]
    );
}

#[test]
fn a_wrong_guess_is_said_a_near_one_is_hinted_and_a_right_one_scores_unseen() {
    let mut table = Table::drawing(4, "giraffe");
    let remark = |text: &str| [Effect::Remark(text.into())];
    assert_eq!(table.sees(1).word, "_______");
    assert_eq!(table.types(1, "zebra"), [Effect::Say("zebra".into())]);
    assert_eq!(table.types(1, "girafe"), remark("“girafe” is close!"));
    assert_eq!(table.types(1, "Giraffe"), remark("You guessed it!"));
    for knower in [0, 1] {
        assert_eq!(
            table.types(knower, "it's a giraffe"),
            remark("Not sent: that would give the word away")
        );
        assert_eq!(table.types(knower, "come on"), [Effect::Say("come on".into())]);
    }
    assert_eq!(table.sees(1).time_left.as_secs(), 20);
    table.pass(10);
    table.types(2, "giraffe");

    // All that has reached the last guesser: messages, and the book.
    let outsider = &table.guests[3];
    let facts = outsider.room.facts("easel", outsider.room.rounds("easel")[0]);
    let (heard, word) = (format!("{:?} {facts:?}", outsider.events), format!("{:?}", b"iraf"));
    assert!(!heard.contains(word.trim_matches(['[', ']'])));
    assert_eq!(table.sees(3).word.matches('_').count(), 5);

    table.pass(2);
    table.types(3, "giraffe");
    let seen = table.sees(3);
    assert_eq!((seen.phase, &*seen.word), (Phase::Between, "giraffe"));
    let scores =
        Vec::from_iter(seen.scores.iter().map(|it| (it.person.name.to_string(), it.points)));
    assert_eq!(
        scores,
        [("p1", 480), ("p2", 400), ("p3", 380), ("p0", 240)]
            .map(|(name, points)| (name.to_owned(), points))
    );
}

#[test]
fn strokes_show_as_they_are_drawn_and_a_latecomer_gets_them_all_on_a_lossy_line() {
    let mut table = Table::drawing(3, "cat");
    table.guests[0].intents.push(Intent::Draw(Op::To([30, 40])));
    (0..5).for_each(|_| table.step());
    assert_eq!(table.sees(1).strokes[0].points, [[1, 2], [30, 40]]);
    table.sim.set_all_links(LinkConditions::default().delay(Duration::from_millis(60)).loss(0.05));
    table.guests[0].intents.extend((0..3000).map(|at| Intent::Draw(Op::To([at % 800, at % 600]))));
    table.guests[0]
        .intents
        .extend([Op::Fill(4), Op::Undo, Op::Down(PEN, [9, 9])].map(Intent::Draw));
    table.pass(2);
    table.add();
    let seconds =
        table.until(|table| (1..4).all(|guest| table.sees(guest).strokes == table.sees(0).strokes));
    assert!(seconds <= 10, "{seconds}");
    assert_eq!(Vec::from_iter(table.sees(3).strokes.iter().map(|it| it.points.len())), [3002, 1]);
}

#[test]
fn a_drawer_who_walks_off_crashes_or_idles_is_skipped() {
    for (way, patience) in [("walks off", 6), ("crashes", 12), ("idles", 45)] {
        let mut table = Table::of(4);
        table.act(1, Intent::Start(String::new()));
        table.until(|table| table.drawer() == Some(0));
        match way {
            "walks off" => {
                let Guest { mut room, easel, .. } = table.guests.remove(0);
                easel.leave(&mut room);
            }
            "crashes" => table.sim.crash(table.guests[0].room.me()),
            _ => {}
        }
        let is_next = |guest: &Guest| &*guest.room.name() == "p1" && guest.easel.drawer.is_some();
        let seconds = table.until(|table| table.guests.iter().any(is_next));
        assert!(seconds <= patience, "{way}: {seconds}");
    }
}

#[test]
fn bots_play_two_rounds_to_a_podium_and_again_with_a_list_of_their_own() {
    let mut table = Table::of(3);
    table.bots = Some(StdRng::seed_from_u64(1));
    table.act(1, Intent::Start(String::new()));
    table.until(|table| (0..3).all(|guest| table.sees(guest).phase == Phase::Podium));
    table.pass(1);
    let game = table.guests[2].easel.game.clone().unwrap();
    let order = Vec::from_iter(
        game.turns
            .iter()
            .map(|turn| table.guests.iter().position(|it| it.room.me() == turn.drawer()).unwrap()),
    );
    assert_eq!(order, [0, 1, 2, 0, 1, 2]);
    let board = Standing::all(&table.guests[0].room);
    assert_eq!(
        (board.len(), board[0].person.id, board[0].total()),
        (1, table.sees(1).scores[0].person.id, 1)
    );

    table.bots = None;
    table.act(2, Intent::Start("Oslo, Lima\nKyiv".into()));
    table.until(|table| table.drawer() == Some(0));
    let mut seen = table.sees(0);
    seen.choices.sort();
    assert_eq!(seen.choices, ["Kyiv", "Lima", "Oslo"]);
    assert!(seen.scores.iter().all(|score| score.points == 0));
}

#[test]
fn a_list_of_5000_words_reaches_the_drawer_on_a_thin_line_and_all_see_whose_it_is() {
    let mut table = Table::of(3);
    table.sim.set_uplink_kbit(table.guests[2].room.me(), Some(256));
    table.act(
        2,
        Intent::Start(String::from_iter((0..5000).map(|number| format!("слово{number},")))),
    );
    table.until(|table| table.drawer().is_some());
    let choices = table.sees(table.drawer().unwrap()).choices;
    assert!(choices.iter().all(|word| word.starts_with("слово")), "{choices:?}");
    table.pass(10);
    for guest in 0..3 {
        let list = table.sees(guest).list;
        assert!(
            matches!(&list, Some(List::Own(owner, Some(5000))) if &*owner.name == "p2"),
            "{list:?}"
        );
    }
}

#[test]
fn bots_draw_and_guess_only_words_of_the_list() {
    for (list, drawn) in [("Oslo, Lima, Tree", "Tree"), ("Oslo, Lima, Kyiv", "")] {
        let mut table = Table::of(3);
        table.bots = Some(StdRng::seed_from_u64(1));
        table.act(1, Intent::Start(list.into()));
        table.until(|table| table.sees(0).phase == Phase::Podium);
        let turns = &table.guests[0].easel.game.as_ref().unwrap().turns;
        assert_eq!(
            Vec::from_iter(turns.iter().map(|turn| &*turn.reveal.as_ref().unwrap().1)),
            [drawn; 6]
        );
        let is_listed =
            |effect: &Effect| !matches!(effect, Effect::Say(line) if !list.contains(line));
        assert!(table.guests.iter().flat_map(|guest| &guest.effects).all(is_listed));
    }
}

#[test]
fn the_drawers_own_sentence_with_the_word_in_it_is_not_sent() {
    let mut table = Table::drawing(3, "かぎ");
    assert_eq!(
        table.types(0, "これはかぎです"),
        [Effect::Remark("Not sent: that would give the word away".into())]
    );
    assert_eq!(table.types(1, "かき"), [Effect::Say("かき".into())]);
}

#[test]
fn only_the_drawer_draws_and_any_numbers_make_a_bounded_picture() {
    let mut table = Table::drawing(3, "cat");
    let turn = table.guests[1].easel.turn().unwrap().id;
    table.guests[1].room.broadcast(NOTE, &Note::Ops(turn, 1, vec![Op::Fill(0)])).unwrap();
    table.act(2, Intent::Draw(Op::Fill(0)));
    assert_eq!([0, 1, 2].map(|guest| table.sees(guest).strokes.len()), [1; 3]);

    let (mut picture, mut rng) = (Picture::default(), StdRng::seed_from_u64(1));
    assert!(
        picture.extend(0, &Vec::from_iter((0..2 * MAX_OPS).map(|_| Op::from(rng.random::<u32>()))))
    );
    assert_eq!(picture.ops().len(), MAX_OPS);
    assert!(picture.ops().iter().all(|&op| Op::from(u32::from(op)) == op));
}

#[test]
fn each_doodle_is_of_a_listed_word() {
    assert_eq!(DOODLES.len(), 24);
    assert!(
        DOODLES.iter().all(|(word, ops)| ops.len() > 20 && BUILT_IN.contains(&(*word).to_owned()))
    );
}

struct Reveller {
    easel: Option<Easel>,
    rng: StdRng,
}

impl Bot for Reveller {
    type State = ();

    fn tick(&mut self, room: &mut Room, events: &[Event], phase: sim::Phase) -> (Pose, ()) {
        let easel =
            self.easel.get_or_insert_with(|| Easel::enter(room, StdRng::from_rng(&mut self.rng)));
        let mut intents = Vec::from_iter(bot::play(easel, &mut self.rng));
        intents.extend(self.rng.random_ratio(1, 60).then(|| Intent::Start(String::new())));
        if phase == sim::Phase::Rest {
            // Listening only, so that the last facts have reached everyone when they are compared.
            return (Pose::default(), ());
        }
        easel.play(room, events, &intents);
        if phase == sim::Phase::Faults && self.rng.random_ratio(1, 60 * TICKS_PER_SECOND) {
            self.easel.take().into_iter().for_each(|easel| easel.leave(room));
        }
        (Pose::default(), ())
    }
}

/// `HOBNOB_GAME_SEEDS` asks for more seeds.
#[test]
fn all_agree_on_the_turns_and_points_and_the_game_goes_on_after_chaos() {
    let seeds = std::env::var("HOBNOB_GAME_SEEDS").map_or(4, |count| count.parse().unwrap());
    let (mut faults, mut guessed) = (Vec::new(), 0);
    for seed in 0..seeds {
        let scenario = Scenario::new(seed).peers(4 + seed as usize % 4).seconds(60).chaos();
        let outcome =
            scenario.play(|seed| Reveller { easel: None, rng: StdRng::seed_from_u64(seed) });
        let mut fault = |what: &str| faults.push(format!("seed {seed}: {what}"));
        outcome.report.violations.iter().for_each(|violation| fault(violation));
        let games = Vec::from_iter(
            outcome.survivors.iter().map(|(_, room)| super::book::Match::read(room)),
        );
        if games.iter().any(|game| *game != games[0]) {
            fault("they disagree on the game");
        }
        guessed += games[0]
            .iter()
            .flat_map(|game| &game.turns)
            .map(|turn| turn.right.len())
            .sum::<usize>();
        let easels =
            Vec::from_iter(outcome.survivors.iter().filter_map(|(bot, _)| bot.easel.as_ref()));
        let drawers = Vec::from_iter(
            easels.iter().filter(|easel| easel.drawer.is_some() && easel.phase() == Phase::Drawing),
        );
        if drawers.len() > 1 {
            fault("two draw at once");
        }
        let is_stuck = |easel: &&Easel| match easel.phase() {
            Phase::Gathering | Phase::Podium => false,
            Phase::Between => easel
                .turn()
                .and_then(|turn| turn.reveal.as_ref())
                .is_some_and(|(at, _)| easel.now - *at > Duration::from_secs(15)),
            Phase::Choosing | Phase::Drawing => {
                easel.turn().is_none_or(|turn| !easel.here.contains(&turn.drawer()))
            }
        };
        if easels.len() > 1 && easels.iter().any(is_stuck) {
            fault("the game is stuck");
        }
        for (drawer, guesser) in
            drawers.iter().flat_map(|drawer| easels.iter().map(move |guesser| (drawer, guesser)))
        {
            let (drawn, seen) = (drawer.picture.ops(), guesser.picture.ops());
            if guesser.turn() == drawer.turn()
                && (!drawn.starts_with(seen) || drawn.len() > seen.len() + 30)
            {
                fault("a guesser has another picture");
            }
        }
    }
    assert_eq!(faults, [""; 0]);
    assert!(guessed as u64 > seeds, "only {guessed} words were guessed");
}

#[test]
#[cfg(feature = "gui")]
fn the_blanks_of_the_longest_word_all_show_on_a_phone() {
    let seen = Table::drawing(3, &"x".repeat(super::words::MAX_WORD_CHARS)).sees(1);
    let harness = egui_kittest::Harness::builder().with_size([240.0, 400.0]);
    let harness = harness.with_context_setup(hobnob_ui::theme::install);
    let mut harness = harness.build_ui(|ui| drop(super::view::show(ui, &seen, false)));
    harness.run_steps(4);
    let shown = harness.output().shapes.iter().map(|clipped| match &clipped.shape {
        egui::Shape::Text(text) if clipped.clip_rect.contains_rect(text.visual_bounding_rect()) => {
            text.galley.rows.iter().flat_map(|row| &row.glyphs).filter(|it| it.chr == '_').count()
        }
        _ => 0,
    });
    assert_eq!(shown.sum::<usize>(), super::words::MAX_WORD_CHARS);
}
