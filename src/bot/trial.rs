//! Has bots play a script on the simulator, under its faults, and judges what comes of that.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use hobnob_net::sim::Sim;
use hobnob_net::{Config, Identity, LinkConditions, PlayerId, TICKS_PER_SECOND};

use super::{Bot, Output, Walk};
use crate::GAME;
use crate::games::script::listing::GameKey;
use crate::games::script::{Engine, Mistake, Play, Script};
use crate::session::{Opening, Purpose, Session};
use crate::world::World;

const FEWEST_BOTS: usize = 4;
/// These are in seconds. The faults are over by the first. A game that has not ended by the second is left at that.
const FAULTS: u32 = 60;
const LONGEST: u32 = 900;
/// How far apart two players may see the same state.
const LAG: u32 = 3;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Mistake(Mistake),
    #[error("the players disagree about the game at the end")]
    Disagreement,
    #[error("the game never started")]
    NoStart,
}

#[derive(Debug)]
pub struct Passed {
    pub players: usize,
    pub seconds: u32,
    pub games_ended: usize,
}

struct Player {
    bot: Bot,
    identity: Identity,
    /// What has been final for it, at each of the last ticks.
    seen: VecDeque<Play>,
}

struct Trial {
    sim: Sim,
    world: Arc<World>,
    script: Script,
    players: Vec<Player>,
    ended: Vec<u64>,
}

pub fn run(
    script: &Script,
    world: Arc<World>,
    players: Option<usize>,
    seed: u64,
) -> Result<Passed, Failure> {
    let fewest = Engine::load(script.clone()).map_err(Failure::Mistake)?.cover().fewest;
    let mut trial = Trial {
        sim: Sim::new(seed),
        world,
        script: script.clone(),
        players: Vec::new(),
        ended: Vec::new(),
    };
    let line = LinkConditions::default().delay(Duration::from_millis(40));
    trial.sim.set_all_links(line.jitter(Duration::from_millis(15)).loss(0.03));
    let players = players.unwrap_or(FEWEST_BOTS).max(fewest);
    (0..players).for_each(|_| trial.add(None));
    let mut seconds = 0;
    while seconds < FAULTS || trial.ended.is_empty() && seconds < LONGEST {
        trial.strike(seconds);
        (0..TICKS_PER_SECOND).try_for_each(|_| trial.tick())?;
        seconds += 1;
    }
    (0..LAG * TICKS_PER_SECOND).try_for_each(|_| trial.tick())?;
    trial.judge().map(|()| Passed { players, seconds, games_ended: trial.ended.len() })
}

impl Trial {
    fn id(&self, player: usize) -> PlayerId {
        self.players[player].identity.id()
    }

    fn add(&mut self, identity: Option<Identity>) {
        let identity = identity.unwrap_or_else(|| self.sim.identity());
        let config = Config::new(GAME).identity(identity.clone());
        let mut session = Session::new(
            self.sim.join(Session::configure(config, &self.world)),
            self.world.clone(),
            None,
        );
        session.open_script(Opening {
            key: GameKey(0),
            script: self.script.clone(),
            purpose: Purpose::Offer,
        });
        self.players.push(Player {
            bot: Bot::new(session, Walk::Still, Output::Silent),
            identity,
            seen: VecDeque::new(),
        });
    }

    /// A latecomer, a player who is cut off, a leader who crashes and comes back, and one who leaves for good.
    fn strike(&mut self, second: u32) {
        match second {
            10 => self.add(None),
            16 => (1..self.players.len()).for_each(|other| {
                self.sim.cut(self.id(0), self.id(other));
                self.sim.cut(self.id(other), self.id(0));
            }),
            24 => self.sim.heal(),
            34 => {
                let leader =
                    self.players[0].bot.session().scripted().and_then(|game| game.leader());
                let at = self
                    .players
                    .iter()
                    .position(|it| Some(it.identity.id()) == leader)
                    .unwrap_or(0);
                self.sim.crash(self.id(at));
                let gone = self.players.remove(at);
                self.add(Some(gone.identity));
            }
            44 => drop(self.players.remove(1)),
            _ => {}
        }
    }

    fn tick(&mut self) -> Result<(), Failure> {
        for Player { bot, seen, .. } in &mut self.players {
            bot.tick();
            let Some(game) = bot.session.scripted_mut() else { continue };
            game.audit();
            if let Some(mistake) = game.mistake() {
                return Err(Failure::Mistake(mistake.clone()));
            }
            let Some(play) = game.settled() else { continue };
            self.ended.extend(
                play.round
                    .filter(|round| play.kept.result.is_some() && !self.ended.contains(round)),
            );
            seen.push_back(play.clone());
            seen.drain(..seen.len().saturating_sub((2 * LAG * TICKS_PER_SECOND) as usize));
        }
        self.sim.step();
        Ok(())
    }

    fn judge(&self) -> Result<(), Failure> {
        let [first, rest @ ..] = &self.players[..] else { return Err(Failure::NoStart) };
        // By their text, since a float that is no number equals nothing.
        let texts =
            |player: &Player| Vec::from_iter(player.seen.iter().map(|play| format!("{play:?}")));
        let ours = texts(first);
        if first.seen.back().is_none_or(|play| play.round.is_none()) {
            Err(Failure::NoStart)
        } else if rest.iter().all(|other| texts(other).iter().any(|theirs| ours.contains(theirs))) {
            Ok(())
        } else {
            Err(Failure::Disagreement)
        }
    }
}
