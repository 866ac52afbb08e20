//! The one form that sound has here.

/// Samples a second, in each channel.
pub const RATE: u32 = 48_000;
/// The samples in 10 ms.
pub const BLOCK: usize = RATE as usize / 100;
/// 10 ms of one channel, from -1 to 1.
pub type Block = [f32; BLOCK];
/// The left channel, and the right.
pub type Stereo = [Block; 2];
