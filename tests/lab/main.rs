//! The real binary on LANs and behind NATs, built from network namespaces. As root, with the
//! packages that `.ci/run` installs: `cargo test --test lab -- --ignored --nocapture`.
//!
//! Times are printed and not asserted, since they depend on what else the machine is doing.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic, as the test may")]

mod addresses;
mod browser;
mod browser_delay;
mod browser_links;
mod chromium;
mod codes;
mod faults;
mod internet;
mod lan;
mod miniupnpd;
mod network;
mod play;
#[path = "../process/mod.rs"]
mod process;
mod relays;
mod routers;
mod scripts;
mod servers;
mod voice;
mod world;
