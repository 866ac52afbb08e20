//! One player's football. Footballers are the library's motion, and the ball is its one object: whoever
//! kicks the ball takes it, and rolls it until the next player does.

use hobnob_net::{Blend, MatchTime, ObjectId, PlayerId, Refused, TICKS_PER_SECOND};
use serde::{Deserialize, Serialize};

use super::ball::{Ball, CENTRE, CIRCLE, KICK, PITCH, Point, is_on_pitch, length, scaled, way};
use super::score::{Action, Goal, LAST_WORD, MATCH, Score};
use crate::games::table::Table;
use crate::games::wins::Filed;
use crate::games::{Effect, GameRoom, People, Person, Sound, person};
use crate::presence::Presence;
use crate::world::Look;

const FOOTBALLERS: &str = "players";
const BALLS: &str = "ball";
const BALL: ObjectId = ObjectId(0);

/// In pixels and ticks.
const SPEED: f32 = 2.4;
pub const REACH: f32 = 8.0;
const TICKS_BETWEEN_KICKS: u32 = 6;
/// Running into the ball only nudges it. A shot reaches further, and may be asked for a little early.
const NUDGE: f32 = 0.65 * KICK;
const SHOT_REACH: f32 = 1.5 * REACH;
const SHOT_TICKS: u32 = TICKS_PER_SECOND / 3;
/// A run ends when the window has not repeated it for this long, as when it is minimised.
const RUN_TICKS: u32 = TICKS_PER_SECOND / 2;

/// Where the player wants to run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Run {
    Along(Point),
    Toward(Point),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Intent {
    Run(Run),
    /// Makes the next touch of the ball a shot, if that is soon.
    Kick,
    /// Whether for the second team.
    Join(bool),
    Start,
}

/// Where a footballer is, and whether it plays for the second team.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Footballer(pub Point, pub bool);

impl Blend for Footballer {
    fn blend(&self, to: &Self, fraction: f32) -> Self {
        Self(self.0.blend(&to.0, fraction), to.1)
    }
}

/// The pitch at one tick, as we see it.
#[derive(Debug, Clone)]
pub struct Scene {
    pub me: Option<Footballer>,
    pub others: Vec<(PlayerId, Footballer)>,
    pub ball: Ball,
    pub owner: Option<PlayerId>,
    pub score: Score,
    /// Whether all who play are bots, who then start a match themselves.
    pub is_left_to_bots: bool,
}

pub struct Snapshot {
    /// Each with where it was a tick ago. We come last.
    pub footballers: Vec<(Person, Look, Point, Footballer)>,
    pub may_start: bool,
    pub ball: Ball,
    pub ball_was_at: Point,
    pub score: Score,
    pub now: MatchTime,
}

pub struct Football {
    pub(super) table: Table<Score>,
    pub(super) scene: Scene,
    previous: Scene,
    ticks: u32,
    run: Option<(Run, u32)>,
    kicked_at: u32,
    shoots_until: u32,
    /// The kick-off that we last took our place for.
    lined_up_for: Option<MatchTime>,
    /// The last that we have claimed.
    pub(super) goal: Option<Goal>,
    filed: Filed,
}

impl Football {
    pub fn enter(_: &mut GameRoom) -> Self {
        let (ball, score) = (Ball::on_the_spot(MatchTime::default()), Score::default());
        let scene = Scene {
            me: None,
            others: Vec::new(),
            ball,
            owner: None,
            score,
            is_left_to_bots: false,
        };
        let (table, ticks, run, kicked_at, lined_up_for, goal, filed) = Default::default();
        Self {
            table,
            previous: scene.clone(),
            scene,
            ticks,
            run,
            kicked_at,
            shoots_until: 0,
            lined_up_for,
            goal,
            filed,
        }
    }

    pub fn leave(self, room: &mut GameRoom) {
        room.close_motion(FOOTBALLERS);
        room.close_objects(BALLS);
        self.table.leave(room);
    }

    pub fn play(&mut self, room: &mut GameRoom, intents: &[Intent]) {
        self.ticks += 1;
        self.run.take_if(|(_, since)| self.ticks - *since > RUN_TICKS);
        self.previous = self.scene.clone();
        self.table.read(room);
        intents.iter().for_each(|&intent| self.act(room, intent));
        self.scene.is_left_to_bots = self.scene.score.can_start() && {
            let (presences, players) = (Presence::all(room), &self.table.players);
            players.iter().filter_map(|id| presences.get(id)).all(|it| it.bot_of.is_some())
        };
        // A goal shows once it is final, so that nobody cheers for one that did not count.
        self.scene.score = self.table.settled.clone().unwrap_or_default();
        // The network's thread can take the ball from us in mid-tick. The next one sees how things stand.
        if let Err(refused) = self.try_play(room) {
            tracing::trace!(%refused, "a tick of football was cut short");
        }
        self.filed.add_wins(room, self.scene.score.result.as_ref(), MATCH);
    }

    fn act(&mut self, room: &GameRoom, intent: Intent) {
        let action = match intent {
            Intent::Run(run) => return self.run = Some((run, self.ticks)),
            Intent::Kick => return self.shoots_until = self.ticks + SHOT_TICKS,
            Intent::Join(team) => Action::Join(team),
            Intent::Start if crate::orders::may_start(room) => Action::Start,
            Intent::Start => return,
        };
        let _shown_by_the_view = self.table.act(room, &action);
    }

    pub fn effects(&self) -> Vec<Effect> {
        let (now, was) = (&self.scene, &self.previous);
        let Some(Footballer(at, team)) = was.me else { return Vec::new() };
        let scored =
            |team: bool| now.score.goals[usize::from(team)] > was.score.goals[usize::from(team)];
        let is_kicked = length(now.ball.speed) > length(was.ball.speed) + KICK / 4.0;
        let nearness = 1.0 - 0.8 * (length(way(at, now.ball.at)) / PITCH[0]).min(1.0);
        let sounds = [
            (scored(team), Sound::Point, 1.0),
            (scored(!team), Sound::Miss, 1.0),
            (is_kicked, Sound::Kick, nearness),
        ];
        let due = sounds.into_iter().filter(|(is_due, ..)| *is_due);
        due.map(|(_, sound, gain)| Effect::Sound(sound, gain)).collect()
    }

    fn try_play(&mut self, room: &GameRoom) -> Result<(), Refused> {
        let team = self.scene.score.team_of(room.me()).filter(|_| self.table.awaited.is_empty());
        let footballers = room.motion::<Footballer>(FOOTBALLERS)?;
        let balls =
            if team.is_some() { room.objects::<Ball>(BALLS) } else { room.watch_objects(BALLS) }?;
        let roster = room.roster();
        let is_heard = |id| roster.iter().any(|member| member.id == id && !member.is_faded);
        let others = footballers.iter().map(|body| (body.player, body.state));
        self.scene.others = others.filter(|(id, it)| is_heard(*id) && is_on_pitch(it.0)).collect();
        let look = |scene: &mut Scene| {
            scene.ball = balls.blended(BALL).filter(Ball::is_sound).unwrap_or(scene.ball);
            scene.owner = balls.get(BALL).and_then(|ball| ball.owner);
        };
        look(&mut self.scene);
        let Some(team) = team else { return Ok(()) };
        let (me, has_lined_up) = self.next_place(room.me(), team);
        self.scene.me = Some(me);
        if has_lined_up { footballers.teleport(&me) } else { footballers.set(&me) }?;
        self.play_ball(room, me)?;
        look(&mut self.scene);
        Ok(())
    }

    /// Where we are after this tick, and whether that is by lining up afresh.
    fn next_place(&mut self, id: PlayerId, team: bool) -> (Footballer, bool) {
        let kick_off = self.scene.score.kick_off;
        let is_kick_off = self.lined_up_for.replace(kick_off) != Some(kick_off);
        let Some(Footballer(at, _)) = self.scene.me.filter(|me| me.1 == team && !is_kick_off)
        else {
            return (line_up(id, team), true);
        };
        let step = match self.run {
            Some((Run::Along(way), _)) => scaled(way, SPEED),
            Some((Run::Toward(to), _)) => scaled(way(at, to), length(way(at, to)).min(SPEED)),
            None => [0.0; 2],
        };
        let next = [0, 1].map(|axis| (at[axis] + step[axis]).clamp(0.0, PITCH[axis]));
        let is_too_soon = self.table.now < kick_off && length(way(next, CENTRE)) < CIRCLE;
        (Footballer(if is_too_soon { at } else { next }, team), false)
    }

    fn play_ball(&mut self, room: &GameRoom, Footballer(at, _): Footballer) -> Result<(), Refused> {
        let (balls, now, seen) = (room.objects::<Ball>(BALLS)?, self.table.now, self.scene.ball);
        let (kick_off, is_in_play) = (self.scene.score.kick_off, self.scene.score.is_in_play(now));
        let Some((owner, mut ball)) = balls.get(BALL).map(|it| (it.owner, it.state)) else {
            return balls.spawn_as(BALL, &Ball::on_the_spot(kick_off));
        };
        let shoots = self.ticks < self.shoots_until;
        let can_kick = length(way(at, seen.at)) <= if shoots { SHOT_REACH } else { REACH }
            && self.ticks - self.kicked_at >= TICKS_BETWEEN_KICKS
            && is_in_play
            && [ball.kick_off, seen.kick_off] == [kick_off; 2]
            && seen.scored_at.is_none();
        if can_kick {
            balls.take(BALL)?;
            ball = Ball { speed: self.kick_from(at, shoots), ..seen };
            (self.kicked_at, self.shoots_until) = (self.ticks, 0);
        } else if owner != Some(room.me()) {
            return Ok(());
        }
        let is_void = ball.scored_at.is_some_and(|at| now - at > LAST_WORD * 2);
        if ball.kick_off != kick_off || is_void || !ball.is_sound() {
            return balls.teleport(BALL, &Ball::on_the_spot(kick_off));
        }
        // A defender sees the ball late, and may yet have saved it.
        if let Some(Ball { scored_at: Some(at), at: [x, _], .. }) =
            balls.settled(BALL).filter(|it| *it == ball)
        {
            let goal = Goal(kick_off, at, x < CENTRE[0]);
            if self.goal != Some(goal) && self.table.act(room, &Action::Goal(goal)).is_ok() {
                self.goal = Some(goal);
            }
        }
        balls.set(BALL, &ball.rolled(is_in_play.then_some(now)))
    }

    /// Away from our feet, and partly the way that we run. For a dribble that counts most, so that it keeps its line.
    fn kick_from(&self, at: Point, shoots: bool) -> Point {
        let (speed, weight) = if shoots { (KICK, 0.8) } else { (NUDGE, 2.0) };
        let running = scaled(self.previous.me.map_or([0.0; 2], |was| way(was.0, at)), weight);
        let away = scaled(way(at, self.scene.ball.at), 1.0);
        scaled([away[0] + running[0], away[1] + running[1]], speed)
    }

    pub fn snapshot(&self, room: &GameRoom) -> Snapshot {
        let (people, Self { scene, previous, .. }) = (People::of(room), self);
        let everyone = |scene: &Scene| {
            [&scene.others[..], scene.me.map(|me| (room.me(), me)).as_slice()].concat()
        };
        let (before, look_of) = (everyone(previous), person::looks(room));
        // What has been put back for a kick-off is not drawn sliding there.
        let from = |was: Point, at: Point| if length(way(was, at)) > KICK * 4.0 { at } else { was };
        let footballers = everyone(scene).into_iter().map(|(id, now)| {
            let was = before.iter().find(|(known, _)| *known == id).map_or(now.0, |(_, was)| was.0);
            (people.get(id), look_of(&people.get(id)), from(was, now.0), now)
        });
        let ball_was_at = from(previous.ball.at, scene.ball.at);
        Snapshot {
            footballers: footballers.collect(),
            may_start: crate::orders::may_start(room),
            ball: scene.ball,
            ball_was_at,
            score: scene.score.clone(),
            now: self.table.now,
        }
    }
}

/// A spot in our own half, which differs from player to player.
fn line_up(id: PlayerId, team: bool) -> Footballer {
    let [back, aside, ..] = id.to_bytes().map(|byte| f32::from(byte) / 255.0);
    let back = (35.0 + back * 40.0) * if team { 1.0 } else { -1.0 };
    Footballer([CENTRE[0] + back, CENTRE[1] + (aside - 0.5) * PITCH[1] * 0.6], team)
}
