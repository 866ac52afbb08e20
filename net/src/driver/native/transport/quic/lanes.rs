//! Datagrams to and from players, which go round the swarm: it knows only streams.
//!
//! A player has a lane while it has a connection that carries datagrams. We send on the newest, as
//! a link does, and receive on all. A connection may lock the table, so the table never locks one.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use bytes::Bytes;

use super::connection::Connection;
use crate::PlayerId;
use crate::driver::locked::{Locked, lock};
use crate::proto::Losses;

/// Datagrams from one player that may wait to be read: a whole window of a blob, and play beside it.
const MAX_UNREAD: usize = 256;

pub(in crate::driver::native) enum LaneEvent {
    /// The lane has opened or closed, or has moved to another connection.
    Changed,
    Datagram(Bytes),
}

#[derive(Clone, Default)]
pub(in crate::driver::native) struct Lanes(Locked<Table>);

#[derive(Default)]
struct Table {
    lanes: BTreeMap<PlayerId, Lane>,
    changed: BTreeSet<PlayerId>,
    with_unread: BTreeSet<PlayerId>,
    dropped: usize,
    reader: Option<Waker>,
}

#[derive(Default)]
struct Lane {
    /// Oldest first.
    connections: Vec<Weak<Mutex<Connection>>>,
    unread: VecDeque<Bytes>,
}

impl Table {
    fn wake_reader(&mut self) {
        self.reader.take().into_iter().for_each(Waker::wake);
    }
}

impl Lanes {
    pub(super) fn join(&self, player: PlayerId, connection: &Locked<Connection>) -> Membership {
        let mut table = lock(&self.0);
        table.lanes.entry(player).or_default().connections.push(Arc::downgrade(connection));
        table.changed.insert(player);
        table.wake_reader();
        drop(table);
        let lanes = self.clone();
        lock(connection).deliver_datagrams_to(Box::new(move |all| lanes.deliver(player, all)));
        Membership { lanes: self.clone(), player, connection: Arc::downgrade(connection) }
    }

    fn deliver(&self, player: PlayerId, datagrams: impl Iterator<Item = Bytes>) {
        let table = &mut *lock(&self.0);
        let Some(lane) = table.lanes.get_mut(&player) else { return };
        for datagram in datagrams {
            if lane.unread.len() == MAX_UNREAD {
                lane.unread.pop_front();
                table.dropped += 1;
            }
            lane.unread.push_back(datagram);
        }
        table.with_unread.insert(player);
        table.wake_reader();
    }

    fn sender(&self, player: PlayerId) -> Option<Locked<Connection>> {
        lock(&self.0).lanes.get(&player)?.connections.last()?.upgrade()
    }

    pub fn is_open(&self, player: PlayerId) -> bool {
        lock(&self.0).lanes.contains_key(&player)
    }

    pub fn send(&self, player: PlayerId, datagram: Arc<[u8]>) {
        let datagram = Bytes::from_owner(datagram);
        if !self.sender(player).is_some_and(|sender| lock(&sender).send_datagram(datagram)) {
            lock(&self.0).dropped += 1;
        }
    }

    /// How long acknowledgements may wait, beyond QUIC's 25 ms. Set it again at each change.
    pub fn delay_acks(&self, player: PlayerId, delay: Duration) {
        let connections = lock(&self.0).lanes.get(&player).map(|lane| lane.connections.clone());
        for connection in connections.iter().flatten().filter_map(Weak::upgrade) {
            lock(&connection).set_slack(delay);
        }
    }

    /// Of the connection that we send on, since it began.
    pub fn losses(&self, player: PlayerId) -> Losses {
        self.sender(player).map(|sender| lock(&sender).losses()).unwrap_or_default()
    }

    /// How many datagrams have found no room since the last call.
    pub fn take_dropped(&self) -> usize {
        std::mem::take(&mut lock(&self.0).dropped)
    }

    pub fn poll(&self, cx: &Context<'_>) -> Poll<(PlayerId, LaneEvent)> {
        let table = &mut *lock(&self.0);
        if let Some(player) = table.changed.pop_first() {
            return Poll::Ready((player, LaneEvent::Changed));
        }
        while let Some(&player) = table.with_unread.first() {
            match table.lanes.get_mut(&player).and_then(|lane| lane.unread.pop_front()) {
                Some(datagram) => return Poll::Ready((player, LaneEvent::Datagram(datagram))),
                None => table.with_unread.remove(&player),
            };
        }
        table.reader.get_or_insert_with(|| cx.waker().clone()).clone_from(cx.waker());
        Poll::Pending
    }
}

/// A connection is part of its player's lane until this is dropped.
pub(super) struct Membership {
    lanes: Lanes,
    player: PlayerId,
    connection: Weak<Mutex<Connection>>,
}

impl Drop for Membership {
    fn drop(&mut self) {
        let mut table = lock(&self.lanes.0);
        if let Some(lane) = table.lanes.get_mut(&self.player) {
            lane.connections.retain(|connection| !connection.ptr_eq(&self.connection));
            if lane.connections.is_empty() {
                table.lanes.remove(&self.player);
            }
        }
        table.changed.insert(self.player);
        table.wake_reader();
    }
}
