//! Real swarms on loopback: in this process, and as the binary.

#![allow(clippy::unwrap_used, reason = "a test's helpers may panic, as the test may")]

mod abuse;
mod bad_input;
mod contract;
mod hostile;
mod leaving;
mod node;
#[path = "../process/mod.rs"]
mod process;
mod protobuf;
mod scripts;
mod swarms;
mod voice;
