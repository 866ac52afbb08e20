//! The cache in a browser. The page's script keeps it, in IndexedDB.

use std::task::Poll;

use wasm_bindgen::prelude::*;
use web_sys::js_sys::Uint8Array;

use super::{MAX_BYTES, MAX_WORLDS};

#[wasm_bindgen(js_namespace = hobnobWorlds)]
extern "C" {
    /// `undefined` until it has been looked for, and then the bytes or `null`.
    #[wasm_bindgen(catch)]
    fn read(key: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch)]
    fn write(key: &str, bytes: Uint8Array, most: usize, most_bytes: f64) -> Result<(), JsValue>;
}

#[derive(Clone, Default)]
pub struct Store {}

impl Store {
    pub fn read(&self, key: &str) -> Poll<Option<Vec<u8>>> {
        match read(key) {
            Ok(found) if found.is_undefined() => Poll::Pending,
            found => {
                Poll::Ready(found.ok().and_then(|it| Some(it.dyn_ref::<Uint8Array>()?.to_vec())))
            }
        }
    }

    pub fn write(&self, key: &str, bytes: &[u8]) {
        let _cannot_store = write(key, bytes.into(), MAX_WORLDS, MAX_BYTES as f64);
    }
}
