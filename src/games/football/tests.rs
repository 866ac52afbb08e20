//! Football, played by bots in the simulator and by a person in the window.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use hobnob_net::sim::{Phase, Sim};
use hobnob_net::{LinkConditions, MatchId, PlayerId};
use rand::rngs::StdRng;
use serde_json::{Value, json};

use super::Football;
use super::rules::{Intent, Run};
use super::score::{Goal, Score};
use crate::bot::{Bot, Walk};
use crate::games::{TownGame, Win};
use crate::testing::bots::{bots, of_kind, reports};
use crate::testing::party::{Guest, Party, assert_flagged, board_faults, chaos, judge_seeds};

const STAND: Intent = Intent::Run(Run::Along([0.0; 2]));

struct Match {
    sim: Sim,
    bots: Vec<Bot>,
}

impl Match {
    /// With a round trip of 100 ms.
    fn of(count: usize, loss: f64) -> Self {
        let mut sim = Sim::new(1);
        sim.set_all_links(LinkConditions::default().delay(Duration::from_millis(50)).loss(loss));
        Self { bots: bots(&mut sim, count, Walk::Dance, Some("football")), sim }
    }

    fn id(&self, bot: usize) -> PlayerId {
        self.bots[bot].session().room().me()
    }

    fn play(&mut self, ticks: u32) -> Vec<Vec<Value>> {
        reports(&mut self.sim, &mut self.bots, ticks)
    }

    fn goals_after(&mut self, ticks: u32) -> Vec<[u64; 2]> {
        let goals =
            |report: Vec<Value>| serde_json::from_value(report.last().unwrap()["goals"].clone());
        self.play(ticks).into_iter().map(|report| goals(report).unwrap()).collect()
    }

    /// Plays until a goal has reached all of these bots, when the ball lies still for a while.
    fn next_goal(&mut self, bots: std::ops::Range<usize>) -> [u64; 2] {
        let mut total = |ticks| self.goals_after(ticks)[bots.start].iter().sum::<u64>();
        // It may come only in the next match, whose score begins afresh.
        (0..500).find(|_| total(0) < total(15)).expect("a goal");
        let mut goals = self.goals_after(40)[bots].to_vec();
        goals.dedup();
        assert_eq!(goals.len(), 1, "{goals:?}");
        goals[0]
    }
}

#[test]
fn bots_share_one_ball_and_agree_on_the_goals_on_a_lossy_line() {
    for count in [2, 5] {
        let mut game = Match::of(count, 0.05);
        let reports = game.play(900);
        let seen = Vec::from_iter(of_kind(&reports[0], "ball"));
        assert_eq!(seen.len(), 900);
        let has_kicked = |bot| seen.iter().any(|ball| ball["owner"] == json!(game.id(bot)));
        // One who hangs back may never get to the ball.
        assert!((0..count).filter(|&bot| has_kicked(bot)).count() > count / 2);
        assert!(reports.concat().iter().all(|event| event["event"] != "flagged"));
        assert_ne!(game.next_goal(0..count), [0, 0]);
    }
}

#[test]
fn play_goes_on_within_a_second_when_the_player_with_the_ball_crashes() {
    let mut game = Match::of(4, 0.0);
    game.next_goal(0..4);
    game.play(90);
    let owner = of_kind(&game.play(1)[0], "ball").next().unwrap()["owner"].clone();
    let owner = (0..4).find(|&bot| json!(game.id(bot)) == owner).unwrap();
    game.sim.crash(game.id(owner));
    let reports = game.play(30);
    let last = of_kind(&reports[(owner + 1) % 4], "ball").last().unwrap();
    assert!(last["owner"].is_string() && last["owner"] != json!(game.id(owner)), "{last}");
}

fn score(guest: &Guest<Football>) -> &Score {
    &guest.rules().scene.score
}

/// A match has begun between bots.
fn kicked_off(count: usize) -> Party<Football> {
    let mut party = Party::of(count, Football::enter);
    party.set_bots(true);
    party.until("all are on the pitch", |party| {
        party
            .running()
            .all(|guest| guest.rules().scene.me.is_some() && score(guest).fixture.is_some())
    });
    party.pass(4);
    party
}

#[test]
fn a_player_who_is_cut_off_is_told_that_it_waits_and_scores_nothing() {
    let mut party = kicked_off(3);
    let (team, goals) = (score(&party[0]).team_of(party[0].id()), score(&party[1]).goals);
    [1, 2].into_iter().for_each(|guest| party[guest].is_bot = false);
    party.cut_off(&[0]);
    party.pass(20);
    assert_eq!([0, 1].map(|guest| party[guest].rules().waits_for().len()), [2, 0]);
    party[0].is_bot = false;
    let theirs = score(&party[1]).goals;
    party.sim.heal();
    party.pass(15);
    assert!(party.running().all(|guest| score(guest).goals == theirs), "{goals:?} {theirs:?}");
    assert_eq!(
        (score(&party[1]).team_of(party[0].id()), party[0].rules().waits_for()),
        (team, &[][..])
    );
}

#[test]
fn a_reload_changes_nobodys_team_and_the_winners_go_on_the_board() {
    let mut party = kicked_off(5);
    let teams = |party: &Party<Football>| {
        Vec::from_iter(party.running().map(|it| score(it).team_of(it.id())))
    };
    let (before, fixture) = (teams(&party), score(&party[0]).fixture);
    for guest in 0..5 {
        party.reload(guest, 3);
        party.pass(4);
        assert_eq!((teams(&party), score(&party[guest]).fixture), (before.clone(), fixture));
    }
    party[0].is_bot = true;
    party.until("it has ended", |party| score(&party[1]).has_result());
    party.pass(1);
    let [first, second] = score(&party[1]).goals;
    let winners = party
        .running()
        .map(Guest::id)
        .filter(|id| score(&party[1]).team_of(*id) == Some(second > first));
    assert_ne!(first, second);
    assert_eq!(
        BTreeSet::from_iter(Win::all(&party[4].room).iter().map(Win::winner)),
        winners.collect()
    );
}

#[test]
fn everyone_lines_up_at_each_kick_off_and_so_does_the_scorer() {
    let mut party = kicked_off(2);
    let places =
        |party: &Party<Football>| Vec::from_iter(party.running().map(|it| it.rules().scene.me));
    let mut lined_up = Vec::new();
    for _ in 0..3 {
        let kick_off = score(&party[0]).kick_off;
        party.set_bots(true);
        party.until("the ball is in", |party| {
            party[0].rules().scene.ball.scored_at.is_some() || score(&party[0]).kick_off != kick_off
        });
        party.set_bots(false);
        (0..2).for_each(|guest| party[guest].intents.push(STAND));
        party.pass(2);
        if score(&party[0]).kick_off != kick_off {
            lined_up.push(places(&party));
        }
        party.pass(2);
    }
    assert!(
        lined_up.len() > 1 && lined_up.iter().all(|places| *places == lined_up[0]),
        "{lined_up:?}"
    );
}

/// What the players claimed and were shown, to judge the end by. A game is a match and a fixture.
#[derive(Clone, Default)]
struct Model {
    claimed: BTreeSet<Goal>,
    most_goals: BTreeMap<(Option<MatchId>, u64), [u8; 2]>,
    /// The teams that each player has been shown in, in each game, since it was last given none.
    teams: BTreeMap<(Option<MatchId>, u64, PlayerId), BTreeSet<bool>>,
    wins: BTreeMap<PlayerId, BTreeSet<(u64, PlayerId)>>,
    shown_wins: BTreeSet<(u64, PlayerId)>,
    wrong_winners: bool,
}

impl Model {
    fn note(&mut self, me: PlayerId, football: &Football) {
        let (id, score) = (football.table.id, &football.scene.score);
        self.claimed.extend(football.goal);
        let wins = BTreeSet::from_iter(
            score.result.iter().flat_map(|(of, ids)| ids.iter().map(|id| (*of, *id))),
        );
        let is_winner = |id| {
            score
                .team_of(id)
                .is_none_or(|it| score.goals[usize::from(it)] > score.goals[usize::from(!it)])
        };
        self.wrong_winners |= score.has_result() && !wins.iter().all(|(_, id)| is_winner(*id));
        self.shown_wins.extend(&wins);
        self.wins.insert(me, wins);
        let Some((fixture, _)) = score.fixture else { return };
        let most = self.most_goals.entry((id, fixture)).or_default();
        *most = [0, 1].map(|team| most[team].max(score.goals[team]));
        match score.team_of(me) {
            Some(team) => _ = self.teams.entry((id, fixture, me)).or_default().insert(team),
            None => _ = self.teams.remove(&(id, fixture, me)),
        }
    }

    fn faults(&self, players: &[Guest<Football>]) -> Vec<String> {
        let owed =
            players.iter().flat_map(|it| self.wins.get(&it.id())).flatten().copied().collect();
        let mut faults = board_faults(players, [&self.shown_wins, &owed]);
        let mut check = |holds: bool, what: &str| faults.extend((!holds).then(|| what.to_owned()));
        check(
            self.teams.values().all(|teams| teams.len() == 1),
            "someone changed teams in a match",
        );
        check(!self.wrong_winners, "the losers won");
        for player in players {
            let (id, score) = (player.rules().table.id, score(player));
            check(
                id == players[0].rules().table.id && score.team_of(player.id()).is_some(),
                "someone is not in the match",
            );
            let Some((fixture, _)) = score.fixture else { continue };
            check(
                self.most_goals.get(&(id, fixture)).is_none_or(|most| *most == score.goals),
                "a goal was lost",
            );
            let claims = |team| {
                BTreeSet::from_iter(self.claimed.iter().filter(|it| it.2 == team).map(|it| it.0))
                    .len()
            };
            check(
                [false, true]
                    .iter()
                    .all(|&it| usize::from(score.goals[usize::from(it)]) <= claims(it)),
                "a goal was nobody's",
            );
        }
        faults
    }
}

#[test]
fn the_model_catches_goals_teams_and_winners_that_are_wrong() {
    let (mut party, mut model) = (kicked_off(2), Model::default());
    party[1].is_bot = false;
    while !party.running().all(|guest| score(guest).has_result()) {
        party.step();
        party.running().for_each(|guest| model.note(guest.id(), guest.rules()));
    }
    party.pass(1);
    let mut players = party.into_guests();
    assert_eq!(model.faults(&players), [""; 0]);
    assert_flagged(
        &Model { claimed: BTreeSet::new(), ..model.clone() }.faults(&players),
        "nobody's",
    );
    let football = players[0].game.as_mut().unwrap();
    football.scene.score.goals.reverse();
    football.table.id = None;
    model.note(players[0].id(), players[0].rules());
    model.teams.values_mut().for_each(|teams| teams.extend([false, true]));
    model.most_goals.values_mut().for_each(|most| most[0] += 1);
    for words in ["losers won", "not in the match", "changed teams", "was lost"] {
        assert_flagged(&model.faults(&players), words);
    }
}

#[test]
fn goals_teams_and_wins_are_right_after_chaos() {
    let mut goals = 0;
    judge_seeds(&[0, 1, 2], |seed| {
        let model = RefCell::new(Model::default());
        let play = |me, game: &mut Football, rng: &mut StdRng, phase| {
            model.borrow_mut().note(me, game);
            Some(if phase == Phase::Rest { vec![STAND] } else { game.bot_intents(rng) })
        };
        // One run in five is long enough for a match to end.
        let (survivors, violations) =
            chaos(seed, if seed % 5 == 0 { 125 } else { 30 }, Football::enter, play);
        let model = model.take();
        goals += model.claimed.len();
        [model.faults(&survivors), violations].concat()
    });
    assert!(goals > 2, "only {goals} goals were scored");
}

#[test]
fn a_shot_goes_further_than_a_touch() {
    let furthest = |shoots: bool| {
        let mut party = Party::of(1, Football::enter);
        party.pass(3);
        let ball = |party: &Party<Football>| party[0].rules().scene.ball;
        let spot = ball(&party).at;
        while ball(&party).speed == [0.0; 2] {
            party[0].intents.push(Intent::Run(Run::Toward(spot)));
            party[0].intents.extend(shoots.then_some(Intent::Kick));
            party.step();
        }
        party.act(0, STAND);
        super::ball::length(super::ball::way(spot, ball(&party).at))
    };
    assert!(furthest(true) > 1.3 * furthest(false));
}

#[cfg(feature = "gui")]
#[test]
fn a_finger_scores_on_a_phone_and_the_match_has_a_winner() {
    use egui::vec2;

    let mut client = crate::testing::client::Client::playing("football");
    client.window.set_size(vec2(360.0, 600.0));
    client.wait_for("You are Red");
    assert!(client.shows("Practice"));
    client.add_friend(hobnob_net::Config::new("hobnob"), Some("football"));
    client.wait_for("Owl");
    for label in ["Play for Blue", "Play for Red"] {
        client.click(label);
        client.steps(60);
    }
    assert!(client.shows("You are Red") && !client.shows("Kick-off in"));
    client.click("Start the match");
    client.wait_for("Kick-off in");
    client.wait_for("1:59");
    // The pitch stands upright: go above the ball, and then down through it.
    let middle = client.rect_of("Football pitch").center();
    for (down, ticks) in [(-40.0, 60), (0.0, 1), (150.0, 0)] {
        client.point(middle + vec2(0.0, down), true);
        client.steps(ticks);
    }
    client.wait_for("Red 1");
    (0..120 * 30 - 200).for_each(|_| client.tick(None));
    client.wait_long_for("Red wins!", 15);
    client.click("Go out");
    client.wait_for("Emote");
}
