//! The evening's wins, and each game's high score. Both are sets of facts, so they outlast whoever earned them,
//! and two rooms that meet have all that either had.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hobnob_net::{MAX_NAME_CHARS, PlayerId, RoomTime, Round, plain_text};
use serde::{Deserialize, Serialize};

use super::game_room::{GameRoom, game_of};
use super::person::{People, Person};
use crate::presence::Presence;
use crate::world::Outfit;

const WINS: &str = "/wins";
/// Each game's book of high scores, and the one that the maps show.
const BEST: &str = "best";
const ON_THE_SIGN: &str = "/arcade:best";

/// Wins are filed so many to a round, and so many rounds are kept. One player may have stated them all.
const WINS_IN_ROUND: usize = 300;
const ROUNDS_KEPT: u64 = 3;

/// A win is worth a point for each of these that its game took, and at least one. No game counts as longer than the second.
const PER_POINT: Duration = Duration::from_secs(6);
const LONGEST: Duration = Duration::from_mins(15);

/// Who, with its name and its outfit for when it has gone, and the points that it won.
#[derive(Serialize, Deserialize)]
struct Winner(PlayerId, String, Option<Outfit>, u8);

impl Winner {
    fn of(room: &GameRoom, person: &Person, length: Duration) -> Self {
        let outfit = Presence::all(room).get(&person.id).and_then(|presence| presence.outfit);
        Self(person.id, person.name.to_string(), outfit, points_for(length))
    }

    fn person(&self, people: &People<'_>) -> Person {
        people.get_or(self.0, &plain_text(&self.1, MAX_NAME_CHARS))
    }
}

fn points_for(length: Duration) -> u8 {
    length.min(LONGEST).div_duration_f32(PER_POINT).round().max(1.0) as u8
}

/// All that the board of wins and the sign of the high score say.
#[derive(Debug, Default)]
pub(crate) struct Scoreboard {
    pub standings: Vec<Standing>,
    pub high_score: Option<(u32, Person)>,
}

impl Scoreboard {
    pub fn read(room: &GameRoom) -> Self {
        Self { standings: Standing::all(room), high_score: high_score_in(room, ON_THE_SIGN) }
    }
}

/// One line of the board.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Standing {
    pub person: Person,
    pub outfit: Option<Outfit>,
    pub points: u32,
    /// By game.
    pub wins: BTreeMap<String, u32>,
}

/// Puts a win on the board. Everyone who saw it may call this: it counts once for each `occasion` and winner.
/// A winner whom we [may not name](hobnob_net::Room::may_name) files its own win, which then stays on its LAN.
///
/// It is worth as much as a game of one minute.
pub fn add_win(room: &mut GameRoom, occasion: u64, winner: &Person) {
    add_timed_win(room, occasion, winner, Duration::from_mins(1));
}

/// The same as [`add_win`], for a game that took so long. A minute is worth ten points, up to a quarter of an hour.
pub fn add_timed_win(room: &mut GameRoom, occasion: u64, winner: &Person, length: Duration) {
    if !room.may_name(winner.id) {
        return;
    }
    let key = format!("{}/{occasion:x}/{:x}", game_of(room), tag(winner.id));
    if Win::all(room).iter().any(|win| *win.key == key) {
        return;
    }
    // Rounds are counted and not timed, since a room that takes another's clock loses those that have not begun.
    let round = |number| Round(RoomTime::from_millis(number));
    let last = room.rounds(WINS).pop().unwrap_or_default();
    let number = last.0.as_millis() + u64::from(room.facts(WINS, last).len() >= WINS_IN_ROUND);
    if number >= ROUNDS_KEPT {
        room.close_rounds_before(WINS, round(number + 1 - ROUNDS_KEPT));
    }
    let winner = Winner::of(room, winner, length);
    let _perhaps_second = room.state_fact(WINS, round(number), &key, &winner);
}

/// Enough of an ID to keep players' keys apart.
fn tag(id: PlayerId) -> u64 {
    u64::from_be_bytes(id.to_bytes().as_chunks().0[3])
}

/// Keeps this score if it is the game's best so far.
pub fn offer_high_score(room: &mut GameRoom, points: u32, holder: &Person) {
    if room.may_name(holder.id) && points > best(room, BEST).map_or(0, |(points, _)| points) {
        let (round, key) = (Round::default(), points.to_string());
        let holder = Winner::of(room, holder, Duration::ZERO);
        let _perhaps_second = room.state_fact(BEST, round, &key, &holder);
    }
}

/// The game's best score, and whose it is.
pub fn high_score(room: &GameRoom) -> Option<(u32, Person)> {
    high_score_in(room, BEST)
}

fn high_score_in(room: &GameRoom, book: &str) -> Option<(u32, Person)> {
    let (points, holder) = best(room, book)?;
    Some((points, holder.person(&People::of(room))))
}

fn best(room: &GameRoom, book: &str) -> Option<(u32, Winner)> {
    let facts = room.facts(book, Round::default()).into_iter();
    let scores = facts.filter_map(|fact| Some((fact.key.parse().ok()?, fact.value()?)));
    scores.max_by_key(|&(points, _)| points)
}

/// The last game whose result a player has put on the board.
#[derive(Default)]
pub(super) struct Filed(Option<u64>);

impl Filed {
    /// Whether this game's result should be filed now. That is so only once.
    pub fn is_due(&mut self, room: &GameRoom, game: u64) -> bool {
        room.is_caught_up() && self.0.replace(game) != Some(game)
    }

    /// Files a game and its winners, if that is due.
    pub fn add_wins(
        &mut self,
        room: &mut GameRoom,
        result: Option<&(u64, Vec<PlayerId>)>,
        length: Duration,
    ) {
        let Some((game, winners)) = result.filter(|(game, _)| self.is_due(room, *game)) else {
            return;
        };
        for &winner in winners {
            let winner = People::of(room).get(winner);
            add_timed_win(room, *game, &winner, length);
        }
    }
}

/// One win on the board.
pub(crate) struct Win {
    /// It is the same on every board.
    pub key: Arc<str>,
    winner: Winner,
}

impl Win {
    /// In the order of their keys.
    pub fn all(room: &GameRoom) -> Vec<Self> {
        // Two who saw one win may have filed it in different rounds.
        let facts = room.rounds(WINS).into_iter().flat_map(|round| room.facts(WINS, round));
        let wins =
            BTreeMap::from_iter(facts.filter_map(|fact| Some((fact.key.clone(), fact.value()?))));
        wins.into_iter().map(|(key, winner)| Self { key, winner }).collect()
    }

    pub fn winner(&self) -> PlayerId {
        self.winner.0
    }

    pub fn game(&self) -> String {
        plain_text(self.key.rsplitn(3, '/').nth(2).unwrap_or_default(), MAX_NAME_CHARS)
    }
}

impl Standing {
    pub fn total(&self) -> u32 {
        self.wins.values().sum()
    }

    /// Everyone who has won, the most points first.
    pub fn all(room: &GameRoom) -> Vec<Self> {
        let (people, mut standings) = (People::of(room), BTreeMap::new());
        for win in Win::all(room) {
            let line = standings.entry(win.winner()).or_insert_with(|| Self {
                person: win.winner.person(&people),
                outfit: win.winner.2,
                points: 0,
                wins: BTreeMap::new(),
            });
            line.points += u32::from(win.winner.3.min(points_for(LONGEST)));
            *line.wins.entry(win.game()).or_default() += 1;
        }
        let mut standings = Vec::from_iter(standings.into_values());
        standings.sort_by_key(|line| Reverse(line.points));
        standings
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::games::columns::Hall;
    use crate::testing::party::Party;

    fn totals(room: &GameRoom) -> Vec<(String, u32)> {
        Standing::all(room)
            .iter()
            .map(|line| (line.person.name.to_string(), line.total()))
            .collect()
    }

    #[test]
    fn a_win_counts_once_and_it_and_the_high_score_outlast_their_winner() {
        let mut party = Party::of(2, Hall::enter);
        let winner = People::of(&party[0].room).get(party[0].id());
        add_win(&mut party[0].room, 7, &winner);
        add_win(&mut party[1].room, 7, &winner);
        party[0].room.set_scope("arcade:");
        add_win(&mut party[0].room, 7, &winner);
        for points in [300, 900, 500] {
            offer_high_score(&mut party[0].room, points, &winner);
            party.pass(1);
        }
        party.quit(0);
        party.pass(6);
        assert_eq!(totals(&party[1].room), [("p0".to_owned(), 2)]);
        let (points, holder) = Scoreboard::read(&party[1].room).high_score.unwrap();
        assert_eq!((points, &*holder.name), (900, "p0"));
    }

    #[test]
    fn seven_minutes_of_drawing_outweigh_ten_duels() {
        let mut party = Party::of(2, Hall::enter);
        let [duellist, artist] = [0, 1].map(|it| People::of(&party[0].room).get(party[it].id()));
        for occasion in 0..10 {
            add_timed_win(&mut party[0].room, occasion, &duellist, Duration::from_secs(10));
        }
        add_timed_win(&mut party[0].room, 10, &artist, Duration::from_mins(7));
        add_timed_win(&mut party[0].room, 11, &artist, Duration::MAX);
        party.pass(2);
        let board = Standing::all(&party[1].room).into_iter().map(|it| (it.person.id, it.points));
        assert_eq!(Vec::from_iter(board), [(artist.id, 70 + 150), (duellist.id, 20)]);
    }

    #[test]
    fn the_oldest_wins_make_way() {
        let mut party = Party::of(2, Hall::enter);
        let winner = People::of(&party[0].room).get(party[0].id());
        for (occasions, kept) in [(0..900, 900), (900..901, 601)] {
            occasions.for_each(|occasion| add_win(&mut party[0].room, occasion, &winner));
            assert_eq!(totals(&party[0].room)[0].1, kept);
        }
    }

    #[test]
    fn two_friends_who_met_first_add_their_wins_to_the_board_of_one_who_waited() {
        let mut party = Party::of(1, Hall::enter);
        party.sim.advance(Duration::from_mins(25));
        let win = |party: &mut Party<Hall>, guest: usize, points| {
            let winner = People::of(&party[guest].room).get(party[guest].id());
            add_win(&mut party[guest].room, 7, &winner);
            offer_high_score(&mut party[guest].room, points, &winner);
        };
        win(&mut party, 0, 900);
        for friend in [party.add(), party.add()] {
            party.split(0, friend);
        }
        party.pass(8);
        win(&mut party, 1, 300);
        party.sim.heal();
        party.pass(20);
        for guest in party.running() {
            let mut board = totals(&guest.room);
            board.sort();
            assert_eq!(board, [("p0".to_owned(), 1), ("p1".to_owned(), 1)]);
            assert_eq!(high_score(&guest.room).unwrap().0, 900);
        }
    }
}
