//! One player in a room, a tick at a time: inputs go in, and a view comes out.
//! The window and the bots both play through it, and it never draws.

mod body;
mod calls;
mod chat;
mod commands;
#[cfg(feature = "gui")]
mod companion;
mod download;
#[cfg(not(target_family = "wasm"))]
mod game_file;
mod guest;
mod input;
mod navigator;
mod opening;
mod organising;
mod proposal;
mod reaps;
#[cfg(feature = "gui")]
mod runner;
mod scripts;
#[cfg(feature = "gui")]
mod sounds;
mod starting;
#[cfg(test)]
#[cfg(feature = "gui")]
mod tests;
mod tick_budget;
mod view;
mod voice;
mod votes;
mod walking;
mod watch;

use std::any::Any;
use std::sync::Arc;

use hobnob_net::text::translate;
use hobnob_net::{Config, Event, PlayerId, Pose, Room, Secret, Tick, tr};
use rand::rngs::StdRng;
use serde_json::{Map, Value};

use self::body::Body;
pub use self::body::Steer;
pub(crate) use self::body::{facing_of, place_of};
pub(crate) use self::calls::Call;
use self::calls::Calls;
use self::chat::Chat;
pub(crate) use self::chat::{Line, MAX_CHAT_CHARS};
pub(crate) use self::commands::USUAL_SLOW_SECONDS;
use self::download::Download;
pub(crate) use self::download::Wait;
#[cfg(not(target_family = "wasm"))]
pub(crate) use self::game_file::GameFile;
pub use self::input::Input;
pub(crate) use self::navigator::Goal;
use self::navigator::Navigator;
use self::opening::Scripts;
pub(crate) use self::opening::{Opening, Purpose};
pub(crate) use self::proposal::Choice;
use self::proposal::Proposing;
pub(crate) use self::reaps::Reap;
use self::reaps::Reaps;
#[cfg(feature = "gui")]
pub use self::runner::{Handle, Runner};
pub(crate) use self::view::{Figure, View, WaysIn};
use self::votes::{Outcome, Votes};
pub(crate) use self::watch::Watch;
pub use crate::avatar::Avatar;
pub(crate) use crate::avatar::Gait;
use crate::games::drawing::picture::Drawing;
use crate::games::easel::Easel;
use crate::games::script::Script;
use crate::games::script::listing::GameKey;
use crate::games::{AnyGame, AnyIntent, Effect, GameRoom, Games, People, Sound, duel, game_room};
use crate::names::NameClaim;
use crate::orders::{Order, Orders};
use crate::palette::ColorClaim;
use crate::presence::Presence;
pub(crate) use crate::presence::{Emote, seed_of};
use crate::world::{Foul, Place, World};

/// The most of a map that a player sees, in pixels, times the map's scale. Players beyond it may arrive at a lower rate.
#[doc(hidden)]
pub const VIEW: [u32; 2] = [560, 350];

/// As many as one game at the easel can have.
const MAX_DRAWINGS: usize = 48;

fn view_of(world: &World) -> [u32; 2] {
    VIEW.map(|side| side * world.scale() as u32)
}

/// A player in a room and a world.
pub struct Session {
    room: GameRoom,
    world: Arc<World>,
    /// For a guest, with the game that it begins at.
    download: Option<(Download, Option<String>)>,
    /// Whether guests can fetch the world from us.
    shares_world: bool,
    body: Body,
    color: ColorClaim,
    name: NameClaim,
    presence: Presence,
    /// The pose of the tick before, to draw from.
    previous: Pose,
    /// The last tick recorded.
    tick: Tick,
    /// The tick at which we last came out of a door, or into or out of a game.
    arrived: Tick,
    /// While we walk by ourselves.
    navigator: Option<Navigator>,
    /// Whether the room has begun that walk, and the player has not let go of the keys since.
    is_led: bool,
    games: Games,
    game: Option<Box<dyn AnyGame>>,
    scripts: Scripts,
    #[cfg(not(target_family = "wasm"))]
    game_file: Option<GameFile>,
    /// For the game, at the next tick.
    intents: Vec<AnyIntent>,
    wants_to_leave: bool,
    /// The game's, at the last tick.
    sounds: Vec<(Sound, f32)>,
    events: Vec<Event>,
    watch: Watch,
    chat: Chat,
    calls: Calls,
    votes: Votes,
    orders: Arc<Orders>,
    orders_version: Option<u64>,
    /// `None` until what was stored of the orders has been restored.
    orders_save: Option<Arc<[u8]>>,
    /// As of the last change of the orders.
    secret: Option<Secret>,
    proposing: Proposing,
    /// What has been drawn at the easel, the latest last.
    drawings: Arc<Vec<Drawing>>,
    is_voted_out: bool,
    reaps: Reaps,
    /// Whether anything speaks or listens for this player.
    has_voice: bool,
}

impl Session {
    /// Adds to `config` what all the players of `world` must agree on.
    pub fn configure(config: Config, world: &World) -> Config {
        let [width, height] = view_of(world);
        let config =
            config.edition(world.fingerprint().to_be_bytes()).view(width, height).organisers();
        if world.bundle().is_some() { config.offer_edition() } else { config }
    }

    /// Begins at the game named `start`, or else in the first map. It plays [`Games::town`].
    pub fn new(room: Room<Avatar>, world: Arc<World>, start: Option<&str>) -> Self {
        Self::with_games(room, world, Games::town(), start)
    }

    /// The same, with these games.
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

    fn unshared(mut room: GameRoom, world: Arc<World>, games: Games, start: Option<&str>) -> Self {
        game_room::leave(&mut room);
        let mut session = Self {
            color: ColorClaim::new(room.me()),
            name: NameClaim::default(),
            secret: room.secret(),
            room,
            world,
            download: None,
            shares_world: false,
            body: Body::new(Place::default()),
            presence: Presence::default(),
            previous: Pose::default(),
            tick: Tick(0),
            arrived: Tick(0),
            navigator: None,
            is_led: false,
            games,
            game: None,
            scripts: Scripts::default(),
            #[cfg(not(target_family = "wasm"))]
            game_file: None,
            intents: Vec::new(),
            wants_to_leave: false,
            sounds: Vec::new(),
            events: Vec::new(),
            watch: Watch::default(),
            chat: Chat::default(),
            calls: Calls::default(),
            votes: Votes::default(),
            orders: Arc::default(),
            orders_version: None,
            orders_save: None,
            proposing: Proposing::default(),
            drawings: Arc::default(),
            is_voted_out: false,
            reaps: Reaps::default(),
            has_voice: false,
        };
        session.begin_at(start);
        session
    }

    fn begin_at(&mut self, game: Option<&str>) {
        let seed = seed_of(self.room.me());
        let start = game.and_then(|game| self.world.start(game, seed));
        self.body = Body::new(start.unwrap_or_else(|| self.world.spawn(seed)));
        self.previous = self.body.pose();
        let game = game.filter(|game| self.games.has(game));
        self.presence.using = game.and_then(|game| self.world.fixture_of(game));
        self.presence.publish(&mut self.room);
        self.change_game();
    }

    /// Plays one tick, and returns its number. `steer` is where the player goes, and `inputs` what else it does.
    pub fn tick(&mut self, steer: Steer, inputs: impl IntoIterator<Item = Input>) -> Tick {
        self.previous = self.body.pose();
        for input in inputs {
            self.apply(input);
        }
        if self.waits_for_world() {
            self.follow_room();
            self.place_voices();
            return self.tick;
        }
        self.color.tick(&mut self.room);
        self.name.tick(&mut self.room);
        self.follow_proposal();
        #[cfg(not(target_family = "wasm"))]
        self.follow_game_file();
        self.tend_scripts();
        self.play_game();
        self.walk(steer);

        let (pose, gait) = (self.body.pose(), self.body.gait());
        let avatar = Avatar { gait, game: self.game.as_ref().map_or(0, |game| game.frame_state()) };
        self.tick = self.room.record(pose, &avatar).expect("an avatar is a few bytes");
        self.follow_room();
        self.watch.follow(&self.world, &self.room);
        self.place_voices();
        self.tick
    }

    /// Gives the game an intent at the next tick, as [`Input::Game`] does.
    pub fn intend(&mut self, intent: impl Any + Send + Sync) {
        self.intents.push(Box::new(intent));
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

    /// The room, to ask who is there. It is scoped to the game that is being played.
    pub fn room(&self) -> &Room<Avatar> {
        &self.room
    }

    /// The game that is being played, if it is a `G`.
    pub fn playing<G: Any>(&self) -> Option<&G> {
        (self.game.as_deref()? as &dyn Any).downcast_ref()
    }

    pub(crate) fn world(&self) -> &World {
        &self.world
    }

    /// Where our own feet are.
    pub(crate) fn place(&self) -> Place {
        place_of(self.body.pose())
    }

    /// What happened in the room at the last tick.
    pub(crate) fn events(&self) -> &[Event] {
        &self.events
    }

    /// What others said in chat at the last tick.
    pub(crate) fn heard(&self) -> &[(PlayerId, Arc<str>)] {
        &self.chat.news
    }

    /// The players that were first caught breaking a rule of movement at the last tick.
    pub(crate) fn fouls(&self) -> &[(PlayerId, Foul)] {
        self.watch.fouls()
    }

    pub(crate) fn game_mut(&mut self) -> Option<&mut (dyn AnyGame + 'static)> {
        self.game.as_deref_mut()
    }

    pub(crate) fn game_summary(&self) -> Map<String, Value> {
        self.game.as_ref().map(|game| game.summary(&self.room)).unwrap_or_default()
    }

    /// Has the next tick do in the game what a bot would.
    pub(crate) fn play_as_bot(&mut self, rng: &mut StdRng) {
        if let Some(game) = &self.game {
            self.intents.extend(game.bot_intents(rng));
        }
    }

    /// Tells the others that no person plays this, so that it has no say in a vote.
    pub(crate) fn mark_as_bot_of(&mut self, owner: PlayerId) {
        self.presence.bot_of = Some(owner);
        self.presence.publish(&mut self.room);
    }

    fn apply(&mut self, input: Input) {
        let room = &mut self.room;
        match input {
            Input::Game(intent) => self.intents.push(intent),
            Input::Leave => {
                self.wants_to_leave = true;
                self.navigator = None;
                self.calls.forget_rival();
            }
            Input::Say(line) => self.take_line(&line),
            Input::ToggleDance => self.body.toggle_dance(),
            Input::Use => self.use_nearest(),
            Input::Go(goal) => self.go(goal),
            Input::Dress(outfit) => {
                if self.presence.outfit.replace(outfit).is_none_or(|old| old.shirt != outfit.shirt)
                {
                    self.color.prefer(room, outfit.shirt);
                }
                self.presence.publish(room);
            }
            Input::Emote(emote) => {
                self.presence.emote = Some((emote, room.now()));
                self.presence.publish(room);
            }
            Input::CallEveryone => {
                if self.calls.call_everyone(room) {
                    let place = self.world.whereabouts(self.place(), self.presence.using);
                    self.say(&tr!("Everyone come here! ({place})", place = translate(place)));
                }
            }
            Input::Challenge(rival) => {
                if self.calls.challenge(room, rival) {
                    let name = room.may_name(rival).then(|| self.name_of(rival));
                    let name = name.as_deref().unwrap_or(tr!("someone"));
                    self.say(&tr!("I challenge {name} to a duel!", name));
                    self.go_to_game("duel");
                }
            }
            Input::Answer(is_yes) => match self.calls.answer(room, is_yes) {
                Some((_, Call::Duel)) => self.go_to_game("duel"),
                Some((caller, _)) => self.go(Goal::Player(caller)),
                None => {}
            },
            Input::Vote(against) => self.votes.cast(&mut self.room, against),
            Input::Mute(ids) => ids.into_iter().for_each(|id| self.chat.mute(id)),
            Input::Unmute(id) => self.chat.unmute(id),
            Input::ShareWorld => self.share_world(),
            Input::OpenScript(opening) => self.open_script(opening),
            Input::JoinScript(listing) => self.join_script(listing),
            Input::SayAtTable(line) => match self.table() {
                Some(table) => self.chat.say(&mut self.room, &line, Some(&table), self.tick),
                None => self.chat.remark(tr!("Not sent, since you are not at a table"), self.tick),
            },
            Input::Rename(name) => self.name.choose(room, &name),
            Input::ToggleHand => self.set_hand(self.presence.hand.is_none()),
            Input::LowerHand(id) => self.calls.order(room, Some(id), Call::LowerHand),
            Input::Gather => self.calls.order(room, None, Call::Gather),
            Input::ShowPodium => self.calls.order(room, None, Call::Podium),
            Input::Order(order) => self.give(&order),
            Input::LetIn(ids) => self.let_in(&ids),
            Input::RestoreOrders(save) => self.restore_orders(save.as_deref()),
            Input::Propose(choice, start) => self.propose(choice, start),
            Input::Ready(is_ready) => self.answer_proposal(is_ready),
            Input::StartProposal => self.start_proposal(),
        }
    }

    fn set_hand(&mut self, is_up: bool) {
        self.presence.hand = is_up.then(|| self.room.now());
        self.presence.publish(&mut self.room);
    }

    fn play_game(&mut self) {
        let intents = std::mem::take(&mut self.intents);
        self.sounds.clear();
        let Some(game) = &mut self.game else { return };
        for effect in game.tick(&mut self.room, &self.events, intents) {
            match effect {
                Effect::Say(text) => self.say(&text),
                Effect::Remark(text) => self.chat.remark(&text, self.tick),
                Effect::Sound(sound, gain) => self.sounds.push((sound, gain)),
            }
        }
        let game = self.game.as_deref_mut().map(|game| game as &mut dyn Any);
        if let Some(drawing) = game.and_then(|game| Easel::take_drawing(game.downcast_mut()?)) {
            let drawings = Arc::make_mut(&mut self.drawings);
            drawings.push(drawing);
            drawings.drain(..drawings.len().saturating_sub(MAX_DRAWINGS));
        }
    }

    /// Leaves any game, and enters that of the fixture that we use or else of the map that we are in.
    fn change_game(&mut self) {
        self.leave_game();
        let of_map = self.world.map(self.place().zone).and_then(|map| map.game());
        let name = self.world.game_at(self.presence.using).or(of_map);
        self.game = name.and_then(|name| self.games.enter(name, &mut self.room));
        self.arrived = self.tick;
        let text = self.world.map(self.place().zone).and_then(|map| map.script());
        match text.filter(|_| self.game.is_none()).map(Script::parse) {
            Some(Ok(script)) => self.open_script(Opening {
                key: GameKey(script.digest()),
                script,
                purpose: Purpose::PlayHere,
            }),
            Some(Err(why)) => self
                .chat
                .remark(&tr!("This map's game can't be played, since {why}", why), self.tick),
            None => {}
        }
    }

    fn leave_game(&mut self) {
        self.scripts.on_game_left(self.scripted().map(|_| self.tick));
        if let Some(game) = self.game.take() {
            game.leave(&mut self.room);
            game_room::leave(&mut self.room);
            // They are named as that game names them.
            self.events.clear();
        }
    }

    /// Takes the room's events, and follows up calls and votes.
    fn follow_room(&mut self) {
        self.events = self.room.events();
        self.calls.tick();
        self.chat.news.clear();
        self.follow_orders();
        let mut news = Vec::new();
        for event in &self.events {
            self.watch.hear(event);
            self.chat.hear(&mut self.room, event, self.tick);
            self.reaps.hear(&self.room, event);
            self.votes.hear(event);
            news.extend(self.calls.hear(&self.room, event, |id| self.chat.ignores(id)));
        }
        news.into_iter().for_each(|(from, call)| self.heed(from, call));
        let rules = self.game.as_deref_mut().map(|game| game as &mut dyn Any);
        if let Some(house) = rules.and_then(|rules| rules.downcast_mut::<duel::House>()) {
            house.await_rival(&mut self.room, self.calls.rival());
            if house.pairing().map(|(_, opponent)| opponent) == self.calls.rival() {
                self.calls.forget_rival();
            }
        }
        for outcome in self.votes.tick(&mut self.room) {
            match outcome {
                Outcome::Out(id) => {
                    self.is_voted_out |= id == self.room.me();
                    self.chat.remark(
                        &tr!("{name} has been voted out", name = self.name_of(id)),
                        self.tick,
                    );
                    // Only an organiser can give its room a new secret.
                    if self.orders.is_organiser(self.room.me()) {
                        self.give(&Order::Remove(id));
                    }
                }
                Outcome::Moved => self.remark_on_new_secret(),
            }
        }
    }

    /// Takes a call that needs no answer.
    fn heed(&mut self, from: PlayerId, call: Call) {
        let name = self.name_of(from);
        match call {
            Call::NoDuel => self.chat.remark(&tr!("{name} says no to a duel", name), self.tick),
            Call::LowerHand => self.set_hand(false),
            Call::Gather => {
                self.chat.remark(&tr!("{name} is gathering everyone", name), self.tick);
                self.leave_script();
                self.go(Goal::Player(from));
                self.is_led = true;
            }
            Call::Here | Call::Duel | Call::Podium => {}
        }
    }

    fn say(&mut self, text: &str) {
        self.chat.say(&mut self.room, text, None, self.tick);
    }

    fn name_of(&self, id: PlayerId) -> Arc<str> {
        People::of(&self.room).get(id).name
    }
}
