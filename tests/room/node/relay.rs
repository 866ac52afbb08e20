//! For whom a node relays, and how much.

use std::time::Instant;

use futures::{AsyncReadExt, AsyncWriteExt};
use libp2p::quic::Stream;

use super::*;
use crate::abuse::raw::Raw;

const HOP: &str = "/libp2p/circuit/relay/0.2.0/hop";
const RESERVE: [u8; 2] = [0x08, 0];
/// The last field of the relay's answer.
const STATUS_OK: [u8; 2] = [0x28, 100];
/// What the far end of a circuit answers.
const STOP_OK: [u8; 5] = [4, 0x08, 1, 0x20, 100];

struct Client {
    raw: Raw,
    id: PeerId,
}

impl Client {
    async fn connect(node: &Node, registers: bool) -> Self {
        let (key, address) = (Keypair::generate_ed25519(), &node.addresses()[0]);
        if registers {
            let (mut swarm, id) = stock_client_with(key.clone(), address, QUIC_ON_LOOPBACK).await;
            swarm.behaviour_mut().register(Namespace::from_static("room"), id, None).unwrap();
            next(&mut swarm, |it| matches!(it, SwarmEvent::Behaviour(_)).then_some(())).await;
            tokio::spawn(swarm.for_each(async |_| {}));
        }
        Self { raw: Raw::connect(address, &key).await.unwrap(), id: key.public().to_peer_id() }
    }

    /// The stream, if the relay agrees.
    async fn ask(&mut self, request: &[u8]) -> Option<Stream> {
        let mut stream = self.raw.open(HOP).await?;
        stream.write_all(&[&[request.len() as u8], request].concat()).await.ok()?;
        message(&mut stream).await?.ends_with(&STATUS_OK).then_some(stream)
    }

    async fn call(&mut self, other: PeerId) -> Option<Stream> {
        let id = other.to_bytes();
        let length = id.len() as u8;
        self.ask(&[&[0x08, 1, 0x12, length + 2, 0x0a, length], &id[..]].concat()).await
    }

    /// Takes the next circuit, and reads so many bytes from it.
    async fn listen(&mut self, bytes: usize) {
        loop {
            let (protocol, stream) = self.raw.accept().await.unwrap();
            if protocol.ends_with("/stop\n") {
                message(stream).await.unwrap();
                stream.write_all(&STOP_OK).await.unwrap();
                return stream.read_exact(&mut vec![0; bytes]).await.unwrap();
            }
        }
    }
}

/// Its length takes one byte or two.
async fn message(stream: &mut Stream) -> Option<Vec<u8>> {
    let mut length = [0; 2];
    stream.read_exact(&mut length[..1]).await.ok()?;
    if length[0] >= 0x80 {
        stream.read_exact(&mut length[1..]).await.ok()?;
    }
    let mut message = vec![0; usize::from(length[0] & 0x7f) + usize::from(length[1]) * 0x80];
    stream.read_exact(&mut message).await.ok().map(|()| message)
}

#[tokio::test]
async fn a_node_relays_only_for_those_who_are_registered() {
    let node = node(|_| {});
    let mut player = Client::connect(&node, true).await;
    let mut stranger = Client::connect(&node, false).await;
    assert!(player.ask(&RESERVE).await.is_some());
    assert!(stranger.ask(&RESERVE).await.is_none());
    let id = player.id;
    tokio::spawn(async move { player.listen(1).await });
    assert!(stranger.call(id).await.is_none());
}

/// A slow machine can only make it take longer, so this does not depend on speed.
#[tokio::test]
async fn a_default_node_relays_no_more_than_its_budget() {
    const BYTES: usize = 1_000_000;
    let node = node(|_| {});
    let (mut sender, mut reader) =
        (Client::connect(&node, true).await, Client::connect(&node, true).await);
    reader.ask(&RESERVE).await.unwrap();
    let (id, began) = (reader.id, Instant::now());
    let sending = async {
        let mut circuit = sender.call(id).await.unwrap();
        circuit.write_all(&vec![0; BYTES]).await.unwrap();
        circuit
    };
    let _circuit = futures::join!(sending, reader.listen(BYTES));
    // It may take half a second's worth at once.
    let kbit = BYTES as f64 * 8.0 / 1000.0 / (began.elapsed().as_secs_f64() + 0.6);
    assert!(kbit <= NodeLimits::default().kbit_per_player.into(), "{kbit} kbit/s");
}
