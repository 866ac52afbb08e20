//! The handshake that admits a link. Nothing about the room crosses one until its other end has shown
//! the same version, room, edition and secret.
//!
//! The secret is proved with SPAKE2, bound to both IDs: a stranger gets one guess for each
//! connection, and nothing that it could test more guesses against.

use rand::RngExt;
use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::SeedableRng;
use serde_bytes::{ByteArray, ByteBuf};
use sha2::{Digest, Sha256};
use spake2::{Ed25519Group, Password, Spake2};

use super::edition::Edition;
use crate::proto::context::Context;
use crate::proto::wire::{Hello, Packet, VERSION};
use crate::{Config, Notice, PlayerId, Secret};

pub(super) struct Admission {
    edition: Edition,
    /// The hash of the edition that the game has, which a guest's is not until it has caught up.
    held: [u8; 8],
    secret: Option<Secret>,
}

/// Our half of the key exchange, in a private room.
pub(super) type Pake = Option<Box<Spake2<Ed25519Group>>>;

pub(super) enum Verdict {
    Admit,
    /// Admit it if it sends its proof, and send it ours.
    Expect {
        theirs: [u8; 32],
        ours: [u8; 32],
    },
    Refuse(Option<Notice>),
}

impl Admission {
    pub fn new(config: &Config) -> Self {
        Self { edition: config.edition, held: config.edition.hash, secret: config.secret.clone() }
    }

    pub fn lacks_edition(&self) -> bool {
        self.held != self.edition.hash
    }

    pub fn hold(&mut self, hash: [u8; 8]) -> bool {
        let is_the_rooms = hash == self.edition.hash;
        self.held = if is_the_rooms { hash } else { self.held };
        is_the_rooms
    }

    /// For a peer that has proved the secret. Says whether our edition has changed, or `None` if we
    /// have settled on another since its hello.
    pub fn meet(&mut self, theirs: Edition) -> Option<bool> {
        let ours = self.edition.meet(theirs)?;
        Some(std::mem::replace(&mut self.edition, ours).hash != ours.hash)
    }

    pub fn secret(&self) -> Option<&Secret> {
        self.secret.as_ref()
    }

    pub fn set_secret(&mut self, secret: Secret) {
        self.secret = Some(secret);
    }

    /// Sends our hello.
    pub fn greet(&self, cx: &mut Context, other: PlayerId) -> Pake {
        let (pake, message) = self.start_pake(cx, other).unzip();
        let hello = Hello {
            version: VERSION,
            room: ByteArray::new(cx.room),
            edition: ByteBuf::from(self.edition.hash),
            offers: self.edition.offers,
            takes: self.edition.takes,
            lan_only: cx.is_lan_only,
            pake: message.map(ByteBuf::from),
        };
        cx.send_on_link(other, &Packet::Hello(hello));
        pake.map(Box::new)
    }

    fn start_pake(
        &self,
        cx: &mut Context,
        other: PlayerId,
    ) -> Option<(Spake2<Ed25519Group>, Vec<u8>)> {
        let password = Password::new(self.secret.as_ref()?.expose());
        let name = |id: PlayerId| spake2::Identity::new(&[&id.to_bytes()[..], &cx.room].concat());
        let (a, b) = (name(cx.me.min(other)), name(cx.me.max(other)));
        let rng = ChaCha20Rng::from_seed(cx.rng.random());
        Some(if cx.me < other {
            Spake2::start_a_with_rng(&password, &a, &b, rng)
        } else {
            Spake2::start_b_with_rng(&password, &a, &b, rng)
        })
    }

    pub fn judge(&self, cx: &Context, from: PlayerId, pake: Pake, hello: &Hello) -> Verdict {
        if *hello.room != cx.room {
            return Verdict::Refuse(Some(Notice::OtherRoom));
        }
        if let Some(notice) = Notice::of_version(hello.version) {
            return Verdict::Refuse(Some(notice));
        }
        if Edition::of(hello).and_then(|theirs| self.edition.meet(theirs)).is_none() {
            return Verdict::Refuse(Some(Notice::OtherEdition));
        }
        let key = match (pake, &hello.pake) {
            (None, None) => return Verdict::Admit,
            (Some(pake), Some(message)) => pake.finish(message).ok(),
            _ => None,
        };
        let Some(key) = key else {
            return Verdict::Refuse(Some(Notice::OtherSecret));
        };
        Verdict::Expect { theirs: proof(&key, from), ours: proof(&key, cx.me) }
    }
}

fn proof(key: &[u8], prover: PlayerId) -> [u8; 32] {
    let hash = Sha256::new().chain_update(b"hobnob proof").chain_update(key);
    hash.chain_update(prover.to_bytes()).finalize().into()
}
