//! The memory of a player or a node under one kind of abuse, kept up by ever new identities.

use std::cell::Cell;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use futures::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::process::Process;
use super::{abuse, kernel};
use crate::Fallible;

const SAMPLES: u32 = 3;
/// Of those attacks that use one connection.
const ABUSERS_AT_ONCE: usize = 16;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Attack {
    OversizedFrames,
    Subscriptions,
    Garbage,
    NeverReading,
    ClaimsAndChat,
    Connections,
    FreshIdentities,
    NodeConnections,
    NodeRequests,
}

impl Attack {
    pub const ALL: [Self; 9] = [
        Self::OversizedFrames,
        Self::Subscriptions,
        Self::Garbage,
        Self::NeverReading,
        Self::ClaimsAndChat,
        Self::Connections,
        Self::FreshIdentities,
        Self::NodeConnections,
        Self::NodeRequests,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::OversizedFrames => "oversized frames",
            Self::Subscriptions => "subscriptions",
            Self::Garbage => "garbage",
            Self::NeverReading => "never reading",
            Self::ClaimsAndChat => "claims and chat",
            Self::Connections | Self::NodeConnections => "64 connections under one key",
            Self::FreshIdentities => "200 fresh identities",
            Self::NodeRequests => "malformed requests",
        }
    }

    pub fn is_on_a_node(self) -> bool {
        matches!(self, Self::NodeConnections | Self::NodeRequests)
    }

    fn at_once(self) -> usize {
        match self {
            Self::Connections | Self::NodeConnections | Self::FreshIdentities => 1,
            _ => ABUSERS_AT_ONCE,
        }
    }

    async fn round(self, address: &str) -> Option<()> {
        match self {
            Self::OversizedFrames => abuse::oversized_frame(address).await,
            Self::Subscriptions => abuse::subscriptions(address).await,
            Self::Garbage => abuse::garbage(address).await,
            Self::NeverReading => abuse::never_reading(address).await,
            Self::ClaimsAndChat => abuse::claims_and_chat(address).await,
            Self::Connections | Self::NodeConnections => abuse::connections(address).await,
            Self::FreshIdentities => abuse::fresh_identities(address).await,
            Self::NodeRequests => abuse::malformed_requests(address).await,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Siege {
    pub attack: Attack,
    pub seconds: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Endured {
    /// Attacks that got in, and ran until they were hung up on.
    pub rounds: usize,
    /// At the end of each third of the time.
    pub megabytes: Vec<f64>,
    /// Of a twin that was left alone.
    pub quiet_megabytes: f64,
    /// How often an honest player in the room dropped another.
    pub players_lost: usize,
}

/// A player or a node, and two honest players who have met through it.
struct Target {
    process: Process,
    address: String,
    _events: Receiver<Value>,
    friends: Vec<(Process, Receiver<Value>)>,
}

impl Target {
    fn start(is_node: bool) -> Fallible<Self> {
        let home = tempfile::tempdir()?;
        let key = home.path().join("key");
        let flags = ["--events", "--identity", key.to_str().ok_or("an odd temporary folder")?];
        let (mut process, way_in) = match is_node {
            true => (Process::start("rendezvous", &flags)?, "--rendezvous"),
            false => (Process::bot("dance", &flags)?, "--peer"),
        };
        let (address, _events) = process.ready()?;
        let mut friends = Vec::new();
        for _ in 0..2 {
            let mut friend = Process::bot("dance", &["--events", way_in, &address])?;
            let (_, events) = friend.ready()?;
            friends.push((friend, events));
        }
        Ok(Self { process, address, _events, friends })
    }

    fn players_lost(&self) -> usize {
        let events = self.friends.iter().flat_map(|(_, events)| events.try_iter());
        let (mut pests, mut lost) = (Vec::new(), 0);
        for event in events {
            pests.extend((event["name"] == abuse::NAME).then(|| event["id"].clone()));
            lost += usize::from(event["event"] == "left" && !pests.contains(&event["id"]));
        }
        lost
    }
}

impl Siege {
    pub fn run(&self) -> Fallible<Endured> {
        let is_node = self.attack.is_on_a_node();
        let (target, twin) = (Target::start(is_node)?, Target::start(is_node)?);
        let rounds = Cell::new(0);
        let abuser = async |_| loop {
            let got_in = self.attack.round(&target.address).await.is_some();
            rounds.set(rounds.get() + usize::from(got_in));
            tokio::task::yield_now().await;
        };
        let sample = async {
            let mut megabytes = Vec::new();
            for _ in 0..SAMPLES {
                tokio::time::sleep(Duration::from_secs(self.seconds) / SAMPLES).await;
                megabytes.push(kernel::resident_megabytes(target.process.id())?);
            }
            Fallible::Ok(megabytes)
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let megabytes = runtime.block_on(async {
            tokio::select! {
                megabytes = sample => megabytes,
                _ = join_all((0..self.attack.at_once()).map(abuser)) => Err("the abuse stopped".into()),
            }
        })?;
        Ok(Endured {
            rounds: rounds.get(),
            megabytes,
            quiet_megabytes: kernel::resident_megabytes(twin.process.id())?,
            players_lost: target.players_lost(),
        })
    }
}
