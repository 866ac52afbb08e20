//! Gets the room's world for a guest: from the cache, or else from whoever has it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::Poll;

use hobnob_net::{BlobId, Fetch, Room, TICKS_PER_SECOND, tr};

use crate::cache::Cache;
use crate::world::{BUNDLE_BYTES, World};

/// The value by which each player who has the world names it.
const WORLD: &str = "/world";
/// How long a guest waits to meet someone before it walks the town, so that the town seldom flashes by.
const MEETING_TICKS: u32 = TICKS_PER_SECOND;
/// After this long with no new byte the player is told, and any other bundle that is named is tried.
const STALL_TICKS: u32 = 10 * TICKS_PER_SECOND;
/// Bundles that may turn out not to be the room's world before we give up.
const MAX_REFUSED: usize = 16;

/// Why a guest does not play yet.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Wait {
    Meeting,
    /// So many bytes have come, of so many. Both are 0 until someone has named the world.
    Fetching {
        done: usize,
        total: usize,
    },
    /// Worded for the player. It goes on if someone comes who can mend that.
    Stuck(String),
}

/// Lets guests fetch the world from us, if it has a bundle.
pub(super) fn offer<S>(room: &mut Room<S>, world: &World) {
    let Some(bundle) = world.bundle() else { return };
    let id = room.blobs().offer(bundle.bytes.clone());
    if let Err(refused) = id.and_then(|id| room.set_value(WORLD, &id)) {
        tracing::warn!("can't offer the map to guests: {refused}");
    }
}

pub(super) struct Download {
    cache: Cache,
    pub wait: Option<Wait>,
    patience: u32,
    transfer: Option<Transfer>,
    /// Ticks since the last new byte.
    idle: u32,
    refused: Vec<(BlobId, String)>,
}

#[derive(Clone, Copy)]
struct Transfer {
    id: BlobId,
    is_looked_up: bool,
    done: usize,
}

impl Download {
    pub fn new(cache: Cache) -> Self {
        Self {
            cache,
            wait: Some(Wait::Meeting),
            patience: MEETING_TICKS,
            transfer: None,
            idle: 0,
            refused: Vec::new(),
        }
    }

    /// Gives the room's world at the tick when it has come, if that is another than ours.
    pub fn tick<S>(&mut self, room: &mut Room<S>) -> Option<Arc<World>> {
        if self.patience > 0 {
            self.patience = if room.roster().len() > 1 { 0 } else { self.patience - 1 };
        }
        if !room.lacks_edition() {
            self.wait = (self.patience > 0).then_some(Wait::Meeting);
            return None;
        }
        self.idle = self.idle.saturating_add(1);
        self.choose(room);
        match self.advance(room).zip(self.transfer) {
            Some((Ok(world), Transfer { id, .. })) => {
                self.cache.keep(id, &world);
                (self.wait, self.patience) = (None, 0);
                return Some(world);
            }
            Some((Err(why), Transfer { id, .. })) => {
                room.blobs().forget(id);
                self.refused.push((id, why));
                self.transfer = None;
            }
            None => {}
        }
        self.wait = Some(match (self.transfer, self.refused.last()) {
            (None, Some((_, why))) => Wait::Stuck(tr!("the room's map can't be played: {why}", why)),
            _ if self.idle > STALL_TICKS => Wait::Stuck(
                tr!("nobody who has the room's map is sending it; it goes on when one of them shares it or is back")
                    .into(),
            ),
            (Some(Transfer { id, done, .. }), _) => Wait::Fetching { done, total: id.size() },
            (None, _) => Wait::Fetching { done: 0, total: 0 },
        });
        None
    }

    /// Takes the bundle that most players name. It is left for the next only once it has stalled.
    fn choose<S>(&mut self, room: &Room<S>) {
        let current = self.transfer.map(|transfer| transfer.id);
        if current.is_some() && self.idle <= STALL_TICKS || self.refused.len() == MAX_REFUSED {
            return;
        }
        let mut named = BTreeMap::<BlobId, usize>::new();
        for (_, id) in room.values::<BlobId>(WORLD) {
            if Some(id) != current
                && id.size() <= BUNDLE_BYTES
                && self.refused.iter().all(|it| it.0 != id)
            {
                *named.entry(id).or_default() += 1;
            }
        }
        let next = match current {
            None => named.iter().max_by_key(|(_, count)| **count),
            Some(stalled) => named.range(stalled..).chain(&named).next(),
        };
        if let Some((&id, _)) = next {
            if let Some(stalled) = current {
                room.blobs().forget(stalled);
            }
            (self.transfer, self.idle) = (Some(Transfer { id, is_looked_up: false, done: 0 }), 0);
        }
    }

    /// `None` while it is on its way.
    fn advance<S>(&mut self, room: &mut Room<S>) -> Option<Result<Arc<World>, String>> {
        let Transfer { id, is_looked_up, done } = self.transfer.as_mut()?;
        if let Some(world) = self.cache.loaded(*id) {
            return Some(checked(room, world));
        }
        if !*is_looked_up && self.idle < TICKS_PER_SECOND {
            let Poll::Ready(stored) = self.cache.read(*id) else { return None };
            let offered = stored.and_then(|bytes| room.blobs().offer(bytes).ok());
            if let Some(damaged) = offered.filter(|own| own != id) {
                room.blobs().forget(damaged);
            }
            *is_looked_up = true;
        }
        match room.blobs().fetch(*id) {
            Ok(Fetch::Ready(bytes)) => {
                (*done, self.idle) = (bytes.len(), 0);
                if let Poll::Ready(world) = self.cache.unpack(*id, bytes) {
                    return Some(world.and_then(|world| checked(room, world)));
                }
            }
            Ok(Fetch::Pending(progress)) if progress.done > *done => {
                (*done, self.idle) = (progress.done, 0)
            }
            Ok(_) => {}
            Err(refused) => return Some(Err(refused.to_string())),
        }
        None
    }
}

fn checked<S>(room: &mut Room<S>, world: Arc<World>) -> Result<Arc<World>, String> {
    let is_the_rooms = room.hold_edition(world.fingerprint().to_be_bytes());
    is_the_rooms
        .then_some(world)
        .ok_or(tr!("what was sent is another map, or this version reads it otherwise").into())
}
