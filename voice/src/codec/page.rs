//! The codec in a page: a module of its own, which `page/voice.js` fetches.

use wasm_bindgen::prelude::*;

/// The samples in a frame.
pub const FRAME: usize = 2 * crate::BLOCK;

#[wasm_bindgen(raw_module = "./voice.js")]
extern "C" {
    type Codec;

    #[wasm_bindgen(js_name = openCodec)]
    fn open_codec() -> Option<Codec>;

    #[wasm_bindgen(method)]
    fn reset(this: &Codec);

    #[wasm_bindgen(method)]
    fn encode(this: &Codec, samples: &[f32], bitrate: u32) -> Option<Vec<u8>>;

    #[wasm_bindgen(method)]
    fn decode(this: &Codec, frame: &[u8], samples: &mut [f32]) -> bool;
}

pub struct Encoder(Codec);

impl Encoder {
    pub fn new() -> Option<Self> {
        open_codec().map(Self)
    }

    pub fn reset(&mut self) {
        self.0.reset();
    }

    pub fn encode(&mut self, samples: &[f32], bitrate: u32) -> Option<Vec<u8>> {
        self.0.encode(samples, bitrate)
    }
}

pub struct Decoder(Codec);

impl Decoder {
    pub fn new() -> Option<Self> {
        open_codec().map(Self)
    }

    pub fn reset(&mut self) {
        self.0.reset();
    }

    pub fn decode(&mut self, frame: &[u8], samples: &mut [f32]) -> bool {
        self.0.decode(frame, samples)
    }
}
