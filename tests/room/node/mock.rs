//! A rendezvous node on loopback that answers with whatever bytes a test gives it.

use std::future::poll_fn;
use std::io;
use std::sync::{Arc, Mutex, mpsc};

use futures::channel::oneshot;
use futures::{AsyncReadExt, AsyncWriteExt, StreamExt};
use libp2p::core::muxing::StreamMuxerExt;
use libp2p::core::transport::{ListenerId, TransportEvent};
use libp2p::identity::Keypair;
use libp2p::quic::{self, Connection, Stream};
use libp2p::{PeerId, Transport};

use crate::process::{QUIC_ON_LOOPBACK, eventually};

pub const PROTOCOL: &str = "/rendezvous/1.0.0";

/// The kinds of message.
pub const REGISTER: u8 = 0;
pub const UNREGISTER: u8 = 2;
pub const DISCOVER: u8 = 3;

/// A protobuf field that holds a number.
pub fn number(tag: u8, value: usize) -> Vec<u8> {
    [vec![tag << 3], varint(value)].concat()
}

/// A protobuf field that holds bytes, text or a message.
pub fn field(tag: u8, content: &[u8]) -> Vec<u8> {
    [vec![tag << 3 | 2], framed(content)].concat()
}

pub fn framed(content: &[u8]) -> Vec<u8> {
    [&varint(content.len()), content].concat()
}

pub fn varint(value: usize) -> Vec<u8> {
    match value {
        0..0x80 => vec![value as u8],
        _ => [vec![value as u8 | 0x80], varint(value >> 7)].concat(),
    }
}

pub async fn read_framed(stream: &mut Stream) -> io::Result<Vec<u8>> {
    let (mut length, mut shift, mut byte) = (0, 0, [0x80]);
    while byte[0] >= 0x80 {
        stream.read_exact(&mut byte).await?;
        (length, shift) = (length | usize::from(byte[0] & 0x7f) << shift, shift + 7);
    }
    let mut content = vec![0; length];
    stream.read_exact(&mut content).await.map(|()| content)
}

struct Script {
    registered: Vec<u8>,
    discovered: Vec<u8>,
    requests: Mutex<Vec<Vec<u8>>>,
}

pub struct MockNode {
    pub address: String,
    script: Arc<Script>,
    _stop: oneshot::Sender<()>,
}

impl MockNode {
    /// Gives these bodies in answer to each request to register, and to discover.
    pub fn start(registered: Vec<u8>, discovered: Vec<u8>) -> Self {
        let script = Arc::new(Script { registered, discovered, requests: Mutex::default() });
        let ((stop, stopped), (report, address)) = (oneshot::channel(), mpsc::channel());
        let shared = script.clone();
        let listen = async move {
            let key = Keypair::generate_ed25519();
            let mut transport = quic::tokio::Transport::new(quic::Config::new(&key)).boxed();
            transport.listen_on(ListenerId::next(), QUIC_ON_LOOPBACK.parse().unwrap()).unwrap();
            let mut events = transport.take_until(stopped);
            while let Some(event) = events.next().await {
                match event {
                    TransportEvent::NewAddress { listen_addr, .. } => {
                        let id = key.public().to_peer_id();
                        report.send(format!("{listen_addr}/p2p/{id}")).unwrap();
                    }
                    TransportEvent::Incoming { upgrade, .. } => {
                        tokio::spawn(shared.clone().serve(upgrade));
                    }
                    _ => {}
                }
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        std::thread::spawn(move || runtime.block_on(listen));
        Self { address: address.recv().unwrap(), script, _stop: stop }
    }

    /// Waits for this many requests of a kind, and returns the last of them.
    #[track_caller]
    pub fn is_asked(&self, kind: u8, times: usize) -> Vec<u8> {
        let nth = || {
            let requests = self.script.requests.lock().unwrap();
            requests.iter().filter(|request| request[1] == kind).nth(times - 1).cloned()
        };
        eventually(nth).unwrap_or_else(|| panic!("no {times} requests of kind {kind} came"))
    }
}

impl Script {
    async fn serve(
        self: Arc<Self>,
        upgrade: impl Future<Output = io::Result<(PeerId, Connection)>>,
    ) {
        let Ok((_, mut connection)) = upgrade.await else { return };
        while let Ok(stream) = poll_fn(|cx| connection.poll_inbound_unpin(cx)).await {
            tokio::spawn(self.clone().answer(stream));
        }
    }

    async fn answer(self: Arc<Self>, mut stream: Stream) -> io::Result<()> {
        let (header, protocol) = (read_framed(&mut stream).await?, read_framed(&mut stream).await?);
        if !protocol.starts_with(PROTOCOL.as_bytes()) {
            return Ok(());
        }
        stream.write_all(&[framed(&header), framed(&protocol)].concat()).await?;
        let request = read_framed(&mut stream).await?;
        let kind = request[1];
        self.requests.lock().unwrap().push(request);
        let answer = match kind {
            REGISTER => [number(1, 1), field(3, &self.registered)],
            DISCOVER => [number(1, 4), field(6, &self.discovered)],
            _ => return Ok(()),
        };
        stream.write_all(&framed(&answer.concat())).await?;
        stream.close().await
    }
}
