//! One player in a room, a tick at a time: intents go in, and a snapshot comes out.
//! The window and the bots both play through it, and it never draws.

mod act;
mod body;
mod calls;
mod chat;
#[cfg(feature = "gui")]
mod companion;
mod credit;
mod download;
#[cfg(feature = "gui")]
mod earshot;
mod errands;
mod guest;
mod guise;
mod navigator;
#[cfg(feature = "gui")]
mod party;
mod runner;
mod snapshot;
#[cfg(feature = "gui")]
mod stride;
#[cfg(all(test, feature = "gui"))]
mod tests;
mod votes;
mod watch;

use std::any::Any;
use std::sync::Arc;

use hobnob_net::{Config, Event, PlayerId, Pose, Room, TICKS_PER_SECOND, Tick};
use rand::rngs::StdRng;

#[cfg(feature = "gui")]
pub(crate) use self::act::Act;
use self::body::Body;
pub use self::body::{Steer, facing_of, place_of};
#[cfg(feature = "gui")]
pub(crate) use self::calls::Call;
use self::calls::Calls;
use self::chat::Chat;
pub(crate) use self::chat::said;
pub use self::chat::{Line, MAX_CHAT_CHARS};
use self::download::Download;
pub(crate) use self::download::Wait;
#[cfg(feature = "gui")]
pub(crate) use self::guise::Emote;
use self::guise::Guise;
pub(crate) use self::navigator::Goal;
use self::navigator::Navigator;
#[cfg(feature = "gui")]
pub(crate) use self::party::{Honours, Party};
#[cfg(feature = "gui")]
pub(crate) use self::runner::Picture;
#[cfg(all(test, feature = "gui"))]
pub(crate) use self::runner::WaysIn;
pub use self::runner::{Handle, Runner};
pub use self::snapshot::{Figure, Snapshot};
#[cfg(feature = "gui")]
pub(crate) use self::stride::Strides;
use self::votes::Votes;
#[doc(hidden)]
pub use self::watch::Watch;
pub use crate::avatar::{Avatar, Gait};
use crate::games::{self, AnyGame, AnyIntent, Effect, Game, Games, People, Sound};
use crate::palette::{ColorClaim, Palette};
use crate::world::{Activity, Annex, Door, Facing, Foul, Place, World};

/// The most of a map that a player sees, in pixels, times the map's scale. Players beyond it may arrive at a lower rate.
pub const VIEW: [u32; 2] = [560, 350];

fn view_of(world: &World) -> [u32; 2] {
    VIEW.map(|side| side * world.scale() as u32)
}

/// A seat's claim is this and its number.
const SEAT: &str = "seat/";

fn seat_key(seat: usize) -> String {
    format!("{SEAT}{seat}")
}

/// Something that a player does once.
#[derive(Debug, Clone)]
pub enum Command {
    /// Starts the dance, or ends it. Steering ends it too.
    ToggleDance,
    /// Says a line in chat.
    Say(String),
    /// Hides what this player says, or shows it again.
    ToggleMute(PlayerId),
    /// Makes a move in the game that is being played, or leaves it.
    Game(games::Intent),
}

/// A player in a room and a world.
pub struct Session {
    room: Room<Avatar>,
    world: Arc<World>,
    /// For a guest, with the game that it begins at.
    download: Option<(Download, Option<String>)>,
    /// Whether guests can fetch the world from us.
    shares_world: bool,
    body: Body,
    color: ColorClaim,
    /// The pose of the tick before, to draw from.
    previous: Pose,
    /// The last tick recorded.
    tick: Tick,
    /// The tick at which we last came out of a door.
    arrived: Tick,
    games: Games,
    game: Option<Box<dyn AnyGame>>,
    /// In an annex, our feet stay at its door whatever the game does.
    guise: Guise,
    seat: Option<usize>,
    /// Where we are walking by ourselves.
    errand: Option<(Goal, Navigator)>,
    /// For the game or for us, at the next tick.
    intents: Vec<AnyIntent>,
    watch: Watch,
    chat: Chat,
    calls: Calls,
    votes: Votes,
    is_voted_out: bool,
    #[cfg(feature = "gui")]
    reaps: games::columns::Reaps,
    events: Vec<Event>,
    /// The game's, at the last tick.
    sounds: Vec<(Sound, f32)>,
}

impl Session {
    /// Adds to `config` what all the players of `world` must agree on.
    pub fn configure(config: Config, world: &World) -> Config {
        let [width, height] = view_of(world);
        let config = config.edition(world.fingerprint().to_be_bytes()).view(width, height);
        if world.bundle().is_some() { config.offer_edition() } else { config }
    }

    /// Begins in the map that hosts `start`, or else in the first map.
    pub fn new(room: Room<Avatar>, world: Arc<World>, start: Option<Activity>) -> Self {
        Self::with_games(room, world, Games::town(), start.map(Activity::name))
    }

    /// The same, with these games behind the doors. `start` is the name of one.
    pub fn with_games(
        room: Room<Avatar>,
        world: Arc<World>,
        games: Games,
        start: Option<&str>,
    ) -> Self {
        let mut session = Self::unshared(room, world, games, start);
        session.share_world();
        session
    }

    fn unshared(room: Room<Avatar>, world: Arc<World>, games: Games, start: Option<&str>) -> Self {
        let seed = seed_of(room.me());
        let annex = start.and_then(|game| world.annex_of(game)).copied();
        let place = start.and_then(|game| Some(world.host_of(game)?.spawn(seed)));
        let place = place.or(annex.map(|annex| annex.place(seed)));
        let body = Body::new(place.unwrap_or_else(|| world.spawn(seed)));
        let mut session = Self {
            previous: body.pose(),
            color: ColorClaim::new(room.me()),
            room,
            world,
            download: None,
            shares_world: false,
            body,
            tick: Tick(0),
            arrived: Tick(0),
            games,
            game: None,
            guise: Guise::default(),
            seat: None,
            errand: None,
            intents: Vec::new(),
            watch: Watch::default(),
            chat: Chat::default(),
            calls: Calls::default(),
            votes: Votes::default(),
            is_voted_out: false,
            #[cfg(feature = "gui")]
            reaps: games::columns::Reaps::default(),
            events: Vec::new(),
            sounds: Vec::new(),
        };
        session.guise.publish(&mut session.room);
        session.enter_game();
        annex.into_iter().for_each(|annex| session.enter_annex(annex));
        session
    }

    /// Sleeps until the next tick is due.
    pub fn wait_for_tick(&mut self) {
        self.room.wait_for_tick();
    }

    #[cfg(target_family = "wasm")]
    pub(crate) async fn next_tick(&mut self) {
        self.room.next_tick().await;
    }

    #[cfg(target_family = "wasm")]
    pub(crate) fn last_tick(&self) -> Tick {
        self.tick
    }

    /// Gives the game an intent at the next tick. One of another type than the game's is ignored.
    pub fn intend(&mut self, intent: impl Any + Send + Sync) {
        self.intents.push(Box::new(intent));
    }

    /// The same, for intents whose types are already hidden.
    pub(crate) fn intend_all(&mut self, intents: Vec<AnyIntent>) {
        self.intents.extend(intents);
    }

    /// Has the next tick do in the game what a bot would.
    pub(crate) fn play_as_bot(&mut self, rng: &mut StdRng) {
        self.intents.extend(self.game.iter().flat_map(|game| game.bot_intents(rng)));
    }

    /// Tells the others that no person plays this, so that it has no say in a vote.
    pub(crate) fn mark_as_bot_of(&mut self, owner: PlayerId) {
        self.guise.bot_of = Some(owner);
        self.guise.publish(&mut self.room);
    }

    /// Plays one tick, and returns its number.
    pub fn tick(&mut self, steer: Steer, commands: impl IntoIterator<Item = Command>) -> Tick {
        self.previous = self.body.pose();
        for command in commands {
            match command {
                Command::ToggleDance => self.body.toggle_dance(),
                Command::Say(text) => {
                    match self.game.as_ref().and_then(|game| game.intent_of_line(&text)) {
                        Some(intent) => self.intents.push(intent),
                        None => self.say_aloud(&text),
                    }
                }
                Command::ToggleMute(id) => self.chat.toggle_mute(id),
                Command::Game(intent) => self.intend(intent),
            }
        }
        if self.waits_for_world() {
            self.take_events();
            self.keep_company();
            return self.tick;
        }
        let mut intents = Vec::new();
        for intent in std::mem::take(&mut self.intents) {
            match intent.downcast() {
                Ok(act) => self.act(*act),
                Err(intent) => intents.push(intent),
            }
        }
        let asks_to_leave =
            intents.iter().any(|any| any.downcast_ref() == Some(&games::Intent::Leave));
        if asks_to_leave {
            self.errand = None;
            self.calls.forget_rival();
        }
        let (steer, must_leave) = self.navigate(steer);
        let leaves = asks_to_leave || must_leave;
        let has_lost_seat =
            self.seat.is_some_and(|seat| self.room.holder(&seat_key(seat)) != Some(self.room.me()));
        if has_lost_seat || steer != Steer::Rest || self.body.gait() == Gait::Dancing {
            self.stand_up();
        }
        let exit = self.way_out().filter(|_| leaves);
        self.color.tick(&mut self.room);
        self.play_game(intents);
        if let Some(door) = exit {
            self.body = Body::new(door.arrival);
        }
        if self.is_in_annex() {
            self.wait_at_annex(leaves);
        } else if exit.is_some() || self.body.step(&self.world, steer) {
            self.come_out_of_door();
        } else if let Some(annex) = self.annex_ahead(steer) {
            self.enter_annex(annex);
        }

        let game = self.game().map(Game::frame_state).unwrap_or_default();
        let avatar = Avatar { gait: self.body.gait(), game };
        self.tick = self.room.record(self.body.pose(), &avatar).expect("an avatar is a few bytes");
        self.take_events();
        self.keep_company();
        self.watch.follow(&self.world, &self.room);
        self.tick
    }

    fn take_events(&mut self) {
        self.events = self.room.events();
        for event in &self.events {
            self.watch.hear(event);
            self.chat.hear(&mut self.room, event, self.tick);
            #[cfg(feature = "gui")]
            self.reaps.hear(&self.room, event);
        }
    }

    /// How things stand after the last tick.
    pub fn snapshot(&self) -> Snapshot {
        let room = &self.room;
        let (palette, people) = (Palette::read(room), People::of(room));
        let tracked =
            || room.players().filter_map(|player| Some((player, self.watch.track(player)?)));
        let others = tracked().filter_map(|(player, track)| {
            let [previous, pose] = track.path?;
            Some(Figure {
                id: player.id(),
                name: people.get_or(player.id(), player.name()).name,
                color: palette.of(player.id()),
                previous,
                pose,
                gait: if track.is_astray || player.is_faded() {
                    Gait::Still
                } else {
                    player.state().gait
                },
                is_faded: player.is_faded() || track.is_astray,
                bubble: self.chat.bubble(player.id(), self.tick),
            })
        });
        Snapshot {
            me: Figure {
                id: room.me(),
                name: people.get(room.me()).name,
                color: palette.of(room.me()),
                previous: self.previous,
                pose: self.body.pose(),
                gait: self.body.gait(),
                is_faded: false,
                bubble: self.chat.bubble(room.me(), self.tick),
            },
            others: others.collect(),
            roster: people.into_roster(),
            palette,
            vip: room.vip(),
            flagged: tracked()
                .filter(|(_, track)| track.is_flagged)
                .map(|(player, _)| player.id())
                .collect(),
            muted: self.chat.muted.clone(),
            chat: self.chat.lines.iter().cloned().collect(),
            hears_all_at_full_rate: room.hears_all_at_full_rate(),
            stats: room.stats(),
            now: room.now(),
            ticks_since_door: self.tick.0.wrapping_sub(self.arrived.0),
            game: self.game().map(|game| game.snapshot(room)),
            can_leave_game: self.is_in_annex() || self.way_out().is_some(),
        }
    }

    /// The room, to ask who is there.
    pub fn room(&self) -> &Room<Avatar> {
        &self.room
    }

    /// The world that is walked in.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Where our own feet are.
    pub fn place(&self) -> Place {
        place_of(self.body.pose())
    }

    /// Whether walking this way for a tick would get us anywhere, other than through a door.
    pub fn can_stroll(&self, direction: [f32; 2]) -> bool {
        let mut trial = self.body;
        !trial.step(&self.world, Steer::Along(direction)) && trial.gait() == Gait::Walking
    }

    /// Takes a step that nobody sees. After the first tick the others would call that a foul.
    pub(crate) fn step_unseen(&mut self, steer: Steer) {
        if !self.is_in_annex() {
            self.body.step(&self.world, steer);
        }
    }

    /// What happened in the room at the last tick.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The players that were first caught breaking a rule of movement at the last tick.
    pub fn fouls(&self) -> &[(PlayerId, Foul)] {
        self.watch.fouls()
    }

    /// The game of the map that we are in, if it is a `G`.
    pub fn playing<G: games::TownGame>(&self) -> Option<&G> {
        (self.game.as_deref()? as &dyn Any).downcast_ref()
    }

    /// The game of the map that we are in, if it is one of the three of [`Game`].
    pub fn game(&self) -> Option<&Game> {
        self.playing()
    }

    /// The same, to take its reports from.
    pub fn game_mut(&mut self) -> Option<&mut Game> {
        (self.any_game_mut()? as &mut dyn Any).downcast_mut()
    }

    pub(crate) fn any_game(&self) -> Option<&dyn AnyGame> {
        self.game.as_deref()
    }

    pub(crate) fn any_game_mut(&mut self) -> Option<&mut dyn AnyGame> {
        self.game.as_deref_mut()
    }

    fn is_in_annex(&self) -> bool {
        self.guise.annex.is_some()
    }

    fn say_aloud(&mut self, text: &str) {
        self.chat.say(&mut self.room, text, self.tick);
    }

    fn play_game(&mut self, intents: Vec<AnyIntent>) {
        self.sounds.clear();
        let Some(game) = &mut self.game else { return };
        game.tick(&mut self.room, &self.events, intents);
        for effect in game.effects() {
            match effect {
                Effect::Say(text) => self.say_aloud(&text),
                Effect::Remark(text) => self.chat.remark(&text, self.tick),
                Effect::Sound(sound, gain) => self.sounds.push((sound, gain)),
            }
        }
    }

    fn way_out(&self) -> Option<Door> {
        self.game.as_ref().and_then(|_| self.world.way_out(self.place()))
    }

    fn come_out_of_door(&mut self) {
        if self.previous.zone != self.place().zone {
            if let Some(game) = self.game.take() {
                game.leave(&mut self.room);
            }
            self.enter_game();
        }
        self.previous = self.body.pose();
        self.arrived = self.tick;
    }

    /// The annex whose door we are pushing at. Just after leaving one, a key may still be held.
    fn annex_ahead(&self, steer: Steer) -> Option<Annex> {
        let is_pushing = steer != Steer::Rest
            && self.body.gait() == Gait::Still
            && facing_of(self.body.pose()) == Facing::Up
            && self.tick.0.wrapping_sub(self.arrived.0) > TICKS_PER_SECOND / 2;
        self.world.annex_at(self.place()).copied().filter(|_| is_pushing)
    }

    fn enter_annex(&mut self, annex: Annex) {
        self.game = self.games.enter(annex.game, &mut self.room);
        self.set_annex(self.game.is_some().then(|| annex.game.to_owned()));
    }

    fn set_annex(&mut self, game: Option<String>) {
        (self.guise.annex, self.arrived) = (game, self.tick);
        self.guise.publish(&mut self.room);
    }

    fn wait_at_annex(&mut self, leaves: bool) {
        self.body = Body::new(self.place());
        if let Some(game) = self.game.take_if(|_| leaves) {
            game.leave(&mut self.room);
            self.set_annex(None);
        }
    }

    fn enter_game(&mut self) {
        let name = self.world.map(self.place().zone).and_then(|map| map.game());
        self.game = name.and_then(|name| self.games.enter(name, &mut self.room));
    }
}

/// Well spread bits of an ID, for whatever should differ from player to player.
pub fn seed_of(id: PlayerId) -> u64 {
    let bytes = id.to_bytes();
    u64::from_be_bytes(bytes.as_chunks().0[1])
}
