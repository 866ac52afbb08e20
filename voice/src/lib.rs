//! Voice chat for a game on [`hobnob_net`].
//!
//! ```no_run
//! use hobnob_net::{Config, Room};
//! use hobnob_voice::{Microphone, VoiceChat};
//!
//! let room = Room::<()>::join(Config::new("my-game"))?;
//! let chat = VoiceChat::open();
//! chat.join(room.voice())?;
//! chat.set_microphone(Microphone::OnSpeech);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! All then hear each other. With [`Voice::set_spots`](hobnob_net::Voice::set_spots), they are heard from where they
//! stand. An engine that has its own sound devices turns the feature `devices` off, and calls a [`Transmitter`] and a
//! [`Mixer`] for each block of 10 ms.

#[cfg(feature = "devices")]
mod chat;
#[cfg(not(target_family = "wasm"))]
mod cleaner;
mod codec;
#[cfg(feature = "devices")]
mod device;
#[cfg(feature = "devices")]
mod engine;
mod gate;
mod level;
mod mixer;
mod pcm;
#[cfg(not(target_family = "wasm"))]
mod resampler;
#[cfg(feature = "devices")]
mod status;
#[cfg(test)]
mod tests;
mod transmitter;

#[cfg(feature = "devices")]
pub use self::chat::VoiceChat;
#[cfg(not(target_family = "wasm"))]
pub use self::cleaner::Cleaner;
pub use self::mixer::Mixer;
pub use self::pcm::{BLOCK, Block, RATE, Stereo};
#[cfg(not(target_family = "wasm"))]
pub use self::resampler::Resampler;
#[cfg(feature = "devices")]
pub use self::status::{Device, Direction, Microphone, Status, Test, Trouble};
pub use self::transmitter::{Transmitter, Trigger};
