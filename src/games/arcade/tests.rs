//! The Arcade, in the simulator.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use hobnob_net::sim::Phase;
use hobnob_net::{MatchId, MatchTime};
use rand::rngs::StdRng;

use super::board::{Action, Hit};
use super::*;
use crate::games::{self, Win};
use crate::testing::party::{Guest, Party, assert_flagged, board_faults, chaos, judge_seeds};

const SEEDS: &[u64] = &[0, 1, 2, 3];

fn board(guest: &Guest<Arcade>) -> Board {
    guest.rules().board().unwrap().clone()
}

fn screen(guest: &Guest<Arcade>) -> Screen {
    guest.rules().screen
}

fn kills(guest: &Guest<Arcade>) -> u32 {
    board(guest).pilots.iter().map(|(_, score)| score.kills).sum()
}

fn hold_fire(party: &mut Party<Arcade>, guest: usize) {
    party[guest].is_bot = false;
    party[guest].intents.push(Intent::Hold(Controls::default()));
}

/// All have pressed Play at one tick, and the first wave attacks.
fn flying(count: usize) -> Party<Arcade> {
    let mut party = Party::of(count, Arcade::enter);
    (0..count).for_each(|guest| party[guest].intents.push(Intent::Play));
    party.until("all fly", |party| party.running().all(|guest| screen(guest) == Screen::Flying));
    party.pass(3);
    party
}

/// The first has played for some seconds, and nobody else has fired.
fn led_by_the_first(count: usize) -> Party<Arcade> {
    let mut party = flying(count);
    party[0].is_bot = true;
    party.pass(8);
    hold_fire(&mut party, 0);
    party.pass(1);
    assert!(kills(&party[0]) > 3);
    party
}

/// What the players hit and were shown, to judge the end by.
#[derive(Clone, Default)]
struct Model {
    /// Each with who made it, and in which match.
    hits: BTreeSet<(Hit, PlayerId, Option<MatchId>)>,
    /// For each match, game and wave, the enemies that anyone has been shown as finally dead.
    dead: BTreeMap<(Option<MatchId>, u64, u32), BTreeSet<Enemy>>,
    /// Each win, and who was last shown it.
    wins: BTreeMap<PlayerId, BTreeSet<(u64, PlayerId)>>,
    shown_wins: BTreeSet<(u64, PlayerId)>,
}

impl Model {
    fn note(&mut self, me: PlayerId, arcade: &Arcade) {
        self.hits.extend(arcade.hits.iter().map(|hit| (*hit, me, arcade.table.id)));
        let Some(cabinet) = &arcade.table.settled else { return };
        if let Some(board) = &cabinet.board {
            let dead =
                self.dead.entry((arcade.table.id, board.seed, board.wave().number)).or_default();
            dead.extend(board.wave().enemies().filter(|enemy| board.kill(*enemy).is_some()));
        }
        let results = cabinet.result.iter().filter(|result| result.was_contest);
        let wins =
            BTreeSet::from_iter(results.flat_map(|it| it.best.iter().map(|id| (it.game, *id))));
        self.shown_wins.extend(&wins);
        self.wins.insert(me, wins);
    }

    fn faults(&self, players: &[Guest<Arcade>]) -> Vec<String> {
        let owed =
            players.iter().flat_map(|it| self.wins.get(&it.id())).flatten().copied().collect();
        let mut faults = board_faults(players, [&self.shown_wins, &owed]);
        let first = &players[0].rules().table;
        for Guest { game, .. } in players {
            let table = &game.as_ref().unwrap().table;
            let [ours, theirs] =
                [table, first].map(|it| it.settled.as_ref().and_then(|it| it.board.as_ref()));
            if table.id != first.id || ours.map(|it| &it.pilots) != theirs.map(|it| &it.pilots) {
                faults.push("two players have different scores".into());
            }
            faults.extend(
                ours.into_iter()
                    .flat_map(|board| self.faults_of(table.id, board))
                    .map(String::from),
            );
        }
        faults
    }

    fn faults_of(&self, id: Option<MatchId>, board: &Board) -> Vec<&'static str> {
        let (wave, mut faults) = (board.wave(), Vec::new());
        let hits = || self.hits.iter().filter(|(hit, ..)| hit.0 == board.seed);
        for enemy in wave.enemies() {
            let was_made = |kill: board::Kill| {
                hits().any(|(hit, by, _)| {
                    (*hit, *by) == (Hit(board.seed, wave.number, enemy.index(), kill.at), kill.by)
                })
            };
            match board.kill(enemy) {
                Some(kill) if !was_made(kill) => faults.push("a kill was nobody's hit"),
                None if self
                    .dead
                    .get(&(id, board.seed, wave.number))
                    .is_some_and(|it| it.contains(&enemy)) =>
                {
                    faults.push("the dead have come back")
                }
                _ => {}
            }
        }
        let cleared = (1..wave.number)
            .flat_map(|it| Wave::new(board.seed, it, MatchTime::default()).enemies());
        let dead = cleared.chain(wave.enemies().filter(|enemy| board.kill(*enemy).is_some()));
        if dead.map(Enemy::points).sum::<u32>()
            != board.pilots.iter().map(|(_, it)| it.points).sum::<u32>()
        {
            faults.push("the scores are not what the dead were worth");
        }
        if board
            .pilots
            .iter()
            .any(|(id, score)| score.kills as usize > hits().filter(|it| it.1 == *id).count())
        {
            faults.push("a pilot has more kills than hits");
        }
        faults
    }
}

#[test]
fn play_pressed_before_the_room_is_known_starts_a_game_once_it_is() {
    let mut party = Party::of(0, Arcade::enter);
    party.add();
    party.step();
    assert_eq!((screen(&party[0]), party[0].snapshot().board), (Screen::Start, None));
    party[0].intents.push(Intent::Play);
    party.step();
    assert_eq!(screen(&party[0]), Screen::Launching);
    party.pass(2);
    assert!(Arcade::captures_arrows(&party[0].snapshot()));
    assert!((100..=115).contains(&board(&party[0]).living().count()));
}

#[test]
fn a_shot_shows_at_the_next_tick_and_kills_without_waiting_for_anyone() {
    let mut party = flying(3);
    party.cut_off(&[0]);
    party[0].intents.push(Intent::Hold(Controls { steer: 0, fire: true }));
    party.step();
    assert!(party[0].snapshot().pilots.last().unwrap().ship.lasers[0].is_some());
    party.pass(1);
    assert!(kills(&party[0]) > 0);
    assert_eq!(kills(&party[1]), 0);

    // It is told that it waits, and what it did meanwhile changes nothing.
    party.pass(8);
    assert_eq!(party[0].rules().waits_for().len(), 2);
    hold_fire(&mut party, 0);
    party.sim.heal();
    party.pass(8);
    assert_eq!(
        [0, 1].map(|guest| (screen(&party[guest]), kills(&party[guest]))),
        [(Screen::Flying, 0); 2]
    );
}

#[test]
fn of_two_hits_on_one_enemy_the_earlier_counts_whichever_arrives_first() {
    let mut party = flying(2);
    let (game, now) = (board(&party[0]), party[0].rules().table.now);
    for (enemy, earlier) in [(3, 0), (4, 1)] {
        for guest in [1 - earlier, earlier] {
            let at =
                MatchTime::from_millis(now.as_millis() - if guest == earlier { 100 } else { 0 });
            let Guest { game: arcade, room, .. } = &mut party[guest];
            arcade
                .as_mut()
                .unwrap()
                .table
                .act(room, &Action::Hit(Hit(game.seed, 1, enemy, at)))
                .unwrap();
            (0..5).for_each(|_| party.step());
        }
        let kill = board(&party[0]).kill(game.wave().enemy(enemy).unwrap());
        assert_eq!(kill.unwrap().by, party[earlier].id());
    }
    assert!(
        board(&party[1]).pilots.iter().all(|(_, score)| *score == Score { kills: 1, points: 50 })
    );
}

#[test]
fn ships_move_and_are_seen_by_the_others() {
    let mut party = flying(2);
    party[0].intents.push(Intent::Hold(Controls { steer: -1, fire: false }));
    party.pass(8);
    let seen = party[1].snapshot().pilots.remove(0);
    assert_eq!((seen.person.id, seen.ship.x), (party[0].id(), 6));
    party[0].walk_out();
    party.pass(1);
    assert_eq!(party[1].snapshot().pilots.len(), 1);
}

#[test]
fn a_ship_that_stands_under_the_wave_is_bombed_in_time() {
    let mut party = flying(1);
    party.until("it is stunned", |party| {
        party[0].snapshot().pilots.first().is_some_and(|it| it.ship.is_stunned)
    });
}

#[test]
fn each_kill_of_a_cleared_wave_is_credited_once_and_a_faster_wave_follows() {
    let mut party = flying(4);
    let first = board(&party[0]).wave();
    party.set_bots(true);
    party.until("the second wave comes", |party| board(&party[0]).wave().number == 2);
    party.pass(1);
    let summary = party[2].rules().summary(&party[2].room);
    let counts =
        [0, 1, 2, 3].map(|guest| summary["kills"][party[guest].id().to_string()].as_u64().unwrap());
    assert_eq!(counts.iter().sum::<u64>(), first.enemies().count() as u64);
    let second = board(&party[0]).wave();
    assert!(second.landing(4) - second.start() < first.landing(4) - first.start());
}

#[test]
fn a_late_joiner_sees_the_wave_as_it_stands_and_goes_on_when_the_starter_leaves() {
    let mut party = led_by_the_first(1);
    let late = party.add();
    party.pass(3);
    let (left, starter) = (board(&party[0]), board(&party[0]).pilots[0]);
    assert_eq!((screen(&party[late]), board(&party[late])), (Screen::Start, left.clone()));

    party.quit(0);
    party[late].is_bot = true;
    party.until("the second wave comes", |party| board(&party[late]).wave().number == 2);
    assert_eq!((board(&party[late]).seed, board(&party[late]).pilots[0]), (left.seed, starter));
}

#[test]
fn all_lose_together_and_are_told_who_won_and_play_starts_a_clean_game() {
    let mut party = led_by_the_first(3);
    party.until("one has lost", |party| screen(&party[0]) != Screen::Flying);
    party.pass(1);
    assert_eq!([0, 1, 2].map(|guest| screen(&party[guest])), [Screen::Over; 3]);
    assert_eq!(Vec::from_iter(Win::all(&party[2].room).iter().map(Win::winner)), [party[0].id()]);
    #[cfg(feature = "gui")]
    for (guest, words) in [(0, "You win, with"), (1, "p0 wins, with")] {
        assert!(view::result(&party[guest].snapshot()).starts_with(words));
    }

    party.act(1, Intent::Play);
    assert_eq!(
        [0, 1, 2].map(|guest| screen(&party[guest])),
        [Screen::Start, Screen::Flying, Screen::Start]
    );
    assert_eq!(kills(&party[2]), 0);
}

#[test]
fn a_high_score_stands_though_nobody_is_flying_at_the_end() {
    let mut party = led_by_the_first(1);
    let (outsider, points) = (party.add_outsider(), board(&party[0]).pilots[0].1.points);
    party.pass(3);
    party[0].walk_out();
    party.pass(1);
    assert_eq!(games::high_score(&party[outsider].room).unwrap().0, points);
}

#[test]
fn a_pilot_who_reloads_is_flying_again_with_its_score() {
    for count in [2, 3] {
        let mut party = led_by_the_first(count);
        let before = board(&party[0]).pilots;
        party.reload(0, 2);
        party.pass(4);
        assert_eq!((screen(&party[0]), board(&party[0]).pilots), (Screen::Flying, before));
    }
}

#[test]
fn a_newcomer_that_began_a_game_alone_joins_the_rooms_and_does_not_end_it() {
    let mut party = led_by_the_first(1);
    let (game, newcomer) = (board(&party[0]), party.add());
    party.split(0, newcomer);
    party[newcomer].intents.push(Intent::Play);
    party.pass(6);
    assert_ne!(board(&party[newcomer]).seed, game.seed);
    party.sim.heal();
    party
        .until("they have one game", |party| board(&party[newcomer]).seed == board(&party[0]).seed);
    assert_eq!(board(&party[newcomer]), game);
}

#[test]
fn the_model_catches_kills_scores_and_wins_that_are_wrong() {
    let (mut party, mut model) = (flying(2), Model::default());
    party[0].is_bot = true;
    while screen(&party[1]) != Screen::Over || model.shown_wins.is_empty() {
        party.step();
        party.running().for_each(|guest| model.note(guest.id(), guest.rules()));
        if kills(&party[0]) > 3 {
            hold_fire(&mut party, 0);
        }
    }
    party.pass(1);
    let mut players = party.into_guests();
    assert_eq!(model.faults(&players), [""; 0]);
    let forgetful = Model { hits: BTreeSet::new(), shown_wins: BTreeSet::new(), ..model.clone() };
    for words in ["nobody's hit", "more kills than hits", "nobody had"] {
        assert_flagged(&forgetful.faults(&players), words);
    }
    model.dead.values_mut().for_each(|dead| dead.extend(board(&players[0]).living()));
    model.wins.values_mut().for_each(|wins| _ = wins.insert((7, players[0].id())));
    let settled = players[1].game.as_mut().unwrap().table.settled.as_mut().unwrap();
    settled.board.as_mut().unwrap().pilots[0].1.points += 10;
    for words in ["come back", "lacks a win", "different scores", "what the dead were worth"] {
        assert_flagged(&model.faults(&players), words);
    }
}

#[test]
fn kills_scores_and_wins_are_right_after_chaos() {
    let (mut hits, mut wins) = (0, 0);
    judge_seeds(SEEDS, |seed| {
        // In odd seeds all stop firing after a few seconds, so that the game is lost.
        let (seconds, zeal) = if seed % 2 == 0 { (30, usize::MAX) } else { (70, 15) };
        let model = RefCell::new(Model::default());
        let play = |me, game: &mut Arcade, rng: &mut StdRng, phase| {
            model.borrow_mut().note(me, game);
            match phase == Phase::Rest || model.borrow().hits.len() >= zeal {
                true => Some(vec![Intent::Hold(Controls::default())]),
                false => Some(game.bot_intents(rng)),
            }
        };
        let (survivors, violations) = chaos(seed, seconds, Arcade::enter, play);
        let model = model.take();
        (hits, wins) = (hits + model.hits.len(), wins + model.shown_wins.len());
        [model.faults(&survivors), violations].concat()
    });
    println!("{hits} hits and {wins} wins");
    assert!(hits > 100 && wins > 0, "the runs showed too little");
}
