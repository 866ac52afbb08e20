//! A page's WebSocket to one relay.

use std::task::{Context, Poll};

use futures::StreamExt;
use futures::channel::mpsc::{self, UnboundedReceiver};
use wasm_bindgen::prelude::*;
use web_sys::MessageEvent;

use super::relays::Report;

/// Dropping it closes it.
pub(super) struct WebSocket {
    /// `None` if the browser refuses the URL, as it does `ws:` in a page on https.
    socket: Option<web_sys::WebSocket>,
    /// It needs no limit: the pump empties it before the browser's next event.
    reports: UnboundedReceiver<Report>,
    _callbacks: [Closure<dyn Fn(MessageEvent)>; 3],
}

impl WebSocket {
    pub fn open(url: String) -> Self {
        let (sender, reports) = mpsc::unbounded();
        let callback = |read: fn(MessageEvent) -> Report| {
            let sender = sender.clone();
            Closure::<dyn Fn(MessageEvent)>::new(move |event| {
                drop(sender.unbounded_send(read(event)))
            })
        };
        let callbacks = [
            callback(|_| Report::Open),
            callback(|event| Report::Text(event.data().as_string().unwrap_or_default())),
            callback(|_| Report::Closed),
        ];
        let socket = web_sys::WebSocket::new(&url).ok();
        if let Some(socket) = &socket {
            let [open, message, close] =
                callbacks.each_ref().map(|it| Some(it.as_ref().unchecked_ref()));
            socket.set_onopen(open);
            socket.set_onmessage(message);
            socket.set_onclose(close);
        } else {
            sender.close_channel();
        }
        Self { socket, reports, _callbacks: callbacks }
    }

    pub fn send(&mut self, text: String) {
        if let Some(socket) = &self.socket {
            let _is_closing_and_will_say_so = socket.send_with_str(&text);
        }
    }

    pub fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Report> {
        self.reports.poll_next_unpin(cx).map(|report| report.unwrap_or(Report::Closed))
    }
}

impl Drop for WebSocket {
    fn drop(&mut self) {
        if let Some(socket) = &self.socket {
            socket.set_onopen(None);
            socket.set_onmessage(None);
            socket.set_onclose(None);
            let _was_closed = socket.close();
        }
    }
}
