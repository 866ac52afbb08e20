//! Opus, for one channel in frames of 20 ms. A page fetches it when it is first needed, so there `new` gives `None` until then.

#[cfg(not(target_family = "wasm"))]
mod opus;
#[cfg(target_family = "wasm")]
mod page;

#[cfg(not(target_family = "wasm"))]
pub use self::opus::{Decoder, Encoder, FRAME};
#[cfg(target_family = "wasm")]
pub use self::page::{Decoder, Encoder, FRAME};
