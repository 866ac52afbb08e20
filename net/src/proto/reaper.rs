//! Silence, and what follows from it. Each peer goes by its own ears: the VIP's word only lets it
//! drop at 3 s a player that it would have dropped at 5 s, so the VIP has a duty and no power.

use std::time::Duration;

use super::wire::{Life, Packet, Stay};
use super::{Instant, Peer, Topic};
use crate::{Departure, Event, PlayerId};

pub(super) const FADE: Duration = Duration::from_millis(1500);
const REAP: Duration = Duration::from_secs(3);
const TIMEOUT: Duration = Duration::from_secs(5);
/// A member that talks but never sends the two buffers that would show it.
const NO_SHOW: Duration = Duration::from_secs(10);

/// We are woken ten times a second, so a gap this long means that we were not running.
const STALL: Duration = Duration::from_millis(500);
/// After a stall this long we have surely been dropped, and may have been forgotten.
const LONG_STALL: Duration = Duration::from_secs(60);
/// How long after a stall or a blackout we believe a peer who says that it dropped us.
const DOUBT: Duration = Duration::from_secs(10);

pub(super) struct Reaper {
    vip: PlayerId,
    last_ran: Instant,
    /// Until then, silence is more likely our fault than theirs.
    groggy_until: Instant,
    doubtful_until: Instant,
    /// How many players all fell silent, if nobody has been heard since.
    blackout: Option<usize>,
}

impl Reaper {
    pub fn new(me: PlayerId) -> Self {
        Self {
            vip: me,
            last_ran: Instant::START,
            groggy_until: Instant::START,
            doubtful_until: Instant::START,
            blackout: None,
        }
    }

    fn doubts_itself(&self, now: Instant) -> bool {
        self.blackout.is_some() || now < self.doubtful_until
    }

    fn may_announce(&self, now: Instant) -> bool {
        now >= self.groggy_until && self.blackout.is_none_or(|lost| lost == 1)
    }
}

impl Peer {
    pub fn vip(&self) -> PlayerId {
        self.reaper.vip
    }

    /// Time during which we did not run is nobody's silence. Only the driver's calls count as
    /// running: the game may go on ticking while nothing is being received.
    pub(super) fn notice_stall(&mut self, now: Instant) {
        let gap = now - self.reaper.last_ran;
        self.reaper.last_ran = self.reaper.last_ran.max(now);
        if gap < STALL {
            return;
        }
        for member in self.roster.members.values_mut() {
            member.met = member.met + gap;
            member.heard = member.heard + gap;
            member.heard_directly = member.heard_directly + gap;
        }
        for link in self.links.values_mut() {
            link.opened = link.opened + gap;
            link.heard = link.heard + gap;
        }
        if gap >= FADE {
            self.reaper.groggy_until = now + TIMEOUT;
            self.reaper.doubtful_until = now + DOUBT;
        }
        if gap >= LONG_STALL && self.head_count() > 1 {
            self.rejoin(now);
        }
    }

    /// A peer says that it dropped this life of ours. Without grounds of our own we take no notice,
    /// and it takes us back as we are: otherwise anyone could strip us of our claims.
    pub(super) fn learn_of_drop(&mut self, now: Instant, dropped: Option<Life>) {
        if dropped == Some(self.own.life()) && self.reaper.doubts_itself(now) {
            self.rejoin(now);
        }
    }

    pub(super) fn reap(&mut self, now: Instant) {
        for member in self.roster.members.values_mut() {
            member.is_faded = now - member.heard >= FADE;
        }
        self.review_company(now);
        let announces = self.vip() == self.id && self.reaper.may_announce(now);
        let mut gone = Vec::new();
        for (&id, member) in &self.roster.members {
            let silence = now - member.heard;
            let stay = Stay { id, life: member.record.life };
            if silence >= REAP && member.is_reaped {
                gone.push((stay, Departure::Reaped, false));
            } else if silence >= REAP && announces && member.is_visible() {
                gone.push((stay, Departure::Reaped, true));
            } else if silence >= TIMEOUT || (!member.is_visible() && now - member.met >= NO_SHOW) {
                gone.push((stay, Departure::Timeout, false));
            }
        }
        for (stay, reason, announce) in gone {
            if announce {
                self.publish(now, Topic::Control, &Packet::Reap(stay));
                self.out.emit(Event::Reaped(stay.id));
            }
            self.lose(now, stay.id, reason);
        }
    }

    /// Its link may outlast it, and by then we would have forgotten where to dial.
    fn lose(&mut self, now: Instant, id: PlayerId, reason: Departure) {
        if self.links.contains_key(&id) {
            self.keep_dialling(now, now, id);
        }
        self.drop_member(now, id, reason);
    }

    pub(super) fn on_reap(&mut self, now: Instant, from: PlayerId, stay: Stay) {
        // It may have seen a lower ID fade a moment before we do, but no more than that.
        let outranked = self
            .roster
            .visible()
            .take_while(|(id, _)| *id < from)
            .any(|(id, member)| id != stay.id && now - member.heard < FADE);
        let is_current = self.roster.has(stay);
        let Some(member) = self.roster.members.get_mut(&stay.id).filter(|_| is_current) else {
            self.out.stats.dropped += u64::from(stay.id == self.id);
            return;
        };
        if outranked || self.id < from || now - member.heard < FADE {
            return self.count_dropped();
        }
        member.is_reaped = true;
        if now - member.heard >= REAP {
            self.lose(now, stay.id, Departure::Reaped);
        }
    }

    /// Works out what follows from who is still heard: the VIP, and whether we are cut off.
    pub(super) fn review_company(&mut self, now: Instant) {
        let lowest_heard =
            self.roster.visible().find(|(_, member)| !member.is_faded).map(|(id, _)| id);
        let others = self.head_count() - 1;
        match (lowest_heard, self.reaper.blackout) {
            (None, None) if others > 0 => self.reaper.blackout = Some(others),
            (Some(_), Some(_)) => {
                self.reaper.blackout = None;
                self.reaper.doubtful_until = now + DOUBT;
            }
            _ => {}
        }
        self.clock.set_company(now, lowest_heard.is_some());
        let vip = lowest_heard.map_or(self.id, |lowest| lowest.min(self.id));
        if std::mem::replace(&mut self.reaper.vip, vip) != vip {
            self.out.emit(Event::Vip(vip));
        }
    }
}
