//! One player's part in a scripted game: fetching it, joining its match, and asking it what to show.

use std::sync::Arc;
use std::time::Duration;

use hobnob_net::{Event, Fetch, PlayerId, TICKS_PER_SECOND, tr};
use rand::RngExt;
use rand::rngs::StdRng;
use serde_json::{Value, json};

use super::bot::{self, Wish};
use super::engine::{self, Cover, Engine, Mistake};
use super::host::{Host, Op};
use super::kept::{Move, Standing};
use super::listing::Listing;
use super::pictures::Pictures;
use super::rules::{Action, MAX_SEATS, Play, with_host};
use super::scene::{Answer, Card, Content, Scene, Seat, Seconds, Widget};
use super::snapshot::{Phase, Snapshot};
use super::source::Script;
use crate::games::drawing::picture::Op as Mark;
use crate::games::table::Table;
use crate::games::wins::Filed;
use crate::games::{Effect, GameRoom, People, TownGame, players, rng};
use crate::world::{Place, World};

const BOT_PERIOD: u32 = TICKS_PER_SECOND / 2;
/// A sound or a move that is older than this happened before we came.
const RECENT: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub enum Intent {
    Start,
    Answer(String, Answer<Vec<Mark>>),
    GoOn,
    /// Do at this tick what a bot would.
    PlayAsBot,
}

pub struct Scripted {
    listing: Listing,
    world: Arc<World>,
    /// `None` until the script has loaded.
    host: Option<Host>,
    table: Table<Play>,
    me: PlayerId,
    /// Where everyone is, and the map on which a game that we start is played.
    places: Vec<(PlayerId, Place)>,
    zone: u16,
    scene: Arc<Scene>,
    pictures: Pictures,
    /// One that only we have met, with its game.
    own_mistake: Option<(Option<u64>, Mistake)>,
    /// The game that we last looked at, and how far we have followed its sounds, our moves and its mistake.
    round: Option<u64>,
    heard_to: Seconds,
    moved: Option<Move>,
    has_reported: bool,
    effects: Vec<Effect>,
    walk: Option<Place>,
    filed: Filed,
    ticks: u32,
    /// Ticks since a game was last on.
    idle_ticks: u32,
    rng: StdRng,
}

impl Scripted {
    pub fn enter(room: &GameRoom, listing: Listing, world: Arc<World>) -> Self {
        Self {
            listing,
            world,
            host: None,
            table: Table::default(),
            me: room.me(),
            places: Vec::new(),
            zone: 0,
            scene: Arc::default(),
            pictures: Pictures::default(),
            own_mistake: None,
            round: None,
            heard_to: 0.0,
            moved: None,
            has_reported: false,
            effects: Vec::new(),
            walk: None,
            filed: Filed::default(),
            ticks: 0,
            idle_ticks: 0,
            rng: rng(room),
        }
    }

    pub fn listing(&self) -> &Listing {
        &self.listing
    }

    pub fn script(&self) -> Option<&Script> {
        self.host.as_ref().map(Host::script)
    }

    pub fn set_places(&mut self, zone: u16, places: Vec<(PlayerId, Place)>) {
        (self.zone, self.places) = (zone, places);
    }

    pub fn audit(&mut self) {
        self.host.iter_mut().for_each(Host::audit);
    }

    /// What is final.
    pub fn settled(&self) -> Option<&Play> {
        self.table.settled.as_ref()
    }

    pub fn head_count(&self) -> usize {
        self.table.players.len()
    }

    pub fn leader(&self) -> Option<PlayerId> {
        self.table.leader
    }

    pub fn fewest(&self) -> usize {
        self.host.as_ref().map_or(1, |host| host.cover().fewest)
    }

    pub fn idle_ticks(&self) -> u32 {
        self.idle_ticks
    }

    pub fn is_on(&self) -> bool {
        self.table.view.as_ref().is_some_and(Play::is_on)
    }

    pub fn mistake(&self) -> Option<&Mistake> {
        let play = self.table.view.as_ref();
        let own =
            self.own_mistake.as_ref().filter(|(round, _)| *round == play.and_then(|it| it.round));
        own.map(|(_, mistake)| mistake).or_else(|| play?.mistake.as_ref())
    }

    /// Ours, in a game that is on.
    fn standing(&self) -> Option<(&Play, &Standing)> {
        let play =
            self.table.view.as_ref().filter(|play| play.is_on() && self.mistake().is_none())?;
        Some((play, &play.kept.seats[play.seat_of(self.me)?.index()]))
    }

    pub fn holds_feet(&self) -> bool {
        let is_frozen = |(play, standing): (&Play, &Standing)| {
            play.seconds(self.table.now) < standing.frozen_until
        };
        self.listing.has_screen || self.standing().is_some_and(is_frozen)
    }

    /// Where the game has just put us. One who is on another map is put at the start of the game's.
    pub fn take_move(&mut self, from: Place) -> Option<Place> {
        let (play, standing) = self.standing().filter(|_| !self.listing.has_screen)?;
        let (map, moved, now) =
            (self.world.map(play.zone)?, standing.moved, play.seconds(self.table.now));
        let is_new = std::mem::replace(&mut self.moved, moved) != moved;
        match moved.filter(|moved| is_new && now - moved.time < RECENT.as_secs_f64()) {
            Some(Move { x, y, .. }) => Some(map.open_ground_near(x as i32, y as i32)),
            None => (from.zone != map.zone()).then(|| map.spawn(self.rng.random())),
        }
    }

    /// Where a bot has just been told to go.
    pub fn take_walk(&mut self) -> Option<Place> {
        self.walk.take()
    }

    fn load(&mut self, room: &GameRoom) {
        let is_wanted = self.host.is_none() && self.own_mistake.is_none();
        let Some(Ok(Fetch::Ready(bytes))) =
            is_wanted.then(|| room.blobs().fetch(self.listing.text))
        else {
            return;
        };
        if !engine::is_ready() {
            return;
        }
        let script = Script::parse(&bytes)
            .map_err(|why| Mistake::new(&tr!("This game can't be played, since {why}.", why)));
        match script.and_then(Engine::load) {
            Ok(engine) => {
                self.table = Table::named(format!("{:016x}", engine.script().digest()));
                self.listing.has_screen = engine.cover().has_screen;
                self.host = Some(Host::new(engine, self.world.clone()));
            }
            Err(mistake) => self.own_mistake = Some((None, mistake)),
        }
    }

    fn introduce_players(&mut self, room: &GameRoom) {
        let (people, seated) =
            (People::of(room), self.table.view.iter().flat_map(|play| &play.ids));
        let place_of =
            |id| self.places.iter().find(|(known, _)| *known == id).map(|(_, place)| *place);
        let all = seated
            .take(MAX_SEATS)
            .copied()
            .chain(players(room))
            .map(|id| (people.get(id), place_of(id)));
        let all = Vec::from_iter(all);
        if let Some(host) = &mut self.host {
            host.set_people(all);
        }
    }

    fn act(&mut self, room: &GameRoom, action: &Action) {
        if let Err(refused) = with_host(&mut self.host, || self.table.act(room, action)) {
            tracing::debug!("a scripted game refuses an action: {refused}");
        }
    }

    fn answer(&mut self, room: &GameRoom, action: &str, answer: &Answer<Vec<Mark>>) {
        let answer = match answer.clone() {
            Answer::Press { nth, label } => Ok(Answer::Press { nth, label }),
            Answer::Text(text) => Ok(Answer::Text(text)),
            Answer::Tap(point) => Ok(Answer::Tap(point)),
            Answer::Picture(marks) => self.pictures.offer(room, &marks).map(Answer::Picture),
        };
        if let (Some(round), Ok(answer)) = (self.round, answer) {
            self.act(room, &Action::Answer { round, action: action.into(), answer });
        }
    }

    /// Asks the script about our own seat. A mistake that anyone would meet stops the game, so that its author hears of it.
    fn ask<T: serde::de::DeserializeOwned>(
        &mut self,
        room: &GameRoom,
        op: fn(Seat) -> Op,
        seed: Option<u64>,
    ) -> Option<T> {
        let play = self.table.view.as_ref().filter(|_| self.mistake().is_none())?;
        let (round, mut call) = (
            play.round?,
            play.call(op(play.seat_of(self.me)?), self.table.now, &self.table.players),
        );
        call.seed = seed.unwrap_or(call.seed);
        let mistake = match self.host.as_mut().filter(|host| !host.is_resting())?.call(&call) {
            Ok(reply) => return Some(reply),
            Err(mistake) => mistake,
        };
        self.own_mistake = Some((Some(round), mistake.clone()));
        if !mistake.is_local {
            self.act(room, &Action::Stop { round, mistake });
        }
        None
    }

    fn play_as_bot(&mut self, room: &GameRoom) {
        let Some(zone) = self.standing().map(|(play, _)| play.zone) else { return };
        let seed = self.rng.random();
        let Some(wish) = self.ask::<Wish>(room, |who| Op::Bot { who }, Some(seed)) else { return };
        self.walk = wish.walk.map(|[x, y]| Place { zone, x: x as i32, y: y as i32 });
        let seen = self.scene.widgets.iter().find_map(|widget| match widget {
            Widget::Card(Card { content: Content::Picture(number), .. }) => {
                self.pictures.ops(*number)
            }
            _ => None,
        });
        if let Some((action, answer)) = bot::answer(&self.scene, wish, seen, &mut self.rng) {
            self.answer(room, &action, &answer);
        }
    }

    fn follow_match(&mut self, room: &mut GameRoom) {
        let Some(play) = &self.table.view else { return };
        if std::mem::replace(&mut self.round, play.round) != play.round {
            (self.heard_to, self.moved, self.has_reported, self.scene) =
                (-1.0, None, false, Arc::default());
        }
        self.idle_ticks = if play.is_on() { 0 } else { self.idle_ticks.saturating_add(1) };
        let Some(settled) = &self.table.settled else { return };
        self.pictures.follow(room, &settled.pictures);
        // By what is final, since a sound that we foresaw would come again with the leader's time.
        let since = self.heard_to.max(settled.seconds(self.table.now) - RECENT.as_secs_f64());
        let is_ours = |only: Option<Seat>| only.is_none() || only == settled.seat_of(self.me);
        for cue in settled
            .kept
            .sounds
            .iter()
            .filter(|cue| settled.round == self.round && cue.time > since)
            .take(8)
        {
            self.heard_to = self.heard_to.max(cue.time);
            self.effects.extend(is_ours(cue.only).then(|| Effect::Sound(cue.sound(), 0.8)));
        }
        // Beating nobody is no win.
        let ending =
            settled.round.zip(settled.kept.result.as_ref()).filter(|_| settled.ids.len() > 1);
        let result = ending.map(|(round, it)| {
            (
                round,
                it.winners
                    .iter()
                    .filter_map(|seat| settled.ids.get(seat.index()).copied())
                    .take(MAX_SEATS)
                    .collect(),
            )
        });
        let length =
            Duration::try_from_secs_f64(settled.seconds(self.table.now)).unwrap_or_default();
        self.filed.add_wins(room, result.as_ref(), length);
    }

    fn phase(&self) -> Phase {
        match (self.mistake(), &self.table.view) {
            (Some(mistake), _) => Phase::Stopped(mistake.bounded()),
            (_, None) => Phase::Loading,
            (_, Some(Play { round: None, .. })) => Phase::Gathering,
            (_, Some(play)) => match &play.kept.result {
                Some(ending) => Phase::Over(ending.clone()),
                None if play.seat_of(self.me).is_some() => Phase::Playing,
                None if play.ids.len() < MAX_SEATS => Phase::Loading,
                None => Phase::Full,
            },
        }
    }
}

impl TownGame for Scripted {
    type Intent = Intent;
    type Snapshot = Snapshot;

    fn tick(&mut self, room: &mut GameRoom, _: &[Event], intents: &[Intent]) {
        self.effects.clear();
        self.ticks = self.ticks.wrapping_add(1);
        self.load(room);
        if self.host.is_none() {
            return;
        }
        self.introduce_players(room);
        with_host(&mut self.host, || self.table.read(room));
        for intent in intents {
            match intent {
                Intent::Start if !crate::orders::may_start(room) => {}
                Intent::Start => {
                    self.act(room, &Action::Start { after: self.round, zone: self.zone })
                }
                Intent::Answer(action, answer) => self.answer(room, action, answer),
                Intent::GoOn => with_host(&mut self.host, || self.table.go_on(room)),
                Intent::PlayAsBot if self.ticks.is_multiple_of(BOT_PERIOD) => {
                    self.play_as_bot(room)
                }
                Intent::PlayAsBot => {}
            }
        }
        self.follow_match(room);
        if let Some(scene) = self.ask(room, |who| Op::Draw { who }, None) {
            self.scene = Arc::new(scene);
        }
    }

    fn snapshot(&self, room: &GameRoom) -> Snapshot {
        let (people, play) =
            (People::of(room), self.table.view.as_ref().filter(|play| play.round.is_some()));
        let waiting = Standing { is_here: true, ..Standing::default() };
        let players = match play {
            Some(play) => Vec::from_iter(play.ids.iter().zip(play.kept.seats.iter().cloned())),
            None => Vec::from_iter(self.table.players.iter().map(|id| (id, waiting.clone()))),
        };
        let unloaded = || Cover {
            title: self.listing.title.clone(),
            has_screen: self.listing.has_screen,
            ..Cover::default()
        };
        Snapshot {
            key: self.listing.key,
            cover: self.host.as_ref().map_or_else(unloaded, |host| host.cover().clone()),
            script: self.script().cloned(),
            phase: self.phase(),
            round: self.round,
            now: play.map_or(0.0, |play| play.seconds(self.table.now)),
            players: players
                .into_iter()
                .take(MAX_SEATS)
                .map(|(id, it)| (people.get(*id), it))
                .collect(),
            head_count: self.table.players.len(),
            scene: self.scene.clone(),
            pictures: self.pictures.strokes(),
            printed: play.map(|play| play.kept.printed.clone()).unwrap_or_default(),
            awaited: self.table.awaited.iter().map(|id| people.get(*id)).collect(),
        }
    }

    fn leave(self, room: &mut GameRoom) {
        self.pictures.leave(room);
        self.table.leave(room);
    }

    fn effects(&self) -> Vec<Effect> {
        self.effects.clone()
    }

    fn bot_intents(&self, _: &mut impl rand::Rng) -> Vec<Intent> {
        vec![Intent::PlayAsBot]
    }

    fn take_reports(&mut self) -> Vec<(&'static str, Value)> {
        let Some(mistake) = self.mistake().filter(|_| !self.has_reported).map(Mistake::bounded)
        else {
            return Vec::new();
        };
        self.has_reported = true;
        vec![("mistake", json!({ "line": mistake.line, "text": mistake.text }))]
    }

    fn trace(&self) -> Vec<(&'static str, Value)> {
        if !self.ticks.is_multiple_of(TICKS_PER_SECOND) || self.table.view.is_none() {
            return Vec::new();
        }
        let phase = match self.phase() {
            Phase::Playing => "playing",
            Phase::Over(_) => "over",
            Phase::Stopped(_) => "stopped",
            Phase::Loading | Phase::Gathering | Phase::Full => "waiting",
        };
        let state = self.scene.view.as_ref().and_then(|view| serde_json::to_value(view).ok());
        vec![(
            "match",
            json!({ "state": state.unwrap_or(json!({})), "title": self.listing.title, "phase": phase }),
        )]
    }
}
