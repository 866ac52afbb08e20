//! The ways to show each player's frames to all the others: hobnob, and the baselines.

mod baseline;
mod gossip;
#[cfg(feature = "renet")]
mod hosted;
mod room;
mod udp;

use std::net::Ipv4Addr;

use hobnob_net::Pose;
use serde::{Deserialize, Serialize};

use self::baseline::Baseline;
use crate::Fallible;

/// The size of a buffer where each goes to every peer, which is what hobnob sends in a crowd.
const MESH_FRAMES: usize = 4;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum System {
    Hobnob,
    StockGossipsub,
    BareUdp,
    #[cfg(feature = "renet")]
    Renet,
}

/// What a tick brought.
#[derive(Default)]
pub struct Played {
    /// The number of the frame that we recorded.
    pub tick: u32,
    /// The frames that playback reached: who recorded each, at which tick, and where.
    pub frames: Vec<(usize, u32, Pose)>,
    pub players_dropped: usize,
}

pub trait Contender: Send {
    /// Sleeps until a tick is due. Ticks lost to a long hitch are skipped, and not rushed through.
    fn wait_for_tick(&mut self);

    /// How far we are from the last tick to the next, from 0 to 1.
    fn tick_fraction(&self) -> f32;

    /// Records a frame, and plays the others' for one tick.
    fn tick(&mut self, pose: Pose) -> Fallible<Played>;

    /// Where a window would draw each other player at this moment.
    fn drawn(&mut self) -> Vec<(usize, [f32; 2])>;
}

impl System {
    pub const ALL: &[Self] = &[
        Self::Hobnob,
        Self::StockGossipsub,
        Self::BareUdp,
        #[cfg(feature = "renet")]
        Self::Renet,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Hobnob => "hobnob",
            Self::StockGossipsub => "stock gossipsub",
            Self::BareUdp => "bare UDP",
            #[cfg(feature = "renet")]
            Self::Renet => "renet",
        }
    }

    /// Adds player `index`. `ips` has each player's, and `addresses` those of the ones before it.
    pub fn join(
        self,
        index: usize,
        ips: &[Ipv4Addr],
        addresses: &mut Vec<String>,
    ) -> Fallible<Box<dyn Contender>> {
        let listen = format!("/ip4/{}/udp/0/quic-v1", ips[index]);
        let (frames, wire) = match self {
            Self::Hobnob => return Ok(Box::new(room::Hobnob::join(index, &listen, addresses)?)),
            Self::StockGossipsub => (MESH_FRAMES, gossip::wire(listen.parse()?, addresses)?),
            Self::BareUdp => (MESH_FRAMES, udp::wire(index, ips)?),
            #[cfg(feature = "renet")]
            Self::Renet => (1, hosted::wire(index, ips)?),
        };
        Ok(Box::new(Baseline::new(index, ips.len(), frames, wire)))
    }
}
