//! What each endpoint and connection is set to, and why.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use quinn_proto::{
    AckFrequencyConfig, ClientConfig, ConnectionId, ConnectionIdGenerator, EndpointConfig,
    InvalidCid, NoneTokenStore, ServerConfig, TransportConfig, VarInt,
};

use super::congestion::FlooredCubic;
use super::shared_port::DHT_THIRD_BYTE;
use super::tls::{Tls, Verifier};
use crate::driver::native::transport::limits::{CONNECTION_WINDOW, STREAMS_EACH_WAY};

/// The most that can wait, on one stream, for a peer that has stopped reading. It is also the most that a
/// map can bring in a round trip.
const STREAM_WINDOW: u32 = 192 * 1024;

/// As in stock libp2p. Play never leaves a link quiet for this long.
const IDLE_TIMEOUT_MS: u32 = 10_000;
const KEEP_ALIVE: Duration = Duration::from_secs(5);

/// Datagrams that we have received. They are passed on at once, so this is one packet full of the smallest,
/// with what quinn keeps beside each.
const DATAGRAMS_IN_BYTES: usize = 32 * 1024;
/// Those that wait to be sent: a whole window of a blob, and play beside it.
const DATAGRAMS_OUT_BYTES: usize = STREAM_WINDOW as usize;

/// How many packets may go unacknowledged before the next is acknowledged at once. It is under the
/// ten that quinn sends in a burst, so bulk never waits for a timer.
const ACK_THRESHOLD: u32 = 8;

/// First packets that have been neither accepted nor turned away, and what may follow each.
const MAX_INCOMING: usize = 1024;
const INCOMING_BYTES: u64 = 4 * 1024;

/// Every packet carries an ID, so it is half the usual length: three random bytes and a check.
const ID_BYTES: usize = 4;

pub(super) struct Settings {
    tls: Tls,
    transport: Arc<TransportConfig>,
    server: ServerConfig,
}

impl Settings {
    pub fn new(tls: Tls, is_player: bool) -> io::Result<Self> {
        let transport = Arc::new(transport(is_player));
        let mut server = ServerConfig::with_crypto(Arc::new(tls.server(Arc::default())?));
        server
            .transport_config(transport.clone())
            .migration(false)
            .max_incoming(MAX_INCOMING)
            .incoming_buffer_size(INCOMING_BYTES);
        server.validation_token.sent(0);
        Ok(Self { tls, transport, server })
    }

    pub fn endpoint(&self, is_listening: bool) -> quinn_proto::Endpoint {
        let mut config = EndpointConfig::default();
        config.supported_versions(vec![1]).cid_generator(|| Box::new(ShortIds(RandomState::new())));
        // The bit that is always set is what tells QUIC from WebRTC, on the port that they share.
        config.grease_quic_bit(false);
        let server = is_listening.then(|| Arc::new(self.server.clone()));
        quinn_proto::Endpoint::new(Arc::new(config), server, false, None)
    }

    pub fn client(&self, verifier: Arc<Verifier>) -> io::Result<ClientConfig> {
        let mut config = ClientConfig::new(Arc::new(self.tls.client(verifier)?));
        config.transport_config(self.transport.clone()).token_store(Arc::new(NoneTokenStore));
        Ok(config)
    }

    pub fn server(&self, verifier: Arc<Verifier>) -> io::Result<Arc<ServerConfig>> {
        let mut config = self.server.clone();
        config.crypto = Arc::new(self.tls.server(verifier)?);
        Ok(Arc::new(config))
    }
}

fn transport(is_player: bool) -> TransportConfig {
    let mut config = TransportConfig::default();
    config
        .max_concurrent_bidi_streams(STREAMS_EACH_WAY.into())
        .max_concurrent_uni_streams(VarInt::from_u32(0))
        .stream_receive_window(STREAM_WINDOW.into())
        .receive_window((CONNECTION_WINDOW as u32).into())
        .max_idle_timeout(Some(VarInt::from_u32(IDLE_TIMEOUT_MS).into()))
        .keep_alive_interval(Some(KEEP_ALIVE))
        .allow_spin(false)
        // Our packets are small, so probing for a larger MTU would be all cost.
        .mtu_discovery_config(None)
        .datagram_receive_buffer_size(is_player.then_some(DATAGRAMS_IN_BYTES))
        .datagram_send_buffer_size(DATAGRAMS_OUT_BYTES);
    if is_player {
        let mut acks = AckFrequencyConfig::default();
        // A gap is still reported at once, so that a stream is mended as soon as can be.
        acks.ack_eliciting_threshold(ACK_THRESHOLD.into()).reordering_threshold(1_u32.into());
        config.ack_frequency_config(Some(acks));
        config.congestion_controller_factory(Arc::new(FlooredCubic));
    }
    config
}

/// Thanks to the check, nearly all packets that were never meant for this endpoint get no answer.
struct ShortIds(RandomState);

impl ShortIds {
    fn check(&self, random: &[u8]) -> u8 {
        self.0.hash_one(random) as u8
    }
}

impl ConnectionIdGenerator for ShortIds {
    fn generate_cid(&mut self) -> ConnectionId {
        let mut id: [u8; ID_BYTES] = rand::random();
        id[1] += u8::from(id[1] == DHT_THIRD_BYTE);
        id[0] = self.check(&id[1..]);
        ConnectionId::new(&id)
    }

    fn validate(&self, id: &ConnectionId) -> Result<(), InvalidCid> {
        let checked = id.split_first().filter(|(check, random)| **check == self.check(random));
        checked.map(drop).ok_or(InvalidCid)
    }

    fn cid_len(&self) -> usize {
        ID_BYTES
    }

    fn cid_lifetime(&self) -> Option<Duration> {
        None
    }
}
