//! What players say in their events. It is signed by its sender, and encrypted under the room's name, so
//! that a relay's logs hold no addresses. The secret has no part in it, so it can't be used to test guesses.

use chacha20poly1305::aead::Aead;
use chacha20poly1305::{ChaCha20Poly1305, KeyInit};
use data_encoding::BASE64;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use sha2::{Digest, Sha256};

use crate::proto::Address;
use crate::{DropReason, Identity, PlayerId, cbor};

const SIGNATURE_BYTES: usize = 64;

/// It is random, so it also tells a message from its copies.
pub(super) type Nonce = [u8; 12];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Body {
    /// To everyone. `turn` counts the calls before it, and decides which member answers.
    Call { turn: u8, is_alone: bool, addresses: Vec<Address> },
    /// The answer to a call.
    Here(PlayerId, Vec<Address>),
    /// An offer of a WebRTC connection, or its answer.
    Signal(PlayerId, ByteBuf),
}

/// A message whose signature has yet to be checked, which is the costly part.
pub(super) struct Unverified {
    pub nonce: Nonce,
    pub from: PlayerId,
    pub body: Body,
    statement: Vec<u8>,
    signature: [u8; SIGNATURE_BYTES],
}

impl Unverified {
    pub fn is_genuine(&self) -> bool {
        self.from.has_signed(&self.statement, &self.signature)
    }
}

pub(super) struct Cipher {
    room: [u8; 16],
    key: ChaCha20Poly1305,
}

impl Cipher {
    pub fn new(room: [u8; 16]) -> Self {
        let key = Sha256::new_with_prefix(b"hobnob nostr key\0").chain_update(room).finalize();
        Self { room, key: ChaCha20Poly1305::new(&key) }
    }

    pub fn topic(&self) -> [u8; 32] {
        Sha256::new_with_prefix(b"hobnob nostr topic\0").chain_update(self.room).finalize().into()
    }

    pub fn seal(&self, sender: &Identity, body: &Body) -> String {
        let (nonce, mut bytes) = (rand::random::<Nonce>(), Vec::new());
        cbor::append(&mut bytes, &(sender.id(), body));
        let plain = [sender.sign(&self.statement(&nonce, &bytes)), bytes].concat();
        let sealed = self
            .key
            .encrypt(&nonce.into(), &plain[..])
            .expect("it is far below the cipher's limit");
        BASE64.encode(&[&nonce[..], &sealed].concat())
    }

    pub fn open(&self, content: &str) -> Result<Unverified, DropReason> {
        let read = || {
            let bytes = BASE64.decode(content.as_bytes()).ok()?;
            let (&nonce, sealed) = bytes.split_first_chunk()?;
            let plain = self.key.decrypt(&Nonce::into(nonce), sealed).ok()?;
            let (&signature, bytes) = plain.split_first_chunk()?;
            let (from, body) = cbor::decode(bytes)?;
            Some(Unverified {
                nonce,
                from,
                body,
                statement: self.statement(&nonce, bytes),
                signature,
            })
        };
        read().ok_or(DropReason::Malformed)
    }

    fn statement(&self, nonce: &Nonce, message: &[u8]) -> Vec<u8> {
        [b"hobnob nostr\0", &self.room[..], nonce, message].concat()
    }
}
