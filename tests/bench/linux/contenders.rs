//! Three ways to show each player's frames to all the others: hobnob, and the two baselines.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use futures::StreamExt;
use hobnob::session::VIEW;
use hobnob_net::{Config, Event, Pose, Room};
use libp2p::gossipsub::{self, IdentTopic, MessageAuthenticity};
use libp2p::swarm::SwarmEvent;
use libp2p::{Multiaddr, SwarmBuilder};
use serde::{Deserialize, Serialize};

use crate::Fallible;

const BASELINE_FRAMES: usize = 4;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum System {
    Hobnob,
    /// Default configuration, signed, four-frame buffers on eight topics.
    StockGossipsub,
    /// The same buffers, in a datagram to each peer: no encryption, repair or acknowledgement.
    BareUdp,
}

/// A frame reached by playback: who recorded it, at which tick, and where.
pub type Shown = (usize, u32, Pose);

pub trait Contender: Send {
    /// Records a frame, and plays the others' for one tick. Returns how many players it dropped.
    fn tick(&mut self, pose: Pose, show: &mut dyn FnMut(Shown)) -> usize;
}

impl System {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hobnob => "hobnob",
            Self::StockGossipsub => "stock gossipsub",
            Self::BareUdp => "bare UDP",
        }
    }

    /// Adds player `index` of `count`. `addresses` holds those of the players before it.
    pub fn join(
        self,
        index: usize,
        count: usize,
        ip: Ipv4Addr,
        frames: Option<u8>,
        addresses: &mut Vec<String>,
    ) -> Fallible<Box<dyn Contender>> {
        let listen = format!("/ip4/{ip}/udp/0/quic-v1");
        Ok(match self {
            Self::Hobnob => {
                let config = Config::new("bench")
                    .local_discovery(false)
                    .listen(&listen)
                    .view(VIEW[0], VIEW[1]);
                let config =
                    addresses.iter().take(1).fold(config, |config, first| config.peer(first));
                let room = Room::join(frames.into_iter().fold(config, Config::frames_per_buffer))?;
                addresses.extend(room.addresses());
                Box::new(Hobnob { room, index: index as u8 })
            }
            Self::StockGossipsub => {
                Box::new(Baseline::new(index, count, gossip(listen.parse()?, addresses)?))
            }
            Self::BareUdp => Box::new(Baseline::new(index, count, datagrams(index, count, ip)?)),
        })
    }
}

struct Hobnob {
    room: Room<u8>,
    index: u8,
}

impl Contender for Hobnob {
    fn tick(&mut self, pose: Pose, show: &mut dyn FnMut(Shown)) -> usize {
        self.room.record(pose, &self.index).expect("one byte of state is within the limit");
        for frame in self.room.players().flat_map(|player| player.played()) {
            show((frame.state.into(), frame.tick.0, frame.pose));
        }
        self.room.events().iter().filter(|event| matches!(event, Event::Left { .. })).count()
    }
}

/// The sender, its first tick, and each frame's x, y and facing.
type PlainBuffer = (usize, u32, Vec<(i32, i32, u16)>);

struct Wire {
    send: Box<dyn FnMut(Vec<u8>) + Send>,
    receive: Box<dyn FnMut() -> Option<Vec<u8>> + Send>,
}

/// Plays a frame a tick as soon as it has one, and two while a backlog lasts.
struct Baseline {
    wire: Wire,
    recording: PlainBuffer,
    queues: Vec<VecDeque<(u32, Pose)>>,
    last_shown: Vec<Option<u32>>,
}

impl Baseline {
    fn new(index: usize, count: usize, wire: Wire) -> Self {
        Self {
            wire,
            recording: (index, 0, Vec::new()),
            queues: vec![VecDeque::new(); count],
            last_shown: vec![None; count],
        }
    }
}

impl Contender for Baseline {
    fn tick(&mut self, pose: Pose, show: &mut dyn FnMut(Shown)) -> usize {
        self.recording.2.push((pose.x, pose.y, pose.facing));
        if self.recording.2.len() == BASELINE_FRAMES {
            let mut bytes = Vec::new();
            ciborium::into_writer(&self.recording, &mut bytes).expect("a Vec takes any write");
            (self.wire.send)(bytes);
            self.recording.1 += BASELINE_FRAMES as u32;
            self.recording.2.clear();
        }
        while let Some(bytes) = (self.wire.receive)() {
            let (sender, first, frames): PlainBuffer =
                ciborium::from_reader(&bytes[..]).expect("only we send here");
            let queue = &mut self.queues[sender];
            let frames =
                (first..).zip(frames).filter(|(tick, _)| Some(*tick) > self.last_shown[sender]);
            queue
                .extend(frames.map(|(tick, (x, y, facing))| (tick, Pose::at(x, y).facing(facing))));
            queue.make_contiguous().sort_by_key(|(tick, _)| *tick);
        }
        for (sender, queue) in self.queues.iter_mut().enumerate() {
            let count = queue.len().min(1 + usize::from(queue.len() > BASELINE_FRAMES + 1));
            for (tick, pose) in queue.drain(..count) {
                self.last_shown[sender] = Some(tick);
                show((sender, tick, pose));
            }
        }
        0
    }
}

fn datagrams(index: usize, count: usize, ip: Ipv4Addr) -> Fallible<Wire> {
    let address = move |index: usize| SocketAddr::from((ip, 20_000 + index as u16));
    let outgoing = UdpSocket::bind(address(index))?;
    outgoing.set_nonblocking(true)?;
    let incoming = outgoing.try_clone()?;
    Ok(Wire {
        send: Box::new(move |bytes| {
            for other in (0..count).filter(|other| *other != index) {
                // What is not sent counts against it as frames not shown.
                drop(outgoing.send_to(&bytes, address(other)));
            }
        }),
        receive: Box::new(move || {
            let mut packet = [0; 256];
            incoming.recv(&mut packet).ok().map(|length| packet[..length].to_vec())
        }),
    })
}

/// A swarm on a thread of its own, as hobnob has, linked to every other, as hobnob is.
fn gossip(listen: Multiaddr, addresses: &mut Vec<String>) -> Fallible<Wire> {
    let (send, mut outgoing) = futures::channel::mpsc::unbounded::<Vec<u8>>();
    let (deliver, incoming) = mpsc::channel();
    let (report, listening) = mpsc::channel();
    let earlier = addresses.clone();
    let run = async move {
        let mut swarm = SwarmBuilder::with_new_identity()
            .with_tokio()
            .with_quic()
            .with_behaviour(|key| {
                let signed = MessageAuthenticity::Signed(key.clone());
                Ok::<gossipsub::Behaviour, _>(gossipsub::Behaviour::new(
                    signed,
                    gossipsub::Config::default(),
                )?)
            })?
            .with_swarm_config(|config| {
                config.with_idle_connection_timeout(Duration::from_secs(600))
            })
            .build();
        let topics: Vec<_> = (0..8).map(|channel| IdentTopic::new(channel.to_string())).collect();
        for topic in &topics {
            swarm.behaviour_mut().subscribe(topic)?;
        }
        swarm.listen_on(listen)?;
        for address in earlier {
            swarm.dial(address.parse::<Multiaddr>()?)?;
        }
        let mut turn = 0;
        loop {
            tokio::select! {
                bytes = outgoing.next() => {
                    let Some(bytes) = bytes else { return Fallible::Ok(()) };
                    turn += 1;
                    // What is not sent counts against it as frames not shown.
                    drop(swarm.behaviour_mut().publish(topics[turn % topics.len()].clone(), bytes));
                }
                event = swarm.select_next_some() => match event {
                    SwarmEvent::NewListenAddr { address, .. } => report.send(address.to_string())?,
                    SwarmEvent::Behaviour(gossipsub::Event::Message { message, .. }) => deliver.send(message.data)?,
                    _ => {}
                },
            }
        }
    };
    thread::spawn(move || {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(run)
    });
    addresses.push(listening.recv()?);
    Ok(Wire {
        send: Box::new(move |bytes| drop(send.unbounded_send(bytes))),
        receive: Box::new(move || incoming.try_recv().ok()),
    })
}
