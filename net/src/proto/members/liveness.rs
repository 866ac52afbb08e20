//! Silence, and what follows from it. Each peer goes by what it hears itself: the VIP's word only lets
//! it drop at 3 s a player that it would have dropped at 5 s, so the VIP has a duty and no power.

use std::time::Duration;

use super::lan_only;
use super::roster::Roster;
use crate::proto::context::{Context, Effect, RETRY, To};
use crate::proto::instant::Instant;
use crate::proto::link::table::{ASK_PERIOD, Links};
use crate::proto::timers::Timer;
use crate::proto::timings::TIMEOUT;
use crate::proto::wire::{Instance, Packet};
use crate::{Departure, DropReason, Event, Notice, PlayerId};

/// After a stall this long we have surely been dropped, and may have been forgotten.
const LONG_STALL: Duration = Duration::from_secs(60);
/// How long after a stall or a blackout we believe a peer who says that it dropped us.
const DOUBT: Duration = Duration::from_secs(10);

/// With this many members for each that we hear, helpers are few.
const MEMBERS_PER_HELPER: usize = 6;

pub(in crate::proto) struct Liveness {
    vip: PlayerId,
    /// Until then, silence is more likely our fault than theirs.
    recovering_until: Instant,
    doubtful_until: Instant,
    /// How many players all fell silent, if nobody has been heard since.
    blackout: Option<usize>,
}

impl Liveness {
    pub fn new(me: PlayerId) -> Self {
        let (recovering_until, doubtful_until, blackout) = Default::default();
        Self { vip: me, recovering_until, doubtful_until, blackout }
    }

    pub fn vip(&self) -> PlayerId {
        self.vip
    }

    pub fn on_stall(&mut self, cx: &mut Context, roster: &Roster, stall: Duration) {
        tracing::debug!(?stall, "we were not running");
        if stall >= cx.timings.fade {
            self.recovering_until = cx.now + cx.timings.timeout;
            self.doubtful_until = cx.now + DOUBT;
        }
        if stall >= LONG_STALL && roster.head_count() > 1 {
            cx.push(Effect::Rejoin);
        }
    }

    /// A peer says that it dropped our present incarnation. Without grounds of our own we take no
    /// notice, and it takes us back as we are: otherwise anyone could strip us of our claims.
    pub fn on_being_dropped(&self, cx: &mut Context) {
        if self.blackout.is_some() || cx.now < self.doubtful_until {
            cx.push(Effect::Rejoin);
        }
    }

    /// Fades and expels whoever has been silent for long enough. Returns as [`Self::review`] does.
    pub fn check(
        &mut self,
        cx: &mut Context,
        links: &Links,
        roster: &mut Roster,
        starved_at: Instant,
    ) -> bool {
        roster.mark_faded(cx);
        let has_company = self.review(cx, roster);
        let timings = cx.timings;
        let announces = self.vip == cx.me
            && cx.now >= self.recovering_until
            && self.blackout.is_none_or(|lost| lost == 1);
        for (id, member) in roster.iter() {
            let silence = cx.now - member.heard;
            let excused = if member.may_be_unread(id, links) { starved_at } else { member.heard };
            let gives_up_at =
                (member.heard.max(excused) + TIMEOUT).min(member.heard + timings.timeout);
            let has_not_shown = !member.is_shown() && cx.now - member.met >= timings.introduction;
            let may_reap = member.is_reaped || announces && member.is_shown();
            if may_reap && is_due_for_reap(cx, links, roster, silence) {
                if !member.is_reaped {
                    announce(
                        cx,
                        links,
                        roster,
                        Instance { id, incarnation: member.profile.incarnation },
                    );
                    cx.emit(Event::Reaped(id));
                }
                expel(cx, roster, id, Departure::Reaped);
            } else if cx.now >= gives_up_at || has_not_shown {
                expel(cx, roster, id, Departure::Timeout);
            } else {
                let next = [timings.fade, timings.reap].into_iter().find(|stage| silence < *stage);
                // Past the reap we may become the VIP at any moment.
                cx.set_timer(
                    Timer::Liveness,
                    gives_up_at.min(member.heard + next.unwrap_or(silence + RETRY)),
                );
            }
        }
        has_company
    }

    pub fn on_reap(
        &self,
        cx: &mut Context,
        links: &Links,
        roster: &mut Roster,
        from: PlayerId,
        reaped: Instance,
    ) {
        roster.on_gone(cx, reaped);
        let Some(member) = roster.get(reaped.id).filter(|_| roster.has(reaped)) else {
            if reaped.id == cx.me {
                cx.discard(from, DropReason::Contradicted);
            }
            return;
        };
        let (silence, fade) = (cx.now - member.heard, cx.timings.fade);
        // It may have seen a lower ID fade a moment before we do, but no more than that.
        let mut lower = roster.shown().take_while(|(id, _)| *id < from);
        let is_outranked =
            lower.any(|(id, member)| id != reaped.id && cx.now - member.heard < fade);
        drop(lower);
        if is_outranked || cx.me < from || silence < fade {
            return cx.discard(from, DropReason::Contradicted);
        }
        roster.mark_reaped(reaped.id);
        if is_due_for_reap(cx, links, roster, silence) {
            expel(cx, roster, reaped.id, Departure::Reaped);
        }
    }

    /// Works out the VIP, and whether we are cut off. Returns whether anyone is still heard.
    pub fn review(&mut self, cx: &mut Context, roster: &Roster) -> bool {
        let lowest_heard = roster.shown().find(|(_, member)| !member.is_faded).map(|(id, _)| id);
        let others = roster.head_count() - 1;
        match (lowest_heard, self.blackout) {
            (None, None) if others > 0 => self.blackout = Some(others),
            (Some(_), Some(_)) => (self.blackout, self.doubtful_until) = (None, cx.now + DOUBT),
            _ => {}
        }
        let vip = lowest_heard.map_or(cx.me, |lowest| lowest.min(cx.me));
        if std::mem::replace(&mut self.vip, vip) != vip {
            cx.emit(Event::Vip(vip));
        }
        lowest_heard.is_some()
    }
}

/// A helper takes two of its round trips to start, so where one is slow, the reap waits for three. Where a
/// few must serve a whole room, no other makes good a lost request, so it waits as long as it can.
fn is_due_for_reap(cx: &Context, links: &Links, roster: &Roster, silence: Duration) -> bool {
    let helpers = links.iter().filter(|(id, _)| roster.hears_directly(cx, links, *id));
    let helpers = Vec::from_iter(helpers);
    let has_few = !helpers.is_empty() && helpers.len() * MEMBERS_PER_HELPER <= roster.iter().len();
    if has_few && silence < TIMEOUT - ASK_PERIOD {
        return false;
    }
    let mut round_trips = helpers.into_iter().filter_map(|(_, link)| link.round_trip());
    let has_had_time = |round_trip: Duration| {
        silence >= (cx.timings.seek_helper + ASK_PERIOD + 3 * round_trip).min(TIMEOUT - ASK_PERIOD)
    };
    silence >= cx.timings.reap && round_trips.all(has_had_time)
}

fn announce(cx: &mut Context, links: &Links, roster: &Roster, reaped: Instance) {
    let reap = Packet::Reap(reaped).encode();
    if cx.is_lan_only || !roster.is_lan_only(reaped.id) {
        return cx.send(To::Room, reap);
    }
    for (id, _) in roster.iter().filter(|(id, _)| lan_only::may_name(links, roster, reaped.id, *id))
    {
        cx.send(To::One(id), reap.clone());
    }
}

/// A member that fell silent along with its helper is most likely still in the room.
fn expel(cx: &mut Context, roster: &Roster, id: PlayerId, reason: Departure) {
    let helper = roster.get(id).filter(|it| it.is_shown()).and_then(|it| it.via.helper());
    if helper.is_some_and(|helper| roster.get(helper).is_none_or(|helper| helper.is_faded)) {
        cx.push(Effect::Notify(Notice::HelperGone));
    }
    cx.push(Effect::Expel(id, reason));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proto::members::profile::OwnProfile;
    use crate::proto::wire::{Entries, Incarnation, WholeProfile};

    /// When a member that falls silent is expelled, and why, with only the timer to wake us.
    fn expulsion(is_vip_ours: bool) -> (u64, Departure) {
        let (mut cx, mut roster) = (Context::of_player(1), Roster::default());
        let (mut liveness, mut links) =
            (Liveness::new(cx.me), Links::new(&crate::Config::new("g")));
        let [silent, other] =
            [255, if is_vip_ours { 254 } else { 0 }].map(|byte| PlayerId::from_bytes([byte; 32]));
        for id in [silent, other] {
            let profile = OwnProfile::new(Incarnation(1), "Fox".into(), false).get().clone();
            roster.on_profile(
                &mut cx,
                &mut links,
                id,
                Some(id),
                WholeProfile(profile, Entries::default()),
            );
            (0..2).for_each(|_| roster.on_frames(&mut cx, id));
        }
        loop {
            cx.now = cx.now + Duration::from_millis(100);
            roster.hear_directly(
                &mut cx,
                Instance { id: other, incarnation: Incarnation(1) },
                crate::Route::Direct,
            );
            if cx.timers.take_due(Timer::Liveness, cx.now + RETRY / 2).is_some() {
                liveness.check(&mut cx, &links, &mut roster, Instant::START);
            }
            for effect in cx.take_effects() {
                if let Effect::Expel(id, reason) = effect {
                    assert_eq!(id, silent);
                    return (cx.now.micros() / 1000, reason);
                }
            }
            assert!(cx.now.micros() < 60_000_000, "its timer was never set again");
        }
    }

    #[test]
    fn the_vip_reaps_at_three_seconds_and_the_others_give_up_at_five() {
        assert_eq!(
            [true, false].map(expulsion),
            [(3000, Departure::Reaped), (5000, Departure::Timeout)]
        );
    }
}
