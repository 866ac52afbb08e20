//! Puts our frames into packets, and sends them as the plan says.

use std::collections::VecDeque;
use std::sync::Arc;

use rand::RngExt;

use super::frame::{Frame, VOICE};
use super::passers::Passers;
use super::plan::{Listener, Plan, Role, Way};
use crate::PlayerId;
use crate::player::sealed::Seal;
use crate::proto::context::{Effect, To};
use crate::proto::instant::Instant;
use crate::proto::limits::{
    BEST_VOICE_BITRATE, MAX_BUFFERED_SPEECH, MAX_SPEECH_FRAMES, MAX_VOICE_FRAME, VOICE_BYTES,
};
use crate::proto::members::scope::Scope;
use crate::proto::wire::{FrameNumber, Packet, Speech};

/// The part of a limited uplink that speech may take, in hundredths.
const SHARE_OF_UPLINK: u64 = 70;
/// Of the frames in one packet. Signed, and with the names of its listeners, it still fits a datagram.
const MOST_BYTES: usize = 720;

#[derive(Default)]
pub(super) struct Sender {
    /// The latest last. It has the number before `next`.
    recent: VecDeque<Frame>,
    next: FrameNumber,
    /// How many of those wait for a plain packet, and for a signed one.
    unsent: [usize; 2],
    bitrate: Option<u32>,
    passers: Passers,
}

impl Sender {
    pub fn bitrate(&self) -> u32 {
        self.bitrate.unwrap_or(BEST_VOICE_BITRATE)
    }

    pub fn speak(&mut self, scope: &mut Scope<'_>, listeners: Vec<PlayerId>, frame: Frame) {
        self.recent.push_back(frame);
        self.recent.drain(..self.recent.len().saturating_sub(MAX_SPEECH_FRAMES));
        self.next += 1;
        self.unsent = self.unsent.map(|unsent| unsent + 1);
        let plan = self.plan(scope, listeners);
        for is_signed in [false, true] {
            let unsent = self.unsent[usize::from(is_signed)];
            let bytes: usize = self.recent.iter().rev().take(unsent).map(|it| it.bytes.len()).sum();
            if unsent >= plan.quality.frames_if(is_signed) || bytes + MAX_VOICE_FRAME > MOST_BYTES {
                self.send(scope, &plan, is_signed);
            }
        }
    }

    pub fn pause(&mut self, scope: &mut Scope<'_>, listeners: Vec<PlayerId>) {
        if self.unsent != [0; 2] {
            let plan = self.plan(scope, listeners);
            self.send(scope, &plan, false);
            self.send(scope, &plan, true);
        }
        self.forget_frames();
        self.next += 2 * MAX_BUFFERED_SPEECH as FrameNumber;
    }

    pub fn forget_frames(&mut self) {
        self.recent.clear();
        self.unsent = [0; 2];
    }

    fn plan(&mut self, scope: &mut Scope<'_>, mut ids: Vec<PlayerId>) -> Plan {
        // The order lasts, and differs from speaker to speaker, so that each asks others for help.
        ids.sort_by_key(|id| id.fingerprint() ^ scope.cx.me.fingerprint());
        let listeners = Vec::from_iter(ids.into_iter().map(|id| Listener {
            id,
            role: self.role_of(scope, id),
            is_lan_only: scope.roster.is_lan_only(id),
            loss: scope.loss(scope.first_hop(id)).unwrap_or(0.0),
        }));
        let (now, mut plan) = (scope.cx.now, Plan::within(VOICE_BYTES, &listeners));
        let share = scope.cx.budget.limit().map(|limit| (limit * SHARE_OF_UPLINK / 100) as usize);
        if let Some(share) = share.filter(|share| *share < plan.cost()) {
            plan = Plan::within(share, &listeners);
            scope.cx.budget.note_lack(now);
        }
        let before = scope.cx.budget.set_speech(now, plan.cost() as u64);
        if plan.cost() as u64 > before {
            scope.cx.push(Effect::Burst);
        }
        self.bitrate = Some(plan.quality.bitrate);
        plan
    }

    fn role_of(&self, scope: &Scope<'_>, id: PlayerId) -> Role {
        if scope.is_forwarded(id) {
            Role::BehindHelper
        } else if self.passers.is_fit(scope, id) {
            Role::Any
        } else {
            Role::Leaf
        }
    }

    fn send(&mut self, scope: &mut Scope<'_>, plan: &Plan, is_signed: bool) {
        let unsent = std::mem::take(&mut self.unsent[usize::from(is_signed)]);
        if unsent == 0 {
            return;
        }
        let (mut groups, mut most_copies) = (Vec::new(), 1);
        for route in plan.routes.iter().filter(|route| route.is_signed() == is_signed) {
            let packet = match &route.way {
                Way::Direct => Some(self.packet(unsent * route.copies)),
                Way::Sealed => sealed(scope, route.to, &self.packet(unsent * route.copies)),
                Way::PassedOn(others) => {
                    groups.push((route.to, others.clone()));
                    most_copies = most_copies.max(route.copies);
                    None
                }
            };
            if let Some(packet) = packet {
                scope.cx.send(To::One(route.to), packet);
            }
        }
        if !groups.is_empty() {
            self.passers.watch(scope, &Vec::from_iter(groups.iter().map(|(id, _)| *id)));
            scope.cx.send(To::Groups(groups), self.packet(unsent * most_copies));
        }
    }

    /// The latest frames, as many of them as fit.
    fn packet(&self, count: usize) -> Arc<[u8]> {
        let mut bytes = 0;
        let fitting = self.recent.iter().rev().take(count).take_while(|frame| {
            bytes += frame.bytes.len();
            bytes <= MOST_BYTES
        });
        let count = fitting.count();
        let frames = || self.recent.range(self.recent.len() - count..);
        let quiet = frames().rev().fold(0, |bits, frame| bits << 1 | u16::from(frame.is_quiet));
        let frames = frames().map(|frame| frame.bytes.to_vec().into()).collect();
        Packet::Speech(Speech(self.next - count as FrameNumber, quiet, frames)).encode()
    }

    pub fn on_decline(&mut self, now: Instant, from: PlayerId) {
        self.passers.on_decline(now, from);
    }

    pub fn remove(&mut self, id: PlayerId) {
        self.passers.remove(id);
    }
}

fn sealed(scope: &mut Scope<'_>, to: PlayerId, packet: &[u8]) -> Option<Arc<[u8]>> {
    let (seal, nonce) = (Seal { purpose: VOICE, from: scope.cx.me, to }, scope.cx.rng.random());
    Some(Packet::SealedSpeech(seal.close(scope.cx.identity(), nonce, packet)?).encode())
}
