//! Keeps the worlds that other players have sent, so that each is fetched once. Where nothing can be stored, the game
//! works and only fetches again.

#[cfg_attr(target_family = "wasm", path = "page.rs")]
mod disk;
mod unpacking;

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::task::{Poll, ready};

use hobnob_net::BlobId;
use sha2::{Digest, Sha256};

use self::disk::Store;
use self::unpacking::{Unpacked, Unpacking};
use crate::world::World;

/// Beyond either, the worlds that were used longest ago are dropped.
const MAX_WORLDS: usize = 16;
const MAX_BYTES: u64 = 128 << 20;

/// Clones share the world that is in play, so that a process's bots need no copies of their own.
#[derive(Clone, Default)]
pub struct Cache {
    store: Store,
    in_play: Arc<Mutex<Option<InPlay>>>,
    /// One at a time, so that a process's bots share one budget of memory.
    unpacking: Arc<Mutex<Option<Unpacking>>>,
}

type InPlay = (BlobId, Weak<World>);

/// A name for a file that owes nothing to the text that it is made from.
pub fn file_name(of: &[u8]) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(of)[..16])
}

fn key(id: BlobId) -> String {
    file_name(serde_json::json!(id).to_string().as_bytes())
}

impl Cache {
    #[cfg(test)]
    pub fn in_folder(folder: &std::path::Path) -> Self {
        Self { store: Store(Some(folder.into())), ..Self::default() }
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn folder(&self) -> Option<&std::path::Path> {
        self.store.0.as_deref()
    }

    pub fn loaded(&self, id: BlobId) -> Option<Arc<World>> {
        let in_play = self.in_play.lock().unwrap_or_else(PoisonError::into_inner);
        in_play.as_ref().filter(|(own, _)| *own == id)?.1.upgrade()
    }

    /// What is stored under this ID, which may have been damaged since. Ask until it is ready.
    pub fn read(&self, id: BlobId) -> Poll<Option<Vec<u8>>> {
        self.store.read(&key(id))
    }

    /// Ask until it is ready.
    pub fn unpack(&self, id: BlobId, bytes: Arc<[u8]>) -> Poll<Unpacked> {
        let mut slot = self.unpacking.lock().unwrap_or_else(PoisonError::into_inner);
        let world = ready!(slot.get_or_insert_with(|| Unpacking::begin(id, bytes)).poll());
        if slot.take().is_some_and(|done| done.id == id) {
            Poll::Ready(world)
        } else {
            Poll::Pending
        }
    }

    pub fn keep(&self, id: BlobId, world: &Arc<World>) {
        *self.in_play.lock().unwrap_or_else(PoisonError::into_inner) =
            Some((id, Arc::downgrade(world)));
        if let Some(bundle) = world.bundle() {
            self.store.write(&key(id), &bundle.bytes);
        }
    }
}
