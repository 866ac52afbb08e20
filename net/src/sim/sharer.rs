//! The part of a walker that uses objects, a map, blobs and a log, in a run with faults.

use rand::RngExt;
use rand::rngs::StdRng;

use super::referee::{Act, ITEMS, Sight};
use crate::{BlobId, Fetch, ObjectId, Refused, Room, Seats};

/// Few enough for players to fight over.
const BALLS: u64 = 3;
const CELLS: u32 = 8;
/// So many fit a value of the map.
const SEATS: usize = 5;
/// The chance at each tick that a rolling ball stops.
const FRICTION: f64 = 0.05;
/// How often the maps and the log are read. Decoding them is much of what a run costs.
const READING_TICKS: u32 = 5;

#[derive(Default)]
pub(super) struct Sharer {
    ticks: u32,
    is_kicking: bool,
    has_offered: bool,
    /// The game that we follow, and how many of its turns the referee has been shown.
    game: Option<(Seats, usize)>,
}

impl Sharer {
    /// A refusal is an ordinary answer here.
    pub fn act(
        &mut self,
        room: &Room<u8>,
        host: usize,
        rng: &mut StdRng,
    ) -> Result<Option<Act>, Refused> {
        let (balls, ball) = (room.objects::<f32>("balls")?, ObjectId(rng.random_range(0..=BALLS)));
        let cells = room.map::<String, u32>("cells")?;
        match rng.random_range(0..11) {
            0..3 if balls.get(ball).is_none() => balls.spawn_as(ball, &0.0)?,
            0 if ball.0 == BALLS => balls.take(ball).and_then(|()| balls.despawn(ball))?,
            0..3 => self.is_kicking = balls.take(ball).is_ok(),
            kind @ (3 | 4) => {
                let key = if kind == 3 {
                    rng.random_range(0..CELLS).to_string()
                } else {
                    format!("of {host}")
                };
                let value = rng.random();
                cells.set(&key, &value)?;
                return Ok(Some(Act::Edited(key, value)));
            }
            // All go for the same one.
            8.. => {
                let items = room.objects::<()>(ITEMS)?;
                return Ok(Some(match items.iter().next().filter(|_| rng.random_ratio(2, 3)) {
                    Some(item) => items
                        .take(item.id)
                        .and_then(|()| items.despawn(item.id))
                        .map(|()| Act::PickedUp(item.id))?,
                    None => Act::Dropped(items.spawn(&())?),
                }));
            }
            5 if !self.has_offered && host < SEATS => {
                self.has_offered = true;
                let id = room.blobs().offer(vec![host as u8; 3000])?;
                room.map("blobs")?.set(&host, &id)?;
                return Ok(Some(Act::Offered(id)));
            }
            _ => self.play(room, rng)?,
        }
        Ok(None)
    }

    fn play(&mut self, room: &Room<u8>, rng: &mut StdRng) -> Result<(), Refused> {
        let Some((seats, _)) = &self.game else {
            let players = room.roster().into_iter().map(|member| member.id).take(SEATS);
            let seats = room.seats(players)?;
            return if seats.players().len() > 1 {
                room.map("game")?.set(&(), &seats)
            } else {
                Ok(())
            };
        };
        let log = room.log::<u32>("game", seats)?;
        match rng.random_ratio(1, 4) {
            _ if log.is_pending() => Ok(()),
            true => log.roll(6),
            false => log.propose(&rng.random()),
        }
    }

    /// What goes on at every tick. Returns the turns, if there are more.
    pub fn follow(
        &mut self,
        room: &Room<u8>,
        rng: &mut StdRng,
        is_resting: bool,
    ) -> Result<Option<Act>, Refused> {
        let balls = room.objects::<f32>("balls")?;
        self.is_kicking &= !is_resting && !rng.random_bool(FRICTION);
        for ball in balls.iter().filter(|ball| self.is_kicking && ball.owner == Some(room.me())) {
            balls.set(ball.id, &(ball.state + 1.0))?;
        }
        self.ticks += 1;
        if self.ticks % READING_TICKS != 1 {
            return Ok(None);
        }
        room.objects::<()>(ITEMS)?;
        room.map::<String, u32>("cells")?;
        for (_, id) in room.map::<usize, BlobId>("blobs")?.iter() {
            room.blobs().fetch(id)?;
        }
        if let Some((_, Some(seats))) = room.map::<(), Seats>("game")?.changes().next() {
            self.game = Some((seats, 0));
        }
        let Some((seats, shown)) = &mut self.game else { return Ok(None) };
        let turns = Vec::from_iter(room.log("game", seats)?.committed());
        let is_news = std::mem::replace(shown, turns.len()) != turns.len();
        Ok(is_news.then(|| Act::Committed(seats.clone(), turns)))
    }

    pub fn sight(&self, room: &Room<u8>) -> Result<Sight, Refused> {
        let ids = room.map::<usize, BlobId>("blobs")?.iter().map(|(_, id)| id);
        let log =
            self.game.as_ref().map(|(seats, _)| room.log::<u32>("game", seats)).transpose()?;
        let log = log.filter(|log| log.waits_for().is_empty());
        Ok(Sight {
            balls: room.objects("balls")?.iter().collect(),
            items: room.objects::<()>(ITEMS)?.iter().map(|item| item.id).collect(),
            cells: room.map("cells")?.iter().collect(),
            blobs: ids
                .filter(|&id| matches!(room.blobs().fetch(id), Ok(Fetch::Ready(_))))
                .collect(),
            turns: log.as_ref().map(|log| log.committed().count()),
            is_pending: log.is_some_and(|log| log.is_pending()),
        })
    }
}
