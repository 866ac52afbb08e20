//! What the components above `members` know of the room, and how they ask for their share of the line.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use super::interest::Interest;
use super::roster::Roster;
use crate::proto::budget::Priority;
use crate::proto::context::{Context, Effect, To};
use crate::proto::instant::{Cooldown, Instant};
use crate::proto::limits::{self, LEAST_QUERY_COST, SIGNATURE_COST};
use crate::proto::link::allowance::Allowance;
use crate::proto::link::bulk::Bulk;
use crate::proto::link::table::Links;
use crate::proto::timers::Timer;
use crate::proto::wire::{History, Incarnation, Packet};
use crate::{DropReason, PlayerId, RoomTime, Secret};

/// The time in which each member should have had its turn, unless our line is short.
const ROUND: Duration = Duration::from_secs(4);
/// The least and the most time between two turns. The first bounds what a great crowd costs.
const GAP: [Duration; 2] = [Duration::from_millis(125), Duration::from_millis(500)];
const GATHERING: Duration = Duration::from_millis(300);
/// While answers wait for longer than this, we take on no more.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

pub(crate) struct Scope<'a> {
    pub(in crate::proto) cx: &'a mut Context,
    pub(in crate::proto) roster: &'a Roster,
    pub(in crate::proto) ways: Ways<'a>,
    pub(in crate::proto) time: RoomTime,
    pub(in crate::proto) history: Option<History>,
    pub(in crate::proto) is_caught_up: bool,
    /// All that we have had since we started.
    pub(in crate::proto) incarnations: RangeInclusive<Incarnation>,
}

/// What only the scope itself may look at.
pub(in crate::proto) struct Ways<'a> {
    links: &'a mut Links,
    bulk: &'a Bulk,
    interest: &'a Interest,
}

impl<'a> Ways<'a> {
    pub fn new(links: &'a mut Links, bulk: &'a Bulk, interest: &'a Interest) -> Self {
        Self { links, bulk, interest }
    }
}

/// Why a packet can't leave yet.
pub(in crate::proto) enum Busy {
    /// Our line is, until then.
    Line(Instant),
    /// The member's helper has had its share.
    Helper,
}

/// The room.
impl Scope<'_> {
    pub fn me(&self) -> PlayerId {
        self.cx.me
    }

    /// Those who are shown, in the order of their IDs.
    pub(in crate::proto) fn members(&self) -> Vec<PlayerId> {
        self.roster.shown().map(|(id, _)| id).collect()
    }

    /// `None` for a player who is not in the room.
    pub(in crate::proto) fn silence_of(&self, id: PlayerId) -> Option<Duration> {
        Some(self.cx.now - self.roster.get(id).filter(|member| member.is_shown())?.heard)
    }

    /// Whether we have heard anyone but `except` within a heartbeat and a half, or there is nobody to hear.
    pub(in crate::proto) fn is_in_touch(&self, except: PlayerId) -> bool {
        let others = self.roster.shown().filter(|(id, _)| *id != except);
        let latest = others.map(|(_, member)| member.heard).max();
        latest.is_none_or(|heard| self.cx.now - heard < self.cx.timings.heartbeat * 3 / 2)
    }

    /// The member itself, or its helper.
    pub(in crate::proto) fn first_hop(&self, id: PlayerId) -> PlayerId {
        self.roster.helper_of(id).unwrap_or(id)
    }

    /// Whether what we send a member must be signed, and passed on by another.
    pub(in crate::proto) fn is_forwarded(&self, id: PlayerId) -> bool {
        self.roster.helper_of(id).is_some()
    }

    pub(in crate::proto) fn is_on_lan(&self, id: PlayerId) -> bool {
        self.ways.links.is_on_lan(self.first_hop(id))
            && (!self.is_forwarded(id) || self.cx.is_lan_only || self.roster.is_lan_only(id))
    }

    /// Whether a member has us in view, or wants everyone at full rate.
    pub(in crate::proto) fn is_watching_us(&self, id: PlayerId) -> bool {
        self.ways.interest.is_watching_us(self.cx.now, self.ways.links, id)
    }

    /// Of the first hop.
    pub(in crate::proto) fn round_trip(&self, id: PlayerId) -> Duration {
        self.ways.links.round_trip(self.first_hop(id)).unwrap_or_default()
    }

    /// The share of datagrams that are lost on the way to a member. `None` if it gets none.
    pub(in crate::proto) fn loss(&self, id: PlayerId) -> Option<f32> {
        self.ways.links.get(id).filter(|_| !self.is_forwarded(id))?.lane_loss(self.cx.now)
    }

    pub(in crate::proto) fn secret(&self) -> Option<&Secret> {
        self.ways.links.secret()
    }

    /// Who waits at our own door.
    pub(in crate::proto) fn knocks(&self) -> Vec<(PlayerId, String)> {
        self.ways.links.knocks()
    }

    pub(in crate::proto) fn take_wrong_guesses(&mut self) -> u32 {
        self.ways.links.take_wrong_guesses(self.cx.now)
    }

    pub(in crate::proto) fn wake_soon(&mut self, timer: Timer) {
        self.cx.set_timer(timer, self.cx.now);
    }
}

/// Sending.
impl Scope<'_> {
    /// Sends at once, unless the way is through a helper that has had its share.
    pub(in crate::proto) fn send(&mut self, to: PlayerId, packet: &Packet) {
        self.send_at_once(to, packet.encode());
    }

    /// Sends if the line has time for this priority now.
    pub(in crate::proto) fn try_send(
        &mut self,
        to: PlayerId,
        packet: Arc<[u8]>,
        priority: Priority,
    ) -> Result<(), Busy> {
        self.cx.budget.spend(self.cx.now, priority, packet.len()).map_err(Busy::Line)?;
        if priority == Priority::Bulk {
            self.cx.push(Effect::Burst);
        }
        self.hand_over(to, packet)
    }

    /// Sends once the line has time to spare. Such packets keep their order.
    pub(in crate::proto) fn send_bulk(&mut self, to: PlayerId, packet: &Packet) {
        self.queue(to, packet.encode());
    }

    /// Sends a change. A small one goes at once: left to queue, it would only be overtaken.
    pub(in crate::proto) fn send_news(&mut self, to: PlayerId, packet: Arc<[u8]>) {
        match Priority::of_message(packet.len()) {
            Priority::Message => self.send_at_once(to, packet),
            _ => self.queue(to, packet),
        }
    }

    /// Whether to send our changes now. On a line that is short they are gathered for a while, and `timer`
    /// fires then.
    pub(in crate::proto) fn is_time_for_news(
        &mut self,
        gathering: &mut Cooldown,
        timer: Timer,
    ) -> bool {
        let is_time =
            !self.cx.budget.is_short(self.cx.now) || gathering.is_ready(self.cx.now, GATHERING);
        if !is_time {
            self.cx.set_timer(timer, gathering.ends());
        }
        is_time
    }

    fn send_at_once(&mut self, to: PlayerId, packet: Arc<[u8]>) {
        if self.hand_over(to, packet).is_err() {
            self.cx.discard(to, DropReason::QueueFull);
        }
    }

    fn queue(&mut self, to: PlayerId, packet: Arc<[u8]>) {
        if self.is_forwarded(to) {
            self.send_at_once(to, packet);
        } else if self.ways.bulk.delay(self.cx.now) >= LONGEST_WAIT {
            self.cx.discard(to, DropReason::QueueFull);
        } else if self.ways.links.is_admitted(to) {
            self.cx.push(Effect::SendBulk(to, packet));
        }
    }

    fn hand_over(&mut self, to: PlayerId, packet: Arc<[u8]>) -> Result<(), Busy> {
        let cost = limits::forwarding_cost(&packet);
        if self.is_forwarded(to) && !self.spend(to, Allowance::ForwardedMessages, cost) {
            return Err(Busy::Helper);
        }
        self.cx.send(To::One(to), packet);
        Ok(())
    }
}

/// What one member may cost us, and we it.
impl Scope<'_> {
    /// Whether we may ask this member for so many bytes now.
    pub(in crate::proto) fn may_fetch(&mut self, from: PlayerId, bytes: usize) -> bool {
        let allowance = if self.is_forwarded(from) {
            Allowance::FetchingForwarded
        } else {
            Allowance::Fetching
        };
        self.spend(from, allowance, LEAST_QUERY_COST.max(limits::cost_of(bytes)))
    }

    /// Whether this member may have us read through so many bytes for it now.
    pub(in crate::proto) fn may_serve(&mut self, to: PlayerId, bytes: usize) -> bool {
        self.charge(to, Allowance::Serving, limits::cost_of(bytes))
    }

    /// Whether this member may have us check one more signature now.
    pub(in crate::proto) fn may_verify(&mut self, from: PlayerId) -> bool {
        self.charge(from, Allowance::HandedOn, SIGNATURE_COST)
    }

    fn charge(&mut self, member: PlayerId, allowance: Allowance, cost: u64) -> bool {
        let has_paid = self.spend(member, allowance, cost);
        if !has_paid {
            self.cx.discard(member, DropReason::TooFast);
        }
        has_paid
    }

    fn spend(&mut self, member: PlayerId, allowance: Allowance, cost: u64) -> bool {
        let link = self.first_hop(member);
        self.ways.links.spend(self.cx.now, link, allowance, cost)
    }
}

/// Cuts a list into pages of at most so many bytes, or of one item.
pub(in crate::proto) fn pages<T>(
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

/// Picks one member after another to be told what we have.
#[derive(Default)]
pub(in crate::proto) struct RoundRobin {
    waiting: Cooldown,
    last: Option<PlayerId>,
}

impl RoundRobin {
    /// Has `timer` fire when the next is due. A crowd's turns come faster only if that `is_urgent`.
    pub fn due(
        &mut self,
        scope: &mut Scope<'_>,
        timer: Timer,
        is_urgent: bool,
    ) -> Option<PlayerId> {
        let stretch = if scope.cx.budget.is_short(scope.cx.now) { 4 } else { 1 };
        let others = scope.roster.head_count().saturating_sub(1).max(1) as u32;
        let gap = if is_urgent { (ROUND / others).clamp(GAP[0], GAP[1]) } else { GAP[1] };
        let is_due = self.waiting.is_ready(scope.cx.now, gap * stretch);
        scope.cx.set_timer(timer, self.waiting.ends());
        if !is_due {
            return None;
        }
        // Each peer starts after itself, so that they don't all pick the same.
        let (members, last) = (scope.members(), self.last.unwrap_or(scope.cx.me));
        self.last = members.iter().find(|&&id| id > last).or(members.first()).copied();
        // It would only ask for what is on its way already.
        self.last.filter(|&id| !scope.ways.bulk.is_sending_to(id))
    }
}
