//! The microphone and the speakers, on each kind of system.

#[cfg(not(target_family = "wasm"))]
mod callbacks;
#[cfg(not(any(target_family = "wasm", target_os = "linux")))]
mod desktop;
#[cfg(target_family = "wasm")]
mod page;
#[cfg(target_os = "linux")]
mod pulse;
#[cfg(not(target_family = "wasm"))]
mod supervisor;

#[cfg(target_family = "wasm")]
pub use self::page::Devices;
#[cfg(not(target_family = "wasm"))]
pub use self::supervisor::Devices;
