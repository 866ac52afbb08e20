//! One encoder or one decoder, for `voice/page/voice.js`.

#![allow(unsafe_code, reason = "each function is exported by its own name")]

#[path = "../../../voice/src/codec/opus.rs"]
mod opus;

use std::cell::RefCell;

use self::opus::{Decoder, Encoder, FRAME};

/// More than any frame that a room takes.
const BYTES: usize = 256;

struct State {
    samples: [f32; FRAME],
    bytes: [u8; BYTES],
    encoder: Option<Encoder>,
    decoder: Option<Decoder>,
}

thread_local! {
    static STATE: RefCell<State> = const {
        RefCell::new(State { samples: [0.0; FRAME], bytes: [0; BYTES], encoder: None, decoder: None })
    };
}

/// The address of a frame's samples.
#[unsafe(no_mangle)]
pub extern "C" fn samples() -> *mut f32 {
    STATE.with_borrow_mut(|state| state.samples.as_mut_ptr())
}

/// The address of a frame's bytes.
#[unsafe(no_mangle)]
pub extern "C" fn bytes() -> *mut u8 {
    STATE.with_borrow_mut(|state| state.bytes.as_mut_ptr())
}

/// Forgets the frames so far.
#[unsafe(no_mangle)]
pub extern "C" fn reset() {
    STATE.with_borrow_mut(|state| {
        state.encoder.iter_mut().for_each(Encoder::reset);
        state.decoder.iter_mut().for_each(Decoder::reset);
    });
}

/// Encodes the samples, and returns the number of bytes.
#[unsafe(no_mangle)]
pub extern "C" fn encode(bitrate: u32) -> usize {
    STATE.with_borrow_mut(|State { samples, bytes, encoder, .. }| {
        *encoder = encoder.take().or_else(Encoder::new);
        let frame = encoder.as_mut().and_then(|it| it.encode(samples, bitrate)).unwrap_or_default();
        bytes[..frame.len()].copy_from_slice(&frame);
        frame.len()
    })
}

/// Decodes so many bytes into so many samples, and returns whether it could.
#[unsafe(no_mangle)]
pub extern "C" fn decode(byte_count: usize, sample_count: usize) -> bool {
    STATE.with_borrow_mut(|State { samples, bytes, decoder, .. }| {
        *decoder = decoder.take().or_else(Decoder::new);
        decoder
            .as_mut()
            .is_some_and(|it| it.decode(&bytes[..byte_count], &mut samples[..sample_count]))
    })
}
