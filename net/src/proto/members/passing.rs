//! Passing a speaker's signed speech on to other listeners, when there are too many for its own line.

use std::sync::Arc;
use std::time::Duration;

use super::forwarding::is_genuine;
use super::lan_only;
use super::roster::Roster;
use crate::proto::budget::OVERHEAD_BYTES;
use crate::proto::context::{Context, Effect};
use crate::proto::instant::{Budget, Cooldown};
use crate::proto::io::{Delivery, Output};
use crate::proto::limits::{MAX_DATAGRAM, PASSED_ON};
use crate::proto::link::table::Links;
use crate::proto::wire::{Packet, PassOn};
use crate::{DropReason, PlayerId};

/// A speaker needs one refusal, which may take a round trip to have its effect.
const DECLINE_PERIOD: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(in crate::proto) struct Passing {
    upload: Budget,
    declining: Cooldown,
}

impl Passing {
    /// Returns the speech, which is for us too.
    pub fn pass_on(
        &mut self,
        cx: &mut Context,
        (links, roster): (&Links, &Roster),
        from: PlayerId,
        PassOn(names, signed): PassOn,
    ) -> Option<Packet> {
        let speech = Packet::decode(&signed.packet).filter(|it| matches!(it, Packet::Speech(_)));
        // The listeners would blame us for a bad signature.
        let is_sound = signed.author == from && signed.to.is_none() && is_genuine(cx, &signed);
        let bytes: Arc<[u8]> = Packet::Signed(signed).encode();
        if speech.is_none() || !is_sound || bytes.len() > MAX_DATAGRAM {
            cx.strike(from, DropReason::Forged);
            return None;
        }
        let is_named = |id: &PlayerId| *id != from && names.contains(&id.fingerprint());
        let mut served = 0;
        for id in Vec::from_iter(links.iter().map(|(id, _)| id).filter(is_named)) {
            if roster.hears_directly(cx, links, id)
                && lan_only::may_meet(links, roster, [from, id])
                && self.upload.spend(cx.now, PASSED_ON, (bytes.len() + OVERHEAD_BYTES) as u64)
            {
                cx.output(Output::Send(id, Delivery::Unreliable, bytes.clone()));
                served += 1;
            }
        }
        cx.push(Effect::Burst);
        let is_thin = cx.budget.limit().is_some_and(|limit| limit < PASSED_ON.per_second);
        if (served < names.len() || is_thin) && self.declining.is_ready(cx.now, DECLINE_PERIOD) {
            cx.send_on_link(from, &Packet::Decline(()));
        }
        speech
    }
}
