//! All that a window needs to draw one tick. Bots never build one.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hobnob_net::text::translate;
use hobnob_net::{Interpolation, Invite, Member, Notice, PlayerId, Pose, Reach, Room, RoomTime};
use hobnob_net::{Knock, Stats, TICKS_PER_SECOND, Voice};

use super::body::place_of;
use super::calls::Call;
use super::chat::Line;
use super::download::Wait;
use super::navigator::Goal;
use super::proposal::Asking;
use super::reaps::Reap;
use super::votes::Poll;
use super::walking::seat_key;
use super::{Gait, Session};
use crate::games::drawing::picture::Drawing;
use crate::games::script::listing::{self, Available, GameKey};
use crate::games::script::{Mistake, Script, Snapshot};
use crate::games::{GameView, People, Person, Scoreboard, TownGame};
use crate::orders::{self, Orders, Switch};
use crate::palette::{Color, Palette};
use crate::presence::{Emote, Presence};
use crate::world::{FixtureId, Outfit, Place, TOP_SPEED, Usable, World};

/// How long an emote shows.
const EMOTE: Duration = Duration::from_secs(3);
/// The scoreboard and the ways in change seldom, and are dear to read.
const SELDOM_TICKS: u32 = TICKS_PER_SECOND / 2;

/// A player, as it is drawn.
#[derive(Debug, Clone)]
pub struct Figure {
    pub id: PlayerId,
    pub name: Arc<str>,
    pub color: Color,
    pub outfit: Option<Outfit>,
    /// Where it was a tick ago; after a door, the same as `pose`.
    pub previous: Pose,
    /// Where it is, or where it last kept the rules.
    pub pose: Pose,
    /// For another player who walks lawfully: its frames as they arrive between our ticks, before they have been
    /// judged, and its longest lawful step.
    arriving: Option<(Interpolation, f32)>,
    pub gait: Gait,
    pub seat: Option<Place>,
    /// Whether it has gone silent, or is not being followed.
    pub is_faded: bool,
    /// What it has just said.
    pub bubble: Option<Arc<str>>,
    /// With its age.
    pub emote: Option<(Emote, Duration)>,
    pub whereabouts: String,
    /// Since when its hand is up.
    pub hand: Option<RoomTime>,
}

impl Figure {
    /// Where to draw it, `fraction` of a tick after the view: never more than a lawful step outside the move that
    /// has been judged.
    pub fn position(&self, fraction: f32) -> [f32; 2] {
        let judged = |fraction| self.previous.toward(self.pose, fraction);
        let Some((frames, step)) = &self.arriving else { return judged(fraction) };
        let (from, to, at) = (judged(0.0), judged(1.0), frames.at(fraction));
        [0, 1].map(|axis| {
            let (least, most) = (from[axis].min(to[axis]), from[axis].max(to[axis]));
            at[axis].clamp(least - step, most + step)
        })
    }
}

/// How others can get into the room. The simulator has none of it.
#[derive(Clone, Default)]
pub struct WaysIn {
    pub reach: Option<Reach>,
    pub invite: Option<Invite>,
    /// If the room is a hosted one.
    pub code: Option<Invite>,
    pub link: Option<Invite>,
}

impl WaysIn {
    pub fn of<S>(room: &Room<S>) -> Self {
        Self { reach: room.reach(), invite: room.invite(), code: room.code(), link: room.link() }
    }
}

/// A session at one tick.
pub struct View {
    pub world: Arc<World>,
    /// Why we don't play yet, if we don't.
    pub wait: Option<Wait>,
    /// We play a map of our own, and have not let others fetch it.
    pub withholds_world: bool,
    pub now: RoomTime,
    /// Ticks since we began, or last came out of a door.
    pub ticks_since_door: u32,

    pub me: Figure,
    /// Everyone else, on whichever map, in the order of their IDs.
    pub others: Vec<Figure>,
    /// Whether players out of view arrive at full rate too.
    pub hears_all_at_full_rate: bool,
    /// What the key would use, and where that is.
    pub usable: Option<(Usable, Place)>,
    /// The spot that we are walking to.
    pub destination: Option<Place>,

    /// Any game but a scripted one, which the window draws with the map and the players' figures.
    pub game: Option<GameView>,
    pub script: Option<Snapshot>,
    /// The scripted games that the room has, and those that we have played.
    pub available: Vec<Available>,
    pub played: Vec<Script>,
    /// The last script that we opened, and whether it loaded.
    pub verdict: Option<(Script, Result<(), Mistake>)>,
    /// Of the game that we offer from a file.
    pub file_key: Option<GameKey>,
    /// Whether there is a game to leave, and a way to leave it.
    pub can_leave_game: bool,
    pub scoreboard: Arc<Scoreboard>,

    /// Everyone, in the order of their IDs.
    pub roster: Vec<Member>,
    pub palette: Palette,
    /// Who has broken a rule of movement.
    pub flagged: Vec<PlayerId>,
    pub muted: Vec<PlayerId>,
    /// Those whom we hear speaking, and we, if we are.
    pub speakers: Vec<PlayerId>,
    pub voice: Voice,
    /// The oldest line first.
    pub chat: Vec<Line>,
    pub call: Option<(PlayerId, Call)>,
    pub polls: BTreeMap<PlayerId, Poll>,
    pub may_vote: bool,
    pub is_voted_out: bool,
    pub is_removed: bool,
    pub orders: Arc<Orders>,
    /// What to store of them. It is empty where there is nothing to store.
    pub orders_save: Option<Arc<[u8]>>,
    pub knocks: Vec<Knock>,
    /// The name that we wanted, if another has it.
    pub refused_name: Option<Arc<str>>,
    pub is_at_table: bool,
    pub may_start: bool,
    pub may_bring: bool,
    pub asking: Option<Asking>,
    /// How often the podium has been called for.
    pub podiums: u32,
    pub drawings: Arc<Vec<Drawing>>,
    /// The bots that we have called. The runner counts them.
    pub companions: usize,

    pub ways_in: Arc<WaysIn>,
    pub stats: Stats,
    pub reaps: Vec<Reap>,
    pub notices: Vec<Notice>,
}

impl View {
    pub fn is_organiser(&self) -> bool {
        self.orders.is_organiser(self.me.id)
    }

    pub fn is_put_out(&self) -> bool {
        self.is_voted_out || self.is_removed
    }

    /// Those whose hands are up, the first to raise one first.
    pub fn hands(&self) -> Vec<&Figure> {
        let mut raised =
            Vec::from_iter(self.others.iter().chain([&self.me]).filter(|it| it.hand.is_some()));
        raised.sort_by_key(|figure| (figure.hand, figure.id));
        raised
    }

    pub fn figure(&self, id: PlayerId) -> Option<&Figure> {
        match self.others.binary_search_by_key(&id, |figure| figure.id) {
            Ok(at) => Some(&self.others[at]),
            Err(_) => (id == self.me.id).then_some(&self.me),
        }
    }
}

impl Session {
    /// How things stand after the last tick.
    pub(crate) fn view(&self) -> View {
        let room = self.room();
        self.view_with(Arc::new(Scoreboard::read(room)), Arc::new(WaysIn::of(room)))
    }

    /// The same at less cost, given the view of the tick before.
    pub(super) fn view_after(&self, before: &View) -> View {
        if self.tick.0.is_multiple_of(SELDOM_TICKS) {
            self.view()
        } else {
            self.view_with(before.scoreboard.clone(), before.ways_in.clone())
        }
    }

    fn view_with(&self, scoreboard: Arc<Scoreboard>, ways_in: Arc<WaysIn>) -> View {
        let (room, people) = (self.room(), People::of(&self.room));
        let (presences, blank) = (Presence::all(room), Presence::default());
        let longest_step = TOP_SPEED * self.world.scale() as f32;
        let (mut others, mut flagged) = (Vec::new(), Vec::new());
        for player in room.players() {
            let Some(track) = self.watch.track(player) else { continue };
            if track.is_flagged {
                flagged.push(player.id());
            }
            let Some(path) = track.path else { continue };
            let person = people.get_or(player.id(), player.name());
            let is_faded = player.is_faded() || track.is_astray;
            let gait = if is_faded { Gait::Still } else { player.state().gait };
            let presence = presences.get(&player.id()).unwrap_or(&blank);
            others.push(Figure {
                is_faded,
                arriving: track.is_on_foot().then(|| (player.interpolation(), longest_step)),
                ..self.figure(person, presence, path, gait)
            });
        }
        others.sort_by_key(|figure| figure.id);
        let path = [self.previous, self.body.pose()];
        let (voice, mut speakers) = (room.voice(), room.voice().speakers());
        speakers.retain(|id| !self.chat.ignores(*id));
        View {
            world: self.world.clone(),
            wait: self.wait().cloned(),
            withholds_world: !self.shares_world && self.world.bundle().is_some(),
            now: room.now(),
            ticks_since_door: self.tick.0.wrapping_sub(self.arrived.0),
            me: self.figure(people.get(room.me()), &self.presence, path, self.body.gait()),
            others,
            hears_all_at_full_rate: room.hears_all_at_full_rate(),
            usable: self.usable().filter(|_| self.navigator.is_none()),
            destination: match self.navigator.as_ref().map(|navigator| navigator.goal) {
                Some(Goal::Spot(place)) => Some(place),
                _ => None,
            },
            game: self
                .game
                .as_ref()
                .filter(|_| self.scripted().is_none())
                .map(|game| game.view(&self.room)),
            script: self.scripted().map(|game| game.snapshot(room)),
            available: listing::available(room),
            played: self.scripts.played.clone(),
            verdict: self.scripts.verdict.clone(),
            #[cfg(not(target_family = "wasm"))]
            file_key: self.game_file.as_ref().map(super::GameFile::key),
            #[cfg(target_family = "wasm")]
            file_key: None,
            can_leave_game: self.stands_at_game()
                || self.is_in_chosen_script()
                || self.way_out().is_some(),
            scoreboard,
            roster: people.into_roster(),
            palette: Palette::read(room),
            flagged,
            muted: self.chat.muted.clone(),
            speakers,
            voice,
            chat: self.chat.lines.iter().cloned().collect(),
            call: self.calls.open(),
            polls: self.votes.open_polls(),
            may_vote: super::votes::is_open(room),
            is_voted_out: self.is_voted_out,
            is_removed: room.organisers().has_removed(room.me()),
            orders: self.orders.clone(),
            orders_save: self.orders_save.clone(),
            knocks: room.organisers().knocks(),
            refused_name: self.name.refused(),
            is_at_table: self.table().is_some(),
            may_start: orders::may_start(room),
            may_bring: Switch::OnlyOrganisersBring.allows(room, room.me()),
            asking: self.proposing.asking.clone(),
            podiums: self.calls.podiums(),
            drawings: self.drawings.clone(),
            companions: 0,
            ways_in,
            stats: room.stats(),
            reaps: self.reaps.0.clone(),
            notices: room.notices(),
        }
    }

    fn figure(
        &self,
        person: Person,
        presence: &Presence,
        [previous, pose]: [Pose; 2],
        gait: Gait,
    ) -> Figure {
        let (id, place) = (person.id, place_of(pose));
        Figure {
            id,
            name: person.name,
            color: person.color,
            outfit: presence.outfit,
            previous,
            pose,
            arriving: None,
            gait,
            seat: presence.using.and_then(|seat| self.seat_of(id, seat, place)),
            is_faded: false,
            bubble: self.chat.bubble(id, self.tick),
            emote: presence.emote.and_then(|(emote, made)| {
                let now = self.room.now();
                let shows = made < now + EMOTE && now - made < EMOTE;
                (shows && !self.chat.ignores(id)).then_some((emote, now - made))
            }),
            whereabouts: translate(self.world.whereabouts(place, presence.using)).to_owned(),
            hand: presence.hand,
        }
    }

    /// Where to draw a player who says that it sits here, if it holds the seat and is near it.
    fn seat_of(&self, id: PlayerId, seat: FixtureId, feet: Place) -> Option<Place> {
        let place = self.world.place_at(seat, 0)?;
        let holds = self.room().holder(&seat_key(seat)) == Some(id);
        (holds && self.world.is_in_reach(feet, place)).then_some(place)
    }
}
