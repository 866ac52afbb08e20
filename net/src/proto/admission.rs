//! Links, and who is let in on them. Nothing about the room crosses a link until its other end has
//! shown the same version, room, edition and secret.
//!
//! The secret is proved with SPAKE2, bound to both IDs: a stranger gets one guess for each
//! connection, and nothing that it could test more guesses against.

use std::collections::BTreeMap;
use std::time::Duration;

use rand::RngExt;
use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::SeedableRng;
use serde_bytes::{ByteArray, ByteBuf};
use sha2::{Digest, Sha256};
use spake2::{Ed25519Group, Password, Spake2};

use super::instant::{Budget, Cooldown};
use super::limits::{MAX_MEMBERS, MAX_REMEMBERED, STRIKES};
use super::recorder::SMALL_ROOM;
use super::repair::Pinger;
use super::wire::{Capabilities, Hello, Life, Packet};
use super::{Instant, Output, Peer, VERSION};
use crate::{Config, Departure, Event, Notice, PlayerId, Route, Secret};

/// A link that is this quiet is dead, whatever its transport thinks, and is dialled afresh.
const LINK_SILENCE: Duration = Duration::from_secs(3);
/// Handshakes cost far more than play. If an overload had a crowd redial, it would never end.
const LINK_SILENCE_IN_A_CROWD: Duration = Duration::from_secs(9);
/// A link whose other end has not become a player by now only takes up room.
const INTRODUCTION: Duration = Duration::from_secs(10);
/// A peer that talks this long after the link opened, with no hello, sent that on an earlier link.
const LOST_HELLO: Duration = Duration::from_secs(1);
/// Time for our own greeting to arrive, so that a refused peer can tell its player why.
const PARTING: Duration = Duration::from_millis(500);
/// How long a peer of another room, edition or secret is not dialled.
const REFUSAL: Duration = Duration::from_secs(30);
const BAN: Duration = Duration::from_secs(60);

pub(super) struct Door {
    pub room: [u8; 16],
    edition: [u8; 8],
    secret: Option<Secret>,
    /// Until when. They are neither dialled nor answered.
    banned: BTreeMap<PlayerId, Instant>,
    /// Until when. They are not dialled, but may come back with the right secret.
    refused: BTreeMap<PlayerId, Instant>,
    told: Vec<Notice>,
}

pub(super) struct Link {
    stage: Stage,
    capabilities: Capabilities,
    pub route: Route,
    pub opened: Instant,
    pub heard: Instant,
    /// Until then it gets every buffer, even of standing still.
    pub greeted_until: Instant,
    /// The life that speaks on this link, once its record has come.
    pub life: Option<Life>,
    pub pinger: Pinger,
    pub asking: Cooldown,
    pub work: Budget,
    pub handed_on: Budget,
    pub errands: Budget,
    pub letters: Budget,
    pub rumours: Budget,
    pub repairs: Budget,
    strikes: Budget,
}

enum Stage {
    Greeted(Option<Box<Spake2<Ed25519Group>>>),
    AwaitingProof([u8; 32]),
    Admitted,
    Refused(Instant),
}

impl Link {
    pub fn is_admitted(&self) -> bool {
        matches!(self.stage, Stage::Admitted)
    }

    pub fn keeps_history(&self) -> bool {
        self.capabilities.contains(Capabilities::HISTORY)
    }

    pub fn may_be_pinged(&self, now: Instant) -> bool {
        self.life.is_some() && !self.pinger.is_waiting(now)
    }
}

impl Door {
    pub fn new(config: &Config) -> Self {
        Self {
            room: config.room_tag(),
            edition: config.edition,
            secret: config.secret.clone(),
            banned: BTreeMap::new(),
            refused: BTreeMap::new(),
            told: Vec::new(),
        }
    }

    pub fn is_banned(&self, id: PlayerId) -> bool {
        self.banned.contains_key(&id)
    }

    pub fn shuns(&self, id: PlayerId) -> bool {
        self.is_banned(id) || self.refused.contains_key(&id)
    }

    pub fn shunned_count(&self) -> usize {
        self.banned.len() + self.refused.len()
    }

    pub fn forget(&mut self, now: Instant) {
        self.banned.retain(|_, until| *until > now);
        self.refused.retain(|_, until| *until > now);
    }
}

/// Adds to a table of the past, making room if it is full. IDs are random, so any entry will do.
pub(super) fn remember<T>(table: &mut BTreeMap<PlayerId, T>, id: PlayerId, value: T) {
    if table.len() >= MAX_REMEMBERED {
        table.pop_last();
    }
    table.insert(id, value);
}

fn proof(key: &[u8], prover: PlayerId) -> [u8; 32] {
    let hash = Sha256::new().chain_update(b"hobnob proof").chain_update(key);
    hash.chain_update(prover.to_bytes()).finalize().into()
}

impl Peer {
    /// Tells the game, once for each kind of notice.
    pub fn notify(&mut self, notice: Notice) {
        let kind = std::mem::discriminant(&notice);
        if !self.door.told.iter().any(|told| std::mem::discriminant(told) == kind) {
            self.door.told.push(notice);
            self.out.emit(Event::Notice(notice));
        }
    }

    pub(super) fn link_up(&mut self, now: Instant, id: PlayerId, route: Route) {
        if id == self.id || self.door.is_banned(id) || self.links.len() >= MAX_MEMBERS {
            self.out.stats.dropped += 1;
            return self.out.push(Output::Hangup(id));
        }
        let (pake, message) = self.start_pake(id).unzip();
        let hello = Hello {
            version: VERSION,
            room: ByteArray::new(self.door.room),
            edition: ByteBuf::from(self.door.edition),
            pake: message.map(ByteBuf::from),
            capabilities: Some(Capabilities::OURS),
        };
        self.out.send(id, &Packet::Hello(hello));
        let link = Link {
            stage: Stage::Greeted(pake.map(Box::new)),
            capabilities: Capabilities::default(),
            route,
            opened: now,
            heard: now,
            greeted_until: Instant::START,
            life: None,
            pinger: Pinger::default(),
            asking: Cooldown::default(),
            work: Budget::default(),
            handed_on: Budget::default(),
            errands: Budget::default(),
            letters: Budget::default(),
            rumours: Budget::default(),
            repairs: Budget::default(),
            strikes: Budget::default(),
        };
        self.links.insert(id, link);
    }

    fn start_pake(&mut self, other: PlayerId) -> Option<(Spake2<Ed25519Group>, Vec<u8>)> {
        let password = Password::new(self.door.secret.as_ref()?.expose());
        let name =
            |id: PlayerId| spake2::Identity::new(&[&id.to_bytes()[..], &self.door.room].concat());
        let (a, b) = (name(self.id.min(other)), name(self.id.max(other)));
        let rng = ChaCha20Rng::from_seed(self.rng.random());
        Some(if self.id < other {
            Spake2::start_a_with_rng(&password, &a, &b, rng)
        } else {
            Spake2::start_b_with_rng(&password, &a, &b, rng)
        })
    }

    pub(super) fn on_hello(&mut self, now: Instant, from: PlayerId, hello: &Hello) {
        let Some(link) = self.links.get_mut(&from) else {
            return;
        };
        let pake = match &mut link.stage {
            Stage::Greeted(pake) => pake.take(),
            Stage::Refused(_) => return,
            // It has restarted, or has lost a connection that we still hold. Start afresh.
            Stage::AwaitingProof(_) | Stage::Admitted => return self.hang_up(now, from),
        };
        link.capabilities = hello.capabilities.unwrap_or_default();
        if *hello.room != self.door.room {
            let notice = self.dialler.is_wanted_by_user(from).then_some(Notice::OtherRoom);
            return self.refuse(now, from, notice);
        }
        if hello.version != VERSION {
            let notice = (hello.version > VERSION).then_some(Notice::NewerVersion(hello.version));
            return self.refuse(now, from, notice);
        }
        if *hello.edition != self.door.edition {
            return self.refuse(now, from, Some(Notice::OtherEdition));
        }
        let key = match (pake, &hello.pake) {
            (None, None) => return self.admit(now, from),
            (Some(pake), Some(message)) => pake.finish(message).ok(),
            _ => None,
        };
        let Some(key) = key else {
            return self.refuse(now, from, Some(Notice::OtherSecret));
        };
        link.stage = Stage::AwaitingProof(proof(&key, from));
        self.out.send(from, &Packet::Proof(ByteArray::new(proof(&key, self.id))));
    }

    pub(super) fn on_proof(&mut self, now: Instant, from: PlayerId, proof: [u8; 32]) {
        // The key is good for this one comparison, so its timing gives nothing away.
        match self.links.get(&from).map(|link| &link.stage) {
            Some(Stage::AwaitingProof(expected)) if *expected == proof => self.admit(now, from),
            Some(Stage::AwaitingProof(_)) => self.refuse(now, from, Some(Notice::OtherSecret)),
            _ => self.out.stats.dropped += 1,
        }
    }

    fn admit(&mut self, now: Instant, id: PlayerId) {
        self.set_stage(id, Stage::Admitted);
        self.door.refused.remove(&id);
        self.out.push(Output::Admit(id));
        self.ping(now, id, true);
    }

    fn refuse(&mut self, now: Instant, id: PlayerId, notice: Option<Notice>) {
        self.set_stage(id, Stage::Refused(now + PARTING));
        remember(&mut self.door.refused, id, now + REFUSAL);
        if let Some(notice) = notice {
            self.notify(notice);
        }
    }

    fn set_stage(&mut self, id: PlayerId, stage: Stage) {
        if let Some(link) = self.links.get_mut(&id) {
            link.stage = stage;
        }
    }

    /// Counts a packet that no honest peer sends, and shuts out a link that sends many.
    pub(super) fn strike(&mut self, now: Instant, id: PlayerId) {
        self.out.stats.dropped += 1;
        if self.links.get_mut(&id).is_some_and(|link| !link.strikes.spend(now, STRIKES, 1)) {
            self.ban(now, id);
        }
    }

    pub(super) fn ban(&mut self, now: Instant, id: PlayerId) {
        tracing::info!(%id, "shutting out a peer that misbehaves");
        self.out.stats.banned += 1;
        remember(&mut self.door.banned, id, now + BAN);
        self.drop_member(now, id, Departure::Misbehaved);
        self.hang_up(now, id);
    }

    pub(super) fn hang_up(&mut self, now: Instant, id: PlayerId) {
        if self.links.contains_key(&id) {
            self.out.push(Output::Hangup(id));
            self.link_down(now, id);
        }
    }

    pub(super) fn link_down(&mut self, now: Instant, id: PlayerId) {
        if self.links.remove(&id).is_some() {
            if !self.roster.members.contains_key(&id) {
                self.clock.forget(id);
            }
            self.redial(now, id);
        }
    }

    pub(super) fn reroute(&mut self, id: PlayerId, route: Route) {
        if let Some(link) = self.links.get_mut(&id) {
            link.route = route;
        }
    }

    pub(super) fn tend_links(&mut self, now: Instant) {
        let is_crowd = self.links.len() > SMALL_ROOM;
        let is_over = |link: &Link| match link.stage {
            Stage::Refused(until) => now >= until,
            Stage::Greeted(_) if link.heard - link.opened >= LOST_HELLO => true,
            _ if link.life.is_none() && now - link.opened >= INTRODUCTION => true,
            _ if link.life.is_some() && is_crowd => now - link.heard >= LINK_SILENCE_IN_A_CROWD,
            _ => now - link.heard >= LINK_SILENCE,
        };
        let over: Vec<_> =
            self.links.iter().filter(|(_, link)| is_over(link)).map(|(id, _)| *id).collect();
        for id in over {
            self.hang_up(now, id);
        }
    }
}
