//! Files and other large things, which any player who has them passes on.

use std::sync::Arc;

use sha2::{Digest as _, Sha256};

use crate::driver::Driver;
use crate::{BlobId, Fetch, Refused, Room};

/// The blobs that we hold and fetch, from [`Room::blobs`]. A transfer takes what the line has to spare, so
/// chat and positions don't wait behind it.
///
/// ```
/// # let room = hobnob_net::sim::Sim::new(1).join::<()>(hobnob_net::Config::new("my-game"));
/// let id = room.blobs().offer(vec![7; 100_000])?;
/// // Share `id` as any other value. Whoever has it asks at each tick:
/// if let hobnob_net::Fetch::Ready(bytes) = room.blobs().fetch(id)? {
///     assert_eq!(bytes.len(), 100_000);
/// }
/// # Ok::<(), hobnob_net::Refused>(())
/// ```
pub struct Blobs<'a>(&'a dyn Driver);

impl<S> Room<S> {
    /// The blobs that we hold and fetch.
    pub fn blobs(&self) -> Blobs<'_> {
        Blobs(&*self.driver)
    }
}

impl BlobId {
    /// The ID that these bytes have when they are [offered](Blobs::offer).
    pub fn of(bytes: &[u8]) -> Self {
        Self::new(bytes.len(), Sha256::digest(bytes).into())
    }
}

impl Blobs<'_> {
    /// Holds these bytes for any player who asks for them by the ID. Nothing is sent until one does.
    ///
    /// # Errors
    /// If they are over 32 MiB, or at 256 blobs or 128 MiB of them.
    pub fn offer(&self, bytes: impl Into<Arc<[u8]>>) -> Result<BlobId, Refused> {
        let bytes = bytes.into();
        let id = BlobId::of(&bytes);
        self.0.share(|shared, _| shared.blobs.offer(id, bytes)).map(|()| id)
    }

    /// The blob, or how far it has come. The first call starts to fetch it from whoever has it. If that player
    /// leaves, another goes on from there. Once it is whole, we offer it too.
    ///
    /// # Errors
    /// As for [`Self::offer`].
    pub fn fetch(&self, id: BlobId) -> Result<Fetch, Refused> {
        self.0.share(|shared, scope| shared.blobs.fetch(scope, id))
    }

    /// Stops holding or fetching a blob.
    pub fn forget(&self, id: BlobId) {
        self.0.share(|shared, _| shared.blobs.forget(id));
    }
}
