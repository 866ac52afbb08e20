//! Takes versions to one player, each as a patch on the one before. Only a few are on their way at a time, so a
//! slow player skips versions, and no queue builds up. A large patch goes a page at a time.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use serde_bytes::ByteBuf;

use super::versions::{Version, Versions};
use crate::proto::instant::Instant;
use crate::proto::limits::MAX_PAGE;
use crate::proto::wire::{Patch, PatchPage, Stamp, Vote};
use crate::{PlayerId, cbor};

/// What is not acknowledged is sent again after this and two round trips, and then ever later.
const RESEND: Duration = Duration::from_millis(400);
/// A round trip that was measured while the line was full may be far longer than the present one.
const LATEST_RESEND: Duration = Duration::from_secs(3);
/// A version at each tick, for a round trip of 130 ms.
const WINDOW: usize = 4;

/// How long an acknowledgement is waited for, after so many losses in a row.
pub(super) fn patience(round_trip: Duration, losses: u32) -> Duration {
    (RESEND + round_trip * 2).saturating_mul(2_u32.saturating_pow(losses)).min(LATEST_RESEND)
}

#[derive(Default)]
pub(super) struct Feed {
    /// The last that arrived, which our own versions may have moved past.
    delivered: Option<Arc<Version>>,
    /// Those whose last page has left, oldest first.
    in_flight: VecDeque<Arc<Version>>,
    transfer: Option<Transfer>,
    /// When what is on its way counts as lost, and how often that has happened in a row.
    lost_at: Option<Instant>,
    losses: u32,
    next_version: Instant,
    /// The final version that our last status named.
    told: Option<Stamp>,
}

struct Transfer {
    version: Arc<Version>,
    patch: Vec<u8>,
    offset: usize,
    is_page_sent: bool,
}

impl Feed {
    /// The page that is due for a player with this vote, who should have `wanted` if anything.
    pub fn next_page(
        &mut self,
        now: Instant,
        vote: &Vote,
        wanted: Option<&Arc<Version>>,
        versions: &Versions,
    ) -> Option<PatchPage> {
        self.follow(now, vote);
        let Some(wanted) = wanted else {
            self.transfer = None;
            return None;
        };
        // After a loss the line may be full, so only one is tried.
        let has_room = self.in_flight.len() < if self.losses == 0 { WINDOW } else { 1 };
        let is_new = self.in_flight.back().is_none_or(|last| last.stamp < wanted.stamp);
        if self.transfer.is_none() && has_room && is_new && now >= self.next_version {
            let find = |stamp: Stamp| {
                self.delivered.as_ref().filter(|it| it.stamp == stamp).or(versions.get(stamp))
            };
            let base = self
                .in_flight
                .back()
                .or(vote.accepted.and_then(find))
                .or(vote.settled.and_then(find));
            let mut patch = Vec::new();
            cbor::append(&mut patch, &wanted.patch_from(base.map(Arc::as_ref)));
            self.transfer =
                Some(Transfer { version: wanted.clone(), patch, offset: 0, is_page_sent: false });
        }
        let Transfer { version, patch, offset, .. } =
            self.transfer.as_ref().filter(|it| !it.is_page_sent)?;
        Some(PatchPage {
            stamp: version.stamp,
            offset: *offset as u32,
            total: patch.len() as u32,
            bytes: ByteBuf::from(&patch[*offset..patch.len().min(offset + MAX_PAGE)]),
        })
    }

    /// Whether the player has accepted something, and has yet to hear that it is final.
    pub fn lacks_word_of(&self, settled: Option<Stamp>, vote: &Vote) -> bool {
        self.told.max(vote.settled) < settled.min(vote.accepted)
    }

    pub fn note_told(&mut self, settled: Option<Stamp>) {
        self.told = settled;
    }

    /// `pause` is the least time between two versions.
    pub fn note_sent(&mut self, now: Instant, round_trip: Duration, pause: Duration) {
        (self.lost_at, self.next_version) =
            (Some(now + patience(round_trip, self.losses)), now + pause);
        self.transfer.iter_mut().for_each(|transfer| transfer.is_page_sent = true);
        let whole = self.transfer.take_if(|transfer| transfer.patch.len() <= MAX_PAGE);
        self.in_flight.extend(whole.map(|transfer| transfer.version));
    }

    fn follow(&mut self, now: Instant, vote: &Vote) {
        let has_arrived = |version: &Version| {
            version.is_covered_by(vote.accepted) || vote.settled >= Some(version.stamp)
        };
        while let Some(version) = self.in_flight.pop_front_if(|it| has_arrived(it)) {
            (self.delivered, self.losses) = (Some(version), 0);
        }
        if let Some(transfer) = self.transfer.take_if(|it| has_arrived(&it.version)) {
            (self.delivered, self.losses) = (Some(transfer.version), 0);
        }
        let received =
            self.transfer.as_ref().zip(vote.received).and_then(|(transfer, (of, bytes))| {
                Some(bytes as usize)
                    .filter(|bytes| of == transfer.version.stamp && *bytes < transfer.patch.len())
            });
        let is_awaited =
            !self.in_flight.is_empty() || self.transfer.as_ref().is_some_and(|it| it.is_page_sent);
        let is_lost = is_awaited && self.lost_at.take_if(|at| now >= *at).is_some();
        if is_lost {
            self.in_flight.clear();
            self.losses = self.losses.saturating_add(1);
        }
        match self.transfer.as_mut().zip(received) {
            Some((transfer, bytes)) if is_lost || bytes > transfer.offset => {
                (transfer.offset, transfer.is_page_sent) = (bytes, false);
            }
            None if is_lost => self.transfer = None,
            _ => {}
        }
    }
}

/// The pages of the one patch that is on its way to us.
#[derive(Default)]
pub(super) struct Assembly(Option<(PlayerId, Stamp, u32, Vec<u8>)>);

impl Assembly {
    pub fn received(&self) -> Option<(Stamp, u32)> {
        self.0.as_ref().map(|(_, stamp, _, bytes)| (*stamp, bytes.len() as u32))
    }

    /// Returns the patch once it is whole, or an error if that is malformed. It makes at most `limit` bytes.
    pub fn add(
        &mut self,
        from: PlayerId,
        page: PatchPage,
        limit: usize,
    ) -> Result<Option<Patch>, Malformed> {
        if page.total as usize > 2 * limit {
            return Err(Malformed);
        } else if page.offset == 0 {
            self.0 = Some((from, page.stamp, page.total, Vec::new()));
        }
        let is_next = |(by, stamp, total, bytes): &&mut (_, _, _, Vec<u8>)| {
            (*by, *stamp, *total, bytes.len())
                == (from, page.stamp, page.total, page.offset as usize)
        };
        let Some((.., bytes)) = self.0.as_mut().filter(is_next) else { return Ok(None) };
        bytes.extend_from_slice(&page.bytes);
        match self.0.take_if(|(_, _, total, bytes)| bytes.len() >= *total as usize) {
            Some((.., bytes)) => cbor::decode(&bytes).map(Some).ok_or(Malformed),
            None => Ok(None),
        }
    }
}

pub(super) struct Malformed;
