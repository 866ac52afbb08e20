//! A socket, the connections on it, and the one task that receives and sends for them all.

use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use quinn_proto::{ConnectionError, ConnectionHandle, DatagramEvent, Incoming, Transmit};
use quinn_udp::RecvMeta;
use socket2::Type;
use tokio::task::JoinHandle;
use tokio::time::{Sleep, sleep};

use super::agenda::Agenda;
use super::connection::{Connection, Persistence};
use super::muxer::{self, Upgrade};
use super::settings::Settings;
use super::shared_port::SharedPort;
use super::tls::{NO_SERVER_NAME, Verifier};
use crate::driver::locked::{Locked, lock};
use crate::driver::native::transport::Controls;
use crate::driver::native::udp::{self, Batch, Udp};

/// After this many reads of the socket, other tasks get a turn to use what has come.
const BATCHES_PER_TURN: usize = 4;

/// Dropping it closes its connections and its socket.
pub(super) struct Endpoint {
    address: SocketAddr,
    settings: Arc<Settings>,
    /// A node has none.
    controls: Option<Controls>,
    state: Locked<State>,
    task: JoinHandle<()>,
}

struct State {
    quic: quinn_proto::Endpoint,
    socket: Arc<Udp>,
    address: SocketAddr,
    shared_port: SharedPort,
    connections: BTreeMap<ConnectionHandle, Locked<Connection>>,
    agenda: Locked<Agenda>,
    /// Dials that have come. quinn limits their number.
    incoming: VecDeque<Incoming>,
    listener: Option<Waker>,
    failure: Option<io::Error>,
    /// Empty between uses.
    buffer: Vec<u8>,
    due: Vec<ConnectionHandle>,
}

impl Endpoint {
    pub fn bind(
        at: SocketAddr,
        is_listening: bool,
        settings: Arc<Settings>,
        controls: Option<Controls>,
        shared_port: SharedPort,
    ) -> io::Result<Self> {
        let sent = controls.as_ref().map(|it| it.uploaded.clone()).unwrap_or_default();
        let socket = Arc::new(Udp::bind(udp::socket_for(at, Type::DGRAM)?, at, sent)?);
        let address = socket.io.local_addr()?;
        if is_listening {
            shared_port.add(address, &socket);
        }
        let (connections, agenda, incoming, listener, failure, buffer, due) = Default::default();
        let quic = settings.endpoint(is_listening);
        let state = State {
            quic,
            socket,
            address,
            shared_port,
            connections,
            agenda,
            incoming,
            listener,
            failure,
            buffer,
            due,
        };
        let state = Arc::new(Mutex::new(state));
        let task = tokio::spawn(run(Arc::downgrade(&state)));
        Ok(Self { address, settings, controls, state, task })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn controls(&self) -> Option<&Controls> {
        self.controls.as_ref()
    }

    pub fn is_running(&self) -> bool {
        !self.task.is_finished()
    }

    pub fn has_connections(&self) -> bool {
        !lock(&self.state).connections.is_empty()
    }

    pub fn dial(&self, to: SocketAddr) -> io::Result<Upgrade> {
        let is_once = self.controls().is_some_and(Controls::is_dialling_once);
        let persistence = if is_once { Persistence::Once } else { Persistence::Repeat };
        let verifier = Arc::<Verifier>::default();
        let config = self.settings.client(verifier.clone())?;
        let mut state = lock(&self.state);
        let opened = state.quic.connect(Instant::now(), config, to, NO_SERVER_NAME);
        let connection = state.add(opened.map_err(io::Error::other)?, persistence);
        Ok(muxer::handshake(connection, verifier, self.controls()))
    }

    /// An error means that the socket is dead.
    pub fn poll_incoming(&self, cx: &Context<'_>) -> Poll<io::Result<Incoming>> {
        let mut state = lock(&self.state);
        state.listener.get_or_insert_with(|| cx.waker().clone()).clone_from(cx.waker());
        let next = state.failure.take().map(Err).or_else(|| state.incoming.pop_front().map(Ok));
        next.map_or(Poll::Pending, Poll::Ready)
    }

    pub fn accept(&self, incoming: Incoming) -> io::Result<Upgrade> {
        let verifier = Arc::<Verifier>::default();
        let config = self.settings.server(verifier.clone());
        let state = &mut *lock(&self.state);
        let config = match config {
            Ok(config) => config,
            Err(error) => {
                state.quic.ignore(incoming);
                return Err(error);
            }
        };
        match state.quic.accept(incoming, Instant::now(), &mut state.buffer, Some(config)) {
            Ok(opened) => Ok(muxer::handshake(
                state.add(opened, Persistence::Repeat),
                verifier,
                self.controls(),
            )),
            Err(error) => {
                state.respond(error.response);
                Err(error.cause.into())
            }
        }
    }

    /// Asks the dialler to come again with proof of its address, and remembers nothing of it.
    pub fn retry(&self, incoming: Incoming) {
        let state = &mut *lock(&self.state);
        match state.quic.retry(incoming, &mut state.buffer) {
            Ok(response) => state.respond(Some(response)),
            Err(error) => state.quic.ignore(error.into_incoming()),
        }
    }

    pub fn ignore(&self, incoming: Incoming) {
        lock(&self.state).quic.ignore(incoming);
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        self.task.abort();
        lock(&self.state).close();
    }
}

async fn run(state: Weak<Mutex<State>>) {
    let (mut batch, mut alarm) = (Batch::new(), pin!(sleep(Duration::ZERO)));
    let mut has_yielded = false;
    poll_fn(|cx| {
        let Some(state) = state.upgrade() else { return Poll::Ready(()) };
        let mut state = lock(&state);
        if !has_yielded && let Err(error) = state.receive(cx, &mut batch) {
            state.failure = Some(error);
            state.close();
            return Poll::Ready(());
        }
        // Tasks that were woken with this one may have more to write, so they go first. That is
        // how a datagram and a stream's bytes of the same tick come to share a packet.
        has_yielded = !has_yielded && lock(&state.agenda).has_ready();
        if has_yielded {
            cx.waker().wake_by_ref();
        } else {
            state.give_turns();
            state.sleep(cx, alarm.as_mut());
        }
        Poll::Pending
    })
    .await;
}

impl State {
    fn add(
        &mut self,
        opened: (ConnectionHandle, quinn_proto::Connection),
        persistence: Persistence,
    ) -> Locked<Connection> {
        let handle = opened.0;
        let connection = Connection::new(opened, self.agenda.clone(), persistence);
        let connection = Arc::new(Mutex::new(connection));
        self.connections.insert(handle, connection.clone());
        connection
    }

    fn receive(&mut self, cx: &mut Context<'_>, batch: &mut Batch) -> io::Result<()> {
        for _ in 0..BATCHES_PER_TURN {
            if self.socket.poll_receive(cx, batch)?.is_pending() {
                break;
            }
            let now = Instant::now();
            batch.packets().for_each(|(meta, packet)| self.route(meta, packet, now));
        }
        Ok(())
    }

    fn route(&mut self, meta: &RecvMeta, packet: &[u8], now: Instant) {
        if self.shared_port.divert(self.address, meta, packet) {
            return;
        }
        match self.quic.handle(now, meta.addr, meta.dst_ip, None, packet.into(), &mut self.buffer) {
            Some(DatagramEvent::ConnectionEvent(handle, event)) => {
                if let Some(connection) = self.connections.get(&handle) {
                    lock(connection).receive(event, packet.len(), now);
                }
            }
            Some(DatagramEvent::NewConnection(incoming)) => {
                self.incoming.push_back(incoming);
                self.listener.take().into_iter().for_each(Waker::wake);
            }
            Some(DatagramEvent::Response(response)) => self.respond(Some(response)),
            None => {}
        }
    }

    fn respond(&mut self, response: Option<Transmit>) {
        if let Some(Transmit { destination, src_ip, size, .. }) = response {
            self.socket.send(destination, src_ip, &self.buffer[..size]);
        }
        self.buffer.clear();
    }

    fn give_turns(&mut self) {
        let now = Instant::now();
        lock(&self.agenda).take(now, &mut self.due);
        for handle in self.due.drain(..) {
            if let Some(connection) = self.connections.get(&handle)
                && !lock(connection).take_turn(&mut self.quic, &self.socket, &mut self.buffer, now)
            {
                self.connections.remove(&handle);
            }
        }
    }

    /// Arranges to be woken by a packet, a write or a timer.
    fn sleep(&mut self, cx: &mut Context<'_>, mut alarm: Pin<&mut Sleep>) {
        let mut agenda = lock(&self.agenda);
        agenda.wake_on_add(cx.waker());
        let has_rung = agenda.next_alarm().is_some_and(|at| {
            if alarm.deadline() != at.into() {
                alarm.as_mut().reset(at.into());
            }
            alarm.poll(cx).is_ready()
        });
        if has_rung || agenda.has_ready() || self.socket.io.poll_recv_ready(cx).is_ready() {
            cx.waker().wake_by_ref();
        }
    }

    fn close(&mut self) {
        for connection in self.connections.values() {
            lock(connection).close(ConnectionError::LocallyClosed);
        }
        self.give_turns();
        self.incoming.drain(..).for_each(|incoming| self.quic.ignore(incoming));
        self.listener.take().into_iter().for_each(Waker::wake);
    }
}
