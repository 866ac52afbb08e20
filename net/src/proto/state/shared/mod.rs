//! Objects, maps, blobs and logs. A peer holds only those that its game has opened.

mod blobs;
mod logs;
mod maps;
mod objects;
mod scope;
mod window;

use self::blobs::Blobs;
pub(crate) use self::logs::{Log, Logs};
use self::maps::Maps;
pub(crate) use self::maps::{Map, save};
use self::objects::Objects;
pub(crate) use self::objects::{Mix, Set};
pub(crate) use self::scope::Scope;
use crate::proto::wire::Packet;
use crate::{Departure, DropReason, PlayerId};

#[derive(Default)]
pub(crate) struct Shared {
    pub objects: Objects,
    pub maps: Maps,
    pub blobs: Blobs,
    pub logs: Logs,
}

fn is_ours(packet: &Packet) -> bool {
    use Packet::{BlobChunk, BlobQuery, Despawned, Disowned, LogSlots, LogStatus, MapDigest};
    use Packet::{MapPage, MapQuery, ObjectDigest, ObjectQuery, ObjectRequest, Samples};
    matches!(
        packet,
        Samples(_)
            | Packet::Objects(_)
            | ObjectDigest(_)
            | ObjectQuery(_)
            | ObjectRequest(_)
            | Disowned(_)
            | Despawned(_)
            | MapDigest(_)
            | MapQuery(_)
            | MapPage(_)
            | BlobQuery(_)
            | BlobChunk(_)
            | LogStatus(_)
            | LogSlots(_)
    )
}

impl Shared {
    /// Takes any packet that nothing else has a use for.
    pub(in crate::proto) fn receive(
        &mut self,
        scope: &mut Scope<'_>,
        from: PlayerId,
        packet: Packet,
    ) {
        let Self { objects, maps, blobs, logs } = self;
        match packet {
            // It may have shown us first. Digests are exchanged again when we show it.
            _ if is_ours(&packet) && !scope.roster.is_shown(from) => {}
            Packet::Samples(records) => objects.on_records(scope, from, records, false),
            Packet::Objects(records) => objects.on_records(scope, from, records, true),
            Packet::ObjectDigest(digest) => objects.on_digest(scope, from, &digest),
            Packet::ObjectQuery(list) => objects.on_query(scope, from, &list),
            Packet::Disowned(list) => objects.on_disowned(scope.cx.now, from, &list),
            Packet::ObjectRequest(list) => objects.on_request(scope, from, &list),
            Packet::Despawned(gone) => objects.on_despawned(scope, from, &gone),
            Packet::MapDigest(digest) => maps.on_digest(scope, from, &digest),
            Packet::MapQuery(query) => maps.on_query(scope, from, query),
            Packet::MapPage(page) => maps.on_page(scope, from, page),
            Packet::BlobQuery(query) => blobs.on_query(scope, from, &query),
            Packet::BlobChunk(chunk) => blobs.on_chunk(scope, from, &chunk),
            Packet::LogStatus(status) => logs.on_status(scope, from, *status),
            Packet::LogSlots(slots) => logs.on_slots(scope, from, slots),
            _ => scope.cx.strike(from, DropReason::Unexpected),
        }
    }

    pub(in crate::proto) fn on_member_shown(&mut self, scope: &mut Scope<'_>, id: PlayerId) {
        self.objects.greet(scope, id);
        self.maps.greet(scope, id);
        self.logs.greet(scope, id);
    }

    pub(in crate::proto) fn on_member_removed(
        &mut self,
        scope: &mut Scope<'_>,
        id: PlayerId,
        reason: Departure,
    ) {
        self.objects.forget(scope, id, reason);
        self.maps.forget(id);
        self.blobs.forget_source(scope, id);
        self.logs.forget(id);
    }

    /// Sends the game's last changes, before our goodbye.
    pub(in crate::proto) fn flush(&mut self, scope: &mut Scope<'_>) {
        self.objects.send_news(scope);
        self.maps.send_edits(scope);
        self.logs.poll(scope);
    }

    /// What is kept about other players, counted for the one thing that keeps most.
    pub(in crate::proto) fn watcher_count(&self) -> usize {
        self.objects.watcher_count().max(self.maps.watcher_count()).max(self.logs.watcher_count())
    }
}
