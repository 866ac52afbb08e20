//! The CPU that two players spend on meeting, both ends together.

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use futures::StreamExt;
use hobnob_net::{Config, Room, Route};
use libp2p::swarm::SwarmEvent;
use libp2p::{Multiaddr, SwarmBuilder};
use serde::{Deserialize, Serialize};

use super::kernel;
use super::spread::as_ms;
use crate::Fallible;

/// Enough pairs to outweigh the kernel's coarse count of CPU time.
const PLAYERS: usize = 16;
pub const PAIRS: usize = PLAYERS * (PLAYERS - 1) / 2;
const LISTEN: &str = "/ip4/127.0.0.1/udp/0/quic-v1";
const PATIENCE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(50);
/// For the last acknowledgements and greetings.
const TAIL: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Handshakes {
    /// Bare libp2p-quic connections, with no protocol on them. Otherwise hobnob's whole meeting.
    pub is_stock: bool,
    /// If not, they only start, which gives the cost that is not the meeting's.
    pub do_meet: bool,
}

impl Handshakes {
    /// Milliseconds of CPU, from before the first player starts.
    pub fn run(self) -> Fallible<f64> {
        let before = kernel::cpu_time(std::process::id())?;
        let mut links = if self.is_stock { self.swarms()? } else { self.rooms()? };
        let began = Instant::now();
        while self.do_meet && links() < 2 * PAIRS {
            if began.elapsed() > PATIENCE {
                return Err("not every pair met".into());
            }
            thread::sleep(POLL);
        }
        thread::sleep(TAIL);
        Ok(as_ms(kernel::cpu_time(std::process::id())? - before))
    }

    /// Starts the players, and gives a way to count their ends of direct links.
    fn rooms(self) -> Fallible<Box<dyn FnMut() -> usize>> {
        let mut rooms: Vec<Room> = Vec::new();
        for _ in 0..PLAYERS {
            let config = Config::new("bench").local_discovery(false).listen(LISTEN);
            let way_in = rooms.first().filter(|_| self.do_meet).map(Room::addresses);
            rooms.push(Room::join(way_in.iter().flatten().fold(config, |it, way| it.peer(way)))?);
        }
        Ok(Box::new(move || {
            let members = rooms.iter().flat_map(Room::roster);
            members.filter(|member| member.route == Some(Route::Direct)).count()
        }))
    }

    fn swarms(self) -> Fallible<Box<dyn FnMut() -> usize>> {
        let (connected, connections) = mpsc::channel();
        let mut addresses = Vec::new();
        for _ in 0..PLAYERS {
            let to_dial = if self.do_meet { addresses.clone() } else { Vec::new() };
            let ((listening, address), connected) = (mpsc::channel(), connected.clone());
            thread::spawn(move || {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
                runtime.block_on(swarm(to_dial, listening, connected))
            });
            addresses.push(address.recv()?);
        }
        let mut links = 0;
        Ok(Box::new(move || {
            links += connections.try_iter().count();
            links
        }))
    }
}

async fn swarm(
    to_dial: Vec<Multiaddr>,
    listening: mpsc::Sender<Multiaddr>,
    connected: mpsc::Sender<()>,
) -> Fallible {
    let mut swarm = SwarmBuilder::with_new_identity()
        .with_tokio()
        .with_quic()
        .with_behaviour(|_| libp2p::swarm::dummy::Behaviour)?
        .with_swarm_config(|config| config.with_idle_connection_timeout(PATIENCE))
        .build();
    swarm.listen_on(LISTEN.parse()?)?;
    to_dial.into_iter().try_for_each(|address| swarm.dial(address))?;
    loop {
        match swarm.select_next_some().await {
            SwarmEvent::NewListenAddr { address, .. } => listening.send(address)?,
            SwarmEvent::ConnectionEstablished { .. } => connected.send(())?,
            _ => {}
        }
    }
}
