//! Timers that keep time in a hidden tab. The page's own are slowed there to one a second, and a
//! Worker's are not.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

use futures::channel::oneshot;
use wasm_bindgen::prelude::*;
use web_sys::js_sys::Array;
use web_sys::{Blob, BlobPropertyBag, MessageEvent, Url, Worker};

const SCRIPT: &str = "onmessage = ({ data: [id, ms] }) => setTimeout(() => postMessage(id), ms)";

thread_local! {
    static WORKER: OnceCell<Option<Worker>> = const { OnceCell::new() };
    static WAITING: RefCell<BTreeMap<u32, oneshot::Sender<()>>> = RefCell::default();
    static NEXT: Cell<u32> = const { Cell::new(0) };
}

fn start_worker() -> Result<Worker, JsValue> {
    let kind = BlobPropertyBag::new();
    kind.set_type("text/javascript");
    let script = Blob::new_with_str_sequence_and_options(&Array::of1(&SCRIPT.into()), &kind)?;
    let worker = Worker::new(&Url::create_object_url_with_blob(&script)?)?;
    let ring = Closure::<dyn Fn(MessageEvent)>::new(|event: MessageEvent| {
        let id = event.data().as_f64().unwrap_or_default() as u32;
        // Dropping the sender ends the sleep.
        WAITING.with_borrow_mut(|waiting| waiting.remove(&id));
    });
    worker.set_onmessage(Some(ring.into_js_value().unchecked_ref()));
    Ok(worker)
}

fn with_worker<T>(work: impl FnOnce(&Worker) -> T) -> Option<T> {
    WORKER.with(|worker| worker.get_or_init(|| start_worker().ok()).as_ref().map(work))
}

pub(super) fn is_available() -> bool {
    with_worker(|_| ()).is_some()
}

/// It begins at once, and not when it is first polled.
pub fn sleep(span: Duration) -> impl Future<Output = ()> + Unpin {
    let (ring, rung) = oneshot::channel();
    let id = NEXT.replace(NEXT.get().wrapping_add(1));
    WAITING.with_borrow_mut(|waiting| waiting.insert(id, ring));
    let millis = (span.as_secs_f64() * 1000.0).ceil();
    with_worker(|worker| worker.post_message(&Array::of2(&id.into(), &millis.into())));
    futures::FutureExt::map(rung, drop)
}
