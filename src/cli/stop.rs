//! The system's ways of ending a program, turned into a request that a command's loop can look at,
//! so that it says goodbye first.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};
use std::{future, io, thread};

use super::Failure;

/// Whether the system has asked us to stop.
#[derive(Debug, Clone)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    /// Takes over the signals, for the rest of the process.
    ///
    /// # Errors
    /// If the system refuses.
    pub fn on_signal() -> Result<Self, Failure> {
        let stop = Self(Arc::default());
        stop.watch().map_err(|error| Failure::new(format!("can't watch for signals: {error}")))?;
        Ok(stop)
    }

    /// Whether a signal has come.
    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    fn watch(&self) -> io::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let mut has_come = runtime.block_on(async { signals() })?;
        let stop = self.clone();
        thread::Builder::new().name("hobnob-signals".into()).spawn(move || {
            // It goes on listening: with no listener, Windows ends the process at the next one.
            runtime.block_on(future::poll_fn(|cx| {
                while has_come(cx) {
                    stop.request();
                }
                Poll::<()>::Pending
            }));
        })?;
        #[cfg(windows)]
        self.watch_log_off()?;
        Ok(())
    }

    /// Windows tells only windows of a log-off or a shutdown, so we keep a hidden one.
    #[cfg(windows)]
    fn watch_log_off(&self) -> io::Result<()> {
        use winmsg_executor::util::{Window, WindowType};

        const WM_CLOSE: u32 = 0x10;
        const WM_ENDSESSION: u32 = 0x16;
        /// The process may be ended once we answer, and after five seconds the user is told of us.
        const TIME_TO_LEAVE: std::time::Duration = std::time::Duration::from_secs(3);

        let stop = self.clone();
        let watch = move || {
            let window = Window::new(WindowType::TopLevel, stop, |stop, message| {
                match (message.msg, message.wparam != 0) {
                    (WM_ENDSESSION, true) => {
                        stop.request();
                        thread::sleep(TIME_TO_LEAVE);
                    }
                    // From `taskkill`.
                    (WM_CLOSE, _) => stop.request(),
                    _ => return None,
                }
                Some(0)
            });
            match window {
                Ok(_window) => winmsg_executor::block_on(future::pending()),
                Err(error) => tracing::debug!(?error, "can't watch for a log-off"),
            }
        };
        thread::Builder::new().name("hobnob-log-off".into()).spawn(watch).map(drop)
    }
}

/// Returns a function that takes one signal if any has come, or else has the task woken for it.
#[cfg(unix)]
fn signals() -> io::Result<impl FnMut(&mut Context<'_>) -> bool + use<>> {
    use tokio::signal::unix::{SignalKind, signal};

    let [interrupt, terminate, hangup] =
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(signal);
    let mut all = [interrupt?, terminate?, hangup?];
    Ok(move |cx: &mut Context<'_>| {
        all.iter_mut().any(|it| it.poll_recv(cx) == Poll::Ready(Some(())))
    })
}

/// When the console closes, Windows ends the process as soon as its handler returns. tokio's waits.
#[cfg(windows)]
fn signals() -> io::Result<impl FnMut(&mut Context<'_>) -> bool + use<>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};

    let mut all = (ctrl_c()?, ctrl_break()?, ctrl_close()?, ctrl_shutdown()?);
    Ok(move |cx: &mut Context<'_>| {
        [all.0.poll_recv(cx), all.1.poll_recv(cx), all.2.poll_recv(cx), all.3.poll_recv(cx)]
            .contains(&Poll::Ready(Some(())))
    })
}
