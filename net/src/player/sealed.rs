//! Bytes that a player who forwards them can't read. They are encrypted under a key that the two ends work
//! out from their own.

use chacha20poly1305::aead::Aead;
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use serde::{Deserialize, Serialize};
use serde_bytes::{ByteArray, ByteBuf};
use sha2::{Digest, Sha256};

use crate::{Identity, PlayerId};

/// The nonce, and the ciphertext.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sealed(ByteArray<24>, ByteBuf);

/// Who seals for whom, and why. Each has a key of its own, so that nothing can be sent back as its recipient's.
#[derive(Clone, Copy)]
pub(crate) struct Seal {
    pub purpose: &'static str,
    pub from: PlayerId,
    pub to: PlayerId,
}

impl Seal {
    /// `me` is either end. `None` if the other's ID is no sound key.
    fn cipher(self, me: &Identity) -> Option<XChaCha20Poly1305> {
        let other = if self.from == me.id() { self.to } else { self.from };
        let hash = Sha256::new_with_prefix(self.purpose).chain_update(me.agree_with(other)?);
        let hash = hash.chain_update(self.from.to_bytes()).chain_update(self.to.to_bytes());
        Some(XChaCha20Poly1305::new(&hash.finalize()))
    }

    pub fn close(self, me: &Identity, nonce: [u8; 24], plain: &[u8]) -> Option<Sealed> {
        let ciphertext = self.cipher(me)?.encrypt(&nonce.into(), plain).ok()?;
        Some(Sealed(ByteArray::new(nonce), ciphertext.into()))
    }

    pub fn open(self, me: &Identity, Sealed(nonce, ciphertext): &Sealed) -> Option<Vec<u8>> {
        self.cipher(me)?.decrypt(&(**nonce).into(), &ciphertext[..]).ok()
    }
}
