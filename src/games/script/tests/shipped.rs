//! The templates and the party games.

use std::collections::BTreeSet;

use super::*;
use crate::bot::trial;
use crate::games::drawing::doodles::DOODLES;
use crate::games::script::library::{PARTY_GAMES, TEMPLATES};
use crate::games::script::phrase::expand;
use crate::games::script::scene::{Card, Content};
use crate::testing::TOWN;
use crate::testing::party::judge_seeds;

#[test]
fn bots_play_each_to_its_end_under_faults() {
    judge_seeds(&[1], |seed| {
        let fault_of = |game: &super::super::library::Shipped| match trial::run(
            &game.script(),
            TOWN.clone(),
            Some(3 + seed as usize % 10),
            seed,
        ) {
            Ok(passed) => (passed.games_ended == 0).then(|| format!("{} never ends", game.name)),
            Err(failure) => Some(format!("{}: {failure}", game.name)),
        };
        TEMPLATES.iter().chain(&PARTY_GAMES).filter_map(fault_of).collect()
    });
}

#[test]
fn templates_are_short_and_there_are_200_prompts() {
    assert!(TEMPLATES.iter().all(|it| it.text.lines().count() <= 60));
    let (_, prompts) = PARTY_GAMES[0].text.split_once("PROMPTS = lines [[\n").unwrap();
    assert_eq!(BTreeSet::from_iter(prompts.lines().take_while(|line| *line != "]]")).len(), 200);
}

#[test]
fn the_manual_names_all_that_a_script_can_call() {
    let manual = include_str!("../../../../docs/players/scripts.md");
    let sources = [include_str!("../engine/world.lua"), include_str!("../engine/drawing.lua")];
    let defined = sources
        .iter()
        .flat_map(|it| it.lines())
        .filter_map(|line| line.strip_prefix("function ")?.split(['.', '(']).nth(1));
    let (named, missing): (Vec<_>, Vec<_>) =
        defined.partition(|name| manual.contains(&format!("`{name}(")));
    assert!(missing.is_empty() && named.len() > 50, "{missing:?}");
}

#[test]
fn best_answer_hides_answers_and_then_authors_and_pays_for_votes() {
    let mut party = Party::playing(3, PARTY_GAMES[0].text);
    let sees =
        |party: &Party, player, words| format!("{:?}", party.game(player).scene).contains(words);
    party.answer(0, "write", Answer::Text("a goose".into()));
    party.answer(1, "write", Answer::Text("a sock".into()));
    party.pass(1);
    assert!(sees(&party, 0, "a goose") && !sees(&party, 2, "a goose"));
    party.answer(2, "write", Answer::Text("a ladder".into()));
    party.press(0, "a sock");
    assert!(!sees(&party, 1, "\"by\""));
    party.press(1, "a goose");
    party.press(2, "a goose");
    party.until_all("the next round begins", |game| {
        game.scene.banner.as_deref().map(expand).as_deref() == Some("Round 2 of 6")
    });
    assert_eq!(
        ["p1", "p2", "p3"].map(|name| score_of(&party.game(2), name)),
        [300, 100, 0].map(Some)
    );
}

#[test]
fn doodle_post_passes_each_chain_round_and_ends_with_the_album() {
    let mut party = Party::playing(3, PARTY_GAMES[1].text);
    let shown = |party: &Party, player| match party.game(player).scene.widgets.first() {
        Some(Widget::Card(card)) => card.content.clone(),
        other => panic!("{other:?}"),
    };
    (0..3).for_each(|player| party.answer(player, "add", Answer::Text(player.to_string())));
    party.until_all("all draw", |game| {
        game.scene.banner.as_deref().map(expand).as_deref() == Some("Draw this")
    });
    for player in 0..3 {
        let Content::Text(phrase) = shown(&party, player) else { panic!() };
        assert_ne!(phrase, player.to_string());
        party.answer(
            player,
            "add",
            Answer::Picture(DOODLES[phrase.parse::<usize>().unwrap()].1.clone()),
        );
    }
    party.until_all("all guess", |game| {
        game.scene.banner.as_deref().map(expand).as_deref() == Some("What is this?")
            && game.pictures.iter().all(Option::is_some)
    });
    for player in 0..3 {
        let Content::Picture(number) = shown(&party, player) else { panic!() };
        let lengths = |ops| {
            let mut picture = crate::games::drawing::picture::Picture::default();
            picture.follow(ops);
            picture.strokes()
        };
        let seen = party.game(player).pictures[number as usize].clone().unwrap();
        let drawn =
            DOODLES.iter().position(|(_, ops)| lengths(ops.iter().copied()) == seen).unwrap();
        party.answer(player, "add", Answer::Text(drawn.to_string()));
    }
    party.until_all("it is over", |game| game.scene.album.is_some());
    let album = party.game(1).scene.album.clone().unwrap();
    assert_eq!(album.len(), 3);
    for chain in album {
        let [
            Card { content: Content::Text(first), .. },
            _,
            Card { content: Content::Text(last), .. },
        ] = &chain[..]
        else {
            panic!("{chain:?}")
        };
        assert_eq!(
            (first, BTreeSet::from_iter(chain.iter().map(|it| it.by.unwrap().0)).len()),
            (last, 3)
        );
    }
}

#[test]
fn only_the_magpie_knows_itself_and_loses_if_it_never_steals() {
    let mut party = Party::playing(4, PARTY_GAMES[2].text);
    party.pass(1);
    let knows =
        |player: &usize| format!("{:?}", party.game(*player).scene.view).contains("magpies");
    let [magpie] = Vec::from_iter((0..4).filter(knows))[..] else { panic!("there is one") };
    party.until_all("it is over", |game| matches!(game.phase, Phase::Over(_)));
    let game = party.game(0);
    let Phase::Over(ending) = &game.phase else { unreachable!() };
    let winners =
        BTreeSet::from_iter(ending.winners.iter().map(|seat| game.person(*seat).unwrap().id));
    assert_eq!(winners, (0..4).filter(|it| *it != magpie).map(|it| party.id(it)).collect());
}
