//! Keeps the right streams open. It has a thread of its own, so that a device which hangs holds nothing up.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use super::callbacks::{Backing, Callbacks};
#[cfg(not(target_os = "linux"))]
use super::desktop::{Stream, list};
#[cfg(target_os = "linux")]
use super::pulse::{Stream, list};
use crate::engine::Shared;
use crate::status::{Direction, Trouble};

/// How often streams are looked at, and how often the devices are listed while that matters.
const REVIEW_PERIOD: Duration = Duration::from_millis(500);
const LIST_PERIOD: Duration = Duration::from_secs(2);
const DIRECTIONS: [Direction; 2] = [Direction::Input, Direction::Output];

pub struct Devices {
    callbacks: Callbacks,
    /// Dropping it closes the streams.
    reviews: SyncSender<()>,
}

impl Devices {
    pub fn open(shared: Shared) -> Self {
        let (callbacks, (reviews, requests)) = (Callbacks::new(shared), mpsc::sync_channel(1));
        let ours = callbacks.clone();
        let thread = std::thread::Builder::new().name("hobnob-devices".into());
        if let Err(error) = thread.spawn(move || supervise(&ours, &requests)) {
            tracing::info!("there is no sound: {error}");
            callbacks.shared.lock().set_trouble(Direction::Output, Some(Trouble::NoSpeakers));
        }
        Self { callbacks, reviews }
    }

    /// Has a change of the settings carried out at once.
    pub fn review(&self) {
        let _one_is_due_already = self.reviews.try_send(());
    }

    pub fn set_backing(&self, backing: Backing) {
        self.callbacks.set_backing(backing);
    }
}

fn supervise(callbacks: &Callbacks, requests: &Receiver<()>) {
    let (mut streams, mut listed_at) = ([None, None], None::<Instant>);
    loop {
        let needs_list = {
            let state = callbacks.shared.lock();
            state.wants_devices || state.chosen.iter().any(Option::is_some)
        };
        if needs_list && listed_at.is_none_or(|at| at.elapsed() >= LIST_PERIOD) {
            let devices = DIRECTIONS.map(|direction| list(direction).unwrap_or_default());
            let mut state = callbacks.shared.lock();
            (state.devices, state.wants_devices, listed_at) =
                (devices, false, Some(Instant::now()));
        }
        for direction in DIRECTIONS {
            tend(callbacks, direction, &mut streams[direction as usize]);
        }
        if requests.recv_timeout(REVIEW_PERIOD) == Err(RecvTimeoutError::Disconnected) {
            return;
        }
    }
}

/// `open` has the stream's device with it, if that is not the default.
fn tend(callbacks: &Callbacks, direction: Direction, open: &mut Option<(Stream, Option<String>)>) {
    let mut state = callbacks.shared.lock();
    let is_there = |id: &String| state.devices[direction as usize].iter().any(|it| it.id == *id);
    let device = state.chosen[direction as usize].clone().filter(is_there);
    let is_wanted = state.wants(direction);
    if !is_wanted && direction == Direction::Input {
        state.status.level = 0.0;
    }
    drop(state);
    open.take_if(|(stream, of)| !is_wanted || *of != device || stream.is_broken());
    if !is_wanted || open.is_some() {
        return;
    }
    let (stream, trouble) = match direction {
        Direction::Input => {
            (Stream::record(device.as_deref(), callbacks.input()), Trouble::NoMicrophone)
        }
        Direction::Output => {
            (Stream::play(device.as_deref(), callbacks.output()), Trouble::NoSpeakers)
        }
    };
    let stream =
        stream.inspect_err(|error| tracing::debug!(?direction, %error, "there is no sound"));
    callbacks.shared.lock().set_trouble(direction, stream.is_err().then_some(trouble));
    *open = stream.ok().map(|stream| (stream, device));
}
