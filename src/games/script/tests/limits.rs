//! What a stranger's script can't do. `tests/room/scripts.rs` has those that run away, under a cap on memory.

use super::*;

#[test]
fn a_script_reaches_nothing_outside_the_game() {
    let names = "io os require package debug load loadfile dofile pcall xpcall coroutine getmetatable setmetatable rawget \
        rawset collectgarbage _G API CALL MAP CHECK";
    for name in names.split(' ') {
        let mistake = mistake_in(&format!("local it = {name}\nfunction draw() end"));
        assert!(
            mistake.text.starts_with(&format!("There is nothing called `{name}`")),
            "{mistake}"
        );
    }
    for call in
        ["('a'):gsub('a', 'b')", "string.dump(draw)", "('a'):match('a')", "math.randomseed(1)"]
    {
        assert!(
            mistake_in(&format!("function draw() end\nlocal it = {call}"))
                .text
                .contains("is not a function"),
            "{call}"
        );
    }
}

#[test]
fn what_a_script_keeps_and_shows_is_limited() {
    for (function, body, words) in [
        ("setup", "game.it = ('x'):rep(60000)", "past the 48 kB"),
        ("setup", "game.it = game", "inside itself"),
        ("setup", "game.it = print", "can hold only"),
        (
            "setup",
            "for n = 1, 20 do game[n] = { game[n - 1], game[n - 1] } end",
            "too much at once",
        ),
        ("setup", "for n = 1, 201 do item('coin', n, n) end", "200 items"),
        ("draw", "for n = 1, 101 do text(n) end", "100 texts and buttons"),
        ("draw", "for n = 1, 2001 do rect(n, n, 1, 1) end", "2000 shapes"),
        ("draw", "circle(0 / 0, 0, 1)", "needs a number"),
        ("draw", "rect(0, 0, 1e30, 1)", "needs a number"),
        ("draw", "paper('a') paper('b')", "one paper"),
    ] {
        let mistake =
            mistake_in(&format!("function draw() end function {function}(game) {body} end"));
        assert!(mistake.text.contains(words), "{body}: {mistake}");
    }
}

#[test]
fn only_what_is_offered_can_be_answered_and_only_ten_times_a_second() {
    let mut party = Party::playing(
        2,
        "function act(game, player, action) add_score(player, action == 'secret' and 1000 or 1) end
        function draw(game, me) button('Go') if name(me) == 'p1' then button('secret') end end",
    );
    let press = |label: &str| {
        Input::Game(Box::new(Intent::Answer(
            label.into(),
            Answer::Press { nth: 0, label: label.into() },
        )))
    };
    party.input(1, press("secret"));
    party.pass(2);
    party.players[1].tick(Steer::Rest, (0..30).map(|_| press("Go")));
    party.pass(2);
    assert_eq!(score_of(&party.game(0), "p2"), Some(10));
}

#[test]
fn a_player_who_is_frozen_and_moved_at_every_tick_can_still_leave() {
    let mut party = Party::playing(
        2,
        "function tick() for _, it in ipairs(players()) do freeze(it, 999) move(it, area('well')) end end function draw() end",
    );
    party.pass(2);
    let held = party.players[1].place();
    assert!((760..840).contains(&held.x) && (160..224).contains(&held.y), "{held:?}");
    party.input(1, Input::Leave);
    assert!(party.players[1].scripted().is_none());
    for _ in 0..TICKS_PER_SECOND {
        party.players[1].tick(Steer::Along([0.0, 1.0]), None);
        party.step();
        assert!(party.players[0].fouls().is_empty());
    }
    assert!(party.players[1].place().y > held.y + 10);
}

#[test]
fn the_test_finds_a_script_that_remembers_outside_game() {
    let text = "local ticks = 0 function tick(game) ticks = ticks + 1 game.ticks = ticks end function draw() end";
    let failure =
        crate::bot::trial::run(&script(text), crate::testing::TOWN.clone(), None, 1).unwrap_err();
    assert!(failure.to_string().starts_with("Players would disagree"), "{failure}");
}
