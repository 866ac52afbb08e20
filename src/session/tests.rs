//! An evening among sessions in the simulator: walks, calls, chat, votes and what is heard.

use std::sync::{Arc, LazyLock};

use hobnob_net::sim::Sim;
use hobnob_net::{Config, Identity, Invite, PlayerId, Room, TICKS_PER_SECOND};

mod colors;
mod fixtures;
mod guests;
mod lan_only;
mod organising;
mod pair;

use super::*;
use crate::games::{Scoreboard, arcade};
use crate::testing::{TOWN, snapshot, split};
use crate::world::Outfit;

struct Evening {
    sim: Sim,
    world: Arc<World>,
    config: Config,
    players: Vec<(Runner, Handle)>,
}

impl Evening {
    fn of(count: usize, config: Config, start: Option<&str>) -> Self {
        Self::in_world(TOWN.clone(), count, config, start)
    }

    fn in_world(world: Arc<World>, count: usize, config: Config, start: Option<&str>) -> Self {
        let config = Session::configure(config, &world);
        let mut evening = Self { sim: Sim::new(1), world, config, players: Vec::new() };
        for number in 0..count {
            evening.add(evening.config.clone().name(&format!("p{number}")), start);
            evening.pass(1);
        }
        evening.pass(3);
        evening
    }

    fn in_town(count: usize) -> Self {
        Self::of(count, Config::new("test"), None)
    }

    fn session(&mut self, config: Config, start: Option<&str>) -> Session {
        Session::new(self.sim.join(config), self.world.clone(), start)
    }

    fn add(&mut self, config: Config, start: Option<&str>) -> usize {
        let session = self.session(config, start);
        self.players.push(Runner::by_hand(session));
        self.players.len() - 1
    }

    fn step(&mut self) {
        let is_running = |runner: &Runner| self.sim.is_running(runner.session().room.me());
        for (runner, _) in self.players.iter_mut().filter(|(runner, _)| is_running(runner)) {
            runner.step();
            assert_eq!(runner.session().fouls(), []);
        }
        self.sim.step();
    }

    fn pass(&mut self, seconds: u32) {
        (0..seconds * TICKS_PER_SECOND).for_each(|_| self.step());
    }

    #[track_caller]
    fn until(&mut self, is_so: impl Fn(&Self) -> bool) {
        for _ in 0..60 * TICKS_PER_SECOND {
            if is_so(self) {
                return;
            }
            self.step();
        }
        panic!("it never came about");
    }

    /// A newcomer with no config of its own.
    fn add_at(&mut self, start: Option<&str>) -> usize {
        self.add(self.config.clone(), start)
    }

    fn split(&mut self, these: &[usize], those: &[usize]) {
        let ids = |players: &[usize]| Vec::from_iter(players.iter().map(|&it| self.id(it)));
        let (these, those) = (ids(these), ids(those));
        split(&mut self.sim, &these, &those);
    }

    fn send(&self, player: usize, input: Input) {
        self.players[player].1.send(input);
    }

    /// Steers for one tick.
    fn steer(&mut self, player: usize, steer: Steer) {
        self.players[player].1.steer(steer);
        self.step();
        self.players[player].1.steer(Steer::Rest);
    }

    fn at(&self, player: usize) -> &Session {
        self.players[player].0.session()
    }

    fn id(&self, player: usize) -> PlayerId {
        self.at(player).room.me()
    }

    fn view(&self, player: usize) -> Arc<View> {
        self.players[player].1.view().0
    }

    fn sees(&self, player: usize, other: usize) -> Figure {
        self.view(player).figure(self.id(other)).unwrap().clone()
    }

    fn act(&mut self, player: usize, input: Input) {
        self.send(player, input);
        self.pass(1);
    }

    fn go(&mut self, player: usize, goal: Goal) {
        self.act(player, Input::Go(goal));
        self.until(|evening| evening.at(player).navigator.is_none());
        self.pass(1);
    }

    fn said(&self, player: usize) -> Vec<String> {
        let line =
            |line: &chat::Line| Some(format!("{}: {}", line.speaker.as_ref()?.name, line.text));
        self.at(player).chat.lines.iter().filter_map(line).collect()
    }

    fn house(&self, player: usize) -> Option<&duel::House> {
        self.at(player).playing()
    }

    fn opponent(&self, player: usize) -> Option<PlayerId> {
        Some(self.house(player)?.pairing()?.1)
    }

    fn heads(&self) -> Vec<usize> {
        (0..self.players.len()).map(|player| self.at(player).room.roster().len()).collect()
    }
}

fn spot(x: i32, y: i32) -> Goal {
    Goal::Spot(Place { zone: 0, x, y })
}

#[test]
fn a_click_is_walked_to_around_houses_and_over_the_bridge_or_as_near_as_can_be() {
    let mut evening = Evening::in_town(2);
    for [x, y] in [[800, 330], [1410, 370], [300, 905], [800, 730]] {
        evening.go(0, spot(x, y));
        let place = evening.at(0).place();
        let gap = place.x.abs_diff(x) + place.y.abs_diff(y);
        assert!(place.zone == 0 && gap <= 4, "{place:?} for {x}, {y}");
    }
    evening.go(0, spot(1250, 850));
    let shore = evening.at(0).place();
    assert!((40..130).contains(&(shore.x.abs_diff(1250) + shore.y.abs_diff(850))), "{shore:?}");
}

#[test]
fn a_walk_to_a_game_goes_through_its_door_from_any_side() {
    let mut evening = Evening::in_town(1);
    for game in ["football", "duel", "columns", "arcade"] {
        let inside = TOWN.start(game, 0).unwrap();
        let outside = TOWN.way_out(inside).unwrap().arrival;
        for across in (-60..=60).step_by(7) {
            let session = evening.players[0].0.session_mut();
            session.body = Body::new(Place { x: outside.x + across, y: outside.y + 4, zone: 0 });
            session.go(Goal::Spot(inside));
            evening.until(|it| it.at(0).navigator.is_none() || it.at(0).place().zone != 0);
            assert_eq!(evening.at(0).place().zone, inside.zone, "{game}, from {across}");
        }
    }
}

#[test]
fn steering_ends_a_walk() {
    let mut evening = Evening::in_town(1);
    evening.act(0, Input::Go(spot(1410, 370)));
    evening.steer(0, Steer::Along([0.0, 1.0]));
    assert!(evening.at(0).navigator.is_none());
}

#[test]
fn walk_to_follows_a_friend_out_of_one_game_and_into_the_next() {
    let mut evening = Evening::of(1, Config::new("test"), Some("arcade"));
    for (game, place) in
        [("duel", "Duel House"), ("football", "Football"), ("easel", "Easel"), ("plaza", "Plaza")]
    {
        let friend = evening.add_at(Some(game));
        evening.pass(2);
        assert_eq!(evening.sees(0, friend).whereabouts, place);
        evening.go(0, Goal::Player(evening.id(friend)));
        assert_eq!(evening.sees(friend, 0).whereabouts, place);
    }
}

#[test]
fn the_key_uses_a_bench_a_door_and_the_easel_and_a_seat_holds_one() {
    let mut evening = Evening::in_town(2);
    evening.go(0, spot(705, 715));
    evening.act(0, Input::Use);
    assert_eq!(evening.sees(1, 0).seat, Some(Place { zone: 0, x: 707, y: 703 }));
    evening.go(1, spot(705, 715));
    evening.act(1, Input::Use);
    assert_eq!(evening.sees(0, 1).seat, Some(Place { zone: 0, x: 724, y: 703 }));
    for (near, place) in [(spot(682, 610), "Easel"), (spot(956, 510), "Arcade")] {
        evening.go(0, near);
        assert_eq!(evening.sees(1, 0).seat, None);
        evening.act(0, Input::Use);
        evening.pass(1);
        assert_eq!(evening.sees(1, 0).whereabouts, place);
        assert!(evening.at(0).navigator.is_none());
    }
}

#[test]
fn an_outfit_and_an_emote_reach_the_others_and_the_shirt_picks_the_colour() {
    let mut evening = Evening::in_town(2);
    let taken = evening.at(1).view().me.color;
    let shirt = (0..).find(|&shirt| crate::palette::numbered(shirt) != taken).unwrap();
    let outfit = Outfit { shirt, hat: 200, ..Outfit::default() };
    evening.act(0, Input::Dress(outfit));
    evening.act(0, Input::Emote(Emote(2)));
    let seen = evening.sees(1, 0);
    assert_eq!((seen.outfit, seen.emote.map(|(emote, _)| emote)), (Some(outfit), Some(Emote(2))));
    assert_eq!(evening.at(1).view().others[0].color, crate::palette::numbered(shirt));
    evening.pass(3);
    assert_eq!(evening.sees(1, 0).emote, None);
}

#[test]
fn namesakes_who_come_at_once_are_told_apart_alike_on_every_screen() {
    let mut evening = Evening::in_town(0);
    (0..12).for_each(|number| {
        _ = evening.add(evening.config.clone().name(["Fox", "fox"][number % 2]), None)
    });
    evening.pass(5);
    let names = |player| {
        Vec::from_iter(evening.at(player).view().roster.iter().map(|it| it.name.to_lowercase()))
    };
    assert_eq!(std::collections::BTreeSet::from_iter(names(0)).len(), 12);
    assert_eq!(names(0), names(7));
    assert_eq!(names(0).iter().filter(|name| *name == "fox").count(), 1);
}

#[test]
fn a_call_brings_those_who_say_yes() {
    let mut evening = Evening::in_town(3);
    evening.go(0, spot(800, 230));
    evening.act(0, Input::CallEveryone);
    assert_eq!(evening.said(1), ["p0: Everyone come here! (North)"]);
    assert_eq!(evening.view(2).call, Some((evening.id(0), Call::Here)));
    evening.act(1, Input::Answer(true));
    evening.act(2, Input::Answer(false));
    evening.until(|evening| evening.at(1).navigator.is_none());
    assert_eq!([1, 2].map(|player| evening.sees(0, player).whereabouts), ["North", "Plaza"]);
}

#[test]
fn a_challenge_pairs_two_friends_ahead_of_whoever_waits() {
    let mut evening = Evening::in_town(3);
    evening.add_at(Some("duel"));
    evening.act(0, Input::Challenge(evening.id(1)));
    evening.pass(6);
    assert!(evening.house(0).is_some());
    assert_eq!([0, 3].map(|player| evening.opponent(player)), [None; 2]);
    evening.act(1, Input::Answer(true));
    evening.until(|evening| evening.opponent(1).is_some());
    assert_eq!(evening.opponent(1), Some(evening.id(0)));

    evening.act(3, Input::Challenge(evening.id(2)));
    evening.act(2, Input::Answer(false));
    assert_eq!(&*evening.at(3).chat.lines.back().unwrap().text, "p2 says no to a duel");
    assert_eq!(evening.at(3).calls.rival(), None);
}

#[test]
fn the_winner_of_two_rounds_stays_on_against_the_watcher_and_is_on_the_board() {
    for winner in [0, 1] {
        let mut evening = Evening::of(3, Config::new("test"), Some("duel"));
        let play = |hand| Input::Game(Box::new(duel::Intent::Play(hand)));
        for _ in 0..2 {
            evening.until(|evening| (0..2).all(|player| evening.house(player).unwrap().can_play()));
            evening.act(winner, play(duel::Hand::Paper));
            evening.act(1 - winner, play(duel::Hand::Rock));
        }
        evening.until(|evening| evening.opponent(2).is_some());
        assert_eq!(evening.opponent(2), Some(evening.id(winner)));
        let [line] = &evening.view(2).scoreboard.standings[..] else { panic!("one has won") };
        assert_eq!((line.person.id, line.total()), (evening.id(winner), 1));
        let sounds = evening.players[winner].1.take_sounds();
        assert!(sounds.iter().any(|(sound, _)| *sound == Sound::Win));
    }
}

#[test]
fn the_arcades_winner_keeps_its_score_across_a_restart_and_is_on_the_sign() {
    let mut evening = Evening::of(1, Config::new("test"), Some("arcade"));
    let fox = evening.config.clone().name("Fox").identity(Identity::generate());
    evening.add(fox.clone(), Some("arcade"));
    evening.pass(3);
    let arcade = |intent: arcade::Intent| Input::Game(Box::new(intent));
    let hold = |fire| arcade(arcade::Intent::Hold(arcade::Controls { steer: 0, fire }));
    let scores_of = |evening: &Evening, player| {
        let scores = snapshot::<arcade::Arcade>(evening.at(player)).scores.into_iter();
        std::collections::BTreeMap::from_iter(scores.map(|(person, score)| (person.id, score)))
    };
    // Where a ship starts follows from its key, so each fires until it leads.
    for player in [0, 1] {
        evening.act(player, arcade(arcade::Intent::Play));
        evening.act(player, hold(true));
        evening.until(|evening| {
            let mut scores = scores_of(evening, player);
            let own = scores.remove(&evening.id(player));
            own.is_some_and(|own| {
                own.points > 0 && scores.values().all(|other| other.points < own.points)
            })
        });
        evening.act(player, hold(false));
        evening.pass(1);
    }
    let (id, scores) = (evening.id(1), scores_of(&evening, 1));
    assert_eq!(scores.len(), 2);
    evening.players.pop();
    evening.add(fox, Some("arcade"));
    evening.pass(30);
    assert_eq!((evening.id(1), scores_of(&evening, 1)), (id, scores.clone()));
    evening.until(|evening| !evening.view(1).scoreboard.standings.is_empty());
    let Scoreboard { standings, high_score } = &*evening.view(1).scoreboard;
    let (points, holder) = high_score.as_ref().unwrap();
    assert_eq!((*points, holder.id), (scores[&id].points, id));
    assert_eq!((standings.len(), standings[0].person.id), (1, id));
}

#[test]
fn a_called_bot_follows_into_a_game_plays_it_and_goes_home() {
    let mut evening = Evening::in_town(1);
    let bot = evening.session(evening.config.clone(), None);
    evening.players[0].1.add_companion(bot);
    evening.go(0, Goal::Spot(TOWN.start("duel", 0).unwrap()));
    evening.until(|evening| {
        snapshot::<duel::House>(evening.at(0)).table.is_some_and(|it| it.has_opponent_locked_in)
    });
    evening.players[0].1.send_companions_home();
    evening.pass(1);
    assert_eq!((evening.heads(), evening.view(0).companions), (vec![1], 0));
}

#[test]
fn a_player_who_crashes_is_listed_with_the_vip_that_reaped_it() {
    let mut evening = Evening::in_town(3);
    let mut players = [0, 1, 2];
    players.sort_by_key(|&player| evening.id(player));
    let [vip, victim, witness] = players;
    evening.sim.crash(evening.id(victim));
    evening.until(|evening| !evening.view(witness).reaps.is_empty());
    let reap = &evening.view(witness).reaps[0];
    assert_eq!((&*reap.name, &reap.by), (&*format!("p{victim}"), &Some(format!("p{vip}").into())));
}

#[test]
fn a_latecomer_reads_the_recent_lines_in_order() {
    let mut evening = Evening::in_town(2);
    for (player, text) in [(0, "one"), (1, "two"), (0, "three")] {
        evening.act(player, Input::Say(text.into()));
    }
    evening.pass(10);
    let late = evening.add_at(None);
    evening.pass(3);
    assert_eq!(evening.said(late), ["p0: one", "p1: two", "p0: three"]);
    assert!(evening.at(late).view().others.iter().all(|figure| figure.bubble.is_none()));
}

#[test]
fn a_mute_outlasts_a_return_under_the_same_key_or_the_same_name() {
    let mut evening = Evening::in_town(1);
    let (key, other_key) = (Identity::generate(), Identity::generate());
    evening.act(0, Input::Mute(vec![key.id()]));
    for (key, name) in
        [(key.clone(), "Pest"), (key, "Angel"), (other_key, "Angel"), (Identity::generate(), "Owl")]
    {
        evening.add(evening.config.clone().identity(key).name(name), None);
        evening.pass(2);
        evening.act(1, Input::Say("boo".into()));
        evening.act(1, Input::CallEveryone);
        assert_eq!(evening.view(0).call.is_some(), name == "Owl");
        evening.players.pop();
        evening.pass(2);
    }
    assert_eq!(evening.said(0), ["Owl: boo", "Owl: Everyone come here! (Plaza)"]);
}

#[test]
fn steps_are_louder_when_near_and_unheard_from_afar() {
    let mut evening = Evening::in_town(2);
    evening.act(1, Input::Go(spot(1410, 600)));
    let gains = [(); 4].map(|()| {
        let sounds = evening.players[0].1.take_sounds();
        let steps = sounds.into_iter().filter(|(sound, _)| *sound == Sound::Step);
        evening.pass(2);
        steps.fold(0.0, |loudest: f32, (_, gain)| loudest.max(gain))
    });
    assert!(gains[0] > gains[1] && gains[1] > gains[2] && gains[3] == 0.0, "{gains:?}");
}

#[derive(serde::Deserialize)]
struct Offered {
    secret: String,
}

fn vote(evening: &mut Evening, voters: &[usize], pest: usize) {
    voters.iter().for_each(|&voter| evening.send(voter, Input::Vote(Some(evening.id(pest)))));
    evening.pass(10);
}

#[test]
fn it_takes_more_than_half_of_the_people_and_bots_have_no_say() {
    let mut evening = Evening::in_town(4);
    let bot = evening.session(evening.config.clone(), None);
    evening.players[3].1.add_companion(bot);
    let bot = evening.add_at(None);
    evening.players[bot].0.session_mut().mark_as_bot_of(PlayerId::from_bytes([0; 32]));
    vote(&mut evening, &[0, 1, bot], 3);
    let poll = evening.view(2).polls[&evening.id(3)].clone();
    assert_eq!((poll.voters.len(), poll.needed(), evening.heads()), (2, 3, vec![6; 5]));
    vote(&mut evening, &[2], 3);
    assert!(evening.view(3).is_voted_out && !evening.at(0).room().contains(evening.id(3)));
    assert!(!evening.view(0).is_voted_out && evening.view(0).polls.is_empty());
}

#[test]
fn a_vote_that_has_passed_is_not_asked_of_a_voter_who_comes_back() {
    let mut evening = Evening::in_town(3);
    let returning = evening.config.clone().identity(Identity::generate());
    evening.add(returning.clone(), None);
    evening.pass(3);
    vote(&mut evening, &[0, 1, 3], 2);
    assert!(evening.view(2).is_voted_out);
    evening.players.pop();
    let back = evening.add(returning, None);
    for _ in 0..20 {
        evening.pass(1);
        assert!(evening.view(back).polls.is_empty());
    }
    assert!(evening.at(back).room().contains(evening.id(0)));
}

#[test]
fn two_who_are_cut_off_during_a_vote_are_no_majority() {
    let mut evening = Evening::in_town(5);
    vote(&mut evening, &[0, 1], 4);
    evening.split(&[0, 1], &[2, 3, 4]);
    evening.pass(12);
    assert_eq!(evening.heads(), [2, 2, 3, 3, 3]);
    evening.sim.heal();
    evening.until(|evening| evening.heads() == [5; 5]);
}

#[test]
fn after_a_vote_a_private_room_moves_though_its_first_voter_crashes() {
    for crashes in [false, true] {
        let mut evening = Evening::of(6, Config::new("test").secret("old"), None);
        let first = (0..4).min_by_key(|&player| evening.id(player)).unwrap();
        (0..4).for_each(|voter| evening.send(voter, Input::Vote(Some(evening.id(5)))));
        evening.until(|evening| evening.view(5).is_voted_out);
        if crashes {
            (0..15).for_each(|_| evening.step());
            evening.sim.crash(evening.id(first));
        }
        let mut offers = Vec::new();
        for _ in 0..12 * TICKS_PER_SECOND {
            evening.step();
            offers.extend(evening.at(4).events().iter().filter_map(|event| match event {
                Event::Message(message) => message.read::<Offered>("/vote/secret"),
                _ => None,
            }));
        }
        let staying = if crashes { 4 } else { 5 };
        assert_eq!(evening.heads()[4], staying);

        let secret = offers[0].secret.as_str();
        assert!(secret.len() == 24 && secret.parse::<Invite>().is_err());
        let [stale, fresh] =
            ["old", secret].map(|secret| evening.add(evening.config.clone().secret(secret), None));
        evening.pass(20);
        assert_eq!(evening.heads()[fresh], staying + 1);
        assert!(!evening.at(4).room().contains(evening.id(stale)));
    }
}
