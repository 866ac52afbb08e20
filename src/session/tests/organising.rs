//! A hosted room: commands, names, hands, tables, and asking everyone to a game.

use hobnob_net::Door;

use super::*;
use crate::games::{football, script};

const HOST: usize = 0;

impl Evening {
    /// The first has pressed Host.
    fn hosted(count: usize) -> Self {
        let mut evening = Self::of(1, Config::new("test").host(), None);
        evening.config = evening.config.clone().invite(&evening.at(HOST).room.code().unwrap());
        (1..count).for_each(|number| _ = evening.add_named(&format!("p{number}")));
        evening.pass(3);
        evening
    }

    fn add_named(&mut self, name: &str) -> usize {
        self.add(self.config.clone().name(name), None)
    }

    fn say(&mut self, player: usize, line: &str) {
        self.act(player, Input::Say(line.into()));
    }

    fn last_line(&self, player: usize) -> String {
        self.at(player).chat.lines.back().unwrap().text.to_string()
    }
}

#[test]
fn a_guests_commands_do_nothing_and_are_not_said() {
    let mut evening = Evening::hosted(3);
    for command in ["/lock", "/remove p0", "/silence p2", "/organiser p1", "/pin hi", "/gather"] {
        evening.say(1, command);
        assert_eq!(evening.last_line(1), "Only an organiser can do that.");
    }
    let orders = evening.view(2).orders.clone();
    assert_eq!((orders.door, &orders.organisers[..]), (Door::Open, &[evening.id(HOST)][..]));
    assert_eq!((evening.said(2), evening.heads()), (vec![], vec![3; 3]));
}

#[test]
fn a_class_cannot_vote_out_its_teacher_whether_she_is_there_or_reloading() {
    let mut evening = Evening::hosted(5);
    vote(&mut evening, &[1, 2, 3, 4], HOST);
    assert!(!evening.view(HOST).is_put_out() && evening.heads() == [5; 5]);
    evening.split(&[HOST], &[1, 2, 3, 4]);
    evening.pass(10);
    vote(&mut evening, &[1, 2, 3, 4], HOST);
    evening.sim.heal();
    evening.until(|evening| evening.heads() == [5; 5]);
}

#[test]
fn a_silenced_player_is_wiped_from_every_screen_even_if_its_client_talks_on() {
    let mut evening = Evening::hosted(3);
    evening.say(1, "spam");
    evening.say(2, "hello");
    evening.say(HOST, "/silence P1");
    evening.say(1, "more");
    assert_eq!(evening.last_line(1), "Not sent, since an organiser has silenced you");
    evening.players[1].0.session_mut().room.broadcast("/chat", &"forced").unwrap();
    let late = evening.add_named("late");
    evening.pass(3);
    assert_eq!([0, 2, late].map(|it| evening.said(it)), [["p2: hello"]; 3]);
    evening.say(HOST, "/unsilence p1");
    evening.say(1, "sorry");
    assert_eq!(evening.said(2), ["p2: hello", "p1: sorry"]);
}

#[test]
fn chat_can_be_slowed_filtered_pinned_and_a_line_deleted() {
    let mut evening = Evening::hosted(3);
    ["one", "two"].into_iter().for_each(|line| evening.say(1, line));
    for command in ["/delete p1", "/slow 20", "/filter on", "/pin Break at 4", "/title Class 4B"] {
        evening.say(HOST, command);
    }
    evening.say(2, "what the fuck");
    evening.say(2, "too soon");
    assert_eq!(evening.last_line(2), "Chat is slowed. Wait 19 seconds.");
    evening.players[2].0.session_mut().room.broadcast("/chat", &"forced").unwrap();
    evening.pass(1);
    assert_eq!(evening.said(1), ["p1: one", "p2: what the ***"]);
    let orders = evening.view(1).orders.clone();
    assert_eq!((&*orders.pin, &*orders.title), ("Break at 4", "Class 4B"));
}

#[test]
fn a_removed_player_is_told_and_takes_its_bots_along() {
    let mut evening = Evening::hosted(3);
    let bot = evening.session(evening.config.clone(), None);
    evening.players[2].1.add_companion(bot);
    evening.pass(3);
    evening.say(HOST, "/remove p2");
    evening.pass(4);
    assert!(evening.view(2).is_removed && evening.heads()[..2] == [2, 2]);
    assert_eq!(evening.at(1).room.code(), evening.at(HOST).room.code());
    assert_ne!(evening.at(2).room.code(), evening.at(HOST).room.code());
}

#[test]
fn the_first_keeps_its_name_and_a_look_alike_gets_another_on_every_screen() {
    let mut evening = Evening::in_town(1);
    let first = evening.add_named("Ms Miller");
    evening.pass(3);
    let copies = ["Ms Miller", "Ms. MiIIer"].map(|name| evening.add_named(name));
    evening.pass(2);
    for viewer in [0, first, copies[0]] {
        assert_eq!(&*evening.sees(viewer, first).name, "Ms Miller");
        assert!(copies.iter().all(|&it| evening.sees(viewer, it).name.starts_with("Guest ")));
    }
    evening.pass(10);
    assert_eq!(evening.view(copies[0]).refused_name.as_deref(), Some("Ms Miller"));
    evening.say(copies[0], "/name Wren");
    assert_eq!(&*evening.sees(0, copies[0]).name, "Wren");
}

#[test]
fn hands_queue_in_the_order_raised_and_an_organiser_gathers_everyone() {
    let mut evening = Evening::hosted(4);
    [3, 1, 2].into_iter().for_each(|player| evening.say(player, "/hand"));
    evening.say(HOST, "/lower p1");
    let view = evening.view(2);
    assert_eq!(Vec::from_iter(view.hands().iter().map(|it| &*it.name)), ["p3", "p2"]);
    evening.go(HOST, spot(800, 230));
    evening.say(HOST, "/gather");
    evening.until(|evening| (1..4).all(|it| evening.sees(HOST, it).whereabouts == "North"));
}

#[test]
fn a_tables_chat_stays_at_the_table_and_repeats_fold() {
    let mut evening = Evening::in_town(3);
    [0, 1].into_iter().for_each(|player| evening.go(player, spot(450, 675)));
    evening.say(0, "/table psst");
    evening.say(2, "/table hello?");
    (0..3).for_each(|_| evening.say(2, "ha"));
    assert_eq!(
        (evening.said(1), evening.said(2)),
        (vec!["p0: psst".to_owned(), "p2: ha".into()], vec!["p2: ha".to_owned()])
    );
    assert_eq!(evening.at(1).chat.lines.back().unwrap().repeats, 3);
}

#[test]
fn those_who_are_ready_are_taken_to_a_game_which_starts_when_all_are_there() {
    let mut evening = Evening::hosted(4);
    let football =
        || Input::Propose(Choice::Town("football".into()), vec![Box::new(football::Intent::Start)]);
    evening.say(HOST, "/start organisers");
    evening.act(1, football());
    assert!(evening.view(2).asking.is_none());

    evening.act(HOST, football());
    [(1, true), (2, true)].into_iter().for_each(|(it, says)| evening.act(it, Input::Ready(says)));
    assert_eq!(evening.view(3).asking.as_ref().unwrap().ready().len(), 3);
    assert!(!evening.at(1).is_on_journey());
    evening.act(3, Input::Ready(false));
    evening.until(|evening| evening.view(3).asking.is_none());
    let places = [0, 1, 2, 3].map(|it| evening.sees(3, it).whereabouts);
    assert_eq!(places, ["Football", "Football", "Football", "Plaza"]);
    evening.pass(2);
    assert!(snapshot::<football::Football>(evening.at(1)).score.fixture.is_some());
}

#[test]
fn a_scripted_game_that_is_proposed_starts_with_all_who_are_ready() {
    let mut evening = Evening::in_town(3);
    let script = script::library::PARTY_GAMES[0].script();
    let key = GameKey(script.digest());
    evening.act(0, Input::OpenScript(Opening { key, script, purpose: Purpose::Propose }));
    (1..3).for_each(|player| evening.act(player, Input::Ready(true)));
    evening
        .until(|evening| (0..3).all(|it| evening.at(it).scripted().is_some_and(|it| it.is_on())));
}
