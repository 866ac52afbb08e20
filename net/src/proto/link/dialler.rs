//! Whom to dial, and when. Discovery, the user and other players only ever yield addresses; they
//! all end up here, where the rate and the number of tries are bounded.

use std::collections::BTreeMap;
use std::time::Duration;

use rand::RngExt;

use super::table::Links;
use crate::proto::context::{Context, Effect, RETRY};
use crate::proto::instant::{Budget, Instant, Rate};
use crate::proto::io::{Address, Breadth, Source};
use crate::proto::limits::{FIRST_DIALS, MAX_ADDRESS_BYTES, MAX_ADDRESSES, MAX_DIALS, REDIALS};
use crate::proto::timers::Timer;
use crate::proto::timings::is_crowd;
use crate::{Departure, PlayerId};

/// The pause between tries is this share of the time spent trying, within the bounds below: a
/// short split heals at once, and the long dead cost little.
const BACKOFF_DIVISOR: u32 = 15;
const MIN_PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(10);
/// An address from the user is tried more keenly: they are watching.
const MAX_USER_PAUSE: Duration = Duration::from_secs(2);
/// After a link drops the lower ID dials first, so that the two don't cross.
const REDIAL_AFTER: [Duration; 2] = [Duration::from_millis(50), Duration::from_millis(250)];
/// A whole crowd hears of a newcomer at once, and only the newcomer knows how fast its line can meet
/// them. So each member leaves the dial to it for up to this long.
const LEFT_TO_NEWCOMER: Duration = Duration::from_secs(5);

/// While we have company, later tries take this part of the line. Each is one padded packet of QUIC's,
/// and a few small ones for the other paths.
const REDIAL_SHARE: u64 = 12;
const REDIAL_BYTES: u64 = 1600;
/// Bytes a second, for a line whose limit we have never met. Most lines are far wider, but finding
/// that out would cost a thin one its queue.
const UNMEASURED_LINE: u64 = 32_000;

/// Why we want a link, from the weakest reason to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::proto) enum Reason {
    Rumour,
    Discovery,
    /// It is, or was, in the room.
    Lost,
    User,
}

impl From<Source> for Reason {
    fn from(source: Source) -> Self {
        match source {
            Source::User => Self::User,
            Source::Discovery => Self::Discovery,
        }
    }
}

impl Reason {
    fn patience(self) -> Option<Duration> {
        match self {
            Self::Rumour => Some(Duration::from_secs(3)),
            Self::Discovery => Some(Duration::from_secs(15)),
            Self::Lost => Some(Duration::from_secs(600)),
            Self::User => None,
        }
    }
}

#[derive(Default)]
pub(in crate::proto) struct Dialler {
    targets: BTreeMap<PlayerId, Target>,
    first_dials: Budget,
    redials: Budget,
    redial_bytes: Budget,
}

struct Target {
    addresses: Vec<Address>,
    reason: Reason,
    /// When we last had word of it, or are first to try it.
    since: Instant,
    due: Instant,
    /// When it was last tried, and whether we have had word of it since.
    tried: Option<Instant>,
    is_news: bool,
    /// Whether that word gives cause to think that it will answer now.
    is_promising: bool,
    narrow_tries: usize,
}

impl Target {
    /// Every other try is at the best address, and those between go round the rest.
    fn next_address(&mut self) -> Breadth {
        self.narrow_tries += 1;
        Breadth::One(if self.narrow_tries % 2 == 1 { 0 } else { self.narrow_tries / 2 })
    }
}

pub(in crate::proto) fn usable(addresses: impl IntoIterator<Item = Address>) -> Vec<Address> {
    let mut kept = Vec::new();
    for address in addresses {
        if kept.len() < MAX_ADDRESSES
            && address.0.len() <= MAX_ADDRESS_BYTES
            && !kept.contains(&address)
        {
            kept.push(address);
        }
    }
    kept
}

impl Dialler {
    pub fn is_wanted_by_user(&self, id: PlayerId) -> bool {
        self.targets.get(&id).is_some_and(|target| target.reason == Reason::User)
    }

    /// Stops dialling a peer, unless the user asked for it.
    pub fn cancel(&mut self, id: PlayerId) {
        if !self.is_wanted_by_user(id) {
            self.targets.remove(&id);
        }
    }

    /// A try that has brought a player was no waste, so the next need not wait for it.
    pub fn on_introduced(&mut self, id: PlayerId) {
        if self.targets.get(&id).is_some_and(|target| target.narrow_tries > 0) {
            self.redial_bytes = Budget::default();
        }
        self.cancel(id);
    }

    /// Those that we want a link to because they are, or were, in the room.
    pub fn lost(&self) -> impl Iterator<Item = PlayerId> {
        self.targets.iter().filter(|(_, target)| target.reason == Reason::Lost).map(|(id, _)| *id)
    }

    pub fn expiring_count(&self) -> usize {
        self.targets.values().filter(|target| target.reason != Reason::User).count()
    }

    pub fn on_departure(&mut self, id: PlayerId, reason: Departure) {
        if matches!(reason, Departure::Quit | Departure::Misbehaved) {
            self.cancel(id);
        }
    }

    /// A member that we have no link to is tried for as long as it stays.
    pub fn expire(&mut self, cx: &mut Context, is_unlinked_member: impl Fn(PlayerId) -> bool) {
        self.targets.retain(|&id, target| {
            target.reason.patience().is_none_or(|patience| cx.keeps(target.since + patience))
                || is_unlinked_member(id) && cx.keeps(cx.now + MIN_PAUSE)
        });
    }

    fn add(
        &mut self,
        cx: &mut Context,
        due: Instant,
        id: PlayerId,
        addresses: Vec<Address>,
        reason: Reason,
        is_heard: bool,
    ) {
        let now = cx.now;
        if self.targets.len() >= MAX_DIALS && !self.targets.contains_key(&id) {
            let evictable = self.targets.iter().filter(|(_, target)| target.reason != Reason::User);
            let oldest = evictable.min_by_key(|(_, target)| target.since).map(|(id, _)| *id);
            let Some(oldest) = oldest else { return };
            self.targets.remove(&oldest);
        }
        let fresh = Target {
            addresses: Vec::new(),
            reason,
            since: now,
            due,
            tried: None,
            is_news: true,
            is_promising: false,
            narrow_tries: 0,
        };
        let target = self.targets.entry(id).or_insert(fresh);
        let is_new_way = addresses.iter().any(|address| !target.addresses.contains(address));
        // Hearsay never pushes out an address that we had for a better reason.
        let known = std::mem::take(&mut target.addresses);
        let trusts_known =
            target.reason == Reason::User || (reason == Reason::Rumour && target.reason > reason);
        let (first, second) = if trusts_known { (known, addresses) } else { (addresses, known) };
        target.addresses = usable(first.into_iter().chain(second));
        target.reason = target.reason.max(reason);
        target.since = if target.tried.is_some() { now } else { due };
        // Discovery goes on naming a player for a while after it has crashed.
        let is_stale = target.reason >= Reason::Lost && !is_new_way;
        target.is_promising |= is_heard || reason != Reason::Lost && !is_stale;
        target.is_news |= target.is_promising || reason == Reason::Lost;
        let pause = if is_new_way || reason == Reason::Lost { REDIAL_AFTER[1] } else { MIN_PAUSE };
        target.due = target.tried.map_or(due, |tried| due.max(tried + pause));
        cx.set_timer(Timer::Dial, target.due);
        if let Some(patience) = target.reason.patience() {
            cx.expiry_after(target.since - now + patience);
        }
    }

    pub fn found(
        &mut self,
        cx: &mut Context,
        links: &Links,
        id: PlayerId,
        addresses: Vec<Address>,
        reason: Reason,
        is_linking: bool,
    ) {
        if id == cx.me || reason != Reason::User && links.is_linked_or_shunned(id) {
            return;
        }
        // While our own links are coming up, we may be the newcomer, who hears of the rest by rumour.
        let is_newcomers = reason == Reason::Discovery || reason == Reason::Rumour && !is_linking;
        let due = match self.targets.get(&id) {
            _ if !(is_newcomers && is_crowd(links.iter().len() + 1)) => cx.now,
            Some(target) if target.tried.is_none() => target.due.max(cx.now),
            Some(_) => cx.now,
            None => cx.now + LEFT_TO_NEWCOMER.mul_f32(cx.rng.random()),
        };
        self.add(cx, due, id, addresses, reason, reason == Reason::Rumour);
        self.dial_due(cx, links);
    }

    /// Wants a link to a member, at the addresses in its profile. It may be heard through a helper.
    pub fn want(&mut self, cx: &mut Context, id: PlayerId, addresses: &[Address], is_heard: bool) {
        self.add(cx, cx.now, id, addresses.to_vec(), Reason::Lost, is_heard);
    }

    /// A link has gone. There are `addresses` if it led to a member.
    pub fn redial(&mut self, cx: &mut Context, id: PlayerId, addresses: Option<&[Address]>) {
        let due = cx.now + REDIAL_AFTER[usize::from(cx.me > id)];
        if let Some(addresses) = addresses {
            self.add(cx, due, id, addresses.to_vec(), Reason::Lost, false);
        } else if let Some(target) = self.targets.get_mut(&id) {
            target.due = target.tried.map_or(due, |tried| due.max(tried + REDIAL_AFTER[1]));
            cx.set_timer(Timer::Dial, target.due);
        }
    }

    pub fn dial_due(&mut self, cx: &mut Context, links: &Links) {
        let (now, is_alone) = (cx.now, links.iter().len() == 0);
        let line = cx.budget.limit().unwrap_or(UNMEASURED_LINE);
        let share = Rate { per_second: line / REDIAL_SHARE, burst: REDIAL_BYTES * 3 / 2 };
        let unlinked = self.targets.iter_mut().filter(|(id, _)| !links.contains(**id));
        let mut targets: Vec<_> =
            unlinked.filter(|(_, target)| !target.addresses.is_empty()).collect();
        targets.sort_by_key(|(_, target)| target.due);
        for (&id, target) in targets {
            let by_user = target.reason == Reason::User;
            let (budget, rate) = match target.is_news {
                true => (&mut self.first_dials, FIRST_DIALS),
                false => (&mut self.redials, REDIALS),
            };
            if target.due <= now
                && !links.is_linked_or_shunned(id)
                && (target.is_news || is_alone || self.redial_bytes.spend(now, share, REDIAL_BYTES))
                && (by_user || budget.spend(now, rate, 1))
            {
                let longest = if by_user { MAX_USER_PAUSE } else { MAX_PAUSE };
                target.due =
                    now + ((now - target.since) / BACKOFF_DIVISOR).clamp(MIN_PAUSE, longest);
                (target.tried, target.is_news) = (Some(now), false);
                let is_broad = std::mem::take(&mut target.is_promising) || is_alone;
                let breadth = if is_broad { Breadth::All } else { target.next_address() };
                tracing::debug!(peer = %id, reason = ?target.reason, trying_for = ?(now - target.since), "dialling");
                cx.push(Effect::Attempt(id, target.addresses.clone(), breadth));
            }
            let retry = if links.is_linked_or_shunned(id) { MIN_PAUSE } else { RETRY };
            cx.set_timer(Timer::Dial, if target.due <= now { now + retry } else { target.due });
        }
    }
}
