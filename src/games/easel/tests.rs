//! Draw and guess, in the simulator.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use hobnob_net::{Config, LinkConditions, MatchId, PlayerId, TICKS_PER_SECOND, sim};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::book::{Action, News, TurnId};
use super::guess::{self, Nearness};
use super::rules::{Easel, Intent, Phase};
use super::snapshot::{List, Snapshot};
use super::words::BUILT_IN;
use crate::games::drawing::doodles::DOODLES;
use crate::games::drawing::picture::{MAX_OPS, Op, Pen, Picture};
use crate::games::wins::Standing;
use crate::games::{Effect, TownGame};
use crate::testing::party::{Guest, Party, assert_flagged, board_faults, chaos, judge_seeds};

const PEN: Pen = Pen { color: 3, size: 2 };
const SPOILER: &str = "Not sent: that would give the word away";

fn remark(text: &str) -> [Effect; 1] {
    [Effect::Remark(text.into())]
}

type Table = Party<Easel>;

impl Table {
    /// They come one after another, which is then their order.
    fn in_turn(count: usize) -> Self {
        let mut table = Self::of(0, Easel::enter);
        for _ in 0..count {
            let guest = table.add();
            table.until("it is at the easel", |table| table.sees(guest).head_count == guest + 1);
        }
        table.pass(2);
        table
    }

    fn sees(&self, guest: usize) -> Snapshot {
        self[guest].snapshot()
    }

    fn drawer(&self) -> Option<usize> {
        let is_choosing =
            |easel: &Easel| easel.drawer.is_some() && easel.phase() == Phase::Choosing;
        self.running().position(|guest| is_choosing(guest.rules()))
    }

    /// Begins a game, in which `p0` draws this word.
    fn drawing(count: usize, word: &str) -> Self {
        let mut table = Self::in_turn(count);
        table.act(1, Intent::Start(format!("{word}, one, two")));
        table.until("it is a turn", |table| table.drawer() == Some(0));
        table.act(0, Intent::Choose(word.into()));
        table.act(0, Intent::Draw(Op::Down(PEN, [1, 2])));
        table
    }

    /// What a guest's game makes of a line.
    fn types(&mut self, guest: usize, line: &str) -> Vec<Effect> {
        self[guest].effects.clear();
        self.act(guest, Intent::Line(line.into()));
        self[guest].effects.iter().filter(|it| !matches!(it, Effect::Sound(..))).cloned().collect()
    }
}

#[test]
fn two_are_too_few_and_the_thirteenth_watches() {
    let mut table = Table::in_turn(2);
    table.act(0, Intent::Start(String::new()));
    assert_eq!(table.sees(1).phase, Phase::Gathering);
    let mut table = Table::drawing(13, "giraffe");
    assert_eq!([11, 12].map(|guest| table.sees(guest).is_watching), [false, true]);
    assert_eq!(table.types(12, "giraffe"), remark(SPOILER));
}

#[test]
fn a_player_who_keeps_to_its_lan_plays_with_its_neighbours() {
    let mut table = Table::drawing(3, "giraffe");
    let at_home = table.join(Config::new("games").lan_only(true));
    table[at_home].walk_in();
    table.pass(3);
    for guesser in [at_home, 1] {
        assert_eq!(table.types(guesser, "giraffe"), remark("You guessed it!"));
    }
    for guest in 0..4 {
        let scores = table.sees(guest).scores;
        let names = Vec::from_iter(scores.iter().map(|it| it.person.name.to_string()));
        assert_eq!(names, ["p3", "p1", "p0", "p2"]);
    }
}

#[test]
fn a_wrong_guess_is_said_a_near_one_is_hinted_and_a_right_one_scores_unseen() {
    let mut table = Table::drawing(4, "giraffe");
    assert_eq!(table.sees(1).word, "_______");
    assert_eq!(table.types(1, "zebra"), [Effect::Say("zebra".into())]);
    assert_eq!(table.types(1, "girafe"), remark("“girafe” is close!"));
    assert_eq!(table.types(1, "Giraffe"), remark("You guessed it!"));
    for knower in [0, 1] {
        assert_eq!(table.types(knower, "it's a giraffe"), remark(SPOILER));
        assert_eq!(table.types(knower, "come on"), [Effect::Say("come on".into())]);
    }
    assert_eq!(table.sees(1).time_left.as_secs(), 20);
    table.pass(10);
    table.types(2, "giraffe");

    // All that has reached the last guesser: messages, and the match.
    let outsider = &table[3];
    let book = outsider.room.play::<super::book::Book>("match").unwrap().to_bytes().unwrap();
    let (heard, word) = (format!("{:?} {book:?}", outsider.events), format!("{:?}", b"iraf"));
    assert!(!heard.contains(word.trim_matches(['[', ']'])));
    assert_eq!(table.sees(3).word.matches('_').count(), 5);

    table.pass(2);
    table.types(3, "giraffe");
    let seen = table.sees(3);
    assert_eq!((seen.phase, &*seen.word), (Phase::Between, "giraffe"));
    let scores = Vec::from_iter(seen.scores.iter().map(|it| (&*it.person.name, it.points)));
    assert_eq!(scores, [("p1", 480), ("p2", 400), ("p3", 380), ("p0", 240)]);
}

#[test]
fn strokes_show_as_they_are_drawn_and_a_latecomer_gets_them_all_on_a_lossy_line() {
    let mut table = Table::drawing(3, "cat");
    table[0].intents.push(Intent::Draw(Op::To([30, 40])));
    (0..6).for_each(|_| table.step());
    assert_eq!(table.sees(1).strokes[0].points, [[1, 2], [30, 40]]);
    table.sim.set_all_links(LinkConditions::default().delay(Duration::from_millis(60)).loss(0.05));
    table[0].intents.extend((0..3000).map(|at| Intent::Draw(Op::To([at % 800, at % 600]))));
    table[0].intents.extend([Op::Fill(4), Op::Undo, Op::Down(PEN, [9, 9])].map(Intent::Draw));
    table.pass(2);
    table.add();
    let ticks = table.until("all have the picture", |table| {
        (1..4).all(|guest| table.sees(guest).strokes == table.sees(0).strokes)
    });
    let seconds = ticks / TICKS_PER_SECOND;
    assert!(seconds <= 10, "{seconds}");
    assert_eq!(Vec::from_iter(table.sees(3).strokes.iter().map(|it| it.points.len())), [3002, 1]);
}

#[test]
fn a_drawer_who_walks_off_crashes_or_idles_is_skipped() {
    for (way, patience) in [("walks off", 6), ("crashes", 12), ("idles", 45)] {
        let mut table = Table::in_turn(4);
        table.act(1, Intent::Start(String::new()));
        table.until("it is a turn", |table| table.drawer() == Some(0));
        match way {
            "walks off" => table[0].walk_out(),
            "crashes" => table.crash(0),
            _ => {}
        }
        let ticks = table.until("the next draws", |table| table[1].rules().drawer.is_some());
        let seconds = ticks / TICKS_PER_SECOND;
        assert!(seconds <= patience, "{way}: {seconds}");
    }
}

#[test]
fn bots_play_two_rounds_to_a_podium_and_again_with_a_list_of_their_own() {
    let mut table = Table::in_turn(3);
    table.set_bots(true);
    table.act(1, Intent::Start(String::new()));
    table.until("the game is over", |table| {
        (0..3).all(|guest| table.sees(guest).phase == Phase::Podium)
    });
    table.pass(1);
    let game = table[2].rules().game().unwrap().clone();
    let order = Vec::from_iter(game.turns.iter().map(|turn| turn.drawer));
    assert_eq!(order, [0, 1, 2, 0, 1, 2].map(|guest| table[guest].id()));
    let [winner] = &Standing::all(&table[0].room)[..] else { panic!("one has won") };
    assert_eq!((winner.person.id, winner.total()), (table.sees(1).scores[0].person.id, 1));

    table.set_bots(false);
    table.act(2, Intent::Start("Oslo, Lima\nKyiv".into()));
    table.until("it is a turn", |table| table.drawer() == Some(0));
    let mut seen = table.sees(0);
    seen.choices.sort();
    assert_eq!(seen.choices, ["Kyiv", "Lima", "Oslo"]);
    assert!(seen.scores.iter().all(|score| score.points == 0));
}

#[test]
fn a_list_of_5000_words_reaches_the_drawer_on_a_thin_line_and_all_see_whose_it_is() {
    let mut table = Table::in_turn(3);
    table.sim.set_uplink_kbit(table[2].room.me(), Some(256));
    table.act(2, Intent::Start((0..5000).map(|number| format!("слово{number},")).collect()));
    table.until("it is a turn", |table| table.drawer().is_some());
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
        let mut table = Table::in_turn(3);
        table.set_bots(true);
        table.act(1, Intent::Start(list.into()));
        table.until("the game is over", |table| table.sees(0).phase == Phase::Podium);
        let turns = &table[0].rules().game().unwrap().turns;
        assert_eq!(
            Vec::from_iter(turns.iter().map(|turn| &*turn.reveal.as_ref().unwrap().1)),
            [drawn; 6]
        );
        let is_listed =
            |effect: &Effect| !matches!(effect, Effect::Say(line) if !list.contains(line));
        assert!(table.running().flat_map(|guest| &guest.effects).all(is_listed));
    }
}

#[test]
fn the_drawers_own_sentence_with_the_word_in_it_is_not_sent() {
    let mut table = Table::drawing(3, "かぎ");
    assert_eq!(table.types(0, "これはかぎです"), remark(SPOILER));
    assert_eq!(table.types(1, "かき"), [Effect::Say("かき".into())]);
}

#[test]
fn only_the_drawer_draws_and_any_numbers_make_a_bounded_picture() {
    let mut table = Table::drawing(3, "cat");
    let Guest { game: Some(easel), room, .. } = &mut table[1] else { panic!("it is at the easel") };
    let turn = easel.game().unwrap().turn_id().unwrap();
    assert!(easel.table.act(room, &Action::Of(turn, News::Drawn(vec![Op::Fill(0)]))).is_err());
    table.act(2, Intent::Draw(Op::Fill(0)));
    assert_eq!([0, 1, 2].map(|guest| table.sees(guest).strokes.len()), [1; 3]);

    let (mut picture, mut rng) = (Picture::default(), StdRng::seed_from_u64(1));
    picture.follow((0..2 * MAX_OPS).map(|_| Op::from(rng.random::<u32>())));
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

#[test]
fn a_home_with_two_of_seven_is_offline_for_ten_seconds_and_all_seven_still_draw() {
    for home in [[2, 5], [3, 4], [5, 6]] {
        let mut table = Table::in_turn(7);
        table.set_bots(true);
        table.act(1, Intent::Start(String::new()));
        table.until("the third draws", |table| {
            table[0].rules().game().is_some_and(|it| it.turns.len() == 3)
        });
        table.cut_off(&home);
        table.pass(10);
        assert_eq!([home[0], 0].map(|guest| table[guest].rules().waits_for().len()), [5, 0]);
        table.sim.heal();
        table.until("the game is over", |table| {
            (0..7).all(|guest| table.sees(guest).phase == Phase::Podium)
        });
        let turns = table[home[0]].rules().game().unwrap().turns.iter();
        let drawn = turns.filter(|turn| !turn.reveal.as_ref().unwrap().1.is_empty());
        assert_eq!(BTreeSet::from_iter(drawn.map(|turn| turn.drawer)).len(), 7);
    }
}

#[test]
fn a_drawer_who_reloads_has_its_word_and_its_picture_back() {
    let mut table = Table::drawing(3, "giraffe");
    table.types(1, "giraffe");
    table.reload(0, 1);
    table.until("it has its word", |table| table.sees(0).word == "giraffe");
    assert_eq!((table.sees(0).phase, table.sees(0).strokes.len()), (Phase::Drawing, 1));
    assert_eq!(table.types(2, "giraffe")[0], remark("You guessed it!")[0]);
}

/// What the players typed, drew and were shown, to judge the end by.
#[derive(Clone, Default)]
struct Model {
    lines: BTreeMap<(TurnId, PlayerId), Vec<String>>,
    /// Each side of a split may have had a drawer, with a word.
    words: BTreeMap<(TurnId, PlayerId), BTreeSet<String>>,
    /// Who has been shown as having guessed, in each match.
    right: BTreeSet<(Option<MatchId>, TurnId, PlayerId)>,
    wins: BTreeMap<PlayerId, BTreeSet<(u64, PlayerId)>>,
    shown_wins: BTreeSet<(u64, PlayerId)>,
}

impl Model {
    fn note(&mut self, easel: &Easel, intents: &[Intent]) {
        if let Some(turn) = easel.game().and_then(|game| game.turn_id()) {
            let lines = intents.iter().filter_map(|it| {
                if let Intent::Line(line) = it { Some(line.clone()) } else { None }
            });
            self.lines.entry((turn, easel.me)).or_default().extend(lines);
            self.words.entry((turn, easel.me)).or_default().extend(easel.word().cloned());
        }
        let Some(book) = &easel.table.settled else { return };
        if let Some((id, turn)) =
            book.game.as_ref().and_then(|game| game.turn_id().zip(game.turns.last()))
        {
            self.right.extend(turn.right.keys().map(|player| (easel.table.id, id, *player)));
        }
        let wins = BTreeSet::from_iter(
            book.result.iter().flat_map(|(of, ids)| ids.iter().map(|id| (*of, *id))),
        );
        self.shown_wins.extend(&wins);
        self.wins.insert(easel.me, wins);
    }

    fn faults(&self, players: &[Guest<Easel>]) -> Vec<String> {
        let owed =
            players.iter().flat_map(|it| self.wins.get(&it.id())).flatten().copied().collect();
        let mut faults = board_faults(players, [&self.shown_wins, &owed]);
        let mut check = |holds: bool, what: &str| faults.extend((!holds).then(|| what.to_owned()));
        for easel in players.iter().map(Guest::rules) {
            check(
                easel.table.id == players[0].rules().table.id
                    && easel.here().len() == players.len(),
                "they are not in one match",
            );
            let Some(game) = easel.table.settled.as_ref().and_then(|book| book.game.as_ref())
            else {
                continue;
            };
            for (number, turn) in game.turns.iter().enumerate() {
                let id = (game.id, number);
                let words = self.words.get(&(id, turn.drawer)).cloned().unwrap_or_default();
                let typed_it = |player: &PlayerId| {
                    let mut lines = self.lines.get(&(id, *player)).into_iter().flatten();
                    lines.any(|line| {
                        words.iter().any(|word| guess::judge(word, line) == Nearness::Right)
                    })
                };
                check(turn.right.keys().all(typed_it), "someone scored without the word");
                check(
                    turn.reveal.iter().all(|(_, word)| word.is_empty() || words.contains(word)),
                    "another word was revealed",
                );
                let mut shown = self.right.iter().filter(|it| (it.0, it.1) == (easel.table.id, id));
                check(shown.all(|it| turn.right.contains_key(&it.2)), "a right guess was lost");
            }
            let last = game.turns.last().filter(|_| !game.is_over && players.len() > 1);
            let ends = last.map(|turn| turn.reveal.as_ref().map_or(turn.deadline(), |(at, _)| *at));
            check(
                ends.is_none_or(|ends| easel.table.now - ends < Duration::from_secs(30)),
                "the game is stuck",
            );
        }
        faults
    }
}

#[test]
fn the_model_catches_points_words_and_turns_that_are_wrong() {
    let (mut table, mut model) = (Table::drawing(3, "giraffe"), Model::default());
    for guesser in [1, 2] {
        model.note(table[guesser].rules(), &[Intent::Line("giraffe".into())]);
        model.note(table[0].rules(), &[]);
        table.types(guesser, "giraffe");
    }
    let mut players = table.into_guests();
    model.note(players[0].rules(), &[]);
    assert_eq!(model.faults(&players), [""; 0]);
    for words in ["without the word", "another word"] {
        assert_flagged(&Model { words: BTreeMap::new(), ..model.clone() }.faults(&players), words);
    }
    let table = &mut players[0].game.as_mut().unwrap().table;
    table.settled.as_mut().unwrap().game.as_mut().unwrap().turns[0].right.clear();
    table.now = table.now + Duration::from_secs(60);
    for words in ["was lost", "stuck", "not in one match"] {
        assert_flagged(&model.faults(&players[..2]), words);
    }
}

#[test]
fn turns_points_and_wins_are_right_after_chaos() {
    let (mut seeds, mut guessed) = (0, 0);
    judge_seeds(&[0, 1, 2, 3], |seed| {
        let model = RefCell::new(Model::default());
        let play = |_, easel: &mut Easel, rng: &mut StdRng, phase| {
            let mut intents = easel.bot_intents(rng);
            intents.extend(rng.random_ratio(1, 60).then(|| Intent::Start(String::new())));
            intents.retain(|_| phase != sim::Phase::Rest);
            model.borrow_mut().note(easel, &intents);
            Some(intents)
        };
        // One run in ten is long enough for a game to end.
        let (survivors, violations) =
            chaos(seed, if seed % 10 == 9 { 240 } else { 50 }, Easel::enter, play);
        let model = model.take();
        (seeds, guessed) = (seeds + 1, guessed + model.right.len());
        [model.faults(&survivors), violations].concat()
    });
    assert!(guessed > seeds, "only {guessed} words were guessed");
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
