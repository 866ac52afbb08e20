//! Meeting through Nostr relays, which pass small events to whoever has subscribed to a room's topic.
//! `docs/developers/protocol.md` describes the events.

mod event;
mod meeting;
mod message;
mod relays;
#[cfg_attr(not(target_family = "wasm"), path = "socket/native.rs")]
#[cfg_attr(target_family = "wasm", path = "socket/web.rs")]
mod socket;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::task::{Context, Poll};

pub(crate) use self::meeting::{Company, Friend, Heard, Meeting, listens};
pub(crate) use self::relays::Health;
use self::relays::{Action, RelayId};
use self::socket::WebSocket;
use super::interface::wall_time;
use crate::proto::Instant;
use crate::{Config, Identity};

/// After this many from one relay, the rest of the network's loop gets a turn.
const REPORTS_PER_TURN: usize = 32;

/// A [`Meeting`] on real sockets.
pub(crate) struct Nostr {
    pub meeting: Meeting,
    sockets: BTreeMap<RelayId, WebSocket>,
}

impl Nostr {
    /// `None` unless the user has chosen it.
    pub fn new(config: &Config, identity: &Identity) -> Option<Self> {
        let meeting = Meeting::new(config, config.servers_in_use()?, identity.clone());
        Some(Self { meeting, sockets: BTreeMap::new() })
    }

    /// Call it until it gives `None`, and again after each call to the meeting.
    pub fn poll(&mut self, cx: &mut Context<'_>, now: Instant) -> Option<Heard> {
        self.act(cx);
        for (&relay, socket) in &mut self.sockets {
            let mut left = REPORTS_PER_TURN;
            while left > 0
                && let Poll::Ready(report) = socket.poll(cx)
            {
                left = if report == relays::Report::Closed { 0 } else { left - 1 };
                self.meeting.on_report(now, relay, report);
            }
            if left == 0 {
                cx.waker().wake_by_ref();
            }
        }
        self.act(cx);
        self.meeting.next_heard()
    }

    fn act(&mut self, cx: &Context<'_>) {
        while let Some(action) = self.meeting.next_action(wall_time()) {
            match action {
                Action::Connect(relay, url) => {
                    drop(self.sockets.insert(relay, WebSocket::open(url)))
                }
                Action::Close(relay) => drop(self.sockets.remove(&relay)),
                Action::Send(relay, text) => {
                    if let Some(socket) = self.sockets.get_mut(&relay) {
                        socket.send(text);
                    }
                }
            }
            cx.waker().wake_by_ref();
        }
    }
}
