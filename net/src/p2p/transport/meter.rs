//! Counts the bytes that the transports offer to the uplink, with their headers.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{Context, Poll, ready};

use futures::{AsyncRead, AsyncWrite};

/// IPv4 and TCP with timestamps. The system makes the segments, so this is an estimate.
const TCP_HEADER_BYTES: usize = 52;
const TCP_SEGMENT_BYTES: usize = 1448;

#[derive(Debug, Clone, Default)]
pub(in crate::p2p) struct Meter(Arc<AtomicU64>);

impl Meter {
    pub fn add(&self, bytes: usize) {
        self.0.fetch_add(bytes as u64, Ordering::Relaxed);
    }

    pub fn total(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// A TCP connection whose segments are counted.
pub(super) struct Metered<S> {
    inner: S,
    meter: Meter,
    has_unacknowledged: bool,
}

impl<S> Metered<S> {
    pub fn new(inner: S, meter: Meter) -> Self {
        Self { inner, meter, has_unacknowledged: false }
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Metered<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        let polled = Pin::new(&mut self.inner).poll_read(cx, buffer);
        // Each run of reads is taken to cost one acknowledgement.
        if std::mem::replace(&mut self.has_unacknowledged, polled.is_ready()) && polled.is_pending()
        {
            self.meter.add(TCP_HEADER_BYTES);
        }
        polled
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Metered<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let count = ready!(Pin::new(&mut self.inner).poll_write(cx, bytes))?;
        self.meter.add(count + count.div_ceil(TCP_SEGMENT_BYTES) * TCP_HEADER_BYTES);
        Poll::Ready(Ok(count))
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.inner).poll_flush(cx)
    }

    fn poll_close(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.inner).poll_close(cx)
    }
}
