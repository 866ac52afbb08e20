//! What the browser's tab knows: its address, and the key that it keeps across a reload.

use std::cell::OnceCell;

use wasm_bindgen::prelude::*;
use web_sys::Storage;

use crate::{Identity, Invite};

/// The text of a key file, which has its own version.
const KEY: &str = "hobnob/key";
/// Set while the tab is in sight. A copy of a tab gets its storage too, and must not get its key.
const IN_USE: &str = "hobnob/key-in-use";

thread_local! {
    static IDENTITY: OnceCell<Identity> = const { OnceCell::new() };
}

pub(crate) fn invite_in_link() -> Option<Invite> {
    web_sys::window()?.location().hash().ok()?.parse().ok()
}

/// Calls `handle` at each of the window's events of this kind, for as long as the page lives.
fn on(event: &str, handle: impl Fn() + 'static) {
    let handle = Closure::<dyn Fn()>::new(handle).into_js_value();
    web_sys::window().map(|it| it.add_event_listener_with_callback(event, handle.unchecked_ref()));
}

/// Calls its function when the page is closed or reloaded, unless it has been dropped.
pub(super) struct Unloading(Closure<dyn Fn()>);

impl Unloading {
    pub fn new(handle: impl Fn() + 'static) -> Self {
        let handle = Closure::<dyn Fn()>::new(handle);
        let function = handle.as_ref().unchecked_ref();
        web_sys::window().map(|it| it.add_event_listener_with_callback("pagehide", function));
        Self(handle)
    }
}

impl Drop for Unloading {
    fn drop(&mut self) {
        let function = self.0.as_ref().unchecked_ref();
        web_sys::window().map(|it| it.remove_event_listener_with_callback("pagehide", function));
    }
}

fn storage() -> Option<Storage> {
    web_sys::window()?.session_storage().ok()?
}

fn mark(is_in_use: bool) {
    storage().map(|it| if is_in_use { it.set_item(IN_USE, "") } else { it.remove_item(IN_USE) });
}

fn is_in_sight() -> bool {
    web_sys::window().and_then(|window| window.document()).is_some_and(|page| !page.hidden())
}

fn load_or_create() -> Identity {
    let read = |name| storage()?.get_item(name).ok()?;
    let kept = read(KEY).filter(|_| read(IN_USE).is_none());
    let identity = kept.as_deref().and_then(Identity::of_text).unwrap_or_else(Identity::generate);
    storage().map(|storage| storage.set_item(KEY, &identity.encode()));
    mark(is_in_sight());
    // A phone discards a hidden page without a word, so hiding must do what closing does.
    on("visibilitychange", || mark(is_in_sight()));
    on("pagehide", || mark(false));
    identity
}

impl Identity {
    /// The key of this browser tab. A reloaded page is the same player, and another tab is another.
    /// Where the browser lets a page store nothing, each load is a new player.
    pub fn of_tab() -> Self {
        IDENTITY.with(|identity| identity.get_or_init(load_or_create).clone())
    }
}
