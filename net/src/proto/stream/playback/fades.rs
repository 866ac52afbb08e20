//! Tells a fade, in which a clean line loses all for a moment, from a line that keeps losing packets. To hide
//! a fade would delay every frame by its length, so playback stands still for it instead.

/// A fade takes at least this many packets in a row, and follows at least this many that all came.
const LOST: u32 = 3;
const CLEAN: u32 = 8;

#[derive(Default)]
pub(super) struct Fades {
    /// By how many ticks each of the latest `count` packets moved the newest frame on.
    stride: u32,
    count: u32,
}

impl Fades {
    /// Takes in a packet that moves the newest frame on by so many ticks.
    pub fn is_ended_by(&mut self, stride: u32) -> bool {
        if stride == 0 {
            return false;
        }
        let is_fade = self.count >= CLEAN && stride / self.stride > LOST;
        self.count = if stride == self.stride { CLEAN.min(self.count + 1) } else { 1 };
        self.stride = stride;
        is_fade
    }
}
