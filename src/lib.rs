//! The hobnob game.
