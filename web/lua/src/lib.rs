//! One Lua state, for `page.js`.

#![cfg(target_family = "wasm")]
#![allow(unsafe_code, reason = "each function is exported or imported by its own name")]

mod binding;
#[path = "../../../src/games/script/engine/excess.rs"]
mod excess;
#[path = "../../../src/games/script/engine/vm.rs"]
mod vm;

use std::cell::RefCell;

use ciborium::Value as Data;

use self::vm::Vm;

thread_local! {
    /// A request, and then its reply.
    static BUFFER: RefCell<Vec<u8>> = RefCell::default();
    static VM: RefCell<Result<Vm, String>> = RefCell::new(Vm::new());
}

/// Gives the buffer this length, and returns its address.
#[unsafe(no_mangle)]
pub extern "C" fn buffer(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

/// Answers the request in the buffer, and returns the length of the answer: a list with the reply in it, or an error's text.
#[unsafe(no_mangle)]
pub extern "C" fn call() -> usize {
    let request = ciborium::from_reader(&BUFFER.take()[..]).unwrap_or(Data::Null);
    let reply = VM.with_borrow_mut(|vm| vm.as_mut().map_err(|error| error.clone())?.call(&request));
    BUFFER.with_borrow_mut(|buffer| {
        let reply = reply.map_or_else(Data::Text, |reply| Data::Array(vec![reply]));
        ciborium::into_writer(&reply, &mut *buffer).map_or(0, |()| buffer.len())
    })
}
