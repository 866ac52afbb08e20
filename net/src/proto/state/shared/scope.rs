//! What objects, maps, blobs and logs know of the room, and how they send.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::proto::budget::Priority;
use crate::proto::context::{Context, Effect};
use crate::proto::instant::Cooldown;
use crate::proto::limits::{self, LEAST_QUERY_COST, MAX_KEY, MAX_OPEN};
use crate::proto::links::allowance::Allowance;
use crate::proto::links::bulk::Bulk;
use crate::proto::links::table::Links;
use crate::proto::membership::roster::Roster;
use crate::proto::timers::Timer;
use crate::proto::wire::{History, Incarnation, Packet};
use crate::{DropReason, PlayerId, Refused, RoomTime, cbor};

/// The time in which each member should be sent a digest of each thing that is open, unless our line is short.
const DIGEST_ROUND: Duration = Duration::from_secs(4);
/// The least and the most time between two members. The first bounds what a great crowd costs.
const DIGEST_GAP: [Duration; 2] = [Duration::from_millis(125), Duration::from_millis(500)];
const GATHERING: Duration = Duration::from_millis(300);
/// While answers wait for longer than this, we take on no more.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

pub(crate) struct Scope<'a> {
    pub(in crate::proto) cx: &'a mut Context,
    pub(in crate::proto) links: &'a mut Links,
    pub(in crate::proto) roster: &'a Roster,
    pub(in crate::proto) bulk: &'a Bulk,
    pub(in crate::proto) time: RoomTime,
    pub(in crate::proto) history: Option<History>,
    pub(in crate::proto) is_caught_up: bool,
    /// All that we have had since we started.
    pub(in crate::proto) incarnations: RangeInclusive<Incarnation>,
}

impl Scope<'_> {
    pub fn me(&self) -> PlayerId {
        self.cx.me
    }

    pub(super) fn members(&self) -> Vec<PlayerId> {
        self.roster.shown().map(|(id, _)| id).collect()
    }

    pub(super) fn helper_of(&self, id: PlayerId) -> Option<PlayerId> {
        self.roster.get(id)?.via.helper()
    }

    /// `None` for a player who is not in the room.
    pub(super) fn silence_of(&self, id: PlayerId) -> Option<Duration> {
        Some(self.cx.now - self.roster.get(id).filter(|member| member.is_shown())?.heard)
    }

    pub(super) fn wake_soon(&mut self, timer: Timer) {
        self.cx.set_timer(timer, self.cx.now);
    }

    /// Sends at once, unless the way is through a helper that has had its share.
    pub(super) fn send(&mut self, to: PlayerId, packet: Packet) {
        let now = self.cx.now;
        let cost = || limits::forwarding_cost(&packet.encode());
        match self.helper_of(to) {
            Some(helper)
                if !self.links.spend(now, helper, Allowance::ForwardedMessages, cost()) =>
            {
                self.cx.discard(to, DropReason::QueueFull);
            }
            _ => self.cx.push(Effect::SendToMember(to, packet)),
        }
    }

    /// Sends what a later packet makes good, if the line has time for it now.
    pub(super) fn send_if_free(&mut self, to: PlayerId, packet: Packet, bytes: usize) {
        match self.cx.budget.spend(self.cx.now, Priority::Sample, bytes) {
            Ok(()) => self.send(to, packet),
            Err(_) => self.cx.discard(to, DropReason::QueueFull),
        }
    }

    /// Sends a change. A small one goes at once, as a claim does: left to queue, it would only be overtaken.
    pub(super) fn send_news(&mut self, to: PlayerId, packet: Packet) {
        match Priority::of_message(packet.encode().len()) {
            Priority::Message => self.send(to, packet),
            _ => self.send_bulk(to, packet),
        }
    }

    /// Whether to send our changes now. On a line that is short they are gathered for a while, and `timer`
    /// fires then.
    pub(super) fn is_time_for_news(&mut self, gathering: &mut Cooldown, timer: Timer) -> bool {
        let is_time =
            !self.cx.budget.is_short(self.cx.now) || gathering.is_ready(self.cx.now, GATHERING);
        if !is_time {
            self.cx.set_timer(timer, gathering.ends());
        }
        is_time
    }

    /// Sends an answer, once the line has time to spare. Answers keep their order.
    pub(super) fn send_bulk(&mut self, to: PlayerId, packet: Packet) {
        if self.helper_of(to).is_some() {
            self.send(to, packet);
        } else if self.bulk.delay(self.cx.now) >= LONGEST_WAIT {
            self.cx.discard(to, DropReason::QueueFull);
        } else if self.links.is_admitted(to) {
            self.cx.push(Effect::SendBulk(to, packet));
        }
    }

    /// Whether we may ask this member for so many bytes now.
    pub(super) fn may_fetch(&mut self, from: PlayerId, bytes: usize) -> bool {
        let (cost, now) = (LEAST_QUERY_COST.max(limits::cost_of(bytes)), self.cx.now);
        match self.helper_of(from) {
            Some(helper) => self.links.spend(now, helper, Allowance::FetchingForwarded, cost),
            None => self.links.spend(now, from, Allowance::Fetching, cost),
        }
    }

    /// Whether this member may have us read through so many bytes for it now.
    pub(super) fn may_serve(&mut self, to: PlayerId, bytes: usize) -> bool {
        let (link, cost) = (self.helper_of(to).unwrap_or(to), limits::cost_of(bytes));
        let may = self.links.spend(self.cx.now, link, Allowance::Serving, cost);
        if !may {
            self.cx.discard(to, DropReason::TooFast);
        }
        may
    }
}

/// Whether the game may open one more thing, beside `count` of its kind.
pub(super) fn check_opening(name: &str, count: usize, what: &'static str) -> Result<(), Refused> {
    cbor::within(name.len(), "a name", MAX_KEY)?;
    if count < MAX_OPEN { Ok(()) } else { Err(Refused::TooMany(what)) }
}

/// Cuts a list into pages of at most so many bytes, or of one item.
pub(super) fn pages<T>(
    items: impl IntoIterator<Item = T>,
    size: fn(&T) -> usize,
    most: usize,
) -> impl Iterator<Item = Vec<T>> {
    let mut items = items.into_iter().peekable();
    std::iter::from_fn(move || {
        let mut page = vec![items.next()?];
        let mut bytes = size(&page[0]);
        while let Some(item) = items.next_if(|item| bytes + size(item) <= most) {
            bytes += size(&item);
            page.push(item);
        }
        Some(page)
    })
}

/// Picks one member after another to be sent our digests.
#[derive(Default)]
pub(super) struct RoundRobin {
    waiting: Cooldown,
    last: Option<PlayerId>,
}

impl RoundRobin {
    /// Has `timer` fire when the next is due.
    pub fn due(&mut self, scope: &mut Scope<'_>, timer: Timer) -> Option<PlayerId> {
        let stretch = if scope.cx.budget.is_short(scope.cx.now) { 4 } else { 1 };
        let others = scope.roster.head_count().saturating_sub(1).max(1) as u32;
        let gap = (DIGEST_ROUND / others).clamp(DIGEST_GAP[0], DIGEST_GAP[1]);
        let is_due = self.waiting.is_ready(scope.cx.now, gap * stretch);
        scope.cx.set_timer(timer, self.waiting.ends());
        let members = is_due.then(|| scope.members())?;
        // Each peer starts after itself, so that they don't all pick the same.
        let last = self.last.unwrap_or(scope.cx.me);
        self.last = members.iter().find(|&&id| id > last).or(members.first()).copied();
        // A digest would only bring a query for what is on its way already.
        self.last.filter(|&id| !scope.bulk.is_sending_to(id))
    }
}
