//! Whom to dial, and when. Discovery, the user and other players only ever yield addresses; they
//! all end up here, where the rate and the number of tries are bounded.

use std::collections::BTreeMap;
use std::time::Duration;

use super::instant::Budget;
use super::limits::{FIRST_DIALS, MAX_ADDRESS_BYTES, MAX_ADDRESSES, MAX_DIALS, REDIALS};
use super::{Address, Instant, Output, Peer, Source};
use crate::PlayerId;

/// The pause between tries is this share of the time spent trying, within the bounds below: a
/// short split heals at once, and the long dead cost little.
const BACKOFF_DIVISOR: u32 = 15;
const MIN_PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(10);
/// An address from the user is tried more keenly: they are watching.
const MAX_USER_PAUSE: Duration = Duration::from_secs(2);
/// After a link drops the lower ID dials first, so that the two don't cross.
const REDIAL_AFTER: [Duration; 2] = [Duration::from_millis(50), Duration::from_millis(250)];

/// Why we want a link, from the weakest reason to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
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
pub(super) struct Dialler {
    targets: BTreeMap<PlayerId, Target>,
    first_dials: Budget,
    redials: Budget,
}

struct Target {
    addresses: Vec<Address>,
    reason: Reason,
    /// When we last had word of it.
    since: Instant,
    due: Instant,
    /// When it was last tried, and whether we have had word of it since.
    tried: Option<Instant>,
    is_news: bool,
}

pub(super) fn usable(addresses: impl IntoIterator<Item = Address>) -> Vec<Address> {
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

    pub fn expiring_count(&self) -> usize {
        self.targets.values().filter(|target| target.reason != Reason::User).count()
    }

    /// A member that we have no link to is tried for as long as it stays.
    pub fn forget(&mut self, now: Instant, is_unlinked_member: impl Fn(&PlayerId) -> bool) {
        self.targets.retain(|id, target| {
            target.reason.patience().is_none_or(|patience| now - target.since < patience)
                || is_unlinked_member(id)
        });
    }

    fn add(
        &mut self,
        now: Instant,
        due: Instant,
        id: PlayerId,
        addresses: Vec<Address>,
        reason: Reason,
    ) {
        if self.targets.len() >= MAX_DIALS && !self.targets.contains_key(&id) {
            let evictable = self.targets.iter().filter(|(_, target)| target.reason != Reason::User);
            let oldest = evictable.min_by_key(|(_, target)| target.since).map(|(id, _)| *id);
            let Some(oldest) = oldest else { return };
            self.targets.remove(&oldest);
        }
        let fresh =
            Target { addresses: Vec::new(), reason, since: now, due, tried: None, is_news: true };
        let target = self.targets.entry(id).or_insert(fresh);
        let is_new_way = addresses.iter().any(|address| !target.addresses.contains(address));
        // Hearsay never pushes out an address that we had for a better reason.
        let known = std::mem::take(&mut target.addresses);
        let trusts_known =
            target.reason == Reason::User || (reason == Reason::Rumour && target.reason > reason);
        let (first, second) = if trusts_known { (known, addresses) } else { (addresses, known) };
        target.addresses = usable(first.into_iter().chain(second));
        target.reason = target.reason.max(reason);
        target.since = now;
        target.is_news = true;
        let pause = if is_new_way || reason == Reason::Lost { REDIAL_AFTER[1] } else { MIN_PAUSE };
        target.due = target.tried.map_or(due, |tried| due.max(tried + pause));
    }
}

impl Peer {
    pub(super) fn found(
        &mut self,
        now: Instant,
        id: PlayerId,
        addresses: Vec<Address>,
        reason: Reason,
    ) {
        let is_needless = self.links.contains_key(&id) || self.door.shuns(id);
        if id != self.id && (reason == Reason::User || !is_needless) {
            self.dialler.add(now, now, id, addresses, reason);
            self.dial(now);
        }
    }

    /// Called when a link has gone.
    pub(super) fn redial(&mut self, now: Instant, id: PlayerId) {
        let due = now + REDIAL_AFTER[usize::from(self.id > id)];
        if self.roster.members.contains_key(&id) {
            self.keep_dialling(now, due, id);
        } else if let Some(target) = self.dialler.targets.get_mut(&id) {
            target.due = target.tried.map_or(due, |tried| due.max(tried + REDIAL_AFTER[1]));
        }
    }

    /// Wants a link to a member, at the addresses in its record.
    pub(super) fn keep_dialling(&mut self, now: Instant, due: Instant, id: PlayerId) {
        if let Some(member) = self.roster.members.get(&id) {
            self.dialler.add(now, due, id, member.record.addresses.clone(), Reason::Lost);
        }
    }

    pub(super) fn dial(&mut self, now: Instant) {
        let Dialler { targets, first_dials, redials } = &mut self.dialler;
        let mut due: Vec<_> = targets
            .iter_mut()
            .filter(|(_, target)| target.due <= now && !target.addresses.is_empty())
            .filter(|(id, _)| !self.links.contains_key(id) && !self.door.shuns(**id))
            .collect();
        due.sort_by_key(|(_, target)| target.due);
        for (id, target) in due {
            let by_user = target.reason == Reason::User;
            let (budget, rate) = match target.is_news {
                true => (&mut *first_dials, FIRST_DIALS),
                false => (&mut *redials, REDIALS),
            };
            if by_user || budget.spend(now, rate, 1) {
                let longest = if by_user { MAX_USER_PAUSE } else { MAX_PAUSE };
                target.due =
                    now + ((now - target.since) / BACKOFF_DIVISOR).clamp(MIN_PAUSE, longest);
                (target.tried, target.is_news) = (Some(now), false);
                self.out.push(Output::Dial(*id, target.addresses.clone()));
            }
        }
    }
}
