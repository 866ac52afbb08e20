//! egui parts for games on hobnob-net.
