//! A script travels to the room, and its match outlasts any player.

use std::time::Duration;

use hobnob_net::LinkConditions;

use super::*;
use crate::games::Win;

const COUNTER: &str = "title = 'Count'
    function act(game, player) add_score(player, 1) if score(player) == 3 then finish(player) end end
    function draw(game, me) button('Go') banner('first') end";

#[test]
fn a_save_is_played_by_everyone_within_a_second_on_a_long_line() {
    let mut party = Party::playing(4, COUNTER);
    party.sim.set_all_links(LinkConditions::default().delay(Duration::from_millis(50)));
    party.pass(3);
    let second = COUNTER.replace("first", "second");
    party.open(&second, Purpose::Offer);
    let ticks = party.until_all("all have it", |game| {
        game.script.as_ref().is_some_and(|it| it.text() == second)
    });
    let more =
        party.until_all("all play it", |game| game.scene.banner.as_deref() == Some("second"));
    println!("all have it after {ticks} ticks, and play it after {more} more");
    assert!(ticks < TICKS_PER_SECOND, "{ticks}");
}

#[test]
fn a_save_with_a_mistake_reaches_nobody_and_the_game_goes_on() {
    let mut party = Party::playing(2, COUNTER);
    party.open("function draw(", Purpose::Offer);
    party.pass(2);
    party.press(1, "Go");
    party.until_all("it counts", |game| {
        score_of(game, "p2") == Some(1) && game.phase == Phase::Playing
    });
}

#[test]
fn the_game_outlasts_its_author_and_a_latecomer_wins_it_for_the_board() {
    let mut party = Party::playing(3, COUNTER);
    party.press(1, "Go");
    party.pass(1);
    party.sim.crash(party.id(0));
    party.players.remove(0);
    party.pass(8);
    party.players.push(session(&mut party.sim, "late", None));
    party.join(2);
    for _ in 0..3 {
        party.press(2, "Go");
    }
    party.until_all("it is over", |game| matches!(game.phase, Phase::Over(_)));
    assert_eq!(
        ["p2", "p3", "late"].map(|name| score_of(&party.game(1), name)),
        [1, 0, 3].map(Some)
    );
    let winner = party.id(2);
    party.until("it is on the board", |it| {
        Win::all(it.players[0].room()).iter().map(Win::winner).eq([winner])
    });
}

#[test]
fn touches_items_areas_and_teams_follow_where_the_players_are() {
    let mut party = Party::playing(
        2,
        "function setup(game)
          local x, y = area('well')
          item('coin', x, y)
          move(1, x, y)
          move(2, area('pier'))
          set_team(2, 'red')
        end
        function picked_up(game, player, kind) game.finder, game.calls = player, after(2) end
        function tick(game) if game.calls and is_over(game.calls) then game.calls = nil move(2, position(1)) end end
        function touched(game, a, b)
          if a == 2 then finish(a, table.concat({ game.finder, #items(), team(2), tostring(is_in(2, 'well')), tostring(now() > 2) }, ' ')) end
        end
        function draw() end",
    );
    party.until_all("it is over", |game| matches!(game.phase, Phase::Over(_)));
    let Phase::Over(ending) = party.game(0).phase else { unreachable!() };
    assert_eq!(ending.note.as_deref(), Some("1 0 red true true"));
}
