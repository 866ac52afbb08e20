//! Blobs, which are fetched by their hash from one member at a time. Another takes over where that one
//! left off, and the game sees nothing until the whole has the right hash.
//!
//! Pieces may come in any order, or not at all. On a stream, each loss would stall the window and chat for a round trip.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_bytes::ByteBuf;
use sha2::{Digest as _, Sha256};

use crate::proto::context::{Context, RETRY};
use crate::proto::instant::Cooldown;
use crate::proto::limits::{MAX_BLOB, MAX_BLOB_BYTES, MAX_BLOBS, MAX_PAGE, PIECE};
use crate::proto::link::window::Window;
use crate::proto::members::scope::Scope;
use crate::proto::timers::Timer;
use crate::proto::wire::{BlobChunk, BlobQuery, Packet};
use crate::{BlobId, DropReason, Fetch, PlayerId, Progress, Refused, cbor};

/// How often we ask who has a blob, and how many members each time.
const SEARCH_PERIOD: Duration = Duration::from_millis(500);
const SEARCH_BREADTH: usize = 16;
/// Chat waits for one query's pieces at most, so those are a small part of the window.
const QUERIES_IN_WINDOW: usize = 12;

#[derive(Default)]
pub(crate) struct Blobs {
    held: BTreeMap<BlobId, Arc<[u8]>>,
    downloads: BTreeMap<BlobId, Download>,
}

#[derive(Default)]
struct Download {
    bytes: Vec<u8>,
    hash: Sha256,
    source: Option<Source>,
    /// Of the query that asks who has it.
    search_number: Option<u32>,
    searching: Cooldown,
    /// Whoever has sent some of `bytes`, if it was one player.
    sole_sender: Option<PlayerId>,
    /// Once the hash has been wrong, a new source starts afresh, so that we know whom to blame.
    is_wary: bool,
    liars: BTreeSet<PlayerId>,
    /// The source that has just failed us, who is left out of one search.
    passed_over: Option<PlayerId>,
}

struct Source {
    id: PlayerId,
    /// Here and below, a piece is known by its offset.
    window: Window<usize>,
    asked_up_to: usize,
    lost: BTreeSet<usize>,
    /// Pieces that have come before their turn.
    early: BTreeMap<usize, Vec<u8>>,
}

impl Blobs {
    fn check_room(&self, id: BlobId) -> Result<(), Refused> {
        cbor::within(id.size(), "a blob", MAX_BLOB)?;
        let others = || self.held.keys().chain(self.downloads.keys()).filter(|other| **other != id);
        let bytes = others().map(|other| other.size()).sum::<usize>() + id.size();
        let fits = others().count() < MAX_BLOBS && bytes <= MAX_BLOB_BYTES;
        if fits { Ok(()) } else { Err(Refused::TooMany("blobs")) }
    }

    pub fn offer(&mut self, id: BlobId, bytes: Arc<[u8]>) -> Result<(), Refused> {
        self.check_room(id)?;
        self.downloads.remove(&id);
        self.held.insert(id, bytes);
        Ok(())
    }

    pub fn fetch(&mut self, scope: &mut Scope<'_>, id: BlobId) -> Result<Fetch, Refused> {
        if let Some(bytes) = self.held.get(&id) {
            return Ok(Fetch::Ready(bytes.clone()));
        }
        if !self.downloads.contains_key(&id) {
            self.check_room(id)?;
            scope.wake_soon(Timer::Blobs);
        }
        let download = self.downloads.entry(id).or_default();
        let source = download.source.as_ref().map(|source| source.id);
        Ok(Fetch::Pending(Progress { done: download.bytes.len(), total: id.size(), source }))
    }

    pub fn forget(&mut self, id: BlobId) {
        self.held.remove(&id);
        self.downloads.remove(&id);
    }

    pub(super) fn poll(&mut self, scope: &mut Scope<'_>) {
        for (&id, download) in &mut self.downloads {
            if download.source.as_ref().is_some_and(|it| it.window.is_stalled(scope.cx.now)) {
                download.pass_over();
            }
            download.ask(scope, id);
            scope.cx.set_timer(Timer::Blobs, scope.cx.now + RETRY);
        }
    }

    pub(super) fn forget_source(&mut self, scope: &mut Scope<'_>, member: PlayerId) {
        for download in self.downloads.values_mut() {
            download.source.take_if(|source| source.id == member);
            download.liars.remove(&member);
            scope.wake_soon(Timer::Blobs);
        }
    }

    pub(super) fn on_query(&self, scope: &mut Scope<'_>, from: PlayerId, query: &BlobQuery) {
        let Some(blob) = self.held.get(&query.blob) else { return };
        let rest = blob.get(query.offset as usize..);
        let Some(bytes) = rest.and_then(|rest| rest.get(..query.length.into())) else {
            return scope.cx.strike(from, DropReason::Unexpected);
        };
        if !scope.may_serve(from, bytes.len()) {
            return;
        }
        let pieces = bytes.chunks(PIECE).chain(bytes.is_empty().then_some(bytes));
        for (count, piece) in (0..).zip(pieces) {
            let chunk = BlobChunk(query.number.wrapping_add(count), ByteBuf::from(piece));
            scope.send_bulk(from, &Packet::BlobChunk(chunk));
        }
    }

    pub(super) fn on_chunk(&mut self, scope: &mut Scope<'_>, from: PlayerId, chunk: &BlobChunk) {
        let mut downloads = self.downloads.iter_mut();
        let taken =
            downloads.find_map(|(&id, it)| it.take(scope.cx, id, from, chunk).then_some((id, it)));
        let Some((id, download)) = taken else { return };
        if download.bytes.len() < id.size() {
            return download.ask(scope, id);
        }
        let (bytes, hash) = (std::mem::take(&mut download.bytes), download.hash.finalize_reset());
        if BlobId::new(bytes.len(), hash.into()) == id {
            self.downloads.remove(&id);
            self.held.insert(id, bytes.into());
        } else {
            scope.cx.discard(from, DropReason::Forged);
            download.liars.extend(download.sole_sender.or(bytes.is_empty().then_some(from)));
            (download.source, download.is_wary) = (None, true);
        }
    }
}

impl Download {
    fn ask(&mut self, scope: &mut Scope<'_>, blob: BlobId) {
        match &mut self.source {
            Some(source) => source.ask(scope, blob, self.bytes.len()),
            None => self.search(scope, blob),
        }
    }

    fn search(&mut self, scope: &mut Scope<'_>, blob: BlobId) {
        if !self.searching.is_ready(scope.cx.now, SEARCH_PERIOD) {
            return;
        }
        // It stays the same, since an answer may take longer than the period.
        let number = *self.search_number.get_or_insert_with(|| scope.cx.rng.random());
        let mut members = scope.members();
        let passed_over = self.passed_over.take();
        members.retain(|id| !self.liars.contains(id) && Some(*id) != passed_over);
        for &id in Vec::from_iter(members.sample(&mut scope.cx.rng, SEARCH_BREADTH)) {
            let query = BlobQuery { blob, number, offset: 0, length: 0 };
            scope.send(id, &Packet::BlobQuery(query));
        }
    }

    /// Whether the chunk answers a query of this download's.
    fn take(
        &mut self,
        cx: &mut Context,
        blob: BlobId,
        from: PlayerId,
        BlobChunk(number, bytes): &BlobChunk,
    ) -> bool {
        let Some(source) = &mut self.source else {
            let is_offer = Some(*number) == self.search_number && !self.liars.contains(&from);
            if is_offer {
                self.start_from(cx, from);
            }
            return is_offer;
        };
        let answered = (source.id == from).then(|| source.window.answer(cx.now, *number));
        let Some(offset) = answered.flatten() else { return false };
        if bytes.len() != PIECE.min(blob.size() - offset) {
            self.pass_over();
            return true;
        }
        if offset >= self.bytes.len() {
            source.early.insert(offset, bytes.to_vec());
        }
        while let Some(piece) = source.early.remove(&self.bytes.len()) {
            let is_sole = self.bytes.is_empty() || self.sole_sender == Some(from);
            self.sole_sender = is_sole.then_some(from);
            self.hash.update(&piece);
            self.bytes.extend(piece);
        }
        true
    }

    fn pass_over(&mut self) {
        (self.passed_over, self.search_number) = (self.source.take().map(|source| source.id), None);
    }

    fn start_from(&mut self, cx: &mut Context, id: PlayerId) {
        if self.is_wary && self.sole_sender != Some(id) {
            (self.bytes, self.hash) = Default::default();
        }
        let (window, asked_up_to, (lost, early)) =
            (Window::new(cx), self.bytes.len(), Default::default());
        self.source = Some(Source { id, window, asked_up_to, lost, early });
    }
}

impl Source {
    /// `done` is how many bytes we have without a gap.
    fn ask(&mut self, scope: &mut Scope<'_>, blob: BlobId, done: usize) {
        let now = scope.cx.now;
        self.lost.extend(std::iter::from_fn(|| self.window.take_lost(now)));
        self.lost.retain(|offset| *offset >= done && !self.early.contains_key(offset));
        if self.window.is_quiet(now) {
            self.query(scope, blob, done, 1);
        }
        while self.window.has_room() {
            if let Some(&offset) = self.lost.first() {
                if self.query(scope, blob, offset, 1).is_none() {
                    return;
                }
                self.lost.remove(&offset);
            } else {
                let pieces =
                    (self.window.size() / QUERIES_IN_WINDOW).clamp(PIECE, MAX_PAGE) / PIECE;
                let Some(end) = self.query(scope, blob, self.asked_up_to, pieces) else { return };
                self.asked_up_to = end;
            }
        }
    }

    /// Returns the offset after these pieces, unless there are none or we must wait.
    fn query(
        &mut self,
        scope: &mut Scope<'_>,
        blob: BlobId,
        offset: usize,
        pieces: usize,
    ) -> Option<usize> {
        let end = blob.size().min(offset + pieces * PIECE);
        // Each piece that crosses a helper is signed, which makes it this much dearer.
        let envelopes = if scope.is_forwarded(self.id) { (end - offset) / 4 } else { 0 };
        if offset < end && !scope.may_fetch(self.id, end - offset + envelopes) {
            scope.wake_soon(Timer::Blobs);
            return None;
        }
        let ask = |at| self.window.ask(scope.cx.now, PIECE.min(end - at), at);
        let number = (offset..end).step_by(PIECE).map(ask).reduce(|first, _| first)?;
        let (offset, length) = (offset as u32, (end - offset) as u16);
        scope.send(self.id, &Packet::BlobQuery(BlobQuery { blob, number, offset, length }));
        Some(end)
    }
}
