//! Tests that speak the wire format: its pinned bytes, and peers that misuse it.

mod golden;
mod hostile;
mod mutation;
mod stage;
