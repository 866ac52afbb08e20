//! An HTTP server on a thread of its own, with limits that keep one visitor from holding it.

use std::collections::VecDeque;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;

use super::files::Files;

/// The longest request. It is the least that hyper allows.
const MAX_REQUEST_BYTES: usize = 8192;
/// An error in accepting, such as having no file descriptor, would come again at once.
const AFTER_ERROR: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub struct Limits {
    /// Past this, the address that has the most connections loses its oldest.
    pub connections: usize,
    /// For a request to arrive.
    pub request_time: Duration,
    /// For all of a connection.
    pub life: Duration,
}

impl Limits {
    /// The page takes two minutes at 200 kbit/s.
    pub const DEFAULT: Self = Self {
        connections: 128,
        request_time: Duration::from_secs(10),
        life: Duration::from_secs(180),
    };
}

/// Dropping it closes its port.
pub struct Server {
    address: SocketAddr,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    pub fn start(at: SocketAddr, files: Files, limits: Limits) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = runtime.block_on(TcpListener::bind(at))?;
        let (address, (stop, stopped)) = (listener.local_addr()?, oneshot::channel());
        let thread = std::thread::Builder::new().name("hobnob-web".into()).spawn(move || {
            runtime.spawn(accept(listener, Arc::new(files), limits));
            let _dropped = runtime.block_on(stopped);
        })?;
        Ok(Self { address, running: Some((stop, thread)) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _reported_already = thread.join();
        }
    }
}

async fn accept(listener: TcpListener, files: Arc<Files>, limits: Limits) {
    let mut open: VecDeque<(IpAddr, tokio::task::JoinHandle<()>)> = VecDeque::new();
    loop {
        let Ok((stream, from)) = listener.accept().await else {
            tokio::time::sleep(AFTER_ERROR).await;
            continue;
        };
        open.retain(|(_, task)| !task.is_finished());
        open.push_back((from.ip(), tokio::spawn(serve(stream, files.clone(), limits))));
        if open.len() > limits.connections {
            let held = |&at: &usize| open.iter().filter(|(ip, _)| *ip == open[at].0).count();
            let evicted = (0..open.len()).rev().max_by_key(held);
            evicted.and_then(|at| open.remove(at)).inspect(|(_, task)| task.abort());
            // Lets it close before the next is accepted.
            tokio::task::yield_now().await;
        }
    }
}

async fn serve(stream: TcpStream, files: Arc<Files>, limits: Limits) {
    let answer = service_fn(|request| std::future::ready(files.answer(&request)));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(limits.request_time);
    http.max_buf_size(MAX_REQUEST_BYTES).keep_alive(false);
    let connection = http.serve_connection(TokioIo::new(stream), answer);
    if !matches!(tokio::time::timeout(limits.life, connection).await, Ok(Ok(()))) {
        tracing::debug!("a web connection broke off, or passed a limit");
    }
}
