//! hobnob with its default settings, through the API that a game uses.

use hobnob::session::VIEW;
use hobnob_net::{Config, Event, Pose, Room};

use super::{Contender, Played};
use crate::Fallible;

pub struct Hobnob {
    /// The state says which of the benchmark's players a frame is from.
    room: Room<u8>,
    index: u8,
}

impl Hobnob {
    pub fn join(index: usize, listen: &str, addresses: &mut Vec<String>) -> Fallible<Self> {
        let config =
            Config::new("bench").local_discovery(false).listen(listen).view(VIEW[0], VIEW[1]);
        let room = Room::join(addresses.iter().take(1).fold(config, |it, first| it.peer(first)))?;
        addresses.extend(room.addresses());
        Ok(Self { room, index: index.try_into()? })
    }
}

impl Contender for Hobnob {
    fn wait_for_tick(&mut self) {
        self.room.wait_for_tick();
    }

    fn tick_fraction(&self) -> f32 {
        self.room.tick_fraction()
    }

    fn tick(&mut self, pose: Pose) -> Fallible<Played> {
        let tick = self.room.record(pose, &self.index)?.0;
        let events = self.room.events();
        let frames = self.room.players().flat_map(|player| player.played());
        Ok(Played {
            tick,
            frames: frames.map(|frame| (frame.state.into(), frame.tick.0, frame.pose)).collect(),
            players_dropped: events.iter().filter(|it| matches!(it, Event::Left { .. })).count(),
        })
    }

    fn drawn(&mut self) -> Vec<(usize, [f32; 2])> {
        let fraction = self.room.tick_fraction();
        self.room
            .players()
            .map(|it| (usize::from(*it.state()), it.interpolation().at(fraction)))
            .collect()
    }
}
