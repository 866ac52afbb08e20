//! Loads a world that has come, apart from the ticks, so that a heavy one never keeps its guest from leaving.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::task::Poll;

use hobnob_net::{BlobId, TICK};

use crate::world::World;

pub type Unpacked = Result<Arc<World>, String>;

pub struct Unpacking {
    pub id: BlobId,
    result: Receiver<Unpacked>,
}

impl Unpacking {
    pub fn begin(id: BlobId, bytes: Arc<[u8]>) -> Self {
        let (sender, result) = channel();
        let unpack = move || {
            let world = World::unpack(bytes).map_err(|error| error.problems()[0].clone());
            let _nobody_waits = sender.send(world.map(Arc::new));
        };
        // A page has no threads, and closing it needs no help from us.
        if cfg!(target_family = "wasm") {
            unpack();
        } else {
            let _told_by_poll =
                std::thread::Builder::new().name("hobnob-unpack".into()).spawn(unpack);
        }
        Self { id, result }
    }

    /// Waits for a part of a tick, since its guest has nothing else to do.
    pub fn poll(&self) -> Poll<Unpacked> {
        // A page has its result at once, and no clock for a timed wait to read.
        match self.result.try_recv().or_else(|_| self.result.recv_timeout(TICK / 2)) {
            Ok(world) => Poll::Ready(world),
            Err(RecvTimeoutError::Timeout) => Poll::Pending,
            Err(RecvTimeoutError::Disconnected) => Poll::Ready(Err("it could not be read".into())),
        }
    }
}
