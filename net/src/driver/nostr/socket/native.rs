//! A program's WebSocket to one relay.

use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::channel::mpsc::{self, Receiver, Sender};
use futures::{SinkExt, StreamExt};
use rustls::{ClientConfig, RootCertStore};
use tokio::task::JoinHandle;
use tokio::time::{Instant, interval_at};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{Connector, connect_async_tls_with_config};

use super::event::MAX_TEXT_BYTES;
use super::relays::Report;

/// Messages that may wait, each way. Past that ours are dropped, and the relay's wait in its own queue.
const MAX_QUEUED: usize = 128;
/// A larger message ends the connection. One that is merely too large for us is only dropped.
const MAX_MESSAGE_BYTES: usize = 64 * MAX_TEXT_BYTES;

/// A router that has forgotten the connection ends it only when we send something.
const PING_EVERY: Duration = Duration::from_secs(45);

/// Dropping it closes it.
pub(super) struct WebSocket {
    outgoing: Sender<String>,
    reports: Receiver<Report>,
    task: JoinHandle<()>,
}

impl WebSocket {
    pub fn open(url: String) -> Self {
        let (outgoing, to_send) = mpsc::channel(MAX_QUEUED);
        let (report, reports) = mpsc::channel(MAX_QUEUED);
        let task = tokio::spawn(async move {
            let outcome = run(&url, to_send, report).await;
            tracing::debug!(url, ?outcome, "a relay's connection has ended");
        });
        Self { outgoing, reports, task }
    }

    pub fn send(&mut self, text: String) {
        let _is_stuck_and_will_time_out = self.outgoing.try_send(text);
    }

    pub fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Report> {
        self.reports.poll_next_unpin(cx).map(|report| report.unwrap_or(Report::Closed))
    }
}

impl Drop for WebSocket {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn run(
    url: &str,
    mut to_send: Receiver<String>,
    mut reports: Sender<Report>,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    // The provider is named, since a game may link a second one.
    #[allow(
        deprecated,
        reason = "it lacks post-quantum keys, and all that we send a relay is public"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let tls = ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(RootCertStore::from_iter(webpki_roots::TLS_SERVER_ROOTS.to_vec()))
        .with_no_client_auth();
    let most = Some(MAX_MESSAGE_BYTES);
    let limits = WebSocketConfig::default().max_message_size(most).max_frame_size(most);
    let connector = Some(Connector::Rustls(Arc::new(tls)));
    let (mut socket, _) = connect_async_tls_with_config(url, Some(limits), true, connector).await?;
    reports.send(Report::Open).await?;
    let mut pings = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
    loop {
        tokio::select! {
            _ = pings.tick() => socket.send(Message::Ping(Default::default())).await?,
            Some(text) = to_send.next() => socket.send(Message::text(text)).await?,
            message = socket.next() => match message.transpose()? {
                Some(Message::Text(text)) => reports.send(Report::Text(text.as_str().into())).await?,
                Some(_) => {}
                None => return Ok(()),
            },
        }
    }
}
